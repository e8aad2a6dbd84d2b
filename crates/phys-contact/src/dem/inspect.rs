//! Looks at the contacts of particles where they are, and changes nothing.

use glam::{DVec3, Vec3};
use phys_lanes::{LANES, Simd, dispatch, f32x8};
use phys_tasks::prelude::*;

use super::{
    GrainSolver,
    accumulator::ExactSum,
    lanes::WideRecord,
    surroundings::Surroundings,
    tile::{SLOTS, Tile},
    wall_contacts::{self, Read},
};
use crate::{Bodies, Collider, Overlaps, Scenery, SolverError, UniformField};

/// A particle that overlaps something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GrainContact {
    /// The index of the particle.
    pub body: usize,
    /// What it overlaps. Of two particles, this has the lower id.
    pub other: Collider,
    /// The id of that, if it is a sphere. The index of one on another rank lies past the last.
    pub other_id: Option<u32>,
    /// From the particle's centre to the point of contact.
    pub lever: DVec3,
    /// The unit normal, towards the particle.
    pub normal: DVec3,
    /// In metres.
    pub overlap: f64,
    /// On the particle, in newtons.
    pub force: DVec3,
    /// What the contact's springs hold, in joules.
    pub energy: f64,
}

impl GrainSolver {
    /// Sums up the contacts of `bodies`. It changes no later step.
    pub fn overlaps(
        &mut self,
        bodies: &UniformField,
        scenery: &Scenery,
    ) -> Result<Overlaps, SolverError> {
        let store = self.slices.look(bodies, scenery)?;
        self.on_slices(store, |solver, store| solver.overlaps_in(store, scenery))
    }

    /// Lists them in the same way, in order of body.
    pub fn contacts(
        &mut self,
        bodies: &UniformField,
        scenery: &Scenery,
    ) -> Result<Vec<GrainContact>, SolverError> {
        let store = self.slices.look(bodies, scenery)?;
        self.on_slices(store, |solver, store| solver.contacts_in(store, scenery))
    }

    /// [`Self::overlaps`], for a store.
    pub fn overlaps_in(
        &mut self,
        bodies: &mut Bodies,
        scenery: &Scenery,
    ) -> Result<Overlaps, SolverError> {
        self.look(bodies, scenery)?;
        let (mut all, mut energy) = (Overlaps::default(), ExactSum::default());
        let each =
            self.in_each_tile(scenery, |(found, energy): &mut (Overlaps, ExactSum), contact| {
                (found.count, found.deepest) =
                    (found.count + 1, found.deepest.max(contact.overlap));
                energy.add(contact.energy as f32);
            });
        for (found, more) in each {
            (all.count, all.deepest) = (all.count + found.count, all.deepest.max(found.deepest));
            energy.join(&more);
        }
        Ok(Overlaps { energy: energy.total(), ..all })
    }

    /// [`Self::contacts`], for a store. They name bodies by their handles, and are in order of id.
    pub fn contacts_in(
        &mut self,
        bodies: &mut Bodies,
        scenery: &Scenery,
    ) -> Result<Vec<GrainContact>, SolverError> {
        self.look(bodies, scenery)?;
        let mut contacts = self.in_each_tile(scenery, Vec::push).concat();
        contacts.par_sort_by_key(|contact| (contact.body, contact.other));
        for contact in &mut contacts {
            contact.body = bodies.tag(contact.body as u32).handle as usize;
            contact.other = by_handle(contact.other, bodies);
        }
        Ok(contacts)
    }

    fn in_each_tile<T: Default + Send>(
        &self,
        scenery: &Scenery,
        add: impl Fn(&mut T, GrainContact) + Sync,
    ) -> Vec<T> {
        let at = self.setting.surroundings(&self.store.records[0], scenery, 0.0);
        let tiles = self.store.tiles.par_iter().enumerate().map(|(number, tile)| {
            let mut found = T::default();
            self.inspect((number * SLOTS, tile), &at, &mut |contact| add(&mut found, contact));
            found
        });
        tiles.collect()
    }

