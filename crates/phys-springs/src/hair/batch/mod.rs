//! Damped Verlet and relaxation for eight strands, in `f32`.
//!
//! The state is each segment's vector, which is rounded far less than an offset from the head would
//! be, and each point's move in a substep.

mod anchors;
mod bending;
mod contact;
mod lengths;
mod point;

use glam::{DMat3, DQuat, DVec3};
use phys_lanes::{Real, Simd, Vector, dispatch, f32x8, f64x8, prelude::*};

use self::{
    contact::Pass,
    point::{LEAST_SQUARE, Point, Wide3, length, spread},
};
use super::{
    column,
    frame::Frame,
    plan::{Plan, Substep},
    pull::Pull,
    response::Response,
    task::Lock,
};

/// Lengths and contacts are solved in turn, at most this often in a substep.
const MAX_ROUNDS: u32 = 8;

/// Takes `locks` through `substeps`, which are equally long. A lock that shares them with dynamic
/// bodies comes with a response to fill. `pulls` has the head first.
pub(super) fn run(
    plan: &Plan,
    substeps: &[Substep],
    locks: &mut [(Lock, Option<&mut Response>)],
    pulls: &mut [Pull],
) {
    let Some(&Substep { h, .. }) = substeps.first() else { return };
    let mut unshared = Response::default();
    dispatch!(phys_lanes::level(), simd => {
        let mut batch = Batch::new(simd, plan);
        for (lock, response) in locks {
            unshared.nearby.restart(0.0);
            let response = response.as_deref_mut().unwrap_or(&mut unshared);
            batch.load(lock, h);
            for substep in substeps {
                batch.advance(substep, lock, response, pulls);
            }
            batch.store(lock, h);
        }
    });
}

struct Batch<'a, S: Simd> {
    simd: S,
    plan: &'a Plan,
    /// Where the roots are.
    roots: Vector<f64x8<S>>,
    /// Root first.
    points: Vec<Point<S>>,
    /// One for each segment of curled hair.
    frames: Vec<Frame<f32x8<S>>>,
    /// The pull along the first segment in this substep.
    tension: f32x8<S>,
    /// The most that a point has closed on an obstacle in this substep.
    travel: f64,
}

#[inline(always)]
fn turned<S: Simd>(rotation: DQuat, Vector([x, y, z]): Vector<f64x8<S>>) -> Vector<f64x8<S>> {
    let axes = DMat3::from_quat(rotation);
    Vector::spread(axes.x_axis, x) * x
        + Vector::spread(axes.y_axis, x) * y
        + Vector::spread(axes.z_axis, x) * z
}

impl<'a, S: Simd> Batch<'a, S> {
    #[inline(always)]
    fn new(simd: S, plan: &'a Plan) -> Self {
        Self {
            simd,
            plan,
            roots: spread(simd, DVec3::ZERO).widen(),
            points: vec![Point::new(simd); plan.style.segments + 1],
            frames: Vec::new(),
            tension: f32x8::splat(simd, 0.0),
            travel: 0.0,
        }
    }

    #[inline(always)]
    fn load(&mut self, lock: &Lock, h: f64) {
        let simd = self.simd;
        self.roots = Vector::load_doubles(simd, &lock.knots[0].position);
        let mut behind = self.roots;
        for (point, knot) in self.points.iter_mut().zip(&*lock.knots) {
            let position = Vector::load_doubles(simd, &knot.position);
            point.segment = (position - behind).narrow();
            // In `f32`, the rounding of `h` would change the momentum a little at every load.
            point.motion =
                (Vector::load(simd, &knot.velocity).widen() * f64x8::splat(simd, h)).narrow();
            behind = position;
        }
        self.frames.clear();
        for rows in &*lock.frames {
            self.frames.push(Frame::load(simd, rows));
        }
    }

    #[inline(always)]
    fn store(&self, lock: &mut Lock, h: f64) {
        let (mut position, rate) = (self.roots, f64x8::splat(self.simd, 1.0 / h));
        for (knot, point) in lock.knots.iter_mut().zip(&self.points) {
            position = position + point.segment.widen();
            knot.position = position.doubles();
            knot.velocity = (point.motion.widen() * rate).narrow().rows();
        }
        for (rows, frame) in lock.frames.iter_mut().zip(&self.frames) {
            *rows = frame.rows();
        }
    }

