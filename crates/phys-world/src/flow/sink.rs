//! Sinks: boxes that remove the bodies which enter them.

use glam::DVec3;

use crate::Active;

/// A box that despawns each dynamic body whose centre enters it, for [`Physics::add_sink`](crate::Physics::add_sink).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sink {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
    /// When it works.
    pub active: Active,
}

impl Sink {
    /// One that always works.
    pub fn new(min: DVec3, max: DVec3) -> Self {
        Self { min, max, active: Active::default() }
    }

    /// Whether the straight line from `start` to `end` meets it, so that no body leaps a thin one.
    #[inline]
    pub(crate) fn meets(&self, start: DVec3, end: DVec3) -> bool {
        if (start.min(end).cmpgt(self.max) | start.max(end).cmplt(self.min)).any() {
            return false;
        }
        let (mut entry, mut exit) = (0.0_f64, 1.0_f64);
        for axis in (0..3).filter(|&axis| start[axis] != end[axis]) {
            let [a, b] = [self.min, self.max]
                .map(|corner| (corner[axis] - start[axis]) / (end[axis] - start[axis]));
            (entry, exit) = (entry.max(a.min(b)), exit.min(a.max(b)));
        }
        entry <= exit
    }
}

/// What a sink has removed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Removal {
    /// How many bodies.
    pub removed: u64,
    /// Their mass, in kilograms.
    pub mass: f64,
}

/// A sink at work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Drain {
    pub(crate) sink: Sink,
    pub(crate) removal: Removal,
}
