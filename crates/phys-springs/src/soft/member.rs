//! One deformable, through one step. It works on a copy, so that a failure changes nothing.

use std::sync::Arc;

use glam::DVec3;
use phys_collide::{Aabb, Ball};
use phys_core::{check, tolerance};
use phys_tasks::prelude::*;

use super::{
    hardening::{Hardening, Ledger},
    pace,
    rigids::Rigids,
    substep::Substep,
    terms::is_everted,
    terms_list::TermsList,
    work::{Ending, Work},
};
use crate::{
    Deformable, Effort, Environment, Method, SoftError, collider::ColliderState,
    fabric::columns::EVEN, tethers::Tethers,
};

const CHUNK: usize = 4096;

/// A pin that follows a collider.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attachment {
    /// The pin's place in the carrier's frame, with a deforming mesh in its first pose.
    pub(super) local: DVec3,
    /// The triangle that moves it from there.
    pub(super) anchor: Option<phys_collide::MeshAnchor>,
    /// How far from there it starts the step. It makes that up over the step.
    pub(super) lag: DVec3,
}

pub(super) struct Member<'a> {
    pub(super) index: usize,
    pub(super) body: &'a Deformable,
    pub(super) work: &'a mut Work,
    pub(super) environment: &'a Environment,
    pub(super) tethers: Arc<Tethers>,
    /// Its own, unless its island is better served by another.
    pub(super) method: Method,
    /// The space that it should stay in.
    pub(super) reach: Ball,
    pub(super) bounds: Aabb,
    /// That of its fastest point, or of the fastest thing that may strike it.
    pub(super) speed: f64,
    /// How far from where it starts a point may touch something.
    pub(super) travel: f64,
    /// The substep that it would take on its own, and the one in hand.
    pub(super) longest: f64,
    pub(super) h: f64,
    /// The shortest that a load has made it ask for.
    pub(super) hardest: f64,
    /// `None` unless it cannot stretch, and something may pull on it.
    pub(super) hardening: Option<Hardening>,
    /// What that multiplies its stiffness by, in the substep in hand.
    pub(super) firmness: f64,
    pub(super) ledger: Ledger,
    pub(super) dt: f64,
    pub(super) terms: TermsList,
    pub(super) carrier: Option<usize>,
    /// Whether the carrier gives way.
    pub(super) is_borne: bool,
    pub(super) attachments: Vec<Attachment>,
    /// Whether it is a jelly that has been put inside out. It must pass through itself to recover.
    pub(super) is_everted: bool,
}

impl<'a> Member<'a> {
    pub(super) fn new(
        index: usize,
        body: &'a Deformable,
        work: &'a mut Work,
        environment: &'a Environment,
        is_borne: bool,
        dt: f64,
    ) -> Result<Self, SoftError> {
        let longest = dt / f64::from(pace::substeps(index, body, environment, is_borne, dt)?);
        let tethers = body
            .tethers
            .clone()
            .unwrap_or_else(|| Arc::new(Tethers::of(&body.pattern, &body.inverse_masses)));
        let (bounds, speed) = body.bounds_and_speed(dt);
        let travel = body.travel(speed, dt);
        let (terms, carrier, attachments, hardening) = Default::default();
        Ok(Self {
            index,
            body,
            work,
            environment,
            tethers,
            method: body.handling.method,
            reach: bounds.ball(travel),
            bounds: bounds.grown(travel),
            speed,
            travel,
            longest,
            h: longest,
            hardest: f64::INFINITY,
            hardening,
            firmness: 1.0,
            ledger: Ledger::default(),
            dt,
            terms,
            carrier,
            is_borne,
            attachments,
            is_everted: body.may_be_sunk && is_everted(body),
        })
    }

    pub(super) fn is_implicit(&self) -> bool {
        self.method == Method::Implicit
    }

    /// Goes to the start of the step, with substeps of `h`.
    pub(super) fn load(&mut self, colliders: &[ColliderState], h: f64) {
        self.set_substep(h);
        // Only a carrier that gives way can have changed the lags, in an earlier try at the step.
        if let Some(carrier) = self.carrier.filter(|_| self.is_borne) {
            self.attach_pins(&colliders[carrier]);
        }
        let (Deformable { positions, velocities, pattern, .. }, work) =
            (self.body, &mut *self.work);
        work.inverse_masses.clone_from(&self.body.inverse_masses);
        for &slot in self.tethers.pins.iter().filter(|_| self.is_borne) {
            let mass = pattern.borne_mass(slot as usize);
            work.inverse_masses[slot as usize] = if mass > 0.0 { 1.0 / mass } else { 0.0 };
        }
        let velocity = |slot: usize| {
            if work.inverse_masses[slot] > 0.0 { velocities[slot] } else { DVec3::ZERO }
        };
        phys_tasks::join(
            || work.positions.fill(positions.len(), |slot| positions[slot]),
            || work.starts.fill(positions.len(), |slot| positions[slot] - velocity(slot) * self.h),
        );
        work.ties.load(pattern, &work.inverse_masses);
        work.regions.reset(pattern);
        work.pins.clear();
        work.pins.extend(self.tethers.pins.iter().map(|&slot| positions[slot as usize]));
        if self.method == Method::Explicit {
            work.explicit.load(positions, velocity, &self.body.touched, self.is_borne);
        }
        for (pin, &slot) in self.tethers.pins.iter().enumerate().filter(|_| !self.is_borne) {
            let behind = self.pin_velocity(pin, colliders, self.dt) * -h;
            self.work.starts.add(slot as usize, behind);
        }
        self.take_up_hardening();
    }

