//! Parallel rays through a box, along which a volume is integrated.

use glam::{DMat3, DVec3};

use crate::aabb::Aabb;

/// A unit vector along no likely face. So the length of a chord varies without jumps from ray to ray.
pub(super) const OBLIQUE: DVec3 =
    DVec3::new(0.362_357_754_476_673_6, 0.501_213_004_673_797_9, 0.785_800_471_949_773);

/// The fractional parts of its multiples are spread as evenly as any can be.
pub(super) const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// The points `origin + t · direction`, for every `t`.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) origin: DVec3,
    pub(super) direction: DVec3,
}

impl Line {
    pub(super) fn at(&self, t: f64) -> DVec3 {
        self.origin + self.direction * t
    }
}

/// A golden-ratio lattice of lines. It is stretched with the box, so a thin one gets as many as a cube.
pub(super) struct Rays {
    centre: DVec3,
    /// Two edges of the rectangle that the lines cross, and their direction.
    span: DMat3,
    count: u32,
}

impl Rays {
    /// Through the box about `points` that lies along `axes`.
    pub(super) fn through(points: &[DVec3], axes: DMat3, count: u32) -> Self {
        let first = points.first().copied().unwrap_or_default();
        let aabb = Aabb::of(points.iter().map(|&point| axes.transpose_mul_vec3(point - first)));
        Self::new(first + axes * aabb.centre(), axes, aabb.max - aabb.min, count)
    }

    /// Through a box with edges of `size` along `axes`.
    pub(super) fn new(centre: DVec3, axes: DMat3, size: DVec3, count: u32) -> Self {
        let (u, v) = OBLIQUE.any_orthonormal_pair();
        let [u, v] = [u, v].map(|across| across * across.abs().element_sum());
        let span = axes * DMat3::from_diagonal(size) * DMat3::from_cols(u, v, OBLIQUE);
        Self { centre, span, count }
    }

    /// The volume that a unit of `t` on one line stands for.
    pub(super) fn weight(&self) -> f64 {
        self.span.determinant().abs() / f64::from(self.count)
    }

    /// Lattices of different `phase` make unrelated errors.
    pub(super) fn lines(&self, phase: usize) -> impl Iterator<Item = Line> {
        let shift = phase as f64 * std::f64::consts::SQRT_2 + 0.25;
        (0..self.count).map(f64::from).map(move |index| {
            let u = (index + 0.5) / f64::from(self.count) - 0.5;
            let v = (index * GOLDEN + shift).fract() - 0.5;
            let origin = self.centre + self.span.x_axis * u + self.span.y_axis * v;
            Line { origin, direction: self.span.z_axis }
        })
    }
}
