//! Deformables that take their substeps together.

use phys_collide::{Ball, Grid};
use phys_core::{InvalidValue, groups::Groups};
use rayon::prelude::*;

use super::{
    Partner, Ties,
    implicit::{self, Implicit},
    member::Member,
    mutual::Mutual,
};
use crate::{
    Collider, Effort, Reaction, SoftError,
    collider::Mover,
    implicit::{MOST_CUTS, Stalled},
};

pub(super) struct Island<'a> {
    members: Vec<Member<'a>>,
    movers: Vec<Mover<'a>>,
    /// The index of each mover's collider.
    colliders: Vec<usize>,
    mutual: Mutual,
    effort: Effort,
}

impl<'a> Island<'a> {
    pub(super) fn all(
        members: Vec<Member<'a>>,
        colliders: &'a [Collider],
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
            let near = (0..colliders.len()).filter(|&other| {
                carrier == Some(other) || colliders[other].may_reach(&member.reach, dt)
            });
            let near: Vec<_> = near.collect();
            for &other in near.iter().filter(|&&other| colliders[other].inverse_mass > 0.0) {
                groups.join(index, *owners[other].get_or_insert(index));
            }
            nears.push(near);
        }
        let meetings = meetings(&members, ties);
        meetings.iter().for_each(|&([a, b], _)| groups.join(a, b));

        let (mut islands, mut places) = (Vec::<Self>::new(), Vec::<[usize; 2]>::new());
        for (index, member) in members.into_iter().enumerate() {
            let island = places.get(groups.leader(index)).map_or(islands.len(), |place| place[0]);
            if island == islands.len() {
                islands.push(Self {
                    members: Vec::new(),
                    movers: Vec::new(),
                    colliders: Vec::new(),
                    mutual: Mutual::default(),
                    effort: Effort::default(),
                });
            }
            places.push([island, islands[island].members.len()]);
            islands[island].members.push(member);
            islands[island].colliders.extend(&nears[index]);
        }
        for ([a, b], friction) in meetings {
            islands[places[a][0]].mutual.allow([places[a][1], places[b][1]], friction);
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
        self.colliders.sort_unstable();
        self.colliders.dedup();
        self.movers.extend(self.colliders.iter().map(|&index| Mover::new(&colliders[index])));
        let bodies = self.movers.iter().filter(|mover| mover.is_dynamic());
        let burden = bodies.map(|mover| 1.0 / mover.collider.inverse_mass).sum();
        let least = self.members[0].environment.substeps.unwrap_or_else(|| {
            implicit::substeps(&self.members, &self.movers, self.mutual.has_meetings(), dt)
        });
        let substeps = self.members.iter().try_fold(least, |most, member| {
            member.substeps_under(burden).map(|count| count.max(most))
        })?;
        for member in &mut self.members {
            let (index, own) = (member.index, member.body.handling.friction);
            let frictions = self.colliders.iter().map(|&other| {
                ties.friction(
                    index,
                    Partner::Collider(other),
                    (own * colliders[other].friction).sqrt(),
                )
            });
            let carrier =
                ties.carrier(index).and_then(|carrier| self.colliders.binary_search(&carrier).ok());
            member.join(substeps, &self.movers, frictions, carrier);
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
            self.movers.iter_mut().for_each(|mover| *mover = Mover::new(mover.collider));
            self.mutual.forget();
        }
        self.effort = implicit.effort;
        self.members[host].work.implicit = Some(implicit);
        Ok(())
    }

    fn take_substeps(&mut self, mut implicit: Option<&mut Implicit>) -> Result<(), Stalled> {
        let Self { members, movers, mutual, .. } = self;
        let (substeps, h) = (members[0].substeps, members[0].h);
        members.par_iter_mut().for_each(Member::load);
        for substep in 0..substeps {
            movers.iter_mut().for_each(|mover| mover.begin(f64::from(substep) * h, h));
            members.par_iter_mut().for_each(|member| member.advance(movers, substep));
            for member in members.iter_mut().filter(|member| !member.is_implicit()) {
                member.push_movers(movers, substep);
            }
            if let Some(implicit) = &mut implicit {
                implicit.advance(members, movers, mutual, substep)?;
            }
            mutual.solve(members);
            members.par_iter_mut().for_each(|member| member.finish_substep(movers));
        }
        Ok(())
    }

    pub(super) fn commit(mut self, reactions: &mut [Reaction]) {
        for (mover, &collider) in self.colliders.iter().enumerate() {
            reactions[collider].add(&self.movers[mover].reaction);
            self.members
                .iter()
                .for_each(|member| member.work.regions.credit(mover, &mut reactions[collider]));
        }
        self.members.par_iter_mut().for_each(|member| member.store(self.effort));
    }
}

/// The pairs of members that may touch, each with its friction.
fn meetings(members: &[Member], ties: &impl Ties) -> Vec<([usize; 2], f64)> {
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
