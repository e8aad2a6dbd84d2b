//! Steps ropes, cloth and jelly.
//!
//! Those that may touch each other, or one collider that gives way, form an *island*, with any hair
//! on such a collider. An island's members take their substeps together, and islands run side by side.

mod air;
mod attachments;
mod contacts;
mod coupling;
mod demands;
mod explicit;
mod hair;
mod hardening;
mod implicit;
mod inflation;
mod island;
mod islands;
mod member;
mod overlaps;
mod pace;
mod reach;
mod regions;
mod relax;
mod rigids;
mod scene;
mod step;
mod substep;
mod surface;
mod surroundings;
mod sweep;
mod terms;
mod terms_list;
mod work;

use std::borrow::{Borrow, BorrowMut};

use phys_collide::ColliderTree;
use phys_core::Reason;

pub use self::{demands::Demand, scene::SoftScene, step::SoftStep};
use self::{island::Island, surface::FeatureCache, surroundings::Surroundings, work::Work};
use crate::{Collider, Deformable, Environment, Hair, Reaction, SoftError};

/// Something that a deformable meets, by its index.
#[derive(Clone, Copy, Debug)]
pub enum Partner {
    /// A collider.
    Collider(usize),
    /// A deformable, which may be itself.
    Deformable(usize),
}

/// How deformables stand to their partners.
pub trait Ties: Sync {
    /// The collider that a deformable's pins follow.
    fn carrier(&self, deformable: usize) -> Option<usize>;

    /// The friction of a pair, given the `mean` of their own. `None` if they do not collide.
    fn friction(&self, deformable: usize, partner: Partner, mean: f64) -> Option<f64>;

    /// The friction of a deformable against a [part](phys_collide::Part) that has this `material`.
    /// With `None`, it is that against the whole collider.
    fn material_friction(&self, _deformable: usize, _material: u16) -> Option<f64> {
        None
    }
}

/// Nothing is carried, and everything collides.
struct Loose;

impl Ties for Loose {
    fn carrier(&self, _: usize) -> Option<usize> {
        None
    }

    fn friction(&self, _: usize, _: Partner, mean: f64) -> Option<f64> {
        Some(mean)
    }
}

/// Steps [`Deformable`]s among [`Collider`]s. It keeps only memory from one step to the next.
///
/// It works in the rayon pool of its caller, and gives the same bits on any number of threads.
#[derive(Default)]
pub struct SoftSolver {
    works: Vec<Work>,
    /// The hair that has stepped in an island, until it is taken.
    hairs: Vec<Option<Hair>>,
    tree: ColliderTree,
    features: FeatureCache,
    reactions: Vec<Reaction>,
    demands: Vec<Demand>,
}

impl SoftSolver {
    /// Advances `deformables` by `dt` seconds, and returns the most substeps that any took.
    pub fn step(
        &mut self,
        deformables: &mut [impl BorrowMut<Deformable>],
        colliders: &[Collider],
        environment: &Environment,
        dt: f64,
    ) -> Result<u32, SoftError> {
        self.step_tied(deformables, &Loose, colliders, environment, dt)
    }

    /// [`Self::step`], where `ties` says what carries the pins and which pairs collide.
    pub fn step_tied(
        &mut self,
        deformables: &mut [impl BorrowMut<Deformable>],
        ties: &impl Ties,
        colliders: &[Collider],
        environment: &Environment,
        dt: f64,
    ) -> Result<u32, SoftError> {
        let seen: Vec<_> = deformables.iter().map(Borrow::<Deformable>::borrow).collect();
        let scene = SoftScene { deformables: &seen, hairs: &[], ties, colliders, environment, dt };
        let substeps = self.begin(&scene)?.finish()?;
        self.commit(deformables.iter_mut().map(BorrowMut::borrow_mut));
        Ok(substeps)
    }

    /// Starts that step, which changes nothing until it is [committed](Self::commit).
    #[doc(hidden)]
    pub fn begin<'a>(&'a mut self, scene: &SoftScene<'a, '_>) -> Result<SoftStep<'a>, SoftError> {
        self.reactions.clear();
        self.demands.clear();
        self.features.prune();
        self.works.resize_with(scene.deformables.len(), Work::default);
        self.hairs.clear();
        self.hairs.resize(scene.hairs.len(), None);
        let (members, colliders) = (scene.members(&mut self.works)?, scene.colliders);
        let islands = Surroundings::new(scene, &mut self.tree).islands(
            members,
            &mut self.hairs,
            &self.features,
        )?;
        let (coupled, alone): (Vec<_>, _) = islands.into_iter().partition(Island::has_bodies);
        let near = coupled.iter().flat_map(|island| island.indices.iter().copied());
        let mut bodies: Vec<_> = near.filter(|&index| colliders[index].is_dynamic()).collect();
        bodies.sort_unstable();
        let (reactions, colliders) = (&mut self.reactions, colliders.len());
        Ok(SoftStep {
            alone,
            coupled,
            bodies,
            reactions,
            demands: &mut self.demands,
            colliders,
            is_shared: false,
            dt: scene.dt,
        })
    }

    /// Makes a step that has [finished](SoftStep::finish) final, for the deformables that it began with.
    #[doc(hidden)]
    pub fn commit<'a>(&mut self, deformables: impl Iterator<Item = &'a mut Deformable>) {
        self.works.iter_mut().zip(deformables).for_each(|(work, body)| work.store(body));
    }

    /// The hair at this `place` after that step. `None` if it was near nothing dynamic, and has yet to step.
    #[doc(hidden)]
    pub fn take_hair(&mut self, place: usize) -> Option<Hair> {
        self.hairs.get_mut(place)?.take()
    }

    /// The most substeps that any of `deformables` would take, or the error that would stop a step.
    pub fn substeps(
        deformables: &[impl Borrow<Deformable>],
        environment: &Environment,
        dt: f64,
    ) -> Result<u32, SoftError> {
        environment.check(dt)?;
        deformables.iter().enumerate().try_fold(0, |most, (index, body)| {
            Ok(pace::substeps(index, body.borrow(), environment, false, dt)?.max(most))
        })
    }

    /// The substeps that `deformable` asks for on its own, and why.
    pub fn demand(
        deformable: &Deformable,
        environment: &Environment,
        dt: f64,
    ) -> Result<(u32, Reason), SoftError> {
        let reason = pace::reason(deformable, deformable.handling.method, environment);
        Ok((Self::substeps(&[deformable], environment, dt)?, reason))
    }

    /// What each asked for in the last step, with the loads and the contacts that it had.
    pub fn demands(&self) -> &[Demand] {
        &self.demands
    }

    /// What the last step did to each collider. It is empty if the step failed.
    pub fn reactions(&self) -> &[Reaction] {
        &self.reactions
    }
}

impl std::fmt::Debug for SoftSolver {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SoftSolver").finish_non_exhaustive()
    }
}
