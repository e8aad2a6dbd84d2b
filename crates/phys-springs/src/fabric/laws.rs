//! The elastic elements. Each has one *strain* `C` of its points, and the energy `C² / 2α` for a
//! compliance `α`. Every solver works from these definitions, and from that of a jelly's [cell](super::cell).

use phys_core::tolerance::LEAST_SQUARE;
use phys_lanes::{Double, Vector};

pub(crate) struct Strain<R, const N: usize> {
    pub(crate) value: R,
    pub(crate) gradient: [Vector<R>; N],
}

/// The Hessian of the energy, over the stiffness. With `g` the strain's gradient, its block for two
/// points is `(1 - along) gᵢ gⱼᵀ + across wᵢ wⱼ I`.
#[derive(Clone, Copy)]
pub(crate) struct Curvature<const N: usize> {
    pub(crate) along: f64,
    pub(crate) across: f64,
    pub(crate) weights: [f64; N],
}

impl<const N: usize> Curvature<N> {
    pub(crate) const NONE: Self = Self { along: 0.0, across: 0.0, weights: [0.0; N] };

    /// Of the `length` of a weighted sum, which would rest at `slack`.
    #[inline(always)]
    fn of_length(weights: [f64; N], length: f64, slack: f64, stretch: f64) -> Self {
        // Far from its rest length the energy is all but quadratic, and its own tension is right.
        let tension = if slack < 0.5 * length { length - slack } else { stretch };
        let across = if tension > 0.0 { (tension / length).min(1.0) } else { 0.0 };
        Self { along: across, across, weights }
    }
}

pub(crate) trait Law<const N: usize>: Copy + PartialEq + Send + Sync {
    fn strain<R: Double>(&self, points: &[Vector<R>; N]) -> Strain<R, N>;

    /// What a damper resists: how far `motions` take the strain, to first order.
    #[inline(always)]
    fn rate<R: Double>(&self, points: &[Vector<R>; N], motions: &[Vector<R>; N]) -> Strain<R, N> {
        let mut strain = self.strain(points);
        strain.value = strain.value.filled(0.0);
        for (gradient, &motion) in strain.gradient.iter().zip(motions) {
            strain.value = strain.value + gradient.dot(motion);
        }
        strain
    }

    /// What the element and its damper bear together: the strain, plus its rate times the damping `time`.
    #[inline(always)]
    fn damped<R: Double>(
        &self,
        points: &[Vector<R>; N],
        velocities: &[Vector<R>; N],
        time: R,
    ) -> Strain<R, N> {
        let mut strain = self.strain(points);
        for (gradient, &velocity) in strain.gradient.iter().zip(velocities) {
            strain.value = strain.value + gradient.dot(velocity) * time;
        }
        strain
    }

    /// The squared length of the `gradient` at one point. Knowing it beforehand saves a wait.
    #[inline(always)]
    fn steepness<R: Double>(&self, _point: usize, gradient: Vector<R>) -> R {
        gradient.fused_dot(gradient)
    }

    /// At the `strain`, for an element that would rest at `neutral` and whose tension is taken to be
    /// that of `stretch`. What would make it indefinite is left out.
    fn curvature(&self, _strain: f64, _neutral: f64, _stretch: f64) -> Curvature<N> {
        Curvature::NONE
    }

    /// Zero for what cannot stretch.
    fn compliance(&self) -> f64;
}

/// The length and direction of a vector. One with no length points along x.
#[inline(always)]
pub(super) fn polar<R: Double>(vector: Vector<R>) -> (R, Vector<R>) {
    let Vector([x, y, z]) = vector;
    let (square, least) = (vector.dot(vector), x.filled(LEAST_SQUARE));
    let length = square.at_least(least).root();
    (length, Vector([square.if_below(least, length, x), y, z]) * (x.filled(1.0) / length))
}

/// A spring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch {
    pub(crate) rest: f64,
    pub(crate) compliance: f64,
}

impl Law<2> for Stretch {
    #[inline(always)]
    fn curvature(&self, strain: f64, neutral: f64, stretch: f64) -> Curvature<2> {
        Curvature::of_length([-1.0, 1.0], self.rest + strain, self.rest + neutral, stretch)
    }

    #[inline(always)]
    fn steepness<R: Double>(&self, _: usize, gradient: Vector<R>) -> R {
        gradient.0[0].filled(1.0)
    }

    #[inline(always)]
    fn strain<R: Double>(&self, &[a, b]: &[Vector<R>; 2]) -> Strain<R, 2> {
        let (length, direction) = polar(b - a);
        Strain { value: length - length.filled(self.rest), gradient: [-direction, direction] }
    }

