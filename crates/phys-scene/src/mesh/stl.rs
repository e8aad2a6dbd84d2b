//! STL, in text or binary. The stored normals are often wrong, and are never read.

use phys_world::glam::DVec3;

use super::{Geometry, lines, point, text};
use crate::{error::quote, file};

const HEADER: usize = 84;
const FACET: usize = 50;

pub(super) fn parse(bytes: &[u8]) -> Result<Geometry, String> {
    let stated = bytes
        .get(HEADER - 4..)
        .and_then(<[u8]>::first_chunk)
        .map(|count| u32::from_le_bytes(*count) as usize);
    let held = bytes.len().saturating_sub(HEADER) / FACET;
    // A binary file may begin with "solid" too, so its length decides first.
    let is_text = !bytes.contains(&0) || file::is_utf16(bytes);
    let vertices = match stated {
        Some(stated) if stated == held => binary(&bytes[HEADER..]),
        _ if is_text => ascii(&text(bytes)?)?,
        Some(stated) => {
            return Err(format!(
                "its header promises {stated} triangles but it holds {held}, so it is cut short or is not STL"
            ));
        }
        None => return Err("it is too short to be STL".to_owned()),
    };
    let triangles = (0..vertices.len() as u32 / 3)
        .map(|facet| [3 * facet, 3 * facet + 1, 3 * facet + 2])
        .collect();
    Ok(Geometry { vertices, triangles })
}

fn binary(facets: &[u8]) -> Vec<DVec3> {
    let corners = facets.chunks_exact(FACET).flat_map(|facet| facet[12..48].as_chunks::<12>().0);
    let read = |corner: &[u8; 12]| {
        let numbers = corner.as_chunks::<4>().0;
        DVec3::from_array(std::array::from_fn(|axis| f32::from_le_bytes(numbers[axis]).into()))
    };
    corners.map(read).collect()
}

fn ascii(text: &str) -> Result<Vec<DVec3>, String> {
    let (mut vertices, mut finished, mut open) = (Vec::new(), 0, false);
    for (number, line) in lines(text) {
        let mut words = line.split_whitespace();
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
            let at_line = |reason: String| format!("line {number}: {reason}");
            if is("solid") || is("endsolid") {
                // The rest of the line is a name, which may be any words.
                open = is("solid");
                break;
            } else if !open && vertices.is_empty() {
                return Err(at_line(format!("expected \"solid\", found {}", quote(word))));
            } else if is("vertex") {
                vertices.push(point(&mut words).map_err(at_line)?);
            } else if is("endfacet") {
                if vertices.len() != finished + 3 {
                    return Err(at_line(format!(
                        "a facet has 3 vertices, not {}",
                        vertices.len() - finished
                    )));
                }
                finished += 3;
            }
        }
    }
    if open || vertices.len() != finished {
        return Err("it ends before \"endsolid\", so it is cut short".to_owned());
    }
    Ok(vertices)
}
