//! One contact's term of the augmented Lagrangian, in `f64` and in SI units.
//!
//! With an estimate λ̄ of its impulses and a penalty ρ, speeds r give the impulses λ = P(λ̄ − ρ r). P takes
//! the nearest that are allowed: normal ones that push, and friction within its limit. The limit
//! comes from the last estimate, which keeps the problem convex and ends at Coulomb's law.

use glam::DVec3;

use super::{patch::Patch, spatial::Spatial};
use crate::{pairs::POINTS, solver::tally::Order};

/// Friction may miss its limit by this share of it.
const FRICTION_ERROR: f64 = 1e-3;

/// A squeezed contact bears nothing once it parts at this many times its driver's speed.
const RELEASE: f64 = 1.5;

/// One point's push.
#[derive(Clone, Copy, Debug, Default)]
struct Normal {
    point: DVec3,
    row: Spatial,
    bias: f64,
    estimate: f64,
    /// What the last step expected it to bear.
    expected: f64,
    dashpot: Option<Dashpot>,
}

/// A point whose impulse is `load` less `damping` times its parting speed.
#[derive(Clone, Copy, Debug)]
struct Dashpot {
    load: f64,
    damping: f64,
}

/// Three impulses that together lie within a ball.
#[derive(Clone, Copy, Debug, Default)]
struct Friction {
    rows: [Spatial; 3],
    limit: f64,
    estimate: DVec3,
    /// What the last step expected it to bear.
    expected: DVec3,
}

impl Friction {
    #[inline(always)]
    fn speeds(&self, motion: Spatial) -> DVec3 {
        DVec3::from_array(self.rows.map(|row| row.dot(motion)))
    }

    #[inline(always)]
    fn wrench(&self, impulse: DVec3) -> Spatial {
        self.rows[0] * impulse.x + self.rows[1] * impulse.y + self.rows[2] * impulse.z
    }

    /// Its impulses, and the share of those that would stop it that they are.
    #[inline(always)]
    fn impulse(&self, motion: Spatial, penalty: f64) -> (DVec3, f64) {
        let stuck = self.estimate - self.speeds(motion) * penalty;
        let share = (self.limit / stuck.length()).min(1.0);
        (stuck * share, share)
    }

    /// A weight k and a vector s for the stiffness k (1 − s sᵀ). Along a slip that is expected, there is none.
    #[inline(always)]
    fn stiffness(&self, motion: Spatial, penalty: f64) -> (f64, DVec3) {
        let (impulse, share) = self.impulse(motion, penalty);
        let direction = impulse / self.limit;
        let agreement = direction.dot(self.expected) / self.expected.length().max(self.limit);
        (
            penalty * share,
            if share < 1.0 { direction * agreement.max(0.0).sqrt() } else { DVec3::ZERO },
        )
    }
}

#[derive(Clone, Debug)]
pub(super) struct Contact {
    /// The numbers of its bodies, for those that are dynamic.
    pub(super) nodes: [Option<usize>; 2],
    offset: DVec3,
    /// The second body's motion as the first sees it.
    pub(super) motion: Spatial,
    /// The reduced mass.
    mass: f64,
    pub(super) penalty: f64,
    normal: DVec3,
    tangents: [DVec3; 2],
    normals: [Normal; POINTS],
    count: usize,
    /// No point bears more.
    limit: f64,
    /// Against sliding and twisting, and against rolling.
    frictions: [Friction; 2],
    coefficients: [f64; 2],
    /// The mean distance of the load from its centre.
    radius: f64,
    evenness: f64,
    /// What its bodies have been given already.
    pub(super) applied: Spatial,
}

