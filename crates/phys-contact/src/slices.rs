//! The solvers' way in for a caller who has plain slices: it keeps a store in step with them.

use glam::{DQuat, DVec3};
use phys_collide::SolidShape;
use phys_core::InvalidValue;
use phys_tasks::prelude::*;

use crate::{
    Body, Outcome, Rod, Scenery, Solid, SolidRef, Wrench,
    bodies::{Bodies, BodyDef},
    forces::{Field, Forces},
    step::Step,
};

const CHUNK: usize = 1024;

/// A slice of bodies in flight under gravity, and any forces of your own.
#[derive(Clone, Copy)]
pub struct UniformField<'a> {
    bodies: &'a [Body],
    solids: &'a [Option<Solid>],
    shapes: &'a [Option<Solid<SolidShape>>],
    ids: &'a [u32],
    gravity: DVec3,
    forces: Option<&'a dyn Forces>,
}

impl<'a> UniformField<'a> {
    /// Each dynamic body accelerates at `gravity`.
    pub fn new(bodies: &'a [Body], gravity: DVec3) -> Self {
        Self { bodies, solids: &[], shapes: &[], ids: &[], gravity, forces: None }
    }

    /// Adds the shapes of the boxes, capsules and cylinders, by the index of their bodies.
    #[must_use]
    pub fn with_solids(self, solids: &'a [Option<Solid>]) -> Self {
        Self { solids, ..self }
    }

    /// [`Self::with_solids`], for shapes of any kind. A body that is in both takes this one.
    #[must_use]
    pub fn with_shapes(self, shapes: &'a [Option<Solid<SolidShape>>]) -> Self {
        Self { shapes, ..self }
    }

    fn solid(&self, index: usize) -> Option<SolidRef<'a>> {
        let primitive = || self.solids.get(index)?.filter(|_| self.bodies[index].is_solid);
        match self.shapes.get(index) {
            Some(Some(solid)) => Some(solid.lent()),
            _ => primitive().map(|solid| solid.lent()),
        }
    }

    /// Gives each body a number that stays with it as others come and go, and that grows with the
    /// index. Contacts are then remembered by those numbers.
    #[must_use]
    pub fn with_ids(self, ids: &'a [u32]) -> Self {
        Self { ids, ..self }
    }

    /// Adds forces, which are asked for every dynamic body.
    #[must_use]
    pub fn with_forces(self, forces: &'a dyn Forces) -> Self {
        Self { forces: Some(forces), ..self }
    }

    pub(crate) fn step<'b>(&self, scenery: &'b Scenery, dt: f64, substeps: u32) -> Step<'b>
    where
        'a: 'b,
    {
        let field = Field { gravity: self.gravity, ..Field::default() };
        Step { dt, substeps, scenery, obstacle_ids: &[], field, forces: self.forces.unwrap_or(&()) }
    }
}

impl std::fmt::Debug for UniformField<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("UniformField");
        fields.field("bodies", &self.bodies).field("gravity", &self.gravity).finish_non_exhaustive()
    }
}

/// A store whose handles are the indices of a slice.
#[derive(Debug, Default)]
pub(crate) struct Slices {
    pub(crate) store: Bodies,
    /// The id of each index, as the store has it and as the next step will.
    ids: Vec<u32>,
    next_ids: Vec<u32>,
    /// No index has had this id or a higher one.
    unused: u32,
    /// By index. A later look at other bodies leaves them as they are.
    outcomes: Vec<Outcome>,
}

impl Slices {
    pub(crate) fn renumber(&mut self, previous: impl Iterator<Item = Option<usize>>) {
        let mut free: Vec<_> = self.next_ids.iter().copied().map(Some).collect();
        let kept: Vec<_> = previous.map(|index| free.get_mut(index?)?.take()).collect();
        self.next_ids = kept.into_iter().map(|id| id.unwrap_or_else(|| self.new_id())).collect();
    }

    fn new_id(&mut self) -> u32 {
        self.unused = self.unused.wrapping_add(1);
        self.unused.wrapping_sub(1)
    }

    /// [`Self::load`], for a look that changes no later step.
    pub(crate) fn look(
        &mut self,
        field: &UniformField,
        scenery: &Scenery,
    ) -> Result<Bodies, InvalidValue> {
        let ids = (self.next_ids.clone(), self.unused);
        let store = self.load(field, scenery);
        (self.next_ids, self.unused) = ids;
        store
    }

    /// Lends the store, with the bodies of `field` in it.
    pub(crate) fn load(
        &mut self,
        field: &UniformField,
        scenery: &Scenery,
    ) -> Result<Bodies, InvalidValue> {
        let count = field.bodies.len();
        if field.ids.is_empty() {
            self.next_ids.truncate(count);
            while self.next_ids.len() < count {
                let id = self.new_id();
                self.next_ids.push(id);
            }
        } else if field.ids.len() == count && field.ids.is_sorted_by(|a, b| a < b) {
            field.ids.clone_into(&mut self.next_ids);
            self.unused = self.unused.max(field.ids[count - 1].saturating_add(1));
        } else {
            return Err(InvalidValue::new(
                "ids",
                "one for each body, in ascending order",
                field.ids.len(),
            ));
        }

        let mut store = std::mem::take(&mut self.store);
        store.set_periodic(scenery.periodic);
        if self.ids != self.next_ids || store.count() != count {
            self.ids.clone_from(&self.next_ids);
            store.remove_newcomers();
            store.retain(&|handle, id| self.ids.get(handle as usize) == Some(&id));
            let all = self.ids.iter().copied().zip(0..);
            let mut newcomers: Vec<_> =
                all.filter(|&(_, handle)| store.slot(handle).is_none()).collect();
            newcomers.sort_unstable();
            store.insert(newcomers.into_iter());
        }
        let mut turned: Vec<_> = scenery.rods.iter().flat_map(Rod::turned_bodies).collect();
        turned.sort_unstable();
        store.edit(|editor| {
            field.bodies.par_iter().enumerate().with_min_len(CHUNK).for_each(|(index, &body)| {
                let is_pushed = field.forces.is_some() && body.is_dynamic();
                let def = BodyDef {
                    id: self.ids[index],
                    body,
                    solid: field.solid(index),
                    orientation: turned.binary_search(&index).is_ok().then_some(DQuat::IDENTITY),
                    wrench: is_pushed.then(Wrench::default),
                };
                editor.set(index as u32, &def);
            });
        });
        Ok(store)
    }

    pub(crate) fn keep_outcomes(&mut self, store: &Bodies) {
        let handles = (0..store.count() as u32).into_par_iter().with_min_len(CHUNK);
        handles
            .map(|handle| store.outcome(handle).unwrap_or_default())
            .collect_into_vec(&mut self.outcomes);
    }

    pub(crate) fn outcome(&self, index: usize) -> Option<Outcome> {
        self.outcomes.get(index).copied()
    }
}
