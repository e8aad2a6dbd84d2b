//! Holds rods at their lengths by RATTLE, which is symplectic: a pendulum keeps its energy.
//!
//! Before the bodies move, each rod pulls along its starting direction so that it ends at its
//! length. After they move, it cancels their speed along its new direction.

mod linkage;
mod system;

use std::collections::HashMap;

use glam::DVec3;
use phys_core::{InvalidValue, groups::Groups};
use rayon::prelude::*;

use self::linkage::Linkage;
use crate::{
    Rod,
    bodies::{Bodies, SolverBody},
    rod::Tether,
};

/// The fewest frames that are worth a task.
const CHUNK: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Rods {
    /// What the frames were made from.
    copy: Vec<Rod>,
    /// By index. Empty if there are no rods.
    pub(crate) tethers: Vec<Tether>,
    linkages: Vec<Linkage>,
    /// The frame of each body that has one, by index.
    homes: HashMap<usize, usize>,
    /// What the first frames to be made start from.
    misfits: Vec<u32>,
}

impl Rods {
    pub(crate) fn with_misfits(misfits: Vec<u32>) -> Self {
        Self { misfits, ..Self::default() }
    }

    pub(crate) fn misfits(&self) -> Vec<u32> {
        self.linkages
            .iter()
            .map(|linkage| linkage.misfits)
            .chain(self.misfits.iter().copied())
            .collect()
    }

    /// Sorts `rods` into frames that share no body, unless they are those of the last step.
    pub(crate) fn update(&mut self, rods: &[Rod], body_count: usize) -> Result<(), InvalidValue> {
        if self.copy == rods && (rods.is_empty() || self.tethers.len() == body_count) {
            return Ok(());
        }
        let misfits = std::mem::take(self).misfits;
        if rods.is_empty() {
            return Ok(());
        }
        let (mut tethers, mut groups) = (vec![Tether::None; body_count], Groups::new(body_count));
        for rod in rods {
            for (body, anchor) in rod.bodies.into_iter().zip(rod.anchors) {
                let Some(body) = body else { continue };
                let missing =
                    || InvalidValue::new("a rod's body", format!("below {body_count}"), body);
                let tether = tethers.get_mut(body).ok_or_else(missing)?;
                *tether = (*tether).max(if anchor == DVec3::ZERO {
                    Tether::Centre
                } else {
                    Tether::OffCentre
                });
            }
            if let [Some(a), Some(b)] = rod.bodies {
                groups.join(a, b);
            }
        }
        let (mut linkages, mut linkage_of, mut nodes) =
            (Vec::<Linkage>::new(), HashMap::new(), HashMap::new());
        for rod in rods {
            let leader = groups.leader(rod.bodies[0].unwrap_or_default());
            let linkage = *linkage_of.entry(leader).or_insert_with(|| {
                linkages.push(Linkage::default());
                linkages.len() - 1
            });
            let linkage = &mut linkages[linkage];
            let ends = rod
                .bodies
                .map(|body| *nodes.entry((leader, body)).or_insert_with(|| linkage.add_node(body)));
            linkage.add_rod(rod, ends);
        }
        let homes = nodes
            .into_keys()
            .filter_map(|(leader, body)| Some((body?, linkage_of[&leader])))
            .collect();
        linkages.iter_mut().zip(misfits).for_each(|(linkage, misfits)| linkage.misfits = misfits);
        *self = Self { copy: rods.to_vec(), tethers, linkages, homes, misfits: Vec::new() };
        Ok(())
    }

    /// Readies a collision step, while the bodies are at its start.
    pub(crate) fn begin(&mut self, store: &Bodies) {
        self.linkages.par_iter_mut().with_min_len(CHUNK).for_each(|linkage| linkage.begin(store));
    }

    pub(crate) fn push(&mut self, store: &Bodies, solver_bodies: &mut [SolverBody], h: f64) {
        self.run(solver_bodies, |linkage, solver_bodies| linkage.push(store, solver_bodies, h));
    }

    pub(crate) fn arrive(&mut self, store: &Bodies, solver_bodies: &mut [SolverBody]) {
        self.run(solver_bodies, |linkage, solver_bodies| linkage.arrive(store, solver_bodies));
    }

    /// Replaces the `gains` of velocity and spin of one or two slots by those of all the bodies
    /// that rods join to them.
    pub(crate) fn share(&mut self, gains: &mut Vec<(usize, [DVec3; 2])>, order: &[u32]) {
        let struck = std::mem::take(gains);
        let homes: Vec<_> =
            struck.iter().map(|gain| self.homes.get(&(order[gain.0] as usize)).copied()).collect();
        for (place, &home) in homes.iter().enumerate() {
            match home {
                None => gains.push(struck[place]),
                Some(linkage) if !homes[..place].contains(&home) => {
                    self.linkages[linkage].share(&struck, gains)
                }
                Some(_) => {}
            }
        }
    }

    /// The highest frequency at which tension has shaken a body since the last call.
    pub(crate) fn take_frequency(&mut self) -> f64 {
        self.linkages
            .iter_mut()
            .map(|linkage| std::mem::take(&mut linkage.shaking))
            .fold(0.0, f64::max)
            .sqrt()
    }

    /// A body of a rod that cannot reach its length.
    pub(crate) fn misfit(&self) -> Option<usize> {
        self.linkages.iter().find_map(Linkage::misfit)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.linkages.is_empty()
    }

    pub(crate) fn relax(&mut self, store: &Bodies, solver_bodies: &mut [SolverBody]) {
        self.run(solver_bodies, |linkage, solver_bodies| linkage.relax(store, solver_bodies));
    }

    fn run(
        &mut self,
        solver_bodies: &mut [SolverBody],
        solve: impl Fn(&mut Linkage, &[SolverBody]) + Sync,
    ) {
        if self.linkages.is_empty() {
            return;
        }
        let _span = tracing::debug_span!("rods", rods = self.copy.len()).entered();
        self.linkages
            .par_iter_mut()
            .with_min_len(CHUNK)
            .for_each(|linkage| solve(linkage, solver_bodies));
        self.linkages.iter_mut().for_each(|linkage| linkage.store(solver_bodies));
    }
}
