//! Deformables that take their substeps together.

use phys_collide::{Ball, ColliderTree, Grid};
use phys_core::{InvalidValue, groups::Groups};
use rayon::prelude::*;

use super::{
    Partner, Ties, implicit, member::Member, self_collision::SelfCollision, work::Implicit,
};
use crate::{
    Collider, Effort, Reaction, SoftError,
    collider::ColliderState,
    implicit::{MOST_CUTS, Stalled},
};

pub(super) struct Island<'a> {
    members: Vec<Member<'a>>,
    colliders: Vec<ColliderState<'a>>,
    /// Where each collider is in the caller's list.
    indices: Vec<usize>,
    self_collision: SelfCollision,
    effort: Effort,
}

impl<'a> Island<'a> {
    pub(super) fn all(
        members: Vec<Member<'a>>,
        colliders: &'a [Collider],
        tree: &ColliderTree,
        ties: &impl Ties,
        dt: f64,
    ) -> Result<Vec<Self>, SoftError> {
        let mut groups = Groups::new(members.len());
        let (mut owners, mut nears) = (vec![None; colliders.len()], Vec::new());
        for (index, member) in members.iter().enumerate() {
            let carrier = ties.carrier(index);
            if let Some(missing) = carrier.filter(|&carrier| carrier >= colliders.len()) {
                return Err(InvalidValue::new(
                    "a carrier",
                    format!("below {}", colliders.len()),
                    missing,
                )
                .into());
            }
            let mut near = Vec::from_iter(carrier);
            tree.for_each_near(&member.reach, |other| {
                if colliders[other as usize].may_reach(&member.reach, dt) {
                    near.push(other as usize);
                }
            });
            for &other in near.iter().filter(|&&other| colliders[other].inverse_mass > 0.0) {
                groups.join(index, *owners[other].get_or_insert(index));
            }
            nears.push(near);
        }
        let member_pairs = member_pairs(&members, ties);
        member_pairs.iter().for_each(|&([a, b], _)| groups.join(a, b));

        let (mut islands, mut places) = (Vec::<Self>::new(), Vec::<[usize; 2]>::new());
        for (index, member) in members.into_iter().enumerate() {
            let island = places.get(groups.leader(index)).map_or(islands.len(), |place| place[0]);
            if island == islands.len() {
                islands.push(Self {
                    members: Vec::new(),
                    colliders: Vec::new(),
                    indices: Vec::new(),
                    self_collision: SelfCollision::default(),
                    effort: Effort::default(),
                });
            }
            places.push([island, islands[island].members.len()]);
            islands[island].members.push(member);
            islands[island].indices.extend(&nears[index]);
        }
        for ([a, b], friction) in member_pairs {
            islands[places[a][0]].self_collision.allow([places[a][1], places[b][1]], friction);
        }
        islands.iter_mut().try_for_each(|island| island.introduce(colliders, ties, dt))?;
        Ok(islands)
    }

    fn introduce(
        &mut self,
        colliders: &'a [Collider],
        ties: &impl Ties,
        dt: f64,
    ) -> Result<(), SoftError> {
        self.indices.sort_unstable();
        self.indices.dedup();
        self.colliders
            .extend(self.indices.iter().map(|&index| ColliderState::new(&colliders[index])));
        let bodies = self.colliders.iter().filter(|collider| collider.is_dynamic());
        let burden = bodies.map(|collider| 1.0 / collider.source.inverse_mass).sum();
        let least = self.members[0].environment.substeps.unwrap_or_else(|| {
            implicit::substeps(&self.members, &self.colliders, self.self_collision.has_pairs(), dt)
        });
        let substeps = self.members.iter().try_fold(least, |most, member| {
            member.substeps_under(burden).map(|count| count.max(most))
        })?;
        for member in &mut self.members {
            let (index, own) = (member.index, member.body.handling.friction);
            let frictions = self.indices.iter().map(|&other| {
                ties.friction(
                    index,
                    Partner::Collider(other),
                    (own * colliders[other].friction).sqrt(),
                )
            });
            let carrier =
                ties.carrier(index).and_then(|carrier| self.indices.binary_search(&carrier).ok());
            member.join(substeps, &self.colliders, frictions, carrier);
        }
        Ok(())
    }

