//! The way out of a solid. In a compound, the nearest way out of one part may lead into the next.

use glam::{DQuat, DVec3};
use phys_collide::{Ball, Proximity, SolidShape};

/// A point within this share of a compound's thickness from a part counts as in it. So a seam has no gap.
const SEAM: f64 = 1e-6;

/// A ray crosses at most this many parts, and finds the end of each by this many bisections.
const MOST_PARTS: usize = 16;
const BISECTIONS: usize = 12;

/// Where `point` is, seen from the outer surface of `shape`, given its `own` proximity to one part.
#[inline]
pub(super) fn outwards(shape: &SolidShape, point: DVec3, own: Proximity) -> Proximity {
    match shape {
        SolidShape::Compound(_) if own.distance <= SEAM * shape.inner_radius() => {
            way_out(shape, point, own)
        }
        _ => own,
    }
}

#[cold]
fn way_out(shape: &SolidShape, point: DVec3, own: Proximity) -> Proximity {
    let seam = SEAM * shape.inner_radius();
    if shape.proximity(point + own.normal * (2.0 * seam - own.distance)).distance > seam {
        return own;
    }
    let rays = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let exits = rays.filter_map(|ray| exit(shape, point, ray, seam));
    exits.max_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap_or(own)
}

/// Where `point` is, seen from the tangent plane at which a `ray` from it leaves the last part.
fn exit(shape: &SolidShape, point: DVec3, ray: DVec3, seam: f64) -> Option<Proximity> {
    let (whole, mut length) = (shape.at(DVec3::ZERO, DQuat::IDENTITY), 0.0);
    for _ in 0..MOST_PARTS {
        let (from, mut holder) = (point + ray * length, None);
        whole.for_each_part_near(&Ball::new(from, seam), |_, part| {
            if holder.is_none() && part.proximity(from).distance <= seam {
                holder = Some(part);
            }
        });
        let Some(part) = holder else {
            let mut surface = shape.proximity(from);
            surface.distance -= length * ray.dot(surface.normal);
            // A ray that grazes an edge tells nothing of the depth.
            return (ray.dot(surface.normal) > 0.5).then_some(surface);
        };
        let (mut inside, mut outside) = (0.0, 2.0 * (part.bounds().radius + seam));
        for _ in 0..BISECTIONS {
            let middle = f64::midpoint(inside, outside);
            if part.proximity(from + ray * middle).distance <= seam {
                inside = middle;
            } else {
                outside = middle;
            }
        }
        length += outside;
    }
    None
}

#[cfg(test)]
mod tests {
    use phys_collide::{Compound, Part, Primitive};

    use super::*;

    #[test]
    fn a_point_in_a_seam_leaves_by_the_outer_surface() {
        let cube = Part::new(Primitive::cuboid(DVec3::ONE).unwrap());
        let halves = [-0.5, 0.5].map(|x| cube.clone().at(DVec3::X * x, DQuat::IDENTITY));
        let shape = SolidShape::from(Compound::new(halves).unwrap());
        for x in [-0.01, 0.0, 0.1] {
            let point = DVec3::new(x, 0.3, 0.1);
            let found = outwards(&shape, point, shape.proximity(point));
            assert!(found.normal.abs_diff_eq(DVec3::Y, 1e-9), "{found:?}");
            assert!((found.distance + 0.2).abs() < 1e-9, "{found:?}");
        }
    }
}