    #[inline(always)]
    fn advance(
        &mut self,
        substep: &Substep,
        lock: &Lock,
        response: &mut Response,
        pulls: &mut [Pull],
    ) {
        self.move_roots(substep, lock);
        self.fly(substep);
        if substep.stiffness > 0.0 {
            self.bend(substep, lock.roots);
        }
        for _ in 0..self.plan.style.iterations {
            self.relax_lengths();
        }

        response.touches.clear();
        let mut is_strained = true;
        for round in 0..MAX_ROUNDS {
            self.solve_lengths();
            self.meet_head(substep, round == 0);
            let pass = Pass::Unyielding { eases: round == 0 };
            self.meet_obstacles(substep, pass, lock.used, response, pulls);
            is_strained = self.is_strained();
            if !is_strained {
                break;
            }
        }
        // Once only, so that each point pushes with no more than the mass which the body is told of.
        if self.meet_obstacles(substep, Pass::Dynamic, lock.used, response, pulls) {
            let pass = Pass::Unyielding { eases: false };
            self.meet_obstacles(substep, pass, lock.used, response, pulls);
            is_strained = self.is_strained();
        }

        self.tug(lock.used, &mut pulls[0]);
        if self.plan.is_head_dynamic {
            self.anchor(substep, lock.used, response, &mut pulls[0]);
        }
        if is_strained {
            self.clamp_lengths();
            self.meet_obstacles(substep, Pass::Guard, lock.used, response, pulls);
        }
        self.finish(is_strained);
        response.nearby.allowance -= self.travel;
    }

    #[inline(always)]
    fn move_roots(&mut self, Substep { head, lag_kept, .. }: &Substep, lock: &Lock) {
        let (simd, radius) = (self.simd, f64x8::splat(self.simd, self.plan.root_radius()));
        let (seats, centre) = (
            Vector::load(simd, &lock.roots.normals).widen() * radius,
            Vector::spread(head.centre, radius),
        );
        let seated = turned(head.orientations[0], seats);
        // Catching up with a dynamic head would do work that no body pays for, so it carries them.
        let start = if self.plan.is_head_dynamic { seated } else { self.roots - centre };
        let end = Vector::spread(head.shift, radius)
            + turned(head.orientations[1], seats)
            + (start - seated) * f64x8::splat(simd, *lag_kept);
        self.roots = centre + end;
        self.points[0].start = start.narrow();
        self.points[0].motion = (end - start).narrow();
        (self.tension, self.travel) = (f32x8::splat(simd, 0.0), 0.0);
    }

    /// Damped Verlet, and the air's pull across the strand.
    #[inline(always)]
    fn fly(&mut self, substep: &Substep) {
        let (simd, mut start) = (self.simd, self.points[0].start);
        let kept = f32x8::splat(simd, substep.kept as f32);
        let (gain, breeze) = (spread(simd, substep.gain), spread(simd, substep.breeze));
        for point in &mut self.points[1..] {
            let mut motion = point.motion * kept;
            if substep.exposure > 0.0 {
                let (along, air) = (point.segment, breeze - motion);
                let across = air - along * (air.dot(along) / (along.dot(along) + LEAST_SQUARE));
                let rate = length(across) * substep.exposure as f32;
                motion = motion + across * (rate / (rate + 1.0));
            }
            start = start + point.segment;
            point.start = start;
            point.motion = motion + gain;
            point.foreign = point.motion;
            point.depth = kept.constant(0.0);
        }
    }

    /// Gives the head the opposite of all the momentum that nothing else gave the hair.
    #[inline(always)]
    fn tug(&self, used: usize, pull: &mut Pull) {
        let [mut impulse, mut moment]: [Wide3<S>; 2] = [spread(self.simd, DVec3::ZERO); 2];
        for point in &self.points[1..] {
            let change = point.motion - point.foreign;
            impulse = impulse + change;
            moment = moment + point.start.cross(change);
        }
        for lane in 0..used {
            pull.impulse[0] -= column(&impulse.rows(), lane);
            pull.impulse[1] -= column(&moment.rows(), lane);
        }
    }

    #[inline(always)]
    fn finish(&mut self, was_clamped: bool) {
        let mut behind = self.points[0].motion;
        for point in &mut self.points[1..] {
            point.segment = point.ending(behind);
            behind = point.motion;
            if was_clamped {
                point.motion = point.unclamped;
            }
        }
    }
}
