//! What cannot stretch grows firmer when it is made to.
//!
//! Each solver gives it a finite stiffness, which suits its own weight. Past a small stretch, the
//! *onset*, that is multiplied by a *firmness*, which suits whatever may pull on it. The firmness
//! follows from the root mean square stretch, so an unloaded deformable pays nothing. A ledger of the
//! work done against it keeps it from giving back more than it took.

use phys_core::tolerance;
use phys_lanes::{Double, dispatch};
use phys_tasks::prelude::*;

use super::{member::Member, pace};
use crate::fabric::{
    Visitor,
    columns::{EVEN, ODD, Window},
    laws::Law,
};
use crate::{Method, pattern::Kind};

/// The onset is this, or this share of what its own weight gives at the top.
const LEAST_ONSET: f64 = 0.004;
const ONSET_SHARE: f64 = 0.5;

/// A sheet pulls nearly across the weight that it bears, and with few of its threads.
const SAG_LEVERAGE: f64 = 8.0;

/// Something driven is taken to pull as hard as this many times its own weight.
const DRIVEN_BURDEN: f64 = 4.0;

/// Other deformables count for at most this many times its weight, which is about what their contacts pass on.
const MOST_SOFT_BURDEN: f64 = 30.0;

/// A rope that bodies outweigh by this factor is solved directly, by the implicit solver.
const DIRECT_BURDEN: f64 = 300.0;

/// It then takes substeps no longer than this, since they damp its swing.
const DIRECT_SUBSTEP: f64 = 1.0 / 960.0;

/// Its firmness is this share of that factor.
const DIRECT_FIRMNESS: f64 = 0.1;

/// The firmness allows for the stretch this many substeps ahead. Lagging would feed vibrations.
const LEAD: f64 = 1.5;

/// While the stretch shrinks it looks this many seconds ahead, so that little of the work comes back.
const RELEASE: f64 = 0.02;

/// The law steepens up to this many times the onset. Pins may be driven further apart than it reaches.
const STEEPEST: f64 = 6.0;

/// In a substep, the stretch past the onset grows by at most this share of the onset.
const GROWTH: f64 = 0.25;

/// With `x` the share by which the stretch is past the onset, the tension gains `gain x (1 + x²)`
/// times that at the onset.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hardening {
    pub(super) onset: f64,
    pub(super) gain: f64,
}

impl Hardening {
    fn excess(self, stretch: f64) -> f64 {
        (stretch / self.onset - 1.0).clamp(0.0, STEEPEST)
    }

    /// The tension, over what it would be with no hardening.
    fn firmness(self, stretch: f64) -> f64 {
        let excess = self.excess(stretch);
        1.0 + self.gain * excess * (1.0 + excess * excess) / (1.0 + excess)
    }

    /// The energy that hardening has stored at this `stretch`, over the plain stiffness.
    fn energy(self, stretch: f64) -> f64 {
        let square = self.excess(stretch).powi(2);
        let steepest = stretch.min((1.0 + STEEPEST) * self.onset);
        self.onset * self.onset * self.gain * square * (0.5 + 0.25 * square)
            + work(self.firmness(stretch), [steepest, stretch])
    }

    /// The same law with the earliest onset, from its own up to `stretch`, that `fits`.
    fn delayed(self, stretch: f64, fits: impl Fn(Self) -> bool) -> Self {
        if fits(self) {
            return self;
        }
        let (mut early, mut late) = (self.onset, stretch);
        for _ in 0..32 {
            let onset = early.midpoint(late);
            *(if fits(Self { onset, ..self }) { &mut late } else { &mut early }) = onset;
        }
        Self { onset: late, ..self }
    }

    /// The same for its slope.
    fn slope(self, stretch: f64) -> f64 {
        let excess = self.excess(stretch);
        if excess > 0.0 { 1.0 + self.gain * (1.0 + 3.0 * excess * excess) } else { 1.0 }
    }
}

