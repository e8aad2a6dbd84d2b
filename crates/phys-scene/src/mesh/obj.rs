//! Wavefront OBJ: vertices and polygons. Textures, normals, groups, lines and points are passed over.

use std::ops::Range;

use earcut::Earcut;
use phys_world::glam::DVec3;

use super::{Geometry, MAX_TRIANGLES, check_count, number, point, polygon};
use crate::{
    error::{GARBLED, quote},
    file,
};

/// Cutting a polygon into triangles can take the square of this.
const MAX_CORNERS: usize = 10_000;

/// What has been read. Faces wait for the end, since one may name a vertex that comes later.
#[derive(Default)]
struct Model {
    vertices: Vec<DVec3>,
    corners: Vec<u32>,
    /// The line of each, and its run of corners.
    faces: Vec<(usize, Range<usize>)>,
    triangles: usize,
}

pub(super) fn parse(text: &str) -> Result<Geometry, String> {
    let (mut model, mut statement, mut number) = (Model::default(), String::new(), 0);
    for (own, line) in file::lines(text).chain([(0, "")]) {
        let line = line.split('#').next().unwrap_or_default().trim();
        if statement.is_empty() {
            number = own;
        }
        statement.extend([line.trim_end_matches('\\'), " "]);
        // A name or a path may end in a backslash without meaning to go on.
        let is_named = |word: &str| ["g", "o", "usemtl", "mtllib"].contains(&word);
        if !line.ends_with('\\') || statement.split_whitespace().next().is_none_or(is_named) {
            model.read(&statement, number).map_err(|reason| format!("line {number}: {reason}"))?;
            statement.clear();
        }
    }
    let Model { vertices, corners, faces, triangles } = model;
    let (mut geometry, mut cutter) =
        (Geometry { vertices, triangles: Vec::with_capacity(triangles) }, Earcut::new());
    for (number, face) in faces {
        add_polygon(&mut geometry, &corners[face], &mut cutter)
            .map_err(|reason| format!("line {number}: {reason}"))?;
    }
    Ok(geometry)
}

impl Model {
    fn read(&mut self, statement: &str, line: usize) -> Result<(), String> {
        let mut words = statement.split_whitespace();
        match words.next().unwrap_or_default() {
            "v" | "V" => {
                self.vertices.push(point(&mut words)?);
                // A weight or a colour may follow.
                words.try_for_each(|word| number(word).map(drop))?;
                check_count(self.vertices.len(), 3 * MAX_TRIANGLES, "vertices")
            }
            "f" | "F" | "fo" => {
                let known = self.corners.len();
                for word in words {
                    self.corners.push(corner(word, self.vertices.len())?);
                    check_count(self.corners.len() - known, MAX_CORNERS, "corners in one face")?;
                }
                self.faces.push((line, known..self.corners.len()));
                self.triangles += (self.corners.len() - known).max(3) - 2;
                check_count(self.triangles, MAX_TRIANGLES, "triangles")
            }
            "surf" => Err("curved surfaces are not read: export the model as polygons".to_owned()),
            word if is_broken(word) || word.contains(GARBLED) && words.next().is_some() => {
                Err(format!("expected a keyword such as v or f, found {}", quote(word)))
            }
            _ => Ok(()),
        }
    }
}

/// A vertex or a face that has lost its keyword or its first space, or has stray bytes beside it.
/// To pass over it would shift the number of every later vertex.
fn is_broken(word: &str) -> bool {
    let mut letters = word.chars().filter(char::is_ascii_graphic).peekable();
    let has_keyword = letters.next_if(|letter| "vVfF".contains(*letter)).is_some();
    letters
        .find(|letter| !"-+.,;".contains(*letter))
        .map_or(has_keyword, |next| next.is_ascii_digit())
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
    if corners.len() < 3 {
        return Err(format!("a face has 3 corners or more, not {}", corners.len()));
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
    let cut = polygon::triangulate(&points, cutter);
    triangles.extend(cut.into_iter().map(|triangle| triangle.map(|place| corners[place])));
    Ok(())
}
