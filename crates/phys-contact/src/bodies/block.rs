//! The columns of 256 bodies that lie together in space.

use glam::{DQuat, DVec3, Vec3, Vec3A};
use phys_collide::{Path, Periodic, SolidShape};
use phys_core::{
    check::{COORDINATE, is_bounded},
    rotate_each,
};
use phys_lanes::{LANES, dispatch, gather_doubles};
use serde::{Deserialize, Serialize};

use super::{
    home::Home,
    octet::{
        Octet,
        Quantity::{Position, Spin, Velocity},
        Rows, get, put,
    },
    pose_delta::PoseDelta,
};
use crate::{Body, Filter, MaterialId, Solid, SolidRef, Wrench, solid::Inertia};

/// The slots of a block. A body's slot is its block's number times this, plus its *place*.
pub(crate) const BLOCK: usize = 256;
pub(crate) const OCTETS: usize = BLOCK / LANES;

/// That of a slot whose body has been removed.
pub(super) const NO_HANDLE: u32 = u32::MAX;

/// A column that a block omits until one of its bodies needs it.
pub(crate) type Optional<T> = Option<Box<[T; BLOCK]>>;

/// What a body is, as bits. A vacant slot has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kind(u8);

impl Kind {
    pub(crate) const LIVE: Self = Self(1);
    pub(crate) const DYNAMIC: Self = Self(2);
    /// It has a collider of its own. A centred sphere needs none.
    pub(crate) const SOLID: Self = Self(4);
    /// Its filter is not the default.
    pub(crate) const FILTERED: Self = Self(8);
    /// Its orientation is followed.
    pub(crate) const ORIENTED: Self = Self(16);
    /// It has a wrench, or is asked for other forces.
    pub(crate) const PUSHED: Self = Self(32);

    /// Whether it has any bit of `other`.
    #[inline(always)]
    pub(crate) fn is(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub(crate) fn with(self, other: Self, is_so: bool) -> Self {
        Self(self.0 | (other.0 * u8::from(is_so)))
    }

    /// Whether the two would have their pairs in the same cells and kernels.
    pub(super) fn pairs_as(self, other: Self) -> bool {
        (self.0 ^ other.0) & (Self::DYNAMIC.0 | Self::SOLID.0) == 0
    }
}

/// What resting contacts push a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Resting {
    #[default]
    Free,
    /// Only what does not move, or bodies that merely touch it.
    Light,
    /// Bodies that lean on it.
    Piled,
}

/// What names a body, and what it is made of.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tag {
    pub(crate) id: u32,
    pub(crate) handle: u32,
    pub(crate) material: MaterialId,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rotation {
    pub(crate) orientation: DQuat,
    /// The sum of its turns since the start of the collision step, as a vector in radians.
    pub(crate) turn: Vec3,
    /// What a torque made it turn in this substep, less what its final spin would give.
    pub(crate) lead: Vec3,
    /// Its mean spin in this substep less its final one, as tumbling alone makes them differ. The solver
    /// has the mean of a body that rests. With the final spin, it would tilt a fast wheel a little more in
    /// each substep, and that would steer it.
    pub(crate) precession: Vec3,
}

