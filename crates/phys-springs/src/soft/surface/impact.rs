//! Whether a feature pair meets on its way through a substep, by conservative advancement.

use glam::DVec3;

use super::closest::{Closest, Sides};

/// No pair may close to less than this share of its thickness, or to half of its distance.
pub(super) const GUARD: f64 = 0.05;

/// Within this share of its thickness, a pair may not close at all.
const LAST_GAP: f64 = 0.002;

/// So the guard lets no pair come this near. Such a pair was put there, and has no sides to keep.
pub(super) const SIDELESS: f64 = 1e-4;

/// It counts as an impact when it is this many times the guard's gap apart, or after so many advances.
const NEAR_ENOUGH: f64 = 1.2;
const MOST_ADVANCES: usize = 8;

/// How the pair lies just before it meets, if it does. Its vertices go straight to their `ends`.
pub(super) fn impact(
    sides: Sides,
    starts: [DVec3; 4],
    ends: [DVec3; 4],
    thickness: f64,
) -> Option<Closest<f64>> {
    let (mut now, mut closest) = (starts, sides.closest_of(starts));
    let gap = match closest.distance {
        distance if distance < SIDELESS * thickness => return None,
        distance if distance < LAST_GAP * thickness => (1.0 - 1e-6) * distance,
        distance => (GUARD * thickness).min(0.5 * distance),
    };
    for _ in 0..MOST_ADVANCES {
        // Along a fixed axis each gap between two vertices changes steadily.
        let (axis, mut share) = (DVec3::from(closest.normal), f64::INFINITY);
        for first in 0..sides.split() {
            for second in sides.split()..4 {
                let [from, to] = [now, ends].map(|at| (at[first] - at[second]).dot(axis));
                if to < gap {
                    share = share.min(if from > gap { (from - gap) / (from - to) } else { 0.0 });
                }
            }
        }
        if share > 1.0 {
            return None;
        }
        now = [0, 1, 2, 3].map(|vertex| now[vertex].lerp(ends[vertex], share));
        closest = sides.closest_of(now);
        if closest.distance < NEAR_ENOUGH * gap {
            break;
        }
    }
    Some(closest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_hits_a_face_that_it_passes_through_and_not_one_that_it_passes_by() {
        let with = |point: DVec3| [point, DVec3::ZERO, DVec3::X, DVec3::Z];
        let fall = |x: f64| {
            let [start, end] = [50.0, -50.0].map(|y| with(DVec3::new(x, y, 0.25)));
            impact(Sides::PointFace, start, end, 0.01)
        };
        let hit = fall(0.5).unwrap();
        assert!(DVec3::from(hit.normal).abs_diff_eq(DVec3::Y, 1e-9));
        assert!((hit.shares[0] - 0.5).abs() < 1e-9 && (hit.shares[1] - 0.25).abs() < 1e-9);
        assert!(fall(0.8).is_none());
    }

    #[test]
    fn edges_that_travel_together_do_not_hit() {
        let starts =
            [-DVec3::X, DVec3::X, DVec3::new(0.0, -1e-3, -1.0), DVec3::new(0.0, -1e-3, 1.0)];
        let ends = starts.map(|start| start - DVec3::Y * 100.0);
        assert!(impact(Sides::EdgeEdge, starts, ends, 0.01).is_none());
        assert!(
            impact(Sides::EdgeEdge, starts, [ends[0], ends[1], starts[2], starts[3]], 0.01)
                .is_some()
        );
    }
}
