//! Gives a point of a thing its colour, in linear light.

mod bodies;

use glam::{DVec2, DVec3};

use crate::{
    Camera, hair,
    lens::Lens,
    paint::to_light,
    raster::{Item, Kind, Piece},
    stage::{Facet, Stage, Strand, Wall},
    sun::Sun,
};

pub(crate) const SKY: DVec3 = DVec3::new(0.86, 0.89, 0.93);
const WALL: DVec3 = DVec3::new(0.66, 0.67, 0.69);
const MESH: DVec3 = DVec3::new(0.36, 0.46, 0.33);
const LINK: DVec3 = DVec3::splat(0.08);

const AMBIENT: f64 = 0.42;

/// The share of the sun that still reaches a shadow.
const SCATTERED: f64 = 0.2;

pub(crate) struct Shader<'a> {
    stage: &'a Stage,
    lens: Lens,
    up: DVec3,
    sun: Sun,
    /// How many tiles of a wall there are to the metre.
    tiles: f64,
    /// Whether colour shows a quantity, which patches would confuse.
    is_plain: bool,
}

/// What a pixel, or a part of one, sees of a thing.
#[derive(Clone, Copy)]
struct Spot {
    point: DVec3,
    /// From the eye to the point.
    sight: DVec3,
    /// The side of a pixel there, in metres.
    pixel: f64,
}

impl<'a> Shader<'a> {
    pub(crate) fn new(stage: &'a Stage, camera: &Camera, lens: &Lens, is_plain: bool) -> Self {
        let tiles = 10_f64.powf(-(lens.unit / 15.0).log10().round());
        Self {
            stage,
            lens: *lens,
            up: camera.up,
            sun: Sun::new(stage, camera, lens),
            tiles,
            is_plain,
        }
    }

    /// Whether the colour of `item` may change sharply within a pixel of this place. Elsewhere one
    /// colour serves all of a pixel's samples.
    #[inline(always)]
    pub(crate) fn has_edge_near(
        &self,
        item: Item,
        pieces: &[Piece],
        place: DVec2,
        depth: f64,
    ) -> bool {
        let body = match item.kind() {
            Kind::Body => &self.stage.bodies[item.index()],
            Kind::Piece => match &pieces[item.index()] {
                Piece::Part(part) => part,
                _ => return false,
            },
            _ => return false,
        };
        body.has_face || bodies::is_near_rim(body, || self.spot(place, depth))
    }

    /// Of `item`, where it is at `depth` behind `place`. The `pieces` are those of its band.
    #[inline]
    pub(crate) fn colour(&self, item: Item, pieces: &[Piece], place: DVec2, depth: f64) -> DVec3 {
        let (stage, index, spot) = (self.stage, item.index(), self.spot(place, depth));
        match item.kind() {
            Kind::Body => self.body(&stage.bodies[index], spot),
            Kind::Facet => self.facet(&stage.facets[index], spot),
            Kind::Rope => self.rope(&stage.ropes[index], spot),
            Kind::Hair => self.hair(&stage.hairs[index], spot),
            Kind::Link => LINK,
            Kind::Wall => self.wall(&stage.walls[index], spot),
            Kind::Mesh => self.triangle(stage.triangles[index], spot),
            Kind::Piece => self.piece(&pieces[index], spot),
            Kind::Sky => SKY,
        }
    }

    #[inline(always)]
    fn spot(&self, place: DVec2, depth: f64) -> Spot {
        let sight = self.lens.ray(place) * depth;
        let pixel = 2.0 * self.lens.spacing * self.lens.unit * depth;
        Spot { point: self.lens.eye + sight, sight, pixel }
    }

