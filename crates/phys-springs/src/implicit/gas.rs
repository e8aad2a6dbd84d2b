//! The forces of the gas in a closed cloth.
//!
//! Its Hessian is left out: one part ties every point to every other, and the rest is indefinite.
//! The substeps follow the gas's own frequency, so inertia outweighs both.

use std::sync::Arc;

use glam::DVec3;

use super::elements::{Family, Pose};
use crate::{gas::Chamber, linear::sparse::Accumulator};

pub(super) struct Gas {
    chambers: Vec<Arc<Chamber>>,
    slopes: Vec<DVec3>,
    /// By node.
    gradients: Vec<DVec3>,
}

impl Gas {
    pub(super) fn new(nodes: usize, chambers: &[Arc<Chamber>]) -> Self {
        Self {
            chambers: chambers.to_vec(),
            slopes: Vec::new(),
            gradients: vec![DVec3::ZERO; nodes],
        }
    }
}

/// The line search judges rounding by the size of the energy, which must so be positive. With this
/// many charges added, it is until the volume has grown 20,000 times.
const CHARGES_ADDED: f64 = 10.0;

impl Family for Gas {
    fn strain(&mut self, pose: Pose) -> f64 {
        self.gradients.fill(DVec3::ZERO);
        let mut energy = 0.0;
        for chamber in &self.chambers {
            let origin = pose.starts[chamber.slots[0] as usize];
            let position = |node: usize| (pose.starts[node] - origin) + pose.moves[node];
            let volume = chamber.measure(position, &mut self.slopes);
            let pressure = chamber.pressure(volume);
            for (&node, &slope) in chamber.slots.iter().zip(&self.slopes) {
                self.gradients[node as usize] -= slope * pressure;
            }
            energy += chamber.energy(volume) + CHARGES_ADDED * chamber.charge;
        }
        energy
    }

    fn gradient(&self, node: usize) -> DVec3 {
        self.gradients[node]
    }

    fn add_row(&self, _: usize, _: usize, _: &[bool], _: &mut Accumulator) {}
}
