//! The deformables and the hair of a world, in order of id, and how each stands to the rest.

use std::collections::HashMap;

use hecs::Entity;
use phys_contact::{Filter, MaterialId, Materials};
use phys_springs::{Partner, SoftError, Ties};

use super::parties::Party;
use crate::{Attachment, SoftId, StepError};

/// What a deformable or a head of hair has beside its points.
#[derive(Clone, Copy)]
pub(super) struct Tag {
    id: SoftId,
    pub(super) attachment: Option<Entity>,
    material: MaterialId,
    filter: Filter,
}

pub(super) type Tagged<'a, T> =
    (&'a SoftId, T, Option<&'a Attachment>, Option<&'a MaterialId>, Option<&'a Filter>);

/// Adds the tags of `rows` to `tags`, and returns the rest.
pub(super) fn in_order<'a, T>(
    rows: impl Iterator<Item = Tagged<'a, T>>,
    tags: &mut Vec<Tag>,
) -> Vec<T> {
    let tagged = rows.map(|(&id, soft, attachment, material, filter)| {
        let (material, filter) =
            (material.copied().unwrap_or_default(), filter.copied().unwrap_or_default());
        (Tag { id, attachment: attachment.map(|attachment| attachment.0), material, filter }, soft)
    });
    let mut tagged: Vec<_> = tagged.collect();
    tagged.sort_by_key(|(tag, _)| tag.id);
    tags.extend(tagged.iter().map(|(tag, _)| tag));
    tagged.into_iter().map(|(_, soft)| soft).collect()
}

/// The heads of hair are numbered after the other deformables.
pub(super) struct Pairing {
    tags: Vec<Tag>,
    pub(super) parties: Vec<Party>,
    places: HashMap<Entity, usize>,
    /// `None` if nothing collides.
    materials: Option<Materials>,
}

impl Pairing {
    pub(super) fn new(tags: Vec<Tag>, parties: Vec<Party>, materials: Option<Materials>) -> Self {
        let is_needed = tags.iter().any(|tag| tag.attachment.is_some());
        let places =
            parties.iter().map(|party| party.entity).zip(0..).take_while(|_| is_needed).collect();
        Self { tags, parties, places, materials }
    }

    /// How many have lost their carrier.
    pub(super) fn loose(&self) -> usize {
        let is_loose =
            |&index: &usize| self.tags[index].attachment.is_some() && self.carrier(index).is_none();
        (0..self.tags.len()).filter(is_loose).count()
    }

    pub(super) fn blame(&self, reason: SoftError) -> StepError {
        match reason {
            SoftError::Invalid(invalid) => invalid.into(),
            reason => self.blame_on(reason.index().unwrap_or_default(), reason),
        }
    }

    pub(super) fn blame_on(&self, index: usize, reason: SoftError) -> StepError {
        StepError::Soft { id: self.tags[index].id, reason }
    }
}

impl Ties for Pairing {
    fn carrier(&self, deformable: usize) -> Option<usize> {
        self.places.get(&self.tags[deformable].attachment?).copied()
    }

    fn friction(&self, deformable: usize, partner: Partner, _: f64) -> Option<f64> {
        let own = self.tags[deformable];
        let (material, filter) = match partner {
            Partner::Collider(other) => (self.parties[other].material, self.parties[other].filter),
            Partner::Deformable(other) => (self.tags[other].material, self.tags[other].filter),
        };
        let is_itself = matches!(partner, Partner::Deformable(other) if other == deformable);
        let materials =
            self.materials.as_ref().filter(|_| is_itself || own.filter.collides(filter))?;
        Some(materials.pair(own.material, material)?.friction())
    }

    fn material_friction(&self, deformable: usize, material: u16) -> Option<f64> {
        let materials = self.materials.as_ref()?;
        let (other, _) = materials.iter().nth(material.into())?;
        Some(materials.pair(self.tags[deformable].material, other)?.friction())
    }
}
