//! Jelly in the shape of a closed mesh: a lattice of cells, in which the mesh is [embedded](crate::embedding).

mod cells;
mod cut;
mod masses;
mod solid;
mod surface;

use std::ops::Range;

use glam::DVec3;
use phys_core::{InvalidValue, check};

use self::{cells::Cells, solid::Solid, surface::Surface};
use super::{
    Draft, Filling, MAX_POINTS,
    jelly::{DEFAULT_POISSON, THICKNESS, check_material},
};
use crate::{
    Deformable, MeshJelly,
    embedding::{Blend, Embedding},
    fabric::{Elements, cell::Cell},
    linear::multigrid::Structure,
    pattern::Kind,
    recipe::Recipe,
};

/// With the implicit solver, a tie is this many times as stiff as a full cell.
const TIE_STIFFNESS: f64 = 30.0;

const UNUSED: u32 = u32::MAX;

impl MeshJelly {
    /// Jelly of the default Poisson's ratio, in cells of the default size.
    pub fn new(density: f64, young: f64) -> Self {
        Self { density, mass: None, young, poisson: DEFAULT_POISSON, cell: None }
    }

    /// About how many point masses [`Self::fill`] would make, the hidden ones included. It refuses
    /// the same meshes, and takes no longer for finer cells.
    pub fn point_count(
        &self,
        vertices: &[DVec3],
        triangles: &[[u32; 3]],
    ) -> Result<usize, InvalidValue> {
        let solid = Solid::new(vertices, triangles)?;
        Ok(solid.slot_count(vertices, self.cell_for(&solid, vertices)?) as usize)
    }

    /// Fills a closed mesh, at rest. Its points are the `vertices`, in their order.
    ///
    /// Vertices in one place move as one, and faces may be wound either way. A shell within another
    /// is a cavity.
    pub fn fill(
        &self,
        vertices: &[DVec3],
        triangles: &[[u32; 3]],
    ) -> Result<Deformable, InvalidValue> {
        check_material(self.young, self.poisson)?;
        let solid = Solid::new(vertices, triangles)?;
        let cell = self.cell_for(&solid, vertices)?;
        let mass = match self.mass {
            Some(mass) => mass,
            None => check::positive("density", self.density)? * solid.volume,
        };
        let draft =
            self.draft(&solid, vertices, cell, check::within("mass", mass, check::MASS)?)?;
        let thickness = THICKNESS * draft.spacing;
        let jelly = Self { mass: Some(mass), cell: Some(cell), ..*self };
        let recipe =
            Recipe::Filled { jelly, vertices: vertices.to_vec(), triangles: triangles.to_vec() };
        Ok(draft.finish(recipe, thickness))
    }

    fn cell_for(&self, solid: &Solid, vertices: &[DVec3]) -> Result<f64, InvalidValue> {
        let cell = self.cell.unwrap_or_else(|| solid.default_cell());
        let count = solid.slot_count(vertices, check::within("cell", cell, check::RADIUS)?);
        if count > MAX_POINTS as f64 {
            let requirement = format!("large enough for the limit of {MAX_POINTS} points");
            let value = format_args!("{cell}, which would make about {count:.1e}");
            return Err(InvalidValue::new("cell", requirement, value));
        }
        Ok(cell.min(solid.length))
    }

