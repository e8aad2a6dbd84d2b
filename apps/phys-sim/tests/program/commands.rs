//! Each command, its output and its messages.

use std::{fs, path::Path};

use serde_json::Value;

use crate::{column, command, fails, json};

#[test]
fn a_run_writes_its_tables_frames_and_a_scene_that_repeats_it() {
    let folder = tempfile::tempdir().unwrap();
    let (here, out) = (folder.path(), folder.path().join("out"));
    let summary = json(&mut command(
        here,
        "run cradle --out out --impacts --frames png --every 1.25 --set body.striker.mass=523.5987755982989",
    ));
    assert_eq!(column(&out.join("stats.csv"), "time"), [0.0, 1.25, 2.5, 3.0]);
    assert_eq!(column(&out.join("impacts.csv"), "b"), [1.0, 2.0, 3.0, 4.0]);
    assert!((column(&out.join("final.csv"), "vx")[4] - 2.0).abs() < 1e-6);
    assert_eq!(fs::read_dir(out.join("frames")).unwrap().count(), 4);

    let saved: Value =
        serde_json::from_slice(&fs::read(out.join("summary.json")).unwrap()).unwrap();
    fs::write(here.join("again.toml"), saved["scene"].as_str().unwrap()).unwrap();
    fs::write(out.join("frames/mine.png"), "").unwrap();
    fails(&mut command(here, "run again.toml --out out"), 2, "--overwrite");
    assert_eq!(column(&out.join("stats.csv"), "time").len(), 4);
    assert_eq!(
        json(&mut command(here, "run again.toml --out out --overwrite"))["state_hash"],
        summary["state_hash"]
    );
    assert_eq!(column(&out.join("stats.csv"), "time").len(), 181);
    assert_eq!(fs::read_dir(out.join("frames")).unwrap().count(), 1);
}

#[test]
fn the_portable_path_gives_the_same_bits() {
    for scene in [
        "terrain --steps 70",
        "spring-cube --steps 40",
        "drum --steps 60",
        "pyramid --steps 80",
        "jelly --steps 50",
        "flag --steps 20",
        "curls --steps 3",
        "gas --steps 30",
        "gas --steps 5 --set contact.model=exact",
        "hopper --steps 8 --set emitter.feed.count=300 --set material.default.young=1e6",
        "hertz --steps 10 --set lattice.grains.counts=[6,6,6] --set material.default.rolling_friction=0.1",
        "beam --steps 2",
    ] {
        let run =
            |simd| json(command(Path::new("."), &format!("run {scene}")).env("PHYS_SIMD", simd));
        let (wide, portable) = (run("on"), run("off"));
        assert_eq!(
            (&portable["simd"], &portable["state_hash"]),
            (&"off".into(), &wide["state_hash"]),
            "{scene}"
        );
        if scene.starts_with("gas") || wide["model"] == "hertz" {
            assert!(wide["impacts"] != 0 || wide["contacts"] != 0, "nothing met in {scene}");
        }
    }
}

#[test]
fn a_trace_has_the_stages_and_a_track_for_each_worker() {
    let folder = tempfile::tempdir().unwrap();
    let summary = json(&mut command(
        folder.path(),
        "run pile --steps 20 --threads 2 --trace trace.json --trace-level tasks",
    ));
    let events: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.path().join("trace.json")).unwrap()).unwrap();
    for stage in summary["stages"].as_object().unwrap().keys().filter(|&stage| stage != "other") {
        assert!(events.iter().any(|event| event["name"] == stage.replace('_', " ")), "{stage}");
    }
    assert_eq!(events.iter().filter(|event| event["name"] == "thread_name").count(), 2);
}

#[test]
fn a_run_that_blows_up_names_the_body_and_keeps_its_output() {
    let folder = tempfile::tempdir().unwrap();
    let unstable = "run off-centre --out out --set simulation.integrator=euler --set spring.hanger.anchor_a=[0,0,0] --set spring.hanger.stiffness=1e6";
    let output = command(folder.path(), unstable).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && message.contains("\"ball\"") && message.contains("step"),
        "{message}"
    );
    assert!(column(&folder.path().join("out/final.csv"), "y")[0].is_finite());
}

#[test]
fn bad_input_exits_with_two_and_names_the_cause() {
    let cases = [
        ("run absent.toml", "absent.toml"),
        ("run pil", "did you mean \"pile\""),
        ("run cradle --threads 0", "--threads"),
        ("run cradle --impacts", "--out"),
        ("run cradle --every -1", "above 0"),
        ("run cradle --out Cargo.toml", "Cargo.toml"),
        ("check cradle --set simulation.integrator=rk5", "rk4"),
        (
            "check cradle --set lattice.row.counts=[50,50,50] --set lattice.row.spacing=1e-6",
            "limit",
        ),
        ("check beam --set jelly.plank.tolerance=0", "tolerance"),
        ("check beam --set jelly.plank.preconditioner=ilu", "jacobi"),
        ("resume Cargo.toml", "not a checkpoint"),
        ("run cradle --checkpoint Cargo.toml", "not a checkpoint"),
        ("run cradle --checkpoint-every 1", "--checkpoint FILE"),
        ("check cradle --set body.'../up'.sphere=1", "keys between dots"),
        ("scenes nothing", "funnel"),
        ("pendulum --angle-degrees 180", "--angle-degrees"),
        ("pendulum --dt 1e-9", "limit"),
    ];
    for (arguments, cause) in cases {
        fails(&mut command(Path::new(env!("CARGO_MANIFEST_DIR")), arguments), 2, cause);
    }
}

