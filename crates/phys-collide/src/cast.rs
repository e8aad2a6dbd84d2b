//! Ray casts and sphere casts.

use std::cell::Cell;

use glam::{DVec2, DVec3};
use phys_core::{InvalidValue, check};

use crate::{
    Aabb, Hull, Path, Piece, Placed, PlacedSolid, Primitive, Proximity, SolidShape, Surface,
    Triangle, time_of_impact,
};

/// A ray, or a sphere that moves in a straight line.
///
/// One that starts inside a solid, or overlapping a triangle, hits it at distance zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cast {
    origin: DVec3,
    direction: DVec3,
    radius: f64,
    range: f64,
}

/// Where a [`Cast`] first meets a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// How far the cast has travelled.
    pub distance: f64,
    /// The point on the shape.
    pub point: DVec3,
    /// The shape's unit normal there.
    pub normal: DVec3,
    /// Which plane or triangle of a [`Surface`], or which part of a compound; otherwise 0.
    pub part: usize,
}

impl Cast {
    /// An endless ray. `direction` may have any length but zero.
    pub fn ray(origin: DVec3, direction: DVec3) -> Result<Self, InvalidValue> {
        Ok(Self {
            origin: check::bounded("origin", origin)?,
            direction: check::direction("direction", direction)?,
            radius: 0.0,
            range: 4.0 * check::COORDINATE,
        })
    }

    /// A sphere whose centre follows a [ray](Self::ray).
    pub fn sphere(origin: DVec3, direction: DVec3, radius: f64) -> Result<Self, InvalidValue> {
        let radius = check::within("radius", radius, check::RADIUS)?;
        Ok(Self { radius, ..Self::ray(origin, direction)? })
    }

    /// The same cast, going no further than `distance`.
    pub fn within(self, distance: f64) -> Result<Self, InvalidValue> {
        let distance = check::within("distance", distance, 0.0..=f64::INFINITY)?;
        Ok(Self { range: self.range.min(distance), ..self })
    }

    /// Where the ray or the sphere's centre is after `distance`.
    #[inline]
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// The sphere's radius, or zero for a ray.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// Where it meets a sphere, a box, a capsule or a cylinder.
    pub fn hit_primitive(&self, placed: &Placed) -> Option<Hit> {
        let (shape, start) = (&placed.shape, placed.local(self.origin));
        let local = Self { origin: start, direction: placed.along_axes(self.direction), ..*self };
        let is_sharp = self.radius + shape.rounding == 0.0;
        let hit = if is_sharp && shape.proximity(start).distance > 0.0 {
            if shape.is_cylinder {
                local.enter_cylinder(shape.core)
            } else {
                local.enter_box(shape.core)
            }
        } else {
            // Against the bare core, the tolerances scale with both radii.
            let core = Primitive { rounding: 0.0, ..*shape };
            local.advance(shape.rounding, |point| core.proximity(point))
        }?;
        Some(Hit { point: placed.world(hit.point), normal: placed.axes * hit.normal, ..hit })
    }

    /// Where it first meets a solid of any kind.
    pub fn hit_solid(&self, placed: &PlacedSolid) -> Option<Hit> {
        let (origin, direction) =
            (placed.local(self.origin), placed.axes.transpose_mul_vec3(self.direction));
        let local = Self { origin, direction, ..*self };
        let hit = match placed.shape {
            SolidShape::Primitive(shape) => return self.hit_primitive(&placed.with(shape)),
            SolidShape::Hull(hull)
                if self.radius == 0.0 && hull.proximity(origin).distance > 0.0 =>
            {
                local.enter_hull(hull)
            }
            SolidShape::Hull(hull) => local.advance(0.0, |point| hull.proximity(point)),
            SolidShape::Compound(compound) => {
                let first = First::of(
                    local,
                    &Aabb::around(DVec3::ZERO, DVec3::splat(placed.shape.outer_radius())),
                );
                compound.search(
                    |aabb| first.may_lie_in(aabb),
                    |part| {
                        first.offer(part, |cast| cast.hit_solid(&compound.part(part)?));
                    },
                );
                first.hit.get()
            }
        }?;
        Some(Hit { point: placed.world(hit.point), normal: placed.axes * hit.normal, ..hit })
    }

