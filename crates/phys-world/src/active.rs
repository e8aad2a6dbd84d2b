//! The stretch of time for which a wall, an emitter or a sink is there.

use hecs::{Entity, World};
use phys_core::InvalidValue;

use crate::{BodyId, Shape, StepError};

/// An interval of the simulation's time. The default is all of it.
///
/// As a component of a plane, a container or a mesh, it lets bodies pass at any other time. A
/// wall or a sink is there for the whole of each step whose middle lies in its interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Active {
    pub(crate) from: f64,
    pub(crate) until: f64,
    pub(crate) is_on: bool,
}

impl Active {
    /// In seconds. `until` may be infinite.
    pub fn new(from: f64, until: f64) -> Result<Self, InvalidValue> {
        if from >= 0.0 && until > from {
            return Ok(Self { from, until, is_on: from == 0.0 });
        }
        Err(InvalidValue::new("active", "a start of 0 or more, and a later end", [from, until]))
    }

    /// When it starts and ends.
    pub fn interval(&self) -> std::ops::Range<f64> {
        self.from..self.until
    }

    /// Whether a wall was there in the last step, or before the first whether it is at time zero.
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Switches every wall on or off for a step whose middle is at `time`.
    pub(crate) fn switch_all(world: &World, time: f64) -> Result<Switched, StepError> {
        let mut query = world.query::<(&mut Self, &BodyId, &Shape, Entity)>();
        if let Some(id) =
            query.iter().filter(|wall| wall.2.surface().is_none()).map(|wall| *wall.1).min()
        {
            let reason =
                InvalidValue::new("what has an Active", "a plane, a container or a mesh", "a body");
            return Err(StepError::InvalidBody { id, reason });
        }
        let wrong =
            query.iter().filter(|(active, ..)| active.is_on != active.interval().contains(&time));
        let switched = wrong.map(|(active, .., entity)| {
            active.is_on = !active.is_on;
            entity
        });
        Ok(Switched(switched.collect()))
    }
}

/// The walls that a step has switched, in case it fails.
pub(crate) struct Switched(Vec<Entity>);

impl Switched {
    pub(crate) fn undo(&self, world: &World) {
        for mut active in self.0.iter().filter_map(|&wall| world.get::<&mut Active>(wall).ok()) {
            active.is_on = !active.is_on;
        }
    }
}

impl Default for Active {
    fn default() -> Self {
        Self { from: 0.0, until: f64::INFINITY, is_on: true }
    }
}
