//! Springs that tie a row of consecutive bodies to another such row, as a lattice's do.
//!
//! They need no gathering, so their loops run on vectors from end to end.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::DVec3;
use phys_lanes::{Double, Simd, f64x4, f64x8, prefetch, prelude::*};
use phys_tasks::prelude::*;

use crate::{
    Bodies, SpringLaw,
    law::{damping_pull, elastic_pull},
};

const WIDTH: usize = 4;
const SHORTEST: usize = 2 * WIDTH;

/// How many springs ahead of their use the columns are fetched.
pub(super) const AHEAD: usize = 256;

/// The runs of this many bodies go together, which keeps their rows in cache. It is no longer than
/// any block, so a run's rows each lie in two blocks at most.
const TILE: usize = 128;

/// A spring that ties one centre to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plain {
    /// In ascending order.
    pub(super) pair: [u32; 2],
    pub(super) law: SpringLaw,
}

impl Plain {
    pub(super) fn new(a: usize, b: usize, law: SpringLaw) -> Self {
        Self { pair: [a.min(b) as u32, a.max(b) as u32], law }
    }

    fn tile(&self) -> usize {
        self.pair[0] as usize / TILE
    }
}

/// Hands each run among `springs` to `take`, and returns the rest in order of their bodies.
pub(super) fn extract(mut springs: Vec<Plain>, mut take: impl FnMut(&[Plain])) -> Vec<Plain> {
    if !springs.is_sorted_by_key(Plain::tile) {
        springs.par_sort_by_key(Plain::tile);
    }
    springs.par_for_each_run(
        1,
        |a, b| a.tile() == b.tile(),
        |tile| {
            tile.sort_by_key(|spring| (spring.pair[1] - spring.pair[0], spring.pair[0]));
        },
    );
    let follows = |last: &Plain, next: &Plain| {
        last.tile() == next.tile() && last.pair.map(|body| body + 1) == next.pair
    };
    let mut scattered = Vec::new();
    for run in springs.chunk_by(follows) {
        if run.len() >= SHORTEST { take(run) } else { scattered.extend(run) }
    }
    scattered.par_sort_by_key(|spring: &Plain| spring.pair);
    scattered
}

/// A column for each quantity.
#[derive(Clone, Debug, Default)]
pub(super) struct Laws {
    pub(super) stiffnesses: Vec<f64>,
    pub(super) rest_lengths: Vec<f64>,
    pub(super) dampings: Vec<f64>,
}

impl Laws {
    pub(super) fn add(&mut self, law: SpringLaw) {
        self.stiffnesses.push(law.stiffness());
        self.rest_lengths.push(law.rest_length());
        self.dampings.push(law.damping());
    }