    /// Where it meets a piece of any kind.
    pub fn hit_piece(&self, piece: &Piece) -> Option<Hit> {
        match piece {
            Piece::Primitive(placed) => self.hit_primitive(placed),
            Piece::Triangle(triangle) if self.radius == 0.0 => self.pierce(triangle),
            Piece::Triangle(triangle) => self.advance(0.0, |point| triangle.proximity(point)),
            Piece::Plane(plane) => {
                let gap = plane.proximity(self.origin).distance - self.radius;
                let distance =
                    if gap <= 0.0 { 0.0 } else { -gap / self.direction.dot(plane.normal()) };
                (0.0..=self.range)
                    .contains(&distance)
                    .then(|| self.hit(distance, plane.proximity(self.at(distance))))
            }
        }
    }

    /// Where it first meets planes or a mesh, in the frame that they are given in.
    pub fn hit_surface(&self, surface: &Surface) -> Option<Hit> {
        let first = First::of(*self, &surface.mesh().map(|mesh| mesh.aabb()).unwrap_or_default());
        let visit = |part| first.offer(part, |cast| cast.hit_piece(&surface.part(part)?));
        match surface.mesh() {
            Some(mesh) => mesh.bvh().search(|aabb| first.may_lie_in(aabb), visit),
            None => (0..surface.planes().len()).for_each(visit),
        }
        first.hit.get()
    }

    /// The same cast, in a frame whose origin is at `position` and which is turned by `orientation`.
    pub(crate) fn seen_from(&self, position: DVec3, orientation: glam::DQuat) -> Self {
        let back = orientation.conjugate();
        Self { origin: back * (self.origin - position), direction: back * self.direction, ..*self }
    }

    /// The distances between which it may touch the box from `min` to `max`.
    #[inline]
    pub fn span(&self, min: DVec3, max: DVec3) -> Option<(f64, f64)> {
        let (entries, exits) = self.slabs(min - self.radius, max + self.radius);
        let (entry, exit) = (entries.max_element().max(0.0), exits.min_element().min(self.range));
        // Rounding must not lose a ray through the edge of a flat box.
        (entry <= exit * (1.0 + 8.0 * f64::EPSILON)).then_some((entry, exit.max(entry)))
    }

    /// When it enters and leaves the space between each pair of a box's faces.
    #[inline]
    fn slabs(&self, min: DVec3, max: DVec3) -> (DVec3, DVec3) {
        let (low, high) =
            ((min - self.origin) / self.direction, (max - self.origin) / self.direction);
        let (level, inside) =
            (self.direction.cmpeq(DVec3::ZERO), self.origin.cmpge(min) & self.origin.cmple(max));
        let endless = DVec3::select(inside, DVec3::INFINITY, DVec3::NEG_INFINITY);
        (
            DVec3::select(level, -endless, low.min(high)),
            DVec3::select(level, endless, low.max(high)),
        )
    }

    fn enter_box(&self, half: DVec3) -> Option<Hit> {
        let (distance, _) = self.span(-half, half)?;
        let face = self.slabs(-half, half).0.max_position();
        let normal = DVec3::AXES[face] * -self.direction[face].signum();
        Some(self.hit(distance, Proximity { normal, distance: 0.0 }))
    }

    /// For a ray from outside, and a cylinder about the origin that fits a box of these `half` sizes.
    fn enter_cylinder(&self, half: DVec3) -> Option<Hit> {
        let (entries, exits) = self.slabs(-half, half);
        let (start, run) = (self.origin.with_y(0.0), self.direction.with_y(0.0));
        let square = run.length_squared();
        // Measured from where it passes nearest to the axis, so that a far origin loses no digits.
        let nearest = if square > 0.0 { -start.dot(run) / square } else { 0.0 };
        let chord = ((half.x * half.x - (start + run * nearest).length_squared()) / square).sqrt();
        let (to_side, distance) = (nearest - chord, entries.y.max(nearest - chord));
        let normal = if to_side > entries.y {
            (start + run * to_side).normalize_or(DVec3::X)
        } else {
            DVec3::Y * -self.direction.y.signum()
        };
        (chord >= 0.0 && (0.0..=exits.y.min(nearest + chord).min(self.range)).contains(&distance))
            .then(|| self.hit(distance, Proximity { normal, distance: 0.0 }))
    }

