//! Runs and sweeps through the library: why they stop, how they go on, and on several ranks.

use std::{
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use phys_comm::Communicator;
use phys_run::{Host, Listener, Options, Run, RunError, StopReason, Summary, Sweep, SweepSummary};
use serde_json::Value;

use crate::{
    run::{G, source},
    threads::on_ranks,
};

const DROP: &str = "
    simulation = { duration = 3, dt = 0.01 }
    plane.floor.normal = [0, 1, 0]
    body.ball = { sphere = 0.5, mass = 2, position = [0, 5.5, 0] }";

const GRAINS: &str = "lattice.grains.counts=[12, 3, 12]; simulation.dt=1e-3; simulation.substeps=10; simulation.duration=0.01";

/// Gives a signal once it has been asked so many times.
struct Fuse(AtomicU64);

impl Listener for Fuse {
    fn signal(&self) -> Option<u8> {
        self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err().then_some(15)
    }
}

fn host(comm: &Communicator, fuse: u64) -> Host {
    let mut host = Host::default();
    (host.comm, host.listener) = (comm.clone(), Arc::new(Fuse(fuse.into())));
    host
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn until(condition: &str) -> Options {
    options(|options| options.until = vec![condition.parse().unwrap()])
}

fn finish(run: Result<Run, RunError>) -> Summary {
    run.unwrap().finish().unwrap()
}

/// The cells under `name`, in a table that has no quotes.
fn column(file: &Path, name: &str) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let place = rows.next().unwrap().iter().position(|&header| header == name).unwrap();
    rows.map(|row| row[place].to_owned()).collect()
}

#[test]
fn a_condition_stops_the_run_at_the_first_step_that_meets_it() {
    // m g² t² / 2 passes 50 J at 0.7208 s.
    let summary = finish(Run::start(source(DROP, ""), until("kinetic > 50"), &Host::default()));
    assert_eq!(summary.stop_reason, StopReason::Until);
    assert_eq!(summary.json["steps"], (100.0 * (50.0 / (G * G)).sqrt()).ceil() as u64);

    // It is met from the start, so the ball has to fall and land first, at 1.0096 s.
    for condition in ["kinetic<1", "contacts>=1"] {
        let summary = finish(Run::start(source(DROP, ""), until(condition), &Host::default()));
        assert!((101..=102).contains(&summary.json["steps"].as_u64().unwrap()), "{condition}");
    }

    let summary = finish(Run::start(source(DROP, ""), until("bodies>0"), &Host::default()));
    assert_eq!(summary.stop_reason, StopReason::Duration);
    assert!(summary.json["warnings"][0].as_str().unwrap().contains("every step met it"));
}

#[test]
fn a_resumed_run_stops_where_an_unbroken_one_would() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("saved");
    let unbroken = finish(Run::start(source(DROP, ""), until("kinetic<1"), &Host::default())).json;
    let mut options = until("kinetic<1");
    (options.checkpoint, options.steps) =
        (Some(file.clone()), unbroken["steps"].as_u64().map(|steps| steps - 1));
    let first =
        finish(Run::start(source(DROP, "body.ball.mass=2"), options.clone(), &Host::default()));
    assert_eq!(first.stop_reason, StopReason::Steps);
    // Once more changes nothing, so that a job may be submitted again blindly.
    for set in ["simulation.duration=4", "simulation.duration=5"] {
        let summary =
            finish(Run::resume(&file, &[set.to_owned()], options.clone(), &Host::default()));
        assert_eq!(
            (summary.stop_reason, &summary.json["state_hash"]),
            (StopReason::Until, &unbroken["state_hash"])
        );
        let overrides = summary.json["overrides"].as_array().unwrap();
        assert!(overrides[0] == "body.ball.mass=2" && overrides[overrides.len() - 1] == set);
    }
}

