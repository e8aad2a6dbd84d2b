//! Shapes that are drawn as flat faces, and what a slice cuts from them.

use glam::DVec3;
use phys_world::{Plane, SolidShape, phys_collide::Outline};

/// A corner this near a slice, as a share of the shape's radius, counts as hidden. So a face that
/// lies in the slice is a cut, however it was rounded.
const IN_SLICE: f64 = 1e-9;

/// The triangles of a hull or a solid, in its own frame. Other shapes are drawn as their parts, or by formula.
pub fn polyhedron(shape: &SolidShape) -> Option<&Outline> {
    match shape {
        SolidShape::Primitive(_) => None,
        SolidShape::Hull(hull) => Some(hull.outline()),
        SolidShape::Compound(compound) => compound.mesh(),
    }
}

/// The edges of the face that `slice` cuts in a closed `outline` of this `radius`, whose vertices
/// `place` puts in the world. They come in no order, but all run the same way round the face.
pub fn cross_section(
    outline: &Outline,
    radius: f64,
    place: impl Fn(DVec3) -> DVec3,
    slice: &Plane,
) -> Vec<[DVec3; 2]> {
    let height = |&vertex| slice.proximity(place(vertex)).distance + IN_SLICE * radius;
    let heights: Vec<_> = outline.vertices.iter().map(height).collect();
    // Both triangles at an edge take its ends in this order, so they get the very same point.
    let crossing = |kept: usize, hidden: usize| {
        (heights[kept] <= 0.0 && heights[hidden] > 0.0).then(|| {
            let share = heights[kept] / (heights[kept] - heights[hidden]);
            place(outline.vertices[kept].lerp(outline.vertices[hidden], share))
        })
    };
    let edges = outline.triangles.iter().filter_map(|triangle| {
        let [a, b, c] = triangle.map(|index| index as usize);
        let sides = [(a, b), (b, c), (c, a)];
        let start = sides.iter().find_map(|&(from, to)| crossing(from, to))?;
        let end = sides.iter().find_map(|&(from, to)| crossing(to, from))?;
        Some([start, end])
    });
    edges.collect()
}
