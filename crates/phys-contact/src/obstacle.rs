//! What bodies meet besides each other.

use glam::{DQuat, DVec3};
use phys_collide::{Periodic, Surface};

use crate::{Filter, MaterialId, Materials, Rod};

/// Planes or a mesh. It keeps its velocities for the whole step, whatever strikes it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Obstacle {
    /// The geometry, in the obstacle's own frame.
    pub surface: Surface,
    /// The origin of that frame.
    pub position: DVec3,
    /// The rotation of that frame: a unit quaternion.
    pub orientation: DQuat,
    /// The velocity of that origin.
    pub velocity: DVec3,
    /// The angular velocity about it, along the world's axes.
    pub spin: DVec3,
    /// What the surface is made of.
    pub material: MaterialId,
    /// What it collides with.
    pub filter: Filter,
    /// If it stands in for one triangle of a deforming mesh: the index of that obstacle, and the part.
    #[doc(hidden)]
    pub part_of: Option<(usize, u32)>,
}

impl Obstacle {
    /// An obstacle of the default material, whose frame is the world's.
    pub fn new(surface: Surface) -> Self {
        let (position, orientation, velocity, spin, material, filter) = Default::default();
        Self { surface, position, orientation, velocity, spin, material, filter, part_of: None }
    }
}

/// The materials, obstacles and rods that a step takes place among.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scenery {
    /// Every material that a body or an obstacle names.
    pub materials: Materials,
    /// The planes and meshes.
    pub obstacles: Vec<Obstacle>,
    /// The rods.
    pub rods: Vec<Rod>,
    /// Where space repeats, for the bodies. Each period must be two diameters or more of every
    /// sphere and dynamic body. Obstacles and rods do not repeat.
    pub periodic: Periodic,
}
