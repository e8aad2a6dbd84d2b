//! Takes up the caller's bodies, and keeps the neighbours that were found for them if it can.

use phys_comm::Communicator;
use phys_core::InvalidValue;
use phys_tasks::prelude::*;
use tracing::{field::Empty, info_span};

use super::{
    GrainLaw, GrainSolver,
    cell::Cell,
    law::Terms,
    pairings::Pairings,
    particle::{Particle, Record, Role},
    store::Plan,
    surroundings::Surroundings,
    tile::SLOTS,
    walls::Walls,
};
use crate::{Bodies, MaterialId, Scenery, SolverError, colliders::ColliderRow};

const CHUNK: usize = 4 * SLOTS;

/// All that a step has beside its particles.
#[derive(Debug, Default)]
pub(super) struct Setting {
    pub(super) walls: Walls,
    pairings: Pairings,
    is_hertz: bool,
    resists_rolling: bool,
    only_material: Option<usize>,
    least_radius: f64,
    /// The present substep, or the last one. Zero before the first.
    pub(super) h: f64,
}

impl Setting {
    /// Displacements grow for `duration`.
    pub(super) fn surroundings<'a>(
        &'a self,
        records: &'a [Record],
        scenery: &Scenery,
        duration: f64,
    ) -> Surroundings<'a> {
        let Self { walls, pairings, is_hertz, resists_rolling, .. } = self;
        let rate = if self.h > 0.0 { 1.0 / self.h } else { 0.0 };
        Surroundings {
            records,
            walls,
            pairings,
            only_pairing: self.only_material.map(|only| pairings.place(only, only)),
            terms: Terms {
                is_hertz: *is_hertz,
                resists_rolling: *resists_rolling,
                duration: duration as f32,
                rate: rate as f32,
            },
            cell: Cell::new(&scenery.periodic),
        }
    }
}

/// What some bodies have in common.
struct Survey {
    /// Whether each stands for the body that last had its index.
    are_known: bool,
    /// The lowest and the highest index of a material.
    materials: [usize; 2],
    least_radius: f64,
    solids: Vec<usize>,
}

impl Survey {
    fn empty() -> Self {
        Self {
            are_known: true,
            materials: [usize::MAX, 0],
            least_radius: f64::INFINITY,
            solids: Vec::new(),
        }
    }

    fn join(mut self, other: Self) -> Self {
        self.are_known &= other.are_known;
        self.materials =
            [self.materials[0].min(other.materials[0]), self.materials[1].max(other.materials[1])];
        self.least_radius = self.least_radius.min(other.least_radius);
        self.solids.extend(other.solids);
        self
    }

    fn include_others(&mut self, comm: &Communicator) {
        let mut least = [self.least_radius, self.materials[0] as f64, -(self.materials[1] as f64)];
        comm.all_reduce_min(&mut least);
        (self.least_radius, self.materials) = (least[0], [least[1] as usize, -least[2] as usize]);
    }
}

impl GrainSolver {
    /// Readies the tiles for a look at the bodies as they are.
    pub(super) fn look(
        &mut self,
        bodies: &mut Bodies,
        scenery: &Scenery,
    ) -> Result<(), SolverError> {
        bodies.sort_by_id();
        let is_stale = self.load(bodies, scenery, 0.0, 0.0)?;
        if self.comm.any(is_stale) {
            return self.search(scenery, 0.0);
        }
        self.refresh_ghosts();
        Ok(())
    }

    /// Fetches the ghosts' records from the ranks that own them.
    pub(super) fn refresh_ghosts(&mut self) {
        let store = &mut self.store;
        self.halo.refresh(&self.comm, &mut store.records[0], &store.slots, store.owned);
    }

    /// Writes the records for `lead` seconds on, or else tells that neighbours must be found first.
    pub(super) fn load(
        &mut self,
        bodies: &Bodies,
        scenery: &Scenery,
        dt: f64,
        lead: f64,
    ) -> Result<bool, SolverError> {
        let mut survey = self.read(bodies);
        self.is_current &= survey.are_known;
        self.agree(self.check(scenery, &survey))?;
        survey.include_others(&self.comm);

        let (setting, resists_rolling) =
            (&mut self.setting, scenery.materials.any_resist_rolling());
        setting.pairings.update(self.law, &scenery.materials);
        (setting.is_hertz, setting.least_radius) =
            (self.law == GrainLaw::Hertz, survey.least_radius);
        setting.only_material =
            (survey.materials[0] == survey.materials[1]).then_some(survey.materials[0]);
        let obstacles = scenery.obstacles.iter().enumerate();
        let obstacles =
            obstacles.map(|(index, obstacle)| ColliderRow::of_obstacle(index, obstacle));
        let solids = survey.solids.iter();
        let solids =
            solids.map(|&index| self.particles[index].collider(index, &bodies.solid(index as u32)));
        self.is_current &= setting.walls.load(obstacles.chain(solids), scenery.periodic, dt);
        self.solids.clear();
        self.solids.extend(
            survey
                .solids
                .iter()
                .map(|&index| (index as u32, bodies.solid(index as u32).orientation())),
        );
        self.is_current &=
            std::mem::replace(&mut setting.resists_rolling, resists_rolling) == resists_rolling;
        self.is_current = !self.comm.any(!self.is_current);
        if !self.is_current {
            return Ok(true);
        }
        let (tiles, cell) = (
            self.store.tiles.par_iter_mut().zip(self.store.records[0].par_chunks_mut(SLOTS)),
            Cell::new(&scenery.periodic),
        );
        Ok(tiles
            .map(|(tile, records)| tile.load(&self.particles, records, lead, &cell))
            .reduce(|| false, |a, b| a | b))
    }

