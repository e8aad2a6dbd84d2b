//! Solves for the impulses at any number of points at once: a block solver.
//!
//! Two bodies have only six relative velocities, so each system here is six by six, and the cost is
//! linear in the points. The rows are made slightly soft. That shares the impulse evenly among
//! redundant points, in whatever order they come. Solving again for what is left takes the softness out.

use std::array::from_fn;

use glam::{DMat3, DVec2, DVec3};
use phys_core::tolerance;

/// A motion or an impulse, scaled so that the inverse mass matrix is the identity.
type Six = [f64; 6];

/// The stiffness of all the rows together, over the effective mass. Their rounding grows with it.
const STIFFNESS: f64 = 1e8;

const MAX_REFINEMENTS: usize = 8;
const MAX_NEWTON_STEPS: usize = 48;
const MAX_LINE_STEPS: usize = 48;

fn dot(a: &Six, b: &Six) -> f64 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]) + (a[4] * b[4] + a[5] * b[5])
}

fn add_scaled(sum: &mut Six, row: &Six, scale: f64) {
    *sum = from_fn(|index| sum[index] + row[index] * scale);
}

fn six(linear: DVec3, angular: DVec3) -> Six {
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
}

/// A symmetric matrix, or its Cholesky factor `U`, with `UᵀU` the matrix.
#[derive(Clone, Copy, Debug, Default)]
struct Matrix([Six; 6]);

impl Matrix {
    fn identity() -> Self {
        Self(from_fn(|row| from_fn(|column| f64::from(row == column))))
    }

    fn add_outer(&mut self, row: &Six, weight: f64) {
        for (own, value) in self.0.iter_mut().zip(row) {
            add_scaled(own, row, value * weight);
        }
    }

    /// A direction in which nothing gives way gets a row of zeros.
    fn factor(mut self) -> Self {
        for pivot in 0..6 {
            let square = self.0[pivot][pivot];
            let scale = if square > 0.0 { square.sqrt().recip() } else { 0.0 };
            let row = from_fn(|at| if at < pivot { 0.0 } else { self.0[pivot][at] * scale });
            self.0[pivot] = row;
            for below in pivot + 1..6 {
                add_scaled(&mut self.0[below], &row, -row[below]);
            }
        }
        self
    }

    /// Solves with a factor of full rank.
    fn solve(&self, mut vector: Six) -> Six {
        let mut forward = [0.0; 6];
        for (pivot, row) in self.0.iter().enumerate() {
            forward[pivot] = vector[pivot] / row[pivot];
            add_scaled(&mut vector, row, -forward[pivot]);
        }
        let mut solution = [0.0; 6];
        for (pivot, row) in self.0.iter().enumerate().rev() {
            solution[pivot] = (forward[pivot] - dot(row, &solution)) / row[pivot];
        }
        solution
    }
}

/// One point. Set its speeds and its normal impulse before each solve.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Row {
    normal: Six,
    tangents: [Six; 2],
    /// The speed at which it parts.
    pub(super) parting: f64,
    pub(super) slip: DVec2,
    pub(super) impulse: f64,
    pub(super) friction: DVec2,
    /// The most friction that it can bear.
    pub(super) limit: f64,
}

impl Row {
    /// The impulse that it asks for after a change of `motion`. It pulls if that is negative.
    fn demand(&self, motion: &Six, stiffness: f64) -> f64 {
        self.impulse - stiffness * (self.parting + dot(&self.normal, motion))
    }

    fn along_tangents(&self, motion: &Six) -> DVec2 {
        DVec2::from_array(self.tangents.map(|tangent| dot(&tangent, motion)))
    }

    fn add_along_tangents(&self, sum: &mut Six, amounts: DVec2) {
        add_scaled(sum, &self.tangents[0], amounts.x);
        add_scaled(sum, &self.tangents[1], amounts.y);
    }
}

#[derive(Debug, Default)]
pub(super) struct BlockSolver {
    /// The factor of the inverse mass matrix about a point.
    mobility: Matrix,
    pub(super) rows: Vec<Row>,
}

