//! Picks the contacts to solve directly, in an island that is too wide for all of them.
//!
//! The others keep their impulses meanwhile, so the solve is one large step of block Gauss-Seidel.

use phys_core::groups::Groups;

use super::patch::Patch;
use crate::{bodies::Bodies, pairs::WORLD};

/// A contact is a hot spot if it bears this share of the greatest load.
const HOT: f32 = 1.0 / 16.0;

/// With more, the trouble is everywhere.
const MAX_HOT_SPOTS: usize = 64;

/// Moves those that `is_picked` to the front, in their order. Returns how many they are.
fn pick(patches: &mut [Patch], mut is_picked: impl FnMut(&Patch) -> bool) -> usize {
    let mut count = 0;
    for index in 0..patches.len() {
        if is_picked(&patches[index]) {
            patches.swap(index, count);
            count += 1;
        }
    }
    count
}

/// A spanning forest of the most loaded contacts. It holds each body to the ground by one path, which
/// is enough to stop a wall from swaying. `slots` are those of the dynamic bodies, in order.
pub(super) fn forest(patches: &mut [Patch], slots: &[u32]) -> usize {
    patches.sort_by(|a, b| b.load.total().normal.total_cmp(&a.load.total().normal));
    let mut groups = Groups::new(slots.len() + 1);
    pick(patches, |patch| {
        let [a, b] =
            patch.pair.map(|slot| groups.leader(slots.binary_search(&slot).unwrap_or(slots.len())));
        groups.join(a, b);
        a != b && patch.load.total().normal > 0.0
    })
}

/// Every contact of the bodies at the hot spots. Loads are speeds, so those are where a light body is
/// caught between heavy things. `hot` is room for their slots.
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
    pick(patches, |patch| patch.pair.iter().any(|slot| hot.binary_search(slot).is_ok()))
}
