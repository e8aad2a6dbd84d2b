//! A collider within one substep.

use glam::{DMat3, DQuat, DVec3};
use phys_collide::{Aabb, Ball, Flight, MeshAnchor, MeshSweep, Proximity, SolidShape, SweptBounds};
use phys_core::{Rotor, rotate, shared::SharedBody};

use super::{Collider, Recoil, interior};

#[derive(Clone, Debug)]
pub(crate) struct ColliderState<'a> {
    pub(crate) source: &'a Collider,
    /// Its centre at the start of the substep. Levers are from there.
    pub(crate) position: DVec3,
    /// The frame of its geometry, at that time.
    origin: DVec3,
    pub(crate) orientation: DQuat,
    axes: DMat3,
    /// Over the substep.
    pub(crate) shift: DVec3,
    pub(crate) turn: DVec3,
    pub(crate) recoil: Recoil,
    /// When the substep starts, and how long it is.
    time: f64,
    h: f64,
    /// `None` while it follows its flight.
    run: Option<Run>,
    /// The shift and the turn from where it last ended to where its run starts.
    jump: [DVec3; 2],
}

/// How a body goes through a substep of its own solver, if nothing here pushes it.
#[derive(Clone, Copy, Debug)]
struct Run {
    body: SharedBody,
    /// The time at which that substep ends.
    end: f64,
    /// Its shift and its turn so far.
    moves: [DVec3; 2],
}

impl<'a> ColliderState<'a> {
    pub(crate) fn new(source: &'a Collider) -> Self {
        let (position, (origin, orientation)) = (source.flight.path.position, source.frame());
        let (shift, turn, run, jump) = Default::default();
        let (axes, recoil) =
            (DMat3::from_quat(orientation), Recoil::new(source.inverse_mass, DMat3::ZERO));
        Self {
            source,
            position,
            origin,
            orientation,
            axes,
            shift,
            turn,
            recoil,
            time: 0.0,
            h: 0.0,
            run,
            jump,
        }
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        self.source.is_dynamic()
    }

    /// Leaves its flight, to move as `body` does for `duration` from `start`.
    pub(crate) fn follow(&mut self, body: &SharedBody, start: f64, duration: f64) {
        let (position, orientation) = self.ending();
        // The turn is small, so its sine stands for its angle.
        let turn = body.orientation * orientation.conjugate();
        self.jump = [body.position - position, turn.xyz() * 2.0_f64.copysign(turn.w)];
        (self.shift, self.turn) = Default::default();
        self.run = Some(Run { body: *body, end: start + duration, moves: Default::default() });
        self.recoil = Recoil::new(body.inverse_mass, body.inverse_inertia);
        self.place(body.position, body.orientation);
    }

    /// How far that has moved its surface.
    pub(crate) fn jump(&self) -> f64 {
        let [shift, turn] = self.jump.map(DVec3::length);
        let radius = self.source.radius();
        let is_uneven = self.source.shape().is_some_and(|shape| radius > shape.inner_radius());
        shift + if is_uneven { turn * radius } else { 0.0 }
    }

    /// Has it start its run from where it last ended.
    pub(crate) fn forgo_jump(&mut self) {
        let [shift, turn] = std::mem::take(&mut self.jump);
        self.recoil.reaction.shift -= shift;
        self.recoil.reaction.turn -= turn;
    }

    fn place(&mut self, position: DVec3, orientation: DQuat) {
        (self.position, self.orientation) = (position, orientation);
        self.origin = self.source.origin(position, orientation);
        self.axes = DMat3::from_quat(orientation);
    }

    /// Moves on to the substep that starts at `time`.
    pub(crate) fn begin(&mut self, time: f64, h: f64) {
        (self.time, self.h) = (time, h);
        let [shift, turn] = self.recoil.moves();
        let velocities = if let Some(Run { body, end, moves }) = self.run {
            self.place(
                body.position + moves[0] + shift,
                rotate(body.orientation, moves[1] + turn, 1.0),
            );
            let velocities = [0, 1]
                .map(|part| body.velocities[part] + body.accelerations[part] * (time + h - end));
            self.run = Some(Run {
                body,
                end,
                moves: [0, 1].map(|part| moves[part] + velocities[part] * h),
            });
            velocities
        } else {
            let now = self.source.flight.at(time);
            let orientation = rotate(self.source.orientation(&now.rotor), turn, 1.0);
            self.place(now.path.position + shift, orientation);
            if self.is_dynamic() {
                let principal = self.source.principal;
                let rotor = Rotor { orientation: orientation * principal.orientation, ..principal };
                self.recoil.inverse_inertia = rotor.inverse_inertia();
            }
            [now.path.velocity + now.path.acceleration * (0.5 * h), now.spin()]
        };
        self.recoil.coast(h);
        [self.shift, self.turn] =
            [0, 1].map(|part| (velocities[part] + self.recoil.gains[part]) * h);
    }

