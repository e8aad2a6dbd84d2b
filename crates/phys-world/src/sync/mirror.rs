//! The engine's copy of a world's bodies. A body's handle in the store is the index of its entity.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hecs::{Entity, World};
use phys_contact::{Bodies, Collider, Materials};
use phys_tasks::prelude::*;

use super::{
    scan::{Pushes, Scan},
    survey::Survey,
    tables::{CHUNK, Member, Tables},
};
use crate::{BodyId, Settings, StepError};

/// An obstacle that stands in for one triangle of a deforming mesh.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facet {
    /// The mesh's place among the obstacles.
    pub(crate) obstacle: usize,
    pub(crate) part: usize,
    /// From the mesh's origin to its own.
    pub(crate) lever: glam::DVec3,
}

#[derive(Debug, Default)]
pub(crate) struct Mirror {
    pub(crate) store: Bodies,
    /// By handle. Only those of bodies and obstacles are sure to be up to date.
    pub(crate) entities: Vec<Entity>,
    /// The planes, containers and meshes, in order of id.
    pub(crate) obstacles: Vec<Member>,
    pub(crate) obstacle_ids: Vec<u32>,
    /// The solver numbers them after the obstacles.
    pub(crate) facets: Vec<Facet>,
    /// Counts the times that bodies have come or gone, or got another centre of mass.
    pub(crate) census: u64,
    scans: Vec<Scan>,
    /// Room for the id of each handle, plus one.
    present: Vec<AtomicU32>,
}

impl Mirror {
    /// Checks the bodies of `world`, and mends whatever the store has otherwise.
    pub(crate) fn update(
        &mut self,
        world: &World,
        tables: &Tables,
        pushes: &Pushes,
        settings: &Settings,
        materials: &Materials,
    ) -> Result<Survey, StepError> {
        self.store.set_periodic(settings.periodic);
        self.scan(world, tables, pushes, settings, materials)?;
        if !self.has_same_bodies() && self.store.remove_newcomers() {
            self.census += 1;
            self.scan(world, tables, pushes, settings, materials)?;
        }
        if self.known() < self.store.count() {
            self.remove_departed(tables);
        }
        self.list_obstacles(world, tables)?;
        self.insert_newcomers(world, tables)?;
        self.write_changes(tables, pushes);

        let mut survey = Survey::default();
        self.scans.iter().for_each(|scan| survey.join(&scan.survey));
        Ok(survey)
    }

    fn scan(
        &mut self,
        world: &World,
        tables: &Tables,
        pushes: &Pushes,
        settings: &Settings,
        materials: &Materials,
    ) -> Result<(), StepError> {
        self.scans.resize_with(tables.chunks().count(), Scan::default);
        for (scan, (table, rows)) in self.scans.iter_mut().zip(tables.chunks()) {
            (scan.table, scan.rows) = (table, rows);
        }
        let scans = self.scans.par_iter_mut().with_max_len(2);
        scans.with_min_len(if self.store.count() < CHUNK { usize::MAX } else { 1 }).for_each(
            |scan| {
                scan.run(&tables.0[scan.table], &self.store, pushes, settings, materials);
                // hecs reuses an index, and a body may have been spawned again with its old id.
                let is_gone = |&handle: &u32| {
                    self.entities
                        .get(handle as usize)
                        .is_some_and(|&entity| !world.contains(entity))
                };
                scan.has_new_entity =
                    tables.0[scan.table].handles[scan.rows.clone()].iter().any(is_gone);
            },
        );
        if self.scans.iter().any(|scan| scan.has_new_entity) {
            self.introduce_all(world);
            self.census += 1;
        }
        self.scans.iter_mut().find_map(|scan| scan.fault.take()).map_or(Ok(()), Err)
    }

    /// How many of the store's bodies the last scan found.
    fn known(&self) -> usize {
        self.scans.iter().map(|scan| scan.known).sum()
    }

    fn has_same_bodies(&self) -> bool {
        self.scans.iter().all(|scan| scan.absent.is_empty()) && self.known() == self.store.count()
    }

    fn remove_departed(&mut self, tables: &Tables) {
        self.census += 1;
        self.present.clear();
        self.present.resize_with(self.entities.len(), AtomicU32::default);
        self.scans.par_iter().for_each(|scan| {
            let table = &tables.0[scan.table];
            let note = |row: usize, mark: u32| {
                self.present
                    .get(table.handles[row] as usize)
                    .into_iter()
                    .for_each(|own| own.store(mark, Relaxed))
            };
            scan.rows.clone().for_each(|row| note(row, table.ids[row].0 + 1));
            scan.obstacles.iter().for_each(|&row| note(row as usize, 0));
        });
        self.store.retain(&|handle, id| self.present[handle as usize].load(Relaxed) == id + 1);
    }

    /// Tells of an entity that has just become a body, which saves a search for it.
    pub(crate) fn introduce(&mut self, entity: Entity) {
        let handle = entity.id() as usize;
        if self.entities.len() <= handle {
            self.entities.resize(handle + 1, Entity::DANGLING);
        }
        self.entities[handle] = entity;
    }

    fn introduce_all(&mut self, world: &World) {
        world.query::<Entity>().with::<&BodyId>().iter().for_each(|entity| self.introduce(entity));
    }

