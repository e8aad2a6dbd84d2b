//! A camera with a grid of samples.

use std::ops::Range;

use glam::{DMat3, DVec2, DVec3};

use crate::Camera;

/// Its frame has x to the right, y down and z forward. Lengths in it are shares of the distance to
/// the target, so that `f32` serves at any scale and far from the origin. Depth is z in that frame.
#[derive(Clone, Copy)]
pub(crate) struct Lens {
    pub(crate) eye: DVec3,
    /// The columns and rows of samples.
    pub(crate) size: [usize; 2],
    /// The gap between samples at a depth of one.
    pub(crate) spacing: f64,
    /// The metres in a length of one.
    pub(crate) unit: f64,
    focal_length: f64,
    middle: DVec2,
    /// From the world into its frame, and back.
    inward: DMat3,
    outward: DMat3,
}

/// The samples that something may cover, and a depth that it is nowhere nearer than.
#[derive(Clone)]
pub(crate) struct Footprint {
    pub(crate) columns: Range<u16>,
    pub(crate) rows: Range<u16>,
    pub(crate) near: f32,
}

impl Lens {
    pub(crate) fn new(camera: &Camera, size: [usize; 2]) -> Self {
        let axes = DMat3::from_quat(camera.orientation);
        let axes = DMat3::from_cols(axes.x_axis, -axes.y_axis, -axes.z_axis);
        let unit = if camera.distance > 0.0 { camera.distance } else { 1.0 };
        let spacing = camera.height() / size[1] as f64;
        Self {
            eye: camera.eye(),
            size,
            spacing,
            unit,
            focal_length: spacing.recip(),
            middle: DVec2::new(size[0] as f64, size[1] as f64) * 0.5,
            inward: axes.transpose() * unit.recip(),
            outward: axes * unit,
        }
    }

    /// A point of the world, in its frame.
    #[inline]
    pub(crate) fn local(&self, point: DVec3) -> DVec3 {
        self.inward * (point - self.eye)
    }

    /// A direction of the world, in its frame.
    #[inline]
    pub(crate) fn direction(&self, direction: DVec3) -> DVec3 {
        self.inward * direction * self.unit
    }

    /// In its frame, the x and y at a depth of one of a place that is counted in samples.
    #[inline]
    pub(crate) fn slope(&self, place: DVec2) -> DVec2 {
        (place - self.middle) * self.spacing
    }

    /// In the world, the way from the eye through `place` to a depth of one.
    #[inline]
    pub(crate) fn ray(&self, place: DVec2) -> DVec3 {
        self.outward * self.slope(place).extend(1.0)
    }

    /// Where a point of its frame appears, counted in samples.
    #[inline]
    pub(crate) fn place(&self, local: DVec3) -> DVec2 {
        local.truncate() * (self.focal_length / local.z) + self.middle
    }

    pub(crate) fn whole(&self) -> Footprint {
        Footprint { columns: 0..self.size[0] as u16, rows: 0..self.size[1] as u16, near: 0.0 }
    }

    /// Of the hull of balls of `radius` about `points`, all in its frame. `None` if it is out of sight.
    #[inline]
    pub(crate) fn footprint(&self, points: &[DVec3], radius: f64) -> Option<Footprint> {
        let (min, max) = phys_world::phys_core::bounds(points.iter().copied());
        let (min, max) = (min - radius, max + radius);
        let [low, high] = if min.z > 0.0 {
            let each = points.iter().map(|&point| self.cover(point - radius, point + radius));
            each.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?
        } else if max.z > 0.0 {
            self.cover(min.with_z(f64::MIN_POSITIVE), max)
        } else {
            return None;
        };
        // A sample is at the middle of its square. Casts saturate.
        let span = |axis: usize| {
            (low[axis] + 0.49) as u16..((high[axis] + 0.51) as u16).min(self.size[axis] as u16)
        };
        let (columns, rows) = (span(0), span(1));
        let near = min.z.max(0.0) as f32;
        (!columns.is_empty() && !rows.is_empty()).then_some(Footprint { columns, rows, near })
    }

    /// The corners of the rectangle in which a box of its frame appears. It is in front of the eye.
    #[inline]
    fn cover(&self, min: DVec3, max: DVec3) -> [DVec2; 2] {
        let [near, far] = [min.z, max.z].map(f64::recip);
        let (min, max) = (min.truncate(), max.truncate());
        [(min * near).min(min * far), (max * near).max(max * far)]
            .map(|slope| slope * self.focal_length + self.middle)
    }
}
