//! The comparing pass: checks each body's components, and finds those that the store lacks or has otherwise.

use std::ops::Range;

use glam::DVec3;
use phys_contact::{Bodies, BodyDef, BodyRef, Materials, Wrench};
use phys_core::InvalidValue;

use super::{survey::Survey, tables::Table};
use crate::{Motion, Settings, StepError};

/// How many rows ahead of their use the store's records are fetched.
const AHEAD: usize = 20;

/// Room for newcomers past this is given back, since at first every row is one.
const KEPT: usize = 128;

/// What pushes or turns bodies, beside their own components.
#[derive(Clone, Copy)]
pub(crate) struct Pushes<'a> {
    /// Whether a user's force acts on every dynamic body.
    pub(crate) on_all: bool,
    /// By handle: whether a spring, a rod or a deformable holds the body off its centre.
    pub(crate) turned: [&'a [bool]; 3],
}

impl Pushes<'_> {
    /// The steady push on the body in a row, and whether its orientation must be followed.
    #[inline(always)]
    fn on(&self, table: &Table, index: usize) -> (Option<Wrench>, bool) {
        let wrench = table.pushes.get(index).copied().or(self.on_all.then(Wrench::default));
        let wrench = wrench.filter(|_| table.motions[index] == Motion::Dynamic);
        let is_held = |turned: &[bool]| turned.get(table.handles[index] as usize) == Some(&true);
        (wrench, wrench.is_some() || self.turned.into_iter().any(is_held))
    }

    /// The body in a row, as the store takes it.
    pub(super) fn def<'a>(
        &self,
        table: &Table<'a>,
        index: usize,
    ) -> Result<BodyDef<'a>, InvalidValue> {
        let (row, (wrench, is_turned)) = (table.row(index), self.on(table, index));
        let solid = row.solid();
        let orientation = (is_turned && solid.is_none()).then(|| row.unit_orientation());
        Ok(BodyDef { id: table.ids[index].0, body: row.body()?, solid, orientation, wrench })
    }

    /// Whether a row has just what the last step left in the store, as nearly all do. It then
    /// needs few checks.
    #[inline(always)]
    fn is_as_stored(&self, table: &Table, index: usize, stored: BodyRef) -> bool {
        let (row, body, (wrench, is_turned)) =
            (table.row(index), stored.body(), self.on(table, index));
        let ((velocity, spin), solid) = (row.velocities(), row.solid());
        let changes = differing_bits(body.position, row.centre())
            | differing_bits(body.velocity, velocity)
            | differing_bits(body.spin, spin);
        (changes == 0)
            & (stored.id() == table.ids[index].0)
            & (body.mass() == row.solver_mass())
            & (body.material == row.material)
            & (body.filter == row.filter)
            && match (stored.solid(), &solid) {
                (Some(stored), Some(own)) => stored.is_like(own),
                (None, None) => row.shape.sphere_radius() == Some(body.radius()),
                _ => false,
            }
            && stored.orientation() == (is_turned || solid.is_some()).then_some(row.orientation)
            && stored.wrench() == wrench
    }
}

#[inline(always)]
fn differing_bits(a: DVec3, b: DVec3) -> u64 {
    let bits = |axis: usize| a[axis].to_bits() ^ b[axis].to_bits();
    bits(0) | bits(1) | bits(2)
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
    /// Whether any of them is on another entity than the mirror has for it.
    pub(super) has_new_entity: bool,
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
        self.absent.shrink_to(KEPT);
        self.obstacles.clear();
        self.survey = Survey::default();
        self.fault = None;
        for index in self.rows.clone() {
            table.handles.get(index + AHEAD).into_iter().for_each(|&later| store.prefetch(later));
            let (row, id) = (table.row(index), table.ids[index]);
            let is_same = match store.view(table.handles[index]) {
                Some(stored) => {
                    pushes.is_as_stored(table, index, stored) && row.is_rest_valid(materials)
                }
                None => false,
            };
            if !is_same && let Err(reason) = self.look(table, index, store, pushes, materials) {
                return self.fault = Some(StepError::InvalidBody { id, reason });
            }
            if row.shape.surface().is_none()
                && let Err(reason) = self.survey.add(id, &row, table.pushes.get(index), settings)
            {
                return self.fault = Some(StepError::InvalidBody { id, reason });
            }
        }
        self.known = self.rows.len() - self.absent.len() - self.obstacles.len();
    }

    /// Checks a row in full, and lists it.
    #[inline(never)]
    fn look(
        &mut self,
        table: &Table,
        index: usize,
        store: &Bodies,
        pushes: &Pushes,
        materials: &Materials,
    ) -> Result<(), InvalidValue> {
        table.row(index).check(materials)?;
        if table.shapes[index].surface().is_some() {
            self.obstacles.push(index as u32);
            return Ok(());
        }
        let is_known = store.id(table.handles[index]) == Some(pushes.def(table, index)?.id);
        let list = if is_known { &mut self.edited } else { &mut self.absent };
        list.push(index as u32);
        Ok(())
    }
}
