//! Applies an impact at a manifold, whose points strike together.

use glam::DVec3;
use phys_collide::{Ball, Flight};
use phys_core::{AngularTime, tolerance};

use super::{
    Event, Impacts, Stage, Target,
    multi_point::{ImpactBody, resultant},
    resolve::{Effect, react},
    toi::slop,
};
use crate::{
    Body, Collider, Impact, Material,
    bodies::{Bodies, MARGIN},
    report::Reactions,
    solid::rolling_radius,
};

impl Impacts {
    #[inline(never)]
    pub(super) fn at_manifold(
        &mut self,
        event: &Event,
        store: &Bodies,
        reactions: &mut Reactions,
        stage: Stage,
        absorbed: bool,
    ) -> Effect {
        let flights = self.load_points(event, store, stage);
        let (body, bounces) = (&store.bodies[event.slot as usize], !self.is_exhausted(event));
        self.multi_point.solve(bounces, absorbed);
        if stage.scenery.materials.any_resist_rolling() {
            let shapes = event.slots().map(|slot| store.solid(slot).shape);
            let spin_of = |piece| self.query.encounter.flight_of(piece).spin();
            self.multi_point
                .resist_rolling(rolling_radius(shapes), |piece| flights[1].spin() - spin_of(piece));
        }

        let index = |slot: u32| stage.neighbours.order()[slot as usize] as usize;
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
                    (&store.bodies[slot as usize], Collider::Body(index(slot)), 0)
                }
                _ => (
                    &Body::default(),
                    Collider::Obstacle(parts[hardest].collider as usize),
                    parts[hardest].part,
                ),
            };
            let time = stage.substep.start + event.time;
            let impact = Impact {
                time,
                body: index(event.slot),
                other: collider,
                part: part as usize,
                point,
                normal,
                impulse: normal_impulse,
            };
            let is_dead = own[0].material.restitution() == 0.0;
            self.damped += usize::from(!bounces && !is_dead);
            let anchor = parts.get(hardest).map_or(flights[0].path.position, |&part| {
                stage
                    .scenery
                    .owner(part)
                    .flight()
                    .at(event.time - stage.substep.duration)
                    .path
                    .position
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
                reactions,
            );
            self.record(impact, is_dead);
        }
        if let Some((point, _, _, impulse)) =
            resultant(&points).filter(|_| stage.rules.angular_time != AngularTime::Off)
        {
            for (gain, Flight { path, rotor, .. }) in gains.iter_mut().zip(flights) {
                let back = rotor.orientation.conjugate();
                gain[1] *= stage.rules.angular_time.coefficient(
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
        store: &Bodies,
        Stage { scenery, substep, .. }: Stage,
    ) -> [Flight; 2] {
        let (slot, left, query) =
            (event.slot as usize, substep.duration - event.time, &mut self.query);
        let (body, solid) = (&store.bodies[slot], store.solid(slot));
        let (mut flights, mut thickness) =
            ([Flight::default(), store.flight(slot, &solid).at(-left)], solid.shape.inner_radius());
        let impact_body = |body: &Body, flight: &Flight| ImpactBody {
            centre: flight.path.position,
            inverse_mass: body.inverse_mass,
            inverse_inertia: flight.rotor.inverse_inertia() * body.inverse_mass,
        };
        let (mut sides, mut pair) =
            ([ImpactBody::default(), impact_body(body, &flights[1])], Material::default());
        query.parts.clear();
        if let Target::Body(other) = event.target {
            let (other_body, other_solid) =
                (&store.bodies[other as usize], store.solid(other as usize));
            flights[0] = store.flight(other as usize, &other_solid).at(-left);
            flights[0].path.position =
                store.periodic.beside(flights[0].path.position, flights[1].path.position);
            (sides[0], thickness) = (
                impact_body(other_body, &flights[0]),
                thickness.min(other_solid.shape.inner_radius()),
            );
            pair = scenery.materials.between(other_body.material, body.material);
            query.encounter.clear();
            query.encounter.add_primitive(flights[0], &other_solid.shape);
        } else {
            let ball = Ball::new(flights[1].path.position, body.radius * (1.0 + MARGIN));
            scenery.for_each_part(0..scenery.obstacles.len(), body, &ball, left, |part| {
                query.parts.push(part)
            });
            query.load_parts(scenery, left);
        }
        let is_resting = event
            .slots()
            .any(|slot| store.solver_bodies[slot].is_resting() && store.bodies[slot].is_dynamic());
        let pull = flights[1].path.acceleration - flights[0].path.acceleration;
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
                query.parts.get(contact.piece).map_or(pair, |&part| scenery.material(part, body));
            let point = contact.point + contact.normal * contact.gap;
            let velocity = flights[1].velocity_at(point)
                - query.encounter.flight_of(contact.piece).velocity_at(point);
            self.multi_point.add(point, contact.normal, contact.piece, velocity, material);
        }
        flights
    }
}
