//! Records in vector lanes, and how two of them meet.

use phys_lanes::{
    LANES, Real, Simd, Vector, f32x8, f64x8, gather, gather_doubles, narrow, scatter,
};

use super::{cell::Cell, law::Kinematics, particle::Record};

/// Idle lanes divide by this in place of zero. Any length over it is still finite.
const LEAST_DIVISOR: f32 = 1e-28;

/// Eight records.
#[derive(Clone, Copy)]
pub(super) struct WideRecord<S: Simd> {
    pub(super) centre: Vector<f64x8<S>>,
    pub(super) radius: f64x8<S>,
    pub(super) velocity: Vector<f32x8<S>>,
    pub(super) inverse_mass: f32x8<S>,
    pub(super) spin: Vector<f32x8<S>>,
    pub(super) material: f32x8<S>,
}

impl<S: Simd> WideRecord<S> {
    #[inline(always)]
    pub(super) fn read(simd: S, records: [&Record; LANES]) -> Self {
        let (centre, radius) = gather_doubles(simd, |lane| records[lane].place);
        let (velocity, inverse_mass) = gather(simd, |lane| records[lane].linear);
        let (spin, material) = gather(simd, |lane| records[lane].angular);
        Self { centre, radius, velocity, inverse_mass, spin, material }
    }

    #[inline(always)]
    pub(super) fn write(&self, records: &mut [Record; LANES]) {
        let ([x, y, z], radii) = (self.centre.doubles(), <[f64; LANES]>::from(self.radius));
        for (lane, record) in records.iter_mut().enumerate() {
            record.place = [x[lane], y[lane], z[lane], radii[lane]];
        }
        scatter(self.velocity, self.inverse_mass, |lane, quad| records[lane].linear = quad);
        scatter(self.spin, self.material, |lane, quad| records[lane].angular = quad);
    }

    #[inline(always)]
    pub(super) fn approach(&self, other: &Self, cell: &Cell) -> Approach<f32x8<S>> {
        let (offset, reach) =
            (cell.nearest(self.centre - other.centre), self.radius + other.radius);
        Approach {
            offset: offset.narrow(),
            // In `f32` the overlap of stiff particles would be lost in the rounding of their distance.
            excess: narrow(reach.fused(reach, -offset.fused_dot(offset))),
            radius: narrow(other.radius),
            inverse_mass_sum: self.inverse_mass + other.inverse_mass,
            velocity: self.velocity - other.velocity,
            spin: other.spin,
            material: other.material,
        }
    }

    /// Particles with one centre have no normal and do not meet, so each pads its rows with itself.
    #[inline(always)]
    pub(super) fn fit(&self, approach: &Approach<f32x8<S>>) -> Fit<f32x8<S>> {
        let (Approach { offset, excess, inverse_mass_sum, radius, .. }, own_radius) =
            (*approach, narrow(self.radius));
        let (distance, reach) = (offset.fused_dot(offset).root(), own_radius + radius);
        let (outer, one, least) =
            (distance + reach, reach.constant(1.0), reach.constant(LEAST_DIVISOR));
        // Each division serves twice.
        let per_both = one / (distance * outer).at_least(least);
        let per_reach_and_mass = one / (reach * inverse_mass_sum).at_least(least);
        let (per_distance, per_reach) = (outer * per_both, inverse_mass_sum * per_reach_and_mass);
        Fit {
            normal: offset * per_distance,
            // The bound keeps the swing of particles with one centre finite.
            per_distance: per_distance.at_most(per_reach + per_reach),
            overlap: (excess.at_least(reach.constant(0.0)) * distance) * per_both,
            reduced_radius: own_radius * radius * per_reach,
            reduced_mass: reach * per_reach_and_mass,
        }
    }

    #[inline(always)]
    pub(super) fn motion(
        &self,
        approach: &Approach<f32x8<S>>,
        fit: &Fit<f32x8<S>>,
    ) -> Kinematics<f32x8<S>> {
        let (Fit { normal, per_distance, overlap, reduced_radius, reduced_mass }, half) =
            (*fit, fit.overlap.constant(-0.5));
        let Approach { inverse_mass_sum, velocity, spin, radius, .. } = *approach;
        let levers = [overlap.fused(half, narrow(self.radius)), overlap.fused(half, radius)];
        Kinematics {
            normal,
            swing: normal.fused(-velocity.fused_dot(normal), velocity) * per_distance,
            overlap,
            reduced_radius,
            reduced_mass,
            inverse_mass_sum,
            velocity,
            spins: [self.spin, spin],
            levers,
        }
    }
}

/// What a particle sees of a neighbour's record.
#[derive(Clone, Copy)]
pub(super) struct Approach<R> {
    offset: Vector<R>,
    /// The squared sum of the radii, less the squared distance.
    excess: R,
    radius: R,
    inverse_mass_sum: R,
    velocity: Vector<R>,
    spin: Vector<R>,
    pub(super) material: R,
}

/// The part of their [`Kinematics`] that takes roots and divisions.
#[derive(Clone, Copy)]
pub(super) struct Fit<R> {
    normal: Vector<R>,
    per_distance: R,
    overlap: R,
    reduced_radius: R,
    reduced_mass: R,
}
