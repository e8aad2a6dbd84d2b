//! What the mouse picks and the simulation holds.

use phys_world::hecs::Entity;

/// Something to take hold of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handle {
    Body(Entity),
    /// A point of a rope, a cloth or a jelly.
    Point(Entity, usize),
}
