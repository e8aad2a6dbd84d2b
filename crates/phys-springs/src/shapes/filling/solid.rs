//! The solid that a closed mesh bounds.

use glam::DVec3;
use phys_collide::topology::{Shell, Welded, nest, shells};
use phys_core::InvalidValue;

use crate::shapes::{draft::area, weld};

/// By default the cube root of the volume is this many cells long.
const CELLS_ALONG: f64 = 8.0;

/// A thin solid gets finer cells, until its surface is this many of their faces.
const MOST_FACES: f64 = 8000.0;

pub(super) struct Solid {
    /// For each vertex, the first of those in its place.
    pub(super) leaders: Vec<u32>,
    /// Shells whose boxes meet are in one piece. They face away from the material.
    pub(super) pieces: Vec<Vec<Shell>>,
    pub(super) volume: f64,
    pub(super) area: f64,
    pub(super) length: f64,
}

impl Solid {
    pub(super) fn new(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Result<Self, InvalidValue> {
        let Welded { leaders, triangles, length } = weld(vertices, triangles)?;
        let pieces = nest(shells("a jelly's mesh", vertices, &triangles)?, vertices);
        let all = || pieces.iter().flatten();
        let volume = all().map(|shell| shell.volume).sum();
        let area = all().flat_map(|shell| &shell.triangles).map(|&face| area(vertices, face)).sum();
        phys_core::check::positive("the volume of a jelly's mesh", volume)?;
        Ok(Self { leaders, pieces, volume, area, length })
    }

    pub(super) fn default_cell(&self) -> f64 {
        // Half the thickness of a plate, and a quarter of that of a rod.
        let depth = self.volume / self.area;
        (libm::cbrt(self.volume) / CELLS_ALONG).min(depth).max((self.area / MOST_FACES).sqrt())
    }

    /// About how many slots it takes with cells of this size: those of the cells within it, of those
    /// that its surface cuts, and of that surface, along its edges too.
    pub(super) fn slot_count(&self, vertices: &[DVec3], cell: f64) -> f64 {
        let faces = self.pieces.iter().flatten().flat_map(|shell| &shell.triangles);
        let edges = faces.flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let cuts = |[from, to]: [u32; 2]| {
            (vertices[from as usize].distance(vertices[to as usize]) / cell).floor()
        };
        let on_edges = 0.5 * edges.map(cuts).sum::<f64>();
        (self.volume / cell + 3.0 * self.area) / (cell * cell) + on_edges + vertices.len() as f64
    }
}
