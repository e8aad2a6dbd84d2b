//! Counts what touches, from positions alone. It would show a contact that the solver had missed.

use phys_collide::{Ball, Block, Manifold, NeighbourList, Piece, Placed, TooManyPairs};
use phys_core::tolerance;
use rayon::prelude::*;

use crate::{
    Body, Dynamics, Obstacle, Scenery, Solid,
    colliders::{ColliderRow, Colliders},
};

const CHUNK: usize = 1024;

/// The pairs that touch. A body touches a mesh once, and each plane of an obstacle apart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overlaps {
    /// How many there are.
    pub count: usize,
    /// The deepest overlap, in metres.
    pub deepest: f64,
    /// What the contacts of grains store, in joules.
    pub energy: f64,
}

impl Overlaps {
    fn one(depth: f64) -> Self {
        Self { count: 1, deepest: depth.max(0.0), energy: 0.0 }
    }

    fn join(self, other: Self) -> Self {
        Self { count: self.count + other.count, deepest: self.deepest.max(other.deepest), ..self }
    }

    /// `balls` and `neighbours` are the solver's, lent for their memory. Each ball lies inside
    /// its next swept bound, so the list is rebuilt here only if the next step would rebuild it too.
    pub(crate) fn find(
        dynamics: &impl Dynamics,
        Scenery { obstacles, periodic, .. }: &Scenery,
        balls: &mut Vec<Ball>,
        neighbours: &mut NeighbourList,
    ) -> Result<Self, TooManyPairs> {
        let body = |index| dynamics.body(index).wrapped(periodic);
        let bodies = || (0..dynamics.count()).into_par_iter().with_min_len(CHUNK).map(body);
        bodies().map(|body| reach(&body)).collect_into_vec(balls);
        neighbours.set_periodic(*periodic);
        neighbours.update(balls, 0.0)?;

        let order = neighbours.order();
        let pairs = neighbours.blocks().par_iter().flat_map_iter(Block::pairs);
        let pairs = pairs.map(|&[a, b]| (order[a as usize] as usize, order[b as usize] as usize));
        let between_bodies = pairs
            .filter(|&(a, b)| periodic.touches(&balls[a], &balls[b]))
            .map_init(Manifold::default, |manifold, (a, b)| {
                let (mut first, second) = (body(a), body(b));
                first.position = periodic.beside(first.position, second.position);
                if !first.can_hit(&second) {
                    return Self::default();
                }
                if !(first.is_solid | second.is_solid) {
                    return Self::one(
                        first.radius + second.radius - first.position.distance(second.position),
                    );
                }
                Self::on(
                    &[Piece::Primitive(placed(dynamics, a, &first))],
                    &placed(dynamics, b, &second),
                    manifold,
                )
            });
        let mut grid = Colliders::default();
        grid.update(obstacles.iter().enumerate().map(|(i, o)| ColliderRow::of_obstacle(i, o)), 0.0);
        let on_obstacles = bodies().enumerate().filter(|(_, body)| body.is_dynamic()).map_init(
            Manifold::default,
            |manifold, (index, body)| {
                let mut found = Self::default();
                grid.for_each_near(&reach(&body), |obstacle| {
                    let obstacle = &obstacles[obstacle as usize];
                    found = found.join(match body.is_solid {
                        _ if !obstacle.filter.collides(body.filter) => return,
                        true => Self::of_solid(obstacle, &placed(dynamics, index, &body), manifold),
                        false => Self::of_sphere(obstacle, &body),
                    });
                });
                found
            },
        );
        Ok(between_bodies.chain(on_obstacles).reduce(Self::default, Self::join))
    }

    fn on(pieces: &[Piece], body: &Placed, manifold: &mut Manifold) -> Self {
        manifold.find(pieces, body, tolerance::TOUCHING * body.bounds().radius);
        let depths = manifold.contacts().iter().map(|contact| -contact.gap);
        depths.reduce(f64::max).map_or(Self::default(), Self::one)
    }

    fn of_solid(obstacle: &Obstacle, body: &Placed, manifold: &mut Manifold) -> Self {
        let mut pieces = Vec::new();
        obstacle.for_each_touching(&body.bounds().grown(1.0 + tolerance::TOUCHING), |part| {
            pieces.extend(
                obstacle
                    .surface
                    .part(part)
                    .map(|piece| piece.at(obstacle.position, obstacle.orientation)),
            );
        });
        let together = if obstacle.surface.mesh().is_some() { pieces.len().max(1) } else { 1 };
        pieces
            .chunks(together)
            .map(|pieces| Self::on(pieces, body, manifold))
            .fold(Self::default(), Self::join)
    }

    fn of_sphere(obstacle: &Obstacle, body: &Body) -> Self {
        let mut found = Self::default();
        obstacle.for_each_touching(&reach(body), |part| {
            found = found
                .join(Self::one(body.radius - obstacle.proximity(part, body.position).distance));
        });
        if obstacle.surface.mesh().is_some() {
            found.count = found.count.min(1);
        }
        found
    }
}

fn placed(dynamics: &impl Dynamics, index: usize, body: &Body) -> Placed {
    let solid = dynamics
        .solid(index)
        .filter(|_| body.is_solid)
        .unwrap_or_else(|| Solid::sphere(body.radius));
    solid.shape.at(body.position, solid.orientation())
}

#[inline]
fn reach(body: &Body) -> Ball {
    body.ball().grown(1.0 + tolerance::TOUCHING)
}
