//! Runs passes over the tiles in parallel.
//!
//! A pass has two phases: the even tiles, then the odd ones. A tile may enter a phase once its
//! two neighbours have finished the phase before. Every order that respects this gives the same
//! bits, so the order is free to follow the number of threads.

use std::ops::Range;

use rayon::prelude::*;

use super::Tile;
use crate::crowd::Proxy;

/// Half the width of a seam, in tiles. It allows two passes.
const HALF_SEAM: usize = 4;
const SEGMENTS_PER_THREAD: usize = 4;

/// So few bodies stay in cache anyway, and taking a phase at a time shares them out more evenly.
const CACHED: usize = 1 << 14;

/// Calls `work` with the phase, the tile and its window of `proxies`.
pub(super) fn sweep(
    tiles: &mut [Tile],
    proxies: &mut [Proxy],
    passes: usize,
    work: impl Fn(usize, &mut Tile, &mut [Proxy]) + Sync,
) {
    let (phases, count, threads) = (2 * passes, tiles.len(), rayon::current_num_threads());
    assert!(phases <= HALF_SEAM);
    let segments = (count / (2 * HALF_SEAM) / threads).min(SEGMENTS_PER_THREAD) * threads;
    if segments == 0 || proxies.len() < CACHED {
        for phase in 0..phases {
            let cuts = (phase % 2..count).step_by(2).chain([count]);
            in_pieces(tiles, proxies, cuts, |_, piece| piece.run(phase, 0, &work));
        }
        return;
    }

    // Each segment takes its tiles through all the phases while they are in cache. Every phase
    // stops one tile further from its ends, and the seams then fill in what that leaves.
    let edge = |segment: usize| (segment * count / segments).next_multiple_of(2);
    in_pieces(tiles, proxies, (0..=segments).map(edge), |segment, piece| {
        piece.wave(phases, |phase| edge(segment) + phase..edge(segment + 1) - phase, &work);
    });
    let cuts = (0..=segments).map(|seam| edge(seam).saturating_sub(HALF_SEAM)).chain([count]);
    in_pieces(tiles, proxies, cuts, |seam, piece| {
        piece.wave(phases, |phase| edge(seam).saturating_sub(phase)..edge(seam) + phase, &work);
    });
}

/// A run of tiles, and the proxies of their slots.
struct Piece<'a> {
    first: usize,
    tiles: &'a mut [Tile],
    proxies: &'a mut [Proxy],
}

/// Runs `task` in parallel on the piece between each cut and the next.
fn in_pieces(
    mut tiles: &mut [Tile],
    mut proxies: &mut [Proxy],
    cuts: impl Iterator<Item = usize>,
    task: impl Fn(usize, &mut Piece) + Sync,
) {
    let (mut pieces, mut first) = (Vec::new(), 0);
    for cut in cuts {
        let (own_tiles, own_proxies);
        (own_tiles, tiles) = tiles.split_at_mut((cut - first).min(tiles.len()));
        (own_proxies, proxies) =
            proxies.split_at_mut(own_tiles.iter().map(|tile| tile.slots.len()).sum());
        pieces.push(Piece { first, tiles: own_tiles, proxies: own_proxies });
        first = cut;
    }
    pieces[1..]
        .par_iter_mut()
        .with_max_len(1)
        .enumerate()
        .for_each(|(index, piece)| task(index, piece));
}

impl Piece<'_> {
    /// Runs each phase on the tiles that `range` gives for it, each phase one tile behind the last.
    fn wave(
        &mut self,
        phases: usize,
        range: impl Fn(usize) -> Range<usize>,
        work: &impl Fn(usize, &mut Tile, &mut [Proxy]),
    ) {
        for lead in (0..self.tiles.len() + phases).step_by(2) {
            for phase in 0..phases.min(lead + 1) {
                let tile = lead - phase;
                if tile < self.tiles.len() && range(phase).contains(&(self.first + tile)) {
                    self.run(phase, tile, work);
                }
            }
        }
    }

    fn run(&mut self, phase: usize, tile: usize, work: &impl Fn(usize, &mut Tile, &mut [Proxy])) {
        let (first_slot, tile) = (self.tiles[0].slots.start, &mut self.tiles[tile]);
        let window = tile.window.start - first_slot..tile.window.end - first_slot;
        work(phase, tile, &mut self.proxies[window]);
    }
}

#[cfg(test)]
mod tests {
    use phys_lanes::Quad;

    use super::*;

    #[test]
    fn every_slot_meets_each_phase_once_and_in_order() {
        for threads in [1, 2, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for count in 0..130 {
                let tile = |slot: usize| Tile {
                    slots: slot..slot + 1,
                    window: slot..count.min(slot + 2),
                    ..Tile::default()
                };
                let (mut tiles, mut proxies): (Vec<_>, _) =
                    ((0..count).map(tile).collect(), vec![Proxy::default(); count]);
                // Each visit appends a decimal digit.
                let visit = |phase: usize, _: &mut Tile, window: &mut [Proxy]| {
                    for proxy in window {
                        proxy.place =
                            Quad::new(proxy.lag, proxy.place.scalar() * 10.0 + 1.0 + phase as f32);
                    }
                };
                pool.install(|| sweep(&mut tiles, &mut proxies, 2, visit));
                for (slot, proxy) in proxies.iter().enumerate() {
                    assert_eq!(
                        proxy.place.scalar(),
                        if slot == 0 { 13.0 } else { 1234.0 },
                        "{slot} of {count}"
                    );
                }
            }
        }
    }
}
