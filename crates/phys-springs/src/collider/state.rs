//! A collider within one substep.

use glam::{DMat3, DQuat, DVec3};
use phys_collide::{Aabb, Ball, Flight, Proximity, SweptBounds};
use phys_core::{Rotor, laws, rotate};

use super::{Collider, Reaction};

#[derive(Clone, Debug)]
pub(crate) struct ColliderState<'a> {
    pub(crate) source: &'a Collider,
    /// At the start of the substep.
    pub(crate) position: DVec3,
    pub(crate) orientation: DQuat,
    axes: DMat3,
    /// Over the substep.
    pub(crate) shift: DVec3,
    pub(crate) turn: DVec3,
    /// Its velocity and spin beyond those of its flight.
    gains: [DVec3; 2],
    inverse_inertia: DMat3,
    pub(crate) reaction: Reaction,
}

impl<'a> ColliderState<'a> {
    pub(crate) fn new(source: &'a Collider) -> Self {
        let (position, orientation) =
            (source.flight.path.position, source.flight.rotor.orientation);
        let (shift, turn, gains, reaction) = Default::default();
        let (axes, inverse_inertia) = (DMat3::from_quat(orientation), DMat3::ZERO);
        Self { source, position, orientation, axes, shift, turn, gains, inverse_inertia, reaction }
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        self.source.inverse_mass > 0.0
    }

    /// Moves on to the substep that starts at `time`.
    pub(crate) fn begin(&mut self, time: f64, h: f64) {
        let (Collider { inverse_mass, foreseen, spin_up, .. }, now) =
            (self.source, self.source.flight.at(time));
        self.position = now.path.position + self.reaction.shift;
        self.orientation = rotate(now.rotor.orientation, self.reaction.turn, 1.0);
        self.axes = DMat3::from_quat(self.orientation);
        if let Some(shape) = self.source.primitive().filter(|_| self.is_dynamic()) {
            let rotor = Rotor {
                orientation: self.orientation,
                inverse_moments: shape.gyration().recip() * inverse_mass,
            };
            self.inverse_inertia = rotor.inverse_inertia();
            self.gains[0] -= foreseen[0] * (inverse_mass * h);
            self.gains[1] += (spin_up[1] - self.inverse_inertia * foreseen[1]) * h;
            if time == 0.0 {
                self.gains[1] += spin_up[0];
            }
            self.reaction.shift += self.gains[0] * h;
            self.reaction.turn += self.gains[1] * h;
        }
        self.shift = (now.path.velocity + now.path.acceleration * (0.5 * h) + self.gains[0]) * h;
        self.turn = (now.spin() + self.gains[1]) * h;
    }

    /// Takes an impulse in a substep of `h`.
    #[inline]
    pub(crate) fn strike(&mut self, impulse: DVec3, lever: DVec3, h: f64) {
        let angular_impulse = lever.cross(impulse);
        let [kick, twist] =
            [impulse * self.source.inverse_mass, self.inverse_inertia * angular_impulse];
        self.gains = [self.gains[0] + kick, self.gains[1] + twist];
        (self.shift, self.turn) = (self.shift + kick * h, self.turn + twist * h);
        self.reaction.add(&Reaction { impulse, angular_impulse, shift: kick * h, turn: twist * h });
    }

    /// The speed along the unit vector `direction` that a unit impulse at `lever` gives there.
    #[inline]
    pub(crate) fn response(&self, lever: DVec3, direction: DVec3) -> f64 {
        laws::inverse_mass_at(lever, direction, self.source.inverse_mass, &self.inverse_inertia)
    }

    /// The velocity at `lever` that a unit impulse there gives, for each axis.
    pub(crate) fn responses(&self, lever: DVec3) -> DMat3 {
        let [x, y, z] = DVec3::AXES.map(|axis| {
            axis * self.source.inverse_mass
                + (self.inverse_inertia * lever.cross(axis)).cross(lever)
        });
        DMat3::from_cols(x, y, z)
    }

