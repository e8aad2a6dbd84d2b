//! `[emitter.NAME]` and `[sink.NAME]`, and the `active` key that walls share with them.

use phys_world::{Active, Emitter, Random, Shape, Sink, Sizes, glam::DVec3};

use super::{Builder, body::Balance, lattice::read_spread, shape::shape_key};
use crate::{
    error::Fault,
    fields::{Fields, Seconds},
    keys,
};

impl Builder<'_> {
    pub(super) fn add_emitter(&mut self, fields: &Fields) -> Result<(), Fault> {
        fields.allow(keys::EMITTER)?;
        let (sizes, count) = (read_sizes(fields)?, fields.get::<u32>("count")?);
        let balance = Balance::KEYS.into_iter().find(|key| fields.has(key));
        let body = match (&sizes, shape_key(fields)?.or(balance)) {
            (Some(_), Some(key)) => {
                return Err(fields
                    .fault(key, format!("sizes makes spheres of its own: keep that or {key}")));
            }
            (Some(_), None) => {
                self.read_body_of(fields, Shape::sphere(1.0).map_err(|error| fields.blame(error))?)?
            }
            (None, _) => self.read_body(fields)?,
        };
        let rate = match (fields.get::<f64>("rate")?, count) {
            (None, Some(_)) => f64::INFINITY,
            _ => fields.require("rate")?,
        };
        let offset: DVec3 = fields.get("position")?.unwrap_or_default();
        let [min, max] =
            [fields.require::<DVec3>("min")?, fields.require("max")?].map(|corner| corner + offset);

        let mut emitter = Emitter::new(body, min, max, rate);
        (emitter.sizes, emitter.count) = (sizes, count.map(u64::from));
        emitter.random_velocity = read_spread(fields, "random_velocity")?;
        emitter.random_rotation = fields.get("random_rotation")?.unwrap_or(false);
        if emitter.random_rotation && fields.has("rotation") {
            return Err(
                fields.fault("random_rotation", "rotation also sets the orientation: keep one")
            );
        }
        emitter.seed = Random::named(self.seed, fields.name()).bits();
        emitter.active = read_active(fields)?.unwrap_or_default();
        self.physics.add_emitter(emitter).map(drop).map_err(|error| fields.blame(error))
    }

    pub(super) fn add_sink(&mut self, fields: &Fields) -> Result<(), Fault> {
        fields.allow(keys::SINK)?;
        let mut sink = Sink::new(fields.require("min")?, fields.require("max")?);
        sink.active = read_active(fields)?.unwrap_or_default();
        self.physics.add_sink(sink).map_err(|error| fields.blame(error))
    }
}

pub(super) fn read_active(fields: &Fields) -> Result<Option<Active>, Fault> {
    let interval = |[Seconds(from), Seconds(until)]: [Seconds; 2]| {
        Active::new(from, until).map_err(|error| fields.blame(error))
    };
    fields.get("active")?.map(interval).transpose()
}

fn read_sizes(fields: &Fields) -> Result<Option<Sizes>, Fault> {
    let Some(tables) = fields.children("sizes")? else { return Ok(None) };
    let is_by_count = tables.first().is_some_and(|first| first.has("count_share"));
    let (key, other) =
        if is_by_count { ("count_share", "mass_share") } else { ("mass_share", "count_share") };
    let read = |table: &Fields| {
        table.allow(keys::SIZE)?;
        if table.has(other) || !table.has(key) {
            return Err(
                table.fault_here("give every size a mass_share, or every size a count_share")
            );
        }
        Ok((table.require("radius")?, table.require(key)?))
    };
    let each = tables.iter().enumerate().map(|(index, table)| {
        read(table).map_err(|fault| {
            fields.fault("sizes", format!("size {index}, counted from 0: {}", fault.message))
        })
    });
    let sizes = each.collect::<Result<Vec<_>, _>>()?;
    if is_by_count { Sizes::by_count(&sizes) } else { Sizes::by_mass(&sizes) }
        .map(Some)
        .map_err(|error| fields.fault("sizes", error))
}

/// The most bodies that an emitter's table makes in `time` seconds.
pub(super) fn size(fields: &Fields, time: f64) -> Result<f64, Fault> {
    let interval = read_active(fields)?.unwrap_or_default().interval();
    let due = fields
        .get::<f64>("rate")?
        .filter(|rate| rate.is_finite())
        .map(|rate| rate * time.min(interval.end - interval.start));
    let count = fields.get::<u32>("count")?.map(f64::from);
    Ok(due.into_iter().chain(count).reduce(f64::min).unwrap_or_default().max(0.0))
}
