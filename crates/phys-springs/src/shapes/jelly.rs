//! Blocks of elastic solid.

use glam::DVec3;
use phys_core::{InvalidValue, check};

use super::{Draft, check_counts};
use crate::{
    Deformable, Jelly,
    fabric::{
        Elements,
        laws::{Shear, Stretch, Volume},
    },
    lattice::{AXES, Lattice, square},
    linear::multigrid::{Grid, Structure},
    pattern::Kind,
    recipe::Recipe,
};

/// The default thickness, over the spacing.
const THICKNESS: f64 = 0.005;

/// The lattice runs along x, then z, then y.
const WORLD_AXES: [usize; 3] = [0, 2, 1];

impl Jelly {
    /// A block of the default Poisson's ratio.
    pub fn new(origin: DVec3, size: DVec3, points: [usize; 3], mass: f64, young: f64) -> Self {
        Self { origin, size, points, mass, young, poisson: 0.25 }
    }

    /// Makes it, at rest.
    ///
    /// At small strain the energy density is `μ Σ εᵢᵢ² + 2μ Σ εᵢⱼ² + λ/2 (tr ε)²`. Springs on the
    /// edges hold the first term, the faces the second and the cells the third.
    pub fn build(&self) -> Result<Deformable, InvalidValue> {
        check::bounded("origin", self.origin)?;
        check::size(self.size)?;
        check_counts("points", &self.points, 2)?;
        check::within("mass", self.mass, check::MASS)?;
        let poisson = check::within("poisson", self.poisson, 0.0..=0.49)?;
        let modulus = check::positive("young", self.young)? / (2.0 * (1.0 + poisson));

        let (lattice, mut elements) =
            (Lattice(WORLD_AXES.map(|axis| self.points[axis])), Elements::default());
        let sides = WORLD_AXES.map(|axis| self.size[axis] / (self.points[axis] - 1) as f64);
        let (volume, mut triangles) = (sides.iter().product::<f64>(), Vec::new());
        let compliance = 1.0 / (modulus * volume);
        for (axis, rest) in sides.into_iter().enumerate() {
            for (place, slots) in lattice.fits([[0; 3], AXES[axis]]) {
                let compliance = compliance * rest * rest / (2.0 * lattice.share(place, &[axis]));
                elements.stretches.push(Stretch { rest, compliance }, slots);
            }
            let (first, second, area) = ((axis + 1) % 3, (axis + 2) % 3, volume / rest);
            for (place, slots) in lattice.fits(square(first, second)) {
                let compliance = compliance * area * area / lattice.share(place, &[first, second]);
                elements.shears.push(Shear { rest: 0.0, compliance }, slots);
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
        let cell = Volume { rest: volume, lame: 2.0 * poisson / (1.0 - 2.0 * poisson), compliance };
        for (_, slots) in
            lattice.fits(std::array::from_fn(|corner| [corner & 1, corner >> 2, corner >> 1 & 1]))
        {
            elements.volumes.push(cell, slots);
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
        }
        .finish(Recipe::Jelly(*self), THICKNESS * spacing))
    }
}
