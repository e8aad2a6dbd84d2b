//! The passes over a batch of manifolds.

use phys_lanes::{LANES, Real, Simd, Vector, prelude::*};

use super::{
    batch::{Batch, FAR},
    friction::Footprint,
    lanes::{BodyLanes, Each, Wide, Wide3, blend, spin_from, sum, wide},
};
use crate::{pairs::POINTS, solver::law, solver_body::SolverBody, timing::Softness};

#[inline(always)]
const fn coupled(first: usize, second: usize) -> usize {
    let (row, column) = if first > second { (first, second) } else { (second, first) };
    row * (row + 1) / 2 + column
}

impl Batch {
    /// Works out how the points are coupled, and applies the impulses that they inherited.
    #[inline(always)]
    pub(super) fn start<S: Simd>(&mut self, simd: S, window: &mut [SolverBody]) {
        let (normal, arms) = (Vector::load(simd, &self.normal), self.arms(simd));
        let offset_arm = Vector::load(simd, &self.offset).cross(normal);
        let one = Wide::splat(simd, 1.0);
        for row in 0..POINTS {
            let first = spin_from(&self.inertia[0], arms[row] + offset_arm);
            let second = spin_from(&self.inertia[1], arms[row]);
            for (column, &arm) in arms.iter().enumerate().take(row + 1) {
                self.coupling[coupled(row, column)] =
                    (one + first.dot(arm + offset_arm) + second.dot(arm)).into();
            }
            self.masses[row] = (one / wide(simd, &self.coupling[coupled(row, row)])).into();
        }
        let friction = Vector::load(simd, &self.friction);
        let moment = Footprint::of(self, &each(simd, &self.normal_impulse)).moment(friction);
        self.moment =
            if self.rolls { moment + Vector::load(simd, &self.roll) } else { moment }.rows();
        self.apply_loads(window, one);
    }

    /// Takes back the impulses of the lanes that are retiring, and opens their gaps for good.
    #[inline(always)]
    pub(super) fn retire<S: Simd>(&mut self, simd: S, window: &mut [SolverBody]) {
        let (retiring, zero) = (wide(simd, &self.retiring), Wide::splat(simd, 0.0));
        self.apply_loads(window, -retiring);
        let turning = self.moment.iter_mut().chain(&mut self.roll);
        for row in self.normal_impulse.iter_mut().chain(&mut self.friction).chain(turning) {
            *row = zero.if_below(retiring, zero, wide(simd, row)).into();
        }
        for row in &mut self.gaps {
            *row = zero.if_below(retiring, zero.constant(FAR), wide(simd, row)).into();
        }
        self.retiring = [0.0; LANES];
    }

    /// The soft pass, for a substep that starts `time` into the collision step.
    #[inline(always)]
    pub(super) fn push<S: Simd>(
        &mut self,
        simd: S,
        window: &mut [SolverBody],
        softness: Softness,
        time: f32,
    ) {
        let mut bodies = BodyLanes::read(simd, self, window);
        let (arms, thickness) = (self.arms(simd), wide(simd, &self.thickness));
        let mut parting = self.along_normal(&arms, bodies.motion(self));
        let mut gaps = self.along_normal(&arms, bodies.moved(self, window, time));
        for (point, gap) in gaps.iter_mut().enumerate() {
            *gap += wide(simd, &self.gaps[point]);
            self.speculative_biases[point] = law::speculative_bias(*gap, softness).into();
        }
        let mut loads = each(simd, &self.normal_impulse);
        // The spring gives in proportion to the coupling, so it is as stiff to rock as to press.
        for (point, (speed, gap)) in parting.iter_mut().zip(gaps).enumerate() {
            let mut given = loads;
            for (other, load) in given.iter_mut().enumerate() {
                *load *= wide(simd, &self.coupling[coupled(point, other)]);
            }
            *speed += law::speculative_bias(gap, softness) - law::opening(gap, thickness, softness)
                + sum(&given) * (1.0 / softness.mass_scale - 1.0);
        }
        self.sweep(&mut loads, parting);
        self.press(&mut bodies, &arms, &loads);
        bodies.write(self, window);
    }

    /// The rigid pass, with friction.
    #[inline(always)]
    pub(super) fn relax<S: Simd>(&mut self, simd: S, window: &mut [SolverBody]) {
        let mut bodies = BodyLanes::read(simd, self, window);
        let (arms, zero) = (self.arms(simd), Wide::splat(simd, 0.0));
        let mut parting = self.along_normal(&arms, bodies.motion(self));
        let mut loads = each(simd, &self.normal_impulse);
        let before = sum(&loads);
        for (speed, speculative_bias) in parting.iter_mut().zip(&self.speculative_biases) {
            *speed += wide(simd, speculative_bias);
        }
        self.sweep(&mut loads, parting);
        for (load, old) in loads.iter_mut().zip(&self.normal_impulse) {
            *load =
                (*load + (*load - wide(simd, old)) * (law::OVER_RELAXATION - 1.0)).at_least(zero);
        }
        self.press(&mut bodies, &arms, &loads);
        bodies.lean(before + sum(&loads));

        let (footprint, old) = (Footprint::of(self, &loads), Vector::load(simd, &self.friction));
        let new = footprint.solve_friction(self, old, bodies.motion(self));
        let mut moment = footprint.moment(new);
        if self.rolls {
            moment = moment + Vector::load(simd, &self.roll);
        }
        bodies.apply(self, footprint.force(new - old), moment - Vector::load(simd, &self.moment));
        (self.friction, self.moment) = (new.rows(), moment.rows());
        if self.rolls {
            self.resist_rolling(&mut bodies, sum(&loads));
        }
        bodies.write(self, window);
    }

