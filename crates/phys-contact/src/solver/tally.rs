//! The islands within one cell: what each has been told to do, and what a pass has found of it.

use phys_lanes::{LANES, Real, Simd, f32x8, prelude::*};
use smallvec::SmallVec;

use super::census::Census;
use crate::bodies::Pair;

type Row = [f32; LANES];

/// The places of a batch's first bodies, and of its second.
type Places = [[u32; LANES]; 2];

/// Measures of some contacts.
///
/// | | `sum` | `speed` | `share` |
/// |---|---|---|---|
/// | At the start | Impulse times parting speed | Impulse | Overlap over thickness |
/// | Of a pass | Mass times the squared change | The squared change | That over the squared thickness |
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Norms<R> {
    pub(super) sum: R,
    /// The sum of the magnitudes of the same terms.
    pub(super) magnitude: R,
    /// The greatest.
    pub(super) speed: R,
    /// The greatest.
    pub(super) share: R,
}

impl<T> Norms<T> {
    #[inline(always)]
    fn map<U>(self, to: impl Fn(T) -> U) -> Norms<U> {
        Norms {
            sum: to(self.sum),
            magnitude: to(self.magnitude),
            speed: to(self.speed),
            share: to(self.share),
        }
    }
}

impl<R: Real> Norms<R> {
    #[inline(always)]
    pub(super) fn new(sum: R, speed: R, share: R) -> Self {
        Self { sum, magnitude: sum.magnitude(), speed, share }
    }

    /// Of a pass that changed speeds by the root of `square`. A `per_thickness` of zero counts for nothing.
    #[inline(always)]
    pub(super) fn of_change(square: R, mass: R, per_thickness: R) -> Self {
        let zero = square.constant(0.0);
        Self::new(
            zero.if_below(per_thickness, square * mass, zero),
            square,
            square * per_thickness * per_thickness,
        )
    }

    /// Zero in the lanes where `mask` is.
    #[inline(always)]
    pub(super) fn only(self, mask: R) -> Self {
        let zero = mask.constant(0.0);
        self.map(
            #[inline(always)]
            |own| zero.if_below(mask, own, zero),
        )
    }

    #[inline(always)]
    pub(super) fn join(&mut self, other: Self) {
        self.sum = self.sum + other.sum;
        self.magnitude = self.magnitude + other.magnitude;
        self.speed = self.speed.at_least(other.speed);
        self.share = self.share.at_least(other.share);
    }
}

/// One in each of the first `count` lanes, and otherwise zero.
#[inline(always)]
pub(super) fn used_lanes<S: Simd>(simd: S, count: usize) -> f32x8<S> {
    let lanes = f32x8::simd_from(simd, std::array::from_fn::<_, LANES, _>(|lane| lane as f32));
    lanes.if_below(lanes.constant(count as f32), lanes.constant(1.0), lanes.constant(0.0))
}

/// What an island's contacts and bodies are to do in the next pass.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Order {
    pub(super) is_active: bool,
    /// Whether it is to be solved directly first.
    pub(super) is_direct: bool,
    /// Of the [leap](super::leap).
    pub(super) factor: f32,
    /// The mass that a [strength](super::law::Strength) is for.
    pub(super) heaviest: f32,
    /// The same for its limit. It is infinite where the bodies have a way out.
    pub(super) driven_mass: f32,
}

/// A cell's part of one island.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Part {
    /// The island's lowest slot.
    pub(super) root: u32,
    /// Its number in this substep.
    pub(super) island: u32,
    pub(super) census: Census,
    pub(super) norms: Norms<f32>,
    pub(super) order: Order,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) parts: SmallVec<[Part; 1]>,
    /// By place in the window: one more than the index of its part. It is zero for a body that has no
    /// contact or does not give way.
    indices: Vec<u32>,
    /// While there is one part, its norms wait in lanes.
    lanes: Norms<Row>,
    /// Whether any of its islands was, when it last asked.
    pub(super) is_active: bool,
    /// The deepest overlap at the start of the substep, over the thickness.
    pub(super) overlap: f32,
}

impl Tally {
    pub(super) fn clear(&mut self) {
        self.parts.clear();
        self.is_active = false;
    }

    /// Makes it ask for orders again, with nothing counted.
    pub(super) fn wake(&mut self) {
        self.parts.iter_mut().for_each(|part| part.norms = Norms::default());
        self.is_active = true;
    }