    /// Goes on with bodies that their own solver has moved, for the `rest` of the step.
    pub(super) fn resume(&mut self, colliders: &[ColliderState], rest: f64) {
        self.work.regions.expire();
        if let Some(carrier) = self.carrier.filter(|_| self.is_borne) {
            self.renew_lags(&colliders[carrier], rest);
        }
    }

    /// The longest that the next substep may be.
    pub(super) fn wanted_substep(&mut self) -> f64 {
        let wanted = self.harden();
        self.hardest = self.hardest.min(wanted);
        wanted
    }

    fn set_substep(&mut self, h: f64) {
        self.terms.scale_ease(h / self.h);
        self.h = h;
    }

    /// Changes the length of the substeps, and keeps the velocities.
    pub(super) fn retime(&mut self, h: f64) {
        let ratio = h / self.h;
        if (ratio - 1.0).abs() > tolerance::CLOSING_NOISE {
            let Work { positions, starts, .. } = &mut *self.work;
            for (start, position) in starts.0.iter_mut().flatten().zip(positions.0.iter().flatten())
            {
                *start = position + (*start - position) * ratio;
            }
        }
        self.set_substep(h);
    }

    /// Finds where the pins go in a substep, and the air.
    pub(super) fn prepare(&mut self, colliders: &[ColliderState], substep: Substep) {
        self.aim_pins(colliders, substep);
        self.work.air.update(self.body, &self.work.positions, self.environment, substep.number);
        self.work.regions.plan(substep.left, self.h, self.body.pattern.spacing);
    }

    /// Moves the points through a substep as if they touched nothing, and finds what they may touch.
    /// Implicit members wait, to move together.
    pub(super) fn advance(&mut self, rigids: &Rigids, substep: Substep) {
        let advance = match self.method {
            Method::Relaxation => Self::relax,
            Method::Explicit => Self::integrate,
            Method::Implicit => return,
        };
        self.prepare(&rigids.colliders, substep);
        advance(self, rigids);
    }

    /// Finds what the points may have touched in the moves that they have made.
    pub(super) fn find_candidates(&mut self, rigids: &Rigids) {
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
                rigids,
                &self.terms,
            );
        });
    }

    /// Keeps its points out of what does not give way. If they may be `pushed` later, it notes their moves first.
    pub(super) fn meet_walls(&mut self, colliders: &[ColliderState], may_be_pushed: bool) {
        // The implicit solver has already eased its points out.
        let mut firm = self.is_implicit().then(|| self.terms.clone());
        firm.iter_mut().for_each(|terms| terms.scale_ease(0.0));
        let Work { positions, starts, regions, unwalled, .. } = &mut *self.work;
        unwalled.0.iter_mut().for_each(Vec::clear);
        if regions.has_walls() {
            for (axis, moves) in unwalled.0.iter_mut().enumerate().filter(|_| may_be_pushed) {
                moves.extend(
                    positions.0[axis].iter().zip(&starts.0[axis]).map(|(end, start)| end - start),
                );
            }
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
    }

    pub(super) fn finish_substep(&mut self) {
        if self.method == Method::Explicit {
            self.work.explicit.follow(&self.work.positions, &self.work.starts, self.h);
        }
    }

    pub(super) fn is_bounded(&self) -> bool {
        (0..self.body.positions.len()).into_par_iter().with_min_len(CHUNK).all(|slot| {
            check::is_bounded(self.work.positions.get(slot))
                & check::is_bounded(self.work.starts.get(slot))
        })
    }

    /// Leaves in its memory all that the step changes.
    pub(super) fn close(&mut self, effort: Effort) {
        if self.method == Method::Explicit {
            self.catch_up();
        }
        self.work.ending = Ending {
            firmness: self.final_firmness(),
            h: self.h,
            method: self.method,
            effort: if self.is_implicit() { effort } else { Effort::default() },
            may_be_sunk: self.is_everted
                || self.terms.iter().any(|(_, terms)| terms.exit.is_some()),
            attachments: self.attachments.iter().map(|attachment| attachment.local).collect(),
            tethers: Some(Arc::clone(&self.tethers)),
        };
    }
}
