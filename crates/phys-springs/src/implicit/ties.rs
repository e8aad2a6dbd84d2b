//! The ties of a jelly's surface to its lattice: stiff springs of no length, whose energy is quadratic.

use std::sync::Arc;

use glam::{DMat3, DVec3};
use phys_tasks::prelude::*;

use super::elements::{CHUNK, Family, Firmness, Pose};
use crate::{
    embedding::Embedding,
    linear::{sparse::Accumulator, vectors::dot},
};

pub(super) struct Ties {
    embedding: Arc<Embedding>,
    /// At the start of the step, and at the last strain.
    start_gaps: Vec<DVec3>,
    gaps: Vec<DVec3>,
}

impl Ties {
    pub(super) fn new(embedding: &Arc<Embedding>) -> Self {
        Self { embedding: Arc::clone(embedding), start_gaps: Vec::new(), gaps: Vec::new() }
    }
}

impl Family for Ties {
    fn begin(&mut self, starts: &[DVec3], _: f64, _: Firmness, _: f64) {
        let ties = (0..self.embedding.ties.len()).into_par_iter().with_min_len(CHUNK);
        ties.map(|tie| self.embedding.gap(tie, |node| starts[node]))
            .collect_into_vec(&mut self.start_gaps);
    }

    fn strain(&mut self, pose: Pose) -> f64 {
        let ties = self.start_gaps.par_iter().enumerate().with_min_len(CHUNK);
        ties.map(|(tie, start)| start + self.embedding.gap(tie, |node| pose.moves[node]))
            .collect_into_vec(&mut self.gaps);
        0.5 * self.embedding.stiffness * dot(&self.gaps, &self.gaps)
    }

    fn gradient(&self, node: usize) -> DVec3 {
        self.embedding.force(node, &self.gaps) * -self.embedding.stiffness
    }

    fn add_row(&self, node: usize, first: usize, is_free: &[bool], sums: &mut Accumulator) {
        let embedding = &*self.embedding;
        let mut add_tie = |tie: usize, own_weight: f64| {
            let terms = embedding.ties[tie].terms().chain([(embedding.first + tie, -1.0)]);
            for (other, weight) in terms.filter(|term| term.1 != 0.0 && is_free[first + term.0]) {
                let entry = embedding.stiffness * own_weight * weight;
                sums.add(first + other, DMat3::from_diagonal(DVec3::splat(entry)));
            }
        };
        match node.checked_sub(embedding.first) {
            Some(tie) => add_tie(tie, -1.0),
            None => {
                let holds = embedding.holds.get(node).iter();
                holds.for_each(|hold| add_tie(hold.tie as usize, hold.weight));
            }
        }
    }
}
