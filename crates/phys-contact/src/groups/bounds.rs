//! A ball for each body that should hold it for a whole step, in a tree of boxes.
//!
//! The store is in spatial order, so its blocks and octets serve as the tree. That takes one pass to
//! build, where a grid would take a sort, and few bodies ever search it.

use glam::DVec3;
use phys_collide::{Aabb, Ball, Periodic};
use phys_lanes::LANES;
use phys_tasks::prelude::*;

use crate::{
    Field,
    bodies::{BLOCK, Block, Bodies, Kind, OCTETS},
    integrate::MARGIN,
};

/// Room for pushes that a body's speed does not foretell, over its radius.
const ROOM: f64 = 0.1;

/// A bound allows for this many times the travel that is foreseen, or that has been seen.
const SPARE_TRAVEL: f64 = 1.25;

const BLOCKS_PER_TASK: usize = 16;
const NOWHERE: Aabb = Aabb { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

#[derive(Clone, Debug)]
struct Branch {
    /// About where each body starts. The radius is NaN for a vacant slot.
    balls: [Ball; BLOCK],
    octets: [Aabb; OCTETS],
    all: Aabb,
}

#[derive(Debug, Default)]
pub(crate) struct StepBounds {
    branches: Vec<Branch>,
    periodic: Periodic,
    /// Whether any has grown since this was cleared.
    pub(super) have_grown: bool,
}

impl Branch {
    fn new() -> Self {
        Self { balls: [Ball::default(); BLOCK], octets: [NOWHERE; OCTETS], all: NOWHERE }
    }

    fn fit(&mut self, block: &Block, field: &Field, dt: f64) {
        let fall = 0.5 * field.acceleration(DVec3::ZERO).length() * dt;
        self.all = NOWHERE;
        for (octet, balls) in self.balls.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut aabb = NOWHERE;
            for (place, ball) in (octet * LANES..).zip(balls) {
                let (body, kind) = (block.body(place, DVec3::ZERO), block.kinds[place]);
                let speed =
                    body.velocity.length() + if kind.is(Kind::DYNAMIC) { fall } else { 0.0 };
                *ball = Ball::new(body.position, reach(body.radius, speed * dt));
                if kind.is(Kind::LIVE) {
                    aabb = aabb.union(&around(ball));
                }
            }
            self.octets[octet] = aabb;
            self.all = self.all.union(&aabb);
        }
    }

    /// Makes room for a body of `radius` to go as far as `travel`. Tells whether there was none.
    #[inline]
    fn allow(&mut self, place: usize, radius: f64, travel: f64) -> bool {
        let ball = &mut self.balls[place];
        let is_outside = radius * (1.0 + MARGIN) + travel > ball.radius;
        if is_outside {
            ball.radius = reach(radius, travel);
            self.octets[place / LANES] = self.octets[place / LANES].union(&around(ball));
            self.all = self.all.union(&around(ball));
        }
        is_outside
    }
}

fn reach(radius: f64, travel: f64) -> f64 {
    radius * (1.0 + ROOM) + SPARE_TRAVEL * travel
}

fn around(ball: &Ball) -> Aabb {
    Aabb::around(ball.centre, DVec3::splat(ball.radius))
}

impl StepBounds {
    pub(super) fn fit(&mut self, store: &Bodies, field: &Field, dt: f64) {
        self.periodic = store.periodic;
        self.branches.resize_with(store.blocks.len(), Branch::new);
        let branches = self.branches.par_iter_mut().zip(&store.blocks);
        branches.with_min_len(BLOCKS_PER_TASK).for_each(|(own, block)| own.fit(block, field, dt));
    }

    #[inline]
    pub(super) fn ball(&self, slot: u32) -> &Ball {
        &self.branches[slot as usize / BLOCK].balls[slot as usize % BLOCK]
    }

    /// Makes room for the body of `radius` in `slot` to go as far as `travel`.
    pub(super) fn allow(&mut self, slot: u32, radius: f64, travel: f64) {
        let branch = &mut self.branches[slot as usize / BLOCK];
        self.have_grown |= branch.allow(slot as usize % BLOCK, radius, travel);
    }

    /// Makes room for the body of `radius` in `slot` to be at `position`.
    pub(crate) fn follow(&mut self, slot: u32, radius: f64, position: DVec3) {
        self.allow(slot, radius, self.periodic.nearest(position - self.ball(slot).centre).length());
    }

    /// The same for every dynamic body of the store that they were made for.
    pub(crate) fn follow_all(&mut self, store: &Bodies) {
        let branches = self.branches.par_iter_mut().zip(&store.blocks);
        let grown = branches.with_min_len(BLOCKS_PER_TASK).map(|(branch, block)| {
            let dynamic = (0..block.len).filter(|&place| block.kinds[place].is(Kind::DYNAMIC));
            dynamic.fold(false, |any, place| {
                let body = block.body(place, DVec3::ZERO);
                let shift = store.periodic.nearest(body.position - branch.balls[place].centre);
                any | branch.allow(place, body.radius, shift.length())
            })
        });
        self.have_grown |= grown.reduce(|| false, |a, b| a | b);
    }

    /// Visits the slot of each ball that touches `ball`, in ascending order.
    pub(super) fn for_each_near(&self, ball: &Ball, mut found: impl FnMut(u32)) {
        let touches = |aabb: &Aabb| {
            let offset = self.periodic.nearest(ball.centre - aabb.centre()).abs();
            (offset - 0.5 * (aabb.max - aabb.min)).cmple(DVec3::splat(ball.radius)).all()
        };
        for (number, branch) in self.branches.iter().enumerate().filter(|own| touches(&own.1.all)) {
            let octets = (0..OCTETS).filter(|&octet| touches(&branch.octets[octet]));
            for place in octets.flat_map(|octet| octet * LANES..(octet + 1) * LANES) {
                if self.periodic.touches(ball, &branch.balls[place]) {
                    found((number * BLOCK + place) as u32);
                }
            }
        }
    }

    /// Visits the slot of each ball that `is_near` accepts. That must accept any ball around such a one.
    pub(super) fn for_each_where(
        &self,
        is_near: impl Fn(&Ball) -> bool,
        mut found: impl FnMut(u32),
    ) {
        for (number, Branch { balls, all, .. }) in self.branches.iter().enumerate() {
            if all.is_finite() && is_near(&Ball::new(all.centre(), all.furthest_from(all.centre())))
            {
                let live = (0..BLOCK).filter(|&place| !balls[place].radius.is_nan());
                let near = live.filter(|&place| is_near(&balls[place]));
                near.for_each(|place| found((number * BLOCK + place) as u32));
            }
        }
    }
}
