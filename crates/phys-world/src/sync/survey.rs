//! What a step has to allow for, among all the bodies.

use glam::DVec3;
use phys_contact::{Wrench, longest_substep};
use phys_core::{InvalidValue, check};

use super::row::Row;
use crate::{BodyId, Form, Motion, Settings};

/// A box or a capsule, and whether it is a box.
pub(crate) type FirstSolid = Option<(BodyId, bool)>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey {
    /// The least thickness of a dynamic body.
    thinnest: f64,
    /// The longest substep that keeps firm the contacts of the bodies that have a [`Wrench`].
    pushed_substep: f64,
    /// That of the least id.
    pub(crate) first_solid: FirstSolid,
    pub(crate) first_dynamic_solid: FirstSolid,
    /// Where space repeats: the greatest [`Row::repeating_width`], and its body.
    pub(crate) widest: (f64, Option<BodyId>),
    /// There too, the greatest speed along each axis.
    pub(crate) fastest: DVec3,
}

impl Default for Survey {
    fn default() -> Self {
        Self {
            thinnest: f64::INFINITY,
            pushed_substep: f64::INFINITY,
            first_solid: None,
            first_dynamic_solid: None,
            widest: (0.0, None),
            fastest: DVec3::ZERO,
        }
    }
}

impl Survey {
    /// The longest substep that keeps every resting contact firm.
    pub(crate) fn contact_substep(&self, settings: &Settings) -> f64 {
        self.pushed_substep.min(longest_substep(self.thinnest, settings.pull().length()))
    }

    /// Adds a sphere, a box or a capsule.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        id: BodyId,
        row: &Row,
        push: Option<&Wrench>,
        settings: &Settings,
    ) -> Result<(), InvalidValue> {
        let is_dynamic = row.motion == Motion::Dynamic;
        if let Some(shape) = row.shape.as_solid() {
            let first_solid = Some((id, matches!(shape.form(), Form::Cuboid { .. })));
            self.join(&Self {
                first_solid,
                first_dynamic_solid: first_solid.filter(|_| is_dynamic),
                ..Self::default()
            });
        }
        if settings.periodic.repeats() {
            self.join(&Self {
                widest: (row.repeating_width(), Some(id)),
                fastest: row.velocities().0.abs(),
                ..Self::default()
            });
        }
        if is_dynamic && row.thickness() < self.thinnest {
            self.thinnest = row.thickness();
        }
        if let Some(push) = push.filter(|_| is_dynamic) {
            let acceleration = check::bounded("force over mass", push.force / row.mass)?;
            let substep =
                longest_substep(row.thickness(), (settings.pull() + acceleration).length());
            self.pushed_substep = self.pushed_substep.min(substep);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn join(&mut self, other: &Self) {
        let first = |a: FirstSolid, b: FirstSolid| a.into_iter().chain(b).min();
        self.thinnest = self.thinnest.min(other.thinnest);
        self.pushed_substep = self.pushed_substep.min(other.pushed_substep);
        self.first_solid = first(self.first_solid, other.first_solid);
        self.first_dynamic_solid = first(self.first_dynamic_solid, other.first_dynamic_solid);
        self.widest = if other.widest.0 > self.widest.0 { other.widest } else { self.widest };
        self.fastest = self.fastest.max(other.fastest);
    }
}
