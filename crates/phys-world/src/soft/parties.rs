//! The bodies and obstacles that deformables may touch in a step.

use std::collections::BTreeMap;

use glam::DVec3;
use hecs::Entity;
use phys_collide::{Aabb, Ball, Grid};
use phys_contact::{Filter, MaterialId};
use phys_core::{InvalidValue, groups::Groups};
use phys_springs::Collider;

use crate::{
    Motion, Physics,
    sync::{Member, Row, Tables},
};

/// A body has strayed if it goes this share of its radius further than it was heading.
const STRAY: f64 = 0.5;

/// A deformable may leave a blow this many times as fast as what struck it.
const THROW: f64 = 2.0;

/// What a collider stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Party {
    pub(super) entity: Entity,
    pub(super) material: MaterialId,
    pub(super) filter: Filter,
    pub(super) is_dynamic: bool,
}

/// Where the deformables are, and what is known of the bodies' step.
pub(super) struct Search {
    reaches: Grid,
    /// It holds them all.
    whole: Ball,
    /// In order.
    carriers: Vec<Entity>,
    /// The mean velocity of each body that an earlier try at the step has thrown.
    strays: BTreeMap<Entity, DVec3>,
    /// Whether there are several deformables, which bodies may press against each other.
    has_several: bool,
    gravity: DVec3,
    dt: f64,
}

impl Search {
    pub(super) fn new(
        reaches: &[Ball],
        mut carriers: Vec<Entity>,
        gravity: DVec3,
        dt: f64,
    ) -> Self {
        carriers.sort_unstable();
        let has_several = reaches.len() > 1;
        let bounds = Aabb::of(reaches.iter().map(|reach| reach.centre));
        let widest = reaches.iter().map(|reach| reach.radius).fold(0.0, f64::max);
        let whole = bounds.ball(widest);
        Self {
            reaches: Grid::new(reaches),
            whole,
            carriers,
            strays: BTreeMap::new(),
            has_several,
            gravity,
            dt,
        }
    }

    fn is_near(&self, ball: &Ball) -> bool {
        let mut is_near = false;
        self.reaches.for_each_near(ball, |_| is_near = true);
        is_near
    }

    /// A body, as fast as it is expected to go, and a ball that should hold it for the step.
    fn heading<'a>(&self, member: &Member, tables: &Tables<'a>) -> Option<(Row<'a>, Ball)> {
        let mut row = tables.row(member);
        row.velocity = self.strays.get(&member.entity).copied().unwrap_or(row.velocity);
        let path = row.flight(self.gravity).path;
        let travel = (path.velocity.length() + path.acceleration.length() * self.dt) * self.dt;
        let Ball { centre, radius } = row.bounds()?;
        Some((row, Ball::new(centre, radius + travel)))
    }

    /// Lists the bodies that deformables may reach, their carriers, and all obstacles.
    pub(super) fn gather(
        &self,
        physics: &Physics,
        tables: &Tables,
    ) -> Result<(Vec<Party>, Vec<Collider>), InvalidValue> {
        let bodies_within = |throw: f64| {
            physics.mirror.select(tables, |member| {
                let (row, swept) = self.heading(&member, tables)?;
                let is_wanted = self.carriers.binary_search(&member.entity).is_ok()
                    || self.is_near(&Ball::new(swept.centre, swept.radius + throw));
                let shape = is_wanted.then(|| row.shape.solid_shape())??.into_owned();
                Some((member, Collider::solid(shape, row.flight(self.gravity))))
            })
        };
        let mut found = bodies_within(0.0);
        let direct = found.len();
        let obstacles = physics.mirror.obstacles.iter().filter(|member| tables.is_on(member));
        found.extend(obstacles.filter_map(|member| {
            let row = tables.row(member);
            let collider = Collider::surface(row.shape.surface()?.clone(), row.flight(DVec3::ZERO));
            let mesh = physics.deforming.iter().find(|mesh| mesh.entity == member.entity);
            Some((*member, collider.with_sweep(mesh.map(|mesh| mesh.sweep.clone()))))
        }));
        // Any of those may throw a deformable against bodies beyond its own reach.
        let speeds = found.iter().map(|own| own.1.speed_near(&self.whole, self.dt));
        let throw = THROW * speeds.fold(0.0, f64::max) * self.dt;
        if throw > 0.0 {
            found.splice(..direct, bodies_within(throw));
        }
        let is_dynamic = |member: &Member| tables.row(member).motion == Motion::Dynamic;
        let mut clusters = (self.has_several && found.iter().any(|own| is_dynamic(&own.0)))
            .then(|| self.clusters(physics, tables));
        let each = found.into_iter().map(|(member, mut collider)| {
            let (row @ Row { mass, material, filter, .. }, is_dynamic) =
                (tables.row(&member), is_dynamic(&member));
            if let Some(solid) = row.any_solid().filter(|_| is_dynamic) {
                let axes = solid.shape_pose().1.conjugate();
                let handle = member.entity.id() as usize;
                let cluster = clusters.as_mut().map_or(handle, |all| all.leader(handle));
                collider = collider.as_body(mass, solid.centre(), axes)?.in_cluster(cluster as u32);
            }
            Ok((Party { entity: member.entity, material, filter, is_dynamic }, collider))
        });
        each.collect()
    }

    /// Joins the handles of the dynamic bodies that may push each other, by contact or through rods.
    fn clusters(&self, physics: &Physics, tables: &Tables) -> Groups {
        let bodies = physics.mirror.select(tables, |member| {
            let (row, swept) = self.heading(&member, tables)?;
            (row.motion == Motion::Dynamic).then_some((member.entity.id() as usize, swept))
        });
        let (handles, balls): (Vec<_>, Vec<_>) = bodies.into_iter().unzip();
        let (mut groups, grid) = (Groups::new(physics.mirror.entities.len()), Grid::new(&balls));
        for (&handle, ball) in handles.iter().zip(&balls) {
            grid.for_each_near(ball, |other| groups.join(handle, handles[other]));
        }
        for rod in &physics.rods.joined {
            rod.b.into_iter().for_each(|other| groups.join(rod.a as usize, other as usize));
        }
        groups
    }

    /// Once the bodies have moved, notes those that a blow has sent towards a deformable unseen.
    /// Tells whether there were any.
    pub(super) fn find_strays(&mut self, physics: &Physics, tables: &Tables) -> bool {
        let strays = physics.mirror.select(tables, |member| {
            let ((row, swept), handle) = (self.heading(&member, tables)?, member.entity.id());
            let Ball { centre, radius } = row.bounds()?;
            let shift = physics.mirror.store.outcome(handle)?.position - centre;
            let went = Ball::new(centre, radius + shift.length());
            let has_strayed = went.radius > swept.radius + STRAY * radius;
            (has_strayed && self.is_near(&went)).then_some((member.entity, shift / self.dt))
        });
        self.strays.extend(strays.iter().copied());
        !strays.is_empty()
    }
}
