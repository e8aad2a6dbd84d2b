//! Runs that would write over each other.

use std::{fs, path::Path};

use signal_hook::consts::SIGSTOP;

use crate::{
    column, command, fails,
    interruptions::{Live, contents, folder},
    json,
};

const ENDLESS: &str = "run scene.toml --set simulation.duration=1e6";

#[test]
fn what_a_live_run_writes_is_refused_even_with_overwrite() {
    let folder = folder();
    let here = |arguments: &str| command(folder.path(), arguments);
    let files = "--out out --checkpoint saved --checkpoint-every 0.05";
    let live = Live::until(folder.path(), &format!("{ENDLESS} {files} --trace trace"), "saved");
    live.signal(SIGSTOP);
    std::os::unix::fs::symlink("saved", folder.path().join("link")).unwrap();
    for (arguments, place) in [
        ("run cradle --out out --overwrite", "out"),
        ("run cradle --out new/deep --checkpoint saved --overwrite", "saved"),
        ("run cradle --checkpoint link --overwrite", "link"),
        ("run cradle --trace trace", "trace"),
        ("resume saved --out out", "out"),
        ("pendulum --out out", "out"),
    ] {
        fails(&mut here(arguments), 2, &format!("another run is writing {place:?}"));
    }
    assert!(!folder.path().join("new").exists());
    // To read it does no harm.
    json(&mut here("resume saved --steps 0"));

    drop(live);
    json(&mut here(&format!("resume saved {files} --steps 2")));
    assert!(["saved.lock", "out/.lock"].iter().all(|lock| !folder.path().join(lock).exists()));
}

#[test]
fn a_killed_run_keeps_its_folder_though_another_has_the_same_rows() {
    let folder = folder();
    let here = |arguments: &str| command(folder.path(), arguments);
    json(&mut here(&format!("{ENDLESS} --out a --checkpoint a.saved --steps 2")));
    let other = format!("{ENDLESS} --out b --checkpoint b.saved --checkpoint-every 0.5");
    drop(Live::until(folder.path(), &other, "b.saved"));
    let rows = fs::read(folder.path().join("b/stats.csv")).unwrap();
    fails(&mut here("resume a.saved --out b"), 2, "--overwrite");
    assert_eq!(fs::read(folder.path().join("b/stats.csv")).unwrap(), rows);

    // Its own run knows it under any name.
    fs::rename(folder.path().join("b"), folder.path().join("moved")).unwrap();
    let steps = json(&mut here("resume b.saved --out moved --steps 1"))["steps"].clone();
    assert_eq!(steps, column(&folder.path().join("moved/stats.csv"), "time").len() - 1);
}

#[test]
fn runs_that_branch_from_one_checkpoint_keep_their_own_folders() {
    let folder = folder();
    let here = |arguments: &str| command(folder.path(), arguments);
    let rows = || column(&folder.path().join("b/stats.csv"), "time").len();
    json(&mut here("run scene.toml --out a --checkpoint base --steps 2"));
    assert!(crate::in_shell(folder.path(), "cp -r a b").status().unwrap().success());
    let branch = "resume base --set material.default.friction";
    json(&mut here(&format!("{branch}=0.1 --out a --checkpoint a.saved --steps 2")));
    // The second time is a job that is queued again.
    (0..2).for_each(|_| _ = json(&mut here(&format!("{branch}=0.9 --out b --steps 9"))));
    fails(&mut here("resume a.saved --out b"), 2, "other settings");
    assert_eq!(rows(), 12);
    json(&mut here("resume base --out b --steps 1 --overwrite"));
    assert_eq!(rows(), 4);
}

#[test]
fn a_checkpoint_goes_where_a_link_points_though_nothing_is_there_yet() {
    let folder = folder();
    std::os::unix::fs::symlink("far/saved", folder.path().join("link")).unwrap();
    json(&mut command(folder.path(), "run scene.toml --steps 1 --checkpoint link"));
    assert!(folder.path().join("link").is_symlink() && folder.path().join("far/saved").is_file());
}

