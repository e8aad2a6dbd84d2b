//! Takes the meshes that have a point cache through a step.
//!
//! Deformables meet the sweep itself. For the rigid solver each triangle in reach becomes a *facet*:
//! an obstacle of its own, with the rigid motion that best fits its corners.

use glam::DVec3;
use hecs::{Entity, World};
use phys_collide::{MeshSweep, PointCache, Surface, Triangle};
use phys_contact::{Filter, Obstacle};
use phys_core::InvalidValue;

use super::reach::Reach;
use crate::{
    BodyId, Motion, Physics, Shape, StepError,
    sync::{Facet, Row, Tables},
};

/// A facet turns at most so many radians in a step. A sliver's corners may ask for any spin.
const MOST_TURN: f64 = 0.5;

/// A mesh with a point cache, in the step under way.
pub(crate) struct Deforming {
    pub(crate) entity: Entity,
    pub(crate) sweep: MeshSweep,
    /// Its pose, if no vertex moves in this step.
    still: Option<Surface>,
    /// The travel that each body is allowed, beyond what is foreseen.
    extra: f64,
    /// The mesh as one obstacle, if some of its triangles may have no facet.
    partial: Option<Obstacle>,
    dt: f64,
}

impl Deforming {
    /// Each such mesh, for a step of `dt` from `start`.
    pub(super) fn all(world: &World, start: f64, dt: f64) -> Result<Vec<Self>, StepError> {
        let mut query = world.query::<(&BodyId, Entity, &Shape, &PointCache)>();
        let mut found: Vec<_> = query.iter().collect();
        found.sort_unstable_by_key(|body| *body.0);
        let each = found.into_iter().map(|(&id, entity, shape, cache)| {
            if shape.surface().and_then(Surface::mesh).is_none() {
                let allowed = "a mesh for a body with a point cache";
                let reason = InvalidValue::new("shape", allowed, "another");
                return Err(StepError::InvalidBody { id, reason });
            }
            let sweep = cache.sweep(start, dt);
            let still = (sweep.top_speed() == 0.0).then(|| cache.surface_at(start));
            Ok(Self { entity, sweep, still, extra: 0.0, partial: None, dt })
        });
        each.collect()
    }

    /// Gives each the shape that it has at `time`.
    pub(super) fn arrive(world: &World, time: f64) {
        for (shape, cache) in world.query::<(&mut Shape, &PointCache)>().with::<&BodyId>().iter() {
            *shape = Shape::cached(cache, time);
        }
    }

    /// The triangle `part` of `whole`, with its origin at its centroid.
    fn facet(&self, whole: &Obstacle, part: usize) -> Obstacle {
        let triangle = self.sweep.triangle(part, 0.0);
        let centroid = triangle.corners().into_iter().sum::<DVec3>() / 3.0;
        let triangle = triangle.shifted(-centroid);
        let [velocity, spin] = fit(&triangle, self.sweep.velocities(part));
        let lever = whole.orientation * centroid;
        let mut facet = whole.clone();
        facet.surface = Surface::from_mesh(triangle.into());
        facet.position += lever;
        facet.velocity += whole.spin.cross(lever) + whole.orientation * velocity;
        facet.spin += whole.orientation * spin.clamp_length_max(MOST_TURN / self.dt);
        facet
    }
}

/// The velocity and the spin of a triangle about its centroid, which is the origin.
///
/// They match the corners' `velocities` exactly along the normal, and by least squares in the plane.
fn fit(triangle: &Triangle, velocities: [DVec3; 3]) -> [DVec3; 2] {
    let (corners, normal) = (triangle.corners(), triangle.normal());
    let mean = velocities.into_iter().sum::<DVec3>() / 3.0;
    let (mut tilt, mut moment, mut inertia) = (DVec3::ZERO, 0.0, 0.0);
    for own in 0..3 {
        let velocity = velocities[own] - mean;
        // A corner that rises turns the triangle about the opposite edge.
        tilt += (corners[(own + 2) % 3] - corners[(own + 1) % 3]) * velocity.dot(normal);
        moment += corners[own].cross(velocity).dot(normal);
        inertia += corners[own].length_squared();
    }
    [mean, tilt / (2.0 * triangle.area()) + normal * (moment / inertia)]
}

