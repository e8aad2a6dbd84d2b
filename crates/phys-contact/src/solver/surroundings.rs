//! What every cell may read.

use phys_collide::Ball;

use crate::{
    Body, Material, Materials, Rules,
    bodies::Bodies,
    colliders::{Colliders, SubShape},
    timing::CollisionStep,
};

#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) store: &'a Bodies,
    pub(crate) colliders: &'a Colliders,
    pub(crate) materials: &'a Materials,
    /// Whether every pair may have an impact, however gently it closes.
    pub(crate) is_exact: bool,
    pub(crate) interval: CollisionStep,
    /// From the start of the collision step to the start of the substep.
    pub(crate) time: f64,
}

impl<'a> Surroundings<'a> {
    /// At the start of `interval`.
    pub(crate) fn new(
        store: &'a Bodies,
        colliders: &'a Colliders,
        materials: &'a Materials,
        rules: Rules,
        interval: CollisionStep,
    ) -> Self {
        Self { store, colliders, materials, is_exact: rules.exact, interval, time: 0.0 }
    }

    /// The duration of a substep.
    #[inline(always)]
    pub(crate) fn h(&self) -> f64 {
        self.interval.h
    }

    #[inline]
    pub(crate) fn material(&self, sub_shape: SubShape, body: &Body) -> Material {
        self.materials.between(self.colliders.get(sub_shape.collider).material, body.material)
    }

    #[inline]
    pub(crate) fn collider(&self, sub_shape: SubShape) -> &phys_collide::Collider {
        &self.colliders.get(sub_shape.collider).shape
    }

    /// Adds each sub-shape that `body` can hit, and that `ball` reaches within `duration`, before or after.
    #[inline]
    pub(crate) fn find_sub_shapes(
        &self,
        body: &Body,
        ball: &Ball,
        duration: f64,
        found: &mut Vec<SubShape>,
    ) {
        if body.is_dynamic() {
            let known = found.len();
            self.colliders.for_each_near(ball, |collider| {
                self.colliders.for_each_sub_shape(collider, body.filter, ball, duration, |one| {
                    found.push(one)
                });
            });
            found[known..].sort_unstable();
        }
    }
}
