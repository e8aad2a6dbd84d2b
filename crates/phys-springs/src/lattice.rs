//! Points on a grid.

use glam::DVec3;

/// Counts along three axes. An axis that is not in use has one point.
#[derive(Clone, Copy)]
pub(crate) struct Lattice(pub(crate) [usize; 3]);

pub(crate) type Place = [usize; 3];

pub(crate) const AXES: [Place; 3] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];

pub(crate) fn plus(a: Place, b: Place) -> Place {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

/// The corners of a cell's face, in order round it.
pub(crate) fn square(first: usize, second: usize) -> [Place; 4] {
    [[0; 3], AXES[first], plus(AXES[first], AXES[second]), AXES[second]]
}

impl Lattice {
    /// The first axis varies fastest.
    pub(crate) fn index(self, [i, j, k]: Place) -> u32 {
        ((k * self.0[1] + j) * self.0[0] + i) as u32
    }

    /// A row has its even points first, so that elements along it fall into two runs.
    pub(crate) fn slot(self, [i, j, k]: Place) -> u32 {
        self.index([i / 2 + i % 2 * self.0[0].div_ceil(2), j, k])
    }

    /// The inverse of [`Self::slot`].
    pub(crate) fn place(self, slot: usize) -> Place {
        let (row, column, evens) = (slot / self.0[0], slot % self.0[0], self.0[0].div_ceil(2));
        [column % evens * 2 + column / evens, row % self.0[1], row / self.0[1]]
    }

    /// In order of slot: each place at which `stencil` fits, and the slots that it then covers.
    pub(crate) fn fits<const N: usize>(
        self,
        stencil: [Place; N],
    ) -> impl Iterator<Item = (Place, [u32; N])> {
        let reach = |axis: usize| stencil.iter().fold(0, |most, place| most.max(place[axis]));
        let [across, up, deep] = [0, 1, 2].map(|axis| self.0[axis].saturating_sub(reach(axis)));
        let row = move |row: usize| {
            (0..across)
                .step_by(2)
                .chain((1..across).step_by(2))
                .map(move |i| [i, row % up, row / up])
        };
        (0..up * deep)
            .flat_map(row)
            .map(move |place| (place, stencil.map(|step| self.slot(plus(place, step)))))
    }

    /// The share of a whole cell that lies about `place`, along the axes not in `except`.
    pub(crate) fn share(self, place: Place, except: &[usize]) -> f64 {
        let is_at_end =
            |axis: usize| self.0[axis] > 1 && (place[axis] == 0 || place[axis] + 1 == self.0[axis]);
        (0..3)
            .filter(|axis| !except.contains(axis) && is_at_end(*axis))
            .fold(1.0, |share, _| 0.5 * share)
    }

    /// The slot of each point, and the position and mass of each slot.
    pub(crate) fn points(
        self,
        origin: DVec3,
        steps: [DVec3; 3],
        mass: f64,
    ) -> (Vec<u32>, Vec<DVec3>, Vec<f64>) {
        let cells: usize = self.0.iter().map(|&count| (count - 1).max(1)).product();
        let (mut slots, mut positions, mut masses) =
            (vec![0; self.0.iter().product()], Vec::new(), Vec::new());
        for (place, [slot]) in self.fits([[0; 3]]) {
            slots[self.index(place) as usize] = slot;
            positions
                .push(origin + (0..3).map(|axis| steps[axis] * place[axis] as f64).sum::<DVec3>());
            masses.push(mass / cells as f64 * self.share(place, &[]));
        }
        (slots, positions, masses)
    }

    /// The two triangles of the face at `place`. Their diagonals alternate, so that none is favoured.
    pub(crate) fn triangles(self, place: Place, first: usize, second: usize) -> [[u32; 3]; 2] {
        let [a, b, c, d] = square(first, second).map(|step| self.index(plus(place, step)));
        if place.iter().sum::<usize>() % 2 == 0 {
            [[a, b, c], [a, c, d]]
        } else {
            [[a, b, d], [b, c, d]]
        }
    }
}
