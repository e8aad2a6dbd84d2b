//! Hair, against a plain version of its formulas and against beam theory.

use phys_scene::Checkpoint;
use phys_world::{Hair, HairStyle, Keyframes, Orientation, glam::DVec3};

use crate::{
    plain_hair::{PlainHair, Terms},
    run::{G, least, mean, near, near_vector, run, source},
};

const HEAD: &str = "simulation.duration = 3
    body.head = { sphere = 0.1, motion = 'kinematic' }
    hair.h = { head = 'head', strands = 61, segments = 16, segment_length = 0.02, mass = 0.01 }";

/// One strand, straight out along x.
const BRISTLE: &str =
    "hair.h.strands=1; hair.h.crown=[1,0,0]; hair.h.scalp_degrees=0; hair.h.drag=6";

fn lengths(points: &[DVec3]) -> impl Iterator<Item = f64> {
    points.chunks(17).map(|strand| strand.windows(2).map(|ends| ends[0].distance(ends[1])).sum())
}

#[test]
fn hair_moves_as_the_plain_formulas_say() {
    let shake = "simulation.substeps=40; body.head.keyframes=[{time=0},{time=0.25,position=[0.05,0,0],rotation={axis=[0,1,0],angle_degrees=40}}]";
    for stiff in ["", "hair.h.bending=1e-5; hair.h.parting_degrees=60;"] {
        let [start, end] = [0.0, 0.25]
            .map(|time| run(HEAD, &format!("{stiff} {shake}; simulation.duration={time}")));
        let world = &start.scene.world;
        let keyframes = world.get::<&Keyframes>(start.entity("head")).unwrap();
        let style = *world.get::<&Hair>(start.entity("h")).unwrap().style();
        let mut plain = PlainHair::new(start.points("h"), 17);
        for substep in 1..=600 {
            let (centre, orientation) = keyframes.pose(f64::from(substep) / 2400.0);
            plain.advance(
                centre,
                orientation,
                &Terms { style, gravity: DVec3::NEG_Y * G },
                1.0 / 2400.0,
            );
        }
        for (found, expected) in end.points("h").into_iter().zip(plain.points) {
            near_vector(found, expected, 2e-4);
        }
    }
}

#[test]
fn the_built_in_hair_leaves_the_face_clear_through_its_shake() {
    let mut run =
        run("hair", "hair.style.strands=200; hair.style.mass=0.002; simulation.duration=0");
    let head = run.entity("head");
    for step in 0..300 {
        run.scene.physics.step(&mut run.scene.world, 1.0 / 60.0).unwrap();
        let orientation = run.scene.world.get::<&Orientation>(head).unwrap().0;
        let centre = run.body("head").position;
        let covers = |point: &DVec3| {
            let own = orientation.conjugate() * (*point - centre);
            own.z > 0.0 && own.x.abs() < 0.04 && (-0.05..0.02).contains(&own.y)
        };
        let points = run.points("style");
        let covering = points.chunks(17).filter(|strand| strand.iter().any(covers)).count();
        assert!(covering <= 6, "{covering} strands in step {step}");
    }
}

#[test]
fn shaken_hair_keeps_its_length_and_stays_out_of_the_head() {
    let run = run(
        "hair",
        "hair.style.strands=200; hair.style.segments=16; hair.style.segment_length=0.02; simulation.duration=2",
    );
    let points = run.points("style");
    lengths(&points).for_each(|length| near(length, 0.32, 3e-4));
    assert!(least(points.iter().map(|point| point.distance(run.body("head").position))) > 0.1);
}

#[test]
fn a_stiff_strand_droops_in_proportion_to_its_mass() {
    for (mass, solver) in [(1e-4, "relaxation"), (3e-4, "relaxation"), (3e-4, "implicit")] {
        let stiff = format!("hair.h.bending=4e-4; hair.h.mass={mass}; hair.h.solver='{solver}'");
        let tip = run(HEAD, &format!("{BRISTLE}; {stiff}")).points("h")[16];
        // Each segment's mass is at its far end, which adds 4 / 3n to a beam's droop.
        near(-tip.y / (mass * G * 0.32_f64.powi(3) / (8.0 * 4e-4)), 1.0 + 4.0 / 48.0, 0.02);
    }
}

