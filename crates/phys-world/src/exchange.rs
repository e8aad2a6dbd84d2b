//! Hands bodies to the deformables, and their push back to the bodies.

use glam::DVec3;
use hecs::{Entity, World};
use phys_collide::{Ball, Flight, Grid, Path};
use phys_contact::{Filter, MaterialId, Outcome};
use phys_core::{InvalidValue, Rotor, rotate};
use phys_springs::{Collider, Reaction};

use crate::{
    AngularVelocity, BodyId, Motion, Orientation, Position, Velocity, Wrench,
    sync::{Member, Mirror, Row, Tables},
};

/// A force counts as steady up to this many times that of the step before.
const STEADY_GROWTH: f64 = 1.5;

/// A body that deformables may touch in this step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Party {
    pub(crate) id: BodyId,
    pub(crate) entity: Entity,
    pub(crate) material: MaterialId,
    pub(crate) filter: Filter,
    /// Its mass and inverse moments, if it is dynamic.
    inertia: Option<(f64, DVec3)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Push {
    pub(crate) id: BodyId,
    /// The size of the last step's force.
    pub(crate) force: f64,
    /// What the next step allows for.
    pub(crate) steady: Wrench,
}

/// What has passed between the deformables and the bodies.
#[derive(Debug, Default)]
pub(crate) struct Exchange {
    /// In order of id.
    pub(crate) pushes: Vec<Push>,
    /// Those of the step in hand. Each has what hair did to it, and then all the rest.
    pub(crate) parties: Vec<(Party, [Reaction; 2])>,
    /// The mean force of the last step on each party that does not give way.
    pub(crate) forces: Vec<(Entity, Wrench)>,
}

impl Exchange {
    pub(crate) fn is_pushing(&self) -> bool {
        self.steady_pushes().next().is_some()
    }

    /// Those that the next step allows for, in order of id.
    pub(crate) fn steady_pushes(&self) -> impl Iterator<Item = (BodyId, Wrench)> {
        self.pushes
            .iter()
            .filter(|push| push.steady != Wrench::default())
            .map(|push| (push.id, push.steady))
    }

    #[inline]
    pub(crate) fn steady(&self, id: BodyId) -> Wrench {
        self.push(id).map(|push| push.steady).unwrap_or_default()
    }

    fn push(&self, id: BodyId) -> Option<&Push> {
        self.pushes.binary_search_by_key(&id, |push| push.id).ok().map(|place| &self.pushes[place])
    }

    /// Lists the bodies that `reaches` touch, the `carriers`, those being pushed, and all obstacles.
    pub(crate) fn gather(
        &mut self,
        mirror: &Mirror,
        tables: &Tables,
        reaches: &[Ball],
        carriers: &[Entity],
        dt: f64,
    ) -> Result<Vec<Collider>, InvalidValue> {
        let grid = Grid::new(reaches);
        let mut found = mirror.select(tables, |member| {
            let (row, end) = (tables.row(&member), mirror.store.outcome(member.entity.id())?);
            let shape = row.shape.primitive()?;
            let swept = Ball::new(
                row.position,
                shape.outer_radius() + 2.0 * row.position.distance(end.position),
            );
            let mut is_near =
                self.push(member.id).is_some() || carriers.binary_search(&member.entity).is_ok();
            grid.for_each_near(&swept, |_| is_near = true);
            is_near.then(|| {
                let mut flight = row.flight(DVec3::ZERO);
                if row.motion == Motion::Dynamic {
                    flight = between(&row, &end, dt);
                }
                (member, Collider::solid(shape, flight), end.spin - row.spin)
            })
        });
        found.extend(mirror.obstacles.iter().filter(|member| tables.is_on(member)).filter_map(
            |member| {
                let row = tables.row(member);
                Some((
                    *member,
                    Collider::surface(row.shape.surface()?.clone(), row.flight(DVec3::ZERO)),
                    DVec3::ZERO,
                ))
            },
        ));

        self.parties.clear();
        let collider = |(ref member, collider, spin_gain): (Member, Collider, DVec3)| {
            let (Row { mass, material, filter, motion, .. }, Wrench { force, torque }) =
                (tables.row(member), self.steady(member.id));
            let inertia = (motion == Motion::Dynamic)
                .then(|| (mass, tables.row(member).rotor().inverse_moments));
            self.parties.push((
                Party { id: member.id, entity: member.entity, material, filter, inertia },
                Default::default(),
            ));
            if inertia.is_some() {
                collider.foreseeing([force, torque], spin_gain, dt).with_mass(mass)
            } else {
                Ok(collider)
            }
        };
        found.into_iter().map(collider).collect()
    }

    /// Corrects the bodies, once their own step has been stored.
    pub(crate) fn settle(&mut self, world: &World, dt: f64) {
        let (mut pushes, parties) = (Vec::new(), std::mem::take(&mut self.parties));
        self.forces.clear();
        for (party, [by_hair, reaction]) in parties {
            let (steady, impulse) = (self.steady(party.id), by_hair.impulse + reaction.impulse);
            let Some((mass, inverse_moments)) = party.inertia else {
                let torque = (by_hair.angular_impulse + reaction.angular_impulse) / dt;
                self.forces.extend(
                    (impulse != DVec3::ZERO)
                        .then(|| (party.entity, Wrench { force: impulse / dt, torque })),
                );
                continue;
            };
            let mut query = world.query_one::<(
                &mut Position,
                &mut Orientation,
                &mut Velocity,
                &mut AngularVelocity,
            )>(party.entity);
            let Ok((position, orientation, velocity, spin)) = query.get() else { continue };
            position.0 += reaction.shift;
            orientation.0 = rotate(orientation.0, reaction.turn, 1.0);
            velocity.0 += (impulse - steady.force * dt) / mass;
            let twist = by_hair.angular_impulse + reaction.angular_impulse - steady.torque * dt;
            spin.0 += Rotor { orientation: orientation.0, inverse_moments }.spin(twist);

            let force = reaction.impulse.length() / dt;
            if force > 0.0 {
                let share = (STEADY_GROWTH * self.push(party.id).map_or(0.0, |push| push.force)
                    / force)
                    .min(1.0)
                    / dt;
                let steady = Wrench {
                    force: reaction.impulse * share,
                    torque: reaction.angular_impulse * share,
                };
                pushes.push(Push { id: party.id, force, steady });
            }
        }
        self.pushes = pushes;
    }
}

/// A parabola and a steady spin from where a body starts the step to where it ends.
fn between(start: &Row, end: &Outcome, dt: f64) -> Flight {
    let Outcome { position, velocity, spin, .. } = *end;
    let (gain, orientation) = (velocity - start.velocity, start.unit_orientation());
    let path = Path {
        position: start.position,
        velocity: (position - start.position) / dt - 0.5 * gain,
        acceleration: gain / dt,
    };
    let spin = match end.orientation {
        None => end.mean_spin,
        Some(end) => {
            let guess = spin.midpoint(start.spin);
            let miss = end * rotate(orientation, guess, dt).conjugate();
            guess + miss.xyz() * (2.0 * miss.w.signum() / dt)
        }
    };
    Flight::new(path, Rotor::steady(orientation), spin)
}
