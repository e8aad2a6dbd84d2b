//! Ropes, cloth, jelly and hair as entities.
//!
//! Those that may touch a dynamic body take their substeps with it, and the rest step on their own.

mod parties;
mod roster;
mod step;

use hecs::{Entity, World};
use phys_collide::Form;
use phys_contact::{Filter, MaterialId};
use phys_core::InvalidValue;
use phys_springs::{Deformable, Environment, Hair, HairStyle, SoftError, SoftSolver};

use crate::{
    Attachment, Motion, Orientation, Physics, Position, Settings, Shape, SoftId, SpawnError,
    StepError,
};

impl Physics {
    /// Makes a rope, a cloth or a jelly an entity, with a [`SoftId`] and the default [`MaterialId`]
    /// and [`Filter`]. In a world its friction is that of its material.
    pub fn spawn_deformable(
        &mut self,
        world: &mut World,
        deformable: Deformable,
    ) -> Result<Entity, SpawnError> {
        deformable.handling.check()?;
        Ok(world.spawn((
            self.next_soft_id()?,
            deformable,
            MaterialId::default(),
            Filter::default(),
        )))
    }

    /// Grows hair on `head`, a sphere. The new entity has an [`Attachment`] too.
    pub fn spawn_hair(
        &mut self,
        world: &mut World,
        head: Entity,
        style: HairStyle,
    ) -> Result<Entity, SpawnError> {
        let (position, orientation, shape) = world
            .query_one_mut::<(&Position, &Orientation, &Shape)>(head)
            .map_err(|_| SpawnError::NoSuchEntity(head))?;
        let form = shape.primitive().map(|shape| shape.form());
        let Some(Form::Sphere { radius }) = form else {
            let name = shape.solid_shape().map_or("a surface", |shape| shape.name());
            return Err(InvalidValue::new("head", "a sphere", format_args!("{name}")).into());
        };
        let hair = Hair::new(style, position.0, orientation.0, radius)?;
        Ok(world.spawn((
            self.next_soft_id()?,
            hair,
            Attachment(head),
            MaterialId::default(),
            Filter::default(),
        )))
    }

    /// Notes the dynamic bodies that carry pins or hair, since their orientations must be followed.
    pub(crate) fn find_carriers(&mut self, world: &World) {
        let carriers = &mut self.softs.carriers;
        carriers.clear();
        for &Attachment(body) in world.query::<&Attachment>().with::<&SoftId>().iter() {
            if world.get::<&Motion>(body).is_ok_and(|motion| *motion == Motion::Dynamic) {
                carriers.resize(carriers.len().max(body.id() as usize + 1), false);
                carriers[body.id() as usize] = true;
            }
        }
    }

    fn next_soft_id(&mut self) -> Result<SoftId, SpawnError> {
        let id = self.softs.next_id;
        self.softs.next_id = id.checked_add(1).ok_or(SpawnError::OutOfIds)?;
        Ok(SoftId(id))
    }

    /// The most substeps that any deformable needs, or zero if there are none.
    pub(crate) fn soft_substeps(&self, world: &World, dt: f64) -> Result<u32, StepError> {
        let environment = self.settings.environment();
        let mut query =
            world.query::<(&SoftId, Option<&Deformable>, Option<&Hair>, Option<&MaterialId>)>();
        let mut softs: Vec<_> = query.iter().collect();
        softs.sort_by_key(|soft| *soft.0);
        softs.into_iter().try_fold(0, |most, (&id, deformable, hair, material)| {
            let blame = |reason: SoftError| StepError::Soft { id, reason };
            self.materials()
                .check(material.copied().unwrap_or_default())
                .map_err(|error| blame(error.into()))?;
            let counts = [
                SoftSolver::substeps(deformable.as_slice(), &environment, dt).map_err(blame)?,
                hair.map_or(Ok(0), |hair| hair.substeps(&environment, dt)).map_err(blame)?,
            ];
            Ok(counts.into_iter().fold(most, u32::max))
        })
    }
}

impl Settings {
    pub(crate) fn environment(&self) -> Environment {
        let mut environment = Environment::default();
        (environment.gravity, environment.drag, environment.wind) =
            (self.gravity, self.drag, self.wind);
        (environment.air_density, environment.integrator) = (self.air_density, self.integrator);
        environment.substeps = self.substeps;
        environment
    }
}
