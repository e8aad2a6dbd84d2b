//! The relaxation solver: many small substeps of one XPBD sweep each (Macklin and others, "Small
//! Steps in Physics Simulation", 2019).

use glam::DVec3;
use phys_lanes::{Double, Real, Vector, dispatch, f64x4, prelude::*};
use phys_tasks::prelude::*;

use super::{
    member::Member,
    rigids::Rigids,
    sweep::{Sweep, response},
    work::Work,
};
use crate::fabric::{
    Visitor,
    columns::{EVEN, ODD, Window},
    laws::Law,
};

impl Member<'_> {
    pub(super) fn relax(&mut self, rigids: &Rigids) {
        let (h, damping) = (self.h, self.body.handling.damping_time * self.h);
        for parity in [EVEN, ODD].into_iter().filter(|_| damping > 0.0) {
            self.windows(parity).for_each(|mut window| {
                let (elements, start) = (window.elements, window.start);
                dispatch!(phys_lanes::level(), simd => elements.visit(simd, start, &mut Damp { window: window.evened(), damping }));
            });
        }
        let Work { positions, starts, inverse_masses, pins, inflation, .. } = &mut *self.work;
        inflation.push(&self.body.pattern, positions, inverse_masses, h, |slot, force| {
            starts.add(slot, force * (-h * h * inverse_masses[slot]))
        });
        for (&slot, &pin) in self.tethers.pins.iter().zip(&*pins) {
            if inverse_masses[slot as usize] == 0.0 {
                starts.set(slot as usize, positions.get(slot as usize));
                positions.set(slot as usize, pin);
            }
        }
        let sweep = self.sweep();
        self.fly_and_sweep_even(rigids, sweep);
        self.windows(ODD).for_each(|mut window| sweep.run(&mut window));
        let Work { positions, inverse_masses, ties, .. } = &mut *self.work;
        ties.relax(&self.body.pattern, positions, inverse_masses);
    }

    fn sweep(&self) -> Sweep {
        let slackness = (self.longest / self.h).powi(2);
        let give = |firmness: f64| (0.5 + 0.5 * slackness / firmness).max(1.0);
        Sweep { per_square: 1.0 / (self.h * self.h), gives: [give(1.0), give(self.firmness)] }
    }

    pub(super) fn windows(
        &mut self,
        parity: usize,
    ) -> impl IndexedParallelIterator<Item = Window<'_>> {
        let Work { positions, starts, inverse_masses, .. } = &mut *self.work;
        self.body.pattern.fabric.windows(parity, [positions, starts], inverse_masses)
    }

    /// One pass does both, which halves the traffic to memory.
    fn fly_and_sweep_even(&mut self, rigids: &Rigids, sweep: Sweep) {
        let (Work { positions, starts, inverse_masses, regions, air, pins, .. }, h) =
            (&mut *self.work, self.h);
        let ((kept, per_acceleration), plan) = (self.environment.coasting(h), regions.plan);
        let gain = air.field(self.environment) * per_acceleration;
        let windows = self.body.pattern.fabric.windows(EVEN, [positions, starts], inverse_masses);
        windows.zip(&mut regions.list).for_each(|(mut window, region)| {
            air.blow(&mut window, self.environment, h);
            let travel = fly(&mut window, kept, gain);
            region.find_candidates(&window, travel, plan, rigids, &self.terms);
            // A tether gives nothing back to its pin.
            if !self.is_borne {
                self.tethers.hold(&mut window, pins, 1.0 / sweep.gives[0]);
            }
            sweep.run(&mut window);
        });
    }
}

/// Repeats each free point's last move times `kept`, plus `gain`. Returns a bound on the longest.
fn fly(window: &mut Window, kept: f64, gain: DVec3) -> f64 {
    #[inline(always)]
    fn step<R: Double>(window: &mut Window, slot: usize, kept: R, gain: DVec3) -> R {
        let (position, start) = (window.positions.read(slot, kept), window.others.read(slot, kept));
        let motion = (position - start).fused(kept, Vector::spread(gain, kept));
        let (zero, inverse_mass) = (kept.filled(0.0), kept.read(window.inverse_masses, slot));
        window
            .positions
            .write(slot, Vector::if_below(zero, inverse_mass, position + motion, position));
        window.others.write(slot, Vector::if_below(zero, inverse_mass, position, start));
        motion.fused_dot(motion)
    }
    dispatch!(phys_lanes::level(), simd => {
        let (mut window, mut longest) = (window.evened(), f64x4::splat(simd, 0.0));
        let count = window.inverse_masses.len();
        for slot in (0..count - count % 4).step_by(4) {
            longest = longest.at_least(step(&mut window, slot, longest.filled(kept), gain));
        }
        let rest = (count - count % 4..count).map(|slot| step(&mut window, slot, kept, gain));
        rest.chain(<[f64; 4]>::from(longest)).fold(0.0, f64::max).sqrt()
    })
}

/// Damps velocities in a pass of its own, which leaves the stiffness at rest untouched.
struct Damp<'a> {
    window: Window<'a>,
    /// The damping time times the substep.
    damping: f64,
}

impl Visitor for Damp<'_> {
    #[inline(always)]
    fn visit<const N: usize, R: Double>(&mut self, law: &impl Law<N>, slots: [usize; N], lanes: R) {
        let (ends, starts) = (
            self.window.positions.read_each(slots, lanes),
            self.window.others.read_each(slots, lanes),
        );
        // Halfway, a rigid turn is exactly across the gradient.
        let (mut halfway, mut motions) = (ends, ends);
        for point in 0..N {
            halfway[point] = (ends[point] + starts[point]) * lanes.filled(0.5);
            motions[point] = ends[point] - starts[point];
        }
        let strain = law.rate(&halfway, &motions);
        let inverse_masses = self.window.inverse_masses_of(slots, lanes);
        let response = response(law, &strain, &inverse_masses);
        let multiplier = strain.value / (response + lanes.filled(law.compliance() / self.damping));
        for point in 0..N {
            self.window.others.write(
                slots[point],
                starts[point] + strain.gradient[point] * (multiplier * inverse_masses[point]),
            );
        }
    }
}
