//! What the profile says of scenes whose causes are known. No test here depends on how long anything took.

use phys_run::{Host, Options, Profile, Requests, Run};
use serde_json::Value;

use crate::run::{near, source};

const BALLS: &str = "
    simulation.duration = 10
    container.tank = { min = [0, 0, 0], max = [9, 30, 9] }
    lattice.balls = { sphere = 0.5, counts = [8, 5, 8], spacing = 1, origin = [1, 0.5, 1] }";

/// The summary of so many `steps`, whose stages are all timed.
fn summary(scene: &str, changes: &str, steps: u64) -> Value {
    let (host, mut options) = (Host::default(), Options::default());
    options.steps = Some(steps);
    host.profile.time_every_step();
    let run = || Run::start(source(scene, changes), options, &host)?.finish();
    host.profile.pool(2).unwrap().install(run).unwrap().json
}

fn sum(figures: &Value) -> f64 {
    figures.as_object().unwrap().values().map(|own| own.as_f64().unwrap()).sum()
}

#[test]
fn the_table_that_sets_the_substeps_is_named_with_its_reason() {
    let rope = "rope.wire={ from = [20, 5, 0], to = [20, 4, 0], segments = 20, mass = 1, pin = [0]";
    let bob = "body.bob={ sphere = 0.5, mass = 1, position = [4, 20, 4] }";
    let fines = "contact.model=hertz; emitter.fines={ sphere = 0.01, min = [1, 8, 1], max = [2, 9, 2], rate = 1 }";
    let cases = [
        ("body.pebble={ sphere = 0.001, position = [0.1, 0.001, 0.1] }", "pebble", "small or thin"),
        (
            &format!(
                "{bob}; spring.soft={{ a = 'bob', anchor_b = [4, 21, 4], stiffness = 1 }}; spring.stiff={{ a = 'bob', anchor_b = [4, 21, 4], stiffness = 1e6 }}"
            ),
            "stiff",
            "spring",
        ),
        (
            &format!(
                "{bob}; contact.model=none; spring.stiff={{ a = 'balls[7]', b = 'bob', stiffness = 1e6 }}"
            ),
            "stiff",
            "spring",
        ),
        (&format!("{bob}; rod.arm={{ a = 'bob', anchor_b = [4, 20.001, 4] }}"), "arm", "rod"),
        (&format!("{rope}, stiffness = 1e6, solver = 'explicit' }}"), "wire", "explicit"),
        (&format!("{rope} }}"), "wire", "keep its length"),
        (
            &format!(
                "{bob}; spring.stiff={{ a = 'bob', anchor_b = [4, 21, 4], stiffness = 1e4 }}; spring.dashpot={{ a = 'bob', anchor_b = [4, 19, 4], stiffness = 1, damping = 1e4 }}"
            ),
            "dashpot",
            "damped",
        ),
        ("contact.model=none", "balls", "nothing"),
        (fines, "fines", "grains"),
        ("simulation.substeps=7", "simulation", "simulation.substeps"),
        ("simulation.drag=1000", "simulation", "drag"),
    ];
    for (changes, table, why) in cases {
        let source = source(BALLS, changes);
        let mut scene = source.build().unwrap();
        let substeps = scene.physics.substeps(&scene.world, scene.dt).unwrap();
        let Requests(requests) = Requests::of(&scene, &source);
        let first = &requests[0];
        assert!(first.table == table && first.why.contains(why), "{changes}: {requests:?}");
        assert_eq!(first.substeps, substeps, "{changes}");
        assert!(requests.is_sorted_by(|a, b| a.substeps >= b.substeps));
    }
}

#[test]
fn a_spring_asks_for_a_quarter_radian_in_each_substep() {
    let scene = "simulation = { duration = 1, dt = 0.1 }
        body.bob = { sphere = 0.5, mass = 4 }
        spring.coil = { a = 'bob', anchor_b = [0, 1, 0], stiffness = 1e6 }";
    let asked = &summary(scene, "", 1)["substeps_asked"][0];
    assert!(asked["table"] == "coil" && asked["substeps"] == 200, "{asked}");
}

