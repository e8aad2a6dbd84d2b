//! The shapes that are drawn, in the frame of a lens, and where eight rays at a time meet them.
//!
//! A ray runs from the origin through a point whose z is one, so the multiple of it that reaches a
//! surface is that surface's depth. A ray that misses gets NaN, which fails every comparison.

use glam::{DVec3, Vec3};
use phys_lanes::{Real, Simd, Vector, f32x8, prelude::*};

use crate::{
    bounds::Bounds,
    lens::{Footprint, Lens},
    stage::{Body, Solid, Strand, Wall},
};

/// In samples. Smaller things are drawn with these radii, so that they do not vanish.
const LEAST_BALL: f64 = 0.8;
const LEAST_STRAND: f64 = 0.48;
const LINK: f64 = 1.6;

pub(crate) enum Figure {
    Ball(Ball),
    Capsule(Capsule),
    Cuboid(Cuboid),
    Cylinder(Cylinder),
    Flat(Flat),
    /// A body that is drawn piece by piece.
    Pieces,
}

pub(crate) trait Convex {
    /// The depths at which each ray goes in and comes out.
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2];
}

pub(crate) struct Ball {
    centre: Vec3,
    radius: f32,
}

pub(crate) struct Capsule {
    from: Vec3,
    along: Vec3,
    per_length: f32,
    radius: f32,
}

pub(crate) struct Cuboid {
    axes: [Vec3; 3],
    /// Its centre, along each of its axes.
    centre: Vec3,
    half_size: Vec3,
}

pub(crate) struct Cylinder {
    axis: Vec3,
    /// Its centre, along the axis and across it.
    height: f32,
    aside: Vec3,
    half_length: f32,
    radius: f32,
}

/// A plane, or a convex polygon in one.
pub(crate) struct Flat {
    /// The dot product of this with each point of the plane is one.
    plane: Vec3,
    /// The inward normals of the planes through the eye and each edge. Those not needed are zero.
    edges: [Vec3; 4],
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, vector: Vec3) -> Vector<f32x8<S>> {
    Vector([
        f32x8::splat(simd, vector.x),
        f32x8::splat(simd, vector.y),
        f32x8::splat(simd, vector.z),
    ])
}

/// It goes by the ray's offset from the centre. The quadratic's usual form would lose a small, far
/// ball to rounding.
#[inline(always)]
fn ball_span<R: Real>(centre: Vector<R>, radius: f32, ray: Vector<R>, per_square: R) -> [R; 2] {
    let nearest = centre.dot(ray) * per_square;
    let offset = centre - ray * nearest;
    let half = ((nearest.constant(radius * radius) - offset.dot(offset)) * per_square).root();
    [nearest - half, nearest + half]
}

/// Narrows a span to the slab within `half_width` of `centre`, along an axis on which a ray makes this `step`.
#[inline(always)]
fn within_slab<R: Real>([enter, leave]: [R; 2], step: R, centre: f32, half_width: f32) -> [R; 2] {
    let per_step = step.constant(1.0) / step;
    let middle = per_step * step.constant(centre);
    let half = per_step.magnitude() * step.constant(half_width);
    [enter.at_least(middle - half), leave.at_most(middle + half)]
}

/// A span that ends before it starts is a miss.
#[inline(always)]
fn unless_empty<R: Real>([enter, leave]: [R; 2]) -> [R; 2] {
    [leave.if_below(enter, enter.constant(f32::NAN), enter), leave]
}

impl Convex for Ball {
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2] {
        let per_square = f32x8::splat(simd, 1.0) / ray.dot(ray);
        ball_span(splat(simd, self.centre), self.radius, ray, per_square)
    }
}

impl Convex for Capsule {
    /// A ray crosses the capsule where it crosses one of the balls along the axis: that which is
    /// level with its crossing of the endless cylinder, or else that at the nearer end.
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2] {
        let (from, along) = (splat(simd, self.from), splat(simd, self.along));
        let [zero, one] = [f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0)];
        let (per_square, slant) = (one / ray.dot(ray), along.dot(ray));
        // The axis, as it is seen along the ray.
        let start = from - ray * (from.dot(ray) * per_square);
        let run = along - ray * (slant * per_square);
        let per_run = one / run.dot(run).at_least(one.constant(1e-30));
        let closest = -start.dot(run) * per_run;
        let offset = start + run * closest;
        let inside = one.constant(self.radius * self.radius) - offset.dot(offset);
        let shift = (inside * per_run * per_square).root() * slant * self.per_length;
        let entered = from + along * (closest - shift).at_least(zero).at_most(one);
        let left = from + along * (closest + shift).at_least(zero).at_most(one);
        [
            ball_span(entered, self.radius, ray, per_square)[0],
            ball_span(left, self.radius, ray, per_square)[1],
        ]
    }
}

