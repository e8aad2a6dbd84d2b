//! `[body.NAME]`, and the keys that other tables share with it.

use phys_core::check;
use phys_world::{BodyBuilder, Filter, Motion, Shape, hecs::Entity};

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
        self.read_body_of(fields, shape)?.with_shared_shape().map_err(|error| fields.blame(error))
    }

    pub(super) fn read_body_of(&self, fields: &Fields, shape: Shape) -> Result<BodyBuilder, Fault> {
        let body = motion::read(fields, self.read_placement(fields, shape)?, Motion::Dynamic)?;
        let body = read_balance(fields, body)?;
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

/// Reads `inertia` and `centre_of_mass`.
fn read_balance(fields: &Fields, mut body: BodyBuilder) -> Result<BodyBuilder, Fault> {
    if let Some(centre) = fields.get("centre_of_mass")? {
        let centre = check::bounded("centre_of_mass", centre);
        body = body.centre_of_mass(centre.map_err(|error| fields.blame(error))?);
    }
    Ok(fields.get("inertia")?.into_iter().fold(body, |body, Tensor(inertia)| body.inertia(inertia)))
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
