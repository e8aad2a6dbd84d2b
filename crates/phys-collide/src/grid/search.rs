//! Scans runs of cells, eight balls at a time.

use std::ops::Range;

use glam::{DVec3, Vec3};
use phys_lanes::{LANES, Simd, Vector, dispatch, f32x8, prelude::*};

use super::{Grid, level::Level};
use crate::{Ball, Periodic};

/// Receives the first slot of eight, and a bit for each of them that is near.
pub(super) trait Sink {
    fn take(&mut self, first: usize, near: u8);
}

/// How many rows with a near ball wait to be visited.
const HITS: usize = 8;

/// Notes each scanned row in the next place, so that no scan waits for the result of the last.
struct EachSlot<'a> {
    rows: [(u32, u8); HITS],
    count: usize,
    found: &'a mut dyn FnMut(usize),
}

impl EachSlot<'_> {
    #[inline(never)]
    fn flush(&mut self) {
        for &(first, mut near) in &self.rows[..std::mem::take(&mut self.count)] {
            while near != 0 {
                (self.found)((first + near.trailing_zeros()) as usize);
                near &= near - 1;
            }
        }
    }
}

impl Sink for EachSlot<'_> {
    #[inline(always)]
    fn take(&mut self, first: usize, near: u8) {
        if self.count == HITS {
            self.flush();
        }
        self.rows[self.count % HITS] = (first as u32, near);
        self.count += usize::from(near != 0);
    }
}

/// One ball in every lane.
#[derive(Clone, Copy)]
struct Probe<S: Simd> {
    centre: Vector<f32x8<S>>,
    radius: f32x8<S>,
}

impl<S: Simd> Probe<S> {
    #[inline(always)]
    fn new(simd: S, (centre, radius): (Vec3, f32)) -> Self {
        let [x, y, z] = centre.to_array();
        let centre = Vector([x.simd_into(simd), y.simd_into(simd), z.simd_into(simd)]);
        Self { centre, radius: radius.simd_into(simd) }
    }
}

impl Grid {
    /// [`Self::for_each_near`], in slots.
    ///
    /// It is not generic, so that its kernels are compiled once.
    pub(crate) fn for_each_slot_near(&self, ball: &Ball, found: &mut dyn FnMut(usize)) {
        let mut sink = EachSlot { rows: [(0, 0); HITS], count: 0, found };
        dispatch!(phys_lanes::level(), simd => {
            for level in &self.levels {
                self.search_level(simd, level, ball, &mut sink);
            }
        });
        sink.flush();
    }

    /// [`Self::for_each_near`] where space repeats. It gives places in [`Self::order`], and one may
    /// come more than once.
    #[inline]
    pub fn for_each_slot_around(
        &self,
        ball: &Ball,
        periodic: &Periodic,
        mut found: impl FnMut(usize),
    ) {
        if !periodic.repeats() {
            return self.for_each_slot_near(ball, &mut found);
        }
        self.for_each_image(ball, periodic, |shift| {
            self.for_each_slot_near(&Ball::new(ball.centre + shift, ball.radius), &mut found);
        });
    }

    /// Visits each shift that may make `ball` the nearest image to one that it touches.
    #[inline]
    pub(crate) fn for_each_image(
        &self,
        ball: &Ball,
        periodic: &Periodic,
        visit: impl FnMut(DVec3),
    ) {
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for Level { population, .. } in &self.levels {
            let reach =
                DVec3::splat(ball.radius + population.max_radius).min(periodic.half_periods());
            (low, high) = (low.min(population.min - reach), high.max(population.max + reach));
        }
        periodic.for_each_shift(low - ball.centre, high - ball.centre, visit);
    }

