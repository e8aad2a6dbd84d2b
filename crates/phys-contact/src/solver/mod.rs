//! Resting contact: a soft, warm-started solver that runs once in each substep.

mod batch;
mod colour;
mod history;
mod law;
mod manifold;
mod narrow;
mod pages;
mod rods;
mod sweep;
mod tile;
mod wall;

use std::sync::{Mutex, PoisonError};

use phys_collide::NeighbourList;
use phys_core::tolerance;
use phys_lanes::dispatch;
use rayon::prelude::*;
use tracing::{field::Empty, info_span, trace_span};

use self::{
    colour::Colours,
    history::{History, Kind},
    manifold::Memory,
    narrow::{Narrow, Scratch, has_persistent},
    sweep::sweep,
    wall::Surroundings,
};
pub(crate) use self::{
    manifold::{ReducedManifold, SCENERY},
    narrow::{GENTLE, is_contact},
    rods::Rods,
    tile::Tile,
    wall::WallPair,
};
use crate::{
    Recollection, Scenery, Substep,
    bodies::{Bodies, Resting, SolverBody},
    obstacle::SubShape,
    report::Reactions,
    timing::{CollisionStep, Softness},
};

/// Two slots. The contact normal runs from the first to the second.
pub(crate) type Pair = [u32; 2];

/// Every contact that may bear an impulse in this collision step.
#[derive(Debug, Default)]
pub(crate) struct Contacts {
    tiles: Vec<Tile>,
    /// The pairs that fit no tile's window. They are solved on one thread.
    overflow: Tile,
    /// The pairs that joined the overflow during the collision step, sorted.
    late: Vec<Pair>,
    colours: Colours,
    /// Working memory that no task is using.
    scratches: Mutex<Vec<Scratch>>,
    /// What this collision step's persistent contacts rest on.
    basis: Option<Basis>,
    /// The same once the collision step has finished, for as long as its contacts may serve another.
    finished: Option<Basis>,
    /// Whether this collision step took them over from the last, so that their impulses were never filed.
    has_inherited: bool,
    history: History,
    /// Empty unless a material resists rolling.
    rolls: History,
    memory: Memory,
    pub(crate) rods: Rods,
    /// As in [`Rules`](crate::Rules).
    pub(crate) exact: bool,
}

/// Persistent contacts serve while this stays the same.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Basis {
    searches: u64,
    resists_rolling: bool,
}

impl Contacts {
    /// What pushed the body of `index` at the end of the last collision step.
    #[inline(always)]
    pub(crate) fn resting(&self, index: usize) -> Resting {
        self.history.resting(index)
    }

    /// Makes the next collision step deal all its contacts afresh.
    pub(crate) fn outdate(&mut self) {
        self.finished = None;
    }

    /// The narrow phase. It leaves in each solver body the push that its remembered contacts give.
    pub(crate) fn find(
        &mut self,
        neighbours: &NeighbourList,
        store: &mut Bodies,
        scenery: &Scenery,
        interval: CollisionStep,
    ) {
        let span = info_span!("narrow phase", contacts = Empty).entered();
        let resists_rolling = scenery.materials.any_resist_rolling();
        self.turn_over(neighbours, store, resists_rolling, interval.h);
        let mut solver_bodies = std::mem::take(&mut store.solver_bodies);
        let narrow = Narrow {
            store,
            scenery,
            history: Some(&self.history),
            rolls: resists_rolling.then_some(&self.rolls),
            watches_all: self.exact,
            duration: interval.duration(),
            h: interval.h,
        };
        let at =
            Surroundings { store, order: neighbours.order(), scenery, h: interval.h, time: 0.0 };
        let memory = (&self.memory, self.history.scale);
        let scratches = || self.scratches.lock().unwrap_or_else(PoisonError::into_inner);
        self.tiles.par_iter_mut().with_max_len(1).for_each(|tile| {
            let span = trace_span!("find contacts", contacts = Empty).entered();
            let mut scratch = scratches().pop().unwrap_or_default();
            narrow.fill(tile, neighbours, &mut scratch);
            scratches().push(scratch);
            tile.manifolds.refresh(&at, 0.0, Some(memory));
            span.record("contacts", tile.contact_count());
        });

        self.overflow.reset(0..0, store.bodies.len());
        self.late.clear();
        self.late.extend(self.tiles.iter().flat_map(|tile| &tile.spilled));
        narrow.add_pairs(&mut self.overflow, &mut self.late, &mut self.colours);
        self.late.clear();
        self.overflow.manifolds.refresh(&at, 0.0, Some(memory));

        sweep(&mut self.tiles, &mut solver_bodies, 1, |_, tile, window| {
            tile.warm_start(window, &narrow, &at, memory, self.has_inherited);
        });
        self.overflow.warm_start(&mut solver_bodies, &narrow, &at, memory, false);
        store.solver_bodies = solver_bodies;
        self.rods.begin(store);
        span.record("contacts", self.tiles().map(Tile::contact_count).sum::<usize>());
    }

