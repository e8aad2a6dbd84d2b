//! The ties with relaxation and with the explicit solver.
//!
//! A fine mesh has hundreds of light ties in a cell. They all act at once, and each gets a share of
//! the mass of its nodes (Tonge and others, "Mass Splitting", 2012). Its stiffness is in proportion to
//! the reduced mass that it then has, so no number of ties and no slot, however light, rings faster.

use glam::DVec3;
use phys_tasks::prelude::*;

use super::Embedding;
use crate::{fabric::columns::Columns, pattern::Pattern};

const CHUNK: usize = 1024;

#[derive(Default)]
pub(crate) struct TieSprings {
    /// The reduced mass of each tie.
    pub(super) masses: Vec<f64>,
    pulls: Vec<DVec3>,
    /// For each slot before the surface, a sum over its ties.
    node_sums: Vec<f64>,
}

impl TieSprings {
    /// Starts a step.
    pub(crate) fn load(&mut self, pattern: &Pattern, inverse_masses: &[f64]) {
        let Some(embedding) = &pattern.embedding else { return };
        let Self { masses: claims, node_sums, .. } = self;
        let (own_masses, own_inverses) =
            (&pattern.masses[embedding.first..], &inverse_masses[embedding.first..]);
        let around = |node: usize, value: &dyn Fn(usize) -> f64| -> f64 {
            let holds = embedding.holds.get(node).iter();
            holds.map(|hold| hold.weight.abs() * value(hold.tie as usize)).sum()
        };
        let mean = |tie: usize, values: &[f64]| -> f64 {
            embedding.ties[tie].terms().map(|(node, weight)| weight.abs() * values[node]).sum()
        };

        // A tie claims by its slot's mass. Pins bear whole loads, so those about a node together
        // claim as much as all its ties do.
        own_masses.clone_into(claims);
        if own_inverses.contains(&0.0) {
            let pinned = |tie: usize| if own_inverses[tie] == 0.0 { own_masses[tie] } else { 0.0 };
            node_sums.clear();
            node_sums.extend((0..embedding.first).map(|node| {
                around(node, &pinned) / around(node, &|tie| own_masses[tie]).max(f64::MIN_POSITIVE)
            }));
            for tie in (0..claims.len()).filter(|&tie| own_inverses[tie] == 0.0) {
                claims[tie] /= mean(tie, node_sums);
            }
        }
        node_sums.clear();
        node_sums.extend(
            (0..embedding.first)
                .map(|node| inverse_masses[node] * around(node, &|tie| claims[tie])),
        );
        for (tie, claim) in claims.iter_mut().enumerate() {
            *claim = 1.0 / (own_inverses[tie] + mean(tie, node_sums) / *claim);
        }
    }

    fn find_pulls(&mut self, gap: impl Fn(usize) -> DVec3 + Sync) {
        let masses = self.masses.par_iter().enumerate().with_min_len(CHUNK);
        masses.map(|(tie, &mass)| gap(tie) * mass).collect_into_vec(&mut self.pulls);
    }

    /// Adds to each of `vectors` the force of the pulls on its slot, times its `factor`.
    fn spread(
        &self,
        embedding: &Embedding,
        vectors: &mut Columns,
        factor: impl Fn(usize) -> f64 + Sync,
    ) {
        vectors.chunks(0, CHUNK).enumerate().for_each(|(chunk, mut vectors)| {
            for place in 0..vectors.0[0].len() {
                let slot = chunk * CHUNK + place;
                vectors.add(place, embedding.force(slot, &self.pulls) * factor(slot));
            }
        });
    }

    /// Closes the gaps.
    pub(crate) fn relax(
        &mut self,
        pattern: &Pattern,
        positions: &mut Columns,
        inverse_masses: &[f64],
    ) {
        let Some(embedding) = &pattern.embedding else { return };
        self.find_pulls(|tie| embedding.gap(tie, |slot| positions.get(slot)));
        self.spread(embedding, positions, |slot| inverse_masses[slot]);
    }

    /// Adds their forces.
    pub(crate) fn pull(
        &mut self,
        pattern: &Pattern,
        [positions, velocities]: [&Columns; 2],
        damping_time: f64,
        forces: &mut Columns,
    ) {
        let Some(embedding) = &pattern.embedding else { return };
        let damped = |slot: usize| positions.get(slot) + velocities.get(slot) * damping_time;
        self.find_pulls(|tie| embedding.gap(tie, damped));
        let rate = pattern.tie_rate();
        self.spread(embedding, forces, |_| rate);
    }
}
