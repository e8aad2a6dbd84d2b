//! Where an emitter has room for a body.

use std::collections::HashMap;

use glam::{DQuat, DVec3, I64Vec3};
use hecs::World;
use phys_collide::{Ball, Collider, ColliderTree, Geometry, Grid, Periodic, SolidShape, Triangle};
use phys_comm::Communicator;
use phys_core::tolerance;
use phys_springs::{Deformable, Hair};
use phys_tasks::prelude::*;

use crate::{Active, BodyId, Filter, Orientation, Position, Shape, sync::CHUNK};

/// Something small that is in the way.
enum Blocker {
    Ball,
    Solid(Box<(SolidShape, DQuat)>),
    /// With half its thickness.
    Facet(Box<Triangle>, f64),
}

pub(crate) struct Room {
    periodic: Periodic,
    /// The radius of the largest body to be placed.
    reach: f64,
    walls: Vec<Collider>,
    wall_tree: ColliderTree,
    /// What lies near the emitter, each with the ball around it.
    blockers: Vec<Blocker>,
    balls: Vec<Ball>,
    grid: Grid,
    /// The bodies just placed, in cells twice as wide as `reach`.
    placed: HashMap<I64Vec3, Vec<Ball>>,
}

impl Room {
    /// For bodies with this `filter`, whose centres lie between `corners`.
    pub(crate) fn new(
        world: &World,
        periodic: Periodic,
        [min, max]: [DVec3; 2],
        reach: f64,
        filter: Filter,
    ) -> Self {
        let (mut walls, mut blockers, mut balls) = (Vec::new(), Vec::new(), Vec::new());
        let mut add = |ball: Ball, blocker: &dyn Fn() -> Blocker| {
            let gaps = periodic.nearest(ball.centre - min.midpoint(max)).abs() - 0.5 * (max - min);
            if gaps.max_element() <= (ball.radius + reach) * (1.0 + tolerance::TOUCHING) {
                balls.push(Ball::new(periodic.wrap(ball.centre), ball.radius));
                blockers.push(blocker());
            }
        };
        let mut bodies = world
            .query::<(&Shape, &Position, &Orientation, &Filter, Option<&Active>)>()
            .with::<&BodyId>();
        for (shape, &Position(position), &Orientation(orientation), _, active) in
            bodies.iter().filter(|body| body.3.collides(filter))
        {
            match (shape.sphere_radius(), shape.solid_shape(), shape.surface()) {
                (Some(radius), ..) => add(Ball::new(position, radius), &|| Blocker::Ball),
                (_, Some(solid), _) => {
                    let placed = || Blocker::Solid(Box::new((solid.as_ref().clone(), orientation)));
                    add(solid.at(position, orientation).bounds(), &placed);
                }
                (.., surface) => {
                    let surface = surface.filter(|_| active.is_none_or(Active::is_on));
                    let wall = surface.cloned().map(Geometry::Surface).map(Collider::new);
                    walls.extend(wall.map(|wall| Collider { position, orientation, ..wall }));
                }
            }
        }
        add_deformables(world, filter, add);
        let mut wall_tree = ColliderTree::default();
        wall_tree.update(walls.iter().map(|wall| wall.swept_bounds(0.0)));
        Self {
            periodic,
            reach,
            walls,
            wall_tree,
            blockers,
            grid: Grid::new(&balls),
            balls,
            placed: HashMap::new(),
        }
    }

    /// Puts each spot in the cell, with its distance from what was there before, up to the reach.
    pub(crate) fn survey(&self, mut spots: Vec<DVec3>, comm: &Communicator) -> Vec<(DVec3, f64)> {
        spots.iter_mut().for_each(|spot| *spot = self.periodic.wrap(*spot));
        let mut clearances: Vec<_> =
            spots.par_iter().with_min_len(CHUNK / 8).map(|&spot| self.clearance(spot)).collect();
        comm.all_reduce_min(&mut clearances);
        spots.into_iter().zip(clearances).collect()
    }

    fn clearance(&self, spot: DVec3) -> f64 {
        let mut clearance = self.reach;
        let ball = Ball::new(spot, self.reach);
        self.wall_tree.for_each_near(&ball, |wall| {
            let wall = &self.walls[wall as usize];
            wall.for_each_touching(&ball, |part| {
                clearance = clearance.min(wall.proximity(part, spot).distance);
            });
        });
        self.grid.for_each_slot_around(&ball, &self.periodic, |slot| {
            let index = self.grid.order()[slot] as usize;
            let spot = self.periodic.beside(spot, self.balls[index].centre);
            clearance = clearance.min(match &self.blockers[index] {
                Blocker::Ball => self.balls[index].proximity(spot).distance,
                Blocker::Solid(solid) => {
                    let (shape, orientation) = &**solid;
                    let offset = orientation.conjugate() * (spot - self.balls[index].centre);
                    shape.proximity(shape.bounds().centre + offset).distance
                }
                Blocker::Facet(triangle, rounding) => triangle.proximity(spot).distance - rounding,
            });
        });
        clearance
    }

    /// Takes a surveyed spot for a body of `radius`, if it fits.
    pub(crate) fn take(&mut self, spot: DVec3, clearance: f64, radius: f64) -> bool {
        let (ball, width) = (Ball::new(spot, radius), 2.0 * self.reach);
        let cell = |point: DVec3| (point / width).floor().as_i64vec3();
        let mut around = (0..27).map(|near| {
            cell(spot).saturating_add(I64Vec3::new(near % 3, near / 3 % 3, near / 9) - 1)
        });
        if clearance < radius
            || around.any(|cell| {
                self.placed
                    .get(&cell)
                    .is_some_and(|balls| balls.iter().any(|other| other.touches(&ball)))
            })
        {
            return false;
        }
        self.periodic.for_each_shift_into(spot, width, |shift| {
            self.placed
                .entry(cell(spot + shift))
                .or_default()
                .push(Ball::new(spot + shift, radius));
        });
        true
    }
}

fn add_deformables(world: &World, filter: Filter, mut add: impl FnMut(Ball, &dyn Fn() -> Blocker)) {
    let is_in_way = |own: Option<&Filter>| own.copied().unwrap_or_default().collides(filter);
    for (deformable, _) in
        world.query::<(&Deformable, Option<&Filter>)>().iter().filter(|soft| is_in_way(soft.1))
    {
        let (points, rounding): (Vec<_>, _) =
            (deformable.positions().collect(), 0.5 * deformable.handling.thickness);
        points.iter().for_each(|&point| add(Ball::new(point, rounding), &|| Blocker::Ball));
        for triangle in deformable
            .triangles()
            .iter()
            .filter_map(|corners| Triangle::new(corners.map(|corner| points[corner as usize])))
        {
            let [a, b, c] = triangle.corners();
            add(Ball::new(a, a.distance(b).max(a.distance(c)) + rounding), &|| {
                Blocker::Facet(Box::new(triangle), rounding)
            });
        }
    }
    for (hair, _) in
        world.query::<(&Hair, Option<&Filter>)>().iter().filter(|soft| is_in_way(soft.1))
    {
        hair.positions().for_each(|point| {
            add(Ball::new(point, 0.5 * hair.style().thickness), &|| Blocker::Ball)
        });
    }
}