impl Physics {
    /// What `pick` makes of each dynamic body that collides with `whole`, in order of id.
    fn partners<T: Send>(
        &self,
        tables: &Tables,
        whole: &Obstacle,
        pick: impl Fn(Entity, &Row) -> Option<T> + Sync,
    ) -> Vec<T> {
        self.mirror.select(tables, |member| {
            let row = tables.row(&member);
            let collides = row.motion == Motion::Dynamic && row.filter.collides(whole.filter);
            collides.then(|| pick(member.entity, &row))?
        })
    }

    /// The triangles that bodies may reach, in ascending order. `None` if that may be all.
    fn parts_in_reach(
        &self,
        tables: &Tables,
        mesh: &Deforming,
        whole: &Obstacle,
    ) -> Option<Vec<usize>> {
        // A body may come round the cell, or from another rank.
        if self.settings.periodic.repeats() || !self.comm().is_alone() || mesh.extra.is_infinite() {
            return self.partners(tables, whole, |_, _| Some(())).is_empty().then(Vec::new);
        }
        let reach = Reach::new(&mesh.sweep, whole, self.settings.gravity, mesh.dt);
        let ball = |_, body: &Row| reach.ball(body, reach.foreseen(body) + mesh.extra);
        reach.parts(&self.partners(tables, whole, ball))
    }

    /// Puts facets in the place of each deforming mesh, wherever a dynamic body could meet it.
    pub(super) fn add_facets(&mut self, tables: &Tables) {
        self.mirror.facets.clear();
        let mut deforming = std::mem::take(&mut self.deforming);
        for mesh in &mut deforming {
            let mut members = self.mirror.obstacles.iter();
            let Some(index) = members.position(|own| own.entity == mesh.entity) else { continue };
            if let Some(surface) = &mesh.still {
                self.scenery.obstacles[index].surface = surface.clone();
                continue;
            }
            let whole = self.scenery.obstacles[index].clone();
            self.scenery.obstacles[index].filter = Filter::new(0, 0);
            let parts = self.parts_in_reach(tables, mesh, &whole);
            let is_partial =
                parts.is_some() && self.comm().is_alone() && self.settings.has_contact();
            for part in parts.unwrap_or_else(|| (0..mesh.sweep.part_count()).collect()) {
                let mut facet = mesh.facet(&whole, part);
                facet.part_of = Some((index, part as u32));
                let lever = facet.position - whole.position;
                self.mirror.facets.push(Facet { obstacle: index, part, lever });
                self.scenery.obstacles.push(facet);
            }
            mesh.partial = is_partial.then_some(whole);
        }
        self.deforming = deforming;
    }

    /// The furthest that a body has gone towards a mesh, of those that went further than allowed.
    fn overshoot(&self, tables: &Tables, mesh: &Deforming) -> Option<f64> {
        let whole = mesh.partial.as_ref()?;
        let reach = Reach::new(&mesh.sweep, whole, self.settings.gravity, mesh.dt);
        let travels = self.partners(tables, whole, |entity, body| {
            let end = self.mirror.store.outcome(entity.id())?;
            // Its speed tells of a body that has gone out and bounced back.
            let travel = end.position.distance(body.centre()).max(end.velocity.length() * mesh.dt);
            let is_too_far = travel > reach.foreseen(body) + mesh.extra;
            (is_too_far && reach.ball(body, travel).is_some()).then_some(travel)
        });
        travels.into_iter().reduce(f64::max)
    }

    /// Once the bodies have moved, allows them more travel if any may have passed a triangle that
    /// had no facet. Tells whether the step must be taken again.
    pub(super) fn widen_reach(&mut self, tables: &Tables) -> bool {
        let mut is_wider = false;
        for index in 0..self.deforming.len() {
            let Some(travel) = self.overshoot(tables, &self.deforming[index]) else { continue };
            let extra = &mut self.deforming[index].extra;
            *extra = if *extra == 0.0 { 2.0 * travel } else { f64::INFINITY };
            is_wider = true;
        }
        is_wider
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rigid_motion_is_fitted_exactly() {
        let [a, b] = [DVec3::new(1.0, 0.2, 0.3), DVec3::new(-0.4, 0.9, 0.1)];
        let triangle = Triangle::new([a, b, -a - b]).unwrap();
        let (velocity, spin) = (DVec3::new(1.0, 2.0, 3.0), DVec3::new(-2.0, 0.5, 4.0));
        let found = fit(&triangle, triangle.corners().map(|corner| velocity + spin.cross(corner)));
        assert!(found[0].distance(velocity) < 1e-12 && found[1].distance(spin) < 1e-12);
    }
}
