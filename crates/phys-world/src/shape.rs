//! What a body collides as.

use std::sync::Arc;

use glam::DVec3;
use phys_collide::{Form, Mesh, Plane, PointCache, Primitive, Surface};
use phys_core::{InvalidValue, check};

/// A body's geometry, in its own frame. Planes, containers and meshes cannot be dynamic.
#[derive(Clone, Debug)]
pub struct Shape(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Sphere(f64),
    /// A box or a capsule. Behind a pointer, it does not widen the column that spheres are read from.
    Solid(Arc<Primitive>),
    Surface(Surface),
}

impl Shape {
    /// A solid sphere about the origin.
    pub fn sphere(radius: f64) -> Result<Self, InvalidValue> {
        Ok(Self(Kind::Sphere(check::within("radius", radius, check::RADIUS)?)))
    }

    /// A solid box about the origin, with edges of `size` along x, y and z.
    pub fn cuboid(size: DVec3) -> Result<Self, InvalidValue> {
        Primitive::cuboid(size).map(Self::solid)
    }

    /// A solid capsule along y, with `length` between the centres of its caps.
    pub fn capsule(radius: f64, length: f64) -> Result<Self, InvalidValue> {
        Primitive::capsule(radius, length).map(Self::solid)
    }

    fn solid(primitive: Primitive) -> Self {
        match primitive.form() {
            Form::Sphere { radius } => Self(Kind::Sphere(radius)),
            _ => Self(Kind::Solid(Arc::new(primitive))),
        }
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

    /// The geometry, if this is a sphere, a box or a capsule.
    #[inline]
    pub fn primitive(&self) -> Option<Primitive> {
        match &self.0 {
            Kind::Sphere(radius) => Some(Primitive::checked_sphere(*radius)),
            Kind::Solid(primitive) => Some(**primitive),
            Kind::Surface(_) => None,
        }
    }

    /// The planes or triangles, if this is a plane, a container or a mesh.
    #[inline]
    pub fn surface(&self) -> Option<&Surface> {
        if let Kind::Surface(surface) = &self.0 { Some(surface) } else { None }
    }

    /// The geometry, if this is a box or a capsule.
    #[inline(always)]
    pub(crate) fn as_solid(&self) -> Option<&Primitive> {
        if let Kind::Solid(primitive) = &self.0 { Some(primitive) } else { None }
    }
}
