//! What the contacts of boxes and capsules need to know of a body, in `f32`.

use glam::{DVec3, Vec3};
use phys_collide::Form;
use phys_lanes::Quad;

use super::Rotation;
use crate::{Body, MaterialId, Solid};

/// A body as it will be at the end of this substep.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct PoseDelta {
    /// Its shift in this collision step, and its *swing*: the furthest that turning can have carried a point.
    pub(crate) travel: Quad,
    /// Its velocity, and the greatest speed that turning gives a point.
    pub(crate) motion: Quad,
    /// Half its size along its own axes, and its outer radius.
    pub(crate) size: Quad,
    /// How far it reached from its centre along each axis of the world, at the start of the collision step;
    /// and its thickness.
    pub(crate) extents: Quad,
    pub(crate) orientation: Quad,
    /// As in [`Rotation`], and the inverse mass.
    pub(crate) turn: Quad,
    pub(crate) inverse_moments: Quad,
    pub(crate) material: MaterialId,
    pub(crate) is_dynamic_box: bool,
}

impl PoseDelta {
    #[inline]
    pub(super) fn new(body: &Body, Solid { shape, rotor }: &Solid) -> Self {
        let mut delta = Self {
            size: Quad::new((0.5 * shape.size()).as_vec3(), body.radius as f32),
            extents: Quad::new(
                shape.at(DVec3::ZERO, rotor.orientation).half_extents().as_vec3(),
                shape.inner_radius() as f32,
            ),
            is_dynamic_box: matches!(shape.form(), Form::Cuboid { .. }) && body.is_dynamic(),
            material: body.material,
            turn: Quad::new(Vec3::ZERO, body.inverse_mass as f32),
            inverse_moments: Quad::new(rotor.inverse_moments.as_vec3(), 0.0),
            ..Self::default()
        };
        delta.orient(&Rotation { solid: Solid { shape: *shape, rotor: *rotor }, turn: Vec3::ZERO });
        delta
    }

    #[inline(always)]
    pub(crate) fn shift(&self) -> Vec3 {
        self.travel.vector()
    }

    #[inline(always)]
    pub(crate) fn is_solid(&self) -> bool {
        self.thickness() < self.size.scalar()
    }

    /// The radius of the largest sphere inside it.
    #[inline(always)]
    pub(crate) fn thickness(&self) -> f32 {
        self.extents.scalar()
    }

    /// Whether a box or a capsule could pass through a wall in `duration`.
    #[inline]
    pub(crate) fn is_swift(&self, duration: f64) -> bool {
        let speed = self.motion.vector().length() + self.motion.scalar();
        self.is_solid() && speed * duration as f32 > 0.5 * self.thickness()
    }

    /// Follows a body that has spun as it does now for `duration`. Returns how far any of its
    /// points can have come.
    #[inline(always)]
    pub(super) fn follow(&mut self, body: &Body, origin: DVec3, duration: f64) -> f32 {
        let spin = if body.is_solid { body.spin.as_vec3().length() } else { 0.0 };
        let (shift, rim) = ((body.position - origin).as_vec3(), spin * self.size.scalar());
        let swing = self.travel.scalar() + rim * duration as f32;
        self.travel = Quad::new(shift, swing);
        self.motion = Quad::new(body.velocity.as_vec3(), rim);
        shift.abs().element_sum() + swing
    }

    #[inline(always)]
    pub(super) fn orient(&mut self, turning: &Rotation) {
        let orientation = turning.solid.orientation();
        self.orientation = Quad::new(orientation.xyz().as_vec3(), orientation.w as f32);
        self.turn.set_vector(turning.turn);
    }
}
