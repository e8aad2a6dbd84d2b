//! The cell of each pair.
//!
//! The cells of the first phase are the store's blocks, which hold about three pairs in four. Each
//! later phase cuts space into cubes, and takes the pairs whose homes are in one cube. The cubes of
//! the next phase are shifted along their diagonal. A short pair is cut by at most one shift on each
//! axis, so one of four leaves it whole. Four more phases have cubes four times as wide, for larger
//! bodies, and so on up to a phase of one cell.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use phys_tasks::prelude::*;

use crate::bodies::{BLOCK, Bodies, Home, Kind, Pair};

/// In quarters of a cube. Blocks tend to end where unshifted cubes do, so those come last.
const SHIFTS: [u32; 4] = [1, 3, 2, 0];

/// Each shift is left fewer pairs than the last, so its cells are halved this many times.
const HALVINGS: [usize; 4] = [0, 3, 4, 5];

/// The widest cubes fill a quarter of the lattice.
const MAX_LEVELS: usize = 7;

/// A store of fewer blocks has too little work on its borders to share.
const FEWEST_BLOCKS: usize = 8;

/// Roberts's R₃ sequence, in 32 bits. It deals a box of cubes evenly among any number of places.
const SPREAD: [u32; 3] = [0xD1B5_4A33, 0xABC9_8389, 0x8CB9_2BA7];

/// The size of a table of cubes, and how many bodies are asked for theirs, for each block.
const ENTRIES_PER_BLOCK: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) phase: usize,
    pub(crate) cell: usize,
}

/// The cubes of one phase.
#[derive(Debug)]
struct Cubes {
    masks: [u16; 3],
    /// What is added to a home, and how many binary digits are then dropped.
    shift: u32,
    digits: u32,
    count: usize,
    /// The cell of each cube, by its hash. Cubes that share a hash share a cell.
    cells: Vec<u32>,
}

impl Cubes {
    /// Gives each cube the cell that goes with the slot of one body in it. So cells run through
    /// space as slots do, and a thread keeps to the same bodies from one phase to the next.
    fn fill(&mut self, store: &Bodies, size: usize) {
        let picks: Vec<_> = (0..size).into_par_iter().map(|_| AtomicU64::new(0)).collect();
        let slots = (0..store.sorted as u32).into_par_iter().step_by(store.sorted / size + 1);
        slots.with_min_len(BLOCK).for_each(|slot| {
            let lot = u64::from(slot.wrapping_mul(SPREAD[0]) | 1) << u32::BITS;
            picks[place(self.cube(store.home(slot)), size)]
                .fetch_max(lot | u64::from(slot), Relaxed);
        });
        let cell = |(place, pick): (usize, AtomicU64)| match pick.into_inner() {
            0 => (place * self.count / size) as u32,
            pick => (pick as u32 as usize * self.count / store.sorted) as u32,
        };
        self.cells = picks.into_par_iter().enumerate().with_min_len(BLOCK).map(cell).collect();
    }

    #[inline(always)]
    fn cube(&self, home: Home) -> [u32; 3] {
        let along = |axis: usize| {
            ((u32::from(home[axis]) + self.shift) & u32::from(self.masks[axis])) >> self.digits
        };
        [along(0), along(1), along(2)]
    }
}

#[inline(always)]
fn place(cube: [u32; 3], size: usize) -> usize {
    let hash =
        (0..3).fold(0_u32, |sum, axis| sum.wrapping_add(cube[axis].wrapping_mul(SPREAD[axis])));
    ((u64::from(hash) * size as u64) >> u32::BITS) as usize
}

/// Tells the cell of any pair. It follows from the homes that the store's last sort gave.
#[derive(Debug, Default)]
pub(crate) struct Directory {
    /// The phases between that of the blocks and the last.
    phases: Vec<Cubes>,
}

impl Directory {
    pub(super) fn new(store: &Bodies) -> Self {
        let blocks = store.sorted.div_ceil(BLOCK);
        let lattice = store.lattice.filter(|_| blocks >= FEWEST_BLOCKS);
        let cubes = |phase: usize| {
            let (level, turn) = (phase / SHIFTS.len(), phase % SHIFTS.len());
            let mut cubes = Cubes {
                masks: lattice?.masks,
                shift: SHIFTS[turn] << (2 * level),
                digits: 2 * level as u32 + 2,
                count: (2 * blocks) >> (2 * level + HALVINGS[turn]),
                cells: Vec::new(),
            };
            (cubes.count > 1).then(|| {
                cubes.fill(store, (ENTRIES_PER_BLOCK * blocks) >> (2 * level));
                cubes
            })
        };
        Self { phases: (0..MAX_LEVELS * SHIFTS.len()).map_while(cubes).collect() }
    }

    /// How many cells each phase after the first has.
    pub(super) fn cell_counts(&self) -> impl Iterator<Item = usize> {
        self.phases.iter().map(|cubes| cubes.count).chain([1])
    }

    /// Where a pair that can hit is solved. Either body may come first.
    #[inline(always)]
    pub(crate) fn address(&self, store: &Bodies, [a, b]: Pair) -> Address {
        if a as usize / BLOCK == b as usize / BLOCK {
            return Address { phase: 0, cell: a as usize / BLOCK };
        }
        self.across_blocks(store, [a, b])
    }

    #[inline]
    fn across_blocks(&self, store: &Bodies, [a, b]: Pair) -> Address {
        // Nothing is written to a body that does not give way, so any cell may read it.
        let [a, b] = match (store.is_dynamic(a), store.is_dynamic(b)) {
            (true, true) => [a, b],
            (is_first, _) => {
                let dynamic = if is_first { a } else { b };
                if store.kind(a).with(store.kind(b), true).is(Kind::SOLID) {
                    return Address { phase: 0, cell: dynamic as usize / BLOCK };
                }
                [dynamic; 2]
            }
        };
        let homes = [store.home(a), store.home(b)];
        for (phase, cubes) in (1..).zip(&self.phases) {
            let own = cubes.cube(homes[0]);
            if own == cubes.cube(homes[1]) {
                return Address {
                    phase,
                    cell: cubes.cells[place(own, cubes.cells.len())] as usize,
                };
            }
        }
        Address { phase: self.phases.len() + 1, cell: 0 }
    }
}
