//! Bodies that come, go or change between steps.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use glam::{DQuat, DVec3};
use phys_collide::Periodic;
use phys_lanes::LANES;
use phys_tasks::prelude::*;
use smallvec::SmallVec;

use super::{
    block::{BLOCK, Block, Kind, NO_HANDLE, Resting, Tag, column},
    store::Bodies,
};
use crate::{Body, Filter, SolidRef, Wrench, scratch::lock};

/// All that the store knows of a body.
#[derive(Clone, Debug, Default)]
pub struct BodyDef<'a> {
    /// A number below `u32::MAX` that no other body has or had. Results depend on it, and never
    /// on the handle.
    pub id: u32,
    /// Its state, mass and surface. Its acceleration is not read.
    pub body: Body,
    /// For anything but a plain sphere. Without one, the body is the sphere around its shape.
    pub solid: Option<SolidRef<'a>>,
    /// For a sphere that something holds or pushes off its centre. Its orientation is then followed.
    pub orientation: Option<DQuat>,
    /// A steady force and torque. Only a body that has one, even of zero, is *pushed*, and so asked
    /// for its [`Forces`](crate::Forces).
    pub wrench: Option<Wrench>,
}

impl BodyDef<'_> {
    /// The radius of the largest sphere inside it.
    #[inline]
    pub fn thickness(&self) -> f64 {
        self.solid.as_ref().map_or(self.body.radius, |solid| solid.shape.inner_radius())
    }

    /// One over each principal moment of inertia. Zero unless it is dynamic.
    pub fn inverse_moments(&self) -> DVec3 {
        let sphere = SolidRef::sphere(self.body.radius, DQuat::IDENTITY);
        self.solid.as_ref().unwrap_or(&sphere).inertia.inverse_moments / self.body.mass
    }

    #[inline(always)]
    fn kind(&self) -> Kind {
        Kind::LIVE
            .with(Kind::DYNAMIC, self.body.is_dynamic())
            .with(Kind::SOLID, self.solid.is_some())
            .with(Kind::FILTERED, self.body.filter != Filter::default())
            .with(Kind::ORIENTED, self.solid.is_some() | self.orientation.is_some())
            .with(Kind::PUSHED, self.wrench.is_some() & self.body.is_dynamic())
    }
}

/// One body, where the store keeps it. Only what is asked of it is fetched.
#[derive(Clone, Copy)]
pub struct BodyRef<'a> {
    block: &'a Block,
    place: usize,
}

impl<'a> BodyRef<'a> {
    /// See [`BodyDef::id`].
    #[inline(always)]
    pub fn id(self) -> u32 {
        self.block.tags[self.place].id
    }

    /// Its state, mass and surface, with no acceleration.
    #[inline(always)]
    pub fn body(self) -> Body {
        self.block.body(self.place, DVec3::ZERO)
    }

    /// See [`BodyDef::solid`].
    #[inline(always)]
    pub fn solid(self) -> Option<SolidRef<'a>> {
        self.block.kinds[self.place].is(Kind::SOLID).then(|| self.block.solid(self.place))
    }

    /// `None` unless it is followed.
    #[inline(always)]
    pub fn orientation(self) -> Option<DQuat> {
        self.block.rotation(self.place).map(|rotation| rotation.orientation)
    }

    /// See [`BodyDef::wrench`].
    #[inline(always)]
    pub fn wrench(self) -> Option<Wrench> {
        self.block.kinds[self.place].is(Kind::PUSHED).then(|| self.block.wrench(self.place))
    }
}

