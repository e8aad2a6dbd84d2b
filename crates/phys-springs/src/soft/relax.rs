//! The relaxation solver: many small substeps of one XPBD sweep each (Macklin and others, "Small
//! Steps in Physics Simulation", 2019).

use glam::DVec3;
use phys_core::tolerance::LEAST_SQUARE;
use phys_lanes::{Double, Real, Vector, dispatch, f64x4, prelude::*};
use rayon::prelude::*;

use super::member::{Member, Work};
use crate::{
    Deformable, Environment,
    collider::Mover,
    fabric::{
        Visitor,
        columns::{EVEN, ODD, Window},
        laws::{Law, Strain},
    },
    shapes::{Kind, RIGID_STRAIN},
};

/// By default the stiffest element alone would turn through the root of this, in radians per substep.
pub(crate) const STIFFEST_SQUARED: f64 = 0.3;

/// Cloth is allowed more than [`RIGID_STRAIN`]. It costs more, its pins have tethers, and loose
/// cloth hangs by only a part of its length.
const CLOTH_STRAIN: f64 = 0.033;

pub(super) fn longest_substep(body: &Deformable, environment: &Environment) -> f64 {
    let pattern = &*body.pattern;
    let strain = if pattern.kind == Kind::Cloth { CLOTH_STRAIN } else { RIGID_STRAIN };
    // A sweep yields as if each spring had the compliance h²/m. The top one bears all the weight.
    let firm = pattern.spacing * (strain / (environment.load() * pattern.length)).sqrt();
    let resolved = (STIFFEST_SQUARED / pattern.stiffest).sqrt();
    if pattern.is_inextensible { firm.min(resolved) } else { resolved }
}

impl Member<'_> {
    /// With the `centre` of a carrier that gives way, it also measures the pins' tug.
    pub(super) fn relax(&mut self, movers: &[Mover], centre: Option<DVec3>) {
        let (h, damping) = (self.h, self.body.handling.damping_time * self.h);
        if damping > 0.0 {
            self.measuring(centre, |member| {
                for parity in [EVEN, ODD] {
                    member.windows(parity).for_each(|mut window| {
                        let (elements, start) = (window.elements, window.start);
                        dispatch!(phys_lanes::level(), simd => elements.visit(simd, start, &mut Damp { window: window.evened(), damping }));
                    });
                }
            });
        }
        let Work { positions, starts, pins, .. } = &mut *self.work;
        for (&slot, &pin) in self.tethers.pins.iter().zip(&*pins) {
            starts.set(slot as usize, positions.get(slot as usize));
            positions.set(slot as usize, pin);
        }
        // One pass does both unless the tug must be told apart, which halves the traffic to memory.
        self.sweep_even(movers, true, centre.is_none());
        self.measuring(centre, |member| {
            if centre.is_some() {
                member.sweep_even(movers, false, true);
            }
            member.windows(ODD).for_each(|mut window| project(&mut window, h));
        });
    }

    fn windows(&mut self, parity: usize) -> impl IndexedParallelIterator<Item = Window<'_>> {
        let Work { positions, starts, .. } = &mut *self.work;
        self.body.pattern.fabric.windows(parity, [positions, starts], &self.body.inverse_masses)
    }

    fn sweep_even(&mut self, movers: &[Mover], flies: bool, projects: bool) {
        let (Work { positions, starts, regions, air, pins, .. }, h) = (&mut *self.work, self.h);
        let ((kept, per_acceleration), plan) = (self.environment.coasting(h), regions.plan);
        let gain = air.field(self.environment) * per_acceleration;
        let windows =
            self.body.pattern.fabric.windows(EVEN, [positions, starts], &self.body.inverse_masses);
        windows.zip(&mut regions.list).for_each(|(mut window, region)| {
            if flies {
                air.blow(&mut window, self.environment, h);
                let travel = fly(&mut window, kept, gain);
                region.look_out(&window, travel, plan, movers, &self.terms);
            }
            if projects {
                self.tethers.hold(&mut window, pins);
                project(&mut window, h);
            }
        });
    }

    /// Inner forces cancel, so whatever momentum `pass` gives the points has come through the pins.
    fn measuring(&mut self, centre: Option<DVec3>, pass: impl FnOnce(&mut Self)) {
        let Some(centre) = centre else { return pass(self) };
        let before = self.momenta(centre);
        pass(self);
        let after = self.momenta(centre);
        self.tug = [0, 1].map(|part| self.tug[part] + before[part] - after[part]);
    }

    fn momenta(&self, centre: DVec3) -> [DVec3; 2] {
        let free =
            self.body.inverse_masses.iter().enumerate().filter(|(_, inverse)| **inverse > 0.0);
        free.fold([DVec3::ZERO; 2], |[linear, angular], (slot, inverse)| {
            let start = self.work.starts.get(slot);
            let momentum = (self.work.positions.get(slot) - start) / (inverse * self.h);
            [linear + momentum, angular + (start - centre).cross(momentum)]
        })
    }
}

