//! Straight hair in the plainest way: one point at a time, in `f64`, on one thread.

use phys_scene::phys_world::{
    HairStyle,
    glam::{DQuat, DVec3},
};

pub(crate) struct PlainHair {
    pub(crate) points: Vec<DVec3>,
    previous: Vec<DVec3>,
    /// Each root and the direction of its first segment, in the head's frame.
    roots: Vec<[DVec3; 2]>,
    centre: DVec3,
    orientation: DQuat,
}

pub(crate) struct Terms {
    pub(crate) style: HairStyle,
    pub(crate) gravity: DVec3,
}

impl PlainHair {
    /// Starts at rest, on a head at the origin.
    pub(crate) fn new(points: Vec<DVec3>, per_strand: usize) -> Self {
        let root = |strand: &[DVec3]| [strand[0], (strand[1] - strand[0]).normalize()];
        Self {
            previous: points.clone(),
            roots: points.chunks(per_strand).map(root).collect(),
            points,
            centre: DVec3::ZERO,
            orientation: DQuat::IDENTITY,
        }
    }

    /// One substep of `h`, which leaves the head at `centre` and `orientation`.
    pub(crate) fn advance(&mut self, centre: DVec3, orientation: DQuat, terms: &Terms, h: f64) {
        let HairStyle { segments, segment_length: length, drag, friction, .. } = terms.style;
        let (damping, turn) = ((-drag * h).exp(), orientation * self.orientation.conjugate());
        let point_mass = terms.style.mass / (terms.style.strands * segments) as f64;
        let stiffness = terms.style.bending * h * h / (point_mass * length * length);
        let strands =
            self.points.chunks_mut(segments + 1).zip(self.previous.chunks_mut(segments + 1));
        for ((strand, previous), &[root, heading]) in strands.zip(&self.roots) {
            for (point, previous) in strand.iter_mut().zip(&mut *previous) {
                (*point, *previous) =
                    (*point + (*point - *previous) * damping + terms.gravity * (h * h), *point);
            }
            strand[0] = centre + orientation * root;
            if stiffness > 0.0 {
                bend(strand, orientation * heading, stiffness);
            }
            relax(strand, length);
            solve_lengths(strand, length);
            let radius = root.length();
            for (point, &previous) in strand.iter_mut().zip(&*previous).skip(1) {
                if point.distance_squared(centre) < radius * radius {
                    let (normal, distance) = (*point - centre).normalize_and_length();
                    let slip = (*point - centre - turn * (previous - self.centre))
                        .reject_from_normalized(normal);
                    *point += normal * (radius - distance)
                        - slip.clamp_length_max(friction * (radius - distance));
                }
            }
        }
        (self.centre, self.orientation) = (centre, orientation);
    }
}

fn tangents(strand: &[DVec3]) -> Vec<DVec3> {
    strand.windows(2).map(|ends| (ends[1] - ends[0]).normalize()).collect()
}

/// Moves the far end of a segment by `push`, and the near end back unless it is the root.
fn part(strand: &mut [DVec3], segment: usize, push: DVec3) {
    strand[segment + 1] += push;
    if segment > 0 {
        strand[segment] -= push;
    }
}

/// Each segment is drawn towards the directions of its neighbours, and the first to the `heading`.
fn bend(strand: &mut [DVec3], heading: DVec3, stiffness: f64) {
    let tangents = tangents(strand);
    for (segment, &tangent) in tangents.iter().enumerate() {
        let behind = if segment == 0 { 2.0 * heading } else { tangents[segment - 1] };
        let ahead = tangents.get(segment + 1).unwrap_or(&DVec3::ZERO);
        part(strand, segment, (behind + ahead).reject_from_normalized(tangent) * stiffness);
    }
}

fn relax(strand: &mut [DVec3], length: f64) {
    let segments = strand.len() - 1;
    for segment in (0..segments).step_by(2).chain((1..segments).step_by(2)) {
        let offset = strand[segment + 1] - strand[segment];
        let share = if segment == 0 { 1.0 } else { 0.5 };
        part(strand, segment, offset * (share * (length / offset.length() - 1.0)));
    }
}

/// Thomas's algorithm, for the tensions that take the excess out of every length.
fn solve_lengths(strand: &mut [DVec3], length: f64) {
    let tangents = tangents(strand);
    let mut rows = vec![[1.0, strand[0].distance(strand[1]) - length]];
    for segment in 1..tangents.len() {
        let (cosine, [pivot, excess]) =
            (tangents[segment - 1].dot(tangents[segment]), rows[segment - 1]);
        let own = strand[segment].distance(strand[segment + 1]) - length;
        rows.push([2.0 - cosine * cosine / pivot, own + cosine * excess / pivot]);
    }
    let mut pull = DVec3::ZERO;
    for (segment, [pivot, excess]) in rows.into_iter().enumerate().rev() {
        pull = tangents[segment] * ((excess + pull.dot(tangents[segment])) / pivot);
        part(strand, segment, -pull);
    }
}
