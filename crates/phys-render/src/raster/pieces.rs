//! Draws a hull or a compound piece by piece, from the geometry that its bodies share.

use std::ops::Range;

use glam::{DMat3, DVec2, DVec3, Vec3};
use phys_lanes::{Real, Simd, Vector, dispatch, f32x8, prelude::*};
use phys_world::{SolidShape, phys_collide::Outline};
use smallvec::SmallVec;

use super::{Band, Item, Kind, Layer};
use crate::{
    Rgb, cross_section,
    figure::{Convex, Drawable, Figure, splat},
    lens::Footprint,
    polyhedron,
    stage::{Body, Solid},
};

/// In rows. An edge of a cut that is this near a band may darken pixels in it.
const OUTLINE_REACH: f64 = 4.0;

/// What a sample sees of a hull or a compound.
pub(crate) enum Piece<'a> {
    Part(Body),
    Face(Face<'a>),
    /// The face that a slice cuts in a hull or a solid, with those of its edges that are near the band.
    Cut {
        paint: Rgb,
        edges: Vec<[DVec3; 2]>,
    },
}

/// A side of a hull, or a triangle of a solid.
pub(crate) struct Face<'a> {
    pub(crate) body: Body,
    pub(crate) shape: &'a SolidShape,
    /// In the shape's frame. It need not be a unit vector.
    pub(crate) normal: DVec3,
    /// Indices of the shape's vertices, anticlockwise.
    pub(crate) corners: &'a [u32],
}

/// The rays that pass between the edges of a cut. The slice gives them their depth.
struct Section {
    /// The ends of each, and the normal of the plane through them and the eye.
    edges: Vec<[Vec3; 3]>,
}

impl Convex for Section {
    /// By the winding number: the edges that cross a ray's row to one side of it, counted by their direction.
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, ray: Vector<f32x8<S>>) -> [f32x8<S>; 2] {
        let [zero, one] = [f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0)];
        let mut winding = zero;
        for &[from, to, normal] in &self.edges {
            let from_below = (ray.0[1] * from.z).if_below(one * from.y, one, zero);
            let to_below = (ray.0[1] * to.z).if_below(one * to.y, one, zero);
            let direction = to_below - from_below;
            winding += (direction * splat(simd, normal).dot(ray)).if_below(zero, direction, zero);
        }
        let enter = zero.if_below(winding.magnitude(), zero, zero.constant(f32::NAN));
        [enter, zero.constant(f32::INFINITY)]
    }
}

impl<'a> Layer<'a> {
    /// Draws a body or a part, which nearer things hide in all but these `rows` of the band.
    #[inline(never)]
    pub(super) fn draw_body(&self, band: &mut Band<'a>, body: &Body, rows: &Range<usize>) {
        let Some(footprint) = body.footprint(&self.lens) else { return };
        if usize::from(footprint.rows.end) <= rows.start || rows.end <= footprint.rows.start.into()
        {
            return;
        }
        let figure = body.figure(&self.lens);
        let (Figure::Pieces, Solid::Model(index)) = (&figure, body.solid) else {
            return self.draw_piece(band, &footprint, &figure, Piece::Part(*body));
        };
        let model = &self.stage.models[index];
        if let Some(outline) = polyhedron(&model.shape) {
            // Rounding lets a few rays in between a cut and the faces round it. The far faces stop those.
            let is_cut = self.draw_cut(band, body, &model.shape, outline, &footprint);
            self.draw_faces(band, body, &model.shape, outline, rows, is_cut);
        }
        for part in &model.parts {
            self.draw_body(band, &body.carry(part), rows);
        }
    }

