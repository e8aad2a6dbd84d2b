//! One substep of resting contact, over all the cells.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use phys_core::tolerance;
use phys_tasks::prelude::*;
use tracing::{field::Empty, info_span};

use super::{
    cell::{Cell, Ending, Scratch},
    contacts::Contacts,
    convergence::{Convergence, Effort},
    leap::Leap,
    progress::Progress,
    sharing::Guest,
    surroundings::Surroundings,
};
use crate::{
    bodies::BLOCK,
    islands::Islands,
    schedule::{Access, Mail},
    solver_body::SolverBody,
};

/// The most passes that move bodies apart in a substep.
const MAX_SEPARATIONS: u32 = 24;

type Visit<'a> = &'a (dyn Fn(&mut Cell, &mut Access, &Convergence, &mut Scratch) + Sync);

impl Contacts {
    /// Finds the impulses that keep contacts from closing, moves the solver bodies, and takes them
    /// out of their overlaps. `lasting` are the islands at the start of the collision step.
    pub(crate) fn solve(
        &mut self,
        bodies: &mut [SolverBody],
        at: &Surroundings,
        lasting: &Islands,
        ending: Option<Ending>,
        guest: Option<&mut Guest>,
    ) {
        let span = info_span!("solve", passes = Empty).entered();
        if at.time == 0.0 {
            self.convergence.begin(lasting);
        }
        if at.is_exact && self.is_all_in_flight(bodies, at) {
            if let Some(ending) = ending {
                self.schedule.for_each_mut(&|cell, _| {
                    self.scratch.with(|room| cell.finish(at, ending, room))
                });
            }
            return;
        }
        let before = self.convergence.effort.passes;
        self.rods.push(at.store, bodies, at.h());
        self.prepare(bodies, at);
        self.converge(bodies, at);
        guest.into_iter().for_each(|guest| self.share(bodies, at, guest));
        self.advance(bodies, at, ending);
        span.record("passes", self.convergence.effort.passes - before);
    }

    /// What the substeps have taken since this was last asked.
    pub(crate) fn take_effort(&mut self) -> Effort {
        std::mem::take(&mut self.convergence.effort)
    }

    /// Finds the islands, and measures their contacts.
    fn prepare(&mut self, bodies: &mut [SolverBody], at: &Surroundings) {
        let Self { schedule, scratch, convergence, rods, .. } = self;
        rods.for_each_link(&|pair| convergence.link(at.store, pair));
        schedule.for_each_mut(&|cell, _| scratch.with(|room| cell.link(at, convergence, room)));
        // The blocks come last, since they count what the warm start gives their bodies.
        let prepare = |cell: &mut Cell, _: &mut Mail, mut access: Access| {
            scratch.with(|room| cell.prepare(&mut access, at, convergence, room))
        };
        schedule.for_each_border(bodies, true, &prepare);
        schedule.for_each_block(bodies, &prepare);
        convergence.clear();
        schedule.for_each_in_turn(|cell| convergence.enrol(&mut cell.tally));
        convergence.start();
    }

    /// Visits the cells of the blocks, and then the others.
    fn pass(&mut self, bodies: &mut [SolverBody], visit: Visit) {
        let Self { schedule, scratch, convergence, .. } = self;
        let visit = |cell: &mut Cell, _: &mut Mail, mut access: Access| {
            scratch.with(|room| visit(cell, &mut access, convergence, room))
        };
        schedule.for_each_block(bodies, &visit);
        schedule.for_each_border(bodies, false, &visit);
    }

    fn collect(&mut self) {
        self.schedule.for_each_in_turn(|cell| self.convergence.collect(&mut cell.tally));
    }

    /// Takes passes until no island is active.
    fn converge(&mut self, bodies: &mut [SolverBody], at: &Surroundings) {
        let mut passes = 0;
        while self.convergence.retire() {
            self.pass(bodies, &|cell, access, all, room| {
                if all.brief(&mut cell.tally) {
                    cell.solve(access, Leap::before(passes), room);
                }
            });
            self.collect();
            self.rods.hold(at.store, bodies, Leap::before(passes), &mut self.convergence);
            passes += 1;
            if self.convergence.judge(passes, at.store, at.h() as f32) {
                self.solve_directly(bodies, at);
            }
        }
    }

