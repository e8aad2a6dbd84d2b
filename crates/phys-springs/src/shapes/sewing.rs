//! Turns a mesh into cloth.

use std::collections::{BTreeMap, HashSet};

use glam::DVec3;
use phys_collide::topology::{Shell, Welded, shells};
use phys_core::{InvalidValue, check};

use super::{
    compliances::Compliances,
    draft::{Draft, Filling, area},
    weld,
};
use crate::{
    Cloth,
    fabric::{
        Elements,
        laws::{Bend, Shear, Stretch},
    },
    gas::Chamber,
    linear::multigrid::Structure,
    pattern::Kind,
};

/// Two triangles make a rectangle if the cosines of the corners that face their edge are below this.
const SQUARE_CORNER: f64 = 0.26;

const UNSEEN: u32 = u32::MAX;

/// For each edge, lower slot first: the third corner of each triangle on it.
type Edges = BTreeMap<[u32; 2], Vec<u32>>;

pub(super) fn sew(
    cloth: &Cloth,
    vertices: &[DVec3],
    triangles: &[[u32; 3]],
) -> Result<Draft, InvalidValue> {
    let Welded { leaders, mut triangles, length } = weld(vertices, triangles)?;
    let shells = if check::non_negative("pressure", cloth.pressure)? > 0.0 {
        shells("cloth with a pressure", vertices, &triangles)?
    } else {
        Vec::new()
    };
    let mut seen = HashSet::new();
    triangles.retain(|&corners| {
        let mut sorted = corners;
        sorted.sort_unstable();
        area(vertices, corners) > 0.0 && seen.insert(sorted)
    });
    if triangles.is_empty() {
        return Err(InvalidValue::new("the cloth's area", "above 0", 0));
    }

    let (slot_of, rest) = arrange(vertices, &leaders, &triangles);
    let (mut masses, mut edges) = (vec![0.0; rest.len()], Edges::new());
    let whole: f64 = triangles.iter().map(|&corners| area(vertices, corners)).sum();
    for [a, b, c] in triangles.iter().map(|corners| corners.map(|corner| slot_of[corner as usize]))
    {
        for [from, to, third] in [[a, b, c], [b, c, a], [c, a, b]] {
            masses[third as usize] += cloth.mass * area(&rest, [a, b, c]) / (3.0 * whole);
            edges.entry(edge(from, to)).or_default().push(third);
        }
    }
    let volume = shells.iter().map(|shell| shell.volume).sum();
    let (elements, spacing) = weave(&edges, &rest, cloth.compliances(whole, length, volume)?);
    let slots = leaders.iter().map(|&leader| slot_of[leader as usize]).collect();
    let chamber = |shell: Shell| {
        let slots = |corners: &[u32; 3]| corners.map(|corner| slot_of[corner as usize]);
        let faces: Vec<_> = shell.triangles.iter().map(slots).collect();
        Chamber::new(&faces, shell.volume, cloth.pressure)
    };
    Ok(Draft {
        kind: Kind::Cloth,
        slots,
        rest,
        masses,
        elements,
        structure: Structure::Loose,
        triangles,
        spacing,
        length,
        filling: Filling::Gas(shells.into_iter().map(chamber).collect()),
    })
}

fn edge(a: u32, b: u32) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

/// Gives slots to the leaders breadth first, so that neighbours lie together. Returns the slot of
/// each leader, and the position of each slot.
fn arrange(vertices: &[DVec3], leaders: &[u32], triangles: &[[u32; 3]]) -> (Vec<u32>, Vec<DVec3>) {
    let mut neighbours = vec![Vec::new(); vertices.len()];
    for corners in triangles {
        corners.iter().for_each(|&corner| neighbours[corner as usize].extend(*corners));
    }
    let (mut slots, mut order, mut next) = (vec![UNSEEN; vertices.len()], Vec::new(), 0);
    for &seed in leaders {
        let mut found = &[seed][..];
        loop {
            for &vertex in found {
                if slots[vertex as usize] == UNSEEN {
                    slots[vertex as usize] = order.len() as u32;
                    order.push(vertex as usize);
                }
            }
            let Some(&vertex) = order.get(next) else { break };
            (found, next) = (&neighbours[vertex], next + 1);
        }
    }
    (slots, order.into_iter().map(|vertex| vertices[vertex]).collect())
}

/// The elements, and the mean length of a spring.
fn weave(edges: &Edges, rest: &[DVec3], compliances: Compliances) -> (Elements, f64) {
    let (mut elements, at) = (Elements::default(), |slot: u32| rest[slot as usize]);
    // The area that each spring stands for (Van Gelder, 1998).
    let mut shares: BTreeMap<_, f64> = edges
        .iter()
        .map(|(&[a, b], thirds)| ([a, b], thirds.iter().map(|&c| area(rest, [a, b, c])).sum()))
        .collect();
    for (&[a, b], thirds) in edges {
        let &[c, d] = &thirds[..] else { continue };
        let both = area(rest, [a, b, c]) + area(rest, [a, b, d]);
        elements
            .hinges
            .push(hinge([a, b, c, d].map(at), both * compliances.bending / 3.0), [a, b, c, d]);
        let is_square = |corner: u32| {
            let (u, v) = ((at(a) - at(corner)).normalize(), (at(b) - at(corner)).normalize());
            u.dot(v).abs() < SQUARE_CORNER
                && at(a).distance(at(b))
                    > at(a).distance(at(corner)).max(at(b).distance(at(corner)))
        };
        if is_square(c) && is_square(d) {
            let rest = 0.25 * (at(a).distance_squared(at(b)) - at(c).distance_squared(at(d)));
            elements
                .shears
                .push(Shear { rest, compliance: compliances.shear * both }, [a, c, b, d]);
            shares.remove(&[a, b]);
        }
    }
    let mut total = 0.0;
    for (&[a, b], share) in &shares {
        let rest = at(a).distance(at(b));
        elements
            .stretches
            .push(Stretch { rest, compliance: compliances.stretch * rest * rest / share }, [a, b]);
        total += rest;
    }
    (elements, total / shares.len() as f64)
}

/// The cotangent weights of the quadratic bending model (Bergou and others, 2006), for the
/// triangles on the edge from the first point to the second.
fn hinge(points: [DVec3; 4], compliance: f64) -> Bend<4> {
    let [a, b, c, d] = points;
    let cotangent = |at: DVec3, to: DVec3, third: DVec3| {
        (to - at).dot(third - at) / (to - at).cross(third - at).length()
    };
    let [ac, ad, bc, bd] =
        [cotangent(a, b, c), cotangent(a, b, d), cotangent(b, a, c), cotangent(b, a, d)];
    let weights = [bc + bd, ac + ad, -ac - bc, -ad - bd];
    let rest = points
        .iter()
        .zip(weights)
        .map(|(&point, weight)| (point - a) * weight)
        .sum::<DVec3>()
        .length();
    Bend { weights, rest, compliance }
}
