//! Whether two things will strike, and when.

use phys_collide::{Ball, Path, Proximity, Seams, time_of_impact};
use phys_core::tolerance::{self, GENTLE};

use super::{
    event::{Event, Target},
    predictor::Predictor,
    threshold::Side,
    toi::ToiQuery,
};
use crate::{
    bodies::{Kind, Pair},
    colliders::SubShape,
    pairs::WORLD,
    solver::Cell,
};

/// How many pairs ahead of their use bodies are fetched.
const AHEAD: usize = 4;

/// Among more parts than this, a sphere is followed as a solid is. One by one, each part that it
/// would strike asks all the others whether they hide it.
const MANY_PARTS: usize = 64;

impl Predictor<'_> {
    /// Adds the impacts among the pairs and sub-shapes that the narrow phase marked in `cell`, and
    /// the ballistic pairs that need a contact after all.
    pub(super) fn watched(
        &self,
        cell: &Cell,
        query: &mut ToiQuery,
        events: &mut Vec<Event>,
        late_pairs: &mut Vec<Pair>,
    ) {
        // Fast bodies find their own.
        let stays = |slot: u32| !self.solver_body(slot).is_fast;
        let fetch = |pair: &Pair| pair.iter().for_each(|&slot| self.store.prefetch_path(slot));
        for (index, &[a, b]) in cell.watched().iter().enumerate() {
            cell.watched().get(index + AHEAD).into_iter().for_each(fetch);
            events.extend(self.pair_from(a, b, 0.0).filter(|_| stays(a) && stays(b)));
        }
        for (index, own) in cell.ballistic().iter().enumerate() {
            cell.ballistic().get(index + AHEAD).into_iter().for_each(|later| fetch(&later.pair));
            let ([a, b], may_touch) = (own.pair, own.may_touch(self.store));
            let event = if may_touch || own.bounces() { self.pair_from(a, b, 0.0) } else { None };
            events.extend(event.filter(|_| stays(a) && stays(b)));
            // After a bounce, both bodies look again.
            if may_touch && !(event.is_some() && own.bounces()) {
                late_pairs.push(own.pair);
            }
        }
        for near in cell.wall_pairs().chunk_by(|a, b| a.slot == b.slot) {
            let (all, watched) = (near.iter(), near.iter().filter(|near| near.watched));
            if watched.clone().next().is_some() && stays(near[0].slot) {
                self.parts(
                    near[0].slot,
                    watched.map(|near| near.part),
                    all.map(|near| near.part),
                    query,
                    events,
                );
            }
        }

        let Some(manifolds) = cell.manifolds() else { return };
        let (may_bounce, may_move) =
            (self.at.materials.any_bounce(), self.at.colliders.any_moves());
        manifolds.for_each_close(self.store, |pair @ [a, b]| {
            let parts = || manifolds.parts_near(b).iter().map(|near| near.1);
            let is_lively = |part| {
                self.at.collider(part).moves()
                    || self.at.material(part, &self.store.body(b)).bounces()
            };
            let is_dead = || match a {
                WORLD => !((may_bounce || may_move) && parts().any(is_lively)),
                _ => !(may_bounce && self.store.material(self.at.materials, pair).bounces()),
            };
            if (self.is_settling(pair) && is_dead()) || !stays(b) {
                return;
            }
            if a == WORLD {
                events.extend(self.solid_on_parts(b, parts(), query));
            } else if stays(a) {
                events.extend(self.solid_pair(a, b, query));
            }
        });
    }

    /// Adds a body's impacts with the `watched` parts. `near` has those and any others near it.
    #[inline]
    pub(super) fn parts(
        &self,
        slot: u32,
        watched: impl Iterator<Item = SubShape> + Clone,
        near: impl Iterator<Item = SubShape> + Clone,
        query: &mut ToiQuery,
        events: &mut Vec<Event>,
    ) {
        let is_solid = self.store.kind(slot).is(Kind::SOLID);
        let has_many = !self.rules.exact && near.clone().nth(MANY_PARTS).is_some();
        if is_solid || has_many || watched.clone().any(|part| self.at.collider(part).moves()) {
            events.extend(self.solid_on_parts(slot, near, query));
        } else {
            events.extend(watched.filter_map(|part| self.part(slot, part, near.clone())));
        }
    }

    #[inline]
    pub(super) fn pair(&self, pair @ [first, second]: Pair, query: &mut ToiQuery) -> Option<Event> {
        if self.store.has_manifold(pair) {
            return self.solid_pair(first, second, query);
        }
        self.pair_from(first, second, self.clock(first).time.max(self.clock(second).time))
    }

    #[inline(always)]
    fn pair_from(&self, first: u32, second: u32, from: f64) -> Option<Event> {
        let (a, b, h) = (first, second, self.substep.duration);
        let (body_a, body_b) = (self.store.body(a), self.store.body(b));
        let radii = body_a.radius + body_b.radius;
        let path = body_b.path().relative_to(&body_a.path()).at(from - h);
        if self.store.periodic.repeats() {
            return self.pair_of_images(first, second, &path, from);
        }
        self.pair_along(first, second, radii, &path, from)
    }

    /// The earliest impact with any image of the first body that the second passes.
    #[inline(never)]
    fn pair_of_images(&self, first: u32, second: u32, path: &Path, from: f64) -> Option<Event> {
        let (left, mut earliest) = (self.substep.duration - from, None::<Event>);
        let radii = self.store.body(first).radius + self.store.body(second).radius;
        let (start, end) = (path.position, path.at(left).position);
        let reach =
            path.acceleration.abs() * (0.125 * left * left) + radii * (1.0 + tolerance::TOUCHING);
        self.store.periodic.for_each_shift(
            start.min(end) - reach,
            start.max(end) + reach,
            |shift| {
                let event = self.pair_along(
                    first,
                    second,
                    radii,
                    &Path { position: start - shift, ..*path },
                    from,
                );
                earliest =
                    earliest.into_iter().chain(event).min_by(|a, b| a.time.total_cmp(&b.time));
            },
        );
        earliest
    }

    /// `path` is the second body's as the first sees it.
    #[inline(always)]
    fn pair_along(
        &self,
        first: u32,
        second: u32,
        radii: f64,
        path: &Path,
        from: f64,
    ) -> Option<Event> {
        let h = self.substep.duration;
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
        self.pair_closely(first, second, path, from)
    }

    fn pair_closely(&self, first: u32, second: u32, path: &Path, from: f64) -> Option<Event> {
        let (a, b, h) = (first, second, self.substep.duration);
        let (body_a, body_b) = (self.store.body(a), self.store.body(b));
        let radii = body_a.radius + body_b.radius;
        let impact =
            time_of_impact(path, radii, h - from, |point| Ball::default().proximity(point))?;
        let (time, normal) = (from + impact.time, impact.proximity.normal);
        let material = self.at.materials.between(body_a.material, body_b.material);
        let (side_a, side_b) = (self.side(a, time, material)?, self.side(b, time, material)?);
        let closing = (side_a.path.velocity - side_b.path.velocity).dot(normal);
        let overlap = radii - impact.proximity.distance;
        let is_impact = closing > self.resting_speed([side_a, side_b], normal, overlap, radii);

        let is_gentle = (side_a.piled || side_b.piled)
            && closing * h < GENTLE * body_a.radius.min(body_b.radius);
        let is_spent = self.clock(a).impacts + self.clock(b).impacts > 0
            && closing < tolerance::SOLVER_NOISE * (side_a.speed() + side_b.speed());
        let is_within_pile = is_gentle && side_a.piled && side_b.piled && !self.rules.exact;
        let left_to_rest = (is_within_pile || impact.time == 0.0 && (is_gentle || is_spent))
            && material.restitution() == 0.0;
        (is_impact && !left_to_rest).then_some(Event {
            time,
            slot: second,
            target: Target::Body(first),
            normal: Some(normal),
            bounces: material.bounces(),
        })
    }

    /// `others` are all the parts near the body, any of which may hide `part`.
    fn part(
        &self,
        slot: u32,
        mut part: SubShape,
        others: impl Iterator<Item = SubShape> + Clone,
    ) -> Option<Event> {
        let (colliders, substep) = (self.at.colliders, self.substep);
        let ((path, from), radius) = (self.remainder(slot), self.store.body(slot).radius);
        let impact = time_of_impact(&path, radius, substep.duration - from, |point| {
            colliders.proximity(part, point)
        })?;
        let (time, mut proximity) = (from + impact.time, impact.proximity);
        let material = self.at.material(part, &self.store.body(slot));
        let side = self.side(slot, time, material)?;
        let is_impact = |at: Proximity| {
            let resting =
                self.resting_speed([Side::wall(), side], at.normal, radius - at.distance, radius);
            -side.path.velocity.dot(at.normal) > resting
        };
        if !is_impact(proximity) {
            return None;
        }

        // A sphere that slides onto an inner edge meets the face that hides the edge.
        let seen = others.map(|other| (other, colliders.proximity(other, side.path.position)));
        while colliders.is_triangle(part)
            && let Some(hider) = Seams::TIGHT.hider(&proximity, seen.clone(), |_| false)
        {
            (part, proximity) = hider;
        }
        is_impact(proximity).then_some(Event {
            time,
            slot,
            target: Target::SubShape(part),
            normal: Some(proximity.normal),
            bounces: material.bounces(),
        })
    }
}
