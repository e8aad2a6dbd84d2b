//! The manifold of two convex shapes, from their normal and the patches that face each other along it.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DVec3;
use phys_core::tolerance;

use super::{
    clip::Clipper,
    graze::{SHARP, is_grazing},
    patch::{LEAN, Patches},
    ridges::{self, Level},
};
use crate::{
    contact::{Contact, Manifold, Separation, deepest, round::RIM_SHARE},
    convex::{self, Convex, Effort, Nearest, Polytope},
};

/// The error in the gap of a curved rim, as a share of that gap.
const PRECISION: f64 = 1e-4;

/// Corners within this share of the margin of the foremost may touch with it.
pub(super) const DEPTH: f64 = 0.25;

/// The end of a cylinder is the way out of an overlap of less than this share of the thickness, that lies
/// so many times its depth within the rim.
const SHALLOW: f64 = 0.02;
const INSET: f64 = 10.0;

/// Only a face with a greater cosine may take the place of the nearest points' normal.
const NEARLY_NORMAL: f64 = 0.99;

/// Room to work in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Workspace {
    polytope: Polytope,
    patches: [Patches; 2],
    clipper: Clipper,
}

/// A piece and the body, seen from the body's centre.
pub(super) struct Pair<'a> {
    pub(super) shapes: [Convex<'a>; 2],
    pub(super) origin: DVec3,
    pub(super) thickness: f64,
    /// Where its contacts start in the manifold.
    known: usize,
}

impl<'a> Pair<'a> {
    #[inline]
    pub(super) fn new(manifold: &Manifold, piece: &Convex<'a>, body: &Convex<'a>) -> Self {
        let origin = body.bounds().centre;
        Self {
            shapes: [piece.seen_from(origin), body.seen_from(origin)],
            origin,
            thickness: piece.thickness().min(body.thickness()),
            known: manifold.contacts.len(),
        }
    }

    pub(super) fn find(&self, manifold: &mut Manifold) -> Separation {
        self.on_end(manifold).unwrap_or_else(|| self.search(manifold))
    }

    /// A cylinder that stands on its end has a face for its normal. A search would go round and round its rim.
    fn on_end(&self, manifold: &mut Manifold) -> Option<Separation> {
        let [piece, body] = &self.shapes;
        let along = |normal| Separation { normal, gap: piece.gap_along(body, normal) };
        let better = |a: Separation, b: Separation| if b.gap > a.gap { b } else { a };
        let ends =
            self.shapes.iter().filter(|own| own.cylinder().is_some()).map(|own| own.axes.y_axis);
        let end = ends
            .map(|axis| along(axis * -axis.dot(piece.bounds().centre).signum()))
            .reduce(better)?;
        if end.gap > manifold.margin {
            return Some(end);
        }
        if end.gap < -SHALLOW * piece.bounds().radius.max(body.bounds().radius) {
            return None;
        }
        self.find_patches(manifold, end.normal);
        let [ours, theirs] = manifold.workspace.patches.each_ref().map(|own| own.first().normal);
        let faces = [ours, -theirs].into_iter().filter(|own| own.dot(end.normal) > NEARLY_NORMAL);
        let face =
            faces.map(along).reduce(better).filter(|own| own.gap > -SHALLOW * self.thickness)?;
        self.over_face(manifold, face.normal);
        let is_sure = face.gap >= -manifold.slop || self.is_within_rims(manifold, face);
        if !(is_sure && self.has_reached(manifold, face.gap, 0.0)) {
            manifold.contacts.truncate(self.known);
            return None;
        }
        self.drop_if_grazing(manifold, SHARP);
        Some(face)
    }

    /// Whether the overlap over `face` lies so far within each rim that the side is no shorter way out.
    fn is_within_rims(&self, manifold: &Manifold, face: Separation) -> bool {
        let sunk = manifold.contacts[self.known..].iter().filter(|own| own.gap < 0.0);
        let middle =
            sunk.clone().map(|own| own.point - self.origin).sum::<DVec3>() / sunk.count() as f64;
        self.shapes.iter().all(|shape| {
            let radial = shape.along_axes(middle - shape.position).with_y(0.0).length();
            shape.cylinder().is_none_or(|[radius, _]| radial < radius + INSET * face.gap)
        })
    }

    fn search(&self, manifold: &mut Manifold) -> Separation {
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
            self.add_ridges(manifold, found, is_on_face.then_some(normal));
        }
        let slack =
            PRECISION * gap.abs() + if is_past_rim { RIM_SHARE * manifold.slop } else { 0.0 };
        if !self.has_reached(manifold, gap, slack) {
            self.add_once(&mut manifold.contacts, point, normal, gap);
        }
        self.drop_if_grazing(manifold, SHARP);
        Separation { normal, gap }
    }

    /// [`Self::find`], once the best `axis` is known.
    pub(super) fn find_along(
        &self,
        manifold: &mut Manifold,
        axis: Separation,
        is_on_face: bool,
    ) -> Separation {
        self.over_face(manifold, axis.normal);
        if !is_on_face {
            self.add_ridges(manifold, axis.normal, None);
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

    pub(super) fn over_face(&self, manifold: &mut Manifold, normal: DVec3) {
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

    /// Adds the ends of the stretch along which two edges or round sides lie beside each other, across `normal`.
    /// With a `face`, a round side that barely dips below it touches its plane.
    fn add_ridges(&self, manifold: &mut Manifold, normal: DVec3, face: Option<DVec3>) {
        let Manifold { workspace, contacts, margin, slop, .. } = manifold;
        let level = face.map(|normal| Level { normal, dip: 2.0 * RIM_SHARE * *slop });
        let ends = ridges::ends(&self.shapes, &workspace.patches, normal, level);
        for Nearest { point, normal, gap } in
            ends.into_iter().flatten().filter(|end| end.gap <= *margin)
        {
            self.add_once(contacts, point, normal, gap);
        }
    }

    /// Of two contacts at one point it keeps the deeper.
    #[inline]
    fn add_once(&self, contacts: &mut Vec<Contact>, point: DVec3, normal: DVec3, gap: f64) {
        let (point, apart) = (self.origin + point, tolerance::TOUCHING * self.thickness);
        let contact = Contact { point, normal, gap, ..Contact::default() };
        let is_twin = |own: &&mut Contact| own.point.distance_squared(point) <= apart * apart;
        match contacts[self.known..].iter_mut().find(is_twin) {
            Some(twin) if gap < twin.gap - tolerance::SOLID_IMPACT_GAP * self.thickness => {
                *twin = contact
            }
            Some(_) => {}
            None => contacts.push(contact),
        }
    }

    pub(super) fn drop_if_grazing(&self, manifold: &mut Manifold, cosine: f64) {
        let own = deepest(&manifold.contacts[self.known..]);
        let seen = own.map(|&Contact { point, normal, gap, .. }| Nearest {
            point: point - self.origin,
            normal,
            gap,
        });
        if seen.is_some_and(|own| is_grazing(&self.shapes, own, manifold.slop, cosine)) {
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
