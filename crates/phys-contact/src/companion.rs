//! Another solver that takes the same substeps as some of the bodies.

use phys_core::shared::SharedSubstep;

/// Something that pushes some bodies and is pushed by them, as deformables are. Internal: no stable API.
#[doc(hidden)]
pub trait Companion {
    /// The handles of those bodies, which must be dynamic. Each is to be [shared](crate::Needs::share).
    fn bodies(&self) -> &[u32];

    /// Goes to the start of the step, which may be begun several times.
    fn restart(&mut self);

    /// Takes the next substep, and fills in what that does to the bodies and their supports.
    fn advance(&mut self, substep: &mut SharedSubstep);
}

/// None at all.
impl Companion for () {
    fn bodies(&self) -> &[u32] {
        &[]
    }

    fn restart(&mut self) {}

    fn advance(&mut self, _: &mut SharedSubstep) {}
}
