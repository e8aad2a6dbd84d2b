//! Finds the planes and triangles near each body.

use glam::DVec3;
use phys_collide::Ball;

use super::Narrow;
use crate::{
    bodies::Bodies,
    solver::{Tile, WallPair},
};

/// With more obstacles than this, each block first picks out those near it.
const FEW_OBSTACLES: usize = 4;

impl Narrow<'_> {
    pub(super) fn add_parts(
        &self,
        tile: &mut Tile,
        slots: std::ops::Range<usize>,
        obstacles: &mut Vec<usize>,
    ) {
        let Bodies { bodies, swept_bounds, .. } = self.store;
        obstacles.clear();
        obstacles.extend(0..self.scenery.obstacles.len());
        if obstacles.len() > FEW_OBSTACLES {
            let bound = enclosing(&swept_bounds[slots.clone()]);
            obstacles.retain(|&obstacle| {
                self.scenery.obstacles[obstacle].clearance(bound.centre, self.duration)
                    <= bound.radius
            });
        }
        // Space that is known to be empty. It often holds the next several bodies too.
        let mut clear = Ball::default();
        for slot in slots {
            if clear.contains(&swept_bounds[slot]) {
                continue;
            }
            let clearances = obstacles.iter().map(|&obstacle| {
                self.scenery.obstacles[obstacle].clearance(swept_bounds[slot].centre, self.duration)
            });
            clear = Ball::new(swept_bounds[slot].centre, clearances.fold(f64::INFINITY, f64::min));
            if clear.radius > swept_bounds[slot].radius {
                continue;
            }
            let (body, before) = (&bodies[slot], tile.touches.near().len());
            self.scenery.for_each_part(
                obstacles.iter().copied(),
                body,
                &swept_bounds[slot],
                self.duration,
                |part| {
                    if body.is_solid {
                        return tile.manifolds.add_part(slot as u32, part);
                    }
                    let watched = self.watches_all
                        || self.scenery.owner(part).moves()
                        || self.scenery.material(part, body).restitution() > 0.0
                        || self
                            .is_heading_for_part(body, self.scenery.proximity(part, body.position));
                    tile.touches.add_near(WallPair { slot: slot as u32, part, watched });
                },
            );
            if let Some(history) = self.history.filter(|_| tile.touches.near().len() > before) {
                let mut rolls = self.rolls.into_iter().flat_map(|rolls| rolls.touches(slot));
                for (normal, load) in history.touches(slot) {
                    let (_, roll) = rolls.next().unwrap_or_default();
                    tile.touches.recall(slot as u32, normal, load, roll.friction);
                }
            }
        }
    }
}

fn enclosing(balls: &[Ball]) -> Ball {
    let (min, max) =
        balls.iter().fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), ball| {
            (min.min(ball.centre - ball.radius), max.max(ball.centre + ball.radius))
        });
    Ball::new(min.midpoint(max), 0.5 * min.distance(max))
}
