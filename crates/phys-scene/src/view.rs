//! `[view]`: how pictures and the viewer show a scene.

use std::ops::RangeInclusive;

use phys_core::{InvalidValue, check};
use phys_world::{Plane, glam::DVec3};

use crate::{error::Fault, fields::Fields, keys};

const FIELD_OF_VIEW_DEGREES: RangeInclusive<f64> = 1.0..=170.0;

/// How pictures and the viewer show a scene. It has no effect on the physics.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// Where the camera is.
    pub eye: Option<DVec3>,
    /// The point at the middle of the picture.
    pub target: Option<DVec3>,
    /// The way that is up, if it is not against gravity. See [`Scene::up`](crate::Scene::up).
    pub up: Option<DVec3>,
    /// The angle from the top of the picture to its bottom, in radians.
    pub field_of_view: Option<f64>,
    /// The width and height, in pixels.
    pub size: Option<[u32; 2]>,
    /// What colour shows.
    pub colour_by: Option<ColourBy>,
    /// What lies on the side to which this plane's normal points is hidden.
    pub slice: Option<Plane>,
}

/// What colour shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColourBy {
    /// The table that made each thing.
    Name,
    /// The speed of a body's centre, or of a deformable's point.
    Speed,
    /// The radius of a sphere or a capsule, or of the sphere around a box.
    Radius,
    /// The distance from the origin along the way that is up.
    Height,
    /// The sum of the sizes of the contact forces on a body.
    Load,
}

impl ColourBy {
    /// Every choice.
    pub const ALL: [Self; 5] = [Self::Name, Self::Speed, Self::Radius, Self::Height, Self::Load];

    /// As a scene file spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Speed => "speed",
            Self::Radius => "radius",
            Self::Height => "height",
            Self::Load => "load",
        }
    }
}

impl View {
    /// The most pixels along a side of a picture.
    pub const MAX_SIDE: u32 = 4096;

    /// Accepts a width and a height that can be drawn.
    pub fn check_size(size: [u32; 2]) -> Result<[u32; 2], InvalidValue> {
        if size.iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Ok(size);
        }
        let requirement = format!("from 1 to the limit of {} pixels each way", Self::MAX_SIDE);
        Err(InvalidValue::new("size", requirement, size))
    }

    pub(crate) fn read(root: &Fields) -> Result<Self, Fault> {
        let Some(fields) = root.child("view")? else { return Ok(Self::default()) };
        fields.allow(keys::VIEW)?;
        let blame = |error| fields.blame(error);
        let point = |key| {
            fields.get(key)?.map(|point| check::bounded(key, point)).transpose().map_err(blame)
        };
        let (eye, target) = (point("eye")?, point("target")?);
        if eye.zip(target).is_some_and(|(eye, target)| (eye - target).try_normalize().is_none()) {
            return Err(fields.fault("eye", "eye is at the target, so it looks nowhere: move one"));
        }
        let up = fields.get("up")?.map(|up| check::direction("up", up));
        let degrees = fields.get("field_of_view_degrees")?;
        let degrees = degrees
            .map(|degrees| check::within("field_of_view_degrees", degrees, FIELD_OF_VIEW_DEGREES));
        Ok(Self {
            eye,
            target,
            up: up.transpose().map_err(blame)?,
            field_of_view: degrees.transpose().map_err(blame)?.map(f64::to_radians),
            size: fields.get("size")?.map(Self::check_size).transpose().map_err(blame)?,
            colour_by: fields.choice("colour_by", &ColourBy::ALL.map(|by| (by.name(), by)))?,
            slice: fields.child("slice")?.map(|slice| read_slice(&slice)).transpose()?,
        })
    }
}

fn read_slice(fields: &Fields) -> Result<Plane, Fault> {
    fields.allow(keys::SLICE)?;
    Plane::new(fields.get("point")?.unwrap_or_default(), fields.require("normal")?)
        .map_err(|error| fields.blame(error))
}
