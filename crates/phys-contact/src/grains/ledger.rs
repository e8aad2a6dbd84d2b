//! The springs of the contacts, filed by the grains' ids while the tiles are made anew.

use glam::Vec3;
use phys_lanes::LANES;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    rows::Rows3,
    tile::{SLOTS, Tile},
};

/// A grain's drawn springs with another: the slip, and the roll.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Bond {
    /// Its id.
    pub(super) partner: u32,
    pub(super) strain: [Vec3; 2],
}

/// The same with a wall.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct WallBond {
    pub(super) normal: Vec3,
    pub(super) strain: [Vec3; 2],
}

/// Lists of items, end to end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lists<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Lists<T> {
    pub(super) fn clear(&mut self) {
        self.items.clear();
        self.ends.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.ends.push(self.items.len() as u32);
    }

    /// Empty if there is no such list.
    #[inline]
    pub(super) fn get(&self, list: usize) -> &[T] {
        let start = list
            .checked_sub(1)
            .and_then(|before| self.ends.get(before))
            .copied()
            .unwrap_or_default();
        self.ends
            .get(list)
            .and_then(|&end| self.items.get(start as usize..end as usize))
            .unwrap_or_default()
    }
}

/// The springs of some grains. Each grain's bonds are in order of partner.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Page {
    bonds: Lists<Bond>,
    walls: Lists<WallBond>,
}

impl Page {
    /// `ids` is by slot.
    fn copy(&mut self, tile: &Tile, ids: &[u32]) {
        let lane_of =
            |rows: &Rows3, lane: usize| Vec3::new(rows[0][lane], rows[1][lane], rows[2][lane]);
        let (mut rows, mut touches) = (0..0, &tile.touches.current[..]);
        self.bonds.clear();
        self.walls.clear();
        for place in 0..tile.indices.len() {
            let lane = place % LANES;
            if lane == 0 {
                rows = rows.end..rows.end + tile.octets[place / LANES].rows as usize;
            }
            self.bonds.push(rows.clone().filter_map(|row| {
                let strain = [
                    lane_of(&tile.rows[row].slip, lane),
                    tile.rolls.get(row).map_or(Vec3::ZERO, |roll| lane_of(roll, lane)),
                ];
                (strain != [Vec3::ZERO; 2])
                    .then(|| Bond { partner: ids[tile.rows[row].partners[lane] as usize], strain })
            }));
            let own;
            (own, touches) = touches.split_at(
                touches.iter().take_while(|touch| usize::from(touch.place) == place).count(),
            );
            self.walls.push(own.iter().map(|touch| WallBond {
                normal: touch.normal.vector(),
                strain: [touch.slip.vector(), touch.roll.vector()],
            }));
        }
    }

    #[inline]
    fn get(&self, place: usize) -> Springs<'_> {
        (self.bonds.get(place), self.walls.get(place))
    }
}

/// One grain's.
pub(super) type Springs<'a> = (&'a [Bond], &'a [WallBond]);

/// What a [`GrainSolver`](super::GrainSolver) carries from one step to the next, as plain data.
/// Its layout may change in any release.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GrainPast {
    /// The last substep.
    pub(super) h: f64,
    /// Ascending, and one for each list of the page.
    ids: Vec<u32>,
    page: Page,
}

impl GrainPast {
    /// Adds a grain whose id is above all before it.
    pub(super) fn add(&mut self, id: u32, (bonds, walls): Springs) {
        if !bonds.is_empty() || !walls.is_empty() {
            self.ids.push(id);
            self.page.bonds.push(bonds.iter().copied());
            self.page.walls.push(walls.iter().copied());
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, Springs<'_>)> {
        self.ids.iter().enumerate().map(|(place, &id)| (id, self.page.get(place)))
    }
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// One for each tile that there was.
    pages: Vec<Page>,
    /// Each grain's id and its slot then, in order.
    directory: Vec<(u32, u32)>,
    /// The springs of grains that no tile has had yet.
    pub(super) guests: GrainPast,
}

impl Ledger {
    /// `ids` is by slot, and `slots` is in order of id.
    pub(super) fn copy(&mut self, tiles: &[Tile], ids: &[u32], slots: &[u32]) {
        self.pages.resize_with(tiles.len(), Page::default);
        self.pages.par_iter_mut().zip(tiles).for_each(|(page, tile)| page.copy(tile, ids));
        slots
            .par_iter()
            .with_min_len(16 * SLOTS)
            .map(|&slot| (ids[slot as usize], slot))
            .collect_into_vec(&mut self.directory);
    }

    /// `index` is where the grain is likely to be in order of id.
    #[inline]
    pub(super) fn find(&self, id: u32, index: usize) -> Springs<'_> {
        let is_in_place = self.directory.get(index).is_some_and(|entry| entry.0 == id);
        match if is_in_place {
            Ok(index)
        } else {
            self.directory.binary_search_by_key(&id, |entry| entry.0)
        } {
            Ok(index) => self.filed(self.directory[index].1 as usize),
            Err(_) => self
                .guests
                .ids
                .binary_search(&id)
                .map_or(Default::default(), |place| self.guests.page.get(place)),
        }
    }

    #[inline]
    fn filed(&self, slot: usize) -> Springs<'_> {
        self.pages[slot / SLOTS].get(slot % SLOTS)
    }

    /// All that it holds, with `guests`.
    pub(super) fn gather(&self, guests: &GrainPast) -> GrainPast {
        let filed = self.directory.iter().map(|&(id, slot)| (id, self.filed(slot as usize)));
        let (mut all, mut past): (Vec<_>, _) =
            (filed.chain(guests.iter()).collect(), GrainPast::default());
        all.sort_by_key(|entry| entry.0);
        all.into_iter().for_each(|(id, springs)| past.add(id, springs));
        past
    }
}
