//! The lasting store and the table of pairs, in scenes that are large enough to have many cells.

use phys_scene::{Checkpoint, Scene, Source};
use phys_world::{
    BodyBuilder, BodyId, BodyState, ContactModel, Motion, Periodic, Position, Random, Shape,
    Velocity, Wrench,
    glam::DVec3,
    hecs::{Entity, World},
};

use crate::run::{G, hash, near, near_vector, run, source};

/// Small balls, bouncy balls, boxes and a few boulders land on each other.
const MIXTURE: &str = "
    simulation = { duration = 10, substeps = 6 }
    material.rubber.restitution = 0.7
    container.box = { min = [0, 0, 0], max = [22, 40, 22], open_top = true }
    lattice.balls = { sphere = 0.5, counts = [20, 7, 20], spacing = 1.05, origin = [1, 0.55, 1], jitter = 0.02, random_velocity = 1 }
    lattice.rubber = { sphere = 0.4, material = 'rubber', counts = [12, 3, 12], spacing = 1.5, origin = [1, 8, 1], velocity = [0, -6, 0], random_velocity = 4 }
    lattice.crates = { box = [1, 0.6, 0.8], counts = [8, 1, 8], spacing = 2.5, origin = [2, 12.5, 2], velocity = [0, -12, 0] }
    lattice.boulders = { sphere = 2, counts = [2, 1, 2], spacing = 9, origin = [6, 15.5, 6], velocity = [0, -14, 0] }";

fn bytes(scene: &Scene, source: &Source) -> Vec<u8> {
    let mut bytes = Vec::new();
    Checkpoint::write(scene, source, "", &mut bytes).unwrap();
    bytes
}

fn reopened(scene: &Scene, source: &Source) -> Scene {
    Checkpoint::from_bytes(&bytes(scene, source)).unwrap().scene
}

/// Despawns 40 bodies, and drops in 30. The choice follows from the step's number alone.
fn churn(scene: &mut Scene) {
    let step = scene.physics.steps();
    let mut query = scene.world.query::<(&BodyId, Entity, &Shape)>();
    let mut bodies: Vec<_> = query
        .iter()
        .filter(|body| body.2.surface().is_none())
        .map(|body| (*body.0, body.1))
        .collect();
    drop(query);
    bodies.sort_unstable();
    let mut random = Random::new(5, step);
    for _ in 0..40 {
        let (_, entity) = bodies.swap_remove(random.bits() as usize % bodies.len());
        scene.world.despawn(entity).unwrap();
    }
    for index in 0..30 {
        let place = DVec3::new(1.0 + 0.7 * f64::from(index), 20.0, 1.0 + 0.7 * step as f64);
        let ball = BodyBuilder::new(Shape::sphere(0.3).unwrap()).position(place);
        scene.physics.spawn(&mut scene.world, ball.velocity(DVec3::Y * -40.0)).unwrap();
    }
}

fn churned_hash(threads: usize, mut meddle: impl FnMut(&mut Scene, &Source) + Send) -> u64 {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let source = source(MIXTURE, "");
        let mut scene = source.build().unwrap();
        for _ in 0..28 {
            meddle(&mut scene, &source);
            churn(&mut scene);
            meddle(&mut scene, &source);
            scene.step().unwrap();
        }
        hash(&mut scene)
    })
}

#[test]
fn bodies_come_and_go_with_the_same_bits_across_threads_looks_and_checkpoints() {
    let expected = churned_hash(1, |_, _| {});
    assert_eq!(churned_hash(7, |_, _| {}), expected);
    assert_eq!(churned_hash(2, |scene, _| _ = hash(scene)), expected);
    assert_eq!(churned_hash(3, |scene, source| *scene = reopened(scene, source)), expected);
}

#[test]
fn a_step_that_fails_at_any_substep_leaves_the_checkpoint_as_it_was() {
    let source = source(MIXTURE, "");
    let (mut scene, mut twin) = (source.build().unwrap(), source.build().unwrap());
    let failing_from = std::sync::Arc::new(std::sync::Mutex::new(f64::INFINITY));
    let from = failing_from.clone();
    scene.physics.add_force(move |body: &BodyState, _: &World| {
        let fails = body.id.get() == 900 && body.time > *from.lock().unwrap();
        Wrench::force(if fails { DVec3::NAN } else { DVec3::ZERO })
    });
    twin.physics.add_force(|_: &BodyState, _: &World| Wrench::default());
    for step in 0..24 {
        let before = bytes(&scene, &source);
        *failing_from.lock().unwrap() =
            scene.time() + scene.dt * (0.05 + 0.3 * f64::from(step % 4));
        assert!(scene.step().is_err());
        assert!(bytes(&scene, &source) == before, "step {step}");
        *failing_from.lock().unwrap() = f64::INFINITY;
        scene.step().unwrap();
        twin.step().unwrap();
    }
    assert_eq!(hash(&mut scene), hash(&mut twin));
}

#[test]
fn a_bouncy_material_that_nothing_has_changes_no_bit() {
    let pile = "simulation.duration=0.8; lattice.balls.counts=[14, 12, 14]";
    let with_rubber = format!("{pile}; material.rubber.restitution=0.9");
    assert_eq!(run("pile", pile).last.state_hash, run("pile", &with_rubber).last.state_hash);
}

