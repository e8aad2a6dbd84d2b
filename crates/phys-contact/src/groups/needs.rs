//! The bodies that need more substeps than the typical one.

use glam::{DQuat, DVec3};
use phys_core::{InvalidValue, Reason, tolerance};
use phys_tasks::prelude::*;

use super::throws::{REPEATS, Throw};
use super::typical::{CROWD_COARSENING, MAX_FOR_MOTION, is_projectile, steady_acceleration};
use crate::{
    BodyStage, Field, Forces, FreeMotion, MAX_SUBSTEPS,
    bodies::{Block, Bodies, Kind},
    longest_substep,
};

/// In a substep, a body's forces carry it at most this share of its thickness into what it rests on.
const MAX_SAG: f64 = 0.25;

/// A body is unlike the rest once its size would ask for this many times their substeps.
const UNLIKE: u32 = 2;

/// The fewest substeps of a step of `dt` that are each at most `longest`.
pub fn substeps_for(dt: f64, longest: f64) -> u32 {
    ((dt / longest - tolerance::WHOLE_STEPS).ceil() as u32).clamp(1, MAX_SUBSTEPS)
}

/// The substeps of one body, or zero where it has no more need than the rest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    pub(crate) handle: u32,
    /// What it and all that it may meet must take.
    pub(crate) required: u32,
    /// What it would take alone. It forgoes them in a pile of larger bodies.
    pub(crate) preferred: u32,
    pub(crate) reason: Reason,
}

/// How many substeps the bodies of a step need: a number for all, and more for some.
#[derive(Debug, Default)]
pub struct Needs {
    pub(super) dt: f64,
    pub(crate) base: u32,
    /// A body may come more than once.
    pub(crate) bodies: Vec<Need>,
    /// The index of an obstacle, and what the bodies near it must take.
    pub(crate) obstacles: Vec<(usize, u32)>,
    /// The handles of those that take their substeps with a companion.
    pub(super) shared: Vec<u32>,
    /// Whether all the bodies are to run as one group.
    pub(super) is_undivided: bool,
    /// How often the step may yet be taken again because bodies were [thrown](super::throws).
    pub(crate) repeats: u32,
    /// Room for what each block adds.
    by_block: Vec<Vec<Need>>,
}

impl Needs {
    /// Starts afresh, for a step of `dt` in which every body takes at least `base` substeps.
    pub fn reset(&mut self, dt: f64, base: u32) {
        (self.dt, self.base) = (dt, base);
        (self.is_undivided, self.repeats) = (false, 0);
        self.bodies.clear();
        self.obstacles.clear();
        self.shared.clear();
    }

    /// Keeps the substeps of the body of `handle` to at most `longest`.
    #[inline]
    pub fn limit(&mut self, handle: u32, longest: f64, reason: Reason) {
        if longest * f64::from(self.base) < self.dt {
            self.bodies.extend(
                self.need(handle, longest, f64::INFINITY).map(|need| Need { reason, ..need }),
            );
        }
    }

    /// Has the body of `handle`, and all that it may meet, take their substeps with the companion.
    #[doc(hidden)]
    pub fn share(&mut self, handle: u32) {
        self.shared.push(handle);
    }

    /// As [`Self::limit`], for every body that may meet the obstacle of `index`.
    pub fn limit_near(&mut self, index: usize, longest: f64) {
        let substeps = substeps_for(self.dt, longest);
        match self.obstacles.last_mut() {
            Some(last) if last.0 == index => last.1 = last.1.max(substeps),
            _ => self.obstacles.extend((substeps > self.base).then_some((index, substeps))),
        }
    }

