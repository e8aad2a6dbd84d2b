//! Holds rods at their lengths by RATTLE, which is symplectic: a pendulum keeps its energy.
//!
//! Before the bodies move, each rod pulls along its starting direction so that it ends at its
//! length. After they move, it cancels their speed along its new direction.

mod linkage;
mod system;

use std::collections::HashMap;

use glam::DVec3;
use phys_core::{InvalidValue, groups::Groups, shared::Support};
use phys_tasks::prelude::*;
use serde::{Deserialize, Serialize};

use self::linkage::Linkage;
pub(crate) use self::linkage::Sharing;
use super::{convergence::Convergence, leap::Leap};
use crate::{
    Rod,
    bodies::{Bodies, Pair},
    schedule::Shared,
    solver_body::SolverBody,
};

/// The fewest linkages that are worth a task.
const CHUNK: usize = 32;

/// The substeps on end for which a linkage has missed its lengths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Misfit {
    /// That of the linkage's first body.
    id: u32,
    substeps: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Rods {
    /// What the linkages were made from.
    copy: Vec<Rod>,
    linkages: Vec<Linkage>,
    /// The linkage of each body that has one, by handle.
    homes: HashMap<u32, usize>,
    /// As the last step left them, in order.
    pub(crate) misfits: Vec<Misfit>,
}

impl Rods {
    /// Readies a step. It sorts `rods` into linkages that share no body, unless they are those of the last.
    pub(crate) fn update(&mut self, rods: &[Rod], store: &Bodies) -> Result<(), InvalidValue> {
        let is_missing = |&body: &usize| {
            u32::try_from(body).ok().and_then(|handle| store.slot(handle)).is_none()
        };
        let ends = rods
            .par_iter()
            .with_min_len(CHUNK * CHUNK)
            .flat_map_iter(|rod| rod.bodies.into_iter().flatten());
        if let Some(body) = ends.find_first(is_missing) {
            return Err(InvalidValue::new("a rod's body", "one of the step's", body));
        }
        if self.copy != rods {
            self.link(rods);
        }
        self.linkages.par_iter_mut().with_min_len(CHUNK).for_each(|linkage| {
            let known = self.misfits.binary_search_by_key(&linkage.id(store), |misfit| misfit.id);
            linkage.misfits = known.map_or(0, |place| self.misfits[place].substeps);
            linkage.shaking = 0.0;
        });
        Ok(())
    }

    fn link(&mut self, rods: &[Rod]) {
        let highest = rods.iter().flat_map(|rod| rod.bodies).flatten().max();
        let mut groups = Groups::new(highest.map_or(0, |body| body + 1));
        for rod in rods {
            if let [Some(a), Some(b)] = rod.bodies {
                groups.join(a, b);
            }
        }
        let (mut linkage_of, mut nodes) = (HashMap::new(), HashMap::new());
        self.linkages.clear();
        self.homes.clear();
        for rod in rods {
            let leader = groups.leader(rod.bodies[0].unwrap_or_default());
            let number = *linkage_of.entry(leader).or_insert_with(|| {
                self.linkages.push(Linkage::default());
                self.linkages.len() - 1
            });
            let linkage = &mut self.linkages[number];
            let handles = rod.bodies.map(|body| body.map(|body| body as u32));
            let ends = handles.map(|handle| {
                *nodes.entry((number, handle)).or_insert_with(|| linkage.add_node(handle))
            });
            linkage.add_rod(rod, ends);
            self.homes.extend(handles.into_iter().flatten().map(|handle| (handle, number)));
        }
        rods.clone_into(&mut self.copy);
    }

    /// Makes the step's misfits the ones that the next starts from.
    pub(crate) fn commit(&mut self, store: &Bodies) {
        let missing = self.linkages.iter().filter(|linkage| linkage.misfits > 0);
        self.misfits.clear();
        self.misfits.extend(
            missing.map(|linkage| Misfit { id: linkage.id(store), substeps: linkage.misfits }),
        );
        self.misfits.sort_unstable();
    }

    /// Readies a collision step, while the bodies are at its start.
    pub(crate) fn begin(&mut self, store: &Bodies, solver_bodies: &mut [SolverBody]) {
        self.run(
            solver_bodies,
            |linkage, _| linkage.begin(store),
            |linkage, shared| linkage.enlist(store, shared),
        );
    }

