//! Emitters, sinks, and walls that come and go.

use phys_world::{EmitterId, Mass, Shape};

use crate::run::{BALL_ON_FLOOR, G, Run, near, refusal, run, source};

/// Nothing moves, so every body stays where it was put.
const STILL: &str = "
    simulation = { duration = 1, dt = 0.1, gravity = [0, 0, 0] }
    emitter.feed = { sphere = 0.05, min = [0, 0, 0], max = [2, 2, 2], rate = 1000 }";

fn emitted(run: &Run) -> (u64, u64) {
    run.scene.emitters().map(|(_, emission)| (emission.emitted, emission.behind)).next().unwrap()
}

#[test]
fn an_emitter_keeps_to_its_rate_its_count_and_its_interval() {
    for (changes, expected) in [
        ("", 1000),
        ("emitter.feed.rate=2.5; simulation.dt=1/60; simulation.duration=2", 5),
        ("emitter.feed.count=123", 123),
        ("emitter.feed.active=[0.25, 0.62]", 370),
        (
            "emitter.feed={ sphere = 0.05, min = [0, 0, 0], max = [2, 2, 2], count = 700 }; simulation.duration=0.1",
            700,
        ),
    ] {
        let run = run(STILL, changes);
        assert_eq!((emitted(&run), run.last.bodies as u64), ((expected, 0), expected), "{changes}");
    }
}

#[test]
fn sizes_come_in_their_shares_by_mass_or_by_count() {
    for (share, expected) in [("mass_share", 0.3 * 8.0 / (0.3 * 8.0 + 0.7)), ("count_share", 0.3)] {
        let sizes = format!(
            "sizes = [{{ radius = 0.01, {share} = 0.3 }}, {{ radius = 0.02, {share} = 0.7 }}]"
        );
        let run = run(
            STILL,
            &format!("emitter.feed={{ {sizes}, min = [0, 0, 0], max = [2, 2, 2], rate = 3000 }}"),
        );
        let mut bodies = run.scene.world.query::<(&Shape, &Mass)>().with::<&EmitterId>();
        let small: Vec<_> =
            bodies.iter().filter(|body| body.0.sphere_radius() == Some(0.01)).collect();
        near(small.len() as f64, 3000.0 * expected, 4.0);
        near(small[0].1.get(), 1000.0 * 4.0 / 3.0 * std::f64::consts::PI * 1e-6, 1e-15);
    }
}

#[test]
fn a_crowded_emitter_overlaps_nothing_and_says_how_far_it_is_behind() {
    let crowded = "emitter.feed.sphere=0.15; contact.model=none; periodic.x=[0, 2]; plane.ramp={ point = [0, 0.5, 0], normal = [0, 1, 1] }
        ; mesh.cone.revolve={ profile = [[0, 0], [2, 2]], segments = 9 }; body.post={ box = [0.3, 3, 0.3], position = [1.9, 1, 1], motion = 'fixed' }
        ; body.post.collides_with=[0]; emitter.feed.layers=[0]";
    let mut run = run(STILL, crowded);
    let (count, behind) = emitted(&run);
    assert!(count > 100 && behind > 500 && count + behind == 1000);
    run.scene.physics.settings.contact = Default::default();
    assert_eq!(run.scene.physics.measure(&run.scene.world).unwrap().max_overlap, 0.0);
}

#[test]
fn what_is_emitted_is_present_or_removed() {
    let stream = "simulation = { duration = 1, dt = 0.02 }
        material.default.young = 1e6
        emitter.feed = { sphere = 0.02, mass = 0.25, min = [0, 1, 0], max = [0.5, 1.2, 0.5], rate = 600, random_velocity = 0.5 }
        sink.sheet = { min = [-9, 0, -9], max = [9, 0, 9] }";
    for model in ["impulse", "exact", "hertz", "hooke", "none"] {
        let run = run(stream, &format!("contact.model={model}"));
        let (_, removal) = run.scene.sinks().next().unwrap();
        assert!(removal.removed > 250 && run.centres().iter().all(|centre| centre.y > 0.0));
        assert_eq!(
            (removal.removed + run.last.bodies as u64, removal.mass),
            (600, 0.25 * removal.removed as f64)
        );
    }
}

