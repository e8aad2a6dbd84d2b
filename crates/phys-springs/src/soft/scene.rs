//! All that a step of deformables starts from.

use super::{Ties, member::Member, work::Work};
use crate::{Collider, Deformable, Environment, Hair, SoftError};

/// Deformables and hair among colliders. Internal: no stable API.
#[doc(hidden)]
pub struct SoftScene<'a, 'b> {
    /// In the order in which `ties` numbers them.
    pub deformables: &'b [&'a Deformable],
    /// `ties` numbers them after the deformables. Their carriers are their heads.
    pub hairs: &'b [&'a Hair],
    /// How all these stand to each other.
    pub ties: &'b dyn Ties,
    /// What they may touch.
    pub colliders: &'a [Collider],
    /// What they move through.
    pub environment: &'a Environment,
    /// In seconds.
    pub dt: f64,
}

impl<'a> SoftScene<'a, '_> {
    pub(super) fn members(&self, works: &'a mut [Work]) -> Result<Vec<Member<'a>>, SoftError> {
        self.environment.check(self.dt)?;
        self.colliders.iter().try_for_each(Collider::check)?;
        let each = self.deformables.iter().zip(works).enumerate().map(|(index, (body, work))| {
            let carrier = self.ties.carrier(index).and_then(|carrier| self.colliders.get(carrier));
            let is_borne = carrier.is_some_and(Collider::is_dynamic);
            Member::new(index, body, work, self.environment, is_borne, self.dt)
        });
        each.collect()
    }
}

impl std::fmt::Debug for SoftScene<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SoftScene").finish_non_exhaustive()
    }
}
