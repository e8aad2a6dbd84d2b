//! The substep that suits the typical body. Medians keep a few odd ones from counting.

use glam::DVec3;
use phys_core::Reason;
use smallvec::SmallVec;

use crate::{
    Field,
    bodies::{BLOCK, Block, Bodies, Kind, Resting},
    longest_substep,
};

const SAMPLES: usize = 31;

/// Among more bodies than this, substeps are so many times longer. Few are watched one by one, and
/// cost little. Of a crowd it is the bulk that matters.
pub(super) const FEW: usize = 256;
pub(super) const CROWD_COARSENING: f64 = 3.0;

/// A typical body moves this share of its thickness past the others in a substep. Much further, and
/// many impacts would come out of order.
const TRAVEL_OVER_THICKNESS: f64 = 0.25;

/// Where bodies are far apart it may move this share of its mean free path instead.
const TRAVEL_OVER_FREE_PATH: f64 = 0.02;

/// A typical solid turns this many radians in a substep. Contacts take their directions as
/// fixed within one.
const TURN: f64 = 0.1;

/// The most substeps that speed or spin may ask for.
pub(super) const MAX_FOR_MOTION: f64 = 1024.0;

/// A projectile crosses this many times its thickness in a step,
const PROJECTILE_TRAVEL: f64 = 4.0;

/// and has this many times the speed that its forces give it in one.
const PROJECTILE_SPEED: f64 = 16.0;

/// Whether a body is in fast, free flight. Its impacts are found along its path whatever the
/// substep, and it bears on nothing, so its size asks for no substeps.
pub(super) fn is_projectile(block: &Block, place: usize, acceleration: f64, dt: f64) -> bool {
    let speed = block.path(place, DVec3::ZERO).velocity.length();
    block.resting[place] == Resting::Free
        && speed * dt > PROJECTILE_TRAVEL * block.thickness(place)
        && speed > PROJECTILE_SPEED * acceleration * dt
}

/// What gravity, wind and its steady force press a body with. Lifting it does not count.
pub(super) fn steady_acceleration(block: &Block, place: usize, pull: DVec3) -> f64 {
    let push = block.wrench(place).force / block.body(place, DVec3::ZERO).mass;
    pull.length().max((pull + push).length())
}

/// The substep that suits most bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Typical {
    /// The longest, in seconds.
    pub substep: f64,
    /// The handle of the body that was taken as typical, if any is dynamic.
    pub handle: Option<u32>,
    /// What limits it.
    pub reason: Reason,
}

/// A quantity, and the slot of the body that has it.
type Measure = (f64, Option<u32>);

fn median(values: impl Iterator<Item = (f64, u32)>) -> Measure {
    let mut values: SmallVec<[_; SAMPLES + 1]> = values.collect();
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    values.get(values.len() / 2).map_or((0.0, None), |&(value, slot)| (value, Some(slot)))
}

impl Bodies {
    /// What suits the size, the speed and the spin of a typical dynamic body, in a step of `dt`.
    pub fn typical_substep(&self, field: &Field, dt: f64) -> Typical {
        let stride = self.len.div_ceil(SAMPLES).max(1);
        let slots = (0..self.len as u32).step_by(stride).filter(|&slot| self.is_dynamic(slot));
        let sample: SmallVec<[_; SAMPLES + 1]> = slots.collect();
        let spin = |&slot: &u32| {
            let is_solid = self.kind(slot).is(Kind::SOLID);
            (if is_solid { self.body(slot).spin.length() } else { 0.0 }, slot)
        };
        let pull = field.acceleration(DVec3::ZERO);
        let may_bear = |&&slot: &&u32| {
            let (block, place) = self.locate(slot);
            self.len <= SAMPLES
                || !is_projectile(block, place, steady_acceleration(block, place, pull), dt)
        };
        let coarsening = if self.count() > FEW { CROWD_COARSENING } else { 1.0 };
        let (pressing, slot) = self.pressing_rate(&sample, field, dt);
        let mut most = (pressing / coarsening, slot, Reason::Size);
        let raise = |most: &mut (f64, _, _), (rate, slot): Measure, reason| {
            if rate.min(MAX_FOR_MOTION / dt) > most.0 {
                *most = (rate.min(MAX_FOR_MOTION / dt), slot, reason);
            }
        };
        let (turning, slot) = median(sample.iter().filter(may_bear).map(spin));
        raise(&mut most, (turning / TURN, slot), Reason::Spin);
        let passing = self.passing_rate(&sample, most.0.max(1.0 / dt));
        raise(&mut most, passing, Reason::Speed);
        let (rate, slot, reason) = most;
        Typical { substep: 1.0 / rate, handle: slot.map(|slot| self.tag(slot).handle), reason }
    }

    /// The substeps in a second that suit the typical thickness and acceleration.
    fn pressing_rate(&self, sample: &[u32], field: &Field, dt: f64) -> Measure {
        let pull = field.acceleration(DVec3::ZERO);
        let rates = |with_projectiles: bool| {
            sample.iter().filter_map(move |&slot| {
                let (block, place) = self.locate(slot);
                let acceleration = steady_acceleration(block, place, pull);
                (with_projectiles || !is_projectile(block, place, acceleration, dt))
                    .then(|| (1.0 / longest_substep(block.thickness(place), acceleration), slot))
            })
        };
        match median(rates(false)) {
            // A few projectiles with nothing else about cost little, and land more accurately so.
            (_, None) => median(rates(self.len <= SAMPLES)),
            found => found,
        }
    }

    /// The same for the typical speed, less any drift that all share. It is exact only above `known`.
    fn passing_rate(&self, sample: &[u32], known: f64) -> Measure {
        // Two bodies have only one order to meet in.
        if sample.len() <= 2 {
            return (0.0, None);
        }
        let along = |axis| sample.iter().map(move |&slot| (self.body(slot).velocity[axis], slot));
        let drift = DVec3::from_array([0, 1, 2].map(|axis: usize| median(along(axis)).0));
        let rate = |slot: u32| {
            let (block, place) = self.locate(slot);
            let speed = self.body(slot).velocity.distance(drift);
            let in_a_crowd = speed / block.thickness(place) / TRAVEL_OVER_THICKNESS;
            if in_a_crowd <= known {
                return in_a_crowd;
            }
            in_a_crowd.min(speed / self.free_path(slot) / TRAVEL_OVER_FREE_PATH)
        };
        median(sample.iter().map(|&slot| (rate(slot), slot)))
    }

    /// About how far a body goes between impacts: a neighbour at a distance `d` has a volume of `d³`
    /// to itself, and a cross-section of the square of the two radii's sum.
    fn free_path(&self, slot: u32) -> f64 {
        // Once the store is sorted, a body's neighbours are in its block.
        let is_sorted = self.lattice.is_some() && (slot as usize) < self.sorted;
        let own = slot as usize / BLOCK;
        let numbers = if is_sorted { own..own + 1 } else { 0..self.blocks.len() };
        let (position, radius) = (self.position(slot), self.radius(slot));
        let slots = numbers.start * BLOCK..(numbers.end * BLOCK).min(self.len);
        let others = slots.map(|other| other as u32).filter(|&other| other != slot);
        let squares = others.filter(|&other| self.is_dynamic(other)).map(|other| {
            let distance = self.periodic.nearest(self.position(other) - position).length_squared();
            let reach = radius + self.radius(other);
            let apart = distance / (reach * reach);
            distance * apart * apart
        });
        squares.fold(f64::INFINITY, f64::min).sqrt()
    }
}
