//! How finely a step of hair is cut. Both solvers are stable at any count, so these are for accuracy.

use glam::DVec3;

use super::{Hair, plan::Plan};
use crate::{Environment, Method, SoftError, collider::ColliderState};

/// The most that `T h² / m l` is under a steady load, for a tension `T`.
const TENSION: f64 = 0.15;

/// The most that `EI h² / m l³` can be in relaxation. The fastest bending mode has 16 times that
/// for its `ω² h²`, and a force at the predicted positions is stable up to 4/3.
pub(super) const STIFFEST: f64 = 1.0 / 16.0;

/// In segments: how far hair may move past its head or another body in a substep of relaxation,
/// and in an implicit one.
const SLIP: f64 = 0.5;
const IMPLICIT_SLIP: f64 = 4.0;

/// The same in radii of the head, whose surface a substep takes to be flat.
const SLIP_ROUND_HEAD: f64 = 0.25;

/// In radians: how far the head may turn in an implicit substep.
const IMPLICIT_TURN: f64 = 0.1;

/// Motion alone asks for no more substeps than this.
const MOST_FOR_MOTION: f64 = 1024.0;

impl Hair {
    /// How many substeps a step of `dt` has on a still head, or the error that would stop it.
    pub fn substeps(&self, environment: &Environment, dt: f64) -> Result<u32, SoftError> {
        environment.check(dt)?;
        self.substeps_at_rest(self.style.method, environment, dt)
    }

    fn substeps_at_rest(
        &self,
        method: Method,
        environment: &Environment,
        dt: f64,
    ) -> Result<u32, SoftError> {
        if method == Method::Implicit {
            return Ok(environment.substeps.unwrap_or(1));
        }
        let length = self.length.min(self.style.segment_length);
        let joint = self.style.bending / (length * length * length * self.style.point_mass());
        let longest = self.taut_substep(environment.load()).min((STIFFEST / joint).sqrt());
        environment.substeps(0, dt, longest)
    }

    /// The count for `method`, among colliders as they move at the start of the step.
    pub(super) fn substeps_among(
        &self,
        method: Method,
        plan: &Plan,
        colliders: &[ColliderState],
    ) -> Result<u32, SoftError> {
        let at_rest = self.substeps_at_rest(method, &plan.environment, plan.dt)?;
        if plan.environment.substeps.is_some() {
            return Ok(at_rest);
        }
        let spin = colliders[plan.head].source.flight.spin().length();
        let slip = self.slip(plan, colliders);
        let longest = if method == Method::Implicit {
            (IMPLICIT_SLIP * plan.length / slip).min(IMPLICIT_TURN / spin)
        } else {
            let whirl = spin * spin * (plan.head_radius + 0.5 * plan.strand_length());
            (SLIP * plan.length / slip).min(self.taut_substep(whirl))
        };
        let longest = longest.min(SLIP_ROUND_HEAD * plan.head_radius / slip);
        Ok(at_rest.max((plan.dt / longest).ceil().min(MOST_FOR_MOTION) as u32))
    }

    /// The longest substep for a strand that hangs under the acceleration `load`.
    fn taut_substep(&self, load: f64) -> f64 {
        let length = self.length.min(self.style.segment_length);
        (TENSION * length / (load * self.style.segments as f64)).sqrt()
    }

    /// The greatest speed of the hair past its head, or of a body in its reach past the head.
    fn slip(&self, plan: &Plan, colliders: &[ColliderState]) -> f64 {
        let (head, segments) = (&colliders[plan.head], self.style.segments);
        let (velocity, spin) = (head.source.flight.path.velocity, head.source.flight.spin());
        let past_head = |(position, own): (DVec3, DVec3)| {
            (own - velocity - spin.cross(position - self.head.0)).length_squared()
        };
        let samples = (0..self.style.strands)
            .flat_map(|strand| [0, segments / 2, segments].map(|index| self.point(strand, index)));
        let own = samples.map(past_head).fold(0.0, f64::max).sqrt();

        let turned = 2.0 * (head.orientation * self.head.1.conjugate()).xyz().length();
        let lag = head.position.distance(self.head.0) + turned * plan.head_radius;
        let catching_up = if plan.is_head_dynamic { 0.0 } else { lag / plan.dt };

        let reach = self.reach(plan.dt);
        let others = plan.neighbours.iter().map(|neighbour| &colliders[neighbour.index]);
        let passing = others.filter(|other| other.may_reach(&reach, plan.dt)).map(|other| {
            let flight = &other.source.flight;
            flight.path.velocity.distance(velocity)
                + flight.spin().length() * plan.lever(other, head.position)
                + other.deforming_speed()
        });
        passing.fold(own + catching_up, f64::max)
    }
}
