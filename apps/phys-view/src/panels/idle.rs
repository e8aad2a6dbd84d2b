//! Why a control would have no effect on the scene.

use phys_world::{HairStyle, Integrator, Method, glam::DVec3};

use crate::simulation::{Contents, Tuning};

type Reason = Option<&'static str>;

/// The reason for each control that has one.
pub(super) struct Idle {
    /// Gravity and drag.
    pub(super) forces: Reason,
    pub(super) wind: Reason,
    pub(super) air_density: Reason,
    pub(super) integrator: Reason,
    pub(super) model: Reason,
    /// Whether hair meets nothing against which its mass could tell.
    is_hair_alone: bool,
    has_dynamic: bool,
}

impl Idle {
    pub(super) fn of(contents: Contents, tuning: &Tuning, model: &str) -> Self {
        let forces = (!contents.moves).then_some("Nothing in the scene is free to move.");
        // A wind that springs up brings air with it.
        let blows = contents.feels_air && (tuning.air_density > 0.0 || tuning.wind == DVec3::ZERO);
        let is_integrated = match model {
            "hertz" | "hooke" => false,
            // It refuses the Euler methods, and all the others give the same parabolas.
            "exact" => matches!(tuning.integrator, Integrator::Euler | Integrator::SymplecticEuler),
            _ => {
                contents.has_dynamic
                    || tuning.solvers.iter().any(|(_, method)| *method == Method::Explicit)
            }
        };
        Self {
            forces,
            wind: forces.or((!blows && tuning.drag == 0.0)
                .then_some("Wind acts through drag, or through the air on cloth and hair.")),
            air_density: (!contents.feels_air).then_some("Air presses only on cloth and hair."),
            integrator: (!is_integrated).then_some(
                "It moves explicit deformables, and dynamic bodies in the models impulse and none.",
            ),
            model: (!contents.collides).then_some("Nothing that moves has anything to touch."),
            is_hair_alone: tuning.air_density == 0.0 && !contents.has_dynamic,
            has_dynamic: contents.has_dynamic,
        }
    }

    pub(super) fn hair_mass(&self, style: &HairStyle) -> Reason {
        (self.is_hair_alone && style.bending == 0.0)
            .then_some("Mass tells only against the air, bending or a dynamic body.")
    }

    /// Hair near a dynamic body steps by relaxation, whatever its solver.
    pub(super) fn iterations(&self, style: &HairStyle) -> Reason {
        (style.method == Method::Implicit && !self.has_dynamic)
            .then_some("Only relaxation has iterations.")
    }
}