impl Rotation {
    /// Turns each of eight at its steady spin, for `duration`.
    pub(crate) fn turn_each(all: &mut [Self; LANES], spins: &Rows, duration: f64) {
        dispatch!(phys_lanes::level(), simd => {
            let (vector, scalar) = gather_doubles(simd, #[inline(always)] |lane| all[lane].orientation.to_array());
            let [x, y, z] = vector.doubles();
            let mut rows = [x, y, z, scalar.into()];
            rotate_each(&mut rows, spins, duration);
            for (lane, own) in all.iter_mut().enumerate() {
                own.orientation = DQuat::from_xyzw(rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane]);
            }
        });
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) octets: [Octet; OCTETS],
    pub(crate) tags: [Tag; BLOCK],
    pub(crate) kinds: [Kind; BLOCK],
    pub(crate) homes: [Home; BLOCK],
    /// As it was at the end of the last collision step that was stored.
    pub(crate) resting: [Resting; BLOCK],
    /// The same for the one in hand.
    pub(crate) next_resting: [Resting; BLOCK],
    /// How many places are in use, vacant ones included.
    pub(crate) len: usize,
    /// Whether the next five are out of date.
    pub(super) is_edited: bool,
    /// Every bit that any of `kinds` has.
    pub(crate) any: Kind,
    pub(crate) is_all_dynamic: bool,
    /// The material that all its bodies have, if there is one.
    pub(crate) material: Option<MaterialId>,
    /// The same for their radius.
    pub(crate) common_radius: Option<f64>,
    /// The least thickness of its dynamic bodies.
    pub(crate) thinnest: f64,
    /// The mean from everything but contact. It is omitted while that is gravity alone.
    pub(crate) accelerations: Option<Box<[Rows; OCTETS]>>,
    pub(super) filters: Optional<Filter>,
    pub(crate) wrenches: Optional<Wrench>,
    pub(crate) rotations: Optional<Rotation>,
    pub(crate) shapes: Optional<(SolidShape, Inertia)>,
    pub(crate) deltas: Optional<PoseDelta>,
}

impl Default for Block {
    fn default() -> Self {
        Self {
            octets: [Octet::VACANT; OCTETS],
            tags: [Tag::default(); BLOCK],
            kinds: [Kind::default(); BLOCK],
            homes: [Home::default(); BLOCK],
            resting: [Resting::Free; BLOCK],
            next_resting: [Resting::Free; BLOCK],
            len: 0,
            is_edited: true,
            any: Kind::default(),
            is_all_dynamic: false,
            material: None,
            common_radius: None,
            thinnest: f64::INFINITY,
            accelerations: None,
            filters: None,
            wrenches: None,
            rotations: None,
            shapes: None,
            deltas: None,
        }
    }
}

/// The value that all of `values` have, if there is one.
pub(crate) fn common<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|value| value == *first))
}

/// The column, which is added if it was omitted.
pub(crate) fn column<T: Clone + Default>(optional: &mut Optional<T>) -> &mut [T; BLOCK] {
    optional.get_or_insert_with(|| Box::new(std::array::from_fn(|_| T::default())))
}