    #[inline(always)]
    fn wall(&self, wall: &Wall, spot: Spot) -> DVec3 {
        let (steepness, pixel) = (spot.sight.dot(wall.normal).abs(), spot.pixel * self.tiles);
        let on_axes =
            |vector: DVec3| DVec2::new(vector.dot(wall.axes[0]), vector.dot(wall.axes[1]));
        // A square wave along each axis, with its edges blurred over the tiles that a pixel covers.
        let pairs = on_axes(spot.point) * (0.5 * self.tiles) - 0.25;
        let from_edge = 2.0 * ((pairs - pairs.as_i64vec2().as_dvec2()).abs() - 0.5).abs() - 0.5;
        let blur = 0.5 * pixel * (steepness + on_axes(spot.sight).abs());
        let waves = (from_edge * steepness / blur).max(DVec2::NEG_ONE).min(DVec2::ONE);
        // Far tiles are smaller than a pixel, so they fade.
        let contrast = 0.04 / (1.0 + (pixel * 24.0).powi(4));
        WALL * ((1.0 + contrast * waves.element_product()) * self.light(spot, wall.normal))
    }

    fn triangle(&self, [a, b, c]: [DVec3; 3], spot: Spot) -> DVec3 {
        let normal = (b - a).cross(c - a).normalize_or_zero();
        MESH * self.light(spot, normal * -normal.dot(spot.sight).signum())
    }

    fn facet(&self, Facet { corners, normals, paints }: &Facet, spot: Spot) -> DVec3 {
        let flat = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        let [a, b, c] = [corners[0] - spot.point, corners[1] - spot.point, corners[2] - spot.point];
        let areas = DVec3::new(b.cross(c).dot(flat), c.cross(a).dot(flat), a.cross(b).dot(flat));
        let weights = areas.abs() / areas.abs().element_sum();
        let mix = |[a, b, c]: [DVec3; 3]| a * weights.x + b * weights.y + c * weights.z;
        let normal = mix(normals.map(|normal| normal.as_dvec3())).normalize_or_zero();
        // Cloth scatters more light at a glancing angle, which shows its folds.
        let sheen = 0.12 * (1.0 - normal.dot(spot.sight.normalize()).abs()).powi(3);
        self.gloss(mix(paints.map(to_light)) + sheen, spot, normal * -flat.dot(spot.sight).signum())
    }

    fn rope(&self, rope: &Strand, spot: Spot) -> DVec3 {
        let (share, paint) = along(rope, spot);
        let normal = (spot.point - rope.ends[0].lerp(rope.ends[1], share)).normalize_or_zero();
        paint * self.light(spot, normal)
    }

    fn hair(&self, hair: &Strand, spot: Spot) -> DVec3 {
        let (share, paint) = along(hair, spot);
        let tangent = hair.tangents[0].lerp(hair.tangents[1], share as f32).normalize_or_zero();
        let towards = [self.sun.direction, -spot.sight.normalize()];
        let light = self.sun.share(spot.point, self.sun.direction);
        hair::colour(paint, tangent.as_dvec3(), hair.tone.into(), towards, light)
    }

    #[inline]
    fn gloss(&self, paint: DVec3, spot: Spot, normal: DVec3) -> DVec3 {
        let halfway = self.sun.direction * spot.sight.length() - spot.sight;
        let square = normal.dot(halfway).max(0.0).powi(2) / halfway.length_squared();
        (paint + 0.35 * square.powi(24)) * self.light(spot, normal)
    }

    /// What a surface gets from the sky and the sun.
    #[inline(always)]
    fn light(&self, spot: Spot, normal: DVec3) -> f64 {
        let sky = AMBIENT * (0.8 + 0.35 * normal.dot(self.up));
        let facing = normal.dot(self.sun.direction);
        if facing <= 0.0 {
            return sky;
        }
        let share = SCATTERED + (1.0 - SCATTERED) * self.sun.share(spot.point, normal);
        sky + share * facing * (1.1 - AMBIENT)
    }
}

/// The share of the way along `strand` that a spot is at, and the paint there.
fn along(strand: &Strand, spot: Spot) -> (f64, DVec3) {
    let (share, [first, second]) = (nearest(strand.ends, spot.point), strand.paints.map(to_light));
    (share, first.lerp(second, share))
}

/// The share of the way along a segment at which it is nearest to `point`.
#[inline]
fn nearest([from, to]: [DVec3; 2], point: DVec3) -> f64 {
    let share = (point - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
    share.clamp(0.0, 1.0)
}
