//! Tells an edge that passes through a mesh from one that only touches it.
//!
//! Scenes are often drawn on a grid, so an edge may go exactly between two triangles, and a point
//! may lie exactly on one. A touch comes apart if it is nudged the right way, and a crossing does not.

use glam::DVec3;
use phys_collide::{Ball, Mesh, Triangle};

/// Opposite pairs along square axes, so every half-space holds one. They are askew to any likely grid.
const NUDGES: [DVec3; 6] = [
    DVec3::new(23.0, 36.0, 24.0),
    DVec3::new(-23.0, -36.0, -24.0),
    DVec3::new(36.0, -31.0, 12.0),
    DVec3::new(-36.0, 31.0, -12.0),
    DVec3::new(24.0, 12.0, -41.0),
    DVec3::new(-24.0, -12.0, 41.0),
];
const NUDGE_LENGTH: f64 = 49.0;

/// A bit for each nudge.
const ALL: u8 = (1 << NUDGES.len()) - 1;

/// A mesh, as something that edges may pass through.
pub(super) struct Barrier<'a> {
    pub(super) mesh: &'a Mesh,
    /// What is this close to a triangle lies on it.
    pub(super) slack: f64,
    /// Whether the edges are the mesh's own.
    pub(super) is_own: bool,
}

fn height(triangle: &Triangle, point: DVec3) -> f64 {
    (point - triangle.corners()[0]).dot(triangle.normal())
}

/// Where an edge meets the plane of `triangle`, if its ends are more than `margin` to either side.
fn through_plane(triangle: &Triangle, [from, to]: [DVec3; 2], margin: f64) -> Option<DVec3> {
    let (start, end) = (height(triangle, from), height(triangle, to));
    let is_across = start.min(end) < -margin && start.max(end) > margin;
    is_across.then(|| from.lerp(to, start / (start - end)))
}

/// Whether the line through two points goes through `triangle`.
fn is_on_line(triangle: &Triangle, [from, to]: [DVec3; 2]) -> bool {
    let [a, b, c] = triangle.corners().map(|corner| corner - from);
    let turns = [a.cross(b), b.cross(c), c.cross(a)].map(|across| across.dot(to - from));
    turns.iter().all(|&turn| turn >= 0.0) || turns.iter().all(|&turn| turn <= 0.0)
}

impl Barrier<'_> {
    /// The bits of the nudges after which `holds` is true of an edge.
    fn nudged(&self, ends: [DVec3; 2], holds: impl Fn([DVec3; 2]) -> bool) -> u8 {
        NUDGES.iter().fold(0, |bits, &nudge| {
            let shift = nudge * (self.slack / NUDGE_LENGTH);
            bits << 1 | u8::from(holds(ends.map(|end| end + shift)))
        })
    }

    fn is_joined(&self, triangle: &Triangle, point: DVec3) -> bool {
        self.is_own && triangle.corners().contains(&point)
    }

    /// A place between its ends where an edge passes through.
    pub(super) fn along_edge(&self, ends @ [from, to]: [DVec3; 2]) -> Option<DVec3> {
        let (mut hits, mut place) = (0, None);
        let around = Ball::new(from.midpoint(to), 0.5 * from.distance(to) + self.slack);
        self.mesh.for_each_touching(&around, |index| {
            let triangle = &self.mesh.triangles()[index];
            let Some(spot) = through_plane(triangle, ends, self.slack) else { return };
            if self.is_joined(triangle, from) || self.is_joined(triangle, to) {
                return;
            }
            let own = self.nudged(ends, |ends| is_on_line(triangle, ends));
            hits |= own;
            if own == ALL || (own != 0 && place.is_none()) {
                place = Some(spot);
            }
        });
        place.filter(|_| hits == ALL)
    }

    /// Whether `point` lies on the mesh, with edges that lead to `neighbours` on both sides.
    pub(super) fn at_point(&self, point: DVec3, neighbours: impl Iterator<Item = DVec3>) -> bool {
        let mut touched = Vec::new();
        self.mesh.for_each_touching(&Ball::new(point, 2.0 * self.slack), |index| {
            let triangle = &self.mesh.triangles()[index];
            touched.extend(Some(triangle).filter(|own| !self.is_joined(own, point)));
        });
        if touched.is_empty() {
            return false;
        }
        let is_clear = |&other: &DVec3| {
            touched.iter().all(|triangle| height(triangle, other).abs() > self.slack)
        };
        let crosses_oddly = |ends| {
            let crossed = touched.iter().filter(|triangle| {
                through_plane(triangle, ends, 0.0).is_some() && is_on_line(triangle, ends)
            });
            crossed.count() % 2 == 1
        };
        // Two neighbours are on opposite sides if, after every nudge, just one is across from the point.
        let mut seen = 0_u64;
        neighbours.filter(is_clear).any(|other| {
            let sides = self.nudged([point, other], crosses_oddly);
            seen |= 1 << sides;
            seen & 1 << (sides ^ ALL) != 0
        })
    }
}
