//! The feature pairs that two patches list, in blocks of lanes.

use phys_lanes::LANES;

/// A point and a face, or two edges.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) vertices: [u32; 4],
    /// Which two they are. It rises along a list, and lasts from step to step.
    pub(super) id: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    /// Each stays this far apart, less what the patches have closed since the search. Endless if unused.
    pub(super) clearances: [f32; LANES],
    /// The distance that each keeps.
    pub(super) thicknesses: [f32; LANES],
    pub(super) entries: [Entry; LANES],
}

#[derive(Debug, Default)]
pub(super) struct Entries {
    pub(super) blocks: Vec<Block>,
    count: usize,
}

impl Entries {
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.count = 0;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, entry: Entry, thickness: f32, clearance: f32) {
        let (block, lane) = (self.count / LANES, self.count % LANES);
        if lane == 0 {
            let (thicknesses, entries) = Default::default();
            self.blocks.push(Block { clearances: [f32::INFINITY; LANES], thicknesses, entries });
        }
        let Block { clearances, thicknesses, entries } = &mut self.blocks[block];
        (clearances[lane], thicknesses[lane], entries[lane]) = (clearance, thickness, entry);
        self.count += 1;
    }
}
