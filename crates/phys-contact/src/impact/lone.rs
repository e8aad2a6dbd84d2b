//! Finds the fast bodies that pass nothing in a substep, which spares each a search along its path.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::DVec3;
use phys_collide::{Aabb, Ball, BroadPhase, Grid, Path};
use phys_tasks::prelude::*;

use super::predictor::Predictor;
use crate::{bodies::BLOCK, integrate::MARGIN};

/// A path is long once it is this many radii. A shorter one is searched as quickly as it is sifted.
const LONG: f64 = 8.0;

/// Sifting pays with so many long paths, if they are also one in so many of the fast bodies.
const ENOUGH: usize = 16;
const FAST_PER_LONG: usize = 4;

/// The box around the slow bodies takes a pass over them all. It pays up to so many for each long path.
const BODIES_PER_LONG: usize = 64;

/// Two bodies that stay this many times the sum of their radii apart need no contact.
const CLEAR: f64 = 1.3;

const CHUNK: usize = 1024;

#[derive(Clone, Copy, Debug)]
struct Flyer {
    slot: u32,
    radius: f64,
    /// From the middle of the substep.
    path: Path,
    /// No point of the path is further from that middle.
    travel: f64,
}

impl Flyer {
    fn new(slot: u32, predictor: &Predictor) -> Self {
        let half = 0.5 * predictor.substep.duration;
        let path = predictor.store.path(slot).at(-half);
        let travel = (path.velocity.length() + path.acceleration.abs().element_sum() * half) * half;
        Self { slot, radius: predictor.store.radius(slot), path, travel }
    }

    fn is_long(&self) -> bool {
        2.0 * self.travel > LONG * self.radius
    }

    fn ball(&self) -> Ball {
        Ball::new(self.path.position, self.radius * (CLEAR + MARGIN) + self.travel)
    }

    /// Whether the two come close within `half` of the middle.
    #[inline]
    fn passes(&self, other: &Self, half: f64) -> bool {
        let Path { position, velocity, acceleration } = self.path.relative_to(&other.path);
        let square = velocity.length_squared().max(f64::MIN_POSITIVE);
        let closest = (-position.dot(velocity) / square).max(-half).min(half);
        let bend = 0.5 * acceleration.abs().element_sum() * half * half;
        let reach = CLEAR * (self.radius + other.radius) + bend;
        (position + velocity * closest).length_squared() <= reach * reach
    }
}

#[derive(Debug, Default)]
pub(super) struct Lone {
    /// Empty unless this substep's fast bodies were sifted.
    flyers: Vec<Flyer>,
    /// For each: whether it may meet something, and so searches for itself.
    seeks: Vec<AtomicBool>,
    /// One around each whole path.
    balls: Vec<Ball>,
    grid: Grid,
}

impl Lone {
    pub(super) fn clear(&mut self) {
        self.flyers.clear();
    }

    /// Takes the lone bodies out of `fast`, before any has had an impact in this substep.
    pub(super) fn sift(
        &mut self,
        fast: &mut Vec<u32>,
        predictor: &Predictor,
        broad_phase: &BroadPhase,
    ) {
        let (store, half) = (predictor.store, 0.5 * predictor.substep.duration);
        let stride = fast.len().div_ceil(4 * ENOUGH).max(1);
        let sample = fast.iter().step_by(stride).map(|&slot| Flyer::new(slot, predictor));
        let long = stride * sample.filter(Flyer::is_long).count();
        if long < ENOUGH.max(fast.len() / FAST_PER_LONG) || store.periodic.repeats() {
            return;
        }
        let flyers = fast.par_iter().with_min_len(CHUNK).map(|&slot| Flyer::new(slot, predictor));
        flyers.collect_into_vec(&mut self.flyers);

        let slow = if store.len <= BODIES_PER_LONG * long {
            around_slow(predictor)
        } else {
            Aabb::ENDLESS
        };
        let seeks = self.flyers.par_iter().with_min_len(CHUNK).map(|flyer| {
            AtomicBool::new(!flyer.is_long() || nears_slow(flyer, &slow, predictor, broad_phase))
        });
        seeks.collect_into_vec(&mut self.seeks);

        // Balls of one class of sizes find their pairs soonest.
        let mean = self.flyers.iter().map(|own| own.ball().radius).sum::<f64>() / fast.len() as f64;
        let even = |Ball { centre, radius }| Ball::new(centre, radius.max(mean));
        self.balls.clear();
        self.balls.extend(self.flyers.iter().map(|flyer| even(flyer.ball())));
        self.grid.rebuild(&self.balls);
        let paired = self.grid.for_each_pair(&self.balls, &store.periodic, &|pairs| {
            for [a, b] in pairs.iter().map(|pair| pair.map(|index| index as usize)) {
                if self.flyers[a].passes(&self.flyers[b], half) {
                    self.seeks[a].store(true, Relaxed);
                    self.seeks[b].store(true, Relaxed);
                }
            }
        });
        if paired.is_err() {
            return self.clear();
        }
        let mut seeks = self.seeks.iter();
        fast.retain(|_| seeks.next().is_some_and(|own| own.load(Relaxed)));
    }

    /// Visits each lone body whose path may touch `ball`.
    #[inline]
    pub(super) fn for_each_near(&self, ball: &Ball, mut found: impl FnMut(u32)) {
        if !self.flyers.is_empty() {
            self.grid.for_each_near(ball, |index| {
                if !self.seeks[index].load(Relaxed) && self.flyers[index].ball().touches(ball) {
                    found(self.flyers[index].slot);
                }
            });
        }
    }
}

/// The box around the swept bounds of all the bodies that are still within theirs.
fn around_slow(predictor: &Predictor) -> Aabb {
    let nowhere = || Aabb { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };
    let bounds = predictor.store.swept_bounds[..predictor.store.len].par_iter();
    let each = bounds.zip(predictor.solver_bodies).with_min_len(16 * BLOCK);
    let slow = each.filter(|(ball, body)| !(body.is_fast || ball.radius.is_nan()));
    slow.map(|(ball, _)| Aabb::around(ball.centre, DVec3::splat(ball.radius)))
        .reduce(nowhere, |a, b| a.union(&b))
}

/// Whether a collider, or a body that is not fast, is near the path. `slow` holds all such bodies.
fn nears_slow(flyer: &Flyer, slow: &Aabb, predictor: &Predictor, broad_phase: &BroadPhase) -> bool {
    let (ball, colliders, mut is_near) = (flyer.ball(), predictor.at.colliders, false);
    colliders.for_each_near(&ball, |collider| {
        let shape = &colliders.get(collider).shape;
        is_near |= shape.clearance(ball.centre, predictor.substep.duration) <= ball.radius;
    });
    if !is_near && slow.touches(&ball) {
        broad_phase.for_each_near(&ball, |other| {
            is_near |= !predictor.solver_body(other).is_fast
                && ball.touches(&predictor.store.swept_bounds[other as usize]);
        });
    }
    is_near
}
