//! Keeps the centre of each dynamic body on its own side of every triangle.
//!
//! A triangle pushes a body towards the side that its centre is on. So once the centre is through,
//! contact finishes the job. Impacts and the solver nearly always prevent that, but a body may be
//! crushed, or run out of impacts. The guard rests on neither. In each substep it follows the centre
//! along the free path, and from there to where the solver pushed it, and puts back any that crossed.

mod clearance;
mod crossing;

use glam::{DVec3, Vec3};
use phys_lanes::LANES;
use rayon::prelude::*;
use tracing::info_span;

use self::{
    clearance::{Clearance, MeshPoses},
    crossing::{Passage, Stop},
};
use crate::{
    bodies::{BLOCK, Block, Bodies, Kind, Quantity::Position},
    colliders::Colliders,
    solver_body::SolverBody,
};

/// It does nothing in a scene with no mesh. No result depends on what it keeps between collision steps.
#[derive(Debug, Default)]
pub(crate) struct MeshGuard {
    meshes: MeshPoses,
    /// By slot.
    tracks: Vec<Track>,
    /// By block: whether any shape's centre is not its centre of mass.
    is_off_centre: Vec<bool>,
}

/// Where the centre of a body's shape was last seen.
#[derive(Clone, Copy, Debug, Default)]
struct Track {
    /// The end of its free path.
    end: DVec3,
    /// From there to where the solver put it. That holds only if it turns out to be constrained.
    push: Vec3,
    clearance: Clearance,
}

/// A dynamic body, and all that is kept of it.
struct Guarded<'a> {
    slot: u32,
    block: &'a mut Block,
    place: usize,
    solver_body: &'a mut SolverBody,
    track: &'a mut Track,
    /// Where its centre of mass started the collision step.
    origin: &'a DVec3,
    is_off_centre: bool,
}

impl MeshGuard {
    /// Notes where the bodies start a collision step.
    pub(crate) fn begin(&mut self, store: &Bodies, colliders: &Colliders) {
        if !self.meshes.take_stock(colliders) {
            self.tracks.clear();
        }
        if self.meshes.is_empty() {
            return;
        }
        let _span = info_span!("mesh guard").entered();
        self.tracks.resize(store.len, Track::default());
        self.is_off_centre.resize(store.blocks.len(), false);
        let blocks = (&store.blocks, self.tracks.par_chunks_mut(BLOCK), &mut self.is_off_centre);
        blocks.into_par_iter().for_each(|(block, tracks, is_off_centre)| {
            *is_off_centre = block.any.is(Kind::SOLID)
                && block.places().any(|place| block.solid(place).inertia.centre != DVec3::ZERO);
            for (place, track) in tracks.iter_mut().enumerate() {
                track.end = centre(block, place, *is_off_centre);
                track.push = Vec3::ZERO;
                // Only the clearances of dynamic bodies follow the meshes.
                if !block.kinds[place].is(Kind::DYNAMIC) {
                    track.clearance = Clearance::default();
                }
            }
        });
    }

    /// Follows the impacts of a substep of `h`, so that contacts are found from the right side.
    /// `last_impact` gives the time of a slot's last one, or zero.
    pub(crate) fn check_paths(
        &mut self,
        store: &mut Bodies,
        solver_bodies: &mut [SolverBody],
        colliders: &Colliders,
        h: f64,
        last_impact: &(dyn Fn(u32) -> f64 + Sync),
    ) {
        let (drift, gravity) = (self.meshes.follow(colliders, h), store.gravity);
        self.for_each(store, solver_bodies, |mut body| {
            let Track { end: mut start, push, .. } = *body.track;
            if body.solver_body.is_constrained() {
                start += push.as_dvec3();
            }
            let end = centre(body.block, body.place, body.is_off_centre);
            (body.track.end, body.track.push) = (end, Vec3::ZERO);
            body.track.clearance.shrink(drift);
            if body.track.clearance.holds([start, end]) {
                return 0.0;
            }
            let Some(mut passage) = body.passage([start, end], colliders, drift, gravity) else {
                return 0.0;
            };
            (passage.duration, passage.last_impact) = (h, last_impact(body.slot));
            passage.stop(colliders).map_or(0.0, |stop| body.end_path(&stop, h, gravity))
        });
    }

    /// Follows the solve of a substep.
    pub(crate) fn check_pushes(
        &mut self,
        store: &mut Bodies,
        solver_bodies: &mut [SolverBody],
        colliders: &Colliders,
    ) {
        let gravity = store.gravity;
        self.for_each(store, solver_bodies, |mut body| {
            if !may_be_constrained(body.solver_body) {
                return 0.0;
            }
            let pushed_to = *body.origin + body.solver_body.place.vector().as_dvec3();
            let push = pushed_to - centre(body.block, body.place, false);
            let ends = [body.track.end, body.track.end + push];
            body.track.push = push.as_vec3();
            if !body.track.clearance.holds(ends)
                && let Some(mut passage) = body.passage(ends, colliders, 0.0, gravity)
            {
                passage.path.velocity = body.solver_body.linear.vector().as_dvec3();
                passage.stop(colliders).inspect(|stop| body.end_push(stop));
            }
            0.0
        });
    }