#[test]
fn a_cure_on_resuming_shows_in_the_summary() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("saved");
    let options = options(|own| (own.checkpoint, own.steps) = (Some(file.clone()), Some(1)));
    finish(Run::start(source(DROP, "simulation.substeps=50"), options.clone(), &Host::default()));
    for (set, substeps) in [("simulation.duration=9", 50), ("simulation.substeps=2", 2)] {
        let summary =
            finish(Run::resume(&file, &[set.to_owned()], options.clone(), &Host::default())).json;
        assert!(
            summary["substeps"] == substeps && summary["substeps_asked"][0]["substeps"] == substeps
        );
    }
}

#[test]
fn the_timing_table_has_each_step_once_across_a_resume() {
    let folder = tempfile::tempdir().unwrap();
    let (out, file, kept) =
        (folder.path().join("out"), folder.path().join("saved"), folder.path().join("kept"));
    let mut options = options(|own| {
        (own.out, own.checkpoint, own.steps) = (Some(out.clone()), Some(file.clone()), Some(130))
    });
    let later = options.clone();
    (options.wanted.timing, options.wanted.every) = (true, Some(1.0));
    finish(Run::start(source(DROP, ""), options, &Host::default()));
    fs::copy(&file, &kept).unwrap();
    finish(Run::resume(&file, &[], later.clone(), &Host::default()));
    // As after a kill, the folder is ahead of the checkpoint.
    fs::copy(&kept, &file).unwrap();
    finish(Run::resume(&file, &[], later, &Host::default()));
    let table = out.join("timing.csv");
    assert!(column(&table, "step").iter().map(|step| step.parse::<u64>().unwrap()).eq(1..=260));
    assert_eq!([&column(&table, "contacts")[99], &column(&table, "contacts")[259]], ["0", "1"]);
    assert!(fs::read_to_string(out.join("timing.svg")).unwrap().contains("<polygon"));
}

#[test]
fn ranks_stop_together_and_share_one_profile() {
    let folder = tempfile::tempdir().unwrap();
    let [out, file, trace] = ["out", "saved", "trace.json"].map(|name| folder.path().join(name));
    let options = options(|own| {
        (own.out, own.checkpoint, own.trace) =
            (Some(out.clone()), Some(file.clone()), Some(trace.clone()));
        (own.wanted.timing, own.checkpoint_wall) = (true, Some(Duration::from_nanos(1)));
    });
    let summaries = on_ranks(3, |comm| {
        // Only the last rank gets the signal.
        let host = host(comm, if comm.rank() == 2 { 4 } else { u64::MAX });
        host.profile
            .pool(1)
            .unwrap()
            .install(|| finish(Run::start(source("hertz", GRAINS), options.clone(), &host)))
    });
    assert!(
        summaries
            .iter()
            .all(|own| own.stop_reason == StopReason::Signal(15) && own.json["steps"] == 4)
    );
    let summary = &summaries[0].json;
    assert!(
        summary["stage_counts"]["sync_in"] == 432.0
            && summary["cost_ms"]["grains"].as_f64() > Some(0.0)
    );
    assert_eq!(column(&out.join("timing.csv"), "step"), ["1", "2", "3", "4"]);
    let events: Vec<Value> = serde_json::from_slice(&fs::read(&trace).unwrap()).unwrap();
    for rank in 0..3 {
        assert_eq!(
            events.iter().filter(|event| event["name"] == "step" && event["pid"] == rank).count(),
            4
        );
    }

    // Only the first rank's time is up.
    let stops = on_ranks(2, |comm| {
        let mut options = options.clone();
        options.max_wall = Some(Duration::from_secs(if comm.is_leader() { 0 } else { 1000 }));
        finish(Run::resume(&file, &[], options, &host(comm, u64::MAX))).stop_reason
    });
    assert_eq!(stops, [StopReason::Wall; 2]);
    let whole = finish(Run::start(source("hertz", GRAINS), Options::default(), &Host::default()));
    assert_eq!(
        finish(Run::resume(&file, &[], options, &Host::default())).json["state_hash"],
        whole.json["state_hash"]
    );
}

#[test]
fn ranks_need_not_sample_the_same_steps() {
    let changes = "lattice.grains.counts=[12, 3, 12]; simulation={ dt = 1e-4, duration = 2e-3 }";
    let summaries = on_ranks(2, |comm| {
        // Only the first has a profile, and so any samples.
        let host = host(comm, u64::MAX);
        let run = || finish(Run::start(source("hertz", changes), Options::default(), &host)).json;
        if comm.is_leader() { host.profile.pool(1).unwrap().install(run) } else { run() }
    });
    assert!(summaries.iter().all(|own| own["steps"] == 20 && own["substeps_set_by"] == "grains"));
}

