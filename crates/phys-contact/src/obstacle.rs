//! What bodies meet besides each other.

use glam::{DQuat, DVec3};
use phys_collide::{Ball, Proximity, Surface};

use crate::{Body, Filter, MaterialId, Materials};

/// Planes or a mesh, standing still in the world.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Obstacle {
    /// The geometry, in the obstacle's own frame.
    pub surface: Surface,
    /// The origin of that frame.
    pub position: DVec3,
    /// The rotation of that frame: a unit quaternion.
    pub orientation: DQuat,
    /// What the surface is made of.
    pub material: MaterialId,
    /// What it collides with.
    pub filter: Filter,
}

impl Obstacle {
    /// An obstacle of the default material, whose frame is the world's.
    pub fn new(surface: Surface) -> Self {
        let (material, filter) = Default::default();
        Self { surface, position: DVec3::ZERO, orientation: DQuat::IDENTITY, material, filter }
    }

    /// Calls `found` with each part of the surface that `ball` reaches, in ascending order.
    #[inline]
    pub(crate) fn for_each_touching(&self, ball: &Ball, found: impl FnMut(usize)) {
        self.surface.for_each_touching(&Ball::new(self.local(ball.centre), ball.radius), found);
    }

    /// Where `point` is, seen from one part of the surface.
    #[inline(always)]
    pub(crate) fn proximity(&self, part: usize, point: DVec3) -> Proximity {
        let mut proximity = self.surface.proximity(part, self.local(point));
        if self.is_turned() {
            proximity.normal = self.orientation * proximity.normal;
        }
        proximity
    }

    #[inline]
    pub(crate) fn clearance(&self, point: DVec3) -> f64 {
        self.surface.clearance(self.local(point))
    }

    #[inline]
    fn local(&self, point: DVec3) -> DVec3 {
        let offset = point - self.position;
        if self.is_turned() { self.orientation.conjugate() * offset } else { offset }
    }

    #[inline]
    fn is_turned(&self) -> bool {
        self.orientation != DQuat::IDENTITY
    }
}

/// The materials and obstacles that a step takes place among.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scenery {
    /// Every material that a body or an obstacle names.
    pub materials: Materials,
    /// The planes and meshes.
    pub obstacles: Vec<Obstacle>,
}

/// One plane or triangle of the scenery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part {
    pub(crate) obstacle: u32,
    pub(crate) index: u32,
}

impl Scenery {
    #[inline(always)]
    pub(crate) fn proximity(&self, part: Part, point: DVec3) -> Proximity {
        self.obstacles[part.obstacle as usize].proximity(part.index as usize, point)
    }

    #[inline]
    pub(crate) fn is_triangle(&self, part: Part) -> bool {
        self.obstacles[part.obstacle as usize].surface.mesh().is_some()
    }

    #[inline]
    pub(crate) fn material(&self, part: Part, body: &Body) -> crate::Material {
        self.materials.between(self.obstacles[part.obstacle as usize].material, body.material)
    }

    /// Calls `found` with each part of `obstacles` that `ball` reaches and `body` can hit.
    #[inline]
    pub(crate) fn for_each_part(
        &self,
        obstacles: impl Iterator<Item = usize>,
        body: &Body,
        ball: &Ball,
        mut found: impl FnMut(Part),
    ) {
        for obstacle in obstacles {
            if body.is_dynamic() && self.obstacles[obstacle].filter.collides(body.filter) {
                self.obstacles[obstacle].for_each_touching(ball, |index| {
                    found(Part { obstacle: obstacle as u32, index: index as u32 });
                });
            }
        }
    }
}
