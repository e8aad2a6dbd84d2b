//! How bodies move when nothing is in their way.

use glam::DVec3;

use crate::Body;

/// One slice of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Substep {
    /// When it starts, in seconds from the start of the step.
    pub start: f64,
    /// How long it lasts.
    pub duration: f64,
}

/// Supplies the bodies of a step and their free motion. The solver adds contact.
pub trait Dynamics: Sync {
    /// How many bodies there are.
    fn count(&self) -> usize;

    /// The body of this index at the start of the step.
    fn body(&self, index: usize) -> Body;

    /// Tells that [`Self::body`] will soon be asked for this index.
    #[doc(hidden)]
    fn prefetch(&self, _index: usize) {}

    /// Runs before each substep, for forces that tie bodies together. `current` gives the body
    /// of any index as contact has left it, and its support.
    fn prepare(&mut self, current: impl Fn(usize) -> (Body, DVec3) + Sync, substep: Substep) {
        let _ = (current, substep);
    }

    /// Moves `body` to the end of the substep as if it touched nothing, and sets its
    /// acceleration to the mean over the substep. Runs in parallel.
    ///
    /// `support` is the acceleration that contact gave it in the last substep. Forces that depend
    /// on the state should see a resting body at rest: integrate with `support` added, and then
    /// [take it back](Body::finish_flight).
    fn advance(&self, index: usize, body: &mut Body, support: DVec3, substep: Substep);
}

/// A slice of bodies in flight under gravity alone.
#[derive(Clone, Copy, Debug)]
pub struct UniformField<'a> {
    bodies: &'a [Body],
    gravity: DVec3,
}

impl<'a> UniformField<'a> {
    /// Each dynamic body accelerates at `gravity`.
    pub fn new(bodies: &'a [Body], gravity: DVec3) -> Self {
        Self { bodies, gravity }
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

    fn advance(&self, _: usize, body: &mut Body, _: DVec3, substep: Substep) {
        let end = body.path().at(substep.duration);
        (body.position, body.velocity) = (end.position, end.velocity);
    }
}