impl BlockSolver {
    /// Takes each side's inverse mass, inverse inertia, and lever from its centre to one point.
    pub(super) fn begin(&mut self, sides: [(f64, DMat3, DVec3); 2]) {
        let response = |force: DVec3, torque: DVec3| {
            let (mut velocity, mut spin) = (DVec3::ZERO, DVec3::ZERO);
            for (inverse_mass, inverse_inertia, lever) in sides {
                let turn = inverse_inertia * (torque + lever.cross(force));
                velocity += force * inverse_mass + turn.cross(lever);
                spin += turn;
            }
            six(velocity, spin)
        };
        self.mobility = Matrix(from_fn(|row| match row {
            0..3 => response(DVec3::AXES[row], DVec3::ZERO),
            _ => response(DVec3::ZERO, DVec3::AXES[row - 3]),
        }))
        .factor();
        self.rows.clear();
    }

    /// Adds a row at `offset` from that point.
    pub(super) fn add(&mut self, offset: DVec3, normal: DVec3, tangents: [DVec3; 2]) {
        let scaled = |direction: DVec3| {
            let wrench = six(direction, offset.cross(direction));
            self.mobility.0.map(|row| dot(&row, &wrench))
        };
        self.rows.push(Row {
            normal: scaled(normal),
            tangents: tangents.map(scaled),
            ..Row::default()
        });
    }

    /// Finds the normal impulses that leave no point closing, and push only where it does not part.
    /// Tells whether there are any: walls that close on a body from both sides allow none.
    pub(super) fn press(&mut self) -> bool {
        let responses = self.rows.iter().map(|row| dot(&row.normal, &row.normal));
        let (trace, greatest) =
            responses.fold((0.0, 0.0), |(sum, most), own| (sum + own, own.max(most)));
        let (stiffness, mut error) = (STIFFNESS / trace, 0.0_f64);
        let mut speed = 0.0_f64;
        for _ in 0..MAX_REFINEMENTS {
            let motion = self.settle(stiffness);
            let (mut gained, mut total) = ([0.0; 6], 0.0);
            for row in &mut self.rows {
                let impulse = row.demand(&motion, stiffness).max(0.0);
                add_scaled(&mut gained, &row.normal, impulse - row.impulse);
                row.impulse = impulse;
                total += impulse;
            }
            error = 0.0;
            for row in &mut self.rows {
                speed = speed.max(-row.parting);
                row.parting += dot(&row.normal, &gained);
                error = error.max(if row.impulse > 0.0 { row.parting.abs() } else { -row.parting });
            }
            if error <= tolerance::CLOSING_NOISE * speed.max(total * greatest) {
                return true;
            }
        }
        error <= tolerance::TOGETHER * speed
    }

    /// The change of motion at which the soft rows balance. It is the least of a convex function
    /// that is quadratic while the same rows push, so Newton's method ends when those stay the same.
    fn settle(&self, stiffness: f64) -> Six {
        let mut motion = [0.0; 6];
        for _ in 0..MAX_NEWTON_STEPS {
            let (mut hessian, mut descent) = (Matrix::identity(), motion.map(|part| -part));
            for row in &self.rows {
                let demand = row.demand(&motion, stiffness);
                add_scaled(&mut descent, &row.normal, demand.max(0.0) - row.impulse);
                if demand > 0.0 {
                    hessian.add_outer(&row.normal, stiffness);
                }
            }
            let (step, mut next) = (hessian.factor().solve(descent), motion);
            add_scaled(&mut next, &step, 1.0);
            let pushes = |row: &Row, motion: &Six| row.demand(motion, stiffness) > 0.0;
            if self.rows.iter().all(|row| pushes(row, &motion) == pushes(row, &next)) {
                return next;
            }
            let (before, share) = (motion, self.line_search(&motion, &step, stiffness));
            add_scaled(&mut motion, &step, share);
            if motion == before {
                break;
            }
        }
        motion
    }