    /// Files the impulses of the contacts that go, and empties the tiles of them.
    fn turn_over(
        &mut self,
        neighbours: &NeighbourList,
        store: &Bodies,
        resists_rolling: bool,
        h: f64,
    ) {
        self.basis = has_persistent(store, neighbours)
            .then(|| Basis { searches: neighbours.searches(), resists_rolling });
        let keeps_persistent = self.finished.take().is_some_and(|basis| Some(basis) == self.basis);
        self.has_inherited = keeps_persistent;
        self.history.file_pairs(&self.tiles, keeps_persistent);
        self.rolls.file_pairs(&self.tiles, keeps_persistent);
        if keeps_persistent {
            self.tiles.iter_mut().for_each(Tile::keep_persistent);
        } else {
            tile::plan(&mut self.tiles, neighbours.blocks(), store.bodies.len());
        }
        self.history.look_from(neighbours.order(), h);
        if resists_rolling {
            self.rolls.look_from(neighbours.order(), h);
        }
    }

    /// Adds contacts that the narrow phase could not foresee, because a body has strayed.
    pub(crate) fn admit(
        &mut self,
        pairs: &mut Vec<Pair>,
        parts: &mut Vec<(u32, SubShape)>,
        store: &Bodies,
        scenery: &Scenery,
        h: f64,
    ) {
        pairs.sort_unstable();
        pairs.dedup();
        pairs.retain(|pair| self.late.binary_search(pair).is_err());
        self.late.extend(&*pairs);
        self.late.sort_unstable();
        let narrow = Narrow {
            store,
            scenery,
            history: None,
            rolls: None,
            watches_all: self.exact,
            duration: h,
            h,
        };
        let (known, watched) = (self.overflow.batches.len(), self.overflow.watched.len());
        narrow.add_pairs(&mut self.overflow, pairs, &mut self.colours);
        dispatch!(phys_lanes::level(), simd => {
            for index in known..self.overflow.batches.len() {
                narrow.measure(simd, &mut self.overflow, index);
            }
        });
        narrow.sift_watched(&mut self.overflow.watched, watched);
        pairs.clear();

        let is_solid = |&(slot, _): &(u32, SubShape)| store.bodies[slot as usize].is_solid;
        parts.sort_unstable();
        let mut rest = &mut parts[..];
        while let Some(&(slot, _)) = rest.first() {
            let owner = self.tiles.partition_point(|tile| tile.slots.end <= slot as usize);
            let tile = &mut self.tiles[owner];
            let own;
            (own, rest) = rest
                .split_at_mut(rest.partition_point(|&(slot, _)| (slot as usize) < tile.slots.end));
            own.sort_unstable_by_key(|part| (is_solid(part), *part));
            let (spheres, solids) = own.split_at(own.partition_point(|part| !is_solid(part)));
            tile.touches.admit(spheres);
            tile.manifolds.admit(solids);
        }
        parts.clear();
    }

    /// Pushes overlaps apart, moves the solver bodies, then takes the push back out of the velocities
    /// and applies friction.
    pub(crate) fn solve(
        &mut self,
        store: &mut Bodies,
        order: &[u32],
        scenery: &Scenery,
        interval: CollisionStep,
        substep: Substep,
    ) {
        let _span = info_span!("contacts").entered();
        let mut solver_bodies = std::mem::take(&mut store.solver_bodies);
        let at = Surroundings {
            store,
            order,
            scenery,
            h: interval.h,
            time: substep.start - interval.start(),
        };
        // While everything is in flight, the exact model has no use for the solver's rounding.
        let is_needed = !self.exact
            || solver_bodies.iter().any(SolverBody::is_resting)
            || self.par_tiles().any(|tile| tile.overlaps(&at, tolerance::LEAST_BOUNCE));
        if is_needed {
            self.run_passes(&mut solver_bodies, &at);
        }
        store.solver_bodies = solver_bodies;
    }

