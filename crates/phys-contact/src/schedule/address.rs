//! The cell of each pair.
//!
//! The cells of the first phase are the store's blocks, which hold about three pairs in four. Each
//! later phase cuts space into cubes, and takes the pairs whose homes are in one cube. The cubes of
//! the next phase are shifted a quarter along their diagonal. A short pair is cut by at most one
//! shift on each axis, so one of four leaves it whole. Four more phases have cubes four times as
//! wide, for larger bodies, and so on up to a phase of one cell.

use crate::bodies::{BLOCK, Bodies, Home, Lattice, Pair};

const SHIFTS: usize = 4;

/// The widest cubes fill a quarter of the lattice.
const MAX_LEVELS: usize = 7;

/// Roberts's R₃ sequence, in 32 bits. It deals a box of cubes evenly among any number of cells.
const SPREAD: [u32; 3] = [0xD1B5_4A33, 0xABC9_8389, 0x8CB9_2BA7];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) phase: usize,
    pub(crate) cell: usize,
}

/// How many cells a phase after the first has. Sparse cubes share one.
#[inline(always)]
pub(super) fn cell_count(lattice: &Lattice, phase: usize) -> usize {
    let level = (phase - 1) / SHIFTS;
    if level < MAX_LEVELS { (lattice.blocks as usize >> (2 * level)).max(1) } else { 1 }
}

/// The cube that holds `home`.
#[inline(always)]
fn cube(lattice: &Lattice, phase: usize, home: Home) -> [u32; 3] {
    let (level, shift) = ((phase - 1) / SHIFTS, (phase - 1) % SHIFTS);
    let along = |axis: usize| {
        let shifted = u32::from(home[axis]) + (shift << (2 * level)) as u32;
        (shifted & u32::from(lattice.masks[axis])) >> (2 * level + 2)
    };
    [along(0), along(1), along(2)]
}

/// Where a pair that can hit is solved. Either body may come first.
#[inline(always)]
pub(crate) fn address(store: &Bodies, [a, b]: Pair) -> Address {
    if a as usize / BLOCK == b as usize / BLOCK {
        return Address { phase: 0, cell: a as usize / BLOCK };
    }
    across_blocks(store, [a, b])
}

#[inline]
fn across_blocks(store: &Bodies, [a, b]: Pair) -> Address {
    // Nothing is written to a body that does not give way, so any cell may read it.
    let [a, b] = match (store.is_dynamic(a), store.is_dynamic(b)) {
        (true, true) => [a, b],
        (is_first, _) => {
            let dynamic = if is_first { a } else { b };
            if store.has_manifold([a, b]) {
                return Address { phase: 0, cell: dynamic as usize / BLOCK };
            }
            [dynamic; 2]
        }
    };
    let (homes, mut phase) = ([store.home(a), store.home(b)], 1);
    while let Some(lattice) =
        store.lattice.as_ref().filter(|lattice| cell_count(lattice, phase) > 1)
    {
        let own = cube(lattice, phase, homes[0]);
        if own == cube(lattice, phase, homes[1]) {
            let share = (0..3)
                .fold(0_u32, |sum, axis| sum.wrapping_add(own[axis].wrapping_mul(SPREAD[axis])));
            let cell = (u64::from(share) * cell_count(lattice, phase) as u64) >> u32::BITS;
            return Address { phase, cell: cell as usize };
        }
        phase += 1;
    }
    Address { phase, cell: 0 }
}
