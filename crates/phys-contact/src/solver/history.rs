//! The impulses of the last collision step, found again after the bodies have changed slots.
//!
//! Everything here is filed under the old slots.

use std::hint::select_unpredictable;

use phys_collide::Block;
use phys_lanes::{LANES, Vector, prefetch};
use rayon::prelude::*;

use super::{Pair, law::Impulse, tile::Tile};
use crate::{
    bodies::{Bodies, Resting},
    recollection::{Effort, SphereLoads},
};

const CHUNK: usize = 2048;

/// The old slot of a body that is new.
const NOWHERE: u32 = u32::MAX;
const NEW: (u32, Resting) = (NOWHERE, Resting::Free);

/// The partner in a place that holds no pair.
const SPARE: u32 = NOWHERE - 1;

/// A body's old slot, and the run of pairs in which it came first.
#[derive(Clone, Copy, Debug, Default)]
struct Address {
    slot: u32,
    start: u32,
    end: u32,
}

/// Which friction a history holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Sliding,
    Rolling,
}

/// An obstacle contact: its slot, its normal and its impulse.
type WallContact = (u32, Vector<f32>, Impulse<f32>);

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// The old slot of each index, and what held its body.
    slots: Vec<(u32, Resting)>,
    /// By slot of the collision step that is looking.
    addresses: Vec<Address>,
    /// Which impulses the tiles still hold, if any.
    unfiled: Option<Kind>,
    /// Whether there is nothing to look up, as in a gas. There are then no addresses.
    is_idle: bool,
    /// For each old slot, where its pairs start; then their count.
    starts: Vec<u32>,
    /// Both end in a row of padding, so that any pair can start a full row.
    partners: Vec<u32>,
    loads: Vec<Impulse<f32>>,
    /// Both are sorted.
    touches: Vec<WallContact>,
    spilled: Vec<(Pair, Impulse<f32>)>,
    /// Whether any of `spilled` is filed in each block of slots.
    block_spilled: Vec<bool>,
    /// The substep that the impulses belong to, and what to scale them by for the looking collision step.
    h: f64,
    pub(super) scale: f32,
}

impl History {
    /// The impulses of the tiles' pairs stay in their batches until [`Self::file_pairs`].
    pub(super) fn record(
        &mut self,
        kind: Kind,
        tiles: &[Tile],
        overflow: &Tile,
        store: &Bodies,
        h: f64,
    ) {
        let count = store.solver_bodies.len();
        (self.h, self.unfiled) = (h, Some(kind));

        self.touches.clear();
        let loaded = tiles
            .iter()
            .flat_map(|tile| tile.touches.current())
            .filter(|contact| contact.load.normal > 0.0);
        self.touches.extend(loaded.map(|contact| {
            let friction = if kind == Kind::Rolling { contact.roll } else { contact.load.friction };
            (contact.slot, contact.normal, Impulse { friction, ..contact.load })
        }));

        self.spilled.clear();
        overflow.for_each_lane(kind, 0, |pair, load, loaded| {
            self.spilled.extend(loaded.then_some((pair, load)))
        });
        self.spilled.par_sort_unstable_by_key(|&(pair, _)| pair);
        self.block_spilled.clear();
        self.block_spilled.resize(count.div_ceil(Block::SLOTS), false);
        for ([first, _], _) in &self.spilled {
            self.block_spilled[*first as usize / Block::SLOTS] = true;
        }

        self.slots.resize(count, NEW);
        self.slots.par_iter_mut().enumerate().with_min_len(CHUNK).for_each(|(index, filed)| {
            let slot = store.slot(index);
            *filed = (slot as u32, store.resting[slot]);
        });
    }

    /// Notes that the tiles hold all the last collision step's impulses again.
    pub(super) fn reopen(&mut self, kind: Kind) {
        self.unfiled = Some(kind);
    }

