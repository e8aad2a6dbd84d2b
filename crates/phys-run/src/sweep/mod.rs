//! Runs a scene with every combination of some values, side by side.

mod axis;
mod grid;
mod job;
mod plan;
mod results;

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZero,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use phys_scene::Source;

pub use self::axis::Axis;
use self::{
    grid::Grid,
    job::Relay,
    plan::Choice,
    results::{RESULTS, Row},
};
use crate::{
    error::RunError,
    host::{Host, Progress},
    lock::Lock,
    options::Options,
    summary::StopReason,
    warnings::Warnings,
};

const MOST_RUNS: usize = 100_000;

/// A run that is killed loses no more than this, unless the options say otherwise.
const CHECKPOINT_WALL: Duration = Duration::from_secs(300);

/// While runs go on, the table is written again after this many times what that took, or once a second.
const TABLE_RARITY: u32 = 100;

/// A scene to run with every combination of some values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// The scene.
    pub source: Source,
    /// What varies. The last changes fastest.
    pub axes: Vec<Axis>,
    /// Those of each run. `out` is the folder of the whole sweep, and `max_wall` is its limit.
    pub options: Options,
    /// How many threads it takes in all. By default, one for each core.
    pub threads: Option<NonZero<usize>>,
    /// The most runs at once. By default, one for each thread.
    pub jobs: Option<NonZero<usize>>,
}

/// How a sweep ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SweepSummary {
    /// How many runs it has.
    pub runs: usize,
    /// How many of them an earlier call had finished.
    pub kept: usize,
    /// How many are still to be finished, because it stopped short.
    pub left: usize,
    /// Why it did.
    pub stop_reason: Option<StopReason>,
    /// The folder of each run that failed, its values, and the message.
    pub failures: Vec<[String; 3]>,
    /// The table of results.
    pub results: PathBuf,
}

impl Sweep {
    /// A sweep into the folder `out`.
    pub fn new(source: Source, axes: Vec<Axis>, out: impl Into<PathBuf>) -> Self {
        let options = Options { out: Some(out.into()), ..Options::default() };
        Self { source, axes, options, threads: None, jobs: None }
    }

    /// Runs whatever an earlier call has not finished. A run that fails does not stop the others.
    ///
    /// Several ranks deal the runs among them, and each run stays on one.
    pub fn run(&self, host: &Host) -> Result<SweepSummary, RunError> {
        let (comm, out) = (&host.comm, self.check()?);
        let choices = self.choices()?;
        let begun = comm.is_leader().then(|| {
            let lock = Lock::on_folder(out, &mut Warnings::of(host))?;
            Ok((
                lock,
                plan::number(
                    out,
                    (self.source.resolved(), &self.options),
                    &choices,
                    self.options.overwrite,
                )?,
            ))
        });
        let (_lock, numbers) = RunError::agree_on_input(comm, begun.transpose())?.unzip();
        let folders = comm
            .all_gather(numbers.unwrap_or_default())
            .concat()
            .into_iter()
            .map(plan::folder_of)
            .collect();
        let paths = self.axes.iter().map(|axis| axis.path.as_str()).collect();
        let mut grid = Grid { out, paths, choices, folders, rows: BTreeMap::new() };

        let finished =
            (0..grid.choices.len()).filter_map(|index| Some((index, grid.job(index).finished()?)));
        let finished = if comm.is_leader() { finished.collect() } else { Vec::new() };
        grid.rows = comm.all_gather(finished).concat().into_iter().collect();
        let (runs, kept) = (grid.choices.len(), grid.rows.len());
        let left = (0..runs).filter(|index| !grid.rows.contains_key(index));
        let own: Vec<_> = left.skip(comm.rank()).step_by(comm.count()).collect();

        let (rows, stop) = self.run_all(&grid, &own, host);
        let signal = |stop| if let StopReason::Signal(signal) = stop { signal } else { 0 };
        let (rows, stops): (Vec<_>, Vec<_>) =
            comm.all_gather((rows, stop.map(signal))).into_iter().unzip();
        grid.rows.extend(rows.into_iter().flatten());
        comm.lead(|| grid.write(&BTreeMap::new())).map_err(RunError::failed)?;
        let stop = stops.into_iter().flatten().max();
        Ok(SweepSummary {
            runs,
            kept,
            left: runs - grid.rows.len(),
            stop_reason: stop.map(|signal| {
                if signal > 0 { StopReason::Signal(signal) } else { StopReason::Wall }
            }),
            failures: grid.failures(),
            results: out.join(RESULTS),
        })
    }

