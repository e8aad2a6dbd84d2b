//! Leads a shape that is deep in a compound out of it. The shortest way out of one part may lead into the next, which would push it back.

use glam::DVec3;

use super::pair::Pair;
use crate::{
    Ball, PlacedSolid,
    contact::{Manifold, Separation, deepest},
    convex::{Convex, Core},
};

/// Overlaps of less than this share of the thickness come from outside.
const DEEP: f64 = 0.1;

/// How far beyond a face it looks for another part, as a share of the thickness.
const PROBE: f64 = 0.01;

/// If the contacts from `known` on push two `parts` into another part, replaces them by those of a face on the outside.
/// `wholes` are the solids of the two, each with the index of its part.
pub(crate) fn leave_by_outside(
    manifold: &mut Manifold,
    known: usize,
    parts: [&Convex; 2],
    wholes: [(&PlacedSolid, usize); 2],
) -> Option<Separation> {
    let thickness = parts[0].thickness().min(parts[1].thickness());
    let contact =
        *deepest(&manifold.contacts[known..]).filter(|own| own.gap < -DEEP * thickness)?;
    // Where the other's centre would come out of the part of this side, along `outwards`.
    let is_inner = |side: usize, outwards: DVec3| {
        let (centre, (whole, own)) = (parts[1 - side].bounds().centre, wholes[side]);
        let height =
            (parts[side].support(outwards) - centre).dot(outwards) + parts[side].rounding();
        let (spot, mut is_covered) = (centre + outwards * (height + PROBE * thickness), false);
        whole.for_each_part_near(&Ball::new(spot, 0.0), |index, part| {
            is_covered |= index != own && part.proximity(spot).distance < 0.0;
        });
        is_covered
    };
    let (side, sign) = [(0, 1.0), (1, -1.0)]
        .into_iter()
        .find(|&(side, sign)| is_inner(side, contact.normal * sign))?;
    let mut best: Option<Separation> = None;
    for_each_face(parts[side], |outwards| {
        let own = Separation {
            normal: outwards * sign,
            gap: parts[0].gap_along(parts[1], outwards * sign),
        };
        if best.is_none_or(|best| own.gap > best.gap) && !is_inner(side, outwards) {
            best = Some(own);
        }
    });
    let Separation { normal, gap } = best?;
    manifold.contacts.truncate(known);
    Pair::new(manifold, parts[0], parts[1]).over_face(manifold, normal);
    if manifold.contacts.len() == known {
        manifold.add(parts[1].support(-normal) - normal * (parts[1].rounding() + gap), normal, gap);
    }
    best
}

/// Calls `found` with the normal of each flat face.
fn for_each_face(shape: &Convex, found: impl FnMut(DVec3)) {
    let both_ways = |axes: &[usize], found| {
        axes.iter().flat_map(|&axis| [shape.axes.col(axis), -shape.axes.col(axis)]).for_each(found)
    };
    match shape.core {
        Core::Hull(hull) => {
            hull.planes().iter().map(|face| shape.axes * face.normal).for_each(found)
        }
        Core::Primitive(own) if own.is_cylinder => both_ways(&[1], found),
        Core::Primitive(own) if own.is_box() => both_ways(&[0, 1, 2], found),
        _ => {}
    }
}
