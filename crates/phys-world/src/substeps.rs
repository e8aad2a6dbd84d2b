//! How many substeps a step needs.

use glam::DVec3;
use phys_contact::MAX_SUBSTEPS;
use phys_core::{Integrator, tolerance};
use phys_springs::Rates;

use crate::{
    ContactModel, Motion, Settings, StepError,
    storage::{Roster, Row, Tables},
};

/// By default the fastest motion turns through this many radians in a substep. Verlet then has
/// its frequency right to 0.3%, and that of slower motions better still.
const ACCURATE_ANGLE: f64 = 0.25;

/// By default a typical body moves this share of its radius past the others in a substep. Much
/// further, and many impacts would come out of order.
const TYPICAL_TRAVEL: f64 = 0.25;
const SPEED_SAMPLES: usize = 31;
const MAX_FOR_SPEED: f64 = 1024.0;

/// The longest substep that suits the typical speed. Medians keep a few bullets, or a drift that
/// all share, from counting.
pub(crate) fn for_speed(roster: &Roster, tables: &Tables, dt: f64) -> f64 {
    let stride = roster.spheres.len().div_ceil(SPEED_SAMPLES).max(1);
    let sampled = roster.spheres.iter().step_by(stride).map(|member| tables.row(member));
    let rows: Vec<_> = sampled.filter(|row| row.motion == Motion::Dynamic).collect();
    // Two bodies have only one order to meet in.
    if rows.len() <= 2 {
        return f64::INFINITY;
    }
    let median = |value: &dyn Fn(&Row) -> f64| {
        let mut values: Vec<_> = rows.iter().map(value).collect();
        *values.select_nth_unstable_by(rows.len() / 2, f64::total_cmp).1
    };
    let drift = DVec3::from_array([0, 1, 2].map(|axis| median(&|row| row.velocity[axis])));
    (TYPICAL_TRAVEL / median(&|row| row.velocity.distance(drift) / row.radius()))
        .max(dt / MAX_FOR_SPEED)
}

/// The angle per substep past which an oscillation grows from one substep to the next.
fn stable_angle(integrator: Integrator) -> f64 {
    if integrator == Integrator::Rk4 { 2.78 } else { 2.0 }
}

/// `contact_substep` is the longest that suits the bodies' sizes and speeds.
pub(crate) fn choose(
    settings: &Settings,
    dt: f64,
    contact_substep: f64,
    springs: Rates,
) -> Result<u32, StepError> {
    // The root of (ωh)² + 2γh = 4, the edge of stability for a damped spring, as 2/h.
    let decay = 0.5 * (springs.decay + settings.drag);
    let rate = decay + (decay * decay + springs.frequency * springs.frequency).sqrt();

    let for_contact =
        if settings.contact == ContactModel::None { 0.0 } else { dt / contact_substep };
    let wanted = (for_contact.max(dt * rate / ACCURATE_ANGLE) - tolerance::WHOLE_STEPS).ceil();
    let substeps = settings.substeps.unwrap_or((wanted as u32).clamp(1, MAX_SUBSTEPS));
    if rate * dt / f64::from(substeps) < stable_angle(settings.integrator) {
        return Ok(substeps);
    }
    Err(StepError::TooStiff { dt, substeps, advised_dt: f64::from(substeps) / rate })
}
