//! The substeps of eight strands, in `f32` offsets from where the head starts.

use glam::{DVec3, Mat3, Vec3};
use phys_collide::Ball;
use phys_lanes::{LANES, Real, Simd, Vector, f32x8, prelude::*};

use super::{Knot, Roots, column};
use crate::{
    Reaction,
    collider::{Candidate, ColliderState, Terms, collide},
};

type Wide3<S> = Vector<f32x8<S>>;

/// Keeps the division by a length finite.
const LEAST_SQUARE: f32 = 1e-30;

/// The head in one substep.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    /// At the start.
    pub(super) centre: Vec3,
    pub(super) shift: Vec3,
    pub(super) turn: Vec3,
    /// At the start and at the end.
    pub(super) axes: [Mat3; 2],
}

/// What every batch needs for one step. Speeds are moves in a substep.
#[derive(Debug, Default)]
pub(super) struct Plan<'a> {
    pub(super) origin: DVec3,
    pub(super) h: f64,
    pub(super) frames: Vec<Frame>,
    pub(super) root_radius: f32,
    /// `None` if hair passes through the head.
    pub(super) head: Option<Terms>,
    /// Whether the head feels the hair.
    pub(super) tugs: bool,
    /// Each other collider in each substep.
    pub(super) colliders: Vec<Vec<ColliderState<'a>>>,
    pub(super) terms: Vec<Terms>,
    pub(super) length: f32,
    /// The length over that of the last step.
    pub(super) growth: f32,
    pub(super) iterations: u32,
    pub(super) kept: f32,
    pub(super) gain: Vec3,
    pub(super) breeze: Vec3,
    /// The air's pull on a point, over the square of its speed across the strand.
    pub(super) exposure: f32,
    /// A joint's compliance, times a point's mass over the square of the substep.
    pub(super) give: Option<f32>,
    /// The rest lengths of a second difference, and across three segments.
    pub(super) curl: Option<[f32; 2]>,
}

/// What some batches did to one collider, with a unit mass for each point and a unit substep.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    pub(super) reaction: Reaction,
    pub(super) touches: usize,
}

#[derive(Clone, Copy)]
struct Point<S: Simd> {
    start: Wide3<S>,
    end: Wide3<S>,
    /// Kept apart from the positions, whose rounding would swallow the gain of a short substep.
    motion: Wide3<S>,
}

pub(super) struct Batch<'a, S: Simd> {
    simd: S,
    plan: &'a Plan<'a>,
    points: Vec<Point<S>>,
    /// Slots count along the points, then the lanes.
    near: Vec<Candidate>,
}

#[inline(always)]
fn spread<S: Simd>(simd: S, vector: Vec3) -> Wide3<S> {
    Vector([
        f32x8::splat(simd, vector.x),
        f32x8::splat(simd, vector.y),
        f32x8::splat(simd, vector.z),
    ])
}

#[inline(always)]
fn turned<S: Simd>(axes: &Mat3, Vector([x, y, z]): Wide3<S>) -> Wide3<S> {
    spread(x.simd, axes.x_axis) * x
        + spread(x.simd, axes.y_axis) * y
        + spread(x.simd, axes.z_axis) * z
}

#[inline(always)]
fn length<S: Simd>(vector: Wide3<S>) -> f32x8<S> {
    (vector.dot(vector) + LEAST_SQUARE).root()
}

/// The part of `vector` that is beyond the length `rest`.
#[inline(always)]
fn excess<S: Simd>(vector: Wide3<S>, rest: f32) -> Wide3<S> {
    let length = length(vector);
    vector * ((length - rest) / length)
}

#[inline(always)]
fn nudge<S: Simd>(vector: &mut Wide3<S>, lane: usize, by: DVec3) {
    (0..3).for_each(|axis| vector.0[axis][lane] += by[axis] as f32);
}