    /// hecs gives a row's entity without its generation.
    fn find_entity(&mut self, world: &World, handle: u32) -> Entity {
        if self.entities.len() <= handle as usize {
            self.introduce_all(world);
        }
        self.entities[handle as usize]
    }

    fn list_obstacles(&mut self, world: &World, tables: &Tables) -> Result<(), StepError> {
        self.obstacles.clear();
        for number in 0..self.scans.len() {
            for place in 0..self.scans[number].obstacles.len() {
                let (table, row) =
                    (self.scans[number].table, self.scans[number].obstacles[place] as usize);
                let entity = self.find_entity(world, tables.0[table].handles[row]);
                self.obstacles.push(Member { id: tables.0[table].ids[row], entity, table, row });
            }
        }
        self.obstacles.sort_unstable_by_key(|member| member.id);
        if !self.obstacles.iter().map(|member| member.id.0).eq(self.obstacle_ids.iter().copied()) {
            let ids: Vec<_> = self.obstacles.iter().map(|member| member.id.0).collect();
            self.check_new(&ids)?;
            self.obstacle_ids = ids;
        }
        Ok(())
    }

    /// Refuses any of the ascending `ids` that comes twice, or that the store has.
    fn check_new(&self, ids: &[u32]) -> Result<(), StepError> {
        let twin = ids.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        twin.or_else(|| self.store.find_any(ids))
            .map_or(Ok(()), |id| Err(StepError::DuplicateId(BodyId(id))))
    }

    fn insert_newcomers(&mut self, world: &World, tables: &Tables) -> Result<(), StepError> {
        let rows = self
            .scans
            .iter()
            .flat_map(|scan| scan.absent.iter().map(|&row| (&tables.0[scan.table], row as usize)));
        let mut newcomers: Vec<_> =
            rows.map(|(table, row)| (table.ids[row].0, table.handles[row])).collect();
        if newcomers.is_empty() {
            return Ok(());
        }
        newcomers.par_sort_unstable();
        let ids: Vec<_> = newcomers.iter().map(|newcomer| newcomer.0).collect();
        self.check_new(&ids)?;
        if let Some(&id) = self.obstacle_ids.iter().find(|id| ids.binary_search(id).is_ok()) {
            return Err(StepError::DuplicateId(BodyId(id)));
        }
        newcomers.iter().for_each(|&(_, handle)| _ = self.find_entity(world, handle));
        self.store.insert(newcomers.into_iter());
        self.census += 1;
        Ok(())
    }

    fn write_changes(&mut self, tables: &Tables, pushes: &Pushes) {
        let changes: usize =
            self.scans.iter().map(|scan| scan.edited.len() + scan.absent.len()).sum();
        if changes > 0 {
            let scans =
                self.scans.par_iter().with_min_len(if changes < CHUNK { usize::MAX } else { 1 });
            let has_recentred = self.store.edit(|editor| {
                scans.for_each(|scan| {
                    let table = &tables.0[scan.table];
                    for row in scan.edited.iter().chain(&scan.absent).map(|&row| row as usize) {
                        // The scan has made each of these already.
                        pushes
                            .def(table, row)
                            .iter()
                            .for_each(|def| editor.set(table.handles[row], def));
                    }
                });
            });
            self.census += u64::from(has_recentred);
        }
    }

    /// The id of `entity`, if it is a body of the store.
    #[inline]
    pub(crate) fn id_of(&self, entity: Entity) -> Option<u32> {
        self.store.id(entity.id()).filter(|_| self.entities[entity.id() as usize] == entity)
    }

    /// The facet that a solver has named, if it is one.
    #[inline]
    pub(crate) fn facet(&self, collider: Collider) -> Option<&Facet> {
        let Collider::Obstacle(index) = collider else { return None };
        self.facets.get(index.checked_sub(self.obstacles.len())?)
    }

    /// What a solver has named.
    #[inline]
    pub(crate) fn identify(&self, collider: Collider) -> Option<(BodyId, Entity)> {
        match collider {
            Collider::Body(handle) => {
                Some((BodyId(self.store.id(handle.try_into().ok()?)?), self.entities[handle]))
            }
            Collider::Obstacle(index) => {
                let index = self.facet(collider).map_or(index, |facet| facet.obstacle);
                self.obstacles.get(index).map(|member| (member.id, member.entity))
            }
            _ => None,
        }
    }

    /// What `pick` makes of each body of the store that it takes, in order of id.
    pub(crate) fn select<T: Send>(
        &self,
        tables: &Tables,
        pick: impl Fn(Member) -> Option<T> + Sync,
    ) -> Vec<T> {
        let picked = self.scans.par_iter().flat_map_iter(|scan| {
            let (table, own) = (scan.table, &tables.0[scan.table]);
            let rows = scan.rows.clone().filter(|&row| own.shapes[row].surface().is_none());
            let members = rows.map(move |row| Member {
                id: own.ids[row],
                entity: self.entities[own.handles[row] as usize],
                table,
                row,
            });
            members.filter_map(|member| Some((member.id, pick(member)?)))
        });
        let mut picked: Vec<_> = picked.collect();
        picked.par_sort_unstable_by_key(|one| one.0);
        picked.into_iter().map(|one| one.1).collect()
    }
}
