//! How bodies move when nothing is in their way.

use glam::{DQuat, DVec3};
use phys_core::rotate;

use crate::{Body, Solid};

/// One slice of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Substep {
    /// When it starts, in seconds from the start of the step.
    pub start: f64,
    /// How long it lasts.
    pub duration: f64,
}

/// A body between two substeps, as contact has left it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Current {
    /// The body.
    pub body: Body,
    /// The orientation of a box or a capsule.
    pub orientation: Option<DQuat>,
    /// The acceleration that contact gave it in the last substep.
    pub support: DVec3,
}

/// Supplies the bodies of a step and their free motion. The solver adds contact.
pub trait Dynamics: Sync {
    /// How many bodies there are.
    fn count(&self) -> usize;

    /// The body of this index at the start of the step.
    fn body(&self, index: usize) -> Body;

    /// The shape and orientation at the start of the step, of a body that was [made](Body::new)
    /// as a box or a capsule. Without one, the body is taken as the sphere around it.
    fn solid(&self, _index: usize) -> Option<Solid> {
        None
    }

    /// The orientation of a sphere at the start of the step. It is asked only for the ends of rods.
    fn orientation(&self, _index: usize) -> DQuat {
        DQuat::IDENTITY
    }

    /// A number that stays with a body when others come and go, and that grows with the index. A
    /// [`GrainSolver`](crate::GrainSolver) remembers contacts by it.
    fn id(&self, index: usize) -> u32 {
        index as u32
    }

    /// The acceleration of every dynamic body, if it is all that acts. A
    /// [`GrainSolver`](crate::GrainSolver) then moves the bodies itself, which is much quicker.
    fn uniform_acceleration(&self) -> Option<DVec3> {
        None
    }

    /// Tells that [`Self::body`] will soon be asked for this index.
    #[doc(hidden)]
    fn prefetch(&self, _index: usize) {}

    /// Runs before each substep, for forces that tie bodies together. `current` gives the body
    /// of any index.
    fn prepare(&mut self, current: impl Fn(usize) -> Current + Sync, substep: Substep) {
        let _ = (current, substep);
    }

    /// Moves `body` to the end of the substep as if it touched nothing, and sets its
    /// acceleration to the mean over the substep. Runs in parallel.
    ///
    /// `support` is the acceleration that contact gave it in the last substep. Forces that depend
    /// on the state should see a resting body at rest: integrate with `support` added, and then
    /// [take it back](Body::finish_flight).
    fn advance(&self, index: usize, body: &mut Body, support: DVec3, substep: Substep);

    /// Turns a box or a capsule to the end of the substep, and sets its spin. Runs in parallel,
    /// after [`Self::advance`]. Tells whether a torque may have acted. By default none does.
    #[inline]
    fn turn(&self, _index: usize, body: &mut Body, solid: &mut Solid, substep: Substep) -> bool {
        if body.is_dynamic() {
            body.spin = solid.tumble(body.spin, substep.duration);
        } else {
            solid.set_orientation(rotate(solid.orientation(), body.spin, substep.duration));
        }
        false
    }
}

/// A slice of bodies in flight under gravity alone.
#[derive(Clone, Copy, Debug)]
pub struct UniformField<'a> {
    bodies: &'a [Body],
    solids: &'a [Option<Solid>],
    gravity: DVec3,
}

impl<'a> UniformField<'a> {
    /// Each dynamic body accelerates at `gravity`.
    pub fn new(bodies: &'a [Body], gravity: DVec3) -> Self {
        Self { bodies, solids: &[], gravity }
    }

    /// Adds the shapes of the boxes and capsules, by the index of their bodies.
    pub fn with_solids(self, solids: &'a [Option<Solid>]) -> Self {
        Self { solids, ..self }
    }
}

impl Dynamics for UniformField<'_> {
    fn count(&self) -> usize {
        self.bodies.len()
    }

    fn body(&self, index: usize) -> Body {
        let body = self.bodies.get(index).copied().unwrap_or_default();
        Body { acceleration: if body.is_dynamic() { self.gravity } else { DVec3::ZERO }, ..body }
    }

    fn uniform_acceleration(&self) -> Option<DVec3> {
        Some(self.gravity)
    }

    fn solid(&self, index: usize) -> Option<Solid> {
        *self.solids.get(index)?
    }

    fn advance(&self, _: usize, body: &mut Body, _: DVec3, substep: Substep) {
        let end = body.path().at(substep.duration);
        (body.position, body.velocity) = (end.position, end.velocity);
    }
}
