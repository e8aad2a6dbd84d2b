//! The resting contacts of solids, with anything.
//!
//! A *candidate* is a pair that may touch in this collision step, or a body and the scenery near it. Its
//! manifold is found only when it has moved enough to need a new one. Its old manifolds then retire
//! from their lanes. A lone heir takes over the lane, and any others join in new batches. Pairs of [`boxes`] have a quicker way.

mod batch;
mod boxes;
mod candidate;
mod friction;
mod generate;
mod lanes;
mod passes;
mod reduce;
mod solve;

use phys_lanes::{LANES, dispatch};

pub(super) use self::generate::{Anchor, Recall};
use self::{
    batch::{Batch, Setting},
    boxes::BoxPairs,
    candidate::Candidates,
    generate::Generator,
    lanes::wide,
    passes::Previous,
    reduce::NewManifold,
};
use super::{
    pair_spans::{PairSpans, shapes_of},
    sphere::Workspace,
    surroundings::Surroundings,
};
use crate::{
    bodies::{Bodies, Pair},
    colliders::SubShape,
    pairs::{ManifoldState, Row, WORLD, key},
    report::Reactions,
    schedule::{Window, batch_and_lane},
    solver_body::SolverBody,
};

/// The manifolds of one cell.
#[derive(Debug, Default)]
pub(crate) struct Manifolds {
    candidates: Candidates,
    boxes: BoxPairs,
    /// The parts near each body, sorted.
    parts: Vec<(u32, SubShape)>,
    batches: Vec<Batch>,
    /// One for each batch, once a substep has taken several passes.
    previous: Vec<Previous>,
    /// For each manifold that this collision step has had: its batch times the lanes, plus its lane.
    lanes: Vec<u32>,
    /// For each of those, the sub-shape that it is deepest in, if it is on a wall.
    sub_shapes: Vec<SubShape>,
    /// The manifolds on things that do not give way.
    anchored: Vec<(u32, Anchor)>,
    generator: Generator,
    /// The batches that have a lane which is retiring, and the lone heirs with the places that they take over.
    retiring: Vec<usize>,
    heirs: Vec<(u32, Setting, NewManifold)>,
    /// Room for putting the rows in order.
    touching: Vec<(u64, u32, SubShape)>,
}

impl Manifolds {
    pub(super) fn clear(&mut self) {
        self.candidates.clear();
        self.boxes.clear();
        self.parts.clear();
        self.batches.clear();
        self.lanes.clear();
        self.sub_shapes.clear();
        self.anchored.clear();
    }

    pub(super) fn has_candidates(&self) -> bool {
        !self.candidates.is_empty()
    }

    pub(super) fn count(&self) -> usize {
        self.lanes.len() + self.boxes.count()
    }

    #[inline(always)]
    pub(super) fn add_pair(&mut self, pair: Pair, store: &Bodies) {
        self.candidates.add_pair(pair, store);
    }

    /// Adds those `near` a slot that is the highest yet.
    pub(super) fn add_sub_shapes(&mut self, slot: u32, near: &[SubShape]) {
        self.candidates.add_scenery(slot);
        self.parts.extend(near.iter().map(|&part| (slot, part)));
    }

    /// Adds parts that fast bodies have reached, in order of slot.
    pub(super) fn admit(&mut self, parts: impl Iterator<Item = (u32, SubShape)>) {
        let (known, mut last) = (self.parts.len(), None);
        for (slot, part) in parts {
            if last.replace(slot) != Some(slot) {
                if near(&self.parts[..known], slot).is_empty() {
                    self.candidates.add_scenery(slot);
                }
                let own = self
                    .candidates
                    .near
                    .iter_mut()
                    .find(|candidate| candidate.pair == [WORLD, slot]);
                own.into_iter().for_each(|candidate| candidate.expire());
            }
            self.parts.push((slot, part));
        }
        self.parts.sort_unstable();
        self.parts.dedup();
    }

    pub(crate) fn parts_near(&self, slot: u32) -> &[(u32, SubShape)] {
        near(&self.parts, slot)
    }

    /// Visits the pairs that may touch in this substep.
    #[inline]
    pub(crate) fn for_each_close(&self, store: &Bodies, mut visit: impl FnMut(Pair)) {
        self.boxes.for_each(&self.batches, |pair, _| visit(pair));
        self.candidates.for_each_close(store, visit);
    }

