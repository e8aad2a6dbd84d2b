//! The contacts of a tile's particles with walls.
//!
//! They are chosen afresh in each substep. Parts that lie in one plane give one contact, and its
//! history passes to whichever new contact faces the same way, so a wall's seams change nothing.

use glam::{DVec3, Vec3};
use phys_collide::{Proximity, Seams};
use phys_core::tolerance;
use phys_lanes::{LANES, Quad, Real, Simd, Vector, f32x8, gather, scatter};

use super::{
    accumulator::Accumulators,
    block::Loads,
    law::{Displacement, Kinematics, Pairing, Push},
    particle::Record,
    surroundings::Surroundings,
    walls::Walls,
};
use crate::{
    colliders::{ColliderRow, SubShape},
    solid::part_of,
};

/// The least cosine between an old normal and the new one that takes over its history.
const SAME_WAY: f32 = 0.9;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WallContact {
    /// The unit normal, and the overlap.
    pub(super) normal: Quad,
    /// How the normal has changed since the last substep.
    swing: Quad,
    /// The wall's velocity here, and the particle's radius.
    wall_velocity: Quad,
    wall_spin: Quad,
    pub(super) slip: Quad,
    pub(super) roll: Quad,
    /// From the wall's origin to the particle's centre.
    offset: Vec3,
    pub(super) place: u16,
    pub(super) wall: u32,
    pairing: u32,
}

impl WallContact {
    /// One that only waits to pass on its history.
    pub(super) fn restored(place: usize, normal: Vec3, [slip, roll]: [Vec3; 2]) -> Self {
        let [normal, slip, roll] = [normal, slip, roll].map(|vector| Quad::new(vector, 0.0));
        Self { place: place as u16, normal, slip, roll, ..Self::default() }
    }
}

/// Both lists are in order of place.
#[derive(Clone, Debug, Default)]
pub(super) struct WallContacts {
    /// The parts that each particle may touch within its skin.
    pub(super) near: Vec<(u16, SubShape)>,
    pub(super) current: Vec<WallContact>,
    previous: Vec<WallContact>,
    found: Vec<(SubShape, Proximity)>,
}

impl WallContacts {
    /// Adds to the `loads` of these `records`. Returns the deepest overlap over the radius.
    #[inline(always)]
    pub(super) fn step<S: Simd>(
        &mut self,
        simd: S,
        records: &[Record],
        at: &Surroundings,
        loads: &mut [Loads],
        reactions: &mut Accumulators,
    ) -> f32 {
        self.choose(records, at);
        let mut deepest = 0.0;
        for contacts in self.current.chunks_mut(LANES) {
            let (pairing, motion, mut strain) = read(simd, contacts, records, at);
            let Push { force, torque } = at.terms.push(&pairing, &motion, &mut strain);
            let [force, torque, slip, roll] =
                [quads(force), quads(torque), quads(strain.slip), quads(strain.roll)];
            for (lane, contact) in contacts.iter_mut().enumerate() {
                let (place, force, torque) =
                    (usize::from(contact.place), force[lane].vector(), torque[lane].vector());
                (contact.slip, contact.roll) = (slip[lane], roll[lane]);
                loads[place / LANES].add(place % LANES, force, torque);
                reactions
                    .of(at.walls.colliders.get(contact.wall).owner)
                    .add(-force, force.cross(contact.offset) - torque);
                deepest =
                    (contact.normal.scalar() / contact.wall_velocity.scalar()).at_least(deepest);
            }
        }
        deepest
    }

    /// Replaces the contacts with those of the particles where `records` has them.
    #[inline(never)]
    pub(super) fn choose(&mut self, records: &[Record], at: &Surroundings) {
        let Self { near, current, previous, found } = self;
        std::mem::swap(current, previous);
        current.clear();
        let mut previous = previous.iter().peekable();
        for near in near.chunk_by(|a, b| a.0 == b.0) {
            let (place, known) = (near[0].0, current.len());
            let record = &records[usize::from(place)];
            found.clear();
            for &(_, part) in near {
                let proximity = at.walls.proximity(part, record.centre());
                if proximity.distance < record.radius() {
                    found.push((part, proximity));
                }
            }
            if found.len() > 1 {
                keep_distinct(found, record.radius(), at.walls);
            }
            current.extend(
                found.iter().map(|(part, proximity)| contact(place, record, *part, proximity, at)),
            );
            while let Some(old) = previous.next_if(|old| old.place <= place) {
                if old.place == place {
                    inherit_history(old, &mut current[known..]);
                }
            }
        }
    }
}

