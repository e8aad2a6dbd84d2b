//! A hull or a cylinder, and anything else.
//!
//! The nearest points of the two give the normal. The patches that face each other along it give the rest of the points.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DVec3;
use phys_core::tolerance;

use super::{
    Contact, Manifold, Separation,
    clip::Clipper,
    hull_hull::{self, Finding, Reach},
    patch::{LEAN, Patches, rim},
    round::RIM_SHARE,
};
use crate::{
    Plane, Triangle,
    convex::{self, Convex, Core, Effort, Nearest, Polytope},
};

/// The error in the gap of a curved rim, as a share of that gap.
const PRECISION: f64 = 1e-4;

/// Corners within this share of the margin of the foremost may touch with it.
const DEPTH: f64 = 0.25;

/// Only a face with a greater cosine may take the place of the nearest points' normal.
const NEARLY_NORMAL: f64 = 0.99;

/// Edges with a smaller sine between them may come to lie along each other.
const ALONGSIDE: f64 = 0.3;

/// An edge is sharp enough to catch on if its faces have a smaller cosine. For a body in front of
/// a triangle, it must be nearly square to that.
const SHARP: f64 = 0.7;
const SQUARE: f64 = 0.3;

/// Room to work in.
#[derive(Clone, Debug, Default)]
pub(super) struct Workspace {
    polytope: Polytope,
    patches: [Patches; 2],
    clipper: Clipper,
}

/// A piece and the body, seen from the body's centre.
struct Pair<'a> {
    shapes: [Convex<'a>; 2],
    origin: DVec3,
    thickness: f64,
    /// Where its contacts start in the manifold.
    known: usize,
}

pub(super) fn with_convex(manifold: &mut Manifold, piece: &Convex, body: &Convex) -> Separation {
    let Manifold { margin, slop, .. } = *manifold;
    let reach = Reach { margin, depth: DEPTH * margin, slop, sharp: SHARP, alongside: ALONGSIDE };
    match hull_hull::find(piece, body, &reach) {
        Some(Finding::Clear(separation)) => separation,
        Some(Finding::Point(Nearest { point, normal, gap })) => {
            manifold.add(point, normal, gap);
            Separation { normal, gap }
        }
        Some(Finding::Region { axis, is_on_face }) => {
            Pair::new(manifold, piece, body).find_along(manifold, axis, is_on_face)
        }
        None => Pair::new(manifold, piece, body).find(manifold),
    }
}

pub(super) fn with_triangle(
    manifold: &mut Manifold,
    triangle: &Triangle,
    body: &Convex,
) -> Separation {
    let pair = Pair::new(manifold, &Convex::triangle(triangle), body);
    let normal = triangle.facing(pair.origin);
    let flat = Separation { normal, gap: pair.shapes[0].gap_along(&pair.shapes[1], normal) };
    if flat.gap > manifold.margin {
        return flat;
    }
    // A body that is wholly in front of the triangle can meet only its face.
    if flat.gap <= -manifold.slop.max(tolerance::FACE_BIAS * pair.thickness) {
        return pair.find(manifold);
    }
    pair.over_face(manifold, normal);
    pair.drop_if_grazing(manifold, SQUARE);
    flat
}

/// Adds the contacts of the part of the body that lies over the triangle, along its normal.
pub(super) fn over_face(manifold: &mut Manifold, triangle: &Triangle, body: &Convex) {
    let pair = Pair::new(manifold, &Convex::triangle(triangle), body);
    pair.over_face(manifold, triangle.facing(pair.origin));
}

