//! Whether the centre of a body has crossed a triangle, and where it should stop.

use glam::DVec3;
use phys_collide::{Ball, Cast, Collider, Hit, Path};
use smallvec::SmallVec;

use crate::{Filter, colliders::Colliders};

/// A centre that stops short of a triangle by less than this share of the thickness has crossed it.
/// Any nearer, and rounding could choose its side.
pub(super) const OVERRUN: f64 = 1e-3;

/// A centre is put back at least this share of the thickness from the triangle.
const SKIN: f64 = 0.05;

/// How many triangles a centre may slide along, before it is put back where it came from.
const MAX_SLIDES: usize = 4;

/// A curved path is followed by chords that stray from it by this share of the thickness.
const SAG: f64 = 0.25;
const MAX_CHORDS: f64 = 64.0;

/// How the centre of a body has moved. The meshes stand as they do at its end.
pub(super) struct Passage {
    pub(super) start: DVec3,
    /// With time zero at the end. It holds from the last impact on.
    pub(super) path: Path,
    pub(super) duration: f64,
    /// From the start.
    pub(super) last_impact: f64,
    /// The radius of the largest sphere inside the body.
    pub(super) thickness: f64,
    pub(super) is_resting: bool,
    pub(super) filter: Filter,
}

/// What puts a body back on its own side.
pub(super) struct Stop {
    pub(super) shift: DVec3,
    /// It cancels the velocity into the triangles.
    pub(super) velocity_gain: DVec3,
}

/// Meshes that do not move among themselves. There is at least one.
type Group<'a> = [&'a Collider];

impl Passage {
    /// `None` if the centre has crossed nothing.
    pub(super) fn stop(&self, colliders: &Colliders) -> Option<Stop> {
        let (mut end, mut has_crossed) = (self.path, false);
        let mut still: SmallVec<[&Collider; 8]> = SmallVec::new();
        for mesh in self.meshes_near(end.position, colliders) {
            if mesh.moves() && self.duration > 0.0 {
                has_crossed |= self.stop_at(&[mesh], &mut end);
            } else {
                still.push(mesh);
            }
        }
        if has_crossed {
            still = self.meshes_near(end.position, colliders);
            still.retain(|mesh| !mesh.moves());
        }
        // If two meshes close on a body, one must pass it. Those that stand still have the last word.
        has_crossed |= !still.is_empty() && self.stop_at(&still, &mut end);
        has_crossed.then(|| Stop {
            shift: end.position - self.path.position,
            velocity_gain: end.velocity - self.path.velocity,
        })
    }

    /// Those that the centre may meet on its way to `end`, or as it slides, in ascending order.
    fn meshes_near<'a>(&self, end: DVec3, colliders: &'a Colliders) -> SmallVec<[&'a Collider; 8]> {
        let last_leg = self.path.at(self.last_impact - self.duration).position;
        let travel = self.start.distance(end).max(self.start.distance(last_leg));
        let ball = Ball::new(self.start, 2.0 * travel + MAX_SLIDES as f64 * self.thickness);
        let mut near: SmallVec<[u32; 8]> = SmallVec::new();
        colliders.for_each_near(&ball, |collider| {
            let row = colliders.get(collider);
            near.extend(
                (row.shape.is_mesh() && row.filter.collides(self.filter)).then_some(collider),
            );
        });
        near.sort_unstable();
        near.into_iter().map(|collider| &colliders.get(collider).shape).collect()
    }

    /// Slides `end` along whatever of `group` the centre has crossed. Tells whether there was any.
    fn stop_at(&self, group: &Group, end: &mut Path) -> bool {
        let Some(from) = self.last_before_crossing(group, end.position) else { return false };
        for slides in 0..MAX_SLIDES {
            let Some((mesh, Hit { point, normal, .. })) = self.hit(group, from, end.position)
            else {
                return slides > 0;
            };
            // It ends as high as it was, or touching.
            let height = (from - point).dot(normal).clamp(SKIN * self.thickness, self.thickness);
            end.position += normal * (height - (end.position - point).dot(normal));
            end.velocity -= normal * (end.velocity - mesh.velocity_at(point)).dot(normal).min(0.0);
        }
        end.position = from;
        true
    }

    /// A point of the path on the body's own side of `group`, if `end` is on the other.
    fn last_before_crossing(&self, group: &Group, end: DVec3) -> Option<DVec3> {
        let mut from = self.carried(group[0], self.start, 0.0);
        self.hit(group, from, end)?;

        // The straight line crosses, but the body may have bounced or curved around an edge.
        let at = |time| self.carried(group[0], self.path.at(time - self.duration).position, time);
        if self.last_impact > 0.0 {
            // Its earlier legs are not known. But impacts let a free body sink only a little way.
            let to = at(self.last_impact);
            let sinking = 2.0 * self.path.acceleration.length() * self.duration.powi(2);
            let is_sunk = |centre: DVec3| {
                let core = Ball::new(centre, 0.5 * self.thickness + sinking);
                group.iter().any(|mesh| mesh.distance_within(&core) < core.radius)
            };
            if self.hit(group, from, to).is_some()
                && (self.is_resting || is_sunk(from) || is_sunk(to))
            {
                return Some(from);
            }
            from = to;
        }
        let left = self.duration - self.last_impact;
        let chords = self.chords(group[0], left);
        for chord in 1..=chords {
            let time = self.last_impact + left * f64::from(chord) / f64::from(chords);
            let to = if chord == chords { end } else { at(time) };
            if self.hit(group, from, to).is_some() {
                return Some(from);
            }
            from = to;
        }
        None
    }

    /// How many are needed for the last `time` of the path, as `mesh` sees it.
    fn chords(&self, mesh: &Collider, time: f64) -> u32 {
        let Path { position, velocity, acceleration } = self.path;
        // The Coriolis and centrifugal terms.
        let speed = velocity.distance(mesh.velocity_at(position));
        let whirl =
            mesh.spin.length() * (2.0 * speed + mesh.spin.cross(position - mesh.position).length());
        let sag = (acceleration.length() + whirl) * (0.125 * time * time);
        ((sag / (SAG * self.thickness)).sqrt().ceil().min(MAX_CHORDS) as u32).max(1)
    }

    /// Where `point` would be at the end, if `mesh` had carried it from `time` on.
    fn carried(&self, mesh: &Collider, point: DVec3, time: f64) -> DVec3 {
        if !mesh.moves() || time == self.duration {
            return point;
        }
        let then = mesh.flight().at(time - self.duration);
        let local = then.rotor.orientation.conjugate() * (point - then.path.position);
        mesh.position + mesh.orientation * local
    }

    /// The first triangle of `group` that a straight line goes into.
    fn hit<'a>(&self, group: &Group<'a>, from: DVec3, to: DVec3) -> Option<(&'a Collider, Hit)> {
        let range = from.distance(to) + OVERRUN * self.thickness;
        let ray = Cast::ray(from, to - from).and_then(|ray| ray.within(range)).ok()?;
        let hits = group.iter().filter_map(|&mesh| Some((mesh, mesh.hit(&ray)?)));
        // A centre that starts on a triangle is free to leave it.
        hits.filter(|(_, hit)| hit.normal.dot(to - from) < 0.0)
            .min_by(|a, b| a.1.distance.total_cmp(&b.1.distance))
    }
}
