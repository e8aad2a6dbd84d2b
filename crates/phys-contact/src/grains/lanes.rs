//! Cards in vector lanes, and how two of them meet.

use phys_collide::Periodic;
use phys_lanes::{
    Double, LANES, Real, Simd, Vector, f32x8, f64x8, gather, gather_doubles, narrow, scatter,
};

use super::{grain::Card, law::Meeting};

/// The periodic cell, for points that are never a whole period out of place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell {
    /// The ends, along each axis that repeats.
    ends: [Option<[f64; 2]>; 3],
    repeats: bool,
}

impl Cell {
    pub(super) fn new(periodic: &Periodic) -> Self {
        let ends = [0, 1, 2].map(|axis| periodic.range(axis).map(|range| [range.start, range.end]));
        Self { ends, repeats: periodic.repeats() }
    }

    #[inline(always)]
    pub(super) fn wrap<D: Double>(&self, mut point: Vector<D>) -> Vector<D> {
        if self.repeats {
            for (value, ends) in point.0.iter_mut().zip(self.ends) {
                if let Some([min, max]) = ends {
                    let period = value.filled(max - min);
                    let below = value.if_below(value.filled(max), *value, *value - period);
                    *value = value.if_below(value.filled(min), *value + period, below);
                }
            }
        }
        point
    }

    /// The offset between the nearest images.
    #[inline(always)]
    pub(super) fn nearest<D: Double>(&self, mut offset: Vector<D>) -> Vector<D> {
        if self.repeats {
            for (value, ends) in offset.0.iter_mut().zip(self.ends) {
                if let Some([min, max]) = ends {
                    let beyond = *value - value.filled(max - min).signed_as(*value);
                    *value =
                        value.filled(0.5 * (max - min)).if_below(value.magnitude(), beyond, *value);
                }
            }
        }
        offset
    }
}

/// Eight cards.
#[derive(Clone, Copy)]
pub(super) struct Hand<S: Simd> {
    pub(super) centre: Vector<f64x8<S>>,
    pub(super) radius: f64x8<S>,
    pub(super) velocity: Vector<f32x8<S>>,
    pub(super) inverse_mass: f32x8<S>,
    pub(super) spin: Vector<f32x8<S>>,
    pub(super) material: f32x8<S>,
}

impl<S: Simd> Hand<S> {
    #[inline(always)]
    pub(super) fn read(simd: S, cards: [&Card; LANES]) -> Self {
        let (centre, radius) = gather_doubles(simd, |lane| &cards[lane].place);
        let (velocity, inverse_mass) = gather(simd, |lane| cards[lane].linear);
        let (spin, material) = gather(simd, |lane| cards[lane].angular);
        Self { centre, radius, velocity, inverse_mass, spin, material }
    }

    #[inline(always)]
    pub(super) fn write(&self, cards: &mut [Card; LANES]) {
        let ([x, y, z], radii) = (self.centre.doubles(), <[f64; LANES]>::from(self.radius));
        for (lane, card) in cards.iter_mut().enumerate() {
            card.place = [x[lane], y[lane], z[lane], radii[lane]];
        }
        scatter(self.velocity, self.inverse_mass, |lane, quad| cards[lane].linear = quad);
        scatter(self.spin, self.material, |lane, quad| cards[lane].angular = quad);
    }

    /// Grains with one centre have no normal and do not meet, so a grain's own card pads its rows.
    #[inline(always)]
    pub(super) fn meet(&self, other: &Self, cell: &Cell) -> Meeting<f32x8<S>> {
        let (offset, reach) =
            (cell.nearest(self.centre - other.centre), self.radius + other.radius);
        // In `f32` the overlap of stiff grains would be lost in the rounding of their distance.
        let excess = narrow(reach * reach - offset.dot(offset));
        let (offset, radii) = (offset.narrow(), [narrow(self.radius), narrow(other.radius)]);
        let (distance, reach, zero) =
            (offset.dot(offset).root(), radii[0] + radii[1], excess.constant(0.0));
        let overlap = zero.if_below(excess.at_most(distance), excess / (distance + reach), zero);
        Meeting {
            normal: offset * zero.if_below(distance, zero.constant(1.0) / distance, zero),
            overlap,
            reduced_radius: radii[0] * radii[1] / reach,
            inverse_mass_sum: self.inverse_mass + other.inverse_mass,
            velocity: self.velocity - other.velocity,
            spins: [self.spin, other.spin],
            levers: [radii[0] - overlap * 0.5, radii[1] - overlap * 0.5],
        }
    }
}
