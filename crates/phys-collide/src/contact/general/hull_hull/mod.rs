//! Two small hulls, by the axes that can separate them.
//!
//! The axis is chosen in `f32` lanes, and then measured in `f64`. Most pairs of a heap are apart, or touch at one point.

mod axes;

use glam::{DVec3, Mat3A};
use phys_core::tolerance;
use phys_lanes::{Simd, dispatch};

use self::axes::{Best, View};
use crate::{
    Hull,
    contact::{Separation, segment::Segment},
    convex::{Convex, Core, Nearest},
};

/// Beyond this ratio of the larger radius to the lesser thickness, `f32` would blur the gaps.
const GREATEST_SPAN: f64 = 64.0;

/// Bounds the error of a gap in `f32`, as a share of the distance between the centres.
const BLUR: f32 = 1e-5;

/// How near the hulls must be to count.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub(super) margin: f64,
    /// Corners within this of the foremost may touch with it.
    pub(super) depth: f64,
    pub(super) slop: f64,
    /// A hull grazes a face that has less than this cosine with the normal, if it barely dips below it.
    pub(super) sharp: f64,
    /// Edges with a smaller sine may touch along a stretch.
    pub(super) alongside: f64,
}

pub(super) enum Finding {
    /// They are beyond the margin, or one only grazes the other's edge.
    Clear(Separation),
    /// They touch at one point.
    Point(Nearest),
    /// They may touch at several, along the normal of a face or else across two edges.
    Region { axis: Separation, is_on_face: bool },
}

/// One of the two hulls.
#[derive(Clone, Copy)]
struct Side<'a> {
    hull: &'a Hull,
    shape: &'a Convex<'a>,
    /// Its origin, from the second's.
    position: DVec3,
}

impl Side<'_> {
    #[inline(always)]
    fn world(&self, local: DVec3) -> DVec3 {
        self.position + self.shape.axes * local
    }

    #[inline(always)]
    fn vertex(&self, index: usize) -> DVec3 {
        self.world(self.hull.vertices()[index])
    }
}

/// `None` unless both are small hulls of like size, whose nearest points lie along a separating axis.
#[inline]
pub(super) fn find(first: &Convex, second: &Convex, reach: &Reach) -> Option<Finding> {
    let (Core::Hull(a), Core::Hull(b)) = (first.core, second.core) else { return None };
    let skeletons = [a.skeleton()?, b.skeleton()?];
    let thickness = a.inner_radius().min(b.inner_radius());
    if a.bounds().radius.max(b.bounds().radius) > GREATEST_SPAN * thickness {
        return None;
    }
    let sides = [
        Side { hull: a, shape: first, position: first.position - second.position },
        Side { hull: b, shape: second, position: DVec3::ZERO },
    ];
    let offset = (sides[1].world(b.bounds().centre) - sides[0].world(a.bounds().centre)).as_vec3a();
    let [from, to] = [first, second].map(|own| {
        Mat3A::from_cols(
            own.axes.x_axis.as_vec3a(),
            own.axes.y_axis.as_vec3a(),
            own.axes.z_axis.as_vec3a(),
        )
    });
    let (to_second, to_first) = (to.transpose(), from.transpose());
    let to_other = to_second * from;
    let views = [
        View {
            own: skeletons[0],
            offset: to_first * offset,
            to_other,
            inner_radius: b.inner_radius() as f32,
        },
        View {
            own: skeletons[1],
            offset: to_second * -offset,
            to_other: to_other.transpose(),
            inner_radius: a.inner_radius() as f32,
        },
    ];
    let pair = Pair { sides, views, reach, thickness, blur: BLUR * offset.abs().element_sum() };
    let finding = dispatch!(phys_lanes::level(), simd => pair.find(simd))?;
    Some(match finding {
        Finding::Point(own) => {
            Finding::Point(Nearest { point: own.point + second.position, ..own })
        }
        other => other,
    })
}

