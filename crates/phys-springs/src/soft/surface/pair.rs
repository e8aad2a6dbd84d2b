//! Two patches that may touch. Their list of feature pairs lasts until they have closed by its skin.

use glam::DVec3;

use super::{
    entries::{Entries, Entry},
    placed::{Placed, Spread},
    search::Search,
    touch::PairTerms,
    vertices::Vertices,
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
    pub(super) terms: PairTerms,
    /// How far they may have closed since the search.
    pub(super) closed: f32,
    /// How far they can close before a pair that is not listed touches.
    room: f32,
    /// The same before a listed one touches, and before it needs the guard.
    pub(super) due: [f32; 2],
    /// Points against faces, and edges against edges.
    pub(super) entries: [Entries; 2],
}

impl Pair {
    pub(super) fn new(patches: [u32; 2], terms: PairTerms) -> Self {
        let (closed, due, entries) = Default::default();
        Self { patches, terms, closed, room: f32::NEG_INFINITY, due, entries }
    }

    /// How far from touching its features are `wanted`.
    #[inline(always)]
    pub(super) fn margin(&self, wanted: Wanted) -> f32 {
        match wanted {
            Wanted::Touches(share) => share * self.terms.spacing,
            Wanted::Impacts => 0.0,
        }
    }

    /// Follows the patches' shifts, and tells whether an entry may be wanted. `boxed` is scratch space.
    #[inline(always)]
    pub(super) fn follow(&mut self, view: &View, boxed: &mut Vec<Entry>) -> bool {
        let [a, b] = self.patches;
        self.closed += view.shifts[a as usize].closing(view.shifts[b as usize]);
        let margin = self.margin(view.wanted);
        if self.closed + margin > self.room {
            self.search(view, margin, boxed);
        }
        self.closed + margin > self.due[usize::from(view.wanted == Wanted::Impacts)]
    }

    #[inline(never)]
    fn search(&mut self, view: &View, margin: f32, boxed: &mut Vec<Entry>) {
        let PairTerms { thickness, spacing, is_thick, .. } = self.terms;
        let patches = self.patches.map(|patch| &view.patches[patch as usize]);
        let [a, b] = patches.map(|patch| patch.extent(view.vertices));
        let closing = a.moves.closing(b.moves);
        let skin = margin
            + (super::dbg::par(0, LASTING) * closing).clamp(
                super::dbg::par(1, SKINS[0]) * spacing,
                super::dbg::par(2, SKINS[1]) * spacing,
            );
        let apart = (a.bounds.min - b.bounds.max).max(b.bounds.min - a.bounds.max).max(DVec3::ZERO);
        let gap = apart.length() as f32 - closing - thickness;
        self.entries.iter_mut().for_each(Entries::clear);
        if gap < skin {
            let (vertices, rest) = (view.vertices, is_thick.then_some(view.rest));
            Search { patches, vertices, thickness, closing, skin, rest }
                .run(boxed, &mut self.entries);
        }
        let is_empty = self.entries.iter().all(|list| list.blocks.is_empty());
        self.due = [if is_empty { f32::INFINITY } else { f32::NEG_INFINITY }; 2];
        (self.closed, self.room) = (0.0, gap.max(skin));
    }
}