#[test]
fn a_table_that_comes_later_takes_over() {
    let sand = "emitter.sand={ sphere = 0.001, min = [4, 9, 4], max = [5, 10, 5], rate = 60, active = [0.05, 1] }";
    assert_eq!(summary(BALLS, sand, 2)["substeps_set_by"], "balls");
    assert_eq!(summary(BALLS, sand, 8)["substeps_set_by"], "sand");
}

#[test]
fn the_parts_add_up_to_the_whole() {
    let others = "body.crate={ box = [1, 1, 1], position = [4, 5.5, 4] }
        ; cloth.sheet={ origin = [20, 0, 0], u = [1, 0, 0], v = [0, 0, 1], points = [8, 8], mass = 1 }";
    let summary = summary(BALLS, others, 20);
    let (step_ms, wall) = (summary["step_ms"].as_f64().unwrap(), &summary["wall_seconds"]);
    near(sum(&summary["stages"]) / step_ms, 1.0, 1e-6);
    near(sum(&summary["cost_ms"]) / step_ms, 1.0, 1e-6);
    near(
        sum(&summary["narrow_phase_ms"]) / summary["stages"]["narrow_phase"].as_f64().unwrap(),
        1.0,
        1e-6,
    );
    near(wall["steps"].as_f64().unwrap() / (20.0 * 1e-3 * step_ms), 1.0, 1e-6);
    near(sum(wall) / wall["total"].as_f64().unwrap(), 2.0, 1e-6);
    if cfg!(unix) {
        near(sum(&summary["memory_mb"]), summary["peak_memory_mb"].as_f64().unwrap(), 1e-6);
    }
    for table in ["balls", "crate", "sheet", "tank"] {
        assert!(summary["cost_ms"][table].as_f64() > Some(0.0), "{table}");
    }
    let pairs: Vec<_> = summary["narrow_phase_ms"].as_object().unwrap().keys().collect();
    assert_eq!(pairs, ["box-sphere", "other", "plane-sphere", "sphere-sphere"]);
}

#[test]
fn a_count_is_that_of_one_step_however_many_passes_it_has() {
    let column = "simulation.duration = 1
        plane.floor.normal = [0, 1, 0]
        lattice.balls = { sphere = 0.5, counts = [1, 5, 1], spacing = 1, origin = [0, 0.5, 0] }";
    for substeps in [1, 40] {
        let counts =
            &summary(column, &format!("simulation.substeps={substeps}"), 5)["stage_counts"];
        assert!(counts["narrow_phase"] == 5.0 && counts["islands"] == 5.0, "{counts}");
    }
}

#[test]
fn a_lone_ball_is_serial_and_a_pile_is_not() {
    let ball = summary("simulation.duration = 1\nbody.ball.sphere = 1", "", 5);
    assert!(ball["predicted_speedup"].as_object().unwrap().values().all(|speedup| speedup == 1.0));
    let pile = summary("pile", "", 2);
    for stage in ["sync_in", "broad_phase", "narrow_phase", "integrate", "solve", "sync_out"] {
        assert!(pile["serial_share"][stage].as_f64() < Some(1.0), "{stage}");
    }
}

#[test]
fn a_profile_changes_no_bit() {
    for name in ["pile", "boxes", "drape", "springs", "hertz", "beam"] {
        let changes = match name {
            "springs" => "lattice.crystal.counts=[12, 12, 12]",
            "hertz" => "simulation.dt=1e-4; simulation.substeps=5",
            _ => "",
        };
        let mut plain = source(name, changes).build().unwrap();
        (0..2).for_each(|_| _ = plain.step().unwrap());
        let hash = format!("{:016x}", crate::run::hash(&mut plain));
        assert_eq!(summary(name, changes, 2)["state_hash"], hash, "{name}");
    }
}

#[test]
fn profiles_side_by_side_keep_to_their_own_worlds() {
    std::thread::scope(|scope| {
        for steps in [30, 70] {
            scope.spawn(move || {
                let (profile, mut scene) = (Profile::default(), source(BALLS, "").build().unwrap());
                profile
                    .pool(1)
                    .unwrap()
                    .install(|| (0..steps).for_each(|_| _ = scene.step().unwrap()));
                assert_eq!((profile.report().steps, profile.last_step().number), (steps, steps));
            });
        }
    });
}
