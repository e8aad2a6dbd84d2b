//! The stages that run over all the cells.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use phys_collide::BroadPhase;
use phys_core::tolerance;
use rayon::prelude::*;
use tracing::{field::Empty, info_span, trace_span};

use super::{
    cell::{Cell, Ending, Scratch},
    rods::Rods,
    surroundings::Surroundings,
};
use crate::{
    bodies::{BLOCK, Bodies, Pair},
    colliders::SubShape,
    islands::Islands,
    pairs::Touching,
    report::Reactions,
    schedule::{Access, Mail, Schedule},
    scratch::PerThread,
    solver_body::SolverBody,
};

#[derive(Debug, Default)]
pub(crate) struct Contacts {
    pub(crate) schedule: Schedule<Cell>,
    pub(crate) rods: Rods,
    /// The rows that are in no cell, until the cells are [made anew](Self::file).
    pub(crate) unfiled: Vec<Touching>,
    /// The substep that the table's impulses belong to. Zero before the first.
    pub(crate) h: f64,
    scratch: PerThread<Scratch>,
}

impl Contacts {
    /// Takes the pairs that have been posted, and leaves in each solver body the warm start of its
    /// contacts. There is no `broad_phase` to ask after a new search.
    pub(crate) fn narrow_phase(
        &mut self,
        solver_bodies: &mut [SolverBody],
        broad_phase: Option<&BroadPhase>,
        at: &Surroundings,
    ) {
        let span = info_span!("narrow phase", contacts = Empty).entered();
        self.scratch.fit();
        // An impulse from a shorter substep may hold an impact, which must not be scaled up.
        let scale = (at.h() / self.h).min(1.0) as f32;
        let start = |cell: &mut Cell, mail: &mut Mail, mut access: Access| {
            let _span = trace_span!("warm start").entered();
            self.scratch.with(|scratch| {
                cell.page.update_near(mail, broad_phase, &mut scratch.active);
                cell.warm_start(&mut access, at, scale, scratch);
            });
        };
        self.schedule.for_each_border(solver_bodies, true, &start);
        self.schedule.for_each_block(solver_bodies, &start);
        self.rods.begin(at.store, solver_bodies);
        if !span.is_disabled() {
            span.record(
                "contacts",
                self.schedule.iter().map(|(_, cell)| cell.contact_count()).sum::<usize>(),
            );
        }
    }

    /// Adds the contacts that the narrow phase could not foresee, because a body has left its swept bound.
    pub(crate) fn admit(
        &mut self,
        pairs: &mut Vec<Pair>,
        sub_shapes: &mut Vec<(u32, SubShape)>,
        at: &Surroundings,
    ) {
        if pairs.is_empty() && sub_shapes.is_empty() {
            return;
        }
        pairs.par_chunks_mut(BLOCK).for_each(|pairs| self.schedule.post(at.store, pairs));
        sub_shapes.par_sort_unstable();
        self.schedule.for_each_mut(&|cell, mail| {
            self.scratch.with(|scratch| cell.admit(mail, sub_shapes, at, scratch))
        });
        pairs.clear();
        sub_shapes.clear();
    }

    /// Pushes overlaps apart, moves the solver bodies, then takes the push back out of the
    /// velocities and applies friction.
    ///
    /// The blocks come last in the first pass and first in the second. So one task does both, and
    /// the moving between them, while its contacts are in cache.
    pub(crate) fn solve(
        &mut self,
        solver_bodies: &mut [SolverBody],
        at: &Surroundings,
        ending: Option<Ending>,
    ) {
        let _span = info_span!("solve").entered();
        let finish = |cell: &mut Cell| {
            ending
                .into_iter()
                .for_each(|ending| self.scratch.with(|scratch| cell.finish(at, ending, scratch)))
        };
        if at.is_exact && self.is_all_in_flight(solver_bodies, at) {
            self.schedule.for_each_mut(&|cell, _| finish(cell));
            return;
        }
        let (schedule, rods, scratch) = (&mut self.schedule, &mut self.rods, &self.scratch);
        let push = |cell: &mut Cell, access: &mut Access| {
            scratch.with(|scratch| cell.push(access, at, scratch))
        };
        let relax = |cell: &mut Cell, access: &mut Access, again: bool| {
            ending.iter().for_each(|_| cell.prefetch_rows());
            if scratch.with(|scratch| cell.relax(access, at, again, scratch)) {
                finish(cell);
            }
        };

        rods.push(at.store, solver_bodies, at.h());
        schedule
            .for_each_border(solver_bodies, true, &|cell, _, mut access| push(cell, &mut access));
        let has_rods = !rods.is_empty();
        schedule.for_each_block(solver_bodies, &|cell, _, mut access| {
            push(cell, &mut access);
            if let Access::Own(own) = &mut access {
                own.iter_mut().for_each(|body| body.run(at.h() as f32));
                cell.has_rods = has_rods && own.iter().any(SolverBody::is_jointed);
            }
            if !cell.has_rods {
                relax(cell, &mut access, false);
            }
        });
        if has_rods {
            // Contact has to see what the rods pass on, or it would take their push for a load.
            rods.arrive(at.store, solver_bodies);
            schedule.for_each_block(solver_bodies, &|cell, _, mut access| {
                if cell.has_rods {
                    relax(cell, &mut access, false);
                }
            });
        }
        schedule.for_each_border(solver_bodies, false, &|cell, _, mut access| {
            relax(cell, &mut access, false)
        });
        if at.store.has_solids {
            let again =
                |cell: &mut Cell, _: &mut Mail, mut access: Access| relax(cell, &mut access, true);
            schedule.for_each_block(solver_bodies, &again);
            schedule.for_each_border(solver_bodies, false, &again);
        }
        rods.relax(at.store, solver_bodies);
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

    /// Makes the last collision step's rows those of the table, merges islands, and hands over the
    /// impulses on fixed things. Returns how many pairs touch.
    pub(crate) fn commit(
        &mut self,
        store: &Bodies,
        h: f64,
        islands: &Islands,
        reactions: &mut Reactions,
    ) -> usize {
        self.schedule.for_each_mut(&|cell, _| cell.commit(store, islands));
        let mut touching = 0;
        self.schedule.for_each_in_turn(|cell| {
            touching += cell.page.touching.len();
            reactions.append(&mut cell.reactions);
        });
        reactions.total();
        self.h = h;
        touching
    }
}