    /// Whether it stays where it is through the step, whatever strikes it.
    pub(crate) fn is_fixed(&self) -> bool {
        let flight = &self.source.flight;
        !self.is_dynamic()
            && [flight.path.velocity, flight.path.acceleration, flight.spin()] == [DVec3::ZERO; 3]
    }

    /// How far the collider carries `point` in this substep.
    #[inline(always)]
    pub(crate) fn carry(&self, point: DVec3) -> DVec3 {
        self.shift + self.turn.cross(point - self.position)
    }

    /// Its position and orientation at the end of the substep.
    pub(crate) fn ending(&self) -> (DVec3, DQuat) {
        (self.position + self.shift, rotate(self.orientation, self.turn, 1.0))
    }

    #[inline(always)]
    pub(crate) fn local(&self, point: DVec3) -> DVec3 {
        self.axes.transpose_mul_vec3(point - self.position)
    }

    #[inline(always)]
    pub(crate) fn proximity(&self, part: u32, point: DVec3) -> Proximity {
        let mut proximity = self.source.geometry.proximity(part as usize, self.local(point));
        proximity.normal = self.axes * proximity.normal;
        proximity
    }

    pub(crate) fn is_mesh(&self) -> bool {
        self.source.geometry.is_mesh()
    }

    pub(crate) fn is_planes(&self) -> bool {
        self.source.geometry.is_planes()
    }

    /// Its mass and its inertia tensor, if it gives way.
    pub(crate) fn inertia(&self) -> Option<(f64, DMat3)> {
        let (shape, mass) = (self.source.primitive()?, 1.0 / self.source.inverse_mass);
        self.is_dynamic().then(|| {
            (
                mass,
                self.axes * DMat3::from_diagonal(shape.gyration() * mass) * self.axes.transpose(),
            )
        })
    }

    /// How far it may move in `duration`, near `ball`.
    pub(crate) fn travel(&self, ball: &Ball, duration: f64) -> f64 {
        let (flight, lever) =
            (&self.source.flight, self.position.distance(ball.centre) + ball.radius);
        let speed = flight.path.velocity.length()
            + flight.path.acceleration.length() * duration
            + self.gains[0].length();
        let lever = self.source.primitive().map_or(lever, |shape| shape.outer_radius());
        (speed + (flight.spin() + self.gains[1]).length() * lever) * duration
    }

    pub(crate) fn may_reach(&self, ball: &Ball, duration: f64) -> bool {
        let clearance = self.source.geometry.clearance(self.local(ball.centre));
        clearance <= ball.radius + self.travel(ball, duration)
    }

    /// Calls `found` with each part within `reach` of `point`, and its distance.
    #[inline]
    pub(crate) fn for_each_near(&self, point: DVec3, reach: f64, mut found: impl FnMut(u32, f64)) {
        let ball = Ball::new(self.local(point), reach);
        self.source
            .geometry
            .for_each_distance(&ball, |part, distance| found(part as u32, distance));
    }
}

impl Collider {
    /// A box that is near every ball which it [may reach](Self::may_reach) within `dt`.
    pub(crate) fn swept_bounds(&self, dt: f64) -> SweptBounds {
        let Flight { path, rotor, momentum, .. } = self.flight;
        // How far a mesh turns is measured at the ball, so no box bounds it.
        if self.primitive().is_none() && momentum != DVec3::ZERO {
            return SweptBounds { aabb: Aabb::ENDLESS, moves: true };
        }
        let travel = ColliderState::new(self).travel(&Ball::new(path.position, 0.0), dt);
        let aabb = self.geometry.bounds_at(path.position, rotor.orientation).grown(travel);
        SweptBounds { aabb, moves: travel > 0.0 }
    }

    /// Whether it may reach `ball` within `dt`.
    pub(crate) fn may_reach(&self, ball: &Ball, dt: f64) -> bool {
        ColliderState::new(self).may_reach(ball, dt)
    }
}
