//! Wavefront OBJ: vertices and polygons. Everything else is passed over.

use earcut::Earcut;

use super::{Geometry, lines, point, text};
use crate::error::quote;

/// Cutting a polygon into triangles can take the square of this.
const MAX_CORNERS: usize = 10_000;

pub(super) fn parse(bytes: &[u8]) -> Result<Geometry, String> {
    let (text, mut geometry) = (text(bytes)?, Geometry::default());
    // Faces wait for the end, since one may name a vertex that comes later.
    let (mut corners, mut faces) = (Vec::new(), Vec::new());
    let mut statement = String::new();
    for (number, line) in lines(&text).chain([(0, "")]) {
        let line = line.split('#').next().unwrap_or_default().trim();
        statement.extend([line.trim_end_matches('\\'), " "]);
        // A name or a path may end in a backslash without meaning to go on.
        if line.ends_with('\\') && matches!(statement.split_whitespace().next(), Some("v" | "f")) {
            continue;
        }
        let (mut words, known) = (statement.split_whitespace(), corners.len());
        let read = match words.next() {
            Some("v") => point(&mut words).map(|vertex| geometry.vertices.push(vertex)),
            Some("f") => words
                .try_for_each(|word| {
                    corner(word, geometry.vertices.len()).map(|corner| corners.push(corner))
                })
                .map(|()| faces.push((number, known..corners.len()))),
            Some("surf") => {
                Err("curved surfaces are not read: export the model as polygons".to_owned())
            }
            _ => Ok(()),
        };
        read.map_err(|reason| format!("line {number}: {reason}"))?;
        statement.clear();
    }
    let mut cutter = Earcut::new();
    for (number, face) in faces {
        add_polygon(&mut geometry, &corners[face], &mut cutter)
            .map_err(|reason| format!("line {number}: {reason}"))?;
    }
    Ok(geometry)
}

/// Reads `vertex/texture/normal`. Vertices count from 1, or back from the latest if negative.
fn corner(word: &str, known: usize) -> Result<u32, String> {
    let number = word.split('/').next().and_then(|vertex| vertex.parse::<i64>().ok());
    let index = number.map(|number| if number < 0 { known as i64 + number } else { number - 1 });
    index
        .and_then(|index| index.try_into().ok())
        .ok_or_else(|| format!("{} is not the number of a vertex", quote(word)))
}

fn add_polygon(
    geometry: &mut Geometry,
    corners: &[u32],
    cutter: &mut Earcut<f64>,
) -> Result<(), String> {
    let Geometry { vertices, triangles } = geometry;
    if !(3..=MAX_CORNERS).contains(&corners.len()) {
        return Err(format!(
            "a face has from 3 to the limit of {MAX_CORNERS} corners, not {}",
            corners.len()
        ));
    }
    if let Some(&corner) = corners.iter().find(|&&corner| corner as usize >= vertices.len()) {
        return Err(format!(
            "the face names vertex {}, but the file has {}",
            u64::from(corner) + 1,
            vertices.len()
        ));
    }
    if let &[a, b, c] = corners {
        triangles.push([a, b, c]);
        return Ok(());
    }

    let points: Vec<_> = corners
        .iter()
        .map(|&corner| vertices[corner as usize] - vertices[corners[0] as usize])
        .collect();
    let facing = points
        .windows(2)
        .map(|edge| edge[0].cross(edge[1]))
        .sum::<phys_world::glam::DVec3>()
        .abs()
        .max_position();
    let mut cut: Vec<usize> = Vec::new();
    cutter.earcut(
        points.iter().map(|point| [point[(facing + 1) % 3], point[(facing + 2) % 3]]),
        &[],
        &mut cut,
    );
    let expected = triangles.len() + corners.len() - 2;
    triangles
        .extend(cut.chunks_exact(3).map(|cut| [corners[cut[0]], corners[cut[1]], corners[cut[2]]]));
    // Corners in a straight line give no triangle. These stand in, to be counted as dropped.
    triangles.resize(expected.max(triangles.len()), [corners[0]; 3]);
    Ok(())
}
