//! Hair grows knowing only its head. Before its first step, it is laid along what is in its way.

use glam::DVec3;

use super::Hair;
use crate::collider::ColliderState;

/// Enough to find the way out of a corner.
const PASSES: usize = 3;

impl Hair {
    /// Each obstacle comes with the distance that points keep from it.
    pub(super) fn comb(&mut self, obstacles: &[(&ColliderState, f64)]) {
        for strand in 0..self.style.strands {
            let root = self.point(strand, 0).0;
            let (mut grown, mut laid) = (root, root);
            for index in 1..=self.style.segments {
                let (next, velocity) = self.point(strand, index);
                let segment = deflect(laid, next - grown, root - self.head.0, obstacles);
                // Summed so that a strand which nothing deflects keeps its bits.
                (laid, grown) = (next + (laid - grown) + (segment - (next - grown)), next);
                self.set_point(strand, index, laid, velocity);
            }
            self.derive_frames(strand);
        }
    }
}

/// Turns a `segment` that starts at `from` until it is clear. It leans `outwards` to pick a way.
fn deflect(
    from: DVec3,
    mut segment: DVec3,
    outwards: DVec3,
    obstacles: &[(&ColliderState, f64)],
) -> DVec3 {
    let length = segment.length();
    for (collider, radius) in (0..PASSES).flat_map(|_| obstacles) {
        collider.for_each_near(from, length + radius, |part, distance| {
            let (normal, room) =
                (collider.proximity(part, from).normal, (distance - radius).clamp(0.0, length));
            if segment.dot(normal) < -room {
                let across = (segment + outwards.normalize_or_zero() * (0.5 * length))
                    .reject_from_normalized(normal);
                segment = across.normalize_or(normal.any_orthonormal_vector())
                    * (length * length - room * room).sqrt()
                    - normal * room;
            }
        });
    }
    segment
}
