//! Deformables that take their substeps together.

use phys_core::tolerance;
use phys_tasks::prelude::*;

use super::{
    SoftScene,
    coupling::Coupling,
    demands::{self, Demand},
    hair::{self, HairMember},
    implicit,
    member::Member,
    rigids::Rigids,
    substep::Substep,
    surface::{FeatureCache, Surfaces},
    work::Implicit,
};
use crate::{
    Effort, Environment, Reaction, SoftError,
    collider::ColliderState,
    environment::MAX_DEFAULT_SUBSTEPS,
    implicit::{MOST_CUTS, Stalled},
};

/// Substeps that have become shorter than this share of what would do are lengthened.
const NEEDLESSLY_SHORT: f64 = 0.7;

pub(super) struct Island<'a> {
    pub(super) members: Vec<Member<'a>>,
    hairs: Vec<HairMember<'a>>,
    pub(super) rigids: Rigids<'a>,
    /// Where each collider is in the caller's list.
    pub(super) indices: Vec<usize>,
    surfaces: Surfaces<'a>,
    features: &'a FeatureCache,
    coupling: Coupling,
    /// The memory of the implicit solver, which its first such member lends.
    implicit: Option<Box<Implicit>>,
    environment: &'a Environment,
    dt: f64,
    /// The longest substep that its contacts and its hair allow.
    longest: f64,
    /// The same without the hair.
    for_contact: f64,
    /// How many it has taken.
    substeps: u32,
    /// Whether the implicit solver has failed. Nothing is then stepped until a restart.
    is_stalled: bool,
}

impl<'a> Island<'a> {
    /// The members have been given their terms with the colliders.
    pub(super) fn new(
        mut members: Vec<Member<'a>>,
        hairs: Vec<HairMember<'a>>,
        colliders: Vec<ColliderState<'a>>,
        indices: Vec<usize>,
        surfaces: Surfaces<'a>,
        features: &'a FeatureCache,
        &SoftScene { environment, dt, .. }: &SoftScene<'a, '_>,
    ) -> Self {
        let host = members.iter_mut().find(|member| member.is_implicit());
        let mut implicit = host.map(|host| host.work.implicit.take().unwrap_or_default());
        implicit.iter_mut().for_each(|implicit| implicit.enlist(&members));
        let least = environment.substeps.unwrap_or_else(|| {
            implicit::substeps(&members, &colliders, surfaces.has_member_pairs(), dt)
        });
        let of_hairs = hairs.iter().map(|hair| hair.strands.longest_substep());
        Self {
            longest: of_hairs.fold(dt / f64::from(least), f64::min),
            for_contact: dt / f64::from(least),
            members,
            hairs,
            environment,
            rigids: Rigids::new(colliders, dt),
            indices,
            surfaces,
            features,
            coupling: Coupling::default(),
            implicit,
            dt,
            substeps: 0,
            is_stalled: false,
        }
    }

    pub(super) fn has_bodies(&self) -> bool {
        self.rigids.colliders.iter().any(ColliderState::is_dynamic)
    }

    /// Goes to the start of the step.
    pub(super) fn restart(&mut self) {
        let colliders = self.rigids.colliders.iter().map(|own| ColliderState::new(own.source));
        self.rigids = Rigids::new(colliders.collect(), self.dt);
        self.surfaces.restart(&self.members, &self.rigids.colliders, self.features, self.dt);
        self.coupling.forget();
        self.hairs.iter_mut().for_each(HairMember::restart);
        (self.substeps, self.is_stalled) = (0, false);
        let longest = self.members.iter().map(|member| member.longest).fold(self.longest, f64::min);
        let colliders = &self.rigids.colliders;
        self.members.par_iter_mut().for_each(|member| member.load(colliders, longest));
    }

    /// Halves the substeps if the implicit solver has stalled, and tells whether that is worth a restart.
    pub(super) fn cut(&mut self) -> bool {
        let Some(implicit) = self.implicit.as_mut().filter(|_| self.is_stalled) else {
            return false;
        };
        let may_cut = implicit.effort.cuts < MOST_CUTS.into();
        if may_cut {
            implicit.effort.cuts += 1;
            self.longest = 0.5 * self.members.iter().map(|own| own.h).fold(self.longest, f64::min);
            self.for_contact = self.longest;
        }
        may_cut
    }

