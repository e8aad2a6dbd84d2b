//! How many substeps a step needs.

use hecs::World;
use phys_contact::{Collider, Pace, longest_substep, substeps_for};
use phys_core::{Integrator, Reason};
use phys_springs::Rates;

use crate::{
    Asker, Demand, Physics, Settings, StepError, solvers::Method, sources::Sources, sync::Survey,
};

/// By default the fastest motion turns through this many radians in a substep. Verlet then has
/// its frequency right to 0.3%, and that of slower motions better still.
const ACCURATE_ANGLE: f64 = 0.25;

/// By default a rod or an obstacle turns this many radians in a substep. Contacts and rods take their
/// directions as fixed within one.
const TURN: f64 = 0.05;

/// The most substeps that such turning, or the tension of a rod, may ask for.
const MAX_FOR_SPEED: f64 = 1024.0;

/// By default no body crosses more than this share of a period in a substep.
const PERIOD_SHARE: f64 = 0.25;

/// The longest substep that someone allows, and why.
type Limit = (f64, Asker, Reason);

impl Physics {
    /// The substeps that suit the grains and those to come, in a model that has grains.
    pub(crate) fn grain_pace(&self, dt: f64) -> Result<Option<Pace>, StepError> {
        if self.settings.grain_law().is_none() {
            return Ok(None);
        }
        let coming: Vec<_> = self.coming().map(|row| row.body()).collect::<Result<_, _>>()?;
        let driven = self.solvers.course.twists().map(|(_, twist)| twist.velocity.length());
        let gain = self.settings.pull().length() * dt + driven.fold(0.0, f64::max);
        Ok(Some(self.solvers.grains.pace(&self.mirror.store, &coming, &self.scenery, gain)?))
    }

    /// Finds what each body needs, and returns the substeps that would serve them all.
    pub(crate) fn choose_substeps(
        &mut self,
        world: &World,
        survey: &Survey,
        pace: Option<Pace>,
        dt: f64,
    ) -> Result<u32, StepError> {
        let settings = self.settings;
        let suits = |rates| ACCURATE_ANGLE / fastest_rate(&settings, rates);
        let springs = self.springs.rates(&self.mirror.store, &mut self.solvers.free, suits)?;
        let for_drag = (suits(Rates::default()), Asker::Settings, Reason::Drag);
        let follows_contact =
            settings.substeps.is_none() && self.method() == Method::Rigid && settings.has_contact();
        let (longest, asker, reason) =
            if follows_contact { self.base_substep(survey, dt, for_drag) } else { for_drag };
        let base = substeps_for(dt, longest);
        self.solvers.pace = pace;
        self.solvers.base =
            Some(Demand::for_all(asker, base, if base > 1 { reason } else { Reason::None }));
        if let Some(substeps) = settings.substeps {
            self.solvers.needs.reset(dt, substeps);
        } else if let Some(pace) = pace {
            self.solvers.needs.reset(dt, substeps_for(dt, pace.advised.min(suits(springs))));
        } else if self.method() == Method::Free {
            self.solvers.needs.reset(dt, substeps_for(dt, suits(springs)));
        } else {
            self.solvers.needs.reset(dt, base);
            for (handle, longest) in self.springs.substeps() {
                self.solvers.needs.limit(handle, longest, Reason::Spring);
            }
            self.limit_for_rods(dt);
            self.limit_for_contact(world, dt)?;
        }
        let (substeps, rate) =
            (self.solvers.needs.most_required(), fastest_rate(&settings, springs));
        if rate * dt / f64::from(substeps) < stable_angle(settings.integrator) {
            return Ok(substeps);
        }
        Err(StepError::TooStiff { dt, substeps, advised_dt: f64::from(substeps) / rate })
    }

    /// The longest substep that contact lets any body take, unless one that is `known` is shorter.
    fn base_substep(&self, survey: &Survey, dt: f64, known: Limit) -> Limit {
        let crossings = (0..3).filter_map(|axis| {
            let range = self.settings.periodic.range(axis)?;
            let longest = PERIOD_SHARE * (range.end - range.start) / survey.fastest[axis];
            Some((longest, Asker::Settings, Reason::Period))
        });
        let typical = self.mirror.store.typical_substep(&self.settings.field(), dt);
        let asker = typical.handle.and_then(|handle| self.body_asker(handle));
        let typical = (typical.substep, asker.unwrap_or(Asker::Settings), typical.reason);
        crossings
            .chain([known])
            .fold(typical, |least, own| if own.0 < least.0 { own } else { least })
    }

    fn limit_for_rods(&mut self, dt: f64) {
        let (store, field) = (&self.mirror.store, self.settings.pull().length());
        let frequency = self.rods.frequency.unwrap_or_else(|| self.first_rod_frequency(field));
        for rod in &self.rods.joined {
            let velocity = |handle: Option<u32>| Some(store.view(handle?)?.body().velocity);
            let [a, b] = [Some(rod.a), rod.b].map(|handle| velocity(handle).unwrap_or_default());
            let rate = (a.distance(b) / rod.length / TURN).max(frequency / ACCURATE_ANGLE);
            let longest = longest_substep(rod.length, field).min(substep_at(rate, dt));
            for handle in std::iter::once(rod.a).chain(rod.b) {
                self.solvers.needs.limit(handle, longest, Reason::Rod);
            }
        }
    }

    /// Shortens the substeps near each obstacle that spins, unless the user has set them.
    pub(super) fn limit_for_spin(&mut self, dt: f64) {
        if self.settings.substeps.is_some() {
            return;
        }
        let solvers = &mut self.solvers;
        for (index, obstacle) in self.scenery.obstacles.iter().enumerate() {
            solvers.needs.limit_near(index, substep_at(obstacle.spin.length() / TURN, dt));
        }
        for (what, twist) in solvers.course.twists() {
            if let Collider::Obstacle(index) = what {
                solvers.needs.limit_near(index, substep_at(twist.spin.length() / TURN, dt));
            }
        }
    }

    fn limit_for_contact(&mut self, world: &World, dt: f64) -> Result<(), StepError> {
        if !self.settings.has_contact() {
            return Ok(());
        }
        self.limit_for_spin(dt);
        let (time, solvers) = (self.time(), &mut self.solvers);
        let forces = Sources {
            world,
            entities: &self.mirror.entities,
            forces: &self.forces,
            springs: &self.springs,
            time,
        };
        let (store, field) = (&mut self.mirror.store, self.settings.field());
        Ok(solvers.needs.limit_sag(store, &field, &forces, &mut solvers.free)?)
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

/// The substep for `rate` of them in a second, within the limit on what speed may ask for.
fn substep_at(rate: f64, dt: f64) -> f64 {
    (1.0 / rate).max(dt / MAX_FOR_SPEED)
}

/// The angle per substep past which an oscillation grows from one substep to the next.
fn stable_angle(integrator: Integrator) -> f64 {
    if integrator == Integrator::Rk4 { 2.78 } else { 2.0 }
}

/// The root of (ωh)² + 2γh = 4, the edge of stability for a damped spring, as 2/h.
#[inline]
fn fastest_rate(settings: &Settings, springs: Rates) -> f64 {
    let decay = 0.5 * (springs.decay + settings.drag);
    decay + (decay * decay + springs.frequency * springs.frequency).sqrt()
}