    fn run_passes(&mut self, solver_bodies: &mut [SolverBody], at: &Surroundings) {
        let softness = Softness::new(at.h);
        let any_turns = at.store.makeup.has_solids || !self.rods.is_empty();
        if at.store.makeup.has_solids {
            let tiles = self.tiles.par_iter_mut().with_max_len(1).chain([&mut self.overflow]);
            tiles.for_each(|tile| tile.manifolds.refresh(at, at.time + at.h, None));
        }
        self.rods.push(at.store, solver_bodies, at.h);
        self.overflow.push(solver_bodies, at, softness);
        let run = |window: &mut [SolverBody]| {
            window.iter_mut().for_each(|solver_body| solver_body.run(softness.h));
            if any_turns {
                window.iter_mut().for_each(|solver_body| solver_body.spin(softness.h));
            }
        };
        if self.rods.is_empty() {
            sweep(&mut self.tiles, solver_bodies, 2, |phase, tile, window| {
                // The even windows hold every slot once, so they do the moving.
                if phase == 2 {
                    run(window);
                }
                if phase < 2 {
                    tile.push(window, at, softness)
                } else {
                    tile.relax(window, at.order)
                }
            });
        } else {
            // Contact has to see what the rods pass on, or it would take their push for an impulse.
            sweep(&mut self.tiles, solver_bodies, 1, |_, tile, window| {
                tile.push(window, at, softness)
            });
            run(solver_bodies);
            self.rods.arrive(at.store, solver_bodies);
            sweep(&mut self.tiles, solver_bodies, 1, |_, tile, window| {
                tile.relax(window, at.order)
            });
        }
        self.overflow.relax(solver_bodies, at.order);
        self.rods.relax(at.store, solver_bodies);
    }

    /// Follows a collision step that has failed. The next one starts from the same impulses.
    pub(crate) fn abandon(&mut self) {
        if let Some(basis) = self.basis.filter(|_| self.has_inherited) {
            self.tiles.iter_mut().for_each(Tile::rewind);
            self.history.reopen(Kind::Sliding);
            if basis.resists_rolling {
                self.rolls.reopen(Kind::Rolling);
            }
        }
    }

    /// Stores the impulses for the next collision step, and hands over the impulses on fixed things.
    pub(crate) fn remember(
        &mut self,
        store: &Bodies,
        order: &[u32],
        scenery: &Scenery,
        reactions: &mut Reactions,
        interval: CollisionStep,
    ) {
        self.finished = self.basis;
        self.history.record(Kind::Sliding, &self.tiles, &self.overflow, store, interval.h);
        if scenery.materials.any_resist_rolling() {
            self.rolls.record(Kind::Rolling, &self.tiles, &self.overflow, store, interval.h);
        } else {
            self.rolls = History::default();
        }
        let tiles = self.tiles.par_iter().chain([&self.overflow]).map(|tile| &tile.manifolds);
        self.memory.record(tiles.take(if store.makeup.has_solids { usize::MAX } else { 0 }), order);
        for tile in self.tiles.iter_mut().chain([&mut self.overflow]) {
            reactions.take_from(&mut tile.reactions, 1.0);
        }
        reactions.total();
    }

    pub(crate) fn tiles(&self) -> impl Iterator<Item = &Tile> {
        self.tiles.iter().chain([&self.overflow])
    }

    pub(crate) fn par_tiles(&self) -> impl IndexedParallelIterator<Item = &Tile> {
        self.tiles.par_iter().with_max_len(1).chain([&self.overflow])
    }

    pub(crate) fn recollect(&self) -> Recollection {
        Recollection {
            searched: None,
            spheres: self.history.recollect(&self.tiles),
            rolls: self.rolls.recollect(&self.tiles),
            manifolds: self.memory.recollect(),
            misfits: self.rods.misfits(),
        }
    }

    /// `None` if `past` is not that of `count` bodies.
    pub(crate) fn recall(past: &Recollection, count: usize) -> Option<Self> {
        Some(Self {
            history: History::recall(&past.spheres)?,
            rolls: History::recall(&past.rolls)?,
            memory: Memory::recall(&past.manifolds, count)?,
            rods: Rods::with_misfits(past.misfits.clone()),
            ..Self::default()
        })
    }

    pub(crate) fn renumber(&mut self, previous: impl Iterator<Item = Option<usize>>) {
        let previous: Vec<_> = previous.collect();
        self.history.renumber(&previous);
        self.rolls.renumber(&previous);
        self.memory.renumber(&previous);
    }
}
