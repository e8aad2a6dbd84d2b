//! Vectors by the column, and the windows of them that threads work in.

use glam::DVec3;
use phys_lanes::{Double, Vector};
use phys_tasks::prelude::*;

use super::{Elements, Fabric, for_each_point};

/// A vector for each slot, or for a stretch of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns<T = Vec<f64>>(pub(crate) [T; 3]);

impl<T: AsRef<[f64]>> Columns<T> {
    #[inline(always)]
    pub(crate) fn read<R: Double>(&self, slot: usize, lanes: R) -> Vector<R> {
        let [x, y, z] = &self.0;
        Vector([
            lanes.read(x.as_ref(), slot),
            lanes.read(y.as_ref(), slot),
            lanes.read(z.as_ref(), slot),
        ])
    }

    #[inline(always)]
    pub(crate) fn read_each<const N: usize, R: Double>(
        &self,
        slots: [usize; N],
        lanes: R,
    ) -> [Vector<R>; N] {
        let mut vectors = [Vector([lanes; 3]); N];
        for_each_point!(point in N => vectors[point] = self.read(slots[point], lanes));
        vectors
    }

    #[inline(always)]
    pub(crate) fn get(&self, slot: usize) -> DVec3 {
        self.read(slot, 0.0).into()
    }
}

impl<T: AsRef<[f64]> + AsMut<[f64]>> Columns<T> {
    #[inline(always)]
    pub(crate) fn write<R: Double>(&mut self, slot: usize, vector: Vector<R>) {
        for (column, value) in self.0.iter_mut().zip(vector.0) {
            value.write(column.as_mut(), slot);
        }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, slot: usize, vector: DVec3) {
        self.write(slot, vector.into());
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, slot: usize, vector: DVec3) {
        self.set(slot, self.get(slot) + vector);
    }
}

impl Columns {
    pub(crate) fn fill(&mut self, count: usize, vector: impl Fn(usize) -> DVec3) {
        self.0.iter_mut().for_each(|column| column.resize(count, 0.0));
        (0..count).for_each(|slot| self.set(slot, vector(slot)));
    }

    pub(crate) fn chunks(
        &mut self,
        first: usize,
        size: usize,
    ) -> impl IndexedParallelIterator<Item = Columns<&mut [f64]>> {
        let [x, y, z] = self.0.each_mut().map(|column| {
            let first = first.min(column.len());
            column[first..].par_chunks_mut(size)
        });
        (x, y, z).into_par_iter().map(|(x, y, z)| Columns([x, y, z]))
    }
}

/// A tile's slots and those of the next.
pub(crate) struct Window<'a> {
    pub(crate) start: usize,
    pub(crate) elements: &'a Elements,
    pub(crate) positions: Columns<&'a mut [f64]>,
    /// A second vector for each slot, such as where it was a substep ago.
    pub(crate) others: Columns<&'a mut [f64]>,
    pub(crate) inverse_masses: &'a [f64],
}

impl Window<'_> {
    #[inline(always)]
    pub(crate) fn inverse_masses_of<const N: usize, R: Double>(
        &self,
        slots: [usize; N],
        lanes: R,
    ) -> [R; N] {
        let mut each = [lanes; N];
        for_each_point!(point in N => each[point] = lanes.read(self.inverse_masses, slots[point]));
        each
    }

    /// Shows the compiler that the columns have one length, so that it checks each slot once.
    #[inline(always)]
    pub(crate) fn evened(&mut self) -> Window<'_> {
        let count = self.inverse_masses.len();
        let ([a, b, c], [d, e, f]) = (&mut self.positions.0, &mut self.others.0);
        Window {
            positions: Columns([&mut a[..count], &mut b[..count], &mut c[..count]]),
            others: Columns([&mut d[..count], &mut e[..count], &mut f[..count]]),
            ..*self
        }
    }
}

/// The windows of the even tiles hold every slot once.
pub(crate) const EVEN: usize = 0;
pub(crate) const ODD: usize = 1;

impl Fabric {
    pub(crate) fn windows<'a>(
        &'a self,
        parity: usize,
        [positions, others]: [&'a mut Columns; 2],
        inverse_masses: &'a [f64],
    ) -> impl IndexedParallelIterator<Item = Window<'a>> {
        let (first, size) = (parity * self.tile_size, 2 * self.tile_size);
        positions
            .chunks(first, size)
            .zip(others.chunks(first, size))
            .with_max_len(1)
            .enumerate()
            .map(move |(index, (positions, others))| {
                let start = first + index * size;
                let inverse_masses = &inverse_masses[start..][..positions.0[0].len()];
                Window {
                    start,
                    elements: &self.tiles[parity + 2 * index],
                    positions,
                    others,
                    inverse_masses,
                }
            })
    }
}
