//! When a solid will strike something, or anything will strike an obstacle that moves.

use glam::DVec3;
use phys_collide::{Encounter, Flight, Touch};
use phys_core::tolerance::{self, GENTLE};

use super::{
    clocks::MAX_IMPACTS,
    event::{Event, Target},
    predictor::Predictor,
    threshold::Side,
};
use crate::{
    Material, SolidRef,
    bodies::Pair,
    colliders::{Colliders, SubShape},
};

/// An encounter, and the part behind each of its pieces.
#[derive(Debug, Default)]
pub(super) struct ToiQuery {
    pub(super) encounter: Encounter,
    pub(super) parts: Vec<SubShape>,
}

impl ToiQuery {
    /// Fills the encounter with `parts`, as they were `before` their colliders' present.
    pub(super) fn load_parts(&mut self, colliders: &Colliders, before: f64) {
        self.encounter.clear();
        for own in self.parts.chunk_by(|a, b| a.collider == b.collider) {
            let flight = colliders.get(own[0].collider).shape.flight().at(-before);
            self.encounter.add(flight, own.iter().filter_map(|&part| colliders.piece(part)));
        }
    }

    /// Fills it with a body that follows `flight`.
    pub(super) fn load_solid(&mut self, solid: &SolidRef, flight: Flight) {
        self.encounter.clear();
        self.add_solid(solid, flight);
    }

    /// Adds one to what it has.
    pub(super) fn add_solid(&mut self, solid: &SolidRef, flight: Flight) {
        let (offset, rotation) = solid.shape_pose();
        self.encounter.add_solid(flight, &solid.shape, offset, rotation);
    }

    /// Tells it where the shape of the body that meets them lies.
    pub(super) fn follow(&mut self, solid: &SolidRef) {
        let (offset, rotation) = solid.shape_pose();
        self.encounter.set_shape_pose(offset, rotation);
    }
}

/// What decides whether a touch is an impact.
#[derive(Clone, Copy)]
struct Terms {
    sides: [Side; 2],
    thickness: f64,
    /// No slower touch is one.
    least: f64,
    /// The speed that turning alone can give a point within a substep, if the pair is in contact.
    whirl: f64,
}