impl Bodies {
    /// The body of `handle`, for a quick look.
    #[inline(always)]
    pub fn view(&self, handle: u32) -> Option<BodyRef<'_>> {
        let (block, place) = self.locate(self.slot(handle)?);
        Some(BodyRef { block, place })
    }

    /// Sets where space repeats. Call it before comparing, since bodies are kept within the cell.
    pub fn set_periodic(&mut self, periodic: Periodic) {
        if std::mem::replace(&mut self.periodic, periodic) != periodic {
            self.blocks.par_iter_mut().for_each(|block| block.wrap(&periodic));
            self.edits += 1;
        }
    }

    /// The body of `handle`, as it stands.
    pub fn get(&self, handle: u32) -> Option<BodyDef<'_>> {
        self.slot(handle).map(|slot| self.def(slot))
    }

    /// Up to about `count` bodies, spread evenly through the store.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = BodyDef<'_>> {
        let slots = (0..self.len as u32).step_by(self.len.div_ceil(count.max(1)).max(1));
        slots.filter(|&slot| self.kind(slot).is(Kind::LIVE)).map(|slot| self.def(slot))
    }

    fn def(&self, slot: u32) -> BodyDef<'_> {
        let (block, place) = self.locate(slot);
        let kind = block.kinds[place];
        BodyDef {
            id: block.tags[place].id,
            body: self.body(slot),
            solid: kind.is(Kind::SOLID).then(|| block.solid(place)),
            orientation: block.rotation(place).map(|rotation| rotation.orientation),
            wrench: kind.is(Kind::PUSHED).then(|| block.wrench(place)),
        }
    }

    /// Removes each body for whose handle and id `keep` is false. Until the next step, a body that
    /// is inserted with the same id takes over its contacts.
    pub fn retain(&mut self, keep: &(dyn Fn(u32, u32) -> bool + Sync)) {
        let gone = Mutex::new(&mut self.reserved);
        let blocks = self.blocks.par_iter_mut().enumerate().with_min_len(8);
        let removed = blocks.map(|(number, block)| {
            let is_gone = |&place: &usize| !keep(block.tags[place].handle, block.tags[place].id);
            let places: SmallVec<[_; 16]> = block.places().filter(is_gone).collect();
            for &place in &places {
                block.vacate(place);
                lock(&gone).push((block.tags[place].id, (number * BLOCK + place) as u32));
            }
            places.len()
        });
        let removed: usize = removed.sum();
        self.count -= removed;
        self.is_shuffled |= removed > 0;
        self.reserved.par_sort_unstable();
    }

    /// Removes the bodies that were inserted after the last step, and tells whether there were any.
    ///
    /// Inserted again with the other newcomers, they get slots that do not depend on when they came.
    pub fn remove_newcomers(&mut self) -> bool {
        let (stepped, len) = (self.stepped, self.len);
        for slot in stepped..len {
            let block = &mut self.blocks[slot / BLOCK];
            self.count -= usize::from(block.tags[slot % BLOCK].handle != NO_HANDLE);
            block.vacate(slot % BLOCK);
        }
        self.reserved.retain(|&(_, slot)| (slot as usize) < stepped);
        self.set_len(stepped);
        len > stepped
    }

    /// One of the ascending `ids` that a body already has.
    pub fn find_any(&self, ids: &[u32]) -> Option<u32> {
        if self.highest_id < ids.first().copied() || ids.is_empty() {
            return None;
        }
        let in_block = |block: &Block| {
            let own = block.places().map(|place| block.tags[place].id);
            own.filter(|id| ids.binary_search(id).is_ok()).min()
        };
        self.blocks.par_iter().filter_map(in_block).min()
    }

    /// Gives a slot to each `(id, handle)`, in ascending order of id. Each id and each handle must be
    /// one that no body has, and each body must then be [set](Editor::set).
    pub fn insert(&mut self, newcomers: impl ExactSizeIterator<Item = (u32, u32)>) {
        let mut reclaimed = vec![false; self.reserved.len()];
        self.count += newcomers.len();
        self.blocks.reserve(self.count.div_ceil(BLOCK).saturating_sub(self.blocks.len()));
        for (id, handle) in newcomers {
            let slot = match self.reserved.binary_search_by_key(&id, |entry| entry.0) {
                Ok(entry) => {
                    reclaimed[entry] = true;
                    self.revision += 1;
                    self.reserved[entry].1 as usize
                }
                Err(_) => {
                    let slot = self.len;
                    self.set_len(slot + 1);
                    self.is_shuffled |= Some(id) < self.highest_id;
                    self.blocks[slot / BLOCK].resting[slot % BLOCK] = Resting::Free;
                    slot
                }
            };
            self.highest_id = self.highest_id.max(Some(id));
            if self.slots.len() <= handle as usize {
                self.slots.resize_with(handle as usize + 1, AtomicU32::default);
            }
            self.slots[handle as usize] = AtomicU32::new(slot as u32);
            self.blocks[slot / BLOCK].tags[slot % BLOCK] = Tag { id, handle, ..Tag::default() };
        }
        let mut reclaimed = reclaimed.into_iter();
        self.reserved.retain(|_| reclaimed.next() == Some(false));
    }

    pub(super) fn set_len(&mut self, len: usize) {
        self.len = len;
        self.blocks.resize_with(len.div_ceil(BLOCK), Block::default);
        if let Some(last) = self.blocks.last_mut() {
            last.len = (len - 1) % BLOCK + 1;
        }
    }

    /// Lets `work` replace bodies, from any number of threads. Tells whether any now has another [centre](Self::centre).
    pub fn edit(&mut self, work: impl FnOnce(&Editor)) -> bool {
        let editor = Editor {
            blocks: self.blocks.iter_mut().map(Mutex::new).collect(),
            slots: &self.slots,
            periodic: self.periodic,
            revisions: AtomicU64::new(0),
            has_recentred: AtomicBool::new(false),
        };
        work(&editor);
        self.edits += 1;
        self.revision += editor.revisions.load(Relaxed);
        editor.has_recentred.load(Relaxed)
    }
}