    /// It is not generic, so that its kernels are compiled once.
    fn inspect(
        &self,
        tile: (usize, &Tile),
        at: &Surroundings,
        visit: &mut dyn FnMut(GrainContact),
    ) {
        dispatch!(phys_lanes::level(), simd => self.inspect_in_lanes(simd, tile, at, visit));
    }

    #[inline(always)]
    fn inspect_in_lanes<S: Simd>(
        &self,
        simd: S,
        (first, tile): (usize, &Tile),
        at: &Surroundings,
        visit: &mut dyn FnMut(GrainContact),
    ) {
        let (records, mut rows) = (&at.records[first..], 0..0);
        for (number, (block, records)) in
            tile.blocks.iter().zip(records.as_chunks::<LANES>().0).enumerate()
        {
            let own = WideRecord::read(simd, records.each_ref());
            rows = rows.end..rows.end + block.rows as usize;
            for index in rows.clone() {
                let row = &tile.rows[index];
                let (other, strain) =
                    (row.read(simd, at.records), row.strain(simd, tile.rolls.get(index)));
                let approach = own.approach(&other, &at.cell);
                let readings = Readings::new(
                    at,
                    (
                        at.pairings.between(own.material, other.material),
                        own.motion(&approach, &own.fit(&approach)),
                        strain,
                    ),
                );
                for (lane, &neighbour) in row
                    .neighbours
                    .iter()
                    .enumerate()
                    .filter(|&(lane, _)| readings.overlap[lane] > 0.0)
                {
                    let (place, (home, other)) =
                        (number * LANES + lane, self.store.locate(neighbour));
                    if self.store.ids[neighbour as usize] < self.store.ids[first + place] {
                        let contact = readings.contact(
                            lane,
                            tile.indices[place],
                            Collider::Body(home.indices[other] as usize),
                        );
                        visit(GrainContact {
                            other_id: Some(self.store.ids[neighbour as usize]),
                            ..contact
                        });
                    }
                }
            }
        }
        let mut on_walls = tile.contacts.clone();
        on_walls.choose(records, at);
        for contacts in on_walls.current.chunks(LANES) {
            let readings = Readings::new(at, wall_contacts::read(simd, contacts, records, at));
            for (lane, contact) in contacts.iter().enumerate() {
                visit(readings.contact(
                    lane,
                    tile.indices[usize::from(contact.place)],
                    at.walls.colliders.get(contact.wall).owner,
                ));
            }
        }
    }
}

/// The same collider, with a handle in place of a slot. A ghost has none, and gets one past them all.
pub(super) fn by_handle(collider: Collider, bodies: &Bodies) -> Collider {
    match collider {
        Collider::Body(slot) if slot < bodies.count() => {
            Collider::Body(bodies.tag(slot as u32).handle as usize)
        }
        Collider::Body(_) => Collider::Body(usize::MAX),
        obstacle => obstacle,
    }
}

/// Eight contacts.
struct Readings {
    normal: [[f32; LANES]; 3],
    force: [[f32; LANES]; 3],
    overlap: [f32; LANES],
    lever: [f32; LANES],
    energy: [f32; LANES],
}

impl Readings {
    #[inline(always)]
    fn new<S: Simd>(at: &Surroundings, (pairing, motion, mut strain): Read<f32x8<S>>) -> Self {
        Self {
            energy: at.terms.energy(&pairing, &motion, &strain).into(),
            force: at.terms.push(&pairing, &motion, &mut strain).force.rows(),
            normal: motion.normal.rows(),
            overlap: motion.overlap.into(),
            lever: motion.levers[0].into(),
        }
    }

    fn contact(&self, lane: usize, body: u32, other: Collider) -> GrainContact {
        let [normal, force] =
            [self.normal, self.force].map(|rows| Vec3::from(rows.map(|row| row[lane])).as_dvec3());
        let [overlap, lever, energy] =
            [self.overlap, self.lever, self.energy].map(|row| f64::from(row[lane]));
        GrainContact {
            other_id: None,
            body: body as usize,
            other,
            lever: normal * -lever,
            normal,
            overlap,
            force,
            energy,
        }
    }
}
