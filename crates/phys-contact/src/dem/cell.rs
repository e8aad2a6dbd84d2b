//! The periodic cell, for one lane or for eight.

use phys_collide::Periodic;
use phys_lanes::{Double, Vector};

/// It serves points that are never a whole period out of place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    /// The ends, along each axis that repeats.
    ends: [Option<[f64; 2]>; 3],
    repeats: bool,
}

impl Cell {
    pub(super) fn new(periodic: &Periodic) -> Self {
        let ends = [0, 1, 2].map(|axis| periodic.range(axis).map(|range| [range.start, range.end]));
        Self { ends, repeats: periodic.repeats() }
    }

    #[inline(always)]
    pub(super) fn wrap<D: Double>(&self, mut point: Vector<D>) -> Vector<D> {
        if self.repeats {
            for (value, ends) in point.0.iter_mut().zip(self.ends) {
                if let Some([min, max]) = ends {
                    let period = value.filled(max - min);
                    let below = value.if_below(value.filled(max), *value, *value - period);
                    *value = value.if_below(value.filled(min), *value + period, below);
                }
            }
        }
        point
    }

    /// The offset between the nearest images.
    #[inline(always)]
    pub(super) fn nearest<D: Double>(&self, mut offset: Vector<D>) -> Vector<D> {
        if self.repeats {
            for (value, ends) in offset.0.iter_mut().zip(self.ends) {
                if let Some([min, max]) = ends {
                    let beyond = *value - value.filled(max - min).signed_as(*value);
                    *value =
                        value.filled(0.5 * (max - min)).if_below(value.magnitude(), beyond, *value);
                }
            }
        }
        offset
    }
}
