//! How a deformable's points meet the colliders in one step.

use std::collections::BTreeMap;

use glam::DVec3;
use phys_collide::{Ball, ColliderTree};
use phys_core::tolerance;

use super::member::Member;
use crate::{
    Collider, Deformable,
    collider::{ColliderState, Terms, ease_speed},
    pattern::Kind,
};

impl Member<'_> {
    /// `exit` is the way out of the collider, if points have started inside it.
    pub(super) fn terms_with(
        &self,
        collider: &ColliderState,
        friction: f64,
        is_carrier: bool,
        exit: Option<DVec3>,
    ) -> Terms {
        let (pattern, up) = (&*self.body.pattern, -self.environment.gravity.normalize_or_zero());
        let radius = 0.5 * self.body.handling.thickness;
        let eases = !(is_carrier && self.is_embedded(collider, radius));
        Terms {
            radius,
            friction,
            part_frictions: None,
            ease: if eases { ease_speed(pattern.length) * self.h } else { 0.0 },
            outside: self.reach.centre + up * (0.25 * pattern.spacing),
            exit: exit.filter(|_| eases),
        }
    }
}

/// For each solid that has free points inside it, the way out from their middle.
pub(super) fn exits(
    body: &Deformable,
    colliders: &[Collider],
    tree: &ColliderTree,
) -> BTreeMap<usize, DVec3> {
    let mut sunk = BTreeMap::<usize, (DVec3, f64)>::new();
    let proximity =
        |solid: usize, point| ColliderState::new(&colliders[solid]).solid_proximity(point);
    let slots =
        if body.may_be_sunk { body.pattern.first_touching()..body.positions.len() } else { 0..0 };
    for point in
        slots.filter(|&slot| body.inverse_masses[slot] > 0.0).map(|slot| body.positions[slot])
    {
        tree.for_each_near(&Ball::new(point, 0.0), |solid| {
            let solid = solid as usize;
            if proximity(solid, point)
                .is_some_and(|own| own.distance < -0.5 * body.handling.thickness)
            {
                let (sum, count) = sunk.entry(solid).or_default();
                (*sum, *count) = (*sum + point, *count + 1.0);
            }
        });
    }
    // From the very centre, rounding would pick the way, and it might run along a rope.
    let nudge = DVec3::new(2.0, 7.0, 3.0) * (tolerance::TOUCHING * body.pattern.length);
    let exit = |(solid, (sum, count))| Some((solid, proximity(solid, sum / count + nudge)?.normal));
    sunk.into_iter().filter_map(exit).collect()
}

/// Whether it is a jelly whose surface holds less than half of its volume.
pub(super) fn is_everted(Deformable { pattern, positions, .. }: &Deformable) -> bool {
    pattern.kind == Kind::Jelly && pattern.volume(positions) / pattern.volume(&pattern.rest) < 0.5
}
