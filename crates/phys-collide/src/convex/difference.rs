//! The Minkowski difference of two shapes, and what a search in it finds.

use glam::DVec3;

use super::support::Convex;

/// A search ends within this share of the smaller shape, or of the larger, which covers rounding.
const SETTLED: [f64; 2] = [1e-11, 1e-14];

/// Where two shapes are nearest, or the shortest way out if they overlap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nearest {
    /// On the first shape. That of the second is `gap` further along the normal.
    pub(crate) point: DVec3,
    /// From the first towards the second.
    pub(crate) normal: DVec3,
    pub(crate) gap: f64,
}

impl Nearest {
    /// The same, with the shapes swapped.
    pub(crate) fn reversed(self) -> Self {
        Self { point: self.point + self.normal * self.gap, normal: -self.normal, ..self }
    }
}

/// How hard a search tries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    /// A gap above this need only be a lower bound, and has no point.
    pub(crate) margin: f64,
    /// The error that is allowed, as a share of the gap. Flat-sided shapes have none.
    pub(crate) precision: f64,
}

/// A point of a [`Difference`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Vertex {
    /// A point of the second core, less `on_first`.
    pub(super) offset: DVec3,
    pub(super) on_first: DVec3,
}

/// The Minkowski difference of two cores. It is as far from the origin as they are from each other.
#[derive(Clone, Copy)]
pub(super) struct Difference<'a> {
    shapes: [&'a Convex<'a>; 2],
    /// The second core counts as moved by this.
    shift: DVec3,
    /// A guess at the way from the first to the second.
    pub(super) guess: DVec3,
    pub(super) rounding: f64,
    pub(super) margin: f64,
    precision: f64,
    /// An error that is no more than rounding.
    pub(super) settled: f64,
}

impl<'a> Difference<'a> {
    #[inline]
    pub(super) fn new(shapes @ [first, second]: [&'a Convex<'a>; 2], effort: Effort) -> Self {
        let [a, b] = shapes.map(Convex::bounds);
        let is_curved = first.cylinder().is_some() || second.cylinder().is_some();
        Self {
            shapes,
            shift: DVec3::ZERO,
            guess: b.centre - a.centre,
            rounding: first.rounding() + second.rounding(),
            margin: effort.margin,
            precision: if is_curved { effort.precision } else { 0.0 },
            settled: SETTLED[0] * a.radius.min(b.radius) + SETTLED[1] * a.radius.max(b.radius),
        }
    }

    /// Its point that is least far along `normal`.
    #[inline]
    pub(super) fn lowest(&self, normal: DVec3) -> Vertex {
        let on_first = self.shapes[0].support(normal);
        Vertex { offset: self.shapes[1].support(-normal) + self.shift - on_first, on_first }
    }

    /// The same, with the second core moved by `distance` along `normal`.
    pub(super) fn parted(&self, normal: DVec3, distance: f64) -> Self {
        Self { shift: normal * distance, guess: normal, margin: f64::INFINITY, ..*self }
    }

    /// Whether bounds on the distance between the cores are near enough.
    #[inline]
    pub(super) fn is_within(&self, lower: f64, upper: f64) -> bool {
        upper - lower <= self.settled + self.precision * (lower - self.rounding).abs()
    }

    /// For cores that are `distance` apart along `normal`.
    #[inline]
    pub(super) fn nearest(&self, on_first: DVec3, normal: DVec3, distance: f64) -> Nearest {
        let point = on_first + normal * self.shapes[0].rounding();
        Nearest { point, normal, gap: distance - self.rounding }
    }
}
