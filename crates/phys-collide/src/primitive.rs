//! Spheres, boxes and capsules.

use glam::{DMat3, DQuat, DVec3};
use phys_core::{InvalidValue, MassProperties, check, laws::COINCIDENT_NORMAL};

use crate::{Ball, Proximity};

/// A solid sphere, box or capsule, centred on the origin of its own frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Primitive {
    /// Each is the points within `rounding` of a box with these half sizes, which may be zero.
    pub(crate) core: DVec3,
    pub(crate) rounding: f64,
}

/// What kind a [`Primitive`] is, with the numbers that it was made from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Form {
    /// A sphere.
    Sphere {
        /// Its radius.
        radius: f64,
    },
    /// A box.
    Cuboid {
        /// Its edges along x, y and z.
        size: DVec3,
    },
    /// A capsule along y.
    Capsule {
        /// Its radius.
        radius: f64,
        /// The distance between the centres of its caps.
        length: f64,
    },
}

impl Primitive {
    /// A sphere.
    pub fn sphere(radius: f64) -> Result<Self, InvalidValue> {
        Ok(Self::checked_sphere(check::within("radius", radius, check::RADIUS)?))
    }

    /// [`Self::sphere`], for a radius that is known to be in range. Any other gives
    /// meaningless answers.
    #[inline]
    pub fn checked_sphere(radius: f64) -> Self {
        Self { core: DVec3::ZERO, rounding: radius }
    }

    /// A box with edges of `size` along x, y and z.
    pub fn cuboid(size: DVec3) -> Result<Self, InvalidValue> {
        Ok(Self { core: check::size(size)? * 0.5, rounding: 0.0 })
    }

    /// A capsule along y, with `length` between the centres of its caps. At zero it is a sphere.
    pub fn capsule(radius: f64, length: f64) -> Result<Self, InvalidValue> {
        let half = 0.5 * check::within("length", length, check::LENGTH)?;
        Ok(Self { core: DVec3::new(0.0, half, 0.0), ..Self::sphere(radius)? })
    }

    /// Which kind it is.
    #[inline]
    pub fn form(&self) -> Form {
        match *self {
            Self { core, rounding: 0.0 } => Form::Cuboid { size: core * 2.0 },
            Self { core: DVec3::ZERO, rounding } => Form::Sphere { radius: rounding },
            Self { core, rounding } => Form::Capsule { radius: rounding, length: 2.0 * core.y },
        }
    }

    /// Its full extent along each of its own axes.
    pub fn size(&self) -> DVec3 {
        (self.core + self.rounding) * 2.0
    }

    /// The radius of the smallest sphere that holds it.
    #[inline]
    pub fn outer_radius(&self) -> f64 {
        self.core.length() + self.rounding
    }

    /// The radius of the largest sphere that it holds.
    #[inline]
    pub fn inner_radius(&self) -> f64 {
        self.core.min_element() + self.rounding
    }

    /// Its mass and inertia at an even `density`, in kg/m³.
    pub fn mass_properties(&self, density: f64) -> Result<MassProperties, InvalidValue> {
        match self.form() {
            Form::Sphere { radius } => MassProperties::sphere(radius, density),
            Form::Cuboid { size } => MassProperties::cuboid(size, density),
            Form::Capsule { radius, length } => MassProperties::capsule(radius, length, density),
        }
    }

    /// Its principal moments of inertia, over its mass.
    #[inline]
    pub fn gyration(&self) -> DVec3 {
        match self.form() {
            Form::Sphere { radius } => {
                DVec3::splat(MassProperties::SPHERE_INERTIA * radius * radius)
            }
            Form::Cuboid { size } => MassProperties::cuboid_gyration(size),
            Form::Capsule { radius, length } => MassProperties::capsule_gyration(radius, length),
        }
    }

    /// Where `point` is, seen from the surface. Inside, the distance is negative.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        let outside = point - point.max(-self.core).min(self.core);
        if outside != DVec3::ZERO || self.core == DVec3::ZERO {
            let to_core = Proximity::along(outside, COINCIDENT_NORMAL);
            return Proximity { distance: to_core.distance - self.rounding, ..to_core };
        }
        let heights = point.abs() - self.core;
        let face = heights.max_position();
        Proximity {
            normal: DVec3::AXES[face] * point[face].signum(),
            distance: heights[face] - self.rounding,
        }
    }

    /// This shape with its centre at `position`, turned by the unit quaternion `orientation`.
    #[inline]
    pub fn at(&self, position: DVec3, orientation: DQuat) -> Placed {
        Placed { shape: *self, position, axes: DMat3::from_quat(orientation) }
    }

    #[inline]
    pub(crate) fn is_box(&self) -> bool {
        self.rounding == 0.0
    }
}

/// A [`Primitive`] somewhere in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placed {
    pub(crate) shape: Primitive,
    pub(crate) position: DVec3,
    pub(crate) axes: DMat3,
}

impl Placed {
    /// Where `point` is, seen from the surface. Inside, the distance is negative.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        let local = self.shape.proximity(self.local(point));
        Proximity { normal: self.axes * local.normal, ..local }
    }

    /// The smallest ball that holds it.
    #[inline]
    pub fn bounds(&self) -> Ball {
        Ball::new(self.position, self.shape.outer_radius())
    }

    /// How far it reaches from its centre along each axis of the world.
    #[inline]
    pub fn half_extents(&self) -> DVec3 {
        self.axes.abs() * self.shape.core + self.shape.rounding
    }

    /// How far it reaches from its centre along the unit vector `direction`.
    #[inline]
    pub(crate) fn extent(&self, direction: DVec3) -> f64 {
        self.along_axes(direction).abs().dot(self.shape.core) + self.shape.rounding
    }

    #[inline]
    pub(crate) fn local(&self, point: DVec3) -> DVec3 {
        self.along_axes(point - self.position)
    }

    #[inline]
    pub(crate) fn along_axes(&self, vector: DVec3) -> DVec3 {
        self.axes.transpose_mul_vec3(vector)
    }

    #[inline]
    pub(crate) fn world(&self, local: DVec3) -> DVec3 {
        self.position + self.axes * local
    }
}