#[test]
fn wind_lifts_light_hair_further() {
    for (mass, solver) in [(1e-4, "relaxation"), (1e-3, "relaxation"), (1e-4, "implicit")] {
        let points = run(
            HEAD,
            &format!(
                "{BRISTLE}; hair.h.mass={mass}; hair.h.solver='{solver}'; simulation.wind=[3,0,0]; simulation.duration=5"
            ),
        )
        .points("h");
        // Across the strand, the weight's share balances the air's pull.
        let direction = (points[16] - points[0]).normalize();
        near(
            mass * G * direction.x
                / (0.5 * 1.2 * 1.2 * 5e-4 * 0.32 * 9.0 * direction.y * direction.y),
            1.0,
            0.02,
        );
    }
}

#[test]
fn curls_keep_their_shape_without_gravity_and_hang_shorter_with_it() {
    let curled = "hair.h.bending=2e-5; hair.h.curl={radius=0.02,pitch=0.05}";
    let [start, end] = [0, 2].map(|time| {
        run(HEAD, &format!("{curled}; simulation.gravity=[0,0,0]; simulation.duration={time}"))
            .points("h")
    });
    start.into_iter().zip(end).for_each(|(start, end)| near_vector(start, end, 1e-5));
    let [limp, curly] = ["", curled]
        .map(|changes| least(run(HEAD, changes).points("h").iter().map(|point| point.y)));
    assert!(curly > limp + 0.05, "{curly} {limp}");
}

#[test]
fn hair_lies_on_other_bodies_and_weighs_on_a_dynamic_head() {
    let shoulders = "body.box={box=[0.5,0.1,0.5],position=[0,-0.6,0],motion='kinematic',keyframes=[{time=1,position=[0,-0.15,0]}]}";
    let lifted = run(HEAD, shoulders);
    assert!(
        lifted.points("h").iter().all(|point| point.y > -0.1 || point.abs().max_element() > 0.25)
    );
    assert!(lifted.force("box").y < -0.1 * 0.01 * G);

    let thrown = run(
        HEAD,
        "simulation.gravity=[0,0,0]; hair.h.drag=0; hair.h.mass=0.2; body.head={sphere=0.1,mass=1,velocity=[1,0,0]}",
    );
    near_vector(thrown.last.momentum, [1.0, 0.0, 0.0], 2e-3);
    near(thrown.body("head").velocity.x, 1.0 / 1.2, 0.05);
}

#[test]
fn mass_length_and_count_change_without_a_jolt() {
    type Change = fn(&mut HairStyle);
    let changes: [Change; 5] = [
        |style| style.mass *= 10.0,
        |style| style.strands = 300,
        |style| style.strands = 9,
        |style| style.segment_length = 0.03,
        |style| style.segment_length = 0.012,
    ];
    for change in changes {
        let mut run = run(HEAD, "");
        let entity = run.entity("h");
        let hair = run.scene.world.query_one_mut::<&mut Hair>(entity).unwrap();
        let mut style = *hair.style();
        change(&mut style);
        hair.restyle(style).unwrap();
        for _ in 0..60 {
            run.scene.physics.step(&mut run.scene.world, 1.0 / 60.0).unwrap();
            let speeds: Vec<_> = run
                .scene
                .world
                .get::<&Hair>(entity)
                .unwrap()
                .velocities()
                .map(DVec3::abs)
                .collect();
            assert!(mean(&speeds).length() < 0.25, "{style:?} {}", mean(&speeds));
        }
        let points = run.points("h");
        assert_eq!(points.len(), 17 * style.strands);
        lengths(&points).for_each(|length| near(length / (16.0 * style.segment_length), 1.0, 0.02));
    }
}

#[test]
fn hair_whose_head_is_gone_is_reported() {
    let mut run = run(HEAD, "simulation.duration=0.1");
    run.scene.world.despawn(run.entity("head")).unwrap();
    assert_eq!(run.scene.physics.step(&mut run.scene.world, 0.01).unwrap().loose_attachments, 1);
}

#[test]
fn parted_curls_resume_with_the_same_bits_in_either_solver() {
    for solver in ["relaxation", "implicit"] {
        let source =
            source("curls", &format!("hair.style.strands=11; hair.style.solver='{solver}'"));
        let [mut unbroken, mut resumed] = [(); 2].map(|()| source.build().unwrap());
        for _ in 0..10 {
            let mut bytes = Vec::new();
            Checkpoint::write(&resumed, &source, "", &mut bytes).unwrap();
            resumed = Checkpoint::from_bytes(&bytes).unwrap().scene;
            let [first, second] = [&mut unbroken, &mut resumed].map(|scene| {
                scene.step().unwrap();
                scene.physics.measure(&scene.world).unwrap().state_hash
            });
            assert_eq!(first, second);
        }
    }
}