impl Convex for Cuboid {
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2] {
        let mut span = [f32x8::splat(simd, f32::NEG_INFINITY), f32x8::splat(simd, f32::INFINITY)];
        for axis in 0..3 {
            let step = splat(simd, self.axes[axis]).dot(ray);
            span = within_slab(span, step, self.centre[axis], self.half_size[axis]);
        }
        unless_empty(span)
    }
}

impl Convex for Cylinder {
    /// Seen along its axis, its side is the outline of a ball.
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2] {
        let axis = splat(simd, self.axis);
        let (step, run) = (axis.dot(ray), ray.across(axis));
        let per_square = step.constant(1.0) / run.dot(run).at_least(step.constant(1e-30));
        let side = ball_span(splat(simd, self.aside), self.radius, run, per_square);
        unless_empty(within_slab(side, step, self.height, self.half_length))
    }
}

impl Convex for Flat {
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2] {
        let zero = f32x8::splat(simd, 0.0);
        let mut margin = zero;
        for edge in self.edges {
            margin = margin.at_most(splat(simd, edge).dot(ray));
        }
        let depth = zero.constant(1.0) / splat(simd, self.plane).dot(ray);
        [margin.if_below(zero, zero.constant(f32::NAN), depth); 2]
    }
}

/// It chooses for each ray, which is slower than choosing once but makes less code.
impl Convex for Figure {
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2] {
        match self {
            Self::Ball(ball) => ball.span(simd, ray),
            Self::Capsule(capsule) => capsule.span(simd, ray),
            Self::Cuboid(cuboid) => cuboid.span(simd, ray),
            Self::Cylinder(cylinder) => cylinder.span(simd, ray),
            Self::Flat(flat) => flat.span(simd, ray),
            Self::Pieces => [f32x8::splat(simd, f32::NAN); 2],
        }
    }
}

impl Figure {
    fn capsule([from, to]: [DVec3; 2], radius: f64) -> Self {
        Self::Capsule(Capsule {
            from: from.as_vec3(),
            along: (to - from).as_vec3(),
            per_length: (from.distance(to) as f32).max(1e-15).recip(),
            radius: radius as f32,
        })
    }

    /// Neighbours give the edge that they share opposite bits, so no ray slips between them.
    pub(crate) fn polygon(corners: &[DVec3]) -> Self {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        let offset = normal.dot(corners[0]);
        let mut edges = [Vec3::ZERO; 4];
        for (index, (edge, corner)) in edges.iter_mut().zip(corners).enumerate() {
            let next = corners.get(index + 1).unwrap_or(&corners[0]);
            *edge = (corner.cross(*next) * offset.signum()).as_vec3();
        }
        Self::Flat(Flat { plane: (normal / offset).as_vec3(), edges })
    }
}

/// Something with a place in a picture.
pub(crate) trait Drawable: Sync {
    /// `None` if it is out of sight.
    fn footprint(&self, lens: &Lens) -> Option<Footprint>;

    fn figure(&self, lens: &Lens) -> Figure;
}

impl Body {
    /// Its centre in the frame of `lens`, and its form and outer radius as they are drawn.
    #[inline]
    fn shown(&self, lens: &Lens) -> (DVec3, Solid, f64) {
        let (centre, radius) = (lens.local(self.centre), self.radius / lens.unit);
        let least = LEAST_BALL * lens.spacing * centre.z;
        if radius < least { (centre, Solid::Sphere, least) } else { (centre, self.solid, radius) }
    }

    fn capsule_ends(&self, half_length: f64, lens: &Lens) -> [DVec3; 2] {
        let half = self.orientation * DVec3::Y * half_length;
        [self.centre - half, self.centre + half].map(|end| lens.local(end))
    }

    fn axes(&self, lens: &Lens) -> [DVec3; 3] {
        DVec3::AXES.map(|axis| lens.direction(self.orientation * axis))
    }

    fn box_footprint(&self, centre: DVec3, half_size: DVec3, lens: &Lens) -> Option<Footprint> {
        let [x, y, z] = self.axes(lens);
        let own = Bounds::about(DVec3::ZERO, half_size / lens.unit);
        lens.footprint(&own.corners().map(|at| centre + x * at.x + y * at.y + z * at.z), 0.0)
    }
}

