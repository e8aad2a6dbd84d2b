//! Each group of bodies takes the substeps that it needs, and no others pay for them.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use phys_scene::Scene;
use phys_world::{BodyId, BodyState, Wrench, glam::DVec3, hecs::World};

use crate::run::{BALL_ON_FLOOR, G, hash, near, near_vector, run, same_bits, source};

const DT: f64 = 1.0 / 60.0;

/// A layer of 1,600 balls at rest, from the origin to x = z = 39.
const BED: &str = "
    simulation = { duration = 0.5 }
    plane.floor = { normal = [0, 1, 0] }
    lattice.balls = { sphere = 0.5, mass = 1, counts = [40, 1, 40], spacing = 1, origin = [0, 0.5, 0] }";

const BEAD: &str = "body.bead={sphere=0.001, mass=0.01, position=[-20,0.001,0]}";
const TINY_BOX: &str = "body.chip={box=[0.004,0.002,0.003], position=[-22,0.001,0]}";
const STIFF_SPRING: &str = "body.weight={sphere=0.5, mass=1, position=[-30,9,0]};
    spring.coil={a='weight', anchor_b=[-30,12,0], stiffness=1e5}";
const PENDULUM: &str = "body.pivot={sphere=0.01, motion='fixed', position=[-40,5,0]};
    body.bob={sphere=0.02, position=[-39.9,5,0], velocity=[0,-3,0]}; rod.string={a='bob', b='pivot'}";
const FAN: &str = "body.dust={sphere=0.2, position=[-50,3.2,0]};
    mesh.fan={vertices=[[-1,0,-1],[-1,0,1],[1,0,0]], triangles=[[0,1,2]], position=[-50,3,0], motion='kinematic', angular_velocity=[0,60,0]}";
const SHAKER: &str = "body.pea={sphere=0.3, position=[-60,2.8,0]};
    body.table={box=[2,1,2], motion='kinematic', keyframes=[{time=0,position=[-60,2,0]}, {time=0.021,position=[-60,2,0]}, {time=0.025,position=[-60,2.004,0]}, {time=0.03,position=[-60,2,0]}]}";
const SWARM: &str = "lattice.swarm={sphere=0.005, counts=[50,1,50], spacing=1, origin=[0,500,0], random_velocity=100}";

fn build(scene: &str, changes: &str) -> Scene {
    source(scene, changes).build().unwrap()
}

/// In the second step: how often a `Force` is asked about one ball of the bed, and the most substeps.
fn work(changes: &str) -> (u32, u32) {
    let (mut scene, calls) = (build(BED, changes), Arc::new(AtomicU32::new(0)));
    let first = scene.groups().iter().find(|group| group.name == "balls").unwrap().first;
    let counter = Arc::clone(&calls);
    scene.physics.add_force(move |body: &BodyState, _: &World| {
        counter.fetch_add(u32::from(body.entity == first), Relaxed);
        Wrench::default()
    });
    scene.step().unwrap();
    calls.store(0, Relaxed);
    let substeps = scene.step().unwrap().substeps;
    (calls.load(Relaxed), substeps)
}

#[test]
fn a_bed_does_no_more_work_for_what_is_far_from_it() {
    let (alone, base) = work("");
    for stranger in [BEAD, TINY_BOX, STIFF_SPRING, PENDULUM, FAN, SHAKER] {
        let (calls, substeps) = work(stranger);
        assert!(
            calls == alone && substeps > base,
            "{stranger}: {calls} calls, {substeps} substeps"
        );
    }
    assert_eq!(work(SWARM), (alone, base));
}

#[test]
fn set_substeps_hold_for_every_body() {
    let set = "simulation.substeps=9";
    assert_eq!(work(&format!("{set}; {BEAD}; {STIFF_SPRING}; {FAN}")), (work(set).0, 9));
}

#[test]
fn a_spring_on_the_bed_raises_all_that_it_touches() {
    let (calls, substeps) = work(
        "body.weight={sphere=0.5, mass=1, position=[-1,0.5,0]}; spring.coil={a='weight', anchor_b=[-3,0.5,0], stiffness=1e5}",
    );
    assert_eq!(substeps, (DT * 1e5_f64.sqrt() / 0.25).ceil() as u32);
    assert_eq!(calls, work(&format!("simulation.substeps={substeps}")).0 + 1);
}

