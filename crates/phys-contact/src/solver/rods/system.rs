//! The impulses that give joined rods the speeds asked of them.

use glam::{DMat3, DVec3};
use phys_core::{laws, tolerance};

/// A chain of n rods needs about n iterations.
const MAX_ITERATIONS: usize = 1000;

/// A velocity and a spin, or a change in them.
pub(super) type Motion = [DVec3; 2];

/// A rod's direction and levers at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Jacobian {
    pub(super) nodes: [usize; 2],
    /// From the first end to the second.
    pub(super) direction: DVec3,
    pub(super) levers: [DVec3; 2],
    /// The sum of its impulses since this was last cleared.
    pub(super) impulse: f64,
}

impl Jacobian {
    /// How fast the ends part.
    pub(super) fn stretching(&self, motions: &[Motion]) -> f64 {
        let [first, second] = [0, 1].map(|end| {
            let [velocity, spin] = motions[self.nodes[end]];
            velocity + spin.cross(self.levers[end])
        });
        (second - first).dot(self.direction)
    }
}

#[derive(Debug, Default)]
pub(super) struct System {
    pub(super) jacobians: Vec<Jacobian>,
    /// Each node's inverse mass and inverse inertia.
    pub(super) mobilities: Vec<(f64, DMat3)>,
    unknowns: Vec<Unknown>,
    response: Vec<Motion>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Unknown {
    /// The impulse that changes this rod's stretching by one, if it is alone.
    mass: f64,
    residual: f64,
    search: f64,
    image: f64,
}

impl System {
    /// Adds to `motions` what takes each rod's `excess` off its stretching, by conjugate gradients.
    /// Unlike a sweep over the rods, they are hardly slowed by a heavy weight on a light chain.
    pub(super) fn cancel(&mut self, excess: &[f64], motions: &mut [Motion]) {
        self.unknowns.clear();
        self.unknowns.extend(self.jacobians.iter().zip(excess).map(|(jacobian, &excess)| {
            let ends = jacobian.nodes.iter().zip(jacobian.levers).map(|(&node, lever)| {
                let (inverse_mass, inverse_inertia) = &self.mobilities[node];
                laws::inverse_mass_at(lever, jacobian.direction, *inverse_mass, inverse_inertia)
            });
            let mobility: f64 = ends.sum();
            let mass = if mobility > 0.0 { 1.0 / mobility } else { 0.0 };
            Unknown { mass, residual: -excess, search: -excess * mass, image: 0.0 }
        }));
        let measure = |unknowns: &[Unknown]| {
            unknowns.iter().map(|x| x.residual * x.residual * x.mass).sum::<f64>()
        };
        let mut error = measure(&self.unknowns);
        let enough = error * tolerance::ROD_RESIDUAL * tolerance::ROD_RESIDUAL;
        for _ in 0..(2 * self.jacobians.len()).min(MAX_ITERATIONS) {
            if error <= enough {
                break;
            }
            let stride = error / self.respond();
            for (motion, response) in motions.iter_mut().zip(&self.response) {
                *motion = [0, 1].map(|part| motion[part] + response[part] * stride);
            }
            for (jacobian, x) in self.jacobians.iter_mut().zip(&mut self.unknowns) {
                x.residual -= x.image * stride;
                jacobian.impulse += x.search * stride;
            }
            let before = std::mem::replace(&mut error, measure(&self.unknowns));
            self.unknowns
                .iter_mut()
                .for_each(|x| x.search = x.residual * x.mass + x.search * (error / before));
        }
    }

    /// After a [`Self::cancel`]: the impulse that changes each rod's stretching by one, if it is alone.
    pub(super) fn masses(&self) -> impl Iterator<Item = f64> {
        self.unknowns.iter().map(|unknown| unknown.mass)
    }

    /// Applies the search direction as impulses. Returns twice the energy that they hold.
    fn respond(&mut self) -> f64 {
        self.response.clear();
        self.response.resize(self.mobilities.len(), Motion::default());
        for (jacobian, unknown) in self.jacobians.iter().zip(&self.unknowns) {
            for (end, sign) in [-1.0, 1.0].into_iter().enumerate() {
                let (node, impulse) =
                    (jacobian.nodes[end], jacobian.direction * (sign * unknown.search));
                self.response[node][0] += impulse * self.mobilities[node].0;
                self.response[node][1] +=
                    self.mobilities[node].1 * jacobian.levers[end].cross(impulse);
            }
        }
        let images =
            self.jacobians.iter().zip(&mut self.unknowns).filter(|(_, x)| x.mass > 0.0).map(
                |(jacobian, x)| {
                    x.image = jacobian.stretching(&self.response)
                        + tolerance::ROD_GIVE * x.search / x.mass;
                    x.image * x.search
                },
            );
        images.sum()
    }
}