#[test]
fn a_printed_scene_checks_and_a_closed_pipe_is_no_failure() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("mine.toml"),
        command(folder.path(), "scenes terrain").output().unwrap().stdout,
    )
    .unwrap();
    let report = json(&mut command(folder.path(), "check mine.toml"));
    assert_eq!(
        (&report["bodies"], &report["meshes"]["hills"]["triangles"]),
        (&10_000.into(), &19_360.into())
    );

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(command(folder.path(), "scenes").stdout(writer).status().unwrap().success());
}

#[test]
fn the_pendulum_study_sees_each_methods_order() {
    let folder = tempfile::tempdir().unwrap();
    let study = json(&mut command(folder.path(), "pendulum --out study"));
    for method in phys_core::Integrator::ALL {
        let order = study["methods"][method.name()]["order"].as_f64().unwrap();
        assert!((order - f64::from(method.order())).abs() < 0.15, "{method}: {order}");
    }
    for plot in ["angle", "energy", "error"] {
        assert!(
            fs::read_to_string(folder.path().join(format!("study/{plot}.svg")))
                .unwrap()
                .contains("symplectic-euler")
        );
    }
}

#[test]
fn a_run_writes_the_points_of_each_deformable_and_a_film() {
    let folder = tempfile::tempdir().unwrap();
    let (here, out) = (folder.path(), folder.path().join("out"));
    json(&mut command(here, "run flag --out out --frames gif --steps 4"));
    assert_eq!(column(&out.join("final.flag.csv"), "x").len(), 37 * 25);
    let film = fs::read(out.join("frames/film.gif")).unwrap();
    assert!(film.starts_with(b"GIF89a") && film.ends_with(b";"));

    fs::copy(out.join("final.flag.csv"), out.join("final.mine.csv")).unwrap();
    json(&mut command(here, "run cradle --out out --steps 1 --overwrite"));
    assert!(!out.join("final.flag.csv").exists() && out.join("final.mine.csv").exists());
}

#[test]
fn the_implicit_solver_reports_its_work_its_cuts_and_its_failure() {
    let folder = tempfile::tempdir().unwrap();
    let summary = json(&mut command(
        folder.path(),
        "run beam --steps 2 --trace trace.json --trace-level tasks",
    ));
    assert!(
        summary["solver_iterations"]["plank"].as_f64() > Some(1.0) && summary["cut_steps"] == 0
    );
    let trace = fs::read_to_string(folder.path().join("trace.json")).unwrap();
    assert!(
        ["newton", "assembly", "level", "linear solve"]
            .iter()
            .all(|span| trace.contains(&format!("{span:?}")))
    );

    // In one step, a rope that lands on its end must fold at dozens of points.
    let crash = "simulation = { dt = 0.1, duration = 0.1, substeps = 1 }
        plane.floor.normal = [0, 1, 0]
        rope.r = { from = [0, 0.01, 0], to = [0.02, 1, 0.01], segments = 80, mass = 1, velocity = [0, -4, 0], solver = 'implicit' }";
    fs::write(folder.path().join("crash.toml"), crash).unwrap();
    for (changes, status, words) in
        [("", 0, "was cut"), (" --set rope.r.stiffness=1e300", 1, "did not converge")]
    {
        let output = command(folder.path(), &format!("run crash.toml{changes}")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(status)
                && message.contains(words)
                && message.contains("\"r\""),
            "{message}"
        );
    }
}

#[test]
fn editors_get_a_schema_and_shells_get_completions() {
    let print = |arguments| command(Path::new("."), arguments).output().unwrap().stdout;
    let schema: Value = serde_json::from_slice(&print("schema")).unwrap();
    assert!(schema["properties"]["simulation"]["properties"]["gravity"].is_object());
    for shell in ["completions bash", "completions zsh", "completions fish"] {
        assert!(String::from_utf8(print(shell)).unwrap().contains("checkpoint-every"));
    }
}

#[test]
fn a_name_is_no_formula_and_comes_back_through_an_import() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    fs::write(here.join("a.toml"), "simulation.duration = 0.1\nbody.-1-A1.sphere = 1").unwrap();
    let first = json(&mut command(here, "run a.toml --out out"));
    assert!(fs::read_to_string(here.join("out/final.csv")).unwrap().contains("\n0,'-1-A1,"));

    let again = "simulation.duration = 1\nimport.b = { file = 'out/final.csv', names = ['-1-A1'] }";
    fs::write(here.join("b.toml"), again).unwrap();
    assert_eq!(json(&mut command(here, "run b.toml --steps 0"))["state_hash"], first["state_hash"]);
}

#[test]
fn a_wall_does_not_take_the_name_of_a_block() {
    let folder = tempfile::tempdir().unwrap();
    let run = "run cradle --steps 0 --out out --frames vtk --set plane.bodies={normal=[0,1,0],point=[0,-9,0]}";
    json(&mut command(folder.path(), run));
    let index = fs::read_to_string(folder.path().join("out/frames/frames.pvd")).unwrap();
    let names = index.split(" name=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    assert!(names.eq(["bodies", "bodies (wall)"]), "{index}");
}
