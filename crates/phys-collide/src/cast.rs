//! Ray casts and sphere casts.

use std::cell::Cell;

use glam::{DVec2, DVec3};
use phys_core::{InvalidValue, check};

use crate::{Aabb, Path, Piece, Placed, Primitive, Proximity, Surface, Triangle, time_of_impact};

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
    /// Which plane or triangle of a [`Surface`]; otherwise 0.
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

    /// Where it meets a sphere, a box or a capsule.
    pub fn hit_primitive(&self, placed: &Placed) -> Option<Hit> {
        let (shape, start) = (&placed.shape, placed.local(self.origin));
        let local = Self { origin: start, direction: placed.along_axes(self.direction), ..*self };
        let hit = if shape.is_box() && self.radius == 0.0 && shape.proximity(start).distance > 0.0 {
            local.enter_box(shape.core)
        } else {
            // Against the bare core, the tolerances scale with both radii.
            let core = Primitive { rounding: 0.0, ..*shape };
            local.advance(shape.rounding, |point| core.proximity(point))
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
        // Each hit shortens the cast, so that the search passes over what lies beyond.
        let range = Cell::new(self.range);
        let shortened = || Self { range: range.get(), ..*self };
        let mut first = None;
        let visit = |part: usize| {
            let hit = surface.part(part).and_then(|piece| shortened().hit_piece(&piece));
            if let Some(hit) = hit.filter(|hit| first.is_none() || hit.distance < range.get()) {
                range.set(hit.distance);
                first = Some(Hit { part, ..hit });
            }
        };
        match surface.mesh() {
            Some(mesh) => {
                let margin = self.rounding_error(&mesh.aabb());
                let passes =
                    |aabb: &Aabb| shortened().span(aabb.min - margin, aabb.max + margin).is_some();
                mesh.bvh().search(passes, visit);
            }
            None => (0..surface.planes().len()).for_each(visit),
        }
        first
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
