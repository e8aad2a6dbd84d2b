//! What the mouse picks and the simulation holds.

use phys_world::{
    Orientation, Position, Shape,
    glam::{DQuat, DVec3},
    hecs::{ComponentError, Entity, World},
};

/// Something to take hold of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handle {
    Body(Entity),
    /// A point of a rope, a cloth or a jelly.
    Point(Entity, usize),
}

/// A body is moved by this point and turned about it, since the origin of its frame may be far away.
pub(crate) fn centre_of_mass(
    shape: &Shape,
    position: &Position,
    orientation: &Orientation,
) -> DVec3 {
    position.0 + orientation.0 * shape.centre_of_mass()
}

/// The [centre of mass](centre_of_mass) and the orientation of `body`.
pub(crate) fn pose_of(body: Entity, world: &World) -> Result<(DVec3, DQuat), ComponentError> {
    let (shape, position) = (world.get::<&Shape>(body)?, world.get::<&Position>(body)?);
    let orientation = world.get::<&Orientation>(body)?;
    Ok((centre_of_mass(&shape, &position, &orientation), orientation.0))
}
