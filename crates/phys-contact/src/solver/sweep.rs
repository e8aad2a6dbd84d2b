//! Runs passes over the tiles in parallel.
//!
//! A pass has two phases: the even tiles, then the odd ones. A tile may enter a phase once its
//! two neighbours have finished the phase before. Every order that respects this gives the same
//! bits, so the order is free to follow the number of threads.

use std::ops::Range;

use super::Tile;
use crate::bodies::SolverBody;

/// Half the width of a seam, in tiles. It allows two passes.
const HALF_SEAM: usize = 4;
const SEGMENTS_PER_THREAD: usize = 4;

/// So few bodies stay in cache anyway, and taking a phase at a time shares them out more evenly.
const CACHED: usize = 1 << 14;

/// Calls `work` with the phase, the tile and its window of `solver_bodies`.
pub(super) fn sweep(
    tiles: &mut [Tile],
    solver_bodies: &mut [SolverBody],
    passes: usize,
    work: impl Fn(usize, &mut Tile, &mut [SolverBody]) + Sync,
) {
    let threads = rayon::current_num_threads();
    let each = (tiles.len() / (2 * HALF_SEAM) / threads).min(SEGMENTS_PER_THREAD);
    let segments = if solver_bodies.len() < CACHED { 0 } else { each * threads };
    in_segments(Piece { first: 0, tiles, solver_bodies }, segments, 2 * passes, work);
}

/// With no `segments`, it takes one phase after another.
fn in_segments(
    mut whole: Piece,
    segments: usize,
    phases: usize,
    work: impl Fn(usize, &mut Tile, &mut [SolverBody]) + Sync,
) {
    let count = whole.tiles.len();
    assert!(phases <= HALF_SEAM);
    if segments == 0 {
        for phase in 0..phases {
            let pieces = 0..count.saturating_sub(phase % 2).div_ceil(2);
            let cut = |piece: usize| phase % 2 + 2 * piece;
            whole.reborrow().share(pieces, &cut, &|_, piece| piece.run(phase, 0, &work));
        }
        return;
    }

    // Each segment takes its tiles through all the phases while they are in cache. Every phase
    // stops one tile further from its ends, and the seams then fill in what that leaves.
    let edge = |segment: usize| (segment * count / segments).next_multiple_of(2);
    whole.reborrow().share(0..segments, &edge, &|segment, piece| {
        piece.wave(phases, |phase| edge(segment) + phase..edge(segment + 1) - phase, &work);
    });
    let cut = |seam: usize| edge(seam).saturating_sub(HALF_SEAM);
    whole.share(0..segments + 1, &cut, &|seam, piece| {
        piece.wave(phases, |phase| edge(seam).saturating_sub(phase)..edge(seam) + phase, &work);
    });
}

/// A run of tiles, and the solver bodies of their slots.
struct Piece<'a> {
    first: usize,
    tiles: &'a mut [Tile],
    solver_bodies: &'a mut [SolverBody],
}

impl Piece<'_> {
    fn reborrow(&mut self) -> Piece<'_> {
        Piece { first: self.first, tiles: self.tiles, solver_bodies: self.solver_bodies }
    }

    /// Runs `task` in parallel on each of `pieces`, which starts at the tile that `cut` gives.
    fn share(
        self,
        pieces: Range<usize>,
        cut: &(impl Fn(usize) -> usize + Sync),
        task: &(impl Fn(usize, &mut Piece) + Sync),
    ) {
        match pieces.len() {
            0 => {}
            1 => task(pieces.start, &mut self.split_at(cut(pieces.start)).1),
            _ => {
                let middle = pieces.start.midpoint(pieces.end);
                let (before, after) = self.split_at(cut(middle));
                rayon::join(
                    || before.share(pieces.start..middle, cut, task),
                    || after.share(middle..pieces.end, cut, task),
                );
            }
        }
    }

    fn split_at(self, tile: usize) -> (Self, Self) {
        let tiles = self.tiles.split_at_mut((tile - self.first).min(self.tiles.len()));
        let solver_bodies =
            self.solver_bodies.split_at_mut(tiles.0.iter().map(|tile| tile.slots.len()).sum());
        (
            Self { first: self.first, tiles: tiles.0, solver_bodies: solver_bodies.0 },
            Self { first: tile, tiles: tiles.1, solver_bodies: solver_bodies.1 },
        )
    }

    /// Runs each phase on the tiles that `range` gives for it, each phase one tile behind the last.
    fn wave(
        &mut self,
        phases: usize,
        range: impl Fn(usize) -> Range<usize>,
        work: &impl Fn(usize, &mut Tile, &mut [SolverBody]),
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

    fn run(
        &mut self,
        phase: usize,
        tile: usize,
        work: &impl Fn(usize, &mut Tile, &mut [SolverBody]),
    ) {
        let (first_slot, tile) = (self.tiles[0].slots.start, &mut self.tiles[tile]);
        let window = tile.window.start - first_slot..tile.window.end - first_slot;
        work(phase, tile, &mut self.solver_bodies[window]);
    }
}

#[cfg(test)]
mod tests {
    use phys_lanes::Quad;

    use super::*;

    #[test]
    fn every_slot_meets_each_phase_once_and_in_order() {
        for segments in [0, 1, 2, 3, 12] {
            for count in segments * 2 * HALF_SEAM..130 {
                let tile = |slot: usize| Tile {
                    slots: slot..slot + 1,
                    window: slot..count.min(slot + 2),
                    ..Tile::default()
                };
                let (mut tiles, mut solver_bodies): (Vec<_>, _) =
                    ((0..count).map(tile).collect(), vec![SolverBody::default(); count]);
                // Each visit appends a decimal digit.
                let visit = |phase: usize, _: &mut Tile, window: &mut [SolverBody]| {
                    for solver_body in window {
                        solver_body.place = Quad::new(
                            solver_body.lag,
                            solver_body.place.scalar() * 10.0 + 1.0 + phase as f32,
                        );
                    }
                };
                let whole =
                    Piece { first: 0, tiles: &mut tiles, solver_bodies: &mut solver_bodies };
                in_segments(whole, segments, 4, visit);
                for (slot, solver_body) in solver_bodies.iter().enumerate() {
                    assert_eq!(
                        solver_body.place.scalar(),
                        if slot == 0 { 13.0 } else { 1234.0 },
                        "{slot} of {count}"
                    );
                }
            }
        }
    }
}
