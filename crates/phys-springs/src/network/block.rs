//! The springs that touch one run of bodies.

use std::ops::{AddAssign, Range};

use glam::DVec3;
use phys_lanes::{dispatch, prefetch};

use super::runs::{AHEAD, Laws, Plain, Runs};
use crate::{
    Bodies, Link,
    law::{damping_pull, elastic_energy, elastic_pull},
};

/// Plain springs go through three short loops, this many at a time. The middle one, with the
/// square roots, then runs on vectors.
const ROUND: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    pub(super) runs: Runs,
    /// The plain springs that are in no run.
    pairs: Vec<[u32; 2]>,
    laws: Laws,
    /// All the others.
    pub(super) anchored: Vec<Link>,
}

/// Adds to a body's sum, if it is among those that start at `first`.
#[inline(always)]
fn add<T: AddAssign>(sums: &mut [T], first: usize, body: usize, value: T) {
    if let Some(sum) = sums.get_mut(body.wrapping_sub(first)) {
        *sum += value;
    }
}

impl Block {
    pub(super) fn add_plain(&mut self, spring: &Plain) {
        self.pairs.push(spring.pair);
        self.laws.add(spring.law);
    }

    /// `forces` and `torques` are those of the bodies from `first` on.
    pub(super) fn accumulate(
        &self,
        first: usize,
        bodies: &Bodies,
        damped: bool,
        forces: &mut [DVec3],
        torques: &mut [DVec3],
    ) {
        dispatch!(phys_lanes::level(), simd => self.runs.accumulate(simd, first, bodies, damped, forces));
        dispatch!(phys_lanes::level(), _ => self.accumulate_plain(first, bodies, damped, forces));
        for Link { ends, law } in &self.anchored {
            let [a, b] = ends.map(|end| end.locate(bodies));
            let force = law.force(b.position - a.position, b.velocity - a.velocity);
            for (end, lever, force) in [(ends[0], a.lever, force), (ends[1], b.lever, -force)] {
                if let Some(body) = end.body {
                    add(forces, first, body, force);
                    add(torques, first, body, lever.cross(force));
                }
            }
        }
    }

    #[inline(always)]
    fn accumulate_plain(&self, first: usize, bodies: &Bodies, damped: bool, forces: &mut [DVec3]) {
        let mut round =
            Round { offsets: [DVec3::ZERO; ROUND], squares: [0.0; ROUND], pulls: [0.0; ROUND] };
        for (index, pairs) in self.pairs.chunks(ROUND).enumerate() {
            let springs = index * ROUND..index * ROUND + pairs.len();
            self.measure(springs.clone(), bodies.positions, &mut round);
            let laws = self.laws.stiffnesses[springs.clone()]
                .iter()
                .zip(&self.laws.rest_lengths[springs.clone()]);
            for ((pull, &square), (&stiffness, &rest_length)) in
                round.pulls.iter_mut().zip(&round.squares).zip(laws)
            {
                *pull = elastic_pull(stiffness, rest_length, square);
            }
            if damped {
                self.damp(springs, bodies.velocities, &mut round);
            }
            round.spread(pairs, first, forces);
        }
    }

    #[inline(always)]
    fn measure(&self, springs: Range<usize>, positions: &[DVec3], round: &mut Round) {
        for ahead in (springs.start + AHEAD..springs.end + AHEAD).step_by(8) {
            prefetch(&self.pairs, ahead);
            prefetch(&self.laws.stiffnesses, ahead);
            prefetch(&self.laws.rest_lengths, ahead);
        }
        for ((offset, square), &[a, b]) in
            round.offsets.iter_mut().zip(&mut round.squares).zip(&self.pairs[springs])
        {
            *offset = positions[b as usize] - positions[a as usize];
            *square = offset.length_squared();
        }
    }

    #[inline(always)]
    fn damp(&self, springs: Range<usize>, velocities: &[DVec3], round: &mut Round) {
        for (place, (&[a, b], &damping)) in
            self.pairs[springs.clone()].iter().zip(&self.laws.dampings[springs]).enumerate()
        {
            let stretching =
                (velocities[b as usize] - velocities[a as usize]).dot(round.offsets[place]);
            round.pulls[place] += damping_pull(damping, stretching, round.squares[place]);
        }
    }

    /// Credits each spring's energy to its first body.
    pub(super) fn credit_energy(&self, first: usize, bodies: &Bodies, energies: &mut [f64]) {
        let in_runs = self.runs.pairs().zip(self.runs.laws.elastic());
        let scattered = self.pairs.iter().copied().zip(self.laws.elastic());
        for ([a, b], (stiffness, rest_length)) in in_runs.chain(scattered) {
            let length = bodies.positions[a as usize].distance(bodies.positions[b as usize]);
            add(energies, first, a as usize, elastic_energy(stiffness, rest_length, length));
        }
        for link in &self.anchored {
            if let Some(body) = link.ends[0].body.or(link.ends[1].body) {
                add(energies, first, body, link.law.energy(link.length(bodies)));
            }
        }
    }
}

struct Round {
    offsets: [DVec3; ROUND],
    squares: [f64; ROUND],
    /// Each spring's force over its length.
    pulls: [f64; ROUND],
}

impl Round {
    /// While the first body stays the same, its sum stays in registers.
    #[inline(always)]
    fn spread(&self, pairs: &[[u32; 2]], first: usize, forces: &mut [DVec3]) {
        let (mut owner, mut sum) = (usize::MAX, DVec3::ZERO);
        for ((&[a, b], &offset), &pull) in pairs.iter().zip(&self.offsets).zip(&self.pulls) {
            let (place, force) = ((a as usize).wrapping_sub(first), offset * pull);
            if place != owner {
                forces.get_mut(owner).into_iter().for_each(|total| *total = sum);
                (owner, sum) = (place, forces.get(place).copied().unwrap_or_default());
            }
            sum += force;
            add(forces, first, b as usize, -force);
        }
        forces.get_mut(owner).into_iter().for_each(|total| *total = sum);
    }
}
