//! The nearest points of line segments.

use std::ops::Range;

use glam::DVec3;
use phys_core::tolerance;

/// The points `start + run * share`, for shares from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) start: DVec3,
    pub(super) run: DVec3,
}

impl Segment {
    #[inline]
    pub(super) fn about(centre: DVec3, half: DVec3) -> Self {
        Self { start: centre - half, run: half * 2.0 }
    }

    #[inline]
    pub(super) fn between([start, end]: [DVec3; 2]) -> Self {
        Self { start, run: end - start }
    }

    #[inline]
    pub(super) fn at(&self, share: f64) -> DVec3 {
        self.start + self.run * share
    }

    /// The share that is nearest to `point`.
    #[inline]
    pub(super) fn nearest(&self, point: DVec3) -> f64 {
        let square = self.run.length_squared();
        if square > 0.0 {
            ((point - self.start).dot(self.run) / square).clamp(0.0, 1.0)
        } else {
            0.0
        }
    }

    /// The nearest points of this segment and of `other`, as a share of each.
    #[inline]
    pub(super) fn nearest_to(&self, other: &Self) -> [f64; 2] {
        let across = self.run.cross(other.run);
        let square = across.length_squared();
        let scale = self.run.length_squared() * other.run.length_squared();
        let on_line = if square > tolerance::SLIVER * tolerance::SLIVER * scale {
            (other.start - self.start).cross(other.run).dot(across) / square
        } else {
            0.0
        };
        let theirs = other.nearest(self.at(on_line.clamp(0.0, 1.0)));
        [self.nearest(other.at(theirs)), theirs]
    }

    /// The share that is nearest to a box about the origin.
    ///
    /// The slope of the squared distance rises along the segment, and is straight between the
    /// planes of the faces. So its zero lies on the line between the two that bracket it.
    pub(super) fn nearest_to_box(&self, half: DVec3) -> f64 {
        let slope = |share: f64| {
            let point = self.at(share);
            (share, (point - point.max(-half).min(half)).dot(self.run))
        };
        let (mut low, mut high) = (slope(0.0), slope(1.0));
        if low.1 >= 0.0 || high.1 <= 0.0 {
            return if low.1 >= 0.0 { 0.0 } else { 1.0 };
        }
        let crossings = [-half, half].map(|face| ((face - self.start) / self.run).to_array());
        for share in crossings.into_iter().flatten() {
            if low.0 < share && share < high.0 {
                let inner = slope(share);
                *(if inner.1 < 0.0 { &mut low } else { &mut high }) = inner;
            }
        }
        low.0 + (high.0 - low.0) * (low.1 / (low.1 - high.1))
    }

    /// Narrows `shares` to where `excess`, a linear function, is not above zero.
    #[inline]
    pub(super) fn cut(&self, shares: Range<f64>, excess: impl Fn(DVec3) -> f64) -> Range<f64> {
        let (first, last) = (excess(self.start), excess(self.at(1.0)));
        match (first > 0.0, last > 0.0) {
            (false, false) => shares,
            (true, true) => 1.0..0.0,
            (true, false) => shares.start.max(first / (first - last))..shares.end,
            (false, true) => shares.start..shares.end.min(first / (first - last)),
        }
    }

    /// Narrows `shares` to where one coordinate lies within a box about the origin.
    #[inline]
    pub(super) fn cut_to_slab(&self, shares: Range<f64>, half: DVec3, axis: usize) -> Range<f64> {
        let below = self.cut(shares, |point| point[axis] - half[axis]);
        self.cut(below, |point| -point[axis] - half[axis])
    }
}