impl Predictor<'_> {
    pub(super) fn solid_pair(&self, a: u32, b: u32, query: &mut ToiQuery) -> Option<Event> {
        let h = self.substep.duration;
        // The search is quickest when the smaller body is the one that is followed.
        let slots @ [first, second] =
            if self.store.radius(a) < self.store.radius(b) { [b, a] } else { [a, b] };
        let (other, body) = (&self.store.body(first), &self.store.body(second));
        let clocks = [self.clock(first), self.clock(second)];
        let from = clocks[0].time.max(clocks[1].time);
        let shift = self.image(slots, h - from);
        if self.stay_apart(slots, shift, h - from) {
            return None;
        }
        let material = self.at.materials.between(other.material, body.material);
        let sides = [self.side(slots[0], from, material)?, self.side(slots[1], from, material)?];

        let mut path = sides[1].path.relative_to(&sides[0].path);
        path.position -= shift;
        let (speed, solids) = (path.velocity.length(), slots.map(|slot| self.store.solid(slot)));
        let thickness = solids[0].shape.inner_radius().min(solids[1].shape.inner_radius());
        let spins = [other.spin.length(), body.spin.length()];
        let rims = [spins[0] * other.radius, spins[1] * body.radius];
        let least = self.piled_speed(sides, material, thickness);
        let travel = (speed + path.acceleration.length() * h) * (h - from);
        if speed + rims[0] + rims[1] <= least
            || path.position.length() - travel
                > (other.radius + body.radius) * (1.0 + tolerance::TOUCHING)
        {
            return None;
        }
        let whirl = [0, 1].map(|side| {
            if [other, body][side].is_solid {
                spins[side] * (rims[side] + 2.0 * speed)
            } else {
                0.0
            }
        });
        let spent = clocks[0].spent.max(clocks[1].spent);
        let least = least.max(chatter(spent, material) * (speed + rims[0] + rims[1]));
        let terms = Terms { sides, thickness, least, whirl: (whirl[0] + whirl[1]) * h };
        let mut flight = self.store.flight(slots[0], &solids[0]).at(from - h);
        flight.path.position += shift;
        query.load_solid(&solids[0], flight);
        let was_struck = clocks[0].impacts + clocks[1].impacts > 0;
        let time = self.first_impact(slots[1], &solids[1], from, &terms, was_struck, query)?;
        Some(Event {
            time,
            slot: second,
            target: Target::Body(first),
            normal: None,
            bounces: material.bounces(),
        })
    }

    /// What moves the first body to its image nearest the second, midway through what is `left`.
    #[inline(always)]
    fn image(&self, [a, b]: Pair, left: f64) -> DVec3 {
        let periodic = &self.store.periodic;
        if !periodic.repeats() {
            return DVec3::ZERO;
        }
        periodic.whole_periods(
            self.store.path(b).relative_to(&self.store.path(a)).at(-0.5 * left).position,
        )
    }

    /// Whether the bounding boxes of two bodies are apart for the `left` of the substep.
    #[inline(always)]
    fn stay_apart(&self, [a, b]: Pair, shift: DVec3, left: f64) -> bool {
        let [first, second] = [a, b].map(|slot| {
            self.store.delta(slot, |delta| (delta.travel.scalar(), delta.extents.wide()))
        });
        let path = self.store.path(b).relative_to(&self.store.path(a));
        let (start, end) = (path.at(-left).position - shift, path.position - shift);
        let swing = first.0 + second.0;
        let reach = (first.1 + second.1 + swing).as_dvec3() * (1.0 + tolerance::TOUCHING)
            + path.acceleration.abs() * (0.125 * left * left);
        (start.min(end).cmpgt(reach) | start.max(end).cmplt(-reach)).any()
    }

    pub(super) fn solid_on_parts(
        &self,
        slot: u32,
        parts: impl Iterator<Item = SubShape>,
        query: &mut ToiQuery,
    ) -> Option<Event> {
        let h = self.substep.duration;
        let (body, clock) = (&self.store.body(slot), self.clock(slot));
        query.parts.clear();
        query.parts.extend(parts);
        let owners = || query.parts.chunk_by(|a, b| a.collider == b.collider).map(|own| own[0]);
        let materials = owners().map(|part| self.at.material(part, body));
        let material = materials.max_by(|a, b| a.restitution().total_cmp(&b.restitution()))?;
        let (side, solid) = (self.side(slot, clock.time, material)?, self.store.solid(slot));

        let (mut speed, mut whirl): (f64, f64) = (0.0, 0.0);
        let spin = body.spin.length();
        for owner in owners().map(|part| self.at.collider(part)) {
            let (carried, turning) = (owner.velocity_at(side.path.position), owner.spin.length());
            let relative = side.path.velocity.distance(carried) + turning * body.radius;
            let (rim, own) = if body.is_solid { (spin * body.radius, spin) } else { (0.0, 0.0) };
            speed = speed.max(relative + rim);
            whirl = whirl.max(own * rim + turning * (carried.length() + 2.0 * relative));
        }
        let (sides, thickness) = ([Side::wall(), side], solid.shape.inner_radius());
        let least = self.piled_speed(sides, material, thickness);
        if speed <= least {
            return None;
        }
        query.load_parts(self.at.colliders, h - clock.time);
        let least = least.max(chatter(clock.spent, material) * speed);
        let terms = Terms { sides, thickness, least, whirl: whirl * h };
        let time = self.first_impact(slot, &solid, clock.time, &terms, clock.impacts > 0, query)?;
        Some(Event {
            time,
            slot,
            target: Target::Scenery,
            normal: None,
            bounces: material.bounces(),
        })
    }

    fn first_impact(
        &self,
        slot: u32,
        solid: &SolidRef,
        from: f64,
        terms: &Terms,
        was_struck: bool,
        query: &mut ToiQuery,
    ) -> Option<f64> {
        let (Terms { sides, thickness, least, whirl }, h) = (*terms, self.substep.duration);
        let flight = self.store.flight(slot, solid).at(from - h);
        let is_resting = sides[0].is_resting || sides[1].is_resting;
        let noise = if was_struck {
            tolerance::SOLVER_NOISE * (sides[0].speed() + sides[1].speed())
        } else {
            0.0
        };
        let is_impact = |&Touch { time, normal, gap, closing }: &Touch| {
            let pull = (sides[0].path.acceleration - sides[1].path.acceleration).dot(normal);
            // A point that rests goes on sinking until the end of the substep.
            let is_sunk = gap < -tolerance::SOLID_IMPACT_GAP * thickness;
            let sinking = if is_sunk { pull.max(0.0) * time } else { 0.0 };
            let turning =
                if is_resting || was_struck { whirl.min(GENTLE * thickness / h) } else { 0.0 };
            closing > least
                && closing
                    > self.resting_speed(sides, normal, -gap, thickness) + sinking + turning + noise
        };
        let slop =
            slop(is_resting, sides[1].path.acceleration - sides[0].path.acceleration, h, thickness);
        query.follow(solid);
        query
            .encounter
            .first_impact(&*solid.shape, &flight, h - from, slop, is_impact)
            .map(|time| from + time)
    }
}

/// The share of its speed below which a touch is no impact, for a body that has `spent` so many in this substep.
///
/// A rim that rolls hard on something strikes it again and again. It must not use up its impacts on that, or
/// it would have none for the face that slaps down next.
fn chatter(spent: u32, material: Material) -> f64 {
    const DOUBLING: u32 = 8;
    let doublings = (MAX_IMPACTS.saturating_sub(spent) / DOUBLING).max(2);
    if material.bounces() || spent < MAX_IMPACTS / 4 {
        0.0
    } else {
        1.0 / f64::from(1_u32 << doublings)
    }
}

/// The step that a body slides over: as far as it has sunk by resting, and can within a substep.
pub(super) fn slop(is_resting: bool, acceleration: DVec3, h: f64, thickness: f64) -> f64 {
    let (resting, falling) = (tolerance::SLOP * thickness, acceleration.length() * h * h);
    2.0 * falling + if is_resting { resting } else { tolerance::TOUCHING * thickness }
}
