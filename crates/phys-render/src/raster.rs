//! Finds the nearest thing behind each pixel.

use std::ops::Range;

use phys_world::{
    Cast,
    glam::{DVec2, DVec3},
};
use rayon::prelude::*;

use crate::{
    camera::View,
    stage::{Body, Facet, Strand},
};

const BAND_ROWS: usize = 32;

/// In pixels. Smaller things are drawn this large, so that they do not vanish.
const LEAST_RADIUS: f64 = 0.8;

#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub(crate) depth: f64,
    /// The index of the thing.
    pub(crate) item: u32,
}

impl Hit {
    pub(crate) const NONE: Self = Self { depth: f64::INFINITY, item: 0 };
}

/// A thing's index, and the columns and rows that it may cover.
type Patch = (u32, Range<usize>, Range<usize>);

/// Something with a place on the screen.
pub(crate) trait Drawable: Sync {
    /// The corners of a rectangle of pixels that covers it.
    fn extent(&self, view: &View) -> (DVec2, DVec2);

    /// The depth at which `ray`, from the eye, meets it.
    fn depth(&self, view: &View, ray: DVec3) -> Option<f64>;
}

/// The nearest of `items` at each pixel, row by row. It is empty if they are.
pub(crate) fn draw(items: &[impl Drawable], view: &View) -> Vec<Hit> {
    let [width, height] = view.size;
    let pixels = |low: f64, high: f64, size: usize| {
        (low.max(0.0) as usize)..(high.ceil().min(size as f64) as usize)
    };
    let mut bands: Vec<Vec<Patch>> = vec![Vec::new(); height.div_ceil(BAND_ROWS)];
    for (item, drawable) in (0..).zip(items) {
        let (low, high) = drawable.extent(view);
        let (columns, rows) = (pixels(low.x, high.x, width), pixels(low.y, high.y, height));
        if !columns.is_empty() && !rows.is_empty() {
            bands[rows.start / BAND_ROWS..rows.end.div_ceil(BAND_ROWS)]
                .iter_mut()
                .for_each(|band| band.push((item, columns.clone(), rows.clone())));
        }
    }

    let mut hits = vec![Hit::NONE; if items.is_empty() { 0 } else { width * height }];
    hits.par_chunks_mut(width * BAND_ROWS).zip(bands).enumerate().for_each(
        |(band, (hits, listed))| {
            let top = band * BAND_ROWS;
            for (item, columns, rows) in listed {
                for y in rows.start.max(top)..rows.end.min(top + BAND_ROWS) {
                    for x in columns.clone() {
                        let hit = &mut hits[(y - top) * width + x];
                        if let Some(depth) = items[item as usize]
                            .depth(view, view.ray(x, y))
                            .filter(|&depth| depth > 0.0 && depth < hit.depth)
                        {
                            *hit = Hit { depth, item };
                        }
                    }
                }
            }
        },
    );
    hits
}

/// Covers `points` and `margin` pixels more. Something partly behind the eye may cover anything.
fn cover(points: &[DVec3], margin: f64, view: &View) -> (DVec2, DVec2) {
    let (mut low, mut high, mut behind) = (DVec2::INFINITY, DVec2::NEG_INFINITY, 0);
    for (pixel, depth) in points.iter().map(|&point| view.project(point)) {
        (low, high, behind) =
            (low.min(pixel - margin), high.max(pixel + margin), behind + usize::from(depth <= 0.0));
    }
    match behind {
        0 => (low, high),
        _ if behind < points.len() => (DVec2::NEG_INFINITY, DVec2::INFINITY),
        _ => (DVec2::ZERO, DVec2::ZERO),
    }
}

impl Drawable for Body {
    fn extent(&self, view: &View) -> (DVec2, DVec2) {
        let depth = view.project(self.centre).1;
        if let Some(solid) = self.solid {
            let corner = |index: usize| {
                let signs = [1, 2, 4].map(|bit| if index & bit == 0 { -0.5 } else { 0.5 });
                self.centre + self.orientation * (solid.size() * DVec3::from(signs))
            };
            return cover(&std::array::from_fn::<_, 8, _>(corner), LEAST_RADIUS, view);
        }
        // Away from the middle of the picture, perspective stretches a sphere.
        let stretch = self.centre.distance(view.eye) / depth;
        let radius = view.focal_length * self.radius * stretch
            / (depth - self.radius).max(f64::MIN_POSITIVE);
        cover(&[self.centre], radius.max(LEAST_RADIUS), view)
    }