impl Drawable for Body {
    fn footprint(&self, lens: &Lens) -> Option<Footprint> {
        match self.shown(lens) {
            (centre, Solid::Sphere | Solid::Model(_), radius) => lens.footprint(&[centre], radius),
            (_, Solid::Capsule { half_length, radius }, _) => {
                lens.footprint(&self.capsule_ends(half_length, lens), radius / lens.unit)
            }
            (centre, Solid::Cuboid { half_size }, _) => self.box_footprint(centre, half_size, lens),
            (centre, Solid::Cylinder { half_length, radius }, _) => {
                self.box_footprint(centre, DVec3::new(radius, half_length, radius), lens)
            }
        }
    }

    fn figure(&self, lens: &Lens) -> Figure {
        match self.shown(lens) {
            (centre, Solid::Sphere, radius) => {
                Figure::Ball(Ball { centre: centre.as_vec3(), radius: radius as f32 })
            }
            (_, Solid::Capsule { half_length, radius }, _) => {
                Figure::capsule(self.capsule_ends(half_length, lens), radius / lens.unit)
            }
            (centre, Solid::Cuboid { half_size }, _) => {
                let axes = self.axes(lens);
                Figure::Cuboid(Cuboid {
                    axes: axes.map(|axis| axis.as_vec3()),
                    centre: Vec3::from_array(axes.map(|axis| axis.dot(centre) as f32)),
                    half_size: (half_size / lens.unit).as_vec3(),
                })
            }
            (centre, Solid::Cylinder { half_length, radius }, _) => {
                let axis = lens.direction(self.orientation * DVec3::Y);
                Figure::Cylinder(Cylinder {
                    axis: axis.as_vec3(),
                    height: axis.dot(centre) as f32,
                    aside: centre.reject_from_normalized(axis).as_vec3(),
                    half_length: (half_length / lens.unit) as f32,
                    radius: (radius / lens.unit) as f32,
                })
            }
            (_, Solid::Model(_), _) => Figure::Pieces,
        }
    }
}

/// A triangle.
impl Drawable for [DVec3; 3] {
    fn footprint(&self, lens: &Lens) -> Option<Footprint> {
        lens.footprint(&self.map(|corner| lens.local(corner)), 0.0)
    }

    fn figure(&self, lens: &Lens) -> Figure {
        Figure::polygon(&self.map(|corner| lens.local(corner)))
    }
}

/// A wall is seen only from in front.
impl Drawable for Wall {
    fn footprint(&self, lens: &Lens) -> Option<Footprint> {
        match self.corners {
            _ if self.normal.dot(lens.eye - self.point) <= 0.0 => None,
            Some(corners) => lens.footprint(&corners.map(|corner| lens.local(corner)), 0.0),
            None => Some(lens.whole()),
        }
    }

    fn figure(&self, lens: &Lens) -> Figure {
        if let Some(corners) = self.corners {
            return Figure::polygon(&corners.map(|corner| lens.local(corner)));
        }
        let normal = lens.direction(self.normal);
        let plane = (normal / normal.dot(lens.local(self.point))).as_vec3();
        Figure::Flat(Flat { plane, edges: [Vec3::ZERO; 4] })
    }
}

/// A piece of rope or hair, a spring or a rod.
pub(crate) struct Segment {
    ends: [DVec3; 2],
    radius: f64,
    /// In samples.
    least_radius: f64,
}

impl Segment {
    pub(crate) fn of_strand(strand: &Strand) -> Self {
        Self { ends: strand.ends, radius: strand.radius, least_radius: LEAST_STRAND }
    }

    pub(crate) fn of_link(ends: [DVec3; 2]) -> Self {
        Self { ends, radius: 0.0, least_radius: LINK }
    }

    /// Its ends and its radius as it is drawn.
    #[inline]
    fn shown(&self, lens: &Lens) -> ([DVec3; 2], f64) {
        let ends = self.ends.map(|end| lens.local(end));
        let depth = ends[0].z.max(0.0).midpoint(ends[1].z.max(0.0));
        (ends, (self.radius / lens.unit).max(self.least_radius * lens.spacing * depth))
    }
}

impl Drawable for Segment {
    fn footprint(&self, lens: &Lens) -> Option<Footprint> {
        let (ends, radius) = self.shown(lens);
        lens.footprint(&ends, radius)
    }

    fn figure(&self, lens: &Lens) -> Figure {
        let (ends, radius) = self.shown(lens);
        Figure::capsule(ends, radius)
    }
}
