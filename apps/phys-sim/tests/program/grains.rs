//! What granular runs write and warn of.

use std::{fs, path::Path};

use crate::{column, command, fails, json};

const DROP: &str = "
    simulation = { duration = 0.6, dt = 0.01 }
    contact.model = 'hertz'
    material.default = { young = 1e8, restitution = 0.3 }
    plane.floor.normal = [0, 1, 0]
    body.ball = { sphere = 0.01, mass = 0.002, position = [0.5, 0.06, 0] }";

fn warnings(folder: &Path, arguments: &str) -> String {
    let output = command(folder, arguments).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_rows_of_forces_miss_no_impulse() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("drop.toml"), DROP).unwrap();
    for model in ["hertz", "hooke", "impulse"] {
        let options = format!("--set contact.model={model} --out {model} --every 0.15");
        json(&mut command(folder.path(), &format!("run drop.toml {options}")));
        let forces = folder.path().join(model).join("forces.csv");
        let impulse = |name| 0.15 * column(&forces, name).iter().sum::<f64>();
        // The ball starts and ends at rest, so the floor has taken all that gravity gave it.
        let weight = -0.002 * 9.81;
        assert!((impulse("fy") / (0.6 * weight) - 1.0).abs() < 1e-3, "{model}");
        assert!((impulse("tz") / (0.6 * 0.5 * weight) - 1.0).abs() < 1e-3, "{model}");
    }
}

#[test]
fn a_deep_overlap_or_a_long_substep_draws_one_warning_with_its_remedy() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("drop.toml"), DROP).unwrap();
    assert_eq!(warnings(folder.path(), "run drop.toml"), "");
    for (changes, remedy) in [
        ("material.default.young=2e4", "raise the materials' young"),
        ("contact.model=hooke --set contact.stiffness=50", "raise contact.stiffness"),
        ("simulation.substeps=150", "raise simulation.substeps"),
    ] {
        let said = warnings(folder.path(), &format!("run drop.toml --set {changes}"));
        assert_eq!(said.matches(remedy).count(), 1, "{said}");
    }
    let unstable = "run drop.toml --set simulation.substeps=1";
    fails(&mut command(folder.path(), unstable), 2, "substeps");
}

#[test]
fn a_blocked_emitter_says_how_far_it_is_behind() {
    let folder = tempfile::tempdir().unwrap();
    let scene = "
        simulation = { duration = 1, gravity = [0, 0, 0] }
        emitter.feed = { sphere = 0.5, min = [0, 0, 0], max = [0.1, 0.1, 0.1], rate = 10 }";
    fs::write(folder.path().join("feed.toml"), scene).unwrap();
    let said = warnings(folder.path(), "run feed.toml");
    assert!(said.contains(r#"the emitter "feed" is blocked and 9 bodies behind"#), "{said}");
    let summary = json(&mut command(folder.path(), "run feed.toml"));
    assert_eq!(summary["emitters"]["feed"], serde_json::json!({ "emitted": 1, "behind": 9 }));
}