impl Contact {
    /// `motions` are those of the two bodies, and `order` is their island's.
    pub(super) fn new(
        patch: &Patch,
        nodes: [Option<usize>; 2],
        motions: [Spatial; 2],
        mass: f64,
        order: Order,
    ) -> Self {
        let (load, normal) = (&patch.load, patch.load.normal.as_dvec3());
        // With these, a scene that lies in a plane of the axes stays in it to the last bit.
        let tangent = normal.cross(DVec3::AXES[normal.abs().min_position()]).normalize();
        let tangents = [tangent, normal.cross(tangent)];
        let mut own = Self {
            nodes,
            offset: patch.offset.as_dvec3(),
            motion: Spatial::default(),
            mass,
            penalty: mass,
            normal,
            tangents,
            normals: Default::default(),
            count: 0,
            limit: f64::from(patch.strength.limit * order.driven_mass) * mass,
            frictions: Default::default(),
            coefficients: [patch.coefficient, patch.rolling].map(f64::from),
            radius: 0.0,
            evenness: patch.evenness.into(),
            applied: Spatial(load.friction.as_dvec3(), patch.moment.as_dvec3()) * mass,
        };
        let carrier = Spatial(patch.carrier[0].as_dvec3(), patch.carrier[1].as_dvec3());
        own.motion = own.relative(motions) - carrier;
        for (place, bias) in patch.biases.iter().enumerate() {
            let (point, estimate) =
                (load.points[place].as_dvec3(), f64::from(load.normal_impulse[place]) * mass);
            let row = Spatial::at(point, normal);
            own.applied = own.applied + row * estimate;
            if let Some(bias) = bias.map(f64::from) {
                own.normals[own.count] =
                    Normal { point, row, bias, estimate, expected: estimate, dashpot: None };
                own.count += 1;
            }
        }
        if patch.strength.preload > 0.0 && order.driven_mass.is_finite() {
            let driven = [0, 1]
                .map(|side| if nodes[side].is_none() { motions[side] } else { Spatial::default() });
            own.squeeze(
                f64::from(patch.strength.preload * order.heaviest) * mass,
                own.relative(driven) - carrier,
            );
        }
        let along = |vector: DVec3| tangents.map(|tangent| tangent.dot(vector));
        let ([u, v], [x, y]) = (along(load.friction.as_dvec3()), along(load.roll.as_dvec3()));
        own.frictions[0].estimate = DVec3::new(u, v, load.twist.into()) * mass;
        // Over the length that it has for a coefficient, a torque is an impulse like the others.
        let length = own.coefficients[1].max(f64::MIN_POSITIVE);
        own.frictions[1].estimate = DVec3::new(x, y, 0.0) * mass / length;
        own.frictions[1].rows =
            [tangents[0], tangents[1], DVec3::ZERO].map(|axis| Spatial(DVec3::ZERO, axis * length));
        own.frictions.iter_mut().for_each(|own| own.expected = own.estimate);
        own.place_friction();
        own
    }

    /// Gives an overlap its `preload`. Of any load the solve keeps only what others balance, so that stays
    /// only in a squeeze. Where a `driver` closes or opens the squeeze, the contact yields like a dashpot.
    fn squeeze(&mut self, preload: f64, driver: Spatial) {
        let (shortfall, normals) =
            ((preload - self.load()).max(0.0), &mut self.normals[..self.count]);
        let speed = normals.iter().map(|own| own.row.dot(driver).abs()).fold(0.0, f64::max);
        let closed = normals.iter().filter(|own| own.bias <= 0.0).count() as f64;
        for own in normals.iter_mut().filter(|own| own.bias <= 0.0) {
            own.estimate += shortfall / closed;
            own.dashpot = (speed > 0.0).then(|| Dashpot {
                load: preload / closed,
                damping: preload / (closed * RELEASE * speed),
            });
        }
    }

    #[inline(always)]
    pub(super) fn relative(&self, [first, second]: [Spatial; 2]) -> Spatial {
        second - Spatial(first.0 + first.1.cross(self.offset), first.1)
    }

