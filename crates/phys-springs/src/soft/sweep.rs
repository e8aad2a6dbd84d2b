//! One XPBD sweep over the elements of a window.

use phys_core::tolerance::LEAST_SQUARE;
use phys_lanes::{Double, Simd, Vector, dispatch, f64x4, prelude::*};

use crate::fabric::{
    Run, Visitor,
    columns::Window,
    for_each_point,
    laws::{Law, Strain},
};

/// The most sets of lanes that find their multipliers together.
const TOGETHER: usize = 16;

/// What a sweep needs of its substep.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub(super) per_square: f64,
    /// One over the share of its error that an element which cannot stretch takes out, when squeezed
    /// and when stretched. This keeps it as firm in a shorter substep.
    pub(super) gives: [f64; 2],
}

/// A spring that cannot stretch, by its squared length, which needs no root (Jakobsen, "Advanced
/// Character Physics", 2001).
#[derive(Clone, Copy, PartialEq)]
struct Thread {
    square: f64,
}

impl Law<2> for Thread {
    #[inline(always)]
    fn strain<R: Double>(&self, &[a, b]: &[Vector<R>; 2]) -> Strain<R, 2> {
        let run = b - a;
        let square = run.fused_dot(run);
        Strain { value: square - square.filled(self.square), gradient: [-run, run] }
    }

    /// The exact one at rest, and elsewhere a little more. To overshoot would feed a sheet energy.
    #[inline(always)]
    fn steepness<R: Double>(&self, _: usize, gradient: Vector<R>) -> R {
        let square = gradient.fused_dot(gradient);
        square + square.at_least(square.filled(self.square))
    }

    #[inline(always)]
    fn compliance(&self) -> f64 {
        0.0
    }
}

/// The strain that a unit multiplier takes out.
#[inline(always)]
pub(super) fn response<const N: usize, R: Double>(
    law: &impl Law<N>,
    strain: &Strain<R, N>,
    inverse_masses: &[R; N],
) -> R {
    let mut sum = strain.value.filled(LEAST_SQUARE);
    for_each_point!(point in N => {
        sum = inverse_masses[point].fused(law.steepness(point, strain.gradient[point]), sum);
    });
    sum
}

impl Sweep {
    pub(super) fn run(self, window: &mut Window) {
        let (elements, start) = (window.elements, window.start);
        dispatch!(phys_lanes::level(), simd => {
            let mut project = Project { window: window.evened(), sweep: self };
            elements.cells.visit(simd, start, &mut project);
            elements.hinges.visit(simd, start, &mut project);
            elements.joints.visit(simd, start, &mut project);
            for run in elements.shears.runs() {
                project.along(simd, run, run.law);
            }
            // Stretch goes last, as it matters most.
            for run in elements.stretches.runs() {
                if run.law.compliance == 0.0 {
                    project.along(simd, run, Thread { square: run.law.rest * run.law.rest });
                } else {
                    project.along(simd, run, run.law);
                }
            }
        });
    }
}

struct Project<'a> {
    window: Window<'a>,
    sweep: Sweep,
}

impl Project<'_> {
    /// Sweeps a run by this `law`, whose gradient is cheap. An element is one long chain of waits, so
    /// many find their multipliers together, and then all move their points.
    #[inline(always)]
    fn along<S: Simd, L, const N: usize>(&mut self, simd: S, run: &Run<L, N>, law: impl Law<N>) {
        let (lanes, start, mut step) = (f64x4::splat(simd, 0.0), self.window.start, 0);
        let mut multipliers = [lanes; TOGETHER];
        while let count @ 1.. = (run.apart.min(run.count - step) / 4).min(TOGETHER as u32) {
            let multipliers = &mut multipliers[..count as usize];
            for (place, multiplier) in (0..).zip(&mut *multipliers) {
                let slots = run.slots(step + 4 * place, start);
                *multiplier = self.multiplier(&law, slots, &self.strain(&law, slots, lanes));
            }
            for (place, &multiplier) in (0..).zip(&*multipliers) {
                let slots = run.slots(step + 4 * place, start);
                self.shift(slots, &self.strain(&law, slots, lanes), multiplier);
            }
            step += 4 * count;
        }
        for step in step..run.count {
            self.visit(&law, run.slots(step, start), 0.0);
        }
    }

    #[inline(always)]
    fn strain<const N: usize, R: Double>(
        &self,
        law: &impl Law<N>,
        slots: [usize; N],
        lanes: R,
    ) -> Strain<R, N> {
        law.strain(&self.window.positions.read_each(slots, lanes))
    }

    #[inline(always)]
    fn multiplier<const N: usize, R: Double>(
        &self,
        law: &impl Law<N>,
        slots: [usize; N],
        strain: &Strain<R, N>,
    ) -> R {
        let (zero, Sweep { per_square, gives: [squeezed, stretched] }) =
            (strain.value.filled(0.0), self.sweep);
        let response = response(law, strain, &self.window.inverse_masses_of(slots, zero));
        let give = if law.compliance() == 0.0 {
            response * zero.if_below(strain.value, zero.filled(stretched), zero.filled(squeezed))
        } else {
            // Under a steady load, one sweep yields as if the compliance were greater by half the
            // response. Taking that off makes the stiffness right to second order.
            response
                .fused(zero.filled(0.5), zero.filled(law.compliance() * per_square))
                .at_least(response)
        };
        -strain.value / give
    }

    #[inline(always)]
    fn shift<const N: usize, R: Double>(
        &mut self,
        slots: [usize; N],
        strain: &Strain<R, N>,
        multiplier: R,
    ) {
        let Window { positions, inverse_masses, .. } = &mut self.window;
        for_each_point!(point in N => {
            let (slot, gradient) = (slots[point], strain.gradient[point]);
            let share = multiplier * multiplier.read(inverse_masses, slot);
            positions.write(slot, gradient.fused(share, positions.read(slot, share)));
        });
    }
}

impl Visitor for Project<'_> {
    #[inline(always)]
    fn visit<const N: usize, R: Double>(&mut self, law: &impl Law<N>, slots: [usize; N], lanes: R) {
        let strain = self.strain(law, slots, lanes);
        self.shift(slots, &strain, self.multiplier(law, slots, &strain));
    }
}
