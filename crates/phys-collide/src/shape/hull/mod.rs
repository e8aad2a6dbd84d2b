//! Convex polyhedra.

mod faces;
mod lanes;
mod quickhull;
mod skeleton;

use std::{fmt, sync::Arc};

use glam::{DMat3, DVec3};
use phys_core::{InvalidValue, MassProperties, check, tolerance};

pub(super) use self::quickhull::Quickhull;
pub(crate) use self::skeleton::{Edges, Row, Skeleton};
use self::{faces::Face, lanes::Rows};
use super::{error::ShapeError, outline::Outline, polyhedron::Moments};
use crate::{aabb::Aabb, ball::Ball, proximity::Proximity};

/// A point that stands out by less than this share of the width is no corner.
const SLACK: f64 = 1e-9;

/// The convex hull of some points: the solid that a skin stretched over them would enclose.
///
/// Clones share their geometry.
///
/// ```
/// use phys_collide::{Hull, glam::DVec3};
///
/// let wedge = Hull::new(&[DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z, DVec3::splat(0.1)])?;
/// assert_eq!(wedge.vertices().len(), 4);
/// assert!((wedge.mass_properties(6.0)?.mass() - 1.0).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Hull(Arc<Polytope>);

struct Polytope {
    outline: Outline,
    faces: Vec<Face>,
    /// Of each face in turn, as indices of vertices.
    corners: Vec<u32>,
    /// The vertices and the faces again, in lanes.
    points: Rows,
    planes: Rows,
    skeleton: Option<Skeleton>,
    moments: Moments,
    bounds: Ball,
    inner_radius: f64,
}

impl Hull {
    /// The most corners that a hull may have. Points inside it do not count.
    pub const MAX_CORNERS: usize = 10_000;