    pub(super) fn run(&mut self) -> Result<u32, SoftError> {
        let outcome = match self.members.iter().position(Member::is_implicit) {
            Some(host) => self.run_until_converged(host),
            None => self.take_substeps(None).map_err(|Stalled| 0),
        };
        let substeps = self.members[0].substeps;
        outcome.map_err(|index| SoftError::NotConverged { index, substeps })?;
        match self.members.iter().find(|member| !member.is_bounded()) {
            Some(member) => Err(SoftError::Diverged { index: member.index }),
            None => Ok(substeps),
        }
    }

    /// Takes the step again in shorter substeps while the implicit solver stalls. An error is the
    /// index of the `host`, the member that keeps the solver's memory.
    fn run_until_converged(&mut self, host: usize) -> Result<(), usize> {
        let mut implicit = self.members[host].work.implicit.take().unwrap_or_default();
        implicit.enlist(&self.members);
        while self.take_substeps(Some(&mut implicit)).is_err() {
            if implicit.effort.cuts == MOST_CUTS.into() {
                return Err(self.members[host].index);
            }
            implicit.effort.cuts += 1;
            self.members.iter_mut().for_each(Member::cut);
            self.colliders
                .iter_mut()
                .for_each(|collider| *collider = ColliderState::new(collider.source));
            self.self_collision.forget();
        }
        self.effort = implicit.effort;
        self.members[host].work.implicit = Some(implicit);
        Ok(())
    }

    fn take_substeps(&mut self, mut implicit: Option<&mut Implicit>) -> Result<(), Stalled> {
        let Self { members, colliders, self_collision, .. } = self;
        let (substeps, h) = (members[0].substeps, members[0].h);
        members.par_iter_mut().for_each(Member::load);
        for substep in 0..substeps {
            colliders.iter_mut().for_each(|collider| collider.begin(f64::from(substep) * h, h));
            members.par_iter_mut().for_each(|member| member.advance(colliders, substep));
            for member in members.iter_mut().filter(|member| !member.is_implicit()) {
                member.push_colliders(colliders, substep);
            }
            if let Some(implicit) = &mut implicit {
                implicit.advance(members, colliders, self_collision, substep)?;
            }
            self_collision.solve(members);
            members.par_iter_mut().for_each(|member| member.finish_substep(colliders));
        }
        Ok(())
    }

    pub(super) fn commit(mut self, reactions: &mut [Reaction]) {
        for (place, &index) in self.indices.iter().enumerate() {
            reactions[index].add(&self.colliders[place].reaction);
            self.members
                .iter()
                .for_each(|member| member.work.regions.credit(place, &mut reactions[index]));
        }
        self.members.par_iter_mut().for_each(|member| member.store(self.effort));
    }
}

/// The pairs of members that may touch, each with its friction.
fn member_pairs(members: &[Member], ties: &impl Ties) -> Vec<([usize; 2], f64)> {
    let reaches: Vec<Ball> = members.iter().map(|member| member.reach).collect();
    let (grid, mut pairs) = (Grid::new(&reaches), Vec::new());
    for (a, reach) in reaches.iter().enumerate() {
        grid.for_each_near(reach, |b| {
            let [first, second] = [a, b].map(|index| &members[index].body.handling);
            if a < b || a == b && first.self_collision {
                let friction = ties.friction(
                    a,
                    Partner::Deformable(b),
                    (first.friction * second.friction).sqrt(),
                );
                pairs.extend(friction.map(|friction| ([a, b], friction)));
            }
        });
    }
    pairs.sort_unstable_by_key(|pair| pair.0);
    pairs
}
