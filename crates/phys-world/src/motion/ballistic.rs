//! Bodies that only gravity and drag act on. Each is a system of its own.

use glam::{DQuat, DVec3};
use phys_contact::{Body, Dynamics, Solid, Substep};
use phys_core::{Integrator, integrate::State};

use super::Sources;
use crate::Settings;

pub(crate) struct Ballistic<'a>(pub(crate) &'a Sources<'a>);

impl Dynamics for Ballistic<'_> {
    fn count(&self) -> usize {
        self.0.roster.bodies.len()
    }

    #[inline(always)]
    fn body(&self, index: usize) -> Body {
        self.0.body(index)
    }

    #[inline]
    fn solid(&self, index: usize) -> Option<Solid> {
        self.0.solid(index)
    }

    #[inline(always)]
    fn id(&self, index: usize) -> u32 {
        self.0.roster.bodies[index].id.0
    }

    fn uniform_acceleration(&self) -> Option<DVec3> {
        let Settings { gravity, drag, integrator, .. } = self.0.settings;
        // Every other integrator follows a parabola exactly.
        let is_exact = !matches!(integrator, Integrator::Euler | Integrator::SymplecticEuler);
        (drag == 0.0 && is_exact).then_some(gravity)
    }

    fn orientation(&self, index: usize) -> DQuat {
        self.0.orientation(index)
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        self.0.tables.prefetch(self.0.roster.place(index));
    }

    #[inline(always)]
    fn advance(&self, _: usize, body: &mut Body, support: DVec3, substep: Substep) {
        let (settings, h) = (&self.0.settings, substep.duration);
        if !body.is_dynamic() {
            body.position += body.velocity * h;
            return;
        }
        let mut state = State { position: body.position, velocity: body.velocity };
        if settings.drag != 0.0 {
            settings
                .integrator
                .step(&mut state, 0.0, h, |_, state| settings.field(state.velocity) + support);
            return body.finish_flight(state.position, state.velocity, support, substep);
        }
        // Naming the default lets the compiler unroll its stages.
        match settings.integrator {
            Integrator::Verlet => {
                Integrator::Verlet.step(&mut state, 0.0, h, |_, _| settings.gravity)
            }
            other => other.step(&mut state, 0.0, h, |_, _| settings.gravity),
        }
        (body.position, body.velocity) = (state.position, state.velocity);
    }
}
