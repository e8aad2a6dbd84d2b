//! How a deformable's points meet one collider in one step.

use glam::DVec3;
use phys_core::tolerance;

use super::member::Member;
use crate::{
    Deformable,
    collider::{ColliderState, Terms, ease_speed},
};

impl Member<'_> {
    pub(super) fn terms_with(
        &self,
        collider: &ColliderState,
        friction: f64,
        is_carrier: bool,
    ) -> Terms {
        let (pattern, up) = (&*self.body.pattern, -self.environment.gravity.normalize_or_zero());
        let radius = 0.5 * self.body.handling.thickness;
        let eases = !(is_carrier && self.is_embedded(collider, radius));
        Terms {
            radius,
            friction,
            ease: if eases { ease_speed(pattern.length) * self.h } else { 0.0 },
            outside: self.reach.centre + up * (0.25 * pattern.spacing),
            exit: if eases && self.body.may_be_sunk { exit(self.body, collider) } else { None },
        }
    }
}

/// The way out from the middle of the free points that are inside a solid, if there are any.
fn exit(body: &Deformable, collider: &ColliderState) -> Option<DVec3> {
    collider.source.primitive()?;
    let free = body
        .positions
        .iter()
        .zip(&body.inverse_masses)
        .skip(body.pattern.first_touching())
        .filter(|(_, inverse)| **inverse > 0.0);
    let inside = free
        .map(|(&point, _)| point)
        .filter(|&point| collider.proximity(0, point).distance < -0.5 * body.handling.thickness);
    let (sum, count) =
        inside.fold((DVec3::ZERO, 0.0), |(sum, count), point| (sum + point, count + 1.0));
    // From the very centre, rounding would pick the way, and it might run along a rope.
    let nudge = DVec3::new(2.0, 7.0, 3.0) * (tolerance::TOUCHING * body.pattern.length);
    (count > 0.0).then(|| collider.proximity(0, sum / count + nudge).normal)
}
