//! Applies an impact at a manifold, whose points strike together.

use glam::DVec3;
use phys_collide::{Ball, Flight};
use phys_core::{AngularTime, tolerance};

use super::{
    event::{Event, Target},
    multi_point::{ImpactBody, resultant},
    predictor::Predictor,
    resolver::{Effect, Logged, Resolver, react},
    supports::Support,
    toi::slop,
};
use crate::{Body, Collider, Impact, integrate::MARGIN, solid::rolling_radius};

impl Resolver {
    /// Works out one impact on all the `supports` of the dynamic body of `event`.
    #[cold]
    pub(super) fn on_supports(
        &mut self,
        event: &Event,
        supports: &[Support],
        predictor: &Predictor,
    ) -> Effect {
        let on_all = Event { slot: supports[0].slot, target: Target::Scenery, ..*event };
        let mut effect = self.at_manifold(&on_all, supports, predictor, false);
        if on_all.slot != event.slot {
            effect.gains.reverse();
        }
        effect
    }

    /// If there are `supports`, they stand for the scenery that is the target.
    #[inline(never)]
    pub(super) fn at_manifold(
        &mut self,
        event: &Event,
        supports: &[Support],
        predictor: &Predictor,
        absorbed: bool,
    ) -> Effect {
        let Predictor { at, store, rules, substep, .. } = predictor;
        let flights = self.load_points(event, supports, predictor);
        let (body, bounces) = (&store.body(event.slot), !predictor.is_exhausted(event));
        self.multi_point.solve(bounces, absorbed);
        if at.materials.any_resist_rolling() {
            let spin_of = |piece| self.query.encounter.flight_of(piece).spin();
            self.multi_point
                .resist_rolling(self.rolling_radius, |piece| flights[1].spin() - spin_of(piece));
        }

        let points = std::mem::take(&mut self.multi_point.points);
        let (parts, mut gains) = (std::mem::take(&mut self.query.parts), self.multi_point.gains);
        // The pieces are the sub-shapes, and then the bodies among the supports.
        let target_of = |piece: usize| match parts.get(piece) {
            Some(&part) => Target::SubShape(part),
            None => supports.get(piece - parts.len()).map_or(event.target, |own| own.target),
        };
        let owner = |piece: usize| parts.get(piece).map(|part| part.collider).ok_or(piece);
        for own in points.chunk_by(|a, b| owner(a.piece) == owner(b.piece)) {
            let Some((point, normal, normal_impulse, impulse)) = resultant(own) else { continue };
            let hardest = own
                .iter()
                .max_by(|a, b| a.normal_impulse.total_cmp(&b.normal_impulse))
                .map_or(0, |point| point.piece);
            let target = target_of(hardest);
            let (other, collider, part) = match target {
                Target::Body(slot) => {
                    (&store.body(slot), Collider::Body(predictor.handle(slot)), 0)
                }
                _ => (
                    &Body::default(),
                    at.colliders.get(parts[hardest].collider).owner,
                    parts[hardest].part,
                ),
            };
            let time = substep.start + event.time;
            let impact = Impact {
                time,
                body: predictor.handle(event.slot),
                other: collider,
                part: part as usize,
                point,
                normal,
                impulse: normal_impulse,
            };
            let is_dead = own[0].material.restitution() == 0.0;
            self.damped += usize::from(!bounces && !is_dead);
            let anchor = self.query.encounter.flight_of(hardest).path.position;
            let couple = own.iter().map(|point| point.couple).sum::<DVec3>();
            let about = |centre: DVec3| {
                own.iter()
                    .map(|point| (point.position - centre).cross(point.impulse()))
                    .sum::<DVec3>()
                    + couple
            };
            react(
                &impact,
                impulse,
                [body, other],
                || [about(flights[1].path.position), about(anchor)],
                &mut self.reactions,
            );
            self.log.push(Logged { impact, pair: is_dead.then_some((event.slot, target)) });
        }
        if let Some((point, _, _, impulse)) =
            resultant(&points).filter(|_| rules.angular_time != AngularTime::Off)
        {
            for (gain, Flight { path, rotor, .. }) in gains.iter_mut().zip(flights) {
                let back = rotor.orientation.conjugate();
                gain[1] *= rules.angular_time.coefficient(
                    rotor.inverse_moments.recip(),
                    back * (point - path.position),
                    back * impulse,
                );
            }
        }
        (self.multi_point.points, self.query.parts) = (points, parts);
        Effect { gains: [gains[1], gains[0]], spends: true }
    }