    /// For a ray from outside. It is within the hull from the last plane that it enters to the first that it leaves.
    fn enter_hull(&self, hull: &Hull) -> Option<Hit> {
        let (mut entry, mut exit, mut normal) = (0.0, self.range, -self.direction);
        for face in hull.planes() {
            let height = face.normal.dot(self.origin) - face.offset;
            let slope = face.normal.dot(self.direction);
            if slope > 0.0 {
                exit = exit.min(-height / slope);
            } else if height > -slope * entry {
                (entry, normal) = (height / slope.abs(), face.normal);
            }
        }
        (entry <= exit * (1.0 + 8.0 * f64::EPSILON))
            .then(|| self.hit(entry, Proximity { normal, distance: 0.0 }))
    }

    /// Watertight, after Woop, Benthin and Wald (2013). Each corner is sheared along the ray into
    /// two dimensions, to the same spot for every triangle that has it. Rounding can then make the
    /// sign of an edge's side zero, but never wrong, so no ray slips past an edge or a corner.
    fn pierce(&self, triangle: &Triangle) -> Option<Hit> {
        let z = self.direction.abs().max_position();
        let (x, y, slope) = ((z + 1) % 3, (z + 2) % 3, self.direction / self.direction[z]);
        let offsets = triangle.corners().map(|corner| corner - self.origin);
        let [a, b, c] = offsets.map(|offset| {
            DVec2::new(offset[x] - slope[x] * offset[z], offset[y] - slope[y] * offset[z])
        });
        let sides = DVec3::new(a.perp_dot(b), b.perp_dot(c), c.perp_dot(a));
        // Sides of both signs are a miss, and so is a triangle that is seen edge on.
        if (sides.min_element() < 0.0) == (sides.max_element() > 0.0) {
            return None;
        }
        // The plane of a triangle that is nearly edge on may be met far from it.
        let depths = DVec3::from_array(offsets.map(|offset| offset[z])) / self.direction[z];
        let normal = triangle.facing(self.origin);
        let distance = (offsets[0].dot(normal) / self.direction.dot(normal))
            .max(depths.min_element())
            .min(depths.max_element());
        (0.0..=self.range)
            .contains(&distance)
            .then(|| self.hit(distance.abs(), Proximity { normal, distance: 0.0 }))
    }

    /// By how much rounding may have it hit a triangle that it passes, of a mesh with these bounds.
    pub(crate) fn rounding_error(&self, &Aabb { min, max }: &Aabb) -> f64 {
        let furthest = (min - self.origin).abs().max((max - self.origin).abs()).max_element();
        16.0 * f64::EPSILON * furthest
    }

    /// Against the points within `rounding` of a convex core.
    fn advance(&self, rounding: f64, core: impl Fn(DVec3) -> Proximity) -> Option<Hit> {
        let (start, reach) = (core(self.origin), self.radius + rounding);
        let (distance, proximity) = if start.distance <= reach {
            (0.0, start)
        } else {
            let path = Path { position: self.origin, velocity: self.direction, ..Path::default() };
            time_of_impact(&path, reach, self.range, core)
                .map(|impact| (impact.time, impact.proximity))?
        };
        Some(self.hit(distance, Proximity { distance: proximity.distance - rounding, ..proximity }))
    }

    fn hit(&self, distance: f64, Proximity { normal, distance: height }: Proximity) -> Hit {
        Hit { distance, point: self.at(distance) - normal * height, normal, part: 0 }
    }
}

/// The first hit among the parts of a shape. Each hit shortens the cast, so that a search passes over what lies beyond.
struct First {
    cast: Cast,
    margin: f64,
    hit: Cell<Option<Hit>>,
}

impl First {
    fn of(cast: Cast, bounds: &Aabb) -> Self {
        Self { cast, margin: cast.rounding_error(bounds), hit: Cell::new(None) }
    }

    #[inline]
    fn shortened(&self) -> Cast {
        Cast { range: self.hit.get().map_or(self.cast.range, |hit| hit.distance), ..self.cast }
    }

    #[inline]
    fn may_lie_in(&self, aabb: &Aabb) -> bool {
        self.shortened().span(aabb.min - self.margin, aabb.max + self.margin).is_some()
    }

    #[inline]
    fn offer(&self, part: usize, hit_part: impl FnOnce(Cast) -> Option<Hit>) {
        let is_first = |hit: &Hit| self.hit.get().is_none_or(|first| hit.distance < first.distance);
        if let Some(hit) = hit_part(self.shortened()).filter(is_first) {
            self.hit.set(Some(Hit { part, ..hit }));
        }
    }
}
