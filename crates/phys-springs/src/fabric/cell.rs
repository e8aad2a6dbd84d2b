//! A cell of jelly: a brick of eight points with assumed strains, which does not lock.
//!
//! Its shape is `x = x₀ + Σ Aᵢ ξᵢ + Σ Hᵢ ξⱼ ξₖ + G ξ₀ ξ₁ ξ₂`, with each `ξ` from -1 to 1. The mean
//! edges `A` give the mean strain. The hourglass modes `H` and `G` give the strain that varies across
//! the cell. Straight edges cannot curve, so a bent brick would also shear and change its volume,
//! and that is what locks it. Those strains are left out, and the rest have the exact weights of a
//! bent or twisted plate. All are dot products, so turning the cell does not strain it.
//!
//! Throughout, `j` and `k` are the two axes after `i`.

use phys_core::tolerance::LEAST_SQUARE;
use phys_lanes::{Double, Vector};

use super::laws::{Law, Strain, polar};

/// Below this share of its volume a cell stiffens, which turns an inverted one back.
const CRUSHED: f64 = 0.5;

/// That stiffness, over the shear modulus. The other strains are content inside out, and push that
/// way with up to twice the modulus.
pub(crate) const CRUSH_STIFFNESS: f64 = 12.0;

/// A corner can pass through a cell and leave its mean shape as it was. So past this size of its
/// hourglass modes a cell stiffens as a crushed one does. One corner that moves by 0.4 of a side
/// makes that size, and so does a bend whose radius is 2.5 sides.
pub(crate) const FOLDED: f64 = 0.2;

/// A cell's strains, or the stresses that go with them over the shear modulus.
pub(crate) type Strains<R> = [R; 21];

/// Where each kind starts in [`Strains`], with one for each axis `i`: the stretch along `i`, and the
/// shear between `j` and `k`.
pub(crate) const STRETCH: usize = 0;
pub(crate) const SHEAR: usize = 3;
/// How the stretch along `j`, that along `k` and the shear between them change along `i`.
const BEND_J: usize = 6;
const BEND_K: usize = 9;
const TWIST: usize = 12;
/// How the stretch along `i` changes with `ξⱼ ξₖ`.
const WARP: usize = 15;
/// These are single: the change of volume, the part of it past [`CRUSHED`], and the size of the
/// hourglass modes past [`FOLDED`].
const SWELL: usize = 18;
const CRUSH: usize = 19;
pub(crate) const FOLD: usize = 20;

/// Bits 0, 1 and 2 of a corner's place tell its side along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cell {
    /// One over four times each side.
    pub(crate) scales: [f64; 3],
    /// The weight of the square of each hourglass mode, and of the warp, in their size.
    fold_weights: [f64; 4],
    /// Lamé's first parameter, over the shear modulus.
    lame: f64,
    /// The same in plane stress.
    plate_lame: f64,
    /// Young's modulus, over the shear modulus.
    young: f64,
    /// One over the shear modulus times the volume of material.
    pub(crate) compliance: f64,
}

/// A shape or a motion of the corners, as signed sums of them.
#[derive(Clone, Copy)]
struct Modes<R> {
    /// The mean edges over their rest lengths: the columns of the deformation gradient.
    edges: [Vector<R>; 3],
    /// Eight times `H` and `G`.
    hourglasses: [Vector<R>; 3],
    warp: Vector<R>,
}

/// A deformed cell.
#[derive(Clone, Copy)]
pub(crate) struct Shape<R> {
    modes: Modes<R>,
    directions: [Vector<R>; 3],
    /// The volume's gradient with respect to each edge.
    faces: [Vector<R>; 3],
    /// One over the size of the hourglass modes, or zero if it is not past [`FOLDED`].
    per_fold: R,
    pub(crate) strains: Strains<R>,
}

/// Runs the body for each axis and the two after it. A loop would keep the arrays out of registers.
macro_rules! for_axes {
    (|$i:ident, $j:ident, $k:ident| $body:block) => {
        for_axes!(@ $i, $j, $k, $body, (0, 1, 2), (1, 2, 0), (2, 0, 1))
    };
    (@ $i:ident, $j:ident, $k:ident, $body:block, $($axes:expr),*) => {
        $({ let ($i, $j, $k): (usize, usize, usize) = $axes; $body })*
    };
}

