//! A step of a world that has deformables. Those near dynamic bodies move with them, substep by substep.

use glam::DVec3;
use hecs::World;
use phys_contact::Companion;
use phys_core::{Reason, shared::SharedSubstep};
use phys_springs::{
    Collider, Deformable, Hair, Overlaps, Partner, SoftScene, SoftSolver, SoftStep, Ties,
};
use tracing::info_span;

use super::{
    parties::{Party, Search},
    roster::{Pairing, Tag, Tagged, in_order},
};
use crate::{ContactModel, Physics, StepError, StepReport, Wrench, step::Plan, sync::Tables};

/// The bodies near a deformable take at least this many substeps in a second. Within one, their own
/// contacts keep their directions.
const LEAST_RATE: f64 = 480.0;

/// How often a step may be taken again for bodies that a blow has sent towards a deformable.
const REPEATS: u32 = 2;

/// A time in which nothing moves far.
const INSTANT: f64 = 1e-9;

/// The deformables, as the bodies' solver sees them.
struct Deformables<'a> {
    step: SoftStep<'a>,
    handles: Vec<u32>,
}

/// A step that has been taken, but is not yet final.
struct Moved {
    report: StepReport,
    pairing: Pairing,
    colliders: Vec<Collider>,
}

impl Companion for Deformables<'_> {
    fn bodies(&self) -> &[u32] {
        &self.handles
    }

    fn restart(&mut self) {
        info_span!("deformables").in_scope(|| self.step.restart());
    }

    fn advance(&mut self, substep: &mut SharedSubstep) {
        info_span!("deformables").in_scope(|| self.step.advance(substep));
    }
}

impl Physics {
    /// Moves the bodies in the store, and the deformables in the world.
    pub(crate) fn move_with_deformables(
        &mut self,
        world: &World,
        tables: &Tables,
        plan: Plan,
    ) -> Result<StepReport, StepError> {
        let mut solver = std::mem::take(&mut self.softs.solver);
        let moved = self.move_together(&mut solver, world, tables, plan);
        let report = moved.and_then(|moved| self.commit_softs(&mut solver, world, moved, plan.dt));
        self.softs.solver = solver;
        report.inspect_err(|_| self.roll_back())
    }

    /// It only reads the deformables, as a user's force may too.
    fn move_together(
        &mut self,
        solver: &mut SoftSolver,
        world: &World,
        tables: &Tables,
        plan: Plan,
    ) -> Result<Moved, StepError> {
        let (environment, dt, mut tags) = (self.settings.environment(), plan.dt, Vec::new());
        let mut queries = (world.query::<Tagged<&Deformable>>(), world.query::<Tagged<&Hair>>());
        let deformables = in_order(queries.0.iter(), &mut tags);
        let hairs = in_order(queries.1.iter(), &mut tags);
        let mut search = self.search(&deformables, &hairs, &tags, dt);
        let mut repeats = 0..REPEATS;
        loop {
            let span = info_span!("deformables").entered();
            let (parties, colliders) = search.gather(self, tables)?;
            let pairing = self.pairing(tags.clone(), parties);
            let scene = SoftScene {
                deformables: &deformables,
                hairs: &hairs,
                ties: &pairing,
                colliders: &colliders,
                environment: &environment,
                dt,
            };
            let step = solver.begin(&scene).map_err(|reason| pairing.blame(reason))?;
            let handles =
                step.bodies().iter().map(|&party| pairing.parties[party].entity.id()).collect();
            let mut companion = Deformables { step, handles };
            span.exit();

            let report = self.move_shared(world, tables, plan, &mut companion)?;
            let _span = info_span!("deformables").entered();
            if repeats.next().is_some() && search.find_strays(self, tables) {
                self.go_back(world, tables)?;
                continue;
            }
            let substeps = { companion }.step.finish().map_err(|reason| pairing.blame(reason))?;
            let (substeps, loose_attachments) = (report.substeps.max(substeps), pairing.loose());
            return Ok(Moved {
                report: StepReport { substeps, loose_attachments, ..report },
                pairing,
                colliders,
            });
        }
    }