#[test]
fn a_bead_on_the_bed_raises_it_only_to_the_bound_on_sag() {
    let (_, substeps) = work("body.bead={sphere=0.001, position=[5,1.001,5]}");
    assert_eq!(substeps, (DT / (0.5 * 0.001 / G).sqrt()).ceil() as u32);
}

#[test]
fn no_force_carries_a_body_past_a_quarter_of_its_thickness_in_a_substep() {
    let least = (DT / (0.5 * 0.5 / 1e5_f64).sqrt()) as u32;
    let spring = "spring.ram={a='ball', anchor_b=[0,-1000,0], rest_length=0, stiffness=100}";
    assert!(
        build(BALL_ON_FLOOR, &format!("{spring}; simulation.duration=1")).step().unwrap().substeps
            > least
    );

    let mut scene = build(BALL_ON_FLOOR, "simulation.duration=1");
    let press = Wrench { force: DVec3::NEG_Y * 1e5, torque: DVec3::ZERO };
    scene.physics.add_force(move |_: &BodyState, _: &World| press);
    assert!(scene.step().unwrap().substeps > least);
}

#[test]
fn a_gas_moves_a_quarter_of_a_radius_in_a_substep_and_a_thin_one_further() {
    let gas = "lattice.atoms.counts=[8,8,8]; lattice.atoms.random_velocity=30";
    let substeps = |changes: &str| build("gas", changes).step().unwrap().substeps;
    assert!(substeps(gas) >= (DT * 20.0 / (0.25 * 0.5)) as u32);
    assert_eq!(substeps(&format!("{gas}; lattice.atoms.sphere=0.01")), 1);
}

#[test]
fn a_group_moves_as_it_would_alone() {
    for (stranger, name) in [(STIFF_SPRING, "weight"), (PENDULUM, "bob"), (SHAKER, "pea")] {
        let alone = run(BED, &format!("{stranger}; lattice.balls.counts=[1,1,1]")).body(name);
        let beside = run(BED, stranger).body(name);
        near_vector(beside.position, alone.position, 1e-3);
        near_vector(beside.velocity, alone.velocity, 0.02);
    }
}

#[test]
fn the_loads_and_the_impacts_of_all_groups_are_reported() {
    let dropped = "body.drop={sphere=0.002, mass=1, position=[-25,0.052,0]}";
    let mut run = run(BED, &format!("{BEAD}; {dropped}"));
    near(run.force("floor").y, -1601.01 * G, 0.01);
    let landing = run.impacts.iter().find(|impact| impact.entities.contains(&run.entity("drop")));
    near(landing.unwrap().time, (2.0 * 0.05 / G).sqrt(), 1e-6);

    let bead = *run.scene.world.get::<&BodyId>(run.entity("bead")).unwrap();
    let contacts = run.scene.physics.contacts(&run.scene.world).unwrap();
    near(contacts.iter().find(|own| own.body == bead).unwrap().force.y, 0.01 * G, 1e-4);
}

/// A ball at rest is struck, and crosses to a sprung one within the step: from either side.
#[test]
fn bodies_that_leave_their_bounds_still_meet() {
    let space = "simulation.gravity=[0,0,0]; simulation.duration=0.05; material.default={restitution=1, friction=0}";
    let ball =
        |name: &str, x: f64| format!("body.{name}={{sphere=0.05, mass=1, position=[{x},9,0]}}");
    let spring = |name: &str, x: f64| {
        format!("spring.tie={{a='{name}', anchor_b=[{x},9,1000], stiffness=1e5}}")
    };
    let struck = format!(
        "{}; body.cue.velocity=[6,0,0]; body.cue.mass=1000; {}; {}; {}",
        ball("cue", -9.101),
        ball("middle", -9.0),
        ball("target", -8.715),
        spring("target", -8.715)
    );
    let shot = format!(
        "{}; {}; spring.gun={{a='shot', anchor_b=[-8,9,0], rest_length=0, stiffness=1e4}}",
        ball("shot", -9.0),
        ball("target", -8.5)
    );
    for scene in [struck, shot] {
        let alone = run(BED, &format!("{space}; {scene}; lattice.balls.counts=[1,1,1]"));
        let beside = run(BED, &format!("{space}; {scene}"));
        let speed = alone.body("target").velocity.x;
        assert!(speed > 5.0, "{speed}");
        near(beside.body("target").velocity.x, speed, 0.02 * speed);
    }
}

