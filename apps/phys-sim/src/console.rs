//! What a run says on stderr as it goes: its warnings, and its progress as a bar or as lines.

use std::{
    io::{self, IsTerminal, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use indicatif::{FormattedDuration, ProgressBar, ProgressStyle};
use phys_run::{Listener, Progress, three_digits};

use crate::signals::Signals;

const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);

/// How often the bar is drawn.
const BAR_INTERVAL: Duration = Duration::from_millis(100);

/// How far the work had come at some time.
#[derive(Clone, Copy)]
struct Reading {
    at: Instant,
    progress: Progress,
}

#[derive(Default)]
struct Readings {
    /// That from which the next line measures the pace, and the latest.
    base: Option<Reading>,
    latest: Option<Reading>,
    /// What the last line measured from. It serves again while one step goes on.
    earlier: Option<Reading>,
    is_over: bool,
}

pub(crate) struct Console {
    signals: Option<Signals>,
    bar: ProgressBar,
    readings: Mutex<Readings>,
}

impl Console {
    /// It only tells warnings.
    pub(crate) fn quiet() -> Self {
        Self { signals: None, bar: ProgressBar::hidden(), readings: Mutex::default() }
    }

    /// Shows a bar on a terminal, and otherwise a line after each `interval`. A thread of its own does
    /// that, so that a long load or a long step is no silence.
    pub(crate) fn showing(
        signals: Signals,
        interval: Option<Duration>,
        is_leader: bool,
    ) -> io::Result<Arc<Self>> {
        let has_bar = is_leader && interval.is_none() && io::stderr().is_terminal();
        let style = ProgressStyle::with_template("{wide_bar} {msg} {pos} of {len}, {eta} left");
        let bar = if has_bar { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let bar = bar.with_style(style.map_err(io::Error::other)?);
        let console = Arc::new(Self { signals: Some(signals), bar, readings: Mutex::default() });
        let interval = if has_bar { BAR_INTERVAL } else { interval.unwrap_or(DEFAULT_INTERVAL) };
        if is_leader {
            let watched = Arc::downgrade(&console);
            thread::Builder::new()
                .name("progress".to_owned())
                .spawn(move || tick(&watched, interval, has_bar))?;
        }
        Ok(console)
    }

    /// Shows no more progress.
    pub(crate) fn close(&self) {
        self.readings().is_over = true;
        self.bar.finish_and_clear();
    }

    fn readings(&self) -> MutexGuard<'_, Readings> {
        self.readings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listener for Console {
    fn warn(&self, warning: &str) {
        // A closed terminal is no reason to stop.
        self.bar.suspend(|| _ = writeln!(io::stderr(), "warning: {warning}"));
    }

    fn progress(&self, progress: Progress) {
        let (reading, mut readings) = (Reading { at: Instant::now(), progress }, self.readings());
        readings.base.get_or_insert(reading);
        readings.latest = Some(reading);
    }

    fn signal(&self) -> Option<u8> {
        self.signals.as_ref()?.caught()
    }
}

fn tick(console: &Weak<Console>, interval: Duration, has_bar: bool) {
    let started = Instant::now();
    loop {
        thread::sleep(interval);
        let Some(console) = console.upgrade() else { return };
        let (line, latest) = match &mut *console.readings() {
            Readings { is_over: true, .. } => return,
            readings => ((!has_bar).then(|| readings.line()), readings.latest),
        };
        if let Some(line) = line {
            _ = writeln!(io::stderr(), "[{}] {line}", FormattedDuration(started.elapsed()));
        } else if let Some((unit, done, all)) = latest.map(|reading| counts(reading.progress)) {
            console.bar.set_length(all);
            console.bar.set_position(done);
            console.bar.set_message(unit);
        }
    }
}

/// What is counted, how many are done, and how many there are.
fn counts(progress: Progress) -> (&'static str, u64, u64) {
    match progress {
        Progress::Run { step, last_step, .. } => ("step", step, last_step),
        Progress::Sweep { ended, runs, .. } => ("run", ended, runs),
        _ => ("", 0, 0),
    }
}

impl Readings {
    fn line(&mut self) -> String {
        let memory = phys_run::peak_memory().map(|bytes| format!("{} MB", bytes / 1_000_000));
        let Some((base, latest)) = self.base.zip(self.latest) else {
            return ["loading".to_owned()].into_iter().chain(memory).collect::<Vec<_>>().join(", ");
        };
        let is_stale = counts(base.progress) == counts(latest.progress);
        let base = self.earlier.filter(|_| is_stale).unwrap_or(base);
        let ((unit, done, all), before) = (counts(latest.progress), counts(base.progress).1);
        let seconds = (latest.at - base.at).as_secs_f64();
        let each = (done > before).then(|| seconds / (done - before) as f64);
        let mut parts = vec![format!("{unit} {done} of {all}")];
        if let (Progress::Run { time, .. }, Progress::Run { time: earlier, .. }) =
            (latest.progress, base.progress)
        {
            parts.push(format!("at {} s", three_digits(time)));
            parts.extend(each.map(|each| format!("{} ms a step", three_digits(1e3 * each))));
            parts.extend(
                each.map(|_| {
                    format!("{} times real time", three_digits((time - earlier) / seconds))
                }),
            );
            // Steps grow dearer or cheaper, so the latest tell the most. The runs of a sweep do not.
            (self.earlier, self.base) = (Some(base), self.latest);
        }
        parts.extend(memory);
        let left =
            each.and_then(|each| Duration::try_from_secs_f64(each * (all - done) as f64).ok());
        parts.extend(left.map(|left| format!("{} left", FormattedDuration(left))));
        parts.join(", ")
    }
}
