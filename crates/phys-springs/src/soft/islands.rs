//! Sorts deformables into islands, and finds the colliders of each.

use std::collections::HashMap;

use phys_collide::{Ball, ColliderTree, Grid};
use phys_core::{InvalidValue, groups::Groups};

use super::{Partner, Ties, island::Island, member::Member, self_collision::SelfCollision};
use crate::{Collider, SoftError, collider::ColliderState};

/// What the islands follow from, beside their members.
pub(super) struct Surroundings<'a, 'b> {
    pub(super) colliders: &'a [Collider],
    pub(super) tree: &'b ColliderTree,
    pub(super) ties: &'b dyn Ties,
    pub(super) dt: f64,
}

/// An island in the making.
#[derive(Default)]
struct Roll<'a> {
    members: Vec<Member<'a>>,
    indices: Vec<usize>,
    self_collision: SelfCollision,
}

impl<'a> Surroundings<'a, '_> {
    pub(super) fn islands(&self, members: Vec<Member<'a>>) -> Result<Vec<Island<'a>>, SoftError> {
        let nears = members.iter().map(|member| self.near(member)).collect::<Result<Vec<_>, _>>()?;
        let (mut groups, mut owners) = (Groups::new(members.len()), HashMap::new());
        for (index, near) in nears.iter().enumerate() {
            for &other in near.iter().filter(|&&other| self.colliders[other].inverse_mass > 0.0) {
                groups.join(index, *owners.entry(self.colliders[other].cluster.ok_or(other)).or_insert(index));
            }
        }
        let member_pairs = self.member_pairs(&members);
        member_pairs.iter().for_each(|&([a, b], _)| groups.join(a, b));

        let (mut rolls, mut places) = (Vec::<Roll>::new(), Vec::<[usize; 2]>::new());
        for (index, member) in members.into_iter().enumerate() {
            let island = places.get(groups.leader(index)).map_or(rolls.len(), |place| place[0]);
            rolls.resize_with(rolls.len().max(island + 1), Roll::default);
            places.push([island, rolls[island].members.len()]);
            rolls[island].members.push(member);
            rolls[island].indices.extend(&nears[index]);
        }
        for ([a, b], friction) in member_pairs {
            rolls[places[a][0]].self_collision.allow([places[a][1], places[b][1]], friction);
        }
        Ok(rolls.into_iter().map(|roll| self.introduce(roll)).collect())
    }

    fn friction(&self, member: &Member, collider: usize) -> Option<f64> {
        let mean = (member.body.handling.friction * self.colliders[collider].friction).sqrt();
        self.ties.friction(member.index, Partner::Collider(collider), mean)
    }

    /// The colliders that a member may touch, and its carrier.
    fn near(&self, member: &Member) -> Result<Vec<usize>, InvalidValue> {
        let carrier = self.ties.carrier(member.index);
        if let Some(missing) = carrier.filter(|&carrier| carrier >= self.colliders.len()) {
            let allowed = format!("below {}", self.colliders.len());
            return Err(InvalidValue::new("a carrier", allowed, missing));
        }
        let (mut near, mut bodies) = (Vec::from_iter(carrier), Vec::new());
        self.tree.for_each_near(&member.reach, |other| {
            let (other, collider) = (other as usize, &self.colliders[other as usize]);
            if collider.may_reach(&member.reach, self.dt) && self.friction(member, other).is_some() {
                if collider.inverse_mass > 0.0 { &mut bodies } else { &mut near }.push(other);
            }
        });
        // A body in an island takes more substeps, so it must be near a point and not just the whole.
        let balls: Vec<_> = bodies.iter().map(|&body| self.colliders[body].swept_ball(self.dt)).collect();
        let (grid, mut is_near) = (Grid::new(&balls), vec![false; bodies.len()]);
        let skin = if bodies.is_empty() { &[][..] } else { &member.body.pattern.skin };
        for &slot in skin {
            let ball = Ball::new(member.body.positions[slot as usize], member.travel);
            grid.for_each_near(&ball, |body| is_near[body] |= balls[body].touches(&ball));
        }
        near.extend(bodies.into_iter().zip(is_near).filter_map(|(body, is_near)| is_near.then_some(body)));
        Ok(near)
    }

    /// The pairs of members that may touch, each with its friction.
    fn member_pairs(&self, members: &[Member]) -> Vec<([usize; 2], f64)> {
        let reaches: Vec<Ball> = members.iter().map(|member| member.reach).collect();
        let (grid, mut pairs) = (Grid::new(&reaches), Vec::new());
        for (a, reach) in reaches.iter().enumerate() {
            grid.for_each_near(reach, |b| {
                let [first, second] = [a, b].map(|index| &members[index].body.handling);
                if a < b || a == b && first.self_collision {
                    let mean = (first.friction * second.friction).sqrt();
                    let friction = self.ties.friction(a, Partner::Deformable(b), mean);
                    pairs.extend(friction.map(|friction| ([a, b], friction)));
                }
            });
        }
        pairs.sort_unstable_by_key(|pair| pair.0);
        pairs
    }

    fn introduce(&self, Roll { mut members, mut indices, self_collision }: Roll<'a>) -> Island<'a> {
        indices.sort_unstable();
        indices.dedup();
        let colliders: Vec<_> =
            indices.iter().map(|&index| ColliderState::new(&self.colliders[index])).collect();
        let bodies = indices.iter().filter(|&&index| self.colliders[index].inverse_mass > 0.0);
        let bodies = bodies.map(|&index| 1.0 / self.colliders[index].inverse_mass).sum();
        let deformables: f64 = members.iter().map(|member| member.body.pattern.mass).sum();
        let is_stirred = members.len() > 1 || !colliders.iter().all(ColliderState::is_fixed);
        for member in &mut members {
            let frictions: Vec<_> = indices.iter().map(|&other| self.friction(member, other)).collect();
            let carrier = self.ties.carrier(member.index).and_then(|own| indices.binary_search(&own).ok());
            member.join(&colliders, frictions, carrier);
            if is_stirred || !member.body.leads.is_empty() {
                member.expect_load(bodies, deformables - member.body.pattern.mass);
            }
        }
        Island::new(members, colliders, indices, self_collision, self.dt)
    }
}