impl Cell {
    /// A cell that is full of material.
    pub(crate) fn new(sides: [f64; 3], young: f64, poisson: f64) -> Self {
        let young_ratio = 2.0 * (1.0 + poisson);
        let scales = sides.map(|side| 0.25 / side);
        let [x, y, z] = scales.map(|scale| scale * scale);
        Self {
            scales,
            fold_weights: [y.max(z), z.max(x), x.max(y), x.max(y).max(z)],
            lame: 2.0 * poisson / (1.0 - 2.0 * poisson),
            plate_lame: 2.0 * poisson / (1.0 - poisson),
            young: young_ratio,
            compliance: young_ratio / (young * sides.iter().product::<f64>()),
        }
    }

    /// The same cell with only a `share` of the material.
    pub(crate) fn filled(self, share: f64) -> Self {
        Self { compliance: self.compliance / share, ..self }
    }

    /// A bound on the greatest eigenvalue of its stiffness matrix at rest, in N/m, with `stiffening`
    /// added to Lamé's ratio.
    pub(crate) fn stiffness(&self, stiffening: f64) -> f64 {
        let slopes = self.scales.map(|scale| 8.0 * scale * scale);
        let steepest = slopes.into_iter().fold(0.0, f64::max);
        ((self.lame + stiffening) * slopes.iter().sum::<f64>() + 2.0 * steepest) / self.compliance
    }

    #[inline(always)]
    fn modes<R: Double>(&self, p: &[Vector<R>; 8]) -> Modes<R> {
        let lanes = p[0].0[0];
        // Differences come first, and keep their precision far from the origin.
        let along_x = [p[1] - p[0], p[3] - p[2], p[5] - p[4], p[7] - p[6]];
        let (x_near, x_far) = (along_x[0] + along_x[1], along_x[2] + along_x[3]);
        let (xy_near, xy_far) = (along_x[1] - along_x[0], along_x[3] - along_x[2]);
        let (y_near, y_far) = ((p[2] - p[0]) + (p[3] - p[1]), (p[6] - p[4]) + (p[7] - p[5]));
        let z = (p[4] - p[0]) + (p[5] - p[1]) + (p[6] - p[2]) + (p[7] - p[3]);
        Modes {
            edges: [
                (x_near + x_far) * lanes.filled(self.scales[0]),
                (y_near + y_far) * lanes.filled(self.scales[1]),
                z * lanes.filled(self.scales[2]),
            ],
            hourglasses: [y_far - y_near, x_far - x_near, xy_near + xy_far],
            warp: xy_far - xy_near,
        }
    }

    /// The transpose of [`Self::modes`].
    #[inline(always)]
    fn corners<R: Double>(&self, modes: &Modes<R>) -> [Vector<R>; 8] {
        let Modes { edges, hourglasses: [yz, zx, xy], warp } = *modes;
        let lanes = warp.0[0];
        let x = edges[0] * lanes.filled(self.scales[0]);
        let y = edges[1] * lanes.filled(self.scales[1]);
        let z = edges[2] * lanes.filled(self.scales[2]);
        let (x_near, x_far, xy_near, xy_far) = (x - zx, x + zx, xy - warp, xy + warp);
        let (y_near, y_far) = (y - yz, y + yz);
        let along_x = [x_near - xy_near, x_near + xy_near, x_far - xy_far, x_far + xy_far];
        let middles = [-y_near - z, y_near - z, z - y_far, z + y_far];
        let mut corners = [x; 8];
        for edge in 0..4 {
            corners[2 * edge] = middles[edge] - along_x[edge];
            corners[2 * edge + 1] = middles[edge] + along_x[edge];
        }
        corners
    }

    /// The strains that are products of two modes, with one from `a` and one from `b`.
    #[inline(always)]
    fn products<R: Double>(&self, a: &Modes<R>, b: &Modes<R>) -> Strains<R> {
        let zero = a.warp.0[0].filled(0.0);
        let scale = |axis: usize| self.scales[axis];
        let mut products = [zero; 21];
        for_axes!(|i, j, k| {
            let (per_j, per_k) = (zero.filled(scale(j)), zero.filled(scale(k)));
            products[SHEAR + i] = a.edges[j].dot(b.edges[k]);
            products[BEND_J + i] = a.edges[j].dot(b.hourglasses[k]) * per_j;
            products[BEND_K + i] = a.edges[k].dot(b.hourglasses[j]) * per_k;
            products[TWIST + i] =
                a.edges[k].dot(b.hourglasses[k]) * per_j + a.edges[j].dot(b.hourglasses[j]) * per_k;
            products[WARP + i] = a.edges[i].dot(b.warp) * zero.filled(scale(i));
        });
        products
    }

