//! Chooses the spans of each step, passes them to the tracks of their threads, and adds the step up.

use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed},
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
    forecast::Forecast,
    frame::{Frame, Kind},
    span::Span,
    stages::{OTHER, STAGES, Spending},
    tally::Tally,
    tape::{Tape, TraceLevel},
    track::Track,
};
use crate::usage::{Owners, WORTH_ASKING};

// What is done with the step in hand, as bits.
const TIMED: u8 = 1;
const TRACED: u8 = 2;
const SAMPLED: u8 = 4;
const TRACED_IN_DETAIL: u8 = 8;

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
}

pub(super) struct Watch {
    epoch: Instant,
    mode: AtomicU8,
    /// The stage that began last, after which a trace names the tasks.
    stage: AtomicUsize,
    /// No thread holds one while it locks another, or the books.
    tracks: ThreadLocal<Mutex<Track>>,
    books: Mutex<Books>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Default for Watch {
    fn default() -> Self {
        let (mode, stage, tracks, books) = Default::default();
        Self { epoch: Instant::now(), mode, stage, tracks, books }
    }
}

impl Watch {
    pub(super) fn books(&self) -> MutexGuard<'_, Books> {
        lock(&self.books)
    }

    #[inline]
    pub(super) fn wants(&self, callsite: &Metadata<'_>) -> bool {
        let mode = self.mode.load(Relaxed);
        let is_of_engine = || callsite.target().starts_with("phys") && !callsite.is_event();
        if *callsite.level() <= Level::INFO {
            return (mode != 0 || callsite.name() == "step") && is_of_engine();
        }
        mode >= SAMPLED && is_of_engine() && self.wants_detail(callsite, mode)
    }

    fn wants_detail(&self, callsite: &Metadata<'_>, mode: u8) -> bool {
        match callsite.target() {
            phys_tasks::FINEST | phys_tasks::COSTS => mode & SAMPLED != 0,
            _ if mode & TRACED_IN_DETAIL != 0 => true,
            phys_tasks::TASKS if callsite.name() == "region" => self
                .track()
                .open
                .last_mut()
                .is_some_and(|parent| parent.admits_region(|| self.now())),
            target => target == phys_tasks::TASKS,
        }
    }

    fn now(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }

    fn track(&self) -> MutexGuard<'_, Track> {
        lock(self.tracks.get_or(|| {
            let names = &mut self.books().thread_names;
            names.push(std::thread::current().name().unwrap_or("thread").to_owned());
            Mutex::new(Track::numbered(names.len() - 1))
        }))
    }

    pub(super) fn begin(&self, attributes: &Attributes<'_>, id: u64) {
        let name = attributes.metadata().name();
        let mut frame =
            Frame::new(Span { name, id, thread: 0, start: 0, end: 0, fields: Default::default() });
        attributes.record(&mut frame.span);
        match frame.kind {
            Kind::Step => self.begin_step(frame.span.count("step").unwrap_or_default()),
            Kind::Stage(stage) => self.stage.store(stage, Relaxed),
            _ => {}
        }
        let mut track = self.track();
        (frame.span.thread, frame.span.start) = (track.thread, self.now());
        track.begin(frame);
    }

    pub(super) fn record(&self, id: u64, values: &Record<'_>) {
        if let Some(frame) = self.track().open.iter_mut().rfind(|frame| frame.span.id == id) {
            values.record(&mut frame.span);
        }
    }

    pub(super) fn end(&self, id: u64) {
        let (end, mode, mut track) = (self.now(), self.mode.load(Relaxed), self.track());
        let Some(frame) = track.pop(id, end) else { return };
        if mode & TRACED != 0 {
            track.traced.extend(self.for_trace(&frame, mode));
        }
        if frame.kind == Kind::Region {
            drop(track);
            return self.end_region(&frame);
        }
        if mode & TIMED != 0 {
            track.file(&frame, (mode & SAMPLED != 0).then(rayon::current_num_threads));
        }
        let stage_of =
            |frame: &Frame| if let Kind::Stage(stage) = frame.kind { Some(stage) } else { None };
        if let Some(stage) = stage_of(&frame) {
            self.stage.store(track.open.iter().rev().find_map(stage_of).unwrap_or(OTHER), Relaxed);
            drop(track);
            if frame.seconds() > WORTH_ASKING {
                self.books().memory.note(STAGES[stage].0, frame.seconds());
            }
        } else if frame.kind == Kind::Step {
            drop(track);
            self.end_step(&frame.span, mode);
        }
    }

    fn for_trace(&self, frame: &Frame, mode: u8) -> Option<Span> {
        let span = &frame.span;
        match frame.kind {
            Kind::Step | Kind::Stage(_) => Some(span.clone()),
            Kind::Other if ["pairs", "island", "share"].contains(&span.name) => None,
            Kind::Other => Some(span.clone()),
            _ if mode & TRACED_IN_DETAIL == 0 => None,
            // A worker's track would otherwise not tell what its tasks are for.
            Kind::Task => Some(Span {
                name: STAGES[self.stage.load(Relaxed)].0,
                fields: span.fields.iter().filter(|field| field.0 != "region").cloned().collect(),
                ..*span
            }),
            Kind::Sort => Some(span.clone()),
            Kind::Region => None,
        }
    }

    fn end_region(&self, region: &Frame) {
        let (span, mut tasks) = (&region.span, Vec::new());
        for track in self.tracks.iter() {
            tasks.extend(
                lock(track).tasks.extract_if(.., |task| task.0 == span.id).map(|task| task.1),
            );
        }
        let forecast = Forecast::parallel(&tasks, span.count("parts").unwrap_or(1).max(1) as usize);
        let forecast = forecast.after(region.pause);
        // The time of all this is kept out of the work of the span around it.
        let (now, mut track) = (self.now(), self.track());
        track.last_parallel = now;
        track.analysis += 1e-9 * now.saturating_sub(span.end) as f64;
        track
            .open
            .last_mut()
            .into_iter()
            .for_each(|parent| parent.absorb(region, now, Some(forecast)));
    }

    /// Takes the spans that wait for a trace.
    pub(super) fn take_traced(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        self.tracks.iter().for_each(|track| spans.append(&mut lock(track).traced));
        spans
    }

    pub(super) fn stop_tracing(&self) {
        self.books().tape = None;
        self.mode.store(0, Relaxed);
        self.take_traced();
    }

    fn begin_step(&self, number: u64) {
        let books = self.books();
        let for_table = match books.budget.next_depth() {
            Depth::Step if !books.times_every_step => 0,
            Depth::Tasks => TIMED | SAMPLED,
            _ => TIMED,
        };
        let for_trace = match books.tape.as_ref().and_then(|tape| tape.level_of(number)) {
            None => 0,
            Some(TraceLevel::Stages) => TIMED | TRACED,
            Some(TraceLevel::Tasks) => TIMED | TRACED | TRACED_IN_DETAIL,
        };
        self.mode.store(for_table | for_trace, Relaxed);
    }

    fn end_step(&self, step: &Span, mode: u8) {
        // The output after a traced step is traced too.
        self.mode.store(mode & TRACED, Relaxed);
        let (number, seconds) = (step.count("step").unwrap_or_default(), step.seconds());
        if mode & TIMED == 0 {
            self.track().spans = 0;
            let mut books = self.books();
            books.tally.add(number, seconds, None);
            books.spending = None;
            return books.budget.add(Depth::Step, seconds, 0, 0.0);
        }

        let (mut laps, mut spans, mut analysis) = (std::mem::take(&mut self.track().laps), 0, 0.0);
        for track in self.tracks.iter() {
            let track = &mut *lock(track);
            laps.take_from(&mut track.laps);
            track.tasks.clear();
            spans += std::mem::take(&mut track.spans);
            analysis += std::mem::take(&mut track.analysis);
        }
        let (books, is_sample) = (&mut *self.books(), mode & SAMPLED != 0);
        if is_sample {
            books.tally.learn(&laps, rayon::current_num_threads());
        }
        books.tally.add(number, seconds, Some(&laps));
        if books.tally.has_changed(&laps) && !is_sample {
            books.budget.call_for_sample();
        }
        if let Some(tape) = books.tape.as_mut().filter(|_| mode & TRACED != 0) {
            tape.add_step(step, &laps, books.memory.peak());
        }
        books.spending = is_sample.then(|| laps.into_spending());
        analysis += 1e-9 * self.now().saturating_sub(step.end) as f64;
        books.budget.add(
            if is_sample { Depth::Tasks } else { Depth::Stages },
            seconds,
            spans,
            analysis,
        );
    }
}