#[test]
fn a_sink_follows_a_bounce_and_every_lap_of_a_cell() {
    let scene = "simulation = { duration = 0.1, dt = 0.1, gravity = [0, 0, 0] }
        material.default = { restitution = 1, friction = 0, young = 1e8 }
        plane.floor.normal = [0, 1, 0]
        body.ball = { sphere = 0.01, position = [0, 0.06, 0], velocity = [1, -1, 0] }";
    for (changes, left) in [
        ("sink.pit={ min = [0.04, 0.05, -1], max = [0.06, 0.07, 1] }", 1),
        ("sink.pit={ min = [-1, 0, -1], max = [1, 0.03, 1] }", 0),
        ("sink.pit={ min = [-1, -1, -1], max = [1, 0, 1] }", 1),
        (
            "sink.pit={ min = [0.02, 0, -1], max = [0.03, 1, 1] }; periodic.x=[0, 0.05]; body.ball.position=[0.04, 0.5, 0]; body.ball.velocity=[1.2, 0, 0]",
            0,
        ),
    ] {
        for model in ["impulse", "exact", "hertz"] {
            assert_eq!(
                run(scene, &format!("contact.model={model}; {changes}")).last.bodies,
                left,
                "{model}: {changes}"
            );
        }
    }
    let slanted = "periodic.x=[0, 0.05]; plane.floor.normal=[1, 1, 0]";
    assert!(refusal(scene, slanted).contains("slopes along a periodic axis"));
}

#[test]
fn a_gate_holds_a_ball_until_its_time_is_up() {
    let scene = format!(
        "simulation = {{ duration = 1, dt = 0.01 }}\nmaterial.default.young = 1e9\n{BALL_ON_FLOOR}"
    );
    for model in ["impulse", "exact", "hertz", "hooke"] {
        let run = run(&scene, &format!("contact.model={model}; plane.floor.active=[0, 0.6]"));
        near(run.body("ball").velocity.y, -0.4 * G, 1e-3);
        assert_eq!((run.last.contacts, run.force("floor").y), (0, 0.0));
    }
    let late = run(
        &scene,
        "plane.floor.active=[0.5, inf]; body.ball.position=[0, 3, 0]; sink.pit={ min = [-1, 2, -1], max = [1, 4, 1], active = [0.9, 1] }",
    );
    near(late.body("ball").position.y, 0.5, 1e-3);
}

#[test]
fn emitted_bodies_have_their_emitter_s_name_and_its_own_random_numbers() {
    let table = |changes: &str| {
        let mut table = Vec::new();
        run(STILL, &format!("emitter.feed.count=3; {changes}"))
            .scene
            .write_bodies(&mut table)
            .unwrap();
        let rows = String::from_utf8(table).unwrap();
        rows.lines()
            .filter_map(|row| Some(row.split_once(",feed,")?.1.to_owned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(table("").len(), 3);
    assert_eq!(
        table(""),
        table("emitter.other={ sphere = 1, min = [9, 9, 9], max = [99, 99, 99], rate = 50 }")
    );
    assert_ne!(table(""), table("simulation.seed=1"));
}

#[test]
fn a_wrong_emitter_is_refused_by_name() {
    let sized = |sizes: &str| {
        format!("emitter.feed={{ min = [0, 0, 0], max = [1, 1, 1], rate = 1, sizes = [{sizes}] }}")
    };
    for (change, cause) in [
        (
            sized("{ radius = 1, mass_share = 0.5 }, { radius = 2, mass_share = 0.4 }"),
            "the sum of the shares must be 1, but is 0.9",
        ),
        (
            sized("{ radius = 1, mass_share = 0.5 }, { radius = 2, count_share = 0.5 }"),
            "every size",
        ),
        (
            sized("{ radius = 1, mass_share = 1 }") + "; emitter.feed.mass=1",
            "mass must be left to the density",
        ),
        (
            sized("{ radius = 1, mass_share = 1 }") + "; emitter.feed.sphere=1",
            "keep that or sphere",
        ),
        ("emitter.feed.max=[2, -1, 2]".to_owned(), "no lower than min"),
        ("emitter.feed.rate=0".to_owned(), "rate must be"),
        ("emitter.feed.rate=1e12".to_owned(), "past the limit"),
        ("emitter.feed.active=[2, 1]".to_owned(), "a later end"),
    ] {
        assert!(refusal(STILL, &change).contains(cause), "{}", refusal(STILL, &change));
    }
    assert!(source(STILL, "emitter.feed.rate=1e12; emitter.feed.count=5").build().is_ok());
}
