//! Any shape that has a volume.

use std::borrow::Cow;

use glam::{DMat3, DQuat, DVec3};
use phys_core::{InvalidValue, MassProperties};

use super::{
    compound::Compound,
    hull::Hull,
    outline::Outline,
    primitive::{Form, Placed, Primitive},
};
use crate::{aabb::Aabb, ball::Ball, proximity::Proximity};

/// The shape of a body, in its own frame: one convex shape, or several.
///
/// Clones share their geometry. Each convex shape in it is a *part*, named by its index.
#[derive(Clone, Debug, PartialEq)]
pub enum SolidShape {
    /// A sphere, a box, a capsule or a cylinder. It has the one part 0.
    Primitive(Primitive),
    /// A convex polyhedron. It has the one part 0.
    Hull(Hull),
    /// Parts, or a closed mesh that was cut into parts.
    Compound(Compound),
}

impl Default for SolidShape {
    fn default() -> Self {
        Self::Primitive(Primitive::default())
    }
}

impl SolidShape {
    /// Its key in a scene file: `sphere`, `box`, `capsule`, `cylinder`, `hull`, `parts` or `solid`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Primitive(shape) => match shape.form() {
                Form::Sphere { .. } => "sphere",
                Form::Cuboid { .. } => "box",
                Form::Capsule { .. } => "capsule",
                Form::Cylinder { .. } => "cylinder",
            },
            Self::Hull(_) => "hull",
            Self::Compound(compound) if compound.mesh().is_some() => "solid",
            Self::Compound(_) => "parts",
        }
    }

    /// The sphere, box, capsule or cylinder, if it is one.
    #[inline]
    pub fn primitive(&self) -> Option<&Primitive> {
        if let Self::Primitive(shape) = self { Some(shape) } else { None }
    }

    /// The address of the geometry that its clones share. A primitive has none.
    #[inline]
    pub fn address(&self) -> Option<usize> {
        match self {
            Self::Primitive(_) => None,
            Self::Hull(hull) => Some(hull.address()),
            Self::Compound(compound) => Some(compound.address()),
        }
    }

    /// Whether the two are equal primitives, or clones of one shape. It never compares corners.
    #[inline]
    pub fn is_clone_of(&self, other: &Self) -> bool {
        self.primitive() == other.primitive() && self.address() == other.address()
    }

    /// How many convex parts it has.
    #[inline]
    pub fn part_count(&self) -> usize {
        if let Self::Compound(compound) = self { compound.parts().len() } else { 1 }
    }

    /// The smallest ball about its centre of mass that holds it.
    #[inline]
    pub fn bounds(&self) -> Ball {
        match self {
            Self::Primitive(shape) => Ball::new(DVec3::ZERO, shape.outer_radius()),
            Self::Hull(hull) => hull.bounds(),
            Self::Compound(compound) => compound.bounds(),
        }
    }

    /// No point of it is further than this from its origin.
    #[inline]
    pub fn outer_radius(&self) -> f64 {
        let Ball { centre, radius } = self.bounds();
        centre.length() + radius
    }

    /// Its *thickness*: the radius of a ball that fits in it, or in the thinnest of its parts.
    #[inline]
    pub fn inner_radius(&self) -> f64 {
        match self {
            Self::Primitive(shape) => shape.inner_radius(),
            Self::Hull(hull) => hull.inner_radius(),
            Self::Compound(compound) => compound.inner_radius(),
        }
    }

    /// A point well inside it. The centre of mass of a ring is not.
    #[inline]
    pub fn inner_point(&self) -> DVec3 {
        match self {
            Self::Compound(compound) => compound.inner_point(),
            _ => self.bounds().centre,
        }
    }

    /// Its full extent along each of its own axes.
    pub fn size(&self) -> DVec3 {
        let Aabb { min, max } = self.at(DVec3::ZERO, DQuat::IDENTITY).aabb();
        max - min
    }

    /// Its mass, centre of mass and inertia at this `density`, in kg/m³.
    pub fn mass_properties(&self, density: f64) -> Result<MassProperties, InvalidValue> {
        match self {
            Self::Primitive(shape) => shape.mass_properties(density),
            Self::Hull(hull) => hull.mass_properties(density),
            Self::Compound(compound) => compound.mass_properties(density),
        }
    }

    /// Where `point` is, seen from the nearest part. Inside, the distance is negative.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        match self {
            Self::Primitive(shape) => shape.proximity(point),
            Self::Hull(hull) => hull.proximity(point),
            Self::Compound(compound) => compound.proximity(point),
        }
    }

    /// Triangles that show it, with at least this many `sides` to a circle.
    pub fn outline(&self, sides: u32) -> Outline {
        match self {
            Self::Primitive(shape) => Outline::of(shape, sides),
            Self::Hull(hull) => hull.outline().clone(),
            Self::Compound(compound) => compound.outline(sides),
        }
    }

    /// This shape with its origin at `position`, turned by the unit quaternion `orientation`.
    #[inline]
    pub fn at(&self, position: DVec3, orientation: DQuat) -> PlacedSolid<'_> {
        PlacedSolid { shape: self, position, axes: DMat3::from_quat(orientation) }
    }
}

