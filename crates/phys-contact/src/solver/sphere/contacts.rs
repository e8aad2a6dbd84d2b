//! The sphere contacts of one cell.
//!
//! Their batches follow from the list of pairs alone. So they are kept, with their impulses, for as
//! long as that list stays the same, and a solver that starts from the table alone has the same ones.

use glam::Vec3;
use phys_collide::Ball;
use phys_lanes::{
    LANES, Simd, Vector, dispatch, f64x8, gather_doubles, narrow, prefetch, prefetch_all,
    prelude::*,
};

use super::{
    batch::{Batch, Previous, Rolls},
    watch::{quiet, sift, suspect},
};
use crate::{
    Collider, Material,
    bodies::{Bodies, Pair, common},
    pairs::{self, Row, Touching, key},
    report::Reactions,
    schedule::{Colours, Window, batch_and_lane},
    scratch::reserve,
    solver::{law::Strength, surroundings::Surroundings},
    solver_body::SolverBody,
};

/// Room for making batches.
#[derive(Debug, Default)]
pub(in crate::solver) struct Workspace {
    pub(in crate::solver) colours: Colours,
    pub(in crate::solver) slots: Vec<u32>,
    pub(in crate::solver) places: Vec<Pair>,
}

/// How long each list was before any late pair joined.
#[derive(Clone, Copy, Debug, Default)]
struct Kept {
    pairs: usize,
    batches: usize,
    anchored: usize,
    window: usize,
}

#[derive(Debug, Default)]
pub(in crate::solver) struct Spheres {
    /// In order, and then those that joined during the collision step.
    pub(super) pairs: Vec<Pair>,
    /// For each: its batch times the lanes, plus its lane.
    pub(super) lanes: Vec<u32>,
    pub(super) batches: Vec<Batch>,
    /// One for each batch, if any of these contacts may resist rolling.
    pub(super) rolls: Vec<Rolls>,
    /// Which of the pairs have a body of infinite mass.
    pub(super) anchored: Vec<u32>,
    /// One for each batch, if there are any such pairs.
    pub(super) strengths: Vec<Strength<[f32; LANES]>>,
    /// One for each batch, once a substep has taken several passes.
    pub(super) previous: Vec<Previous>,
    kept: Kept,
    /// What happens between any two of the window's bodies, if that is one thing.
    material: Option<Material>,
    /// The radius that they all have, if there is one.
    radius: Option<f64>,
}

/// Finds the state of each of some ascending pairs.
fn reader<S: Copy + Default>(mut rows: &[Row<S>]) -> impl FnMut(Pair) -> S {
    move |pair| {
        while rows.first().is_some_and(|row| key(row.pair) < key(pair)) {
            rows = &rows[1..];
        }
        let Some(row) = rows.first() else { return S::default() };
        let is_found = row.pair == pair;
        rows = &rows[usize::from(is_found)..];
        std::hint::select_unpredictable(is_found, row.state, S::default())
    }
}

impl Spheres {
    pub(in crate::solver) fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Makes `pairs`, which are in order, the contacts of this collision step. They have yet to be
    /// [started](Self::warm_start).
    pub(in crate::solver) fn update(
        &mut self,
        pairs: &[Pair],
        rows: &Touching,
        window: &mut Window,
        at: &Surroundings,
        room: &mut Workspace,
    ) {
        self.prefetch();
        self.truncate(window);
        if self.pairs == pairs && self.survey(window, at) != self.rolls.is_empty() {
            return;
        }
        // The old batches are written over, which saves clearing them.
        prefetch_all(&rows.spheres);
        prefetch_all(&self.batches);
        let batches = std::mem::take(&mut self.batches);
        self.clear(window);
        self.batches = batches;
        self.add(pairs, 0, rows, window, at, room);
        self.kept = Kept {
            pairs: self.pairs.len(),
            batches: self.batches.len(),
            anchored: self.anchored.len(),
            window: window.len(),
        };
    }

