//! The contact history, filed by the particles' ids while the tiles are made anew.

use std::ops::Range;

use glam::Vec3;
use phys_lanes::LANES;
use phys_tasks::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    rows::Rows3,
    tile::{SLOTS, Tile},
    wall_contacts::WallContact,
};

/// A particle's tangential and rolling displacement against another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PairHistory {
    /// Its id.
    pub(super) neighbour: u32,
    pub(super) strain: [Vec3; 2],
}

/// The same with a wall.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct WallHistory {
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
        let Some(&end) = self.ends.get(list) else { return &[] };
        let start = if list == 0 { 0 } else { self.ends[list - 1] };
        &self.items[start as usize..end as usize]
    }
}

/// The history of some particles. Each particle's pairs are in order of neighbour.
#[derive(Debug, Default)]
struct Page {
    pairs: Lists<PairHistory>,
    walls: Lists<WallHistory>,
}

impl Page {
    /// `ids` is by slot.
    fn copy(&mut self, tile: &Tile, ids: &[u32]) {
        let (mut rows, mut contacts) = (0..0, &tile.contacts.current[..]);
        self.pairs.clear();
        self.walls.clear();
        for place in 0..tile.indices.len() {
            let lane = place % LANES;
            if lane == 0 {
                rows = rows.end..rows.end + tile.blocks[place / LANES].rows as usize;
            }
            self.pairs.push(pair_history(tile, rows.clone(), lane, ids));
            self.walls.push(wall_history(contacts, place));
            contacts = &contacts[self.walls.get(place).len()..];
        }
    }

    #[inline]
    fn get(&self, place: usize) -> HistoryRef<'_> {
        (self.pairs.get(place), self.walls.get(place))
    }
}

/// One particle's.
pub(super) type HistoryRef<'a> = (&'a [PairHistory], &'a [WallHistory]);

/// The same on their own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct ParticleHistory(Vec<PairHistory>, Vec<WallHistory>);

impl ParticleHistory {
    pub(super) fn of(tile: &Tile, place: usize, ids: &[u32]) -> Self {
        let start = tile.blocks[..place / LANES].iter().map(|block| block.rows as usize).sum();
        let (rows, contacts) =
            (start..start + tile.blocks[place / LANES].rows as usize, &tile.contacts.current);
        let from_first =
            &contacts[contacts.partition_point(|contact| usize::from(contact.place) < place)..];
        Self(
            pair_history(tile, rows, place % LANES, ids).collect(),
            wall_history(from_first, place).collect(),
        )
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty() && self.1.is_empty()
    }
}

/// What a [`GrainSolver`](super::GrainSolver) carries from one step to the next, as plain data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GrainHistory {
    /// The last substep.
    pub(super) h: f64,
    /// By id.
    pub(super) particles: Vec<(u32, ParticleHistory)>,
}

#[derive(Debug, Default)]
pub(super) struct ContactHistory {
    /// One for each tile that there was.
    pages: Vec<Page>,
    /// Each particle's id and its slot then, in order.
    directory: Vec<(u32, u32)>,
    /// The history of particles that no tile has had yet, in order of id.
    pub(super) migrants: Vec<(u32, ParticleHistory)>,
}

impl ContactHistory {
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

    /// `index` is where the particle is likely to be in order of id.
    #[inline]
    pub(super) fn find(&self, id: u32, index: usize) -> HistoryRef<'_> {
        let entry = self.directory.get(index).filter(|entry| entry.0 == id).or_else(|| {
            self.directory.get(self.directory.binary_search_by_key(&id, |entry| entry.0).ok()?)
        });
        match entry {
            Some(&(_, slot)) => self.pages[slot as usize / SLOTS].get(slot as usize % SLOTS),
            None => self.migrant(id).map_or(Default::default(), |own| (&own.0, &own.1)),
        }
    }

    /// All of it as that of migrants, which needs no tiles.
    pub(super) fn into_migrants(mut self) -> Self {
        let known = self.directory.iter().enumerate().map(|(index, &(id, _))| {
            let (pairs, walls) = self.find(id, index);
            (id, ParticleHistory(pairs.to_vec(), walls.to_vec()))
        });
        let mut migrants: Vec<_> = known.collect();
        migrants.append(&mut self.migrants);
        migrants.sort_by_key(|migrant| migrant.0);
        migrants.dedup_by_key(|migrant| migrant.0);
        Self { migrants, ..Self::default() }
    }

    pub(super) fn migrant(&self, id: u32) -> Option<&ParticleHistory> {
        let place = self.migrants.binary_search_by_key(&id, |migrant| migrant.0).ok()?;
        Some(&self.migrants[place].1)
    }
}

/// Those of one lane. `ids` is by slot.
#[inline]
fn pair_history(
    tile: &Tile,
    rows: Range<usize>,
    lane: usize,
    ids: &[u32],
) -> impl Iterator<Item = PairHistory> {
    let lane_of = move |rows: &Rows3| Vec3::new(rows[0][lane], rows[1][lane], rows[2][lane]);
    rows.filter_map(move |row| {
        let strain =
            [lane_of(&tile.rows[row].slip), tile.rolls.get(row).map_or(Vec3::ZERO, lane_of)];
        (strain != [Vec3::ZERO; 2]).then(|| PairHistory {
            neighbour: ids[tile.rows[row].neighbours[lane] as usize],
            strain,
        })
    })
}

/// Those at the front of `contacts` that belong to `place`.
#[inline]
fn wall_history(contacts: &[WallContact], place: usize) -> impl Iterator<Item = WallHistory> {
    let own = contacts.iter().take_while(move |contact| usize::from(contact.place) == place);
    own.map(|contact| WallHistory {
        normal: contact.normal.vector(),
        strain: [contact.slip.vector(), contact.roll.vector()],
    })
}
