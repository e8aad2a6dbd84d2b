//! Wind on cloth, which acts along its normal.

use glam::{DMat3, DVec3};

use crate::{
    Deformable, Environment, Method,
    environment::DRAG_COEFFICIENT,
    fabric::columns::{Columns, Window},
    linear::blocks::outer,
    pattern::Kind,
};

/// Normals are found afresh after this many substeps, or after each implicit one.
const SUBSTEPS_PER_LOOK: u32 = 8;

#[derive(Debug, Default)]
pub(super) struct Air {
    /// Each point's unit normal, and the area about it. Empty unless it is cloth in air or wind.
    sails: Vec<(DVec3, f64)>,
}

impl Air {
    pub(super) fn update(
        &mut self,
        body: &Deformable,
        positions: &Columns,
        environment: &Environment,
        substep: u32,
    ) {
        if !substep.is_multiple_of(SUBSTEPS_PER_LOOK) && body.handling.method != Method::Implicit {
            return;
        }
        self.sails.clear();
        if body.pattern.kind != Kind::Cloth
            || environment.air_density == 0.0 && environment.wind == DVec3::ZERO
        {
            return;
        }
        self.sails.resize(body.positions.len(), (DVec3::ZERO, 0.0));
        for corners in &body.pattern.faces {
            let [a, b, c] = corners.map(|slot| positions.get(slot as usize));
            let area = (b - a).cross(c - a);
            for &slot in corners {
                // A file's triangles may be wound either way.
                let sum = &mut self.sails[slot as usize].0;
                *sum += area * area.dot(*sum).signum();
            }
        }
        // Areas go with the masses, so that an even wind moves a flat sheet evenly.
        let (masses, whole) = (
            &body.pattern.masses,
            self.sails.iter().map(|sail| sail.0.length() / 6.0).sum::<f64>(),
        );
        let per_mass = whole / masses.iter().sum::<f64>();
        self.sails
            .iter_mut()
            .zip(masses)
            .for_each(|(sail, mass)| *sail = (sail.0.normalize_or_zero(), mass * per_mass));
    }

    /// The acceleration of a point at rest, but for [`Self::pressure`].
    pub(super) fn field(&self, environment: &Environment) -> DVec3 {
        environment.gravity
            + if self.sails.is_empty() { environment.wind * environment.drag } else { DVec3::ZERO }
    }

    /// The acceleration along a point's normal. Taken over a substep of `h`, it never overshoots.
    #[inline]
    pub(super) fn pressure(
        &self,
        slot: usize,
        velocity: DVec3,
        inverse_mass: f64,
        environment: &Environment,
        h: f64,
    ) -> DVec3 {
        let Some(&(normal, area)) = self.sails.get(slot) else { return DVec3::ZERO };
        let speed = (environment.wind - velocity).dot(normal);
        let rate = braking(area * inverse_mass, speed, environment);
        normal * (speed * rate / (1.0 + rate * h) + environment.drag * environment.wind.dot(normal))
    }

    /// The acceleration of a point at rest, and the matrix that takes its velocity to what drag takes
    /// off that. The air's pressure is made linear about the present `velocity`.
    pub(super) fn linear(
        &self,
        slot: usize,
        velocity: DVec3,
        inverse_mass: f64,
        environment: &Environment,
    ) -> (DVec3, DMat3) {
        let (normal, area) = self.sails.get(slot).copied().unwrap_or_default();
        let rate =
            braking(area * inverse_mass, (environment.wind - velocity).dot(normal), environment);
        (
            self.field(environment)
                + normal * ((rate + environment.drag) * environment.wind.dot(normal)),
            DMat3::IDENTITY * environment.drag + outer(normal, normal * rate),
        )
    }

    /// Changes the velocities that the positions and their starts stand for.
    pub(super) fn blow(&self, window: &mut Window, environment: &Environment, h: f64) {
        if self.sails.is_empty() {
            return;
        }
        for (place, &inverse_mass) in
            window.inverse_masses.iter().enumerate().filter(|(_, inverse)| **inverse > 0.0)
        {
            let velocity = (window.positions.get(place) - window.others.get(place)) * (1.0 / h);
            window.others.add(
                place,
                self.pressure(window.start + place, velocity, inverse_mass, environment, h)
                    * (-h * h),
            );
        }
    }
}

/// The deceleration over the `speed` of a sheet through the air, square on.
#[inline]
fn braking(area_per_mass: f64, speed: f64, environment: &Environment) -> f64 {
    0.5 * DRAG_COEFFICIENT * environment.air_density * area_per_mass * speed.abs()
}
