//! Totals over a world: its energy, momentum and overlaps.

use glam::DVec3;
use hecs::World;
use phys_comm::Communicator;
use phys_springs::{Deformable, Hair, Totals};
use phys_tasks::prelude::*;

use crate::{
    Attachment, Motion, Physics, SoftId, StepError,
    sync::{Borrows, Row, Tables},
};

/// The energy of the dynamic bodies, the springs and the deformables, in joules.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Energy {
    /// Of translation and spin.
    pub kinetic: f64,
    /// Of gravity. It is zero at the origin.
    pub potential: f64,
    /// Stored in springs, deformables and the contacts of grains.
    pub elastic: f64,
}

impl Energy {
    /// The sum of the parts.
    pub fn total(&self) -> f64 {
        self.kinetic + self.potential + self.elastic
    }
}

/// A world at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measurements {
    /// How many bodies there are, of any motion. Planes, containers and meshes do not count.
    pub bodies: usize,
    /// How many points the deformables and the hair have.
    pub points: usize,
    /// How many pairs touch. A body touches a mesh once, and each plane of a container apart.
    /// A grain touches each wall that faces it another way. Each free point of a deformable
    /// or of hair counts as a body does.
    pub contacts: usize,
    /// The deepest overlap of such a pair, in metres.
    pub max_overlap: f64,
    /// The energy.
    pub energy: Energy,
    /// Of the dynamic bodies and the free points.
    pub momentum: DVec3,
    /// The same, about the origin.
    pub angular_momentum: DVec3,
    /// A digest of every bit of the positions, orientations and velocities of those bodies and points.
    pub state_hash: u64,
}

impl Physics {
    /// Measures `world` as it stands. It changes no later step, and checks the world as one would.
    pub fn measure(&mut self, world: &World) -> Result<Measurements, StepError> {
        self.measure_some(world, true)
    }

    /// [`Self::measure`] without the search for contacts, which is most of its cost. It leaves out
    /// `contacts`, `max_overlap` and the elastic energy of grains.
    pub fn measure_motion(&mut self, world: &World) -> Result<Measurements, StepError> {
        self.measure_some(world, false)
    }

    fn measure_some(
        &mut self,
        world: &World,
        with_contacts: bool,
    ) -> Result<Measurements, StepError> {
        let _span = tracing::info_span!("measure").entered();
        let borrows = Borrows::of(world)?;
        let tables = Tables(&borrows.tables());
        self.sync_in(world, &tables)?;
        let is_leader = self.comm().is_leader();
        let own = tables.rows().filter(|row| {
            row.shape.surface().is_none() && (is_leader || row.motion == Motion::Dynamic)
        });
        let (bodies, state_hash) = own
            .map(|row| (1, hash(&row)))
            .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1.wrapping_add(b.1)));
        let store = &mut self.mirror.store;
        let phys_contact::Totals {
            kinetic_energy: kinetic,
            moment,
            momentum,
            angular_momentum,
            ..
        } = store.totals();
        let elastic = self.springs.energy(store, &mut self.solvers.free)?;
        let energy =
            Energy { kinetic, potential: 0.0 - self.settings.gravity.dot(moment), elastic };
        let of_bodies = Measurements {
            bodies,
            state_hash,
            energy,
            momentum,
            angular_momentum,
            ..Measurements::default()
        };
        let mut total = of_bodies.join(&self.measure_softs(world));
        if with_contacts && self.settings.has_contact() {
            let overlaps = match self.settings.grain_law() {
                Some(_) => self.solvers.grains.overlaps_in(&mut self.mirror.store, &self.scenery),
                None => self.solvers.rigid.overlaps_in(&mut self.mirror.store, &self.scenery),
            };
            let overlaps = self.agree(overlaps.map_err(StepError::Contact))?;
            total.energy.elastic += overlaps.energy;
            (total.contacts, total.max_overlap) = (overlaps.count, overlaps.deepest);
        }
        if with_contacts && total.points > 0 {
            let overlaps = self.soft_overlaps(world, &tables)?;
            total.contacts += overlaps.count;
            total.max_overlap = total.max_overlap.max(overlaps.deepest);
        }
        Ok(if self.comm().is_alone() { total } else { total.over_ranks(self.comm()) })
    }

    fn measure_softs(&self, world: &World) -> Measurements {
        let gravity = self.settings.gravity;
        let (mut deformables, mut hairs) = (
            world.query::<(&SoftId, &Deformable, Option<&Attachment>)>(),
            world.query::<(&SoftId, &Hair)>(),
        );
        let is_dynamic = |carrier: &Attachment| {
            world.get::<&Motion>(carrier.0).is_ok_and(|motion| *motion == Motion::Dynamic)
        };
        let deformables = deformables.iter().map(|(id, soft, carrier)| {
            let totals =
                if carrier.is_some_and(is_dynamic) { soft.borne_totals() } else { soft.totals() };
            (id, Measurements::of_points(totals, soft.positions().zip(soft.velocities()), gravity))
        });
        let hairs = hairs.iter().map(|(id, soft)| {
            (
                id,
                Measurements::of_points(
                    soft.totals(),
                    soft.positions().zip(soft.velocities()),
                    gravity,
                ),
            )
        });
        let mut each: Vec<_> = deformables.chain(hairs).collect();
        each.sort_by_key(|(id, _)| **id);
        each.iter().fold(Measurements::default(), |sum, (_, one)| sum.join(one))
    }
}