impl<'a, S: Simd> Batch<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, plan: &'a Plan) -> Self {
        Self { simd, plan, points: Vec::new(), near: Vec::new() }
    }

    /// Only the first `used` lanes count. `shares` has the head first.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        knots: &mut [Knot],
        roots: &Roots,
        used: usize,
        shares: &mut [Share],
    ) {
        let (simd, plan) = (self.simd, self.plan);
        self.load(knots);
        if !plan.colliders.is_empty() {
            self.find_candidates(used);
        }
        let roots_at = Vector::load(simd, &roots.normals) * f32x8::splat(simd, plan.root_radius);
        let heading = Vector::load(simd, &roots.headings) * f32x8::splat(simd, plan.length);
        // If the head has been put somewhere else, the roots catch up over the step.
        let lag = self.points[0].start - turned(&plan.frames[0].axes[0], roots_at);
        let mut tug = [spread(simd, Vec3::ZERO); 2];
        for (substep, frame) in plan.frames.iter().enumerate() {
            let left = f32x8::splat(simd, 1.0 - (substep + 1) as f32 / plan.frames.len() as f32);
            self.points[0].end = spread(simd, frame.centre + frame.shift)
                + turned(&frame.axes[1], roots_at)
                + lag * left;
            self.fly();
            if let Some(give) = plan.give {
                self.bend(turned(&frame.axes[1], heading), give);
            }
            for _ in 0..plan.iterations {
                self.keep_lengths();
            }
            if !self.near.is_empty() {
                self.meet_colliders(substep, shares);
            }
            self.finish(frame, &mut tug);
        }
        for lane in 0..if plan.tugs { used } else { 0 } {
            shares[0].reaction.impulse -= column(&tug[0].rows(), lane);
            shares[0].reaction.angular_impulse -= column(&tug[1].rows(), lane);
        }
        self.store(knots);
    }

    #[inline(always)]
    fn load(&mut self, knots: &[Knot]) {
        let Self { simd, plan, .. } = *self;
        self.points.clear();
        self.points.reserve(knots.len());
        for knot in knots {
            let mut rows = knot.velocity;
            for (axis, row) in rows.iter_mut().enumerate() {
                (0..LANES).for_each(|lane| {
                    row[lane] = (knot.position[axis][lane] - plan.origin[axis]) as f32
                });
            }
            let mut start = Vector::load(simd, &rows);
            if let Some(root) = self.points.first().filter(|_| plan.growth != 1.0) {
                start = root.start + (start - root.start) * f32x8::splat(simd, plan.growth);
            }
            let motion = Vector::load(simd, &knot.velocity) * f32x8::splat(simd, plan.h as f32);
            self.points.push(Point { start, end: start, motion });
        }
    }

    #[inline(always)]
    fn store(&self, knots: &mut [Knot]) {
        for (knot, point) in knots.iter_mut().zip(&self.points) {
            knot.velocity =
                (point.motion * f32x8::splat(self.simd, (1.0 / self.plan.h) as f32)).rows();
            for (axis, row) in point.start.rows().iter().enumerate() {
                (0..LANES).for_each(|lane| {
                    knot.position[axis][lane] = self.plan.origin[axis] + f64::from(row[lane])
                });
            }
        }
    }

    /// Damped Verlet, and the air's pull across the strand.
    #[inline(always)]
    fn fly(&mut self) {
        let (simd, plan, mut behind) = (self.simd, self.plan, self.points[0].start);
        let (kept, gain) = (f32x8::splat(simd, plan.kept), spread(simd, plan.gain));
        for point in &mut self.points[1..] {
            point.motion = point.motion * kept + gain;
            if plan.exposure > 0.0 {
                let (along, air) = (point.start - behind, spread(simd, plan.breeze) - point.motion);
                let across = air - along * (air.dot(along) / (along.dot(along) + LEAST_SQUARE));
                let rate = length(across) * plan.exposure;
                (point.motion, behind) =
                    (point.motion + across * (rate / (rate + 1.0)), point.start);
            }
            point.end = point.start + point.motion;
        }
    }

    /// Relaxes each joint once, as a rope's are. `heading` is the first segment at rest.
    #[inline(always)]
    fn bend(&mut self, heading: Wide3<S>, give: f32) {
        let (simd, points) = (self.simd, &mut self.points[..]);
        let share = |give: f32, response: f32| {
            f32x8::splat(simd, 1.0 / (give + 0.5 * response).max(response))
        };
        // The joint at the root has half a segment to bend.
        points[1].end =
            points[1].end - (points[1].end - points[0].end - heading) * share(0.5 * give, 1.0);
        for first in [0, 1, 2] {
            for index in (first..points.len().saturating_sub(2)).step_by(3) {
                let [a, b, c] = [points[index].end, points[index + 1].end, points[index + 2].end];
                let kink = (a - b) + (c - b);
                let kink = self.plan.curl.map_or(kink, |[rest, _]| excess(kink, rest));
                let push = kink * share(give, if index == 0 { 5.0 } else { 6.0 });
                points[index].end = if index == 0 { a } else { a - push };
                (points[index + 1].end, points[index + 2].end) = (b + push + push, c - push);
            }
        }
        if let Some([_, span]) = self.plan.curl {
            for index in 0..points.len().saturating_sub(3) {
                let push =
                    excess(points[index + 3].end - points[index].end, span) * share(give, 2.0);
                points[index].end =
                    if index == 0 { points[0].end } else { points[index].end + push };
                points[index + 3].end = points[index + 3].end - push;
            }
        }
    }

    /// Alternate segments share no point, so the processor can overlap them.
    #[inline(always)]
    fn keep_lengths(&mut self) {
        let (points, rest, half) =
            (&mut self.points[..], self.plan.length, f32x8::splat(self.simd, 0.5));
        points[1].end = points[1].end - excess(points[1].end - points[0].end, rest);
        for first in [2, 1] {
            for [a, b] in points[first..].as_chunks_mut().0 {
                let push = excess(b.end - a.end, rest) * half;
                (a.end, b.end) = (a.end + push, b.end - push);
            }
        }
    }

    /// Moves points out of the head, with friction, and ends the substep.
    #[inline(always)]
    fn finish(&mut self, frame: &Frame, tug: &mut [Wide3<S>; 2]) {
        let (simd, plan, zero) = (self.simd, self.plan, f32x8::splat(self.simd, 0.0));
        let (centre, shift) = (spread(simd, frame.centre), spread(simd, frame.shift));
        let Terms { radius, friction, ease, .. } = plan.head.unwrap_or_default();
        let (radius, root) = (zero + radius as f32, &mut self.points[0]);
        (root.motion, root.start) = (root.end - root.start, root.end);
        for point in &mut self.points[1..] {
            let (offset, mut lift) = (point.end - centre - shift, Vector([zero; 3]));
            if offset.dot(offset).simd_lt(radius * radius).any_true() {
                let (distance, lever) = (length(offset), point.start - centre);
                let (normal, was) =
                    (offset * (zero.constant(1.0) / distance), length(lever).at_most(radius));
                let depth = (was - distance).at_least(zero);
                let motion = offset - lever - spread(simd, frame.turn).cross(lever);
                let slip = motion - normal * motion.dot(normal);
                point.end = point.end + normal * depth
                    - slip * (depth * friction as f32 / length(slip)).at_most(zero + 1.0);
                lift =
                    normal * (radius - distance - depth).at_least(zero).at_most(zero + ease as f32);
            }
            let change = point.end - (point.start + point.motion);
            if plan.tugs {
                *tug = [tug[0] + change, tug[1] + (point.start - centre).cross(change)];
            }
            (point.motion, point.start) = (point.motion + change, point.end + lift);
        }
    }

    /// Lists the parts of the other colliders that each point may reach in this step.
    fn find_candidates(&mut self, used: usize) {
        let Self { plan, points, near, .. } = self;
        let (substeps, length) = (plan.frames.len() as f64, f64::from(plan.length));
        let carried = plan.frames[0].shift.length()
            + plan.frames[0].turn.length() * plan.root_radius
            + plan.gain.length() * substeps as f32;
        near.clear();
        for lane in 0..used {
            let at = |point: &Point<S>| plan.origin + column(&point.start.rows(), lane);
            let fastest = points
                .iter()
                .map(|point| column(&point.motion.rows(), lane).length_squared())
                .fold(0.0, f64::max)
                .sqrt();
            let margin = 2.0 * (fastest + f64::from(carried)) * substeps + 0.5 * length;
            let middle = Ball::new(
                at(&points[points.len() / 2]),
                0.55 * length * points.len() as f64 + margin,
            );
            for (collider, (poses, terms)) in (0..).zip(plan.colliders.iter().zip(&plan.terms)) {
                let travel = terms.radius + poses[0].travel(&middle, plan.h * substeps);
                if !poses[0].may_reach(&Ball::new(middle.centre, middle.radius + travel), 0.0) {
                    continue;
                }
                for (index, point) in points.iter().enumerate().skip(1) {
                    poses[0].for_each_near(at(point), margin + travel, |part, distance| {
                        near.push(Candidate {
                            slot: (index * LANES + lane) as u32,
                            collider,
                            part,
                            room: (distance - terms.radius) as f32,
                        });
                    });
                }
            }
        }
    }

    fn meet_colliders(&mut self, substep: usize, shares: &mut [Share]) {
        let plan = self.plan;
        for index in 0..self.near.len() {
            let (slot, collider) =
                (self.near[index].slot as usize, self.near[index].collider as usize);
            let (point, lane, pose) =
                (&mut self.points[slot / LANES], slot % LANES, &plan.colliders[collider][substep]);
            let [start, end] =
                [point.start, point.end].map(|vector| plan.origin + column(&vector.rows(), lane));
            let Some(correction) =
                collide(&mut self.near, index, pose, [start, end], &plan.terms[collider])
            else {
                continue;
            };
            nudge(&mut point.end, lane, correction.push + correction.lift);
            nudge(&mut point.start, lane, correction.lift);
            shares[1 + collider].reaction.strike(-correction.push, start - pose.position);
            shares[1 + collider].touches += 1;
            if plan.tugs {
                // The tug counts every change of velocity, and this one is not the head's doing.
                shares[0].reaction.strike(
                    correction.push,
                    start - plan.origin - plan.frames[substep].centre.as_dvec3(),
                );
            }
        }
    }
}
