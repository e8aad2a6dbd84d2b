//! Joins the triangles of a hull that lie in one plane into polygons.

use std::{collections::HashMap, ops::Range};

use glam::{DVec2, DVec3};

use crate::shape::outline::Outline;

/// A flat side of a hull.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Face {
    /// A unit vector, outwards.
    pub(crate) normal: DVec3,
    /// How far its plane lies along that from the hull's origin.
    pub(crate) offset: f64,
    /// Its places in the list of corners, which run anticlockwise seen from outside.
    pub(super) corners: Range<usize>,
}

/// The faces, and the indices of their corners. A triangle joins a larger one's face if it lies within `slack` of its plane.
pub(super) fn merge(
    Outline { vertices, triangles }: &Outline,
    slack: f64,
) -> (Vec<Face>, Vec<u32>) {
    let across = |triangle: usize| {
        let [a, b, c] = triangles[triangle].map(|index| vertices[index as usize]);
        (b - a).cross(c - a)
    };
    let edges = |[a, b, c]: [u32; 3]| [[a, b], [b, c], [c, a]];
    let owners: HashMap<_, _> = (triangles.iter().enumerate())
        .flat_map(|(index, &triangle)| edges(triangle).map(|edge| (edge, index)))
        .collect();
    let mut order: Vec<_> = (0..triangles.len()).collect();
    order.sort_by(|&a, &b| across(b).length_squared().total_cmp(&across(a).length_squared()));

    let (mut faces, mut corners) = (Vec::new(), Vec::new());
    let mut is_taken = vec![false; triangles.len()];
    for seed in order {
        if std::mem::replace(&mut is_taken[seed], true) {
            continue;
        }
        let (normal, origin) =
            (across(seed).normalize_or_zero(), vertices[triangles[seed][0] as usize]);
        let is_level =
            |&index: &u32| (vertices[index as usize] - origin).dot(normal).abs() <= slack;
        let (mut pending, mut members) = (vec![seed], Vec::new());
        while let Some(triangle) = pending.pop() {
            members.extend(triangles[triangle]);
            for [from, to] in edges(triangles[triangle]) {
                let neighbour = owners[&[to, from]];
                if !is_taken[neighbour] && triangles[neighbour].iter().all(is_level) {
                    is_taken[neighbour] = true;
                    pending.push(neighbour);
                }
            }
        }
        let ring = polygon(&members, vertices, normal, slack);
        if ring.len() >= 3 {
            let first = corners.len();
            corners.extend(ring);
            faces.push(Face { normal, offset: origin.dot(normal), corners: first..corners.len() });
        }
    }
    (faces, corners)
}

/// The convex polygon about `members`, without any corner that stands out by no more than `slack`.
fn polygon(members: &[u32], vertices: &[DVec3], normal: DVec3, slack: f64) -> Vec<u32> {
    let Some(normal) = normal.try_normalize() else { return Vec::new() };
    let (origin, along) = (vertices[members[0] as usize], normal.any_orthonormal_vector());
    let flat = |index: u32| {
        let offset = vertices[index as usize] - origin;
        DVec2::new(offset.dot(along), offset.dot(normal.cross(along)))
    };
    let bulge = |[a, b, c]: [DVec2; 3]| (b - a).perp_dot(c - a) / a.distance(c);
    let mut sorted = members.to_vec();
    sorted.sort_by(|&a, &b| flat(a).x.total_cmp(&flat(b).x).then(flat(a).y.total_cmp(&flat(b).y)));
    sorted.dedup();

    // Andrew's monotone chain: the lower half, and then the upper.
    let mut ring = Vec::new();
    for _ in 0..2 {
        let mut chain: Vec<u32> = Vec::new();
        for &next in &sorted {
            while matches!(chain[..], [.., a, b] if bulge([a, b, next].map(flat)) <= 0.0) {
                chain.pop();
            }
            chain.push(next);
        }
        ring.extend(&chain[..chain.len() - 1]);
        sorted.reverse();
    }
    for place in (0..ring.len()).rev() {
        let count = ring.len();
        let three = [place + count - 1, place, place + 1].map(|own| flat(ring[own % count]));
        if count > 2 && bulge(three) <= slack {
            ring.remove(place);
        }
    }
    ring
}
