//! Eight sphere contacts that share no moving body, and the passes over them.

use glam::Vec3;
use phys_core::{laws::COINCIDENT_NORMAL, tolerance};
use phys_lanes::{LANES, Quad, Real, Simd, Vector, f32x8, gather, prelude::*, scatter};

use crate::{
    bodies::Pair,
    body::SPIN_RESPONSE,
    solver::{
        law::{self, Impulse, Strength},
        leap::Leap,
        tally::{Norms, used_lanes},
    },
    solver_body::SolverBody,
};

type Row = [f32; LANES];
type Wide<S> = f32x8<S>;

#[derive(Clone, Debug, Default)]
#[repr(align(32))]
pub(super) struct Batch {
    /// Places in the cell's window.
    pub(super) slots: [[u32; LANES]; 2],
    /// From the first centre to the second, at the start of the collision step.
    pub(super) offset: [Row; 3],
    /// The offset squared minus the sum of radii squared. Worked out in `f64`, it keeps the gap
    /// accurate when a grain rests on a planet.
    pub(super) excess: Row,
    pub(super) coefficient: Row,
    normal: [Row; 3],
    pub(super) speculative_bias: Row,
    /// One over the smaller radius. It is zero in the lanes that only repeat the first.
    per_radius: Row,
    pub(super) normal_impulse: Row,
    friction: [Row; 3],
}

/// A batch's impulses before the last leap.
pub(super) type Previous = [Row; 4];

/// A batch's resistance to rolling. It is kept apart, since most scenes have none.
#[derive(Clone, Debug, Default)]
pub(super) struct Rolls {
    pub(super) coefficient: Row,
    impulse: [Row; 3],
    previous: [Row; 3],
}

impl Rolls {
    #[inline(always)]
    pub(super) fn leap<S: Simd>(&mut self, leap: Leap, factor: Wide<S>) {
        leap.rows(&mut self.impulse, &mut self.previous, factor);
    }

    pub(super) fn set(&mut self, lane: usize, impulse: Vector<f32>) {
        [self.impulse[0][lane], self.impulse[1][lane], self.impulse[2][lane]] = impulse.0;
    }

    /// On the second body.
    pub(super) fn impulse(&self, lane: usize) -> Vector<f32> {
        Vector(self.impulse.each_ref().map(|row| row[lane]))
    }

    /// As [`Batch::pad`].
    pub(super) fn pad(&mut self, used: usize) {
        (used..LANES).for_each(|lane| self.set(lane, self.impulse(0)));
    }
}

impl Batch {
    #[inline]
    pub(super) fn set(&mut self, lane: usize, pair: Pair, impulse: Impulse<f32>) {
        [self.slots[0][lane], self.slots[1][lane]] = pair;
        self.normal_impulse[lane] = impulse.normal;
        for axis in 0..3 {
            self.friction[axis][lane] = impulse.friction.0[axis];
        }
    }

    /// Fills the lanes after `used` with copies of the first. A copy stores what its original
    /// stores, so the passes need no mask.
    pub(super) fn pad(&mut self, used: usize) {
        (used..LANES).for_each(|lane| self.set(lane, self.pair(0), self.impulse(0)));
    }

    #[inline]
    pub(super) fn pair(&self, lane: usize) -> Pair {
        [self.slots[0][lane], self.slots[1][lane]]
    }

    #[inline]
    pub(super) fn impulse(&self, lane: usize) -> Impulse<f32> {
        Impulse {
            normal: self.normal_impulse[lane],
            friction: Vector(self.friction.each_ref().map(|row| row[lane])),
        }
    }

    #[inline]
    pub(super) fn is_padding(&self, lane: usize) -> bool {
        (lane > 0)
            & (self.slots[0][lane] == self.slots[0][0])
            & (self.slots[1][lane] == self.slots[1][0])
    }

    pub(super) fn normal(&self, lane: usize) -> Vec3 {
        Vec3::from(self.normal.each_ref().map(|row| row[lane]))
    }

    /// Scales the last collision step's impulses, and applies them.
    #[inline(always)]
    pub(super) fn warm_start<S: Simd>(&mut self, simd: S, window: &mut [SolverBody], scale: f32) {
        let mut bodies = BodyLanes { window, slots: self.slots };
        let (linear, angular) = (bodies.linear(simd), bodies.angular(simd));
        let (normal, _) = direction(Vector::load(simd, &self.offset), simd_zero(simd));
        let normal_impulse = Wide::simd_from(simd, self.normal_impulse) * scale;
        let (friction, shares) = (carried(&self.friction, normal_impulse, scale), shares(&linear));
        let normal_impulse =
            simd_zero(simd).if_below(normal_impulse, normal_impulse, simd_zero(simd));
        (self.normal, self.normal_impulse, self.friction) =
            (normal.rows(), normal_impulse.into(), friction.rows());
        bodies.apply_linear(linear, shares, normal * normal_impulse + friction);
        bodies.turn(angular, shares, law::twist(friction, normal), simd_zero(simd));
    }

