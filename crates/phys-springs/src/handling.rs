//! The settings of a deformable.

use phys_core::{InvalidValue, check};

use crate::Convergence;

/// How a [`Deformable`](crate::Deformable)'s inner forces are followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Each substep relaxes each element once (XPBD). It is stable at any step, and damps the
    /// fastest vibrations.
    #[default]
    Relaxation,
    /// Forces, with the [environment](crate::Environment)'s integrator. It adds no damping, and
    /// needs more substeps.
    Explicit,
    /// Backward Euler, in one substep at any stiffness. It damps whatever a substep is too long to follow.
    Implicit,
}

/// The settings of a [`Deformable`](crate::Deformable) that may change between steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Handling {
    /// The solver.
    pub method: Method,
    /// For the [implicit](Method::Implicit) solver.
    pub convergence: Convergence,
    /// Each element's damping over its stiffness, in seconds. It never slows rigid motion.
    pub damping_time: f64,
    /// It keeps half of this from what it touches.
    pub thickness: f64,
    /// A pair takes the geometric mean.
    pub friction: f64,
    /// Whether it collides with itself. It does by default.
    pub self_collision: bool,
}

impl Handling {
    /// Refuses a value that is out of range. Each step does this first.
    pub fn check(&self) -> Result<(), InvalidValue> {
        self.convergence.check()?;
        check::within("damping_time", self.damping_time, 0.0..=*check::DURATION.end())?;
        check::within(
            "thickness",
            self.thickness,
            1e-3 * check::RADIUS.start()..=*check::RADIUS.end(),
        )?;
        check::non_negative("friction", self.friction).map(drop)
    }
}
