//! Ray casts, sphere casts and times of impact in a world.

use std::collections::HashMap;

use glam::{DQuat, DVec3};
use hecs::{Entity, World};
use phys_collide::{Ball, Cast, Collider, ColliderTree, Encounter, Flight, Geometry, Grid};
use phys_core::check;

use crate::{
    BodyId, Filter, InvalidValue, Physics, Shape, StepError,
    sync::{Borrows, Tables},
};

/// A cast searches the grid in at most this many stretches.
const MAX_STRETCHES: f64 = 256.0;

/// Where a cast first meets a body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The body's entity.
    pub entity: Entity,
    /// Its id.
    pub id: BodyId,
    /// Which plane or triangle of its [`Surface`](crate::Surface); otherwise 0.
    pub part: usize,
    /// How far the cast has travelled.
    pub distance: f64,
    /// The point on the body.
    pub point: DVec3,
    /// The body's unit normal there.
    pub normal: DVec3,
}

/// When and where two bodies will first touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Meeting {
    /// Seconds from now.
    pub time: f64,
    /// The nearest point of contact.
    pub point: DVec3,
    /// The unit normal, from the first body towards the second.
    pub normal: DVec3,
}

#[derive(Debug)]
struct Entry {
    entity: Entity,
    id: BodyId,
    collider: Collider,
    /// Its free motion under gravity.
    flight: Flight,
    filter: Filter,
}

impl Entry {
    fn hit(&self, cast: &Cast) -> Option<Hit> {
        let phys_collide::Hit { part, distance, point, normal, .. } = self.collider.hit(cast)?;
        Some(Hit { entity: self.entity, id: self.id, part, distance, point, normal })
    }
}

/// A body's shape, standing still.
fn collider_at(shape: &Shape, position: DVec3, orientation: DQuat) -> Option<Collider> {
    let geometry = match shape.primitive() {
        Some(primitive) => Geometry::Primitive(primitive),
        None => Geometry::Surface(shape.surface()?.clone()),
    };
    Some(Collider { position, orientation, ..Collider::new(geometry) })
}

/// A copy of a world's shapes and motions at one moment, arranged for searching.
///
/// Make one with [`Physics::queries`], and ask it any number of questions, from any thread.
#[derive(Debug)]
pub struct Queries {
    /// Those in the grid, and then the planes and meshes.
    entries: Vec<Entry>,
    by_entity: HashMap<Entity, usize>,
    grid: Grid,
    /// The planes and meshes.
    walls: ColliderTree,
    /// The corners of the box around the grid's bodies, and the mean size of one.
    bounds: (DVec3, DVec3),
    diameter: f64,
}

impl Physics {
    /// Takes a copy of `world` to cast through. It checks the bodies as a step would.
    pub fn queries(&mut self, world: &World) -> Result<Queries, StepError> {
        let borrows = Borrows::of(world)?;
        let tables = Tables(&borrows.tables());
        self.sync_bodies(world, &tables)?;
        let walls = self.mirror.obstacles.iter().filter(|member| tables.is_on(member)).copied();
        let entries =
            self.mirror.select(&tables, Some).into_iter().chain(walls).filter_map(|ref member| {
                let (row, entity, id) = (tables.row(member), member.entity, member.id);
                let flight = row.flight(self.settings.gravity);
                let collider =
                    collider_at(row.shape, flight.path.position, flight.rotor.orientation)?;
                Some(Entry { entity, id, collider, flight, filter: row.filter })
            });
        Ok(Queries::new(entries.collect()))
    }
}

