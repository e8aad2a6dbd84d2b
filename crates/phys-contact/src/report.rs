//! What a step tells its caller.

use glam::{DQuat, DVec3};

/// Something that a body can meet, by its index in the step's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Collider {
    /// A body.
    Body(usize),
    /// An obstacle.
    Obstacle(usize),
}

/// A collision between two things that closed faster than resting contact explains.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// Seconds from the start of the step.
    pub time: f64,
    /// The index of a body.
    pub body: usize,
    /// What it met.
    pub other: Collider,
    /// Which plane or triangle of an obstacle; 0 for a body.
    pub part: usize,
    /// Where they met. For several points at once, it is their centre of pressure.
    pub point: DVec3,
    /// The unit normal, from `other` towards `body`.
    pub normal: DVec3,
    /// The impulse along the normal, in N·s.
    pub impulse: f64,
}

/// Where a step leaves a body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The centre.
    pub position: DVec3,
    /// The velocity.
    pub velocity: DVec3,
    /// The angular velocity.
    pub spin: DVec3,
    /// A sphere's mean angular velocity over the step, if only contact changed it. Turn it by this.
    pub mean_spin: DVec3,
    /// The orientation of a box or a capsule, or of a sphere that a rod holds off its centre.
    pub orientation: Option<DQuat>,
}

/// How many impacts a step had, and how hard its rods pulled.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Counts {
    /// Impacts.
    pub impacts: usize,
    /// Impacts that were denied their bounce, because one body had had too many in a substep.
    pub damped_impacts: usize,
    /// The highest frequency, in rad/s, at which taut rods shook a body from side to side. Keep
    /// substeps well below one over it.
    pub rod_frequency: f64,
}

/// Impulses on things that do not move in response, in the order they were found.
#[derive(Debug, Default)]
pub(crate) struct Reactions(Vec<(Collider, DVec3)>);

impl Reactions {
    #[inline]
    pub(crate) fn add(&mut self, on: Collider, impulse: DVec3) {
        match self.0.last_mut() {
            Some((last, sum)) if *last == on => *sum += impulse,
            _ => self.0.push((on, impulse)),
        }
    }

    pub(crate) fn take_from(&mut self, other: &mut Self) {
        other.0.drain(..).for_each(|(on, impulse)| self.add(on, impulse));
    }

    /// Leaves one entry for each collider, in ascending order.
    pub(crate) fn total(&mut self) {
        self.0.sort_by_key(|&(on, _)| on);
        self.0.dedup_by(|(on, impulse), (kept, sum)| {
            if on == kept {
                *sum += *impulse;
            }
            on == kept
        });
    }

    pub(crate) fn entries(&self) -> &[(Collider, DVec3)] {
        &self.0
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
