//! Eight solver bodies, while a pass has them in registers.

use phys_collide::Ball;
use phys_core::tolerance;
use phys_lanes::{
    LANES, Simd, Vector, f32x8, f64x8, gather, gather_doubles, mask32x8, mask64x8, prelude::*,
    scatter,
};

use crate::{
    bodies::{
        Octet,
        Quantity::{Position, Spin, Velocity},
        Resting,
    },
    solver_body::SolverBody,
    timing::Substep,
};

type Single<S> = Vector<f32x8<S>>;
type Double<S> = Vector<f64x8<S>>;

pub(super) struct SolverLanes<S: Simd> {
    simd: S,
    linear: Single<S>,
    inverse_mass: f32x8<S>,
    angular: Single<S>,
    /// The sum of the substep's impulses from bodies.
    pressure: f32x8<S>,
    place: Single<S>,
    radius: f32x8<S>,
    origin: Double<S>,
    /// The radius of the swept bound.
    reach: f64x8<S>,
}

#[inline(always)]
fn bits(bodies: &[SolverBody; LANES], is_so: impl Fn(&SolverBody) -> bool) -> u64 {
    let mut bits = 0;
    for (lane, body) in bodies.iter().enumerate() {
        bits |= u64::from(is_so(body)) << lane;
    }
    bits
}

#[inline(always)]
fn choose<S: Simd>(
    mask: mask32x8<S>,
    Vector([x, y, z]): Single<S>,
    Vector([u, v, w]): Single<S>,
) -> Single<S> {
    Vector([mask.select(x, u), mask.select(y, v), mask.select(z, w)])
}

impl<S: Simd> SolverLanes<S> {
    #[inline(always)]
    pub(super) fn read(simd: S, bodies: &[SolverBody; LANES], bounds: &[Ball; LANES]) -> Self {
        let (linear, inverse_mass) = gather(simd, |lane| bodies[lane].linear);
        let (angular, pressure) = gather(simd, |lane| bodies[lane].angular);
        let (place, radius) = gather(simd, |lane| bodies[lane].place);
        let (origin, reach) =
            gather_doubles(simd, |lane| bounds[lane].centre.extend(bounds[lane].radius).to_array());
        Self { simd, linear, inverse_mass, angular, pressure, place, radius, origin, reach }
    }

    #[inline(always)]
    pub(super) fn write(self, bodies: &mut [SolverBody; LANES]) {
        scatter(self.linear, self.inverse_mass, |lane, quad| bodies[lane].linear = quad);
        scatter(self.angular, self.pressure, |lane, quad| bodies[lane].angular = quad);
        scatter(self.place, self.radius, |lane, quad| bodies[lane].place = quad);
    }

    #[inline(always)]
    fn rim_speed(&self, octet: &Octet) -> Single<S> {
        (octet.load(self.simd, Spin) * f64x8::simd_from(self.simd, octet.radius)).narrow()
    }

    /// Hands what contact did in `substep` back to the bodies. One that nothing pushed keeps its
    /// free path, to the last bit.
    #[inline(always)]
    pub(super) fn settle(
        &mut self,
        bodies: &mut [SolverBody; LANES],
        octet: &mut Octet,
        substep: Substep,
    ) {
        let (simd, [x, y, z]) = (self.simd, self.linear.0);
        let scale = x.abs() + y.abs() + z.abs() + self.radius / substep.duration as f32;
        let is_leaned_on = self.pressure.simd_gt(scale * tolerance::LEANING).to_bitmask();
        let is_touched = self.pressure.simd_gt(f32x8::splat(simd, 0.0)).to_bitmask();
        for (lane, body) in bodies.iter_mut().enumerate() {
            let is_touched = body.is_held | (is_touched >> lane & 1 != 0);
            let otherwise = if is_touched { Resting::Light } else { Resting::Free };
            body.resting = if is_leaned_on >> lane & 1 != 0 { Resting::Piled } else { otherwise };
        }

        let zero = Vector([f32x8::splat(simd, 0.0); 3]);
        let constrained = bits(bodies, SolverBody::is_constrained);
        if constrained == 0 {
            (self.linear, self.angular) = (zero, zero);
            return;
        }
        let (single, double) =
            (mask32x8::from_bitmask(simd, constrained), mask64x8::from_bitmask(simd, constrained));
        let velocity = octet.load(simd, Velocity);
        self.linear = choose(single, self.linear - velocity.narrow(), zero);
        self.angular = choose(single, self.angular - self.rim_speed(octet), zero);
        let spin_change =
            choose(single, self.angular * (f32x8::splat(simd, 1.0) / self.radius), zero);
        let spin = octet.load(simd, Spin) + spin_change.widen();
        octet.replace(Position, double, self.origin + self.place.widen());
        octet.replace(Velocity, double, velocity + self.linear.widen());
        octet.replace(Spin, double, spin);
        octet.lag = (Vector::load(simd, &octet.lag)
            + spin_change * f32x8::splat(simd, substep.start as f32))
        .rows();
    }

    /// Adds the free velocities after a substep of `h` to the warm start. Returns a bit for each
    /// body that has just left its swept bound.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        bodies: &mut [SolverBody; LANES],
        octet: &Octet,
        acceleration: Double<S>,
        h: f64,
    ) -> u8 {
        let simd = self.simd;
        let velocity = octet.load(simd, Velocity);
        let shift = octet.load(simd, Position) - self.origin;
        self.linear = self.linear + velocity.narrow();
        self.angular = self.angular + self.rim_speed(octet);
        self.pressure = f32x8::splat(simd, 0.0);
        // A resting body starts where it is. A free one starts so as to end where its path does.
        let is_resting = mask32x8::from_bitmask(simd, bits(bodies, SolverBody::is_resting));
        self.place =
            choose(is_resting, self.place, (shift - velocity * f64x8::splat(simd, h)).narrow());
        bodies.iter_mut().for_each(|body| body.is_held = false);

        // A parabola bulges between its ends.
        let [x, y, z] = acceleration.0;
        let bulge = (x.abs() + y.abs() + z.abs()) * (0.125 * h * h);
        let room = self.reach - (f64x8::simd_from(simd, octet.radius) + bulge);
        let stays = room.simd_ge(f64x8::splat(simd, 0.0)) & shift.dot(shift).simd_le(room * room);
        let is_live = self.radius.simd_gt(f32x8::splat(simd, 0.0));
        let mut escaping = (is_live.to_bitmask() & !stays.to_bitmask()) as u8;
        if escaping != 0 {
            for (lane, body) in bodies.iter_mut().enumerate() {
                let was_fast = body.is_fast;
                body.is_fast |= escaping >> lane & 1 != 0;
                escaping &= !(u8::from(was_fast) << lane);
            }
        }
        escaping
    }

    /// How far the furthest of the bodies is from its origin, by the sum of the coordinates.
    #[inline(always)]
    pub(super) fn furthest(&self, octet: &Octet) -> f32 {
        let [x, y, z] = (octet.load(self.simd, Position) - self.origin).narrow().0;
        <[f32; LANES]>::from(x.abs() + y.abs() + z.abs()).into_iter().fold(0.0, f32::max)
    }
}
