//! Finds the nearest thing behind each sample, a band of rows at a time.
//!
//! Things are drawn from front to back, so most of what is hidden is dropped after a comparison.

mod pieces;

use std::ops::Range;

use glam::{DVec2, Vec3};
use phys_lanes::{LANES, Real, Simd, Vector, dispatch, f32x8, prelude::*, u32x8};
use rayon::prelude::*;

pub(crate) use self::pieces::{Face, Piece};
use crate::{
    figure::{Convex, Drawable, Figure, Segment, splat},
    lens::{Footprint, Lens},
    stage::Stage,
};

/// A band of a large picture still fits in a core's cache.
pub(crate) const BAND_ROWS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Body,
    Facet,
    Rope,
    Hair,
    Link,
    Wall,
    Mesh,
    /// Of a hull or a compound. Its index is in the list of a band, not of the stage.
    Piece,
    Sky,
}

/// A kind of thing in the top four bits, and its index in the stage's list of those.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Item(u32);

impl Item {
    pub(crate) const SKY: Self = Self::new(Kind::Sky, 0);
    const INDEX_BITS: u32 = 28;

    const fn new(kind: Kind, index: usize) -> Self {
        Self((kind as u32) << Self::INDEX_BITS | index as u32)
    }

    #[inline]
    pub(crate) fn kind(self) -> Kind {
        match self.0 >> Self::INDEX_BITS {
            0 => Kind::Body,
            1 => Kind::Facet,
            2 => Kind::Rope,
            3 => Kind::Hair,
            4 => Kind::Link,
            5 => Kind::Wall,
            6 => Kind::Mesh,
            7 => Kind::Piece,
            _ => Kind::Sky,
        }
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 & ((1 << Self::INDEX_BITS) - 1)) as usize
    }

    #[inline]
    fn visit<T>(self, stage: &Stage, visit: impl FnOnce(&dyn Drawable) -> T) -> Option<T> {
        let index = self.index();
        Some(match self.kind() {
            Kind::Body => visit(&stage.bodies[index]),
            Kind::Facet => visit(&stage.facets[index].corners),
            Kind::Rope => visit(&Segment::of_strand(&stage.ropes[index])),
            Kind::Hair => visit(&Segment::of_strand(&stage.hairs[index])),
            Kind::Link => visit(&Segment::of_link(stage.links[index])),
            Kind::Wall => visit(&stage.walls[index]),
            Kind::Mesh => visit(&stage.triangles[index]),
            Kind::Piece | Kind::Sky => return None,
        })
    }
}

fn count(stage: &Stage, kind: Kind) -> usize {
    match kind {
        Kind::Body => stage.bodies.len(),
        Kind::Facet => stage.facets.len(),
        Kind::Rope => stage.ropes.len(),
        Kind::Hair => stage.hairs.len(),
        Kind::Link => stage.links.len(),
        Kind::Wall => stage.walls.len(),
        Kind::Mesh => stage.triangles.len(),
        Kind::Piece | Kind::Sky => 0,
    }
}

/// The nearest thing at each sample of some rows.
#[derive(Default)]
pub(crate) struct Band<'a> {
    rows: Range<usize>,
    /// From one row to the next. It leaves room for a whole vector after the last sample.
    stride: usize,
    depths: Vec<f32>,
    items: Vec<u32>,
    /// Those that were drawn in it. A list of every face of every body would be far longer.
    pub(crate) pieces: Vec<Piece<'a>>,
}

