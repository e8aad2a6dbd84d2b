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

impl Turning {
    /// Follows a free turn of `h` seconds, from the rotation and spin `before` if a torque acted.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        before: Option<(&Solid, DVec3)>,
        body: &Body,
        proxy: &mut Proxy,
        h: f64,
    ) {
        let (rotor, before) = (&self.solid.rotor, before.filter(|_| body.is_dynamic()));
        let by_torque = before.map_or(DVec3::ZERO, |(solid, spin)| {
            body.spin - rotor.spin(solid.rotor.momentum(spin))
        });
        // As with its position, a held body starts as it is, and a free one so as to end right.
        let lead = (by_torque * (-0.5 * h)).as_vec3();
        let start = if proxy.is_held() { self.turn } else { self.turn + lead };
        proxy.lag = start * proxy.place.scalar();
        self.turn += (body.spin * h).as_vec3() + lead;
    }

    /// Adds the turn that contact gave. Call it after [`Proxy::settle`].
    #[inline(always)]
    pub(super) fn settle(&mut self, body: &Body, proxy: &Proxy) {
        if proxy.is_pushed() && body.is_dynamic() {
            let turn = proxy.lag * (1.0 / proxy.place.scalar());
            let orientation = rotate(self.solid.orientation(), (turn - self.turn).as_dvec3(), 1.0);
            self.solid.set_orientation(orientation);
            self.turn = turn;
        }
    }
}
