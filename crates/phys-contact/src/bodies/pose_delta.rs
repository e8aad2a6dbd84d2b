//! What manifolds need to know of a body, in `f32`.

use glam::{DQuat, DVec3, Vec3};
use phys_collide::{Aabb, Form, Primitive};
use phys_lanes::Quad;

use crate::{Body, MaterialId, Solid, SolidRef};

/// A body as it will be at the end of this substep, from where it started the collision step.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct PoseDelta {
    /// Its shift, and its *swing*: the furthest that turning can have carried a point.
    pub(crate) travel: Quad,
    /// Its velocity, and the greatest speed that turning gives a point.
    pub(crate) motion: Quad,
    /// Half the size of a primitive along its own axes, and its outer radius.
    pub(crate) size: Quad,
    /// How far it reached from its centre along each axis of the world, at the start; and its thickness.
    pub(crate) extents: Quad,
    pub(crate) orientation: Quad,
    /// Its turn as a vector in radians, and its inverse mass.
    pub(crate) turn: Quad,
    pub(crate) inverse_moments: Quad,
    pub(crate) material: MaterialId,
    /// Whether it is a dynamic box whose mass is centred and aligned with it.
    pub(crate) is_plain_box: bool,
    pub(crate) is_solid: bool,
}

impl PoseDelta {
    /// `origin` is where it started. A solid must still be there.
    #[inline]
    pub(crate) fn new(body: &Body, solid: &SolidRef, origin: DVec3) -> Self {
        let Solid { shape, inertia, orientation } = solid;
        let Aabb { min, max } = solid.placed(DVec3::ZERO).aabb();
        let (extents, primitive) = (max.max(-min), shape.primitive());
        let is_box = matches!(primitive.map(Primitive::form), Some(Form::Cuboid { .. }));
        let size = primitive.map_or(DVec3::ZERO, Primitive::size);
        let mut delta = Self {
            size: Quad::new((0.5 * size).as_vec3(), body.radius as f32),
            extents: Quad::new(extents.as_vec3(), shape.inner_radius() as f32),
            is_plain_box: is_box && inertia.is_aligned() && body.is_dynamic(),
            is_solid: body.is_solid,
            material: body.material,
            turn: Quad::new(Vec3::ZERO, body.inverse_mass() as f32),
            inverse_moments: Quad::new(inertia.inverse_moments.as_vec3(), 0.0),
            ..Self::default()
        };
        delta.follow(body, origin, 0.0);
        delta.orient(*orientation, Vec3::ZERO);
        delta
    }

    /// The radius of the largest sphere inside it.
    #[inline(always)]
    pub(crate) fn thickness(&self) -> f32 {
        self.extents.scalar()
    }

    /// Whether a solid could pass through a wall in `duration`.
    #[inline]
    pub(crate) fn could_tunnel(&self, duration: f64) -> bool {
        let speed = self.motion.vector().length() + self.motion.scalar();
        self.is_solid && speed * duration as f32 > 0.5 * self.thickness()
    }

    /// Follows a body that has spun as it does now for `duration`. Returns how far any of its
    /// points can have come.
    #[inline(always)]
    pub(crate) fn follow(&mut self, body: &Body, origin: DVec3, duration: f64) -> f32 {
        let spin = if self.is_solid { body.spin.as_vec3().length() } else { 0.0 };
        let shift = (body.position - origin).as_vec3();
        let rim = spin * self.size.scalar();
        let swing = self.travel.scalar() + rim * duration as f32;
        self.travel = Quad::new(shift, swing);
        self.motion = Quad::new(body.velocity.as_vec3(), rim);
        shift.abs().element_sum() + swing
    }

    #[inline(always)]
    pub(crate) fn orient(&mut self, orientation: DQuat, turn: Vec3) {
        self.orientation = Quad::new(orientation.xyz().as_vec3(), orientation.w as f32);
        self.turn.set_vector(turn);
    }
}
