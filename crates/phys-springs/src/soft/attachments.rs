//! Attachments: pins that follow a collider, the *carrier*.
//!
//! One that does not give way just moves them. One that does *bears* them: they fly with their own
//! mass, and then a ball joint takes each back. Pins of infinite mass would overshoot a light carrier.

use glam::DMat3;

use super::member::{Attachment, Member};
use crate::collider::ColliderState;

/// Each joint moves the carrier, and so undoes a little of the others.
const PASSES: usize = 4;

impl Member<'_> {
    pub(super) fn attach_pins(&mut self, carrier: &ColliderState) {
        let attachment = |(pin, &slot): (usize, &u32)| {
            let position = self.body.positions[slot as usize];
            let led = self.body.leads.get(&(slot as usize)).map(|&target| carrier.local(target));
            let held = self.body.attachments.get(pin).copied();
            let local = led.or(held).unwrap_or_else(|| carrier.local(position));
            Attachment { local, lag: position - (carrier.position + carrier.orientation * local) }
        };
        self.attachments = self.tethers.pins.iter().enumerate().map(attachment).collect();
    }

    /// Whether a pin lies so deep in the carrier that its neighbours could never be eased out.
    pub(super) fn is_embedded(&self, carrier: &ColliderState, radius: f64) -> bool {
        carrier.source.primitive().is_some_and(|shape| {
            let is_deep = |attachment: &Attachment| {
                radius - shape.proximity(attachment.local).distance
                    > 0.5 * self.body.pattern.spacing
            };
            self.attachments.iter().any(is_deep)
        })
    }

    /// Finds where each pin should end the substep.
    pub(super) fn aim_pins(&mut self, carrier: &ColliderState, substep: u32) {
        let ((position, orientation), left) = (carrier.ending(), self.left_after(substep));
        for (pin, attachment) in self.work.pins.iter_mut().zip(&self.attachments) {
            *pin = position + orientation * attachment.local + attachment.lag * left;
        }
    }

    /// The same with no carrier, for the pins that are led.
    pub(super) fn lead_pins(&mut self, substep: u32) {
        let left = self.left_after(substep);
        for (&slot, &target) in &self.body.leads {
            if let Ok(pin) = self.tethers.pins.binary_search(&(slot as u32)) {
                self.work.pins[pin] = target + (self.body.positions[slot] - target) * left;
            }
        }
    }

    pub(super) fn bear_pins(&mut self, carrier: &mut ColliderState, substep: u32) {
        let left = self.left_after(substep);
        for (&slot, attachment) in
            (0..PASSES).flat_map(|_| self.tethers.pins.iter().zip(&self.attachments))
        {
            let (slot, (position, orientation)) = (slot as usize, carrier.ending());
            let (inverse_mass, lever) = (
                self.work.inverse_masses[slot],
                orientation * attachment.local + attachment.lag * left,
            );
            if inverse_mass > 0.0 {
                let response = carrier.responses(lever) + DMat3::IDENTITY * inverse_mass;
                let push = response.inverse() * (position + lever - self.work.positions.get(slot));
                self.work.positions.add(slot, push * inverse_mass);
                carrier.strike(push / -self.h, lever, self.h);
            }
        }
    }

    fn left_after(&self, substep: u32) -> f64 {
        1.0 - f64::from(substep + 1) / f64::from(self.substeps)
    }
}
