//! Checks a mesh, and joins its vertices that lie in one place.

use glam::DVec3;
use phys_core::{InvalidValue, check, tolerance};

use crate::{ball::Ball, grid::Grid};

const UNSEEN: u32 = u32::MAX;

/// A mesh whose vertices in one place count as one.
#[derive(Clone, Debug)]
pub struct Welded {
    /// For each vertex, the first of those in its place.
    pub leaders: Vec<u32>,
    /// With leaders for corners.
    pub triangles: Vec<[u32; 3]>,
    /// The longest side of the box about the triangles.
    pub length: f64,
}

/// Joins vertices within a millionth of the mesh's length. It refuses bad indices and coordinates.
///
/// A mesh of no size keeps no triangles.
pub fn weld(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Result<Welded, InvalidValue> {
    vertices.iter().try_for_each(|&vertex| check::bounded("vertices", vertex).map(drop))?;
    let corners = triangles.as_flattened();
    if let Some(&corner) = corners.iter().find(|&&corner| corner as usize >= vertices.len()) {
        let requirement = format!("indices below {}", vertices.len());
        return Err(InvalidValue::new("triangles", requirement, corner));
    }
    let (min, max) = phys_core::bounds(corners.iter().map(|&corner| vertices[corner as usize]));
    let length = (max - min).max_element();
    if length < *check::RADIUS.start() {
        return Ok(Welded { leaders: Vec::new(), triangles: Vec::new(), length });
    }
    let leaders = leaders(vertices, tolerance::TOUCHING * length);
    let triangles =
        triangles.iter().map(|corners| corners.map(|corner| leaders[corner as usize])).collect();
    Ok(Welded { leaders, triangles, length })
}

/// For each vertex, the first of those within `reach` of it.
fn leaders(vertices: &[DVec3], reach: f64) -> Vec<u32> {
    let balls: Vec<_> = vertices.iter().map(|&vertex| Ball::new(vertex, 0.5 * reach)).collect();
    let (grid, mut leaders) = (Grid::new(&balls), vec![UNSEEN; vertices.len()]);
    for (index, ball) in balls.iter().enumerate() {
        if leaders[index] == UNSEEN {
            leaders[index] = index as u32;
            grid.for_each_near(ball, |other| {
                if leaders[other] == UNSEEN && balls[other].touches(ball) {
                    leaders[other] = index as u32;
                }
            });
        }
    }
    leaders
}
