//! Counts what touches, from positions alone. It would show a contact that the solver had missed.

use phys_collide::{Ball, NeighbourList, TooManyPairs};
use phys_core::tolerance;
use rayon::prelude::*;

use crate::{Body, Dynamics, Obstacle};

const CHUNK: usize = 1024;

/// The pairs that touch. A sphere touches a mesh once, and each plane of an obstacle apart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overlaps {
    /// How many there are.
    pub count: usize,
    /// The deepest overlap, in metres.
    pub deepest: f64,
}

impl Overlaps {
    fn one(depth: f64) -> Self {
        Self { count: 1, deepest: depth.max(0.0) }
    }

    fn join(self, other: Self) -> Self {
        Self { count: self.count + other.count, deepest: self.deepest.max(other.deepest) }
    }

    /// `balls` and `neighbours` are the solver's, lent for their memory. Each ball lies inside
    /// its next envelope, so the list is rebuilt here only if the next step would rebuild it too.
    pub(crate) fn find(
        dynamics: &impl Dynamics,
        obstacles: &[Obstacle],
        balls: &mut Vec<Ball>,
        neighbours: &mut NeighbourList,
    ) -> Result<Self, TooManyPairs> {
        let bodies = || {
            (0..dynamics.count())
                .into_par_iter()
                .with_min_len(CHUNK)
                .map(|index| dynamics.body(index))
        };
        bodies().map(|body| reach(&body)).collect_into_vec(balls);
        neighbours.update(balls, 0.0)?;

        let order = neighbours.grid().order();
        let pairs = neighbours
            .blocks()
            .par_iter()
            .flat_map_iter(|block| block.firsts.iter().zip(&block.seconds));
        let pairs = pairs.map(|(&a, &b)| (order[a as usize] as usize, order[b as usize] as usize));
        let between_spheres =
            pairs.filter(|&(a, b)| balls[a].touches(&balls[b])).filter_map(|(a, b)| {
                let (a, b) = (dynamics.body(a), dynamics.body(b));
                a.can_hit(&b)
                    .then(|| Self::one(a.radius + b.radius - a.position.distance(b.position)))
            });
        let on_obstacles = bodies().filter(Body::is_dynamic).map(|body| {
            let solid = obstacles.iter().filter(|obstacle| obstacle.filter.collides(body.filter));
            solid.map(|obstacle| Self::with(obstacle, &body)).fold(Self::default(), Self::join)
        });
        Ok(between_spheres.chain(on_obstacles).reduce(Self::default, Self::join))
    }

    fn with(obstacle: &Obstacle, body: &Body) -> Self {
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

#[inline]
fn reach(body: &Body) -> Ball {
    body.ball().grown(1.0 + tolerance::TOUCHING)
}
