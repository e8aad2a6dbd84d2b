//! A rope, a cloth or a jelly: what it was made from, and the state of its points.

use glam::DVec3;
use phys_core::{InvalidValue, check};
use serde::{Deserialize, Serialize};

use super::{check_count, code, decode};
use crate::{
    Cloth, Convergence, Deformable, Handling, Jelly, MeshJelly, Method, Preconditioner, Rope,
    pattern::Pattern, recipe::Recipe,
};

pub(super) const METHODS: &[Method] = &[Method::Relaxation, Method::Explicit, Method::Implicit];
const PRECONDITIONERS: &[Preconditioner] = &[Preconditioner::Multigrid, Preconditioner::Jacobi];

const MOST_OVERESTIMATE: usize = 16;

/// A [`Deformable`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredDeformable {
    make: Make,
    method: u8,
    preconditioner: u8,
    tolerance: f64,
    damping_time: f64,
    thickness: f64,
    friction: f64,
    self_collision: bool,
    may_be_sunk: bool,
    /// In the [`order`] of their indices.
    points: Vec<Point>,
}

/// Mass, stiffness, shear and bending.
type Weave = (f64, f64, Option<f64>, f64);

#[derive(Debug, Serialize, Deserialize)]
enum Make {
    Rope {
        ends: [DVec3; 2],
        segments: usize,
        mass: f64,
        length: f64,
        stiffness: f64,
        bending: f64,
        clamp: bool,
    },
    Grid {
        weave: Weave,
        corner_and_edges: [DVec3; 3],
        points: [usize; 2],
    },
    Mesh {
        weave: Weave,
        vertices: Vec<DVec3>,
        triangles: Vec<[u32; 3]>,
    },
    Jelly {
        origin: DVec3,
        size: DVec3,
        points: [usize; 3],
        mass: f64,
        young: f64,
        poisson: f64,
    },
    Inflated {
        weave: Weave,
        pressure: f64,
        vertices: Vec<DVec3>,
        triangles: Vec<[u32; 3]>,
    },
    Filled {
        density: f64,
        mass: Option<f64>,
        young: f64,
        poisson: f64,
        cell: Option<f64>,
        vertices: Vec<DVec3>,
        triangles: Vec<[u32; 3]>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
struct Point {
    position: DVec3,
    velocity: DVec3,
    is_pinned: bool,
    is_touched: bool,
    grip: Option<DVec3>,
}

/// Each slot once: by the first point that has it, and then the hidden ones. Unlike the slots
/// themselves, this does not depend on how the solver lays them out.
fn order(pattern: &Pattern) -> impl Iterator<Item = usize> {
    let mut is_listed = vec![false; pattern.rest.len()];
    let slots = pattern.slots.iter().map(|&slot| slot as usize).chain(0..pattern.rest.len());
    slots.filter(move |&slot| !std::mem::replace(&mut is_listed[slot], true))
}

impl StoredDeformable {
    /// Copies `body`.
    pub fn of(body: &Deformable) -> Self {
        let Handling { method, convergence, damping_time, thickness, friction, self_collision } =
            body.handling;
        let mut attachments = body.attachments.iter();
        let attachment = |&inverse_mass: &f64| {
            if inverse_mass == 0.0 { attachments.next().copied() } else { None }
        };
        let attachments: Vec<_> = body.inverse_masses.iter().map(attachment).collect();
        let point = |slot: usize| Point {
            position: body.positions[slot],
            velocity: body.velocities[slot],
            is_pinned: body.inverse_masses[slot] == 0.0,
            is_touched: body.touched.get(slot) == Some(&true),
            grip: attachments[slot],
        };
        Self {
            make: Make::of(&body.pattern.recipe),
            method: code(METHODS, method),
            preconditioner: code(PRECONDITIONERS, convergence.preconditioner),
            tolerance: convergence.tolerance,
            damping_time,
            thickness,
            friction,
            self_collision,
            may_be_sunk: body.may_be_sunk,
            points: order(&body.pattern).map(point).collect(),
        }
    }

    /// How far a load has hardened `body`, if at all. The record has no room for that.
    pub fn firmness(body: &Deformable) -> Option<f64> {
        (body.firmness > 1.0).then_some(body.firmness)
    }

    /// Makes it again, with the [`Self::firmness`] that it had.
    pub fn build(&self, firmness: Option<f64>) -> Result<Deformable, InvalidValue> {
        let Self { tolerance, damping_time, thickness, friction, self_collision, .. } = *self;
        let mut body = self.make.build(self.points.len())?;
        check_count(&[body.positions.len()], self.points.len()..=self.points.len())?;
        let preconditioner = decode("preconditioner", PRECONDITIONERS, self.preconditioner)?;
        let (method, convergence) =
            (decode("solver", METHODS, self.method)?, Convergence { preconditioner, tolerance });
        body.handling =
            Handling { method, convergence, damping_time, thickness, friction, self_collision };
        body.may_be_sunk = self.may_be_sunk;
        body.firmness = check::within("firmness", firmness.unwrap_or(1.0), 1.0..=f64::MAX)?;

        let mut points: Vec<_> = order(&body.pattern).zip(&self.points).collect();
        points.sort_unstable_by_key(|&(slot, _)| slot);
        for (slot, point) in points {
            body.positions[slot] = check::bounded("position", point.position)?;
            body.velocities[slot] = check::bounded("velocity", point.velocity)?;
            body.touched.push(point.is_touched);
            body.attachments.extend(
                point.grip.map(|attachment| check::bounded("grip", attachment)).transpose()?,
            );
            if point.is_pinned {
                body.inverse_masses[slot] = 0.0;
            }
        }
        Ok(body)
    }
}

impl Make {
    fn of(recipe: &Recipe) -> Self {
        let weave =
            |Cloth { mass, stiffness, shear, bending, .. }| (mass, stiffness, shear, bending);
        match *recipe {
            Recipe::Rope(Rope { from, to, segments, mass, length, stiffness, bending, clamp }) => {
                Self::Rope { ends: [from, to], segments, mass, length, stiffness, bending, clamp }
            }
            Recipe::Grid { cloth, corner_and_edges, points } => {
                Self::Grid { weave: weave(cloth), corner_and_edges, points }
            }
            Recipe::Mesh { cloth, ref vertices, ref triangles } if cloth.pressure > 0.0 => {
                Self::Inflated {
                    weave: weave(cloth),
                    pressure: cloth.pressure,
                    vertices: vertices.clone(),
                    triangles: triangles.clone(),
                }
            }
            Recipe::Filled { jelly, ref vertices, ref triangles } => {
                let MeshJelly { density, mass, young, poisson, cell } = jelly;
                let (vertices, triangles) = (vertices.clone(), triangles.clone());
                Self::Filled { density, mass, young, poisson, cell, vertices, triangles }
            }
            Recipe::Mesh { cloth, ref vertices, ref triangles } => Self::Mesh {
                weave: weave(cloth),
                vertices: vertices.clone(),
                triangles: triangles.clone(),
            },
            Recipe::Jelly(Jelly { origin, size, points, mass, young, poisson }) => {
                Self::Jelly { origin, size, points, mass, young, poisson }
            }
        }
    }

    fn build(&self, stored: usize) -> Result<Deformable, InvalidValue> {
        let cloth = |(mass, stiffness, shear, bending)| Cloth {
            mass,
            stiffness,
            shear,
            bending,
            pressure: 0.0,
        };
        match *self {
            Self::Rope { ends: [from, to], segments, mass, length, stiffness, bending, clamp } => {
                check_count(&[segments], 0..=stored)?;
                Rope { from, to, segments, mass, length, stiffness, bending, clamp }.build()
            }
            Self::Grid { weave, corner_and_edges: [origin, u, v], points } => {
                check_count(&points, 0..=stored)?;
                cloth(weave).grid(origin, u, v, points)
            }
            Self::Mesh { weave, ref vertices, ref triangles } => {
                cloth(weave).mesh(vertices, triangles)
            }
            Self::Jelly { origin, size, points, mass, young, poisson } => {
                check_count(&points, 0..=stored)?;
                Jelly { origin, size, points, mass, young, poisson }.build()
            }
            Self::Inflated { weave, pressure, ref vertices, ref triangles } => {
                Cloth { pressure, ..cloth(weave) }.mesh(vertices, triangles)
            }
            Self::Filled { density, mass, young, poisson, cell, ref vertices, ref triangles } => {
                let jelly = MeshJelly { density, mass, young, poisson, cell };
                // The count is an estimate, and takes no notice of welding.
                let count = jelly.point_count(vertices, triangles)?.saturating_sub(vertices.len());
                check_count(&[count / MOST_OVERESTIMATE], 0..=stored)?;
                jelly.fill(vertices, triangles)
            }
        }
    }
}
