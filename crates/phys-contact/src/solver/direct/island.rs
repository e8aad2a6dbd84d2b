//! Turns one island's patches into a system of equations, and its solution into what the bodies gain.

use glam::Vec3;

use super::{
    contact::Contact,
    hot_spots::hot_spots,
    newton::{Newton, Node, spread},
    order::Ordering,
    patch::Patch,
    spatial::Spatial,
};
use crate::{
    bodies::Bodies,
    pairs::WORLD,
    solver::{law::LONGEST_PUSH, progress::Progress, tally::Order},
    solver_body::SolverBody,
};

/// An island is narrow while a factorisation takes at most this many products of blocks for each body.
const WORK_PER_BODY: usize = 100;

/// The rest of a step of Newton's method costs about as much as this many.
const OVERHEAD: usize = 20;

/// What a solve may take for each body, in the same unit.
const BUDGET: usize = 6000;

/// A short stack is brought to rest only if a step takes at most this. It may need a solve in every substep.
const SETTLING_WORK: usize = 60;

/// A heap is solved whole only if a step takes at most this. Otherwise passes and hot spots are far quicker.
const HEAP_WORK: usize = 26;

/// The shares of the greatest load, and of the deepest overlap, that make a hot spot. Loads are speeds,
/// so they are greatest where a light body is caught between heavy things.
const HOT_LOAD: f32 = 1.0 / 16.0;
const HOT_OVERLAP: f32 = 0.5;

/// Working memory for one task, and what it has found.
#[derive(Debug, Default)]
pub(super) struct Room {
    /// Those of the dynamic bodies, in order.
    slots: Vec<u32>,
    ordering: Ordering,
    newton: Newton,
    /// By node: the change in what contact gives it.
    wrenches: Vec<Spatial>,
    /// Each island whose impulses have changed, and whether it has converged.
    pub(super) solved: Vec<(u32, bool)>,
    /// What bodies gain: velocity, and spin times radius.
    pub(super) gains: Vec<(u32, [Vec3; 2])>,
}

impl Room {
    pub(super) fn solve(
        &mut self,
        all: &mut [Patch],
        island: &Progress,
        store: &Bodies,
        bodies: &[SolverBody],
    ) {
        if island.is_settling && !is_stack(all) {
            return;
        }
        let whole =
            self.number(all, store).filter(|&work| pays(all, island, work) || island.is_stuck());
        let is_whole = whole.is_some();
        let most = if island.is_slender() { usize::MAX } else { SETTLING_WORK };
        if island.is_settling && whole.is_none_or(|work| work > most) {
            return;
        }
        let load = |patch: &Patch| patch.load.total().normal;
        let count = if is_whole {
            all.len()
        } else {
            hot_spots(all, island, load, HOT_LOAD, store, &mut self.slots)
        };
        let patches = &mut all[..count];
        let Some(work) = whole.or_else(|| self.number(patches, store)) else { return };
        self.load(patches, island.order, store, bodies);
        if let Some(has_converged) = self.run(patches, island.speeds(), BUDGET / work) {
            self.solved
                .push((patches[0].island, has_converged && is_whole && !island.census.has_rods));
        }
    }

    /// The same for positions, whose gains are shifts and turns.
    pub(super) fn separate(&mut self, all: &mut [Patch], island: &Progress, store: &Bodies) {
        let depth = |patch: &Patch| -patch.biases.into_iter().flatten().fold(0.0, f32::min);
        let deepest = all.iter().map(depth).fold(0.0, f32::max);
        let whole = self.number(all, store).filter(|&work| pays(all, island, work));
        let count = if whole.is_some() {
            all.len()
        } else {
            hot_spots(all, island, depth, HOT_OVERLAP, store, &mut self.slots)
        };
        let patches = &mut all[..count];
        let Some(work) = whole.or_else(|| self.number(patches, store)).filter(|_| deepest > 0.0)
        else {
            return;
        };
        patches.iter_mut().for_each(|patch| *patch = patch.unloaded());
        let known = self.gains.len();
        self.load(patches, island.order, store, &[]);
        self.run(patches, [deepest; 2], BUDGET / work);
        // A wedge or a long stack magnifies the move, and the contacts do not reach that far.
        let reach = |&(slot, [shift, turn]): &(u32, [Vec3; 2])| {
            let thickness = store.solid(slot).shape.inner_radius() as f32;
            (shift.length() + turn.length()) / (LONGEST_PUSH * thickness)
        };
        let excess = self.gains[known..].iter().map(reach).fold(1.0, f32::max);
        self.gains[known..].iter_mut().for_each(|(_, gain)| *gain = gain.map(|part| part / excess));
    }

