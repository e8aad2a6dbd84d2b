//! Makes the hidden slots of a jelly from a mesh follow what is done to its points.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};

use super::{Blend, Embedding};
use crate::{
    Deformable,
    linear::blocks::{inverse, outer},
};

/// The vertices that have been edited since the last step, by slot. Once all have been, the hidden
/// slots take the affine map that fits the edit best, which is exact for a rigid one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edits {
    /// Where each was before.
    moved: BTreeMap<usize, DVec3>,
    /// Where each was when its velocity was set.
    launched: BTreeMap<usize, DVec3>,
}

impl Embedding {
    fn vertices(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.ties.len() - self.parents.len()
    }

    /// The hidden slots on the faces at the vertex in `slot`, each with its place on its face.
    fn children(&self, slot: usize) -> impl Iterator<Item = (usize, &Blend<3>)> {
        let children = slot.checked_sub(self.first).map_or(&[][..], |own| self.children.get(own));
        children
            .iter()
            .map(|&child| (self.vertices().end + child as usize, &self.parents[child as usize]))
    }

    /// Notes an edit of `slot`. Returns them all, if it completes them.
    fn note(
        &self,
        edits: &mut BTreeMap<usize, DVec3>,
        slot: usize,
        position: DVec3,
    ) -> Option<BTreeMap<usize, DVec3>> {
        if self.vertices().contains(&slot) {
            edits.entry(slot).or_insert(position);
        }
        (edits.len() == self.vertices().len()).then(|| std::mem::take(edits))
    }

    fn hidden<'a>(&self, masses: &'a [f64]) -> impl Iterator<Item = usize> + 'a {
        (0..self.first).filter(|&slot| masses[slot] > 0.0).chain(self.vertices().end..masses.len())
    }
}

impl Deformable {
    /// A hidden slot is pinned while the corners of its edge or its face all are.
    pub(crate) fn follow_pin(&mut self, slot: usize) {
        for (child, parents) in self.pattern.embedding.iter().flat_map(|own| own.children(slot)) {
            let is_pinned = parents.terms().all(|(parent, _)| self.inverse_masses[parent] == 0.0);
            self.inverse_masses[child] =
                if is_pinned { 0.0 } else { 1.0 / self.pattern.masses[child] };
            if !is_pinned {
                self.leads.remove(&child);
            }
        }
    }

    pub(crate) fn follow_lead(&mut self, slot: usize) {
        for (child, parents) in self.pattern.embedding.iter().flat_map(|own| own.children(slot)) {
            if self.inverse_masses[child] == 0.0 {
                let way = |parent: usize| {
                    self.leads
                        .get(&parent)
                        .map_or(DVec3::ZERO, |&lead| lead - self.positions[parent])
                };
                let target = self.positions[child] + parents.offset(DVec3::ZERO, way);
                self.leads.insert(child, target);
            }
        }
    }

    /// `slot` has just been moved from `before`.
    pub(crate) fn follow_position(&mut self, slot: usize, before: DVec3) {
        let Some(embedding) = &self.pattern.embedding else { return };
        let shift = self.positions[slot] - before;
        for (child, parents) in embedding.children(slot) {
            let own = parents.terms().find(|&(parent, _)| parent == slot);
            if let Some((_, weight)) = own.filter(|_| self.inverse_masses[child] == 0.0) {
                self.positions[child] += shift * weight;
            }
        }
        if let Some(moved) = embedding.note(&mut self.edits.moved, slot, before) {
            let shift = Affine::fit(&moved, |slot| self.positions[slot] - moved[&slot]);
            let hidden = embedding.hidden(&self.pattern.masses);
            for slot in hidden.filter(|&slot| self.inverse_masses[slot] > 0.0) {
                let position = &mut self.positions[slot];
                *position += shift.at(*position);
            }
        }
    }

    pub(crate) fn follow_velocity(&mut self, slot: usize) {
        let Some(embedding) = &self.pattern.embedding else { return };
        if let Some(launched) = embedding.note(&mut self.edits.launched, slot, self.positions[slot])
        {
            let velocity = Affine::fit(&launched, |slot| self.velocities[slot]);
            for slot in embedding.hidden(&self.pattern.masses) {
                self.velocities[slot] = velocity.at(self.positions[slot]);
            }
        }
    }
}

/// An affine function of position.
struct Affine {
    centre: DVec3,
    mean: DVec3,
    slope: DMat3,
}

impl Affine {
    /// The one that is nearest to `value` at the slots in `places`.
    fn fit(places: &BTreeMap<usize, DVec3>, value: impl Fn(usize) -> DVec3) -> Self {
        let count = places.len() as f64;
        let centre = places.values().sum::<DVec3>() / count;
        let mean = places.keys().map(|&slot| value(slot)).sum::<DVec3>() / count;
        let (mut spread, mut trend) = (DMat3::ZERO, DMat3::ZERO);
        for (&slot, &place) in places {
            spread += outer(place - centre, place - centre);
            trend += outer(value(slot) - mean, place - centre);
        }
        Self { centre, mean, slope: trend * inverse(spread) }
    }

    fn at(&self, place: DVec3) -> DVec3 {
        self.mean + self.slope * (place - self.centre)
    }
}
