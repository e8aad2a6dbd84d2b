//! Picks the contacts to solve directly, in an island that is too wide for all of them.
//!
//! The others keep their impulses meanwhile, so the solve is one large step of block Gauss-Seidel.

use super::patch::Patch;
use crate::{bodies::Bodies, pairs::WORLD};

/// A contact is a hot spot if it bears this share of the greatest load.
const HOT: f32 = 1.0 / 16.0;

/// With more, the trouble is everywhere.
const MAX_HOT_SPOTS: usize = 64;

/// Moves every contact of the bodies at the hot spots to the front, and returns how many those are. Loads are
/// speeds, so a hot spot is a light body that is caught between heavy things. `hot` is room for their slots.
pub(super) fn hot_spots(patches: &mut [Patch], store: &Bodies, hot: &mut Vec<u32>) -> usize {
    let greatest = patches.iter().map(|patch| patch.load.total().normal).fold(0.0, f32::max);
    let spots = patches.iter().filter(|patch| patch.load.total().normal > HOT * greatest);
    if spots.clone().count() > MAX_HOT_SPOTS {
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
