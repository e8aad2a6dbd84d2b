//! What is said about a run that is not what its user may think.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{column, command, json};

/// Those of the summary, each of which must be on stderr too.
fn warnings(here: &Path, arguments: &str) -> Vec<String> {
    let output = command(here, arguments).arg("--json").output().unwrap();
    let (said, summary) = (String::from_utf8(output.stderr).unwrap(), output.stdout);
    let summary: Value = serde_json::from_slice(&summary).expect(&said);
    let listed: Vec<String> = serde_json::from_value(summary["warnings"].clone()).unwrap();
    assert!(said.lines().eq(listed.iter().map(|warning| format!("warning: {warning}"))), "{said}");
    listed
}

#[test]
fn a_setting_or_an_option_that_does_nothing_is_named() {
    for (arguments, words) in [
        ("run cradle --set material.defualt.friction=0.1", "Did you mean [material.default]?"),
        ("check cradle --set material.default.young=1e3", "material.default.young"),
        ("run cradle --every 0.1", "--every"),
        ("run cradle --overwrite", "--overwrite"),
    ] {
        let said = warnings(Path::new("."), arguments);
        assert!(said.len() == 1 && said[0].contains(words), "{said:?}");
    }
    let summary = json(&mut command(Path::new("."), "run hertz --steps 0"));
    assert_eq!((&summary["model"], &summary["warnings"]), (&json!("hertz"), &json!([])));
}

#[test]
#[cfg(unix)]
fn a_resume_that_would_keep_nothing_gives_the_command_that_does() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    json(&mut command(here, "run cradle --steps 2 --out it's$out --checkpoint saved"));
    let said = warnings(here, "resume saved --steps 3 --set simulation.gravity=[0,0,0]");
    let (loss, advice) = said[0].split_once(" phys-sim ").unwrap();
    assert!(loss.contains("nothing of this run will be kept"));
    let kept = crate::in_shell(here, &format!("\"$0\" {advice}")).output().unwrap();
    assert!(kept.status.success() && kept.stderr.is_empty());
    assert_eq!(column(&here.join("it's$out/stats.csv"), "time").len(), 6);
    assert!(warnings(here, "resume saved --steps 1 --checkpoint saved")[0].contains("missing"));
    assert_eq!(json(&mut command(here, "resume saved --steps 0"))["steps"], 6);
}

#[test]
fn a_resumed_run_lists_the_warnings_of_its_earlier_steps_once() {
    let folder = tempfile::tempdir().unwrap();
    let crushed = "simulation = { duration = 1, dt = 1e-5 }\ncontact.model = 'hertz'
        plane.floor.normal = [0, 1, 0]\nbody.grain = { sphere = 1, position = [0, 0.5, 0] }";
    fs::write(folder.path().join("scene.toml"), crushed).unwrap();
    let first = warnings(folder.path(), "run scene.toml --steps 2 --checkpoint saved");
    assert!(first.len() == 1 && first[0].contains("overlaps by 50%"));
    assert_eq!(warnings(folder.path(), "resume saved --steps 2 --checkpoint saved"), first);
}

#[test]
#[cfg(unix)]
fn no_control_character_reaches_the_terminal() {
    const EVIL: &str = "\u{1b}[2J\u{9b}\u{7}\r";
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    fs::write(here.join(format!("{EVIL}empty.toml")), "").unwrap();
    fs::write(here.join(format!("{EVIL}bad.toml")), format!("x = # {EVIL}")).unwrap();
    json(&mut command(here, &format!("run cradle --steps 1 --out o{EVIL} --checkpoint c{EVIL}")));
    for arguments in [
        "check @empty.toml",
        "check @bad.toml",
        "check @absent.toml",
        "check @",
        "check cradle --set @=1",
        "run cradle --@",
        "run cradle --threads @",
        "run cradle --out o@",
        "resume c@ --steps 1",
        "scenes @",
    ] {
        let mut run = command(here, &arguments.replace('@', EVIL));
        let output = run.env("CLICOLOR_FORCE", "1").output().unwrap();
        let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(said.contains("u{9b}"), "{arguments}: {said:?}");
        assert!(!said.replace('\n', "").contains(char::is_control), "{arguments}: {said:?}");
    }
}
