//! The resting contacts of boxes and capsules, with anything.
//!
//! A *candidate* is a pair that may touch in this collision step, or a body and the scenery near it. Its
//! manifold is found only when it has moved enough to need a new one. Its old manifolds then retire
//! from their lanes, and the new ones join in new batches. Pairs of [`boxes`] have a quicker way.

mod batch;
mod bodies;
mod boxes;
mod candidate;
mod friction;
mod generate;
mod memory;
mod passes;
mod reduce;

use std::ops::Range;

use phys_lanes::{LANES, dispatch, prefetch};

pub(super) use self::memory::Memory;
pub(crate) use self::reduce::ReducedManifold;
use self::{
    batch::Batch,
    boxes::BoxPairs,
    candidate::Candidates,
    generate::{Anchor, Generator},
};
use super::{Pair, colour::Colours, wall::Surroundings};
use crate::{
    bodies::{Bodies, SolverBody},
    obstacle::SubShape,
    report::Reactions,
    timing::Softness,
};

/// Stands for the scenery, as the first slot of a pair.
pub(crate) const SCENERY: u32 = u32::MAX;

/// The impulses of the last collision step, and what to scale them by.
pub(super) type Recall<'a> = (&'a Memory, f32);

/// A stack sways through friction and the normal impulses together, and one pass barely damps that.
const RELAXATIONS: usize = 2;

/// The manifolds of one tile.
#[derive(Debug, Default)]
pub(crate) struct Manifolds {
    candidates: Candidates,
    boxes: BoxPairs,
    /// The parts near each body, sorted.
    parts: Vec<(u32, SubShape)>,
    batches: Vec<Batch>,
    /// For each manifold that this collision step has had: its batch times the lanes, plus its lane.
    lanes: Vec<u32>,
    /// The manifolds on things that do not give way.
    anchored: Vec<(u32, Anchor)>,
    generator: Generator,
    pairs: Vec<Pair>,
    retiring: Vec<usize>,
    colours: Colours,
}

#[inline(always)]
fn batch_and_lane(place: u32) -> (usize, usize) {
    (place as usize / LANES, place as usize % LANES)
}

impl Manifolds {
    pub(super) fn clear(&mut self) {
        self.candidates.clear();
        self.boxes.clear();
        self.parts.clear();
        self.batches.clear();
        self.lanes.clear();
        self.anchored.clear();
    }

    pub(super) fn count(&self) -> usize {
        self.lanes.len() + self.boxes.count()
    }

    #[inline(always)]
    pub(super) fn add_pair(&mut self, pair: Pair, store: &Bodies) {
        self.candidates.add_pair(pair, store);
    }

    /// Adds a part for a slot that is no lower than any before it.
    #[inline]
    pub(super) fn add_part(&mut self, slot: u32, part: SubShape) {
        if self.parts.last().is_none_or(|last| last.0 != slot) {
            self.candidates.add_scenery(slot);
        }
        self.parts.push((slot, part));
    }

    /// Adds sorted parts that fast bodies have reached.
    pub(super) fn admit(&mut self, parts: &[(u32, SubShape)]) {
        let is_fast = |slot: u32| parts.binary_search_by_key(&slot, |near| near.0).is_ok();
        for candidate in &mut self.candidates.near {
            if candidate.pair[0] == SCENERY && is_fast(candidate.pair[1]) {
                candidate.expire();
            }
        }
        for own in parts.chunk_by(|a, b| a.0 == b.0) {
            if self.parts_near(own[0].0).is_empty() {
                self.candidates.add_scenery(own[0].0);
            }
        }
        self.parts.extend(parts);
        self.parts.sort_unstable();
        self.parts.dedup();
    }

    pub(crate) fn parts_near(&self, slot: u32) -> &[(u32, SubShape)] {
        near(&self.parts, slot)
    }

    /// Visits the pairs that may touch in this substep.
    #[inline]
    pub(crate) fn for_each_close(&self, store: &Bodies, mut visit: impl FnMut(Pair)) {
        self.boxes.for_each(&self.batches, |pair, _, _| visit(pair));
        self.candidates.for_each_close(store, visit);
    }

    /// Looks again at each candidate that needs it, `time` into the collision step. At the start of a collision step,
    /// impulses come from `recall`. The new manifolds then wait for [`Self::start`].
    pub(super) fn refresh(&mut self, at: &Surroundings, time: f64, recall: Option<Recall>) {
        let Self { candidates, boxes, batches, lanes, generator, retiring, .. } = self;
        let deltas = &at.store.deltas[..];
        candidates.gather(at.store);
        for (index, candidate) in candidates.near.iter_mut().enumerate() {
            if !candidate.is_stale(deltas) {
                continue;
            }
            if BoxPairs::suits(candidate.pair, deltas) {
                boxes.suspects.push(index);
                continue;
            }
            let (pair, known) =
                (generate::in_order(candidate.pair, at), generator.new_manifolds.len());
            let slack = match pair {
                [SCENERY, slot] => {
                    generator.on_scenery(slot as usize, near(&self.parts, slot), at, time)
                }
                _ => generator.between(pair, at, time),
            };
            let heirs = &mut generator.new_manifolds[known..];
            for place in candidate.lanes.clone() {
                let (batch, lane) = batch_and_lane(lanes[place as usize]);
                if batches[batch].is_touching(lane) {
                    batches[batch].manifold(lane).hand_over(heirs, 1.0);
                }
                if batches[batch].retiring == [0.0; LANES] {
                    retiring.push(batch);
                }
                batches[batch].retiring[lane] = 1.0;
            }
            if let Some((memory, scale)) = recall.filter(|_| !heirs.is_empty()) {
                let indices =
                    pair.map(|slot| at.order.get(slot as usize).copied().unwrap_or(SCENERY));
                memory.for_each(indices, |manifold| manifold.hand_over(heirs, scale));
            }
            let first = (lanes.len() + known) as u32;
            (candidate.pair, candidate.lanes) = (pair, first..first + heirs.len() as u32);
            candidate.renew(deltas, slack as f32);
        }
        boxes.sift(&mut candidates.near, at);
    }

