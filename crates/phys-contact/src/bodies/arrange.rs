//! Copies the bodies into their slots.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use phys_lanes::{Quad, prefetch};
use rayon::prelude::*;

use super::{
    AHEAD, Bodies, CHUNK, CHUNKS_PER_TASK, Origin, PoseDelta, Resting, Rotation, SolverBody,
    solver_body::Role, swept_bound,
};
use crate::{Body, Filter, rod::Tether, solver::GENTLE, timing::CollisionStep};

/// What holds for all the bodies, which saves asking each pair.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Makeup {
    /// Every body is dynamic and can hit every other.
    pub(crate) is_plain: bool,
    /// Every body has the same material.
    pub(crate) is_uniform: bool,
    /// Some body is a box or a capsule.
    pub(crate) has_solids: bool,
    /// Each body can hit, and be moved by, just what the last one in its slot could.
    pub(crate) is_as_before: bool,
}

impl Makeup {
    const EMPTY: Self =
        Self { is_plain: true, is_uniform: true, has_solids: false, is_as_before: true };

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Self {
            is_plain: self.is_plain & other.is_plain,
            is_uniform: self.is_uniform & other.is_uniform,
            has_solids: self.has_solids | other.has_solids,
            is_as_before: self.is_as_before & other.is_as_before,
        }
    }
}

impl Bodies {
    /// `tethers` and `resting` go by index, and the first is empty if there are no rods.
    pub(crate) fn arrange(
        &mut self,
        order: &[u32],
        origin: &impl Origin,
        tethers: &[Tether],
        state_of: impl Fn(usize) -> Resting + Sync,
        interval: CollisionStep,
    ) {
        self.resize(order.len());
        let material = order.first().map(|&index| origin.body(index as usize).material);
        let chunks = (
            self.bodies.par_chunks_mut(CHUNK),
            self.solver_bodies.par_chunks_mut(CHUNK),
            self.swept_bounds.par_chunks_mut(CHUNK),
            self.radii.par_chunks_mut(CHUNK),
            self.resting.par_chunks_mut(CHUNK),
            self.settled.par_chunks_mut(CHUNK),
            &mut self.rotations,
        );
        let makeups = chunks.into_par_iter().with_max_len(CHUNKS_PER_TASK).enumerate().map(
            |(chunk, (bodies, solver_bodies, bounds, radii, resting, settled, rotations))| {
                let (first, order) = (chunk * CHUNK, &order[chunk * CHUNK..]);
                let (mut makeup, mut any_turns) = (Makeup::EMPTY, false);
                for place in 0..bodies.len() {
                    prefetch(bodies, place + AHEAD);
                    prefetch(solver_bodies, place + AHEAD);
                    // A loop that only fetches keeps many cache misses in flight.
                    if place % AHEAD == 0 {
                        let later = order.iter().skip(place + AHEAD).take(AHEAD);
                        later.for_each(|&index| origin.prefetch(index as usize));
                    }
                    let (index, before) = (order[place] as usize, &bodies[place]);
                    let body = origin.body(index).wrapped(&self.periodic);
                    makeup = makeup.join(Makeup {
                        is_plain: body.is_dynamic() & (body.filter == Filter::default()),
                        is_uniform: Some(body.material) == material,
                        has_solids: body.is_solid,
                        is_as_before: (body.is_dynamic() == before.is_dynamic())
                            & (body.filter == before.filter),
                    });
                    let tether = tethers.get(index).copied().unwrap_or_default();
                    let turns = body.is_solid | (tether == Tether::OffCentre);
                    any_turns |= turns;
                    (bodies[place], radii[place], resting[place]) =
                        (body, body.radius, state_of(index));
                    bounds[place] = swept_bound(&body, interval.duration());
                    settled[place] =
                        (resting[place] == Resting::Piled) & is_slow(&body, interval.h);
                    solver_bodies[place] = SolverBody {
                        linear: Quad::new(Vec3::ZERO, body.inverse_mass as f32),
                        place: Quad::new(Vec3::ZERO, body.radius as f32),
                        lag: if turns { Vec3::ZERO } else { origin.lag(index) },
                        resting: resting[place],
                        role: Role::new(turns, tether != Tether::None),
                        ..SolverBody::default()
                    };
                    self.slots[index].store((first + place) as u32, Relaxed);
                }
                rotations.clear();
                if any_turns {
                    let all = bodies.iter().zip(&*solver_bodies).zip(order);
                    rotations.extend(all.map(|((body, solver_body), &index)| {
                        let solid = solver_body.turns().then(|| origin.solid(index as usize, body));
                        Rotation { solid: solid.unwrap_or_default(), turn: Vec3::ZERO }
                    }));
                }
                makeup
            },
        );
        self.makeup = makeups.reduce(|| Makeup::EMPTY, Makeup::join);
        self.start_deltas();
    }

    fn resize(&mut self, count: usize) {
        self.bodies.resize(count, Body::default());
        self.solver_bodies.resize(count, SolverBody::default());
        self.slots.resize_with(count, AtomicU32::default);
        self.radii.resize(count, 0.0);
        self.resting.resize(count, Resting::Free);
        self.settled.resize(count, false);
        self.rotations.resize_with(count.div_ceil(CHUNK), Vec::new);
        self.fast_bodies.clear();
    }

    fn start_deltas(&mut self) {
        let mut deltas = std::mem::take(&mut self.deltas);
        let slots = (0..if self.makeup.has_solids { self.bodies.len() } else { 0 }).into_par_iter();
        let starts = slots
            .with_min_len(4 * CHUNK)
            .map(|slot| PoseDelta::new(&self.bodies[slot], &self.solid(slot)));
        starts.collect_into_vec(&mut deltas);
        self.deltas = deltas;
        self.furthest.store(0, Relaxed);
    }
}

/// Two such bodies close gently.
#[inline(always)]
fn is_slow(body: &Body, h: f64) -> bool {
    (body.velocity * h).length_squared() < (0.5 * GENTLE * body.radius).powi(2)
}