    /// Points that lie inside, or come twice, are ignored. Their order makes no difference, and the
    /// hull of a hull's [vertices](Self::vertices) is the same hull.
    pub fn new(points: &[DVec3]) -> Result<Self, ShapeError> {
        // Adding zero turns -0 into 0.
        let checked = |&point: &DVec3| check::bounded("each point of a hull", point + 0.0);
        let mut points = points.iter().map(checked).collect::<Result<Vec<_>, _>>()?;
        points.sort_unstable_by(|a, b| {
            a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z))
        });
        points.dedup();
        // Each round drops the points that are no corners, until it finds none.
        loop {
            let Aabb { min, max } = Aabb::of(points.iter().copied());
            let rounding = tolerance::ROUNDING * min.abs().max(max.abs()).max_element();
            let slack = SLACK * min.distance(max) + rounding;
            let mut hull = Quickhull::new(&points, slack)?;
            hull.grow(|corners, _| corners > Self::MAX_CORNERS);
            if hull.corner_count() > Self::MAX_CORNERS {
                return Err(Self::too_many_corners().into());
            }
            let outline = Outline { triangles: hull.triangles(), vertices: points };
            let (faces, corners) = faces::merge(&outline, slack);
            let mut used = corners.clone();
            used.sort_unstable();
            used.dedup();
            if used.len() == outline.vertices.len() {
                return Self::of(outline, faces, corners);
            }
            points = used.iter().map(|&index| outline.vertices[index as usize]).collect();
        }
    }

    fn too_many_corners() -> InvalidValue {
        let limit = format!("at most the limit of {}", Self::MAX_CORNERS);
        InvalidValue::new("the number of a hull's corners", limit, format_args!("more"))
    }

    fn of(outline: Outline, faces: Vec<Face>, corners: Vec<u32>) -> Result<Self, ShapeError> {
        let moments = Moments::within(&outline);
        let centre = moments.centroid();
        let radii = outline.vertices.iter().map(|vertex| vertex.distance(centre));
        let radius = check::within("a hull's radius", radii.fold(0.0, f64::max), check::RADIUS)?;
        let depths = faces.iter().map(|face| face.offset - face.normal.dot(centre));
        let inner_radius = depths.fold(radius, f64::min);
        Ok(Self(Arc::new(Polytope {
            points: Rows::new(outline.vertices.iter().map(|&vertex| (vertex, 0.0))),
            planes: Rows::new(faces.iter().map(|face| (face.normal, face.offset))),
            inner_radius: check::within("a hull's thickness", inner_radius, check::RADIUS)?,
            skeleton: Skeleton::new(&outline.vertices, centre, &faces, &corners),
            bounds: Ball::new(centre, radius),
            outline,
            faces,
            corners,
            moments,
        })))
    }

    /// Its corners, in ascending order of x, then y, then z.
    #[inline]
    pub fn vertices(&self) -> &[DVec3] {
        &self.0.outline.vertices
    }

    /// Its surface as triangles, on its [vertices](Self::vertices).
    pub fn outline(&self) -> &Outline {
        &self.0.outline
    }

    /// Each flat side: its outward unit normal, and the indices of its corners, which run
    /// anticlockwise seen from outside.
    pub fn faces(&self) -> impl ExactSizeIterator<Item = (DVec3, &[u32])> + Clone {
        self.0.faces.iter().map(|face| (face.normal, &self.0.corners[face.corners.clone()]))
    }

    /// The smallest ball about its centre of mass that holds it.
    #[inline]
    pub fn bounds(&self) -> Ball {
        self.0.bounds
    }

    /// The radius of the largest ball about its centre of mass that it holds.
    #[inline]
    pub fn inner_radius(&self) -> f64 {
        self.0.inner_radius
    }

    /// In cubic metres.
    pub fn volume(&self) -> f64 {
        self.0.moments.volume
    }

    /// Its mass, centre of mass and inertia at an even `density`, in kg/m³.
    pub fn mass_properties(&self, density: f64) -> Result<MassProperties, InvalidValue> {
        self.0.moments.mass_properties(density)
    }

    /// Where `point` is, seen from the surface. Inside, the distance is negative.
    pub fn proximity(&self, point: DVec3) -> Proximity {
        let top = &self.0.faces[self.0.planes.highest(point, 1.0)];
        let flat = Proximity { normal: top.normal, distance: top.normal.dot(point) - top.offset };
        let rim = (flat.distance > 0.0).then(|| self.offset_from_rim(top, point)).flatten();
        let Some(mut nearest) = rim else { return flat };
        // It is nearest to a face that it lies in front of. Faces are only flat to within the slack,
        // so on the surface it may lie just behind that one.
        let slack = 8.0 * SLACK * self.0.bounds.radius + tolerance::ROUNDING * point.length();
        self.for_each_face_behind(point, -slack, |face| {
            let over_face = || face.normal * (face.normal.dot(point) - face.offset);
            let offset = self.offset_from_rim(face, point).unwrap_or_else(over_face);
            if offset.length_squared() < nearest.length_squared() {
                nearest = offset;
            }
        });
        if nearest.length() <= slack { flat } else { Proximity::along(nearest, top.normal) }
    }

    /// From the nearest spot on the rim of `face` to `point`, unless that is over the face.
    #[inline]
    pub(crate) fn offset_from_rim(&self, face: &Face, point: DVec3) -> Option<DVec3> {
        let mut from = self.corners(face).next_back()?;
        let edges = self.corners(face).map(|to| [std::mem::replace(&mut from, to), to]);
        crate::triangle::offset_from_rim(edges, face.normal, point)
    }

    /// The corner that is furthest along `direction`.
    #[inline]
    pub fn support(&self, direction: DVec3) -> DVec3 {
        self.vertices()[self.0.points.highest(direction, 0.0)]
    }

    /// Calls `found` with each corner that is further than `floor` along `direction`.
    #[inline]
    pub(crate) fn for_each_beyond(
        &self,
        direction: DVec3,
        floor: f64,
        mut found: impl FnMut(DVec3),
    ) {
        self.0.points.for_each_above(direction, 0.0, floor, |index| found(self.vertices()[index]));
    }

    /// The face that looks most nearly along `direction`.
    #[inline]
    pub(crate) fn face_towards(&self, direction: DVec3) -> &Face {
        &self.0.faces[self.0.planes.highest(direction, 0.0)]
    }

    /// Calls `found` with each face whose normal has more than this `cosine` with the unit vector `direction`.
    #[inline]
    pub(crate) fn for_each_face_towards<'a>(
        &'a self,
        direction: DVec3,
        cosine: f64,
        mut found: impl FnMut(&'a Face),
    ) {
        self.0.planes.for_each_above(direction, 0.0, cosine, |index| found(&self.0.faces[index]));
    }

    /// Calls `found` with each face whose plane `point` is more than `height` in front of.
    #[inline]
    pub(crate) fn for_each_face_behind(
        &self,
        point: DVec3,
        height: f64,
        mut found: impl FnMut(&Face),
    ) {
        self.0.planes.for_each_above(point, 1.0, height, |index| found(&self.0.faces[index]));
    }

    /// Only a small hull has one.
    #[inline]
    pub(crate) fn skeleton(&self) -> Option<&Skeleton> {
        self.0.skeleton.as_ref()
    }

    #[inline]
    pub(crate) fn planes(&self) -> &[Face] {
        &self.0.faces
    }

    #[inline]
    pub(crate) fn corners(&self, face: &Face) -> impl DoubleEndedIterator<Item = DVec3> {
        self.0.corners[face.corners.clone()].iter().map(|&index| self.vertices()[index as usize])
    }

    /// The box about it, once it is turned to these `axes`.
    pub(crate) fn aabb_along(&self, axes: &DMat3) -> Aabb {
        let ranges = self.0.points.ranges([0, 1, 2].map(|axis| axes.row(axis)));
        let [min, max] = [0, 1].map(|end| DVec3::from_array(ranges.map(|range| range[end])));
        Aabb { min, max }
    }

    #[inline]
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl PartialEq for Hull {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.vertices() == other.vertices()
    }
}

impl fmt::Debug for Hull {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a hull of {} corners", self.vertices().len())
    }
}