    /// Finds the normals and gaps for a substep of `h`, and if asked the strengths.
    ///
    /// A loaded contact takes its normal where the substep starts. Any other takes it where the substep
    /// would end, so spheres that only brush past each other feel nothing.
    #[inline(always)]
    pub(super) fn prepare<S: Simd>(
        &mut self,
        simd: S,
        window: &mut [SolverBody],
        h: f32,
        strength: Option<&mut Strength<Row>>,
    ) -> Norms<Wide<S>> {
        let mut bodies = BodyLanes { window, slots: self.slots };
        let (linear, zero) = (bodies.linear(simd), simd_zero(simd));
        let [(place_a, radius_a), (place_b, radius_b)] = bodies.places(simd);
        let (velocity, moved) = (linear[1].0 - linear[0].0, place_b - place_a);
        let load = Wide::simd_from(simd, self.normal_impulse);

        let ahead = zero.if_below(load, zero, zero + h);
        let (normal, gap) = self.gap(moved + velocity * ahead, radius_a + radius_b);
        let parting = velocity.dot(normal);
        let (gap, radius) = (gap - parting * ahead, radius_a.at_most(radius_b));
        let bias = law::speculative_bias(gap, radius, 1.0 / h);

        let (old, turn) =
            (Vector::load(simd, &self.normal), normal - Vector::load(simd, &self.normal));
        if (turn.dot(turn) * load).simd_gt(zero).any_true() {
            let (friction, shares) = (Vector::load(simd, &self.friction), shares(&linear));
            bodies.apply_linear(linear, shares, turn * load);
            let twist = law::twist(friction, normal) - law::twist(friction, old);
            bodies.turn(bodies.angular(simd), shares, twist, zero);
        }
        let used = (1..LANES).take_while(|&lane| !self.is_padding(lane)).count() + 1;
        let per_radius = used_lanes(simd, used) / radius;
        self.normal = normal.rows();
        self.per_radius = per_radius.into();

        let [(velocity_a, inverse_a), (velocity_b, inverse_b)] = linear;
        if let Some(strength) = strength {
            let driver = Vector::if_below(zero, inverse_a, velocity_b, velocity_a);
            let inverse_mass =
                zero.if_below(inverse_a.at_most(inverse_b), zero, inverse_a + inverse_b);
            let speed = driver.dot(driver).root();
            let own = Strength::new(
                gap.at_least(gap + parting * h),
                radius,
                speed,
                inverse_mass,
                1.0 / h,
            );
            *strength = own.rows();
        }
        self.speculative_bias = bias.into();
        let work =
            zero.if_below(per_radius, load * (parting + bias) / (inverse_a + inverse_b), zero);
        let depth = -gap.at_least(gap + parting * h)
            - law::slop(radius, load * inverse_a.at_most(inverse_b));
        Norms::new(work, load, depth * per_radius)
    }

    /// The normal and the gap, once the second sphere has moved by `shift` from the first.
    #[inline(always)]
    fn gap<S: Simd>(&self, shift: Vector<Wide<S>>, radii: Wide<S>) -> (Vector<Wide<S>>, Wide<S>) {
        let start = Vector::load(radii.simd, &self.offset);
        let (normal, distance) = direction(start + shift, radii * tolerance::COINCIDENT);
        let excess = shift.dot(start + start + shift) + Wide::simd_from(radii.simd, self.excess);
        (normal, excess / (distance + radii))
    }

    #[inline(always)]
    pub(super) fn leap<S: Simd>(&mut self, leap: Leap, previous: &mut Previous, factor: Wide<S>) {
        let (normal, friction) = previous.split_at_mut(1);
        leap.rows(std::slice::from_mut(&mut self.normal_impulse), normal, factor);
        leap.rows(&mut self.friction, friction, factor);
    }

