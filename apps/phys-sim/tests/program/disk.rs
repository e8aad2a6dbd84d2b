//! What reaches the disk, and what is done when the system fails a call. They need `strace`.

use std::{fs, path::Path, process::Command};

use crate::{
    command, fails, in_shell,
    interruptions::{Live, RESUME, RUN, Unbroken, folder},
    json,
};

fn traced(here: &Path, options: &str, arguments: &str) -> Command {
    in_shell(here, &format!("exec strace -f -qq -y -o calls {options} \"$0\" {arguments}"))
}

#[test]
#[ignore = "needs strace"]
fn all_that_a_checkpoint_counts_on_is_synced_before_it_and_its_name_after() {
    let folder = folder();
    let here = folder.path().canonicalize().unwrap();
    let run = format!("{RUN},png --steps 7");
    json(&mut traced(
        &here,
        "-e trace=fsync,fdatasync,rename,renameat,renameat2",
        &format!("{run} --json"),
    ));
    let calls = fs::read_to_string(here.join("calls")).unwrap();
    let (before, after) = calls.split_once("\"saved.partial\"").unwrap();
    for name in [
        "saved.partial",
        "out",
        "out/stats.csv",
        "out/frames",
        "out/frames/bodies.dump",
        "out/frames/fixed.tank.vtu",
        "out/frames/frame_000001.csv",
        "out/frames/frame_000001.vtu",
        "out/frames/frame_000001.png",
        "out/frames/usd",
        "out/frames/usd/frame.000001.usda",
    ] {
        assert!(before.contains(&format!("<{}>", here.join(name).display())), "{name}");
    }
    assert!(after.lines().nth(1).unwrap().contains(&format!("<{}>", here.display())));
    assert!(after.contains("out/final.csv>") && after.contains("out/summary.json.partial>"));
}

#[test]
#[ignore = "needs strace"]
fn a_failed_sync_or_close_fails_the_run_and_keeps_a_checkpoint_that_holds() {
    let unbroken = Unbroken::of(RUN);
    for (call, file) in [
        ("fdatasync", "out/stats.csv"),
        ("fdatasync", "out/frames/frame_000003.vtu"),
        ("fsync", "out/frames"),
        ("fsync", "saved.partial"),
        ("close", "saved.partial"),
        ("close", "out/frames/frame_000003.vtu.partial"),
        ("close", "out/final.csv.partial"),
    ] {
        let folder = folder();
        let here = folder.path().canonicalize().unwrap();
        json(&mut command(&here, &format!("{RUN} --steps 10")));
        let fault = format!("-P {} -e inject={call}:error=EIO", here.join(file).display());
        fails(&mut traced(&here, &fault, &format!("{RESUME} --steps 20")), 1, "Input/output error");
        unbroken.assert_resumes_alike(&here);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_file_system_with_no_locks_draws_a_warning() {
    let folder = folder();
    let run = "run scene.toml --out out --steps 1";
    fails(
        &mut traced(folder.path(), "-e inject=flock:error=ENOLCK", run),
        0,
        "cannot lock \"out\"",
    );
    assert!(folder.path().join("out/final.csv").exists());
}

#[test]
fn a_table_that_is_cut_short_under_a_run_gets_no_hole() {
    let folder = folder();
    let endless = format!("{RUN} --set simulation.duration=1e6");
    let mut run = Live::until(folder.path(), &endless, "out/frames/frame_000002.csv");
    fs::remove_file(folder.path().join("out/stats.csv")).unwrap();
    assert_eq!(run.0.wait().unwrap().code(), Some(1));
    assert!(!folder.path().join("out/stats.csv").exists() && folder.path().join("saved").exists());
}
