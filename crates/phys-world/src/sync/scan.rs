//! The comparing pass: checks each body's components, and finds those that the store lacks or has otherwise.

use std::ops::Range;

use phys_contact::{Bodies, BodyDef, Comparison, Materials, Wrench};
use phys_core::InvalidValue;

use super::{survey::Survey, tables::Table};
use crate::{BodyId, Motion, Settings, StepError};

/// How many rows ahead of their use the store's records are fetched.
const AHEAD: usize = 8;

/// What pushes or turns bodies, beside their own components.
#[derive(Clone, Copy)]
pub(crate) struct Pushes<'a> {
    /// Whether a user's force acts on every dynamic body.
    pub(crate) on_all: bool,
    /// What deformables do to some, in order of id.
    pub(crate) steady: &'a [(BodyId, Wrench)],
    /// By handle: whether a spring or a rod holds the body off its centre.
    pub(crate) turned: [&'a [bool]; 2],
}

impl Pushes<'_> {
    /// The body in a row, as the store takes it.
    #[inline(always)]
    pub(super) fn def(&self, table: &Table, index: usize) -> Result<BodyDef, InvalidValue> {
        let (row, id, handle) = (table.row(index), table.ids[index], table.handles[index] as usize);
        let mut wrench = table.pushes.get(index).copied().or(self.on_all.then(Wrench::default));
        if let Ok(place) = self.steady.binary_search_by_key(&id, |push| push.0) {
            *wrench.get_or_insert_default() += self.steady[place].1;
        }
        let wrench = wrench.filter(|_| row.motion == Motion::Dynamic);
        let solid = row.solid();
        let is_turned =
            wrench.is_some() || self.turned.iter().any(|turned| turned.get(handle) == Some(&true));
        let orientation = (is_turned && solid.is_none()).then(|| row.unit_orientation());
        Ok(BodyDef { id: id.0, body: row.body()?, solid, orientation, wrench })
    }
}

/// What the pass has found in a run of rows.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub(super) table: usize,
    pub(super) rows: Range<usize>,
    pub(super) survey: Survey,
    /// How many of the rows are bodies that the store has.
    pub(super) known: usize,
    pub(super) edited: Vec<u32>,
    pub(super) absent: Vec<u32>,
    /// The planes, containers and meshes.
    pub(super) obstacles: Vec<u32>,
    pub(super) fault: Option<StepError>,
}

impl Scan {
    pub(super) fn run(
        &mut self,
        table: &Table,
        store: &Bodies,
        pushes: &Pushes,
        settings: &Settings,
        materials: &Materials,
    ) {
        self.edited.clear();
        self.absent.clear();
        self.obstacles.clear();
        let mut survey = Survey::default();
        let mut look = |index: usize| {
            table.handles.get(index + AHEAD).into_iter().for_each(|&later| store.prefetch(later));
            let row = table.row(index);
            row.check(materials)?;
            if row.shape.surface().is_some() {
                self.obstacles.push(index as u32);
                return Ok(());
            }
            survey.add(table.ids[index], &row, table.pushes.get(index), settings)?;
            match store.compare(table.handles[index], &pushes.def(table, index)?) {
                Comparison::Same => {}
                Comparison::Edited => self.edited.push(index as u32),
                Comparison::Absent => self.absent.push(index as u32),
            }
            Ok(())
        };
        let blame = |index: usize, reason| StepError::InvalidBody { id: table.ids[index], reason };
        self.fault = self
            .rows
            .clone()
            .try_for_each(|index| look(index).map_err(|reason| blame(index, reason)))
            .err();
        self.known = self.rows.len() - self.absent.len() - self.obstacles.len();
        self.survey = survey;
    }
}