    /// Takes the impulses out of the tiles, or with `keeps_persistent` those of the pairs that go.
    ///
    /// Each tile files its pairs in a stretch of its own, with one place to spare.
    pub(super) fn file_pairs(&mut self, tiles: &[Tile], keeps_persistent: bool) {
        let Some(kind) = self.unfiled.take() else { return };
        self.is_idle = self.touches.is_empty()
            && self.spilled.is_empty()
            && !tiles.par_iter().any(Tile::is_touching);
        if self.is_idle {
            return self.starts.clear();
        }
        let kept = |tile: &Tile| tile.persistent.filter(|_| keeps_persistent).unwrap_or_default();
        let places = |tile: &Tile| tile.pair_count - kept(tile).pairs + 1;
        let count = tiles.last().map_or(0, |tile| tile.slots.end);
        let length = tiles.iter().map(places).sum::<usize>();
        self.starts.resize(count + 1, 0);
        self.starts[count] = length as u32;
        self.partners.resize(length + LANES, 0);
        self.loads.resize(length + LANES, Impulse::default());
        self.loads[length..].fill(Impulse::default());

        let columns = (&mut self.starts[..], &mut self.partners[..], &mut self.loads[..]);
        let stretches = rayon::iter::split((tiles, 0, columns), |whole| {
            let (tiles, first, (starts, partners, loads)) = whole;
            if tiles.len() < 2 {
                return ((tiles, first, (starts, partners, loads)), None);
            }
            let (before, after) = tiles.split_at(tiles.len() / 2);
            let length = before.iter().map(places).sum();
            let starts = starts.split_at_mut(after[0].slots.start - before[0].slots.start);
            let (partners, loads) = (partners.split_at_mut(length), loads.split_at_mut(length));
            let later = (after, first + length, (starts.1, partners.1, loads.1));
            ((before, first, (starts.0, partners.0, loads.0)), Some(later))
        });
        stretches.for_each(|(tiles, first, (starts, partners, loads))| {
            let mut start = 0;
            for tile in tiles {
                let starts =
                    &mut starts[tile.slots.start - tiles[0].slots.start..][..tile.slots.len()];
                let own = start..start + places(tile);
                let (partners, loads) = (&mut partners[own.clone()], &mut loads[own.clone()]);
                file(
                    kind,
                    (tile, kept(tile).batches),
                    (first + start) as u32,
                    starts,
                    partners,
                    loads,
                );
                start = own.end;
            }
        });
    }

    pub(super) fn recollect(&self, tiles: &[Tile]) -> SphereLoads {
        if self.unfiled.is_some() {
            let mut filed = self.clone();
            filed.file_pairs(tiles, false);
            return filed.recollect(tiles);
        }
        let effort = |load: &Impulse<f32>| (load.normal, load.friction.into());
        let (mut pairs, mut spilled) = (Vec::new(), self.spilled.iter().peekable());
        let counts = (0..).zip(self.starts.windows(2)).map(|(slot, ends)| {
            let known = pairs.len();
            let filed =
                (ends[0] as usize..ends[1] as usize).filter(|&place| self.partners[place] != SPARE);
            pairs.extend(filed.map(|place| (self.partners[place], effort(&self.loads[place]))));
            while let Some(([_, partner], load)) = spilled.next_if(|([first, _], _)| *first == slot)
            {
                pairs.push((*partner, effort(load)));
            }
            (pairs.len() - known) as u32
        });
        let contact = |(slot, normal, load): &WallContact| (*slot, (*normal).into(), effort(load));
        let (counts, touches) = (counts.collect(), self.touches.iter().map(contact).collect());
        SphereLoads { h: self.h, slots: self.slots.clone(), counts, pairs, touches }
    }

    /// `None` if the counts do not add up.
    pub(super) fn recall(
        SphereLoads { h, slots, counts, pairs, touches }: &SphereLoads,
    ) -> Option<Self> {
        if *h == 0.0 {
            return Some(Self::default());
        }
        let mut starts = vec![0_u32];
        for &count in counts {
            starts.push(starts.last()?.checked_add(count)?);
        }
        let load = |(normal, friction): Effort| Impulse { normal, friction: friction.into() };
        let filed = pairs.iter().map(|&(partner, effort)| (partner, load(effort)));
        let (partners, loads) = filed.chain([(SPARE, Impulse::default()); LANES]).unzip();
        let touches =
            touches.iter().map(|&(slot, normal, effort)| (slot, normal.into(), load(effort)));
        (*starts.last()? as usize == pairs.len()).then(|| Self {
            slots: slots.clone(),
            starts,
            partners,
            loads,
            touches: touches.collect(),
            h: *h,
            ..Self::default()
        })
    }

    pub(super) fn renumber(&mut self, previous: &[Option<usize>]) {
        self.slots = previous
            .iter()
            .map(|index| index.and_then(|index| self.slots.get(index).copied()).unwrap_or(NEW))
            .collect();
    }

