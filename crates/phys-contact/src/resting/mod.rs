//! Resting contact: a soft, warm-started solver that runs once in each substep.

mod batch;
mod colour;
mod history;
mod law;
mod narrow;
mod pages;
mod sweep;
mod tile;
mod touch;

use phys_collide::NeighbourList;
use rayon::prelude::*;
use tracing::{field::Empty, info_span, trace_span};

use self::{
    history::History,
    narrow::{Dealing, Narrow, Scratch},
    sweep::sweep,
};
pub(crate) use self::{narrow::GENTLE, tile::Tile, touch::Near};
use crate::{
    Scenery,
    crowd::{Crowd, Hold},
    obstacle::Part,
    report::Reactions,
    timing::{Leg, Softness},
};

/// Two slots. The contact normal runs from the first to the second.
pub(crate) type Pair = [u32; 2];

/// Every contact that may bear a load in this leg.
#[derive(Debug, Default)]
pub(crate) struct Contacts {
    tiles: Vec<Tile>,
    /// The pairs that fit no tile's window. They are solved on one thread.
    overflow: Tile,
    /// The pairs that joined the overflow during the leg, sorted.
    late: Vec<Pair>,
    dealing: Dealing,
    history: History,
}

impl Contacts {
    /// The narrow phase. It leaves in each proxy the push that its remembered contacts give.
    pub(crate) fn find(
        &mut self,
        neighbours: &NeighbourList,
        crowd: &mut Crowd,
        scenery: &Scenery,
        leg: Leg,
    ) {
        let span = info_span!("narrow phase", contacts = Empty).entered();
        tile::plan(&mut self.tiles, neighbours.blocks(), crowd.bodies.len());
        self.history.look_from(neighbours.grid().order(), leg.h);
        let narrow = Narrow {
            crowd,
            scenery,
            history: Some(&self.history),
            duration: leg.duration(),
            h: leg.h,
        };
        self.tiles.par_iter_mut().for_each_init(Scratch::default, |scratch, tile| {
            let span = trace_span!("find contacts", contacts = Empty).entered();
            narrow.fill(tile, neighbours.blocks(), scratch);
            span.record("contacts", tile.contact_count());
        });

        self.overflow.reset(0..0, crowd.bodies.len());
        self.late.clear();
        let spilled: Vec<Pair> =
            self.tiles.iter().flat_map(|tile| &tile.spilled).copied().collect();
        narrow.add_pairs(&mut self.overflow, &spilled, &mut self.dealing);
        span.record("contacts", self.tiles().map(Tile::contact_count).sum::<usize>());

        sweep(&mut self.tiles, &mut crowd.proxies, 1, |phase, tile, window| {
            if phase == 0 {
                let holds =
                    tile.window.clone().map(|slot| self.history.hold(slot)).zip(&mut *window);
                holds
                    .filter(|&(hold, _)| hold != Hold::Free)
                    .for_each(|(hold, proxy)| proxy.hold = hold);
            }
            tile.warm_start(window);
        });
        self.overflow.warm_start(&mut crowd.proxies);
    }

    /// Adds contacts that the narrow phase could not foresee, because a body has strayed.
    pub(crate) fn admit(
        &mut self,
        pairs: &mut Vec<Pair>,
        parts: &mut Vec<(u32, Part)>,
        crowd: &Crowd,
        scenery: &Scenery,
        h: f64,
    ) {
        pairs.sort_unstable();
        pairs.dedup();
        pairs.retain(|pair| self.late.binary_search(pair).is_err());
        let narrow = Narrow { crowd, scenery, history: None, duration: h, h };
        narrow.add_pairs(&mut self.overflow, pairs, &mut self.dealing);
        self.late.append(pairs);
        self.late.sort();

        parts.sort_unstable();
        let mut rest = &parts[..];
        while let Some(&(slot, _)) = rest.first() {
            let owner = self.tiles.partition_point(|tile| tile.slots.end <= slot as usize);
            let tile = &mut self.tiles[owner];
            let own;
            (own, rest) =
                rest.split_at(rest.partition_point(|&(slot, _)| (slot as usize) < tile.slots.end));
            tile.touches.admit(own);
        }
        parts.clear();
    }

    /// Pushes overlaps apart, moves the proxies, then takes the push back out of the velocities
    /// and applies friction.
    pub(crate) fn solve(&mut self, crowd: &mut Crowd, order: &[u32], scenery: &Scenery, h: f64) {
        let _span = info_span!("contacts").entered();
        let softness = Softness::new(h);
        let Crowd { bodies, proxies, envelopes, .. } = crowd;
        let surroundings = touch::Surroundings { bodies, envelopes, scenery, h };

        self.overflow.push(proxies, &surroundings, softness);
        sweep(&mut self.tiles, proxies, 2, |phase, tile, window| {
            // The even windows hold every slot once, so they do the moving.
            if phase == 2 {
                for proxy in window.iter_mut() {
                    proxy
                        .place
                        .set_vector(proxy.place.vector() + proxy.linear.vector() * softness.h);
                }
            }
            if phase < 2 {
                tile.push(window, &surroundings, softness)
            } else {
                tile.relax(window, order)
            }
        });
        self.overflow.relax(proxies, order);
    }

    /// Stores the loads for the next leg, and hands over the impulses on fixed things.
    pub(crate) fn remember(&mut self, crowd: &Crowd, reactions: &mut Reactions, leg: Leg) {
        self.history.record(&self.tiles, &self.overflow, crowd, leg.h);
        for tile in self.tiles.iter_mut().chain([&mut self.overflow]) {
            reactions.take_from(&mut tile.reactions);
        }
        reactions.total();
    }

    pub(crate) fn tiles(&self) -> impl Iterator<Item = &Tile> {
        self.tiles.iter().chain([&self.overflow])
    }

    pub(crate) fn par_tiles(&self) -> impl ParallelIterator<Item = &Tile> {
        self.tiles.par_iter().chain([&self.overflow])
    }

    pub(crate) fn renumber(&mut self, previous: impl Iterator<Item = Option<usize>>) {
        self.history.renumber(previous);
    }
}