    /// One Gauss-Seidel update, with no impulse above `limit`.
    #[inline(always)]
    pub(super) fn solve<S: Simd>(
        &mut self,
        window: &mut [SolverBody],
        limit: Wide<S>,
    ) -> Norms<Wide<S>> {
        let (simd, mut bodies) = (limit.simd, BodyLanes { window, slots: self.slots });
        let (linear, angular) = (bodies.linear(simd), bodies.angular(simd));
        let normal = Vector::load(simd, &self.normal);
        let before = Impulse {
            normal: self.normal_impulse.simd_into(simd),
            friction: Vector::load(simd, &self.friction),
        };
        let after = law::solve(
            before,
            normal,
            [self.speculative_bias.simd_into(simd), limit, self.coefficient.simd_into(simd)],
            linear[1].0 - linear[0].0,
            angular[0].0 + angular[1].0,
        );

        let (change, shares) = (after.since(before), shares(&linear));
        bodies.apply_linear(linear, shares, normal * change.normal + change.friction);
        let pressure = before.normal.magnitude() + after.normal;
        bodies.turn(angular, shares, law::twist(change.friction, normal), pressure);
        self.normal_impulse = after.normal.into();
        self.friction = after.friction.rows();
        let mass = limit.constant(1.0) / (linear[0].1 + linear[1].1);
        Norms::of_change(law::square(change), mass, self.per_radius.simd_into(simd))
    }

    /// Replaces the biases by how far each pair may close from where it now is.
    #[inline(always)]
    pub(super) fn measure_room<S: Simd>(&mut self, simd: S, window: &mut [SolverBody]) {
        let [(place_a, radius_a), (place_b, radius_b)] =
            BodyLanes { window, slots: self.slots }.places(simd);
        let (_, gap) = self.gap(place_b - place_a, radius_a + radius_b);
        self.speculative_bias =
            (-law::separation(gap, radius_a.at_most(radius_b), simd_zero(simd))).into();
    }

    /// Moves the spheres that overlap apart, unless their impulse is above `crushed`. Returns the
    /// overlaps that it found, over the smaller radius.
    #[inline(always)]
    pub(super) fn separate<S: Simd>(&self, window: &mut [SolverBody], crushed: Wide<S>) -> Wide<S> {
        let (simd, mut bodies) = (crushed.simd, BodyLanes { window, slots: self.slots });
        let ([(place_a, radius_a), (place_b, radius_b)], zero) =
            (bodies.places(simd), simd_zero(simd));
        let (normal, gap) = self.gap(place_b - place_a, radius_a + radius_b);
        let load = Wide::simd_from(simd, self.normal_impulse);
        let gap = crushed.if_below(load, zero, gap);
        // A body that does not give way has a strength, which is finite once the overlap matters.
        let between = crushed.if_below(crushed.constant(f32::INFINITY), zero, load);
        let push = law::separation(gap, radius_a.at_most(radius_b), between).at_least(zero);
        if push.simd_gt(zero).any_true() {
            let [share_a, share_b] = shares(&bodies.linear(simd));
            let [a, b] = [place_a - normal * (push * share_a), place_b + normal * (push * share_b)];
            scatter(a, radius_a, |lane, quad| bodies.at(0, lane).place = quad);
            scatter(b, radius_b, |lane, quad| bodies.at(1, lane).place = quad);
            SolverBody::hold(
                window,
                &self.slots,
                (push.simd_gt(zero) & load.simd_le(zero)).to_bitmask(),
            );
        }
        -gap * Wide::simd_from(simd, self.per_radius)
    }

    /// Follows [`Self::solve`], or with a `warm_scale` follows [`Self::warm_start`].
    #[inline(always)]
    pub(super) fn roll<S: Simd>(
        &self,
        simd: S,
        window: &mut [SolverBody],
        rolls: &mut Rolls,
        warm_scale: Option<f32>,
    ) {
        let mut bodies = BodyLanes { window, slots: self.slots };
        let [(_, radius_a), (_, radius_b)] = bodies.places(simd);
        let ([share_a, share_b], angular) = (shares(&bodies.linear(simd)), bodies.angular(simd));
        // The reduced radius over each body's own.
        let (part_a, part_b) = (radius_b / (radius_a + radius_b), radius_a / (radius_a + radius_b));
        let gains =
            [share_a * part_a * SPIN_RESPONSE as f32, share_b * part_b * SPIN_RESPONSE as f32];
        let mut change = Vector::load(simd, &rolls.impulse);
        if let Some(scale) = warm_scale {
            change = carried(&rolls.impulse, self.normal_impulse.simd_into(simd), scale);
            rolls.impulse = change.rows();
        } else {
            let after = law::resist_rolling(
                change,
                Vector::load(simd, &self.normal),
                angular[1].0 * part_b - angular[0].0 * part_a,
                gains[0] * part_a + gains[1] * part_b,
                Wide::simd_from(simd, rolls.coefficient)
                    * Wide::simd_from(simd, self.normal_impulse),
            );
            (change, rolls.impulse) = (after - change, after.rows());
        }
        bodies.turn(angular, [-gains[0], gains[1]], change, simd_zero(simd));
    }
}

