//! One deformable, through one step. It works on a copy, so that a failure changes nothing.

use std::sync::Arc;

use glam::DVec3;
use phys_collide::Ball;
use phys_core::check;
use rayon::prelude::*;

use super::{
    Tethers,
    air::Air,
    explicit::{self, Explicit},
    regions::Regions,
    relax,
};
use crate::{
    Deformable, Environment, Method, SoftError,
    collider::{Mover, Terms, ease_speed},
    fabric::columns::{Columns, EVEN},
    shapes::Kind,
};

/// A solid's least and middle half sizes are thickened to these shares of the spacing, or it would
/// slip between two rows of points or through a cell.
const MESH_SIZES: [f64; 2] = [0.55, 0.85];

#[derive(Default)]
pub(super) struct Work {
    pub(super) positions: Columns,
    /// Where each point was at the start of the substep.
    pub(super) starts: Columns,
    pub(super) regions: Regions,
    pub(super) air: Air,
    pub(super) explicit: Explicit,
    /// Where each pin is at the end of the substep.
    pub(super) pins: Vec<DVec3>,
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
    /// For each of the island's movers. `None` if the two do not collide.
    pub(super) terms: Vec<Option<Terms>>,
    pub(super) carrier: Option<usize>,
    /// For each pin, its place in the carrier's frame, and how far it starts from there.
    grips: Vec<[DVec3; 2]>,
    /// What the pins have given the carrier in this substep.
    pub(super) tug: [DVec3; 2],
}

pub(super) fn substeps(
    index: usize,
    body: &Deformable,
    environment: &Environment,
    dt: f64,
) -> Result<u32, SoftError> {
    body.handling.check()?;
    match body.handling.method {
        Method::Relaxation => {
            environment.substeps(index, dt, relax::longest_substep(body, environment))
        }
        Method::Explicit => explicit::substeps(index, body, environment, dt),
    }
}

