//! How far a search for an impact may safely advance.

use glam::DVec3;
use phys_core::tolerance;

use super::{Encounter, NEAR};
use crate::{
    Flight, PlacedSolid, Primitive, SolidShape, contact::Clearance, impact::time_to_close,
};

/// With no point to follow, it advances by this share of [`NEAR`]. It may be passing the edge of a triangle.
const BLIND: f64 = 0.1;

/// The most that the pieces and the body turn in one advance, in radians. The bounds on closing
/// speeds hold in the pieces' frame, and only while it turns little.
const PIECE_TURN: f64 = 0.05;
const BODY_TURN: f64 = 0.5;

impl Encounter {
    /// A time in which no point that is not in the manifold can reach a piece. It is infinite if
    /// that holds for all of `limit`.
    pub(super) fn safe_advance(&self, now: &Flight, placed: &PlacedSolid, limit: f64) -> f64 {
        let (near, spin) = (NEAR * self.thickness(placed.shape.inner_radius()), now.spin());
        let is_bare = self.manifold.contacts().is_empty();
        let least = if is_bare { BLIND * near } else { near };
        // Bounds for the whole flight on the speed and the acceleration of a point, over its lever.
        let orbit = std::cell::LazyCell::new(|| {
            (now.top_spin(), now.top_spin().powi(2) + now.top_wobble())
        });
        let mut advance = f64::INFINITY;
        for &Clearance { separation, piece, part } in &self.manifold.clearances {
            let (other, normal) = (self.flight_of(piece), separation.normal);
            let part = part.and_then(|part| placed.part(part as usize)).unwrap_or(*placed);
            let centre = part.bounds().centre;
            let lever = centre - now.path.position;
            let (top_speed, top_acceleration) = match lever {
                DVec3::ZERO => (0.0, 0.0),
                _ => (lever.length() * orbit.0, lever.length() * orbit.1),
            };
            let frame_spin = other.spin();
            let (turning, swing) = (frame_spin.length(), swing(&part, spin - frame_spin, normal));
            let velocity = now.path.velocity + spin.cross(lever) - other.velocity_at(centre);
            let acceleration = now.path.acceleration - other.path.acceleration;
            let offset = centre.distance(other.path.position);
            // In the piece's frame: the Coriolis and centrifugal terms, and then the orbit's own.
            let speed = velocity.length() + swing + BODY_TURN * top_speed;
            let mut whirl = turning * (2.0 * speed + turning * offset) + top_acceleration;
            if self
                .solid(piece)
                .is_some_and(|own| own.pose.is_some() || own.shape.primitive().is_none())
            {
                // The Euler term, of a frame that tumbles.
                whirl += other.top_wobble() * offset;
            }
            let along =
                |own: DVec3| if normal == DVec3::ZERO { -own.length() } else { own.dot(normal) };
            let (parting, pull) = (along(velocity), along(acceleration));

            let mut bounds = [
                time_to_close(separation.gap.max(least), parting - swing, pull - whirl, limit),
                (turning * limit > PIECE_TURN).then(|| PIECE_TURN / turning),
                (swing + top_speed > 0.0 && spin.length() * limit > BODY_TURN)
                    .then(|| BODY_TURN / spin.length()),
                None,
            ];
            if is_bare && separation.gap > tolerance::TOGETHER * near {
                bounds[3] = time_to_close(separation.gap, parting, pull, limit);
            }
            advance = bounds.into_iter().flatten().fold(advance, f64::min);
        }
        advance
    }
}

/// A bound on how fast a `spin` about its centre makes a shape reach further along `normal`, or in any direction if that is zero.
#[inline]
fn swing(placed: &PlacedSolid, spin: DVec3, normal: DVec3) -> f64 {
    let rate = if normal == DVec3::ZERO { spin.length() } else { spin.cross(normal).length() };
    let across = |axis: usize| spin.cross(placed.axes.col(axis)).length();
    // A spin about the axis of a capsule or a cylinder moves nothing.
    match placed.shape {
        SolidShape::Primitive(shape) if shape.is_cylinder => {
            shape.outer_radius() * rate.min(across(1))
        }
        SolidShape::Primitive(Primitive { core, .. }) => {
            (core.length() * rate).min((0..3).map(|axis| core[axis] * across(axis)).sum())
        }
        shape => shape.bounds().radius * rate,
    }
}