    /// Readies the lookups for a collision step with these slots and this substep.
    pub(super) fn look_from(&mut self, order: &[u32], h: f64) {
        // An impulse from a shorter substep may hold an impact, which must not be scaled up.
        self.scale = (h / self.h).min(1.0) as f32;
        if self.is_idle {
            return;
        }
        let addresses = order.par_iter().with_min_len(CHUNK).map(|&index| {
            let (slot, _) = self.slots.get(index as usize).copied().unwrap_or(NEW);
            match self.starts.get(slot as usize..) {
                Some(&[start, end, ..]) => Address { slot, start, end },
                _ => Address { slot, start: 0, end: 0 },
            }
        });
        addresses.collect_into_vec(&mut self.addresses);
    }

    #[inline(always)]
    pub(super) fn resting(&self, index: usize) -> Resting {
        self.slots.get(index).unwrap_or(&NEW).1
    }

    /// The impulse that was on `b` from `a`, yet to be scaled. It branches only in rare cases.
    #[inline(always)]
    pub(super) fn pair(&self, a: usize, b: usize) -> Impulse<f32> {
        let Some(idle) = self.loads.len().checked_sub(1).filter(|_| !self.is_idle) else {
            return Impulse::default();
        };
        let in_order = self.addresses[a].slot < self.addresses[b].slot;
        let (Address { slot, start, end }, partner) = (
            self.addresses[select_unpredictable(in_order, a, b)],
            self.addresses[select_unpredictable(in_order, b, a)].slot,
        );
        let (start, end) = (start as usize, end as usize);
        prefetch(&self.loads, start + 4 * LANES);
        let place = start + phys_lanes::position(&self.partners[start..start + LANES], partner);
        let mut load = self.loads[select_unpredictable(place < end, place, idle)];
        if end - start > LANES
            || self.block_spilled.get(slot as usize / Block::SLOTS) == Some(&true)
        {
            load = self.search([slot, partner], start..end);
        }
        Impulse { friction: load.friction * select_unpredictable(in_order, 1.0, -1.0), ..load }
    }

    #[inline(never)]
    fn search(&self, pair: Pair, mut places: std::ops::Range<usize>) -> Impulse<f32> {
        let spilled = || {
            self.spilled
                .binary_search_by_key(&pair, |&(pair, _)| pair)
                .map_or(Impulse::default(), |place| self.spilled[place].1)
        };
        places
            .find(|&place| self.partners[place] == pair[1])
            .map_or_else(spilled, |place| self.loads[place])
    }

    /// The normal and impulse of each obstacle contact that `slot` had.
    pub(super) fn touches(&self, slot: usize) -> impl Iterator<Item = (Vector<f32>, Impulse<f32>)> {
        let slot = if self.is_idle { NOWHERE } else { self.addresses[slot].slot };
        let from_first = &self.touches[self.touches.partition_point(|contact| contact.0 < slot)..];
        from_first.iter().take_while(move |contact| contact.0 == slot).map(|&(_, normal, load)| {
            (
                normal,
                Impulse { normal: load.normal * self.scale, friction: load.friction * self.scale },
            )
        })
    }
}

/// A counting sort by first slot, of the pairs that bear an impulse. The places left over match no
/// partner, and idle lanes are all written to the last of them, which needs no branch.
fn file(
    kind: Kind,
    (tile, first_batch): (&Tile, usize),
    first: u32,
    starts: &mut [u32],
    partners: &mut [u32],
    loads: &mut [Impulse<f32>],
) {
    starts.fill(0);
    tile.for_each_lane(kind, first_batch, |[owner, _], _, loaded| {
        starts[owner as usize] += u32::from(loaded)
    });
    let mut end = first;
    for start in starts.iter_mut() {
        end += *start;
        *start = end;
    }
    let (spare, first_slot) = (loads.len() - 1, tile.slots.start as u32);
    tile.for_each_lane(kind, first_batch, |[owner, partner], load, loaded| {
        let start = &mut starts[owner as usize];
        *start -= u32::from(loaded);
        let place = select_unpredictable(loaded, (*start - first) as usize, spare);
        (partners[place], loads[place]) = (first_slot + partner, load);
    });
    partners[(end - first) as usize..].fill(SPARE);
}