#[test]
fn two_bullets_of_a_swarm_meet_at_their_time() {
    let pair = "body.a={sphere=0.005, position=[-30,400,0], velocity=[300,0,0]};
        body.b={sphere=0.005, position=[-10,400,0], velocity=[-200,0,0]}";
    let run = run(BED, &format!("{SWARM}; {pair}; simulation.duration=0.05"));
    let impact = run.impacts.iter().find(|impact| impact.entities.contains(&run.entity("a")));
    near(impact.unwrap().time, 19.99 / 500.0, 1e-9);
}

/// The marble rolls into the bed, so its rows pass from a group to the base.
fn busy() -> String {
    let marble = "body.marble={sphere=0.01, position=[-0.9,0.01,3], velocity=[2,0,0]}";
    let soft = "body.slow={sphere=0.5, position=[-35,9,0]}; spring.soft={a='slow', anchor_b=[-35,12,0], stiffness=50}";
    [BEAD, TINY_BOX, STIFF_SPRING, PENDULUM, FAN, SHAKER, marble, soft].join(";")
}

/// In a corner, 800 kg lands on bricks of 230 g.
const BLOW: &str = "
    simulation.duration = 0.8
    container.room = { min = [0, 0, 0], max = [2.9, 5, 2.9] }
    material.wood = { density = 300, friction = 1 }
    lattice.bricks = { box = [0.11, 0.07, 0.1], material = 'wood', counts = [14, 2, 14], spacing = 0.2, origin = [0.15, 0.12, 0.15], random_rotation = true }
    body.anvil = { box = [0.5, 0.4, 0.5], mass = 800, position = [0.5, 1.5, 0.5], rotation = { axis = [0.1, 0.3, 0.7], angle_degrees = 70 } }";

#[test]
fn a_heavy_blow_drives_no_light_body_into_another() {
    for (changes, most) in [("", 0.4), ("lattice.bricks.counts=[5,2,5]", 0.1)] {
        let mut scene = build(BLOW, changes);
        while !scene.is_finished() {
            scene.step().unwrap();
            let overlap = scene.physics.measure(&scene.world).unwrap().max_overlap / 0.035;
            assert!(overlap < most, "{changes}: {overlap} of a thickness at {} s", scene.time());
        }
    }
}

#[test]
fn a_heavy_blow_leaves_set_substeps_alone() {
    let mut scene = build(BLOW, "lattice.bricks.counts=[5,2,5]; simulation.substeps=2");
    while !scene.is_finished() {
        assert_eq!(scene.step().unwrap().substeps, 2);
    }
}

#[test]
fn groups_give_the_same_bits_on_any_threads_and_across_checkpoints() {
    same_bits(&source(BED, &format!("{}; simulation.duration=1", busy())));
}

#[test]
fn so_do_steps_that_are_taken_again() {
    same_bits(&source(BLOW, ""));
}

#[test]
fn a_step_that_fails_in_a_group_or_beside_one_changes_nothing() {
    for name in ["balls", "bead", "pea"] {
        let victim = Arc::new(AtomicU32::new(u32::MAX));
        let [mut steady, mut failing] = [Arc::new(AtomicU32::new(u32::MAX)), Arc::clone(&victim)]
            .map(|victim| {
                let mut scene = build(BED, &busy());
                scene.physics.add_force(move |body: &BodyState, _: &World| {
                    let is_late = body.time > 1.9 * DT;
                    let fails = is_late && body.entity.id() == victim.load(Relaxed);
                    Wrench {
                        force: if fails { DVec3::NAN } else { DVec3::ZERO },
                        torque: DVec3::ZERO,
                    }
                });
                scene
            });
        let entity = failing.groups().iter().find(|group| group.name == name).unwrap().first;
        for step in 0..6 {
            if step > 0 {
                victim.store(entity.id(), Relaxed);
                assert!(failing.step().is_err());
                victim.store(u32::MAX, Relaxed);
            }
            failing.step().unwrap();
            steady.step().unwrap();
            assert_eq!(hash(&mut failing), hash(&mut steady), "{name}, step {step}");
        }
    }
}
