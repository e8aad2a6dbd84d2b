//! Runs that are stopped, killed or starved of disk, and then resumed.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use rand_pcg::{Pcg64, rand_core::Rng};
use serde_json::Value;
use tempfile::TempDir;

use crate::{command, fails, json};

const SCENE: &str = "
    simulation.duration = 2
    material.default.restitution = 0.5
    container.tank = { min = [0, 0, 0], max = [3, 9, 3] }
    lattice.balls = { sphere = 0.2, counts = [4, 4, 4], spacing = 0.5, origin = [0.5, 1, 0.5], jitter = 0.04 }
    body.crate = { box = [1, 0.5, 1], position = [1, 4, 1] }
    rope.cord = { from = [2, 4, 2], to = [2.8, 4, 2], segments = 6, mass = 1, pin = [0] }";

const RUN: &str = "run scene.toml --out out --checkpoint saved --impacts --every 0.1 --frames csv,vtk,dump,usd,pc2";
const RESUME: &str = "resume saved --out out --checkpoint saved";

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scene.toml"), SCENE).unwrap();
    folder
}

/// Every file under `folder` but the summary, which holds timings.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(
                contents(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)),
            );
        } else if name != Path::new("summary.json") {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// What a run leaves that nothing stops.
struct Unbroken {
    summary: Value,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Unbroken {
    fn of(run: &str) -> Self {
        let folder = folder();
        let summary = json(&mut command(folder.path(), run));
        Self { summary, files: contents(&folder.path().join("out")) }
    }

    fn assert_resumes_alike(&self, here: &Path) {
        fs::remove_file(here.join("scene.toml")).unwrap();
        let (summary, files) = (json(&mut command(here, RESUME)), contents(&here.join("out")));
        for key in ["state_hash", "steps", "impacts", "initial_energy", "force"] {
            assert_eq!(summary[key], self.summary[key], "{key}");
        }
        assert!(files.keys().eq(self.files.keys()), "{:?}", files.keys());
        for (path, bytes) in files {
            assert!(bytes == self.files[&path], "{path:?} differs");
        }
    }
}

fn start_until(here: &Path, arguments: &str, file: &str) -> Child {
    let mut child =
        command(here, arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while !here.join(file).exists() && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_micros(200));
    }
    child
}

#[test]
fn a_folder_goes_on_without_a_gap_or_a_repeat() {
    let (run, folder) =
        (format!("{RUN},gif --contacts --every 0.5").replace(" --every 0.1", ""), folder());
    let stopped = json(&mut command(folder.path(), &format!("{run} --steps 17")));
    assert_eq!(stopped["finished"], false);
    assert_eq!(json(&mut command(folder.path(), &format!("{RESUME} --steps 43")))["steps"], 60);
    Unbroken::of(&run).assert_resumes_alike(folder.path());
}

#[test]
fn a_run_that_is_killed_at_any_moment_resumes_to_the_same_bits() {
    let (unbroken, mut random, mut killed) = (Unbroken::of(RUN), Pcg64::new(7, 0), 0);
    for _ in 0..20 {
        let (folder, frame) = (folder(), 1 + random.next_u32() % 16);
        let sign = format!("out/frames/frame_{frame:06}.csv");
        let mut child =
            start_until(folder.path(), &format!("{RUN} --checkpoint-every 0.07"), &sign);
        thread::sleep(Duration::from_micros((random.next_u32() % 5000).into()));
        child.kill().unwrap();
        killed += u32::from(!child.wait().unwrap().success());
        unbroken.assert_resumes_alike(folder.path());
    }
    assert!(killed > 0);
}

#[test]
fn a_signal_ends_the_step_and_saves_the_run() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let (folder, endless) = (folder(), format!("{RUN} --set simulation.duration=1e6"));
        let child = start_until(folder.path(), &endless, "out/frames/frame_000002.csv");
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert!(String::from_utf8(output.stderr).unwrap().contains("resume"));
        assert!(folder.path().join("out/final.csv").exists());

        let resumed = json(&mut command(folder.path(), "resume saved --steps 5"));
        let straight =
            format!("run scene.toml --set simulation.duration=1e6 --steps {}", resumed["steps"]);
        assert_eq!(
            json(&mut command(folder.path(), &straight))["state_hash"],
            resumed["state_hash"]
        );
    }
}

#[test]
fn a_full_disk_leaves_the_last_good_checkpoint() {
    let unbroken = Unbroken::of(RUN);
    // In blocks of 512 bytes: too few for a checkpoint, and then only too few for the dump.
    for blocks in [4, 200] {
        let folder = folder();
        json(&mut command(folder.path(), &format!("{RUN} --steps 10")));
        let cramped = format!("ulimit -f {blocks}; exec \"$0\" {RESUME} --checkpoint-every 0.05");
        let mut shell = Command::new("sh");
        shell.args(["-c", &cramped, env!("CARGO_BIN_EXE_phys-sim")]).current_dir(folder.path());
        fails(&mut shell, 1, "cannot write");
        unbroken.assert_resumes_alike(folder.path());
    }
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let folder = folder();
    json(&mut command(folder.path(), "run scene.toml --steps 3 --checkpoint saved"));
    let mut bytes = fs::read(folder.path().join("saved")).unwrap();
    fs::write(folder.path().join("cut"), &bytes[..bytes.len() / 2]).unwrap();
    bytes[1000] ^= 1;
    fs::write(folder.path().join("flipped"), bytes).unwrap();
    for arguments in ["resume cut", "resume flipped"] {
        fails(&mut command(folder.path(), arguments), 2, "checksum");
    }
}

#[test]
fn nothing_of_another_s_is_written_over() {
    let folder = folder();
    let here = |arguments: &str| command(folder.path(), arguments);
    json(&mut here("run scene.toml --out out --checkpoint saved --steps 2"));
    // Until the first impact, its rows are the same.
    json(&mut here("run scene.toml --out other --set material.default.friction=0.1"));
    let before = contents(folder.path());
    fails(&mut here("resume saved --out other"), 2, "--overwrite");
    fails(&mut here("run scene.toml --trace scene.toml"), 2, "is not a trace");
    fails(&mut here("run scene.toml --out new --checkpoint new/final.csv"), 2, "another name");
    assert!(contents(folder.path()) == before);
    (0..2).for_each(|_| _ = json(&mut here("run scene.toml --steps 1 --trace trace.json")));
}

#[test]
fn a_point_cache_that_would_be_outgrown_is_refused_at_once() {
    let (folder, feed) = (folder(), "emitter.feed={sphere=0.1,min=[1,6,1],max=[2,7,2],rate=30}");
    json(&mut command(folder.path(), &format!("{RUN} --set {feed} --set simulation.duration=0.2")));
    let longer = format!("{RESUME} --set simulation.duration=0.4");
    fails(&mut command(folder.path(), &longer), 2, "as first planned");
    assert_eq!(json(&mut command(folder.path(), &format!("{longer} --overwrite")))["emitted"], 12);
}
