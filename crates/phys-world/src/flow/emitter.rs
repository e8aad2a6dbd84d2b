//! Emitters: what they are asked for, and what they have done.

use glam::DVec3;
use hecs::{EntityBuilder, World};
use phys_collide::Primitive;
use phys_core::{InvalidValue, tolerance};

use super::{Feed, Sizes, room::Room};
use crate::{Active, BodyBuilder, BodyId, Physics, Shape, sync::Row};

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
    #[doc(hidden)]
    pub shape: Primitive,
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
                feed.fill(&mut room, (self.next_id, wanted), self.clock.steps, &self.ranks.comm)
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
