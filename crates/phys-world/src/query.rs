//! Ray casts, sphere casts, overlap tests and times of impact in a world.

use std::collections::HashMap;

use glam::{DQuat, DVec3};
use hecs::{Entity, World};
use phys_collide::{
    Ball, Cast, Collider, ColliderTree, Contact, Encounter, Flight, Geometry, Grid, PlacedSolid,
};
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
    /// Which plane or triangle of its [`Surface`](crate::Surface), or which of its parts; otherwise 0.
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

/// A body that a shape overlaps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overlap {
    /// The body's entity.
    pub entity: Entity,
    /// Its id.
    pub id: BodyId,
    /// How deep the shape is in it. For compounds and meshes, that is of the two parts that overlap most.
    pub depth: f64,
    /// The point on the body there.
    pub point: DVec3,
    /// The unit vector along which the shape would get out.
    pub normal: DVec3,
}

#[derive(Debug)]
struct Entry {
    entity: Entity,
    id: BodyId,
    collider: Collider,
    /// Its free motion under gravity, and where its shape lies in the frame of that.
    flight: Flight,
    pose: (DVec3, DQuat),
    filter: Filter,
}

impl Entry {
    fn hit(&self, cast: &Cast) -> Option<Hit> {
        let phys_collide::Hit { part, distance, point, normal, .. } = self.collider.hit(cast)?;
        Some(Hit { entity: self.entity, id: self.id, part, distance, point, normal })
    }

    fn overlap(&self, shape: &PlacedSolid) -> Option<Overlap> {
        let Collider { geometry, position, orientation, .. } = &self.collider;
        let mut deepest =
            geometry.solid().and_then(|own| shape.nearest(&own.at(*position, *orientation), 0.0));
        self.collider.for_each_touching(&shape.bounds(), |part| {
            let range = deepest.map_or(0.0, |contact| contact.gap);
            let piece = geometry.piece(part).map(|piece| piece.at(*position, *orientation));
            deepest = piece.and_then(|piece| shape.nearest_piece(&piece, range)).or(deepest);
        });
        let Contact { point, normal, gap, .. } = deepest?;
        Some(Overlap { entity: self.entity, id: self.id, depth: -gap, point, normal })
    }
}

/// A body's shape, standing still.
fn collider_at(shape: &Shape, position: DVec3, orientation: DQuat) -> Option<Collider> {
    let geometry = match shape.solid_shape() {
        Some(solid) => Geometry::Solid(solid.into_owned()),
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
                let pose = row.solid().map(|solid| solid.shape_pose()).unwrap_or_default();
                let collider = collider_at(row.shape, row.position, row.unit_orientation())?;
                Some(Entry { entity, id, collider, flight, pose, filter: row.filter })
            });
        Ok(Queries::new(entries.collect()))
    }
}

impl Queries {
    fn new(entries: Vec<Entry>) -> Self {
        let balls: Vec<_> = entries
            .iter()
            .map_while(|Entry { collider, .. }| {
                Some(
                    collider.geometry.solid()?.at(collider.position, collider.orientation).bounds(),
                )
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

    /// The bodies that `shape` would touch or overlap, with its origin at `position` and turned by
    /// `orientation`, in order of id. Layers are ignored.
    pub fn overlaps(
        &self,
        shape: &Shape,
        position: DVec3,
        orientation: DQuat,
    ) -> Result<Vec<Overlap>, InvalidValue> {
        let surface = format_args!("a plane, a container or a mesh");
        let shape =
            shape.solid_shape().ok_or_else(|| InvalidValue::new("shape", "solid", surface))?;
        let turn = glam::DVec4::from(orientation).try_normalize().map(DQuat::from_vec4);
        let turn = turn.ok_or_else(|| {
            InvalidValue::new("orientation", "a unit quaternion", orientation.to_array())
        })?;
        let (placed, mut found) =
            (shape.at(check::bounded("position", position)?, turn), Vec::new());
        let (bodies, walls) = self.entries.split_at(self.grid.order().len());
        self.grid
            .for_each_near(&placed.bounds(), |body| found.extend(bodies[body].overlap(&placed)));
        self.walls.for_each_near(&placed.bounds(), |wall| {
            found.extend(walls[wall as usize].overlap(&placed))
        });
        found.sort_unstable_by_key(|overlap| overlap.id);
        Ok(found)
    }

    /// When two bodies will first touch while closing, within `duration`, if each keeps to its free
    /// path under gravity. At most one may be a plane or a mesh. Layers are ignored.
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
        let (other, body, sign) = if second.collider.geometry.solid().is_none() {
            (second, first, -1.0)
        } else {
            (first, second, 1.0)
        };
        let shape = body.collider.geometry.solid().filter(|_| a != b);
        let shape = shape.ok_or_else(|| {
            InvalidValue::new("b", "another body than a, and one of them no plane or mesh", b)
        })?;

        let mut encounter = Encounter::default();
        match other.collider.geometry.solid() {
            Some(solid) => encounter.add_solid(other.flight, solid, other.pose.0, other.pose.1),
            None => encounter.add(other.flight, (0..).map_while(|part| other.collider.piece(part))),
        }
        encounter.set_shape_pose(body.pose.0, body.pose.1);
        Ok(encounter.time_of_impact(shape, &body.flight, duration).and_then(|time| {
            let nearest = encounter.contacts().iter().min_by(|a, b| a.gap.total_cmp(&b.gap))?;
            Some(Meeting { time, point: nearest.point, normal: nearest.normal * sign })
        }))
    }
}
