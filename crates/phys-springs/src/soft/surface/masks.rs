//! The results of tests in lanes, kept as bits and picked out afterwards.

use phys_lanes::LANES;

/// Each mask stands for a lane's worth of numbers in a row.
#[derive(Debug, Default)]
pub(super) struct Masks {
    masks: Vec<u8>,
    firsts: Vec<u16>,
    /// How many are in use, in whole words.
    count: usize,
}

pub(super) struct Writer<'a> {
    masks: &'a mut [u8],
    firsts: &'a mut [u16],
}

impl Masks {
    /// Forgets all, and makes room for at `most` so many masks.
    #[inline(always)]
    pub(super) fn begin(&mut self, most: usize) -> Writer<'_> {
        self.count = most.next_multiple_of(size_of::<u64>());
        if self.masks.len() < self.count {
            self.masks.resize(self.count, 0);
            self.firsts.resize(self.count, 0);
        }
        let (masks, firsts) = (&mut self.masks[..self.count], &mut self.firsts[..self.count]);
        masks.fill(0);
        Writer { masks, firsts }
    }

    /// Calls `found` with the number of each set bit, in order.
    #[inline(always)]
    pub(super) fn for_each(&self, mut found: impl FnMut(u16)) {
        let firsts = self.firsts.as_chunks::<8>().0;
        for (&word, firsts) in self.masks[..self.count].as_chunks().0.iter().zip(firsts) {
            for bit in bits(u64::from_le_bytes(word)) {
                found(firsts[bit / LANES] + (bit % LANES) as u16);
            }
        }
    }
}

impl<'a> Writer<'a> {
    /// The next `count` masks to fill in, and the first number of each.
    #[inline(always)]
    pub(super) fn take(&mut self, count: usize) -> (&'a mut [u8], &'a mut [u16]) {
        let masks = self.masks.split_off_mut(..count).unwrap_or_default();
        (masks, self.firsts.split_off_mut(..count).unwrap_or_default())
    }
}

/// The places of the set bits, from the lowest.
#[inline(always)]
pub(super) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(place)
    })
}
