//! Vectors in rows of eight, for the searches that go through all of a hull's corners or faces.

use glam::DVec3;
use phys_lanes::{LANES, Real, Simd, Vector, dispatch, f64x8, prelude::*};

/// Eight linear functions: `vector · point - offset`.
#[derive(Clone, Debug, PartialEq)]
#[repr(align(64))]
struct Block {
    vectors: [[f64; LANES]; 3],
    offsets: [f64; LANES],
}

/// Points, or planes. The last block is filled up with copies of the last one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rows {
    blocks: Vec<Block>,
    count: usize,
}

impl Rows {
    pub(super) fn new(all: impl Iterator<Item = (DVec3, f64)>) -> Self {
        let all: Vec<_> = all.collect();
        let block = |own: &[(DVec3, f64)]| {
            let lanes: [_; LANES] = std::array::from_fn(|lane| own[lane.min(own.len() - 1)]);
            Block {
                vectors: [0, 1, 2].map(|axis| lanes.map(|lane| lane.0[axis])),
                offsets: lanes.map(|lane| lane.1),
            }
        };
        Self { blocks: all.chunks(LANES).map(block).collect(), count: all.len() }
    }

    /// The index of the one with the greatest `vector · point - weight · offset`.
    #[inline]
    pub(super) fn highest(&self, point: DVec3, weight: f64) -> usize {
        dispatch!(phys_lanes::level(), simd => {
            let (mut best, mut blocks) = (f64x8::splat(simd, f64::MIN), f64x8::splat(simd, 0.0));
            for (index, block) in (0_u32..).zip(&self.blocks) {
                let heights = block.heights(simd, point, weight);
                blocks = best.if_below(heights, f64x8::splat(simd, f64::from(index)), blocks);
                best = best.at_least(heights);
            }
            let top = f64x8::splat(simd, simd.reduce_max_f64x8(best));
            let lane = best.simd_eq(top).to_bitmask().trailing_zeros() as usize % LANES;
            (<[f64; LANES]>::from(blocks)[lane] as u32 as usize * LANES + lane).min(self.count - 1)
        })
    }

    /// Calls `found` with the index of each for which that is above `floor`, in ascending order.
    #[inline]
    pub(super) fn for_each_above(
        &self,
        point: DVec3,
        weight: f64,
        floor: f64,
        mut found: impl FnMut(usize),
    ) {
        const WORD: usize = u64::BITS as usize;
        for (number, blocks) in self.blocks.chunks(WORD / LANES).enumerate() {
            let mut bits = above(blocks, point, weight, floor);
            while bits != 0 {
                let index = number * WORD + bits.trailing_zeros() as usize;
                if index < self.count {
                    found(index);
                }
                bits &= bits - 1;
            }
        }
    }

    /// The least and the greatest `vector · direction`, for each direction.
    pub(super) fn ranges(&self, directions: [DVec3; 3]) -> [[f64; 2]; 3] {
        let mut ranges = [[0.0; 2]; 3];
        dispatch!(phys_lanes::level(), simd => {
            for (range, direction) in ranges.iter_mut().zip(directions) {
                let (mut low, mut high) = (f64x8::splat(simd, f64::MAX), f64x8::splat(simd, f64::MIN));
                for block in &self.blocks {
                    let heights = block.heights(simd, direction, 0.0);
                    (low, high) = (low.at_most(heights), high.at_least(heights));
                }
                // Adding zero gives a zero one sign on every processor.
                *range = [simd.reduce_min_f64x8(low) + 0.0, simd.reduce_max_f64x8(high) + 0.0];
            }
        });
        ranges
    }
}

/// A bit for each lane.
fn above(blocks: &[Block], point: DVec3, weight: f64, floor: f64) -> u64 {
    dispatch!(phys_lanes::level(), simd => {
        let mut bits = 0;
        for (index, block) in blocks.iter().enumerate() {
            let is_above = block.heights(simd, point, weight).simd_gt(f64x8::splat(simd, floor));
            bits |= is_above.to_bitmask() << (index * LANES);
        }
        bits
    })
}

impl Block {
    #[inline(always)]
    fn heights<S: Simd>(&self, simd: S, point: DVec3, weight: f64) -> f64x8<S> {
        let offsets: f64x8<S> = self.offsets.simd_into(simd);
        Vector::load_doubles(simd, &self.vectors).dot(Vector::spread(point, offsets))
            - offsets * weight
    }
}
