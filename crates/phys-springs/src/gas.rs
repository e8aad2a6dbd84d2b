//! The gas in a closed cloth. It keeps its temperature, so its pressure times its volume is constant.
//!
//! Its energy is `-p₀ V₀ ln(V / V₀)`, and it pushes each point by `p ∇V`. A rigid motion keeps the
//! volume, so those forces have no sum and no torque.

use std::sync::Arc;

use glam::DVec3;
use phys_tasks::prelude::*;

use crate::{
    Deformable,
    linear::{buckets::Buckets, vectors::sum},
};

const CHUNK: usize = 1024;

/// Below this share of its volume the pressure rises no more, so a cloth that is pressed flat or
/// inside out has a finite energy.
const FLATTENED: f64 = 0.01;

/// The gas within one shell.
#[derive(Debug)]
pub(crate) struct Chamber {
    pub(crate) slots: Vec<u32>,
    /// For each of those, the far edge of each triangle on it.
    rims: Buckets<[u32; 2]>,
    /// The pressure times the volume, in joules.
    pub(crate) charge: f64,
    rest_volume: f64,
}

impl Chamber {
    /// `faces` are wound outwards, about a `volume`.
    pub(crate) fn new(faces: &[[u32; 3]], volume: f64, pressure: f64) -> Self {
        let mut slots = faces.as_flattened().to_vec();
        slots.sort_unstable();
        slots.dedup();
        let place = |slot: u32| slots.partition_point(|&other| other < slot);
        let rims = Buckets::sort(slots.len(), || {
            let corners = faces.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]);
            corners.map(|[own, from, to]| (place(own), [from, to]))
        });
        Self { slots, rims, charge: pressure * volume, rest_volume: volume }
    }

    /// Returns the volume, and leaves its gradient at each of the slots in `slopes`.
    pub(crate) fn measure(
        &self,
        position: impl Fn(usize) -> DVec3 + Sync,
        slopes: &mut Vec<DVec3>,
    ) -> f64 {
        let slope = |(place, &slot): (usize, &u32)| {
            let own = position(slot as usize);
            let area = |&[from, to]: &[u32; 2]| {
                (position(from as usize) - own).cross(position(to as usize) - own)
            };
            self.rims.get(place).iter().map(area).sum::<DVec3>() * (1.0 / 6.0)
        };
        self.slots.par_iter().enumerate().with_min_len(CHUNK).map(slope).collect_into_vec(slopes);
        // The volume is cubic in the positions, so Euler's theorem gives it from its gradient.
        let origin = position(self.slots[0] as usize);
        let offset = |place: usize| position(self.slots[place] as usize) - origin;
        sum(slopes.len(), |place| offset(place).dot(slopes[place])) / 3.0
    }

    pub(crate) fn pressure(&self, volume: f64) -> f64 {
        self.charge / volume.max(FLATTENED * self.rest_volume)
    }

    /// Zero at the volume that it starts with.
    pub(crate) fn energy(&self, volume: f64) -> f64 {
        let held = volume.max(FLATTENED * self.rest_volume);
        self.pressure(volume) * (held - volume) - self.charge * libm::log(held / self.rest_volume)
    }

    /// The volume's acceleration for each pascal.
    pub(crate) fn response(&self, slopes: &[DVec3], inverse_masses: &[f64]) -> f64 {
        sum(slopes.len(), |place| {
            slopes[place].length_squared() * inverse_masses[self.slots[place] as usize]
        })
    }

    /// The squared frequency at which the cloth would ring on the gas alone.
    pub(crate) fn rate(&self, positions: &[DVec3], inverse_masses: &[f64]) -> f64 {
        let mut slopes = Vec::new();
        let pressure = self.pressure(self.measure(|slot| positions[slot], &mut slopes));
        pressure * pressure / self.charge * self.response(&slopes, inverse_masses)
    }
}

impl Deformable {
    pub(crate) fn gas_energy(&self) -> f64 {
        let mut slopes = Vec::new();
        let energy = |chamber: &Arc<Chamber>| {
            chamber.energy(chamber.measure(|slot| self.positions[slot], &mut slopes))
        };
        self.pattern.chambers.iter().map(energy).fold(0.0, |sum, energy| sum + energy)
    }

    /// The greatest [`Chamber::rate`], as it is now.
    pub(crate) fn gas_rate(&self) -> f64 {
        let rate = |chamber: &Arc<Chamber>| chamber.rate(&self.positions, &self.inverse_masses);
        self.pattern.chambers.iter().map(rate).fold(0.0, f64::max)
    }
}
