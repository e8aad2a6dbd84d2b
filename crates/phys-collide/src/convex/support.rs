//! One convex shape of any kind, and the point of it that is furthest along a direction.

use glam::{DMat3, DVec3};

use crate::{Ball, Form, Hull, Placed, PlacedSolid, Primitive, Proximity, SolidShape, Triangle};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Core<'a> {
    Primitive(Primitive),
    Hull(&'a Hull),
    Triangle(&'a Triangle),
}

/// The points within its [rounding](Self::rounding) of a core.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convex<'a> {
    pub(crate) core: Core<'a>,
    pub(crate) position: DVec3,
    pub(crate) axes: DMat3,
}

impl<'a> Convex<'a> {
    /// `None` for a compound.
    #[inline]
    pub(crate) fn of(&PlacedSolid { shape, position, axes }: &PlacedSolid<'a>) -> Option<Self> {
        let core = match shape {
            SolidShape::Primitive(shape) => Core::Primitive(*shape),
            SolidShape::Hull(hull) => Core::Hull(hull),
            SolidShape::Compound(_) => return None,
        };
        Some(Self { core, position, axes })
    }

    #[inline]
    pub(crate) fn primitive(&Placed { shape, position, axes }: &Placed) -> Self {
        Self { core: Core::Primitive(shape), position, axes }
    }

    #[inline]
    pub(crate) fn triangle(triangle: &'a Triangle) -> Self {
        Self { core: Core::Triangle(triangle), position: DVec3::ZERO, axes: DMat3::IDENTITY }
    }

    /// A sphere, a box or a capsule, which have routines of their own.
    #[inline]
    pub(crate) fn plain(&self) -> Option<Placed> {
        match self.core {
            Core::Primitive(shape) if !shape.is_cylinder => {
                Some(Placed { shape, position: self.position, axes: self.axes })
            }
            _ => None,
        }
    }

    #[inline]
    pub(super) fn sphere(&self) -> Option<Ball> {
        self.plain().filter(|own| own.shape.core == DVec3::ZERO).map(|own| own.bounds())
    }

    #[inline]
    pub(super) fn is_triangle(&self) -> bool {
        matches!(self.core, Core::Triangle(_))
    }

    /// The radius and half the length, if it is a cylinder.
    #[inline]
    pub(crate) fn cylinder(&self) -> Option<[f64; 2]> {
        match self.core {
            Core::Primitive(shape) if shape.is_cylinder => Some([shape.core.x, shape.core.y]),
            _ => None,
        }
    }

    /// The capsule about a cylinder.
    #[inline]
    pub(super) fn as_capsule(&self) -> Option<Self> {
        let [rounding, half] = self.cylinder()?;
        let capsule = Primitive { core: DVec3::Y * half, rounding, is_cylinder: false };
        Some(Self { core: Core::Primitive(capsule), ..*self })
    }

    /// The point of a cylinder's side that is level with `point` and looks along `normal`, at least
    /// `inset` from the ends. Any other shape leaves `point` as it is.
    pub(crate) fn on_side_near(&self, point: DVec3, normal: DVec3, inset: f64) -> DVec3 {
        let Some([radius, half]) = self.cylinder() else { return point };
        let (level, limit) = (self.axes.y_axis.dot(point - self.position), (half - inset).max(0.0));
        let radial = self.along_axes(normal).with_y(0.0).normalize_or(DVec3::X);
        self.world((radial * radius).with_y(level.min(limit).max(-limit)))
    }

    #[inline]
    pub(crate) fn rounding(&self) -> f64 {
        if let Core::Primitive(shape) = self.core { shape.rounding } else { 0.0 }
    }

    /// That of a sphere, a capsule or a cylinder. Any other has none.
    #[inline]
    pub(crate) fn radius(&self) -> f64 {
        match self.core {
            Core::Primitive(shape) => match shape.form() {
                Form::Cylinder { radius, .. } => radius,
                _ => shape.rounding,
            },
            _ => 0.0,
        }
    }

    /// A ball that holds it, about a point that is well inside it.
    #[inline]
    pub(crate) fn bounds(&self) -> Ball {
        match self.core {
            Core::Primitive(shape) => Ball::new(self.position, shape.outer_radius()),
            Core::Hull(hull) => Ball { centre: self.world(hull.bounds().centre), ..hull.bounds() },
            Core::Triangle(triangle) => {
                let corners = triangle.corners();
                let centre = corners.iter().sum::<DVec3>() / 3.0;
                let squares = DVec3::from_array(corners.map(|own| own.distance_squared(centre)));
                Ball::new(self.world(centre), squares.max_element().sqrt())
            }
        }
    }

    /// A triangle has no say in the thickness of a pair.
    #[inline]
    pub(crate) fn thickness(&self) -> f64 {
        match self.core {
            Core::Primitive(shape) => shape.inner_radius(),
            Core::Hull(hull) => hull.inner_radius(),
            Core::Triangle(_) => f64::INFINITY,
        }
    }

    /// The same, with `origin` moved to zero, where numbers have the most digits.
    #[inline]
    pub(crate) fn seen_from(&self, origin: DVec3) -> Self {
        Self { position: self.position - origin, ..*self }
    }

    pub(super) fn proximity(&self, point: DVec3) -> Proximity {
        let point = self.along_axes(point - self.position);
        let local = match self.core {
            Core::Primitive(shape) => shape.proximity(point),
            Core::Hull(hull) => hull.proximity(point),
            Core::Triangle(triangle) => triangle.proximity(point),
        };
        Proximity { normal: self.axes * local.normal, ..local }
    }

    /// A point of the core that is furthest along `direction`.
    #[inline]
    pub(crate) fn support(&self, direction: DVec3) -> DVec3 {
        let direction = self.along_axes(direction);
        self.world(match self.core {
            Core::Primitive(shape) => shape.support(direction),
            Core::Hull(hull) => hull.support(direction),
            Core::Triangle(triangle) => {
                let corners = triangle.corners();
                corners[DVec3::from_array(corners.map(|own| own.dot(direction))).max_position()]
            }
        })
    }

    /// How far `other` is clear of it along the unit vector `normal`.
    #[inline]
    pub(crate) fn gap_along(&self, other: &Convex, normal: DVec3) -> f64 {
        (other.support(-normal) - self.support(normal)).dot(normal)
            - self.rounding()
            - other.rounding()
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