    /// Takes an impulse and an angular impulse in a substep of `h`.
    #[inline]
    pub(crate) fn take(&mut self, impulses: [DVec3; 2], h: f64) {
        let [shift, turn] = self.recoil.take(impulses, h);
        (self.shift, self.turn) = (self.shift + shift, self.turn + turn);
    }

    /// Whether it stays where it is through the step, whatever strikes it.
    pub(crate) fn is_fixed(&self) -> bool {
        let flight = &self.source.flight;
        !self.is_dynamic()
            && !self.deforms()
            && [flight.path.velocity, flight.path.acceleration, flight.spin()] == [DVec3::ZERO; 3]
    }

    #[inline(always)]
    fn sweep(&self) -> Option<&'a MeshSweep> {
        self.source.sweep.as_ref()
    }

    /// Whether it is a mesh whose vertices move in its frame in this step.
    pub(crate) fn deforms(&self) -> bool {
        self.deforming_speed() > 0.0
    }

    /// The speed of its fastest vertex, in its frame.
    pub(crate) fn deforming_speed(&self) -> f64 {
        self.sweep().map_or(0.0, MeshSweep::top_speed)
    }

    /// How far that vertex moves in this substep.
    pub(crate) fn deforming_travel(&self) -> f64 {
        self.deforming_speed() * self.h
    }

    /// How far `part` carries `point` in this substep.
    #[inline(always)]
    pub(crate) fn carry_by(&self, part: u32, point: DVec3) -> DVec3 {
        let rigid = self.frame_carry(point);
        let Some(sweep) = self.sweep() else { return rigid };
        rigid + self.axes * sweep.velocity_at(part as usize, self.time, self.local(point)) * self.h
    }

    /// How far its frame carries `point` in this substep.
    #[inline(always)]
    pub(crate) fn frame_carry(&self, point: DVec3) -> DVec3 {
        self.shift + self.turn.cross(point - self.position)
    }

    /// The furthest that any spot of `part` moves in its frame in this substep, if it can deform.
    #[inline(always)]
    pub(crate) fn part_travel(&self, part: u32) -> Option<f64> {
        self.sweep().map(|sweep| sweep.speed(part as usize) * self.h)
    }

    /// What a pin at `point` keeps: its place in the frame, with a deforming mesh in its first pose.
    pub(crate) fn rest_place(&self, point: DVec3) -> DVec3 {
        let local = self.local(point);
        self.sweep().map_or(local, |sweep| sweep.to_rest(local, self.time))
    }

    /// Binds a [rest place](Self::rest_place) to a triangle, if the collider can deform.
    pub(crate) fn anchor(&self, rest_place: DVec3) -> Option<MeshAnchor> {
        self.sweep().map(|sweep| sweep.anchor(rest_place))
    }

    /// Where `anchor` is in the frame, at the start of the substep and at its end.
    pub(crate) fn places(&self, anchor: &MeshAnchor) -> Option<[DVec3; 2]> {
        self.sweep().map(|sweep| [0.0, self.h].map(|since| sweep.place(anchor, self.time + since)))
    }

    /// The mean velocity that deforming gives `anchor` in a step of `dt`.
    pub(crate) fn anchor_velocity(&self, anchor: &MeshAnchor, dt: f64) -> DVec3 {
        let shift = |sweep: &MeshSweep| sweep.place(anchor, dt) - sweep.place(anchor, 0.0);
        self.axes * self.sweep().map_or(DVec3::ZERO, shift) / dt
    }

    /// When the substep ends, in its step.
    pub(crate) fn end_time(&self) -> f64 {
        self.time + self.h
    }

    /// Its position and orientation at the end of the substep.
    pub(crate) fn ending(&self) -> (DVec3, DQuat) {
        (self.position + self.shift, rotate(self.orientation, self.turn, 1.0))
    }

    /// The origin and the orientation of its geometry at the end of the substep.
    pub(crate) fn final_frame(&self) -> (DVec3, DQuat) {
        let (position, orientation) = self.ending();
        (self.source.origin(position, orientation), orientation)
    }

    /// The same state, with levers and moves taken from the origin of its geometry.
    pub(crate) fn about_origin(&self) -> Self {
        if self.origin == self.position {
            return self.clone();
        }
        Self { position: self.origin, shift: self.final_frame().0 - self.origin, ..self.clone() }
    }

    /// Where a point of its frame is at the start of the substep.
    #[inline]
    pub(crate) fn world(&self, local: DVec3) -> DVec3 {
        self.origin + self.orientation * local
    }

    #[inline(always)]
    pub(crate) fn local(&self, point: DVec3) -> DVec3 {
        self.axes.transpose_mul_vec3(point - self.origin)
    }

    #[inline(always)]
    pub(crate) fn proximity(&self, part: u32, point: DVec3) -> Proximity {
        let (local, geometry) = (self.local(point), &self.source.geometry);
        let mut proximity = match self.sweep() {
            Some(sweep) => sweep.triangle(part as usize, self.time).proximity(local),
            None => geometry.proximity(part as usize, local),
        };
        if let Some(shape) = geometry.solid() {
            proximity = interior::outwards(shape, local, proximity);
        }
        proximity.normal = self.axes * proximity.normal;
        proximity
    }

    /// Where `point` is, seen from the outer surface, if it is a solid.
    pub(crate) fn solid_proximity(&self, point: DVec3) -> Option<Proximity> {
        let mut proximity = self.source.solid_proximity(self.local(point))?;
        proximity.normal = self.axes * proximity.normal;
        Some(proximity)
    }

    /// Whether its parts make one surface, and so may hide each other.
    #[inline]
    pub(crate) fn has_seams(&self) -> bool {
        self.is_mesh() || matches!(self.source.shape(), Some(SolidShape::Compound(_)))
    }

    pub(crate) fn is_mesh(&self) -> bool {
        self.source.geometry.is_mesh()
    }

    pub(crate) fn is_planes(&self) -> bool {
        self.source.geometry.is_planes()
    }

    /// How far it may move in `duration`, near `ball`.
    pub(crate) fn travel(&self, ball: &Ball, duration: f64) -> f64 {
        let flight = &self.source.flight;
        let ([velocity, spin], acceleration) = match &self.run {
            Some(run) => (run.body.velocities, run.body.accelerations[0]),
            None => ([flight.path.velocity, flight.spin()], flight.path.acceleration),
        };
        let speed =
            velocity.length() + acceleration.length() * duration + self.recoil.gains[0].length();
        let lever = self.position.distance(ball.centre) + ball.radius;
        let lever = self.source.shape().map_or(lever, |_| self.source.radius());
        (speed + self.deforming_speed() + (spin + self.recoil.gains[1]).length() * lever) * duration
    }

    pub(crate) fn may_reach(&self, ball: &Ball, duration: f64) -> bool {
        let local = self.local(ball.centre);
        let clearance = match self.sweep().map(MeshSweep::bounds) {
            Some(bounds) => bounds.distance(local),
            None => self.source.geometry.clearance(local),
        };
        clearance <= ball.radius + self.travel(ball, duration)
    }

    /// Calls `found` with each part within `reach` of `point`, and its distance.
    #[inline]
    pub(crate) fn for_each_near(&self, point: DVec3, reach: f64, mut found: impl FnMut(u32, f64)) {
        let ball = Ball::new(self.local(point), reach);
        let found = |part, distance| found(part as u32, distance);
        match self.sweep() {
            Some(sweep) => sweep.for_each_distance(&ball, self.time, found),
            None => self.source.geometry.for_each_distance(&ball, found),
        }
    }
}

