//! Attachments: pins that follow a collider, the *carrier*.
//!
//! One that does not give way just moves them. One that does *bears* them: they fly with their own
//! mass, and then a ball joint takes each back. Pins of infinite mass would overshoot a light carrier.

use glam::DVec3;

use super::{
    member::{Attachment, Member},
    substep::Substep,
};
use crate::collider::ColliderState;

impl Attachment {
    /// Where it is in the carrier's frame, at the start of the substep and at its end.
    fn places(&self, carrier: &ColliderState) -> [DVec3; 2] {
        self.anchor.and_then(|anchor| carrier.places(&anchor)).unwrap_or([self.local; 2])
    }
}

impl Member<'_> {
    pub(super) fn attach_pins(&mut self, carrier: &ColliderState) {
        let attachment = |(pin, &slot): (usize, &u32)| {
            let position = self.body.positions[slot as usize];
            let led =
                self.body.leads.get(&(slot as usize)).map(|&target| carrier.rest_place(target));
            let held = self.body.attachments.get(pin).copied();
            let local = led.or(held).unwrap_or_else(|| carrier.rest_place(position));
            let bound = Attachment { local, anchor: carrier.anchor(local), lag: DVec3::ZERO };
            let [start, _] = bound.places(carrier);
            Attachment { lag: position - carrier.world(start), ..bound }
        };
        self.attachments = self.tethers.pins.iter().enumerate().map(attachment).collect();
    }

    /// Whether a pin lies so deep in the carrier that its neighbours could never be eased out.
    pub(super) fn is_embedded(&self, carrier: &ColliderState, radius: f64) -> bool {
        self.attachments.iter().any(|attachment| {
            let seen = carrier.source.solid_proximity(attachment.local);
            seen.is_some_and(|seen| radius - seen.distance > 0.5 * self.body.pattern.spacing)
        })
    }

    /// A carrier's own solver may have put it elsewhere. The pins catch up in the `rest` of the step.
    pub(super) fn renew_lags(&mut self, carrier: &ColliderState, rest: f64) {
        for (&slot, attachment) in self.tethers.pins.iter().zip(&mut self.attachments) {
            let anchor = carrier.world(attachment.local);
            attachment.lag = (self.work.positions.get(slot as usize) - anchor) / rest;
        }
    }

    /// Finds where each pin should end the substep.
    pub(super) fn aim_pins(&mut self, colliders: &[ColliderState], Substep { rest, .. }: Substep) {
        if let Some(carrier) = self.carrier {
            let (origin, orientation) = colliders[carrier].final_frame();
            for (pin, attachment) in self.work.pins.iter_mut().zip(&self.attachments) {
                let [_, end] = attachment.places(&colliders[carrier]);
                *pin = origin + orientation * end + attachment.lag * rest;
            }
            return;
        }
        for (&slot, &target) in &self.body.leads {
            if let Ok(pin) = self.tethers.pins.binary_search(&(slot as u32)) {
                self.work.pins[pin] = target + (self.body.positions[slot] - target) * rest;
            }
        }
    }

    /// The velocity at which each pin will be driven through a step of `dt`.
    pub(super) fn pin_velocity(&self, pin: usize, colliders: &[ColliderState], dt: f64) -> DVec3 {
        let slot = self.tethers.pins[pin] as usize;
        let position = self.body.positions[slot];
        match self.carrier {
            Some(carrier) => {
                let (carrier, Attachment { anchor, lag, .. }) =
                    (&colliders[carrier], self.attachments[pin]);
                let rigid = carrier.source.flight.velocity_at(position) - lag / dt;
                anchor.map_or(rigid, |anchor| rigid + carrier.anchor_velocity(&anchor, dt))
            }
            None => {
                self.body.leads.get(&slot).map_or(DVec3::ZERO, |&target| (target - position) / dt)
            }
        }
    }
}
