//! Shows a solved substep to a [`Companion`], and takes back what that changes.

use std::collections::HashMap;

use glam::DVec3;
use phys_core::{
    rotate,
    shared::{SharedBody, SharedSubstep, Support},
};

use super::{
    cell::Cell,
    contacts::Contacts,
    direct::{Patch, Source},
    manifold::Anchor,
    surroundings::Surroundings,
};
use crate::{
    Collider, Companion, RestingContact,
    bodies::Bodies,
    pairs::WORLD,
    report::Reactions,
    solver_body::{Role, SolverBody},
};

/// Contact that changes a velocity by more than this many times what the forces do is a blow, and is
/// not spread over the substep.
const STEADY: f64 = 4.0;

/// A companion, within one segment of a step.
pub(crate) struct Guest<'a> {
    pub(crate) companion: &'a mut dyn Companion,
    /// From the start of the step to that of the segment.
    pub(crate) start: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Exchange {
    substep: SharedSubstep,
    /// That of each of the substep's bodies, and the way back.
    slots: Vec<u32>,
    places: HashMap<u32, usize>,
    /// The contacts among the substep's supports.
    contacts: Vec<SharedContact>,
    /// What the companion has added to the loads on things that do not give way.
    pub(crate) reactions: Reactions,
    /// What it added to each contact in the last substep.
    pub(crate) loads: Vec<RestingContact>,
}

#[derive(Debug)]
struct SharedContact {
    pair: [u32; 2],
    /// Its first side, if that does not give way.
    anchor: Option<Anchor>,
    supports: std::ops::Range<usize>,
}

/// A companion may hold a sphere off its centre, so any orientation that is followed must feel it.
pub(crate) fn enlist(companion: &dyn Companion, store: &Bodies, bodies: &mut [SolverBody]) {
    for slot in companion.bodies().iter().filter_map(|&handle| store.slot(handle)) {
        let (block, place) = store.locate(slot);
        let role = &mut bodies[slot as usize].role;
        *role = role.with(Role::TURNS, block.rotation(place).is_some());
    }
}

impl Contacts {
    /// The contacts have converged, and the bodies have yet to move.
    pub(super) fn share(
        &mut self,
        bodies: &mut [SolverBody],
        at: &Surroundings,
        guest: &mut Guest,
    ) {
        let Self { schedule, convergence, rods, sharing, .. } = self;
        sharing.begin(guest.start + at.interval.start(), at.h());
        for slot in guest.companion.bodies().iter().filter_map(|&handle| at.store.slot(handle)) {
            sharing.place(slot, bodies, at);
        }
        let mut roots: Vec<_> =
            sharing.slots.iter().filter_map(|&own| convergence.root(own)).collect();
        roots.sort_unstable();
        let is_shared = |root: u32| roots.binary_search(&root).is_ok();
        if convergence.activate(|island| is_shared(island.root)) {
            convergence.order_direct();
            schedule.for_each_in_turn(|cell| {
                cell.tally.wake();
                if convergence.brief(&mut cell.tally) {
                    cell.export(at.store);
                    cell.patches.iter().for_each(|patch| sharing.add(patch, cell, bodies, at));
                    cell.patches.clear();
                }
            });
            rods.for_each_support(&mut |slots, support| {
                if slots
                    .into_iter()
                    .flatten()
                    .filter_map(|own| convergence.root(own))
                    .any(is_shared)
                {
                    let ends = slots.map(|slot| sharing.place(slot?, bodies, at));
                    sharing.substep.supports.push(Support { bodies: ends, ..support });
                }
            });
        }
        guest.companion.advance(&mut sharing.substep);
        if sharing.substep.keeps_overlaps {
            let shared = convergence.islands.iter_mut().filter(|island| is_shared(island.root));
            shared.for_each(|island| island.overlap = 0.0);
        }
        sharing.deflect(bodies, at);
        sharing.count_loads(at);
    }
}

impl Exchange {
    fn begin(&mut self, start: f64, duration: f64) {
        (self.substep.start, self.substep.duration) = (start, duration);
        self.substep.bodies.clear();
        self.substep.supports.clear();
        self.slots.clear();
        self.places.clear();
        self.contacts.clear();
    }

    /// Lists the body in `slot`, unless it does not give way.
    fn place(&mut self, slot: u32, bodies: &[SolverBody], at: &Surroundings) -> Option<usize> {
        (slot != WORLD && at.store.is_dynamic(slot)).then(|| {
            *self.places.entry(slot).or_insert_with(|| {
                self.slots.push(slot);
                self.substep.bodies.push(describe(slot, &bodies[slot as usize], at));
                self.slots.len() - 1
            })
        })
    }

    /// Adds a support for each point of a contact.
    fn add(&mut self, patch: &Patch, cell: &Cell, bodies: &[SolverBody], at: &Surroundings) {
        let ends = patch.pair.map(|slot| self.place(slot, bodies, at));
        let inverse_mass: f64 =
            ends.iter().flatten().map(|&own| self.substep.bodies[own].inverse_mass).sum();
        let [first, second] = patch.pair.map(|slot| match bodies.get(slot as usize) {
            Some(body) => velocities(body),
            None => patch.carrier.map(|part| part.as_dvec3()),
        });
        let (offset, normal) = (patch.offset.as_dvec3(), patch.load.normal.as_dvec3());
        let offset = if patch.pair[0] == WORLD { DVec3::ZERO } else { offset };
        let [a, b] =
            patch.pair.map(|slot| if slot == WORLD { WORLD } else { at.store.tag(slot).id });
        let (known, impulses) = (self.substep.supports.len(), patch.impulses());
        for (point, bias) in patch.biases.into_iter().enumerate() {
            let Some(bias) = bias else { continue };
            let lever = patch.load.points[point].as_dvec3();
            let velocity =
                second[0] + second[1].cross(lever) - first[0] - first[1].cross(offset + lever);
            let parting = velocity.dot(normal);
            // Contacts of one pair differ in their normals.
            let facing = normal.abs().max_position() as u32;
            self.substep.supports.push(Support {
                key: [a, b, 3 * point as u32 + facing],
                bodies: ends,
                levers: [offset + lever, lever],
                normal,
                friction: Some(patch.coefficient.into()),
                slip: velocity - normal * parting,
                room: ((parting + f64::from(bias)) * at.h()).max(0.0),
                impulse: impulses[point].as_dvec3() / inverse_mass,
                added: DVec3::ZERO,
            });
        }
        let supports = known..self.substep.supports.len();
        self.contacts.push(SharedContact {
            pair: patch.pair,
            anchor: cell.anchor(patch, at),
            supports,
        });
    }