impl Band<'_> {
    /// Makes it the band of this `number`, with nothing in it.
    pub(crate) fn clear(&mut self, lens: &Lens, number: usize) {
        self.rows = number * BAND_ROWS..lens.size[1].min((number + 1) * BAND_ROWS);
        self.stride = lens.size[0] + LANES;
        self.depths.clear();
        self.depths.resize(self.stride * self.rows.len(), f32::INFINITY);
        self.items.clear();
        self.items.resize(self.depths.len(), Item::SKY.0);
        self.pieces.clear();
    }

    /// Makes it empty but for the depths of `opaque`, so that it takes only what is in front of that.
    pub(crate) fn lay_over(&mut self, opaque: &Self) {
        (self.rows, self.stride) = (opaque.rows.clone(), opaque.stride);
        self.depths.clone_from(&opaque.depths);
        self.items.clear();
        self.items.resize(self.depths.len(), Item::SKY.0);
    }

    /// The depths of a row, counted from its own first.
    pub(crate) fn depths(&self, row: usize) -> &[f32] {
        &self.depths[row * self.stride..][..self.stride - LANES]
    }

    /// The things and depths of the square of four samples whose first is in this `column` and `row`.
    #[inline]
    pub(crate) fn square(&self, column: usize, row: usize) -> ([Item; 4], [f32; 4]) {
        let (first, second) = (row * self.stride + column, (row + 1) * self.stride + column);
        let places = [first, first + 1, second, second + 1];
        (places.map(|place| Item(self.items[place])), places.map(|place| self.depths[place]))
    }
}

/// The half of space that a slice keeps: the points whose dot product with `normal` is up to `offset`.
#[derive(Clone, Copy)]
struct Kept {
    normal: Vec3,
    offset: f32,
}

/// Some kinds of thing, sorted into the bands that they may cover.
pub(crate) struct Layer<'a> {
    stage: &'a Stage,
    lens: Lens,
    kept: Option<Kept>,
    /// The x of the ray through each column.
    slopes: Vec<f32>,
    bands: Vec<Vec<(Item, Footprint)>>,
}

impl<'a> Layer<'a> {
    pub(crate) fn new(stage: &'a Stage, lens: &Lens, kinds: &[Kind]) -> Self {
        let mut seen = Vec::new();
        for &kind in kinds {
            seen.par_extend((0..count(stage, kind)).into_par_iter().filter_map(|index| {
                let item = Item::new(kind, index);
                Some((item, item.visit(stage, |thing| thing.footprint(lens))??))
            }));
        }
        // The bits of floats that are not negative are in the order of their values.
        seen.par_sort_unstable_by_key(|(item, footprint)| {
            u64::from(footprint.near.to_bits()) << 32 | u64::from(item.0)
        });
        let mut bands = vec![Vec::new(); lens.size[1].div_ceil(BAND_ROWS)];
        for entry in seen {
            let Range { start, end } = entry.1.rows;
            for band in &mut bands[start as usize / BAND_ROWS..(end as usize).div_ceil(BAND_ROWS)] {
                band.push(entry.clone());
            }
        }
        let kept = stage.slice.map(|slice| {
            let normal = lens.direction(slice.normal());
            Kept { normal: normal.as_vec3(), offset: normal.dot(lens.local(slice.point())) as f32 }
        });
        let slope = |column: usize| lens.slope(DVec2::splat(column as f64 + 0.5)).x as f32;
        let slopes = (0..lens.size[0] + LANES).map(slope).collect();
        Self { stage, lens: *lens, kept, slopes, bands }
    }

    pub(crate) fn is_empty_in(&self, band: usize) -> bool {
        self.bands[band].is_empty()
    }

    pub(crate) fn draw(&self, band: &mut Band<'a>) {
        dispatch!(phys_lanes::level(), simd => self.draw_in_lanes(simd, band));
    }

    #[inline(always)]
    fn draw_in_lanes<S: Simd>(&self, simd: S, band: &mut Band<'a>) {
        for (item, footprint) in &self.bands[band.rows.start / BAND_ROWS] {
            let Some(patch) = self.patch(simd, band, *item, footprint) else { continue };
            match item.visit(self.stage, |thing| thing.figure(&self.lens)) {
                Some(Figure::Ball(ball)) => self.fill(simd, band, &patch, &ball),
                Some(Figure::Capsule(capsule)) => self.fill(simd, band, &patch, &capsule),
                Some(Figure::Cuboid(cuboid)) => self.fill(simd, band, &patch, &cuboid),
                Some(Figure::Flat(flat)) => self.fill(simd, band, &patch, &flat),
                Some(Figure::Cylinder(cylinder)) => self.fill(simd, band, &patch, &cylinder),
                Some(Figure::Pieces) => {
                    self.draw_body(band, &self.stage.bodies[item.index()], &patch.rows);
                }
                None => {}
            }
        }
    }

