//! Changes a body's path in the middle of a substep.

use glam::DVec3;
use phys_collide::Ball;
use phys_lanes::LANES;

use crate::{
    bodies::{Block, column, put},
    solver_body::SolverBody,
    timing::Substep,
};

/// What an impact gives a body.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Kick {
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
    /// From the start of the substep.
    pub(crate) time: f64,
}

/// Applies `kick` to a body that stands at the end of `substep`, and moves that end to match.
/// Returns how far any of its points has come, if its block has solids.
#[inline]
pub(crate) fn kick(
    (block, place): (&mut Block, usize),
    solver_body: &mut SolverBody,
    bound: &Ball,
    kick: &Kick,
    gravity: DVec3,
    substep: Substep,
) -> f32 {
    let mut body = block.body(place, gravity);
    let left = substep.duration - kick.time;
    let mut spin_gain = kick.spin;
    if solver_body.turns() {
        let mut solid = block.solid(place);
        let spin = solid.tumble(body.spin, -left) + kick.spin;
        spin_gain = solid.tumble(spin, left) - body.spin;
        let orientation = solid.orientation;
        let rotation = &mut column(&mut block.rotations)[place];
        rotation.orientation = orientation;
        let precession = std::mem::take(&mut rotation.precession);
        solver_body.add_spin(-precession);
        rotation.turn += (spin_gain * left).as_vec3() - precession * substep.duration as f32;
        solver_body.turn -= (spin_gain * (kick.time * body.radius)).as_vec3();
    } else if kick.spin != DVec3::ZERO {
        let lag = block.lag(place) + (kick.spin * (substep.start + kick.time)).as_vec3();
        put(&mut block.octets[place / LANES].lag, place, lag);
    }
    body.position += kick.velocity * left;
    body.velocity += kick.velocity;
    body.spin += spin_gain;
    block.set_motion(place, &body);

    let SolverBody { linear, angular, place: start, is_fast, .. } = solver_body;
    linear.set_vector(linear.vector() + kick.velocity.as_vec3());
    angular.set_vector(angular.vector() + (spin_gain * body.radius).as_vec3());
    start.set_vector(start.vector() - (kick.velocity * kick.time).as_vec3());
    let bulge = body.acceleration.abs().element_sum() * (0.125 * left * left);
    *is_fast |= !bound.contains(&Ball::new(body.position, body.radius + bulge));
    let shift = (body.position - bound.centre).as_vec3().abs().element_sum();
    let supported = block.supported(place, gravity, substep.duration);
    shift.max(block.follow_delta(place, &supported, bound.centre, left))
}
