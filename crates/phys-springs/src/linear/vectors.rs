//! Long vectors. Sums go by fixed chunks, so the number of threads does not change them.

use glam::DVec3;
use phys_tasks::prelude::*;

pub(crate) const CHUNK: usize = 4096;

/// The sum of `term` from zero to `count`.
pub(crate) fn sum(count: usize, term: impl Fn(usize) -> f64 + Sync) -> f64 {
    let part = |chunk: usize| (chunk * CHUNK..count.min((chunk + 1) * CHUNK)).map(&term).sum();
    if count <= CHUNK {
        return part(0);
    }
    (0..count.div_ceil(CHUNK)).into_par_iter().map(part).collect::<Vec<f64>>().into_iter().sum()
}

pub(crate) fn dot(a: &[DVec3], b: &[DVec3]) -> f64 {
    sum(a.len(), |node| a[node].dot(b[node]))
}

/// Replaces each of `own` by `blend` of it and its like in `other`.
pub(crate) fn update(
    own: &mut [DVec3],
    other: &[DVec3],
    blend: impl Fn(DVec3, DVec3) -> DVec3 + Sync,
) {
    (own, other)
        .into_par_iter()
        .with_min_len(CHUNK)
        .for_each(|(own, &other)| *own = blend(*own, other));
}

/// A bound on the distance between any two of `vectors`.
pub(crate) fn spread(vectors: impl Iterator<Item = DVec3>) -> f64 {
    let (min, max) = phys_core::bounds(vectors);
    min.distance(max)
}
