//! The impulses of an impact at several points at once.
//!
//! The points are first brought to rest together, with friction. Each then gives its restitution
//! times that impulse again (Poisson's law), which for one point without friction is Newton's law.
//!
//! Sweeps over the points (Gauss-Seidel) are the quickest way for a few that lie well apart. They
//! converge slowly where the points are close, and favour the first. The block solver does neither.

use glam::{DMat2, DMat3, DVec2, DVec3};
use phys_core::{laws, tolerance};

use super::block::BlockSolver;
use crate::Material;

const MAX_SWEEPS: usize = 64;
const ROUGH_SWEEPS: usize = 3;

/// Impulses that still change by this share are not worth a new start, or another turn of the block solver.
const NEARLY_CONVERGED: f64 = 1e-7;

/// The most points of a dead impact for which sweeps are tried first.
const FEW_POINTS: usize = 8;

/// One side of an impact. The default does not give way.
#[derive(Clone, Copy, Debug)]
pub(super) struct ImpactBody {
    pub(super) centre: DVec3,
    pub(super) inverse_mass: f64,
    pub(super) inverse_inertia: DMat3,
}

impl Default for ImpactBody {
    fn default() -> Self {
        Self { centre: DVec3::ZERO, inverse_mass: 0.0, inverse_inertia: DMat3::ZERO }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub(super) position: DVec3,
    /// Towards the second party.
    pub(super) normal: DVec3,
    pub(super) piece: usize,
    pub(super) material: Material,
    levers: [DVec3; 2],
    /// The second party's velocity here from the first's, before the impact.
    velocity: DVec3,
    /// The speed along the normal that a unit impulse gives.
    response: f64,
    tangents: [DVec3; 2],
    /// The same along the tangents.
    sliding: DMat2,
    pub(super) normal_impulse: f64,
    friction: DVec2,
    /// Friction that the compression did not use, and that the rebound may not.
    forgone: f64,
    /// The angular impulse against rolling, on the second party.
    pub(super) couple: DVec3,
}

impl Point {
    /// The impulse on the second party.
    pub(super) fn impulse(&self) -> DVec3 {
        self.normal * self.normal_impulse + self.along_surface(self.friction)
    }

    fn friction_limit(&self) -> f64 {
        self.material.friction() * self.normal_impulse - self.forgone
    }

    fn along_surface(&self, vector: DVec2) -> DVec3 {
        self.tangents[0] * vector.x + self.tangents[1] * vector.y
    }
}

/// The centre of pressure, the mean normal, the impulse along the normals, and the whole impulse.
pub(super) fn resultant(points: &[Point]) -> Option<(DVec3, DVec3, f64, DVec3)> {
    let (origin, normal_impulse) =
        (points.first()?.position, points.iter().map(|point| point.normal_impulse).sum::<f64>());
    let mean = |value: &dyn Fn(&Point) -> DVec3| {
        points
            .iter()
            .map(|point| value(point) * (point.normal_impulse / normal_impulse))
            .sum::<DVec3>()
    };
    (normal_impulse > 0.0).then(|| {
        let normal = mean(&|point| point.normal).normalize_or(points[0].normal);
        (
            origin + mean(&|point| point.position - origin),
            normal,
            normal_impulse,
            points.iter().map(Point::impulse).sum(),
        )
    })
}

#[derive(Debug, Default)]
pub(super) struct MultiPointImpact {
    sides: [ImpactBody; 2],
    pub(super) points: Vec<Point>,
    /// What each party's velocity and spin gain.
    pub(super) gains: [[DVec3; 2]; 2],
    block: BlockSolver,
}

impl MultiPointImpact {
    pub(super) fn begin(&mut self, sides: [ImpactBody; 2]) {
        (self.sides, self.gains) = (sides, Default::default());
        self.points.clear();
    }

    pub(super) fn add(
        &mut self,
        position: DVec3,
        normal: DVec3,
        piece: usize,
        velocity: DVec3,
        material: Material,
    ) {
        let levers = self.sides.map(|impact_body| position - impact_body.centre);
        let tangents: [DVec3; 2] = normal.any_orthonormal_pair().into();
        let (mut response, mut sliding) = (0.0, DMat2::ZERO);
        for (ImpactBody { inverse_mass, inverse_inertia, .. }, lever) in
            self.sides.iter().zip(levers)
        {
            response += laws::inverse_mass_at(lever, normal, *inverse_mass, inverse_inertia);
            let arms = tangents.map(|tangent| lever.cross(tangent));
            let columns = arms.map(|arm| arms.map(|other| other.dot(*inverse_inertia * arm)));
            sliding += DMat2::from_cols_array_2d(&columns) + DMat2::IDENTITY * *inverse_mass;
        }
        let (normal_impulse, friction) = (0.0, DVec2::ZERO);
        self.points.push(Point {
            position,
            normal,
            piece,
            material,
            levers,
            velocity,
            response,
            tangents,
            sliding,
            normal_impulse,
            friction,
            forgone: 0.0,
            couple: DVec3::ZERO,
        });
    }

