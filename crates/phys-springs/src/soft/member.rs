//! One deformable, through one step. It works on a copy, so that a failure changes nothing.

use std::sync::Arc;

use glam::DVec3;
use phys_collide::Ball;
use phys_core::check;
use rayon::prelude::*;

use super::{substeps, work::Work};
use crate::{
    Deformable, Effort, Environment, Method, SoftError,
    collider::{ColliderState, Terms, ease_speed},
    fabric::columns::EVEN,
    tethers::Tethers,
};

const CHUNK: usize = 4096;

/// A pin that follows a collider.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attachment {
    /// The pin's place in the carrier's frame.
    pub(super) local: DVec3,
    /// How far from there it starts the step. It makes that up over the step.
    pub(super) lag: DVec3,
}

pub(super) struct Member<'a> {
    pub(super) index: usize,
    pub(super) body: &'a mut Deformable,
    pub(super) work: &'a mut Work,
    pub(super) environment: &'a Environment,
    pub(super) tethers: Arc<Tethers>,
    /// The space that it should stay in.
    pub(super) reach: Ball,
    pub(super) substeps: u32,
    pub(super) h: f64,
    dt: f64,
    /// For each of the island's colliders. `None` if the two do not collide.
    pub(super) terms: Vec<Option<Terms>>,
    pub(super) carrier: Option<usize>,
    /// Whether the carrier gives way.
    pub(super) is_borne: bool,
    pub(super) attachments: Vec<Attachment>,
}

impl<'a> Member<'a> {
    pub(super) fn new(
        index: usize,
        body: &'a mut Deformable,
        work: &'a mut Work,
        environment: &'a Environment,
        dt: f64,
    ) -> Result<Self, SoftError> {
        let substeps = substeps::count(index, body, environment, 0.0, dt)?;
        let tethers = body
            .tethers
            .clone()
            .unwrap_or_else(|| Arc::new(Tethers::of(&body.pattern, &body.inverse_masses)));
        body.tethers = Some(Arc::clone(&tethers));
        let reach = body.reach(dt);
        let (terms, carrier, is_borne, attachments) = Default::default();
        Ok(Self {
            index,
            body,
            work,
            environment,
            tethers,
            reach,
            substeps,
            h: dt,
            dt,
            terms,
            carrier,
            is_borne,
            attachments,
        })
    }

    pub(super) fn is_implicit(&self) -> bool {
        self.body.handling.method == Method::Implicit
    }

    pub(super) fn substeps_under(&self, burden: f64) -> Result<u32, SoftError> {
        if burden > 0.0 {
            substeps::count(self.index, self.body, self.environment, burden, self.dt)
        } else {
            Ok(self.substeps)
        }
    }

    /// Doubles the substeps.
    pub(super) fn cut(&mut self) {
        (self.substeps, self.h) = (self.substeps.saturating_mul(2), 0.5 * self.h);
        self.terms.iter_mut().flatten().for_each(|terms| terms.ease *= 0.5);
    }

    /// Takes the island's substeps, and the friction with each of its colliders.
    pub(super) fn join(
        &mut self,
        substeps: u32,
        colliders: &[ColliderState],
        frictions: impl Iterator<Item = Option<f64>>,
        carrier: Option<usize>,
    ) {
        (self.substeps, self.h, self.carrier) = (substeps, self.dt / f64::from(substeps), carrier);
        if let Some(carrier) = carrier.map(|carrier| &colliders[carrier]) {
            self.is_borne = carrier.is_dynamic();
            self.attach_pins(carrier);
        }
        let terms = colliders.iter().zip(frictions).enumerate();
        self.terms = terms
            .map(|(index, (collider, friction))| {
                Some(self.terms_with(collider, friction?, carrier == Some(index)))
            })
            .collect();
    }

    pub(super) fn load(&mut self) {
        let (Deformable { positions, velocities, pattern, .. }, work) =
            (&*self.body, &mut *self.work);
        work.inverse_masses.clone_from(&self.body.inverse_masses);
        for &slot in self.tethers.pins.iter().filter(|_| self.is_borne) {
            let mass = pattern.borne_mass(slot as usize);
            work.inverse_masses[slot as usize] = if mass > 0.0 { 1.0 / mass } else { 0.0 };
        }
        let velocity = |slot: usize| {
            if work.inverse_masses[slot] > 0.0 { velocities[slot] } else { DVec3::ZERO }
        };
        rayon::join(
            || work.positions.fill(positions.len(), |slot| positions[slot]),
            || work.starts.fill(positions.len(), |slot| positions[slot] - velocity(slot) * self.h),
        );
        work.ties.load(pattern, &work.inverse_masses);
        work.regions.reset(pattern, self.terms.len());
        work.pins.clear();
        work.pins.extend(self.tethers.pins.iter().map(|&slot| positions[slot as usize]));
        if self.body.handling.method == Method::Explicit {
            work.explicit.load(positions, velocity, &self.body.touched, self.is_borne);
        }
    }

    /// Finds where the pins go in a substep, and the air.
    pub(super) fn prepare(&mut self, colliders: &[ColliderState], substep: u32) {
        match self.carrier {
            Some(carrier) => self.aim_pins(&colliders[carrier], substep),
            None => self.lead_pins(substep),
        }
        self.work.air.update(self.body, &self.work.positions, self.environment, substep);
        self.work.regions.plan(self.substeps - substep, self.h, self.body.pattern.spacing);
    }

