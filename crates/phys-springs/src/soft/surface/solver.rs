//! Solves an island's touches by Jacobi iterations with mass splitting (Tonge, Benevolenski and
//! Voroshilov, 2012) and Nesterov's momentum. Gauss-Seidel's order would make stacked sheets creep.
//!
//! It works in moves over one substep. A *push* is an impulse times the substep.

use glam::{DVec3, Vec3, Vec3A};
use phys_lanes::{LANES, Quad, Real, Simd, Vector, dispatch, f32x8, gather, prelude::*, scatter};

use super::{
    nodes::{Nodes, Scene},
    touch::{LEAST_LEVERAGE, Touch},
};

/// It iterates until each touch is within its tolerance, within these many times.
const ITERATIONS: [usize; 2] = [2, 24];

/// Keeps a division by no length finite.
const TINY: f32 = 1e-30;

/// A lane's worth of touches. Those that are not in use have no mass.
#[derive(Clone, Copy, Debug, Default)]
struct Rows {
    nodes: [[u32; LANES]; 4],
    weights: [[f32; LANES]; 4],
    normal: [[f32; LANES]; 3],
    /// Their motion without any push, plus the room that they have.
    slack: [[f32; LANES]; 3],
    friction: [f32; LANES],
    per_tolerance: [f32; LANES],
    /// The push for a unit of motion.
    mass: [f32; LANES],
    /// The pushes that the nodes feel, and the last ones before momentum was added.
    push: [[f32; LANES]; 3],
    settled: [[f32; LANES]; 3],
}

#[derive(Debug, Default)]
pub(super) struct Solver {
    nodes: Nodes,
    rows: Vec<Rows>,
    /// The nodes of each touch, with their weights in full precision.
    ends: Vec<([u32; 4], [f64; 4])>,
    /// For each node, the sum of its pushes.
    sums: Vec<Vec3A>,
}

impl Solver {
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.rows.clear();
        self.ends.clear();
    }

    /// Adds a touch of the ends as they stand, with a `guess` of its push.
    #[inline]
    pub(super) fn add(&mut self, touch: &Touch, guess: Vec3, scene: &Scene) {
        let lane = self.ends.len() % LANES;
        if lane == 0 {
            self.rows.push(Rows::default());
        }
        let (rows, mut nodes) = (&mut self.rows[self.ends.len() / LANES], [0; 4]);
        let mut slack = (touch.motion + touch.normal * touch.gap).as_vec3a();
        for (corner, node) in nodes.iter_mut().enumerate() {
            let weight = touch.weights[corner] as f32;
            *node = self.nodes.enlist(touch.vertices[corner], weight.abs(), scene);
            (rows.nodes[corner][lane], rows.weights[corner][lane]) = (*node, weight);
            slack -= self.nodes.moves[*node as usize].wide() * weight;
        }
        for axis in 0..3 {
            (rows.normal[axis][lane], rows.slack[axis][lane]) =
                (touch.normal[axis] as f32, slack[axis]);
            rows.settled[axis][lane] = guess[axis];
        }
        // A round body has met its friction in an earlier solve, which could make it roll.
        let rolls = touch.offset(scene.vertices).is_some_and(|(collider, offset)| {
            offset != DVec3::ZERO && scene.rigids.colliders[collider].is_dynamic()
        });
        rows.friction[lane] = if rolls { 0.0 } else { touch.friction as f32 };
        rows.per_tolerance[lane] = 1.0 / touch.tolerance() as f32;
        self.ends.push((nodes, touch.weights));
    }

    /// The push of each touch.
    pub(super) fn pushes(&self) -> impl Iterator<Item = Vec3> {
        let of = |rows: &Rows, lane: usize| Vec3::from(rows.settled.map(|axis| axis[lane]));
        (0..self.ends.len()).map(move |place| of(&self.rows[place / LANES], place % LANES))
    }

    /// Solves all the touches that have been added, and moves the ends.
    pub(super) fn solve(&mut self, scene: &mut Scene) {
        let shares = self.nodes.shares();
        self.sums.clear();
        self.sums.resize(shares.len(), Vec3A::ZERO);
        dispatch!(phys_lanes::level(), simd => {
            for rows in &mut self.rows {
                rows.begin(simd, &shares);
                rows.spread(simd, &mut self.sums);
            }
        });
        for iteration in 1..=ITERATIONS[1] {
            self.nodes.settle(self.sums.iter().map(|sum| sum.as_dvec3()), scene);
            self.sums.fill(Vec3A::ZERO);
            let momentum = (iteration - 1) as f32 / (iteration + 2) as f32;
            let worst = dispatch!(phys_lanes::level(), simd => {
                let mut worst = f32x8::splat(simd, 0.0);
                for rows in &mut self.rows {
                    worst = worst.at_least(rows.relax(simd, &self.nodes.moves, momentum));
                    rows.spread(simd, &mut self.sums);
                }
                <[f32; LANES]>::from(worst)
            });
            if iteration >= ITERATIONS[0] && worst.iter().all(|&own| own < 1.0) {
                break;
            }
        }
        // Summed in full precision, the pushes cancel, and momentum is kept.
        let mut sums = vec![DVec3::ZERO; shares.len()];
        for (push, (nodes, weights)) in
            self.pushes().zip(&self.ends).filter(|own| own.0 != Vec3::ZERO)
        {
            for (&node, &weight) in nodes.iter().zip(weights) {
                sums[node as usize] += push.as_dvec3() * weight;
            }
        }
        self.nodes.settle(sums.into_iter(), scene);
        self.nodes.move_ends(scene);
    }

    /// Hands the colliders what they have borne. It comes after the last solve of a substep.
    pub(super) fn strike(&self, scene: &mut Scene) {
        self.nodes.strike(scene);
    }
}

