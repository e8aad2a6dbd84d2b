//! All that a step of deformables starts from.

use phys_core::InvalidValue;

use super::{Partner, Ties, member::Member, work::Work};
use crate::{Collider, Deformable, Environment, Hair, Method, SoftError};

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
            self.check_solver(index, body)?;
            let carrier = self.ties.carrier(index).and_then(|carrier| self.colliders.get(carrier));
            let is_borne = carrier.is_some_and(Collider::is_dynamic);
            Member::new(index, body, work, self.environment, is_borne, self.dt)
        });
        each.collect()
    }

    /// The implicit solver's contacts and substeps do not follow each triangle's own velocity.
    fn check_solver(&self, index: usize, body: &Deformable) -> Result<(), InvalidValue> {
        let meets_sweep = |(other, collider): (usize, &Collider)| {
            collider.sweep.is_some()
                && self.ties.friction(index, Partner::Collider(other), 0.0).is_some()
        };
        if body.handling.method == Method::Implicit
            && self.colliders.iter().enumerate().any(meets_sweep)
        {
            let allowed = "relaxation or explicit for a deformable that collides with a mesh with a point cache";
            return Err(InvalidValue::new("solver", allowed, "implicit"));
        }
        Ok(())
    }
}

impl std::fmt::Debug for SoftScene<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SoftScene").finish_non_exhaustive()
    }
}
