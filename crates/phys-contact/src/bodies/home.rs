//! Where each body was when the store was last sorted. The schedule draws its cells from that.

use glam::DVec3;
use phys_collide::Periodic;
use serde::{Deserialize, Serialize};

/// A place in whole units of a [`Lattice`]. It wraps round, so far bodies may share one.
pub(crate) type Home = [u16; 3];

/// The unit, in typical diameters. Two such bodies that are near each other are less than one apart.
const UNIT: f64 = 1.5;

/// Sorting tells apart this many binary digits of a unit.
pub(super) const FINE_BITS: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lattice {
    /// Along each axis.
    units_per_metre: DVec3,
    /// One less than the units after which each axis wraps round: a power of two.
    pub(crate) masks: [u16; 3],
}

impl Lattice {
    pub(super) fn new(diameter: f64, periodic: &Periodic) -> Self {
        let mut units_per_metre = DVec3::splat(1.0 / (UNIT * diameter));
        let mut masks = [u16::MAX; 3];
        // A period is a whole number of units, so that the cells wrap round with it.
        for axis in 0..3 {
            if let Some(range) = periodic.range(axis) {
                let period = range.end - range.start;
                let units =
                    1_u32 << ((period * units_per_metre[axis]) as u32).clamp(1, 1 << 16).ilog2();
                units_per_metre[axis] = f64::from(units) / period;
                masks[axis] = (units - 1) as u16;
            }
        }
        Self { units_per_metre, masks }
    }

    /// A home, with [`FINE_BITS`] more digits.
    #[inline]
    pub(super) fn fine(&self, position: DVec3) -> [u32; 3] {
        let scaled = position * self.units_per_metre * f64::from(1 << FINE_BITS);
        let wrap = |axis: usize| ((u32::from(self.masks[axis]) + 1) << FINE_BITS) - 1;
        [0, 1, 2].map(|axis| scaled[axis] as i64 as u32 & wrap(axis))
    }

    #[inline]
    pub(super) fn home(&self, position: DVec3) -> Home {
        self.fine(position).map(|fine| (fine >> FINE_BITS) as u16)
    }

    /// Whether a body at `position` is more than a unit from the one that was its `home`.
    pub(super) fn is_away(&self, position: DVec3, home: Home) -> bool {
        let now = self.home(position);
        (0..3).any(|axis| now[axis].wrapping_sub(home[axis]).wrapping_add(1) & self.masks[axis] > 2)
    }
}

/// For each state of Hilbert's curve and each corner of a cube: the corner's place along the
/// curve, plus eight times the state within it (Hamilton, "Compact Hilbert Indices", 2006).
const CURVE: [[u8; 8]; 24] = {
    const fn turn_left(bits: usize, by: usize) -> usize {
        (bits << by | bits >> (3 - by)) & 7
    }
    const ENTRIES: [usize; 8] = [0, 0, 0, 3, 3, 6, 6, 5];
    const DIRECTIONS: [usize; 8] = [0, 1, 1, 2, 2, 1, 1, 0];
    let mut table = [[0; 8]; 24];
    let mut index = 0;
    while index < 24 * 8 {
        let (state, place) = (index / 8, index % 8);
        let (entry, direction) = (state % 8, state / 8);
        let corner = turn_left(place ^ place >> 1, (direction + 1) % 3) ^ entry;
        let next_entry = entry ^ turn_left(ENTRIES[place], (direction + 1) % 3);
        let next_direction = (direction + DIRECTIONS[place] + 1) % 3;
        table[state][corner] = (place + 8 * (next_entry + 8 * next_direction)) as u8;
        index += 1;
    }
    table
};

/// How far along Hilbert's curve a [fine](Lattice::fine) place is. Any run of the curve is compact.
#[inline]
pub(super) fn hilbert([x, y, z]: [u32; 3]) -> u64 {
    let (mut distance, mut state) = (0, 0);
    for bit in (0..u16::BITS + FINE_BITS).rev() {
        let corner = (x >> bit & 1) | (y >> bit & 1) << 1 | (z >> bit & 1) << 2;
        let entry = CURVE[state][corner as usize];
        distance = distance << 3 | u64::from(entry % 8);
        state = usize::from(entry / 8);
    }
    distance
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_steps_from_each_place_to_one_beside_it() {
        let mut places: Vec<_> = (0..4096).map(|n| [n % 16, n / 16 % 16, n / 256]).collect();
        places.sort_by_key(|&place| hilbert(place));
        for pair in places.windows(2) {
            let steps: u32 = (0..3).map(|axis| pair[0][axis].abs_diff(pair[1][axis])).sum();
            assert_eq!(steps, 1, "{pair:?}");
        }
    }
}