    /// With one mode twice, it is the squared size of the hourglass modes.
    #[inline(always)]
    fn fold_product<R: Double>(&self, a: &Modes<R>, b: &Modes<R>) -> R {
        let warp = a.warp.dot(b.warp);
        let mut sum = warp * warp.filled(self.fold_weights[3]);
        for axis in 0..3 {
            sum = sum
                + a.hourglasses[axis].dot(b.hourglasses[axis])
                    * sum.filled(self.fold_weights[axis]);
        }
        sum
    }

    /// The weight of the product of two corners in that squared size.
    pub(crate) fn fold_coupling(&self, a: usize, b: usize) -> f64 {
        let sign =
            |axes: usize| if ((a ^ b) & axes).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
        [0b110, 0b101, 0b011, 0b111]
            .into_iter()
            .zip(self.fold_weights)
            .map(|(axes, weight)| sign(axes) * weight)
            .sum()
    }

    #[inline(always)]
    pub(crate) fn shape<R: Double>(&self, points: &[Vector<R>; 8]) -> Shape<R> {
        let modes = self.modes(points);
        let (edges, one) = (modes.edges, modes.warp.0[0].filled(1.0));
        let mut strains = self.products(&modes, &modes);
        let (mut directions, mut faces) = (edges, edges);
        for_axes!(|i, j, k| {
            let (length, direction) = polar(edges[i]);
            strains[STRETCH + i] = length - one;
            directions[i] = direction;
            faces[i] = edges[j].cross(edges[k]);
        });
        let volume = edges[0].dot(faces[0]);
        strains[SWELL] = volume - one;
        strains[CRUSH] = (volume - one.filled(CRUSHED)).at_most(one.filled(0.0));
        let (square, folded) = (self.fold_product(&modes, &modes), one.filled(FOLDED));
        let size = square.root().at_least(folded);
        strains[FOLD] = size - folded;
        let per_fold = folded.if_below(size, one / size, one.filled(0.0));
        Shape { modes, directions, faces, per_fold, strains }
    }

    /// How the strains change, to first order, when the corners make `motions`.
    #[inline(always)]
    pub(crate) fn rates<R: Double>(
        &self,
        shape: &Shape<R>,
        motions: &[Vector<R>; 8],
    ) -> Strains<R> {
        let motion = self.modes(motions);
        let zero = motion.warp.0[0].filled(0.0);
        let mut rates = self.products(&shape.modes, &motion);
        for (rate, other) in rates.iter_mut().zip(self.products(&motion, &shape.modes)) {
            *rate = *rate + other;
        }
        for axis in 0..3 {
            rates[STRETCH + axis] = shape.directions[axis].dot(motion.edges[axis]);
            rates[SWELL] = rates[SWELL] + shape.faces[axis].dot(motion.edges[axis]);
        }
        rates[CRUSH] = shape.strains[CRUSH].if_below(zero, rates[SWELL], zero);
        rates[FOLD] = self.fold_product(&shape.modes, &motion) * shape.per_fold;
        rates
    }

    /// Hooke's law. Over the cell, the mean of `ξ²` is a third.
    #[inline(always)]
    pub(crate) fn stresses<R: Double>(&self, strains: &Strains<R>) -> Strains<R> {
        let (mut stresses, lanes) = (*strains, strains[0]);
        let (third, two_thirds) = (lanes.filled(1.0 / 3.0), lanes.filled(2.0 / 3.0));
        for axis in 0..3 {
            let (first, second) = (strains[BEND_J + axis], strains[BEND_K + axis]);
            let spread = (first + second) * lanes.filled(self.plate_lame * (1.0 / 3.0));
            stresses[STRETCH + axis] = strains[STRETCH + axis] * lanes.filled(2.0);
            stresses[BEND_J + axis] = first * two_thirds + spread;
            stresses[BEND_K + axis] = second * two_thirds + spread;
            stresses[TWIST + axis] = strains[TWIST + axis] * third;
            stresses[WARP + axis] = strains[WARP + axis] * lanes.filled(self.young * (1.0 / 9.0));
        }
        stresses[SWELL] = strains[SWELL] * lanes.filled(self.lame);
        stresses[CRUSH] = strains[CRUSH] * lanes.filled(CRUSH_STIFFNESS);
        stresses[FOLD] = strains[FOLD] * lanes.filled(CRUSH_STIFFNESS);
        stresses
    }

