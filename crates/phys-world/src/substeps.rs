//! How many substeps a step needs.

use phys_contact::MAX_SUBSTEPS;
use phys_core::{Integrator, tolerance};
use phys_springs::Rates;

use crate::{ContactModel, Settings, StepError};

/// By default the fastest motion turns through this many radians in a substep. Verlet then has
/// its frequency right to 0.3%, and that of slower motions better still.
const ACCURATE_ANGLE: f64 = 0.25;

/// The angle per substep past which an oscillation grows from one substep to the next.
fn stable_angle(integrator: Integrator) -> f64 {
    if integrator == Integrator::Rk4 { 2.78 } else { 2.0 }
}

/// `contact_substep` is the longest that keeps the smallest body's resting contacts firm.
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
