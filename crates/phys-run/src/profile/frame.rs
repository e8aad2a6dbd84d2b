//! A span that is open, and what has ended inside it.

use super::{forecast::Forecast, span::Span, stages::stage_called};

/// A span with many regions, such as thousands of substeps, has them timed in bursts of so many.
const BURST: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Step,
    /// By its place in the list of stages.
    Stage(usize),
    Region,
    Task,
    Sort,
    Other,
}

impl Kind {
    pub(super) fn called(name: &str) -> Self {
        match name {
            "step" => Self::Step,
            "region" => Self::Region,
            "task" => Self::Task,
            "parallel sort" => Self::Sort,
            _ => stage_called(name).map_or(Self::Other, Self::Stage),
        }
    }
}

#[derive(Debug)]
pub(super) struct Frame {
    pub(super) span: Span,
    pub(super) kind: Kind,
    /// For a region: the seconds of serial work just before it.
    pub(super) pause: f64,
    /// The nanoseconds in which its thread was in other spans, and those of them that are not its own
    /// work: stages, and tasks that the thread took while it waited.
    inner: u64,
    apart: u64,
    /// That of the spans inside it that are its own work.
    forecast: Forecast,
    /// How many regions it has had, and the nanoseconds between the bursts that were timed.
    regions: u32,
    blind: u64,
    blind_since: Option<u64>,
}

impl Frame {
    pub(super) fn new(span: Span) -> Self {
        let (kind, forecast) = (Kind::called(span.name), Forecast::default());
        Self {
            span,
            kind,
            pause: 0.0,
            inner: 0,
            apart: 0,
            forecast,
            regions: 0,
            blind: 0,
            blind_since: None,
        }
    }

    /// Whether to time the region that is about to begin. Each doubling of their number gets two bursts.
    pub(super) fn admits_region(&mut self, now: impl FnOnce() -> u64) -> bool {
        let burst = self.regions / BURST;
        let is_timed = burst.is_multiple_of(((burst + 1).next_power_of_two() / 4).max(1));
        if !is_timed {
            self.regions = self.regions.saturating_add(1);
            self.blind_since.get_or_insert_with(now);
        }
        is_timed
    }

    /// Whether regions are going by untimed.
    pub(super) fn is_blind(&self) -> bool {
        self.blind_since.is_some()
    }

    /// A span begins inside it, or it ends, at `time`.
    pub(super) fn interrupt(&mut self, time: u64, is_region: bool) {
        self.blind += self.blind_since.take().map_or(0, |since| time.saturating_sub(since));
        self.regions = self.regions.saturating_add(is_region.into());
    }

    /// Takes in a `child` that held its thread until `end`, with the work that is this span's own.
    pub(super) fn absorb(&mut self, child: &Self, end: u64, own: Option<Forecast>) {
        let time = end.saturating_sub(child.span.start);
        self.inner += time;
        // The tasks inside a region are mostly its own.
        self.apart += match own {
            None => time,
            Some(_) if child.kind == Kind::Other => child.apart,
            Some(_) => 0,
        };
        self.forecast += own.unwrap_or_default();
    }

    /// Its time on the clock, once it has ended, without what is not its own work.
    pub(super) fn seconds(&self) -> f64 {
        (self.span.seconds() - 1e-9 * self.apart as f64).max(0.0)
    }

    /// The same work on more threads. What was not timed is taken to be like the rest.
    pub(super) fn forecast(&self, threads: usize) -> Forecast {
        let [inner, blind] = [self.inner, self.blind].map(|time| 1e-9 * time as f64);
        let mut timed = Forecast::serial((self.span.seconds() - inner - blind).max(0.0));
        timed += self.forecast;
        match timed.seconds_taken(self.seconds() - blind, threads) {
            seconds if blind > 0.0 && seconds > 0.0 => timed * (1.0 + blind / seconds),
            _ => timed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(name: &'static str, start: u64, end: u64) -> Frame {
        Frame::new(Span { name, id: 1, thread: 0, start, end, fields: Default::default() })
    }

    #[test]
    fn a_few_bursts_stand_for_a_million_regions() {
        // In each turn of 4 ms, a region of three tasks follows 1 ms of serial work.
        const MS: u64 = 1_000_000;
        let (turns, mut timed) = (1_000_000, 0);
        let mut stage = frame("dem", 0, 4 * MS * turns);
        for start in (0..turns).map(|turn| (4 * turn + 1) * MS) {
            if stage.admits_region(|| start) {
                stage.interrupt(start, true);
                let forecast = Forecast::parallel(&[Forecast::serial(1e-3); 3], 1);
                stage.absorb(
                    &frame("region", start, start + 3 * MS),
                    start + 3 * MS,
                    Some(forecast),
                );
                timed += 1;
            }
        }
        stage.interrupt(stage.span.end, false);
        let forecast = stage.forecast(1);
        assert!(timed < 600 && (forecast.work / 4e3 - 1.0).abs() < 1e-9);
        assert!((forecast.serial_share() - 0.5).abs() < 0.015, "{forecast:?}");
    }
}
