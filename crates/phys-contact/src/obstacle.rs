//! What bodies meet besides each other.

use glam::{DQuat, DVec3};
use phys_collide::{Ball, Flight, Path, Periodic, Piece, Proximity, Surface};
use phys_core::Rotor;

pub(crate) use crate::colliders::SubShape;
use crate::{Body, Filter, MaterialId, Materials, Rod};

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
}

impl Obstacle {
    /// An obstacle of the default material, whose frame is the world's.
    pub fn new(surface: Surface) -> Self {
        let (position, orientation, velocity, spin, material, filter) = Default::default();
        Self { surface, position, orientation, velocity, spin, material, filter }
    }

    #[inline]
    pub(crate) fn moves(&self) -> bool {
        (self.velocity != DVec3::ZERO) | (self.spin != DVec3::ZERO)
    }

    #[inline]
    pub(crate) fn flight(&self) -> Flight {
        let path = Path { position: self.position, velocity: self.velocity, ..Path::default() };
        Flight::new(path, Rotor::steady(self.orientation), self.spin)
    }

    #[inline]
    pub(crate) fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(point - self.position)
    }

    /// How far `point` moves in `duration`, as the obstacle sees it.
    #[inline]
    fn travel(&self, point: DVec3, duration: f64) -> f64 {
        if !self.moves() {
            return 0.0;
        }
        let slide = self.velocity.length() * duration;
        let swing = self.spin.cross(point - self.position).length() + self.spin.length() * slide;
        slide + swing * duration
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

    /// The radius of a ball about `point` that nothing enters within `duration`, before or after.
    #[inline]
    pub(crate) fn clearance(&self, point: DVec3, duration: f64) -> f64 {
        let now = self.surface.clearance(self.local(point));
        if !self.moves() {
            return now;
        }
        // The edge of the ball travels further than its centre.
        (now - self.travel(point, duration)) / (1.0 + self.spin.length() * duration)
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

impl Scenery {
    pub(crate) fn moves(&self) -> bool {
        self.obstacles.iter().any(Obstacle::moves)
    }

    /// Puts each obstacle where that of `start` is after `time`.
    pub(crate) fn follow(&mut self, start: &Self, time: f64) {
        for (obstacle, start) in self.obstacles.iter_mut().zip(&start.obstacles) {
            let now = start.flight().at(time);
            (obstacle.position, obstacle.orientation) = (now.path.position, now.rotor.orientation);
        }
    }

    #[inline]
    pub(crate) fn owner(&self, part: SubShape) -> &Obstacle {
        &self.obstacles[part.collider as usize]
    }

    /// The part, in its obstacle's frame.
    #[inline]
    pub(crate) fn piece(&self, part: SubShape) -> Option<Piece> {
        self.owner(part).surface.part(part.part as usize)
    }

    #[inline(always)]
    pub(crate) fn proximity(&self, part: SubShape, point: DVec3) -> Proximity {
        self.obstacles[part.collider as usize].proximity(part.part as usize, point)
    }

    #[inline]
    pub(crate) fn is_triangle(&self, part: SubShape) -> bool {
        self.obstacles[part.collider as usize].surface.mesh().is_some()
    }

    #[inline]
    pub(crate) fn material(&self, part: SubShape, body: &Body) -> crate::Material {
        self.materials.between(self.obstacles[part.collider as usize].material, body.material)
    }

    /// Calls `found` with each part of `obstacles` that `body` can hit, and that `ball` reaches
    /// within `duration`, before or after.
    #[inline]
    pub(crate) fn for_each_part(
        &self,
        obstacles: impl Iterator<Item = usize>,
        body: &Body,
        ball: &Ball,
        duration: f64,
        mut found: impl FnMut(SubShape),
    ) {
        for obstacle in obstacles {
            if body.is_dynamic() && self.obstacles[obstacle].filter.collides(body.filter) {
                let travel = self.obstacles[obstacle].travel(ball.centre, duration);
                let swept = Ball::new(ball.centre, ball.radius + travel);
                self.obstacles[obstacle].for_each_touching(&swept, |index| {
                    found(SubShape { collider: obstacle as u32, part: index as u32 });
                });
            }
        }
    }
}