    /// Looks again at each candidate that needs it, `time` into the collision step. At the start of a collision step,
    /// impulses come from `recall`. The new manifolds then wait for [`Self::start`].
    pub(super) fn refresh(
        &mut self,
        at: &Surroundings,
        time: f64,
        recall: Option<Recall>,
        spans: &mut PairSpans,
    ) {
        let Self { candidates, boxes, batches, lanes, generator, retiring, .. } = self;
        candidates.gather(at.store);
        for (index, candidate) in candidates.near.iter_mut().enumerate() {
            if !candidate.is_stale(at.store) {
                continue;
            }
            if BoxPairs::suits(candidate.pair, at.store) {
                boxes.suspects.push(index);
                continue;
            }
            let (pair, known) =
                (generate::in_order(candidate.pair, at.store), generator.new_manifolds.len());
            let parts = if pair[0] == WORLD { near(&self.parts, pair[1]) } else { &[] };
            spans.turn_to(|| shapes_of(pair, parts.last().map(|near| near.1), at));
            let slack = match pair {
                [WORLD, slot] => generator.on_scenery(slot, parts, at, time),
                _ => generator.between(pair, at, time),
            };
            let heirs = &mut generator.new_manifolds[known..];
            for place in candidate.lanes.clone() {
                let (batch, lane) = batch_and_lane(lanes[place as usize]);
                if batches[batch].is_touching(lane) {
                    batches[batch].manifold(lane).pass_on(heirs, 1.0);
                }
                if batches[batch].retiring == [0.0; LANES] {
                    retiring.push(batch);
                }
                batches[batch].retiring[lane] = 1.0;
            }
            if let Some(recall) = recall.filter(|_| !heirs.is_empty()) {
                recall.manifolds(pair).for_each(|old| old.pass_on(heirs, recall.scale));
            }
            candidate.renew(at.store, slack as f32);
            if let (1, [heir], Some(&(setting, None))) =
                (candidate.lanes.len(), &*heirs, generator.settings.last())
            {
                self.heirs.push((lanes[candidate.lanes.start as usize], setting, *heir));
                generator.new_manifolds.pop();
                generator.settings.pop();
                continue;
            }
            self.sub_shapes.extend(
                heirs
                    .iter()
                    .map(|heir| parts.get(heir.piece).map(|near| near.1).unwrap_or_default()),
            );
            let first = (lanes.len() + known) as u32;
            (candidate.pair, candidate.lanes) = (pair, first..first + heirs.len() as u32);
        }
        if !boxes.suspects.is_empty() {
            spans.turn_to(|| ["box"; 2]);
        }
        boxes.sift(&mut candidates.near, at);
        spans.end();
    }

    /// The slots of the manifolds that wait for [`Self::start`].
    pub(super) fn waiting(&self) -> impl Iterator<Item = Pair> {
        let generated = self.generator.settings.iter().map(|(setting, _)| setting.pair);
        self.boxes.joining.iter().copied().chain(generated)
    }

    /// Swaps the impulses of old manifolds for those of the new ones.
    pub(super) fn start(
        &mut self,
        bodies: &mut [SolverBody],
        window: &Window,
        at: &Surroundings,
        recall: Option<Recall>,
        room: &mut Workspace,
        spans: &mut PairSpans,
    ) {
        if self.boxes.count() > 0 {
            spans.turn_to(|| ["box"; 2]);
        }
        self.boxes.start(&mut self.batches, bodies, window, at, recall, room);
        spans.end();
        self.start_generated(bodies, window, room);
    }

