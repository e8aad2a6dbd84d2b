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

/// What contact has done to something that does not give way, on average over a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reaction {
    /// The obstacle, or the body of infinite mass.
    pub on: Collider,
    /// In newtons.
    pub force: DVec3,
    /// About its position, in newton metres.
    pub torque: DVec3,
}

/// The same as impulses, in the order they were found.
#[derive(Debug, Default)]
pub(crate) struct Reactions(Vec<Reaction>);

impl Reactions {
    /// `moment` is the angular impulse about the position of `on`.
    #[inline]
    pub(crate) fn add(&mut self, on: Collider, impulse: DVec3, moment: DVec3) {
        match self.0.last_mut() {
            Some(last) if last.on == on => {
                (last.force, last.torque) = (last.force + impulse, last.torque + moment);
            }
            _ => self.0.push(Reaction { on, force: impulse, torque: moment }),
        }
    }

    pub(crate) fn take_from(&mut self, other: &mut Self, scale: f64) {
        other.0.drain(..).for_each(|one| self.add(one.on, one.force * scale, one.torque * scale));
    }

    /// Leaves one entry for each collider, in ascending order.
    pub(crate) fn total(&mut self) {
        self.0.sort_unstable_by_key(|one| one.on);
        self.0.dedup_by(|next, kept| {
            if next.on == kept.on {
                (kept.force, kept.torque) = (kept.force + next.force, kept.torque + next.torque);
            }
            next.on == kept.on
        });
    }

    pub(crate) fn means(&self, dt: f64) -> impl Iterator<Item = Reaction> {
        self.0.iter().map(move |one| Reaction {
            force: one.force / dt,
            torque: one.torque / dt,
            ..*one
        })
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
