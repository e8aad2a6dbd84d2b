//! The surface of a jelly from a mesh, and its ties to the lattice that fills it.
//!
//! The slots come in this order: the lattice's nodes, the vertices that are in no face, the other
//! vertices, and hidden points that divide large faces. The last two are the *surface*. Each of
//! those has a mass, and a *tie* holds it at its place in a cell. Only the surface touches things.

mod edits;
mod springs;

use glam::DVec3;

pub(crate) use self::{edits::Edits, springs::TieSprings};
use crate::{Deformable, Method, linear::buckets::Buckets};

/// A weighted mean of slots.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blend<const N: usize> {
    pub(crate) slots: [u32; N],
    pub(crate) weights: [f64; N],
}

impl<const N: usize> Blend<N> {
    #[inline(always)]
    pub(crate) fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        self.slots.iter().map(|&slot| slot as usize).zip(self.weights)
    }

    /// The mean of `vector`, less `origin`. Offsets keep their precision far from the world's origin.
    #[inline(always)]
    pub(crate) fn offset(&self, origin: DVec3, vector: impl Fn(usize) -> DVec3) -> DVec3 {
        self.terms().map(|(slot, weight)| (vector(slot) - origin) * weight).sum()
    }
}

/// A tie's hold on a node of the lattice.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hold {
    pub(crate) tie: u32,
    pub(crate) weight: f64,
}

#[derive(Debug)]
pub(crate) struct Embedding {
    /// The first slot of the surface.
    pub(crate) first: usize,
    /// For each slot of the surface, its place among the corners of its cell.
    pub(crate) ties: Vec<Blend<8>>,
    /// For each slot before the surface.
    pub(crate) holds: Buckets<Hold>,
    /// For each hidden slot of the surface, its place among the corners of its face.
    parents: Vec<Blend<3>>,
    /// For each vertex of the surface, the places in `parents` that name it.
    children: Buckets<u32>,
    /// Of each tie with the implicit solver, in N/m.
    pub(crate) stiffness: f64,
}

impl Embedding {
    pub(crate) fn new(
        first: usize,
        ties: Vec<Blend<8>>,
        parents: Vec<Blend<3>>,
        stiffness: f64,
    ) -> Self {
        let holds = Buckets::sort(first, || {
            (0..).zip(&ties).flat_map(|(tie, blend)| {
                let terms = blend.terms().filter(|&(_, weight)| weight != 0.0);
                terms.map(move |(node, weight)| (node, Hold { tie, weight }))
            })
        });
        let children = Buckets::sort(ties.len() - parents.len(), || {
            (0..).zip(&parents).flat_map(|(child, blend)| {
                let terms = blend.terms().filter(|&(_, weight)| weight != 0.0);
                terms.map(move |(slot, _)| (slot - first, child))
            })
        });
        Self { first, ties, holds, parents, children, stiffness }
    }

    /// From a tie's slot to its place in its cell, with `vector` at each slot.
    #[inline(always)]
    pub(crate) fn gap(&self, tie: usize, vector: impl Fn(usize) -> DVec3) -> DVec3 {
        self.ties[tie].offset(vector(self.first + tie), vector)
    }

    /// The force on a slot, when each tie pulls on its own slot by its `pulls`.
    #[inline(always)]
    pub(crate) fn force(&self, slot: usize, pulls: &[DVec3]) -> DVec3 {
        match slot.checked_sub(self.first) {
            Some(tie) => pulls[tie],
            None => self
                .holds
                .get(slot)
                .iter()
                .map(|hold| pulls[hold.tie as usize] * -hold.weight)
                .sum(),
        }
    }
}

impl Deformable {
    /// With relaxation the ties are constraints, which hold no energy.
    pub(crate) fn tie_energy(&self) -> f64 {
        let Some(embedding) = &self.pattern.embedding else { return 0.0 };
        let squares = (0..embedding.ties.len())
            .map(|tie| embedding.gap(tie, |slot| self.positions[slot]).length_squared());
        match self.handling.method {
            Method::Relaxation => 0.0,
            Method::Implicit => 0.5 * embedding.stiffness * squares.sum::<f64>(),
            Method::Explicit => {
                let mut springs = TieSprings::default();
                springs.load(&self.pattern, &self.inverse_masses);
                let sum: f64 =
                    squares.zip(&springs.masses).map(|(square, mass)| square * mass).sum();
                0.5 * self.pattern.tie_rate() * sum
            }
        }
    }
}
