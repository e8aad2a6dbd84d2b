//! Steps ropes, cloth and jelly.
//!
//! Those that may touch each other, or one collider that gives way, form an *island*. An island's
//! members take their substeps together, and islands run side by side.

mod air;
mod attachments;
mod contacts;
mod explicit;
mod implicit;
mod island;
mod member;
mod regions;
mod relax;
mod self_collision;
mod substeps;
mod terms;
mod work;

use std::borrow::{Borrow, BorrowMut};

use phys_collide::ColliderTree;
use rayon::prelude::*;

pub(crate) use self::air::DRAG_COEFFICIENT;
use self::{island::Island, member::Member, work::Work};
use crate::{Collider, Deformable, Environment, Reaction, SoftError};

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
    tree: ColliderTree,
    reactions: Vec<Reaction>,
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
        self.reactions.clear();
        environment.check(dt)?;
        colliders.iter().try_for_each(Collider::check)?;
        self.works.resize_with(deformables.len(), Work::default);
        let members =
            deformables.iter_mut().zip(&mut self.works).enumerate().map(|(index, (body, work))| {
                Member::new(index, body.borrow_mut(), work, environment, dt)
            });
        let members = members.collect::<Result<_, _>>()?;
        self.tree.update(colliders.iter().map(|collider| collider.swept_bounds(dt)));
        let mut islands = Island::all(members, colliders, &self.tree, ties, dt)?;
        let results: Vec<_> = rayon::scope(|_| {
            islands.par_iter_mut().with_max_len(1).map(|island| island.run()).collect()
        });
        let substeps =
            results.into_iter().try_fold(0, |most, result| result.map(|count| count.max(most)))?;

        self.reactions.resize(colliders.len(), Reaction::default());
        islands.into_iter().for_each(|island| island.commit(&mut self.reactions));
        Ok(substeps)
    }

    /// The most substeps that any of `deformables` would take, or the error that would stop a step.
    pub fn substeps(
        deformables: &[impl Borrow<Deformable>],
        environment: &Environment,
        dt: f64,
    ) -> Result<u32, SoftError> {
        environment.check(dt)?;
        deformables.iter().enumerate().try_fold(0, |most, (index, body)| {
            Ok(substeps::count(index, body.borrow(), environment, 0.0, dt)?.max(most))
        })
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