    /// Moves the points through a substep as if they touched nothing, and finds what they may touch.
    /// Implicit members wait, to move together.
    pub(super) fn advance(&mut self, colliders: &[ColliderState], substep: u32) {
        let advance = match self.body.handling.method {
            Method::Relaxation => Self::relax,
            Method::Explicit => Self::integrate,
            Method::Implicit => return,
        };
        self.prepare(colliders, substep);
        advance(self, colliders);
    }

    /// Finds what the points may have touched in the moves that they have made.
    pub(super) fn find_candidates(&mut self, colliders: &[ColliderState]) {
        let Work { positions, starts, inverse_masses, regions, .. } = &mut *self.work;
        let (windows, plan) = (
            self.body.pattern.fabric.windows(EVEN, [positions, starts], inverse_masses),
            regions.plan,
        );
        windows.zip(&mut regions.list).for_each(|(window, region)| {
            let moves = (0..window.inverse_masses.len()).map(|place| {
                window.positions.get(place).distance_squared(window.others.get(place))
            });
            region.find_candidates(
                &window,
                moves.fold(0.0, f64::max).sqrt(),
                plan,
                colliders,
                &self.terms,
            );
        });
    }

    /// Meets the colliders that give way, one contact after another.
    pub(super) fn push_colliders(&mut self, colliders: &mut [ColliderState], substep: u32) {
        let Work { positions, starts, inverse_masses, regions, .. } = &mut *self.work;
        let is_attached = |slot: usize, collider| {
            self.carrier == Some(collider) && self.body.inverse_masses[slot] == 0.0
        };
        regions.push_colliders(
            [positions.all(), starts.all()],
            inverse_masses,
            is_attached,
            colliders,
            &self.terms,
            self.h,
        );
        if let Some(carrier) = self.carrier.filter(|_| self.is_borne) {
            self.bear_pins(&mut colliders[carrier], substep);
        }
    }

    /// What does not give way has the last word.
    pub(super) fn finish_substep(&mut self, colliders: &[ColliderState]) {
        // The implicit solver has already eased its points out.
        let firm = |terms: &Option<Terms>| terms.map(|terms| Terms { ease: 0.0, ..terms });
        let firm: Option<Vec<_>> =
            self.is_implicit().then(|| self.terms.iter().map(firm).collect());
        let Work { positions, starts, regions, .. } = &mut *self.work;
        if regions.has_walls() {
            let windows = self.body.pattern.fabric.windows(
                EVEN,
                [positions, starts],
                &self.body.inverse_masses,
            );
            windows.zip(&mut regions.list).for_each(|(mut window, region)| {
                region.meet_walls(
                    &mut window,
                    colliders,
                    firm.as_ref().unwrap_or(&self.terms),
                    self.h,
                )
            });
        }
        if self.body.handling.method == Method::Explicit {
            self.work.explicit.follow(&self.work.positions, &self.work.starts, self.h);
        }
    }

    pub(super) fn is_bounded(&self) -> bool {
        (0..self.body.positions.len()).into_par_iter().with_min_len(CHUNK).all(|slot| {
            check::is_bounded(self.work.positions.get(slot))
                & check::is_bounded(self.work.starts.get(slot))
        })
    }

    pub(super) fn store(&mut self, effort: Effort) {
        self.body.effort = if self.is_implicit() { effort } else { Effort::default() };
        if self.body.handling.method == Method::Explicit {
            self.catch_up();
        }
        let (Work { positions, starts, explicit, .. }, body) = (&*self.work, &mut *self.body);
        let (is_explicit, per_h) = (body.handling.method == Method::Explicit, 1.0 / self.h);
        let points = (&mut body.positions, &mut body.velocities).into_par_iter().enumerate();
        points.with_min_len(CHUNK).for_each(|(slot, (position, velocity))| {
            *position = positions.get(slot);
            *velocity = if is_explicit {
                explicit.velocity(slot)
            } else {
                (*position - starts.get(slot)) * per_h
            };
        });
        body.touched.clear();
        if is_explicit {
            body.touched.extend(&explicit.touched);
        }
        body.may_be_sunk = self.terms.iter().flatten().any(|terms| terms.exit.is_some());
        body.leads.clear();
        body.edits = Default::default();
        body.attachments.clear();
        body.attachments.extend(self.attachments.iter().map(|attachment| attachment.local));
    }
}

impl Deformable {
    /// A ball that should hold it for `dt`, with room for what a step may add to its speed.
    pub fn reach(&self, dt: f64) -> Ball {
        let (mut min, mut max, mut speed) = (DVec3::INFINITY, DVec3::NEG_INFINITY, DVec3::ZERO);
        for (&position, velocity) in self.positions.iter().zip(&self.velocities) {
            (min, max, speed) = (min.min(position), max.max(position), speed.max(velocity.abs()));
        }
        for (&slot, &target) in &self.leads {
            speed = speed.max((target - self.positions[slot]).abs() / dt);
        }
        let travel = (2.0 * speed.length() + 10.0 * ease_speed(self.pattern.length)) * dt;
        Ball::new(
            min.midpoint(max),
            0.5 * min.distance(max) + travel + self.pattern.spacing + self.handling.thickness,
        )
    }
}