#[inline(always)]
fn contact(
    place: u16,
    record: &Record,
    SubShape { collider: wall, part }: SubShape,
    proximity: &Proximity,
    at: &Surroundings,
) -> WallContact {
    let ColliderRow { shape: now, material, .. } = at.walls.colliders.get(wall);
    let material =
        now.geometry.solid().map_or(*material, |shape| part_of(shape, part, *material).1);
    let offset = at.walls.offset(wall, record.centre());
    let wall_velocity = if now.moves() {
        now.velocity + now.spin.cross(offset - proximity.normal * proximity.distance)
    } else {
        DVec3::ZERO
    };
    WallContact {
        normal: Quad::new(
            proximity.normal.as_vec3(),
            (record.radius() - proximity.distance) as f32,
        ),
        wall_velocity: Quad::new(wall_velocity.as_vec3(), record.radius() as f32),
        wall_spin: Quad::new(now.spin.as_vec3(), 0.0),
        offset: offset.as_vec3(),
        place,
        wall,
        pairing: at.pairings.place(record.material(), material.index()) as u32,
        ..WallContact::default()
    }
}

/// Leaves out each part whose nearest point is on or behind the tangent plane of a nearer part.
fn keep_distinct(found: &mut Vec<(SubShape, Proximity)>, radius: f64, walls: &Walls) {
    found.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
    let mut kept = 1;
    for index in 1..found.len() {
        let (part, own) = found[index];
        let mut nearer = found[..kept].iter().copied();
        let is_hidden = if walls.colliders.get(part.collider).shape.geometry.is_planes() {
            // A plane is solid, so only one that faces the same way stands in for it.
            nearer.any(|(_, other)| other.normal.dot(own.normal) > 1.0 - tolerance::ONE_TOUCH)
        } else {
            Seams::within(tolerance::ONE_TOUCH * radius).hider(&own, nearer, |_| true).is_some()
        };
        if !is_hidden {
            (found[kept], kept) = ((part, own), kept + 1);
        }
    }
    found.truncate(kept);
}

#[inline(always)]
fn inherit_history(old: &WallContact, heirs: &mut [WallContact]) {
    let fit = |contact: &WallContact| contact.normal.wide().dot(old.normal.wide());
    let best = heirs
        .iter_mut()
        .reduce(|best, contact| if fit(contact) > fit(best) { contact } else { best });
    if let Some(heir) = best.filter(|heir| fit(heir) > SAME_WAY) {
        // Of two that merge, the first is kept: their sum would be a jolt.
        if heir.slip.vector() == Vec3::ZERO && heir.roll.vector() == Vec3::ZERO {
            (heir.slip, heir.roll) = (old.slip, old.roll);
            heir.swing = Quad::new(heir.normal.vector() - old.normal.vector(), 0.0);
        }
    }
}

/// All that the law takes.
pub(super) type Read<R> = (Pairing<R>, Kinematics<R>, Displacement<R>);

/// Up to eight contacts. The last fills the lanes that are left.
#[inline(always)]
pub(super) fn read<S: Simd>(
    simd: S,
    contacts: &[WallContact],
    records: &[Record],
    at: &Surroundings,
) -> Read<f32x8<S>> {
    let (mut each, mut places) = ([(&contacts[0], &records[0]); LANES], [0; LANES]);
    for lane in 0..LANES {
        let contact = &contacts[lane.min(contacts.len() - 1)];
        (each[lane], places[lane]) =
            ((contact, &records[usize::from(contact.place)]), contact.pairing as usize);
    }
    let ((normal, overlap), (wall_velocity, radius)) =
        (gather(simd, |lane| each[lane].0.normal), gather(simd, |lane| each[lane].0.wall_velocity));
    let (velocity, inverse_mass) = gather(simd, |lane| each[lane].1.linear);
    let zero = radius.constant(0.0);
    let motion = Kinematics {
        normal,
        swing: gather(simd, |lane| each[lane].0.swing).0 * zero.constant(at.terms.rate),
        overlap,
        reduced_radius: radius,
        reduced_mass: zero.constant(1.0) / inverse_mass,
        inverse_mass_sum: inverse_mass,
        velocity: velocity - wall_velocity,
        spins: [
            gather(simd, |lane| each[lane].1.angular).0,
            gather(simd, |lane| each[lane].0.wall_spin).0,
        ],
        levers: [(radius - overlap).at_least(zero), zero],
    };
    let strain = Displacement {
        slip: gather(simd, |lane| each[lane].0.slip).0,
        roll: gather(simd, |lane| each[lane].0.roll).0,
    };
    (at.pairings.eight(simd, places), motion, strain)
}

#[inline(always)]
fn quads<S: Simd>(vector: Vector<f32x8<S>>) -> [Quad; LANES] {
    let mut quads = [Quad::default(); LANES];
    scatter(vector, vector.0[0].constant(0.0), |lane, quad| quads[lane] = quad);
    quads
}
