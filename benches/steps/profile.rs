//! Holds the profile to account: its forecast against real speed-ups, and what it and its traces cost.
//!
//! Arguments are scenes, as built-in names or files, each with its steps: `pile:100`.

use std::{env, error::Error, time::Instant};

use phys_run::{Profile, StepRange, Trace, TraceLevel};
use phys_scene::{BuiltIn, Scene, Source};
use rayon::{ThreadPool, ThreadPoolBuilder};

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const PAIRS: usize = 5;

/// Two copies of a scene take turns after so many seconds of steps, so that both meet the same noise.
const TURN: f64 = 0.02;

const SCENES: [&str; 10] = [
    "pile-100k:40",
    "gas-100k:40",
    "pile:200",
    "boxes:100",
    "hertz:8",
    "springs:20",
    "hair:60",
    "laundry:120",
    "beam:30",
    "pyramid:240",
];

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Threads, with whatever listens to them, and the seconds that they have stepped for.
struct Bench {
    pool: ThreadPool,
    trace: Option<Trace>,
    seconds: f64,
}

impl Bench {
    fn new(pool: ThreadPool, trace: Option<Trace>) -> Self {
        Self { pool, trace, seconds: 0.0 }
    }

    fn build(&self, source: &Source) -> Result<Scene> {
        Ok(self.pool.install(|| source.build())?)
    }

    fn step(&mut self, scene: &mut Scene, steps: u64) -> Result {
        self.pool.install(|| {
            let start = Instant::now();
            for _ in 0..steps {
                scene.step()?;
                self.trace.iter_mut().try_for_each(Trace::write)?;
            }
            self.seconds += start.elapsed().as_secs_f64();
            Ok(())
        })
    }
}

/// The speed-up on two threads: as forecast on one, and as measured.
fn speedups(source: &Source, steps: u64) -> Result<[f64; 2]> {
    let profile = Profile::default();
    let (mut one, mut two) =
        (Bench::new(profile.pool(1)?, None), Bench::new(Profile::default().pool(2)?, None));
    for bench in [&mut one, &mut two] {
        bench.step(&mut bench.build(source)?, steps)?;
    }
    Ok([profile.report().step.forecast.speedups()[0], one.seconds / two.seconds])
}

/// The share that a profile adds on two threads, with a trace at this `level`.
fn overhead(source: &Source, steps: u64, level: Option<TraceLevel>) -> Result<f64> {
    let (profile, folder) = (Profile::default(), tempfile::tempdir()?);
    let trace = |level| {
        Trace::create(folder.path().join("trace.gz"), &profile, level, StepRange::default())
    };
    let mut plain = Bench::new(ThreadPoolBuilder::new().num_threads(2).build()?, None);
    let mut watched = Bench::new(profile.pool(2)?, level.map(trace).transpose()?);
    let (mut twins, mut done) = ([plain.build(source)?, plain.build(source)?], 0);
    for turn in 0_usize.. {
        let count = ((TURN * done as f64 / plain.seconds) as u64).clamp(1, steps - done);
        // Where a twin lies in memory is worth a few percent, so each bench steps both by turns.
        let mut benches = [&mut plain, &mut watched];
        benches.rotate_left(turn % 2);
        twins.rotate_left(usize::from(turn % 2 == 0));
        benches
            .into_iter()
            .zip(&mut twins)
            .try_for_each(|(bench, scene)| bench.step(scene, count))?;
        done += count;
        if done == steps {
            break;
        }
    }
    Ok(watched.seconds / plain.seconds - 1.0)
}

fn main() -> Result {
    let given: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let scenes = if given.is_empty() { SCENES.map(str::to_owned).to_vec() } else { given };
    println!(
        "| Scene | Forecast | Measured | Error | Table | Stages | Tasks |\n|---|---|---|---|---|---|---|"
    );
    for scene in &scenes {
        let (name, steps) = scene.rsplit_once(':').ok_or("write SCENE:STEPS")?;
        let mut source =
            BuiltIn::find(name).map_or_else(|_| Source::open(name), |own| own.source())?;
        source.set("simulation.duration=1e3")?;
        let steps = steps.parse()?;
        let pairs = (0..PAIRS).map(|_| speedups(&source, steps)).collect::<Result<Vec<_>>>()?;
        let [forecast, measured] =
            [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side]).collect()));
        print!(
            "| `{name}` | {forecast:.2} | {measured:.2} | {:+.0}% |",
            100.0 * (forecast / measured - 1.0)
        );
        for level in [None, Some(TraceLevel::Stages), Some(TraceLevel::Tasks)] {
            let skipped = env::args().any(|word| word == "--forecast-only");
            let shares = (0..PAIRS).filter(|_| !skipped).map(|_| overhead(&source, steps, level));
            match shares.collect::<Result<Vec<_>>>()? {
                shares if shares.is_empty() => print!(" |"),
                shares => print!(" {:+.1}% |", 100.0 * median(shares)),
            }
        }
        println!();
    }
    Ok(())
}