    /// `visit` returns how far any point of the body has come, if it has moved the body.
    fn for_each(
        &mut self,
        store: &mut Bodies,
        solver_bodies: &mut [SolverBody],
        visit: impl Fn(Guarded) -> f32 + Sync,
    ) {
        if self.meshes.is_empty() {
            return;
        }
        let _span = info_span!("mesh guard").entered();
        let columns = (
            &mut store.blocks,
            solver_bodies.par_chunks_mut(BLOCK),
            self.tracks.par_chunks_mut(BLOCK),
            store.swept_bounds.par_chunks(BLOCK),
        );
        let each = columns.into_par_iter().enumerate().map(|(number, columns)| {
            let (block, solver_bodies, tracks, bounds) = columns;
            let (is_off_centre, mut furthest) = (self.is_off_centre[number], 0.0_f32);
            let rows = solver_bodies.iter_mut().zip(tracks).zip(bounds);
            for (place, ((solver_body, track), bound)) in rows.enumerate() {
                if solver_body.is_dynamic() {
                    let (slot, origin) = ((number * BLOCK + place) as u32, &bound.centre);
                    let body =
                        Guarded { slot, block, place, solver_body, track, origin, is_off_centre };
                    furthest = furthest.max(visit(body));
                }
            }
            furthest
        });
        store.furthest = store.furthest.max(each.reduce(|| 0.0, f32::max));
    }
}

/// Whether a body that has just been solved may go where the solver has put it.
#[inline(always)]
fn may_be_constrained(body: &SolverBody) -> bool {
    body.is_constrained() | body.grounded | (body.angular.scalar() > 0.0)
}

/// The centre of a body's shape, which decides the side of a triangle that it is on.
#[inline(always)]
fn centre(block: &Block, place: usize, is_off_centre: bool) -> DVec3 {
    let position = block.octets[place / LANES].get(Position, place);
    if is_off_centre { block.solid(place).placed(position).bounds().centre } else { position }
}

impl Guarded<'_> {
    /// Measures the clearance anew, and returns a passage of no duration unless that holds both `ends`.
    #[inline(never)]
    fn passage(
        &mut self,
        ends @ [start, end]: [DVec3; 2],
        colliders: &Colliders,
        drift: f32,
        gravity: DVec3,
    ) -> Option<Passage> {
        let thickness = self.block.solid(self.place).shape.inner_radius();
        self.track.clearance = Clearance::measure(ends, thickness, colliders);
        self.track.clearance.shrink(drift);
        if self.track.clearance.holds(ends) {
            return None;
        }
        let mut path = self.block.path(self.place, gravity);
        path.position = end;
        let filter = self.block.filter(self.place);
        Some(Passage { start, path, duration: 0.0, last_impact: 0.0, thickness, filter })
    }

    /// Ends the free path at `stop`. Returns how far any point of the body has come.
    #[cold]
    fn end_path(&mut self, stop: &Stop, h: f64, gravity: DVec3) -> f32 {
        let mut body = self.block.body(self.place, gravity);
        body.position += stop.shift;
        self.track.end += stop.shift;
        // The solver starts a resting body from where it was, and stops it with a true impulse. Any
        // other is left the speed that one substep builds, so that it comes to rest in the same way.
        if !self.solver_body.is_resting() {
            let normal = stop.velocity_gain.normalize_or_zero();
            let built = (-body.acceleration.dot(normal) * h).max(0.0);
            let left = normal * built.min(stop.velocity_gain.length());
            let gain = stop.velocity_gain - left;
            body.velocity += gain;
            let SolverBody { linear, place, .. } = self.solver_body;
            linear.set_vector(linear.vector() + gain.as_vec3());
            place.set_vector(place.vector() + (stop.shift - stop.velocity_gain * h).as_vec3());
        }
        self.block.set_motion(self.place, &body);
        let shift = (body.position - *self.origin).as_vec3().abs().element_sum();
        shift.max(self.block.follow_delta(self.place, *self.origin, 0.0))
    }

    /// Ends the solver's push at `stop`.
    #[cold]
    fn end_push(&mut self, stop: &Stop) {
        let SolverBody { linear, place, .. } = self.solver_body;
        place.set_vector(place.vector() + stop.shift.as_vec3());
        linear.set_vector(linear.vector() + stop.velocity_gain.as_vec3());
        self.track.push += stop.shift.as_vec3();
        // The free velocity gains as much. What differs is the warm start, which only contacts may give.
        let mut body = self.block.body(self.place, DVec3::ZERO);
        body.velocity += stop.velocity_gain;
        self.block.set_motion(self.place, &body);
    }
}
