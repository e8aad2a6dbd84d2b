//! How a deformable's points meet one collider in one step.

use glam::DVec3;
use phys_core::tolerance;

use super::member::Member;
use crate::{
    Deformable,
    collider::{ColliderState, Terms, ease_speed},
    pattern::{Kind, Pattern},
};

/// A solid's least and middle half sizes are thickened to these shares of the spacing, or it would
/// slip between two rows of points or through a cell.
const MESH_SIZES: [f64; 2] = [0.55, 0.85];

/// A plate is level enough to be a shelf up to 45°.
const SHELF_COSINE: f64 = std::f64::consts::FRAC_1_SQRT_2;

impl Member<'_> {
    pub(super) fn terms_with(
        &self,
        collider: &ColliderState,
        friction: f64,
        is_carrier: bool,
    ) -> Terms {
        let (pattern, up) = (&*self.body.pattern, -self.environment.gravity.normalize_or_zero());
        let radius = (0.5 * self.body.handling.thickness).max(thickening(pattern, collider, up));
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

/// How far points keep from a solid that is too thin for their spacing.
fn thickening(pattern: &Pattern, collider: &ColliderState, up: DVec3) -> f64 {
    let solid = collider
        .source
        .primitive()
        .filter(|_| pattern.kind != Kind::Jelly || collider.is_dynamic());
    let Some(halves) = solid.map(|shape| 0.5 * shape.size()) else { return 0.0 };
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| halves[a].total_cmp(&halves[b]));
    let [least, middle] =
        [0, 1].map(|rank| MESH_SIZES[rank] * pattern.spacing - halves[axes[rank]]);
    // Things fall on the face of a shelf or a table top, and would hover over a thickened one.
    let is_shelf = collider.is_fixed()
        && middle < 0.0
        && (collider.orientation * DVec3::AXES[axes[0]]).dot(up).abs() > SHELF_COSINE;
    if is_shelf { 0.0 } else { least.max(middle) }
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