/// The bodies of a batch. With a copy of the slots, the compiler checks each only once.
struct BodyLanes<'a> {
    window: &'a mut [SolverBody],
    slots: [[u32; LANES]; 2],
}

impl BodyLanes<'_> {
    #[inline(always)]
    fn linear<S: Simd>(&self, simd: S) -> Both<S> {
        self.read(simd, |solver_body| solver_body.linear)
    }

    #[inline(always)]
    fn angular<S: Simd>(&self, simd: S) -> Both<S> {
        self.read(simd, |solver_body| solver_body.angular)
    }

    #[inline(always)]
    fn places<S: Simd>(&self, simd: S) -> Both<S> {
        self.read(simd, |solver_body| solver_body.place)
    }

    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, field: impl Fn(&SolverBody) -> Quad) -> Both<S> {
        [
            gather(simd, |lane| field(&self.window[self.slots[0][lane] as usize])),
            gather(simd, |lane| field(&self.window[self.slots[1][lane] as usize])),
        ]
    }

    #[inline(always)]
    fn at(&mut self, side: usize, lane: usize) -> &mut SolverBody {
        &mut self.window[self.slots[side][lane] as usize]
    }

    #[inline(always)]
    fn apply_linear<S: Simd>(
        &mut self,
        [a, b]: Both<S>,
        shares: [Wide<S>; 2],
        impulse: Vector<Wide<S>>,
    ) {
        scatter(a.0 - impulse * shares[0], a.1, |lane, quad| self.at(0, lane).linear = quad);
        scatter(b.0 + impulse * shares[1], b.1, |lane, quad| self.at(1, lane).linear = quad);
    }

    #[inline(always)]
    fn turn<S: Simd>(
        &mut self,
        [a, b]: Both<S>,
        shares: [Wide<S>; 2],
        twist: Vector<Wide<S>>,
        impulse: Wide<S>,
    ) {
        scatter(a.0 + twist * shares[0], a.1 + impulse, |lane, quad| {
            self.at(0, lane).angular = quad
        });
        scatter(b.0 + twist * shares[1], b.1 + impulse, |lane, quad| {
            self.at(1, lane).angular = quad
        });
    }
}

/// What goes on into a new collision step of an impulse across the normal. It is the same to the last bit whether
/// the impulse has stayed in its lane, or has been filed and found again.
#[inline(always)]
fn carried<S: Simd>(impulse: &[Row; 3], normal_impulse: Wide<S>, scale: f32) -> Vector<Wide<S>> {
    let (simd, zero) = (normal_impulse.simd, simd_zero(normal_impulse.simd));
    let scaled = Vector::load(simd, impulse) * Wide::splat(simd, scale);
    Vector::if_below(zero, normal_impulse, scaled, Vector([zero; 3]))
}

/// One quad of each body of each pair.
type Both<S> = [(Vector<Wide<S>>, Wide<S>); 2];

#[inline(always)]
fn simd_zero<S: Simd>(simd: S) -> Wide<S> {
    Wide::splat(simd, 0.0)
}

/// Each body's part in a change of relative velocity.
#[inline(always)]
fn shares<S: Simd>([(_, a), (_, b)]: &Both<S>) -> [Wide<S>; 2] {
    let reduced_mass = a.constant(1.0) / (*a + *b);
    [*a * reduced_mass, *b * reduced_mass]
}

/// The direction and length of `offset`. One no longer than `least` gets the fixed normal.
#[inline(always)]
fn direction<S: Simd>(offset: Vector<Wide<S>>, least: Wide<S>) -> (Vector<Wide<S>>, Wide<S>) {
    let length = offset.dot(offset).root();
    let [x, y, z] = (offset * (length.constant(1.0) / length)).0;
    let fixed = COINCIDENT_NORMAL.as_vec3();
    let normal = Vector([
        least.if_below(length, x, length.constant(fixed.x)),
        least.if_below(length, y, length.constant(fixed.y)),
        least.if_below(length, z, length.constant(fixed.z)),
    ]);
    (normal, length)
}
