//! Finds the planes and triangles near each body of a block.

use phys_collide::{Aabb, Ball};

use super::surroundings::Surroundings;
use crate::{
    bodies::{BLOCK, Kind},
    colliders::SubShape,
};

/// Up to this many colliders are tried for each body of a block. Among more, each asks the tree.
const FEW: usize = 8;

#[derive(Debug, Default)]
pub(super) struct SubShapeSearch {
    colliders: Vec<u32>,
    found: Vec<SubShape>,
}

impl SubShapeSearch {
    /// Visits each slot of the block at `first` that has any, with its own in ascending order.
    pub(super) fn run(
        &mut self,
        first: u32,
        at: &Surroundings,
        mut visit: impl FnMut(u32, &[SubShape]),
    ) {
        let (block, duration) = (at.store.locate(first).0, at.interval.duration());
        let bounds = &at.store.swept_bounds[first as usize..][..block.len.min(BLOCK)];
        let dynamic =
            || bounds.iter().enumerate().filter(|&(place, _)| block.kinds[place].is(Kind::DYNAMIC));
        let clearance =
            |collider: u32, point| at.colliders.get(collider).shape.clearance(point, duration);

        self.colliders.clear();
        if at.colliders.len() <= FEW / 2 {
            self.colliders.extend(0..at.colliders.len() as u32);
        } else if let Some(all) = enclosing(dynamic().map(|(_, bound)| bound)) {
            at.colliders.for_each_near(&all, |collider| {
                self.colliders
                    .extend((clearance(collider, all.centre) <= all.radius).then_some(collider));
            });
            self.colliders.sort_unstable();
        }
        if self.colliders.is_empty() {
            return;
        }

        // Space that is known to be empty. It often holds the next several bodies too.
        let mut clear = Ball::default();
        for (place, bound) in dynamic() {
            if clear.contains(bound) {
                continue;
            }
            self.found.clear();
            if self.colliders.len() > FEW {
                at.find_sub_shapes(
                    &block.body(place, at.store.gravity),
                    bound,
                    duration,
                    &mut self.found,
                );
            } else {
                let room = self.colliders.iter().map(|&collider| clearance(collider, bound.centre));
                clear = Ball::new(bound.centre, room.fold(f64::INFINITY, f64::min));
                for &collider in self.colliders.iter().filter(|_| clear.radius <= bound.radius) {
                    let filter = block.tags[place].filter;
                    at.colliders.for_each_sub_shape(collider, filter, bound, duration, |one| {
                        self.found.push(one)
                    });
                }
            }
            if !self.found.is_empty() {
                visit(first + place as u32, &self.found);
            }
        }
    }
}

fn enclosing<'a>(balls: impl Iterator<Item = &'a Ball>) -> Option<Ball> {
    let boxes =
        balls.map(|ball| Aabb { min: ball.centre - ball.radius, max: ball.centre + ball.radius });
    let all = boxes.reduce(|a, b| Aabb { min: a.min.min(b.min), max: a.max.max(b.max) })?;
    Some(Ball::new(all.centre(), 0.5 * all.min.distance(all.max)))
}
