//! The frame of a segment: a unit quaternion that turns z along it. It gives a curl its twist.

use std::ops::Mul;

use glam::DQuat;
use phys_lanes::{LANES, Real, Simd, Vector, f32x8, prelude::*};

/// The frames of eight strands: x, y, z and w.
pub(crate) type FrameRows = [[f32; LANES]; 4];

/// Just over one, so that a segment which turns right round still has a frame.
const OWN_WEIGHT: f32 = 1.0 + 1.0 / 65536.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame<R> {
    vector: Vector<R>,
    scalar: R,
}

impl<R: Real> Frame<R> {
    /// The direction of its segment.
    #[inline(always)]
    pub(super) fn tangent(self) -> Vector<R> {
        let ([x, y, z], w) = (self.vector.0, self.scalar);
        let [u, v] = [x * z + w * y, y * z - w * x];
        Vector([u + u, v + v, (w * w + z * z) - (x * x + y * y)])
    }

    /// Turned by the least rotation that lays it along the unit vector `tangent`.
    ///
    /// That rotation is `1 - b a` from `a = q z q*` to `b`, so the result is `q - b q z`, normalised.
    #[inline(always)]
    pub(super) fn along(self, tangent: Vector<R>) -> Self {
        let ([x, y, z], w) = (self.vector.0, self.scalar);
        let (turned, own) = (Vector([y, -x, w]), w.constant(OWN_WEIGHT));
        let vector = self.vector * own + tangent * z - tangent.cross(turned);
        Self { vector, scalar: w * own + tangent.dot(turned) }.normalised()
    }

    /// Turned by a small `rotation`, in radians.
    #[inline(always)]
    pub(super) fn turned(self, rotation: Vector<R>) -> Self {
        let half = rotation * self.scalar.constant(0.5);
        Self {
            vector: self.vector + half * self.scalar + half.cross(self.vector),
            scalar: self.scalar - half.dot(self.vector),
        }
        .normalised()
    }

    #[inline(always)]
    pub(super) fn normalised(self) -> Self {
        let square = self.vector.dot(self.vector) + self.scalar * self.scalar;
        let scale = square.constant(1.0) / square.root();
        Self { vector: self.vector * scale, scalar: self.scalar * scale }
    }

    /// The rotation from `rest` to this, as `2 sin(θ/2)` times its axis. It is the gradient of
    /// [`Self::strain_energy`], and keeps its sense up to a whole turn, so twist does not slip.
    #[inline(always)]
    pub(super) fn strain(self, rest: Self) -> Vector<R> {
        let half =
            self.vector * rest.scalar - rest.vector * self.scalar - self.vector.cross(rest.vector);
        half + half
    }

    /// `4 (1 - cos(θ/2))`, which is `θ²/2` for a small angle from `rest`.
    pub(super) fn strain_energy(self, rest: Self) -> R {
        let (vector, scalar) = (self.vector - rest.vector, self.scalar - rest.scalar);
        (vector.dot(vector) + scalar * scalar) * scalar.constant(2.0)
    }
}

impl<R: Real> Mul for Frame<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            vector: other.vector * self.scalar
                + self.vector * other.scalar
                + self.vector.cross(other.vector),
            scalar: self.scalar * other.scalar - self.vector.dot(other.vector),
        }
    }
}

impl<S: Simd> Frame<f32x8<S>> {
    #[inline(always)]
    pub(super) fn load(simd: S, &[x, y, z, w]: &FrameRows) -> Self {
        Self { vector: Vector::load(simd, &[x, y, z]), scalar: w.simd_into(simd) }
    }

    #[inline(always)]
    pub(super) fn spread(simd: S, rotation: DQuat) -> Self {
        let [x, y, z, w] = rotation.as_quat().to_array();
        Self::load(simd, &[[x; LANES], [y; LANES], [z; LANES], [w; LANES]])
    }

    #[inline(always)]
    pub(super) fn rows(self) -> FrameRows {
        let [x, y, z] = self.vector.rows();
        [x, y, z, self.scalar.into()]
    }
}

impl Frame<f64> {
    pub(super) fn read(rows: &FrameRows, lane: usize) -> Self {
        DQuat::from_array(rows.each_ref().map(|row| row[lane].into())).into()
    }

    pub(super) fn write(self, rows: &mut FrameRows, lane: usize) {
        let [x, y, z] = self.vector.0;
        for (row, part) in rows.iter_mut().zip([x, y, z, self.scalar]) {
            row[lane] = part as f32;
        }
    }
}

impl From<DQuat> for Frame<f64> {
    fn from(rotation: DQuat) -> Self {
        Self { vector: rotation.xyz().into(), scalar: rotation.w }
    }
}