    /// What the first body gets when the second gets `wrench`.
    #[inline(always)]
    pub(super) fn reaction(&self, wrench: Spatial) -> Spatial {
        Spatial(-wrench.0, -(wrench.1 + self.offset.cross(wrench.0)))
    }

    /// The estimate of its whole normal impulse.
    pub(super) fn load(&self) -> f64 {
        self.normals.iter().map(|own| own.estimate).sum()
    }

    /// Puts friction at the centre of pressure, and gives it its limits.
    fn place_friction(&mut self) {
        let (normals, load) = (&self.normals[..self.count], self.load());
        if load > 0.0 {
            let centre = normals.iter().map(|own| own.point * (own.estimate / load)).sum::<DVec3>();
            self.radius =
                normals.iter().map(|own| own.point.distance(centre) * own.estimate / load).sum();
            let twist = Spatial(DVec3::ZERO, self.normal * (self.radius * self.evenness));
            self.frictions[0].rows = [
                Spatial::at(centre, self.tangents[0]),
                Spatial::at(centre, self.tangents[1]),
                twist,
            ];
        }
        self.frictions[0].limit = self.coefficients[0] * load;
        self.frictions[1].limit = if self.coefficients[1] > 0.0 { load } else { 0.0 };
    }

    #[inline(always)]
    fn frictions(&self) -> impl Iterator<Item = &Friction> {
        self.frictions.iter().filter(|friction| friction.limit > 0.0)
    }

    /// The impulse and the torque on the second body, if the pair had this `motion`.
    #[inline]
    pub(super) fn wrench(&self, motion: Spatial) -> Spatial {
        let (mut total, penalty) = (Spatial::default(), self.penalty);
        for own in &self.normals[..self.count] {
            total = total + own.row * own.wanted(motion, penalty).clamp(0.0, self.limit);
        }
        self.frictions()
            .fold(total, |total, own| total + own.wrench(own.impulse(motion, penalty).0))
    }

    /// Visits rows w and weights k such that the wrench falls by about Σ k w wᵀ times a change of motion.
    /// A point that parts slower than `margin` is taken to bear.
    ///
    /// The true slope would let a step overshoot at each contact that is about to close or to stick. So a
    /// contact keeps some stiffness while it is expected to, as in primal-dual methods.
    #[inline]
    pub(super) fn stiffness(&self, margin: f64, mut visit: impl FnMut(Spatial, f64)) {
        for own in &self.normals[..self.count] {
            let weight = own.stiffness(self.motion, self.penalty, margin, self.limit);
            if weight > 0.0 {
                visit(own.row, weight);
            }
        }
        for own in self.frictions() {
            let (weight, slip) = own.stiffness(self.motion, self.penalty);
            own.rows.into_iter().for_each(|row| visit(row, weight));
            if slip != DVec3::ZERO {
                visit(own.wrench(slip), -weight);
            }
        }
    }

    /// Notes what that stiffness expects of a `stride`.
    pub(super) fn expect(&mut self, margin: f64, stride: Spatial) {
        let Self { motion, penalty, limit, .. } = *self;
        for own in &mut self.normals[..self.count] {
            let fall = own.stiffness(motion, penalty, margin, limit) * own.row.dot(stride);
            own.expected = (own.wanted(motion, penalty).clamp(0.0, limit) - fall).max(0.0);
        }
        for own in self.frictions.iter_mut().filter(|own| own.limit > 0.0) {
            let ((weight, slip), speeds) = (own.stiffness(motion, penalty), own.speeds(stride));
            own.expected =
                own.impulse(motion, penalty).0 - (speeds - slip * slip.dot(speeds)) * weight;
        }
    }

