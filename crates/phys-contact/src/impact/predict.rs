//! Whether two things will strike, and when.

use glam::DVec3;
use phys_collide::{Ball, Path, Proximity, time_of_impact};
use phys_core::tolerance;
use phys_lanes::prefetch;

use super::{Clock, Event, MAX_IMPACTS, Stage, Target};
use crate::{
    crowd::Crowd,
    obstacle::Part,
    resting::{GENTLE, Tile},
    timing::Softness,
};

/// How many pairs ahead of their use bodies are fetched.
const AHEAD: usize = 8;

/// The paths of all bodies, as they stand between rounds.
pub(super) struct Forecast<'a> {
    pub(super) crowd: &'a Crowd,
    pub(super) clocks: &'a [Clock],
    pub(super) stage: Stage<'a>,
}

/// One side of a meeting, at the moment that it happens.
#[derive(Clone, Copy, Default)]
struct Side {
    path: Path,
    /// Whether resting contacts push it.
    held: bool,
    /// Whether other spheres lean on it.
    piled: bool,
    /// Whether it gives way to nothing.
    fixed: bool,
}

impl Side {
    /// A quick upper bound.
    fn speed(&self) -> f64 {
        self.path.velocity.abs().element_sum()
    }
}

impl Forecast<'_> {
    /// The impacts among the pairs and parts that the narrow phase marked in `tile`.
    pub(super) fn watched(&self, tile: &Tile) -> Vec<Event> {
        let _span = tracing::trace_span!("predict", pairs = tile.watched.len()).entered();
        // Strays find their own.
        let stays = |slot: u32| !self.crowd.proxies[slot as usize].stray;
        let mut events = Vec::new();
        for (index, &[a, b]) in tile.watched.iter().enumerate() {
            for &slot in tile.watched.get(index + AHEAD).into_iter().flatten() {
                prefetch(&self.crowd.bodies, slot as usize);
            }
            events.extend(self.pair_from(a, b, 0.0).filter(|_| stays(a) && stays(b)));
        }
        for near in tile.near_parts().chunk_by(|a, b| a.slot == b.slot) {
            let parts = near.iter().map(|near| near.part);
            for watched in near.iter().filter(|near| near.watched && stays(near.slot)) {
                events.extend(self.part(watched.slot, watched.part, parts.clone()));
            }
        }
        events
    }

    /// What is left of a body's path, and when that starts.
    #[inline]
    pub(super) fn remainder(&self, slot: u32) -> (Path, f64) {
        let from = self.clocks[slot as usize].time;
        (self.crowd.bodies[slot as usize].path().at(from - self.stage.substep.duration), from)
    }

    #[inline]
    pub(super) fn pair(&self, first: u32, second: u32) -> Option<Event> {
        self.pair_from(
            first,
            second,
            self.clocks[first as usize].time.max(self.clocks[second as usize].time),
        )
    }

    #[inline(always)]
    fn pair_from(&self, first: u32, second: u32, from: f64) -> Option<Event> {
        let (a, b, h) = (first as usize, second as usize, self.stage.substep.duration);
        let (body_a, body_b) = (&self.crowd.bodies[a], &self.crowd.bodies[b]);
        let radii = body_a.radius + body_b.radius;
        let path = body_b.path().relative_to(&body_a.path()).at(from - h);
        let pull = path.position.dot(path.acceleration).min(0.0);
        let approach =
            (2.0 * path.position.dot(path.velocity).min(0.0) + pull * (h - from)) * (h - from);
        // Most pairs are turned away here, before any square root.
        if approach == 0.0
            || path.position.length_squared() + approach
                > radii * radii * (1.0 + tolerance::TOUCHING)
        {
            return None;
        }
        self.pair_closely(first, second, &path, from)
    }

    fn pair_closely(&self, first: u32, second: u32, path: &Path, from: f64) -> Option<Event> {
        let (a, b, h) = (first as usize, second as usize, self.stage.substep.duration);
        let (body_a, body_b) = (&self.crowd.bodies[a], &self.crowd.bodies[b]);
        let radii = body_a.radius + body_b.radius;
        let impact =
            time_of_impact(path, radii, h - from, |point| Ball::default().proximity(point))?;
        let (time, normal) = (from + impact.time, impact.proximity.normal);
        let (side_a, side_b) = (self.side(a, time)?, self.side(b, time)?);
        let closing =
            self.closing_speed(side_a, side_b, normal, radii - impact.proximity.distance)?;

        let is_gentle = (side_a.piled || side_b.piled)
            && closing * h < GENTLE * body_a.radius.min(body_b.radius);
        let is_spent = self.clocks[a].impacts + self.clocks[b].impacts > 0
            && closing < tolerance::SOLVER_NOISE * (side_a.speed() + side_b.speed());
        let left_to_rest = impact.time == 0.0
            && (is_gentle || is_spent)
            && self.stage.scenery.materials.between(body_a.material, body_b.material).restitution()
                == 0.0;
        (!left_to_rest).then_some(Event { time, slot: second, target: Target::Body(first), normal })
    }

    /// `others` are all the parts near the body, any of which may hide `part`.
    pub(super) fn part(
        &self,
        slot: u32,
        mut part: Part,
        others: impl Iterator<Item = Part> + Clone,
    ) -> Option<Event> {
        let Stage { scenery, substep, .. } = self.stage;
        let ((path, from), radius) =
            (self.remainder(slot), self.crowd.bodies[slot as usize].radius);
        let impact = time_of_impact(&path, radius, substep.duration - from, |point| {
            scenery.proximity(part, point)
        })?;
        let (time, mut proximity) = (from + impact.time, impact.proximity);
        let (wall, side) =
            (Side { fixed: true, ..Side::default() }, self.side(slot as usize, time)?);
        let is_blow = |at: Proximity| {
            self.closing_speed(wall, side, at.normal, radius - at.distance).is_some()
        };
        if !is_blow(proximity) {
            return None;
        }

        // A sphere that slides onto an inner edge meets the face that hides the edge.
        let seen = others.map(|other| (other, scenery.proximity(other, side.path.position)));
        while scenery.is_triangle(part)
            && let Some(hider) = seen.clone().find(|(other, at)| {
                *other != part && at.distance < proximity.distance && at.hides(&proximity)
            })
        {
            (part, proximity) = hider;
        }
        is_blow(proximity).then_some(Event {
            time,
            slot,
            target: Target::Part(part),
            normal: proximity.normal,
        })
    }

    /// `None` once the body has had all the impacts that a substep allows.
    #[inline]
    fn side(&self, slot: usize, time: f64) -> Option<Side> {
        let body = &self.crowd.bodies[slot];
        (self.clocks[slot].impacts < MAX_IMPACTS).then(|| Side {
            path: body.path().at(time - self.stage.substep.duration),
            held: self.crowd.proxies[slot].is_held() && body.is_dynamic(),
            piled: self.crowd.proxies[slot].is_piled() && body.is_dynamic(),
            fixed: !body.is_dynamic(),
        })
    }

    /// The closing speed along `normal`, from `a` to `b`, if it makes an impact.
    ///
    /// A resting pair also closes, by the speed that its forces build in one substep. So there
    /// is no fixed threshold: where nothing presses two bodies together, the slowest touch bounces.
    #[inline]
    fn closing_speed(&self, a: Side, b: Side, normal: DVec3, overlap: f64) -> Option<f64> {
        let h = self.stage.substep.duration;
        let (pull_a, pull_b) = (a.path.acceleration.dot(normal), b.path.acceleration.dot(normal));
        let speed = a.speed() + b.speed();
        let resting = if a.held || b.held {
            // Only then is an overlap a sign of load, and not of impacts taken out of order.
            let squeezed = a.fixed || b.fixed || (a.piled && b.piled);
            let load = if squeezed { Softness::load_at(overlap.max(0.0), h) } else { 0.0 };
            (pull_a.abs() + pull_b.abs()) * h + load + speed * tolerance::SOLVER_NOISE
        } else {
            (pull_a - pull_b).max(0.0) * h + speed * tolerance::CLOSING_NOISE
        };
        let closing = (a.path.velocity - b.path.velocity).dot(normal);
        (closing > resting).then_some(closing)
    }
}
