//! Finds the deformables that already pass through something.

mod crossing;
mod wireframe;

use std::{collections::BTreeMap, sync::OnceLock};

use glam::{DQuat, DVec3};
use hecs::{Entity, World};
use phys_collide::{Aabb, ColliderTree, Geometry, Mesh, Surface, SweptBounds};
use phys_springs::Deformable;
use phys_tasks::prelude::*;

use self::{crossing::Barrier, wireframe::Wireframe};
use crate::{Active, Attachment, BodyId, Filter, Orientation, Physics, Position, Shape, SoftId};

/// A point within this share of the mean edge from a triangle lies on it. It covers a file's rounding.
const SLACK: f64 = 1e-3;

/// A rope, a cloth or a jelly that passes through a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tangle {
    /// The deformable. Of two, it is the one with the lower id.
    pub deformable: Entity,
    /// The same deformable, another, or a mesh.
    pub other: Entity,
    /// How many edges of either pass through the other. Those that do so at a common end count once.
    pub crossings: usize,
    /// Where one does.
    pub place: DVec3,
}

enum Kind<'a> {
    /// With its triangles, once an edge has come near them.
    Soft(&'a Deformable, OnceLock<Option<Mesh>>),
    Rigid(&'a Mesh),
}

/// A deformable or a mesh.
struct Thing<'a> {
    entity: Entity,
    filter: Filter,
    kind: Kind<'a>,
    position: DVec3,
    orientation: DQuat,
    bounds: Aabb,
}

impl<'a> Thing<'a> {
    fn soft(entity: Entity, body: &'a Deformable, filter: Filter) -> Self {
        let (kind, bounds) = (Kind::Soft(body, OnceLock::new()), Aabb::of(body.positions()));
        Self { entity, filter, kind, position: DVec3::ZERO, orientation: DQuat::IDENTITY, bounds }
    }

    fn rigid(
        entity: Entity,
        surface: &'a Surface,
        filter: Filter,
        position: DVec3,
        orientation: DQuat,
    ) -> Option<Self> {
        let kind = Kind::Rigid(surface.mesh()?);
        let bounds = Geometry::Surface(surface.clone()).bounds_at(position, orientation);
        Some(Self { entity, filter, kind, position, orientation, bounds })
    }

    fn has_triangles(&self) -> bool {
        !matches!(self.kind, Kind::Soft(body, _) if body.triangles().is_empty())
    }

    fn mesh(&self) -> Option<&Mesh> {
        match &self.kind {
            Kind::Rigid(mesh) => Some(mesh),
            Kind::Soft(body, mesh) => {
                let build = || Mesh::new(&body.positions().collect::<Vec<_>>(), body.triangles());
                mesh.get_or_init(|| build().ok()).as_ref()
            }
        }
    }

    fn to_local(&self, point: DVec3) -> DVec3 {
        self.orientation.conjugate() * (point - self.position)
    }
}

/// The deformables and then the meshes, each in order of id.
struct Search<'a> {
    things: Vec<Thing<'a>>,
    /// The things that have triangles, and the tree of their bounds.
    surfaces: Vec<usize>,
    tree: ColliderTree,
}

impl<'a> Search<'a> {
    fn new(things: Vec<Thing<'a>>) -> Self {
        let surfaces: Vec<_> =
            (0..things.len()).filter(|&own| things[own].has_triangles()).collect();
        let bounds = |&own: &usize| SweptBounds { aabb: things[own].bounds, moves: false };
        let mut tree = ColliderTree::default();
        tree.update(surfaces.iter().map(bounds));
        Self { things, surfaces, tree }
    }

    /// Calls `found` with each surface that overlaps `bounds`, and that the deformable `own` meets.
    fn for_each_met(&self, own: usize, bounds: &Aabb, mut found: impl FnMut(usize)) {
        let Thing { kind: Kind::Soft(body, _), filter, .. } = &self.things[own] else { return };
        self.tree.for_each_overlapping(bounds, |surface| {
            let other = self.surfaces[surface as usize];
            let collides = if other == own {
                body.handling.self_collision
            } else {
                filter.collides(self.things[other].filter)
            };
            if collides && self.things[other].bounds.overlaps(bounds) {
                found(other);
            }
        });
    }

