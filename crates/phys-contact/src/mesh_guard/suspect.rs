//! A body that may have crossed a triangle, and how it is put back.

use glam::DVec3;
use phys_lanes::LANES;

use super::{
    clearance,
    crossing::{Passage, Stop},
    tracks::Tracks,
};
use crate::{bodies::Block, colliders::Colliders, solver_body::SolverBody};

pub(super) struct Suspect<'a> {
    pub(super) block: &'a mut Block,
    pub(super) place: usize,
    pub(super) solver_body: &'a mut SolverBody,
    /// Those of its octet.
    pub(super) tracks: &'a mut Tracks,
    pub(super) colliders: &'a Colliders,
    pub(super) gravity: DVec3,
}

impl Suspect<'_> {
    /// Follows its free path to `end`, through a substep of `h` in which no triangle has moved
    /// further than `drift`. Returns the shift that has put it back, if it crossed one.
    #[inline(never)]
    pub(super) fn check_path(
        &mut self,
        end: DVec3,
        h: f64,
        last_impact: f64,
        drift: f64,
    ) -> Option<DVec3> {
        let mut start = self.tracks.end(self.place % LANES);
        if self.solver_body.is_constrained() {
            start += self.tracks.push(self.place % LANES).as_dvec3();
        }
        let passage = Passage { duration: h, last_impact, ..self.passage([start, end], drift)? };
        let Stop { shift, velocity_gain } = passage.stop(self.colliders)?;

        let mut body = self.block.body(self.place, self.gravity);
        body.position += shift;
        // The solver starts a resting body from where it was, and stops it with a true impulse. Any
        // other is left the speed that one substep builds, so that it comes to rest in the same way.
        if !self.solver_body.is_resting() {
            let normal = velocity_gain.normalize_or_zero();
            let built = (-body.acceleration.dot(normal) * h).max(0.0).min(velocity_gain.length());
            let gain = velocity_gain - normal * built;
            body.velocity += gain;
            let SolverBody { linear, place, .. } = self.solver_body;
            linear.set_vector(linear.vector() + gain.as_vec3());
            place.set_vector(place.vector() + (shift - velocity_gain * h).as_vec3());
        }
        self.block.set_motion(self.place, &body);
        Some(shift)
    }

    /// Follows it from there to where the solver has put it.
    #[inline(never)]
    pub(super) fn check_push(&mut self) {
        if !self.may_be_constrained() {
            return;
        }
        let lane = self.place % LANES;
        let (start, push) = (self.tracks.end(lane), self.tracks.push(lane));
        let Some(mut passage) = self.passage([start, start + push.as_dvec3()], 0.0) else { return };
        let SolverBody { linear, place, .. } = self.solver_body;
        passage.path.velocity = linear.vector().as_dvec3();
        let Some(Stop { shift, velocity_gain }) = passage.stop(self.colliders) else { return };

        self.tracks.set_push(lane, push + shift.as_vec3());
        place.set_vector(place.vector() + shift.as_vec3());
        linear.set_vector(linear.vector() + velocity_gain.as_vec3());
        // The free velocity gains as much. What differs is the warm start, which only contacts may give.
        let mut body = self.block.body(self.place, self.gravity);
        body.velocity += velocity_gain;
        self.block.set_motion(self.place, &body);
    }

    /// Whether, having just been solved, it may go where the solver has put it.
    fn may_be_constrained(&self) -> bool {
        let body = &self.solver_body;
        body.is_constrained() || body.is_held || body.angular.scalar() > 0.0
    }

    /// Measures its clearance anew. Unless that holds both `ends`, returns a passage of no duration.
    fn passage(&mut self, ends @ [start, end]: [DVec3; 2], drift: f64) -> Option<Passage> {
        let thickness = self.block.solid(self.place).shape.inner_radius();
        let mut clearance = clearance::measure(ends, thickness, self.colliders);
        clearance.radius = (clearance.radius - drift).max(0.0);
        self.tracks.set_clearance(self.place % LANES, clearance);
        if start.distance(end) < clearance.radius {
            return None;
        }
        let mut path = self.block.path(self.place, self.gravity);
        path.position = end;
        Some(Passage {
            start,
            path,
            duration: 0.0,
            last_impact: 0.0,
            thickness,
            is_resting: self.solver_body.is_resting(),
            filter: self.block.filter(self.place),
        })
    }
}
