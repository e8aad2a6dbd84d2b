//! Makes the first chunks from a mesh, and finds its flat sides.

use glam::DVec3;
use smallvec::SmallVec;

use super::chunk::{Chunk, Edge, Face, Plane};
use crate::{
    shape::{
        compound::field::{across, corners},
        outline::Outline,
    },
    topology::{Sets, Side, sides},
};

/// One for each outer shell of a mended mesh, with its cavities.
pub(super) fn chunks(mesh: &Outline, flat: f64) -> Vec<Chunk> {
    let mut edges = edges(mesh);
    let faces = faces(mesh, &edges, flat);

    // Each fan of triangles about a vertex gets its own copy, so parts that only touch come apart.
    let corner = |face: u32, vertex: u32| {
        let place = mesh.triangles[face as usize].iter().position(|&own| own == vertex);
        3 * face as usize + place.unwrap_or(0)
    };
    let mut fans = Sets::new(3 * mesh.triangles.len());
    for &Edge { ends, faces: [left, right] } in &edges {
        ends.into_iter().for_each(|end| fans.join(corner(left, end), corner(right, end)));
    }
    for edge in &mut edges {
        edge.ends = edge.ends.map(|end| fans.root(corner(edge.faces[0], end)) as u32);
    }
    Chunk { vertices: corners(mesh).flatten().collect(), edges, faces }.components(flat)
}

/// Where more than two triangles meet, it pairs those that hang together elsewhere.
fn edges(mesh: &Outline) -> Vec<Edge> {
    let mut sides = sides(&mesh.triangles);
    let mut sheets = Sets::new(mesh.triangles.len());
    for edge in sides.chunk_by(Side::shares_edge) {
        if let [a, b] = edge {
            sheets.join(a.triangle as usize, b.triangle as usize);
        }
    }
    let mut edges = Vec::with_capacity(sides.len() / 2);
    for edge in sides.chunk_by_mut(Side::shares_edge) {
        edge.sort_by_key(|side| (side.rises, sheets.root(side.triangle as usize)));
        let (right, left) = edge.split_at(edge.len() / 2);
        edges.extend(
            left.iter().zip(right).map(|(left, right)| Edge {
                ends: left.ends,
                faces: [left.triangle, right.triangle],
            }),
        );
    }
    edges
}

/// Each side grows from its largest triangle, over those within `flat` of that one's plane. So a
/// sliver, whose own normal is mostly rounding error, takes a neighbour's.
fn faces(mesh: &Outline, edges: &[Edge], flat: f64) -> Vec<Face> {
    let corners: Vec<_> = corners(mesh).collect();
    let areas: Vec<_> = corners.iter().map(|&corners| across(corners)).collect();
    let mut neighbours = vec![SmallVec::<[u32; 3]>::new(); corners.len()];
    for &Edge { faces: [left, right], .. } in edges {
        neighbours[left as usize].push(right);
        neighbours[right as usize].push(left);
    }
    let mut order: Vec<_> = (0..corners.len()).collect();
    order.sort_by(|&a, &b| areas[b].length_squared().total_cmp(&areas[a].length_squared()));

    let unseen = Face { plane: Plane { normal: DVec3::Y, point: DVec3::ZERO }, side: None };
    let mut faces = vec![unseen; corners.len()];
    for seed in order {
        if faces[seed].side.is_some() {
            continue;
        }
        let plane = Plane { normal: areas[seed].normalize_or(DVec3::Y), point: corners[seed][0] };
        let (mut members, mut next) = (vec![seed], 0);
        faces[seed].side = Some(seed as u32);
        while let Some(&member) = members.get(next) {
            next += 1;
            for other in neighbours[member].iter().map(|&other| other as usize) {
                let is_level = || corners[other].iter().all(|&own| plane.height(own).abs() <= flat);
                if faces[other].side.is_none() && is_level() {
                    faces[other].side = Some(seed as u32);
                    members.push(other);
                }
            }
        }
        let sum: DVec3 = members.iter().map(|&member| areas[member]).sum();
        let plane = Plane { normal: sum.normalize_or(plane.normal), ..plane };
        members.iter().for_each(|&member| faces[member].plane = plane);
    }
    faces
}