    /// Starts a substep, with the island of each place in the window. `room` is for sorting them.
    pub(super) fn begin(
        &mut self,
        roots: impl Iterator<Item = Option<u32>>,
        room: &mut Vec<(u32, u32)>,
    ) {
        self.clear();
        self.indices.clear();
        room.clear();
        for (place, root) in (0..).zip(roots) {
            if let (Some(root), true) = (root, self.parts.is_empty()) {
                self.parts.push(Part { root, ..Part::default() });
            }
            self.indices.push(u32::from(root.is_some()));
            room.extend(root.filter(|&root| root != self.parts[0].root).map(|root| (root, place)));
        }
        room.sort_unstable();
        for same in room.chunk_by(|a, b| a.0 == b.0) {
            self.parts.push(Part { root: same[0].0, ..Part::default() });
            same.iter()
                .for_each(|&(_, place)| self.indices[place as usize] = self.parts.len() as u32);
        }
    }

    /// The index of the part that the body in `place` is in, if any.
    #[inline(always)]
    pub(super) fn part_of(&self, place: usize) -> Option<usize> {
        (*self.indices.get(place)? as usize).checked_sub(1)
    }

    /// That of a contact. A lane that is not in use gets any.
    #[inline(always)]
    fn index(&self, [a, b]: Pair) -> usize {
        (self.indices[a as usize].max(self.indices[b as usize]) as usize).saturating_sub(1)
    }

    /// For the island of the body in `place`.
    #[inline(always)]
    pub(super) fn order(&self, place: usize) -> Order {
        self.parts[self.index([place as u32; 2])].order
    }

    #[inline(always)]
    pub(super) fn census(&mut self, places: Pair) -> &mut Census {
        let index = self.index(places);
        &mut self.parts[index].census
    }

    /// Whether any of its islands is to be solved directly.
    pub(super) fn has_direct(&self) -> bool {
        self.is_active && self.parts.iter().any(|part| part.order.is_direct)
    }

    /// The number of a contact's island, if that is to be solved directly.
    #[inline]
    pub(super) fn direct_island(&self, places: Pair) -> Option<u32> {
        let part = &self.parts[self.index(places)];
        part.order.is_direct.then_some(part.island)
    }

    /// The factors of a batch's leap, and a `mass` of its islands. `None` if no lane is active.
    #[inline(always)]
    pub(super) fn orders<S: Simd>(
        &self,
        simd: S,
        places: &Places,
        mass: impl Fn(&Order) -> f32,
    ) -> Option<[f32x8<S>; 2]> {
        if let [Part { order, .. }] = &self.parts[..] {
            return Some([f32x8::splat(simd, order.factor), f32x8::splat(simd, mass(order))]);
        }
        let (mut factors, mut masses, mut is_active) = (Row::default(), Row::default(), false);
        for lane in 0..LANES {
            let order = &self.parts[self.index([places[0][lane], places[1][lane]])].order;
            factors[lane] = order.factor;
            masses[lane] = mass(order);
            is_active |= order.is_active;
        }
        is_active.then(|| [factors.simd_into(simd), masses.simd_into(simd)])
    }

    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, places: &Places, norms: Norms<f32x8<S>>) {
        let simd = norms.sum.simd;
        if self.parts.len() == 1 {
            let mut all = self.lanes.map(
                #[inline(always)]
                |row| f32x8::simd_from(simd, row),
            );
            all.join(norms);
            self.lanes = all.map(Row::from);
            return;
        }
        let rows = norms.map(Row::from);
        for lane in 0..LANES {
            let index = self.index([places[0][lane], places[1][lane]]);
            self.parts[index].norms.join(rows.map(|row| row[lane]));
        }
    }

    /// The same for the overlaps that a batch has found.
    #[inline(always)]
    pub(super) fn add_overlaps<S: Simd>(&mut self, places: &Places, share: f32x8<S>) {
        self.add(places, Norms::new(share.constant(0.0), share.constant(0.0), share));
    }

    #[inline(always)]
    pub(super) fn add_one(&mut self, place: usize, norms: Norms<f32>) {
        let index = self.index([place as u32; 2]);
        self.parts[index].norms.join(norms);
    }

    /// Ends a pass.
    pub(super) fn close(&mut self) {
        if let [only] = &mut self.parts[..] {
            let lanes = std::mem::take(&mut self.lanes);
            (0..LANES).for_each(|lane| only.norms.join(lanes.map(|row| row[lane])));
        }
    }
}
