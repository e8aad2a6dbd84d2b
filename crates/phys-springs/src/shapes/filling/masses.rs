//! Shares a solid's volume among the nodes of its lattice and the points of its surface.

use glam::{DMat3, DVec3};

use super::{
    cells::{Cells, trilinear},
    surface::Surface,
};
use crate::{
    embedding::Blend,
    linear::blocks::{inverse, outer},
    shapes::draft::area,
};

/// A node keeps at least this share of what it would get if each cell's corners got the same. Its
/// stiffness goes by that, so no node rings much faster than those of a block.
const LEAST_LUMP: f64 = 0.5;

/// The surface stands for a layer this many cells deep, but takes at most this share of any node.
const DEPTH: f64 = 0.25;
const MOST_GIVEN: f64 = 1.0 / 3.0;

/// A point has at least this share of the mean area, though its faces may have none.
const LEAST_AREA: f64 = 1e-3;

/// The volume that each of `node_count` nodes stands for, and then each point of the surface.
pub(super) fn lump(
    lattices: &[Cells],
    node_count: usize,
    surface: &Surface,
    ties: &[Blend<8>],
    cell: f64,
) -> Vec<f64> {
    let (mut volumes, mut floors) = (vec![0.0; node_count], vec![0.0; node_count]);
    for cells in lattices {
        let whole = cells.sides.element_product();
        for filled in &cells.list {
            let share = filled.content.share;
            for (node, weight) in filled.nodes.into_iter().zip(trilinear(filled.content.centre)) {
                volumes[node as usize] += whole * share * weight;
                floors[node as usize] += whole * share.max(cells.least_share) * (LEAST_LUMP / 8.0);
            }
        }
    }

    let mut layer = vec![0.0; ties.len()];
    for &face in &surface.faces {
        let third = area(&surface.points, face) * DEPTH * cell / 3.0;
        face.into_iter().for_each(|point| layer[point as usize] += third);
    }
    let least = LEAST_AREA * layer.iter().sum::<f64>() / layer.len() as f64;
    layer.iter_mut().for_each(|volume| *volume = volume.max(least));

    // Each node gives the same share of all that is asked of it.
    let mut granted = vec![0.0; node_count];
    for (tie, volume) in ties.iter().zip(&layer) {
        tie.terms().for_each(|(node, weight)| granted[node] += weight.abs() * volume);
    }
    for ((volume, floor), asked) in volumes.iter_mut().zip(floors).zip(&mut granted) {
        let given = asked.min(MOST_GIVEN * volume.max(floor));
        *volume = (*volume - given).max(floor);
        *asked = if given > 0.0 { given / *asked } else { 0.0 };
    }
    volumes.extend(ties.iter().zip(layer).map(|(tie, volume)| {
        volume * tie.terms().map(|(node, weight)| weight.abs() * granted[node]).sum::<f64>()
    }));
    volumes
}

/// Scales the `masses` of `slots` to a `total`, and tilts them until their centre is at `centre`.
pub(super) fn balance(
    masses: &mut [f64],
    positions: &[DVec3],
    slots: &[usize],
    total: f64,
    centre: DVec3,
) {
    let sum: f64 = slots.iter().map(|&slot| masses[slot]).sum();
    let miss =
        slots.iter().map(|&slot| (positions[slot] - centre) * masses[slot]).sum::<DVec3>() / sum;
    let offset = |slot: usize| positions[slot] - centre - miss;
    let spread: DMat3 =
        slots.iter().map(|&slot| outer(offset(slot), offset(slot) * (masses[slot] / sum))).sum();
    let tilt = inverse(spread) * -miss;
    // No mass may lose more than half.
    let steepest = slots.iter().map(|&slot| -tilt.dot(offset(slot))).fold(0.5, f64::max);
    for &slot in slots {
        masses[slot] *= total / sum * (1.0 + tilt.dot(offset(slot)) * (0.5 / steepest));
    }
}
