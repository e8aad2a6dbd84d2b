//! A part of a solid that planes have cut out, as a closed polyhedron.
//!
//! A face is only the edges that name it. So the face that a cut leaves may be concave or have
//! holes, and never needs triangles.

use glam::DVec3;

use crate::{aabb::Aabb, topology::Sets};

#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// A unit vector.
    pub(super) normal: DVec3,
    pub(super) point: DVec3,
}

impl Plane {
    pub(super) fn height(&self, point: DVec3) -> f64 {
        (point - self.point).dot(self.normal)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Face {
    /// Its normal points outwards.
    pub(super) plane: Plane,
    /// The flat side of the mesh that it is part of. A face that a cut left has none.
    pub(super) side: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) ends: [u32; 2],
    /// To its left and to its right, seen from outside.
    pub(super) faces: [u32; 2],
}

#[derive(Clone, Default)]
pub(super) struct Chunk {
    pub(super) vertices: Vec<DVec3>,
    pub(super) edges: Vec<Edge>,
    pub(super) faces: Vec<Face>,
}

/// The size and place of a face.
#[derive(Clone, Copy, Default)]
pub(super) struct Patch {
    /// Negative for a hole.
    pub(super) area: f64,
    /// The mean of its corners.
    pub(super) centre: DVec3,
}

impl Chunk {
    pub(super) fn ends(&self, edge: &Edge) -> [DVec3; 2] {
        edge.ends.map(|end| self.vertices[end as usize])
    }

    /// One for each face.
    pub(super) fn patches(&self) -> Vec<Patch> {
        let mut patches = vec![Patch::default(); self.faces.len()];
        let mut counts = vec![0.0; self.faces.len()];
        let origin = self.vertices.first().copied().unwrap_or_default();
        for edge in &self.edges {
            let [from, to] = self.ends(edge).map(|end| end - origin);
            for (face, sign) in edge.faces.map(|face| face as usize).into_iter().zip([0.5, -0.5]) {
                patches[face].area += sign * from.cross(to).dot(self.faces[face].plane.normal);
                patches[face].centre += from + to;
                counts[face] += 2.0;
            }
        }
        for (patch, count) in patches.iter_mut().zip(counts) {
            patch.centre = origin + patch.centre / count;
        }
        patches
    }

    /// Its volume over its area: half the thickness of a plate. Negative for a cavity.
    pub(super) fn depth(&self) -> f64 {
        self.depth_from(&self.patches())
    }

    fn depth_from(&self, patches: &[Patch]) -> f64 {
        let (mut volume, mut area) = (0.0, f64::MIN_POSITIVE);
        for (patch, face) in patches.iter().zip(&self.faces) {
            volume += patch.area * (patch.centre - self.vertices[0]).dot(face.plane.normal) / 3.0;
            area += patch.area.abs();
        }
        volume / area
    }

    /// One chunk for each group of edges, with only the vertices and faces that those name.
    fn select(&self, groups: &[Vec<usize>]) -> Vec<Self> {
        let mut vertices = vec![(usize::MAX, 0); self.vertices.len()];
        let mut faces = vec![(usize::MAX, 0); self.faces.len()];
        let chunk = |(number, group): (usize, &Vec<usize>)| {
            let mut chunk = Self::default();
            for edge in group.iter().map(|&index| self.edges[index]) {
                let ends = edge.ends.map(|end| {
                    carry(
                        &mut vertices[end as usize],
                        number,
                        self.vertices[end as usize],
                        &mut chunk.vertices,
                    )
                });
                let faces = edge.faces.map(|face| {
                    carry(
                        &mut faces[face as usize],
                        number,
                        self.faces[face as usize],
                        &mut chunk.faces,
                    )
                });
                chunk.edges.push(Edge { ends, faces });
            }
            chunk
        };
        groups.iter().enumerate().map(chunk).collect()
    }

    /// Its connected parts, but for those that are thinner than `flat`.
    pub(super) fn components(&self, flat: f64) -> Vec<Self> {
        let mut sets = Sets::new(self.vertices.len());
        self.edges.iter().for_each(|edge| sets.join(edge.ends[0] as usize, edge.ends[1] as usize));
        let mut groups = vec![Vec::new(); self.vertices.len()];
        for (index, edge) in self.edges.iter().enumerate() {
            groups[sets.root(edge.ends[0] as usize)].push(index);
        }
        groups.retain(|group| !group.is_empty());
        let mut parts = self.select(&groups);

        // The wall of a cavity or of a bore shares no edge with the surface around it.
        let boxes: Vec<_> =
            parts.iter().map(|part| Aabb::of(part.vertices.iter().copied())).collect();
        let mut sets = Sets::new(parts.len());
        for (index, part) in parts.iter().enumerate().filter(|_| groups.len() > 1) {
            for point in part.hollow_spots(flat) {
                let around = (0..parts.len()).filter(|&other| boxes[other].distance(point) <= flat);
                around.for_each(|other| sets.join(index, other));
            }
        }
        let joined = sets.groups();
        if joined.len() < parts.len() {
            let edges =
                |set: &Vec<usize>| set.iter().flat_map(|&part| &groups[part]).copied().collect();
            parts = self.select(&joined.iter().map(edges).collect::<Vec<_>>());
        }
        parts.retain(|part| part.depth().abs() > 0.1 * flat);
        parts
    }

    /// A point of each face that is only a hole, and of the whole if it is a cavity.
    fn hollow_spots(&self, flat: f64) -> Vec<DVec3> {
        let patches = self.patches();
        let is_hole =
            |(patch, face): &(&Patch, &Face)| face.side.is_none() && patch.area < -flat * flat;
        let holes = patches.iter().zip(&self.faces).filter(is_hole).map(|(patch, _)| patch.centre);
        holes.chain((self.depth_from(&patches) < -0.1 * flat).then_some(self.vertices[0])).collect()
    }
}

/// The index of `value` in the list of this `group`. `slot` remembers where it was last put.
fn carry<T>(slot: &mut (usize, u32), group: usize, value: T, list: &mut Vec<T>) -> u32 {
    if slot.0 != group {
        *slot = (group, list.len() as u32);
        list.push(value);
    }
    slot.1
}
