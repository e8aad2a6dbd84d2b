//! Runs that are stopped, killed or starved of disk, and then resumed.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use rand_pcg::{Pcg64, rand_core::Rng};
use serde_json::Value;
use signal_hook::consts::signal::*;
use tempfile::TempDir;

use crate::{command, fails, in_shell, json};

const SCENE: &str = "
    simulation.duration = 2
    material.default.restitution = 0.5
    container.tank = { min = [0, 0, 0], max = [3, 9, 3] }
    lattice.balls = { sphere = 0.2, counts = [4, 4, 4], spacing = 0.5, origin = [0.5, 1, 0.5], jitter = 0.04 }
    body.crate = { box = [1, 0.5, 1], position = [1, 4, 1] }
    rope.cord = { from = [2, 4, 2], to = [2.8, 4, 2], segments = 6, mass = 1, pin = [0] }";

pub(crate) const RUN: &str = "run scene.toml --out out --checkpoint saved --impacts --every 0.1 --frames csv,vtk,dump,usd,pc2";
pub(crate) const RESUME: &str = "resume saved --out out --checkpoint saved";

pub(crate) fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scene.toml"), SCENE).unwrap();
    folder
}

/// Every file under `folder` but the summary, which holds timings, and the run's identity.
pub(crate) fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(
                contents(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)),
            );
        } else if name != Path::new("summary.json") && name != Path::new(".run") {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// What a run leaves that nothing stops.
pub(crate) struct Unbroken {
    summary: Value,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Unbroken {
    pub(crate) fn of(run: &str) -> Self {
        let folder = folder();
        let summary = json(&mut command(folder.path(), run));
        Self { summary, files: contents(&folder.path().join("out")) }
    }

    pub(crate) fn assert_resumes_alike(&self, here: &Path) {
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

/// A run that is killed when it is dropped, so that a failed test leaves none behind.
pub(crate) struct Live(pub(crate) Child);

impl Live {
    /// Starts it with `ignored` as the only ignored signals, and waits for `file`.
    fn ignoring(ignored: &str, here: &Path, arguments: &str, file: &str) -> Self {
        let script = format!("exec env --default-signal {ignored} \"$0\" {arguments} 2>said");
        let mut run = Self(in_shell(here, &script).stdout(Stdio::null()).spawn().unwrap());
        run.wait_for(&here.join(file));
        run
    }

    pub(crate) fn until(here: &Path, arguments: &str, file: &str) -> Self {
        Self::ignoring("", here, arguments, file)
    }

    fn wait_for(&mut self, file: &Path) {
        while !file.exists() && self.0.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(200));
        }
    }

    pub(crate) fn signal(&self, signal: i32) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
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
        let Live(child) =
            &mut Live::until(folder.path(), &format!("{RUN} --checkpoint-every 0.07"), &sign);
        thread::sleep(Duration::from_micros((random.next_u32() % 5000).into()));
        child.kill().unwrap();
        killed += u32::from(!child.wait().unwrap().success());
        unbroken.assert_resumes_alike(folder.path());
    }
    assert!(killed > 0);
}

#[test]
fn a_signal_ends_the_step_saves_the_run_and_then_kills_it() {
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU] {
        let (folder, endless) = (folder(), format!("{RUN} --set simulation.duration=1e6"));
        let mut run = Live::until(folder.path(), &endless, "out/frames/frame_000002.csv");
        run.signal(signal);
        let status = run.0.wait().unwrap();
        assert_eq!((status.signal(), status.core_dumped()), (Some(signal), false));
        let said = fs::read_to_string(folder.path().join("said")).unwrap();
        assert!(said.contains("phys-sim resume saved --checkpoint saved --out out"), "{said}");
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
        fails(&mut in_shell(folder.path(), &cramped), 1, "cannot write");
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
fn a_signal_that_was_ignored_stays_so() {
    let (folder, endless) = (folder(), format!("{RUN} --set simulation.duration=1e6"));
    let mut run = Live::ignoring("--ignore-signal=HUP", folder.path(), &endless, "out/stats.csv");
    run.signal(SIGHUP);
    let rows = fs::read_to_string(folder.path().join("out/stats.csv")).unwrap().lines().count();
    run.wait_for(&folder.path().join(format!("out/frames/frame_{:06}.csv", rows + 3)));
    assert!(run.0.try_wait().unwrap().is_none() && !folder.path().join("saved").exists());
}

#[test]
fn what_all_frames_share_is_written_again_once_it_is_cleared_away() {
    let folder = folder();
    json(&mut command(folder.path(), &format!("{RUN} --steps 10")));
    let shared =
        ["fixed.tank.vtu", "bodies.ply", "points.cord.ply", "usd/still.usda", "usd/manifest.usda"]
            .map(|name| folder.path().join("out/frames").join(name));
    shared.iter().for_each(|path| fs::remove_file(path).unwrap());
    json(&mut command(folder.path(), &format!("{RESUME} --steps 10")));
    assert!(shared.iter().all(|path| path.exists()));
}

#[test]
fn a_point_cache_that_would_be_outgrown_is_refused_at_once() {
    let (folder, feed) = (folder(), "emitter.feed={sphere=0.1,min=[1,6,1],max=[2,7,2],rate=30}");
    json(&mut command(folder.path(), &format!("{RUN} --set {feed} --set simulation.duration=0.2")));
    let longer = format!("{RESUME} --set simulation.duration=0.4");
    fails(&mut command(folder.path(), &longer), 2, "as first planned");
    assert_eq!(json(&mut command(folder.path(), &format!("{longer} --overwrite")))["emitted"], 12);
}