    /// Takes the whole step, with colliders that follow their flights.
    pub(super) fn run_alone(&mut self) {
        loop {
            self.restart();
            self.run(0.0, self.dt);
            if !self.cut() {
                return;
            }
        }
    }

    /// Takes the substeps that fill `duration` seconds from `start`.
    pub(super) fn run(&mut self, start: f64, duration: f64) {
        let _span = demands::span();
        let (mut left, mut remaining, mut h) = (0, duration, f64::INFINITY);
        for member in &mut self.members {
            member.resume(&self.rigids.colliders, 1.0 - start / self.dt);
        }
        self.surfaces.forbid_jumps(&self.members, &mut self.rigids.colliders);
        while !self.is_stalled {
            let wanted =
                self.members.iter_mut().map(Member::wanted_substep).fold(self.longest, f64::min);
            let wanted = wanted.max(self.longest.min(self.dt / f64::from(MAX_DEFAULT_SUBSTEPS)));
            let count = (remaining / wanted - tolerance::WHOLE_STEPS).ceil().max(1.0) as u32;
            if count > left || f64::from(count) < NEEDLESSLY_SHORT * f64::from(left) {
                (left, h) = (count, remaining / f64::from(count));
                self.members.iter_mut().for_each(|member| member.retime(h));
            }
            let time = start + duration - remaining;
            remaining = h * f64::from(left - 1);
            let rest = (1.0 - (start + duration - remaining) / self.dt).max(0.0);
            self.rigids.begin(time, h, remaining);
            self.is_stalled = self.take(Substep { number: self.substeps, h, left, rest }).is_err();
            self.substeps += 1;
            left -= 1;
            if left == 0 {
                break;
            }
        }
        demands::tell_shares(&self.members, &self.hairs, self.for_contact);
    }

    fn take(&mut self, substep: Substep) -> Result<(), Stalled> {
        let has_bodies = self.has_bodies();
        let Self { members, hairs, rigids, surfaces, .. } = self;
        if !hairs.is_empty() {
            hair::advance(hairs, rigids, substep.h);
        }
        members.par_iter_mut().for_each(|member| member.advance(rigids, substep));
        if has_bodies && (members.is_empty() || !members.iter().all(Member::is_implicit)) {
            self.coupling.solve(members, rigids, surfaces, self.environment.load(), substep.h);
        }
        if let Some(implicit) = &mut self.implicit {
            implicit.advance(members, rigids, surfaces, substep)?;
        }
        hair::follow(hairs, rigids, substep.h);
        let may_be_pushed = !surfaces.is_idle();
        members
            .par_iter_mut()
            .for_each(|member| member.meet_walls(&rigids.colliders, may_be_pushed));
        surfaces.solve(members, rigids, substep.h);
        members.iter_mut().for_each(Member::finish_substep);
        Ok(())
    }

    /// How many substeps it took, or why its step cannot stand.
    pub(super) fn outcome(&self) -> Result<u32, SoftError> {
        if let Some(host) = self.members.iter().find(|own| self.is_stalled && own.is_implicit()) {
            let substeps = (self.dt / host.h).round() as u32;
            return Err(SoftError::NotConverged { index: host.index, substeps });
        }
        match self.members.iter().find(|member| !member.is_bounded()) {
            Some(member) => Err(SoftError::Diverged { index: member.index }),
            None => Ok(self.substeps),
        }
    }

    /// Adds to the colliders' `reactions` and to the `demands`, and leaves each member's end in its memory.
    pub(super) fn close(mut self, reactions: &mut [Reaction], demands: &mut Vec<Demand>) {
        demands.extend(demands::demands(&self.members, &self.hairs, self.for_contact, self.dt));
        for (collider, &index) in self.rigids.colliders.iter().zip(&self.indices) {
            reactions[index].add(&collider.recoil.reaction);
        }
        for (collider, reaction) in self.members.iter().flat_map(|own| own.work.regions.reactions())
        {
            reactions[self.indices[collider]].add(reaction);
        }
        let effort = self.implicit.as_ref().map_or(Effort::default(), |own| own.effort);
        self.members.par_iter_mut().for_each(|member| member.close(effort));
        self.hairs.drain(..).for_each(HairMember::close);
    }
}

impl Drop for Island<'_> {
    fn drop(&mut self) {
        if let Some(host) = self.members.iter_mut().find(|member| member.is_implicit()) {
            host.work.implicit = self.implicit.take();
        }
    }
}