impl Rows {
    /// Finds the masses from the nodes' `shares`, and starts from the settled pushes.
    #[inline(always)]
    fn begin<S: Simd>(&mut self, simd: S, shares: &[f32]) {
        let zero = f32x8::splat(simd, 0.0);
        let (mut response, mut free) = (zero, zero);
        for (nodes, &weights) in self.nodes.iter().zip(&self.weights) {
            let share = f32x8::simd_from(simd, nodes.map(|node| shares[node as usize]));
            let weight = f32x8::simd_from(simd, weights).magnitude();
            response += weight * share;
            free += zero.if_below(share, weight, zero);
        }
        // Next to a pin, the free end of an edge would have to swing far to little effect.
        let leverage = (free / LEAST_LEVERAGE as f32).at_most(zero.constant(1.0));
        self.mass = zero.if_below(response, leverage * leverage / response, zero).into();
        let push = self.in_cone(simd, Vector::load(simd, &self.settled));
        self.settled = Vector::if_below(zero, response, push, Vector([zero; 3])).rows();
        self.push = self.settled;
    }

    /// Returns how far too close each was, over its tolerance.
    #[inline(always)]
    fn relax<S: Simd>(&mut self, simd: S, moves: &[Quad], momentum: f32) -> f32x8<S> {
        let mut slack = Vector::load(simd, &self.slack);
        for (nodes, &weights) in self.nodes.iter().zip(&self.weights) {
            let moved = gather(
                simd,
                #[inline(always)]
                |lane| moves[nodes[lane] as usize],
            )
            .0;
            slack = slack + moved * f32x8::simd_from(simd, weights);
        }
        let (mass, zero) = (f32x8::simd_from(simd, self.mass), f32x8::splat(simd, 0.0));
        let push = self.in_cone(simd, Vector::load(simd, &self.push) - slack * mass);
        self.push =
            (push + (push - Vector::load(simd, &self.settled)) * mass.constant(momentum)).rows();
        self.settled = push.rows();
        let depth = -slack.dot(Vector::load(simd, &self.normal));
        zero.if_below(mass, depth * f32x8::simd_from(simd, self.per_tolerance), zero)
    }

    /// What Coulomb's law leaves of a push.
    #[inline(always)]
    fn in_cone<S: Simd>(&self, simd: S, push: Vector<f32x8<S>>) -> Vector<f32x8<S>> {
        let normal = Vector::load(simd, &self.normal);
        let (load, across) =
            (push.dot(normal).at_least(f32x8::splat(simd, 0.0)), push.across(normal));
        // The square of a push on a light point would be lost in single precision.
        let scale = load.constant(1.0) / load.at_least(load.constant(TINY));
        let ratio = (across * scale).dot(across * scale).root().at_least(load.constant(TINY));
        let kept = (f32x8::simd_from(simd, self.friction) / ratio).at_most(load.constant(1.0));
        normal * load + across * load.constant(0.0).if_below(load, kept, load)
    }

    /// Adds the pushes to their nodes' `sums`.
    #[inline(always)]
    fn spread<S: Simd>(&self, simd: S, sums: &mut [Vec3A]) {
        let mut pushes = [Vec3A::ZERO; LANES];
        scatter(
            Vector::load(simd, &self.push),
            f32x8::splat(simd, 0.0),
            #[inline(always)]
            |lane, push| pushes[lane] = push.wide(),
        );
        for (nodes, weights) in self.nodes.iter().zip(&self.weights) {
            for lane in 0..LANES {
                sums[nodes[lane] as usize] += pushes[lane] * weights[lane];
            }
        }
    }
}
