//! Counts what deformables and hair touch. It would show a contact that a step had missed.

use std::collections::HashSet;

use phys_collide::ColliderTree;
use phys_tasks::prelude::*;

use super::{
    SoftScene,
    member::Member,
    surface::{FeatureCache, Holder, Surfaces},
    surroundings::Surroundings,
    work::Work,
};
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
        let member_pairs = surroundings.survey(&mut members);
        let indices: Vec<_> = (0..self.colliders.len()).collect();
        let colliders = surroundings.states(&indices);
        let each = members.par_iter_mut().map(|member| {
            surroundings.join(member, &colliders, &indices);
            member.on_colliders(&colliders)
        });
        let mut total = each.reduce(Overlaps::default, Overlaps::join);
        for place in 0..self.hairs.len() {
            let Some(near) = surroundings.near_hair(place)? else { continue };
            let colliders = surroundings.states(&near);
            let (head, frictions) = surroundings.hair_terms(place, &near);
            total = total.join(self.hairs[place].overlaps(head, &colliders, &frictions));
        }
        for Member { body, work, .. } in &mut members {
            work.positions.fill(body.positions.len(), |slot| body.positions[slot]);
        }
        let mut surfaces = Surfaces::new(member_pairs);
        surfaces.restart(&members, &colliders, &FeatureCache::default(), self.dt);
        surfaces.foresee(&members, &colliders, TOUCHING as f32);
        Ok(total.join(between_points(&surfaces, &members, &colliders)))
    }
}

impl Member<'_> {
    /// Each collider that its points keep out of, with the distance at which they touch it.
    fn met<'a>(
        &self,
        colliders: &'a [ColliderState<'a>],
        number: usize,
    ) -> Option<(&'a ColliderState<'a>, f64)> {
        // Points next to a pin that was put deep in its carrier are meant to be inside.
        let terms = self.terms.get(number).filter(|terms| terms.ease > 0.0)?;
        Some((&colliders[number], terms.radius + TOUCHING * self.body.pattern.spacing))
    }

    fn on_colliders(&self, colliders: &[ColliderState]) -> Overlaps {
        let body = self.body;
        let met: Vec<_> =
            self.terms.iter().filter_map(|(number, _)| self.met(colliders, number)).collect();
        let slots =
            if met.is_empty() { 0..0 } else { body.pattern.first_touching()..body.positions.len() };
        let free = slots.filter(|&slot| body.inverse_masses[slot] > 0.0);
        let points: Vec<_> = free.map(|slot| body.positions[slot]).collect();
        Overlaps::of_points(&points, 0.5 * body.handling.thickness, &met)
    }
}

/// A touch of a face or an edge counts for its nearest point, unless that touches the same thing itself.
fn between_points(
    surfaces: &Surfaces,
    members: &[Member],
    colliders: &[ColliderState],
) -> Overlaps {
    let (mut counted, mut deepest) = (HashSet::new(), 0.0_f64);
    for touch in surfaces.touches() {
        let (holders, mut corners) = (surfaces.holders(touch), [0, 1, 2, 3]);
        corners.sort_by(|&a, &b| touch.weights[b].total_cmp(&touch.weights[a]));
        let Holder::Member { member, slot } = holders[corners[0]] else { continue };
        let body = members[member].body;
        if body.inverse_masses[slot] == 0.0 {
            continue;
        }
        // Members are numbered first, and then colliders.
        let (other, is_counted) = match holders[corners[3]] {
            Holder::Member { member, .. } => (member, false),
            Holder::Collider(number) => {
                let Some((collider, reach)) = members[member].met(colliders, number) else {
                    continue;
                };
                let own = Overlaps::of_point(body.positions[slot], 0.0, collider, reach);
                (members.len() + number, own.count > 0)
            }
        };
        deepest = deepest.max(touch.depth);
        if !is_counted {
            counted.insert((member, slot, other));
        }
    }
    Overlaps { count: counted.len(), deepest }
}