    /// How fast the work of its wrench along a `stride` falls, at this `motion`.
    #[inline]
    pub(super) fn curvature(&self, motion: Spatial, stride: Spatial) -> f64 {
        let bears = |own: &&Normal| (0.0..self.limit).contains(&own.wanted(motion, self.penalty));
        let normals = self.normals[..self.count].iter().filter(bears);
        let frictions = self.frictions().map(|own| {
            let ((impulse, share), speeds) =
                (own.impulse(motion, self.penalty), own.speeds(stride));
            let slipping = if share < 1.0 { speeds.dot(impulse) / own.limit } else { 0.0 };
            self.penalty * share * (speeds.length_squared() - slipping * slipping)
        });
        normals
            .map(|own| own.slope(self.penalty) * own.row.dot(stride).powi(2))
            .chain(frictions)
            .sum()
    }

    /// Makes its impulses the estimates. Returns the speed at which it still gives.
    pub(super) fn accept(&mut self) -> f64 {
        let (mut most, penalty) = (0.0_f64, self.penalty);
        for own in &mut self.normals[..self.count] {
            let impulse = own.wanted(self.motion, penalty).clamp(0.0, self.limit);
            most = most.max((impulse - std::mem::replace(&mut own.estimate, impulse)).abs());
        }
        for own in &mut self.frictions {
            let impulse =
                if own.limit > 0.0 { own.impulse(self.motion, penalty).0 } else { DVec3::ZERO };
            most = most.max(impulse.distance(std::mem::replace(&mut own.estimate, impulse)));
        }
        most / penalty
    }

    /// Writes the estimates into its `patch`. Returns what they change in the wrench.
    pub(super) fn store(&self, patch: &mut Patch) -> Spatial {
        let mut normals = self.normals.iter();
        let [sliding, rolling] = self.frictions.map(|own| own.wrench(own.estimate));
        let mut total = sliding + rolling;
        for (impulse, bias) in patch.load.normal_impulse.iter_mut().zip(patch.biases) {
            let own = bias.and_then(|_| normals.next().copied()).unwrap_or_default();
            *impulse = (own.estimate / self.mass) as f32;
            total = total + own.row * own.estimate;
        }
        patch.load.friction = (sliding.0 / self.mass).as_vec3();
        patch.load.twist = (self.frictions[0].estimate.z / self.mass) as f32;
        patch.load.roll = (rolling.1 / self.mass).as_vec3();
        patch.moment = ((sliding.1 + rolling.1) / self.mass).as_vec3();
        total - self.applied
    }

    /// Gives friction the limits of the estimates. Returns by how much the old ones were wrong where that mattered.
    pub(super) fn follow(&mut self) -> f64 {
        let before = self.frictions;
        self.place_friction();
        let mut most: f64 = 0.0;
        for (old, new) in before.iter().zip(&self.frictions) {
            let (size, is_slipping) =
                (old.estimate.length(), new.speeds(self.motion) != DVec3::ZERO);
            let was_limited = is_slipping && size >= old.limit * (1.0 - 1e-9);
            let miss = if was_limited { (new.limit - size).abs() } else { size - new.limit };
            most = most.max(miss - FRICTION_ERROR * new.limit);
        }
        most / self.mass
    }
}

impl Normal {
    /// How much its impulse falls for each unit of parting speed.
    #[inline(always)]
    fn slope(&self, penalty: f64) -> f64 {
        self.dashpot.map_or(penalty, |own| own.damping.min(penalty))
    }

    #[inline(always)]
    fn stiffness(&self, motion: Spatial, penalty: f64, margin: f64, limit: f64) -> f64 {
        let (wanted, slope) = (self.wanted(motion, penalty), self.slope(penalty));
        match wanted {
            _ if wanted >= limit => 0.0,
            _ if wanted >= -margin * slope => slope,
            _ => slope * self.expected / (self.expected - wanted),
        }
    }

    #[inline(always)]
    fn wanted(&self, motion: Spatial, penalty: f64) -> f64 {
        let base = self.dashpot.map_or(self.estimate, |own| own.load);
        base - (self.row.dot(motion) + self.bias) * self.slope(penalty)
    }
}
