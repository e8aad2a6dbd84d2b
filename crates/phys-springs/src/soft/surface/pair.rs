//! Two patches that may touch. Their list of feature pairs lasts until they have closed by its skin.

use glam::DVec3;

use super::{
    entries::Entries,
    impact::GUARD,
    placed::{Placed, Spread},
    search::{Query, Search},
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
    pub(super) rest: &'a [DVec3],
    pub(super) patches: &'a [Placed<'a>],
    /// Those of each patch, since the last look.
    pub(super) shifts: &'a [Spread],
    pub(super) wanted: Wanted,
    pub(super) h: f64,
}

/// What is asked of every pair at every look. It is small, since most then need nothing more.
#[derive(Clone, Copy, Debug)]
pub(super) struct Watch {
    pub(super) patches: [u32; 2],
    spacing: f32,
    /// How far they may have closed since the search.
    pub(super) closed: f32,
    /// How far they can close before a listed feature pair touches, and before any other does.
    pub(super) due: f32,
    pub(super) room: f32,
    /// How much further every listed pair can close before it needs the guard.
    cushion: f32,
}

#[derive(Debug)]
pub(super) struct Pair {
    pub(super) terms: PairTerms,
    /// Points against faces, and edges against edges.
    pub(super) entries: [Entries; 2],
}

impl Watch {
    pub(super) fn new(patches: [u32; 2], terms: &PairTerms) -> Self {
        Self {
            patches,
            spacing: terms.spacing,
            closed: 0.0,
            due: f32::INFINITY,
            room: f32::NEG_INFINITY,
            cushion: 0.0,
        }
    }

    /// How far from touching its features are `wanted`.
    #[inline(always)]
    pub(super) fn margin(&self, wanted: Wanted) -> f32 {
        match wanted {
            Wanted::Touches(share) => share * self.spacing,
            Wanted::Impacts => 0.0,
        }
    }

    /// Follows the patches' shifts, and tells whether the lists must be made anew.
    #[inline(always)]
    pub(super) fn follow(&mut self, view: &View) -> bool {
        let [a, b] = self.patches;
        self.closed += view.shifts[a as usize].closing(view.shifts[b as usize]);
        self.closed + self.margin(view.wanted) > self.room
    }

    /// An entry with less room than this may be `wanted`.
    #[inline(always)]
    pub(super) fn spent(&self, wanted: Wanted) -> f32 {
        self.closed + if wanted == Wanted::Impacts { -self.cushion } else { self.margin(wanted) }
    }
}

impl Pair {
    pub(super) fn new(terms: PairTerms) -> Self {
        Self { terms, entries: Default::default() }
    }

    /// Makes the lists anew.
    pub(super) fn search(&mut self, watch: &mut Watch, view: &View, search: &mut Search) {
        let PairTerms { thickness, spacing, is_thick, is_rigid, .. } = self.terms;
        let patches = watch.patches.map(|patch| &view.patches[patch as usize]);
        let closing = patches[0].moves.closing(patches[1].moves);
        let skin = watch.margin(view.wanted)
            + (LASTING * closing).clamp(SKINS[0] * spacing, SKINS[1] * spacing);
        let [a, b] = patches.map(|patch| patch.bounds(view.vertices));
        let gap = (a.min - b.max).max(b.min - a.max).max(DVec3::ZERO).length() as f32
            - closing
            - thickness;
        self.entries.iter_mut().for_each(Entries::clear);
        if gap < skin {
            let (vertices, rest) = (view.vertices, view.rest);
            search.run(
                watch.patches[0],
                &Query { patches, vertices, thickness, closing, skin, rest, is_thick, is_rigid },
                &mut self.entries,
            );
        }
        let listed = || self.entries.iter().flat_map(|own| &own.list);
        let thinnest = if is_thick || is_rigid {
            listed().map(|own| own.thickness).fold(thickness, f32::min)
        } else {
            thickness
        };
        watch.cushion = (1.0 - GUARD as f32) * thinnest;
        watch.due = if listed().next().is_some() { f32::NEG_INFINITY } else { f32::INFINITY };
        (watch.closed, watch.room) = (0.0, gap.max(skin));
    }
}
