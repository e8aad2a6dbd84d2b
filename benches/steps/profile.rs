//! Holds the profile to account: its forecast against real speed-ups, and what it and its traces cost.
//!
//! Its arguments are `forecast` or `cost`, and then any scenes of your own, each with its steps: `pile:100`.

use std::{env, error::Error, time::Instant};

use phys_run::{Profile, StepRange, Trace, TraceLevel};
use phys_scene::{BuiltIn, Scene, Source};
use rayon::{ThreadPool, ThreadPoolBuilder};

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const PAIRS: usize = 5;
const ROUNDS: usize = 5;

/// Two copies of a scene take turns after so many seconds of steps, so that both meet the same noise.
const TURN: f64 = 0.02;

const FOR_FORECAST: [&str; 14] = [
    "pile-100k:30",
    "gas-100k:30",
    "springs:15",
    "hair:60",
    "hertz:8",
    "pile:200",
    "terrain:150",
    "cloth-128:40",
    "hopper:30",
    "towel:100",
    "trampoline:100",
    "jelly:200",
    "beam:30",
    "dominoes:300",
];

const FOR_COST: [&str; 6] =
    ["pile-100k:120", "hertz:40", "pile:1000", "laundry:300", "gas:2000", "cradle:100000"];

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
    let (mut twins, mut done) = ([plain.build(source)?, watched.build(source)?], 0);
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

fn forecast_row(source: &Source, steps: u64) -> Result<String> {
    let pairs = (0..PAIRS).map(|_| speedups(source, steps)).collect::<Result<Vec<_>>>()?;
    let [forecast, measured] =
        [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side]).collect()));
    Ok(format!("{forecast:.2} | {measured:.2} | {:+.0}%", 100.0 * (forecast / measured - 1.0)))
}

fn cost_row(source: &Source, steps: u64) -> Result<String> {
    let cell = |level| {
        let shares = (0..ROUNDS).map(|_| overhead(source, steps, level)).collect::<Result<_>>()?;
        Ok(format!("{:+.1}%", 100.0 * median(shares)))
    };
    let cells = [None, Some(TraceLevel::Stages), Some(TraceLevel::Tasks)].into_iter().map(cell);
    Ok(cells.collect::<Result<Vec<_>>>()?.join(" | "))
}

fn main() -> Result {
    let words: Vec<_> = env::args().skip(1).filter(|word| word != "--bench").collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (header, usual, row): (_, &[_], fn(&Source, u64) -> _) = match words.first() {
        Some(&"cost") => ("Table | Stages | Tasks", &FOR_COST, cost_row),
        Some(&"forecast") | None => ("Forecast | Measured | Error", &FOR_FORECAST, forecast_row),
        Some(other) => return Err(format!("expected forecast or cost, not {other}").into()),
    };
    println!("| Scene | {header} |\n|---|---|---|---|");
    for scene in words.get(1..).filter(|own| !own.is_empty()).unwrap_or(usual) {
        let (name, steps) = scene.rsplit_once(':').ok_or("write SCENE:STEPS")?;
        let mut source =
            BuiltIn::find(name).map_or_else(|_| Source::open(name), |own| own.source())?;
        source.set("simulation.duration=1e4")?;
        println!("| `{name}` | {} |", row(&source, steps.parse()?)?);
    }
    Ok(())
}
