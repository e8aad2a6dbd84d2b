//! The forces of a jelly's cells, and their Jacobians. Each of a cell's strains has its damper, as
//! the one strain of a [simple element](super::elements) has.

use glam::{DMat3, DVec3};
use phys_lanes::{Double, Vector, dispatch, f64x4, prelude::*};
use phys_tasks::prelude::*;

use super::elements::{CHUNK, Corners, Family, Firmness, Pose, offsets};
use crate::{
    fabric::cell::{CRUSH_STIFFNESS, Cell, FOLD, FOLDED, SHEAR, STRETCH, Strains, work},
    linear::{blocks::outer, sparse::Accumulator},
};

/// A cell within a step.
#[derive(Clone, Copy, Default)]
struct Tangent {
    /// The strains at which the springs and the dampers cancel.
    neutral: Strains<f64>,
    /// Its corners, as offsets from the first.
    points: [DVec3; 8],
    /// Of the energy.
    gradient: [DVec3; 8],
    /// The mean strains that are expected to be borne: three stretches and three shears.
    expected: [f64; 6],
    /// The strain of folding that it bears.
    fold: f64,
}

pub(super) struct Cells {
    cells: Vec<(Cell, [u32; 8])>,
    tangents: Vec<Tangent>,
    corners: Corners<8>,
    /// The stiffness with the dampers, over that without.
    stiffening: f64,
}

impl Cells {
    pub(super) fn new(nodes: usize, cells: Vec<(Cell, [u32; 8])>) -> Self {
        let corners = Corners::new(nodes, || cells.iter().map(|cell| cell.1));
        Self { cells, tangents: Vec::new(), corners, stiffening: 1.0 }
    }
}

impl Family for Cells {
    fn begin(&mut self, starts: &[DVec3], damping_time: f64, _: Firmness, h: f64) {
        self.stiffening = 1.0 + damping_time / h;
        let dampers_share = damping_time / (h + damping_time);
        let tangents = self.cells.par_iter().with_min_len(CHUNK).map(|(cell, nodes)| {
            let strains = cell.shape(&offsets(nodes, starts).map(Into::into)).strains;
            Tangent {
                neutral: strains.map(|strain| strain * dampers_share),
                expected: std::array::from_fn(|index| strains[index] * (1.0 - dampers_share)),
                ..Tangent::default()
            }
        });
        tangents.collect_into_vec(&mut self.tangents);
    }

    fn strain(&mut self, pose: Pose) -> f64 {
        let energy = |((cell, nodes), tangent): (&(Cell, [u32; 8]), &mut Tangent)| {
            tangent.points = pose.points(nodes);
            let shape = cell.shape(&tangent.points.map(Into::into));
            let borne = std::array::from_fn(|index| shape.strains[index] - tangent.neutral[index]);
            let (stresses, stiffness) = (cell.stresses(&borne), self.stiffening / cell.compliance);
            tangent.fold = if shape.strains[FOLD] > 0.0 { borne[FOLD] } else { 0.0 };
            tangent.gradient =
                cell.gradient(&shape, &stresses).map(|slope| DVec3::from(slope) * stiffness);
            0.5 * stiffness * work(&borne, &stresses)
        };
        let chunks = self.cells.par_chunks(CHUNK).zip(self.tangents.par_chunks_mut(CHUNK));
        let energies = chunks.map(|(cells, tangents)| cells.iter().zip(tangents).map(energy).sum());
        energies.collect::<Vec<f64>>().into_iter().sum()
    }

    fn expect(&mut self, step: Option<&[DVec3]>) {
        let cells = (&self.cells, &mut self.tangents).into_par_iter().with_min_len(CHUNK);
        cells.for_each(|((cell, nodes), tangent)| {
            let shape = cell.shape(&tangent.points.map(Into::into));
            let gains = step
                .map_or([0.0; _], |step| cell.rates(&shape, &offsets(nodes, step).map(Into::into)));
            tangent.expected = std::array::from_fn(|index| {
                shape.strains[index] + gains[index] - tangent.neutral[index]
            });
        });
    }

    fn gradient(&self, node: usize) -> DVec3 {
        self.corners.around(node).map(|(cell, corner)| self.tangents[cell].gradient[corner]).sum()
    }

    fn add_row(&self, node: usize, first: usize, is_free: &[bool], sums: &mut Accumulator) {
        for (index, corner) in self.corners.around(node) {
            let ((cell, nodes), tangent) = (&self.cells[index], &self.tangents[index]);
            let mut blocks = material_row(cell, &tangent.points, corner);
            add_geometric_row(cell, tangent, corner, &mut blocks);
            if tangent.fold > 0.0 {
                add_fold_row(cell, tangent, corner, &mut blocks);
            }
            for (block, &other) in blocks.iter().zip(nodes) {
                if is_free[first + other as usize] {
                    sums.add(first + other as usize, *block * (self.stiffening / cell.compliance));
                }
            }
        }
    }
}

