//! Checks every body before a step, and notes what the step has to allow for.

use std::ops::Range;

use glam::DVec3;
use phys_contact::{Materials, longest_substep};
use phys_core::check;
use rayon::prelude::*;

use super::{CHUNK, Tables, tables::Table};
use crate::{BodyId, Motion, Settings, StepError};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey {
    /// The longest substep that keeps every resting contact firm.
    pub(crate) contact_substep: f64,
    /// The least id of a box or a capsule.
    pub(crate) first_solid: Option<BodyId>,
    pub(crate) first_dynamic_solid: Option<BodyId>,
    /// Where space repeats: the greatest [`Row::repeating_width`](super::Row::repeating_width), and its body.
    pub(crate) widest: (f64, Option<BodyId>),
    /// There too, the greatest speed along each axis.
    pub(crate) fastest: DVec3,
}

impl Survey {
    const EMPTY: Self = Self {
        contact_substep: f64::INFINITY,
        first_solid: None,
        first_dynamic_solid: None,
        widest: (0.0, None),
        fastest: DVec3::ZERO,
    };

    pub(crate) fn of(
        tables: &Tables,
        settings: &Settings,
        materials: &Materials,
    ) -> Result<Self, StepError> {
        tables.0.iter().try_fold(Self::EMPTY, |all, table| {
            let chunks = (0..table.ids.len()).into_par_iter().step_by(CHUNK);
            let each = chunks.map(|first| {
                Self::of_rows(table, first..table.ids.len().min(first + CHUNK), settings, materials)
            });
            Ok(all.join(each.reduce(|| Ok(Self::EMPTY), |a, b| Ok(a?.join(b?)))?))
        })
    }

    fn of_rows(
        table: &Table,
        rows: Range<usize>,
        settings: &Settings,
        materials: &Materials,
    ) -> Result<Self, StepError> {
        let (field, mut survey, mut thinnest) =
            (settings.field(DVec3::ZERO), Self::EMPTY, f64::INFINITY);
        for index in rows {
            let (row, blame) = (table.row(index), |reason| StepError::InvalidBody {
                id: table.ids[index],
                reason,
            });
            row.check(materials).map_err(blame)?;
            if row.shape.as_solid().is_some() {
                let first_solid = Some(table.ids[index]);
                let first_dynamic_solid = first_solid.filter(|_| row.motion == Motion::Dynamic);
                survey = survey.join(Self { first_solid, first_dynamic_solid, ..Self::EMPTY });
            }
            if settings.periodic.repeats() && row.shape.surface().is_none() {
                let (widest, fastest) =
                    ((row.repeating_width(), Some(table.ids[index])), row.velocities().0.abs());
                survey = survey.join(Self { widest, fastest, ..Self::EMPTY });
            }
            if row.motion != Motion::Dynamic {
                continue;
            }
            thinnest = thinnest.min(row.thickness());
            if let Some(push) = table.pushes.get(index) {
                let acceleration =
                    check::bounded("force over mass", push.force / row.mass).map_err(blame)?;
                let substep = longest_substep(row.thickness(), (field + acceleration).length());
                survey.contact_substep = survey.contact_substep.min(substep);
            }
        }
        Ok(survey.join(Self {
            contact_substep: longest_substep(thinnest, field.length()),
            ..Self::EMPTY
        }))
    }

    #[inline]
    fn join(self, other: Self) -> Self {
        Self {
            contact_substep: self.contact_substep.min(other.contact_substep),
            first_solid: self.first_solid.into_iter().chain(other.first_solid).min(),
            first_dynamic_solid: self
                .first_dynamic_solid
                .into_iter()
                .chain(other.first_dynamic_solid)
                .min(),
            widest: if other.widest.0 > self.widest.0 { other.widest } else { self.widest },
            fastest: self.fastest.max(other.fastest),
        }
    }
}