    /// Each place where an edge of `own` passes through a thing, with that thing.
    fn crossings(&self, own: usize, carrier: Option<Entity>) -> Vec<(usize, DVec3)> {
        let Thing { kind: Kind::Soft(body, _), bounds, .. } = &self.things[own] else {
            return Vec::new();
        };
        // Meshes are built here, since a build has tasks of its own that could wait on its lock.
        let mut meets_any = false;
        self.for_each_met(own, bounds, |other| meets_any |= self.things[other].mesh().is_some());
        if !meets_any {
            return Vec::new();
        }
        let wires = Wireframe::of(body);
        let slack = SLACK * wires.mean_length();
        let from_point = |point: usize| {
            let (place, mut found) = (wires.points[point], Vec::new());
            let neighbours = wires.neighbours(point);
            let around = Aabb::of(neighbours.clone().map(|end| wires.points[end]).chain([place]));
            self.for_each_met(own, &around, |other| {
                let thing = &self.things[other];
                // A garment's pins are often sunk in the mesh that carries them.
                let counts = |&end: &usize| carrier != Some(thing.entity) || !body.is_pinned(end);
                let Some(mesh) = thing.mesh().filter(|_| counts(&point)) else { return };
                let barrier = Barrier { mesh, slack, is_own: other == own };
                let local = |end: usize| thing.to_local(wires.points[end]);
                let ends = neighbours.clone().filter(counts);
                if barrier.at_point(local(point), ends.clone().map(local)) {
                    found.push((other, place));
                }
                let edges = ends.filter(|&end| end > point).map(|end| [point, end].map(local));
                let spots = edges.filter_map(|edge| barrier.along_edge(edge));
                found.extend(spots.map(|spot| (other, thing.position + thing.orientation * spot)));
            });
            found
        };
        (0..wires.points.len()).into_par_iter().flat_map_iter(from_point).collect()
    }
}

impl Physics {
    /// Each rope, cloth or jelly whose edges pass through triangles that it collides with: its own,
    /// another's or a mesh's. Touching is not passing through.
    ///
    /// An edge that ends in a pin is not tried against the mesh that the pin is attached to.
    pub fn tangles(&self, world: &World) -> Vec<Tangle> {
        let mut softs = world.query::<(&SoftId, Entity, &Deformable, Option<&Filter>)>();
        let mut softs: Vec<_> = softs.iter().collect();
        if softs.is_empty() || !self.settings.has_contact() {
            return Vec::new();
        }
        softs.sort_unstable_by_key(|soft| *soft.0);
        let mut bodies = world.query::<(
            &BodyId,
            Entity,
            &Shape,
            (&Position, &Orientation, &Filter),
            Option<&Active>,
        )>();
        let present = bodies.iter().filter(|body| body.4.is_none_or(Active::is_on));
        let meshes = present.filter_map(|(&id, entity, shape, (position, turn, &filter), _)| {
            Some((id, Thing::rigid(entity, shape.surface()?, filter, position.0, turn.0)?))
        });
        let meshes: BTreeMap<_, _> = meshes.collect();
        let things = softs.iter().map(|&(_, entity, body, filter)| {
            Thing::soft(entity, body, filter.copied().unwrap_or_default())
        });
        let search = Search::new(things.chain(meshes.into_values()).collect());

        let mut tangles = BTreeMap::new();
        for (own, soft) in softs.iter().enumerate() {
            let carrier = world.get::<&Attachment>(soft.1).ok().map(|attachment| attachment.0);
            for (other, place) in search.crossings(own, carrier) {
                let pair = [own.min(other), own.max(other)];
                let [deformable, other] = pair.map(|thing| search.things[thing].entity);
                let first = Tangle { deformable, other, crossings: 0, place };
                tangles.entry(pair).or_insert(first).crossings += 1;
            }
        }
        tangles.into_values().collect()
    }
}
