//! The direct solve, for islands that Gauss-Seidel is slow on: tall stacks, and heavy things on light ones.
//!
//! The contacts leave their lanes as [`Patch`]es, and come back with new impulses.

mod contact;
mod newton;
mod order;
mod patch;

use rayon::prelude::*;

pub(super) use self::patch::{Patch, Source};
use self::{
    contact::{Contact, Spatial},
    newton::{Newton, Node, spread},
    order::Ordering,
};
use super::convergence::Progress;
use crate::{
    bodies::Bodies,
    pairs::WORLD,
    scratch::PerThread,
    solver_body::SolverBody,
};

/// An island is narrow while a factorisation takes at most this many products of blocks for each body.
const WORK_PER_BODY: usize = 100;

#[derive(Debug, Default)]
pub(super) struct Direct {
    /// Each with its place among those that were added.
    patches: Vec<(Patch, usize)>,
    rooms: PerThread<Room>,
}

#[derive(Debug, Default)]
struct Room {
    /// Those of the dynamic bodies, in order.
    slots: Vec<u32>,
    ordering: Ordering,
    newton: Newton,
    /// By node: the change in what contact gives it.
    wrenches: Vec<Spatial>,
    /// Each island that has been solved, and whether it converged.
    solved: Vec<(u32, bool)>,
    /// What those islands' bodies gain.
    gains: Vec<(u32, Spatial)>,
}

impl Direct {
    pub(super) fn clear(&mut self) {
        self.patches.clear();
    }

    pub(super) fn add(&mut self, patches: &[Patch]) {
        let known = self.patches.len();
        self.patches.extend(patches.iter().copied().zip(known..));
    }

    /// In the order that they were added.
    pub(super) fn patches(&self) -> impl Iterator<Item = &Patch> {
        self.patches.iter().map(|(patch, _)| patch)
    }

    /// Solves the islands that are narrow enough, and tells them so.
    pub(super) fn solve(&mut self, store: &Bodies, bodies: &mut [SolverBody], islands: &mut [Progress]) {
        let _span = tracing::debug_span!("direct", contacts = self.patches.len()).entered();
        self.rooms.fit();
        self.patches.par_sort_unstable_by_key(|(patch, place)| (patch.island, *place));
        self.patches.par_chunk_by_mut(|a, b| a.0.island == b.0.island).for_each(|patches| {
            let island = &islands[patches[0].0.island as usize];
            self.rooms.with(|room| room.solve(patches, island, store, bodies));
        });
        self.patches.par_sort_unstable_by_key(|&(_, place)| place);
        for room in self.rooms.iter_mut() {
            for (island, has_converged) in room.solved.drain(..) {
                islands[island as usize].restart(has_converged);
            }
            for (slot, Spatial(velocity, spin)) in room.gains.drain(..) {
                let SolverBody { linear, angular, .. } = &mut bodies[slot as usize];
                linear.set_vector(linear.vector() + velocity.as_vec3());
                angular.set_vector(angular.vector() + (spin * store.radius(slot)).as_vec3());
                bodies[slot as usize].is_held = true;
            }
        }
    }
}

impl Room {
    fn solve(&mut self, patches: &mut [(Patch, usize)], island: &Progress, store: &Bodies, bodies: &[SolverBody]) {
        if !self.number(patches, store) {
            return;
        }
        self.load(patches, island, store, bodies);
        let Self { slots, ordering, newton, wrenches, .. } = self;
        wrenches.clear();
        let [error, speed] = island.speeds().map(f64::from);
        let has_converged = newton.solve(&ordering.firsts, error, speed, |contacts| {
            wrenches.clear();
            wrenches.resize(slots.len(), Spatial::default());
            for (contact, (patch, _)) in contacts.iter().zip(&mut *patches) {
                spread(contact, contact.store(patch), wrenches);
            }
        });
        if !wrenches.is_empty() {
            self.solved.push((patches[0].0.island, has_converged));
            let gain = |rank: usize| newton.nodes[rank].response(wrenches[rank]);
            self.gains.extend(slots.iter().zip(&ordering.ranks).map(|(&slot, &rank)| (slot, gain(rank as usize))));
        }
    }

    /// Orders the bodies, and tells whether the island is narrow.
    fn number(&mut self, patches: &[(Patch, usize)], store: &Bodies) -> bool {
        let pairs = || patches.iter().map(|(patch, _)| patch.pair);
        self.slots.clear();
        self.slots.extend(pairs().flatten().filter(|&slot| slot != WORLD && store.is_dynamic(slot)));
        self.slots.sort_unstable();
        self.slots.dedup();
        let index = |slot: u32| self.slots.binary_search(&slot).ok().map(|index| index as u32);
        self.ordering.find(self.slots.len(), pairs().filter_map(|[a, b]| Some([index(a)?, index(b)?])));
        self.ordering.work() <= WORK_PER_BODY * self.slots.len()
    }

    fn load(&mut self, patches: &[(Patch, usize)], island: &Progress, store: &Bodies, bodies: &[SolverBody]) {
        let Self { slots, ordering, newton, .. } = self;
        newton.nodes.resize(slots.len(), Node::default());
        for (&slot, &rank) in slots.iter().zip(&ordering.ranks) {
            let mass = store.body(slot).mass;
            let inverse_inertia = store.solid(slot).rotor().inverse_inertia();
            newton.nodes[rank as usize] = Node {
                mass,
                inertia: inverse_inertia.inverse() * mass,
                inverse_inertia: inverse_inertia / mass,
                radius: store.radius(slot),
            };
        }
        let motion = |slot: u32| {
            let body = bodies.get(slot as usize)?;
            Some(Spatial(body.linear.vector().as_dvec3(), body.angular.vector().as_dvec3() / store.radius(slot)))
        };
        newton.contacts.clear();
        newton.contacts.extend(patches.iter().map(|(patch, _)| {
            let nodes = patch.pair.map(|slot| Some(ordering.ranks[slots.binary_search(&slot).ok()?] as usize));
            let inverse_mass: f64 = nodes.iter().flatten().map(|&node| 1.0 / newton.nodes[node].mass).sum();
            let motions = patch.pair.map(|slot| motion(slot).unwrap_or_default());
            Contact::new(patch, nodes, motions, 1.0 / inverse_mass, island.order.heaviest)
        }));
    }
}
