//! What one thread has open, and what it has seen of the step in hand.

use super::{
    forecast::Forecast,
    frame::{Frame, Kind},
    span::Span,
    stages::{Laps, OTHER},
};

#[derive(Debug, Default)]
pub(super) struct Track {
    /// From 0, in order of the threads' first spans.
    pub(super) thread: usize,
    pub(super) open: Vec<Frame>,
    pub(super) laps: Laps,
    /// The tasks that it has run for regions that are still open, with the id of each one's region.
    pub(super) tasks: Vec<(u64, Forecast)>,
    /// The spans that wait to be written to a trace.
    pub(super) traced: Vec<Span>,
    /// What the profile has cost it in this step: how many spans, and the seconds of working out forecasts.
    pub(super) spans: usize,
    pub(super) analysis: f64,
    /// When it was last in a region or a task, in nanoseconds.
    pub(super) last_parallel: u64,
    /// The index and the share of each member of the island that is about to end.
    shares: Vec<(usize, f64)>,
}

impl Track {
    pub(super) fn numbered(thread: usize) -> Self {
        Self { thread, ..Self::default() }
    }

    pub(super) fn begin(&mut self, mut frame: Frame) {
        if frame.kind == Kind::Task || self.open.last().is_some_and(Frame::is_blind) {
            self.last_parallel = frame.span.start;
        }
        frame.pause = 1e-9 * frame.span.start.saturating_sub(self.last_parallel) as f64;
        if let Some(parent) = self.open.last_mut() {
            parent.interrupt(frame.span.start, frame.kind == Kind::Region);
        }
        if matches!(frame.kind, Kind::Stage(_)) {
            self.laps.begin(&frame.span);
        }
        self.spans += 1;
        self.open.push(frame);
    }

    /// Takes the span of this `id` off the stack, as of `time`.
    pub(super) fn pop(&mut self, id: u64, time: u64) -> Option<Frame> {
        let mut frame = self.open.remove(self.open.iter().rposition(|frame| frame.span.id == id)?);
        frame.interrupt(time, false);
        frame.span.end = time;
        Some(frame)
    }

    /// Files a span that has ended, but for a region. In a sample, `threads` is how many ran the step.
    pub(super) fn file(&mut self, frame: &Frame, threads: Option<usize>) {
        let (span, forecast) = (&frame.span, threads.map(|threads| frame.forecast(threads)));
        let own = match frame.kind {
            Kind::Step | Kind::Stage(_) => {
                let stage = if let Kind::Stage(stage) = frame.kind { stage } else { OTHER };
                self.laps.end(span, stage, frame.seconds(), forecast);
                None
            }
            Kind::Task => {
                self.tasks.extend(span.count("region").zip(forecast));
                None
            }
            Kind::Sort => {
                let items = span.count("items").unwrap_or_default() as f64;
                Some(Forecast::sort(items, frame.seconds(), threads.unwrap_or(1)))
            }
            Kind::Region | Kind::Other => {
                self.charge(span, forecast.map_or(0.0, |forecast| forecast.work));
                Some(forecast.unwrap_or_default())
            }
        };
        self.open.last_mut().into_iter().for_each(|parent| parent.absorb(frame, span.end, own));
    }

    /// Notes who the `work` of a span was for, if the span tells.
    fn charge(&mut self, span: &Span, work: f64) {
        match span.name {
            "pairs" => {
                let shapes = ["a", "b"].map(|side| span.text(side).unwrap_or_default());
                self.laps.add_pair_work(shapes, work);
            }
            "share" => self
                .shares
                .extend(span.count("soft").map(|soft| soft as usize).zip(span.number("share"))),
            "island" => {
                for (soft, share) in self.shares.drain(..) {
                    *self.laps.island_work.entry(soft).or_default() += share * work;
                }
            }
            _ => {}
        }
    }
}