/// Repeats each free point's last move times `kept`, plus `gain`. Returns a bound on the longest.
fn fly(window: &mut Window, kept: f64, gain: DVec3) -> f64 {
    #[inline(always)]
    fn step<R: Double>(window: &mut Window, slot: usize, kept: R, gain: DVec3) -> R {
        let (position, start) = (window.positions.read(slot, kept), window.others.read(slot, kept));
        let motion = (position - start) * kept
            + Vector([kept.filled(gain.x), kept.filled(gain.y), kept.filled(gain.z)]);
        let (zero, inverse_mass) = (kept.filled(0.0), kept.read(window.inverse_masses, slot));
        window
            .positions
            .write(slot, Vector::if_below(zero, inverse_mass, position + motion, position));
        window.others.write(slot, Vector::if_below(zero, inverse_mass, position, start));
        motion.dot(motion)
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

fn project(window: &mut Window, h: f64) {
    let (elements, start) = (window.elements, window.start);
    dispatch!(phys_lanes::level(), simd => {
        elements.visit(simd, start, &mut Project { window: window.evened(), per_square: 1.0 / (h * h) });
    });
}

/// The inverse masses of an element's points, and the strain that a unit multiplier takes out.
#[inline(always)]
fn response<const N: usize, R: Double>(
    window: &Window,
    law: &impl Law<N>,
    slots: [usize; N],
    strain: &Strain<R, N>,
) -> ([R; N], R) {
    let (mut inverse_masses, mut sum) = ([strain.value; N], strain.value.filled(LEAST_SQUARE));
    for (point, inverse_mass) in inverse_masses.iter_mut().enumerate() {
        *inverse_mass = sum.read(window.inverse_masses, slots[point]);
        sum = sum + *inverse_mass * law.steepness(point, strain.gradient[point]);
    }
    (inverse_masses, sum)
}

struct Project<'a> {
    window: Window<'a>,
    per_square: f64,
}

impl Visitor for Project<'_> {
    #[inline(always)]
    fn visit<const N: usize, R: Double>(&mut self, law: &impl Law<N>, slots: [usize; N], lanes: R) {
        let points = self.window.positions.read_each(slots, lanes);
        let strain = law.strain(&points);
        let (inverse_masses, response) = response(&self.window, law, slots, &strain);
        // Under a steady load, one sweep yields as if the compliance were greater by half the
        // response. Taking that off makes the stiffness right to second order.
        let give = lanes.filled(law.compliance() * self.per_square) + response * lanes.filled(0.5);
        let multiplier = strain.value / give.at_least(response);
        for point in 0..N {
            self.window.positions.write(
                slots[point],
                points[point] - strain.gradient[point] * (multiplier * inverse_masses[point]),
            );
        }
    }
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
        let (mut halfway, mut rate) = (ends, lanes.filled(0.0));
        for point in 0..N {
            halfway[point] = (ends[point] + starts[point]) * lanes.filled(0.5);
        }
        let strain = law.strain(&halfway);
        for point in 0..N {
            rate = rate + strain.gradient[point].dot(ends[point] - starts[point]);
        }
        let (inverse_masses, response) = response(&self.window, law, slots, &strain);
        let multiplier = rate / (response + lanes.filled(law.compliance() / self.damping));
        for point in 0..N {
            self.window.others.write(
                slots[point],
                starts[point] + strain.gradient[point] * (multiplier * inverse_masses[point]),
            );
        }
    }
}