    /// Finds the points that touch. Returns the flights of the target and the body from then on.
    fn load_points(
        &mut self,
        event: &Event,
        supports: &[Support],
        predictor: &Predictor,
    ) -> [Flight; 2] {
        let Predictor { at, store, substep, .. } = predictor;
        let (slot, left, query) = (event.slot, substep.duration - event.time, &mut self.query);
        let (body, solid) = (&store.body(slot), store.solid(slot));
        let (mut flights, mut thickness) =
            ([Flight::default(), store.flight(slot, &solid).at(-left)], solid.shape.inner_radius());
        let impact_body = |body: &Body, flight: &Flight| ImpactBody {
            centre: flight.path.position,
            inverse_mass: body.inverse_mass(),
            inverse_inertia: flight.rotor.inverse_inertia() * body.inverse_mass(),
        };
        let mut sides = [ImpactBody::default(), impact_body(body, &flights[1])];
        query.parts.clear();
        if let Target::Body(other) = event.target {
            let (other_body, other_solid) = (&store.body(other), store.solid(other));
            flights[0] = store.flight(other, &other_solid).at(-left);
            flights[0].path.position =
                store.periodic.beside(flights[0].path.position, flights[1].path.position);
            (sides[0], thickness) = (
                impact_body(other_body, &flights[0]),
                thickness.min(other_solid.shape.inner_radius()),
            );
            query.load_solid(&other_solid, flights[0]);
        } else {
            let ball = Ball::new(flights[1].path.position, body.radius * (1.0 + MARGIN));
            if supports.last().is_none_or(|last| last.body().is_none()) {
                at.find_sub_shapes(body, &ball, left, &mut query.parts);
            }
            query.load_parts(at.colliders, left);
            for other in supports.iter().map_while(Support::body) {
                let other_solid = store.solid(other);
                let mut flight = store.flight(other, &other_solid).at(-left);
                flight.path.position = store.periodic.beside(flight.path.position, ball.centre);
                thickness = thickness.min(other_solid.shape.inner_radius());
                query.add_solid(&other_solid, flight);
            }
        }
        let is_resting = event
            .slots()
            .any(|slot| predictor.solver_body(slot).is_resting() && store.body(slot).is_dynamic());
        let pull = flights[1].path.acceleration - flights[0].path.acceleration;
        query.follow(&solid);
        query.encounter.look(
            &*solid.shape,
            &flights[1],
            slop(is_resting, pull, substep.duration, thickness),
        );

        self.multi_point.begin(sides);
        self.rolling_radius = 0.0;
        let other_body = |piece: usize| match event.target {
            Target::Body(other) => Some(other),
            _ => supports.get(piece.checked_sub(query.parts.len())?)?.body(),
        };
        for contact in query
            .encounter
            .contacts()
            .iter()
            .filter(|contact| contact.gap <= tolerance::TOGETHER * thickness)
        {
            let (shape, own) = solid.part(contact.parts[1], body.material);
            let (theirs, radius) = match (query.parts.get(contact.piece), other_body(contact.piece))
            {
                (None, Some(other)) => {
                    let other_solid = store.solid(other);
                    let (other_shape, theirs) =
                        other_solid.part(contact.parts[0], store.tag(other).material);
                    (theirs, rolling_radius([other_shape, shape]))
                }
                (part, _) => {
                    let theirs = part.map(|part| at.colliders.get(part.collider).material);
                    (theirs.unwrap_or_default(), rolling_radius([shape]))
                }
            };
            self.rolling_radius = self.rolling_radius.max(radius);
            let material = at.materials.between(theirs, own);
            let point = contact.point + contact.normal * contact.gap;
            let velocity = flights[1].velocity_at(point)
                - query.encounter.flight_of(contact.piece).velocity_at(point);
            self.multi_point.add(point, contact.normal, contact.piece, velocity, material);
        }
        flights
    }
}