impl Measurements {
    fn of_points(
        totals: Totals,
        points: impl ExactSizeIterator<Item = (DVec3, DVec3)>,
        gravity: DVec3,
    ) -> Self {
        let Totals {
            kinetic_energy: kinetic,
            elastic_energy: elastic,
            momentum,
            angular_momentum,
            ..
        } = totals;
        let count = points.len();
        let numbers = points.flat_map(|(position, velocity)| {
            position.to_array().into_iter().chain(velocity.to_array())
        });
        Self {
            points: count,
            energy: Energy { kinetic, potential: -gravity.dot(totals.moment), elastic },
            momentum,
            angular_momentum,
            state_hash: numbers.map(f64::to_bits).fold(0, mix),
            ..Self::default()
        }
    }

    fn over_ranks(self, comm: &Communicator) -> Self {
        let Self {
            bodies,
            contacts,
            max_overlap,
            energy,
            momentum,
            angular_momentum,
            state_hash,
            ..
        } = self;
        let own = (
            bodies,
            contacts,
            max_overlap,
            [energy.kinetic, energy.potential, energy.elastic],
            momentum,
            angular_momentum,
            state_hash,
        );
        let each = comm.all_gather(own).into_iter().map(
            |(
                bodies,
                contacts,
                max_overlap,
                [kinetic, potential, elastic],
                momentum,
                angular_momentum,
                state_hash,
            )| {
                let energy = Energy { kinetic, potential, elastic };
                Self {
                    bodies,
                    points: 0,
                    contacts,
                    max_overlap,
                    energy,
                    momentum,
                    angular_momentum,
                    state_hash,
                }
            },
        );
        each.fold(Self::default(), |sum, one| sum.join(&one))
    }

    fn join(mut self, next: &Self) -> Self {
        self.bodies += next.bodies;
        self.points += next.points;
        self.contacts += next.contacts;
        self.max_overlap = self.max_overlap.max(next.max_overlap);
        self.energy.kinetic += next.energy.kinetic;
        self.energy.potential += next.energy.potential;
        self.energy.elastic += next.energy.elastic;
        self.momentum += next.momentum;
        self.angular_momentum += next.angular_momentum;
        // A sum does not depend on how the bodies are shared out.
        self.state_hash = self.state_hash.wrapping_add(next.state_hash);
        self
    }
}

fn hash(&Row { position, orientation, velocity, spin, .. }: &Row) -> u64 {
    let numbers = [position, velocity, spin].into_iter().flat_map(|vector| vector.to_array());
    numbers.chain(orientation.to_array()).map(f64::to_bits).fold(0, mix)
}

/// One round of a multiply-and-shift hash. For a given `hash`, no two words give one result.
#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    let product = (hash.wrapping_add(GOLDEN) ^ word).wrapping_mul(GOLDEN);
    product ^ (product >> 32)
}
