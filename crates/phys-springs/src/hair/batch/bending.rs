//! The forces of bending and twist, taken where the points are about to be.
//!
//! A joint's moment is `EI / l` times its rotation from rest, about any axis. Across a segment, the
//! moments at its two ends make a couple of forces on its points. Along it they must balance, since
//! a hair has next to no inertia about its own axis.

use glam::DVec3;
use phys_lanes::{Real, Simd, f32x8, prelude::*};

use super::{
    Batch,
    point::{Ends, aim, apply_forces, solve, spread},
};
use crate::hair::{
    Roots, energy::ROOT_JOINT, frame::Frame, plan::Substep, setting::Distances, substeps::STIFFEST,
};

impl<S: Simd> Batch<'_, S> {
    #[inline(always)]
    pub(super) fn bend(&mut self, substep: &Substep, roots: &Roots) {
        let simd = self.simd;
        let root =
            Frame::spread(simd, substep.head.orientations[1]) * Frame::load(simd, &roots.frames);
        aim(&mut self.points);
        match self.plan.curl {
            Some(joint) => {
                self.strain_curls(root, Frame::spread(simd, joint));
                self.untwist();
                if let Some(distances) = &self.plan.distances {
                    self.keep_distances(root, distances);
                }
            }
            None => self.strain_straight(root),
        }
        // In substeps that are too long for its stiffness, hair is as stiff as they allow.
        let stiffness = substep.stiffness.min(STIFFEST) * self.plan.length;
        let (stiffness, mut beyond) =
            (f32x8::splat(simd, stiffness as f32), spread(simd, DVec3::ZERO));
        for point in self.points[1..].iter_mut().rev() {
            point.force = (point.moment - beyond).cross(point.tangent) * stiffness;
            beyond = point.moment;
        }
        apply_forces(&mut self.points[1..]);
    }

    /// A straight strand with a free end carries no twist.
    #[inline(always)]
    fn strain_straight(&mut self, root: Frame<f32x8<S>>) {
        let mut behind = root.tangent() * f32x8::splat(self.simd, ROOT_JOINT);
        for point in &mut self.points[1..] {
            point.moment = behind.cross(point.tangent);
            behind = point.tangent;
        }
    }

    #[inline(always)]
    fn strain_curls(&mut self, root: Frame<f32x8<S>>, joint: Frame<f32x8<S>>) {
        let (mut rest, mut weight) = (root, f32x8::splat(self.simd, ROOT_JOINT));
        for (point, frame) in self.points[1..].iter_mut().zip(&mut self.frames) {
            *frame = frame.along(point.tangent);
            point.moment = frame.strain(rest) * weight;
            (rest, weight) = (*frame * joint, weight.constant(1.0));
        }
    }

    /// Replaces their share of the moments by those of a curl's `distances`.
    #[inline(always)]
    fn keep_distances(&mut self, root: Frame<f32x8<S>>, distances: &Distances) {
        let (free, share) =
            (&mut self.points[1..], f32x8::splat(self.simd, distances.share as f32));
        let none = spread(self.simd, DVec3::ZERO);
        // The gradient of their energy in each tangent.
        free.iter_mut().for_each(|point| point.force = none);
        free[0].force = (free[0].tangent - root.tangent()) * share.constant(ROOT_JOINT);
        for index in 1..free.len() {
            let kink = distances.kink_strain([free[index - 1].tangent, free[index].tangent]);
            free[index - 1].force = free[index - 1].force - kink;
            free[index].force = free[index].force + kink;
            if let [.., a, b, c] = &mut free[..=index] {
                let span = distances.span_strain([a.tangent, b.tangent, c.tangent]);
                (a.force, b.force, c.force) = (a.force + span, b.force + span, c.force + span);
            }
        }
        let mut moment = none;
        for point in free.iter_mut().rev() {
            moment = moment + point.tangent.cross(point.force);
            point.moment = point.moment + (moment - point.moment) * share;
        }
    }

    /// Turns each frame about its segment until the moments along the segment balance.
    #[inline(always)]
    fn untwist(&mut self) {
        let (free, none) = (&mut self.points[1..], spread(self.simd, DVec3::ZERO));
        let mut beyond = none;
        for point in free.iter_mut().rev() {
            point.value = (beyond - point.moment).dot(point.tangent);
            beyond = point.moment;
        }
        solve(free, Ends { root: ROOT_JOINT, tip: 0.0 });
        let (mut behind, mut weight) = (none, f32x8::splat(self.simd, ROOT_JOINT));
        for (point, frame) in free.iter_mut().zip(&mut self.frames) {
            let twist = point.tangent * point.value;
            point.moment = point.moment + (twist - behind) * weight;
            *frame = frame.turned(twist);
            (behind, weight) = (twist, weight.constant(1.0));
        }
    }
}
