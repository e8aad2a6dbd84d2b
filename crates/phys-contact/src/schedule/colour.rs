//! Graph colouring: sorts contacts into batches in which no moving body appears twice.

use phys_lanes::LANES;

use crate::bodies::Pair;

/// The colours that a body's contacts have taken.
#[derive(Clone, Copy, Debug, Default)]
struct Taken {
    first: u32,
    /// Past the first 32, colours are taken in sequence. Only a large body gets that far.
    further: u32,
}

/// Greedy colouring. Contacts of one colour share no body, and fill whole batches.
#[derive(Debug, Default)]
pub(crate) struct Colours {
    /// By place in the window. All clear between uses.
    taken: Vec<Taken>,
    /// The colour of each pair, and later its place: batch times lanes, plus lane.
    places: Vec<u32>,
    /// The size of each colour, and later the place after its last pair.
    ends: Vec<u32>,
}

impl Colours {
    /// Places `pairs`, of places in a window of `bodies`. Returns how many batches they fill.
    pub(crate) fn colour(
        &mut self,
        pairs: &[Pair],
        bodies: usize,
        moves: impl Fn(u32) -> bool,
    ) -> usize {
        if !pairs.is_empty() && self.taken.len() < bodies {
            self.taken.resize(bodies, Taken::default());
        }
        self.ends.clear();
        self.places.clear();
        for &pair in pairs {
            let [a, b] = pair.map(|slot| self.taken[slot as usize]);
            let free = (a.first | b.first).trailing_ones();
            let further = a.further.max(b.further);
            let colour = if free < u32::BITS { free } else { free + further };
            for (slot, mut taken) in pair.into_iter().zip([a, b]) {
                match 1_u32.checked_shl(free) {
                    Some(bit) => taken.first |= bit,
                    None => taken.further = further + 1,
                }
                if moves(slot) {
                    self.taken[slot as usize] = taken;
                }
            }
            if self.ends.len() <= colour as usize {
                self.ends.resize(colour as usize + 1, 0);
            }
            self.ends[colour as usize] += 1;
            self.places.push(colour);
        }
        for &slot in pairs.as_flattened() {
            self.taken[slot as usize] = Taken::default();
        }

        let mut next = 0;
        for end in &mut self.ends {
            (*end, next) = (next, next + end.next_multiple_of(LANES as u32));
        }
        for place in &mut self.places {
            let end = &mut self.ends[*place as usize];
            *place = *end;
            *end += 1;
        }
        next as usize / LANES
    }

    /// The batch and lane of each pair.
    pub(crate) fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.places.iter().copied().map(batch_and_lane)
    }

    /// Each batch that is not full, and how many of its lanes are used.
    pub(crate) fn partial_batches(&self) -> impl Iterator<Item = (usize, usize)> {
        self.ends.iter().copied().map(batch_and_lane).filter(|&(_, used)| used > 0)
    }
}

/// Splits a place, which is its batch times the lanes, plus its lane.
#[inline(always)]
pub(crate) fn batch_and_lane(place: u32) -> (usize, usize) {
    (place as usize / LANES, place as usize % LANES)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_batch_holds_a_moving_body_twice_even_round_a_hub() {
        let chain = (2..300).map(|slot| [slot, slot + 1]);
        let pairs: Vec<Pair> =
            (2..300).flat_map(|slot| [[0, slot], [1, slot]]).chain(chain).collect();
        let mut colours = Colours::default();
        let batches = colours.colour(&pairs, 301, |slot| slot != 1);

        let (mut places, mut seats) = (HashSet::new(), HashSet::new());
        for (pair, (batch, lane)) in pairs.iter().zip(colours.places()) {
            assert!(batch < batches && places.insert((batch, lane)));
            assert!(pair.iter().all(|&slot| slot == 1 || seats.insert((batch, slot))));
        }
        assert_eq!(places.len(), pairs.len());
    }
}
