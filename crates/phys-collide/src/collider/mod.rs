//! Colliders: the walls, meshes and driven shapes that every solver meets.

mod geometry;
mod tree;

use glam::{DQuat, DVec3};
use phys_core::Rotor;

pub use self::{
    geometry::Geometry,
    tree::{ColliderTree, SweptBounds},
};
use crate::{
    aabb::Aabb,
    ball::Ball,
    cast::{Cast, Hit},
    flight::Flight,
    impact::Path,
    piece::Piece,
    proximity::Proximity,
};

/// A shape somewhere in the world, with a steady velocity and spin.
///
/// ```
/// use phys_collide::{Collider, Geometry, Primitive, glam::DVec3};
///
/// let cube = Geometry::Solid(Primitive::cuboid(DVec3::ONE)?.into());
/// let lift = Collider { velocity: DVec3::Y, ..Collider::new(cube) };
/// let point = DVec3::new(0.0, 2.0, 0.0);
/// assert_eq!(lift.proximity(0, point).distance, 1.5);
/// assert_eq!(lift.clearance(point, 0.25), 1.25);
/// # Ok::<(), phys_collide::phys_core::InvalidValue>(())
/// ```
#[derive(Clone, Debug)]
pub struct Collider {
    /// The shape, in the collider's own frame.
    pub geometry: Geometry,
    /// The origin of that frame.
    pub position: DVec3,
    /// The rotation of that frame: a unit quaternion.
    pub orientation: DQuat,
    /// The velocity of that origin.
    pub velocity: DVec3,
    /// The angular velocity about it, along the world's axes.
    pub spin: DVec3,
}

impl Collider {
    /// A collider that stands still, and whose frame is the world's.
    pub fn new(geometry: Geometry) -> Self {
        Self {
            geometry,
            position: DVec3::ZERO,
            orientation: DQuat::IDENTITY,
            velocity: DVec3::ZERO,
            spin: DVec3::ZERO,
        }
    }

    /// Whether it has a velocity or a spin.
    #[inline]
    pub fn moves(&self) -> bool {
        (self.velocity != DVec3::ZERO) | (self.spin != DVec3::ZERO)
    }

    /// Whether its parts are triangles.
    #[inline]
    pub fn is_mesh(&self) -> bool {
        self.geometry.is_mesh()
    }

    /// The plane or triangle of this index, in the collider's own frame.
    #[inline]
    pub fn piece(&self, part: usize) -> Option<Piece> {
        self.geometry.piece(part)
    }

    /// The motion of its frame from now on.
    #[inline]
    pub fn flight(&self) -> Flight {
        let path = Path { position: self.position, velocity: self.velocity, ..Path::default() };
        Flight::new(path, Rotor::steady(self.orientation), self.spin)
    }

    /// The velocity of the collider's point that is at `point`.
    #[inline]
    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity + self.spin.cross(point - self.position)
    }

    /// A bound on how far `point` moves in `duration`, as the collider sees it.
    #[inline]
    pub fn travel(&self, point: DVec3, duration: f64) -> f64 {
        if !self.moves() {
            return 0.0;
        }
        let slide = self.velocity.length() * duration;
        let swing = self.spin.cross(point - self.position).length() + self.spin.length() * slide;
        slide + swing * duration
    }

    /// Calls `found` with each part that `ball` reaches, in ascending order.
    #[inline]
    pub fn for_each_touching(&self, ball: &Ball, found: impl FnMut(usize)) {
        self.geometry.for_each_touching(&Ball::new(self.local(ball.centre), ball.radius), found);
    }

    /// The distance from the centre of `ball` to the nearest part, or its radius if it reaches none.
    #[inline]
    pub fn distance_within(&self, ball: &Ball) -> f64 {
        let mut least = ball.radius;
        let local = Ball::new(self.local(ball.centre), ball.radius);
        self.geometry.for_each_distance(&local, |_, distance| least = least.min(distance));
        least
    }

    /// Where `point` is, seen from `part`. A part that does not exist is infinitely far away.
    #[inline(always)]
    pub fn proximity(&self, part: usize, point: DVec3) -> Proximity {
        let mut proximity = self.geometry.proximity(part, self.local(point));
        if self.is_turned() {
            proximity.normal = self.orientation * proximity.normal;
        }
        proximity
    }

    /// The radius of a ball about `point` that nothing enters within `duration`, before or after.
    #[inline]
    pub fn clearance(&self, point: DVec3, duration: f64) -> f64 {
        let now = self.geometry.clearance(self.local(point));
        if !self.moves() {
            return now;
        }
        // The edge of the ball travels further than its centre.
        (now - self.travel(point, duration)) / (1.0 + self.spin.length() * duration)
    }

    /// Where `cast` first meets it, as it stands now.
    pub fn hit(&self, cast: &Cast) -> Option<Hit> {
        let local = cast.seen_from(self.position, self.orientation);
        let hit = match &self.geometry {
            Geometry::Solid(shape) => local.hit_solid(&shape.at(DVec3::ZERO, DQuat::IDENTITY)),
            Geometry::Surface(surface) => local.hit_surface(surface),
        }?;
        let point = self.position + self.orientation * hit.point;
        Some(Hit { point, normal: self.orientation * hit.normal, ..hit })
    }

    /// A box that holds it now. That of planes is [endless](Aabb::ENDLESS).
    #[inline]
    pub fn bounds(&self) -> Aabb {
        self.geometry.bounds_at(self.position, self.orientation)
    }

    /// A box that holds it from now until `duration` has passed.
    #[inline]
    pub fn swept_bounds(&self, duration: f64) -> SweptBounds {
        let mut aabb = self.bounds();
        let moves = self.moves();
        if moves && aabb.is_finite() {
            if self.spin != DVec3::ZERO {
                // No point goes further than along its arc, or leaves the ball about the origin.
                let radius = self.geometry.outer_radius();
                let turned = aabb.grown(self.spin.length() * duration * radius);
                aabb.min = turned.min.max(self.position - radius);
                aabb.max = turned.max.min(self.position + radius);
            }
            let shift = self.velocity * duration;
            aabb.min += shift.min(DVec3::ZERO);
            aabb.max += shift.max(DVec3::ZERO);
        }
        SweptBounds { aabb, moves }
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
