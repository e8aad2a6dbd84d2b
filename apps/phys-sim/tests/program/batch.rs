//! What a batch queue asks of the program: lines of progress, limits on time, sweeps that are killed, and traces.

use std::{fs, process::Output};

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::{
    column, command, fails,
    interruptions::{Live, folder},
    json,
};

const ENDLESS: &str = "run scene.toml --set simulation.duration=1e6";

#[test]
fn a_run_out_of_time_says_how_far_it_is_and_saves() {
    let folder = folder();
    let words = format!("{ENDLESS} --max-wall 1.5s --progress-every 0.1 --checkpoint saved --json");
    let Output { status, stdout, stderr } = command(folder.path(), &words).output().unwrap();
    let (summary, said): (Value, _) =
        (serde_json::from_slice(&stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert!(status.code() == Some(75) && summary["stop_reason"] == "wall", "{said}");
    assert_eq!(summary["overrides"], serde_json::json!(["simulation.duration=1e6"]));
    let is_whole = |line: &str| {
        [" of 60000000, ", "times real time", " MB, ", " left"]
            .iter()
            .all(|part| line.contains(part))
    };
    assert!(
        said.lines().any(is_whole)
            && said.contains("resume saved --checkpoint saved --max-wall 1.5s"),
        "{said}"
    );
    let resumed = json(&mut command(folder.path(), "resume saved --steps 0"));
    assert!(resumed["steps"] == summary["steps"] && resumed["state_hash"] == summary["state_hash"]);
}

#[test]
fn a_killed_run_has_been_saved_by_the_clock() {
    let folder = folder();
    drop(Live::until(
        folder.path(),
        &format!("{ENDLESS} --checkpoint saved --checkpoint-wall 20ms"),
        "saved",
    ));
    let resumed = json(&mut command(folder.path(), "resume saved --steps 0"));
    let steps = resumed["steps"].as_u64().unwrap();
    let unbroken = json(&mut command(folder.path(), &format!("{ENDLESS} --steps {steps}")));
    assert!(steps > 0 && resumed["state_hash"] == unbroken["state_hash"]);
}

#[test]
fn a_trace_is_whole_once_its_steps_are_over() {
    let folder = folder();
    let words =
        format!("{ENDLESS} --trace t --trace-steps 2..3 --checkpoint saved --checkpoint-every 0.1");
    drop(Live::until(folder.path(), &words, "saved"));
    let events: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.path().join("t")).unwrap()).unwrap();
    assert_eq!(events.iter().filter(|event| event["name"] == "step").count(), 2);
}

#[test]
fn a_killed_sweep_finishes_what_is_left() {
    let folder = folder();
    let sweep = |out| {
        format!(
            "sweep scene.toml --vary simulation.seed=[1,2,3,4,5,6] --checkpoint-wall 1ms --steps 50 --out {out}"
        )
    };
    drop(Live::until(folder.path(), &sweep("killed"), "killed/run_0003"));
    let again = json(&mut command(folder.path(), &sweep("killed")));
    assert!(again["finished"] == 6 && again["kept"].as_u64() > Some(0), "{again}");
    json(&mut command(folder.path(), &sweep("whole")));
    for file in
        (0..6).flat_map(|run| ["stats.csv", "final.csv"].map(|name| format!("run_000{run}/{name}")))
    {
        let [killed, whole] =
            ["killed", "whole"].map(|out| fs::read(folder.path().join(out).join(&file)).unwrap());
        assert!(killed == whole, "{file}");
    }
    assert_eq!(column(&folder.path().join("killed/results.csv"), "steps"), [50.0; 6]);
}

#[test]
fn a_sweep_keeps_its_words_as_text_and_goes_on_past_a_failure() {
    let folder = folder();
    let sweep = "sweep scene.toml --steps 1 --out out --vary body.crate.position=[[1,4,1],=1+1] --vary body.crate.mass=[-1,2]";
    fails(
        &mut command(folder.path(), sweep),
        1,
        "in run_0000, with body.crate.position=[1,4,1] body.crate.mass=-1",
    );
    let table = fs::read_to_string(folder.path().join("out/results.csv")).unwrap();
    let rows: Vec<_> = table.lines().collect();
    assert!(rows.len() == 5 && rows[0].starts_with("body.crate.position,body.crate.mass,"));
    assert!(
        rows[1].starts_with("\"[1,4,1]\",-1,,")
            && rows[2].ends_with(",,run_0001")
            && rows[4].starts_with("'=1+1,2,"),
        "{table}"
    );
}

#[test]
fn a_trace_has_its_steps_at_its_level() {
    let folder = folder();
    let trace = |level: &str| -> Vec<Value> {
        json(&mut command(
            folder.path(),
            &format!(
                "run pile --steps 9 --threads 2 --trace t.gz --trace-steps 4..6 --trace-level {level}"
            ),
        ));
        serde_json::from_reader(GzDecoder::new(fs::File::open(folder.path().join("t.gz")).unwrap()))
            .unwrap()
    };
    for (events, has_tasks) in [(trace("stages"), false), (trace("tasks"), true)] {
        let steps = events.iter().filter(|event| event["name"] == "step");
        assert!(steps.map(|step| step["args"]["step"].as_u64().unwrap()).eq(4..=6));
        let bodies = events.iter().filter(|event| event["ph"] == "C" && event["name"] == "bodies");
        assert!(bodies.map(|event| &event["args"]["value"]).eq([10_000; 3].iter()));
        assert_eq!(
            events.iter().any(|event| event["name"] == "solve" && event["args"]["items"].is_u64()),
            has_tasks
        );
    }
}

#[test]
fn bad_options_are_named() {
    let folder = folder();
    let cases = [
        ("run scene.toml --until kinetik<1", "no column \"kinetik\""),
        ("run scene.toml --until kinetic", "one of < <= > >="),
        ("run scene.toml --until kinetic<nan", "not a finite number"),
        ("run scene.toml --max-wall 12:00", "such as 90s"),
        ("run scene.toml --max-wall -1", "above 0"),
        ("run scene.toml --checkpoint-wall 1m", "--checkpoint FILE"),
        ("run scene.toml --timing", "--out DIR"),
        ("run scene.toml --trace-steps 1..2", "--trace FILE"),
        ("run scene.toml --trace t --trace-steps 2..1", "first and a last step"),
        ("sweep scene.toml --out o --vary simulation.seed=1", "PATH=[a,b]"),
        ("sweep scene.toml --out o --vary a.b=[1] --vary a.b=[2]", "twice"),
    ];
    cases
        .into_iter()
        .for_each(|(words, cause)| fails(&mut command(folder.path(), words), 2, cause));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
