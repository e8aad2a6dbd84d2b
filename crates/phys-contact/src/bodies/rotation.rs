//! The orientations of the bodies that need one: boxes, capsules, and spheres on a rod's anchor.

use glam::{DVec3, Vec3};
use phys_core::rotate;

use super::SolverBody;
use crate::{Body, Solid};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rotation {
    pub(crate) solid: Solid,
    /// The sum of the turns since the start of the collision step, as a vector in radians.
    pub(crate) turn: Vec3,
}

impl Rotation {
    /// Follows a free turn of `h` seconds, from the rotation and spin `before` if a torque acted.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        before: Option<(&Solid, DVec3)>,
        body: &Body,
        solver_body: &mut SolverBody,
        h: f64,
    ) {
        let (rotor, before) = (&self.solid.rotor, before.filter(|_| body.is_dynamic()));
        let by_torque = before.map_or(DVec3::ZERO, |(solid, spin)| {
            body.spin - rotor.spin(solid.rotor.momentum(spin))
        });
        // As with its position, a held body starts as it is, and a free one so as to end right.
        let lead = (by_torque * (-0.5 * h)).as_vec3();
        let start = if solver_body.is_resting() { self.turn } else { self.turn + lead };
        solver_body.lag = start * solver_body.place.scalar();
        self.turn += (body.spin * h).as_vec3() + lead;
    }

    /// Adds the turn that contact gave. Call it after [`SolverBody::settle`].
    #[inline(always)]
    pub(super) fn settle(&mut self, body: &Body, solver_body: &SolverBody) {
        if solver_body.is_pushed() && body.is_dynamic() {
            let turn = solver_body.lag * (1.0 / solver_body.place.scalar());
            let orientation = rotate(self.solid.orientation(), (turn - self.turn).as_dvec3(), 1.0);
            self.solid.set_orientation(orientation);
            self.turn = turn;
        }
    }
}
