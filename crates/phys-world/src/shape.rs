//! What a body collides as.

use std::{borrow::Cow, sync::Arc};

use glam::{DQuat, DVec3};
use phys_collide::{
    Compound, Form, Hull, Mesh, Part, Plane, PointCache, Primitive, ShapeError, SolidShape, Surface,
};
use phys_contact::{Solid, SolidRef};
use phys_core::{InvalidValue, MassProperties, check};

/// A moment of inertia may pass the sum of the other two by this share, since users round theirs.
const ROUNDED: f64 = 1e-3;

/// A body's geometry in its own frame, and where its mass lies. Planes, containers and meshes cannot be dynamic.
///
/// Clones share their geometry, so give clones of one shape to bodies that are alike.
#[derive(Clone, Debug)]
pub struct Shape(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Sphere(f64),
    /// Behind a pointer, it does not widen the column that spheres are read from.
    Solid(Arc<Filled>),
    Surface(Surface),
}

#[derive(Debug)]
struct Filled {
    solid: Solid<SolidShape>,
    /// Those that the user has put in place of the shape's own.
    given: Option<MassProperties>,
}

impl Shape {
    /// A solid sphere about the origin.
    pub fn sphere(radius: f64) -> Result<Self, InvalidValue> {
        Ok(Self(Kind::Sphere(check::within("radius", radius, check::RADIUS)?)))
    }

    /// A solid box about the origin, with edges of `size` along x, y and z.
    pub fn cuboid(size: DVec3) -> Result<Self, InvalidValue> {
        Self::of(Primitive::cuboid(size)?)
    }

    /// A solid capsule along y, with `length` between the centres of its caps.
    pub fn capsule(radius: f64, length: f64) -> Result<Self, InvalidValue> {
        Self::of(Primitive::capsule(radius, length)?)
    }

    /// A round, solid cylinder along y, with `length` between its flat ends.
    pub fn cylinder(radius: f64, length: f64) -> Result<Self, InvalidValue> {
        Self::of(Primitive::cylinder(radius, length)?)
    }

    /// The convex [hull](Hull) of `points`. It is not moved to put its centre on the origin.
    pub fn hull(points: &[DVec3]) -> Result<Self, ShapeError> {
        Ok(Self::of(Hull::new(points)?)?)
    }

    /// Convex parts that move as one [compound](Compound). The material of a part is the
    /// [index](crate::MaterialId::index) of one.
    pub fn parts(parts: impl IntoIterator<Item = Part>) -> Result<Self, ShapeError> {
        Ok(Self::of(Compound::new(parts)?)?)
    }

    /// The [solid](Compound::solid) within a closed mesh, which may be concave.
    pub fn solid(vertices: &[DVec3], triangles: &[[u32; 3]]) -> Result<Self, ShapeError> {
        Ok(Self::of(Compound::solid(vertices, triangles)?)?)
    }

    /// Any solid shape of `phys-collide`.
    pub fn of(shape: impl Into<SolidShape>) -> Result<Self, InvalidValue> {
        let shape = shape.into();
        if let Some(Form::Sphere { radius }) = shape.primitive().map(Primitive::form) {
            return Self::sphere(radius);
        }
        check::positive("the thickness of a shape", shape.inner_radius())?;
        let solid = Solid::of(shape, DQuat::IDENTITY)?;
        Ok(Self(Kind::Solid(Arc::new(Filled { solid, given: None }))))
    }

    /// The same solid, with the centre of mass and the inertia of `properties`. A body of another mass
    /// has that inertia in proportion.
    pub fn with_mass_properties(&self, properties: MassProperties) -> Result<Self, InvalidValue> {
        let (moments, _) = properties.principal_axes();
        if 2.0 * moments.max_element() > (1.0 + ROUNDED) * moments.element_sum() {
            let requirement = "that of a real body, in which no principal moment is above the sum of the other two";
            return Err(InvalidValue::new("inertia", requirement, moments.to_array()));
        }
        let solid = Solid::of(self.as_solid_shape()?.into_owned(), DQuat::IDENTITY)?
            .with_mass_properties(&properties);
        Ok(Self(Kind::Solid(Arc::new(Filled { solid, given: Some(properties) }))))
    }

    /// An endless plane through `point`, solid behind `normal`.
    pub fn plane(point: DVec3, normal: DVec3) -> Result<Self, InvalidValue> {
        Ok(Self::planes(vec![Plane::new(point, normal)?]))
    }

