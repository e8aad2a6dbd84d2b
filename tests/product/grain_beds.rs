//! Many grains at once.

use phys_world::{Position, Velocity, glam::DVec3};

use crate::run::{G, near, near_vector, run, source};

/// 600 grains of 1 g fall into a box.
const BED: &str = "
    simulation = { duration = 0.1, dt = 0.01 }
    contact.model = 'hertz'
    material.default = { young = 1e6, restitution = 0.3, rolling_friction = 0.1 }
    container.tank = { min = [0, 0, 0], max = [0.11, 1, 0.11] }
    [lattice.grains]
    sphere = 0.005
    mass = 1e-3
    counts = [10, 6, 10]
    spacing = 0.011
    origin = [0.0055, 0.0055, 0.0055]
    jitter = 0.0004
    random_velocity = 0.3";

#[test]
fn the_walls_bear_a_settled_bed_and_each_grain_is_in_balance() {
    for model in ["contact.model=hertz", "contact={ model = 'hooke', stiffness = 1e3 }"] {
        let mut run = run(BED, &format!("simulation.duration=1.2; {model}"));
        let weight = DVec3::NEG_Y * (1e-3 * G);
        near_vector(run.load("tank").force, weight * 600.0, 2e-3);
        near_vector(
            run.load("tank").torque,
            run.centres().iter().map(|centre| centre.cross(weight)).sum::<DVec3>(),
            3e-4,
        );

        let contacts = run.scene.physics.contacts(&run.scene.world).unwrap();
        assert_eq!(contacts.len(), run.last.contacts);
        let mut sums = vec![weight; 601];
        for contact in contacts {
            sums[contact.body.get() as usize] += contact.force;
            sums[contact.other.map_or(0, |other| other.get() as usize)] -= contact.force;
        }
        assert!(sums[1..].iter().filter(|sum| sum.length() > 0.01 * weight.length()).count() < 6);
    }
}

#[test]
fn the_contacts_are_those_that_a_search_of_every_pair_finds() {
    let boulder =
        "body.boulder={ sphere = 0.025, position = [0.05, 0.095, 0.05], velocity = [0, -0.5, 0] }";
    let mut run = run(BED, &format!("{boulder}; simulation.duration=0.2"));
    let (centres, contacts) =
        (run.centres(), run.scene.physics.contacts(&run.scene.world).unwrap());
    let radius = |index: usize| if index == 600 { 0.025 } else { 0.005 };
    let pairs = (0..601).flat_map(|a| (0..a).map(move |b| (a, b)));
    let touching: Vec<_> =
        pairs.filter(|&(a, b)| centres[a].distance(centres[b]) < radius(a) + radius(b)).collect();
    let found = contacts.iter().filter_map(|contact| {
        Some((contact.body.get() as usize - 1, contact.other?.get() as usize - 1))
    });
    assert!(touching.iter().any(|pair| pair.0 == 600));
    assert_eq!(found.collect::<Vec<_>>(), touching);
}

#[test]
fn no_bit_depends_on_threads_or_on_when_neighbours_are_found() {
    let end = |threads: usize, is_disturbed: bool| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut scene = source(BED, "").build().unwrap();
        while !scene.is_finished() {
            if is_disturbed {
                let snapshot = scene.physics.snapshot(&scene.world).unwrap();
                scene.physics.restore(&mut scene.world, &snapshot);
                scene.physics.measure(&scene.world).unwrap();
            }
            pool.install(|| scene.step()).unwrap();
        }
        (
            scene.physics.contact_forces().map(|load| load.1).collect::<Vec<_>>(),
            scene.physics.measure(&scene.world).unwrap(),
        )
    };
    assert_eq!(end(1, false), end(3, false));
    assert_eq!(end(1, false), end(2, true));
}

#[test]
fn a_gas_of_elastic_grains_keeps_its_energy_and_momentum() {
    let changes = "simulation.gravity=[0, 0, 0]; container.tank.layers=[1]; container.tank.collides_with=[]
        ; material.default={ young = 1e8, restitution = 1, friction = 0 }; periodic={ x = [0, 0.11], y = [0, 0.066], z = [0, 0.11] }";
    let run = run(BED, changes);
    near(run.energy_error(), 0.0, 1e-3);
    near_vector(run.last.momentum, run.first.momentum, 1e-14);
}

#[test]
fn a_grain_that_is_moved_between_steps_meets_its_new_neighbours() {
    let scene = "simulation = { duration = 0.01, dt = 0.01, gravity = [0, 0, 0] }
        contact.model = 'hertz'
        material.default.restitution = 1
        body.a = { sphere = 0.005 }
        body.b = { sphere = 0.005, position = [1, 0, 0] }";
    let mut run = run(scene, "");
    let moved = (Position(DVec3::X * 0.0101), Velocity(DVec3::NEG_X));
    run.scene.world.insert(run.entity("b"), moved).unwrap();
    run.scene.step().unwrap();
    near_vector(run.body("a").velocity, DVec3::NEG_X, 2e-3);
}

#[test]
fn grains_that_are_too_soft_report_their_overlap() {
    let deepest = |young: f64| {
        let mut scene = source(BED, &format!("material.default.young={young}")).build().unwrap();
        (0..10).map(|_| scene.step().unwrap().grain_overlap).fold(0.0, f64::max)
    };
    assert!(deepest(1e7) < 0.1 && deepest(3e4) > 0.2);
}