    /// The transpose of [`Self::rates`]: the gradient at each corner of the work of `stresses`.
    #[inline(always)]
    pub(crate) fn gradient<R: Double>(
        &self,
        shape: &Shape<R>,
        stresses: &Strains<R>,
    ) -> [Vector<R>; 8] {
        let Modes { edges, hourglasses, warp } = shape.modes;
        let (mut sums, zero) = (shape.modes, warp.0[0].filled(0.0));
        let pressure = stresses[SWELL] + shape.strains[CRUSH].if_below(zero, stresses[CRUSH], zero);
        let fold = stresses[FOLD] * shape.per_fold;
        // The weight of the product of each edge with each hourglass mode, and with the warp.
        let (mut weights, mut warps) = ([[zero; 3]; 3], [zero; 3]);
        for_axes!(|i, j, k| {
            let per_i = zero.filled(self.scales[i]);
            weights[i][i] = stresses[TWIST + j] * zero.filled(self.scales[k])
                + stresses[TWIST + k] * zero.filled(self.scales[j]);
            weights[i][j] = stresses[BEND_J + k] * per_i;
            weights[i][k] = stresses[BEND_K + j] * per_i;
            warps[i] = stresses[WARP + i] * per_i;
        });
        for_axes!(|i, j, k| {
            sums.edges[i] = shape.directions[i] * stresses[STRETCH + i]
                + shape.faces[i] * pressure
                + (edges[j] * stresses[SHEAR + k] + edges[k] * stresses[SHEAR + j])
                + (combine(&hourglasses, weights[i]) + warp * warps[i]);
            sums.hourglasses[i] = combine(&edges, [weights[0][i], weights[1][i], weights[2][i]])
                + hourglasses[i] * (fold * zero.filled(self.fold_weights[i]));
        });
        sums.warp = combine(&edges, warps) + warp * (fold * zero.filled(self.fold_weights[3]));
        self.corners(&sums)
    }

    /// All the `strains` as one: the root of their work, which has the same energy and forces.
    #[inline(always)]
    fn norm<R: Double>(&self, shape: &Shape<R>, strains: &Strains<R>) -> Strain<R, 8> {
        let stresses = self.stresses(strains);
        let square = work(strains, &stresses);
        let value = square.at_least(square.filled(LEAST_SQUARE)).root();
        let (mut gradient, per_value) =
            (self.gradient(shape, &stresses), value.filled(1.0) / value);
        for slope in &mut gradient {
            *slope = *slope * per_value;
        }
        Strain { value, gradient }
    }
}

#[inline(always)]
fn combine<R: Double>(vectors: &[Vector<R>; 3], weights: [R; 3]) -> Vector<R> {
    vectors[0] * weights[0] + vectors[1] * weights[1] + vectors[2] * weights[2]
}

/// Twice the energy, times the compliance.
#[inline(always)]
pub(crate) fn work<R: Double>(strains: &Strains<R>, stresses: &Strains<R>) -> R {
    // Four sums at once make a shorter wait than one.
    let mut sums = [strains[0].filled(0.0); 4];
    for index in 0..strains.len() {
        sums[index % 4] = sums[index % 4] + strains[index] * stresses[index];
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

impl Law<8> for Cell {
    #[inline(always)]
    fn strain<R: Double>(&self, points: &[Vector<R>; 8]) -> Strain<R, 8> {
        let shape = self.shape(points);
        self.norm(&shape, &shape.strains)
    }

    #[inline(always)]
    fn rate<R: Double>(&self, points: &[Vector<R>; 8], motions: &[Vector<R>; 8]) -> Strain<R, 8> {
        let shape = self.shape(points);
        self.norm(&shape, &self.rates(&shape, motions))
    }

    #[inline(always)]
    fn damped<R: Double>(
        &self,
        points: &[Vector<R>; 8],
        velocities: &[Vector<R>; 8],
        time: R,
    ) -> Strain<R, 8> {
        let shape = self.shape(points);
        let mut strains = shape.strains;
        for (strain, rate) in strains.iter_mut().zip(self.rates(&shape, velocities)) {
            *strain = *strain + rate * time;
        }
        self.norm(&shape, &strains)
    }

    #[inline(always)]
    fn compliance(&self) -> f64 {
        self.compliance
    }
}
