//! Applies an impact at a manifold, whose points strike together.

use glam::DVec3;
use phys_collide::{Ball, Flight};
use phys_core::{AngularTime, tolerance};

use super::{
    event::{Event, Target},
    multi_point::{ImpactBody, resultant},
    predictor::Predictor,
    resolver::{Effect, Logged, Resolver, react},
    toi::slop,
};
use crate::{Body, Collider, Impact, Material, integrate::MARGIN, solid::rolling_radius};

impl Resolver {
    #[inline(never)]
    pub(super) fn at_manifold(
        &mut self,
        event: &Event,
        predictor: &Predictor,
        absorbed: bool,
    ) -> Effect {
        let Predictor { at, store, rules, substep, .. } = predictor;
        let flights = self.load_points(event, predictor);
        let (body, bounces) = (&store.body(event.slot), !predictor.is_exhausted(event));
        self.multi_point.solve(bounces, absorbed);
        if at.materials.any_resist_rolling() {
            let shapes = event.slots().map(|slot| store.solid(slot).shape);
            let spin_of = |piece| self.query.encounter.flight_of(piece).spin();
            self.multi_point
                .resist_rolling(rolling_radius(shapes), |piece| flights[1].spin() - spin_of(piece));
        }

        let points = std::mem::take(&mut self.multi_point.points);
        let (parts, mut gains) = (std::mem::take(&mut self.query.parts), self.multi_point.gains);
        let owner = |piece: usize| parts.get(piece).map(|part| part.collider);
        for own in points.chunk_by(|a, b| owner(a.piece) == owner(b.piece)) {
            let Some((point, normal, normal_impulse, impulse)) = resultant(own) else { continue };
            let hardest = own
                .iter()
                .max_by(|a, b| a.normal_impulse.total_cmp(&b.normal_impulse))
                .map_or(0, |point| point.piece);
            let (other, collider, part) = match event.target {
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
            let anchor = parts.get(hardest).map_or(flights[0].path.position, |&part| {
                at.collider(part).flight().at(event.time - substep.duration).path.position
            });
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
            let target = parts.get(hardest).map_or(event.target, |&part| Target::SubShape(part));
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
    fn load_points(&mut self, event: &Event, predictor: &Predictor) -> [Flight; 2] {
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
        let (mut sides, mut pair) =
            ([ImpactBody::default(), impact_body(body, &flights[1])], Material::default());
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
            pair = at.materials.between(other_body.material, body.material);
            query.load_solid(&other_solid, flights[0]);
        } else {
            let ball = Ball::new(flights[1].path.position, body.radius * (1.0 + MARGIN));
            at.find_sub_shapes(body, &ball, left, &mut query.parts);
            query.load_parts(at.colliders, left);
        }
        let is_resting = event
            .slots()
            .any(|slot| predictor.solver_body(slot).is_resting() && store.body(slot).is_dynamic());
        let pull = flights[1].path.acceleration - flights[0].path.acceleration;
        query.follow(&solid);
        query.encounter.look(
            &solid.shape,
            &flights[1],
            slop(is_resting, pull, substep.duration, thickness),
        );

        self.multi_point.begin(sides);
        for contact in query
            .encounter
            .contacts()
            .iter()
            .filter(|contact| contact.gap <= tolerance::TOGETHER * thickness)
        {
            let material =
                query.parts.get(contact.piece).map_or(pair, |&part| at.material(part, body));
            let point = contact.point + contact.normal * contact.gap;
            let velocity = flights[1].velocity_at(point)
                - query.encounter.flight_of(contact.piece).velocity_at(point);
            self.multi_point.add(point, contact.normal, contact.piece, velocity, material);
        }
        flights
    }
}