pub(super) fn with_plane(manifold: &mut Manifold, plane: &Plane, body: &Convex) -> Separation {
    let (normal, height) = (plane.normal(), plane.proximity(body.position).distance);
    let (origin, body) = (body.position, body.seen_from(body.position));
    let lowest = body.support(-normal);
    let (gap, margin, lean) = (height + lowest.dot(normal), manifold.margin, manifold.lean);
    let mut add = |corner: DVec3| {
        let rise = height + corner.dot(normal);
        manifold.add(origin + corner - normal * rise, normal, rise);
    };
    match body.core {
        _ if gap > margin => {}
        Core::Hull(hull) => {
            let floor = (height - margin).next_down();
            hull.for_each_beyond(body.along_axes(-normal), floor, |corner| add(body.world(corner)));
        }
        _ => {
            let (end, axis) = (rim(&body, -normal, lean), body.axes.y_axis);
            let far_end = end[0] - axis * (2.0 * end[0].dot(axis));
            end.into_iter().chain([far_end]).for_each(add);
        }
    }
    Separation { normal, gap }
}

impl<'a> Pair<'a> {
    #[inline]
    fn new(manifold: &Manifold, piece: &Convex<'a>, body: &Convex<'a>) -> Self {
        let origin = body.bounds().centre;
        Self {
            shapes: [piece.seen_from(origin), body.seen_from(origin)],
            origin,
            thickness: piece.thickness().min(body.thickness()),
            known: manifold.contacts.len(),
        }
    }

    fn find(&self, manifold: &mut Manifold) -> Separation {
        let [piece, body] = &self.shapes;
        let effort = Effort { margin: manifold.margin, precision: PRECISION };
        let mut nearest = convex::nearest(piece, body, effort, &mut manifold.workspace.polytope);
        if nearest.gap > manifold.margin {
            return Separation { normal: nearest.normal, gap: nearest.gap };
        }
        self.find_patches(manifold, nearest.normal);
        let found = nearest.normal;
        let is_on_face = self.snap_to_face(manifold, &mut nearest);
        let Nearest { point, normal, gap } = nearest;
        self.clip(manifold, normal);
        let is_past_rim =
            manifold.contacts.len() == self.known && found.dot(normal) < 1.0 - tolerance::ROUNDING;
        if !is_on_face || is_past_rim {
            self.add_ridges(manifold, normal, is_on_face);
        }
        if !self.has_reached(manifold, gap, PRECISION * gap.abs()) {
            manifold.add(self.origin + point, normal, gap);
        }
        self.drop_if_grazing(manifold, SHARP);
        Separation { normal, gap }
    }

    /// [`Self::find`], once the best `axis` is known.
    fn find_along(
        &self,
        manifold: &mut Manifold,
        axis: Separation,
        is_on_face: bool,
    ) -> Separation {
        self.over_face(manifold, axis.normal);
        if !is_on_face {
            self.add_ridges(manifold, axis.normal, false);
        }
        // The corner that set the gap of a face may lie beyond its rim.
        if self.has_reached(
            manifold,
            axis.gap,
            axis.gap.max(0.0) + tolerance::FACE_BIAS * self.thickness,
        ) {
            return axis;
        }
        manifold.contacts.truncate(self.known);
        self.find(manifold)
    }

    /// Whether any contact is within `slack` of being as deep as `gap`.
    fn has_reached(&self, manifold: &Manifold, gap: f64, slack: f64) -> bool {
        let mut slack = slack + tolerance::SOLID_IMPACT_GAP * self.thickness;
        if manifold.lean.is_some()
            && manifold.workspace.patches.iter().any(|own| own.first().is_disc)
        {
            slack += LEAN * self.thickness;
        }
        manifold.contacts[self.known..].iter().any(|own| own.gap <= gap + slack)
    }

    fn over_face(&self, manifold: &mut Manifold, normal: DVec3) {
        self.find_patches(manifold, normal);
        self.clip(manifold, normal);
    }

    fn find_patches(&self, manifold: &mut Manifold, normal: DVec3) {
        for (side, direction) in [normal, -normal].into_iter().enumerate() {
            let patches = &mut manifold.workspace.patches[side];
            patches.find(&self.shapes[side], direction, DEPTH * manifold.margin, manifold.lean);
        }
    }

