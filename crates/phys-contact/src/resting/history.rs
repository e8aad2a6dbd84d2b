//! The loads of the last leg, found again after the bodies have changed slots.
//!
//! Everything here is filed under the old slots.

use phys_collide::Block;
use phys_lanes::{LANES, Vector};
use rayon::prelude::*;

use super::{Pair, law::Load, narrow::fit, tile::Tile};
use crate::crowd::Crowd;

const CHUNK: usize = 4096;

/// Where a body's loads are filed.
#[derive(Clone, Copy, Debug)]
struct Address(u32);

impl Address {
    const HELD: u32 = 1 << 31;
    /// A body that bore no load has nothing on file.
    const NOWHERE: Self = Self(0);

    #[inline]
    fn slot(self) -> Option<u32> {
        (self.0 & Self::HELD != 0).then_some(self.0 & !Self::HELD)
    }
}

/// The loads of one tile.
#[derive(Debug, Default)]
struct Shelf {
    first_slot: u32,
    /// For each slot, where its pairs start; then their count.
    starts: Vec<u32>,
    /// Padded, so that any pair can start a full row.
    partners: Vec<u32>,
    loads: Vec<Load<f32>>,
    touches: Vec<(u32, Vector<f32>, Load<f32>)>,
}

#[derive(Debug, Default)]
pub(super) struct History {
    by_index: Vec<Address>,
    /// By slot of the leg that is looking.
    by_slot: Vec<Address>,
    shelves: Vec<Shelf>,
    shelf_of_block: Vec<u32>,
    /// The loads of the overflow, sorted, and whether each block has any.
    spilled: Vec<(Pair, Load<f32>)>,
    block_spilled: Vec<bool>,
    /// The substep that the loads belong to, and the looking leg's substep over that.
    h: f64,
    scale: f32,
}

impl History {
    pub(super) fn record(
        &mut self,
        tiles: &[Tile],
        overflow: &Tile,
        crowd: &Crowd,
        order: &[u32],
        h: f64,
    ) {
        self.h = h;
        self.shelves.resize_with(tiles.len(), Shelf::default);
        self.shelves.par_iter_mut().zip(tiles).for_each(|(shelf, tile)| shelf.stock(tile));
        self.shelf_of_block.clear();
        self.shelf_of_block
            .extend((0..).zip(tiles).flat_map(|(shelf, tile)| tile.blocks().map(move |_| shelf)));

        self.spilled.clear();
        let loaded = overflow.lanes().filter(|(batch, lane)| batch.is_loaded(*lane));
        self.spilled.extend(loaded.map(|(batch, lane)| (batch.pair(lane), batch.load(lane))));
        self.spilled.par_sort_unstable_by_key(|&(pair, _)| pair);
        self.block_spilled.clear();
        self.block_spilled.resize(self.shelf_of_block.len(), false);
        for ([first, _], _) in &self.spilled {
            self.block_spilled[*first as usize / Block::SLOTS] = true;
        }

        self.by_slot.resize(order.len(), Address::NOWHERE);
        let records =
            (&mut self.by_slot, &crowd.proxies).into_par_iter().enumerate().with_min_len(CHUNK);
        records.for_each(|(slot, (address, proxy))| {
            let loaded = proxy.angular.scalar() > 0.0;
            *address = if loaded { Address(slot as u32 | Address::HELD) } else { Address::NOWHERE };
        });
        let indices = (0..order.len()).into_par_iter().with_min_len(CHUNK);
        indices.map(|index| self.by_slot[crowd.slot(index)]).collect_into_vec(&mut self.by_index);
    }

    pub(super) fn renumber(&mut self, previous: impl Iterator<Item = Option<usize>>) {
        self.by_index = previous
            .map(|index| index.map_or(Address::NOWHERE, |index| self.address(index)))
            .collect();
    }

    /// Readies the lookups for a leg with these slots and this substep.
    pub(super) fn look_from(&mut self, order: &[u32], h: f64) {
        let mut by_slot = std::mem::take(&mut self.by_slot);
        order
            .par_iter()
            .with_min_len(CHUNK)
            .map(|&index| self.address(index as usize))
            .collect_into_vec(&mut by_slot);
        self.by_slot = by_slot;
        // A load from a shorter substep may hold a blow, which must not be scaled up.
        self.scale = (h / self.h).min(1.0) as f32;
    }

