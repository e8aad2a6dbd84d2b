//! The push of the gas in a closed cloth, with relaxation and with the explicit solver.

use glam::DVec3;

use crate::{fabric::columns::Columns, pattern::Pattern};

#[derive(Default)]
pub(super) struct Inflation {
    slopes: Vec<DVec3>,
}

impl Inflation {
    /// Hands `push` the force on each slot.
    ///
    /// The gas stiffens as it is squeezed. Once it would ring by a radian in a substep of `h`, its
    /// pressure rises no more, which keeps any substep stable.
    pub(super) fn push(
        &mut self,
        pattern: &Pattern,
        positions: &Columns,
        inverse_masses: &[f64],
        h: f64,
        mut push: impl FnMut(usize, DVec3),
    ) {
        for chamber in &pattern.chambers {
            let volume = chamber.measure(|slot| positions.get(slot), &mut self.slopes);
            let least =
                h * (chamber.charge * chamber.response(&self.slopes, inverse_masses)).sqrt();
            let pressure = chamber.pressure(volume.max(least));
            for (&slot, &slope) in chamber.slots.iter().zip(&self.slopes) {
                push(slot as usize, slope * pressure);
            }
        }
    }
}
