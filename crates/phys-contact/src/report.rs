//! What a step tells its caller.

use glam::{DQuat, DVec3};

/// Something that a body can meet, by its index in the step's input or its handle in a
/// [`Bodies`](crate::Bodies).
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
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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
    /// The orientation of a solid, or of a sphere whose orientation is followed, as when a
    /// rod holds it off its centre.
    pub orientation: Option<DQuat>,
}

/// How many impacts a step had, how hard its rods pulled, and how its contacts converged.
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
    /// The passes over resting contacts that the slowest island took, summed over the substeps.
    pub passes: usize,
    /// The index of a body whose island ran out of passes before its contacts converged.
    pub unconverged: Option<usize>,
    /// The most substeps that any body took.
    pub substeps: u32,
}

impl Counts {
    /// Those of two groups together, or the impacts of two segments.
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            impacts: self.impacts + other.impacts,
            damped_impacts: self.damped_impacts + other.damped_impacts,
            rod_frequency: self.rod_frequency.max(other.rod_frequency),
            passes: self.passes.max(other.passes),
            unconverged: self.unconverged.or(other.unconverged),
            substeps: self.substeps.max(other.substeps),
        }
    }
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

/// A resting contact that bore a load at the end of the last step. A flat face counts as one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RestingContact {
    /// The id of the body that the force is on.
    pub body: u32,
    /// That of the body that pushes it, or `None` for an obstacle.
    pub other: Option<u32>,
    /// The centre of pressure.
    pub point: DVec3,
    /// The unit normal, towards `body`.
    pub normal: DVec3,
    /// In newtons, with friction.
    pub force: DVec3,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    on: Collider,
    /// Its place in the list, which keeps the order of a sum whatever the collider's number.
    rank: usize,
    impulse: DVec3,
    moment: DVec3,
}

/// The impulses on things that do not give way, in the order they were found.
#[derive(Debug, Default)]
pub(crate) struct Reactions(Vec<Entry>);

impl Reactions {
    /// `moment` is the angular impulse about the position of `on`.
    #[inline]
    pub(crate) fn add(&mut self, on: Collider, impulse: DVec3, moment: DVec3) {
        match self.0.last_mut() {
            Some(last) if last.on == on => {
                last.impulse += impulse;
                last.moment += moment;
            }
            _ => self.0.push(Entry { on, rank: self.0.len(), impulse, moment }),
        }
    }

    pub(crate) fn take_from(&mut self, other: &mut Self, scale: f64) {
        other.0.drain(..).for_each(|one| self.add(one.on, one.impulse * scale, one.moment * scale));
    }

    /// Leaves one entry for each collider, in ascending order.
    pub(crate) fn total(&mut self) {
        self.0.sort_unstable_by_key(|one| (one.on, one.rank));
        self.0.dedup_by(|next, kept| {
            if next.on == kept.on {
                kept.impulse += next.impulse;
                kept.moment += next.moment;
            }
            next.on == kept.on
        });
    }

    /// Adds the [totals](Self::total) of `other`, and empties it.
    pub(crate) fn append(&mut self, other: &mut Self) {
        let first = self.0.len();
        self.0.extend(other.0.drain(..).zip(first..).map(|(one, rank)| Entry { rank, ..one }));
    }

    pub(crate) fn means(&self, dt: f64) -> impl Iterator<Item = Reaction> {
        let mean = move |one: &Entry| Reaction {
            on: one.on,
            force: one.impulse / dt,
            torque: one.moment / dt,
        };
        self.0.iter().map(mean)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}