    #[inline]
    fn depth(&self, view: &View, ray: DVec3) -> Option<f64> {
        let (to_centre, per_square) = (self.centre - view.eye, 1.0 / ray.length_squared());
        let nearest = to_centre.dot(ray) * per_square;
        let radius = self.radius.max(LEAST_RADIUS * nearest / view.focal_length);
        let inside = radius * radius - to_centre.distance_squared(ray * nearest);
        match self.solid {
            _ if inside < 0.0 => None,
            Some(solid) if radius == self.radius => {
                let hit = Cast::ray(view.eye, ray)
                    .ok()?
                    .hit_primitive(&solid.at(self.centre, self.orientation))?;
                Some(hit.distance * per_square.sqrt())
            }
            _ => Some(nearest - (inside * per_square).sqrt()),
        }
    }
}

impl Drawable for [DVec3; 3] {
    fn extent(&self, view: &View) -> (DVec2, DVec2) {
        cover(self, 0.0, view)
    }

    #[inline]
    fn depth(&self, view: &View, ray: DVec3) -> Option<f64> {
        let [a, b, c] = self.map(|corner| corner - view.eye);
        let sides = DVec3::new(a.cross(b).dot(ray), b.cross(c).dot(ray), c.cross(a).dot(ray));
        let normal = (b - a).cross(c - a);
        (sides.min_element() >= 0.0 || sides.max_element() <= 0.0)
            .then(|| a.dot(normal) / ray.dot(normal))
    }
}

impl Drawable for [DVec3; 2] {
    fn extent(&self, view: &View) -> (DVec2, DVec2) {
        cover(self, 2.0 * LEAST_RADIUS, view)
    }

    #[inline]
    fn depth(&self, view: &View, ray: DVec3) -> Option<f64> {
        let (_, depth, offset) = pass(*self, view, ray);
        (offset.length() <= 2.0 * LEAST_RADIUS * depth / view.focal_length).then_some(depth)
    }
}

/// Where `ray` passes a segment: the share along it, the depth, and the offset from it to the ray.
#[inline]
pub(crate) fn pass([from, to]: [DVec3; 2], view: &View, ray: DVec3) -> (f64, f64, DVec3) {
    let [from, along] = [from - view.eye, to - from];
    let (start, run) = (from.reject_from(ray), along.reject_from(ray));
    let share = (-start.dot(run) / run.length_squared()).clamp(0.0, 1.0);
    (share, (from + along * share).dot(ray) / ray.length_squared(), -(start + run * share))
}

impl Drawable for Facet {
    fn extent(&self, view: &View) -> (DVec2, DVec2) {
        self.corners.extent(view)
    }

    #[inline]
    fn depth(&self, view: &View, ray: DVec3) -> Option<f64> {
        self.corners.depth(view, ray)
    }
}

impl Strand {
    /// Its radius as drawn, which is never so small that it falls between the samples.
    pub(crate) fn shown_radius(&self, view: &View, depth: f64) -> f64 {
        self.radius.max(0.6 * LEAST_RADIUS * depth / view.focal_length)
    }
}

impl Drawable for Strand {
    fn extent(&self, view: &View) -> (DVec2, DVec2) {
        let depth = view.project(self.ends[0]).1.min(view.project(self.ends[1]).1).abs();
        cover(&self.ends, 1.2 * self.shown_radius(view, depth) * view.focal_length / depth, view)
    }

    #[inline]
    fn depth(&self, view: &View, ray: DVec3) -> Option<f64> {
        let (_, depth, offset) = pass(self.ends, view, ray);
        let inside = self.shown_radius(view, depth).powi(2) - offset.length_squared();
        (inside >= 0.0).then(|| depth - inside.sqrt())
    }
}