    pub(crate) fn push(&mut self, store: &Bodies, solver_bodies: &mut [SolverBody], h: f64) {
        self.run(solver_bodies, |linkage, bodies| linkage.push(store, bodies, h), Linkage::store);
    }

    pub(crate) fn arrive(&mut self, store: &Bodies, solver_bodies: &mut [SolverBody]) {
        self.run(solver_bodies, |linkage, bodies| linkage.arrive(store, bodies), Linkage::store);
    }

    /// The rods' part in a pass over the contacts. They undo what it has done to their stretching.
    pub(super) fn hold(
        &mut self,
        store: &Bodies,
        solver_bodies: &mut [SolverBody],
        leap: Leap,
        all: &mut Convergence,
    ) {
        let hold = |linkage: &mut Linkage, bodies: &[SolverBody]| {
            let factor = linkage.slots().next().and_then(|slot| all.factor(slot));
            linkage.change = factor.map(|factor| linkage.hold(store, bodies, leap, factor));
        };
        self.run(solver_bodies, hold, |linkage, shared| {
            if linkage.change.is_some() {
                linkage.store(shared);
            }
        });
        for linkage in &self.linkages {
            linkage.slots().zip(linkage.change).for_each(|(slot, norms)| all.add(slot, norms));
        }
    }

    /// Visits pairs that join the dynamic bodies of each linkage.
    pub(super) fn for_each_link(&self, visit: &(dyn Fn(Pair) + Sync)) {
        self.linkages.par_iter().with_min_len(8 * CHUNK).for_each(|linkage| {
            linkage.slots().zip(linkage.slots().skip(1)).for_each(|pair| visit(pair.into()));
        });
    }

    /// Visits each rod as a support, with the slots of its ends in place of its bodies.
    pub(super) fn for_each_support(&self, visit: &mut dyn FnMut([Option<u32>; 2], Support)) {
        for (number, linkage) in (0..).zip(&self.linkages) {
            for (rod, (slots, support)) in (0..).zip(linkage.supports()) {
                visit(slots, Support { key: [number, rod, u32::MAX], ..support });
            }
        }
    }

    fn run(
        &mut self,
        solver_bodies: &mut [SolverBody],
        solve: impl Fn(&mut Linkage, &[SolverBody]) + Sync,
        write: impl Fn(&mut Linkage, &Shared) + Sync,
    ) {
        if self.linkages.is_empty() {
            return;
        }
        let _span = tracing::debug_span!("rods", rods = self.copy.len()).entered();
        self.linkages
            .par_iter_mut()
            .with_min_len(CHUNK)
            .for_each(|linkage| solve(linkage, solver_bodies));
        let shared = Shared::new(solver_bodies);
        self.linkages
            .par_iter_mut()
            .with_min_len(8 * CHUNK)
            .for_each(|linkage| write(linkage, &shared));
    }

    /// How many linkages there are.
    pub(crate) fn count(&self) -> usize {
        self.linkages.len()
    }

    /// The linkage that holds the body in `slot`.
    pub(crate) fn linkage_of(&self, slot: u32, store: &Bodies) -> Option<usize> {
        self.homes.get(&store.tag(slot).handle).copied()
    }

    /// Replaces the `gains` of velocity and spin of one or two slots by those of all the bodies
    /// that rods join to them.
    pub(crate) fn share(
        &self,
        gains: &mut Vec<(u32, [DVec3; 2])>,
        store: &Bodies,
        room: &mut Sharing,
    ) {
        let struck = std::mem::take(gains);
        let homes: Vec<_> = struck.iter().map(|gain| self.linkage_of(gain.0, store)).collect();
        for (place, &home) in homes.iter().enumerate() {
            match home {
                None => gains.push(struck[place]),
                Some(linkage) if !homes[..place].contains(&home) => {
                    self.linkages[linkage].share(&struck, gains, room)
                }
                Some(_) => {}
            }
        }
    }

    /// The highest frequency at which tension has shaken a body in this step.
    pub(crate) fn frequency(&self) -> f64 {
        self.linkages.iter().map(|linkage| linkage.shaking).fold(0.0, f64::max).sqrt()
    }

    /// The handle of a body whose rod cannot reach its length.
    pub(crate) fn misfit(&self) -> Option<u32> {
        self.linkages.iter().find_map(Linkage::misfit)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.linkages.is_empty()
    }
}
