//! A force and a torque together.

use std::ops::AddAssign;

use glam::DVec3;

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
