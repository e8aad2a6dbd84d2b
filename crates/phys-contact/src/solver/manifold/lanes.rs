//! The two bodies of eight manifolds, while a pass has them in registers.

use phys_lanes::{LANES, Quad, Real, Simd, Vector, f32x8, gather, prelude::*, scatter};

use super::batch::{Batch, Row};
use crate::{pairs::POINTS, solver_body::SolverBody};

pub(super) type Wide<S> = f32x8<S>;
pub(super) type Wide3<S> = Vector<Wide<S>>;
pub(super) type Each<S> = [Wide<S>; POINTS];

#[inline(always)]
pub(super) fn wide<S: Simd>(simd: S, row: &Row) -> Wide<S> {
    (*row).simd_into(simd)
}

pub(super) struct BodyLanes<S: Simd> {
    simd: S,
    linear: [(Wide3<S>, Wide<S>); 2],
    angular: [(Wide3<S>, Wide<S>); 2],
    /// One where the first side gives way, and otherwise zero.
    yields: Wide<S>,
    per_radius: [Wide<S>; 2],
    /// The sums of the impulses and of the torques that it has been given.
    given: [Wide3<S>; 2],
}

impl<S: Simd> BodyLanes<S> {
    #[inline(always)]
    pub(super) fn read(simd: S, batch: &Batch, window: &[SolverBody]) -> Self {
        let linear = both(simd, batch, window, |solver_body| solver_body.linear);
        Self::new(batch, linear, both(simd, batch, window, |solver_body| solver_body.angular))
    }

    /// With their shifts and turns for velocities. An impulse then moves them at once.
    #[inline(always)]
    pub(super) fn read_poses(simd: S, batch: &Batch, window: &[SolverBody]) -> Self {
        let places = both(simd, batch, window, |solver_body| solver_body.place);
        Self::new(
            batch,
            places,
            both(simd, batch, window, |solver_body| Quad::new(solver_body.turn, 0.0)),
        )
    }

    #[inline(always)]
    fn new(
        batch: &Batch,
        linear: [(Wide3<S>, Wide<S>); 2],
        angular: [(Wide3<S>, Wide<S>); 2],
    ) -> Self {
        let simd = linear[0].1.simd;
        let (zero, one) = (Wide::splat(simd, 0.0), Wide::splat(simd, 1.0));
        let radii = [wide(simd, &batch.radii[0]), wide(simd, &batch.radii[1])];
        Self {
            simd,
            linear,
            angular,
            yields: zero.if_below(radii[0], one, zero),
            per_radius: [zero.if_below(radii[0], one / radii[0], zero), one / radii[1]],
            given: [Vector([zero; 3]); 2],
        }
    }

    /// Zero where the first side does not give way.
    #[inline(always)]
    pub(super) fn between_bodies(&self, load: Wide<S>) -> Wide<S> {
        load * self.yields
    }

    /// The sum of both.
    #[inline(always)]
    pub(super) fn inverse_mass(&self) -> Wide<S> {
        self.linear[0].1 * self.yields + self.linear[1].1
    }

    /// What it has been given, times the change from the `motion` that it was read with.
    #[inline(always)]
    pub(super) fn work_since(&self, batch: &Batch, motion: [Wide3<S>; 2]) -> Wide<S> {
        let now = self.motion(batch);
        (self.given[0].dot(now[0] - motion[0]) + self.given[1].dot(now[1] - motion[1])).magnitude()
    }

    /// The second body's velocity and spin, as the first sees them.
    #[inline(always)]
    pub(super) fn motion(&self, batch: &Batch) -> [Wide3<S>; 2] {
        self.relative(batch, self.yields.constant(1.0))
    }

    /// Of poses: its shift and turn in the same way, `time` into the collision step.
    #[inline(always)]
    pub(super) fn moved(&self, batch: &Batch, time: f32) -> [Wide3<S>; 2] {
        self.relative(batch, self.yields.constant(time))
    }

