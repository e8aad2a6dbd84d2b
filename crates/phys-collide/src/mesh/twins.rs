//! Finds triangles that are there twice, whichever way they face.

use phys_tasks::prelude::*;

use crate::Triangle;

/// Keeps the first of each set of twins.
pub(super) fn remove(triangles: &mut Vec<Triangle>) {
    // Twins have the same digest, and little else does, so few corners are ever compared.
    let digest = |triangle| corners(triangle).as_flattened().iter().fold(0, scramble);
    let mut order: Vec<_> = triangles.par_iter().map(digest).zip(0..triangles.len()).collect();
    let compare = |a: &(u64, usize), b: &(u64, usize)| {
        a.0.cmp(&b.0).then_with(|| corners(&triangles[a.1]).cmp(&corners(&triangles[b.1])))
    };
    order.par_sort_unstable_by(|a, b| compare(a, b).then(a.1.cmp(&b.1)));

    let mut is_repeat = vec![false; triangles.len()];
    for pair in order.windows(2).filter(|pair| compare(&pair[0], &pair[1]).is_eq()) {
        is_repeat[pair[1].1] = true;
    }
    let mut is_repeat = is_repeat.into_iter();
    triangles.retain(|_| is_repeat.next() == Some(false));
}

/// Sorted, and with no negative zero.
fn corners(triangle: &Triangle) -> [[u64; 3]; 3] {
    let mut corners = triangle.corners().map(|corner| (corner + 0.0).to_array().map(f64::to_bits));
    corners.sort_unstable();
    corners
}

fn scramble(digest: u64, word: &u64) -> u64 {
    (digest ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}