    /// Finds the impulses. Unless it `bounces`, the impact ends when the points have stopped.
    /// One that a pile has `absorbed` is finished by the resting solver, so it can be rough.
    pub(super) fn solve(&mut self, bounces: bool, absorbed: bool) {
        let restitution = |point: &Point| if bounces { point.material.restitution() } else { 0.0 };
        let is_dead = self.points.iter().all(|point| restitution(point) == 0.0);
        let enough = if is_dead { tolerance::SOLVER_NOISE } else { tolerance::IMPULSE };
        if absorbed || self.points.len() <= 1 {
            self.sweep(if absorbed { ROUGH_SWEEPS } else { MAX_SWEEPS }, enough, !is_dead);
        } else {
            // Sweeps may leave friction to bear what the normals could, and that does not rebound.
            let suits_sweeps = match &self.points[..] {
                [a, b] if a.normal == b.normal => true,
                points => is_dead && points.len() <= FEW_POINTS,
            };
            if !(suits_sweeps && self.sweep(MAX_SWEEPS, enough, !is_dead)) {
                self.reset();
                if !self.solve_together(enough.max(NEARLY_CONVERGED), !is_dead) {
                    self.reset();
                    self.sweep(MAX_SWEEPS, enough, !is_dead);
                }
            }
        }

        // With impulses scaled by s, the energy gained is s·work + s²·stiffness/2. Friction off
        // centre can make that positive, and rounding can make it miss zero when it should not.
        let (mut work, mut stiffness) = (0.0, 0.0);
        for point in &self.points {
            work += point.impulse().dot(point.velocity);
            stiffness += point.impulse().dot(self.velocity(point) - point.velocity);
        }
        let is_lossless = self
            .points
            .iter()
            .all(|point| restitution(point) == 1.0 && point.friction == DVec2::ZERO);
        if stiffness > 0.0 && (is_lossless || work + 0.5 * stiffness > 0.0) {
            let scale = (-2.0 * work / stiffness).max(0.0);
            for index in 0..self.points.len() {
                self.set(
                    index,
                    self.points[index].normal_impulse * scale,
                    self.points[index].friction * scale,
                );
            }
        }
    }

    /// Follows [`Self::solve`]. `spin` gives the second party's from a piece's, before the impact.
    pub(super) fn resist_rolling(&mut self, radius: f64, spin: impl Fn(usize) -> DVec3) {
        let [first, second] = self.sides.map(|impact_body| impact_body.inverse_inertia);
        for point in &mut self.points {
            let rolling = (spin(point.piece) + self.gains[1][1] - self.gains[0][1])
                .reject_from_normalized(point.normal);
            let axis = rolling.normalize_or_zero();
            let (response, lever) =
                (axis.dot((first + second) * axis), point.material.rolling_friction() * radius);
            point.couple = laws::friction_impulse(rolling, response, lever, point.normal_impulse);
            self.gains[0][1] -= first * point.couple;
            self.gains[1][1] += second * point.couple;
        }
    }

    /// Stops the points, and then gives them their restitution if it `rebounds`. Tells whether
    /// that converged.
    fn sweep(&mut self, sweeps: usize, enough: f64, rebounds: bool) -> bool {
        let has_stopped = self.converge(sweeps, enough, |multi_point, index| {
            multi_point.press(index) + multi_point.solve_friction(index)
        });
        if !rebounds {
            return has_stopped;
        }
        self.rebound();
        self.converge(MAX_SWEEPS, enough, Self::solve_friction) && has_stopped
    }

    /// The same with the block solver, which takes turns at the normal impulses and the friction.
    /// Tells whether the points can be stopped at all.
    #[inline(never)]
    fn solve_together(&mut self, enough: f64, rebounds: bool) -> bool {
        let middle = self.points.iter().map(|point| point.position).sum::<DVec3>()
            / self.points.len() as f64;
        self.block.begin(
            self.sides.map(|side| (side.inverse_mass, side.inverse_inertia, middle - side.centre)),
        );
        for point in &self.points {
            self.block.add(point.position - middle, point.normal, point.tangents);
        }
        for turn in 0..MAX_SWEEPS {
            let before = self.gains;
            if !self.press_together() {
                return false;
            }
            let (is_pressed, before) = (turn == 0 || self.is_near(before, enough), self.gains);
            self.rub_together(turn == 0);
            if is_pressed && self.is_near(before, enough) {
                break;
            }
        }
        if rebounds {
            // In a groove the rebound itself slides. With the friction of the whole impact against
            // it, an elastic body would stay where it struck.
            if self
                .points
                .iter()
                .any(|point| point.normal.dot(self.points[0].normal) < tolerance::NEARLY_FLAT)
            {
                for point in &mut self.points {
                    point.forgone = (point.friction_limit() - point.friction.length()).max(0.0);
                }
            }
            self.rebound();
            for turn in 0..MAX_SWEEPS {
                let before = self.gains;
                self.rub_together(turn == 0);
                if self.is_near(before, enough) {
                    break;
                }
            }
        }
        true
    }

