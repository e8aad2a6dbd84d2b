//! How much matter a body has, and where.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};

use crate::{InvalidValue, check, rotate};

/// Each sweep of three squares the error.
const JACOBI_TURNS: usize = 24;

/// What rounding may leave between the two halves of a tensor, as a share of its greatest moment.
const ASYMMETRY: f64 = 1e-9;

/// A body's mass, centre of mass and inertia tensor, in the body's own frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    mass: f64,
    centre: DVec3,
    inertia: DMat3,
}

impl MassProperties {
    /// A solid sphere's moment of inertia, in units of `m r²`.
    pub const SPHERE_INERTIA: f64 = 0.4;

    /// Any body. `inertia` is about `centre`, the centre of mass, and must be symmetric with
    /// principal moments above zero.
    pub fn new(mass: f64, centre: DVec3, inertia: DMat3) -> Result<Self, InvalidValue> {
        let mass = check::within("mass", mass, check::MASS)?;
        let properties = Self { mass, centre: check::bounded("centre", centre)?, inertia };
        let (moments, _) = properties.principal_axes();
        let slack = ASYMMETRY * moments.max_element();
        if !(moments.cmpgt(DVec3::ZERO).all() && inertia.abs_diff_eq(inertia.transpose(), slack)) {
            let requirement = "symmetric, with principal moments above 0";
            return Err(InvalidValue::new("inertia", requirement, inertia.to_cols_array_2d()));
        }
        Ok(properties)
    }

    /// A solid sphere of even `density` (kg/m³), centred on the origin.
    pub fn sphere(radius: f64, density: f64) -> Result<Self, InvalidValue> {
        let radius = check::within("radius", radius, check::RADIUS)?;
        let volume = 4.0 / 3.0 * PI * radius * radius * radius;
        Self::solid(volume, DVec3::splat(Self::SPHERE_INERTIA * radius * radius), density)
    }

    /// A solid box with edges of `size` along x, y and z, centred on the origin.
    pub fn cuboid(size: DVec3, density: f64) -> Result<Self, InvalidValue> {
        let size = check::size(size)?;
        Self::solid(size.element_product(), Self::cuboid_gyration(size), density)
    }

    /// A solid capsule along y, centred on the origin, with `length` between the caps' centres.
    pub fn capsule(radius: f64, length: f64, density: f64) -> Result<Self, InvalidValue> {
        let radius = check::within("radius", radius, check::RADIUS)?;
        let length = check::within("length", length, check::LENGTH)?;
        let volume = PI * radius * radius * (length + 4.0 / 3.0 * radius);
        Self::solid(volume, Self::capsule_gyration(radius, length), density)
    }

    /// A solid cylinder along y, centred on the origin.
    pub fn cylinder(radius: f64, length: f64, density: f64) -> Result<Self, InvalidValue> {
        let [radius, length] = check::cylinder(radius, length)?;
        Self::solid(PI * radius * radius * length, Self::cylinder_gyration(radius, length), density)
    }

    /// The principal moments of inertia of a [cylinder](Self::cylinder) over its mass, in m².
    #[inline]
    pub fn cylinder_gyration(radius: f64, length: f64) -> DVec3 {
        let across = radius * radius / 4.0 + length * length / 12.0;
        DVec3::new(across, 0.5 * radius * radius, across)
    }

    /// The principal moments of inertia of a [box](Self::cuboid) over its mass, in m².
    #[inline]
    pub fn cuboid_gyration(size: DVec3) -> DVec3 {
        let DVec3 { x, y, z } = size * size;
        DVec3::new(y + z, z + x, x + y) / 12.0
    }

    /// The principal moments of inertia of a [capsule](Self::capsule) over its mass, in m².
    #[inline]
    pub fn capsule_gyration(radius: f64, length: f64) -> DVec3 {
        let tube = length / (length + 4.0 / 3.0 * radius);
        let (caps, square) = (1.0 - tube, radius * radius);
        let along = (0.5 * tube + Self::SPHERE_INERTIA * caps) * square;
        // Each cap's centre of mass lies 3/8 of the radius past its flat face.
        let across = tube * (square / 4.0 + length * length / 12.0)
            + caps * (Self::SPHERE_INERTIA * square + length * (length / 4.0 + 0.375 * radius));
        DVec3::new(across, along, across)
    }

    fn solid(volume: f64, gyration: DVec3, density: f64) -> Result<Self, InvalidValue> {
        let mass =
            check::within("mass", check::positive("density", density)? * volume, check::MASS)?;
        Ok(Self { mass, centre: DVec3::ZERO, inertia: DMat3::from_diagonal(gyration * mass) })
    }

    /// The same shape at the density that gives it this `mass`.
    pub fn with_mass(self, mass: f64) -> Result<Self, InvalidValue> {
        let mass = check::within("mass", mass, check::MASS)?;
        Ok(Self { mass, centre: self.centre, inertia: self.inertia * (mass / self.mass) })
    }

    /// The mass, in kilograms.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// The centre of mass.
    pub fn centre(&self) -> DVec3 {
        self.centre
    }

    /// The inertia tensor about the centre of mass.
    pub fn inertia(&self) -> DMat3 {
        self.inertia
    }

    /// The principal moments, and the rotation from their axes to the body's frame.
    ///
    /// Each of Jacobi's turns clears one product of inertia. A diagonal tensor needs none.
    pub fn principal_axes(&self) -> (DVec3, DQuat) {
        let mut frame = DQuat::IDENTITY;
        let mut tensor = self.inertia;
        for axis in (0..3).cycle().take(JACOBI_TURNS) {
            let (p, q) = ((axis + 1) % 3, (axis + 2) % 3);
            let (product, difference) = (tensor.col(p)[q], tensor.col(p)[p] - tensor.col(q)[q]);
            if product != 0.0 {
                let angle = 0.5 * libm::atan(2.0 * product / difference);
                frame = (frame * rotate(DQuat::IDENTITY, DVec3::AXES[axis], angle)).normalize();
                tensor = self.world_inertia(frame.conjugate());
            }
        }
        (DVec3::new(tensor.x_axis.x, tensor.y_axis.y, tensor.z_axis.z), frame)
    }

    /// The inertia tensor along the world's axes, for a body turned by `orientation`.
    pub fn world_inertia(&self, orientation: DQuat) -> DMat3 {
        let rotation = DMat3::from_quat(orientation);
        rotation * self.inertia * rotation.transpose()
    }
}
