//! The keys that say how a body, a plane, a container or a mesh moves.

use phys_core::check;
use phys_world::{
    BodyBuilder, Keyframe, Keyframes, Motion,
    glam::{DQuat, DVec3},
};

use crate::{
    error::Fault,
    fields::{Fields, PerAxis, Seconds},
    keys,
};

pub(super) fn read(
    fields: &Fields,
    body: BodyBuilder,
    default: Motion,
) -> Result<BodyBuilder, Fault> {
    let motion = fields.choice("motion", keys::MOTIONS)?.unwrap_or(default);
    for key in ["velocity", "angular_velocity", "random_velocity"] {
        if motion == Motion::Fixed
            && fields.get::<PerAxis>(key)?.is_some_and(|speed| speed.0 != DVec3::ZERO)
        {
            return Err(fields.fault(key, "a fixed body does not move: use motion = \"kinematic\""));
        }
    }
    if let Some(key) = ["velocity", "angular_velocity"]
        .into_iter()
        .find(|key| fields.has(key) && fields.has("keyframes"))
    {
        return Err(fields.fault(key, format!("keyframes set the {key}: keep one of the two")));
    }
    if fields.has("keyframes") && motion != Motion::Kinematic {
        return Err(fields.fault(
            "keyframes",
            "only a kinematic body follows keyframes: use motion = \"kinematic\"",
        ));
    }
    Ok(body
        .velocity(fields.get("velocity")?.unwrap_or_default())
        .angular_velocity(fields.get("angular_velocity")?.unwrap_or_default())
        .motion(motion))
}

pub(super) fn read_orientation(fields: &Fields) -> Result<DQuat, Fault> {
    Ok(read_rotation(fields)?.map_or(DQuat::IDENTITY, |(axis, angle)| {
        let (sine, cosine) = libm::sincos(0.5 * angle);
        DQuat::from_vec4((axis * sine).extend(cosine))
    }))
}

/// The unit axis, and the angle in radians.
fn read_rotation(parent: &Fields) -> Result<Option<(DVec3, f64)>, Fault> {
    let Some(fields) = parent.child("rotation")? else { return Ok(None) };
    fields.allow(keys::ROTATION)?;
    let axis =
        check::direction("axis", fields.require("axis")?).map_err(|error| fields.blame(error))?;
    let degrees = check::within(
        "angle_degrees",
        fields.require("angle_degrees")?,
        -check::COORDINATE..=check::COORDINATE,
    );
    Ok(Some((axis, degrees.map_err(|error| fields.blame(error))?.to_radians())))
}

/// What a keyframe leaves out is the body's own. If the body has a pose of its own and the first
/// keyframe comes later, it starts from that pose.
pub(super) fn read_keyframes(fields: &Fields) -> Result<Option<Keyframes>, Fault> {
    let Some(tables) = fields.children("keyframes")? else { return Ok(None) };
    let (own_position, own_rotation) = (fields.get::<DVec3>("position")?, read_rotation(fields)?);
    let keyframe = |time: f64, position: Option<DVec3>, rotation: Option<(DVec3, f64)>| {
        let (axis, angle) = rotation.or(own_rotation).unwrap_or((DVec3::Y, 0.0));
        Keyframe::new(time, position.or(own_position).unwrap_or_default())?.turned(axis, angle)
    };
    let mut frames = Vec::new();
    for (index, table) in tables.iter().enumerate() {
        let mut read = || {
            table.allow(keys::KEYFRAME)?;
            let (Seconds(time), position, rotation) =
                (table.require("time")?, table.get("position")?, read_rotation(table)?);
            if index == 0 && time > 0.0 && (own_position.is_some() || own_rotation.is_some()) {
                let start = keyframe(0.0, own_position.or(position), own_rotation.or(rotation));
                frames.push(start.map_err(|error| table.blame(error))?);
            }
            keyframe(time, position, rotation)
                .map(|frame| frames.push(frame))
                .map_err(|error| table.blame(error))
        };
        read().map_err(|fault| {
            fields
                .fault("keyframes", format!("keyframe {index}, counted from 0: {}", fault.message))
        })?;
    }
    Keyframes::new(frames).map(Some).map_err(|error| fields.fault("keyframes", error))
}
