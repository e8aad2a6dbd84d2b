//! A run that stops and goes on has the bits of one that never stopped.

use phys_scene::{Checkpoint, Scene, Source};
use phys_world::{
    BodyId, BodyState, Filter, Hair, Mass, Material, Materials, Motion, Position, StepError,
    Velocity, Wrench, glam::DVec3, hecs::World,
};

use crate::run::{BOX_ON_FLOOR, G, hash, near, near_vector, run, source};

const BUSY: &str = include_str!("../files/busy.toml");

/// A packed bed that is calm from the start.
const BED: &str = "
    container.tray = { min = [0, 0, 0], max = [40, 9, 12] }
    lattice.balls = { sphere = 0.5, counts = [40, 3, 12], spacing = 0.999, origin = [0.52, 0.5, 0.505], jitter = 0.001 }
    body.boulder = { sphere = 2, mass = 2000, position = [30, 5, 6] }
    body.marble = { sphere = 0.5, position = [3, 3.6, 3], velocity = [5, 0, 2] }";

fn through_bytes(scene: &Scene, source: &Source) -> Checkpoint {
    let mut bytes = Vec::new();
    Checkpoint::write(scene, source, "mine", &mut bytes).unwrap();
    Checkpoint::from_bytes(&bytes).unwrap()
}

fn hashes(mut scene: Scene, steps: usize) -> Vec<u64> {
    (0..steps).map(|_| scene.step().map(|_| hash(&mut scene)).unwrap()).collect()
}

#[test]
fn a_busy_scene_resumes_from_every_step() {
    let source = source(BUSY, "");
    let (mut scene, unbroken) = (source.build().unwrap(), hashes(source.build().unwrap(), 60));
    for step in 0..60 {
        let resumed = through_bytes(&scene, &source);
        assert_eq!((&*resumed.notes, resumed.is_exact), ("mine", true));
        assert_eq!(hashes(resumed.scene, 60 - step), unbroken[step..], "from step {step}");
        scene.step().unwrap();
    }
}

#[test]
fn each_kind_of_scene_survives_a_checkpoint_after_every_step() {
    let cases = [
        ("pile", "lattice.balls.counts=[10, 8, 10]", 150),
        ("gas", "lattice.atoms.counts=[8, 8, 8]; contact.model=exact", 20),
        ("terrain", "lattice.balls.counts=[8, 3, 8]; mesh.hills.waves.size=[10, 10]", 70),
        ("pyramid", "", 60),
        ("drum", "", 30),
        ("hung-cradle", "", 60),
        ("spring-cube", "simulation.integrator=rk4", 20),
        ("off-centre", "contact.angular_time=full", 60),
        ("trampoline", "", 50),
        ("flag", "", 5),
        ("hopper", "emitter.feed.count=400; mesh.gate.active=[0, 0.2]", 35),
        ("hopper", "emitter.feed.count=200; mesh.gate.active=[0, 0.2]; contact.model=impulse", 35),
        ("rotating-drum", "emitter.charge.count=300", 20),
        ("rotating-drum", "emitter.charge.count=200; contact.model=impulse", 20),
        ("chute", "lattice.grains.counts=[18, 2, 9]; simulation.drag=1", 6),
    ];
    for (name, changes, steps) in cases {
        let source = source(name, changes);
        let mut scene = source.build().unwrap();
        for (step, unbroken) in hashes(source.build().unwrap(), steps).into_iter().enumerate() {
            scene = through_bytes(&scene, &source).scene;
            scene.step().unwrap();
            assert_eq!(hash(&mut scene), unbroken, "{name}, step {step}");
        }
    }
}

/// A solver keeps the contacts of a calm pile from step to step, and a resumed one finds them all afresh.
#[test]
fn a_calm_pile_that_is_stirred_and_edited_resumes_from_every_step() {
    let source = source(BED, "simulation.substeps=6; simulation.duration=2");
    let edit = |scene: &mut Scene, step: u64| {
        let mut bodies = scene.world.query::<(&BodyId, &mut Motion, &mut Filter, &mut Velocity)>();
        let (_, motion, filter, velocity) =
            bodies.iter().find(|body| body.0.get() == 600 + step).unwrap();
        let rough = Material::new(0.9, 0.0).unwrap();
        match step {
            20 => *motion = Motion::Fixed,
            30 => *filter = Filter::new(0, 0),
            40 => *scene.physics.materials_mut() = Materials::new(rough),
            50 => {
                *scene.physics.materials_mut() =
                    Materials::new(rough.with_rolling_friction(0.1).unwrap())
            }
            60 => scene.physics.settings.substeps = Some(12),
            70 => velocity.0.x = 20.0,
            _ => {}
        }
    };
    let (mut unbroken, mut resumed) = (source.build().unwrap(), source.build().unwrap());
    for step in 0..90 {
        resumed = through_bytes(&resumed, &source).scene;
        for scene in [&mut unbroken, &mut resumed] {
            edit(scene, step);
            scene.step().unwrap();
        }
        assert_eq!(hash(&mut resumed), hash(&mut unbroken), "step {step}");
    }
}

#[test]
fn a_step_that_fails_leaves_the_loads_of_a_calm_pile() {
    let changes = "simulation.duration=0.5; material.default.rolling_friction=0.05";
    let [mut unbroken, mut failed] = [(); 2].map(|()| run(BED, changes));
    let Scene { world, physics, .. } = &mut failed.scene;
    physics.add_force(|body: &BodyState, _: &World| {
        Wrench::force(if body.time > 0.505 { DVec3::NAN } else { DVec3::ZERO })
    });
    assert!(matches!(physics.step(world, 1.0 / 60.0), Err(StepError::Diverged { .. })));
    let loads = |Scene { world, physics, .. }: &mut Scene| physics.contacts(world).unwrap();
    assert!(loads(&mut unbroken.scene).len() > 300);
    assert_eq!(loads(&mut failed.scene), loads(&mut unbroken.scene));
}

