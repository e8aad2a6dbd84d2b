//! Names the solids whose convex pieces fit them poorly.

use crate::NamedShape;

/// No more than this many are named.
const LISTED: usize = 32;

/// Pieces fit poorly if they stray by more than this share of the diagonal of the solid's box.
const POOR_DEVIATION: f64 = 0.02;

pub(super) fn warnings(shapes: &[NamedShape]) -> Vec<String> {
    let sentence = |named: &NamedShape| {
        let (deviation, pieces) = (named.compound()?.fit()?.deviation, named.shape.part_count());
        let share = deviation / named.shape.size().length();
        (share > POOR_DEVIATION).then(|| {
            format!(
                "the solid `{}` collides as {pieces} convex pieces that fit it poorly: they stray from its mesh by up to {deviation:.2e} m, or {:.1}% of its size. Simplify the mesh, or build it of parts",
                named.name,
                100.0 * share
            )
        })
    };
    let mut sentences: Vec<_> = shapes.iter().filter_map(sentence).collect();
    if sentences.len() > LISTED {
        let more = sentences.drain(LISTED..).len();
        sentences.push(format!("and {more} more solids fit poorly"));
    }
    sentences
}
