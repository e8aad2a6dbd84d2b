//! The table of colliders that a step takes place among, for the rigid solver and for the DEM.

use glam::DVec3;
use phys_collide::{Aabb, Ball, ColliderTree, Flight, Geometry, Piece, Proximity};

use crate::{Collider, Filter, MaterialId, Obstacle};

/// Bounds grow by this share of their size, for a rotation that is not quite of unit length.
const MARGIN: f64 = 1e-5;

/// One plane, triangle or primitive of a collider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SubShape {
    pub(crate) collider: u32,
    pub(crate) part: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct ColliderRow {
    pub(crate) shape: phys_collide::Collider,
    /// What takes the reactions.
    pub(crate) owner: Collider,
    pub(crate) material: MaterialId,
    pub(crate) filter: Filter,
    /// The triangle of a deforming mesh that it stands in for.
    pub(crate) alias: Option<SubShape>,
}

impl ColliderRow {
    pub(crate) fn of_obstacle(index: usize, obstacle: &Obstacle) -> Self {
        let Obstacle { position, orientation, velocity, spin, material, filter, .. } = *obstacle;
        let geometry = Geometry::Surface(obstacle.surface.clone());
        let shape = phys_collide::Collider { geometry, position, orientation, velocity, spin };
        let alias = obstacle.part_of.map(|(whole, part)| SubShape { collider: whole as u32, part });
        Self { shape, owner: Collider::Obstacle(index), material, filter, alias }
    }
}

/// A collider that moves, and its motion from the start of the step.
#[derive(Debug)]
struct Moving {
    collider: u32,
    flight: Flight,
}

#[derive(Debug, Default)]
pub(crate) struct Colliders {
    rows: Vec<ColliderRow>,
    moving: Vec<Moving>,
    tree: ColliderTree,
    /// For each that spins and is finite, a box that holds it all through the step. Seen from such
    /// a one, far bodies move so fast that they would all seem near.
    spun_bounds: Vec<Option<Aabb>>,
}

impl Colliders {
    /// Takes the colliders as they stand at the start of a step of `dt`.
    pub(crate) fn update(&mut self, rows: impl Iterator<Item = ColliderRow>, dt: f64) {
        self.rows.clear();
        self.rows.extend(rows);
        self.moving.clear();
        for (collider, row) in (0..).zip(&self.rows).filter(|(_, row)| row.shape.moves()) {
            self.moving.push(Moving { collider, flight: row.shape.flight() });
        }
        self.tree.update(self.rows.iter().map(|row| row.shape.swept_bounds(dt)));
        self.spun_bounds.clear();
        self.spun_bounds.extend(self.rows.iter().map(|ColliderRow { shape, .. }| {
            let aabb = (shape.spin != DVec3::ZERO).then(|| shape.swept_bounds(dt).aabb);
            aabb.filter(Aabb::is_finite).map(|own| own.grown(MARGIN * own.min.distance(own.max)))
        }));
    }

    #[inline]
    fn may_reach(&self, collider: u32, ball: &Ball) -> bool {
        self.spun_bounds[collider as usize].is_none_or(|aabb| aabb.touches(ball))
    }

