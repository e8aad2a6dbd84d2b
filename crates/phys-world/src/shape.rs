//! What a body collides as.

use glam::DVec3;
use phys_collide::{Mesh, Plane, Surface};
use phys_core::{InvalidValue, check};

/// A body's geometry, in its own frame. Planes, containers and meshes must be fixed.
#[derive(Clone, Debug)]
pub struct Shape(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Sphere(f64),
    Surface(Surface),
}

impl Shape {
    /// A solid sphere about the origin.
    pub fn sphere(radius: f64) -> Result<Self, InvalidValue> {
        Ok(Self(Kind::Sphere(check::within("radius", radius, check::RADIUS)?)))
    }

    /// An endless plane through `point`, solid behind `normal`.
    pub fn plane(point: DVec3, normal: DVec3) -> Result<Self, InvalidValue> {
        Ok(Self(Kind::Surface(Surface::from_planes([Plane::new(point, normal)?]))))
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
        Ok(Self(Kind::Surface(Surface::from_planes(planes?))))
    }

    /// Two-sided triangles.
    pub fn mesh(mesh: Mesh) -> Self {
        Self(Kind::Surface(Surface::from_mesh(mesh)))
    }

    /// The radius, if this is a sphere.
    #[inline]
    pub fn sphere_radius(&self) -> Option<f64> {
        match self.0 {
            Kind::Sphere(radius) => Some(radius),
            Kind::Surface(_) => None,
        }
    }

    /// The planes or triangles, if this is a plane, a container or a mesh.
    #[inline]
    pub fn surface(&self) -> Option<&Surface> {
        match &self.0 {
            Kind::Sphere(_) => None,
            Kind::Surface(surface) => Some(surface),
        }
    }
}
