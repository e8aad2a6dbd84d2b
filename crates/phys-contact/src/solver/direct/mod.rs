//! The direct solve, for islands that Gauss-Seidel is slow on: tall stacks, and heavy things on light ones.
//!
//! The contacts leave their lanes as [`Patch`]es, and come back with new impulses.

mod contact;
mod newton;
mod order;
mod patch;

use glam::Vec3;
use rayon::prelude::*;

pub(super) use self::patch::{Patch, Source};
use self::{
    contact::{Contact, Spatial},
    newton::{Newton, Node, spread},
    order::Ordering,
};
use super::{convergence::Progress, law::LONGEST_PUSH};
use crate::{bodies::Bodies, pairs::WORLD, scratch::PerThread, solver_body::SolverBody};

/// An island is narrow while a factorisation takes at most this many products of blocks for each body.
const WORK_PER_BODY: usize = 100;

type Patches = [(Patch, usize)];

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
    /// What those islands' bodies gain: velocity, and spin times radius.
    gains: Vec<(u32, [Vec3; 2])>,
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

    /// Finds the impulses of the islands that are narrow enough, and tells those so.
    pub(super) fn solve(
        &mut self,
        store: &Bodies,
        bodies: &mut [SolverBody],
        islands: &mut [Progress],
    ) {
        self.for_each_island(store, &|room, patches| {
            let island = &islands[patches[0].0.island as usize];
            room.load(patches, island.order.heaviest, store, bodies);
            room.solve(patches, island.speeds().map(f64::from));
        });
        self.patches.par_sort_unstable_by_key(|&(_, place)| place);
        for room in self.rooms.iter_mut() {
            for (island, has_converged) in room.solved.drain(..) {
                islands[island as usize].restart(has_converged);
            }
            for (slot, [velocity, rim]) in room.gains.drain(..) {
                let body = &mut bodies[slot as usize];
                body.linear.set_vector(body.linear.vector() + velocity);
                body.angular.set_vector(body.angular.vector() + rim);
                body.is_held = true;
            }
        }
    }

    /// Moves their bodies out of their overlaps. The patches' biases must be distances.
    pub(super) fn separate(&mut self, store: &Bodies, bodies: &mut [SolverBody]) {
        self.for_each_island(store, &|room, patches| {
            patches.iter_mut().for_each(|(patch, _)| *patch = patch.unloaded());
            let deepest =
                -patches.iter().flat_map(|(patch, _)| patch.biases).flatten().fold(0.0, f32::min);
            let known = room.gains.len();
            room.load(patches, 1.0, store, &[]);
            room.solve(patches, [deepest.into(); 2]);
            // A wedge or a long stack magnifies the move, and the contacts do not reach that far.
            let reach = |&(slot, [shift, turn]): &(u32, [Vec3; 2])| {
                (shift.length() + turn.length())
                    / (LONGEST_PUSH * store.solid(slot).shape.inner_radius() as f32)
            };
            let excess = room.gains[known..].iter().map(reach).fold(1.0, f32::max);
            room.gains[known..]
                .iter_mut()
                .for_each(|(_, gain)| *gain = gain.map(|part| part / excess));
        });
        for room in self.rooms.iter_mut() {
            room.solved.clear();
            for (slot, [shift, turn]) in room.gains.drain(..) {
                let body = &mut bodies[slot as usize];
                body.place.set_vector(body.place.vector() + shift);
                body.turn += turn;
                body.is_held = true;
            }
        }
    }

    /// Visits those that are narrow, with their bodies in order.
    fn for_each_island(
        &mut self,
        store: &Bodies,
        visit: &(dyn Fn(&mut Room, &mut Patches) + Sync),
    ) {
        let _span = tracing::debug_span!("direct", contacts = self.patches.len()).entered();
        self.rooms.fit();
        self.patches.par_sort_unstable_by_key(|(patch, place)| (patch.island, *place));
        self.patches.par_chunk_by_mut(|a, b| a.0.island == b.0.island).for_each(|patches| {
            self.rooms.with(|room| {
                if room.number(patches, store) {
                    visit(room, patches);
                }
            });
        });
    }
}

impl Room {
    /// The `speeds` are those of [`Newton::solve`].
    fn solve(&mut self, patches: &mut Patches, [error, speed]: [f64; 2]) {
        let Self { slots, ordering, newton, wrenches, .. } = self;
        wrenches.clear();
        let has_converged = newton.solve(&ordering.firsts, error, speed, |contacts| {
            wrenches.clear();
            wrenches.resize(slots.len(), Spatial::default());
            for (contact, (patch, _)) in contacts.iter().zip(&mut *patches) {
                spread(contact, contact.store(patch), wrenches);
            }
        });
        if !wrenches.is_empty() {
            self.solved.push((patches[0].0.island, has_converged));
            self.gains.extend(slots.iter().zip(&ordering.ranks).map(|(&slot, &rank)| {
                let node = &newton.nodes[rank as usize];
                let Spatial(velocity, spin) = node.response(wrenches[rank as usize]);
                (slot, [velocity.as_vec3(), (spin * node.radius).as_vec3()])
            }));
        }
    }

    /// Orders the bodies, and tells whether the island is narrow.
    fn number(&mut self, patches: &Patches, store: &Bodies) -> bool {
        let pairs = || patches.iter().map(|(patch, _)| patch.pair);
        self.slots.clear();
        self.slots
            .extend(pairs().flatten().filter(|&slot| slot != WORLD && store.is_dynamic(slot)));
        self.slots.sort_unstable();
        self.slots.dedup();
        let index = |slot: u32| self.slots.binary_search(&slot).ok().map(|index| index as u32);
        self.ordering
            .find(self.slots.len(), pairs().filter_map(|[a, b]| Some([index(a)?, index(b)?])));
        self.ordering.work() <= WORK_PER_BODY * self.slots.len()
    }

    /// Any body that `bodies` lacks is at rest.
    fn load(&mut self, patches: &Patches, heaviest: f32, store: &Bodies, bodies: &[SolverBody]) {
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
            Some(Spatial(
                body.linear.vector().as_dvec3(),
                body.angular.vector().as_dvec3() / store.radius(slot),
            ))
        };
        newton.contacts.clear();
        newton.contacts.extend(patches.iter().map(|(patch, _)| {
            let nodes = patch
                .pair
                .map(|slot| Some(ordering.ranks[slots.binary_search(&slot).ok()?] as usize));
            let inverse_mass: f64 =
                nodes.iter().flatten().map(|&node| 1.0 / newton.nodes[node].mass).sum();
            let motions = patch.pair.map(|slot| motion(slot).unwrap_or_default());
            Contact::new(patch, nodes, motions, 1.0 / inverse_mass, heaviest)
        }));
    }
}