    /// Puts those that move where they are `time` into the step.
    pub(crate) fn pose(&mut self, time: f64) {
        for Moving { collider, flight } in &self.moving {
            let now = flight.at(time);
            let shape = &mut self.rows[*collider as usize].shape;
            shape.position = now.path.position;
            shape.orientation = now.rotor.orientation;
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub(crate) fn get(&self, collider: u32) -> &ColliderRow {
        &self.rows[collider as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &ColliderRow> {
        self.rows.iter()
    }

    #[inline]
    pub(crate) fn any_moves(&self) -> bool {
        !self.moving.is_empty()
    }

    /// Those that move, in ascending order.
    pub(crate) fn moving(&self) -> impl Iterator<Item = u32> {
        self.moving.iter().map(|moving| moving.collider)
    }

    /// Calls `found` once with each collider that may reach `ball` at any time of the step.
    #[inline]
    pub(crate) fn for_each_near(&self, ball: &Ball, mut found: impl FnMut(u32)) {
        self.tree.for_each_near(ball, |collider| {
            if self.may_reach(collider, ball) {
                found(collider);
            }
        });
    }

    /// Calls `found` with each part of `collider` that `ball` reaches within `duration`, before or
    /// after, in ascending order. There are none unless it collides with `filter`.
    #[inline]
    pub(crate) fn for_each_sub_shape(
        &self,
        collider: u32,
        filter: Filter,
        ball: &Ball,
        duration: f64,
        mut found: impl FnMut(SubShape),
    ) {
        let row = self.get(collider);
        if row.filter.collides(filter) && self.may_reach(collider, ball) {
            let radius = ball.radius + row.shape.travel(ball.centre, duration);
            row.shape.for_each_touching(&Ball::new(ball.centre, radius), |part| {
                found(SubShape { collider, part: part as u32 });
            });
        }
    }

    #[inline(always)]
    pub(crate) fn proximity(&self, sub_shape: SubShape, point: DVec3) -> Proximity {
        self.get(sub_shape.collider).shape.proximity(sub_shape.part as usize, point)
    }

    /// The sub-shape, in its collider's frame.
    #[inline]
    pub(crate) fn piece(&self, sub_shape: SubShape) -> Option<Piece> {
        self.get(sub_shape.collider).shape.piece(sub_shape.part as usize)
    }

    #[inline]
    pub(crate) fn is_triangle(&self, sub_shape: SubShape) -> bool {
        self.get(sub_shape.collider).shape.is_mesh()
    }
}

#[cfg(test)]
mod tests {
    use phys_collide::{Mesh, Surface};

    use super::*;

    /// A row of triangles, two metres apart along x. The odd ones rise at 4 m/s.
    fn row_of_triangles(count: usize) -> Colliders {
        let mesh = Mesh::new(&[DVec3::X, DVec3::Z, DVec3::NEG_Z], &[[0, 1, 2]]).unwrap();
        let mut obstacle = Obstacle::new(Surface::from_mesh(mesh));
        let rows = (0..count).map(|index| {
            obstacle.position = DVec3::X * (2 * index) as f64;
            obstacle.velocity = DVec3::Y * (index % 2 * 4) as f64;
            ColliderRow::of_obstacle(index, &obstacle)
        });
        let mut colliders = Colliders::default();
        colliders.update(rows, 0.5);
        colliders
    }

    fn touched(colliders: &Colliders, filter: Filter, ball: Ball, duration: f64) -> Vec<SubShape> {
        let mut found = Vec::new();
        colliders.for_each_near(&ball, |collider| {
            colliders.for_each_sub_shape(collider, filter, &ball, duration, |at| found.push(at));
        });
        found
    }

    #[test]
    fn a_mesh_that_spins_fast_is_not_near_what_is_far_from_it() {
        let mesh = Mesh::new(&[DVec3::X, DVec3::Z, DVec3::NEG_Z], &[[0, 1, 2]]).unwrap();
        let fan = Obstacle { spin: DVec3::Y * 300.0, ..Obstacle::new(Surface::from_mesh(mesh)) };
        let mut colliders = Colliders::default();
        colliders.update(std::iter::once(ColliderRow::of_obstacle(0, &fan)), 0.02);
        let count =
            |x| touched(&colliders, Filter::default(), Ball::new(DVec3::X * x, 0.1), 0.02).len();
        assert_eq!([count(-0.9), count(5.0)], [1, 0]);
    }

    #[test]
    fn a_collider_that_moves_is_found_where_it_is_posed_among_few_or_many() {
        for count in [4, 1000] {
            let mut colliders = row_of_triangles(count);
            let ball = Ball::new(DVec3::new(6.5, 2.0, 0.0), 0.1);
            let fourth = SubShape { collider: 3, part: 0 };
            assert!(colliders.any_moves() && colliders.is_triangle(fourth));
            assert!(matches!(colliders.piece(fourth), Some(Piece::Triangle(_))));
            assert_eq!(touched(&colliders, Filter::default(), ball, 0.0), []);
            assert_eq!(touched(&colliders, Filter::default(), ball, 0.5), [fourth]);

            colliders.pose(0.5);
            assert_eq!(touched(&colliders, Filter::default(), ball, 0.0), [fourth]);
            assert_eq!(touched(&colliders, Filter::new(1, 0), ball, 0.0), []);
            colliders.pose(0.25);
            assert_eq!(colliders.proximity(fourth, ball.centre).distance, 1.0);
        }
    }
}
