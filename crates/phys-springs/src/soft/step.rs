//! A step of deformables, between its start and its end.

use phys_core::shared::SharedSubstep;
use phys_tasks::prelude::*;

use super::{Demand, island::Island};
use crate::{Reaction, SoftError, linear::buckets::Buckets};

/// A step that has been [begun](crate::SoftSolver::begin). Internal: no stable API.
///
/// An engine that moves the dynamic colliders itself [restarts](Self::restart) it, and has it
/// [advance](Self::advance) with each of their substeps.
#[doc(hidden)]
pub struct SoftStep<'a> {
    /// Those that have no dynamic collider, and those that do.
    pub(super) alone: Vec<Island<'a>>,
    pub(super) coupled: Vec<Island<'a>>,
    /// The indices of those colliders, in order.
    pub(super) bodies: Vec<usize>,
    pub(super) reactions: &'a mut Vec<Reaction>,
    pub(super) demands: &'a mut Vec<Demand>,
    pub(super) colliders: usize,
    pub(super) is_shared: bool,
    pub(super) dt: f64,
}

impl SoftStep<'_> {
    /// The dynamic colliders that deformables may push. They are the first bodies of each shared substep.
    pub fn bodies(&self) -> &[usize] {
        &self.bodies
    }

    /// Goes to the start of the step.
    pub fn restart(&mut self) {
        self.is_shared = true;
        self.coupled.par_iter_mut().for_each(Island::restart);
    }

    /// Takes the next substep of the bodies.
    pub fn advance(&mut self, shared: &mut SharedSubstep) {
        let touching = Buckets::sort(shared.bodies.len(), || {
            let supports = shared.supports.iter().enumerate();
            supports.flat_map(|(place, own)| {
                own.bodies.into_iter().flatten().map(move |body| (body, place))
            })
        });
        self.coupled.par_iter_mut().with_max_len(1).for_each(|island| {
            let places =
                island.indices.iter().filter_map(|index| self.bodies.binary_search(index).ok());
            island.rigids.follow(shared, places, |body| touching.get(body));
            island.run(shared.start, shared.duration);
        });
        self.coupled.iter().for_each(|island| island.rigids.report(shared));
        // After the last substep nothing would see a body move, and it might cross a surface.
        shared.keeps_overlaps =
            shared.start > 0.0 && shared.start + 1.5 * shared.duration > self.dt;
    }

    /// Shortens the substeps wherever the implicit solver has stalled. If so, the step must be restarted.
    pub fn cut(&mut self) -> bool {
        self.coupled.iter_mut().fold(false, |any, island| island.cut() | any)
    }

    /// Steps all that has not been, and returns the most substeps that any deformable took.
    pub fn finish(mut self) -> Result<u32, SoftError> {
        let unshared = if self.is_shared { &mut [][..] } else { &mut self.coupled };
        phys_tasks::scope(|_| {
            self.alone.par_iter_mut().chain(unshared).with_max_len(1).for_each(Island::run_alone)
        });
        let mut islands = self.alone;
        islands.append(&mut self.coupled);
        let substeps =
            islands.iter().try_fold(0, |most, own| own.outcome().map(|count| count.max(most)))?;
        self.reactions.resize(self.colliders, Reaction::default());
        islands.into_iter().for_each(|island| island.close(self.reactions, self.demands));
        Ok(substeps)
    }
}

impl std::fmt::Debug for SoftStep<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SoftStep").finish_non_exhaustive()
    }
}
