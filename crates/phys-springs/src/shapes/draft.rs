//! Works out a deformable's pattern from its elements.

use std::sync::{Arc, OnceLock};

use glam::DVec3;
use phys_collide::Triangle;
use phys_core::laws::GRAVITY;

use crate::{
    Deformable,
    embedding::Embedding,
    fabric::{Elements, Fabric, Inspector, cell::CRUSH_STIFFNESS, laws::Law, strain_at},
    gas::Chamber,
    linear::multigrid::Structure,
    pattern::{Kind, Pattern, RIGID_STRAIN, TIES_SHARE},
    recipe::Recipe,
};

/// What lies within a surface, besides its own points.
pub(super) enum Filling {
    None,
    Gas(Vec<Chamber>),
    /// `faces` are the surface by slot, which is finer than the triangles.
    Lattice {
        embedding: Embedding,
        faces: Vec<[u32; 3]>,
    },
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
    pub(super) filling: Filling,
}

impl Draft {
    pub(super) fn finish(self, recipe: Recipe, thickness: f64) -> Deformable {
        let Self {
            kind,
            slots,
            rest,
            masses,
            elements,
            structure,
            triangles,
            spacing,
            length,
            filling,
        } = self;
        let fabric = Fabric::new(elements, rest.len());
        let (mut chambers, mut embedding) = (Vec::new(), None);
        let mut faces: Vec<_> = match kind {
            Kind::Rope => slots.windows(2).map(|ends| [ends[0], ends[1], ends[1]]).collect(),
            _ => {
                triangles.iter().map(|corners| corners.map(|point| slots[point as usize])).collect()
            }
        };
        match filling {
            Filling::None => {}
            Filling::Gas(gas) => chambers.extend(gas.into_iter().map(Arc::new)),
            Filling::Lattice { embedding: ties, faces: finer } => {
                embedding = Some(Arc::new(ties));
                faces = finer;
            }
        }
        let mut is_outside = vec![false; rest.len()];
        faces.as_flattened().iter().for_each(|&slot| is_outside[slot as usize] = true);
        let skin = (0..rest.len() as u32).filter(|&slot| is_outside[slot as usize]).collect();

        let sails = faces.iter().filter(|_| kind == Kind::Cloth);
        let area = sails.map(|&corners| area(&rest, corners)).sum();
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
        match kind {
            Kind::Jelly => frequencies.add_cells(&fabric),
            _ => fabric.inspect(&mut frequencies),
        }
        let Frequencies { sums, stiffest, is_inextensible, .. } = frequencies;
        let mut fastest = sums.into_iter().fold(0.0, f64::max);
        if embedding.is_some() {
            fastest /= 1.0 - TIES_SHARE;
        }
        let pattern = Pattern {
            recipe,
            kind,
            slots,
            rest,
            masses,
            fabric,
            structure,
            chambers,
            embedding,
            triangles,
            faces,
            skin,
            patches: OnceLock::new(),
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

impl Frequencies<'_> {
    /// A cell has many strains, and so no one gradient at rest.
    fn add_cells(&mut self, fabric: &Fabric) {
        for (cell, slots) in fabric.cells() {
            let inverse_masses = slots.map(|slot| 1.0 / self.masses[slot as usize]);
            let mean = inverse_masses.iter().sum::<f64>() / 8.0;
            self.stiffest = self.stiffest.max(cell.stiffness(0.0) * mean);
            // Forces must stay stable in a crushed cell too, whose faces have shrunk.
            let crushed = cell.stiffness(CRUSH_STIFFNESS / 3.0);
            for (slot, inverse_mass) in slots.into_iter().zip(inverse_masses) {
                self.sums[slot as usize] += crushed * inverse_mass;
            }
        }
    }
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

pub(super) fn area(points: &[DVec3], corners: [u32; 3]) -> f64 {
    Triangle::new(corners.map(|corner| points[corner as usize]))
        .map_or(0.0, |triangle| triangle.area())
}