impl Queries {
    fn new(entries: Vec<Entry>) -> Self {
        let balls: Vec<_> = entries
            .iter()
            .map_while(|Entry { collider, .. }| {
                Some(Ball::new(collider.position, collider.geometry.primitive()?.outer_radius()))
            })
            .collect();
        let bounds =
            balls.iter().fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), ball| {
                (min.min(ball.centre - ball.radius), max.max(ball.centre + ball.radius))
            });
        let mut walls = ColliderTree::default();
        walls.update(entries[balls.len()..].iter().map(|entry| entry.collider.swept_bounds(0.0)));
        Self {
            walls,
            by_entity: entries
                .iter()
                .enumerate()
                .map(|(index, entry)| (entry.entity, index))
                .collect(),
            entries,
            grid: Grid::new(&balls),
            bounds,
            diameter: 2.0 * balls.iter().map(|ball| ball.radius).sum::<f64>() / balls.len() as f64,
        }
    }

    /// The first body that a ray or a sphere meets.
    pub fn cast(&self, cast: &Cast) -> Option<Hit> {
        self.cast_among(cast, |_, _| true)
    }

    /// The first of the bodies that `accepts` takes, given the entity and the layers of each.
    pub fn cast_among(&self, cast: &Cast, accepts: impl Fn(Entity, Filter) -> bool) -> Option<Hit> {
        let (in_grid, mut first) = (self.grid.order().len(), None::<Hit>);
        let try_entry = |entry: &Entry, first: &mut Option<Hit>| {
            let hit = accepts(entry.entity, entry.filter).then(|| entry.hit(cast)).flatten();
            *first = first
                .iter()
                .copied()
                .chain(hit)
                .min_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id)));
        };
        let walls = &self.entries[in_grid..];
        self.walls.for_each_along(cast, |wall| try_entry(&walls[wall as usize], &mut first));
        let Some((entry, exit)) = cast.span(self.bounds.0, self.bounds.1).filter(|_| in_grid > 0)
        else {
            return first;
        };

        let stretches = ((exit - entry) / (self.diameter + 2.0 * cast.radius()))
            .ceil()
            .clamp(1.0, MAX_STRETCHES);
        let length = (exit - entry) / stretches;
        for start in (0..stretches as u32).map(|stretch| entry + length * f64::from(stretch)) {
            if first.is_some_and(|hit| hit.distance < start) {
                break;
            }
            let around = Ball::new(cast.at(start + 0.5 * length), 0.5 * length + cast.radius());
            self.grid.for_each_near(&around, |index| try_entry(&self.entries[index], &mut first));
        }
        first
    }

    /// When two bodies will first touch while closing, within `duration`, if each keeps to its free
    /// path under gravity. At least one must be a sphere, a box or a capsule. Layers are ignored.
    pub fn time_of_impact(
        &self,
        a: Entity,
        b: Entity,
        duration: f64,
    ) -> Result<Option<Meeting>, InvalidValue> {
        check::within("duration", duration, 0.0..=*check::DURATION.end())?;
        let find = |name, entity: Entity| {
            let index = self
                .by_entity
                .get(&entity)
                .ok_or_else(|| InvalidValue::new(name, "a body of this world", entity))?;
            Ok::<_, InvalidValue>(&self.entries[*index])
        };
        let (first, second) = (find("a", a)?, find("b", b)?);
        let (other, body, sign) = if second.collider.geometry.primitive().is_none() {
            (second, first, -1.0)
        } else {
            (first, second, 1.0)
        };
        let shape = body.collider.geometry.primitive().filter(|_| a != b);
        let shape = shape.ok_or_else(|| {
            InvalidValue::new("b", "another body than a, and one of them no plane or mesh", b)
        })?;

        let mut encounter = Encounter::default();
        match other.collider.geometry.primitive() {
            Some(primitive) => encounter.add_primitive(other.flight, primitive),
            None => encounter.add(other.flight, (0..).map_while(|part| other.collider.piece(part))),
        }
        Ok(encounter.time_of_impact(shape, &body.flight, duration).and_then(|time| {
            let nearest = encounter.contacts().iter().min_by(|a, b| a.gap.total_cmp(&b.gap))?;
            Some(Meeting { time, point: nearest.point, normal: nearest.normal * sign })
        }))
    }
}