    fn draft(
        &self,
        solid: &Solid,
        vertices: &[DVec3],
        cell: f64,
        mass: f64,
    ) -> Result<Draft, InvalidValue> {
        let (mut rest, mut elements) = (Vec::new(), Elements::default());
        let (mut lattices, mut nodes, mut stiffness) = (Vec::new(), Vec::new(), 0.0_f64);
        for shells in &solid.pieces {
            let start = rest.len();
            let cells = Cells::new(shells, vertices, cell, &mut rest);
            let full = Cell::new(cells.sides.to_array(), self.young, self.poisson);
            for filled in &cells.list {
                elements
                    .cells
                    .push(full.filled(filled.content.share.max(cells.least_share)), filled.nodes);
            }
            stiffness = stiffness.max(TIE_STIFFNESS * full.stiffness(0.0));
            lattices.push(cells);
            nodes.push(start..rest.len());
        }
        let spacing = lattices.iter().map(|cells| cells.sides.max_element()).fold(0.0, f64::max);
        let Skin { surface, point_of, members } = Skin::new(solid, vertices, spacing);

        // A vertex that is in no face has no mass, and stays where it is.
        let mut slot_of = vec![UNUSED; vertices.len()];
        for (vertex, &leader) in solid.leaders.iter().enumerate() {
            if leader as usize == vertex && point_of[vertex] == UNUSED {
                slot_of[vertex] = rest.len() as u32;
                rest.push(vertices[vertex]);
            }
        }
        let first = rest.len();
        let slot = |point: u32| first as u32 + point;
        let slot_of_leader = |&leader: &u32| match point_of[leader as usize] {
            UNUSED => slot_of[leader as usize],
            point => slot(point),
        };
        rest.extend(&surface.points);

        let ties = tie(&surface, &lattices, &members, cell)?;
        let mut masses = masses::lump(&lattices, first, &surface, &ties, spacing);
        for ((shells, nodes), points) in solid.pieces.iter().zip(nodes).zip(members) {
            let slots: Vec<_> =
                nodes.chain(points.into_iter().flatten().map(|point| first + point)).collect();
            let volume: f64 = shells.iter().map(|shell| shell.volume).sum();
            let centre = shells.iter().map(|shell| shell.centre * (shell.volume / volume)).sum();
            masses::balance(&mut masses, &rest, &slots, mass * volume / solid.volume, centre);
        }
        let parents =
            surface.parents.iter().map(|blend| Blend { slots: blend.slots.map(slot), ..*blend });
        Ok(Draft {
            kind: Kind::Jelly,
            slots: solid.leaders.iter().map(slot_of_leader).collect(),
            rest,
            masses,
            elements,
            structure: Structure::Loose,
            triangles: solid
                .pieces
                .iter()
                .flatten()
                .flat_map(|shell| &shell.triangles)
                .copied()
                .collect(),
            spacing,
            length: solid.length,
            filling: Filling::Lattice {
                embedding: Embedding::new(first, ties, parents.collect(), stiffness),
                faces: surface.faces.iter().map(|face| face.map(slot)).collect(),
            },
        })
    }
}

/// A solid's surface, with its large faces divided.
struct Skin {
    surface: Surface,
    /// For each vertex, its point or [`UNUSED`].
    point_of: Vec<u32>,
    /// For each piece, its points that are vertices, and its others.
    members: Vec<[Range<usize>; 2]>,
}

impl Skin {
    fn new(solid: &Solid, vertices: &[DVec3], spacing: f64) -> Self {
        let faces = |piece: usize| solid.pieces[piece].iter().flat_map(|shell| &shell.triangles);
        let (mut point_of, mut points, mut members) =
            (vec![UNUSED; vertices.len()], Vec::new(), Vec::new());
        for piece in 0..solid.pieces.len() {
            let start = points.len();
            for &vertex in faces(piece).flatten() {
                if point_of[vertex as usize] == UNUSED {
                    point_of[vertex as usize] = points.len() as u32;
                    points.push(vertices[vertex as usize]);
                }
            }
            members.push([start..points.len(), 0..0]);
        }
        let mut surface = Surface::new(points, spacing);
        for (piece, [_, added]) in members.iter_mut().enumerate() {
            let start = surface.points.len();
            faces(piece).for_each(|face| surface.add(face.map(|vertex| point_of[vertex as usize])));
            *added = start..surface.points.len();
        }
        Self { surface, point_of, members }
    }
}

/// The place of each point of the surface in its piece's lattice.
fn tie(
    surface: &Surface,
    lattices: &[Cells],
    members: &[[Range<usize>; 2]],
    cell: f64,
) -> Result<Vec<Blend<8>>, InvalidValue> {
    let points = [0, 1].into_iter().flat_map(|kind| {
        lattices.iter().zip(members).flat_map(move |(cells, points)| {
            surface.points[points[kind].clone()].iter().map(move |&point| (cells, point))
        })
    });
    let too_thin = |point: DVec3| {
        InvalidValue::new(
            "cell",
            format!("small enough to hold the sliver at {}", point.as_vec3()),
            cell,
        )
    };
    points.map(|(cells, point)| cells.locate(point).ok_or_else(|| too_thin(point))).collect()
}