    fn press_together(&mut self) -> bool {
        for (index, point) in self.points.iter().enumerate() {
            self.block.rows[index].parting = self.velocity(point).dot(point.normal);
            self.block.rows[index].impulse = point.normal_impulse;
        }
        let can_stop = self.block.press();
        for index in 0..self.points.len() {
            self.set(index, self.block.rows[index].impulse, self.points[index].friction);
        }
        can_stop
    }

    /// Makes the points stick if they can. Otherwise it sweeps once, and if it `is_first` it starts
    /// from as much of the friction that would stick as each can bear.
    fn rub_together(&mut self, is_first: bool) {
        for (index, point) in self.points.iter().enumerate() {
            let slip = self.slip(point);
            let row = &mut self.block.rows[index];
            row.slip = slip;
            row.friction = point.friction;
            row.limit = point.friction_limit();
        }
        let sticks = self.block.stick();
        if sticks || is_first {
            for index in 0..self.points.len() {
                let row = &self.block.rows[index];
                let friction = row.friction.clamp_length_max(row.limit);
                self.set(index, self.points[index].normal_impulse, friction);
            }
        }
        if !sticks {
            for index in 0..self.points.len() {
                self.solve_friction(index);
            }
        }
    }

    /// Whether the gains differ from those `before` by no more than this `share`.
    fn is_near(&self, before: [[DVec3; 2]; 2], share: f64) -> bool {
        let (mut change, mut size) = (0.0, 0.0);
        for (side, ([velocity, spin], old)) in self.gains.into_iter().zip(before).enumerate() {
            let lever = self.points[0].levers[side].length();
            change += velocity.distance(old[0]) + spin.distance(old[1]) * lever;
            size += velocity.length() + spin.length() * lever;
        }
        change <= share * size
    }

    fn rebound(&mut self) {
        for index in 0..self.points.len() {
            let Point { normal_impulse, friction, material, .. } = self.points[index];
            self.set(index, normal_impulse * (1.0 + material.restitution()), friction);
        }
    }

    fn reset(&mut self) {
        self.gains = Default::default();
        for point in &mut self.points {
            (point.normal_impulse, point.friction) = (0.0, DVec2::ZERO);
        }
    }

    /// `visit` returns how much it has changed a point's impulse. Tells whether that has died away.
    fn converge(
        &mut self,
        sweeps: usize,
        enough: f64,
        visit: impl Fn(&mut Self, usize) -> f64,
    ) -> bool {
        let (mut change, mut total) = (0.0, 0.0);
        for _ in 0..sweeps {
            change = (0..self.points.len()).map(|index| visit(self, index)).sum();
            total = self.points.iter().map(|point| point.normal_impulse).sum();
            if change <= enough * total {
                return true;
            }
        }
        change <= NEARLY_CONVERGED * total
    }

    fn press(&mut self, index: usize) -> f64 {
        let point = &self.points[index];
        let normal_impulse =
            point.normal_impulse - self.velocity(point).dot(point.normal) / point.response;
        self.set(index, normal_impulse.max(0.0), point.friction)
    }

    fn solve_friction(&mut self, index: usize) -> f64 {
        let point = &self.points[index];
        let limit = point.friction_limit();
        if limit == 0.0 && point.friction == DVec2::ZERO {
            return 0.0;
        }
        let slip = self.slip(point);
        let reduce = point.sliding.x_axis.x + point.sliding.y_axis.y;
        let mut friction = point.friction - point.sliding.inverse() * slip;
        if friction.length() > limit {
            // A step along the slip itself leaves friction exactly opposed to it.
            friction = (point.friction - slip * (1.5 / reduce)).clamp_length_max(limit);
        }
        self.set(index, point.normal_impulse, friction)
    }

    fn set(&mut self, index: usize, normal_impulse: f64, friction: DVec2) -> f64 {
        let point = &mut self.points[index];
        let change = point.normal * (normal_impulse - point.normal_impulse)
            + point.along_surface(friction - point.friction);
        (point.normal_impulse, point.friction) = (normal_impulse, friction);
        for (side, impulse) in [-change, change].into_iter().enumerate() {
            self.gains[side][0] += impulse * self.sides[side].inverse_mass;
            self.gains[side][1] +=
                self.sides[side].inverse_inertia * point.levers[side].cross(impulse);
        }
        change.abs().element_sum()
    }

    fn slip(&self, point: &Point) -> DVec2 {
        let velocity = self.velocity(point);
        DVec2::from_array(point.tangents.map(|tangent| velocity.dot(tangent)))
    }

    fn velocity(&self, point: &Point) -> DVec3 {
        let gain =
            |side: usize| self.gains[side][0] + self.gains[side][1].cross(point.levers[side]);
        point.velocity + gain(1) - gain(0)
    }
}
