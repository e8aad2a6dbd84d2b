//! The feature pairs that two patches list.

use phys_lanes::LANES;

/// A point and a face, or two edges.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) vertices: [u32; 4],
    /// Which two they are. It rises along a list.
    pub(super) id: u32,
    /// The distance that they keep.
    pub(super) thickness: f32,
}

#[derive(Debug, Default)]
pub(super) struct Entries {
    pub(super) list: Vec<Entry>,
    /// How far the patches can have closed since the search, before each touches. Endless past the last.
    pub(super) rooms: Vec<[f32; LANES]>,
}

impl Entries {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.rooms.clear();
    }

    /// The two stay `clearance` apart in this substep.
    #[inline(always)]
    pub(super) fn push(&mut self, entry: Entry, clearance: f32) {
        let place = self.list.len();
        if place.is_multiple_of(LANES) {
            self.rooms.push([f32::INFINITY; LANES]);
        }
        self.rooms.as_flattened_mut()[place] = clearance - entry.thickness;
        self.list.push(entry);
    }
}