    #[inline]
    fn address(&self, index: usize) -> Address {
        self.by_index.get(index).copied().unwrap_or(Address::NOWHERE)
    }

    #[inline]
    pub(super) fn was_held(&self, index: usize) -> bool {
        self.address(index).slot().is_some()
    }

    /// The load that was on `b` from `a`.
    #[inline]
    pub(super) fn pair(&self, a: usize, b: usize) -> Load<f32> {
        let (Some(a), Some(b)) = (self.by_slot[a].slot(), self.by_slot[b].slot()) else {
            return Load::default();
        };
        let pair = [a.min(b), a.max(b)];
        let block = pair[0] as usize / Block::SLOTS;
        let mut load = self.shelves[self.shelf_of_block[block] as usize].find(pair);
        if self.block_spilled[block] && load.normal == 0.0 {
            let found = self.spilled.binary_search_by_key(&pair, |&(pair, _)| pair);
            load = found.map_or(load, |place| self.spilled[place].1);
        }
        let friction_scale = if a < b { self.scale } else { -self.scale };
        Load { normal: load.normal * self.scale, friction: load.friction * friction_scale }
    }

    /// Calls `found` with the normal and load of each obstacle contact that `slot` had.
    pub(super) fn for_each_touch(
        &self,
        slot: usize,
        mut found: impl FnMut(Vector<f32>, Load<f32>),
    ) {
        let Some(slot) = self.by_slot[slot].slot() else { return };
        let touches =
            &self.shelves[self.shelf_of_block[slot as usize / Block::SLOTS] as usize].touches;
        let from_first = &touches[touches.partition_point(|touch| touch.0 < slot)..];
        for &(_, normal, load) in from_first.iter().take_while(|touch| touch.0 == slot) {
            found(
                normal,
                Load { normal: load.normal * self.scale, friction: load.friction * self.scale },
            );
        }
    }
}

impl Shelf {
    /// A counting sort by first slot. Idle lanes go to a spare place, which needs no branch.
    fn stock(&mut self, tile: &Tile) {
        self.first_slot = tile.slots.start as u32;
        self.starts.clear();
        self.starts.resize(tile.slots.len() + 1, 0);
        tile.lanes().for_each(|(batch, lane)| {
            self.starts[batch.pair(lane)[0] as usize] += u32::from(batch.is_loaded(lane))
        });
        let mut count = 0;
        for start in &mut self.starts {
            count += *start;
            *start = count;
        }
        let spare = count as usize;
        fit(&mut self.partners, spare + LANES, 0);
        fit(&mut self.loads, spare + 1, Load::default());
        tile.lanes().for_each(|(batch, lane)| {
            let ([first, second], loaded) = (batch.pair(lane), batch.is_loaded(lane));
            let start = &mut self.starts[first as usize];
            *start -= u32::from(loaded);
            let place = std::hint::select_unpredictable(loaded, *start as usize, spare);
            (self.partners[place], self.loads[place]) =
                (self.first_slot + second, batch.load(lane));
        });
        self.loads[spare] = Load::default();

        self.touches.clear();
        let loaded = tile.touches.current().iter().filter(|touch| touch.load.normal > 0.0);
        self.touches.extend(loaded.map(|touch| (touch.slot, touch.normal, touch.load)));
    }

    #[inline]
    fn find(&self, [first, second]: Pair) -> Load<f32> {
        let owner = (first - self.first_slot) as usize;
        let (start, end) = (self.starts[owner] as usize, self.starts[owner + 1] as usize);
        let spare = self.loads.len() - 1;
        let place = if end - start > LANES {
            self.partners[start..end]
                .iter()
                .position(|&partner| partner == second)
                .map_or(end, |place| start + place)
        } else {
            start + phys_lanes::position(&self.partners[start..start + LANES], second)
        };
        self.loads[std::hint::select_unpredictable(place < end, place, spare)]
    }
}
