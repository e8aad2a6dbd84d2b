//! Lends bodies to a store of their own for one step.

use super::{block::BLOCK, store::Bodies};

impl Bodies {
    /// A store with a copy of the body in each of `slots`, under the same id and handle.
    pub(crate) fn copy_of(&self, slots: impl Iterator<Item = u32>) -> Self {
        let mut slots: Vec<_> = slots.collect();
        slots.sort_unstable_by_key(|&slot| self.tag(slot).id);
        let mut copy = Self { periodic: self.periodic, ..Self::default() };
        copy.insert(slots.iter().map(|&slot| (self.tag(slot).id, self.tag(slot).handle)));
        for (new, &slot) in slots.iter().enumerate() {
            let (block, (from, old)) = (&mut copy.blocks[new / BLOCK], self.locate(slot));
            block.copy(new % BLOCK, from, old);
            block.resting[new % BLOCK] = from.resting[old];
        }
        copy.close_step();
        copy
    }

    /// Empties `slots`, but saves them as still their bodies'. The store must not be sorted until
    /// they are [taken back](Self::take_back).
    pub(crate) fn lend(&mut self, slots: &[u32]) {
        for &slot in slots {
            self.reserved.push((self.tag(slot).id, slot));
            self.blocks[slot as usize / BLOCK].vacate(slot as usize % BLOCK);
        }
        self.count -= slots.len();
    }

    /// Fills the slots that were last lent. Each comes with its body's slot in `copy`.
    pub(crate) fn take_back(&mut self, copy: &Self, slots: &[[u32; 2]]) {
        for &[slot, theirs] in slots {
            let (block, place) = (&mut self.blocks[slot as usize / BLOCK], slot as usize % BLOCK);
            let (from, old) = copy.locate(theirs);
            block.copy(place, from, old);
            block.next_resting[place] = from.resting[old];
            block.is_edited = true;
        }
        self.reserved.truncate(self.reserved.len() - slots.len());
        self.count += slots.len();
    }
}