    /// Makes the deformables' step final, and moves the hair that is near no dynamic body.
    fn commit_softs(
        &mut self,
        solver: &mut SoftSolver,
        world: &World,
        Moved { report, pairing, colliders }: Moved,
        dt: f64,
    ) -> Result<StepReport, StepError> {
        let mut queries =
            (world.query::<Tagged<&mut Deformable>>(), world.query::<Tagged<&mut Hair>>());
        let deformables = in_order(queries.0.iter(), &mut Vec::new());
        let (first_hair, environment) = (deformables.len(), self.settings.environment());
        info_span!("deformables").in_scope(|| solver.commit(deformables.into_iter()));
        let mut impulses: Vec<_> =
            solver.reactions().iter().map(|own| [own.impulse, own.angular_impulse]).collect();
        for (index, hair) in (first_hair..).zip(in_order(queries.1.iter(), &mut Vec::new())) {
            let Some(head) = pairing.carrier(index) else { continue };
            if let Some(stepped) = solver.take_hair(index - first_hair) {
                *hair = stepped;
                continue;
            }
            let _span = info_span!("hair", soft = index).entered();
            let friction = |other| pairing.friction(index, Partner::Collider(other), 0.0);
            let materials = |material| pairing.material_friction(index, material);
            let reactions =
                hair.step_with_materials(head, &colliders, &friction, &materials, &environment, dt);
            for (sum, own) in impulses
                .iter_mut()
                .zip(reactions.map_err(|reason| pairing.blame_on(index, reason))?)
            {
                *sum = [sum[0] + own.impulse, sum[1] + own.angular_impulse];
            }
        }
        self.note_forces(&pairing.parties, impulses, dt);
        Ok(report)
    }

    /// Moves the bodies, and the deformables that may push them.
    fn move_shared(
        &mut self,
        world: &World,
        tables: &Tables,
        plan: Plan,
        companion: &mut Deformables,
    ) -> Result<StepReport, StepError> {
        let longest = if self.settings.substeps.is_some() { plan.dt } else { 1.0 / LEAST_RATE };
        for &handle in &companion.handles {
            self.solvers.needs.share(handle);
            self.solvers.needs.limit(handle, longest, Reason::NearDeformable);
        }
        loop {
            let report = self.move_bodies(world, tables, plan, companion)?;
            if !companion.step.cut() {
                return Ok(report);
            }
            self.go_back(world, tables)?;
        }
    }

    /// Counts the points of deformables and hair that touch something.
    pub(crate) fn soft_overlaps(
        &self,
        world: &World,
        tables: &Tables,
    ) -> Result<Overlaps, StepError> {
        let (environment, dt, mut tags) = (self.settings.environment(), INSTANT, Vec::new());
        let mut queries = (world.query::<Tagged<&Deformable>>(), world.query::<Tagged<&Hair>>());
        let deformables = in_order(queries.0.iter(), &mut tags);
        let hairs = in_order(queries.1.iter(), &mut tags);
        let (parties, colliders) =
            self.search(&deformables, &hairs, &tags, dt).gather(self, tables)?;
        let pairing = self.pairing(tags, parties);
        let scene = SoftScene {
            deformables: &deformables,
            hairs: &hairs,
            ties: &pairing,
            colliders: &colliders,
            environment: &environment,
            dt,
        };
        scene.overlaps().map_err(|reason| pairing.blame(reason))
    }

    fn search(
        &self,
        deformables: &[&Deformable],
        hairs: &[&Hair],
        tags: &[Tag],
        dt: f64,
    ) -> Search {
        let of_hairs = hairs.iter().map(|hair| hair.reach(dt).grown(2.0));
        let reaches: Vec<_> = deformables.iter().map(|own| own.reach(dt)).chain(of_hairs).collect();
        let carriers = tags.iter().filter_map(|tag| tag.attachment).collect();
        Search::new(&reaches, carriers, self.settings.gravity, dt)
    }

    fn pairing(&self, tags: Vec<Tag>, parties: Vec<Party>) -> Pairing {
        let collides = self.settings.contact != ContactModel::None;
        Pairing::new(tags, parties, collides.then(|| self.scenery.materials.clone()))
    }

    /// Keeps the mean force on each party that does not give way.
    fn note_forces(&mut self, parties: &[Party], impulses: Vec<[DVec3; 2]>, dt: f64) {
        let loaded = parties
            .iter()
            .zip(impulses)
            .filter(|(party, own)| !party.is_dynamic && own[0] != DVec3::ZERO);
        self.softs.forces = loaded
            .map(|(party, [impulse, moment])| {
                (party.entity, Wrench { force: impulse / dt, torque: moment / dt })
            })
            .collect();
    }
}