    fn draw_faces(
        &self,
        band: &mut Band<'a>,
        body: &Body,
        shape: &'a SolidShape,
        outline: &'a Outline,
        rows: &Range<usize>,
        with_far_faces: bool,
    ) {
        let lens = &self.lens;
        let origin = body.origin(shape);
        let axes = DMat3::from_quat(body.orientation);
        let eye = axes.transpose() * (lens.eye - origin);
        let [x, y, z] = [0, 1, 2].map(|axis| lens.direction(axes.col(axis)) / lens.unit);
        let (turn, shift) = (DMat3::from_cols(x, y, z), lens.local(origin));
        let points: SmallVec<[DVec3; 32]> =
            outline.vertices.iter().map(|&vertex| shift + turn * vertex).collect();
        let limits = self.slopes_of(rows, 0.0);
        let mut draw = |normal: DVec3, corners: &'a [u32]| {
            let point = |corner: usize| points[corners[corner] as usize];
            if !with_far_faces && normal.dot(eye - outline.vertices[corners[0] as usize]) <= 0.0 {
                return;
            }
            for corner in 2..corners.len() {
                let triangle = [point(0), point(corner - 1), point(corner)];
                if !misses(&triangle, limits)
                    && let Some(footprint) = lens.footprint(&triangle, 0.0)
                {
                    let face = Piece::Face(Face { body: *body, shape, normal, corners });
                    self.draw_piece(band, &footprint, &Figure::polygon(&triangle), face);
                }
            }
        };
        if let SolidShape::Hull(hull) = shape {
            return hull.faces().for_each(|(normal, corners)| draw(normal, corners));
        }
        for corners in &outline.triangles {
            let [a, b, c] = corners.map(|index| outline.vertices[index as usize]);
            draw((b - a).cross(c - a), corners);
        }
    }

    /// Says whether the band has any of it.
    fn draw_cut(
        &self,
        band: &mut Band<'a>,
        body: &Body,
        shape: &SolidShape,
        outline: &Outline,
        footprint: &Footprint,
    ) -> bool {
        let slice =
            self.stage.slice.filter(|slice| slice.proximity(body.centre).distance > -body.radius);
        let Some(slice) = slice else { return false };
        let placed = shape.at(body.origin(shape), body.orientation);
        let mut edges = cross_section(outline, body.radius, |own| placed.world(own), &slice);
        let local = |edge: &[DVec3; 2]| edge.map(|end| self.lens.local(end));
        let limits = self.slopes_of(&band.rows, OUTLINE_REACH);
        edges.retain(|edge| !misses(&local(edge), limits));
        if edges.is_empty() {
            return false;
        }
        let seen = edges.iter().map(local).map(|[from, to]| [from, to, from.cross(to)]);
        let section = Section { edges: seen.map(|edge| edge.map(|own| own.as_vec3())).collect() };
        self.draw_piece(band, footprint, &section, Piece::Cut { paint: body.paint, edges });
        true
    }

    fn draw_piece(
        &self,
        band: &mut Band<'a>,
        footprint: &Footprint,
        figure: &impl Convex,
        piece: Piece<'a>,
    ) {
        let item = Item::new(Kind::Piece, band.pieces.len());
        dispatch!(phys_lanes::level(), simd => {
            if let Some(patch) = self.patch(simd, band, item, footprint) {
                self.fill(simd, band, &patch, figure);
                band.pieces.push(piece);
            }
        });
    }

    /// The y of the rays along the top and the bottom of `rows`, with a `margin` of more rows.
    fn slopes_of(&self, rows: &Range<usize>, margin: f64) -> [f64; 2] {
        [rows.start as f64 - margin, rows.end as f64 + margin]
            .map(|row| self.lens.slope(DVec2::splat(row)).y)
    }
}

/// Whether `points` are all above the rays of some rows, or all below them. They may be behind the eye.
fn misses(points: &[DVec3], [top, bottom]: [f64; 2]) -> bool {
    let is_above = |point: &DVec3| point.y < (top * point.z).min(bottom * point.z);
    let is_below = |point: &DVec3| point.y > (top * point.z).max(bottom * point.z);
    points.iter().all(is_above) || points.iter().all(is_below)
}
