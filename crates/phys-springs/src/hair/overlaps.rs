//! Counts the points of hair that touch something.

use super::{Hair, plan::kept_from};
use crate::collider::{ColliderState, Overlaps, TOUCHING};

impl Hair {
    /// `frictions` has `None` for the colliders that it does not meet. The roots are left out.
    pub(crate) fn overlaps(
        &self,
        head: usize,
        colliders: &[ColliderState],
        frictions: &[Option<f64>],
    ) -> Overlaps {
        let (skin, count) = (0.5 * self.style.thickness, self.style.segments + 1);
        let met = colliders.iter().enumerate().filter(|&(index, _)| frictions[index].is_some());
        let reaches = met.map(|(index, collider)| {
            let kept = if index == head { skin } else { kept_from(collider, skin, self.length) };
            (collider, kept + TOUCHING * self.length)
        });
        let free = self.positions().enumerate().filter(|(index, _)| index % count > 0);
        let points: Vec<_> = free.map(|(_, point)| point).collect();
        Overlaps::of_points(&points, skin, &reaches.collect::<Vec<_>>())
    }
}
