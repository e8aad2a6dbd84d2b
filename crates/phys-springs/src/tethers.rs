//! Keeps each point within reach of its two nearest pins, along threads that cannot stretch.
//!
//! A sweep passes a load on slowly, so a sheet hung by its corners would stretch there. This is the
//! long range attachment of Kim, Chentanez and Müller (2012).

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::DVec3;
use phys_core::tolerance;

use crate::{
    fabric::{Inspector, columns::Window, laws::Law, strain_at},
    pattern::{Kind, Pattern},
};

/// A tether is this much longer than its threads. Without that, a taut edge could bear no load.
const SLACK: f64 = 1.008;

#[derive(Debug, Default)]
pub(crate) struct Tethers {
    /// The pinned slots.
    pub(crate) pins: Vec<u32>,
    /// For each slot, two places in `pins` and their distances. Empty if there are no tethers.
    reaches: Vec<[(u32, f64); 2]>,
}

impl Tethers {
    pub(crate) fn of(pattern: &Pattern, inverse_masses: &[f64]) -> Self {
        let count = inverse_masses.len();
        let pins: Vec<_> =
            (0..count as u32).filter(|&slot| inverse_masses[slot as usize] == 0.0).collect();
        if pins.is_empty() || !pattern.is_inextensible || pattern.kind != Kind::Cloth {
            return Self { pins, reaches: Vec::new() };
        }
        let mut threads = Threads { rest: &pattern.rest, ends: vec![Vec::new(); count] };
        pattern.fabric.inspect(&mut threads);

        // The bits of a distance sort as it does.
        let mut queue: BinaryHeap<_> =
            (0..).zip(&pins).map(|(pin, &slot)| Reverse((0, slot, pin))).collect();
        let mut nearest = vec![[(0, f64::INFINITY); 3]; count];
        while let Some(Reverse((bits, slot, pin))) = queue.pop() {
            let distance = f64::from_bits(bits);
            let mut known = nearest[slot as usize].iter_mut();
            let place = known.find(|own| own.1 == f64::INFINITY || own.0 == pin);
            if let Some(place) = place.filter(|own| own.1 == f64::INFINITY) {
                *place = (pin, distance * SLACK);
                let onward = threads.ends[slot as usize].iter();
                queue
                    .extend(onward.map(|&(next, length)| {
                        Reverse(((distance + length).to_bits(), next, pin))
                    }));
            }
        }
        // To pick among pins that are equally near would pull a symmetric sheet to one side.
        let pick = |[first, second, third]: [(u32, f64); 3]| {
            let is_tied = |length: f64| length > third.1 * (1.0 - tolerance::TOUCHING);
            [first, second]
                .map(|(pin, length)| (pin, if is_tied(length) { f64::INFINITY } else { length }))
        };
        let reaches = nearest.into_iter().map(pick).collect();
        Self { pins, reaches }
    }

    /// Moves each point by this `share` of the way back. `pins` is where each pin is.
    pub(crate) fn hold(&self, window: &mut Window, pins: &[DVec3], share: f64) {
        let own = self.reaches.iter().skip(window.start).zip(window.inverse_masses).enumerate();
        for (place, (reaches, _)) in own.filter(|(_, (_, inverse_mass))| **inverse_mass > 0.0) {
            let position = window.positions.get(place);
            let pull = |(pin, length): (u32, f64)| {
                let offset = pins[pin as usize] - position;
                if offset.length_squared() > length * length {
                    offset * (1.0 - length / offset.length())
                } else {
                    DVec3::ZERO
                }
            };
            let (a, b) = (pull(reaches[0]), pull(reaches[1]));
            if a != DVec3::ZERO || b != DVec3::ZERO {
                // What the two have in common is moved only once.
                let shared = a.dot(b).max(0.0) / a.length_squared().max(b.length_squared());
                window.positions.set(place, position + (a + b) * (share / (1.0 + shared)));
            }
        }
    }
}

struct Threads<'a> {
    rest: &'a [DVec3],
    /// For each slot, its neighbours and how far they are.
    ends: Vec<Vec<(u32, f64)>>,
}

impl Inspector for Threads<'_> {
    fn inspect<const N: usize>(&mut self, law: &impl Law<N>, slots: [usize; N]) {
        if let (&[a, b], 0.0) = (&slots[..], law.compliance()) {
            let length =
                self.rest[a].distance(self.rest[b]) - strain_at(law, slots, self.rest).value;
            self.ends[a].push((b as u32, length));
            self.ends[b].push((a as u32, length));
        }
    }
}
