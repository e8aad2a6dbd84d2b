//! How a batch is coupled to a dynamic head.

use glam::DVec3;
use phys_lanes::{LANES, Simd, f32x8, prelude::*};

use super::{
    Batch,
    lengths::HELD,
    point::{solve, spread},
};
use crate::hair::{
    column,
    energy::ROOT_JOINT,
    plan::Substep,
    pull::{Coupling, Pull},
    response::{Anchor, Response, Touch},
    substeps::STIFFEST,
};

impl<S: Simd> Batch<'_, S> {
    /// Fills in the `response` to the head, and adds its mass to the head's `pull`.
    #[inline(always)]
    pub(super) fn anchor(
        &mut self,
        substep: &Substep,
        used: usize,
        response: &mut Response,
        pull: &mut Pull,
    ) {
        // Along the segments as they started, the tensions have no moment about the points' levers.
        let free = &mut self.points[1..];
        for (index, point) in free.iter_mut().enumerate() {
            point.aim_along(point.segment);
            point.value = f32x8::splat(self.simd, if index == 0 { 1.0 } else { 0.0 });
        }
        solve(free, HELD);
        response.profile.resize(free.len(), Default::default());
        let mut beyond = spread(self.simd, DVec3::ZERO);
        for (point, profile) in free.iter().zip(&mut response.profile).rev() {
            let force = point.tangent * point.value;
            *profile = (force - beyond).rows();
            beyond = force;
        }
        self.couple(substep, used, response, pull);
    }

    #[inline(never)]
    fn couple(&self, substep: &Substep, used: usize, response: &mut Response, pull: &mut Pull) {
        let (stiffness, first) = (substep.stiffness.min(STIFFEST), &self.points[1]);
        for (lane, anchor) in response.anchors.iter_mut().enumerate() {
            let at = |index: usize| column(&self.points[index].start.rows(), lane);
            let normal = column(&first.tangent.rows(), lane);
            let across = |lever, across| Coupling { lever, normal, along: 0.0, across };
            let taut = (f64::from(self.tension[lane]) / self.plan.length).clamp(0.0, 1.0);
            *anchor = Anchor {
                lengths: Coupling { along: first.value[lane].into(), ..across(at(0), 0.0) },
                swing: across(at(1), taut + f64::from(ROOT_JOINT) * stiffness),
                kink: match self.points.len() {
                    2 => Coupling::default(),
                    _ => across(2.0 * at(1) - at(2), stiffness),
                },
            };
            if lane < used {
                anchor.add_to(pull);
            }
        }
        for (index, point) in self.points.iter().enumerate().skip(1) {
            for lane in (0..LANES).filter(|&lane| point.depth[lane] > 0.0) {
                let (lever, across) = (column(&point.start.rows(), lane), point.grip[lane].into());
                let coupling =
                    Coupling { lever, normal: lever.normalize_or_zero(), along: 1.0, across };
                if lane < used {
                    pull.couple(&coupling);
                }
                let slot = index * LANES + lane;
                response.touches.push(Touch { slot, collider: self.plan.head, coupling });
            }
        }
    }
}
