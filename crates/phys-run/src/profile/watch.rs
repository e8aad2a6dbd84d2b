//! Keeps each span that is wanted on a list of its own thread, and adds them up when a step ends.

use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU8, Ordering::Relaxed},
    },
    time::Instant,
};

use thread_local::ThreadLocal;
use tracing::{
    Level, Metadata,
    span::{Attributes, Record},
};

use super::{
    budget::{Budget, Depth},
    span::Span,
    stages::{Laps, STAGES, Spending, stage_called},
    tally::Tally,
    tape::{Tape, TraceLevel},
    tree::Tree,
};
use crate::usage::{Owners, WORTH_A_LOOK};

// The kinds of spans, as bits.
const STAGE: u8 = 1;
const TASK: u8 = 2;
/// Those that only a sample needs.
const SAMPLE: u8 = 4;
/// The rest, which only a trace shows.
const DETAIL: u8 = 8;

/// In a sample, memory is looked at after stages that are this many times briefer.
const CLOSER: f64 = 40.0;

#[derive(Default)]
struct Track {
    thread: usize,
    open: Vec<Span>,
    ended: Vec<Span>,
}

/// What is kept from step to step.
#[derive(Default)]
pub(super) struct Books {
    pub(super) tally: Tally,
    pub(super) budget: Budget,
    pub(super) memory: Owners,
    pub(super) times_every_step: bool,
    /// That of the last step, if it was a sample.
    pub(super) spending: Option<Spending>,
    pub(super) tape: Option<Tape>,
    /// Of each thread that has had a span.
    pub(super) thread_names: Vec<String>,
    /// Those of the step in hand.
    depth: Depth,
    is_traced: bool,
    tree: Tree,
}

pub(super) struct Watch {
    epoch: Instant,
    /// The kinds of spans that are wanted now.
    wanted: AtomicU8,
    tracks: ThreadLocal<Mutex<Track>>,
    books: Mutex<Books>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Default for Watch {
    fn default() -> Self {
        let (wanted, tracks, books) = Default::default();
        Self { epoch: Instant::now(), wanted, tracks, books }
    }
}

impl Watch {
    pub(super) fn books(&self) -> MutexGuard<'_, Books> {
        lock(&self.books)
    }

    #[inline]
    pub(super) fn wants(&self, callsite: &Metadata<'_>) -> bool {
        let wanted = self.wanted.load(Relaxed);
        let is_of_engine = || callsite.target().starts_with("phys") && !callsite.is_event();
        if *callsite.level() <= Level::INFO {
            return (wanted & STAGE != 0 || callsite.name() == "step") && is_of_engine();
        }
        let kind = || match callsite.target() {
            phys_tasks::TASKS => TASK,
            phys_tasks::FINEST | phys_tasks::COSTS => SAMPLE,
            _ => DETAIL,
        };
        wanted > STAGE && wanted & kind() != 0 && is_of_engine()
    }

    fn now(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }

    fn track(&self) -> MutexGuard<'_, Track> {
        lock(self.tracks.get_or(|| {
            let names = &mut self.books().thread_names;
            names.push(std::thread::current().name().unwrap_or("thread").to_owned());
            Mutex::new(Track { thread: names.len() - 1, ..Track::default() })
        }))
    }

    pub(super) fn begin(&self, attributes: &Attributes<'_>, id: u64) {
        let name = attributes.metadata().name();
        let mut span =
            Span { name, id, thread: 0, depth: 0, start: 0, end: 0, fields: Default::default() };
        attributes.record(&mut span);
        if name == "step" {
            self.begin_step(span.count("step").unwrap_or_default());
        }
        let mut track = self.track();
        (span.thread, span.depth, span.start) = (track.thread, track.open.len(), self.now());
        track.open.push(span);
    }

    pub(super) fn record(&self, id: u64, values: &Record<'_>) {
        if let Some(span) = self.track().open.iter_mut().rfind(|span| span.id == id) {
            values.record(span);
        }
    }

    pub(super) fn end(&self, id: u64) {
        let (end, mut track) = (self.now(), self.track());
        let Some(place) = track.open.iter().rposition(|span| span.id == id) else { return };
        let span = Span { end, ..track.open.remove(place) };
        let (name, seconds) = (span.name, span.seconds());
        track.ended.push(span);
        drop(track);
        if name == "step" {
            self.end_step(id, end);
        } else if seconds * CLOSER > WORTH_A_LOOK
            && (seconds > WORTH_A_LOOK || self.wanted.load(Relaxed) & SAMPLE != 0)
            && let Some(stage) = stage_called(name)
        {
            self.books().memory.note(STAGES[stage].0);
        }
    }

    /// Moves the spans that have ended to `spans`.
    pub(super) fn collect(&self, spans: &mut Vec<Span>) {
        self.tracks.iter().for_each(|track| spans.append(&mut lock(track).ended));
    }

    pub(super) fn stop_tracing(&self) {
        let books = &mut *self.books();
        (books.tape, books.is_traced) = (None, false);
        self.wanted.store(0, Relaxed);
        self.collect(&mut Vec::new());
    }

    fn begin_step(&self, number: u64) {
        let books = &mut *self.books();
        // Those of output, since the last step.
        if let Some(tape) = books.tape.as_mut().filter(|_| books.is_traced) {
            self.collect(&mut tape.spans);
        }
        let traced = books.tape.as_ref().and_then(|tape| tape.level_of(number));
        let is_timed = books.times_every_step || traced.is_some();
        books.depth =
            books.budget.next_depth().max(if is_timed { Depth::Stages } else { Depth::Step });
        books.is_traced = traced.is_some();
        let for_table = match books.depth {
            Depth::Step => 0,
            Depth::Stages => STAGE,
            Depth::Tasks => STAGE | TASK | SAMPLE,
        };
        let for_trace = if traced == Some(TraceLevel::Tasks) { TASK | DETAIL } else { 0 };
        self.wanted.store(for_table | for_trace, Relaxed);
    }

    fn end_step(&self, id: u64, end: u64) {
        let books = &mut *self.books();
        let Books { tally, tree, depth, .. } = books;
        self.wanted.store(if books.is_traced { STAGE } else { 0 }, Relaxed);
        tree.spans.clear();
        match depth {
            Depth::Step => self
                .tracks
                .get()
                .into_iter()
                .for_each(|own| tree.spans.append(&mut lock(own).ended)),
            _ => self.collect(&mut tree.spans),
        }
        let Some(step) = tree.spans.iter().rposition(|span| span.id == id) else { return };
        let (number, seconds) =
            (tree.spans[step].count("step").unwrap_or_default(), tree.spans[step].seconds());
        if *depth == Depth::Step {
            tally.add(number, seconds, None);
            return books.budget.add(Depth::Step, seconds, 0, 0.0);
        }

        tree.link();
        let (threads, is_sample) = (rayon::current_num_threads(), *depth == Depth::Tasks);
        let laps = Laps::of(tree, step, threads, is_sample);
        if is_sample {
            tally.learn(&laps, threads);
        }
        tally.add(number, seconds, Some(&laps));
        books.budget.add(
            *depth,
            seconds,
            tree.spans.len(),
            1e-9 * self.now().saturating_sub(end) as f64,
        );
        if let Some(tape) = books.tape.as_mut().filter(|_| books.is_traced) {
            tape.add_step(tree, step, &laps, books.memory.peak());
        }
        books.spending = is_sample.then_some(laps.spending);
    }
}
