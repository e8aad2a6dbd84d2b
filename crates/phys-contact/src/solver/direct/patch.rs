//! A contact of any kind, away from its lane.

use glam::Vec3;

use crate::{
    bodies::Pair,
    pairs::{POINTS, ReducedManifold},
    solver::law::Strength,
};

/// Where in its cell a contact lives.
#[derive(Clone, Copy, Debug)]
pub(in crate::solver) enum Source {
    Spheres(u32),
    Wall(u32),
    Manifold(u32),
}

/// As for a manifold, all is referred to the second body's centre, and impulses are times the sum of
/// the inverse masses.
#[derive(Clone, Copy, Debug)]
pub(in crate::solver) struct Patch {
    pub(in crate::solver) island: u32,
    /// Its place among all that have left their lanes.
    pub(in crate::solver) number: u32,
    pub(in crate::solver) source: Source,
    /// The first may be the world.
    pub(in crate::solver) pair: Pair,
    /// From the first centre to the second.
    pub(in crate::solver) offset: Vec3,
    /// The velocity and the spin of the world.
    pub(in crate::solver) carrier: [Vec3; 2],
    /// The closing speed that each point has room for, if it is in use.
    pub(in crate::solver) biases: [Option<f32>; POINTS],
    pub(in crate::solver) coefficient: f32,
    /// The lever of the twist, over the distance of the points from their centre.
    pub(in crate::solver) evenness: f32,
    /// The greatest torque against rolling, over the normal impulse.
    pub(in crate::solver) rolling: f32,
    pub(in crate::solver) strength: Strength<f32>,
    pub(in crate::solver) load: ReducedManifold,
    /// The torque of all but the normal impulses.
    pub(in crate::solver) moment: Vec3,
}

impl Patch {
    /// Each point's impulse, with its share of the friction against sliding and twisting.
    pub(in crate::solver) fn impulses(&self) -> [Vec3; POINTS] {
        let ReducedManifold { normal, points, normal_impulse, friction, roll, .. } = self.load;
        let total = self.load.total().normal;
        if total <= 0.0 {
            return [Vec3::ZERO; POINTS];
        }
        let (centre, shares) =
            (self.load.centre_of_pressure(), normal_impulse.map(|own| own / total));
        let swirls = points.map(|point| normal.cross(point - centre));
        let spread: f32 =
            swirls.iter().zip(shares).map(|(own, share)| own.length_squared() * share).sum();
        let twist = (self.moment - roll - centre.cross(friction)).dot(normal);
        let is_flat = normal_impulse.iter().filter(|&&own| own > 0.0).count() > 1 && spread > 0.0;
        let swirl = if is_flat { twist / spread } else { 0.0 };
        std::array::from_fn(|own| (normal * total + friction + swirls[own] * swirl) * shares[own])
    }

    /// The same for a solve of positions, which has no friction and starts from nothing.
    pub(super) fn unloaded(&self) -> Self {
        Self {
            carrier: [Vec3::ZERO; 2],
            coefficient: 0.0,
            rolling: 0.0,
            strength: Strength::ENDLESS.lane(0),
            load: ReducedManifold {
                normal: self.load.normal,
                points: self.load.points,
                ..Default::default()
            },
            moment: Vec3::ZERO,
            ..*self
        }
    }

    /// That of a sphere on something that stands still.
    pub(in crate::solver) fn at_point(
        island: u32,
        source: Source,
        pair: Pair,
        load: ReducedManifold,
        bias: f32,
        coefficient: f32,
    ) -> Self {
        Self {
            island,
            number: 0,
            source,
            pair,
            offset: Vec3::ZERO,
            carrier: [Vec3::ZERO; 2],
            biases: [Some(bias), None, None, None],
            coefficient,
            evenness: 0.0,
            rolling: 0.0,
            strength: Strength::ENDLESS.lane(0),
            load,
            moment: load.points[0].cross(load.friction) + load.roll,
        }
    }
}
