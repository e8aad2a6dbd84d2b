//! STL, in text or binary. The stored normals are often wrong, and are never read.

use phys_world::glam::DVec3;

use super::{Geometry, MAX_TRIANGLES, check_count, point, trim};
use crate::{error::quote, file};

const HEADER: usize = 84;
const FACET: usize = 50;

pub(super) fn parse(bytes: &[u8]) -> Result<Geometry, String> {
    let stated = bytes
        .get(HEADER - 4..)
        .and_then(<[u8]>::first_chunk)
        .map(|count| u32::from_le_bytes(*count) as usize);
    // A binary file may begin with "solid" too, so its length decides first.
    let vertices = match (stated, stated.and_then(|stated| facets(&bytes[HEADER..], stated))) {
        (_, Some(facets)) => {
            check_count(facets.len() / FACET, MAX_TRIANGLES, "triangles")?;
            binary(facets)
        }
        _ if let Ok(text) = file::text(bytes) => ascii(&text)?,
        (Some(stated), _) => {
            let held = (bytes.len() - HEADER) / FACET;
            return Err(format!(
                "its header promises {stated} triangles but it holds {held}, so it is cut short or is not STL"
            ));
        }
        _ => return Err("it is too short to be STL".to_owned()),
    };
    Ok(Geometry { triangles: Geometry::in_threes(vertices.len()), vertices })
}

/// The facets in `body`, if it fits the `stated` count. Some exporters pad them, or leave it at zero.
fn facets(body: &[u8], stated: usize) -> Option<&[u8]> {
    let (facets, rest) = body.split_at_checked(stated.checked_mul(FACET)?)?;
    if stated == 0 {
        return (body.len().is_multiple_of(FACET) && body.iter().any(|&byte| byte != 0))
            .then_some(body);
    }
    (rest.len() < FACET || rest.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace()))
        .then_some(facets)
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
    for (number, line) in file::lines(text) {
        let mut words = trim(line).split_ascii_whitespace();
        while let Some(word) = words.next() {
            // Some programs write "end solid" and "end facet".
            let ended = word.eq_ignore_ascii_case("end").then(|| words.next()).flatten();
            let is = |keyword: &str| match ended {
                Some(ended) => {
                    keyword.strip_prefix("end").is_some_and(|rest| ended.eq_ignore_ascii_case(rest))
                }
                None => word.eq_ignore_ascii_case(keyword),
            };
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
                check_count(finished / 3, MAX_TRIANGLES, "triangles")?;
            }
        }
    }
    if open || vertices.len() != finished {
        return Err("it ends before \"endsolid\", so it is cut short".to_owned());
    }
    Ok(vertices)
}