#[test]
fn a_folder_that_the_first_release_left_unstamped_goes_on() {
    let (folder, files) =
        (folder(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/files"));
    fs::create_dir(folder.path().join("out")).unwrap();
    fs::copy(files.join("version-1-killed.csv"), folder.path().join("out/stats.csv")).unwrap();
    fs::copy(files.join("version-1-killed.checkpoint"), folder.path().join("saved")).unwrap();
    // The second time, the folder has a stamp that the checkpoint has never seen.
    for _ in 0..2 {
        json(&mut command(folder.path(), "resume saved --out out"));
        let times = column(&folder.path().join("out/stats.csv"), "time");
        assert_eq!(times, [0.0, 0.25, 0.5, 0.75, 1.0]);
    }
}

#[test]
fn only_its_own_run_replaces_an_unfinished_checkpoint() {
    let folder = folder();
    let here = |arguments: &str| command(folder.path(), arguments);
    json(&mut here("run scene.toml --checkpoint a --steps 2"));
    json(&mut here("run cradle --checkpoint other --steps 1"));
    json(&mut here("resume a --checkpoint b --steps 2"));
    json(&mut here("run scene.toml --checkpoint twin --out out --steps 1"));
    let mut cut = fs::read(folder.path().join("a")).unwrap();
    cut.truncate(100);
    fs::write(folder.path().join("cut"), cut).unwrap();
    let before = contents(folder.path());
    for arguments in [
        "run scene.toml --checkpoint a",
        "run scene.toml --checkpoint cut",
        "resume a --checkpoint other",
        "resume a --checkpoint b",
        "resume a --checkpoint twin",
    ] {
        fails(&mut here(arguments), 2, "unfinished run");
    }
    assert!(contents(folder.path()) == before);

    assert_eq!(json(&mut here("resume b --checkpoint a"))["finished"], true);
    json(&mut here("run cradle --checkpoint a --steps 1"));
    json(&mut here("run cradle --checkpoint b --steps 1 --overwrite"));
}

#[test]
fn nothing_of_another_s_is_written_over() {
    let folder = folder();
    let here = |arguments: &str| command(folder.path(), arguments);
    json(&mut here("run scene.toml --out out --checkpoint saved --steps 2"));
    // Until the first impact, its rows are the same.
    json(&mut here("run scene.toml --out other --set material.default.friction=0.1"));
    (0..2).for_each(|_| _ = json(&mut here("run scene.toml --steps 1 --trace trace.json")));
    fs::write(folder.path().join("Cargo.lock"), "mine").unwrap();
    let before = contents(folder.path());
    fails(&mut here("resume saved --out other"), 2, "--overwrite");
    fails(
        &mut here("run scene.toml --out out --trace trace.json --checkpoint Cargo"),
        2,
        "--overwrite",
    );
    fails(&mut here("run scene.toml --trace scene.toml"), 2, "is not a trace");
    for name in ["new/final.csv", "new/../new/stats.csv", "new/frames/frames.pvd"] {
        fails(
            &mut here(&format!("run scene.toml --out new --checkpoint {name}")),
            2,
            "another name",
        );
    }
    assert!(contents(folder.path()) == before);
}

#[test]
fn the_tasks_of_a_plain_srun_are_seen_as_ranks() {
    let folder = folder();
    let task = |rank| {
        let mut task = command(folder.path(), "run cradle --steps 1 --out out");
        task.envs([("SLURM_PROCID", rank), ("SLURM_STEP_NUM_TASKS", "2")]);
        task
    };
    fails(&mut task("0"), 2, "2 ranks were started");
    fails(&mut task("1"), 0, "");
    assert!(!folder.path().join("out").exists());
    json(task("1").env("PHYS_MPI", "off"));
}
