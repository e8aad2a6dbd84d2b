//! Coulomb friction over a manifold.
//!
//! It acts at the centre of pressure, as a force along the surface and a twist about the normal.
//! With the twist taken over the manifold's radius, the three lie within one sphere. So friction is
//! the same on every heading, and a box that slides and spins stops doing both at once.

use phys_lanes::{Real, Simd, Vector};

use super::{
    batch::Batch,
    lanes::{Wide, Wide3, blend, spin_from, sum, wide},
};
use crate::pairs::POINTS;

/// A narrow manifold could stop a spin only with a huge twist. Its steps are held to this response.
const LEAST_TWIST_RESPONSE: f32 = 0.25;

/// The share of a stuck manifold's slip that one pass takes out. With all of it, a wall of bricks flutters.
const UNDER_RELAXATION: f32 = 0.7;

/// Where a manifold's impulse lies.
pub(super) struct Footprint<S: Simd> {
    normal: Wide3<S>,
    tangents: [Wide3<S>; 2],
    centre: Wide3<S>,
    /// The mean distance of the impulse from the centre.
    radius: Wide<S>,
    load: Wide<S>,
    evenness: Wide<S>,
}

impl<S: Simd> Footprint<S> {
    #[inline(always)]
    pub(super) fn of(batch: &Batch, loads: &[Wide<S>; POINTS]) -> Self {
        let (simd, load) = (loads[0].simd, sum(loads));
        let (normal, tangent) =
            (Vector::load(simd, &batch.normal), Vector::load(simd, &batch.tangent));
        let per_load = load.constant(1.0) / load.at_least(load.constant(f32::MIN_POSITIVE));
        let (mut points, mut weights) = ([normal; POINTS], *loads);
        for point in 0..POINTS {
            points[point] = Vector::load(simd, &batch.points[point]);
            weights[point] *= per_load;
        }
        let centre = blend(&points, &weights);
        for point in 0..POINTS {
            let offset = points[point] - centre;
            weights[point] *= offset.dot(offset).root();
        }
        Self {
            normal,
            tangents: [tangent, normal.cross(tangent)],
            centre,
            radius: sum(&weights),
            load,
            evenness: wide(simd, &batch.evenness),
        }
    }

    #[inline(always)]
    pub(super) fn force(&self, Vector([along, across, _]): Wide3<S>) -> Wide3<S> {
        self.tangents[0] * along + self.tangents[1] * across
    }

    /// The torque about the second body's centre.
    #[inline(always)]
    pub(super) fn moment(&self, friction: Wide3<S>) -> Wide3<S> {
        self.centre.cross(self.force(friction))
            + self.normal * (friction.0[2] * self.radius * self.evenness)
    }

    /// The friction that follows `old`, given the bodies' relative motion.
    #[inline(always)]
    pub(super) fn solve_friction(
        &self,
        batch: &Batch,
        old: Wide3<S>,
        [velocity, spin]: [Wide3<S>; 2],
    ) -> Wide3<S> {
        let (simd, zero, one) = (self.load.simd, self.load.constant(0.0), self.load.constant(1.0));
        let sliding = velocity + spin.cross(self.centre);
        let slip = Vector([
            sliding.dot(self.tangents[0]),
            sliding.dot(self.tangents[1]),
            spin.dot(self.normal) * self.radius,
        ]);

        // The slip that unit friction causes: a symmetric 2 x 2 matrix, and a number for the twist.
        let (mut along, mut across, mut mixed, mut twist) = (one, one, zero, zero);
        let levers = [self.centre + Vector::load(simd, &batch.offset), self.centre];
        for (inertia, lever) in batch.inertia.iter().zip(levers) {
            let arms = [lever.cross(self.tangents[0]), lever.cross(self.tangents[1])];
            let first = spin_from(inertia, arms[0]);
            along += first.dot(arms[0]);
            mixed += first.dot(arms[1]);
            across += spin_from(inertia, arms[1]).dot(arms[1]);
            twist += spin_from(inertia, self.normal).dot(self.normal)
                * self.radius
                * self.radius
                * self.evenness;
        }
        let ([u, v, w], per_determinant) = (slip.0, one / (along * across - mixed * mixed));
        let stuck = old
            - Vector([
                (across * u - mixed * v) * per_determinant,
                (along * v - mixed * u) * per_determinant,
                w / twist.at_least(one.constant(LEAST_TWIST_RESPONSE)),
            ]);

        // While it slides, a step along the slip itself leaves friction exactly opposed to it.
        let (mean, half_difference) = ((along + across) * 0.5, (along - across) * 0.5);
        let stiffest =
            (mean + (half_difference * half_difference + mixed * mixed).root()).at_least(twist);
        let slid = old - slip * (one / stiffest);
        let (limit, needed) = (wide(simd, &batch.coefficient) * self.load, slid.dot(slid).root());
        let slid = slid * limit.if_below(needed, limit / needed, zero.if_below(limit, one, zero));
        let needed = stuck.dot(stuck).root();
        let eased = old + (stuck - old) * one.constant(UNDER_RELAXATION);
        Vector::if_below(needed.at_least(eased.dot(eased).root()), limit, eased, slid)
    }
}