    pub(in crate::solver) fn clear(&mut self, window: &mut Window) {
        self.kept = Kept::default();
        self.truncate(window);
    }

    fn truncate(&mut self, window: &mut Window) {
        self.pairs.truncate(self.kept.pairs);
        self.lanes.truncate(self.kept.pairs);
        self.batches.truncate(self.kept.batches);
        self.rolls.truncate(self.kept.batches);
        self.anchored.truncate(self.kept.anchored);
        window.truncate(self.kept.window);
    }

    /// Finds what the bodies have in common. Tells whether any contact may resist rolling.
    fn survey(&mut self, window: &Window, at: &Surroundings) -> bool {
        let blocks = || window.blocks().map(|slot| at.store.locate(slot).0);
        self.radius = common(blocks().map(|block| block.common_radius)).flatten();
        let only = common(blocks().map(|block| block.material)).flatten();
        self.material = only.map(|only| at.materials.between(only, only));
        let may_resist = self.material.is_none_or(|material| material.rolling_friction() > 0.0);
        may_resist && at.materials.any_resist_rolling() && !self.pairs.is_empty()
    }

    /// Colours `pairs` into batches from the `first_batch` on, with the impulses that `rows` have for them.
    fn add(
        &mut self,
        pairs: &[Pair],
        first_batch: usize,
        rows: &Touching,
        window: &mut Window,
        at: &Surroundings,
        room: &mut Workspace,
    ) {
        let Workspace { colours, slots, places } = room;
        let (store, known) = (at.store, self.pairs.len());
        window.include(pairs.as_flattened().iter().copied(), slots);
        places.clear();
        places.extend(pairs.iter().map(|&[a, b]| [window.place(a), window.place(b)]));
        let all_move = window.blocks().all(|slot| store.locate(slot).0.is_all_dynamic);
        let moves = |place: u32| all_move || store.is_dynamic(window.slot(place));
        let batch_count = first_batch + colours.colour(places, window.len(), moves);

        reserve(&mut self.pairs, known + pairs.len());
        reserve(&mut self.lanes, known + pairs.len());
        reserve(&mut self.batches, batch_count);
        self.pairs.extend(pairs);
        self.lanes.extend(
            colours.places().map(|(batch, lane)| ((first_batch + batch) * LANES + lane) as u32),
        );
        self.batches.resize_with(batch_count, Batch::default);
        let mut impulse_of = reader(&rows.spheres);
        for ((&pair, &places), (batch, lane)) in pairs.iter().zip(&*places).zip(colours.places()) {
            self.batches[first_batch + batch].set(lane, places, impulse_of(pair).into());
        }
        colours
            .partial_batches()
            .for_each(|(batch, used)| self.batches[first_batch + batch].pad(used));
        if !all_move {
            let anchored = (known as u32..)
                .zip(&*places)
                .filter(|(_, pair)| !(moves(pair[0]) & moves(pair[1])));
            self.anchored.extend(anchored.map(|(index, _)| index));
        }

        if self.survey(window, at) {
            self.rolls.resize(batch_count, Rolls::default());
            let (rolls, mut roll_of) = (&mut self.rolls[first_batch..], reader(&rows.rolling));
            for (&pair, (batch, lane)) in pairs.iter().zip(colours.places()) {
                rolls[batch].set(lane, roll_of(pair).into());
            }
            colours.partial_batches().for_each(|(batch, used)| rolls[batch].pad(used));
        }
    }

    /// Adds pairs that the narrow phase could not foresee. They start with no impulse.
    pub(in crate::solver) fn admit(
        &mut self,
        pairs: &[Pair],
        window: &mut Window,
        at: &Surroundings,
        room: &mut Workspace,
        watched: &mut Vec<Pair>,
    ) {
        let (known, first_watched) = (self.batches.len(), watched.len());
        self.add(pairs, known, &Touching::default(), window, at, room);
        dispatch!(phys_lanes::level(), simd => {
            for index in known..self.batches.len() {
                let slots = self.measure(simd, index, window, at);
                suspect(&self.batches[index], slots, 0, watched);
            }
        });
        sift(watched, first_watched, self.material, at, at.h());
    }

