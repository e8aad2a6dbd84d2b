//! Whether a feature pair meets on its way through a substep, by conservative advancement.

use glam::DVec3;

use super::closest::{Closest, Sides};

/// On its way, no pair may close to less than this share of its thickness, or to half of its distance.
pub(super) const GUARD: f64 = 0.05;

/// Within this share of its thickness, a pair may not end any closer than it starts.
const LAST_GAP: f64 = 0.002;

/// So the guard lets no pair come this near. Such a pair was put there, and has no sides to keep.
pub(super) const SIDELESS: f64 = 1e-4;

/// A pair that moves as one closes by less than this share of its distance.
const ROUNDING: f64 = 1e-6;

/// It counts as an impact when it is this many times the guard's gap apart, or after so many advances.
const NEAR_ENOUGH: f64 = 1.2;
const MOST_ADVANCES: usize = 32;

/// How the pair lies just before it meets, if it does. Its vertices go straight to their `ends`.
pub(super) fn impact(
    sides: Sides,
    starts: [DVec3; 4],
    ends: [DVec3; 4],
    thickness: f64,
) -> Option<Closest<f64>> {
    let first = sides.closest_of(starts);
    if first.distance < SIDELESS * thickness {
        return None;
    }
    advance(sides, starts, ends, first, (GUARD * thickness).min(0.5 * first.distance)).or_else(
        || {
            let (last, least) = (sides.closest_of(ends), first.distance.min(LAST_GAP * thickness));
            (last.distance < (1.0 - ROUNDING) * least).then_some(last)
        },
    )
}

/// Goes on from `now`, where the pair lies as `closest`, until it is nearly as close as `gap`.
fn advance(
    sides: Sides,
    mut now: [DVec3; 4],
    ends: [DVec3; 4],
    mut closest: Closest<f64>,
    gap: f64,
) -> Option<Closest<f64>> {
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
        if share > 1.0 || stays_off_plane(sides, [now, ends], gap) {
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

/// Whether the point stays `gap` from the face's plane, or the one edge's line from the other's.
/// Unlike a fixed axis, this turns with a pair that lies close.
///
/// The distance is a cubic volume over a quadratic area, and each lies within its Bézier points.
fn stays_off_plane(sides: Sides, path: [[DVec3; 4]; 2], gap: f64) -> bool {
    let [[u0, v0, w0], [u1, v1, w1]] = path.map(|[a, b, c, d]| match sides {
        Sides::PointFace => [c - b, d - b, a - b],
        Sides::EdgeEdge => [b - a, d - c, a - c],
    });
    let areas = [u0.cross(v0), u0.cross(v1).midpoint(u1.cross(v0)), u1.cross(v1)];
    let volumes = [
        areas[0].dot(w0),
        (areas[0].dot(w1) + 2.0 * areas[1].dot(w0)) / 3.0,
        (areas[2].dot(w0) + 2.0 * areas[1].dot(w1)) / 3.0,
        areas[2].dot(w1),
    ];
    let area = areas.into_iter().map(DVec3::length).fold(0.0, f64::max);
    // With sides that are nearly parallel, the volume is all rounding.
    let least = gap * area.max(ROUNDING * u0.length() * v0.length());
    area > 0.0 && volumes.into_iter().all(|volume| volume * volumes[0].signum() > least)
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