    /// Takes the normal of a face, if that parts the two nearly as well. So a flat contact has one normal
    /// from step to step, and a rim is flat to a round body that barely dips below the face.
    fn snap_to_face(&self, manifold: &mut Manifold, nearest: &mut Nearest) -> bool {
        let [piece, body] = &self.shapes;
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let face = manifold.workspace.patches[side].first().normal * sign;
            let (cosine, radius) = (face.dot(nearest.normal), self.shapes[1 - side].radius());
            let dip = if radius > 0.0 { RIM_SHARE * manifold.slop } else { 0.0 };
            let bias = dip.max(tolerance::FACE_BIAS * self.thickness);
            let is_same = cosine >= 1.0 - tolerance::ROUNDING;
            if is_same || cosine > NEARLY_NORMAL && piece.gap_along(body, face) > nearest.gap - bias
            {
                if !is_same {
                    let (other, towards) = (&self.shapes[1 - side], -sign * face);
                    let own = if side == 0 { nearest.reversed() } else { *nearest };
                    let point = roll(other, own, towards);
                    nearest.point = if side == 0 { point - face * nearest.gap } else { point };
                    self.find_patches(manifold, face);
                }
                nearest.normal = face;
                return true;
            }
        }
        false
    }

    /// Adds the corners of the region where the two lie flat on each other, or may soon.
    fn clip(&self, manifold: &mut Manifold, normal: DVec3) {
        let Manifold { workspace: Workspace { patches, clipper, .. }, contacts, margin, .. } =
            manifold;
        let cosines =
            [patches[0].first().normal.dot(normal), -patches[1].first().normal.dot(normal)];
        if cosines[0].max(cosines[1]) <= tolerance::NEARLY_FLAT {
            return;
        }
        // Only a disc that is the reference stays round.
        let rank = |side: usize| {
            let radius =
                if patches[side].first().is_disc { self.shapes[side].radius() } else { 0.0 };
            (radius, cosines[side])
        };
        let side = usize::from(rank(1) > rank(0));
        let direction = if side == 0 { normal } else { -normal };
        clipper.clip([&patches[side], &patches[1 - side]], direction, &mut |point, gap| {
            if gap <= *margin {
                let on_piece = if side == 0 { point } else { point - normal * gap };
                self.add_once(contacts, on_piece, normal, gap);
            }
        });
    }

    /// Adds the ends of the stretch along which two edges or round sides lie beside each other. If
    /// the edge `is_flat`, a round side touches the plane through it.
    fn add_ridges(&self, manifold: &mut Manifold, normal: DVec3, is_flat: bool) {
        // The stretch is cut square to a cylinder, whose side ends there.
        let side = usize::from(self.shapes[1].cylinder().is_some());
        let direction = if side == 0 { normal } else { -normal };
        let ridge = |side: usize, direction| {
            manifold.workspace.patches[side].ridge(&self.shapes[side], direction)
        };
        let Some(((ours, radius), (theirs, other_radius))) =
            ridge(side, direction).zip(ridge(1 - side, -direction))
        else {
            return;
        };
        let sine = if self.shapes[1 - side].cylinder().is_some() {
            tolerance::SEAM_SLOPE
        } else {
            ALONGSIDE
        };
        let square = ours.run.length_squared();
        if ours.run.cross(theirs.run).length_squared()
            >= sine * sine * square * theirs.run.length_squared()
        {
            return;
        }
        let level = |point: DVec3| (point - ours.start).dot(ours.run) / square;
        let beside =
            theirs.cut(theirs.cut(0.0..1.0, |point| -level(point)), |point| level(point) - 1.0);
        for end in [beside.start, beside.end]
            .map(|share| theirs.at(share))
            .into_iter()
            .filter(|_| !beside.is_empty())
        {
            let (point, radii) = (ours.at(level(end)), radius + other_radius);
            let (offset, height) = (end - point, (end - point).dot(direction));
            let aside = offset - direction * height;
            let is_level =
                is_flat && aside.length_squared() <= 4.0 * RIM_SHARE * manifold.slop * radii;
            let (direction, gap) = if is_level {
                (direction, height - radii)
            } else if radii > 0.0 {
                (offset.normalize(), offset.length() - radii)
            } else {
                // Sharp edges part as fast as they move aside.
                (direction, height + aside.length())
            };
            let point =
                if is_level && radius == 0.0 { point + aside } else { point + direction * radius };
            let (point, normal) =
                if side == 0 { (point, direction) } else { (point + direction * gap, -direction) };
            if gap <= manifold.margin && (radii == 0.0 || height > 0.5 * radii) {
                self.add_once(&mut manifold.contacts, point, normal, gap);
            }
        }
    }

    #[inline]
    fn add_once(&self, contacts: &mut Vec<Contact>, point: DVec3, normal: DVec3, gap: f64) {
        let (point, apart) = (self.origin + point, tolerance::TOUCHING * self.thickness);
        if contacts[self.known..]
            .iter()
            .all(|own| own.point.distance_squared(point) > apart * apart)
        {
            contacts.push(Contact { point, normal, gap, ..Contact::default() });
        }
    }

    /// Drops the contacts if one shape reaches only the edge of the other, as a body that has sunk
    /// into one tile does with the next. That is so if a face there, which has less than this `cosine` with the
    /// normal, would part the two but for the slop.
    fn drop_if_grazing(&self, manifold: &mut Manifold, cosine: f64) {
        let (own, slop) = (&manifold.contacts[self.known..], manifold.slop);
        let deepest = own.iter().min_by(|a, b| a.gap.total_cmp(&b.gap));
        let Some(&Contact { point, normal, gap, .. }) =
            deepest.filter(|own| slop > 0.0 && own.gap <= manifold.margin)
        else {
            return;
        };
        let sides = [(point, normal), (point + normal * gap, -normal)];
        let is_grazing = sides.into_iter().enumerate().any(|(side, (point, outwards))| {
            let (shape, other) = (&self.shapes[side], &self.shapes[1 - side]);
            any_face_at(shape, point - self.origin, 2.0 * slop, |face| {
                face.dot(outwards).abs() < cosine && shape.gap_along(other, face) > -slop
            })
        });
        if is_grazing {
            manifold.contacts.truncate(self.known);
        }
    }
}

