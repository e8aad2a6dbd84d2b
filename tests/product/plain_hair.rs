//! Hair in the plainest way: one point at a time, in `f64`, on one thread.

use phys_scene::phys_world::glam::{DQuat, DVec3};

pub(crate) struct PlainHair {
    pub(crate) points: Vec<DVec3>,
    previous: Vec<DVec3>,
    /// In the head's frame.
    roots: Vec<DVec3>,
    centre: DVec3,
    orientation: DQuat,
}

pub(crate) struct Terms {
    pub(crate) length: f64,
    pub(crate) drag: f64,
    pub(crate) friction: f64,
    pub(crate) gravity: DVec3,
}

impl PlainHair {
    /// Starts at rest, on a head at the origin.
    pub(crate) fn new(points: Vec<DVec3>, per_strand: usize) -> Self {
        let roots = points.iter().step_by(per_strand).copied().collect();
        Self {
            previous: points.clone(),
            points,
            roots,
            centre: DVec3::ZERO,
            orientation: DQuat::IDENTITY,
        }
    }

    /// One substep of `h`, which leaves the head at `centre` and `orientation`.
    pub(crate) fn advance(&mut self, centre: DVec3, orientation: DQuat, terms: &Terms, h: f64) {
        let (count, damping, turn) = (
            self.points.len() / self.roots.len(),
            (-terms.drag * h).exp(),
            orientation * self.orientation.conjugate(),
        );
        let radius = self.roots[0].length();
        for ((strand, previous), &root) in
            self.points.chunks_mut(count).zip(self.previous.chunks_mut(count)).zip(&self.roots)
        {
            for (point, previous) in strand.iter_mut().zip(&mut *previous) {
                (*point, *previous) =
                    (*point + (*point - *previous) * damping + terms.gravity * (h * h), *point);
            }
            strand[0] = centre + orientation * root;
            for first in (0..count - 1).step_by(2).chain((1..count - 1).step_by(2)) {
                let offset = strand[first + 1] - strand[first];
                let (excess, share) = (
                    offset * (1.0 - terms.length / offset.length()),
                    if first == 0 { 0.0 } else { 0.5 },
                );
                strand[first] += excess * share;
                strand[first + 1] -= excess * (1.0 - share);
            }
            for (point, &previous) in strand.iter_mut().zip(&*previous).skip(1) {
                if point.distance_squared(centre) < radius * radius {
                    let (normal, distance) = (*point - centre).normalize_and_length();
                    let slip = (*point - centre - turn * (previous - self.centre))
                        .reject_from_normalized(normal);
                    *point += normal * (radius - distance)
                        - slip.clamp_length_max(terms.friction * (radius - distance));
                }
            }
        }
        (self.centre, self.orientation) = (centre, orientation);
    }
}
