//! The elements of a deformable, arranged for threads and lanes.
//!
//! Points sit in *slots*, cut into *tiles* of one size. An element belongs to the tile of its lowest
//! slot, and reaches no further than the next. So even tiles can run side by side, then odd ones.
//! Like elements on consecutive slots form a *run*, which needs no gathering.

pub(crate) mod cell;
pub(crate) mod columns;
pub(crate) mod laws;

use glam::DVec3;
use phys_lanes::{Double, Simd, f64x4, f64x8, prelude::*};

use self::{
    cell::Cell,
    laws::{Bend, Law, Shear, Strain, Stretch},
};

const MIN_TILE: usize = 1024;

/// A loop over an element's points, written out. One with bounds checks may be left rolled, which
/// keeps its vectors in memory.
macro_rules! for_each_point {
    ($point:ident in $count:ident => $body:expr) => {
        const { assert!($count <= 8) };
        $crate::fabric::for_each_point!($point in $count => $body; 0 1 2 3 4 5 6 7);
    };
    ($point:ident in $count:ident => $body:expr; $($index:literal)*) => {
        $(if let Some($point) = const { if $index < $count { Some($index) } else { None } } {
            $body
        })*
    };
}
pub(crate) use for_each_point;

/// Something to do with every element.
pub(crate) trait Visitor {
    /// Takes as many like elements as `lanes` is wide, of which the first is on `slots`.
    fn visit<const N: usize, R: Double>(&mut self, law: &impl Law<N>, slots: [usize; N], lanes: R);
}

/// The same, one element at a time.
pub(crate) trait Inspector {
    fn inspect<const N: usize>(&mut self, law: &impl Law<N>, slots: [usize; N]);
}

#[derive(Clone, Debug)]
pub(crate) struct Run<L, const N: usize> {
    pub(crate) law: L,
    first: [u32; N],
    pub(crate) count: u32,
    /// How many in a row share no point, and so can go in lanes.
    pub(crate) apart: u32,
}

