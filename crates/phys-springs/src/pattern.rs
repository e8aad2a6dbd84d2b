//! What never changes about a deformable, worked out from its elements.

use glam::DVec3;
use phys_core::laws::GRAVITY;

use super::{Cloth, Jelly, Rope, sewing};
use crate::{
    Deformable, Method,
    fabric::{Elements, Fabric, Inspector, laws::Law, strain_at},
    linear::multigrid::Structure,
};

/// What cannot stretch does so by this share at the top, when it hangs by its own weight.
pub(crate) const RIGID_STRAIN: f64 = 0.002;

/// An implicit rope is this much firmer. Unlike cloth's, its solve costs no more for that.
const IMPLICIT_ROPE: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Rope,
    Cloth,
    Jelly,
}

/// What a deformable was made from, which is how a checkpoint holds it.
#[derive(Debug)]
pub(crate) enum Recipe {
    Rope(Rope),
    Grid { cloth: Cloth, corner_and_edges: [DVec3; 3], points: [usize; 2] },
    Mesh { cloth: Cloth, vertices: Vec<DVec3>, triangles: Vec<[u32; 3]> },
    Jelly(Jelly),
}

/// A deformable in the making.
pub(super) struct Draft {
    pub(super) kind: Kind,
    /// The slot of each point. Welded points share one, and a slot may have no point.
    pub(super) slots: Vec<u32>,
    /// By slot. One with no mass stays pinned.
    pub(super) rest: Vec<DVec3>,
    pub(super) masses: Vec<f64>,
    pub(super) elements: Elements,
    pub(super) structure: Structure,
    pub(super) triangles: Vec<[u32; 3]>,
    /// A typical distance between neighbours, and the length of the whole.
    pub(super) spacing: f64,
    pub(super) length: f64,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    pub(crate) recipe: Recipe,
    pub(crate) kind: Kind,
    pub(crate) slots: Vec<u32>,
    pub(crate) rest: Vec<DVec3>,
    pub(crate) masses: Vec<f64>,
    pub(crate) fabric: Fabric,
    pub(crate) structure: Structure,
    pub(crate) triangles: Vec<[u32; 3]>,
    /// The surface, by slot. A rope's segments repeat their last corner.
    pub(crate) faces: Vec<[u32; 3]>,
    /// The slots on it.
    pub(crate) skin: Vec<u32>,
    pub(crate) spacing: f64,
    pub(crate) length: f64,
    pub(crate) mass: f64,
    /// The area that catches the wind.
    pub(crate) area: f64,
    /// With forces, what cannot stretch gets this compliance.
    pub(crate) rigid_compliance: f64,
    /// The greatest squared frequency of one element that can stretch.
    pub(crate) stiffest: f64,
    /// A bound on the squared frequency of the whole, with forces.
    pub(crate) fastest: f64,
    pub(crate) is_inextensible: bool,
}

impl Pattern {
    pub(crate) fn is_clamped(&self) -> bool {
        self.kind == Kind::Rope && self.masses[0] == 0.0
    }

    /// What stands in for the compliance of an element that cannot stretch.
    pub(crate) fn least_compliance(&self, method: Method) -> f64 {
        match method {
            Method::Relaxation => 0.0,
            Method::Implicit if self.kind == Kind::Rope => self.rigid_compliance / IMPLICIT_ROPE,
            _ => self.rigid_compliance,
        }
    }

    /// A slot's mass when a body bears the pins. A clamp's two slots then share an end's mass.
    pub(crate) fn borne_mass(&self, slot: usize) -> f64 {
        if slot < 2 && self.is_clamped() {
            0.5 * self.masses[self.masses.len() - 1]
        } else {
            self.masses[slot]
        }
    }
}

impl Draft {
    pub(super) fn finish(self, recipe: Recipe, thickness: f64) -> Deformable {
        let Self { kind, slots, rest, masses, elements, structure, triangles, spacing, length } =
            self;
        let fabric = Fabric::new(elements, rest.len());
        let faces: Vec<_> = match kind {
            Kind::Rope => slots.windows(2).map(|ends| [ends[0], ends[1], ends[1]]).collect(),
            _ => {
                triangles.iter().map(|corners| corners.map(|point| slots[point as usize])).collect()
            }
        };
        let mut is_outside = vec![false; rest.len()];
        faces.as_flattened().iter().for_each(|&slot| is_outside[slot as usize] = true);
        let skin = (0..rest.len() as u32).filter(|&slot| is_outside[slot as usize]).collect();

        let sails = faces.iter().filter(|_| kind == Kind::Cloth);
        let area = sails.map(|&corners| sewing::area(&rest, corners)).sum();
        let mass: f64 = masses.iter().sum();
        let weight = GRAVITY * length / spacing * mass / masses.len() as f64;
        let rigid_compliance = RIGID_STRAIN * spacing / weight;
        let mut frequencies = Frequencies {
            rest: &rest,
            masses: &masses,
            rigid_compliance,
            sums: vec![0.0; rest.len()],
            stiffest: 0.0,
            is_inextensible: false,
        };
        fabric.inspect(&mut frequencies);
        let Frequencies { sums, stiffest, is_inextensible, .. } = frequencies;
        let fastest = sums.into_iter().fold(0.0, f64::max);
        let pattern = Pattern {
            recipe,
            kind,
            slots,
            rest,
            masses,
            fabric,
            structure,
            triangles,
            faces,
            skin,
            spacing,
            length,
            mass,
            area,
            rigid_compliance,
            stiffest,
            fastest,
            is_inextensible,
        };
        Deformable::new(pattern, thickness)
    }
}

/// Adds up the squared frequencies of the elements at each slot. No mode is faster than the greatest sum.
struct Frequencies<'a> {
    rest: &'a [DVec3],
    masses: &'a [f64],
    rigid_compliance: f64,
    sums: Vec<f64>,
    stiffest: f64,
    is_inextensible: bool,
}

impl Inspector for Frequencies<'_> {
    fn inspect<const N: usize>(&mut self, law: &impl Law<N>, slots: [usize; N]) {
        let gradients = slots.into_iter().zip(strain_at(law, slots, self.rest).gradient);
        let free = gradients.filter(|&(slot, _)| self.masses[slot] > 0.0);
        let response: f64 =
            free.map(|(slot, gradient)| gradient.dot(gradient) / self.masses[slot]).sum();
        let is_rigid = law.compliance() == 0.0;
        let rate = response / if is_rigid { self.rigid_compliance } else { law.compliance() };
        slots.into_iter().for_each(|slot| self.sums[slot] += rate);
        self.is_inextensible |= is_rigid;
        if !is_rigid {
            self.stiffest = self.stiffest.max(rate);
        }
    }
}