impl Block {
    /// The places that hold a body.
    #[inline]
    pub(crate) fn places(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len.min(BLOCK)).filter(|&place| self.kinds[place].is(Kind::LIVE))
    }

    #[inline(always)]
    pub(crate) fn radius(&self, place: usize) -> f64 {
        self.octets[place / LANES].radius[place % LANES]
    }

    /// The radius of the largest sphere inside a body.
    #[inline]
    pub(crate) fn thickness(&self, place: usize) -> f64 {
        let shapes = self.shapes.as_ref().filter(|_| self.kinds[place].is(Kind::SOLID));
        shapes.map_or_else(|| self.radius(place), |shapes| shapes[place].0.inner_radius())
    }

    #[inline(always)]
    pub(crate) fn path(&self, place: usize, gravity: DVec3) -> Path {
        let octet = &self.octets[place / LANES];
        let acceleration = match &self.accelerations {
            Some(column) => get(&column[place / LANES], place),
            None if self.kinds[place].is(Kind::DYNAMIC) => gravity,
            None => DVec3::ZERO,
        };
        Path {
            position: octet.get(Position, place),
            velocity: octet.get(Velocity, place),
            acceleration,
        }
    }

    /// A body's velocity and its spin times its radius, without what contact gives it.
    #[inline(always)]
    pub(crate) fn free_motion(&self, place: usize) -> [Vec3A; 2] {
        let octet = &self.octets[place / LANES];
        [octet.get(Velocity, place), octet.get(Spin, place) * self.radius(place)]
            .map(|own| own.as_vec3a())
    }

    /// The compiler fetches only the columns that the caller goes on to read.
    #[inline(always)]
    pub(crate) fn body(&self, place: usize, gravity: DVec3) -> Body {
        let Path { position, velocity, acceleration } = self.path(place, gravity);
        let octet = &self.octets[place / LANES];
        Body {
            position,
            velocity,
            acceleration,
            spin: octet.get(Spin, place),
            material: self.tags[place].material,
            filter: self.filter(place),
            is_solid: self.kinds[place].is(Kind::SOLID),
            radius: octet.radius[place % LANES],
            mass: octet.mass[place % LANES],
        }
    }

    #[inline(always)]
    pub(crate) fn set_motion(&mut self, place: usize, body: &Body) {
        let octet = &mut self.octets[place / LANES];
        octet.set(Position, place, body.position);
        octet.set(Velocity, place, body.velocity);
        octet.set(Spin, place, body.spin);
    }

    #[inline(always)]
    pub(crate) fn lag(&self, place: usize) -> Vec3 {
        Vec3::from(self.octets[place / LANES].lag.each_ref().map(|row| row[place % LANES]))
    }

    #[inline(always)]
    pub(crate) fn filter(&self, place: usize) -> Filter {
        self.filters.as_ref().map_or_else(Filter::default, |all| all[place])
    }

    #[inline(always)]
    pub(crate) fn wrench(&self, place: usize) -> Wrench {
        self.wrenches.as_ref().map_or_else(Wrench::default, |all| all[place])
    }

    /// `None` unless the body's orientation is followed.
    #[inline(always)]
    pub(crate) fn rotation(&self, place: usize) -> Option<&Rotation> {
        self.rotations
            .as_ref()
            .filter(|_| self.kinds[place].is(Kind::ORIENTED))
            .map(|all| &all[place])
    }

    /// The shape, inertia and orientation of any body.
    #[inline(always)]
    pub(crate) fn solid(&self, place: usize) -> SolidRef<'_> {
        let orientation = self.rotation(place).map_or(DQuat::IDENTITY, |own| own.orientation);
        match self.shapes.as_ref().filter(|_| self.kinds[place].is(Kind::SOLID)) {
            Some(shapes) => {
                Solid { shape: (&shapes[place].0).into(), inertia: shapes[place].1, orientation }
            }
            None => SolidRef::sphere(self.radius(place), orientation),
        }
    }

    /// The id and the handle of the first body whose state the next step would refuse.
    pub(crate) fn first_unbounded(&self) -> Option<(u32, u32)> {
        if dispatch!(phys_lanes::level(), _ => self.octets[..self.len.div_ceil(LANES)].iter().all(|octet| octet.is_within(COORDINATE)))
        {
            return None;
        }
        self.first_unbounded_of(self.places())
    }

    /// The same among `places`.
    pub(crate) fn first_unbounded_of(
        &self,
        places: impl Iterator<Item = usize>,
    ) -> Option<(u32, u32)> {
        let is_unbounded = |&place: &usize| {
            let Body { position, velocity, spin, .. } = self.body(place, DVec3::ZERO);
            ![position, velocity, spin].into_iter().all(is_bounded)
        };
        places
            .filter(is_unbounded)
            .map(|place| (self.tags[place].id, self.tags[place].handle))
            .min()
    }

    /// Puts each body in the cell.
    pub(crate) fn wrap(&mut self, periodic: &Periodic) {
        for place in 0..if periodic.repeats() { self.len } else { 0 } {
            let octet = &mut self.octets[place / LANES];
            octet.set(Position, place, periodic.wrap(octet.get(Position, place)));
        }
    }

    #[inline]
    pub(crate) fn start_step(&mut self) {
        self.survey();
        self.octets[..self.len.div_ceil(LANES)]
            .iter_mut()
            .for_each(|octet| octet.lag = Rows::default());
    }

    /// Brings what it knows of all its bodies up to date with any edits.
    #[inline]
    pub(crate) fn survey(&mut self) {
        if std::mem::take(&mut self.is_edited) {
            self.any = self.kinds.iter().fold(Kind::default(), |any, &kind| any.with(kind, true));
            self.is_all_dynamic =
                self.kinds.iter().all(|kind| kind.is(Kind::DYNAMIC) == kind.is(Kind::LIVE));
            self.material = common(self.places().map(|place| self.tags[place].material));
            self.common_radius = common(self.places().map(|place| self.radius(place)));
            let dynamic = self.places().filter(|&place| self.kinds[place].is(Kind::DYNAMIC));
            self.thinnest =
                dynamic.map(|place| self.thickness(place)).fold(f64::INFINITY, f64::min);
        }
    }

    /// A body at the end of a substep of `h`, where its manifolds are found. The free path of one that
    /// rests sinks into its support and away from what leans on it, so that is taken back.
    #[inline(always)]
    pub(crate) fn supported(&self, place: usize, gravity: DVec3, h: f64) -> Body {
        let body = self.body(place, gravity);
        let h = if self.resting[place] == Resting::Free { 0.0 } else { h };
        Body { position: body.position - body.acceleration * (0.5 * h * h), ..body }
    }

    /// Follows a [`supported`](Self::supported) `body` that has spun as it does now for `duration`, if
    /// the block keeps pose deltas. Returns how far any of its points has come.
    #[inline(always)]
    pub(crate) fn follow_delta(
        &mut self,
        place: usize,
        body: &Body,
        origin: DVec3,
        duration: f64,
    ) -> f32 {
        if self.deltas.is_none() {
            return 0.0;
        }
        let rotation = self.rotation(place).copied();
        let deltas = column(&mut self.deltas);
        if let Some(Rotation { orientation, turn, .. }) = rotation {
            deltas[place].orient(orientation, turn);
        }
        deltas[place].follow(body, origin, duration)
    }

    /// Copies all that outlasts a collision step.
    #[inline]
    pub(super) fn copy(&mut self, place: usize, from: &Self, old: usize) {
        let (body, kind) = (from.body(old, DVec3::ZERO), from.kinds[old]);
        self.set_motion(place, &body);
        self.octets[place / LANES].radius[place % LANES] = body.radius;
        self.octets[place / LANES].mass[place % LANES] = body.mass;
        put(&mut self.octets[place / LANES].lag, place, from.lag(old));
        self.tags[place] = from.tags[old];
        self.kinds[place] = kind;
        if let Some(rotation) = from.rotation(old) {
            column(&mut self.rotations)[place] = *rotation;
        }
        if let Some(shapes) = from.shapes.as_ref().filter(|_| kind.is(Kind::SOLID)) {
            column(&mut self.shapes)[place] = shapes[old].clone();
        }
        if kind.is(Kind::FILTERED) {
            column(&mut self.filters)[place] = body.filter;
        }
        if from.wrench(old) != Wrench::default() {
            column(&mut self.wrenches)[place] = from.wrench(old);
        }
    }

    pub(super) fn vacate(&mut self, place: usize) {
        self.set_motion(place, &Body::default());
        self.octets[place / LANES].radius[place % LANES] = f64::NAN;
        self.octets[place / LANES].mass[place % LANES] = f64::INFINITY;
        self.kinds[place] = Kind::default();
        self.shapes.iter_mut().for_each(|shapes| shapes[place].0 = SolidShape::default());
        self.tags[place].handle = NO_HANDLE;
        self.is_edited = true;
    }

    /// The pose delta of a body that started at `origin`. A solid must still be there.
    #[inline(always)]
    pub(crate) fn delta(&self, place: usize, origin: DVec3) -> PoseDelta {
        let mut delta = PoseDelta::new(&self.body(place, DVec3::ZERO), &self.solid(place), origin);
        delta.turn.set_vector(self.rotation(place).map_or(Vec3::ZERO, |rotation| rotation.turn));
        delta
    }
}