    fn read(&mut self, bodies: &Bodies) -> Survey {
        let are_known = std::mem::replace(&mut self.owned, bodies.count()) == self.owned;
        if !are_known {
            self.particles.resize(self.owned, Particle::default());
        }
        let chunks = self.particles[..self.owned].par_chunks_mut(CHUNK).enumerate().map(
            |(chunk, particles)| {
                let mut survey = Survey::empty();
                for (index, known) in (chunk * CHUNK..).zip(particles) {
                    let particle =
                        Particle::new(bodies.tag(index as u32).id, bodies.body(index as u32));
                    let (material, solids) = (
                        particle.material.index(),
                        if particle.role == Role::Solid { vec![index] } else { Vec::new() },
                    );
                    let of_parts = solids.iter().filter_map(|&index| {
                        bodies.solid(index as u32).materials().map(MaterialId::index).max()
                    });
                    survey = survey.join(Survey {
                        are_known: particle.stands_for(known),
                        materials: [material, of_parts.fold(material, usize::max)],
                        least_radius: particle.radius,
                        solids,
                    });
                    *known = particle;
                }
                survey
            },
        );
        Survey { are_known, ..Survey::empty() }.join(chunks.reduce(Survey::empty, Survey::join))
    }

    fn check(&self, scenery: &Scenery, survey: &Survey) -> Result<(), SolverError> {
        self.law.check()?;
        let materials = scenery.obstacles.iter().map(|obstacle| obstacle.material.index());
        let highest = materials.fold(survey.materials[1], usize::max);
        if highest >= scenery.materials.iter().len() {
            let requirement = "one that was added to these materials";
            return Err(InvalidValue::new("material", requirement, highest).into());
        }
        if survey.solids.iter().any(|&index| self.particles[index].is_dynamic()) {
            return Err(SolverError::NotGrains("dynamic bodies that are not plain spheres"));
        }
        if scenery.rods.is_empty() { Ok(()) } else { Err(SolverError::NotGrains("rods")) }
    }

    /// Finds the neighbours of the particles as they will be after `lead` seconds.
    pub(super) fn search(&mut self, scenery: &Scenery, lead: f64) -> Result<(), SolverError> {
        self.check_bounds()?;
        if std::mem::take(&mut self.is_current) {
            self.skin.adapt()
        } else {
            self.skin.renew()
        }
        self.collect_reactions();
        let Setting { ref mut walls, resists_rolling, least_radius, .. } = self.setting;
        let (periodic, skin) = (&scenery.periodic, self.skin.share * least_radius);
        self.particles.truncate(self.owned);
        if !self.comm.is_alone() {
            let _span = info_span!("ghosts").entered();
            self.halo.gather(&self.comm, &mut self.particles, periodic, lead, skin);
        }
        let span = info_span!("neighbours", lanes = Empty).entered();
        let built = self.store.rebuild(
            &Plan { particles: &self.particles, periodic, lead, skin, resists_rolling },
            walls,
        );
        span.record("lanes", built.as_ref().ok());
        span.exit();
        let _span = (!self.comm.is_alone()).then(|| info_span!("waiting").entered());
        self.agree(built.map_err(Into::into)).inspect_err(|_| {
            let history = std::mem::take(&mut self.store).history;
            self.store.history = history.into_migrants();
        })?;
        (self.is_current, self.searches) = (true, self.searches + 1);
        Ok(())
    }

    pub(super) fn check_bounds(&self) -> Result<(), SolverError> {
        let diverged = self.particles[..self.owned]
            .par_iter()
            .with_min_len(CHUNK)
            .position_first(|particle| !particle.is_bounded());
        self.agree(diverged.map_or(Ok(()), |index| Err(SolverError::Diverged { index })))
    }

    fn agree<T>(&self, result: Result<T, SolverError>) -> Result<T, SolverError> {
        self.comm.agree(result, |_| SolverError::Elsewhere)
    }
}
