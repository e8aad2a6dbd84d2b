//! The passes over a batch of manifolds.

use phys_lanes::{Real, Simd, Vector, prelude::*};

use super::{
    batch::{Batch, FAR, Row},
    friction::Footprint,
    lanes::{BodyLanes, Each, Wide, Wide3, blend, spin_from, sum, wide},
};
use crate::{
    pairs::POINTS,
    solver::{
        law::{self, Strength},
        leap::Leap,
        tally::{Norms, used_lanes},
    },
    solver_body::SolverBody,
};

/// A batch's impulses before the last leap.
#[derive(Clone, Debug, Default)]
pub(super) struct Previous {
    normal_impulse: [Row; POINTS],
    friction: [Row; 3],
    moment: [Row; 3],
    roll: [Row; 3],
}

#[inline(always)]
const fn coupled(first: usize, second: usize) -> usize {
    let (row, column) = if first > second { (first, second) } else { (second, first) };
    row * (row + 1) / 2 + column
}

impl Batch {
    /// Works out how the points are coupled, and applies the impulses that they inherited. Only the lanes in which `joining` is one are new.
    #[inline(always)]
    pub(super) fn start<S: Simd>(&mut self, joining: Wide<S>, window: &mut [SolverBody]) {
        let simd = joining.simd;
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
        let moment = if self.rolls { moment + Vector::load(simd, &self.roll) } else { moment };
        self.moment =
            Vector::if_below(joining, one, Vector::load(simd, &self.moment), moment).rows();
        self.apply_loads(window, joining);
    }