    fn start_generated(
        &mut self,
        bodies: &mut [SolverBody],
        window: &Window,
        Workspace { colours, places, .. }: &mut Workspace,
    ) {
        let (first_batch, Generator { new_manifolds, settings, .. }) =
            (self.batches.len(), &mut self.generator);
        if new_manifolds.is_empty() && self.retiring.is_empty() {
            return;
        }
        settings
            .iter_mut()
            .for_each(|(setting, _)| setting.pair = setting.pair.map(|slot| window.place(slot)));
        places.clear();
        places.extend(settings.iter().map(|(setting, _)| setting.pair));
        let count = colours.colour(places, window.len(), |_| true);
        self.batches.resize_with(first_batch + count, Batch::default);
        for (((setting, anchor), new_manifold), (batch, lane)) in
            settings.iter_mut().zip(&*new_manifolds).zip(colours.places())
        {
            self.batches[first_batch + batch].set(lane, setting, new_manifold);
            let place = ((first_batch + batch) * LANES + lane) as u32;
            self.lanes.push(place);
            self.anchored.extend(anchor.map(|anchor| (place, anchor)));
        }
        new_manifolds.clear();
        settings.clear();
        dispatch!(phys_lanes::level(), simd => {
            for &batch in &self.retiring {
                self.batches[batch].retire(simd, bodies);
            }
        });
        for (place, mut setting, heir) in self.heirs.drain(..) {
            let (batch, lane) = batch_and_lane(place);
            setting.pair = self.batches[batch].places(lane);
            self.batches[batch].set(lane, &setting, &heir);
        }
        dispatch!(phys_lanes::level(), simd => {
            for index in self.retiring.iter().copied().chain(first_batch..self.batches.len()) {
                let batch = &mut self.batches[index];
                let joining = if index < first_batch { std::mem::take(&mut batch.retiring) } else { [1.0; LANES] };
                batch.start(wide(simd, &joining), bodies);
            }
        });
        self.retiring.clear();
    }

    /// What the manifold in `place` bears on, if that does not give way.
    pub(super) fn anchor(&self, place: u32) -> Option<Anchor> {
        self.anchored.iter().find(|own| own.0 == place).map(|own| own.1)
    }

    /// Marks the bodies that bear on things that do not give way, and counts the impulses on those things.
    pub(super) fn react(&self, window: &mut [SolverBody], reactions: &mut Reactions) {
        for &(place, anchor) in &self.anchored {
            let (batch, lane) = batch_and_lane(place);
            let batch = &self.batches[batch];
            if batch.is_touching(lane) {
                let body = &mut window[batch.slots[1][lane] as usize];
                body.is_held = true;
                let mass = 1.0 / f64::from(body.linear.scalar());
                let [load, torque] = batch.wrench(lane).map(|part| part.as_dvec3() * -mass);
                reactions.add(anchor.collider, load, torque + anchor.offset.cross(load));
            }
        }
    }

    /// Adds a row for each manifold that bears an impulse. `name` gives a sub-shape's stable numbers.
    pub(super) fn store(
        &mut self,
        at: &Surroundings,
        name: impl Fn(SubShape) -> [u32; 2],
        rows: &mut Vec<Row<ManifoldState>>,
    ) {
        let Self { batches, touching, .. } = self;
        touching.clear();
        let mut add = |pair: Pair, place: u32, sub_shape: SubShape| {
            let (batch, lane) = batch_and_lane(place);
            touching.extend(batches[batch].is_touching(lane).then_some((
                key(pair),
                place,
                sub_shape,
            )));
        };
        self.boxes.for_each(batches, |pair, place| add(pair, place, SubShape::default()));
        for candidate in &self.candidates.near {
            candidate.lanes.clone().for_each(|own| {
                add(candidate.pair, self.lanes[own as usize], self.sub_shapes[own as usize])
            });
        }
        touching.sort_unstable_by_key(|&(key, place, _)| (key, place));
        rows.extend(touching.iter().map(|&(key, place, sub_shape)| {
            let (pair, (batch, lane)) =
                ([(key >> u32::BITS) as u32, key as u32], batch_and_lane(place));
            let material = || match pair {
                [WORLD, slot] => at.material(sub_shape, &at.store.body(slot)),
                _ => at.store.material(at.materials, pair),
            };
            let state = ManifoldState {
                sub_shape: if pair[0] == WORLD { name(sub_shape) } else { [0; 2] },
                bounces: at.materials.any_bounce() && material().bounces(),
                manifold: batches[batch].manifold(lane),
            };
            Row { pair, state }
        }));
    }
}

fn near(parts: &[(u32, SubShape)], slot: u32) -> &[(u32, SubShape)] {
    let from_first = &parts[parts.partition_point(|near| near.0 < slot)..];
    &from_first[..from_first.partition_point(|near| near.0 == slot)]
}