impl Collider {
    /// A box that is near every ball which it [may reach](Self::may_reach) within `dt`.
    pub(crate) fn swept_bounds(&self, dt: f64) -> SweptBounds {
        let Flight { path, momentum, .. } = self.flight;
        // How far a mesh turns is measured at the ball, so no box bounds it.
        if self.shape().is_none() && momentum != DVec3::ZERO {
            return SweptBounds { aabb: Aabb::ENDLESS, moves: true };
        }
        let travel = ColliderState::new(self).travel(&Ball::new(path.position, 0.0), dt);
        let (origin, orientation) = self.frame();
        let aabb = self.geometry.bounds_at(origin, orientation).grown(travel);
        SweptBounds { aabb, moves: travel > 0.0 }
    }

    /// A ball that should hold a solid for `dt`.
    pub(crate) fn swept_ball(&self, dt: f64) -> Ball {
        let path = self.flight.path;
        let travel = (path.velocity.length() + path.acceleration.length() * dt) * dt;
        Ball::new(path.position, self.radius() + travel)
    }

    /// The most speed that it may have near `ball` within `dt`. Internal: no stable API.
    #[doc(hidden)]
    pub fn speed_near(&self, ball: &Ball, dt: f64) -> f64 {
        ColliderState::new(self).travel(ball, dt) / dt
    }

    /// Whether it may reach `ball` within `dt`.
    pub(crate) fn may_reach(&self, ball: &Ball, dt: f64) -> bool {
        ColliderState::new(self).may_reach(ball, dt)
    }
}
