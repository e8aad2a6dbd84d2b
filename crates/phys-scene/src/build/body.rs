//! `[body.NAME]`, and the keys that other tables share with it.

use phys_core::check;
use phys_world::{
    BodyBuilder, Filter, Motion, Shape,
    glam::{DMat3, DVec3},
    hecs::Entity,
};

use super::{Builder, motion};
use crate::{
    error::Fault,
    fields::{Fields, Tensor},
    keys,
};

impl Builder<'_> {
    pub(super) fn add_body(&mut self, fields: &Fields) -> Result<Entity, Fault> {
        fields.allow(keys::BODY)?;
        let body = self.read_body(fields)?;
        self.spawn(fields, body, motion::read_keyframes(fields)?)
    }

    pub(super) fn read_body(&mut self, fields: &Fields) -> Result<BodyBuilder, Fault> {
        let shape = self.read_shape(fields)?;
        let body = Balance::read(fields)?.apply(self.read_body_of(fields, shape)?);
        body.with_shared_shape().map_err(|error| fields.blame(error))
    }

    pub(super) fn read_body_of(&self, fields: &Fields, shape: Shape) -> Result<BodyBuilder, Fault> {
        let body = motion::read(fields, self.read_placement(fields, shape)?, Motion::Dynamic)?;
        Ok(match fields.get("mass")? {
            Some(mass) => body.mass(mass),
            None => body,
        })
    }

    /// Reads whichever of the pose and surface keys the table has.
    pub(super) fn read_placement(
        &self,
        fields: &Fields,
        shape: Shape,
    ) -> Result<BodyBuilder, Fault> {
        let stuff = self.palette.of(fields)?;
        Ok(BodyBuilder::new(shape)
            .position(fields.get("position")?.unwrap_or_default())
            .orientation(motion::read_orientation(fields)?)
            .material(stuff.id)
            .density(stuff.density)
            .filter(read_filter(fields)?))
    }
}

/// The keys that put a body's mass where its shape would not.
#[derive(Clone, Copy, Default)]
pub(super) struct Balance {
    centre_of_mass: Option<DVec3>,
    inertia: Option<DMat3>,
}

impl Balance {
    pub(super) const KEYS: [&str; 2] = ["inertia", "centre_of_mass"];

    pub(super) fn read(fields: &Fields) -> Result<Self, Fault> {
        let centre =
            fields.get("centre_of_mass")?.map(|centre| check::bounded("centre_of_mass", centre));
        Ok(Self {
            centre_of_mass: centre.transpose().map_err(|error| fields.blame(error))?,
            inertia: fields.get("inertia")?.map(|Tensor(inertia)| inertia),
        })
    }

    pub(super) fn is_given(self) -> bool {
        self.centre_of_mass.is_some() || self.inertia.is_some()
    }

    pub(super) fn apply(self, body: BodyBuilder) -> BodyBuilder {
        let body = self.centre_of_mass.into_iter().fold(body, BodyBuilder::centre_of_mass);
        self.inertia.into_iter().fold(body, BodyBuilder::inertia)
    }
}

pub(super) fn read_filter(fields: &Fields) -> Result<Filter, Fault> {
    Ok(Filter::new(
        read_layers(fields, "layers")?.unwrap_or(Filter::default().layers()),
        read_layers(fields, "collides_with")?.unwrap_or(Filter::default().collides_with()),
    ))
}

fn read_layers(fields: &Fields, key: &str) -> Result<Option<u32>, Fault> {
    let bit = |layer: u32| {
        1_u32.checked_shl(layer).ok_or_else(|| {
            fields.fault(
                key,
                format!(
                    "there is no layer {layer}: they run from 0 to the limit of {}",
                    Filter::LAYERS - 1
                ),
            )
        })
    };
    fields
        .list(key)?
        .map(|layers| layers.into_iter().try_fold(0, |mask, layer| Ok(mask | bit(layer)?)))
        .transpose()
}
