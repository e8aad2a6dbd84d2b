//! Cuts a chunk with a plane.

use super::chunk::{Chunk, Edge, Face, Plane};

/// Where the rim of a face crosses the plane.
struct Crossing {
    face: u32,
    /// How far along the line in which the two meet.
    along: f64,
    vertex: u32,
}

impl Chunk {
    /// The connected parts on both sides, or `None` if one side has none. A vertex within `flat`
    /// of the plane lies on it.
    pub(super) fn cut(&self, plane: Plane, flat: f64) -> Option<Vec<Self>> {
        let [mut below, above] = [plane, Plane { normal: -plane.normal, ..plane }]
            .map(|plane| self.below(plane, flat).components(flat));
        if below.is_empty() || above.is_empty() {
            return None;
        }
        below.extend(above);
        Some(below)
    }

    /// It cuts as if the plane lay a hair lower, so faces in the plane go, and parts that only
    /// touch there come apart. Vertices and faces that are cut off stay in the lists.
    fn below(&self, plane: Plane, flat: f64) -> Self {
        let (mut vertices, mut edges) = (self.vertices.clone(), Vec::new());
        let (mut exits, mut entries) = (Vec::new(), Vec::new());
        for &edge in &self.edges {
            let ends = self.ends(&edge);
            let heights = ends.map(|end| plane.height(end));
            let (inner, outer) = match heights.map(|height| height < -flat) {
                [true, true] => {
                    edges.push(edge);
                    continue;
                }
                [false, false] => continue,
                [true, false] => (0, 1),
                [false, true] => (1, 0),
            };
            let point = if heights[outer] <= flat {
                ends[outer]
            } else {
                ends[0] + (ends[1] - ends[0]) * (heights[0] / (heights[0] - heights[1]))
            };
            let vertex = vertices.len() as u32;
            vertices.push(point);
            let crossing = |face: u32| {
                let line = self.faces[face as usize].plane.normal.cross(plane.normal);
                Crossing { face, along: (point - plane.point).dot(line), vertex }
            };
            exits.push(crossing(edge.faces[inner]));
            entries.push(crossing(edge.faces[outer]));
            let mut stump = edge;
            stump.ends[outer] = vertex;
            edges.push(stump);
        }
        // A face has as many exits as entries, and along its line they come in pairs.
        for crossings in [&mut exits, &mut entries] {
            crossings.sort_by(|a, b| a.face.cmp(&b.face).then(a.along.total_cmp(&b.along)));
        }
        let cap = self.faces.len() as u32;
        edges.extend(exits.iter().zip(&entries).map(|(exit, entry)| Edge {
            ends: [exit.vertex, entry.vertex],
            faces: [exit.face, cap],
        }));
        let faces = self.faces.iter().copied().chain([Face { plane, side: None }]).collect();
        Self { vertices, edges, faces }
    }
}
