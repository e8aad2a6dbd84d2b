//! `[body.NAME]`, and the keys that other tables share with it.

use phys_core::check;
use phys_world::{
    BodyBuilder, Filter, Motion, Shape,
    glam::{DQuat, DVec3},
    hecs::Entity,
};

use super::Builder;
use crate::{error::Fault, fields::Fields};

pub(super) const SPHERE_KEYS: &[&str] =
    &["sphere", "velocity", "angular_velocity", "mass", "motion"];
pub(super) const POSE_KEYS: &[&str] = &["position", "rotation"];
pub(super) const SURFACE_KEYS: &[&str] = &["material", "layers", "collides_with"];

const MOTIONS: &[(&str, Motion)] =
    &[("dynamic", Motion::Dynamic), ("fixed", Motion::Fixed), ("kinematic", Motion::Kinematic)];

impl Builder<'_> {
    pub(super) fn add_body(&mut self, fields: &Fields) -> Result<Entity, Fault> {
        fields.allow(&[SPHERE_KEYS, POSE_KEYS, SURFACE_KEYS])?;
        self.spawn(fields, self.read_sphere(fields)?)
    }

    pub(super) fn read_sphere(&self, fields: &Fields) -> Result<BodyBuilder, Fault> {
        let radius = fields
            .get("sphere")?
            .ok_or_else(|| fields.fault_here("it has no shape: add sphere = RADIUS"))?;
        let motion = fields.choice("motion", MOTIONS)?.unwrap_or_default();
        for key in ["velocity", "angular_velocity", "random_velocity"] {
            let speed = fields.get::<crate::fields::PerAxis>(key)?;
            if motion == Motion::Fixed && speed.is_some_and(|speed| speed.0 != DVec3::ZERO) {
                return Err(
                    fields.fault(key, "a fixed body does not move: use motion = \"kinematic\"")
                );
            }
        }
        let body = self
            .read_placement(fields, Shape::sphere(radius).map_err(|error| fields.blame(error))?)?
            .velocity(fields.get("velocity")?.unwrap_or_default())
            .angular_velocity(fields.get("angular_velocity")?.unwrap_or_default())
            .motion(motion);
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
        let (stuff, default) = (self.palette.of(fields)?, Filter::default());
        let layers = read_layers(fields, "layers")?.unwrap_or(default.layers());
        let collides_with =
            read_layers(fields, "collides_with")?.unwrap_or(default.collides_with());
        Ok(BodyBuilder::new(shape)
            .position(fields.get("position")?.unwrap_or_default())
            .orientation(
                fields
                    .child("rotation")?
                    .map_or(Ok(DQuat::IDENTITY), |rotation| read_rotation(&rotation))?,
            )
            .material(stuff.id)
            .density(stuff.density)
            .filter(Filter::new(layers, collides_with)))
    }
}

fn read_rotation(fields: &Fields) -> Result<DQuat, Fault> {
    fields.allow(&[&["axis", "angle_degrees"]])?;
    let axis =
        check::direction("axis", fields.require("axis")?).map_err(|error| fields.blame(error))?;
    let degrees = check::within(
        "angle_degrees",
        fields.require("angle_degrees")?,
        -check::COORDINATE..=check::COORDINATE,
    );
    Ok(DQuat::from_axis_angle(axis, degrees.map_err(|error| fields.blame(error))?.to_radians()))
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
