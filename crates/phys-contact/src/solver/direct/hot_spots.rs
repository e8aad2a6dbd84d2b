//! Picks the contacts to solve directly, in an island that is too wide for all of them.
//!
//! The others keep their impulses meanwhile, so the solve is one large step of block Gauss-Seidel.

use super::patch::Patch;
use crate::{bodies::Bodies, pairs::WORLD, solver::progress::Progress};

/// With more, the trouble is everywhere.
const MAX_HOT_SPOTS: usize = 64;

/// Moves every contact of the bodies at the hot spots to the front, and returns how many those are. A hot
/// spot has more than this `share` of the greatest `heat`. `hot` is room for their slots.
pub(super) fn hot_spots(
    patches: &mut [Patch],
    island: &Progress,
    heat: fn(&Patch) -> f32,
    share: f32,
    store: &Bodies,
    hot: &mut Vec<u32>,
) -> usize {
    let greatest = patches.iter().map(heat).fold(0.0, f32::max);
    let spots = patches.iter().filter(|patch| heat(patch) > share * greatest);
    if island.is_loaded_bed() || spots.clone().count() > MAX_HOT_SPOTS {
        return 0;
    }
    hot.clear();
    hot.extend(
        spots.flat_map(|patch| patch.pair).filter(|&slot| slot != WORLD && store.is_dynamic(slot)),
    );
    hot.sort_unstable();
    let mut count = 0;
    for index in 0..patches.len() {
        if patches[index].pair.iter().any(|slot| hot.binary_search(slot).is_ok()) {
            patches.swap(index, count);
            count += 1;
        }
    }
    count
}
