//! Convex polygons, cut down to the part that lies over a face.

use glam::{DMat3, DVec3};

/// A quadrilateral gains at most one corner from each of four cuts.
const MAX_CORNERS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Polygon {
    corners: [DVec3; MAX_CORNERS],
    count: usize,
}

impl Polygon {
    #[inline]
    pub(super) fn new<const N: usize>(corners: [DVec3; N]) -> Self {
        let mut polygon = Self { corners: [DVec3::ZERO; MAX_CORNERS], count: N };
        polygon.corners[..N].copy_from_slice(&corners);
        polygon
    }

    /// The face of a box about the origin that looks most nearly along `direction`.
    #[inline]
    pub(super) fn face(axes: &DMat3, half: DVec3, direction: DVec3) -> Self {
        Self::face_of(DVec3::ZERO, axes, half, direction)
    }

    /// [`Self::face`], for a box about `centre`.
    #[inline]
    pub(super) fn face_of(centre: DVec3, axes: &DMat3, half: DVec3, direction: DVec3) -> Self {
        let local = axes.transpose_mul_vec3(direction);
        let face = local.abs().max_position();
        let [out, u, v] = [face, (face + 1) % 3, (face + 2) % 3].map(|i| axes.col(i) * half[i]);
        let middle = centre + out * local[face].signum();
        Self::new([middle + u + v, middle - u + v, middle - u - v, middle + u - v])
    }

    #[inline]
    pub(super) fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.corners[..self.count].iter().copied()
    }

    /// Keeps the part where `excess`, a linear function, is not above zero.
    #[inline]
    pub(super) fn cut(&mut self, excess: impl Fn(DVec3) -> f64) {
        if self.corners().all(|corner| excess(corner) <= 0.0) {
            return;
        }
        let (old, mut last) = (*self, self.corners[self.count - 1]);
        let mut last_excess = excess(last);
        self.count = 0;
        for corner in old.corners() {
            let excess = excess(corner);
            if (excess > 0.0) != (last_excess > 0.0) {
                self.push(last + (corner - last) * (last_excess / (last_excess - excess)));
            }
            if excess <= 0.0 {
                self.push(corner);
            }
            (last, last_excess) = (corner, excess);
        }
    }

    /// Keeps the part over the faces that `axis` runs through, of a box about the origin.
    #[inline]
    pub(super) fn cut_to_face(&mut self, half: DVec3, axis: usize) {
        for side in [(axis + 1) % 3, (axis + 2) % 3] {
            let (along, limit) = (DVec3::AXES[side], half[side]);
            self.cut(|corner| corner.dot(along) - limit);
            self.cut(|corner| -corner.dot(along) - limit);
        }
    }

    /// Rounding can make a sliver cross a cut more than twice. Its extra corners add nothing.
    #[inline]
    fn push(&mut self, corner: DVec3) {
        if self.count < MAX_CORNERS {
            self.corners[self.count] = corner;
            self.count += 1;
        }
    }
}
