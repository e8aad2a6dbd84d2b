//! Eight sphere contacts that share no moving body, and the passes over them.

use glam::Vec3;
use phys_core::{laws::COINCIDENT_NORMAL, tolerance};
use phys_lanes::{LANES, Quad, Real, Simd, Vector, f32x8, gather, prelude::*, scatter};

use super::{
    Pair,
    law::{self, Load},
};
use crate::{body::SPIN_RESPONSE, crowd::Proxy, timing::Softness};

type Row = [f32; LANES];
type Wide<S> = f32x8<S>;

/// What the narrow phase knows about a pair.
pub(super) struct Contact {
    /// Slots within the tile's window.
    pub(super) pair: Pair,
    /// From the first centre to the second, at the start of the leg.
    pub(super) offset: Vec3,
    /// The offset squared minus the sum of radii squared. Worked out in `f64`, it keeps the gap
    /// accurate when a grain rests on a planet.
    pub(super) excess: f32,
    pub(super) friction: f32,
}

#[derive(Clone, Debug, Default)]
#[repr(align(32))]
pub(super) struct Batch {
    slots: [[u32; LANES]; 2],
    offset: [Row; 3],
    excess: Row,
    coefficient: Row,
    normal: [Row; 3],
    allowance: Row,
    pressing: Row,
    friction: [Row; 3],
}

/// A batch's resistance to rolling. It is kept apart, since most scenes have none.
#[derive(Clone, Debug, Default)]
pub(super) struct Rolls {
    coefficient: Row,
    load: [Row; 3],
}

impl Rolls {
    pub(super) fn set(&mut self, lane: usize, coefficient: f32, load: Vector<f32>) {
        self.coefficient[lane] = coefficient;
        [self.load[0][lane], self.load[1][lane], self.load[2][lane]] = load.0;
    }

    /// On the second body.
    pub(super) fn load(&self, lane: usize) -> Vector<f32> {
        Vector(self.load.each_ref().map(|row| row[lane]))
    }

    /// As [`Batch::pad`].
    pub(super) fn pad(&mut self, used: usize) {
        (used..LANES).for_each(|lane| self.set(lane, self.coefficient[0], self.load(0)));
    }
}

impl Batch {
    #[inline]
    pub(super) fn set(&mut self, lane: usize, contact: &Contact) {
        [self.slots[0][lane], self.slots[1][lane]] = contact.pair;
        for axis in 0..3 {
            self.offset[axis][lane] = contact.offset[axis];
        }
        self.excess[lane] = contact.excess;
        self.coefficient[lane] = contact.friction;
    }

    #[inline]
    pub(super) fn set_load(&mut self, lane: usize, load: Load<f32>) {
        self.pressing[lane] = load.normal;
        for axis in 0..3 {
            self.friction[axis][lane] = load.friction.0[axis];
        }
    }

    /// Fills the lanes after `used` with copies of the first. A copy stores what its original
    /// stores, so the passes need no mask.
    pub(super) fn pad(&mut self, used: usize) {
        for row in &mut self.slots {
            let first = row[0];
            row[used..].fill(first);
        }
        let rows = [&mut self.excess, &mut self.coefficient, &mut self.pressing];
        for row in self.offset.iter_mut().chain(&mut self.friction).chain(rows) {
            let first = row[0];
            row[used..].fill(first);
        }
    }

    #[inline]
    pub(super) fn pair(&self, lane: usize) -> Pair {
        [self.slots[0][lane], self.slots[1][lane]]
    }

    #[inline]
    pub(super) fn load(&self, lane: usize) -> Load<f32> {
        Load {
            normal: self.pressing[lane],
            friction: Vector(self.friction.each_ref().map(|row| row[lane])),
        }
    }

    /// Whether a lane bears a load and is not padding.
    #[inline]
    pub(super) fn is_loaded(&self, lane: usize) -> bool {
        (self.pressing[lane] > 0.0) & ((lane == 0) | (self.pair(lane) != self.pair(0)))
    }

    pub(super) fn normal(&self, lane: usize) -> Vec3 {
        Vec3::from(self.normal.each_ref().map(|row| row[lane]))
    }

    /// Applies the remembered loads.
    #[inline(always)]
    pub(super) fn warm_start<S: Simd>(&mut self, simd: S, window: &mut [Proxy]) {
        let linear = self.read(simd, window, |proxy| proxy.linear);
        let angular = self.read(simd, window, |proxy| proxy.angular);
        let (normal, _) = direction(Vector::load(simd, &self.offset), simd_zero(simd));
        let (friction, shares) = (Vector::load(simd, &self.friction), shares(&linear));
        self.normal = normal.rows();
        self.shove(window, linear, shares, normal * self.pressing.simd_into(simd) + friction);
        self.turn(window, angular, shares, law::twist(friction, normal), simd_zero(simd));
    }

