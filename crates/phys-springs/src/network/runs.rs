//! Springs that tie a row of consecutive bodies to another such row, as a lattice's do.
//!
//! They need no gathering, so their loops run on vectors from end to end.

use bytemuck::{cast_slice, cast_slice_mut};
use glam::DVec3;
use rayon::prelude::*;

use crate::{
    Bodies, SpringLaw,
    law::{damping_pull, elastic_pull},
};

const SHORTEST: usize = 8;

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
    springs
        .par_sort_by_key(|spring| (spring.tile(), spring.pair[1] - spring.pair[0], spring.pair[0]));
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
    pub(super) fn accumulate(
        &self,
        first: usize,
        bodies: &Bodies,
        damped: bool,
        forces: &mut [DVec3],
    ) {
        let (mut offsets, mut pulls, mut done) = ([DVec3::ZERO; TILE], [0.0; TILE], 0);
        for &(pair, count) in &self.runs {
            let ([a, b], count) = (pair.map(|body| body as usize), count as usize);
            let (offsets, pulls) = (&mut offsets[..count], &mut pulls[..count]);
            let [from, to] =
                [a, b].map(|body| cast_slice::<_, f64>(&bodies.positions[body..][..count]));
            for ((offset, from), to) in
                cast_slice_mut::<_, f64>(offsets).iter_mut().zip(from).zip(to)
            {
                *offset = to - from;
            }
            let (stiffnesses, rest_lengths) =
                (&self.laws.stiffnesses[done..][..count], &self.laws.rest_lengths[done..][..count]);
            for step in 0..count {
                pulls[step] = elastic_pull(
                    stiffnesses[step],
                    rest_lengths[step],
                    offsets[step].length_squared(),
                );
            }
            if damped {
                let [from, to] = [a, b].map(|body| &bodies.velocities[body..][..count]);
                let dampings = &self.laws.dampings[done..][..count];
                for step in 0..count {
                    let stretching = (to[step] - from[step]).dot(offsets[step]);
                    pulls[step] +=
                        damping_pull(dampings[step], stretching, offsets[step].length_squared());
                }
            }
            for (offset, &pull) in offsets.iter_mut().zip(&*pulls) {
                *offset *= pull;
            }
            add_row(forces, first, b, offsets, |sum, force| sum - force);
            add_row(forces, first, a, offsets, |sum, force| sum + force);
            done += count;
        }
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