struct Pair<'a> {
    sides: [Side<'a>; 2],
    views: [View<'a>; 2],
    reach: &'a Reach,
    thickness: f64,
    blur: f32,
}

impl Pair<'_> {
    #[inline(always)]
    fn find<S: Simd>(&self, simd: S) -> Option<Finding> {
        let (Self { views, reach, .. }, bias) =
            (self, (tolerance::FACE_BIAS * self.thickness) as f32);
        let (far, floor) = (reach.margin as f32 + self.blur, -reach.slop as f32);
        let apart = |normal, gap: f32| {
            Some(Finding::Clear(Separation { normal, gap: f64::from(gap - self.blur) }))
        };
        let (ours, our_clear) = views[0].faces(simd, views[1].own, floor)?;
        if ours.gap > far {
            return apart(self.face_normal(0, ours.which), ours.gap);
        }
        let (theirs, their_clear) = views[1].faces(simd, views[0].own, floor)?;
        let (side, face) = if theirs.gap > ours.gap + bias { (1, theirs) } else { (0, ours) };
        if face.gap > far {
            return apart(self.face_normal(side, face.which), face.gap);
        }
        let finding = match axes::edges(simd, views, face.gap + bias) {
            None => self.on_face(simd, side, face.which),
            Some(Best { gap, which }) => self.across_edges(simd, which, gap > far),
        }?;
        let axis = match finding {
            Finding::Clear(_) => return Some(finding),
            Finding::Point(Nearest { normal, gap, .. }) => Separation { normal, gap },
            Finding::Region { axis, .. } => axis,
        };
        let is_grazing = reach.slop > 0.0
            && (self.has_sharp_face(0, our_clear, axis.normal)
                || self.has_sharp_face(1, their_clear, axis.normal));
        Some(if is_grazing { Finding::Clear(axis) } else { finding })
    }

    /// From the first hull towards the second.
    #[inline(always)]
    fn face_normal(&self, side: usize, face: usize) -> DVec3 {
        let Side { hull, shape, .. } = self.sides[side];
        shape.axes * hull.planes()[face].normal * [1.0, -1.0][side]
    }

    /// Whether any of the `faces`, which are bits, is steep to `normal`.
    #[inline(always)]
    fn has_sharp_face(&self, side: usize, mut faces: u64, normal: DVec3) -> bool {
        let Side { hull, shape, .. } = self.sides[side];
        while faces != 0 {
            let face = &hull.planes()[faces.trailing_zeros() as usize];
            if shape.along_axes(normal).dot(face.normal).abs() < self.reach.sharp {
                return true;
            }
            faces &= faces - 1;
        }
        false
    }

    /// The foremost corner of a side along `direction`, and how many may touch.
    #[inline(always)]
    fn foremost<S: Simd>(&self, simd: S, side: usize, direction: DVec3) -> Option<(usize, u32)> {
        let local = self.sides[side].shape.along_axes(direction).as_vec3a();
        self.views[side].foremost(simd, local, self.reach.depth as f32 + self.blur)
    }

    #[inline(always)]
    fn on_face<S: Simd>(&self, simd: S, side: usize, index: usize) -> Option<Finding> {
        let (owner, normal) = (&self.sides[side], self.face_normal(side, index));
        let (face, sign) = (&owner.hull.planes()[index], [1.0, -1.0][side]);
        let (corner, count) = self.foremost(simd, 1 - side, normal * -sign)?;
        let corner = self.sides[1 - side].vertex(corner);
        let local = owner.shape.along_axes(corner - owner.position);
        let gap = face.normal.dot(local) - face.offset;
        if count > 1 {
            return Some(Finding::Region { axis: Separation { normal, gap }, is_on_face: true });
        }
        let aside = owner.hull.offset_from_rim(face, local - face.normal * gap).unwrap_or_default();
        let point = if side == 0 { corner - normal * gap } else { corner };
        self.is_in_line(aside, gap).then_some(Finding::Point(Nearest { point, normal, gap }))
    }

    #[inline(always)]
    fn across_edges<S: Simd>(&self, simd: S, edges: [usize; 2], is_far: bool) -> Option<Finding> {
        let edge = |side: usize| {
            let [from, to] = self.views[side].own.ends[edges[side]];
            Segment::between([
                self.sides[side].vertex(from as usize),
                self.sides[side].vertex(to as usize),
            ])
        };
        let (ours, theirs) = (edge(0), edge(1));
        let (across, centre) =
            (ours.run.cross(theirs.run), self.sides[0].world(self.sides[0].hull.bounds().centre));
        let normal = across * across.length_recip().copysign(across.dot(ours.start - centre));
        let axis @ Separation { gap, .. } =
            Separation { normal, gap: (theirs.start - ours.start).dot(normal) };
        if is_far {
            return Some(Finding::Clear(Separation { gap: gap - f64::from(self.blur), ..axis }));
        }
        let squares = ours.run.length_squared() * theirs.run.length_squared();
        let is_alongside = across.length_squared() < self.reach.alongside.powi(2) * squares;
        if is_alongside
            || self.foremost(simd, 0, normal)?.1 + self.foremost(simd, 1, -normal)?.1 > 4
        {
            return Some(Finding::Region { axis, is_on_face: false });
        }
        let [own, other] = ours.nearest_to(&theirs);
        let point = ours.at(own);
        self.is_in_line(theirs.at(other) - point - normal * gap, gap)
            .then_some(Finding::Point(Nearest { point, normal, gap }))
    }

    /// Whether points that are this far `aside` from a line along the normal may stand for a contact. Hulls
    /// that are apart may be nearest at a corner and an edge, which no axis tells.
    #[inline(always)]
    fn is_in_line(&self, aside: DVec3, gap: f64) -> bool {
        aside.length_squared() <= (gap.max(0.0) + tolerance::TOUCHING * self.thickness).powi(2)
    }
}