impl<'a> Member<'a> {
    pub(super) fn new(
        index: usize,
        body: &'a mut Deformable,
        work: &'a mut Work,
        environment: &'a Environment,
        dt: f64,
    ) -> Result<Self, SoftError> {
        let substeps = substeps(index, body, environment, dt)?;
        let tethers = body.tethers.clone().unwrap_or_else(|| Arc::new(Tethers::of(body)));
        body.tethers = Some(Arc::clone(&tethers));
        let reach = body.reach(dt);
        let (terms, carrier, grips, tug) = Default::default();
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
            grips,
            tug,
        })
    }

    /// Takes the island's substeps, and the friction with each of its movers.
    pub(super) fn join(
        &mut self,
        substeps: u32,
        movers: &[Mover],
        frictions: impl Iterator<Item = Option<f64>>,
        carrier: Option<usize>,
    ) {
        (self.substeps, self.h, self.carrier) = (substeps, self.dt / f64::from(substeps), carrier);
        let Deformable { pattern, handling, positions, grips, .. } = &*self.body;
        let ease = ease_speed(pattern.length) * self.h;
        let terms = movers.iter().zip(frictions).map(|(mover, friction)| {
            let solid = mover
                .collider
                .primitive()
                .filter(|_| pattern.kind != Kind::Jelly || mover.is_dynamic());
            let thickening = solid.map_or(0.0, |shape| {
                let mut halves = (0.5 * shape.size()).to_array();
                halves.sort_by(f64::total_cmp);
                let [least, middle] =
                    [0, 1].map(|rank| MESH_SIZES[rank] * pattern.spacing - halves[rank]);
                least.max(middle)
            });
            Some(Terms {
                radius: (0.5 * handling.thickness).max(thickening),
                friction: friction?,
                ease,
            })
        });
        self.terms = terms.collect();
        if let Some(carrier) = carrier.map(|carrier| &movers[carrier]) {
            let grip = |(pin, &slot): (usize, &u32)| {
                let local = grips
                    .get(pin)
                    .copied()
                    .unwrap_or_else(|| carrier.local(positions[slot as usize]));
                [local, positions[slot as usize] - (carrier.position + carrier.orientation * local)]
            };
            self.grips = self.tethers.pins.iter().enumerate().map(grip).collect();
        }
    }

    pub(super) fn load(&mut self) {
        let (Deformable { positions, velocities, inverse_masses, pattern, .. }, work) =
            (&*self.body, &mut *self.work);
        let velocity =
            |slot: usize| if inverse_masses[slot] > 0.0 { velocities[slot] } else { DVec3::ZERO };
        rayon::join(
            || work.positions.fill(positions.len(), |slot| positions[slot]),
            || work.starts.fill(positions.len(), |slot| positions[slot] - velocity(slot) * self.h),
        );
        work.regions.reset(pattern.fabric.tiles.len().div_ceil(2), self.terms.len());
        work.pins.clear();
        work.pins.extend(self.tethers.pins.iter().map(|&slot| positions[slot as usize]));
        if self.body.handling.method == Method::Explicit {
            work.explicit.load(positions, velocity, &self.body.owed);
        }
    }

    /// Moves the points through a substep as if they touched nothing, and finds what they may touch.
    pub(super) fn advance(&mut self, movers: &[Mover], substep: u32) {
        if let Some((position, orientation)) = self.carrier.map(|carrier| movers[carrier].ending())
        {
            let left = 1.0 - f64::from(substep + 1) / f64::from(self.substeps);
            for (pin, [local, lag]) in self.work.pins.iter_mut().zip(&self.grips) {
                *pin = position + orientation * *local + *lag * left;
            }
        }
        self.work.air.update(self.body, &self.work.positions, self.environment, substep);
        let carrier =
            self.carrier.map(|carrier| &movers[carrier]).filter(|carrier| carrier.is_dynamic());
        let (centre, left) = (carrier.map(|carrier| carrier.position), self.substeps - substep);
        self.work.regions.plan(left, self.h, self.body.pattern.spacing);
        match self.body.handling.method {
            Method::Relaxation => self.relax(movers, centre),
            Method::Explicit => self.integrate(movers, centre),
        }
    }

    /// Meets the movers that give way, one contact after another.
    pub(super) fn push_movers(&mut self, movers: &mut [Mover]) {
        if let Some(carrier) = self.carrier {
            movers[carrier].wrench(std::mem::take(&mut self.tug), self.h);
        }
        let Work { positions, starts, regions, .. } = &mut *self.work;
        regions.push_movers(
            [positions.all(), starts.all()],
            &self.body.inverse_masses,
            movers,
            &self.terms,
            self.h,
        );
    }

    /// What does not give way has the last word.
    pub(super) fn finish_substep(&mut self, movers: &[Mover]) {
        let Work { positions, starts, regions, .. } = &mut *self.work;
        if regions.has_walls() {
            let windows = self.body.pattern.fabric.windows(
                EVEN,
                [positions, starts],
                &self.body.inverse_masses,
            );
            windows.zip(&mut regions.list).for_each(|(mut window, region)| {
                region.meet_walls(&mut window, movers, &self.terms, self.h)
            });
        }
        if self.body.handling.method == Method::Explicit {
            self.work.explicit.follow(&self.work.positions, &self.work.starts, self.h);
        }
    }

    pub(super) fn is_bounded(&self) -> bool {
        (0..self.body.positions.len()).all(|slot| {
            check::is_bounded(self.work.positions.get(slot))
                & check::is_bounded(self.work.starts.get(slot))
        })
    }

    pub(super) fn store(&mut self) {
        let (Work { positions, starts, explicit, .. }, body) = (&*self.work, &mut *self.body);
        let (is_explicit, per_h) = (body.handling.method == Method::Explicit, 1.0 / self.h);
        for (slot, (position, velocity)) in
            body.positions.iter_mut().zip(&mut body.velocities).enumerate()
        {
            *position = positions.get(slot);
            *velocity = if is_explicit {
                explicit.velocity(slot)
            } else {
                (*position - starts.get(slot)) * per_h
            };
        }
        body.owed.clear();
        if is_explicit {
            body.owed.extend(&explicit.owed);
        }
        body.grips.clear();
        body.grips.extend(self.grips.iter().map(|grip| grip[0]));
    }
}

impl Deformable {
    /// A ball that should hold it for `dt`, with room for what a step may add to its speed.
    #[doc(hidden)]
    pub fn reach(&self, dt: f64) -> Ball {
        let (mut min, mut max, mut speed) = (DVec3::INFINITY, DVec3::NEG_INFINITY, DVec3::ZERO);
        for (&position, velocity) in self.positions.iter().zip(&self.velocities) {
            (min, max, speed) = (min.min(position), max.max(position), speed.max(velocity.abs()));
        }
        let travel = (2.0 * speed.length() + 10.0 * ease_speed(self.pattern.length)) * dt;
        Ball::new(
            min.midpoint(max),
            0.5 * min.distance(max) + travel + self.pattern.spacing + self.handling.thickness,
        )
    }
}
