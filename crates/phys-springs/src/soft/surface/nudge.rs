//! Gives sides to things that have been put right on each other, as round numbers do.
//!
//! Their paths start a hair from where they are: a jelly's and a polyhedron's further in, and a rope's and a
//! cloth's higher up. Nothing is really moved.

use glam::DVec3;

use super::{
    impact::SIDELESS,
    vertices::{Owner, Vertices},
};
use crate::{pattern::Kind, soft::member::Member};

/// The shifts of what has pins, of what has none and so lies on top, and of a solid's surface.
/// Each is a share of the greatest thickness.
const PINNED: f64 = 2.5 * SIDELESS;
const LOOSE: f64 = 5.0 * SIDELESS;
const SOLID: f64 = 15.0 * SIDELESS;

/// It comes before the first substep.
pub(super) fn apply(vertices: &mut Vertices, members: &[Member]) {
    if !members.iter().any(|member| member.body.may_be_sunk) {
        return;
    }
    let radii = vertices.owners[..members.len()].iter().map(|owner| owner.radius);
    let thickness = 2.0 * radii.fold(0.0, f64::max);
    for (index, owner) in vertices.owners.iter().enumerate() {
        let ends = &mut vertices.ends[owner.first..];
        let shifts = match members.get(index) {
            Some(member) if member.body.may_be_sunk => of_member(member),
            None => of_collider(owner),
            _ => continue,
        };
        for (end, shift) in ends.iter_mut().zip(shifts) {
            (DVec3::from_slice(end) + shift * thickness).write_to_slice(end);
        }
    }
}

fn of_member(Member { body, environment, tethers, .. }: &Member) -> Vec<DVec3> {
    let (pattern, points) = (&*body.pattern, &body.positions);
    if pattern.kind != Kind::Jelly {
        let lift = if tethers.pins.is_empty() { LOOSE } else { PINNED };
        return vec![environment.gravity.normalize_or_zero() * -lift; points.len()];
    }
    let mut normals = vec![DVec3::ZERO; points.len()];
    for face in &pattern.faces {
        let [a, b, c] = face.map(|slot| points[slot as usize]);
        for (&slot, [from, next, last]) in face.iter().zip([[a, b, c], [b, c, a], [c, a, b]]) {
            let [u, v] = [next, last].map(|own| (own - from).normalize_or_zero());
            // A weight that grows with the angle, so that a flat side counts much the same however it is cut.
            normals[slot as usize] += u.cross(v).normalize_or_zero() * u.distance(v);
        }
    }
    let inwards = -SOLID.copysign(pattern.volume(&pattern.rest));
    normals.into_iter().map(|normal| normal.normalize_or_zero() * inwards).collect()
}

fn of_collider(Owner { features, orientation, .. }: &Owner) -> Vec<DVec3> {
    // At a square corner, each of the three faces goes in by the whole shift.
    let shift = 3_f64.sqrt() * SOLID;
    let interiors = features.iter().flat_map(|own| &own.interiors);
    interiors.map(|own| orientation * own.inwards * shift).collect()
}