fn sweep(out: &Path, axes: &[&str], host: &Host) -> Result<SweepSummary, RunError> {
    Sweep::new(
        source(DROP, "simulation.duration=1.2"),
        axes.iter().map(|axis| axis.parse().unwrap()).collect(),
        out,
    )
    .run(host)
}

#[test]
fn a_sweep_gives_the_bits_of_single_runs_however_it_is_cut_up() {
    let axes =
        ["material.default.restitution=[0.2, 0.8]", "simulation.integrator=[verlet, euler, rk4]"];
    let singles = ["0.2", "0.8"].into_iter().flat_map(|bounce| ["verlet", "euler", "rk4"].map(|method| {
        let changes = format!("simulation.duration=1.2; material.default.restitution={bounce}; simulation.integrator={method}");
        finish(Run::start(source(DROP, &changes), Options::default(), &Host::default())).json["state_hash"].as_str().unwrap().to_owned()
    }));
    let (singles, folder): (Vec<_>, _) = (singles.collect(), tempfile::tempdir().unwrap());

    let (out, alone) = (folder.path().join("stopped"), Communicator::default());
    // Each call has steps for little more than one run, so most runs are saved and resumed.
    let calls: Vec<_> = (0..6).map(|_| sweep(&out, &axes, &host(&alone, 150)).unwrap()).collect();
    assert!(calls[0].left > 3 && calls[0].stop_reason == Some(StopReason::Signal(15)));
    assert!(calls[5].left == 0 && calls[5].kept > 0, "{calls:?}");
    assert_eq!(column(&out.join("results.csv"), "state_hash"), singles);
    assert_eq!(column(&out.join("run_0001/stats.csv"), "time").len(), 121);
    assert!(!out.join("run_0001/run.checkpoint").exists());

    let out = folder.path().join("ranks");
    let summaries = on_ranks(4, |comm| sweep(&out, &axes, &host(comm, u64::MAX)).unwrap());
    assert!(summaries.iter().all(|own| own.runs == 6 && own.left == 0));
    assert_eq!(column(&out.join("results.csv"), "state_hash"), singles);
}

#[test]
fn a_sweep_takes_more_values_but_not_another_scene() {
    let (folder, host) = (tempfile::tempdir().unwrap(), Host::default());
    let (out, table) = (folder.path(), folder.path().join("results.csv"));
    sweep(out, &["body.ball.mass=[1, 3]"], &host).unwrap();
    assert_eq!(sweep(out, &["body.ball.mass=[1, 2, 3]"], &host).unwrap().kept, 2);
    assert_eq!(column(&table, "folder"), ["run_0000", "run_0002", "run_0001"]);
    for (mass, force) in (1..).zip(column(&table, "force.floor.y")) {
        crate::run::near(force.parse().unwrap(), -G * f64::from(mass), 1e-3);
    }

    let mut stray = options(|own| (own.out, own.overwrite) = (Some(out.join("run_0000")), true));
    stray.steps = Some(1);
    finish(Run::start(source(DROP, ""), stray, &host));
    assert!(
        sweep(out, &["body.ball.mass=[1, 2, 3]"], &host).unwrap().failures[0][2]
            .contains("another run")
    );

    let mut other = Sweep::new(source(DROP, ""), vec!["body.ball.mass=[1]".parse().unwrap()], out);
    assert!(
        matches!(other.run(&host), Err(RunError::BadInput(why)) if why.contains("another scene"))
    );
    fs::write(out.join("run_0002/notes.txt"), "mine").unwrap();
    other.options.overwrite = true;
    assert_eq!(other.run(&host).unwrap().kept, 0);
    assert_eq!(column(&table, "steps"), ["300"]);
    assert!(!out.join("run_0002/final.csv").exists() && out.join("run_0002/notes.txt").exists());
}