    fn deflect(&self, bodies: &mut [SolverBody], at: &Surroundings) {
        for (&slot, shared) in self.slots.iter().zip(&self.substep.bodies) {
            let Some(deflection) = shared.deflection else { continue };
            let (body, radius) = (&mut bodies[slot as usize], at.store.radius(slot));
            let [velocity, spin] = deflection.gains;
            body.linear.set_vector((shared.velocities[0] + velocity).as_vec3());
            body.angular.set_vector(((shared.velocities[1] + spin) * radius).as_vec3());
            // The body is yet to run through the substep at its new velocities.
            let start = shared.position + deflection.moves[0] - velocity * at.h();
            body.place.set_vector((start - at.store.origin(slot)).as_vec3());
            if body.turns() {
                body.turn += ((deflection.moves[1] - spin * at.h()) * radius).as_vec3();
            }
            body.is_held = true;
        }
    }

    fn count_loads(&mut self, at: &Surroundings) {
        self.loads.clear();
        for SharedContact { pair, anchor, supports } in &self.contacts {
            let supports = &self.substep.supports[supports.clone()];
            let impulse: DVec3 = supports.iter().map(|own| own.added).sum();
            if impulse == DVec3::ZERO {
                continue;
            }
            let moment: DVec3 = supports.iter().map(|own| own.levers[1].cross(own.added)).sum();
            if let Some(Anchor { collider, offset }) = *anchor {
                let sign = if supports[0].bodies[0].is_none() { -1.0 } else { 1.0 };
                self.reactions.add(
                    collider,
                    impulse * sign,
                    (moment + offset.cross(impulse)) * sign,
                );
            }
            let weight = |own: &Support| own.added.length();
            let lever = supports.iter().map(|own| own.levers[1] * weight(own)).sum::<DVec3>()
                / supports.iter().map(weight).sum::<f64>();
            let other = match *anchor {
                Some(Anchor { collider: Collider::Body(handle), .. }) if pair[0] == WORLD => {
                    at.store.id(handle as u32)
                }
                _ => (pair[0] != WORLD).then(|| at.store.tag(pair[0]).id),
            };
            self.loads.push(RestingContact {
                body: at.store.tag(pair[1]).id,
                other,
                point: at.store.position(pair[1]) + lever,
                normal: supports[0].normal,
                force: impulse / at.h(),
            });
        }
        self.reactions.total();
    }
}

impl Cell {
    /// The side of one of its contacts that does not give way.
    fn anchor(&self, patch: &Patch, at: &Surroundings) -> Option<Anchor> {
        let centre = at.store.position(patch.pair[1]);
        let fixed =
            patch.pair.into_iter().find(|&slot| slot != WORLD && !at.store.is_dynamic(slot));
        match (patch.source, fixed) {
            (_, Some(slot)) => Some(Anchor {
                collider: Collider::Body(at.store.tag(slot).handle as usize),
                offset: centre - at.store.position(slot),
            }),
            (Source::Wall(index), _) => {
                let row = at.colliders.get(self.walls.sub_shape(index).collider);
                Some(Anchor { collider: row.owner, offset: centre - row.shape.position })
            }
            (Source::Manifold(place), _) => self.manifolds()?.anchor(place),
            (Source::Spheres(_), _) => None,
        }
    }
}

fn velocities(body: &SolverBody) -> [DVec3; 2] {
    [body.linear.vector(), body.angular.vector() / body.place.scalar()].map(|own| own.as_dvec3())
}

fn describe(slot: u32, body: &SolverBody, at: &Surroundings) -> SharedBody {
    let (free, mut solid, h) = (at.store.body(slot), at.store.solid(slot), at.h());
    let (block, place) = at.store.locate(slot);
    if let Some(rotation) = block.rotation(place).filter(|_| body.turns()) {
        let back = body.turn / body.place.scalar() - rotation.turn;
        solid.set_orientation(rotate(rotation.orientation, back.as_dvec3(), 1.0));
    }
    let [velocity, spin] = velocities(body);
    let given = (velocity - free.velocity.as_vec3().as_dvec3()) / h;
    let mut position = at.store.origin(slot) + body.place.vector().as_dvec3();
    let mut accelerations = [DVec3::ZERO; 2];
    // Rods have aimed their bodies along straight runs.
    if !body.is_jointed() && given.length() <= STEADY * free.acceleration.length() {
        accelerations = [free.acceleration + given, (spin - free.spin) / h];
        if !body.is_resting() {
            position += free.acceleration * (0.5 * h * h);
        }
    }
    SharedBody {
        position,
        orientation: solid.orientation(),
        velocities: [velocity, spin],
        accelerations,
        inverse_mass: free.inverse_mass(),
        inverse_inertia: solid.rotor().inverse_inertia() * free.inverse_mass(),
        deflection: None,
    }
}