    #[inline(always)]
    fn resist_rolling<S: Simd>(&mut self, bodies: &mut BodyLanes<S>, load: Wide<S>) {
        let (simd, zero) = (load.simd, load.constant(0.0));
        let (normal, before) = (Vector::load(simd, &self.normal), Vector::load(simd, &self.roll));
        let rolling = bodies.motion(self)[1].across(normal);
        // The response about the axis of rolling, since a capsule has another about each.
        let gain = spin_from(&self.inertia[0], rolling) + spin_from(&self.inertia[1], rolling);
        let (square, work) = (rolling.dot(rolling), gain.dot(rolling));
        let response = zero.if_below(square.at_most(work), work / square, zero.constant(1.0));
        let after = law::resist_rolling(
            before,
            normal,
            rolling,
            response,
            wide(simd, &self.rolling) * load,
        );
        bodies.apply(self, Vector([zero; 3]), after - before);
        self.moment = (Vector::load(simd, &self.moment) + (after - before)).rows();
        self.roll = after.rows();
    }

    /// The torque of a unit impulse on each point.
    #[inline(always)]
    fn arms<S: Simd>(&self, simd: S) -> [Wide3<S>; POINTS] {
        let mut arms = [Vector::load(simd, &self.normal); POINTS];
        for (arm, point) in arms.iter_mut().zip(&self.points) {
            *arm = Vector::load(simd, point).cross(*arm);
        }
        arms
    }

    #[inline(always)]
    fn along_normal<S: Simd>(
        &self,
        arms: &[Wide3<S>; POINTS],
        [linear, angular]: [Wide3<S>; 2],
    ) -> Each<S> {
        let mut each = [linear.dot(Vector::load(linear.0[0].simd, &self.normal)); POINTS];
        for (value, &arm) in each.iter_mut().zip(arms) {
            *value += angular.dot(arm);
        }
        each
    }

    /// Finds the impulses that leave no point closing. `parting` is each one's speed under the old impulses.
    #[inline(always)]
    fn sweep<S: Simd>(&self, loads: &mut Each<S>, parting: Each<S>) {
        let mut wanted = parting;
        for (wanted, mass) in wanted.iter_mut().zip(&self.masses) {
            *wanted *= -wide(wanted.simd, mass);
        }
        // There and back, so that no point is favoured. Spelled out, it stays in registers.
        self.settle::<0, S>(loads, &mut wanted);
        self.settle::<1, S>(loads, &mut wanted);
        self.settle::<2, S>(loads, &mut wanted);
        self.settle::<3, S>(loads, &mut wanted);
        self.settle::<2, S>(loads, &mut wanted);
        self.settle::<1, S>(loads, &mut wanted);
        self.settle::<0, S>(loads, &mut wanted);
    }

    /// `wanted` is the change in each point's impulse that would stop it.
    #[inline(always)]
    fn settle<const POINT: usize, S: Simd>(&self, loads: &mut Each<S>, wanted: &mut Each<S>) {
        let change = wanted[POINT].at_least(-loads[POINT]);
        loads[POINT] += change;
        for (other, wanted) in wanted.iter_mut().enumerate() {
            let coupling = wide(change.simd, &self.coupling[coupled(POINT, other)]);
            *wanted -= if other == POINT {
                change
            } else {
                change * (coupling * wide(change.simd, &self.masses[other]))
            };
        }
    }

    /// Replaces the normal impulses, and applies the difference.
    #[inline(always)]
    fn press<S: Simd>(
        &mut self,
        bodies: &mut BodyLanes<S>,
        arms: &[Wide3<S>; POINTS],
        loads: &Each<S>,
    ) {
        let (simd, mut changes) = (loads[0].simd, *loads);
        for (change, row) in changes.iter_mut().zip(&mut self.normal_impulse) {
            *change -= wide(simd, &std::mem::replace(row, (*change).into()));
        }
        bodies.apply(self, Vector::load(simd, &self.normal) * sum(&changes), blend(arms, &changes));
    }

    #[inline(always)]
    pub(super) fn apply_loads<S: Simd>(&self, window: &mut [SolverBody], factor: Wide<S>) {
        let (simd, loads) = (factor.simd, each(factor.simd, &self.normal_impulse));
        let (normal, tangent) =
            (Vector::load(simd, &self.normal), Vector::load(simd, &self.tangent));
        let [along, across, _] = Vector::load(simd, &self.friction).0;
        let impulse = normal * sum(&loads) + tangent * along + normal.cross(tangent) * across;
        let torque = blend(&self.arms(simd), &loads) + Vector::load(simd, &self.moment);
        let mut bodies = BodyLanes::read(simd, self, window);
        bodies.apply(self, impulse * factor, torque * factor);
        bodies.write(self, window);
    }
}

#[inline(always)]
fn each<S: Simd>(simd: S, [a, b, c, d]: &[super::batch::Row; POINTS]) -> Each<S> {
    [wide(simd, a), wide(simd, b), wide(simd, c), wide(simd, d)]
}
