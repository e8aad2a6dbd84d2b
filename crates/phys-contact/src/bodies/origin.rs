//! The source of a collision step's bodies.

use glam::Vec3;
use phys_lanes::prefetch;

use super::Bodies;
use crate::{Body, Dynamics, Solid};

/// Where the bodies of a collision step come from: the caller, or the collision step before.
pub(crate) trait Origin: Sync {
    fn count(&self) -> usize;
    fn body(&self, index: usize) -> Body;
    /// For a body whose orientation is followed.
    fn solid(&self, index: usize, body: &Body) -> Solid;
    fn lag(&self, index: usize) -> Vec3;
    fn prefetch(&self, index: usize);
}

impl<D: Dynamics> Origin for D {
    fn count(&self) -> usize {
        Dynamics::count(self)
    }

    #[inline(always)]
    fn body(&self, index: usize) -> Body {
        Dynamics::body(self, index)
    }

    #[inline]
    fn solid(&self, index: usize, body: &Body) -> Solid {
        Dynamics::solid(self, index).filter(|_| body.is_solid).unwrap_or_else(|| {
            let mut sphere = Solid::sphere(body.radius);
            sphere.set_orientation(self.orientation(index));
            sphere
        })
    }

    #[inline(always)]
    fn lag(&self, _: usize) -> Vec3 {
        Vec3::ZERO
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        Dynamics::prefetch(self, index);
    }
}

impl Origin for Bodies {
    fn count(&self) -> usize {
        self.bodies.len()
    }

    #[inline(always)]
    fn body(&self, index: usize) -> Body {
        self.bodies[self.slot(index)]
    }

    #[inline]
    fn solid(&self, index: usize, _: &Body) -> Solid {
        Bodies::solid(self, self.slot(index))
    }

    #[inline(always)]
    fn lag(&self, index: usize) -> Vec3 {
        self.solver_bodies[self.slot(index)].lag
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        prefetch(&self.bodies, self.slot(index));
        prefetch(&self.solver_bodies, self.slot(index));
    }
}