    /// Measures the contacts at the start of a collision step, and applies their impulses times `scale`.
    pub(in crate::solver) fn warm_start(
        &mut self,
        bodies: &mut [SolverBody],
        window: &Window,
        at: &Surroundings,
        scale: f32,
        watched: &mut Vec<Pair>,
    ) {
        dispatch!(phys_lanes::level(), simd => {
            for index in 0..self.batches.len() {
                prefetch(&self.batches, index + AHEAD);
                let slots = self.measure(simd, index, window, at);
                let batch = &mut self.batches[index];
                batch.warm_start(simd, bodies, scale);
                suspect(batch, slots, quiet(batch, slots, bodies, self.material, at), watched);
            }
        });
        sift(watched, 0, self.material, at, at.interval.duration());
        self.warm_rolls(bodies, scale);
    }

    /// Finds where the spheres of a batch started, and what they are made of. Returns their slots.
    #[inline(always)]
    fn measure<S: Simd>(
        &mut self,
        simd: S,
        index: usize,
        window: &Window,
        at: &Surroundings,
    ) -> [[u32; LANES]; 2] {
        let (store, batch) = (at.store, &mut self.batches[index]);
        let slots = [window.slots(batch.slots[0]), window.slots(batch.slots[1])];
        let mut offset = origins(simd, store, slots[1]) - origins(simd, store, slots[0]);
        let radii = match self.radius {
            Some(radius) => f64x8::splat(simd, 2.0 * radius),
            None => radii(simd, store, slots[0]) + radii(simd, store, slots[1]),
        };
        if store.periodic.repeats() {
            offset = offset - Vector::load_doubles(simd, &periods(store, slots));
        }
        batch.offset = offset.narrow().rows();
        batch.excess = narrow(offset.dot(offset) - radii * radii).into();

        let row = |value: fn(&Material) -> f64| match &self.material {
            Some(material) => [value(material) as f32; LANES],
            None => std::array::from_fn(|lane| {
                value(&store.material(at.materials, [slots[0][lane], slots[1][lane]])) as f32
            }),
        };
        batch.coefficient = row(Material::friction);
        if let Some(rolls) = self.rolls.get_mut(index) {
            rolls.coefficient = row(Material::rolling_friction);
        }
        slots
    }

    /// Fetches the first batches, which no loop does.
    #[inline]
    pub(in crate::solver) fn prefetch(&self) {
        prefetch_all(&self.batches[..self.batches.len().min(AHEAD)]);
        prefetch_all(&self.previous[..self.previous.len().min(AHEAD)]);
    }

    pub(in crate::solver) fn prefetch_pairs(&self) {
        prefetch_all(&self.pairs);
        prefetch_all(&self.lanes);
    }

    fn warm_rolls(&mut self, bodies: &mut [SolverBody], scale: f32) {
        dispatch!(phys_lanes::level(), simd => {
            for (batch, rolls) in self.batches.iter().zip(&mut self.rolls) {
                batch.roll(simd, bodies, rolls, Some(scale));
            }
        });
    }