    /// `None` if it has changed nothing. Otherwise it tells whether it converged.
    fn run(&mut self, patches: &mut [Patch], speeds: [f32; 2], steps: usize) -> Option<bool> {
        let Self { slots, ordering, newton, wrenches, gains, .. } = self;
        wrenches.clear();
        let has_converged =
            newton.solve(&ordering.firsts, speeds.map(f64::from), steps, |contacts| {
                wrenches.clear();
                wrenches.resize(slots.len(), Spatial::default());
                for (contact, patch) in contacts.iter().zip(&mut *patches) {
                    spread(contact, contact.store(patch), wrenches);
                }
            });
        if wrenches.is_empty() {
            return None;
        }
        gains.extend(slots.iter().zip(&ordering.ranks).map(|(&slot, &rank)| {
            let node = &newton.nodes[rank as usize];
            let Spatial(velocity, spin) = node.response(wrenches[rank as usize]);
            (slot, [velocity.as_vec3(), (spin * node.radius).as_vec3()])
        }));
        Some(has_converged)
    }

    /// Orders the bodies. If they are narrow, it returns the work of one of Newton's steps for each.
    fn number(&mut self, patches: &[Patch], store: &Bodies) -> Option<usize> {
        let pairs = || patches.iter().map(|patch| patch.pair);
        self.slots.clear();
        self.slots
            .extend(pairs().flatten().filter(|&slot| slot != WORLD && store.is_dynamic(slot)));
        self.slots.sort_unstable();
        self.slots.dedup();
        let index = |slot: u32| self.slots.binary_search(&slot).ok().map(|index| index as u32);
        self.ordering
            .find(self.slots.len(), pairs().filter_map(|[a, b]| Some([index(a)?, index(b)?])));
        Some(
            self.ordering.work(WORK_PER_BODY * self.slots.len())?.checked_div(self.slots.len())?
                + OVERHEAD,
        )
    }

    /// Any body that `bodies` lacks is at rest.
    fn load(&mut self, patches: &[Patch], order: Order, store: &Bodies, bodies: &[SolverBody]) {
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
        newton.contacts.extend(patches.iter().map(|patch| {
            let nodes = patch
                .pair
                .map(|slot| Some(ordering.ranks[slots.binary_search(&slot).ok()?] as usize));
            let inverse_mass: f64 =
                nodes.iter().flatten().map(|&node| 1.0 / newton.nodes[node].mass).sum();
            let motions = patch.pair.map(|slot| motion(slot).unwrap_or_default());
            Contact::new(patch, nodes, motions, 1.0 / inverse_mass, order)
        }));
    }
}

/// Whether a solve of a whole island is worth its `work`.
fn pays(patches: &[Patch], island: &Progress, work: usize) -> bool {
    island.is_small() || work <= HEAP_WORK || is_stack(patches)
}

/// Whether four in five of the loaded contacts are between flat faces. In a heap few are.
fn is_stack(patches: &[Patch]) -> bool {
    let loaded = patches.iter().filter(|patch| patch.load.total().normal > 0.0);
    let flat = loaded.clone().filter(|patch| patch.biases.iter().flatten().count() > 2);
    5 * flat.count() >= 4 * loaded.count()
}
