//! Finds the planes and triangles near each body of a block.

use glam::DVec3;
use phys_collide::{Aabb, Ball, Proximity};

use super::surroundings::Surroundings;
use crate::{
    Filter,
    bodies::{BLOCK, Kind},
    colliders::SubShape,
};

/// Up to this many planes and other colliders are tried for each body of a block. Among more, each asks the tree.
const FEW: usize = 8;

#[derive(Debug, Default)]
pub(super) struct SubShapeSearch {
    /// Each with the point of the plane that is nearest to the block, and its normal.
    planes: Vec<(SubShape, DVec3, DVec3)>,
    others: Vec<u32>,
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
        let Some(all) =
            enclosing(dynamic().map(|(_, bound)| bound)).filter(|_| at.colliders.len() > 0)
        else {
            return;
        };

        // Of a collider that stands still, only the planes that reach the block are tried.
        self.planes.clear();
        self.others.clear();
        at.colliders.for_each_near(&all, |collider| {
            let shape = &at.colliders.get(collider).shape;
            if !(shape.is_mesh() || shape.moves()) {
                shape.for_each_touching(&all, |part| {
                    let Proximity { normal, distance, .. } = shape.proximity(part, all.centre);
                    self.planes.push((
                        SubShape { collider, part: part as u32 },
                        all.centre - normal * distance,
                        normal,
                    ));
                });
            } else if shape.clearance(all.centre, duration) <= all.radius {
                self.others.push(collider);
            }
        });
        let count = self.planes.len() + self.others.len();
        for (place, bound) in dynamic().take(if count == 0 { 0 } else { BLOCK }) {
            self.found.clear();
            if count > FEW {
                at.find_sub_shapes(
                    &block.body(place, at.store.gravity),
                    bound,
                    duration,
                    &mut self.found,
                );
            } else {
                self.find_among_few(bound, &block.filter(place), at);
            }
            if !self.found.is_empty() {
                self.found.sort_unstable();
                visit(first + place as u32, &self.found);
            }
        }
    }

    #[inline(always)]
    fn find_among_few(&mut self, bound: &Ball, filter: &Filter, at: &Surroundings) {
        let (colliders, duration) = (at.colliders, at.interval.duration());
        for &(plane, point, normal) in &self.planes {
            if (bound.centre - point).dot(normal) <= bound.radius
                && colliders.get(plane.collider).filter.collides(*filter)
            {
                self.found.push(plane);
            }
        }
        for &collider in &self.others {
            if colliders.get(collider).shape.clearance(bound.centre, duration) <= bound.radius {
                colliders.for_each_sub_shape(collider, *filter, bound, duration, |one| {
                    self.found.push(one)
                });
            }
        }
    }
}

fn enclosing<'a>(balls: impl Iterator<Item = &'a Ball>) -> Option<Ball> {
    let boxes = balls.map(|ball| Aabb::around(ball.centre, DVec3::splat(ball.radius)));
    let all = boxes.reduce(|a, b| a.union(&b))?;
    Some(all.ball(0.0))
}