#[test]
fn the_floor_under_many_cells_bears_the_whole_weight() {
    let columns = "simulation.duration = 2
        plane.floor.normal = [0, 1, 0]
        lattice.balls = { sphere = 0.5, mass = 2, counts = [16, 8, 16], spacing = [1.01, 1, 1.01], origin = [0, 0.5, 0] }
        lattice.cubes = { box = [1, 1, 1], mass = 3, counts = [8, 8, 8], spacing = [1.2, 1, 1.2], origin = [18, 0.5, 0] }";
    let mut run = run(columns, "");
    let weight = (2048.0 * 2.0 + 512.0 * 3.0) * G;
    near(run.force("floor").y / -weight, 1.0, 1e-3);
    // One under each body.
    assert_eq!(run.scene.physics.contacts(&run.scene.world).unwrap().len(), 2560);
}

#[test]
fn a_force_on_many_spheres_turns_and_slows_each_as_its_formula_says() {
    for (integrator, tolerance) in [("verlet", 1e-4), ("midpoint", 1e-4), ("rk4", 1e-8)] {
        let drifting = "simulation = { duration = 1, gravity = [0, 0, 0], substeps = 2 }
            lattice.balls = { sphere = 0.5, mass = 2, counts = [7, 3, 1], spacing = 9, velocity = [0, 0, 3] }";
        let mut scene =
            source(drifting, &format!("simulation.integrator={integrator}")).build().unwrap();
        // The moment of inertia is 0.2.
        scene.physics.add_force(|body: &BodyState, _: &World| Wrench {
            force: -2.0 * body.velocity,
            torque: DVec3::Y * 0.2 * body.id.get() as f64 / 20.0,
        });
        (0..60).for_each(|_| _ = scene.step().unwrap());
        for (id, velocity, orientation) in
            &mut scene.world.query::<(&BodyId, &Velocity, &phys_world::Orientation)>()
        {
            near_vector(velocity.0, DVec3::Z * 3.0 / std::f64::consts::E, tolerance);
            near_vector(
                orientation.0.to_scaled_axis(),
                DVec3::Y * 0.5 * id.get() as f64 / 20.0,
                tolerance,
            );
        }
    }
}

/// A calm layer of balls on a fixed box, and a paddle that glides just above them.
const LAYER: &str = "
    simulation.duration = 10
    body.floor = { box = [60, 1, 60], position = [25, -0.5, 25], motion = 'fixed' }
    body.paddle = { box = [9, 0.2, 9], position = [3, 1.11, 20], velocity = [12, 0, 0], motion = 'kinematic' }
    lattice.balls = { sphere = 0.5, counts = [48, 1, 48], spacing = 1.02, origin = [1, 0.5, 1] }";

fn settled_layer() -> (Scene, Source) {
    let source = source(LAYER, "");
    let mut scene = source.build().unwrap();
    (0..10).for_each(|_| _ = scene.step().unwrap());
    (scene, source)
}

/// Both take 24 steps, with the same bits after each.
fn assert_alike(mut scene: Scene, mut twin: Scene) {
    for step in 0..24 {
        scene.step().unwrap();
        twin.step().unwrap();
        assert_eq!(hash(&mut scene), hash(&mut twin), "step {step}");
    }
}

#[test]
fn many_blocks_on_a_fixed_box_and_under_a_paddle_resume_with_the_same_bits() {
    let (scene, source) = settled_layer();
    let twin = reopened(&scene, &source);
    assert_alike(scene, twin);
}

#[test]
fn a_look_or_a_failed_step_between_an_edit_and_its_undoing_changes_nothing() {
    let ((mut scene, source), (twin, _)) = (settled_layer(), settled_layer());
    scene.physics.settings.contact = ContactModel::Hertz;
    scene.physics.measure(&scene.world).unwrap();
    scene.physics.settings.contact = twin.physics.settings.contact;
    scene.physics.measure(&scene.world).unwrap();

    let ball = scene.groups().iter().find(|group| group.name == "balls").unwrap().first;
    *scene.world.get::<&mut Motion>(ball).unwrap() = Motion::Fixed;
    let runaway = BodyBuilder::new(Shape::sphere(0.5).unwrap()).position(DVec3::Y * 1e15);
    let runaway = scene.physics.spawn(&mut scene.world, runaway.velocity(DVec3::Y * 1e15)).unwrap();
    let before = bytes(&scene, &source);
    assert!(scene.step().is_err());
    assert!(bytes(&scene, &source) == before);
    scene.world.despawn(runaway).unwrap();
    *scene.world.get::<&mut Motion>(ball).unwrap() = Motion::Dynamic;
    assert_alike(scene, twin);
}

#[test]
fn a_run_resumes_with_the_same_bits_across_a_change_of_model_or_of_period() {
    let (mut scene, source) = settled_layer();
    scene.physics.settings.contact = ContactModel::None;
    scene.step().unwrap();
    scene.physics.settings.contact = ContactModel::Impulse;
    let twin = reopened(&scene, &source);
    assert_alike(scene, twin);

    let (mut scene, source) = settled_layer();
    scene.physics.settings.periodic = Periodic::default().along(2, 10.0..58.96).unwrap();
    let twin = reopened(&scene, &source);
    assert_alike(scene, twin);
}

#[test]
fn a_body_that_is_spawned_again_with_its_own_components_is_known_by_its_new_entity() {
    let (mut scene, _) = settled_layer();
    let floor = scene.groups().iter().find(|group| group.name == "floor").unwrap().first;
    let mut elsewhere = World::new();
    let kept = elsewhere.spawn(scene.world.take(floor).unwrap());
    let again = scene.world.spawn(elsewhere.take(kept).unwrap());
    scene.physics.step(&mut scene.world, scene.dt).unwrap();
    assert!(again != floor && scene.world.get::<&Position>(again).is_ok());
    assert!(scene.physics.contact_forces().any(|(entity, _)| entity == again));
}
