//! The record of a deformable's entity.

use hecs::Entity;
use phys_core::InvalidValue;
use phys_springs::stored::{StoredDeformable, StoredHair, StoredHairExtras};
use serde::{Deserialize, Serialize};

use super::keys::{Key, Keys, listed};
use crate::{Attachment, Filter, MaterialId, SoftId, snapshot::Soft};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredSoft {
    entity: Key,
    id: u32,
    deformable: Option<Box<StoredDeformable>>,
    hair: Option<Box<StoredHair>>,
    attachment: Option<Key>,
    material: Option<usize>,
    /// Its layers, and those that it collides with.
    filter: Option<(u32, u32)>,
}

impl StoredSoft {
    pub(super) fn of((entity, soft): &(Entity, Soft), keys: &Keys) -> Self {
        Self {
            entity: keys.of(*entity),
            id: soft.id.0,
            deformable: soft.deformable.as_ref().map(StoredDeformable::of).map(Box::new),
            hair: soft.hair.as_ref().map(StoredHair::of).map(Box::new),
            attachment: soft.attachment.map(|attachment| keys.of(attachment.0)),
            material: soft.material.map(MaterialId::index),
            filter: soft.filter.map(|filter| (filter.layers(), filter.collides_with())),
        }
    }

    /// Its row in the section of hair's extras, if it needs one.
    pub(super) fn hair_extras(
        (entity, soft): &(Entity, Soft),
        keys: &Keys,
    ) -> Option<(Key, StoredHairExtras)> {
        Some((keys.of(*entity), StoredHairExtras::of(soft.hair.as_ref()?)?))
    }

    /// Its row in the section of firmnesses, if it needs one.
    pub(super) fn firmness((entity, soft): &(Entity, Soft), keys: &Keys) -> Option<(Key, f64)> {
        Some((keys.of(*entity), StoredDeformable::firmness(soft.deformable.as_ref()?)?))
    }

    pub(super) fn build(
        &self,
        materials: &[MaterialId],
        next_id: u32,
        hair_extras: &[(Key, StoredHairExtras)],
        firmnesses: &[(Key, f64)],
    ) -> Result<(Entity, Soft), InvalidValue> {
        if self.id >= next_id {
            return Err(InvalidValue::new(
                "a deformable's id",
                format!("below {next_id}"),
                self.id,
            ));
        }
        let extras = hair_extras.iter().find(|(key, _)| *key == self.entity).map(|row| &row.1);
        let firmness = firmnesses.iter().find(|(key, _)| *key == self.entity).map(|row| row.1);
        let soft = Soft {
            id: SoftId(self.id),
            deformable: self.deformable.as_deref().map(|own| own.build(firmness)).transpose()?,
            hair: self.hair.as_deref().map(|hair| hair.build(extras)).transpose()?,
            attachment: self.attachment.map(|key| Attachment(key.into())),
            material: self
                .material
                .map(|place| listed("material", materials, place))
                .transpose()?,
            filter: self.filter.map(|(layers, collides_with)| Filter::new(layers, collides_with)),
        };
        Ok((self.entity.into(), soft))
    }
}
