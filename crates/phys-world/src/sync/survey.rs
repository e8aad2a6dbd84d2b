//! What a step has to allow for, among all the bodies.

use glam::DVec3;
use phys_contact::Wrench;
use phys_core::{InvalidValue, check};

use super::row::Row;
use crate::{BodyId, Motion, Settings};

/// A body that is not a plain sphere, and the name of its shape.
pub(crate) type FirstSolid = Option<(BodyId, &'static str)>;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survey {
    /// That of the least id.
    pub(crate) first_solid: FirstSolid,
    pub(crate) first_dynamic_solid: FirstSolid,
    /// Where space repeats: the greatest [`Row::repeating_width`], and its body.
    pub(crate) widest: (f64, Option<BodyId>),
    /// There too, the greatest speed along each axis.
    pub(crate) fastest: DVec3,
}

impl Survey {
    /// Adds a body of the store.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        id: BodyId,
        row: &Row,
        push: Option<&Wrench>,
        settings: &Settings,
    ) -> Result<(), InvalidValue> {
        let is_dynamic = row.motion == Motion::Dynamic;
        if let Some(solid) = row.shape.as_solid() {
            let firsts = [&mut self.first_solid, &mut self.first_dynamic_solid];
            for first in firsts.into_iter().take(1 + usize::from(is_dynamic)) {
                if first.is_none_or(|first| id < first.0) {
                    *first = Some((id, solid.shape().name()));
                }
            }
        }
        if settings.periodic.repeats() {
            self.join(&Self {
                widest: (row.repeating_width(), Some(id)),
                fastest: row.velocities().0.abs(),
                ..Self::default()
            });
        }
        if let Some(push) = push.filter(|_| is_dynamic) {
            check::bounded("force over mass", push.force / row.mass)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn join(&mut self, other: &Self) {
        let first = |a: FirstSolid, b: FirstSolid| a.into_iter().chain(b).min_by_key(|own| own.0);
        self.first_solid = first(self.first_solid, other.first_solid);
        self.first_dynamic_solid = first(self.first_dynamic_solid, other.first_dynamic_solid);
        self.widest = if other.widest.0 > self.widest.0 { other.widest } else { self.widest };
        self.fastest = self.fastest.max(other.fastest);
    }
}