    /// Finds the partners of the ball in `slot`, so that each pair is found from one side only:
    /// in the later half of the cells around it, and among all larger balls.
    #[inline(always)]
    pub(super) fn search_partners<S: Simd>(
        &self,
        simd: S,
        slot: usize,
        balls: &[Ball],
        sink: &mut impl Sink,
    ) {
        let (level, larger) = self.level_of(slot);
        let [x, y, z, radius] = &self.columns;
        let probe = Probe::new(simd, (Vec3::new(x[slot], y[slot], z[slot]), radius[slot]));
        let cell = self.sorted.cells[slot] as usize - level.first_cell;
        let (row, slab) = (level.row, level.slab);
        let rows = [row, slab - row, slab, slab + row];

        if cell + slab + row + 2 <= level.cell_count {
            let starts = &self.sorted.starts[level.first_cell + cell..];
            self.scan(probe, slot + 1..starts[2] as usize, sink);
            for row in rows {
                self.scan(probe, starts[row - 1] as usize..starts[row + 2] as usize, sink);
            }
        } else {
            self.scan(
                probe,
                slot + 1..self.sorted.starts[level.first_cell + cell + 1] as usize,
                sink,
            );
            self.scan_cells(probe, level, cell + 1, 1, sink);
            for row in rows {
                self.scan_cells(probe, level, cell + row - 1, 3, sink);
            }
        }
        for level in larger {
            self.search_level(simd, level, &self.grown(slot, balls), sink);
        }
    }

    /// The level that holds `slot`, and the levels of larger balls.
    #[inline(always)]
    fn level_of(&self, slot: usize) -> (&Level, &[Level]) {
        let mut index = 0;
        while self.levels[index].slots.end <= slot {
            index += 1;
        }
        (&self.levels[index], &self.levels[index + 1..])
    }

    #[inline(always)]
    fn search_level<S: Simd>(&self, simd: S, level: &Level, ball: &Ball, sink: &mut impl Sink) {
        let reach = ball.radius + level.population.max_radius;
        let low = (ball.centre - reach).max(level.population.min);
        let high = (ball.centre + reach).min(level.population.max);
        if !low.cmple(high).all() {
            return;
        }
        let probe = Probe::new(simd, level.narrow(ball));
        if level.slots.len() <= 2 * LANES {
            return self.scan(probe, level.slots.clone(), sink);
        }
        let (low, high) = (level.coordinates(low), level.coordinates(high));
        let span = |rank: usize| (high[level.axes[rank]] - low[level.axes[rank]] + 1) as usize;
        let is_wide = span(0).saturating_mul(span(1)) > level.slots.len() / LANES;
        if is_wide
            || (span(0) - 1) * level.slab + (span(1) - 1) * level.row + span(2) > level.cell_count
        {
            return self.scan(probe, level.slots.clone(), sink);
        }
        // A long run wraps into the next row; `done` keeps those cells from being seen twice.
        let (corner, mut done) = (level.cell(low), 0);
        for slab in 0..span(0) {
            for row in 0..span(1) {
                let start = slab * level.slab + row * level.row;
                let (start, end) = (start.max(done), start + span(2));
                if start < end {
                    self.scan_cells(probe, level, corner + start, end - start, sink);
                    done = end;
                }
            }
        }
    }

    #[inline(always)]
    fn scan_cells<S: Simd>(
        &self,
        probe: Probe<S>,
        level: &Level,
        first: usize,
        count: usize,
        sink: &mut impl Sink,
    ) {
        let start_of = |cell: usize| self.sorted.starts[level.first_cell + cell] as usize;
        let first = first & (level.cell_count - 1);
        self.scan(probe, start_of(first)..start_of((first + count).min(level.cell_count)), sink);
        if first + count > level.cell_count {
            self.scan(probe, start_of(0)..start_of(first + count - level.cell_count), sink);
        }
    }

    /// Always tests one row, even of an empty run: that is cheaper than a mispredicted branch.
    #[inline(always)]
    fn scan<S: Simd>(&self, probe: Probe<S>, slots: Range<usize>, sink: &mut impl Sink) {
        let simd = probe.radius.simd;
        let [x, y, z, radius] = &self.columns;
        let mut first = slots.start;
        loop {
            let offset = Vector([row(simd, x, first), row(simd, y, first), row(simd, z, first)])
                - probe.centre;
            let reach = row(simd, radius, first) + probe.radius;
            let near = offset.dot(offset).simd_le(reach * reach).to_bitmask();
            let in_run = (1 << (slots.end - first).min(LANES)) - 1;
            sink.take(first, (near & in_run) as u8);
            first += LANES;
            if first >= slots.end {
                return;
            }
        }
    }
}

#[inline(always)]
fn row<S: Simd>(simd: S, column: &[f32], first: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &column[first..first + LANES])
}
