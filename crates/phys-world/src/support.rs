//! What the exact contact model refuses.

use hecs::World;
use phys_collide::Form;
use phys_core::Integrator;

use crate::{
    BodyId, ContactModel, Keyframes, Motion, Physics, SoftId, StepError, Wrench,
    storage::{Survey, Tables},
};

impl Physics {
    /// The exact model needs every path to be a parabola, and every shape a sphere or still.
    pub(crate) fn check_support(
        &self,
        world: &World,
        tables: &Tables,
        survey: &Survey,
    ) -> Result<(), StepError> {
        if self.settings.contact != ContactModel::Exact {
            return Ok(());
        }
        let solid = survey.first_solid.and_then(|id| self.roster.index_of(id));
        let form = solid
            .and_then(|index| tables.row(&self.roster.bodies[index]).shape.primitive())
            .map(|shape| shape.form());
        let moving =
            self.roster.obstacles.iter().find(|member| tables.row(member).motion != Motion::Fixed);
        let of_bodies = [
            (
                survey.first_solid,
                if matches!(form, Some(Form::Cuboid { .. })) { "a box" } else { "a capsule" },
            ),
            (moving.map(|member| member.id), "a kinematic plane, container or mesh"),
            (world.query::<&BodyId>().with::<&Keyframes>().iter().min().copied(), "keyframes"),
            (world.query::<&BodyId>().with::<&Wrench>().iter().min().copied(), "a Wrench"),
        ];
        if let Some((body, feature)) = of_bodies.into_iter().find(|(body, _)| body.is_some()) {
            return Err(StepError::Unsupported { feature, body });
        }
        let of_world = [
            (self.springs.network().is_some(), "a spring"),
            (!self.rods.joined.is_empty(), "a rod"),
            (world.query::<&SoftId>().iter().len() > 0, "a rope, a cloth, a jelly or hair"),
            (self.settings.drag > 0.0, "drag"),
            (!self.forces.is_empty(), "a Force"),
            (self.settings.integrator == Integrator::Euler, "the euler integrator"),
            (
                self.settings.integrator == Integrator::SymplecticEuler,
                "the symplectic-euler integrator",
            ),
        ];
        let found = of_world.into_iter().find(|&(is_there, _)| is_there);
        found.map_or(Ok(()), |(_, feature)| Err(StepError::Unsupported { feature, body: None }))
    }
}
