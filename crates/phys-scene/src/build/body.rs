//! `[body.NAME]`, and the keys that other tables share with it.

use phys_world::{BodyBuilder, Filter, Motion, Shape, hecs::Entity};

use super::{Builder, motion};
use crate::{error::Fault, fields::Fields, keys};

pub(super) const SHAPES: &[&str] = &["sphere", "box", "capsule"];

impl Builder<'_> {
    pub(super) fn add_body(&mut self, fields: &Fields) -> Result<Entity, Fault> {
        fields.allow(keys::BODY)?;
        self.spawn(fields, self.read_body(fields)?, motion::read_keyframes(fields)?)
    }

    pub(super) fn read_body(&self, fields: &Fields) -> Result<BodyBuilder, Fault> {
        self.read_body_of(fields, read_shape(fields)?)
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

pub(super) fn read_shape(fields: &Fields) -> Result<Shape, Fault> {
    let mut given = SHAPES.iter().filter(|key| fields.has(key));
    let (Some(&key), other) = (given.next(), given.next()) else {
        let choices = "sphere = RADIUS, box = [X, Y, Z] or capsule = { radius = R, length = L }";
        return Err(fields.fault_here(format!("it has no shape: add {choices}")));
    };
    if let Some(other) = other {
        return Err(fields.fault(other, format!("it has two shapes, {key} and {other}: keep one")));
    }
    if let Some(capsule) = fields.child("capsule")? {
        capsule.allow(keys::CAPSULE)?;
        return Shape::capsule(capsule.require("radius")?, capsule.require("length")?)
            .map_err(|error| capsule.blame(error));
    }
    let shape = if key == "box" {
        Shape::cuboid(fields.require("box")?)
    } else {
        Shape::sphere(fields.require(key)?)
    };
    shape.map_err(|error| fields.fault(key, error))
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
