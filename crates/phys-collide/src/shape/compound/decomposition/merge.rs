//! Joins neighbouring pieces whose joint hull still fits. A cut runs through a whole chunk, also
//! where it was not needed.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::DVec3;

use super::{
    deviation::{self, Effort},
    simplify,
    target::Target,
};
use crate::{
    aabb::Aabb,
    shape::{
        compound::field,
        hull::{Hull, Quickhull},
        outline::Outline,
        polyhedron::Moments,
    },
};

/// A piece that is thinner than this share of the tolerance is a sliver.
const SLIVER: f64 = 0.5;

/// Joins pieces whose union is convex.
pub(super) fn flush(pieces: Vec<Hull>, target: &Target) -> Vec<Hull> {
    merge(pieces, target.flat, 0.02 * target.flat, |points, _| simplify::flush(points, target))
}

/// Joins pieces while they stand out by no more than `limit`, or a little more to be rid of a sliver.
pub(super) fn curved(pieces: Vec<Hull>, target: &Target, limit: f64) -> Vec<Hull> {
    merge(pieces, target.tolerance, 0.4 * limit, |points, thinner| {
        let limit = if thinner < SLIVER * target.tolerance { 1.25 * limit } else { limit };
        let hull = simplify::curved(points, target)?;
        let found = deviation::of(&hull, &[], target.field, Effort::ROUGH, limit);
        (found.distance <= limit).then_some(hull)
    })
}

/// Offers `join` the corners and the lesser inner radius of two pieces within `reach`, if their
/// joint hull adds a layer no thicker than `most_layer`. The thinnest layer goes first.
fn merge(
    pieces: Vec<Hull>,
    reach: f64,
    most_layer: f64,
    join: impl Fn(&[DVec3], f64) -> Option<Hull>,
) -> Vec<Hull> {
    let mut live: Vec<Option<(Hull, Aabb)>> = Vec::new();
    let (mut arriving, mut pairs) = (pieces, BinaryHeap::new());
    loop {
        for hull in arriving.drain(..) {
            let aabb = Aabb::of(hull.vertices().iter().copied()).grown(0.5 * reach);
            for (index, other) in live.iter().enumerate() {
                let near = other.as_ref().filter(|other| other.1.overlaps(&aabb));
                let layer =
                    near.and_then(|other| layer(&hull, &other.0)).filter(|&own| own <= most_layer);
                pairs.extend(layer.map(|layer| Reverse((layer.to_bits(), index, live.len()))));
            }
            live.push(Some((hull, aabb)));
        }
        let Some(Reverse((_, first, second))) = pairs.pop() else { break };
        let (Some((a, _)), Some((b, _))) = (&live[first], &live[second]) else { continue };
        let thinner = a.inner_radius().min(b.inner_radius());
        if let Some(joint) = join(&[a.vertices(), b.vertices()].concat(), thinner) {
            (live[first], live[second]) = (None, None);
            arriving.push(joint);
        }
    }
    live.into_iter().flatten().map(|(hull, _)| hull).collect()
}

/// The volume that the joint hull adds, over its area.
fn layer(a: &Hull, b: &Hull) -> Option<f64> {
    let vertices = [a.vertices(), b.vertices()].concat();
    let mut hull = Quickhull::new(&vertices, 1e-9 * a.bounds().radius).ok()?;
    hull.grow(|_, _| false);
    let joint = Outline { triangles: hull.triangles(), vertices };
    let added = Moments::within(&joint).volume - a.volume() - b.volume();
    Some(if added > 0.0 { added / field::area(&joint) } else { 0.0 })
}