    /// Counts this substep's impulses on bodies of infinite mass.
    pub(in crate::solver) fn react(
        &self,
        bodies: &[SolverBody],
        store: &Bodies,
        reactions: &mut Reactions,
    ) {
        for &index in &self.anchored {
            let (number, lane) = batch_and_lane(self.lanes[index as usize]);
            let batch = &self.batches[number];
            let (normal, impulse) = (batch.normal(lane), batch.impulse(lane));
            let [a, b] = batch.pair(lane).map(|place| &bodies[place as usize]);
            let (radii, friction) =
                ([a.place.scalar(), b.place.scalar()], Vec3::from(impulse.friction));
            let roll =
                self.rolls.get(number).map_or(Vec3::ZERO, |rolls| rolls.impulse(lane).into());
            let (fixed, sign) = if a.is_dynamic() { (1, 1.0) } else { (0, -1.0) };
            let moment = friction.cross(normal) * radii[fixed]
                + roll * (sign * radii[0] * radii[1] / (radii[0] + radii[1]));
            let mass = 1.0 / f64::from(a.linear.scalar() + b.linear.scalar());
            reactions.add(
                Collider::Body(store.tag(self.pairs[index as usize][fixed]).handle as usize),
                ((normal * impulse.normal + friction) * sign).as_dvec3() * mass,
                moment.as_dvec3() * mass,
            );
        }
    }

    /// Fills the sphere rows of `rows`. `room` is for picking them.
    pub(in crate::solver) fn store(
        &self,
        rows: &mut Touching,
        room: &mut Vec<Row<pairs::Impulse>>,
    ) {
        room.resize(room.len().max(self.pairs.len()), Row::default());
        rows.rolling.clear();
        let mut touching = 0;
        for (&pair, &place) in self.pairs.iter().zip(&self.lanes) {
            let (batch, lane) = batch_and_lane(place);
            let state = pairs::Impulse::from(self.batches[batch].impulse(lane));
            room[touching] = Row { pair, state };
            touching += usize::from(state.normal > 0.0);
            if let Some(rolls) = self.rolls.get(batch).filter(|_| state.normal > 0.0) {
                rows.rolling.push(Row { pair, state: rolls.impulse(lane).into() });
            }
        }
        rows.spheres.clear();
        reserve(&mut rows.spheres, touching);
        rows.spheres.extend_from_slice(&room[..touching]);
        if self.pairs.len() > self.kept.pairs {
            rows.spheres.sort_unstable_by_key(|row| key(row.pair));
            rows.rolling.sort_unstable_by_key(|row| key(row.pair));
        }
    }

    /// Checks that each pair has a lane of its own, and that no batch has a dynamic body twice.
    pub(in crate::solver) fn validate(&self, window: &Window, store: &Bodies) {
        let mut seats = Vec::new();
        for (&pair, &place) in self.pairs.iter().zip(&self.lanes) {
            let (batch, lane) = batch_and_lane(place);
            assert_eq!(self.batches[batch].pair(lane).map(|place| window.slot(place)), pair);
            seats.extend(
                pair.into_iter().filter(|&slot| store.is_dynamic(slot)).map(|slot| (batch, slot)),
            );
        }
        seats.sort_unstable();
        assert!(seats.is_sorted_by(|a, b| a < b), "a batch has a dynamic body twice");
    }
}

/// How many batches ahead of their use they are fetched.
pub(super) const AHEAD: usize = 4;

#[inline(always)]
fn origins<S: Simd>(simd: S, store: &Bodies, slots: [u32; LANES]) -> Vector<f64x8<S>> {
    let bounds = &store.swept_bounds[..];
    let quad = |bound: &Ball| bound.centre.extend(bound.radius).to_array();
    gather_doubles(
        simd,
        #[inline(always)]
        |lane| quad(&bounds[slots[lane] as usize]),
    )
    .0
}

#[inline(always)]
fn radii<S: Simd>(simd: S, store: &Bodies, slots: [u32; LANES]) -> f64x8<S> {
    let mut radii = [0.0; LANES];
    radii.iter_mut().zip(slots).for_each(|(radius, slot)| *radius = store.radius(slot));
    radii.simd_into(simd)
}

#[inline(never)]
fn periods(store: &Bodies, slots: [[u32; LANES]; 2]) -> [[f64; LANES]; 3] {
    let periods: [_; LANES] =
        std::array::from_fn(|lane| store.periods_between([slots[0][lane], slots[1][lane]]));
    [0, 1, 2].map(|axis| periods.map(|periods| periods[axis]))
}