/// A `corner`'s row of `Jᵀ D J`, for the strains' Jacobian `J` and Hooke's law `D`. Three lanes move
/// the corner, each along one axis.
fn material_row(cell: &Cell, points: &[DVec3; 8], corner: usize) -> [DMat3; 8] {
    dispatch!(phys_lanes::level(), simd => {
        let zero = f64x4::splat(simd, 0.0);
        let (mut spread, mut motions) = ([Vector([zero; 3]); 8], [Vector([zero; 3]); 8]);
        for (spread, &point) in spread.iter_mut().zip(points) {
            *spread = Vector::spread(point, zero);
        }
        for (axis, motion) in motions[corner].0.iter_mut().enumerate() {
            *motion = zero.read(&DVec3::AXES[axis].extend(0.0).to_array(), 0);
        }
        let shape = cell.shape(&spread);
        let changes = cell.gradient(&shape, &cell.stresses(&cell.rates(&shape, &motions)));
        let mut blocks = [DMat3::ZERO; 8];
        for (block, change) in blocks.iter_mut().zip(changes) {
            for (axis, lanes) in change.0.into_iter().enumerate() {
                *block.col_mut(axis) = DVec3::from_slice(&<[f64; 4]>::from(lanes));
            }
        }
        blocks
    })
}

/// Adds the stiffness that the mean stresses give against turning, less what is indefinite: an edge
/// under tension, and the one of a face's diagonals that shear pulls on.
fn add_geometric_row(cell: &Cell, tangent: &Tangent, corner: usize, blocks: &mut [DMat3; 8]) {
    let slope = |corner: usize, axis: usize| {
        if corner >> axis & 1 == 1 { cell.scales[axis] } else { -cell.scales[axis] }
    };
    for axis in 0..3 {
        let (stretch, shear) = (tangent.expected[STRETCH + axis], tangent.expected[SHEAR + axis]);
        let edge: DVec3 = (0..8).map(|other| tangent.points[other] * slope(other, axis)).sum();
        let direction = edge.normalize_or_zero();
        let tension = if stretch > 0.0 { 2.0 * (stretch / edge.length()).min(1.0) } else { 0.0 };
        let across =
            (DMat3::IDENTITY - outer(direction, direction)) * (tension * slope(corner, axis));
        let diagonal = |corner: usize| {
            slope(corner, (axis + 1) % 3) + shear.signum() * slope(corner, (axis + 2) % 3)
        };
        let pull = 0.5 * shear.abs() * diagonal(corner);
        for (other, block) in blocks.iter_mut().enumerate() {
            *block += across * slope(other, axis)
                + DMat3::from_diagonal(DVec3::splat(pull * diagonal(other)));
        }
    }
}

/// Adds a folded cell's stiffness against hourglass modes other than the one that it has.
fn add_fold_row(cell: &Cell, tangent: &Tangent, corner: usize, blocks: &mut [DMat3; 8]) {
    let (shape, mut unit) = (cell.shape(&tangent.points.map(Into::into)), [0.0; _]);
    unit[FOLD] = 1.0;
    let slopes = cell.gradient(&shape, &unit).map(DVec3::from);
    let tension = CRUSH_STIFFNESS * tangent.fold / (FOLDED + shape.strains[FOLD]);
    for (other, block) in blocks.iter_mut().enumerate() {
        let all = DMat3::IDENTITY * cell.fold_coupling(corner, other);
        *block += (all - outer(slopes[corner], slopes[other])) * tension;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_cell_at_rest_has_the_jacobian_of_its_forces() {
        let (sides, turn) = (DVec3::new(0.3, 0.5, 0.2), DMat3::from_rotation_x(0.7));
        let starts: [_; 8] = std::array::from_fn(|corner| {
            turn * (sides * DVec3::from([0, 1, 2].map(|axis| (corner >> axis & 1) as f64)))
        });
        let cell = Cell::new(sides.to_array(), 5.0, 0.3);
        let mut cells = Cells::new(8, vec![(cell, std::array::from_fn(|node| node as u32))]);
        cells.begin(&starts, 0.02, Firmness::PLAIN, 0.1);
        for (moved, axis) in (0..8).flat_map(|node| DVec3::AXES.map(|axis| (node, axis))) {
            let [behind, ahead, _] = [-1e-6, 1e-6, 0.0].map(|nudge| {
                let mut moves = [DVec3::ZERO; 8];
                moves[moved] = axis * nudge;
                cells.strain(Pose { starts: &starts, moves: &moves });
                std::array::from_fn::<_, 8, _>(|node| cells.gradient(node))
            });
            for node in 0..8 {
                let mut sums = Accumulator::new(8);
                cells.add_row(node, 0, &[true; 8], &mut sums);
                let found = (ahead[node] - behind[node]) / 2e-6;
                assert!(found.abs_diff_eq(sums.row().get(moved) * axis, 1e-7), "{found}");
            }
        }
    }
}
