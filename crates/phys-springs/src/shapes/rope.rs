//! Ropes and thin rods.

use std::f64::consts::PI;

use glam::DVec3;
use phys_core::{InvalidValue, check, tolerance};

use super::{Draft, Filling, check_counts, compliance, root};
use crate::{
    Deformable, Rope,
    fabric::{
        Elements,
        laws::{Bend, Stretch},
    },
    linear::multigrid::Structure,
    pattern::Kind,
    recipe::Recipe,
};

/// The default thickness, over the length.
const THICKNESS: f64 = 0.005;

impl Rope {
    /// A limp rope that does not stretch.
    pub fn new(from: DVec3, to: DVec3, segments: usize, mass: f64) -> Self {
        Self {
            from,
            to,
            segments,
            mass,
            length: from.distance(to),
            stiffness: f64::INFINITY,
            bending: 0.0,
            clamp: false,
        }
    }

    /// Makes it, at rest.
    pub fn build(&self) -> Result<Deformable, InvalidValue> {
        self.check()?;
        let (count, spacing) = (self.segments as u32, self.length / self.segments as f64);
        let (mut rest, mut elements) = (self.starting_points(), Elements::default());
        let mut masses = vec![self.mass / self.segments as f64; rest.len()];
        [0, self.segments].into_iter().for_each(|end| masses[end] *= 0.5);

        let (stretch, joint) = (
            Stretch { rest: spacing, compliance: spacing * compliance(self.stiffness)? },
            Bend::joint(self.bending, spacing),
        );
        // Alternate segments share no point, so the processor can overlap them.
        let first_slot = u32::from(self.clamp);
        for first in (0..count).step_by(2).chain((1..count).step_by(2)) {
            elements.stretches.push(stretch, [first_slot + first, first_slot + first + 1]);
        }
        if self.clamp {
            // A hidden point behind the first holds the direction. That joint has half a segment to bend.
            rest.insert(0, rest[0] * 2.0 - rest[1]);
            masses.insert(0, 0.0);
            masses[1] = 0.0;
            elements.joints.push(Bend { compliance: 0.5 * joint.compliance, ..joint }, [0, 1, 2]);
        }
        let slots = (0..=count).map(|point| point + first_slot).collect();
        (first_slot..first_slot + count - 1)
            .for_each(|first| elements.joints.push(joint, [first, first + 1, first + 2]));
        let draft = Draft {
            kind: Kind::Rope,
            slots,
            rest,
            masses,
            elements,
            structure: Structure::Chain,
            triangles: Vec::new(),
            spacing,
            length: self.length,
            filling: Filling::None,
        };
        Ok(draft.finish(Recipe::Rope(*self), THICKNESS * self.length))
    }

    fn check(&self) -> Result<(), InvalidValue> {
        let distance = check::bounded("from", self.from)?.distance(check::bounded("to", self.to)?);
        check_counts("segments", &[self.segments], 1)?;
        check_counts("the number of points", &[self.segments + 1], 2)?;
        check::within("mass", self.mass, check::MASS)?;
        check::within("length", self.length, check::RADIUS)?;
        check::non_negative("bending", self.bending)?;
        if self.stiffness == f64::INFINITY && self.length < distance * (1.0 - tolerance::TOUCHING) {
            let requirement = format!(
                "at least the distance of {distance} between the ends, unless it has a stiffness"
            );
            return Err(InvalidValue::new("length", requirement, self.length));
        }
        if self.clamp && self.bending == 0.0 {
            return Err(InvalidValue::new("bending", "above 0 for a clamp to hold", self.bending));
        }
        Ok(())
    }

    fn starting_points(&self) -> Vec<DVec3> {
        let (chord, count) = (self.to - self.from, self.segments as f64);
        if self.segments == 1 || self.length <= chord.length() * (1.0 + tolerance::TOUCHING) {
            return (0..=self.segments)
                .map(|point| self.from.lerp(self.to, point as f64 / count))
                .collect();
        }
        let spacing = self.length / count;
        let half = root([0.0, PI / count], |half| {
            chord.length() - spacing * libm::sin(count * half) / libm::sin(half)
        });
        let along = chord.normalize_or(DVec3::X);
        let down = DVec3::NEG_Y.reject_from_normalized(along).normalize_or(DVec3::X);
        let mut points = vec![self.from];
        for segment in 0..self.segments {
            let (sine, cosine) = libm::sincos((count - 1.0 - 2.0 * segment as f64) * half);
            points.push(points[segment] + (along * cosine + down * sine) * spacing);
        }
        points
    }
}
