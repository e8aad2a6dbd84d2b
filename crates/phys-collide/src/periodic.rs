//! Space that repeats along some axes.

use std::ops::Range;

use glam::DVec3;
use phys_core::{InvalidValue, check};

use crate::Ball;

const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

/// A cell that repeats along any of the axes: what leaves by one face enters by the other.
///
/// The default repeats along none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Periodic {
    min: DVec3,
    max: DVec3,
    repeats: bool,
}

impl Periodic {
    /// The same, repeating over `range` along `axis`, which is 0, 1 or 2 for x, y or z.
    pub fn along(mut self, axis: usize, range: Range<f64>) -> Result<Self, InvalidValue> {
        let name =
            *AXIS_NAMES.get(axis).ok_or_else(|| InvalidValue::new("axis", "0, 1 or 2", axis))?;
        let is_bounded = range.start.abs().max(range.end.abs()) <= check::COORDINATE;
        if !(is_bounded && range.end - range.start >= *check::RADIUS.start()) {
            let requirement = "two finite coordinates, the lower first";
            return Err(InvalidValue::new(name, requirement, [range.start, range.end]));
        }
        (self.min[axis], self.max[axis], self.repeats) = (range.start, range.end, true);
        Ok(self)
    }

    /// Where the cell lies along `axis`, if it repeats along that.
    #[inline]
    pub fn range(&self, axis: usize) -> Option<Range<f64>> {
        (axis < 3 && self.min[axis] < self.max[axis]).then(|| self.min[axis]..self.max[axis])
    }

    /// Whether it repeats along any axis.
    #[inline(always)]
    pub fn repeats(&self) -> bool {
        self.repeats
    }

    /// The shortest period. It is infinite if there is none.
    pub fn shortest(&self) -> f64 {
        self.periods().map(|(_, period)| period).fold(f64::INFINITY, f64::min)
    }

    /// The image of `point` that lies in the cell.
    #[inline(always)]
    pub fn wrap(&self, point: DVec3) -> DVec3 {
        if self.repeats { self.wrap_along_axes(point) } else { point }
    }

    /// The shortest of the offsets that differ from `offset` by whole periods.
    #[inline(always)]
    pub fn nearest(&self, offset: DVec3) -> DVec3 {
        if self.repeats { offset - self.whole_periods(offset) } else { offset }
    }

    /// The image of `point` that is nearest to `viewer`.
    #[inline(always)]
    pub fn beside(&self, point: DVec3, viewer: DVec3) -> DVec3 {
        if self.repeats { point - self.whole_periods(point - viewer) } else { point }
    }

    /// Whether any images of the balls touch.
    #[inline(always)]
    pub fn touches(&self, a: &Ball, b: &Ball) -> bool {
        let reach = a.radius + b.radius;
        self.nearest(a.centre - b.centre).length_squared() <= reach * reach
    }

    /// What [`Self::nearest`] takes off.
    pub fn whole_periods(&self, offset: DVec3) -> DVec3 {
        let mut whole = DVec3::ZERO;
        for (axis, period) in
            self.periods().filter(|&(axis, period)| offset[axis].abs() >= 0.5 * period)
        {
            whole[axis] = period * (offset[axis] / period).round();
        }
        whole
    }

    /// Visits each shift by whole periods that is from `low` to `high` on every axis that repeats.
    #[inline]
    pub fn for_each_shift(&self, low: DVec3, high: DVec3, mut visit: impl FnMut(DVec3)) {
        let mut counts = [[0; 2]; 3];
        for (axis, period) in self.periods() {
            counts[axis] =
                [(low[axis] / period).ceil() as i32, (high[axis] / period).floor() as i32];
        }
        for x in counts[0][0]..=counts[0][1] {
            for y in counts[1][0]..=counts[1][1] {
                for z in counts[2][0]..=counts[2][1] {
                    visit(DVec3::from_array([x, y, z].map(f64::from)) * (self.max - self.min));
                }
            }
        }
    }

    /// Visits each shift that puts `point` within `margin` of the cell.
    #[inline]
    pub fn for_each_shift_into(&self, point: DVec3, margin: f64, visit: impl FnMut(DVec3)) {
        self.for_each_shift(self.min - margin - point, self.max + margin - point, visit);
    }

    /// How far a nearest image can lie along each axis that repeats.
    #[inline]
    pub(crate) fn half_periods(&self) -> DVec3 {
        0.5 * (self.max - self.min)
    }

    #[inline]
    fn periods(&self) -> impl Iterator<Item = (usize, f64)> {
        (self.max - self.min).to_array().into_iter().enumerate().filter(|&(_, period)| period > 0.0)
    }

    fn wrap_along_axes(&self, mut point: DVec3) -> DVec3 {
        for (axis, period) in self.periods() {
            let (min, max) = (self.min[axis], self.max[axis]);
            if point[axis] < min || point[axis] >= max {
                let wrapped = point[axis] - period * ((point[axis] - min) / period).floor();
                // Rounding may leave it on the far face, or just outside.
                point[axis] = if wrapped < min || wrapped >= max { min } else { wrapped };
            }
        }
        point
    }
}