impl From<Primitive> for SolidShape {
    #[inline]
    fn from(shape: Primitive) -> Self {
        Self::Primitive(shape)
    }
}

impl From<Hull> for SolidShape {
    fn from(hull: Hull) -> Self {
        Self::Hull(hull)
    }
}

impl From<Compound> for SolidShape {
    fn from(compound: Compound) -> Self {
        Self::Compound(compound)
    }
}

impl From<&Primitive> for Cow<'_, SolidShape> {
    #[inline]
    fn from(shape: &Primitive) -> Self {
        Cow::Owned(SolidShape::Primitive(*shape))
    }
}

impl<'a> From<&'a SolidShape> for Cow<'a, SolidShape> {
    #[inline]
    fn from(shape: &'a SolidShape) -> Self {
        Cow::Borrowed(shape)
    }
}

/// A [`SolidShape`] somewhere in the world.
#[derive(Clone, Copy, Debug)]
pub struct PlacedSolid<'a> {
    pub(crate) shape: &'a SolidShape,
    pub(crate) position: DVec3,
    pub(crate) axes: DMat3,
}

impl<'a> PlacedSolid<'a> {
    /// What is placed.
    #[inline]
    pub fn shape(&self) -> &'a SolidShape {
        self.shape
    }

    /// The origin of its frame.
    #[inline]
    pub fn position(&self) -> DVec3 {
        self.position
    }

    /// The rotation from its frame to the world's.
    #[inline]
    pub fn axes(&self) -> DMat3 {
        self.axes
    }

    /// The convex part of this index, where it now is.
    #[inline]
    pub fn part(&self, index: usize) -> Option<Self> {
        let SolidShape::Compound(compound) = self.shape else {
            return (index == 0).then_some(*self);
        };
        let Self { shape, position, axes } = compound.part(index)?;
        Some(Self { shape, position: self.world(position), axes: self.axes * axes })
    }

    /// Every convex part, in order.
    #[inline]
    pub fn parts(self) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| self.part(index))
    }

    /// Calls `found` with each part whose box `ball` reaches, and perhaps with others.
    #[inline]
    pub fn for_each_part_near(&self, ball: &Ball, mut found: impl FnMut(usize, Self)) {
        let SolidShape::Compound(compound) = self.shape else { return found(0, *self) };
        compound.for_each_near(&Ball::new(self.local(ball.centre), ball.radius), |index| {
            self.part(index).into_iter().for_each(|part| found(index, part));
        });
    }

    /// Where `point` is, seen from the nearest part. Inside, the distance is negative.
    #[inline]
    pub fn proximity(&self, point: DVec3) -> Proximity {
        let local = self.shape.proximity(self.local(point));
        Proximity { normal: self.axes * local.normal, ..local }
    }

    /// The smallest ball about its centre of mass that holds it.
    #[inline]
    pub fn bounds(&self) -> Ball {
        match self.shape {
            SolidShape::Primitive(shape) => Ball::new(self.position, shape.outer_radius()),
            shape => Ball { centre: self.world(shape.bounds().centre), ..shape.bounds() },
        }
    }

    /// The least box along the world's axes that holds it.
    #[inline]
    pub fn aabb(&self) -> Aabb {
        match self.shape {
            SolidShape::Primitive(shape) => {
                Aabb::around(self.position, self.with(shape).half_extents())
            }
            SolidShape::Hull(hull) => {
                let Aabb { min, max } = hull.aabb_along(&self.axes);
                Aabb { min: self.position + min, max: self.position + max }
            }
            SolidShape::Compound(_) => self.aabb_of_parts(),
        }
    }

    fn aabb_of_parts(&self) -> Aabb {
        self.parts().map(|part| part.aabb()).reduce(|a, b| a.union(&b)).unwrap_or_default()
    }

    /// Another shape in the same frame.
    #[inline]
    pub(crate) fn with(&self, shape: &Primitive) -> Placed {
        Placed { shape: *shape, position: self.position, axes: self.axes }
    }

    /// A point of the world, in its frame.
    #[inline]
    pub fn local(&self, point: DVec3) -> DVec3 {
        self.axes.transpose_mul_vec3(point - self.position)
    }

    /// A point of its frame, in the world.
    #[inline]
    pub fn world(&self, local: DVec3) -> DVec3 {
        self.position + self.axes * local
    }
}
