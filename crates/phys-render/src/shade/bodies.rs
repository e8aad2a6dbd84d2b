//! The colours of bodies: their normals, their markings and their cuts.

use glam::{DVec2, DVec3, Vec3Swizzles};
use phys_world::SolidShape;

use super::{Shader, Spot, nearest};
use crate::{
    face,
    paint::to_light,
    raster::{Face, Piece},
    stage::{Body, Solid},
};

/// A box, a cylinder or a hull has dark edges this share of its thickness wide, which part it from its neighbours.
const RIM: f64 = 0.06;

/// The share of the light that those edges keep, and so do the patches that show a body's spin.
const DARK: f64 = 0.75;

/// A point this near a slice, as a share of its depth, is on the cut. It allows for `f32`.
const ON_CUT: f64 = 4e-6;

impl Shader<'_> {
    #[inline]
    pub(super) fn body(&self, body: &Body, spot: Spot) -> DVec3 {
        let (paint, offset) = (to_light(body.paint), spot.point - body.centre);
        let own = body.orientation.conjugate() * offset;
        let (normal, shade) = match body.solid {
            // A model comes here only if it is so small that it was drawn as a ball.
            Solid::Sphere | Solid::Model(_) => {
                (offset.normalize_or_zero(), self.patches(own, spot))
            }
            Solid::Capsule { half_length, .. } => {
                let outward = own - DVec3::Y * own.y.clamp(-half_length, half_length);
                (body.orientation * outward.normalize_or_zero(), self.patches(own, spot))
            }
            Solid::Cuboid { half_size } => {
                let face = (half_size - own.abs()).min_position();
                let is_rim = past_box_rim(half_size, own) < 0.0;
                let normal = DVec3::AXES[face] * own[face].signum();
                (body.orientation * normal, if is_rim { DARK } else { 1.0 })
            }
            Solid::Cylinder { half_length, radius } => {
                let half_size = DVec2::new(radius, half_length);
                let gaps = cylinder_gaps(half_size, own);
                let outward = if gaps.x < gaps.y { own.with_y(0.0) } else { DVec3::Y * own.y };
                let is_rim = past_cylinder_rim(half_size, own) < 0.0;
                let shade = if is_rim { DARK } else { self.patches(own, spot) };
                (body.orientation * outward.normalize_or_zero(), shade)
            }
        };
        if let Some(slice) = self.stage.slice
            && slice.proximity(spot.point).distance > -ON_CUT * spot.sight.length()
        {
            return paint * cut_shade(depth_in(body, own), spot);
        }
        let paint = match body.has_face {
            true => face::paint(own.normalize_or_zero()),
            false => paint * shade,
        };
        self.gloss(paint, spot, normal)
    }

    #[inline(never)]
    pub(super) fn piece(&self, piece: &Piece, spot: Spot) -> DVec3 {
        match piece {
            Piece::Part(part) => self.body(part, spot),
            Piece::Face(face) => {
                let normal = face.body.orientation * face.normal.normalize_or_zero();
                self.gloss(to_light(face.body.paint) * face_shade(face, spot), spot, normal)
            }
            Piece::Cut { paint, edges } => {
                let squares = edges.iter().map(|&[from, to]| {
                    from.lerp(to, nearest([from, to], spot.point)).distance_squared(spot.point)
                });
                to_light(*paint) * cut_shade(squares.fold(f64::INFINITY, f64::min).sqrt(), spot)
            }
        }
    }

    /// Four of a body's eight octants are darker, which shows how it lies.
    #[inline]
    fn patches(&self, own: DVec3, spot: Spot) -> f64 {
        if self.is_plain {
            return 1.0;
        }
        let sides = (own * (2.0 / spot.pixel)).clamp(DVec3::NEG_ONE, DVec3::ONE);
        0.5 * (1.0 + DARK + (1.0 - DARK) * sides.element_product())
    }
}

/// Whether a spot of a box or a cylinder is on its dark edges, or within a pixel of them.
#[inline(always)]
pub(super) fn is_near_rim(body: &Body, spot: impl FnOnce() -> Spot) -> bool {
    if !matches!(body.solid, Solid::Cuboid { .. } | Solid::Cylinder { .. }) {
        return false;
    }
    let spot = spot();
    let own = body.orientation.conjugate() * (spot.point - body.centre);
    match body.solid {
        Solid::Cuboid { half_size } => past_box_rim(half_size, own) < spot.pixel,
        Solid::Cylinder { half_length, radius } => {
            past_cylinder_rim(DVec2::new(radius, half_length), own) < spot.pixel
        }
        _ => false,
    }
}

fn rim(half_thickness: f64) -> f64 {
    2.0 * RIM * half_thickness
}

/// How far a point on a face of a box is from its dark edges.
#[inline]
fn past_box_rim(half_size: DVec3, own: DVec3) -> f64 {
    let gaps = half_size - own.abs();
    gaps.element_sum() - gaps.min_element() - gaps.max_element() - rim(half_size.min_element())
}

/// The same for a cylinder, whose `half_size` is its radius and half its length.
fn past_cylinder_rim(half_size: DVec2, own: DVec3) -> f64 {
    cylinder_gaps(half_size, own).max_element() - rim(half_size.min_element())
}

/// From a point in a cylinder to its side, and to its nearer end.
fn cylinder_gaps(half_size: DVec2, own: DVec3) -> DVec2 {
    half_size - DVec2::new(own.xz().length(), own.y.abs())
}

/// A small face of a hull has narrow edges, so that a hull with many is not all dark. A solid has none.
fn face_shade(&Face { ref body, shape, normal, corners }: &Face, spot: Spot) -> f64 {
    let (SolidShape::Hull(hull), Some(last)) = (shape, corners.last()) else { return 1.0 };
    let own = body.orientation.conjugate() * (spot.point - body.centre) + hull.bounds().centre;
    let mut from = hull.vertices()[*last as usize];
    let (mut to_edge, mut double_area, mut perimeter) = (f64::INFINITY, 0.0, 0.0);
    for &corner in corners {
        let to = hull.vertices()[corner as usize];
        let (length, swept) = (from.distance(to), (to - from).cross(own - from).dot(normal));
        to_edge = to_edge.min(swept / length);
        double_area += swept;
        perimeter += length;
        from = to;
    }
    let width = rim(hull.inner_radius().min(double_area / perimeter));
    // The share of a pixel that the dark strips on both sides of the edge cover.
    let covered = |side: f64| ((side - to_edge) / spot.pixel).clamp(-0.5, 0.5);
    1.0 - (1.0 - DARK) * (covered(width) - covered(-width))
}

/// How far a point of its frame is below the surface of `body`.
fn depth_in(body: &Body, own: DVec3) -> f64 {
    match body.solid {
        Solid::Sphere | Solid::Model(_) => body.radius - own.length(),
        Solid::Cuboid { half_size } => (half_size - own.abs()).min_element(),
        Solid::Capsule { half_length, radius } => {
            radius - own.with_y((own.y.abs() - half_length).max(0.0)).length()
        }
        Solid::Cylinder { half_length, radius } => {
            cylinder_gaps(DVec2::new(radius, half_length), own).min_element()
        }
    }
}

/// A cut is unlit, so that it has the legend's own colour. A dark outline parts it from its neighbours.
fn cut_shade(depth: f64, spot: Spot) -> f64 {
    0.4 + 0.6 * (depth / spot.pixel).clamp(0.0, 1.0)
}
