//! Cuts a closed surface by a grid, to find exactly how much of each cell lies within it.
//!
//! Lengths are in cells. The work follows the cells that are filled, and not the box about them.

use std::collections::BTreeMap;

use glam::DVec3;

/// A cell with less of the surface in it is taken to be wholly inside or outside.
const LEAST_AREA: f64 = 1e-8;

/// A cell or a node of the grid.
pub(super) type Place = [i32; 3];

/// The cell that `point` is in.
pub(super) fn place_of(point: DVec3) -> Place {
    point.floor().to_array().map(|coordinate| coordinate as i32)
}

pub(super) fn lowest_corner(place: Place) -> DVec3 {
    DVec3::from(place.map(f64::from))
}

/// The material in one cell.
#[derive(Clone, Copy)]
pub(super) struct Content {
    pub(super) place: Place,
    pub(super) share: f64,
    /// From the cell's lowest corner.
    pub(super) centre: DVec3,
    /// The share of its higher face, along each axis, that lies in the material.
    pub(super) wetted: DVec3,
}

/// Integrals over the surface within a cell, of the normal's part along each axis times a power of
/// the distance along it.
#[derive(Default)]
struct Patch {
    area: f64,
    moments: [DVec3; 3],
    wetted: DVec3,
}

/// The contents of the cells that `triangles` cut or surround.
pub(super) fn contents(triangles: impl Iterator<Item = [DVec3; 3]>) -> Vec<Content> {
    let mut patches = BTreeMap::new();
    for [a, b, c] in triangles {
        cut(&[a, b, c], (b - a).cross(c - a), &mut patches);
    }
    let mut patches: Vec<_> =
        patches.into_iter().filter(|(_, patch)| patch.area > LEAST_AREA).collect();

    // Along a line of cells, the area that is inside changes by the surface that is passed.
    let mut contents = Vec::new();
    for axis in 0..3 {
        let line = |place: Place| [place[(axis + 1) % 3], place[(axis + 2) % 3]];
        patches.sort_by_key(|&(place, _)| (line(place), place[axis]));
        for row in patches.chunk_by_mut(|a, b| line(a.0) == line(b.0)) {
            let (mut inside, mut next) = (0.0, row[0].0[0]);
            for (place, patch) in row {
                if axis == 0 && inside > 0.5 {
                    contents.extend((next..place[0]).map(|x| Content {
                        place: [x, place[1], place[2]],
                        share: f64::round(inside),
                        centre: DVec3::splat(0.5),
                        wetted: DVec3::ONE,
                    }));
                }
                inside -= patch.moments[0][axis];
                (patch.wetted[axis], next) = (inside, place[0] + 1);
            }
        }
    }
    // By the divergence theorem, over the patch and the higher faces.
    contents.extend(patches.into_iter().map(|(place, Patch { moments, wetted, .. })| {
        let share = (moments[1].x + wetted.x).max(LEAST_AREA);
        let centre = ((moments[2] + wetted) / (2.0 * share)).clamp(DVec3::ZERO, DVec3::ONE);
        Content { place, share, centre, wetted }
    }));
    contents
}

/// Halves a convex `polygon` by the grid's planes, until each piece lies in one cell.
fn cut(polygon: &[DVec3], normal: DVec3, patches: &mut BTreeMap<Place, Patch>) {
    let (min, max) = phys_core::bounds(polygon.iter().copied());
    let (low, high) = (min.floor(), max.ceil());
    let axis = (high - low).max_position();
    if high[axis] - low[axis] > 1.0 {
        let plane = low[axis].midpoint(high[axis]).floor();
        for side in [-1.0, 1.0] {
            cut(&clip(polygon, axis, plane, side), normal, patches);
        }
        return;
    }
    // A piece that lies in a plane of the grid goes to the cell behind it.
    let corner = DVec3::select(normal.cmpgt(DVec3::ZERO), high - 1.0, low);
    let patch = patches.entry(place_of(corner)).or_default();
    for edge in polygon[1..].windows(2) {
        let [a, b, c] = [polygon[0], edge[0], edge[1]].map(|point| point - corner);
        let (area, sum) = (0.5 * (b - a).cross(c - a), a + b + c);
        patch.area += area.length();
        patch.moments[0] += area;
        patch.moments[1] += area * sum / 3.0;
        patch.moments[2] += area * (sum * sum + a * a + b * b + c * c) / 12.0;
    }
}

/// The part of `polygon` on one `side` of a plane that crosses it.
fn clip(polygon: &[DVec3], axis: usize, plane: f64, side: f64) -> Vec<DVec3> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let [here, there] = [from, to].map(|point| (point[axis] - plane) * side);
        if here >= 0.0 {
            kept.push(from);
        }
        if here * there < 0.0 {
            // Rounding must not take it past an end, and so back over a plane that it was cut by.
            let crossing = from + (to - from) * (here / (here - there));
            let mut crossing = crossing.clamp(from.min(to), from.max(to));
            crossing[axis] = plane;
            kept.push(crossing);
        }
    }
    kept
}