/// What it takes to go between two stretches against a steady `firmness`, beyond the plain stiffness.
fn work(firmness: f64, [from, to]: [f64; 2]) -> f64 {
    0.5 * (firmness - 1.0) * (to * to - from * from)
}

/// The work that has been done against hardening. It may store no more than that.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ledger {
    stretch: f64,
    work: f64,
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
    /// Tells that `bodies` and other `deformables` of these masses may pull on it, or something driven.
    pub(super) fn expect_load(&mut self, bodies: f64, deformables: f64) {
        let pattern = &*self.body.pattern;
        // Substeps that the user has set are kept, and only the implicit solver is firm in any.
        if !pattern.is_inextensible || self.environment.substeps.is_some() && !self.is_implicit() {
            return;
        }
        let burden = bodies / pattern.mass + (deformables / pattern.mass).min(MOST_SOFT_BURDEN);
        if pattern.kind == Kind::Rope && bodies > DIRECT_BURDEN * pattern.mass {
            if !self.is_implicit() {
                (self.method, self.longest) = (Method::Implicit, DIRECT_SUBSTEP);
            }
            self.firmness = (DIRECT_FIRMNESS * burden).max(1.0);
            return;
        }
        let own_strain = pace::own_strain(self);
        let onset = (ONSET_SHARE * own_strain).max(LEAST_ONSET);
        let leverage = if pattern.kind == Kind::Cloth { SAG_LEVERAGE } else { 1.0 };
        self.hardening = Some(Hardening {
            onset,
            gain: (leverage * burden + DRIVEN_BURDEN) * own_strain / onset,
        });
    }

    /// Starts a step no firmer than the last one ended. To stiffen what is stretched would add energy.
    pub(super) fn take_up_hardening(&mut self) {
        if let Some(law) = self.hardening {
            let stretch = self.measure_stretch().stretch_after(0.0);
            let most = self.body.firmness * (1.0 + tolerance::CLOSING_NOISE);
            let law = law.delayed(stretch, |law| law.firmness(stretch) <= most);
            self.ledger = Ledger { stretch, work: law.energy(stretch) };
        }
    }

    /// The law that the work done so far has paid for. A blow can stretch it before it has hardened.
    fn paid_law(&mut self) -> Option<(Hardening, Moments)> {
        let (law, moments) = (self.hardening?, self.measure_stretch());
        let (stretch, last) = (moments.stretch_after(0.0), self.ledger);
        let work = (last.work + work(self.firmness, [last.stretch, stretch])).max(0.0);
        self.ledger = Ledger { stretch, work };
        Some((law.delayed(stretch, |law| law.energy(stretch) <= work), moments))
    }

    /// What the next step takes up from.
    pub(super) fn final_firmness(&mut self) -> f64 {
        self.paid_law().map_or(1.0, |(law, moments)| law.firmness(moments.stretch_after(0.0)))
    }

    /// Sets the firmness for the next substep, and returns how long that may be.
    pub(super) fn harden(&mut self) -> f64 {
        let (Some(law), Some((paid, moments))) = (self.hardening, self.paid_law()) else {
            return self.longest;
        };
        let stretch = moments.stretch_after(0.0);
        // A sweep or a force is only as firm as its substep is short.
        let follows = |stretch| {
            self.longest / if self.is_implicit() { 1.0 } else { law.slope(stretch).sqrt() }
        };
        let may_shorten = self.environment.substeps.is_none();
        let shortest =
            self.longest / if may_shorten { law.slope(f64::INFINITY).sqrt() } else { 1.0 };
        let (mut longest, allowed) =
            (follows(stretch), stretch.max(law.onset) + GROWTH * law.onset);
        while longest > shortest {
            let next = moments.stretch_after(longest / self.h);
            if next <= allowed && follows(next) >= 0.75 * longest {
                break;
            }
            longest *= 0.75;
        }
        let [square, product, _] = moments.0;
        let ahead = if product > 0.0 { LEAD * longest.min(self.h) } else { RELEASE };
        self.firmness =
            paid.firmness(Moments([square, product, 0.0]).stretch_after(ahead / self.h));
        longest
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