/// Replaces bodies in a [`Bodies`].
#[derive(Debug)]
pub struct Editor<'a> {
    blocks: SmallVec<[Mutex<&'a mut Block>; 64]>,
    slots: &'a [AtomicU32],
    periodic: Periodic,
    revisions: AtomicU64,
    has_recentred: AtomicBool,
}

impl Editor<'_> {
    /// Replaces the body of `handle`. It does nothing unless that has the id of `def`.
    pub fn set(&self, handle: u32, def: &BodyDef) {
        let slot =
            self.slots.get(handle as usize).map_or(usize::MAX, |slot| slot.load(Relaxed) as usize);
        let Some(block) = self.blocks.get(slot / BLOCK) else { return };
        let (block, place) = (&mut **lock(block), slot % BLOCK);
        let (old, kind, body) = (block.tags[place], block.kinds[place], &def.body);
        if (old.id, old.handle) != (def.id, handle) {
            return;
        }
        if kind.is(Kind::LIVE) && !(kind.pairs_as(def.kind()) && block.filter(place) == body.filter)
        {
            self.revisions.fetch_add(1, Relaxed);
        }
        let solid = def.solid.as_ref();
        if block.solid(place).centre() != solid.map_or(DVec3::ZERO, SolidRef::centre) {
            self.has_recentred.store(true, Relaxed);
        }
        block.tags[place].material = body.material;
        if body.filter != block.filter(place) {
            column(&mut block.filters)[place] = body.filter;
        }
        block.kinds[place] = def.kind();
        block.is_edited = true;
        block.set_motion(place, &Body { position: self.periodic.wrap(body.position), ..*body });
        let octet = &mut block.octets[place / LANES];
        octet.mass[place % LANES] = body.mass;
        octet.radius[place % LANES] = solid.map_or(body.radius, SolidRef::reach);
        if let Some(solid) = solid {
            let (shape, inertia) = &mut column(&mut block.shapes)[place];
            if !shape.is_clone_of(&solid.shape) {
                shape.clone_from(&solid.shape);
            }
            *inertia = solid.inertia;
        }
        if let Some(orientation) = solid.map(|solid| solid.orientation).or(def.orientation) {
            column(&mut block.rotations)[place].orientation = orientation;
        }
        let wrench = def.wrench.unwrap_or_default();
        if wrench != block.wrench(place) {
            column(&mut block.wrenches)[place] = wrench;
        }
    }
}
