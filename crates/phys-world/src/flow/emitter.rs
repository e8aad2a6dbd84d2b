//! Emitters: how many bodies are due, and their making.

use glam::DVec3;
use hecs::{EntityBuilder, World};
use phys_collide::Primitive;
use phys_core::{InvalidValue, check, tolerance};

use super::{Sizes, check_corners, room::Room};
use crate::{
    Active, BodyBuilder, BodyId, Crew, Motion, Physics, Random, Shape, builder::Components,
    storage::Row,
};

/// An emitter gives up for this step after so many spots in a row have had no room.
const PATIENCE: u32 = 500;

/// The fewest and the most spots that are tried at once.
const SPOTS: [u64; 2] = [256, 1 << 16];

/// 2⁶⁴ over the golden ratio. Its multiples spread evenly, so every run of bodies is a fair mixture.
const GOLDEN_STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

/// A source of bodies, for [`Physics::add_emitter`]. It never puts one where it would overlap
/// anything, and makes up for lost time once there is room.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Emitter {
    /// What each body is, but for its position.
    pub body: BodyBuilder,
    /// The lowest corner of the box in which centres appear, evenly spread.
    pub min: DVec3,
    /// Its highest corner.
    pub max: DVec3,
    /// Bodies per second. If it is infinite, all of `count` are due at once.
    pub rate: f64,
    /// How many it makes in all. The default has no end.
    pub count: Option<u64>,
    /// Replaces the body's shape by spheres of its density.
    pub sizes: Option<Sizes>,
    /// Adds to each velocity, uniformly within ± this.
    pub random_velocity: DVec3,
    /// Whether each body is turned a random way.
    pub random_rotation: bool,
    /// Chooses its random numbers.
    pub seed: u64,
    /// When it works.
    pub active: Active,
}

impl Emitter {
    /// Makes `rate` of `body` in each second, for ever.
    pub fn new(body: BodyBuilder, min: DVec3, max: DVec3, rate: f64) -> Self {
        let (count, sizes, random_velocity, random_rotation, seed, active) = Default::default();
        Self { body, min, max, rate, count, sizes, random_velocity, random_rotation, seed, active }
    }
}

/// An emitter's number, from 0 in order of creation. Each body that it makes has this component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EmitterId(pub(crate) u32);

impl EmitterId {
    /// The number.
    pub fn get(self) -> u64 {
        u64::from(self.0)
    }
}

/// What an emitter has done.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Emission {
    /// How many bodies it has made.
    pub emitted: u64,
    /// How many more were due, and have had no room.
    pub behind: u64,
    /// As in [`Emitter`].
    pub min: DVec3,
    /// As in [`Emitter`].
    pub max: DVec3,
    /// The shape of its largest bodies.
    pub shape: Primitive,
}

/// An emitter at work.
#[derive(Clone, Debug)]
pub(crate) struct Feed {
    /// A body of each size.
    pub(crate) kinds: Vec<Components>,
    /// For each, its share by count with those of the kinds before it.
    pub(crate) shares: Vec<f64>,
    pub(crate) corners: [DVec3; 2],
    pub(crate) rate: f64,
    pub(crate) count: Option<u64>,
    pub(crate) random_velocity: DVec3,
    pub(crate) random_rotation: bool,
    pub(crate) seed: u64,
    pub(crate) active: Active,
    pub(crate) emitted: u64,
}

impl Feed {
    pub(crate) fn checked(self) -> Result<Self, InvalidValue> {
        check_corners(self.corners[0], self.corners[1])?;
        if self.rate != f64::INFINITY || self.count.is_none() {
            check::positive("rate", self.rate)?;
        }
        check::non_negative("random_velocity", self.random_velocity.min_element())?;
        check::bounded("random_velocity", self.random_velocity)?;
        if self.kinds.is_empty()
            || self.kinds.len() != self.shares.len()
            || self.rows().any(|row| row.shape.primitive().is_none())
        {
            return Err(InvalidValue::new(
                "an emitter's body",
                "a sphere, a box or a capsule",
                "none of them",
            ));
        }
        Ok(self)
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.kinds.iter().map(Row::of)
    }

    /// How many should have been made by `time`.
    fn due(&self, time: f64) -> u64 {
        let elapsed = time.min(self.active.until) - self.active.from;
        let due = if elapsed > 0.0 {
            self.rate * elapsed * (1.0 + tolerance::CLOSING_NOISE)
        } else {
            0.0
        };
        (due as u64).min(self.count.unwrap_or(u64::MAX))
    }

    fn largest(&self) -> Primitive {
        let shapes = self.rows().filter_map(|row| row.shape.primitive());
        shapes.max_by(|a, b| a.outer_radius().total_cmp(&b.outer_radius())).unwrap_or_default()
    }

    /// A size is never passed over for want of room, which would favour the small ones.
    fn next_kind(&self) -> &Components {
        let draw = self.seed.wrapping_add(self.emitted.wrapping_mul(GOLDEN_STRIDE)) as f64
            / u64::MAX as f64;
        &self.kinds[self.shares.partition_point(|&share| share < draw).min(self.kinds.len() - 1)]
    }

