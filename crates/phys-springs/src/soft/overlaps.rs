//! Counts what deformables and hair touch. It would show a contact that a step had missed.

use phys_collide::ColliderTree;
use rayon::prelude::*;

use super::{SoftScene, member::Member, surface::Surfaces, surroundings::Surroundings, work::Work};
use crate::{
    SoftError,
    collider::{ColliderState, Overlaps, TOUCHING},
};

impl SoftScene<'_, '_> {
    /// Measures it as it stands. Nothing should move far in its `dt`.
    pub fn overlaps(&self) -> Result<Overlaps, SoftError> {
        let mut works: Vec<_> = self.deformables.iter().map(|_| Work::default()).collect();
        let (mut members, mut tree) = (self.members(&mut works)?, ColliderTree::default());
        let surroundings = Surroundings::new(self, &mut tree);
        let each = members.par_iter_mut().map(|member| surroundings.on_colliders(member));
        let mut total = each.try_reduce(Overlaps::default, |a, b| Ok(a.join(b)))?;
        for place in 0..self.hairs.len() {
            let Some(near) = surroundings.near_hair(place)? else { continue };
            let colliders = surroundings.states(&near);
            let (head, frictions) = surroundings.hair_terms(place, &near);
            total = total.join(self.hairs[place].overlaps(head, &colliders, &frictions));
        }
        let mut surfaces = Surfaces::new(surroundings.member_pairs(&members));
        for member in &mut members {
            let Member { body, work, .. } = member;
            work.positions.fill(body.positions.len(), |slot| body.positions[slot]);
            member.terms.clear();
        }
        surfaces.restart(&members, &[], self.dt);
        Ok(total.join(surfaces.overlaps(&members)))
    }
}

impl Surroundings<'_, '_> {
    fn on_colliders(&self, member: &mut Member) -> Result<Overlaps, SoftError> {
        let near = self.near(member)?;
        let (colliders, body) = (self.states(&near), member.body);
        self.join(member, &colliders, &near);
        // Points next to a pin that was put deep in its carrier are meant to be inside.
        let met = colliders.iter().zip(&member.terms).filter_map(|(collider, terms)| {
            let terms = terms.filter(|terms| terms.ease > 0.0)?;
            Some((collider, terms.radius + TOUCHING * body.pattern.spacing))
        });
        let met: Vec<(&ColliderState, f64)> = met.collect();
        let slots =
            if met.is_empty() { 0..0 } else { body.pattern.first_touching()..body.positions.len() };
        let free = slots.filter(|&slot| body.inverse_masses[slot] > 0.0);
        let points: Vec<_> = free.map(|slot| body.positions[slot]).collect();
        Ok(Overlaps::of_points(&points, 0.5 * body.handling.thickness, &met))
    }
}