#[test]
fn edits_between_steps_are_in_the_checkpoint() {
    let (mut run, source) = (run(BUSY, "simulation.duration=0.5"), source(BUSY, ""));
    let [bob, boulder, log, locks] =
        ["bob", "boulder", "-log", "locks"].map(|name| run.entity(name));
    let world = &mut run.scene.world;
    world.despawn(bob).unwrap();
    world.insert(boulder, (Mass::new(5.0).unwrap(), Wrench::force(DVec3::X))).unwrap();
    world.get::<&mut Velocity>(log).unwrap().0.y = 3.0;
    let hair = world.query_one_mut::<&mut Hair>(locks).unwrap();
    let mut style = *hair.style();
    (style.strands, style.segment_length) = (11, 0.025);
    hair.restyle(style).unwrap();

    let mut resumed = through_bytes(&run.scene, &source).scene;
    let report = resumed.step().unwrap();
    assert_eq!((report.loose_springs, report.loose_rods, report.loose_attachments), (1, 1, 1));
    assert_eq!(hashes(resumed, 20), hashes(run.scene, 21)[1..]);
}

#[test]
fn a_snapshot_takes_a_world_back_and_leaves_its_owner_s_things() {
    let mut run = run(BUSY, "simulation.duration=0.5");
    let [bob, boulder, sheet] = ["bob", "boulder", "sheet"].map(|name| run.entity(name));
    let scene = &mut run.scene;
    scene.world.insert_one(boulder, "a label").unwrap();
    let (snapshot, count) = (scene.physics.snapshot(&scene.world).unwrap(), scene.world.len());
    let ten_steps =
        |scene: &mut Scene| (0..10).map(|_| scene.step().map(|_| hash(scene)).unwrap()).last();
    let first = ten_steps(scene);

    scene.world.despawn(sheet).unwrap();
    scene.world.despawn(bob).unwrap();
    let squatter = scene.world.spawn(("takes the place of bob",));
    let ball = phys_world::BodyBuilder::new(phys_world::Shape::sphere(0.1).unwrap());
    let newcomer = scene.physics.spawn(&mut scene.world, ball).unwrap();
    scene.physics.settings.drag = 1.0;
    scene.physics.restore(&mut scene.world, &snapshot);

    assert_eq!((scene.physics.steps(), scene.world.len()), (30, count + 1));
    assert!(
        scene.world.contains(sheet)
            && scene.world.contains(squatter)
            && !scene.world.contains(newcomer)
    );
    assert_eq!(*scene.world.get::<&&str>(boulder).unwrap(), "a label");
    assert_eq!(ten_steps(scene), first);

    scene.world = Default::default();
    scene.physics.restore(&mut scene.world, &snapshot);
    assert_eq!(ten_steps(scene), first);
}

#[test]
fn a_resumed_run_may_grow_longer_and_change_its_step() {
    let falling = "simulation.duration = 0.25\nbody.ball.sphere = 1";
    let (run, source) = (run(falling, "simulation.dt=0.1"), source(falling, "simulation.dt=0.1"));
    for (changes, steps) in [
        (&["simulation.duration=1"][..], 11),
        (&["simulation.duration=1", "simulation.dt=0.25"], 6),
    ] {
        let mut resumed = through_bytes(&run.scene, &source);
        resumed.set(changes).unwrap();
        let scene = &mut resumed.scene;
        while !scene.is_finished() {
            scene.step().unwrap();
        }
        assert_eq!((scene.physics.steps(), scene.time()), (steps, 1.0));
        near(scene.world.get::<&Position>(scene.groups()[0].first).unwrap().0.y, -0.5 * G, 1e-12);
    }
    for (change, cause) in [
        ("simulation.duration=0.1", "has reached"),
        ("body.ball.mass=2", "in motion"),
        ("simulation.seed=1", "seed"),
    ] {
        assert!(
            through_bytes(&run.scene, &source)
                .set([change])
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn the_contacts_of_a_stack_bear_the_weight_above_them() {
    let scene = format!(
        "simulation.duration = 0.7\n{BOX_ON_FLOOR}
        body.lower = {{ sphere = 0.25, mass = 2, position = [0, 1.25, 0] }}
        body.upper = {{ sphere = 0.25, mass = 3, position = [0, 1.75, 0] }}
        body.apart = {{ sphere = 0.5, mass = 4, position = [3, 0.5, 0] }}"
    );
    let Scene { world, physics, .. } = &mut run(&scene, "").scene;
    let mut contacts = physics.contacts(world).unwrap();
    contacts.sort_by(|a, b| a.force.y.abs().total_cmp(&b.force.y.abs()));
    let expected =
        [(3.0, [0.0, 1.5, 0.0]), (4.0, [3.0, 0.0, 0.0]), (5.0, [0.0, 1.0, 0.0]), (6.0, [0.0; 3])];
    assert_eq!(contacts.len(), expected.len());
    for (contact, (mass, point)) in contacts.iter().zip(expected) {
        near_vector(contact.force, contact.normal * mass * G, 0.05);
        near_vector(contact.point, point, 0.01);
        assert_eq!(contact.other.is_none(), point[1] == 0.0);
    }
}
