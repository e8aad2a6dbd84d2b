//! The narrow phase and the commit, over all the cells.

use phys_collide::BroadPhase;
use phys_tasks::prelude::*;
use tracing::{field::Empty, info_span};

use super::{
    cell::{Cell, Scratch},
    convergence::Convergence,
    direct::Direct,
    pair_spans::PairSpans,
    rods::Rods,
    sharing::Exchange,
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
    pub(super) scratch: PerThread<Scratch>,
    pub(super) convergence: Convergence,
    pub(super) direct: Direct,
    pub(crate) sharing: Exchange,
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
        let pair_spans = PairSpans::maker();
        let start = |cell: &mut Cell, mail: &mut Mail, mut access: Access| {
            self.scratch.with(|scratch| {
                cell.page.update_near(mail, broad_phase, &mut scratch.active);
                cell.warm_start(&mut access, at, scale, scratch, pair_spans());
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
