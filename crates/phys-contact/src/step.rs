//! All that a solver is given for one step, beside its bodies.

use phys_core::{InvalidValue, check};

use crate::{Field, Forces, MAX_SUBSTEPS, Scenery};

/// One step of the bodies in a [`Bodies`](crate::Bodies).
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// Its duration, in seconds.
    pub dt: f64,
    /// How many equal parts it has.
    pub substeps: u32,
    /// The materials, obstacles and rods. Rods name bodies by their handles.
    pub scenery: &'a Scenery,
    /// For each obstacle, a number that stays with it as others come and go. If this is empty,
    /// its index serves.
    pub obstacle_ids: &'a [u32],
    /// Gravity, drag and the integrator.
    pub field: Field,
    /// Any other forces.
    pub forces: &'a dyn Forces,
}

impl Step<'_> {
    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        check::within("dt", self.dt, check::DURATION)?;
        check::within("substeps", f64::from(self.substeps), 1.0..=f64::from(MAX_SUBSTEPS)).map(drop)
    }
}
