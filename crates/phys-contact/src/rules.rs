//! The choices in how impacts are resolved.

use phys_core::AngularTime;

/// How a [`Solver`](crate::Solver) resolves impacts. They may change between steps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rules {
    /// Takes every impact in order of time on one thread, and follows bounces until they are a
    /// billionth of the radius high. It is for spheres and obstacles that stand still, with no rods.
    pub exact: bool,
    /// What scales the spin that an impact gives.
    pub angular_time: AngularTime,
    /// Lets bodies pass through everything, so that only rods hold them.
    pub without_contact: bool,
}
