//! Adds emitters, and makes their bodies as they fall due.

use hecs::{EntityBuilder, World};
use phys_core::{InvalidValue, tolerance};

use crate::{
    Active, BodyId, Emission, Emitter, EmitterId, Physics, Shape,
    flow::{Feed, Room},
    sync::Row,
};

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

    /// Each shape that an emitter makes, in order of id.
    pub fn emitter_shapes(&self) -> impl Iterator<Item = (EmitterId, &Shape)> {
        let feeds = (0..).map(EmitterId).zip(&self.flow.feeds);
        feeds.flat_map(|(id, feed)| feed.rows().map(move |row| (id, row.shape)))
    }

    /// The most bodies that the emitters can have made by `time`.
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
            let _span = tracing::info_span!("emit", emitter = id.get()).entered();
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
                self.mirror.introduce(world.spawn(parts.add_bundle(body).add(id).build()));
            }
            self.next_id += (feed.emitted - before) as u32;
        }
        if self.next_id > first {
            self.ranks.partitioned = None;
        }
        (self.next_id - first) as usize
    }
}
