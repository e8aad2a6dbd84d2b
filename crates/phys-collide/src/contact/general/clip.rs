//! Where the patches of two shapes lie over each other.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DVec3;

use super::patch::{Patch, Patches, edges};

/// A face that is steeper than this cosine is seen nearly edge on, so heights over it mean little.
const STEEP: f64 = 0.3;

/// If both faces have more corners than this, each keeps only so many. Clipping costs their product.
const MANY: usize = 64;

/// The cosine and the sine of a sixteenth of a turn, and of the next three.
const SIXTEENTHS: [[f64; 2]; 4] = {
    let [cosine, sine] = [0.923_879_532_511_286_7, 0.382_683_432_365_089_8];
    [[1.0, 0.0], [cosine, sine], [FRAC_1_SQRT_2; 2], [sine, cosine]]
};

/// A patch with its corners.
#[derive(Clone, Copy)]
struct Side<'a> {
    patch: &'a Patch,
    corners: &'a [DVec3],
}

impl Side<'_> {
    /// How far `point` is from its plane, along `direction`.
    #[inline]
    fn height(&self, point: DVec3, direction: DVec3) -> f64 {
        (point - self.corners[0]).dot(self.patch.normal) / direction.dot(self.patch.normal)
    }

    /// For each edge, a point on it and a vector out of the prism along `direction`.
    #[inline]
    fn walls(&self, direction: DVec3) -> impl Iterator<Item = (DVec3, DVec3)> {
        let turn = (self.corners[1] - self.corners[0]).cross(self.corners[2] - self.corners[0]);
        let up = direction * turn.dot(direction).signum();
        edges(self.corners).map(move |[from, to]| (from, (to - from).cross(up)))
    }

    fn centre(&self) -> DVec3 {
        self.corners[0].midpoint(self.corners[2])
    }

    fn holds(&self, point: DVec3, direction: DVec3) -> bool {
        if self.patch.is_disc {
            let spot = point - direction * self.height(point, direction);
            return spot.distance_squared(self.centre())
                <= self.corners[0].distance_squared(self.centre());
        }
        self.walls(direction).all(|(start, outwards)| (point - start).dot(outwards) <= 0.0)
    }
}

/// Keep it for its memory.
#[derive(Clone, Debug, Default)]
pub(super) struct Clipper {
    polygon: Vec<DVec3>,
    spare: Vec<DVec3>,
}

impl Clipper {
    /// Calls `found` with each corner of the region in which `incident` lies over the faces of `reference`,
    /// seen along `direction`, which is out of those. It gives the point on the reference, and the gap.
    pub(super) fn clip(
        &mut self,
        [reference, incident]: [&Patches; 2],
        direction: DVec3,
        found: &mut dyn FnMut(DVec3, f64),
    ) {
        for patch in reference.all().iter().filter(|patch| patch.normal.dot(direction) > STEEP) {
            let face = Side { patch, corners: reference.corners(patch) };
            for patch in incident.all() {
                let other = Side { patch, corners: incident.corners(patch) };
                self.polygon.clear();
                let stride =
                    if face.corners.len() > MANY { other.corners.len().div_ceil(MANY) } else { 1 };
                self.polygon.extend(other.corners.iter().step_by(stride));
                if face.patch.is_disc {
                    self.cut_to_disc(&face, &other, direction);
                    let is_face = -other.patch.normal.dot(direction) > STEEP;
                    for &point in
                        face.corners.iter().filter(|&&own| is_face && other.holds(own, direction))
                    {
                        found(point, -other.height(point, direction));
                    }
                } else {
                    let stride = if stride > 1 { face.corners.len().div_ceil(MANY) } else { 1 };
                    face.walls(direction)
                        .step_by(stride)
                        .for_each(|(start, outwards)| self.cut(start, outwards));
                }
                for &point in &self.polygon {
                    let gap = face.height(point, direction);
                    found(point - direction * gap, gap);
                }
            }
        }
    }

    /// Keeps the part of the polygon that is behind a plane.
    #[inline]
    fn cut(&mut self, start: DVec3, outwards: DVec3) {
        let excess = |point: DVec3| (point - start).dot(outwards);
        if self.polygon.iter().all(|&corner| excess(corner) <= 0.0) {
            return;
        }
        std::mem::swap(&mut self.polygon, &mut self.spare);
        self.polygon.clear();
        for [from, to] in edges(&self.spare) {
            let [before, after] = [from, to].map(excess);
            if (before > 0.0) != (after > 0.0) {
                self.polygon.push(from + (to - from) * (before / (before - after)));
            }
            if after <= 0.0 {
                self.polygon.push(to);
            }
        }
    }

    /// Keeps the corners of `other` that are over the disc, and the points where its edges cross the rim.
    fn cut_to_disc(&mut self, disc: &Side, other: &Side, direction: DVec3) {
        if other.corners.iter().all(|&corner| disc.holds(corner, direction)) && !other.patch.is_disc
        {
            return;
        }
        std::mem::swap(&mut self.polygon, &mut self.spare);
        self.polygon.clear();
        if other.patch.is_disc {
            let spokes = [0, 1, 2, 3].map(|index| other.corners[index] - other.centre());
            let reach = spokes[0].length() + other.centre().distance(disc.centre());
            if reach <= disc.corners[0].distance(disc.centre()) {
                return self.polygon.extend(other.corners);
            }
            self.spare.clear();
            self.spare.extend(edges(&spokes).flat_map(|[from, to]| {
                SIXTEENTHS.map(|[cosine, sine]| other.centre() + from * cosine + to * sine)
            }));
        }
        let square = disc.corners[0].distance_squared(disc.centre());
        let flat = |point: DVec3| point - direction * disc.height(point, direction) - disc.centre();
        for [from, to] in edges(&self.spare) {
            let (start, run) = (flat(from), flat(to) - flat(from));
            let middle = -start.dot(run) / run.length_squared();
            let half =
                ((square - (start + run * middle).length_squared()) / run.length_squared()).sqrt();
            let crossings =
                [middle - half, middle + half].into_iter().filter(|own| (0.0..1.0).contains(own));
            self.polygon.extend(crossings.map(|share| from.lerp(to, share)));
            self.polygon.extend((flat(to).length_squared() <= square).then_some(to));
        }
    }
}