    /// Adds what contact needs, from each body's thickness and the forces on it now. `motion` is
    /// working memory.
    pub fn limit_sag(
        &mut self,
        bodies: &mut Bodies,
        field: &Field,
        forces: &dyn Forces,
        motion: &mut FreeMotion,
    ) -> Result<(), InvalidValue> {
        self.repeats = REPEATS;
        let pull = field.acceleration(DVec3::ZERO);
        let mut by_block = std::mem::take(&mut self.by_block);
        by_block.resize_with(bodies.blocks.len(), Vec::new);
        let blocks = bodies.blocks.par_iter_mut().zip(&mut by_block).with_min_len(16);
        blocks.for_each(|(block, needs)| self.find_in_block(block, pull, forces, needs));
        by_block.iter_mut().for_each(|needs| self.bodies.append(needs));
        self.by_block = by_block;

        let handles = forces.coupling().bodies;
        for (&handle, &force) in handles.iter().zip(motion.coupled_forces(bodies, forces)?) {
            let Some((block, place)) = bodies.slot(handle).map(|slot| bodies.locate(slot)) else {
                continue;
            };
            let acceleration = (pull + force / block.body(place, DVec3::ZERO).mass).length();
            let longest = self.sag_substep(block.thickness(place), acceleration);
            if block.kinds[place].is(Kind::DYNAMIC)
                && !is_projectile(block, place, acceleration, self.dt)
            {
                self.limit(handle, longest, Reason::Size);
            }
        }
        Ok(())
    }

    fn find_in_block(
        &self,
        block: &mut Block,
        pull: DVec3,
        forces: &dyn Forces,
        needs: &mut Vec<Need>,
    ) {
        block.survey();
        let need = |handle, thickness, now, steady| {
            self.need(
                handle,
                self.sag_substep(thickness, now),
                CROWD_COARSENING * longest_substep(thickness, steady),
            )
        };
        let weight = pull.length();
        if !block.any.is(Kind::PUSHED) && need(0, block.thinnest, weight, weight).is_none() {
            return;
        }
        for place in block.places().filter(|&place| block.kinds[place].is(Kind::DYNAMIC)) {
            let (mut now, mut steady) = (weight, weight);
            if block.kinds[place].is(Kind::PUSHED) {
                now = (pull + push(block, place, forces)).length();
                steady = steady_acceleration(block, place, pull);
            }
            if !is_projectile(block, place, now, self.dt) {
                needs.extend(need(block.tags[place].handle, block.thickness(place), now, steady));
            }
        }
    }

    /// The `h` at which `a·h²/2` is the most sag. A force that is not finite is left for the step to refuse.
    fn sag_substep(&self, thickness: f64, acceleration: f64) -> f64 {
        let acceleration = if acceleration.is_finite() { acceleration } else { 0.0 };
        (2.0 * MAX_SAG * thickness / acceleration).sqrt().max(self.dt / MAX_FOR_MOTION)
    }

    /// `None` if the base serves.
    #[inline]
    fn need(&self, handle: u32, required: f64, preferred: f64) -> Option<Need> {
        let above = |longest: f64, bar: u32| {
            let is_short = longest * f64::from(bar) < self.dt;
            let substeps = if is_short { substeps_for(self.dt, longest) } else { 0 };
            if substeps > bar { substeps } else { 0 }
        };
        let (required, preferred) =
            (above(required, self.base), above(preferred, UNLIKE * self.base));
        (required > 0 || preferred > 0).then_some(Need {
            handle,
            required,
            preferred,
            reason: Reason::Size,
        })
    }

    /// Readies another try at the step. If no body was thrown, it is because groups have met.
    pub(crate) fn revise(&mut self, throws: &[Throw]) {
        self.is_undivided |= throws.is_empty();
        self.repeats -= u32::from(!throws.is_empty());
        for &(handle, longest) in throws {
            self.limit(handle, longest.max(self.dt / MAX_FOR_MOTION), Reason::Blow);
        }
    }

    /// Whether the base serves every body.
    pub(crate) fn are_even(&self) -> bool {
        self.bodies.is_empty() && self.obstacles.is_empty() && self.shared.is_empty()
    }

    /// The most substeps that any body must take.
    pub fn most_required(&self) -> u32 {
        let of_bodies = self.bodies.iter().map(|need| need.required);
        of_bodies.chain(self.obstacles.iter().map(|near| near.1)).fold(self.base, u32::max)
    }
}

/// The acceleration that a body's own forces give it at the start of the step.
fn push(block: &Block, place: usize, forces: &dyn Forces) -> DVec3 {
    let (body, tag) = (block.body(place, DVec3::ZERO), block.tags[place]);
    let wrench = forces.on(&BodyStage {
        handle: tag.handle,
        id: tag.id,
        time: 0.0,
        position: body.position,
        orientation: block.rotation(place).map_or(DQuat::IDENTITY, |own| own.orientation),
        velocity: body.velocity,
        spin: body.spin,
        mass: body.mass,
    });
    (wrench.force + block.wrench(place).force) / body.mass
}