    /// Takes back the impulses of the lanes that are retiring, and opens their gaps.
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
    }

    /// Finds the gaps for a substep of `h` that starts `time` into the collision step.
    #[inline(always)]
    pub(super) fn prepare<S: Simd>(
        &mut self,
        simd: S,
        window: &[SolverBody],
        time: f32,
        h: f32,
    ) -> Norms<Wide<S>> {
        let bodies = BodyLanes::read(simd, self, window);
        let (arms, thickness) = (self.arms(simd), wide(simd, &self.thickness));
        let parting = self.along_normal(&arms, bodies.motion(self));
        let gaps = self.gaps_at(&arms, &BodyLanes::read_poses(simd, self, window), time);
        let (loads, zero) = (each(simd, &self.normal_impulse), Wide::splat(simd, 0.0));
        let (mut biases, mut least, load) = (gaps, zero, sum(&loads));
        for point in 0..POINTS {
            biases[point] = law::speculative_bias(gaps[point], thickness, 1.0 / h);
            least = least.at_most(gaps[point].at_least(gaps[point] + parting[point] * h));
        }
        self.strength = Strength::ENDLESS;
        if self.is_anchored {
            let [velocity, spin] = self.carrier.each_ref().map(|part| Vector::load(simd, part));
            let speed =
                velocity.dot(velocity).root() + spin.dot(spin).root() * wide(simd, &self.radii[1]);
            let inverse_mass =
                zero.if_below(wide(simd, &self.radii[0]), zero, bodies.inverse_mass());
            let strength = Strength::new(least, thickness, speed, inverse_mass, 1.0 / h);
            self.strength = strength.rows();
        }
        let mut work = zero;
        for point in 0..POINTS {
            self.speculative_biases[point] = biases[point].into();
            work += loads[point] * (parting[point] + biases[point]);
        }
        let depth = -least - law::slop(thickness, bodies.between_bodies(load));
        let norms = Norms::new(work / bodies.inverse_mass(), load, depth / thickness);
        norms.only(used_lanes(simd, self.used))
    }

    #[inline(always)]
    fn gaps_at<S: Simd>(
        &self,
        arms: &[Wide3<S>; POINTS],
        poses: &BodyLanes<S>,
        time: f32,
    ) -> Each<S> {
        let mut gaps = self.along_normal(arms, poses.moved(self, time));
        for (gap, row) in gaps.iter_mut().zip(&self.gaps) {
            *gap += wide(gap.simd, row);
        }
        gaps
    }

    #[inline(always)]
    pub(super) fn leap<S: Simd>(&mut self, leap: Leap, previous: &mut Previous, factor: Wide<S>) {
        leap.rows(&mut self.normal_impulse, &mut previous.normal_impulse, factor);
        leap.rows(&mut self.friction, &mut previous.friction, factor);
        leap.rows(&mut self.moment, &mut previous.moment, factor);
        if self.rolls {
            leap.rows(&mut self.roll, &mut previous.roll, factor);
        }
    }

    /// Replaces the biases by how far each point may close from where it is, `time` into the collision step.
    #[inline(always)]
    pub(super) fn measure_room<S: Simd>(&mut self, simd: S, window: &[SolverBody], time: f32) {
        let gaps = self.gaps_at(&self.arms(simd), &BodyLanes::read_poses(simd, self, window), time);
        for (row, gap) in self.speculative_biases.iter_mut().zip(gaps) {
            *row = (-law::separation(gap, wide(simd, &self.thickness), gap.constant(0.0))).into();
        }
    }

    /// Moves the bodies that overlap apart, `time` into the collision step, unless their impulse is
    /// above `crushed`. Returns the overlaps that it found, over the thickness.
    #[inline(always)]
    pub(super) fn separate<S: Simd>(
        &self,
        window: &mut [SolverBody],
        time: f32,
        crushed: Wide<S>,
    ) -> Wide<S> {
        let (simd, zero) = (crushed.simd, crushed.constant(0.0));
        let (mut poses, arms) = (BodyLanes::read_poses(simd, self, window), self.arms(simd));
        let (thickness, load) =
            (wide(simd, &self.thickness), sum(&each(simd, &self.normal_impulse)));
        let (mut room, mut least) = (self.gaps_at(&arms, &poses, time), zero);
        let between = poses.between_bodies(load);
        let is_used = used_lanes(simd, self.used).simd_gt(zero);
        for gap in &mut room {
            *gap = is_used
                .select(crushed.if_below(load, zero.constant(FAR), *gap), zero.constant(FAR));
            least = least.at_most(*gap);
            *gap = -law::separation(*gap, thickness, between);
        }
        let is_pushed = law::separation(least, thickness, between).simd_gt(zero);
        if is_pushed.any_true() {
            let mut pushes = [zero; POINTS];
            self.sweep(&mut pushes, room, zero.constant(f32::INFINITY));
            poses.apply(
                self,
                Vector::load(simd, &self.normal) * sum(&pushes),
                blend(&arms, &pushes),
            );
            poses.write_poses(self, window);
            SolverBody::hold(window, &self.slots, (is_pushed & load.simd_le(zero)).to_bitmask());
        }
        is_used.select(-least / thickness, zero)
    }

    /// One Gauss-Seidel update, with no point's impulse above `limit`.
    #[inline(always)]
    pub(super) fn solve<S: Simd>(
        &mut self,
        window: &mut [SolverBody],
        limit: Wide<S>,
    ) -> Norms<Wide<S>> {
        let simd = limit.simd;
        let (mut bodies, arms) = (BodyLanes::read(simd, self, window), self.arms(simd));
        let motion = bodies.motion(self);
        let mut parting = self.along_normal(&arms, motion);
        let mut loads = each(simd, &self.normal_impulse);
        let before = sum(&loads);
        for (speed, speculative_bias) in parting.iter_mut().zip(&self.speculative_biases) {
            *speed += wide(simd, speculative_bias);
        }
        self.sweep(&mut loads, parting, limit);
        self.press(&mut bodies, &arms, &loads);
        bodies.lean(before.magnitude() + sum(&loads));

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
        let (square, mass) =
            (bodies.work_since(self, motion), limit.constant(1.0) / bodies.inverse_mass());
        bodies.write(self, window);
        let per_thickness = limit.constant(1.0) / wide(simd, &self.thickness);
        Norms::of_change(square, mass, per_thickness).only(used_lanes(simd, self.used))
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
    fn sweep<S: Simd>(&self, loads: &mut Each<S>, parting: Each<S>, limit: Wide<S>) {
        let mut wanted = parting;
        for (wanted, mass) in wanted.iter_mut().zip(&self.masses) {
            *wanted *= -wide(wanted.simd, mass);
        }
        // There and back, so that no point is favoured. Spelled out, it stays in registers.
        self.settle::<0, S>(loads, &mut wanted, limit);
        self.settle::<1, S>(loads, &mut wanted, limit);
        self.settle::<2, S>(loads, &mut wanted, limit);
        self.settle::<3, S>(loads, &mut wanted, limit);
        self.settle::<2, S>(loads, &mut wanted, limit);
        self.settle::<1, S>(loads, &mut wanted, limit);
        self.settle::<0, S>(loads, &mut wanted, limit);
    }

    /// `wanted` is the change in each point's impulse that would stop it.
    #[inline(always)]
    fn settle<const POINT: usize, S: Simd>(
        &self,
        loads: &mut Each<S>,
        wanted: &mut Each<S>,
        limit: Wide<S>,
    ) {
        let change = wanted[POINT].at_least(-loads[POINT]).at_most(limit - loads[POINT]);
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
fn each<S: Simd>(simd: S, [a, b, c, d]: &[Row; POINTS]) -> Each<S> {
    [wide(simd, a), wide(simd, b), wide(simd, c), wide(simd, d)]
}