    /// The soft pass. It takes each normal where the substep would end, so spheres that only
    /// brush past each other feel nothing.
    #[inline(always)]
    pub(super) fn push<S: Simd>(&mut self, simd: S, window: &mut [Proxy], softness: Softness) {
        let linear = self.read(simd, window, |proxy| proxy.linear);
        let [(place_a, radius_a), (place_b, radius_b)] =
            self.read(simd, window, |proxy| proxy.place);
        let (h, radii) = (Wide::splat(simd, softness.h), radius_a + radius_b);
        let velocity = linear[1].0 - linear[0].0;

        let (start, shift) = (Vector::load(simd, &self.offset), place_b - place_a + velocity * h);
        let end = start + shift;
        let (normal, distance) = direction(end, radii * tolerance::COINCIDENT);
        let end_gap =
            (shift.dot(start + end) + Wide::simd_from(simd, self.excess)) / (distance + radii);
        let parting = velocity.dot(normal);
        let gap = end_gap - parting * h;

        let before = self.pressing.simd_into(simd);
        let after = law::push(before, gap, parting, radius_a.at_most(radius_b), softness);
        self.shove(
            window,
            linear,
            shares(&linear),
            normal * after - Vector::load(simd, &self.normal) * before,
        );
        self.normal = normal.rows();
        self.pressing = after.into();
        self.allowance = law::allowance(gap, softness).into();
    }

    /// The rigid pass, with friction.
    #[inline(always)]
    pub(super) fn relax<S: Simd>(&mut self, simd: S, window: &mut [Proxy]) {
        let linear = self.read(simd, window, |proxy| proxy.linear);
        let angular = self.read(simd, window, |proxy| proxy.angular);
        let normal = Vector::load(simd, &self.normal);
        let before = Load {
            normal: self.pressing.simd_into(simd),
            friction: Vector::load(simd, &self.friction),
        };
        let (allowance, coefficient) =
            (self.allowance.simd_into(simd), self.coefficient.simd_into(simd));
        let after = law::relax(
            before,
            normal,
            allowance,
            coefficient,
            linear[1].0 - linear[0].0,
            angular[0].0 + angular[1].0,
        );

        let (friction, shares) = (after.friction - before.friction, shares(&linear));
        self.shove(window, linear, shares, normal * (after.normal - before.normal) + friction);
        self.turn(
            window,
            angular,
            shares,
            law::twist(friction, normal),
            before.normal + after.normal,
        );
        self.pressing = after.normal.into();
        self.friction = after.friction.rows();
    }

    /// Follows [`Self::relax`], or with `is_warm_start` applies the remembered loads.
    #[inline(always)]
    pub(super) fn roll<S: Simd>(
        &self,
        simd: S,
        window: &mut [Proxy],
        rolls: &mut Rolls,
        is_warm_start: bool,
    ) {
        let [(_, radius_a), (_, radius_b)] = self.read(simd, window, |proxy| proxy.place);
        let [share_a, share_b] = shares(&self.read(simd, window, |proxy| proxy.linear));
        let angular = self.read(simd, window, |proxy| proxy.angular);
        // The reduced radius over each body's own.
        let (part_a, part_b) = (radius_b / (radius_a + radius_b), radius_a / (radius_a + radius_b));
        let gains =
            [share_a * part_a * SPIN_RESPONSE as f32, share_b * part_b * SPIN_RESPONSE as f32];
        let mut change = Vector::load(simd, &rolls.load);
        if !is_warm_start {
            let after = law::resist_rolling(
                change,
                Vector::load(simd, &self.normal),
                angular[1].0 * part_b - angular[0].0 * part_a,
                gains[0] * part_a + gains[1] * part_b,
                Wide::simd_from(simd, rolls.coefficient) * Wide::simd_from(simd, self.pressing),
            );
            (change, rolls.load) = (after - change, after.rows());
        }
        self.turn(window, angular, [-gains[0], gains[1]], change, simd_zero(simd));
    }

    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, window: &[Proxy], field: impl Fn(&Proxy) -> Quad) -> Both<S> {
        [
            gather(simd, |lane| field(&window[self.slots[0][lane] as usize])),
            gather(simd, |lane| field(&window[self.slots[1][lane] as usize])),
        ]
    }

    #[inline(always)]
    fn shove<S: Simd>(
        &self,
        window: &mut [Proxy],
        [a, b]: Both<S>,
        shares: [Wide<S>; 2],
        load: Vector<Wide<S>>,
    ) {
        scatter(a.0 - load * shares[0], a.1, |lane, quad| {
            window[self.slots[0][lane] as usize].linear = quad
        });
        scatter(b.0 + load * shares[1], b.1, |lane, quad| {
            window[self.slots[1][lane] as usize].linear = quad
        });
    }

    #[inline(always)]
    fn turn<S: Simd>(
        &self,
        window: &mut [Proxy],
        [a, b]: Both<S>,
        shares: [Wide<S>; 2],
        twist: Vector<Wide<S>>,
        load: Wide<S>,
    ) {
        scatter(a.0 + twist * shares[0], a.1 + load, |lane, quad| {
            window[self.slots[0][lane] as usize].angular = quad
        });
        scatter(b.0 + twist * shares[1], b.1 + load, |lane, quad| {
            window[self.slots[1][lane] as usize].angular = quad
        });
    }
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
