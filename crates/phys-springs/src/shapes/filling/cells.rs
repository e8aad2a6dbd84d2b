//! The lattice that fills one piece of a solid.

use std::collections::HashMap;

use glam::DVec3;
use phys_collide::topology::{Sets, Shell};
use phys_core::tolerance;

use super::cut::{Content, Place, contents, lowest_corner, place_of};
use crate::embedding::Blend;

/// A vertex this near to a plane of the grid, in cells, is cut as if it lay in it.
const SNAP: f64 = 1e-3;

/// Cells shrink to fit the piece's box, down to this share of their size. A piece that is smaller than
/// a cell keeps larger ones, or it would set the substeps of all.
const THINNEST: f64 = 1.0 / 16.0;
const SMALLEST: f64 = 0.5;

/// A cell counts as having at least this share of the mean content, so that a vertex in a nearly
/// empty one is still held.
const LEAST_SHARE: f64 = 0.03;

/// Two cells are joined if this share of the face between them is material, or if one has so little
/// that it might otherwise be joined to none.
const LEAST_WETTED: f64 = 1e-6;
const CRUMB: f64 = 1e-3;

pub(super) struct FilledCell {
    pub(super) content: Content,
    pub(super) nodes: [u32; 8],
}

/// Cells with a gap between them have their own nodes, even where those coincide.
pub(super) struct Cells {
    origin: DVec3,
    pub(super) sides: DVec3,
    pub(super) list: Vec<FilledCell>,
    /// The share that a nearly empty cell resists with.
    pub(super) least_share: f64,
    indices: HashMap<Place, usize>,
}

/// Rows run along x with their even places first, as a block's do, so that cells form runs.
fn order([x, y, z]: Place) -> [i32; 4] {
    [y, z, x & 1, x]
}

/// The node at a `corner` of the cell at `place`.
fn node_at(place: Place, corner: usize) -> Place {
    [0, 1, 2].map(|axis| place[axis] + (corner >> axis & 1) as i32)
}

/// Along each axis, `low` or `high` as the `corner` lies.
fn by_side(corner: usize, low: DVec3, high: DVec3) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| if corner >> axis & 1 == 0 { low[axis] } else { high[axis] }))
}

/// The weights of a cell's corners at a point, which is given from the lowest one, in cells.
pub(super) fn trilinear(point: DVec3) -> [f64; 8] {
    std::array::from_fn(|corner| by_side(corner, 1.0 - point, point).element_product())
}

impl Cells {
    /// Adds its nodes to `nodes`.
    pub(super) fn new(
        shells: &[Shell],
        vertices: &[DVec3],
        cell: f64,
        nodes: &mut Vec<DVec3>,
    ) -> Self {
        let (min, max) = phys_core::bounds(shells.iter().flat_map(|shell| [shell.min, shell.max]));
        let size = max - min;
        let counts = (size / cell - SNAP).ceil().max(DVec3::ONE);
        let least = cell * if counts == DVec3::ONE { SMALLEST } else { THINNEST };
        let sides = (size / counts).max(DVec3::splat(least));
        let origin = min - 0.5 * (sides * counts - size);
        let in_cells = |vertex: u32| {
            let point = (vertices[vertex as usize] - origin) / sides;
            DVec3::select(
                (point - point.round()).abs().cmplt(DVec3::splat(SNAP)),
                point.round(),
                point,
            )
        };
        let triangles = shells.iter().flat_map(|shell| &shell.triangles);
        let mut contents = contents(triangles.map(|corners| corners.map(in_cells)));
        contents.sort_by_key(|content| order(content.place));
        for content in &mut contents {
            // Equal cells go in lanes.
            if (content.share - 1.0).abs() < tolerance::TOUCHING {
                content.share = 1.0;
            }
        }
        let mean =
            contents.iter().map(|content| content.share).sum::<f64>() / contents.len() as f64;
        let indices = contents.iter().map(|content| content.place).zip(0..).collect();

        let mut sets = join_corners(&contents, &indices);
        let place = |corner: usize| node_at(contents[corner / 8].place, corner % 8);
        let mut roots: Vec<_> =
            (0..8 * contents.len()).filter(|&corner| sets.root(corner) == corner).collect();
        roots.sort_by_key(|&root| order(place(root)));
        let mut node_of = vec![0; 8 * contents.len()];
        for root in roots {
            node_of[root] = nodes.len() as u32;
            nodes.push(origin + lowest_corner(place(root)) * sides);
        }
        let filled = |(index, content)| FilledCell {
            content,
            nodes: std::array::from_fn(|corner| node_of[sets.root(8 * index + corner)]),
        };
        let list = contents.into_iter().enumerate().map(filled).collect();
        Self { origin, sides, list, least_share: LEAST_SHARE * mean, indices }
    }

    /// The place of a point of the surface in the fullest cell that holds it, or else in one beside it.
    pub(super) fn locate(&self, point: DVec3) -> Option<Blend<8>> {
        let point = (point - self.origin) / self.sides;
        let within = |reach: f64| {
            let near = (0..8).map(|corner| by_side(corner, point - reach, point + reach));
            near.filter_map(|near| Some(&self.list[*self.indices.get(&place_of(near))?]))
                .max_by(|a, b| a.content.share.total_cmp(&b.content.share))
        };
        let cell = within(2.0 * SNAP).or_else(|| within(0.5))?;
        // Rounding would give a point on a face some weight at the far corners.
        let offset = point - lowest_corner(cell.content.place);
        let is_on_face = (offset - offset.round()).abs().cmplt(DVec3::splat(tolerance::SLIVER));
        Some(Blend {
            slots: cell.nodes,
            weights: trilinear(DVec3::select(is_on_face, offset.round(), offset)),
        })
    }
}

/// The corners that are one node. A corner's index is eight times its cell's, plus its place there.
fn join_corners(contents: &[Content], indices: &HashMap<Place, usize>) -> Sets {
    let mut sets = Sets::new(8 * contents.len());
    for (index, content) in contents.iter().enumerate() {
        for axis in 0..3 {
            let Some(&next) = indices.get(&node_at(content.place, 1 << axis)) else { continue };
            if content.wetted[axis] > LEAST_WETTED
                || content.share.min(contents[next].share) < CRUMB
            {
                for corner in (0..8).filter(|corner| corner >> axis & 1 == 0) {
                    sets.join(8 * index + corner + (1 << axis), 8 * next + corner);
                }
            }
        }
    }
    sets
}
