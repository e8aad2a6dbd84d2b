//! Sorts balls into classes of size, and finds where each class lies.

use glam::DVec3;
use phys_tasks::prelude::*;
use smallvec::SmallVec;

use crate::Ball;

const RADIUS_SAMPLES: usize = 63;
const CHUNK: usize = 2048;

/// The median radius lies mid-class, so a small spread of sizes stays in one class.
const CLASS_TOP_OVER_MEDIAN: f64 = 1.5;

/// The class of a ball whose radius is NaN.
pub(super) const LEFT_OUT: u16 = u16::MAX;

/// Classes whose largest radii double from one to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SizeClasses {
    scale: f64,
}

impl SizeClasses {
    pub(super) fn fit(balls: &[Ball]) -> Self {
        let mut radii = [0.0; RADIUS_SAMPLES];
        for (radius, ball) in radii.iter_mut().zip(sample(balls, RADIUS_SAMPLES)) {
            *radius = ball.radius.abs();
        }
        let radii = &mut radii[..balls.len().min(RADIUS_SAMPLES)];
        radii.sort_unstable_by(f64::total_cmp);
        let radii = &radii[..radii.partition_point(|radius| !radius.is_nan())];
        let median = radii.get(radii.len() / 2).copied().filter(|&radius| radius > 0.0);
        Self { scale: 1.0 / (CLASS_TOP_OVER_MEDIAN * median.unwrap_or(1.0)) }
    }

    /// The binary exponent of the scaled radius.
    #[inline]
    pub(super) fn of(&self, ball: &Ball) -> u16 {
        let exponent = (ball.radius * self.scale).abs().to_bits() >> (f64::MANTISSA_DIGITS - 1);
        if ball.radius.is_nan() { LEFT_OUT } else { exponent as u16 }
    }
}

/// The balls of one class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Population {
    pub(super) class: u16,
    pub(super) count: usize,
    pub(super) max_radius: f64,
    /// The bounds of the centres.
    pub(super) min: DVec3,
    pub(super) max: DVec3,
}

impl Population {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.max_radius = self.max_radius.max(other.max_radius);
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }
}

type Populations = SmallVec<[Population; 4]>;

/// The classes that have balls, smallest first.
pub(super) fn census(balls: &[Ball], classes: SizeClasses) -> Populations {
    let mut populations = balls
        .par_chunks(CHUNK)
        .map(|chunk| {
            let mut populations = Populations::new();
            let alone = |ball: &Ball| Population {
                class: classes.of(ball),
                count: 1,
                max_radius: ball.radius,
                min: ball.centre,
                max: ball.centre,
            };
            let mut run = alone(&chunk[0]);
            for next in chunk[1..].iter().map(alone) {
                if next.class == run.class {
                    run.merge(&next);
                } else {
                    enrol(&mut populations, std::mem::replace(&mut run, next));
                }
            }
            enrol(&mut populations, run);
            populations
        })
        .reduce(Populations::new, |mut all, more| {
            more.into_iter().for_each(|population| enrol(&mut all, population));
            all
        });
    populations.sort_unstable_by_key(|population| population.class);
    populations
}

fn enrol(populations: &mut Populations, new: Population) {
    match populations.iter_mut().find(|population| population.class == new.class) {
        Some(population) => population.merge(&new),
        None => populations.push(new),
    }
}

/// Up to `count` balls. Golden-ratio strides cannot fall in step with the rows of a lattice.
pub(super) fn sample(balls: &[Ball], count: usize) -> impl Iterator<Item = &Ball> {
    const GOLDEN_STRIDE: u32 = 0x9E37_79B9;
    (0..balls.len().min(count)).map(move |draw| {
        let share = u64::from((draw as u32).wrapping_mul(GOLDEN_STRIDE));
        &balls[if balls.len() <= count {
            draw
        } else {
            ((share * balls.len() as u64) >> 32) as usize
        }]
    })
}
