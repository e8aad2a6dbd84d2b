//! Keeps a spring network in step with the world's spring components.

use std::sync::Arc;

use hecs::World;
use phys_lanes::prefetch;
use phys_springs::{End, Link, Network};
use rayon::prelude::*;

use super::{CHUNK, PerArchetype, Roster};
use crate::{Spring, StepError, error::network_fault};

#[derive(Debug, Default)]
pub(crate) struct Springs {
    /// The components and the bodies that the network was built from.
    copy: Vec<Spring>,
    roster: Arc<Roster>,
    network: Network,
    loose: usize,
    /// How often the network has been built.
    builds: u64,
}

impl Springs {
    /// `None` if no spring acts.
    pub(crate) fn network(&self) -> Option<&Network> {
        (self.copy.len() > self.loose).then_some(&self.network)
    }

    pub(crate) fn builds(&self) -> u64 {
        self.builds
    }

    pub(crate) fn loose(&self) -> usize {
        self.loose
    }

    pub(crate) fn update(&mut self, world: &World, roster: &Arc<Roster>) -> Result<(), StepError> {
        let guards: PerArchetype<_> =
            world.archetypes().filter_map(|archetype| archetype.get::<&Spring>()).collect();
        let columns: PerArchetype<&[Spring]> = guards.iter().map(|guard| &**guard).collect();
        if Arc::ptr_eq(&self.roster, roster) && self.is_copy_of(&columns) {
            return Ok(());
        }
        let builds = self.builds + 1;
        *self = Self { builds, ..Self::default() };
        let copy = columns.concat();
        let (network, linked) =
            if copy.is_empty() { Default::default() } else { build(&copy, roster)? };
        *self =
            Self { loose: copy.len() - linked, copy, roster: Arc::clone(roster), network, builds };
        Ok(())
    }

    fn is_copy_of(&self, columns: &[&[Spring]]) -> bool {
        let mut rest = &self.copy[..];
        let same = columns.iter().all(|column| {
            let own = rest.split_off(..column.len());
            own.is_some_and(|own| {
                own.par_chunks(CHUNK)
                    .zip(column.par_chunks(CHUNK))
                    .all(|(own, theirs)| are_equal(own, theirs))
            })
        });
        same && rest.is_empty()
    }
}

fn are_equal(own: &[Spring], theirs: &[Spring]) -> bool {
    const AHEAD: usize = 32;
    (0..own.len()).all(|index| {
        prefetch(own, index + AHEAD);
        prefetch(theirs, index + AHEAD);
        own[index] == theirs[index]
    })
}

/// Also returns how many of `springs` have both their bodies.
fn build(springs: &[Spring], roster: &Roster) -> Result<(Network, usize), StepError> {
    let index_of = roster.by_entity();
    let resolve = |spring| {
        let (a, b) = Spring::bodies(spring);
        Some((index_of(a)?, if let Some(b) = b { Some(index_of(b)?) } else { None }, spring))
    };

    // Sorted by content, the springs give the same sums wherever hecs keeps them.
    let mut linked: Vec<_> = springs.par_iter().filter_map(resolve).collect();
    linked.par_sort_unstable_by(|x, y| {
        (x.0, x.1).cmp(&(y.0, y.1)).then_with(|| content(x.2).cmp(&content(y.2)))
    });
    let links = linked.iter().map(|&(a, b, spring)| {
        let [anchor_a, anchor_b] = spring.anchors();
        let far_end = b.map_or(End::world(anchor_b), |b| End::anchored(b as usize, anchor_b));
        Link::new(End::anchored(a as usize, anchor_a), far_end, spring.law())
    });
    Ok((Network::new(roster.bodies.len(), links).map_err(network_fault)?, linked.len()))
}

fn content(spring: &Spring) -> [[u64; 3]; 3] {
    let (law, [a, b]) = (spring.law(), spring.anchors());
    [[law.stiffness(), law.damping(), law.rest_length()], a.to_array(), b.to_array()]
        .map(|row| row.map(f64::to_bits))
}