    /// The share of `step` at which that function is least. Its slope is piecewise linear.
    fn line_search(&self, motion: &Six, step: &Six, stiffness: f64) -> f64 {
        let (mut low, mut high, mut share) = (0.0, 1.0, 1.0);
        for _ in 0..MAX_LINE_STEPS {
            let mut at = *motion;
            add_scaled(&mut at, step, share);
            let (mut slope, mut curvature) = (dot(&at, step), dot(step, step));
            for row in &self.rows {
                let (demand, rate) = (row.demand(&at, stiffness), dot(&row.normal, step));
                slope -= rate * (demand.max(0.0) - row.impulse);
                curvature += if demand > 0.0 { stiffness * rate * rate } else { 0.0 };
            }
            if slope > 0.0 {
                high = share;
            } else {
                low = share;
            }
            let next = share - slope / curvature;
            if low == high || (next - share).abs() <= tolerance::CLOSING_NOISE * share {
                break;
            }
            share = if low < next && next < high { next } else { low.midpoint(high) };
        }
        share
    }

    /// Replaces the friction with that which stops every point that can bear any, shared in proportion
    /// to their limits. Tells whether it is within them.
    pub(super) fn stick(&mut self) -> bool {
        let (mut undone, mut trace) = ([0.0; 6], 0.0);
        for row in &mut self.rows {
            let friction = std::mem::take(&mut row.friction);
            row.add_along_tangents(&mut undone, -friction);
            trace += row.limit * row.tangents.iter().map(|own| dot(own, own)).sum::<f64>();
        }
        if trace == 0.0 {
            return true;
        }
        let (stiffness, mut hessian) = (STIFFNESS / trace, Matrix::identity());
        for row in &mut self.rows {
            row.slip += row.along_tangents(&undone);
            row.tangents.iter().for_each(|own| hessian.add_outer(own, stiffness * row.limit));
        }
        let factor = hessian.factor();
        for _ in 0..2 {
            let mut descent = [0.0; 6];
            for row in &self.rows {
                row.add_along_tangents(&mut descent, row.slip * (-stiffness * row.limit));
            }
            let (motion, mut gained) = (factor.solve(descent), [0.0; 6]);
            for row in &mut self.rows {
                let change = (row.slip + row.along_tangents(&motion)) * (-stiffness * row.limit);
                row.friction += change;
                row.add_along_tangents(&mut gained, change);
            }
            self.rows.iter_mut().for_each(|row| row.slip += row.along_tangents(&gained));
        }
        self.rows.iter().all(|row| row.friction.length_squared() <= row.limit * row.limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Points that fill a cube about the origin evenly.
    fn scattered(index: u32) -> DVec3 {
        (DVec3::new(0.819_172_513, 0.671_043_607, 0.549_700_478) * f64::from(index)).fract() - 0.5
    }

    #[test]
    fn no_point_closes_and_only_those_that_stop_push() {
        let mut block = BlockSolver::default();
        for round in 0..2000 {
            let count = [2, 3, 4, 9, 200][round as usize % 5];
            let (width, bend) = ([1.0, 0.1, 0.003][round as usize % 3], f64::from(round % 4) * 0.3);
            let cube = (1.0, DMat3::IDENTITY * 6.0, scattered(round) * width - DVec3::Y * 0.5);
            block.begin([(0.0, DMat3::ZERO, DVec3::ZERO), cube]);
            let (velocity, spin) = (scattered(7 * round) - DVec3::Y, scattered(11 * round));
            for point in round..round + count {
                let offset = scattered(13 * point).with_y(0.0) * width;
                let normal = (DVec3::Y + scattered(17 * point) * bend).normalize();
                block.add(offset, normal, normal.any_orthonormal_pair().into());
                block.rows.last_mut().unwrap().parting =
                    (velocity + spin.cross(offset)).dot(normal);
            }
            assert!(block.press(), "round {round}");
            for row in &block.rows {
                assert!(row.impulse >= 0.0 && row.parting > -1e-7, "round {round}: {row:?}");
                assert!(row.impulse == 0.0 || row.parting < 1e-7, "round {round}: {row:?}");
            }
        }
    }

    #[test]
    fn walls_that_close_from_both_sides_allow_no_impulses() {
        let mut block = BlockSolver::default();
        block.begin([(0.0, DMat3::ZERO, DVec3::ZERO), (1.0, DMat3::IDENTITY, DVec3::ZERO)]);
        for normal in [DVec3::Y, DVec3::NEG_Y] {
            block.add(normal * -0.5, normal, [DVec3::X, DVec3::Z]);
        }
        block.rows[0].parting = -1.0;
        assert!(!block.press());
    }
}
