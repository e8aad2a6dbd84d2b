//! How many substeps a step needs.

use glam::DVec3;
use phys_contact::{BodyDef, MAX_SUBSTEPS, Pace, longest_substep};
use phys_core::{Integrator, tolerance};
use phys_springs::Rates;
use smallvec::SmallVec;

use crate::{Physics, Settings, StepError, sync::Survey};

/// By default the fastest motion turns through this many radians in a substep. Verlet then has
/// its frequency right to 0.3%, and that of slower motions better still.
const ACCURATE_ANGLE: f64 = 0.25;

/// By default a typical body moves this share of its radius past the others in a substep. Much
/// further, and many impacts would come out of order.
const TYPICAL_TRAVEL: f64 = 0.25;
const SPEED_SAMPLES: usize = 31;
const MAX_FOR_SPEED: f64 = 1024.0;

/// By default a typical box or capsule turns this many radians in a substep, and a rod or an
/// obstacle half of that. Contacts and rods take their directions as fixed within one.
const TYPICAL_TURN: f64 = 0.1;

/// By default no body crosses more than this share of a period in a substep.
const PERIOD_SHARE: f64 = 0.25;

impl Physics {
    /// The substeps that suit the grains and those to come, in a model that has grains.
    pub(crate) fn grain_pace(&self, dt: f64) -> Result<Option<Pace>, StepError> {
        if self.settings.grain_law().is_none() {
            return Ok(None);
        }
        let coming: Vec<_> = self.coming().map(|row| row.body()).collect::<Result<_, _>>()?;
        let gain = self.settings.pull().length() * dt;
        Ok(Some(self.solvers.grains.pace(&self.mirror.store, &coming, &self.scenery, gain)?))
    }

    /// The longest substep that suits the contacts and the rods.
    pub(crate) fn longest_substep(&self, survey: &Survey, dt: f64) -> f64 {
        let (store, field) = (&self.mirror.store, self.settings.pull().length());
        let (mut longest, mut rate) = (f64::INFINITY, 0.0_f64);
        for rod in &self.rods.joined {
            let velocity = |handle: Option<u32>| Some(store.get(handle?)?.body.velocity);
            let [a, b] = [Some(rod.a), rod.b].map(|handle| velocity(handle).unwrap_or_default());
            longest = longest.min(longest_substep(rod.length, field));
            rate = rate.max(2.0 * a.distance(b) / rod.length / TYPICAL_TURN);
        }
        rate = rate.max(
            self.rods.frequency.unwrap_or_else(|| self.first_rod_frequency(field)) / ACCURATE_ANGLE,
        );
        if self.settings.has_contact() {
            let sampled = store.sample(SPEED_SAMPLES);
            let spins = self
                .scenery
                .obstacles
                .iter()
                .map(|obstacle| 2.0 * obstacle.spin.length() / TYPICAL_TURN);
            rate = spins.fold(
                rate.max(typical_rate(sampled.filter(|def| def.body.is_dynamic()).collect())),
                f64::max,
            );
            longest = longest.min(survey.contact_substep(&self.settings));
            for axis in 0..3 {
                let period = self
                    .settings
                    .periodic
                    .range(axis)
                    .map_or(f64::INFINITY, |range| range.end - range.start);
                longest = longest.min(PERIOD_SHARE * period / survey.fastest[axis]);
            }
        }
        longest.min((1.0 / rate).max(dt / MAX_FOR_SPEED))
    }

    /// Until their tension is known, each rod may bear the weight of all.
    fn first_rod_frequency(&self, field: f64) -> f64 {
        let (mut total, mut least) = (0.0, f64::INFINITY);
        for rod in &self.rods.joined {
            let ends = std::iter::once(rod.a)
                .chain(rod.b)
                .filter_map(|handle| self.mirror.store.get(handle));
            for body in ends.map(|def| def.body).filter(|body| body.is_dynamic()) {
                total += body.mass();
                least = least.min(body.mass() * rod.length);
            }
        }
        (field * total / least).sqrt()
    }
}

/// The substeps in a second that suit the typical speed. Medians keep a few bullets, or a drift
/// that all share, from counting.
fn typical_rate(rows: SmallVec<[BodyDef; SPEED_SAMPLES + 1]>) -> f64 {
    let median = |value: &dyn Fn(&BodyDef) -> f64| {
        let mut values: SmallVec<[_; SPEED_SAMPLES + 1]> = rows.iter().map(value).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.get(rows.len() / 2).copied().unwrap_or_default()
    };
    let turning = median(&|row| row.solid.map_or(0.0, |_| row.body.spin.length())) / TYPICAL_TURN;
    // Two bodies have only one order to meet in.
    if rows.len() <= 2 {
        return turning;
    }
    let drift = DVec3::from_array([0, 1, 2].map(|axis| median(&|row| row.body.velocity[axis])));
    turning.max(median(&|row| row.body.velocity.distance(drift) / row.thickness()) / TYPICAL_TRAVEL)
}

/// The angle per substep past which an oscillation grows from one substep to the next.
fn stable_angle(integrator: Integrator) -> f64 {
    if integrator == Integrator::Rk4 { 2.78 } else { 2.0 }
}

/// `longest` is the substep that suits everything but the springs and the drag.
pub(crate) fn choose(
    settings: &Settings,
    dt: f64,
    longest: f64,
    springs: Rates,
) -> Result<u32, StepError> {
    // The root of (ωh)² + 2γh = 4, the edge of stability for a damped spring, as 2/h.
    let decay = 0.5 * (springs.decay + settings.drag);
    let rate = decay + (decay * decay + springs.frequency * springs.frequency).sqrt();

    let wanted = ((dt / longest).max(dt * rate / ACCURATE_ANGLE) - tolerance::WHOLE_STEPS).ceil();
    let substeps = settings.substeps.unwrap_or((wanted as u32).clamp(1, MAX_SUBSTEPS));
    if rate * dt / f64::from(substeps) < stable_angle(settings.integrator) {
        return Ok(substeps);
    }
    Err(StepError::TooStiff { dt, substeps, advised_dt: f64::from(substeps) / rate })
}