    /// Swaps the impulses of old manifolds for those of the new ones. `slots` are the window's.
    pub(super) fn start(
        &mut self,
        window: &mut [SolverBody],
        slots: Range<usize>,
        at: &Surroundings,
        recall: Option<Recall>,
    ) {
        if at.store.makeup.has_solids {
            self.boxes.start(
                &mut self.batches,
                &mut self.colours,
                (window, slots.clone()),
                at,
                recall,
            );
            self.start_generated(window, slots);
        }
    }

    fn start_generated(&mut self, window: &mut [SolverBody], slots: Range<usize>) {
        let (first_batch, Generator { new_manifolds, settings, .. }) =
            (self.batches.len(), &mut self.generator);
        if new_manifolds.is_empty() && self.retiring.is_empty() {
            return;
        }
        self.pairs.clear();
        self.pairs.extend(settings.iter().map(|(setting, _)| setting.pair));
        let count = self.colours.colour(&self.pairs, slots.clone(), |_| true);
        self.batches.resize_with(first_batch + count, Batch::default);
        for (((setting, anchor), new_manifold), (batch, lane)) in
            settings.iter_mut().zip(&*new_manifolds).zip(self.colours.places())
        {
            setting.pair = setting.pair.map(|slot| slot - slots.start as u32);
            self.batches[first_batch + batch].set(lane, setting, new_manifold);
            let place = ((first_batch + batch) * LANES + lane) as u32;
            self.lanes.push(place);
            self.anchored.extend(anchor.map(|anchor| (place, anchor)));
        }
        new_manifolds.clear();
        settings.clear();
        dispatch!(phys_lanes::level(), simd => {
            for &batch in &self.retiring {
                self.batches[batch].retire(simd, window);
            }
            for batch in &mut self.batches[first_batch..] {
                batch.start(simd, window);
            }
        });
        self.retiring.clear();
    }

    pub(super) fn push(&mut self, window: &mut [SolverBody], softness: Softness, time: f64) {
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                prefetch(&self.batches, index + 1);
                self.batches[index].push(simd, window, softness, time as f32);
            }
        });
    }

    pub(super) fn relax(&mut self, window: &mut [SolverBody], reactions: &mut Reactions) {
        self.for_each_anchored(window, |_, _, _, _| {});
        dispatch!(phys_lanes::level(), simd => {
            for _ in 0..RELAXATIONS {
                for batch in &mut self.batches {
                    batch.relax(simd, window);
                }
            }
        });
        self.for_each_anchored(window, |anchor, batch, lane, inverse_mass| {
            let [load, torque] =
                batch.wrench(lane).map(|part| part.as_dvec3() * (-1.0 / f64::from(inverse_mass)));
            reactions.add(anchor.collider, load, torque + anchor.offset.cross(load));
        });
    }

    /// Marks the body of each loaded manifold on something that does not give way, and visits it.
    fn for_each_anchored(
        &self,
        window: &mut [SolverBody],
        mut visit: impl FnMut(Anchor, &Batch, usize, f32),
    ) {
        for &(place, anchor) in &self.anchored {
            let (batch, lane) = batch_and_lane(place);
            let batch = &self.batches[batch];
            if batch.is_touching(lane) {
                let solver_body = &mut window[batch.slots[1][lane] as usize];
                solver_body.grounded = true;
                visit(anchor, batch, lane, solver_body.linear.scalar());
            }
        }
    }

    fn for_each_touching(&self, mut visit: impl FnMut(Pair, ReducedManifold)) {
        self.boxes.for_each(&self.batches, |pair, batch, lane| {
            if batch.is_touching(lane) {
                visit(pair, batch.manifold(lane));
            }
        });
        for candidate in &self.candidates.near {
            for (batch, lane) in
                candidate.lanes.clone().map(|place| batch_and_lane(self.lanes[place as usize]))
            {
                if self.batches[batch].is_touching(lane) {
                    visit(candidate.pair, self.batches[batch].manifold(lane));
                }
            }
        }
    }
}

fn near(parts: &[(u32, SubShape)], slot: u32) -> &[(u32, SubShape)] {
    let from_first = &parts[parts.partition_point(|near| near.0 < slot)..];
    &from_first[..from_first.partition_point(|near| near.0 == slot)]
}
