//! The colliders near each particle: planes, meshes, and solids that do not give way.

use glam::DVec3;
use phys_collide::{Aabb, Ball, Periodic, Proximity};

use super::particle::Particle;
use crate::colliders::{ColliderRow, Colliders, SubShape};

/// A collider as it was when the neighbour list was built.
#[derive(Debug)]
struct Anchor {
    row: ColliderRow,
    /// The furthest from its origin that a particle can touch it.
    reach: f64,
}

#[derive(Debug, Default)]
pub(super) struct Walls {
    /// As they stand midway through the substep.
    pub(super) colliders: Colliders,
    periodic: Periodic,
    anchors: Vec<Anchor>,
    /// Holds the solids at their anchors. They repeat, as any body does.
    solids: Option<Aabb>,
    skin: f64,
}

impl Walls {
    /// Takes the colliders of a step of `dt`. Tells whether the neighbour list still holds for them.
    pub(super) fn load(
        &mut self,
        rows: impl Iterator<Item = ColliderRow>,
        periodic: Periodic,
        dt: f64,
    ) -> bool {
        self.colliders.update(rows, dt);
        std::mem::replace(&mut self.periodic, periodic) == periodic
            && self.anchors.len() == self.colliders.len()
            && (0..self.colliders.len() as u32).all(|wall| self.is_anchored(wall))
    }

    /// Moves the colliders to `time` into the step. Tells whether any has left its skin.
    pub(super) fn pose(&mut self, time: f64) -> bool {
        self.colliders.pose(time);
        !self.colliders.moving().all(|wall| self.is_anchored(wall))
    }

    /// Whether a collider is the one of its anchor, and within the skin of that.
    fn is_anchored(&self, wall: u32) -> bool {
        let Some(Anchor { row, reach }) = self.anchors.get(wall as usize) else { return false };
        let ColliderRow { shape: now, filter, .. } = self.colliders.get(wall);
        let before = row.shape.orientation;
        let turn = (now.orientation - before).length().min((now.orientation + before).length());
        let travel = now.position.distance(row.shape.position) + 2.0 * turn * reach;
        travel <= self.skin
            && *filter == row.filter
            && now.geometry.is_clone_of(&row.shape.geometry)
    }

    /// Lets each collider move by `skin` from where it is, among particles that lie within `bounds`.
    pub(super) fn anchor(&mut self, skin: f64, bounds: Aabb) {
        self.skin = skin;
        self.anchors.clear();
        self.anchors.extend(self.colliders.iter().map(|row| {
            let reach = if row.shape.geometry.is_planes() {
                bounds.furthest_from(row.shape.position) + 2.0 * skin
            } else {
                row.shape.geometry.outer_radius()
            };
            Anchor { row: row.clone(), reach }
        }));
        // Only the nearest image is ever met, however large the solid.
        let period = |axis| self.periodic.range(axis).map_or(0.0, |range| range.end - range.start);
        let half_periods = 0.5 * DVec3::from([0, 1, 2].map(period));
        let boxes = self.colliders.iter().filter_map(|ColliderRow { shape, .. }| {
            let radius = DVec3::splat(shape.geometry.solid()?.outer_radius());
            Some(Aabb::around(shape.position, radius.min(half_periods)))
        });
        self.solids = boxes.reduce(|a, b| a.union(&b));
    }

    /// Fills `parts` with those that a particle at `centre` may touch within the skin, in order.
    pub(super) fn find_near(&self, particle: &Particle, centre: DVec3, parts: &mut Vec<SubShape>) {
        let reach = particle.radius + 2.0 * self.skin;
        parts.clear();
        let mut search = |shift: DVec3, for_solids: bool| {
            let ball = Ball::new(centre + shift, reach);
            self.colliders.for_each_near(&ball, |wall| {
                if self.is_solid(wall) == for_solids {
                    let found = |part| parts.push(part);
                    self.colliders.for_each_sub_shape(wall, particle.filter, &ball, 0.0, found);
                }
            });
        };
        // A particle that crosses a face of the cell meets what lies by the opposite one.
        self.periodic.for_each_shift_into(centre, self.skin, |shift| search(shift, false));
        if let Some(Aabb { min, max }) = self.solids.map(|bounds| bounds.grown(reach)) {
            self.periodic.for_each_shift(min - centre, max - centre, |shift| search(shift, true));
        }
        parts.sort_unstable();
        parts.dedup();
    }

    #[inline(always)]
    fn is_solid(&self, wall: u32) -> bool {
        self.colliders.get(wall).shape.geometry.solid().is_some()
    }

    /// From a collider's origin to the image of `point` that it meets.
    #[inline(always)]
    pub(super) fn offset(&self, wall: u32, point: DVec3) -> DVec3 {
        let offset = point - self.colliders.get(wall).shape.position;
        if self.is_solid(wall) { self.periodic.nearest(offset) } else { offset }
    }

    #[inline(always)]
    pub(super) fn proximity(&self, part: SubShape, point: DVec3) -> Proximity {
        if self.is_solid(part.collider) {
            let origin = self.colliders.get(part.collider).shape.position;
            return self.colliders.proximity(part, self.periodic.beside(point, origin));
        }
        self.colliders.proximity(part, point)
    }
}