    #[inline(always)]
    fn relative(&self, batch: &Batch, carried: Wide<S>) -> [Wide3<S>; 2] {
        let linear = [self.linear[0].0, self.linear[1].0];
        let rim = [self.angular[0].0, self.angular[1].0];
        let (simd, first_spin) = (self.simd, rim[0] * self.per_radius[0]);
        let first = linear[0] * self.yields + first_spin.cross(Vector::load(simd, &batch.offset));
        [
            linear[1] - first - Vector::load(simd, &batch.carrier[0]) * carried,
            rim[1] * self.per_radius[1]
                - first_spin
                - Vector::load(simd, &batch.carrier[1]) * carried,
        ]
    }

    /// Gives the second body an impulse and a torque about its centre, and the first their reaction.
    #[inline(always)]
    pub(super) fn apply(&mut self, batch: &Batch, impulse: Wide3<S>, torque: Wide3<S>) {
        let simd = self.simd;
        self.given = [self.given[0] + impulse, self.given[1] + torque];
        let about_first = torque + Vector::load(simd, &batch.offset).cross(impulse);
        self.linear[0].0 = self.linear[0].0 - impulse * wide(simd, &batch.shares[0]);
        self.linear[1].0 = self.linear[1].0 + impulse * wide(simd, &batch.shares[1]);
        self.angular[0].0 = self.angular[0].0
            - spin_from(&batch.inertia[0], about_first) * wide(simd, &batch.radii[0]);
        self.angular[1].0 =
            self.angular[1].0 + spin_from(&batch.inertia[1], torque) * wide(simd, &batch.radii[1]);
    }

    /// Counts `load` as one that bodies put on each other.
    #[inline(always)]
    pub(super) fn lean(&mut self, load: Wide<S>) {
        self.angular[0].1 += load * self.yields;
        self.angular[1].1 += load * self.yields;
    }

    #[inline(always)]
    pub(super) fn write(self, batch: &Batch, window: &mut [SolverBody]) {
        self.scatter(batch, window, |body, linear, angular| {
            (body.linear, body.angular) = (linear, angular)
        });
    }

    #[inline(always)]
    pub(super) fn write_poses(self, batch: &Batch, window: &mut [SolverBody]) {
        self.scatter(batch, window, |body, place, turn| {
            (body.place, body.turn) = (place, turn.vector())
        });
    }

    /// The second side goes last, so it overwrites a first side that only borrowed its slot.
    #[inline(always)]
    fn scatter(
        self,
        batch: &Batch,
        window: &mut [SolverBody],
        put: impl Fn(&mut SolverBody, Quad, Quad),
    ) {
        for (side, slots) in batch.slots.iter().enumerate() {
            let mut angular = [Quad::default(); LANES];
            scatter(self.angular[side].0, self.angular[side].1, |lane, quad| angular[lane] = quad);
            scatter(self.linear[side].0, self.linear[side].1, |lane, quad| {
                if lane < batch.used {
                    put(&mut window[slots[lane] as usize], quad, angular[lane]);
                }
            });
        }
    }
}

/// Multiplies by an inverse inertia.
#[inline(always)]
pub(super) fn spin_from<S: Simd>(inertia: &[Row; 6], Vector([x, y, z]): Wide3<S>) -> Wide3<S> {
    let (simd, [xx, yy, zz, xy, yz, zx]) = (x.simd, inertia);
    Vector([
        wide(simd, xx) * x + wide(simd, xy) * y + wide(simd, zx) * z,
        wide(simd, xy) * x + wide(simd, yy) * y + wide(simd, yz) * z,
        wide(simd, zx) * x + wide(simd, yz) * y + wide(simd, zz) * z,
    ])
}

#[inline(always)]
fn both<S: Simd>(
    simd: S,
    batch: &Batch,
    window: &[SolverBody],
    field: impl Fn(&SolverBody) -> Quad,
) -> [(Wide3<S>, Wide<S>); 2] {
    [
        gather(simd, |lane| field(&window[batch.slots[0][lane] as usize])),
        gather(simd, |lane| field(&window[batch.slots[1][lane] as usize])),
    ]
}

#[inline(always)]
pub(super) fn sum<S: Simd>([a, b, c, d]: &Each<S>) -> Wide<S> {
    (*a + *b) + (*c + *d)
}

#[inline(always)]
pub(super) fn blend<S: Simd>([a, b, c, d]: &[Wide3<S>; POINTS], weights: &Each<S>) -> Wide3<S> {
    (*a * weights[0] + *b * weights[1]) + (*c * weights[2] + *d * weights[3])
}
