//! The physics thread, and the timing of its stages.

use std::{
    thread,
    time::{Duration, Instant},
};

use phys_run::Profile;
use tracing_subscriber::prelude::*;

use super::{BALL, rig};
use crate::simulation::{Command, Origin, Report, Runner, Simulation};

fn wait_for(runner: &Runner, is_it: impl Fn(&Report) -> bool) -> Report {
    let deadline = Instant::now() + Duration::from_secs(60);
    while Instant::now() < deadline {
        match runner.report().unwrap() {
            Some(report) if is_it(&report) => return report,
            _ => thread::sleep(Duration::from_millis(2)),
        }
    }
    panic!("no such report came");
}

#[test]
fn it_steps_by_itself_no_faster_than_the_clock_and_obeys() {
    let (simulation, _folder) = rig::open(BALL);
    let (start, runner) = (Instant::now(), Runner::start(simulation));
    let time = wait_for(&runner, |report| report.time > 0.3).time;
    assert!(time <= start.elapsed().as_secs_f64() + 1.01 * rig::FRAME);

    runner.send(Command::TogglePause);
    let paused = wait_for(&runner, |report| report.is_paused).time;
    runner.send(Command::Step);
    let stepped = wait_for(&runner, |report| report.time > paused).time;
    assert!((stepped - paused - rig::FRAME).abs() < 1e-9);
}

#[test]
fn a_step_is_timed_by_its_stages() {
    let profile = Profile::default();
    tracing_subscriber::registry().with(profile.layer()).init();
    let origin = Origin::find(Some("cradle".as_ref()), Vec::new()).unwrap();
    let mut simulation = Simulation::open(origin, profile).unwrap();
    simulation.obey(Command::Step);
    let readings = simulation.report().readings;
    assert!(readings.step > 0.0 && readings.energies.len() == 2);
    assert!(readings.stages.iter().any(|&(name, seconds)| name == "sync in" && seconds > 0.0));
}