    fn solve_directly(&mut self, bodies: &mut [SolverBody], at: &Surroundings) {
        let Self { schedule, convergence, direct, .. } = self;
        schedule.for_each_mut(&|cell, _| {
            if convergence.brief(&mut cell.tally) && cell.tally.has_direct() {
                cell.export(at.store);
            }
        });
        direct.clear();
        schedule.for_each_in_turn(|cell| direct.add(&cell.patches));
        direct.solve(at.store, bodies, &mut convergence.islands);
        let mut solved = direct.patches().iter();
        schedule.for_each_in_turn(|cell| {
            cell.patches.iter_mut().zip(&mut solved).for_each(|(own, new)| *own = *new)
        });
        schedule.for_each_mut(&|cell, _| cell.import(at.store));
    }

    /// For the islands in which passes are slow to remove an overlap.
    fn separate_directly(&mut self, bodies: &mut [SolverBody], at: &Surroundings) {
        self.pass(bodies, &|cell, access, all, room| {
            cell.tally.wake();
            if all.brief(&mut cell.tally) {
                cell.measure_room(access, at, room);
                cell.export(at.store);
            }
        });
        self.direct.clear();
        self.schedule.for_each_in_turn(|cell| {
            self.direct.add(&cell.patches);
            cell.patches.clear();
        });
        self.direct.separate(at.store, bodies, &self.convergence.islands);
    }

    /// Moves the bodies through the substep and out of their overlaps, and closes the substep.
    fn advance(&mut self, bodies: &mut [SolverBody], at: &Surroundings, ending: Option<Ending>) {
        let close = |cell: &mut Cell, access: &mut Access, room: &mut Scratch| {
            cell.react(access, at, room);
            ending.into_iter().for_each(|ending| cell.finish(at, ending, room));
        };
        let has_rods = |cell: &Cell, all: &Convergence| {
            cell.tally.parts.iter().any(|part| all.islands[part.island as usize].census.has_rods)
        };
        self.convergence.activate(|island| island.overlap > tolerance::OVERLAP);
        self.pass(bodies, &|cell, access, all, room| {
            if let Access::Own(own) = access {
                own.iter_mut().for_each(|body| body.run(at.h() as f32));
            }
            ending.iter().for_each(|_| cell.prefetch_rows());
            cell.tally.wake();
            let is_deep =
                cell.tally.parts.iter().any(|part| all.islands[part.island as usize].is_deep());
            if all.brief(&mut cell.tally) && (is_deep || cell.tally.overlap > tolerance::OVERLAP) {
                cell.separate(access, at, room);
            }
            if !has_rods(cell, all) {
                close(cell, access, room);
            }
        });
        for _ in 1..MAX_SEPARATIONS {
            self.collect();
            if !self.convergence.judge_overlaps() {
                break;
            }
            self.pass(bodies, &|cell, access, all, room| {
                if all.brief(&mut cell.tally) {
                    cell.separate(access, at, room);
                }
            });
        }

        // Contact has to see what the rods pass on, or it would take their push for a load.
        self.rods.arrive(at.store, bodies);
        if self.convergence.activate(|island| island.census.has_rods) {
            self.schedule.for_each_in_turn(|cell| cell.tally.wake());
            self.converge(bodies, at);
            self.pass(bodies, &|cell, access, all, room| {
                if has_rods(cell, all) {
                    close(cell, access, room);
                }
            });
        }
        if self.convergence.activate(Progress::is_stubborn) {
            self.convergence.order_direct();
            self.separate_directly(bodies, at);
        }
    }

    /// While everything is in flight, the exact model has no use for the solver's rounding.
    fn is_all_in_flight(&self, solver_bodies: &[SolverBody], at: &Surroundings) -> bool {
        let any_rests =
            solver_bodies.par_iter().with_min_len(16 * BLOCK).any(SolverBody::is_resting);
        let is_needed = AtomicBool::new(any_rests);
        self.schedule.for_each(&|cell| {
            if !is_needed.load(Relaxed) && cell.overlaps(at, tolerance::LEAST_BOUNCE) {
                is_needed.store(true, Relaxed);
            }
        });
        !is_needed.into_inner()
    }
}
