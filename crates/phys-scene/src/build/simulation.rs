//! `[simulation]`, `[contact]` and `[periodic]`.

use phys_core::check;
use phys_world::Settings;

use crate::{
    error::Fault,
    fields::{Fields, Seconds},
    keys,
};

const DEFAULT_DT: f64 = 1.0 / 60.0;

/// A scene with wind has air, unless it says otherwise.
const AIR_DENSITY: f64 = 1.2;

pub(crate) const MAX_STEPS: f64 = 1e12;

pub(crate) struct Simulation {
    pub(crate) settings: Settings,
    pub(crate) duration: f64,
    pub(crate) dt: f64,
    pub(crate) seed: i64,
}

pub(super) fn read(root: &Fields) -> Result<Simulation, Fault> {
    let fields = root.child("simulation")?.ok_or_else(|| {
        root.fault_here("the scene has no [simulation]: add one, with a duration in seconds")
    })?;
    fields.allow(keys::SIMULATION)?;
    let blame = |error| fields.blame(error);

    let mut settings = Settings::default();
    settings.gravity = fields.get("gravity")?.unwrap_or(settings.gravity);
    settings.drag = fields.get("drag")?.unwrap_or_default();
    settings.wind = fields.get("wind")?.unwrap_or_default();
    let is_windy = settings.wind.length_squared() > 0.0;
    settings.air_density =
        fields.get("air_density")?.unwrap_or(if is_windy { AIR_DENSITY } else { 0.0 });
    settings.substeps = fields.get("substeps")?;
    if let Some(name) = fields.get::<&str>("integrator")? {
        settings.integrator =
            name.to_ascii_lowercase().parse().map_err(|error| fields.fault("integrator", error))?;
    }
    settings.check().map_err(blame)?;
    if let Some(contact) = root.child("contact")? {
        contact.allow(keys::CONTACT)?;
        settings.angular_time =
            contact.choice("angular_time", keys::ANGULAR_TIMES)?.unwrap_or_default();
        settings.contact = contact.choice("model", keys::MODELS)?.unwrap_or_default();
        settings.stiffness = contact.get("stiffness")?.unwrap_or(settings.stiffness);
        settings.check().map_err(|error| contact.blame(error))?;
    }
    if let Some(periodic) = root.child("periodic")? {
        periodic.allow(keys::PERIODIC)?;
        for (axis, key) in ["x", "y", "z"].into_iter().enumerate() {
            if let Some([min, max]) = periodic.get::<[f64; 2]>(key)? {
                settings.periodic = settings
                    .periodic
                    .along(axis, min..max)
                    .map_err(|error| periodic.blame(error))?;
            }
        }
    }

    let dt = check::within(
        "dt",
        fields.get("dt")?.map_or(DEFAULT_DT, |Seconds(dt)| dt),
        check::DURATION,
    )
    .map_err(blame)?;
    let duration =
        check::non_negative("duration", fields.require::<Seconds>("duration")?.0).map_err(blame)?;
    if duration / dt > MAX_STEPS {
        let message = format!(
            "the run would have {:e} steps, past the limit of {MAX_STEPS:e}: shorten it or lengthen dt",
            (duration / dt).ceil()
        );
        return Err(fields.fault("duration", message));
    }
    Ok(Simulation { settings, duration, dt, seed: fields.get("seed")?.unwrap_or_default() })
}
