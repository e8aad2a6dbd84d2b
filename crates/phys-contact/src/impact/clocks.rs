//! Each body's impacts in this substep.

use crate::bodies::BLOCK;

/// After this many impacts in one substep a body stops bouncing, which ends an inelastic collapse.
pub(super) const MAX_BOUNCES: u32 = 128;

/// After this many, the resting solver takes over.
pub(super) const MAX_IMPACTS: u32 = MAX_BOUNCES + 16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    /// The time of the last one. The body's path holds only from then on.
    pub(super) time: f64,
    pub(super) impacts: u32,
    /// Those that count towards [`MAX_BOUNCES`]. In the exact model, only those of a collapse do.
    pub(super) spent: u32,
    /// The round of the last one, counted from 1.
    pub(super) round: u32,
    place: u8,
}

/// Those of one block's bodies that have been struck.
#[derive(Debug)]
pub(super) struct Clocks {
    struck: Vec<Clock>,
    /// Where each body's is in the list, if it is there at all. So it never needs clearing.
    entries: [u8; BLOCK],
}

impl Default for Clocks {
    fn default() -> Self {
        Self { struck: Vec::new(), entries: [0; BLOCK] }
    }
}

impl Clocks {
    pub(super) fn clear(&mut self) {
        self.struck.clear();
    }

    #[inline(always)]
    fn find(&self, place: usize) -> Option<&Clock> {
        self.struck
            .get(usize::from(self.entries[place]))
            .filter(|clock| usize::from(clock.place) == place)
    }

    #[inline(always)]
    pub(super) fn get(&self, place: usize) -> Clock {
        if self.struck.is_empty() {
            Clock::default()
        } else {
            self.find(place).copied().unwrap_or_default()
        }
    }

    #[inline]
    pub(super) fn get_mut(&mut self, place: usize) -> &mut Clock {
        if self.find(place).is_none() {
            self.entries[place] = self.struck.len() as u8;
            self.struck.push(Clock { place: place as u8, ..Clock::default() });
        }
        &mut self.struck[usize::from(self.entries[place])]
    }
}
