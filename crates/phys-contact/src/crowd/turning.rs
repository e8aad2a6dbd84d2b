//! The orientations of the bodies that need one: boxes, capsules, and spheres on a rod's anchor.

use glam::{DVec3, Vec3};
use phys_core::rotate;

use super::Proxy;
use crate::{Body, Solid};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Turning {
    pub(crate) solid: Solid,
    /// The sum of the turns since the start of the leg, as a vector in radians.
    pub(crate) turn: Vec3,
}

/// How far a body will have come by the end of this substep, since the start of the leg.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drift {
    pub(crate) shift: Vec3,
    /// The furthest that turning can have carried any of its points. It never shrinks.
    pub(crate) swing: f32,
    /// How far it reached from its centre along each axis, at the start.
    pub(crate) extents: Vec3,
    pub(crate) is_solid: bool,
}

impl Turning {
    /// Follows a free turn of `h` seconds, from the rotation and spin `before`.
    #[inline]
    pub(super) fn follow(
        &mut self,
        before: (&Solid, DVec3),
        body: &Body,
        proxy: &mut Proxy,
        h: f64,
    ) {
        let gain = self.solid.rotor.momentum(body.spin) - before.0.rotor.momentum(before.1);
        let by_torque = if body.is_dynamic() { self.solid.rotor.spin(gain) } else { DVec3::ZERO };
        // As with its position, a held body starts as it is, and a free one so as to end right.
        let lead = (by_torque * (-0.5 * h)).as_vec3();
        let start = if proxy.is_held() { self.turn } else { self.turn + lead };
        proxy.lag = start * proxy.place.scalar();
        self.turn += (body.spin * h).as_vec3() + lead;
    }

    /// Adds the turn that contact gave. Call it after [`Proxy::settle`].
    #[inline]
    pub(super) fn settle(&mut self, body: &Body, proxy: &Proxy) {
        if proxy.is_pushed() && body.is_dynamic() {
            let turn = proxy.lag * (1.0 / proxy.place.scalar());
            let orientation = rotate(self.solid.orientation(), (turn - self.turn).as_dvec3(), 1.0);
            self.solid.set_orientation(orientation);
            self.turn = turn;
        }
    }
}
