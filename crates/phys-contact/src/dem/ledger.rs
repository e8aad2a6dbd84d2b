//! The springs of the contacts, filed by the grains' ids while the tiles are made anew.

use std::ops::Range;

use glam::Vec3;
use phys_lanes::LANES;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    rows::Rows3,
    tile::{SLOTS, Tile},
    touches::Touch,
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
#[derive(Debug)]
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
#[derive(Debug, Default)]
struct Page {
    bonds: Lists<Bond>,
    walls: Lists<WallBond>,
}

impl Page {
    /// `ids` is by slot.
    fn copy(&mut self, tile: &Tile, ids: &[u32]) {
        let (mut rows, mut touches) = (0..0, &tile.touches.current[..]);
        self.bonds.clear();
        self.walls.clear();
        for place in 0..tile.indices.len() {
            let lane = place % LANES;
            if lane == 0 {
                rows = rows.end..rows.end + tile.octets[place / LANES].rows as usize;
            }
            self.bonds.push(bonds(tile, rows.clone(), lane, ids));
            self.walls.push(wall_bonds(touches, place));
            touches = &touches[self.walls.get(place).len()..];
        }
    }

    #[inline]
    fn get(&self, place: usize) -> Springs<'_> {
        (self.bonds.get(place), self.walls.get(place))
    }
}

/// One grain's.
pub(super) type Springs<'a> = (&'a [Bond], &'a [WallBond]);

/// The same on their own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Bonds(Vec<Bond>, Vec<WallBond>);

impl Bonds {
    pub(super) fn of(tile: &Tile, place: usize, ids: &[u32]) -> Self {
        let start = tile.octets[..place / LANES].iter().map(|octet| octet.rows as usize).sum();
        let (rows, touches) =
            (start..start + tile.octets[place / LANES].rows as usize, &tile.touches.current);
        let from_first =
            &touches[touches.partition_point(|touch| usize::from(touch.place) < place)..];
        Self(
            bonds(tile, rows, place % LANES, ids).collect(),
            wall_bonds(from_first, place).collect(),
        )
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty() && self.1.is_empty()
    }
}

/// What a [`GrainSolver`](super::GrainSolver) carries from one step to the next, as plain data.
/// Its layout may change in any release.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GrainPast {
    /// The last substep.
    pub(super) h: f64,
    /// By id.
    pub(super) grains: Vec<(u32, Bonds)>,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// One for each tile that there was.
    pages: Vec<Page>,
    /// Each grain's id and its slot then, in order.
    directory: Vec<(u32, u32)>,
    /// The springs of grains that no tile has had yet, in order of id.
    pub(super) guests: Vec<(u32, Bonds)>,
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
            Ok(index) => {
                let slot = self.directory[index].1 as usize;
                self.pages[slot / SLOTS].get(slot % SLOTS)
            }
            Err(_) => self.guest(id).map_or(Default::default(), |guest| (&guest.0, &guest.1)),
        }
    }

    pub(super) fn guest(&self, id: u32) -> Option<&Bonds> {
        self.guests
            .binary_search_by_key(&id, |guest| guest.0)
            .ok()
            .map(|place| &self.guests[place].1)
    }
}

/// Those of one lane. `ids` is by slot.
#[inline]
fn bonds(tile: &Tile, rows: Range<usize>, lane: usize, ids: &[u32]) -> impl Iterator<Item = Bond> {
    let lane_of = move |rows: &Rows3| Vec3::new(rows[0][lane], rows[1][lane], rows[2][lane]);
    rows.filter_map(move |row| {
        let strain =
            [lane_of(&tile.rows[row].slip), tile.rolls.get(row).map_or(Vec3::ZERO, lane_of)];
        (strain != [Vec3::ZERO; 2])
            .then(|| Bond { partner: ids[tile.rows[row].partners[lane] as usize], strain })
    })
}

/// Those at the front of `touches` that belong to `place`.
#[inline]
fn wall_bonds(touches: &[Touch], place: usize) -> impl Iterator<Item = WallBond> {
    let own = touches.iter().take_while(move |touch| usize::from(touch.place) == place);
    own.map(|touch| WallBond {
        normal: touch.normal.vector(),
        strain: [touch.slip.vector(), touch.roll.vector()],
    })
}
