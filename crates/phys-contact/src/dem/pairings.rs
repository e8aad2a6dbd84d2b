//! The constants of contact for each pair of materials.

use std::{collections::HashMap, f64::consts::PI};

use glam::Vec3;
use phys_lanes::{LANES, Quad, Simd, Vector, f32x8, gather};

use super::law::{GrainLaw, Pairing};
use crate::{Material, Materials};

/// A dashpot that never pulls cannot stop a particle dead, and one that nearly does needs tiny substeps.
const LEAST_RESTITUTION: f64 = 0.01;

/// It gives a restitution below the least.
const GREATEST_DAMPING_RATIO: f64 = 8.0;

/// With it, a stuck sphere rocks at the frequency that it bounces at.
const HOOKE_SHEAR: f64 = 2.0 / 7.0;

/// A square table, by the indices of the materials.
#[derive(Debug, Default)]
pub(super) struct Pairings {
    made_from: Option<(GrainLaw, Materials)>,
    count: usize,
    table: Vec<[Quad; 2]>,
}

impl Pairings {
    pub(super) fn update(&mut self, law: GrainLaw, materials: &Materials) {
        if self.made_from.as_ref().is_some_and(|made| made.0 == law && made.1 == *materials) {
            return;
        }
        let mut ratios = HashMap::new();
        self.table.clear();
        for (a, first) in materials.iter() {
            for (b, second) in materials.iter() {
                let pair = materials.between(a, b);
                let ratio = ratios
                    .entry(pair.restitution().to_bits())
                    .or_insert_with(|| damping_ratio(pair.restitution()));
                self.table.push(entry(law, [first, second], pair, *ratio));
            }
        }
        (self.made_from, self.count) = (Some((law, materials.clone())), materials.iter().len());
    }

    #[inline(always)]
    pub(super) fn place(&self, a: usize, b: usize) -> usize {
        a * self.count + b
    }

    #[inline(always)]
    pub(super) fn eight<S: Simd>(&self, simd: S, places: [usize; LANES]) -> Pairing<f32x8<S>> {
        unpack(
            gather(simd, |lane| self.table[places[lane]][0]),
            gather(simd, |lane| self.table[places[lane]][1]),
        )
    }

    /// For the materials that two rows of records name.
    #[inline(always)]
    pub(super) fn between<S: Simd>(&self, a: f32x8<S>, b: f32x8<S>) -> Pairing<f32x8<S>> {
        let (mut places, numbers) = ([0; LANES], a * self.count as f32 + b);
        for (place, number) in places.iter_mut().zip(<[f32; LANES]>::from(numbers)) {
            *place = number as usize;
        }
        self.eight(a.simd, places)
    }
}

#[inline(always)]
fn unpack<R>(first: (Vector<R>, R), second: (Vector<R>, R)) -> Pairing<R> {
    let (
        (Vector([modulus, shear, damping]), shear_damping),
        (Vector([friction, rolling_friction, _]), _),
    ) = (first, second);
    Pairing { modulus, shear, damping, shear_damping, friction, rolling_friction }
}

fn entry(law: GrainLaw, own: [Material; 2], pair: Material, damping_ratio: f64) -> [Quad; 2] {
    let (modulus, shear, scale) = match law {
        GrainLaw::Hooke { stiffness } => (stiffness, HOOKE_SHEAR, 2.0),
        GrainLaw::Hertz => {
            let young = reduced_young(own);
            let per_shear: f64 =
                own.iter().map(|side| (2.0 - side.poisson()) / shear_modulus(side)).sum();
            // With this scale a Hertzian impact maps exactly onto a linear one (Antypov and Elliott).
            (2.0 * young, 4.0 / (per_shear * young), 2.0 * (5.0_f64 / 6.0).sqrt())
        }
    };
    // A tangential dashpot may pull, so it takes the textbook's ratio.
    let decrement = -libm::log(pair.restitution().max(LEAST_RESTITUTION));
    let shear_damping = scale * shear.sqrt() * decrement / libm::hypot(decrement, PI);
    // Two rigid materials never meet, but idle lanes read their entry.
    let finite = |value: f64| if value.is_finite() { value as f32 } else { 0.0 };
    [
        Quad::new(
            Vec3::from([modulus, shear, scale * damping_ratio].map(finite)),
            finite(shear_damping),
        ),
        Quad::new(Vec3::new(pair.friction() as f32, pair.rolling_friction() as f32, 0.0), 0.0),
    ]
}

pub(super) fn shear_modulus(material: &Material) -> f64 {
    material.young() / (2.0 * (1.0 + material.poisson()))
}

/// `E*`.
pub(super) fn reduced_young(sides: [Material; 2]) -> f64 {
    1.0 / sides.iter().map(|side| (1.0 - side.poisson().powi(2)) / side.young()).sum::<f64>()
}

/// The damping ratio ζ that gives `restitution` when the force stops at zero.
///
/// The bodies part once spring and dashpot cancel, which is at the phase `2 acos ζ`. So
/// `ln e = -2ζ acos ζ / √(1 - ζ²)`, and the same with `acosh` past critical damping.
pub(super) fn damping_ratio(restitution: f64) -> f64 {
    let decrement = |ratio: f64| match ratio * ratio - 1.0 {
        0.0 => 2.0,
        excess if excess < 0.0 => 2.0 * ratio * libm::acos(ratio) / (-excess).sqrt(),
        excess => 2.0 * ratio * libm::acosh(ratio) / excess.sqrt(),
    };
    let (wanted, mut low, mut high) =
        (-libm::log(restitution.max(LEAST_RESTITUTION)), 0.0, GREATEST_DAMPING_RATIO);
    for _ in 0..f32::MANTISSA_DIGITS + 16 {
        let middle = f64::midpoint(low, high);
        *if decrement(middle) < wanted { &mut low } else { &mut high } = middle;
    }
    low
}
