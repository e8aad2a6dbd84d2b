//! What never changes about a deformable.

use std::sync::{Arc, OnceLock};

use glam::DVec3;

use crate::{
    Method, embedding::Embedding, fabric::Fabric, gas::Chamber, linear::multigrid::Structure,
    patches::Patches, recipe::Recipe,
};

/// What cannot stretch does so by this share at the top, when it hangs by its own weight.
pub(crate) const RIGID_STRAIN: f64 = 0.002;

/// With forces, a surface's ties have this share of the bound on the squared frequency.
pub(crate) const TIES_SHARE: f64 = 0.4;

/// An implicit rope is this much firmer. Unlike cloth's, its solve costs no more for that.
const IMPLICIT_ROPE: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Rope,
    Cloth,
    Jelly,
}

#[derive(Debug)]
pub(crate) struct Pattern {
    #[cfg_attr(not(feature = "stored"), expect(dead_code, reason = "only checkpoints read it"))]
    pub(crate) recipe: Recipe,
    pub(crate) kind: Kind,
    pub(crate) slots: Vec<u32>,
    pub(crate) rest: Vec<DVec3>,
    pub(crate) masses: Vec<f64>,
    pub(crate) fabric: Fabric,
    pub(crate) structure: Structure,
    /// The gas in each shell of a closed cloth.
    pub(crate) chambers: Vec<Arc<Chamber>>,
    /// Only a jelly from a mesh has one.
    pub(crate) embedding: Option<Arc<Embedding>>,
    pub(crate) triangles: Vec<[u32; 3]>,
    /// The surface, by slot. A rope's segments repeat their last corner.
    pub(crate) faces: Vec<[u32; 3]>,
    /// The slots on it.
    pub(crate) skin: Vec<u32>,
    pub(crate) patches: OnceLock<Patches>,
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
    /// What its faces enclose, with its slots at `points`. The sign is that of their winding.
    pub(crate) fn volume(&self, points: &[DVec3]) -> f64 {
        let corners = |face: &[u32; 3]| face.map(|slot| points[slot as usize] - points[0]);
        self.faces.iter().map(corners).map(|[a, b, c]| a.cross(b).dot(c)).sum::<f64>() / 6.0
    }

    pub(crate) fn patches(&self) -> &Patches {
        self.patches.get_or_init(|| Patches::of(&self.rest, &self.faces, self.kind == Kind::Rope))
    }

    pub(crate) fn is_clamped(&self) -> bool {
        self.kind == Kind::Rope && self.masses[0] == 0.0
    }

    /// The slots before this one touch nothing. They are a lattice, which sticks out of its surface.
    pub(crate) fn first_touching(&self) -> usize {
        self.embedding.as_ref().map_or(0, |embedding| embedding.first)
    }

    /// With forces, the stiffness of a tie over its reduced mass.
    pub(crate) fn tie_rate(&self) -> f64 {
        TIES_SHARE * self.fastest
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
