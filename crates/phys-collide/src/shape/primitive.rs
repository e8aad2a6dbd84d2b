//! Spheres, boxes, capsules and cylinders.

use glam::{DMat3, DQuat, DVec3, Vec3Swizzles};
use phys_core::{InvalidValue, MassProperties, check, laws::COINCIDENT_NORMAL};

use crate::{ball::Ball, proximity::Proximity};

/// A solid sphere, box, capsule or cylinder, centred on the origin of its own frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Primitive {
    /// Each is the points within `rounding` of a box with these half sizes, which may be zero.
    pub(crate) core: DVec3,
    pub(crate) rounding: f64,
    /// Whether it is only the cylinder along y that fits in that box.
    pub(crate) is_cylinder: bool,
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
    /// A cylinder along y.
    Cylinder {
        /// Its radius.
        radius: f64,
        /// The distance between its flat ends.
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
        Self { core: DVec3::ZERO, rounding: radius, is_cylinder: false }
    }

    /// A box with edges of `size` along x, y and z.
    pub fn cuboid(size: DVec3) -> Result<Self, InvalidValue> {
        Ok(Self { core: check::size(size)? * 0.5, ..Self::default() })
    }

    /// A capsule along y, with `length` between the centres of its caps. At zero it is a sphere.
    pub fn capsule(radius: f64, length: f64) -> Result<Self, InvalidValue> {
        let half = 0.5 * check::within("length", length, check::LENGTH)?;
        Ok(Self { core: DVec3::new(0.0, half, 0.0), ..Self::sphere(radius)? })
    }

    /// A round cylinder along y, with `length` between its flat ends.
    pub fn cylinder(radius: f64, length: f64) -> Result<Self, InvalidValue> {
        let [radius, length] = check::cylinder(radius, length)?;
        Ok(Self {
            core: DVec3::new(radius, 0.5 * length, radius),
            rounding: 0.0,
            is_cylinder: true,
        })
    }

    /// Which kind it is.
    #[inline]
    pub fn form(&self) -> Form {
        match *self {
            Self { core, is_cylinder: true, .. } => {
                Form::Cylinder { radius: core.x, length: 2.0 * core.y }
            }
            Self { core, rounding: 0.0, .. } => Form::Cuboid { size: core * 2.0 },
            Self { core: DVec3::ZERO, rounding, .. } => Form::Sphere { radius: rounding },
            Self { core, rounding, .. } => Form::Capsule { radius: rounding, length: 2.0 * core.y },
        }
    }

    /// Its full extent along each of its own axes.
    pub fn size(&self) -> DVec3 {
        (self.core + self.rounding) * 2.0
    }

    /// The radius of the smallest sphere that holds it.
    #[inline]
    pub fn outer_radius(&self) -> f64 {
        if self.is_cylinder { self.core.xy().length() } else { self.core.length() + self.rounding }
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
            Form::Cylinder { radius, length } => MassProperties::cylinder(radius, length, density),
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
            Form::Cylinder { radius, length } => MassProperties::cylinder_gyration(radius, length),
        }
    }

    /// Where `point` is, seen from the surface. Inside, the distance is negative.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        if self.is_cylinder {
            return self.cylinder_proximity(point);
        }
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

    fn cylinder_proximity(&self, point: DVec3) -> Proximity {
        let radial = Proximity::along(point.with_y(0.0), DVec3::X);
        let side = Proximity { distance: radial.distance - self.core.x, ..radial };
        let cap = Proximity {
            normal: DVec3::Y * point.y.signum(),
            distance: point.y.abs() - self.core.y,
        };
        if side.distance > 0.0 && cap.distance > 0.0 {
            return Proximity::along(
                side.normal * side.distance + cap.normal * cap.distance,
                cap.normal,
            );
        }
        if side.distance > cap.distance { side } else { cap }
    }

    /// A point that is furthest along `direction`, without the rounding.
    #[inline]
    pub(crate) fn support(&self, direction: DVec3) -> DVec3 {
        if self.is_cylinder {
            let radial = direction.with_y(0.0).normalize_or(DVec3::X);
            return radial.with_y(direction.y.signum()) * self.core;
        }
        self.core.copysign(direction)
    }

    /// This shape with its centre at `position`, turned by the unit quaternion `orientation`.
    #[inline]
    pub fn at(&self, position: DVec3, orientation: DQuat) -> Placed {
        Placed { shape: *self, position, axes: DMat3::from_quat(orientation) }
    }

    #[inline]
    pub(crate) fn is_box(&self) -> bool {
        (self.rounding == 0.0) & !self.is_cylinder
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
        let (Primitive { core, rounding, is_cylinder }, axes) = (self.shape, &self.axes);
        if is_cylinder {
            let sines = (axes.x_axis * axes.x_axis + axes.z_axis * axes.z_axis).map(f64::sqrt);
            return axes.y_axis.abs() * core.y + sines * core.x;
        }
        axes.abs() * core + rounding
    }

    /// How far a sphere, a box or a capsule reaches from its centre along the unit vector `direction`.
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