    /// What `band` has of `footprint`, unless nearer things fill all of that.
    #[inline(always)]
    fn patch<S: Simd>(
        &self,
        simd: S,
        band: &Band,
        item: Item,
        footprint: &Footprint,
    ) -> Option<Patch> {
        let top = band.rows.start.max(footprint.rows.start.into());
        let bottom = band.rows.end.min(footprint.rows.end.into());
        let mut patch = Patch {
            item,
            columns: footprint.columns.start.into()..footprint.columns.end.into(),
            rows: top..bottom,
            near: footprint.near,
            kept: self.kept.filter(|_| item.kind() != Kind::Wall),
        };
        patch.skip_hidden_rows(simd, band);
        (!patch.rows.is_empty()).then_some(patch)
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, band: &mut Band, patch: &Patch, figure: &impl Convex) {
        let [zero, one] = [f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0)];
        let (near, item) = (f32x8::splat(simd, patch.near), u32x8::splat(simd, patch.item.0));
        for row in patch.rows.clone() {
            let down = f32x8::splat(simd, self.lens.slope(DVec2::splat(row as f64 + 0.5)).y as f32);
            let first = (row - band.rows.start) * band.stride;
            for column in patch.columns.clone().step_by(LANES) {
                let depths = &mut band.depths[first + column..][..LANES];
                let old = f32x8::from_slice(simd, depths);
                if !near.simd_lt(old).any_true() {
                    continue;
                }
                let across = f32x8::from_slice(simd, &self.slopes[column..][..LANES]);
                let ray = Vector([across, down, one]);
                let depth = match patch.kept {
                    Some(kept) => kept.entry(simd, ray, figure.span(simd, ray)),
                    None => figure.span(simd, ray)[0],
                };
                let is_nearer = zero.simd_lt(depth) & depth.simd_lt(old);
                is_nearer.select(depth, old).store_slice(depths);
                let items = &mut band.items[first + column..][..LANES];
                is_nearer.select(item, u32x8::from_slice(simd, items)).store_slice(items);
            }
        }
    }
}

/// The samples of a band that one thing may cover.
struct Patch {
    item: Item,
    columns: Range<usize>,
    rows: Range<usize>,
    near: f32,
    kept: Option<Kept>,
}

impl Patch {
    /// Drops its first rows, for as long as nearer things fill them.
    #[inline(always)]
    fn skip_hidden_rows<S: Simd>(&mut self, simd: S, band: &Band) {
        let near = f32x8::splat(simd, self.near);
        while !self.rows.is_empty() {
            let depths = &band.depths[(self.rows.start - band.rows.start) * band.stride..];
            for column in self.columns.clone().step_by(LANES) {
                if near.simd_lt(f32x8::from_slice(simd, &depths[column..][..LANES])).any_true() {
                    return;
                }
            }
            self.rows.start += 1;
        }
    }
}

impl Kept {
    /// Where rays first meet what is kept of a figure that they cross over this span of depths.
    #[inline(always)]
    fn entry<S: Simd>(
        self,
        simd: S,
        ray: Vector<f32x8<S>>,
        [enter, leave]: [f32x8<S>; 2],
    ) -> f32x8<S> {
        let zero = f32x8::splat(simd, 0.0);
        // The sum turns -0 into 0, so that a ray along the plane has a crossing of the right sign.
        let outward = splat(simd, self.normal).dot(ray) + zero;
        let crossing = zero.constant(self.offset) / outward;
        let enter = outward.if_below(zero, enter.at_least(crossing), enter);
        let leave = outward.if_below(zero, leave, leave.at_most(crossing));
        enter.simd_le(leave).select(enter, zero.constant(f32::NAN))
    }
}