impl<L, const N: usize> Run<L, N> {
    /// Those of the element `step` along it, counted from `start`.
    #[inline(always)]
    pub(crate) fn slots(&self, step: u32, start: usize) -> [usize; N] {
        let mut slots = [0; N];
        for (slot, first) in slots.iter_mut().zip(self.first) {
            *slot = (first + step - start as u32) as usize;
        }
        slots
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Runs<L, const N: usize>(Vec<Run<L, N>>);

impl<L, const N: usize> Default for Runs<L, N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<L: Law<N>, const N: usize> Runs<L, N> {
    /// Adds an element, unless it has no stiffness.
    pub(crate) fn push(&mut self, law: L, slots: [u32; N]) {
        match self.0.last_mut() {
            _ if law.compliance() == f64::INFINITY => {}
            Some(last) if last.law == law && last.first.map(|slot| slot + last.count) == slots => {
                last.count += 1
            }
            _ => self.0.push(Run { law, first: slots, count: 1, apart: 1 }),
        }
    }

    pub(crate) fn runs(&self) -> &[Run<L, N>] {
        &self.0
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = (L, [u32; N])> {
        self.0
            .iter()
            .flat_map(|run| (0..run.count).map(|step| (run.law, run.first.map(|slot| slot + step))))
    }

    fn spread(&self) -> usize {
        let spread = |run: &Run<L, N>| {
            run.first.iter().fold(0, |most, &slot| most.max(slot)) - lowest(run.first)
        };
        self.0.iter().map(spread).max().unwrap_or_default() as usize
    }

    fn deal(self, tiles: &mut [Elements], size: u32, list: impl Fn(&mut Elements) -> &mut Self) {
        for Run { law, mut first, count: mut left, .. } in self.0 {
            let gaps = (0..N).flat_map(|i| (0..i).map(move |j| first[i].abs_diff(first[j])));
            let apart = gaps.fold(u32::MAX, u32::min);
            while left > 0 {
                let count = left.min(size - lowest(first) % size);
                list(&mut tiles[(lowest(first) / size) as usize]).0.push(Run {
                    law,
                    first,
                    count,
                    apart,
                });
                (first, left) = (first.map(|slot| slot + count), left - count);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn visit<S: Simd>(&self, simd: S, start: usize, visitor: &mut impl Visitor) {
        for run in &self.0 {
            let mut step = 0;
            // An element is one long chain of waits. Eight at once keep the processor busy, if the registers hold them.
            while const { N <= 2 || 2 * N <= <S::f64s as SimdBase<S>>::LEN }
                && run.apart.min(run.count - step) >= 8
            {
                visitor.visit(&run.law, run.slots(step, start), f64x8::splat(simd, 0.0));
                step += 8;
            }
            while run.apart.min(run.count - step) >= 4 {
                visitor.visit(&run.law, run.slots(step, start), f64x4::splat(simd, 0.0));
                step += 4;
            }
            for step in step..run.count {
                visitor.visit(&run.law, run.slots(step, start), 0.0);
            }
        }
    }

    fn inspect(&self, inspector: &mut impl Inspector) {
        for run in &self.0 {
            (0..run.count).for_each(|step| inspector.inspect(&run.law, run.slots(step, 0)));
        }
    }
}

fn lowest<const N: usize>(slots: [u32; N]) -> u32 {
    slots.into_iter().fold(u32::MAX, u32::min)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Elements {
    pub(crate) stretches: Runs<Stretch, 2>,
    pub(crate) shears: Runs<Shear, 4>,
    pub(crate) joints: Runs<Bend<3>, 3>,
    pub(crate) hinges: Runs<Bend<4>, 4>,
    pub(crate) cells: Runs<Cell, 8>,
}

impl Elements {
    /// Slots count from `start`.
    #[inline(always)]
    pub(crate) fn visit<S: Simd>(&self, simd: S, start: usize, visitor: &mut impl Visitor) {
        self.cells.visit(simd, start, visitor);
        self.hinges.visit(simd, start, visitor);
        self.joints.visit(simd, start, visitor);
        self.shears.visit(simd, start, visitor);
        self.stretches.visit(simd, start, visitor);
    }

    pub(crate) fn inspect(&self, inspector: &mut impl Inspector) {
        self.cells.inspect(inspector);
        self.hinges.inspect(inspector);
        self.joints.inspect(inspector);
        self.shears.inspect(inspector);
        self.stretches.inspect(inspector);
    }
}

#[derive(Debug)]
pub(crate) struct Fabric {
    pub(crate) tiles: Vec<Elements>,
    pub(crate) tile_size: usize,
}

impl Fabric {
    pub(crate) fn new(elements: Elements, slots: usize) -> Self {
        let Elements { stretches, shears, joints, hinges, cells } = elements;
        let spreads =
            [stretches.spread(), shears.spread(), joints.spread(), hinges.spread(), cells.spread()];
        let tile_size = spreads.into_iter().fold(MIN_TILE, usize::max);
        let (mut tiles, size) =
            (vec![Elements::default(); slots.div_ceil(tile_size)], tile_size as u32);
        stretches.deal(&mut tiles, size, |tile| &mut tile.stretches);
        shears.deal(&mut tiles, size, |tile| &mut tile.shears);
        joints.deal(&mut tiles, size, |tile| &mut tile.joints);
        hinges.deal(&mut tiles, size, |tile| &mut tile.hinges);
        cells.deal(&mut tiles, size, |tile| &mut tile.cells);
        Self { tiles, tile_size }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = (Cell, [u32; 8])> {
        self.tiles.iter().flat_map(|tile| tile.cells.elements())
    }

    pub(crate) fn inspect(&self, inspector: &mut impl Inspector) {
        self.tiles.iter().for_each(|tile| tile.inspect(inspector));
    }
}

/// One element's strain, with each slot at its place in `positions`.
#[inline]
pub(crate) fn strain_at<const N: usize>(
    law: &impl Law<N>,
    slots: [usize; N],
    positions: &[DVec3],
) -> Strain<f64, N> {
    law.strain(&slots.map(|slot| positions[slot].into()))
}
