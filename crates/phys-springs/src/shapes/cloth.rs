//! Cloth, as a grid or from a mesh.

use glam::DVec3;
use phys_core::{InvalidValue, check, tolerance};

use super::{Draft, Filling, check_counts, sewing};
use crate::{
    Cloth, Deformable,
    fabric::{
        Elements,
        laws::{Bend, Shear, Stretch},
    },
    lattice::{AXES, Lattice, plus, square},
    linear::multigrid::{Grid, Structure},
    pattern::Kind,
    recipe::Recipe,
};

/// The default thickness, over the length: 5 mm for 2 m.
const THICKNESS: f64 = 0.0025;

impl Cloth {
    /// Limp cloth that does not stretch.
    pub fn new(mass: f64) -> Self {
        Self { mass, stiffness: f64::INFINITY, shear: None, bending: 0.0, pressure: 0.0 }
    }

    /// A sheet with the edges `u` and `v`, at rest. A point's index is `iv * points[0] + iu`.
    pub fn grid(
        &self,
        origin: DVec3,
        u: DVec3,
        v: DVec3,
        points: [usize; 2],
    ) -> Result<Deformable, InvalidValue> {
        check::bounded("origin", origin)?;
        check_counts("points", &points, 2)?;
        let length = check::bounded("u", u)?.length().max(check::bounded("v", v)?.length());
        let whole_area = u.cross(v).length();
        if whole_area <= tolerance::SLIVER * length * length || length < *check::RADIUS.start() {
            return Err(InvalidValue::new(
                "v",
                "across u, so that the cloth has an area",
                v.to_array(),
            ));
        }
        if self.pressure != 0.0 {
            let value = format_args!("{} in a sheet, which is open", self.pressure);
            return Err(InvalidValue::new(
                "pressure",
                "0 unless the cloth is a closed mesh",
                value,
            ));
        }
        let compliances = self.compliances(whole_area, length, 0.0)?;
        let (lattice, mut elements) = (Lattice([points[0], points[1], 1]), Elements::default());
        let steps = [u / (points[0] - 1) as f64, v / (points[1] - 1) as f64, DVec3::ZERO];
        let (area, sides) =
            (steps[0].cross(steps[1]).length(), [steps[0].length(), steps[1].length()]);
        for (axis, rest) in sides.into_iter().enumerate() {
            let width = |place| lattice.share(place, &[axis]) * area / rest;
            for (place, slots) in lattice.fits([[0; 3], AXES[axis]]) {
                elements.stretches.push(
                    Stretch { rest, compliance: compliances.stretch * rest / width(place) },
                    slots,
                );
            }
            for (place, slots) in lattice.fits([[0; 3], AXES[axis], plus(AXES[axis], AXES[axis])]) {
                elements.joints.push(Bend::joint(width(place) / compliances.bending, rest), slots);
            }
        }
        let mut triangles = Vec::new();
        for (place, slots) in lattice.fits(square(0, 1)) {
            elements.shears.push(
                Shear { rest: steps[0].dot(steps[1]), compliance: compliances.shear * area },
                slots,
            );
            triangles.extend(lattice.triangles(place, 0, 1));
        }
        let ((slots, rest, masses), spacing) =
            (lattice.points(origin, steps, self.mass), sides[0].min(sides[1]));
        Ok(Draft {
            kind: Kind::Cloth,
            slots,
            rest,
            masses,
            elements,
            structure: Structure::Grid(Grid::new(lattice, [sides[0], sides[1], 0.0])),
            triangles,
            spacing,
            length,
            filling: Filling::None,
        }
        .finish(
            Recipe::Grid { cloth: *self, corner_and_edges: [origin, u, v], points },
            THICKNESS * length,
        ))
    }

    /// Cloth whose rest shape is a mesh. Its points are the `vertices`, in their order.
    ///
    /// Vertices in one place move as one. Pairs of triangles that make a near rectangle can shear.
    pub fn mesh(
        &self,
        vertices: &[DVec3],
        triangles: &[[u32; 3]],
    ) -> Result<Deformable, InvalidValue> {
        let draft = sewing::sew(self, vertices, triangles)?;
        let thickness = THICKNESS * draft.length;
        let (vertices, triangles) = (vertices.to_vec(), triangles.to_vec());
        Ok(draft.finish(Recipe::Mesh { cloth: *self, vertices, triangles }, thickness))
    }
}