    /// Returns its folder.
    fn check(&self) -> Result<&Path, RunError> {
        let refuse = |reason: &str| Err(RunError::bad_input(reason));
        let Some(out) = &self.options.out else {
            return refuse("a sweep needs a folder: give --out DIR");
        };
        if self.options.checkpoint.is_some() {
            return refuse("a sweep takes no --checkpoint: each run has its own, in its folder");
        }
        if self.options.trace.is_some() {
            return refuse("a sweep takes no --trace: trace one of its runs with phys-sim run");
        }
        Options { checkpoint: Some(PathBuf::new()), ..self.options.clone() }.check()?;
        self.options.wanted.check()?;
        let mut paths = BTreeSet::new();
        for Axis { path, values } in &self.axes {
            if !paths.insert(path) {
                return refuse(&format!(
                    "--vary has {path} twice: give all its values in one list"
                ));
            }
            let mut source = self.source.clone();
            values.iter().try_for_each(|value| source.set(&format!("{path}={value}")))?;
        }
        Ok(out)
    }

    fn choices(&self) -> Result<Vec<Choice>, RunError> {
        let count: f64 = self.axes.iter().map(|axis| axis.values.len() as f64).product();
        if count > MOST_RUNS as f64 {
            return Err(RunError::BadInput(format!(
                "the sweep would have {count} runs, past the limit of {MOST_RUNS}"
            )));
        }
        Ok(self.axes.iter().fold(vec![Choice::new()], |choices, Axis { path, values }| {
            let with = |choice: &Choice, value: &String| {
                choice.clone().into_iter().chain([(path.clone(), value.clone())]).collect()
            };
            choices
                .iter()
                .flat_map(|choice| values.iter().map(move |value| with(choice, value)))
                .collect()
        }))
    }

    /// Runs the jobs of these `indices` side by side, until all have ended or one is cut short.
    fn run_all(
        &self,
        grid: &Grid,
        indices: &[usize],
        host: &Host,
    ) -> (BTreeMap<usize, Row>, Option<StopReason>) {
        let threads =
            self.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let jobs = self.jobs.map_or(threads, NonZero::get).min(indices.len());
        let relay =
            Arc::new(Relay { listener: Arc::clone(&host.listener), told: Mutex::default() });
        let (queue, (sender, endings)) = (Mutex::new(indices.iter()), mpsc::channel());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next().copied();
        let work = |sender: mpsc::Sender<_>| {
            while let Some(index) = next() {
                let ending = self.options_now(host).and_then(|options| {
                    grid.job(index).run(
                        &self.source,
                        &options,
                        (threads / jobs).max(1),
                        Arc::clone(&relay) as _,
                    )
                });
                let is_cut_short = ending.is_err();
                if sender.send((index, ending)).is_err() || is_cut_short {
                    return;
                }
            }
        };

        let (mut rows, mut stop) = (BTreeMap::new(), None);
        let tell = |ended: usize| {
            // Each rank has as many.
            let ended = (grid.rows.len() + ended * host.comm.count()).min(grid.choices.len());
            let progress = Progress::Sweep { ended: ended as u64, runs: grid.choices.len() as u64 };
            host.comm.is_leader().then(|| host.listener.progress(progress));
        };
        tell(0);
        thread::scope(|scope| {
            std::iter::repeat_n(sender, jobs).for_each(|sender| drop(scope.spawn(|| work(sender))));
            let mut next_table = Instant::now() + Duration::from_secs(1);
            for (index, ending) in endings {
                match ending {
                    Ok(row) => drop(rows.insert(index, row)),
                    Err(cause) => stop = Some(cause),
                }
                tell(rows.len());
                if host.comm.is_leader() && Instant::now() > next_table {
                    let began = Instant::now();
                    // It is only a preview. The last one reports any error.
                    _ = grid.write(&rows);
                    next_table = Instant::now()
                        + (began.elapsed() * TABLE_RARITY).max(Duration::from_secs(1));
                }
            }
        });
        (rows, stop)
    }

    /// Those of a run that starts now, or why none should.
    fn options_now(&self, host: &Host) -> Result<Options, StopReason> {
        host.listener.signal().map_or(Ok(()), |signal| Err(StopReason::Signal(signal)))?;
        let left =
            |limit: Duration| limit.checked_sub(host.started.elapsed()).ok_or(StopReason::Wall);
        Ok(Options {
            max_wall: self.options.max_wall.map(left).transpose()?,
            checkpoint_wall: self.options.checkpoint_wall.or(Some(CHECKPOINT_WALL)),
            ..self.options.clone()
        })
    }
}