    /// Each stiffness and rest length.
    pub(super) fn elastic(&self) -> impl Iterator<Item = (f64, f64)> {
        self.stiffnesses.iter().copied().zip(self.rest_lengths.iter().copied())
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Runs {
    /// The bodies of each run's first spring, and how many springs it has.
    runs: Vec<([u32; 2], u32)>,
    pub(super) laws: Laws,
}

impl Runs {
    pub(super) fn add(&mut self, run: &[Plain]) {
        self.runs.push((run[0].pair, run.len() as u32));
        run.iter().for_each(|spring| self.laws.add(spring.law));
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = [u32; 2]> {
        self.runs
            .iter()
            .flat_map(|&([a, b], count)| (0..count).map(move |step| [a + step, b + step]))
    }

    /// `forces` are those of the bodies from `first` on.
    #[inline(always)]
    pub(super) fn accumulate<S: Simd>(
        &self,
        simd: S,
        first: usize,
        bodies: &Bodies,
        damped: bool,
        forces: &mut [DVec3],
    ) {
        let (mut row, mut done) = ([DVec3::ZERO; TILE], 0);
        for &(pair, count) in &self.runs {
            let ([a, b], count) = (pair.map(|body| body as usize), count as usize);
            let (row, lanes) = (&mut row[..count], f64x8::splat(simd, 0.0));
            let Laws { stiffnesses, rest_lengths, dampings } = &self.laws;
            let [stiffnesses, rest_lengths, dampings] = [
                &stiffnesses[done..][..count],
                &rest_lengths[done..][..count],
                &dampings[done..][..count],
            ];
            let positions = [&bodies.positions[a..][..count], &bodies.positions[b..][..count]];
            let velocities = [&bodies.velocities[a..][..count], &bodies.velocities[b..][..count]];
            for step in (0..count).step_by(SHORTEST) {
                // The last few overlap those before them.
                let step = step.min(count - SHORTEST);
                prefetch(stiffnesses, step + AHEAD);
                prefetch(rest_lengths, step + AHEAD);
                let (low, high) = (
                    Packed::between(simd, positions, step),
                    Packed::between(simd, positions, step + WIDTH),
                );
                let square = low.dot(low).combine(high.dot(high));
                let mut pull = elastic_pull(
                    lanes.read(stiffnesses, step),
                    lanes.read(rest_lengths, step),
                    square,
                );
                if damped {
                    let stretching = (Packed::between(simd, velocities, step).dot(low))
                        .combine(Packed::between(simd, velocities, step + WIDTH).dot(high));
                    pull += damping_pull(lanes.read(dampings, step), stretching, square);
                }
                let (pulls, row) = (pull.split(), &mut row[step..step + SHORTEST]);
                low.write_scaled(pulls.0, &mut row[..WIDTH]);
                high.write_scaled(pulls.1, &mut row[WIDTH..]);
            }
            add_row(forces, first, b, row, |sum, force| sum - force);
            add_row(forces, first, a, row, |sum, force| sum + force);
            done += count;
        }
    }
}

/// Four vectors, as they lie in memory.
#[derive(Clone, Copy)]
struct Packed<S: Simd>([f64x4<S>; 3]);

impl<S: Simd> Packed<S> {
    #[inline(always)]
    fn between(simd: S, [from, to]: [&[DVec3]; 2], step: usize) -> Self {
        let (from, to) =
            (cast_slice(&from[step..step + WIDTH]), cast_slice(&to[step..step + WIDTH]));
        let lanes = f64x4::splat(simd, 0.0);
        Self([
            lanes.read(to, 0) - lanes.read(from, 0),
            lanes.read(to, 4) - lanes.read(from, 4),
            lanes.read(to, 8) - lanes.read(from, 8),
        ])
    }

    #[inline(always)]
    fn dot(self, Self([u, v, w]): Self) -> f64x4<S> {
        let (simd, [p, q, r]) = (u.simd, [self.0[0] * u, self.0[1] * v, self.0[2] * w]);
        f64x4::simd_from(simd, [p[0], p[3], q[2], r[1]])
            + f64x4::simd_from(simd, [p[1], q[0], q[3], r[2]])
            + f64x4::simd_from(simd, [p[2], q[1], r[0], r[3]])
    }

    #[inline(always)]
    fn write_scaled(self, factors: f64x4<S>, vectors: &mut [DVec3]) {
        let ([a, b, c, d], simd, numbers) = (*factors, factors.simd, cast_slice_mut(vectors));
        (self.0[0] * f64x4::simd_from(simd, [a, a, a, b])).write(numbers, 0);
        (self.0[1] * f64x4::simd_from(simd, [b, b, c, c])).write(numbers, 4);
        (self.0[2] * f64x4::simd_from(simd, [c, d, d, d])).write(numbers, 8);
    }
}

/// Joins `row`, which starts at `body`, to the part of `sums` that it overlaps.
#[inline(always)]
fn add_row(
    sums: &mut [DVec3],
    first: usize,
    body: usize,
    row: &[DVec3],
    join: impl Fn(f64, f64) -> f64,
) {
    let sums = sums.get_mut(body.saturating_sub(first)..).unwrap_or_default();
    let row = row.get(first.saturating_sub(body)..).unwrap_or_default();
    for (sum, &force) in cast_slice_mut::<_, f64>(sums).iter_mut().zip(cast_slice(row)) {
        *sum = join(*sum, force);
    }
}