    #[inline(always)]
    fn compliance(&self) -> f64 {
        self.compliance
    }
}

/// The dot product of a quadrilateral's two mean edges, with its corners in order round it.
///
/// Diagonal springs would also resist stretching, and could not suit every shape of cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shear {
    pub(crate) rest: f64,
    pub(crate) compliance: f64,
}

impl Law<4> for Shear {
    /// One diagonal is under tension, and the other under pressure.
    #[inline(always)]
    fn curvature(&self, _: f64, _: f64, stretch: f64) -> Curvature<4> {
        let weights = if stretch > 0.0 { [-1.0, 0.0, 1.0, 0.0] } else { [0.0, -1.0, 0.0, 1.0] };
        Curvature { along: 0.0, across: 0.5 * stretch.abs(), weights }
    }

    #[inline(always)]
    fn strain<R: Double>(&self, &[a, b, c, d]: &[Vector<R>; 4]) -> Strain<R, 4> {
        let half = a.0[0].filled(0.5);
        let (first, second) = ((c - a) * half, (d - b) * half);
        Strain {
            value: first.fused_dot(first) - second.fused_dot(second) - half.filled(self.rest),
            gradient: [-first, second, first, -second],
        }
    }

    #[inline(always)]
    fn compliance(&self) -> f64 {
        self.compliance
    }
}

/// The length of a weighted sum of points, which vanishes when they lie straight or flat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bend<const N: usize> {
    /// They add up to zero.
    pub(crate) weights: [f64; N],
    pub(crate) rest: f64,
    pub(crate) compliance: f64,
}

impl Bend<3> {
    /// A joint between two segments of one `length`, in a rod of `rigidity` EI.
    pub(crate) fn joint(rigidity: f64, length: f64) -> Self {
        Self {
            weights: [1.0, -2.0, 1.0],
            rest: 0.0,
            compliance: length * length * length / rigidity,
        }
    }
}

impl<const N: usize> Law<N> for Bend<N> {
    #[inline(always)]
    fn curvature(&self, strain: f64, neutral: f64, stretch: f64) -> Curvature<N> {
        Curvature::of_length(self.weights, self.rest + strain, self.rest + neutral, stretch)
    }

    #[inline(always)]
    fn steepness<R: Double>(&self, point: usize, gradient: Vector<R>) -> R {
        gradient.0[0].filled(self.weights[point] * self.weights[point])
    }

    #[inline(always)]
    fn strain<R: Double>(&self, points: &[Vector<R>; N]) -> Strain<R, N> {
        let zero = points[0].0[0].filled(0.0);
        let mut sum = Vector([zero; 3]);
        for (&point, &weight) in points[1..].iter().zip(&self.weights[1..]) {
            sum = sum + (point - points[0]) * zero.filled(weight);
        }
        let (length, direction) = polar(sum);
        let mut gradient = [direction; N];
        for (gradient, &weight) in gradient.iter_mut().zip(&self.weights) {
            *gradient = direction * zero.filled(weight);
        }
        Strain { value: length - zero.filled(self.rest), gradient }
    }

    #[inline(always)]
    fn compliance(&self) -> f64 {
        self.compliance
    }
}

#[cfg(test)]
mod tests {
    use rand_pcg::{Pcg32, rand_core::Rng};

    use super::*;
    use crate::fabric::cell::Cell;

    fn has_its_gradient<const N: usize>(law: impl Law<N>) {
        let mut random = Pcg32::new(N as u64, 0);
        for _ in 0..200 {
            let mut number = || f64::from(random.next_u32()) / f64::from(u32::MAX);
            let points = [(); N].map(|()| Vector([number(), number(), number()]));
            for (point, axis) in (0..N).flat_map(|point| [0, 1, 2].map(|axis| (point, axis))) {
                let [behind, ahead] = [-1e-6, 1e-6].map(|nudge| {
                    let mut moved = points;
                    moved[point].0[axis] += nudge;
                    law.strain(&moved).value
                });
                let slope = law.strain(&points).gradient[point].0[axis];
                assert!(((ahead - behind) / 2e-6 - slope).abs() < 1e-6 * (1.0 + slope.abs()));
            }
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        let (rest, compliance) = (0.3, 1.0);
        has_its_gradient(Stretch { rest, compliance });
        has_its_gradient(Shear { rest, compliance });
        has_its_gradient(Bend { weights: [1.0, 0.5, -2.0, 0.5], rest, compliance });
        has_its_gradient(Cell::new([0.2, 0.3, 0.5], 1.0, 0.3));
    }
}
