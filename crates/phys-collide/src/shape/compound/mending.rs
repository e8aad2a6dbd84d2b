//! Makes a user's mesh into closed shells that face away from the material, or says why it cannot.

use std::collections::HashSet;

use glam::DVec3;
use phys_core::{InvalidValue, check};

use super::{Compound, junctions};
use crate::{
    shape::outline::Outline,
    topology::{Shell, Side, Welded, nest, shells, sides, weld},
    triangle::Triangle,
};

pub(super) const SUBJECT: &str = "a solid's mesh";

/// Each needs at least one piece.
const MAX_SHELLS: usize = 1024;

/// A vertex this close to an open edge, as a share of the mesh's length, lies on it.
const ON_EDGE: f64 = 1e-5;

/// It keeps only the vertices that are in use.
pub(super) fn mend(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Result<Outline, InvalidValue> {
    check_count("the number of a solid's triangles", triangles.len(), Compound::MAX_TRIANGLES)?;
    check_count("the number of a solid's vertices", vertices.len(), 3 * Compound::MAX_TRIANGLES)?;
    let Welded { mut triangles, length, .. } = weld(vertices, triangles)?;
    triangles.retain(|&[a, b, c]| a != b && b != c && c != a);
    let shells = close(vertices, &triangles, ON_EDGE * length)?;
    check_count("the number of a solid's shells", shells.len(), MAX_SHELLS)?;

    let (mut mesh, mut places) = (Outline::default(), vec![None; vertices.len()]);
    for triangle in nest(shells, vertices).into_iter().flatten().flat_map(|shell| shell.triangles) {
        mesh.triangles.push(triangle.map(|index| {
            *places[index as usize].get_or_insert_with(|| {
                mesh.vertices.push(vertices[index as usize]);
                mesh.vertices.len() as u32 - 1
            })
        }));
    }
    Ok(mesh)
}

/// Tries without slivers and repeats first. But a sliver may close a gap, and two shells that
/// touch may each need their copy of a triangle.
fn close(vertices: &[DVec3], all: &[[u32; 3]], reach: f64) -> Result<Vec<Shell>, InvalidValue> {
    let attempt = |triangles: &[[u32; 3]]| {
        shells(SUBJECT, vertices, triangles).or_else(|error| {
            let joined = junctions::split(vertices, triangles, reach).ok_or(error)?;
            shells(SUBJECT, vertices, &joined)
        })
    };
    let has_area = |triangle: &[u32; 3]| {
        Triangle::new(triangle.map(|index| vertices[index as usize])).is_some()
    };
    let mut seen = HashSet::new();
    let is_new = |triangle: &[u32; 3]| {
        let mut sorted = *triangle;
        sorted.sort_unstable();
        seen.insert(sorted)
    };
    let distinct: Vec<_> = all.iter().copied().filter(is_new).collect();
    let [clean, wide] =
        [&distinct[..], all].map(|some| some.iter().copied().filter(has_area).collect::<Vec<_>>());
    attempt(&clean).or_else(|error| {
        let fuller =
            [&distinct[..], &wide, all].into_iter().filter(|some| some.len() > clean.len());
        fuller.map(attempt).find_map(Result::ok).ok_or(error)
    })
}

/// Refuses what [`mend`] cannot have made.
pub(super) fn check_mended(Outline { vertices, triangles }: &Outline) -> Result<(), InvalidValue> {
    vertices.iter().try_for_each(|&vertex| check::bounded("vertices", vertex).map(drop))?;
    if let Some(index) = triangles.iter().flatten().find(|&&index| index as usize >= vertices.len())
    {
        let requirement = format!("indices below {}", vertices.len());
        return Err(InvalidValue::new("triangles", requirement, index));
    }
    let is_paired = |edge: &[Side]| 2 * edge.iter().filter(|side| side.rises).count() == edge.len();
    if !sides(triangles).chunk_by(Side::shares_edge).all(is_paired) {
        return Err(InvalidValue::new(SUBJECT, "closed", format_args!("open")));
    }
    Ok(())
}

fn check_count(name: &'static str, count: usize, most: usize) -> Result<(), InvalidValue> {
    if count > most {
        return Err(InvalidValue::new(name, format!("at most the limit of {most}"), count));
    }
    Ok(())
}