    /// Makes up to `wanted` bodies, with ids from `first` on. Returns those that are this rank's.
    fn fill(
        &mut self,
        room: &mut Room,
        (first, wanted): (u32, u64),
        step: u64,
        crew: &Crew,
    ) -> Vec<Components> {
        let ([min, max], mut bodies, mut failures) = (self.corners, Vec::new(), 0);
        let [mut places, mut motions] =
            [0, 1].map(|stream| Random::new(step, self.seed.wrapping_add(stream)));
        let mut made = 0;
        loop {
            let tries = (2 * (wanted - u64::from(made))).clamp(SPOTS[0], SPOTS[1]);
            let spots =
                (0..tries).map(|_| min.midpoint(max) + places.vector() * (0.5 * (max - min)));
            for (spot, clearance) in room.survey(spots.collect(), crew) {
                let kind = self.next_kind();
                if room.take(
                    spot,
                    clearance,
                    Row::of(kind).shape.primitive().unwrap_or_default().outer_radius(),
                ) {
                    let mut body = kind.clone();
                    let (id, position, orientation, velocity, .., motion) = &mut body;
                    (*id, position.0, made) = (BodyId(first + made), spot, made + 1);
                    velocity.0 += motions.vector() * self.random_velocity;
                    if self.random_rotation {
                        orientation.0 = motions.orientation();
                    }
                    if *motion != Motion::Dynamic || made as usize % crew.count() == crew.rank() {
                        bodies.push(body);
                    }
                    (self.emitted, failures) = (self.emitted + 1, 0);
                } else {
                    failures += 1;
                }
                if failures == PATIENCE || u64::from(made) == wanted {
                    return bodies;
                }
            }
        }
    }
}

impl Physics {
    /// Adds an emitter, which works from now on or from the start of its interval.
    pub fn add_emitter(&mut self, emitter: Emitter) -> Result<EmitterId, InvalidValue> {
        let Emitter {
            body,
            min,
            max,
            rate,
            count,
            sizes,
            random_velocity,
            random_rotation,
            seed,
            active,
        } = emitter;
        let (mut bodies, mut shares, mut sum) = (Vec::new(), Vec::new(), 0.0);
        for &(radius, weight) in sizes.iter().flat_map(|sizes| &sizes.0) {
            bodies.push(body.clone().sized(Shape::sphere(radius)?)?);
            sum += weight;
            shares.push(sum);
        }
        if sizes.is_none() {
            (bodies, shares, sum) = (vec![body], vec![1.0], 1.0);
        }
        let kinds = (0..).zip(bodies).map(|(id, body)| body.build(BodyId(id), self.materials()));
        let feed = Feed {
            kinds: kinds.collect::<Result<_, _>>()?,
            shares: shares.into_iter().map(|share| share / sum).collect(),
            corners: [min, max],
            active: Active::new(active.from.max(self.time()), active.until)?,
            emitted: 0,
            rate,
            count,
            random_velocity,
            random_rotation,
            seed,
        };
        self.flow.feeds.push(feed.checked()?);
        Ok(EmitterId(self.flow.feeds.len() as u32 - 1))
    }

    /// What each emitter has done, in order of id.
    pub fn emitters(&self) -> impl ExactSizeIterator<Item = Emission> {
        self.flow.feeds.iter().map(|feed| Emission {
            emitted: feed.emitted,
            behind: feed.due(self.time()).saturating_sub(feed.emitted),
            min: feed.corners[0],
            max: feed.corners[1],
            shape: feed.largest(),
        })
    }

    /// The most bodies that the emitters can have made by `time`.
    #[doc(hidden)]
    pub fn most_emitted(&self, time: f64) -> u64 {
        self.flow
            .feeds
            .iter()
            .map(|feed| feed.due(time * (1.0 + tolerance::WHOLE_STEPS)))
            .fold(0, u64::saturating_add)
    }

    /// Makes the bodies that have fallen due in the last step, of `dt`. Returns how many.
    pub(crate) fn emit(&mut self, world: &mut World, dt: f64) -> usize {
        let (now, first, mut parts) = (self.time(), self.next_id, EntityBuilder::new());
        for (id, feed) in (0..).map(EmitterId).zip(&mut self.flow.feeds) {
            let wanted =
                feed.due(now).saturating_sub(feed.emitted).min((u32::MAX - self.next_id).into());
            if wanted == 0 || now - dt * (1.0 - tolerance::TOUCHING) >= feed.active.until {
                continue;
            }
            let _span = tracing::info_span!("emit").entered();
            let filter = Row::of(&feed.kinds[0]).filter;
            let mut room = Room::new(
                world,
                self.settings.periodic,
                feed.corners,
                feed.largest().outer_radius(),
                filter,
            );
            let before = feed.emitted;
            for body in
                feed.fill(&mut room, (self.next_id, wanted), self.clock.steps, &self.ranks.crew)
            {
                world.spawn(parts.add_bundle(body).add(id).build());
            }
            self.next_id += (feed.emitted - before) as u32;
        }
        if self.next_id > first {
            self.ranks.partitioned = None;
        }
        (self.next_id - first) as usize
    }
}
