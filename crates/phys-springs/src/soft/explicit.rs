//! The explicit solver: the elements' forces, through the stages of an integrator.
//!
//! Contact corrects a move, and so the velocity at the middle of a substep. The next force must see
//! the corrected positions, or friction feeds the fastest modes. So once a deformable has touched
//! something, it *leaps* for the rest of the step: a kick from one middle to the next, then a move.

use glam::DVec3;
use phys_core::integrate::{Scratch, State};
use phys_lanes::{Double, dispatch};
use phys_tasks::prelude::*;

use super::{
    member::Member,
    rigids::Rigids,
    work::{Explicit, Work},
};
use crate::fabric::{
    Visitor,
    columns::{Columns, EVEN, ODD, Window},
    laws::Law,
};

impl Member<'_> {
    pub(super) fn integrate(&mut self, rigids: &Rigids) {
        let (Work { positions, starts, inverse_masses, explicit, pins, .. }, h) =
            (&mut *self.work, self.h);
        (0..3).for_each(|axis| starts.0[axis].copy_from_slice(&positions.0[axis]));
        for (&slot, &pin) in self.tethers.pins.iter().zip(&*pins) {
            if inverse_masses[slot as usize] == 0.0 {
                let state = &mut explicit.states[slot as usize].0;
                state.velocity = (pin - state.position) / h;
                explicit.velocities.set(slot as usize, state.velocity);
            }
        }
        if explicit.leaps {
            let lag = explicit.lag.replace(0.5 * h);
            self.accelerate(|state, _, acceleration, touched| {
                state.velocity +=
                    acceleration * (0.5 * h + lag.unwrap_or(if touched { 0.5 * h } else { 0.0 }));
                state.position += state.velocity * h;
            });
        } else {
            for &stage in self.environment.integrator.stages() {
                self.accelerate(|state, scratch, acceleration, _| {
                    stage.apply(state, scratch, &acceleration, h)
                });
            }
        }

        self.find_candidates(rigids);
    }

    /// Brings velocities to the end of the step. A touched point keeps its own, so one at rest shows none.
    pub(super) fn catch_up(&mut self) {
        if let Some(half) = self.work.explicit.lag {
            self.accelerate(|state, _, acceleration, touched| {
                state.velocity += acceleration * if touched { 0.0 } else { half }
            });
        }
    }

    /// Sums the elements' forces. It is not generic, so that its kernels are compiled once.
    fn pull(&mut self) {
        let (firmness, h) = (self.firmness, self.h);
        let Work { positions, inverse_masses, explicit, inflation, ties, .. } = &mut *self.work;
        let (Explicit { velocities, forces, .. }, body) = (explicit, self.body);
        let (damping_time, rigid_compliance) =
            (body.handling.damping_time, body.rigid_compliance());
        forces.0.iter_mut().for_each(|column| column.fill(0.0));
        inflation.push(&body.pattern, positions, inverse_masses, self.h, |slot, force| {
            forces.add(slot, force)
        });
        ties.pull(&body.pattern, [positions, velocities], damping_time, forces);
        for parity in [EVEN, ODD] {
            let windows = body.pattern.fabric.windows(parity, [positions, forces], inverse_masses);
            windows.for_each(|mut window| {
                let (elements, start) = (window.elements, window.start);
                let velocities = Columns(velocities.0.each_ref().map(|column| &column[start..]));
                dispatch!(phys_lanes::level(), simd => {
                    let mut pull = Pull { window: window.evened(), velocities, damping_time, rigid_compliance, firmness, h };
                    elements.visit(simd, start, &mut pull);
                });
            });
        }
    }

    /// Hands `update` each point's state, its acceleration, and whether it was touched.
    fn accelerate(
        &mut self,
        update: impl Fn(&mut State<DVec3>, &mut Scratch<DVec3>, DVec3, bool) + Sync,
    ) {
        self.pull();
        let (Work { positions, inverse_masses, explicit, air, .. }, h) = (&mut *self.work, self.h);
        let Explicit { states, velocities, forces, touched, .. } = explicit;
        let (fabric, environment) = (&self.body.pattern.fabric, self.environment);
        let windows = fabric.windows(EVEN, [positions, velocities], inverse_masses);
        windows.zip(states.par_chunks_mut(2 * fabric.tile_size)).for_each(
            |(mut window, states)| {
                for (place, (state, scratch)) in states.iter_mut().enumerate() {
                    let (slot, inverse_mass) = (window.start + place, window.inverse_masses[place]);
                    let field = air.field(environment)
                        + air.pressure(slot, state.velocity, inverse_mass, environment, h);
                    let acceleration =
                        forces.get(slot) * inverse_mass + field - state.velocity * environment.drag;
                    update(
                        state,
                        scratch,
                        if inverse_mass > 0.0 { acceleration } else { DVec3::ZERO },
                        touched[slot],
                    );
                    window.positions.set(place, state.position);
                    window.others.set(place, state.velocity);
                }
            },
        );
    }
}

/// Adds each element's forces to the window's other columns.
struct Pull<'a> {
    window: Window<'a>,
    velocities: Columns<&'a [f64]>,
    damping_time: f64,
    rigid_compliance: f64,
    firmness: f64,
    h: f64,
}

impl Visitor for Pull<'_> {
    #[inline(always)]
    fn visit<const N: usize, R: Double>(&mut self, law: &impl Law<N>, slots: [usize; N], lanes: R) {
        let points = self.window.positions.read_each(slots, lanes);
        let mut strain = if self.damping_time > 0.0 {
            let velocities = self.velocities.read_each(slots, lanes);
            law.damped(&points, &velocities, lanes.filled(self.damping_time))
        } else {
            law.strain(&points)
        };
        if law.compliance() == 0.0 && self.firmness > 1.0 {
            // Undamped, it would rattle against its own hardening and heat up.
            let velocities = self.velocities.read_each(slots, lanes);
            let ahead = law.damped(&points, &velocities, lanes.filled(0.5 * self.h)).value;
            strain.value = strain.value
                + ahead.at_least(lanes.filled(0.0)) * lanes.filled(self.firmness - 1.0);
        }
        let compliance =
            if law.compliance() > 0.0 { law.compliance() } else { self.rigid_compliance };
        let tension = strain.value * lanes.filled(1.0 / compliance);
        for (&gradient, slot) in strain.gradient.iter().zip(slots) {
            self.window
                .others
                .write(slot, self.window.others.read(slot, lanes) - gradient * tension);
        }
    }
}
