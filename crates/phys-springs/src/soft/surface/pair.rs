//! Two patches that may touch. Their list of feature pairs lasts until they have closed by its skin.

use glam::DVec3;
use phys_lanes::{LANES, Real, Simd, Vector, dispatch, f32x8};

use super::{
    closest::{Closest, Sides},
    impact::{GUARD, SIDELESS, impact},
    placed::{Placed, Spread},
    search::{Entry, Search},
    touch::{Key, PairTerms, Touch},
    vertices::{Vertices, gather_pairs, lanes_of},
};

/// A list's skin lasts about this many substeps, and is within these shares of the spacing.
const LASTING: f32 = 8.0;
const SKINS: [f32; 2] = [0.15, 0.4];

/// What a look at the pairs is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wanted {
    /// Those that meet on their way, and those that end within this share of the spacing of touching.
    Touches(f32),
    /// Only those that meet.
    Impacts,
}

/// What a pair is looked at in.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) vertices: &'a Vertices,
    pub(super) rest: &'a [[f64; 4]],
    pub(super) patches: &'a [Placed<'a>],
    /// Those of each patch, since the last look.
    pub(super) shifts: &'a [Spread],
    pub(super) wanted: Wanted,
    pub(super) h: f64,
}

#[derive(Debug)]
pub(super) struct Pair {
    pub(super) patches: [u32; 2],
    terms: PairTerms,
    /// How far they may have closed since the search.
    closed: f32,
    /// How far they can close before a pair that is not listed touches.
    room: f32,
    /// The same before a listed one touches, and before it needs the guard.
    due: [f32; 2],
    /// Points against faces, and edges against edges.
    entries: [Vec<Entry>; 2],
}

impl Pair {
    pub(super) fn new(patches: [u32; 2], terms: PairTerms) -> Self {
        let (closed, due, entries) = Default::default();
        Self { patches, terms, closed, room: f32::NEG_INFINITY, due, entries }
    }

    /// Adds what is wanted to `found`, in the order of the keys.
    #[inline]
    pub(super) fn look(&mut self, view: &View, found: &mut Vec<Touch>) {
        let [a, b] = self.patches.map(|patch| view.shifts[patch as usize]);
        self.closed += a.closing(b);
        let (margin, due) = match view.wanted {
            Wanted::Touches(share) => (share * self.terms.spacing, 0),
            Wanted::Impacts => (0.0, 1),
        };
        if self.closed + margin > self.room {
            self.search(view, margin);
        }
        if self.closed + margin > self.due[due] {
            self.due = [f32::INFINITY; 2];
            dispatch!(phys_lanes::level(), simd => {
                self.examine(simd, Sides::PointFace, view, margin, found);
                self.examine(simd, Sides::EdgeEdge, view, margin, found);
            });
        }
    }

    fn search(&mut self, view: &View, margin: f32) {
        let PairTerms { thickness, spacing, is_thick, .. } = self.terms;
        let patches = self.patches.map(|patch| &view.patches[patch as usize]);
        let [a, b] = patches.map(|patch| patch.extent(view.vertices));
        let closing = a.moves.closing(b.moves);
        let skin = margin + (LASTING * closing).clamp(SKINS[0] * spacing, SKINS[1] * spacing);
        let apart = (a.bounds.min - b.bounds.max).max(b.bounds.min - a.bounds.max).max(DVec3::ZERO);
        let gap = apart.length() as f32 - closing - thickness;
        self.entries.iter_mut().for_each(Vec::clear);
        if gap < skin {
            let (vertices, rest) = (view.vertices, is_thick.then_some(view.rest));
            Search { patches, vertices, thickness, closing, skin, rest }.run(&mut self.entries);
        }
        let is_empty = self.entries.iter().all(Vec::is_empty);
        self.due = [if is_empty { f32::INFINITY } else { f32::NEG_INFINITY }; 2];
        (self.closed, self.room) = (0.0, gap.max(skin));
    }

    /// Measures the entries of one list that may have come near enough.
    #[inline(always)]
    fn examine<S: Simd>(
        &mut self,
        simd: S,
        sides: Sides,
        view: &View,
        margin: f32,
        found: &mut Vec<Touch>,
    ) {
        let share = if view.wanted == Wanted::Impacts { GUARD as f32 } else { 1.0 };
        let (list, mut batch, mut count) = (sides as usize, [0; LANES], 0);
        let length = self.entries[list].len();
        for place in 0..length {
            let entry = &self.entries[list][place];
            batch[count] = place;
            count += usize::from(entry.clearance - self.closed < share * entry.thickness + margin);
            if count == LANES || (count > 0 && place + 1 == length) {
                self.measure(simd, sides, &batch[..count], view, margin, found);
                count = 0;
            }
        }
        for entry in &self.entries[list] {
            self.due[0] = self.due[0].at_most(entry.clearance - entry.thickness);
            self.due[1] = self.due[1].at_most(entry.clearance - GUARD as f32 * entry.thickness);
        }
    }

    #[inline(always)]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        sides: Sides,
        batch: &[usize],
        view: &View,
        margin: f32,
        found: &mut Vec<Touch>,
    ) {
        let (entries, vertices) = (&mut self.entries[sides as usize], view.vertices);
        let lanes = lanes_of(batch, |&place| entries[place].vertices);
        let ends = gather_pairs(simd, &vertices.ends, &lanes);
        let closest = sides.closest(&ends);
        // An axis that separates the two at the start and at the end does so all the way.
        let at_start =
            sides.separation(&gather_pairs(simd, &vertices.starts, &lanes), closest.normal);
        let clearance: f32x8<S> = at_start.at_most(sides.separation(&ends, closest.normal));
        let ([s, t], normals) = (closest.shares, closest.normal.rows());
        for (lane, &place) in batch.iter().enumerate() {
            let entry = &mut entries[place];
            entry.clearance = clearance[lane] + self.closed;
            let is_near = |distance: f64| {
                view.wanted != Wanted::Impacts && distance < f64::from(entry.thickness + margin)
            };
            let key = Key { patches: self.patches, id: entry.id };
            let touch = |closest, is_impact| {
                Touch::new(key, sides, entry, closest, is_impact, &self.terms, view)
            };
            if clearance[lane] <= GUARD as f32 * entry.thickness {
                let starts = entry.vertices.map(|vertex| vertices.start(vertex));
                let ends = entry.vertices.map(|vertex| vertices.end(vertex));
                let thickness = f64::from(entry.thickness);
                if let Some(closest) = impact(sides, starts, ends, thickness) {
                    found.extend(touch(closest, true));
                } else if is_near(closest.distance[lane].into()) {
                    let closest = sides.closest_of(ends);
                    found.extend(
                        touch(closest, false).filter(|_| closest.distance > SIDELESS * thickness),
                    );
                }
            } else if is_near(closest.distance[lane].into()) {
                let closest = Closest {
                    shares: [s[lane].into(), t[lane].into()],
                    normal: Vector(normals.map(|row| row[lane].into())),
                    distance: closest.distance[lane].into(),
                };
                found.extend(touch(closest, false));
            }
        }
    }
}
