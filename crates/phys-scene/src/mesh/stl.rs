//! STL, in text or binary. The stored normals are often wrong, and are never read.

use std::io::{self, Read};

use phys_world::glam::DVec3;

use super::{Geometry, MAX_TRIANGLES, MEMORY_PER_BYTE, check_count, point};
use crate::{
    error::quote,
    file::{self, Text},
    memory::Memory,
};

const HEADER: usize = 84;
const FACET: usize = 50;

/// `size` is the file's, or zero if that is not known.
pub(super) fn read(mut input: impl Read, size: u64) -> Result<Geometry, String> {
    let (mut bytes, unreadable) = (Vec::new(), |error: io::Error| error.to_string());
    input.by_ref().take(HEADER as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    let stated = bytes
        .get(HEADER - 4..)
        .and_then(<[u8]>::first_chunk)
        .map(|count| u32::from_le_bytes(*count) as usize);
    if let Some(stated) = stated.filter(|&stated| stated as u64 <= size / FACET as u64) {
        check_count(stated, MAX_TRIANGLES, "triangles")?;
    }
    Memory::default().check("it", size as f64 * MEMORY_PER_BYTE)?;
    bytes.try_reserve_exact(size as usize).map_err(|error| unreadable(error.into()))?;
    input.read_to_end(&mut bytes).map_err(unreadable)?;

    // A binary file may begin with "solid" too, so its length decides first.
    let vertices = if let Some(facets) = stated.and_then(|stated| facets(&bytes[HEADER..], stated))
    {
        check_count(facets.len() / FACET, MAX_TRIANGLES, "triangles")?;
        binary(facets)
    } else {
        let text = Text::new(&bytes[..]).whole().map_err(unreadable)?;
        let first = text.split_whitespace().next().unwrap_or_default();
        if !first.eq_ignore_ascii_case("solid") {
            let as_binary = stated.map_or("it is too short".to_owned(), |stated| {
                let held = (bytes.len() - HEADER) / FACET;
                format!("its header promises {stated} triangles, and it holds {held}")
            });
            return Err(format!(
                "it is cut short, or is not STL. As a binary file, {as_binary}. As text, it starts with {} and not with \"solid\"",
                quote(first)
            ));
        }
        ascii(&text)?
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
        let mut words = line.split_whitespace();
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
