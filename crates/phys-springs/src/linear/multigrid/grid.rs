//! Coarsens a lattice by dropping every other plane of it.
//!
//! Linear interpolation brings back every rigid motion, however the lattice has turned.

use crate::lattice::Lattice;

/// An axis waits while its cells are this many times as long as the shortest. The smoother does
/// little along it.
const MOST_ASPECT: f64 = 1.5;

/// Where a lattice's planes lie at rest, along each of its axes.
#[derive(Clone, Debug)]
pub(crate) struct Grid([Vec<f64>; 3]);

/// A grid's tie to the next coarser.
pub(super) struct Halving {
    fine: Lattice,
    pub(super) coarse: Grid,
    /// For each fine plane of each axis, the coarse ones about it and their weights.
    parents: [Vec<Vec<(usize, f64)>>; 3],
}

impl Grid {
    pub(crate) fn new(lattice: Lattice, sides: [f64; 3]) -> Self {
        Self(
            [0, 1, 2]
                .map(|axis| (0..lattice.0[axis]).map(|plane| plane as f64 * sides[axis]).collect()),
        )
    }

    fn lattice(&self) -> Lattice {
        Lattice(self.0.each_ref().map(Vec::len))
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(Vec::len).product()
    }

    pub(super) fn halve(&self) -> Halving {
        let side = |planes: &Vec<f64>| match planes[..] {
            [_, _, .., last] => last / (planes.len() - 1) as f64,
            _ => f64::INFINITY,
        };
        let shortest = self.0.iter().map(side).fold(f64::INFINITY, f64::min);
        let coarse = Self(self.0.each_ref().map(|planes| {
            let (old, new) = (planes.len() - 1, planes.len() / 2);
            if planes.len() <= 2 || side(planes) > MOST_ASPECT * shortest {
                return planes.clone();
            }
            (0..=new).map(|plane| planes[(plane * old + new / 2) / new]).collect()
        }));
        let parents = [0, 1, 2].map(|axis| {
            self.0[axis].iter().map(|&place| parents(place, &coarse.0[axis])).collect()
        });
        Halving { fine: self.lattice(), coarse, parents }
    }
}

fn parents(place: f64, planes: &[f64]) -> Vec<(usize, f64)> {
    let above = planes.partition_point(|&plane| plane < place);
    if planes[above] == place {
        return vec![(above, 1.0)];
    }
    let share = (place - planes[above - 1]) / (planes[above] - planes[above - 1]);
    vec![(above - 1, 1.0 - share), (above, share)]
}

impl Halving {
    /// Hands `found` each coarse slot that the fine `slot` follows, and its weight.
    pub(super) fn interpolate(&self, slot: usize, mut found: impl FnMut(usize, f64)) {
        let (place, coarse) = (self.fine.place(slot), self.coarse.lattice());
        for &(k, deep) in &self.parents[2][place[2]] {
            for &(j, up) in &self.parents[1][place[1]] {
                for &(i, across) in &self.parents[0][place[0]] {
                    found(coarse.slot([i, j, k]) as usize, across * up * deep);
                }
            }
        }
    }
}
