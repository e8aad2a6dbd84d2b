//! What moves bodies when nothing is in their way.

use std::ops::AddAssign;

use glam::{DQuat, DVec3};
use phys_core::Integrator;

/// A force through the centre of mass and a torque about it, along the world's axes.
///
/// As a component in `phys-world`, it pushes its body for as long as it is there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrench {
    /// In newtons.
    pub force: DVec3,
    /// In newton metres.
    pub torque: DVec3,
}

impl Wrench {
    /// A force with no torque.
    #[inline]
    pub fn force(force: DVec3) -> Self {
        Self { force, torque: DVec3::ZERO }
    }

    /// A force that acts at `lever` from the centre of mass.
    #[inline]
    pub fn force_at(force: DVec3, lever: DVec3) -> Self {
        Self { force, torque: lever.cross(force) }
    }
}

impl AddAssign for Wrench {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
    }
}

/// What acts on every dynamic body, and the integrator that follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Field {
    /// In m/s².
    pub gravity: DVec3,
    /// In 1/s. Each body accelerates by `-drag * (velocity - wind)`.
    pub drag: f64,
    /// The velocity that drag pulls towards.
    pub wind: DVec3,
    /// The method for free motion.
    pub integrator: Integrator,
}

impl Field {
    /// What gravity and drag give a body at `velocity`.
    #[inline(always)]
    pub fn acceleration(&self, velocity: DVec3) -> DVec3 {
        self.gravity + (self.wind - velocity) * self.drag
    }

    /// Whether a body that nothing else pushes follows a parabola exactly.
    pub(crate) fn is_parabolic(&self) -> bool {
        self.drag == 0.0
            && !matches!(self.integrator, Integrator::Euler | Integrator::SymplecticEuler)
    }
}

/// Some bodies at one stage of the integrator, a column for each quantity.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct States<'a> {
    /// Seconds from the start of the step.
    pub time: f64,
    /// Whether these are the [coupled](Coupling::bodies) bodies, in their order.
    pub are_coupled: bool,
    /// Their handles, which for a [`UniformField`](crate::UniformField) are their indices.
    pub handles: &'a [u32],
    /// Their ids.
    pub ids: &'a [u32],
    /// Infinite for those that are not dynamic.
    pub masses: &'a [f64],
    /// Of the centres of mass.
    pub positions: &'a [DVec3],
    /// Of the same points.
    pub velocities: &'a [DVec3],
    /// They are true only for the bodies whose orientations are followed.
    pub orientations: &'a [DQuat],
    /// The angular velocities.
    pub spins: &'a [DVec3],
}

/// Bodies that pull on each other, as by springs. They go through each stage together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coupling<'a> {
    /// Their handles, each once.
    pub bodies: &'a [u32],
    /// The handles of each two that are joined, and so share an island.
    pub links: &'a [[u32; 2]],
    /// It must change whenever these lists or the forces among the bodies do.
    pub revision: u64,
    /// Whether those forces follow from the positions alone, which saves half of Verlet's sums.
    pub is_conservative: bool,
}

/// Forces that depend on time or on the state of the bodies.
pub trait Forces: Sync {
    /// Adds to the force and the torque on each of `bodies`.
    ///
    /// It is called at each stage of the integrator: once with all the coupled bodies, and in
    /// parallel with runs of the other [pushed](crate::BodyDef::wrench) ones.
    fn accumulate(&self, bodies: &States, forces: &mut [DVec3], torques: &mut [DVec3]);

    /// The bodies whose forces depend on each other. By default there are none.
    fn coupling(&self) -> Coupling<'_> {
        Coupling::default()
    }
}

/// No forces beside the [`Field`] and the steady wrenches.
impl Forces for () {
    fn accumulate(&self, _: &States, _: &mut [DVec3], _: &mut [DVec3]) {}
}
