//! What cannot stretch grows firmer when it is made to.
//!
//! Each solver gives it a finite stiffness, which suits its own weight. Past a small stretch that is
//! multiplied by a *firmness*, which is a steep power of the root mean square stretch. So the forces
//! still have a potential, and an unloaded deformable pays nothing.

use phys_lanes::{Double, dispatch};
use rayon::prelude::*;

use super::member::Member;
use crate::fabric::{
    Visitor,
    columns::{EVEN, ODD, Window},
    laws::Law,
};

/// The firmness is the stretch, over that at the onset, squared this many times.
const SQUARINGS: u32 = 4;

/// The firmness allows for the stretch this many substeps ahead. Lagging would feed vibrations.
const LEAD: f64 = 1.5;

/// In a substep the stretch should grow by at most this factor, and the firmness does by at most this.
const STRETCH_GROWTH: f64 = 1.04;
const FIRMNESS_GROWTH: f64 = 2.0;

/// Pins may be driven further apart than it reaches. So the firmness stops at this, and so much more
/// for each time that its mass is outweighed.
const MOST_FIRMNESS: f64 = 144.0;
const MOST_PER_BURDEN: f64 = 1000.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Hardening {
    /// The stretch at which it begins.
    onset: f64,
    most: f64,
    /// `None` before the first substep.
    firmness: Option<f64>,
}

impl Hardening {
    /// `burden` is the mass of all that may pull on it, over its own.
    pub(super) fn new(onset: f64, burden: f64) -> Self {
        Self { onset, most: MOST_FIRMNESS + MOST_PER_BURDEN * burden, firmness: None }
    }
}

/// Means over the threads, in squared shares of their length: of the stretch, of its product with
/// its change in the last substep, and of the growth.
#[derive(Clone, Copy)]
struct Moments([f64; 3]);

impl Moments {
    /// The root mean square stretch, so many substeps on.
    fn stretch_after(self, substeps: f64) -> f64 {
        let [square, product, growth] = self.0;
        (square + substeps * (2.0 * product + substeps * growth)).max(0.0).sqrt()
    }
}

impl Member<'_> {
    pub(super) fn firmness(&self) -> f64 {
        self.hardening.and_then(|own| own.firmness).unwrap_or(1.0)
    }

    /// Sets the firmness for the next substep, and returns how long that may be.
    pub(super) fn harden(&mut self) -> f64 {
        let Some(Hardening { onset, most, firmness }) = self.hardening else { return self.longest };
        let moments = self.measure_stretch();
        let allowed = STRETCH_GROWTH * moments.stretch_after(0.0).max(onset);
        let (mut longest, shortest) = (self.longest, self.longest / most.sqrt());
        while longest > shortest && moments.stretch_after(longest / self.h) > allowed {
            longest *= 0.75;
        }
        let steady = Moments([moments.0[0], moments.0[1], 0.0]);
        let excess = steady.stretch_after(LEAD * longest.min(self.h) / self.h) / onset;
        let wanted = (0..SQUARINGS).fold(excess, |power, _| power * power);
        let firmness = wanted.min(firmness.map_or(most, |own| own * FIRMNESS_GROWTH)).clamp(1.0, most);
        self.hardening = Some(Hardening { onset, most, firmness: Some(firmness) });
        // A sweep or a force is only as firm as its substep is short.
        if self.is_implicit() { longest } else { longest.min(self.longest / firmness.sqrt()) }
    }

    fn measure_stretch(&mut self) -> Moments {
        let mut totals = [0.0; 4];
        for parity in [EVEN, ODD] {
            let each: Vec<_> = self.windows(parity).map(sum_stretch).collect();
            for (total, sums) in each.iter().flat_map(|sums| (0..).zip(sums)) {
                totals[total] += sums.iter().sum::<f64>();
            }
        }
        let [square, product, growth, count] = totals;
        let whole = count * self.body.pattern.spacing * self.body.pattern.spacing;
        Moments([square, product, growth].map(|sum| sum / whole))
    }
}

fn sum_stretch(mut window: Window) -> [[f64; 8]; 4] {
    let (elements, start) = (window.elements, window.start);
    dispatch!(phys_lanes::level(), simd => {
        let mut gauge = Gauge { window: window.evened(), sums: Default::default() };
        elements.stretches.visit(simd, start, &mut gauge);
        gauge.sums
    })
}

struct Gauge<'a> {
    window: Window<'a>,
    /// Those of the [`Moments`] and a count, lane by lane.
    sums: [[f64; 8]; 4],
}

impl Visitor for Gauge<'_> {
    #[inline(always)]
    fn visit<const N: usize, R: Double>(&mut self, law: &impl Law<N>, slots: [usize; N], lanes: R) {
        let zero = lanes.filled(0.0);
        let now = law.strain(&self.window.positions.read_each(slots, lanes)).value;
        let change = now - law.strain(&self.window.others.read_each(slots, lanes)).value;
        let (stretch, growth) = (now.at_least(zero), change.at_least(zero));
        let terms = [stretch * stretch, stretch * change, growth * growth, lanes.filled(1.0)];
        for (sums, term) in self.sums.iter_mut().zip(terms) {
            (lanes.read(sums, 0) + term).write(sums, 0);
        }
    }
}