/// Where a round shape touches once its normal has turned `towards`: further round, under its axis.
fn roll(shape: &Convex, Nearest { point, normal, .. }: Nearest, towards: DVec3) -> DVec3 {
    if shape.cylinder().is_some() && shape.axes.y_axis.dot(towards).abs() < FRAC_1_SQRT_2 {
        return shape.on_side_near(point, towards, 0.0);
    }
    point + (towards - normal) * shape.rounding()
}

/// Whether `is_sought` accepts the normal of any face whose plane is within `reach` of `point`.
fn any_face_at(
    shape: &Convex,
    point: DVec3,
    reach: f64,
    is_sought: impl Fn(DVec3) -> bool,
) -> bool {
    let (point, mut is_found) = (shape.along_axes(point - shape.position), false);
    let mut ask = |normal: DVec3| is_found = is_found || is_sought(shape.axes * normal);
    match shape.core {
        Core::Hull(hull) => hull.for_each_face_behind(point, -reach, |face| ask(face.normal)),
        Core::Primitive(own) if own.rounding == 0.0 => {
            let radial = point.with_y(0.0).normalize_or(DVec3::X);
            let round = [radial, DVec3::Y];
            let axes = if own.is_cylinder { &round[..] } else { &DVec3::AXES[..] };
            for (axis, half) in axes.iter().zip(own.core.to_array()) {
                if axis.dot(point).abs() > half - reach {
                    ask(axis * axis.dot(point).signum());
                }
            }
        }
        _ => {}
    }
    is_found
}