    /// Planes that face into the box from `min` to `max`. With an open top, the walls go on up.
    pub fn container(min: DVec3, max: DVec3, open_top: bool) -> Result<Self, InvalidValue> {
        if !check::bounded("min", min)?.cmplt(check::bounded("max", max)?).all() {
            return Err(InvalidValue::new("max", "above min on every axis", max.to_array()));
        }
        let sides =
            DVec3::AXES.into_iter().flat_map(|axis| [(min, axis), (max, DVec3::ZERO - axis)]);
        let walls = sides.filter(|&(_, normal)| !(open_top && normal.y < 0.0));
        let planes: Result<Vec<_>, _> =
            walls.map(|(point, normal)| Plane::new(point, normal)).collect();
        planes.map(Self::planes)
    }

    /// Two-sided triangles.
    pub fn mesh(mesh: Mesh) -> Self {
        Self(Kind::Surface(Surface::from_mesh(mesh)))
    }

    /// The pose of `cache` at `time`. Give the body that [`PointCache`] as a component too, and each
    /// step renews its shape.
    pub fn cached(cache: &PointCache, time: f64) -> Self {
        Self(Kind::Surface(cache.surface_at(time)))
    }

    pub(crate) fn planes(planes: Vec<Plane>) -> Self {
        Self(Kind::Surface(Surface::from_planes(planes)))
    }

    /// The radius, if this is a sphere.
    #[inline]
    pub fn sphere_radius(&self) -> Option<f64> {
        if let Kind::Sphere(radius) = self.0 { Some(radius) } else { None }
    }

    /// The geometry, if this is a sphere, a box, a capsule or a cylinder.
    #[inline]
    pub fn primitive(&self) -> Option<Primitive> {
        self.solid_shape()?.primitive().copied()
    }

    /// The geometry, unless this is a plane, a container or a mesh.
    #[inline]
    pub fn solid_shape(&self) -> Option<Cow<'_, SolidShape>> {
        match &self.0 {
            Kind::Sphere(radius) => Some((&Primitive::checked_sphere(*radius)).into()),
            Kind::Solid(own) => Some(own.solid.shape().into()),
            Kind::Surface(_) => None,
        }
    }

    fn as_solid_shape(&self) -> Result<Cow<'_, SolidShape>, InvalidValue> {
        let surface = format_args!("a plane, a container or a mesh");
        self.solid_shape()
            .ok_or_else(|| InvalidValue::new("a shape with an inertia", "solid", surface))
    }

    /// The mass, the centre of mass and the inertia of a body of this `density`, in kg/m³.
    pub fn mass_properties(&self, density: f64) -> Result<MassProperties, InvalidValue> {
        let own = self.as_solid_shape()?.mass_properties(density)?;
        self.given_mass_properties().map_or(Ok(own), |given| given.with_mass(own.mass()))
    }

    /// Those that [`Self::with_mass_properties`] was given.
    pub fn given_mass_properties(&self) -> Option<MassProperties> {
        if let Kind::Solid(own) = &self.0 { own.given } else { None }
    }

    /// In its own frame. That of a plane, a container or a mesh is the origin.
    #[inline]
    pub fn centre_of_mass(&self) -> DVec3 {
        self.as_solid().map_or(DVec3::ZERO, |solid| solid.centre())
    }

    /// The planes or triangles, if this is a plane, a container or a mesh.
    #[inline]
    pub fn surface(&self) -> Option<&Surface> {
        if let Kind::Surface(surface) = &self.0 { Some(surface) } else { None }
    }

    /// `None` for a plain sphere, a plane, a container or a mesh.
    #[inline(always)]
    pub(crate) fn as_solid(&self) -> Option<&Solid<SolidShape>> {
        if let Kind::Solid(own) = &self.0 { Some(&own.solid) } else { None }
    }

    /// Its geometry and inertia at this `orientation`, if it has a volume.
    #[inline]
    pub(crate) fn turned(&self, orientation: DQuat) -> Option<SolidRef<'_>> {
        let mut solid = match &self.0 {
            Kind::Sphere(radius) => SolidRef::sphere(*radius, orientation),
            _ => self.as_solid()?.lent(),
        };
        solid.set_orientation(orientation);
        Some(solid)
    }
}
