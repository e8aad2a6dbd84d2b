//! Blocks of elastic solid.

use glam::DVec3;
use phys_core::{InvalidValue, check};

use super::{Draft, Filling, check_counts};
use crate::{
    Deformable, Jelly,
    fabric::{Elements, cell::Cell},
    lattice::{Lattice, square},
    linear::multigrid::{Grid, Structure},
    pattern::Kind,
    recipe::Recipe,
};

/// The default thickness, over the spacing.
pub(super) const THICKNESS: f64 = 0.005;

/// The lattice runs along x, then z, then y.
const WORLD_AXES: [usize; 3] = [0, 2, 1];

pub(super) const DEFAULT_POISSON: f64 = 0.25;

pub(super) fn check_material(young: f64, poisson: f64) -> Result<(), InvalidValue> {
    check::within("poisson", poisson, 0.0..=0.49)?;
    check::positive("young", young).map(drop)
}

impl Jelly {
    /// A block of the default Poisson's ratio.
    pub fn new(origin: DVec3, size: DVec3, points: [usize; 3], mass: f64, young: f64) -> Self {
        Self { origin, size, points, mass, young, poisson: DEFAULT_POISSON }
    }

    /// Makes it, at rest.
    pub fn build(&self) -> Result<Deformable, InvalidValue> {
        check::bounded("origin", self.origin)?;
        check::size(self.size)?;
        check_counts("points", &self.points, 2)?;
        check::within("mass", self.mass, check::MASS)?;
        check_material(self.young, self.poisson)?;

        let (lattice, mut elements) =
            (Lattice(WORLD_AXES.map(|axis| self.points[axis])), Elements::default());
        let sides = WORLD_AXES.map(|axis| self.size[axis] / (self.points[axis] - 1) as f64);
        let mut triangles = Vec::new();
        for axis in 0..3 {
            let (first, second) = ((axis + 1) % 3, (axis + 2) % 3);
            for (place, _) in lattice.fits(square(first, second)) {
                // The lattice's axes are left-handed, and the surface faces outwards.
                match place[axis] {
                    0 => triangles.extend(lattice.triangles(place, first, second)),
                    last if last + 1 == lattice.0[axis] => {
                        triangles.extend(lattice.triangles(place, second, first))
                    }
                    _ => {}
                }
            }
        }
        let cell = Cell::new(WORLD_AXES.map(|axis| sides[axis]), self.young, self.poisson);
        for (_, slots) in
            lattice.fits(std::array::from_fn(|corner| [corner & 1, corner >> 2, corner >> 1 & 1]))
        {
            elements.cells.push(cell, slots);
        }

        let steps = [0, 1, 2].map(|axis| DVec3::AXES[WORLD_AXES[axis]] * sides[axis]);
        let (slots, rest, masses) = lattice.points(self.origin, steps, self.mass);
        let (spacing, length) = (DVec3::from(sides).min_element(), self.size.max_element());
        let structure = Structure::Grid(Grid::new(lattice, sides));
        Ok(Draft {
            kind: Kind::Jelly,
            slots,
            rest,
            masses,
            elements,
            structure,
            triangles,
            spacing,
            length,
            filling: Filling::None,
        }
        .finish(Recipe::Jelly(*self), THICKNESS * spacing))
    }
}
