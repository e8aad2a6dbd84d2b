//! Boxes along the world's axes.

use glam::{BVec3, DVec3};

/// The outermost points, up to one in this many at each end of each axis, may be strays.
pub(crate) const STRAY_SHARE: usize = 100;

/// Among fewer points than this, each one matters.
const CROWD: usize = 20;

/// A point is a stray once it is this many widths of the rest away from them.
const STRAY_WIDTHS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) min: DVec3,
    pub(crate) max: DVec3,
}

impl Bounds {
    pub(crate) const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub(crate) fn about(centre: DVec3, reach: DVec3) -> Self {
        Self { min: centre - reach, max: centre + reach }
    }

    /// Around those of `points` that are finite.
    pub(crate) fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let finite = points.into_iter().filter(|point| point.is_finite());
        let (min, max) = phys_world::phys_core::bounds(finite);
        Self { min, max }
    }

    /// Around all of `parts` but the strays among them.
    pub(crate) fn of_bulk(parts: &[Self]) -> Self {
        let mut core = Self { min: DVec3::NEG_INFINITY, max: DVec3::INFINITY };
        if parts.len() >= CROWD {
            let strays = (parts.len() / STRAY_SHARE).max(1);
            for axis in 0..3 {
                let mut values: Vec<_> = parts.iter().map(|part| part.middle()[axis]).collect();
                [core.min[axis], core.max[axis]] = trimmed_extremes(&mut values, strays);
            }
        }
        let reach = STRAY_WIDTHS * (core.max - core.min).max_element();
        let near = Self { min: core.min - reach, max: core.max + reach };
        let bulk = parts.iter().filter(|part| !part.overlap(near).is_empty());
        Self::of(bulk.flat_map(|part| [part.min, part.max]))
    }

    pub(crate) fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn overlap(self, other: Self) -> Self {
        let overlap = Self { min: self.min.max(other.min), max: self.max.min(other.max) };
        if overlap.is_empty() { Self::EMPTY } else { overlap }
    }

    pub(crate) fn middle(self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub(crate) fn diagonal(self) -> f64 {
        self.min.distance(self.max)
    }

    pub(crate) fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|corner| {
            let is_high = BVec3::from_array([1, 2, 4].map(|bit| corner & bit != 0));
            DVec3::select(is_high, self.max, self.min)
        })
    }
}

/// The least and the greatest of `values`, but for so many `strays` at each end. It reorders them,
/// and some must be left.
pub(crate) fn trimmed_extremes(values: &mut [f64], strays: usize) -> [f64; 2] {
    [strays, values.len() - 1 - strays]
        .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}
