//! Sorts deformables and hair into islands.

use std::collections::HashMap;

use phys_core::groups::Groups;

use super::{
    SoftScene,
    hair::HairMember,
    island::Island,
    member::Member,
    pace,
    surface::{FeatureCache, MemberPair, Surfaces},
    surroundings::Surroundings,
};
use crate::{Hair, SoftError, collider::ColliderState, hair::Strands};

/// An island in the making.
#[derive(Default)]
struct Roll<'a> {
    members: Vec<Member<'a>>,
    /// Each one's place among the hair, and where it is left at the end.
    hairs: Vec<(usize, &'a mut Option<Hair>)>,
    indices: Vec<usize>,
    member_pairs: Vec<MemberPair>,
}

impl<'a> Surroundings<'a, '_> {
    /// Hair that is near nothing dynamic is in none. The rest will be left in its place among `ends`.
    pub(super) fn islands(
        &self,
        mut members: Vec<Member<'a>>,
        ends: &'a mut [Option<Hair>],
        features: &'a FeatureCache,
    ) -> Result<Vec<Island<'a>>, SoftError> {
        let member_pairs = self.survey(&mut members);
        let mut nears = members.iter().map(|own| self.near(own)).collect::<Result<Vec<_>, _>>()?;
        let mut hairs = Vec::new();
        for (place, end) in ends.iter_mut().enumerate() {
            let near = self.near_hair(place)?.unwrap_or_default();
            if near.iter().any(|&other| self.is_dynamic(other)) {
                nears.push(near);
                hairs.push((place, end));
            }
        }
        let mut groups = self.join_by_bodies(&nears);
        member_pairs.iter().for_each(|&([a, b], _)| groups.join(a, b));

        let (mut rolls, mut islands) = (Vec::<Roll>::new(), Vec::new());
        for (index, near) in nears.iter().enumerate() {
            let island = islands.get(groups.leader(index)).copied().unwrap_or(rolls.len());
            rolls.resize_with(rolls.len().max(island + 1), Roll::default);
            rolls[island].indices.extend(near);
            islands.push(island);
        }
        for (hair, &island) in hairs.into_iter().zip(&islands[members.len()..]) {
            rolls[island].hairs.push(hair);
        }
        let mut places = Vec::new();
        for (member, &island) in members.into_iter().zip(&islands) {
            places.push(rolls[island].members.len());
            rolls[island].members.push(member);
        }
        for ([a, b], friction) in member_pairs {
            rolls[islands[a]].member_pairs.push(([places[a], places[b]], friction));
        }
        rolls.into_iter().map(|roll| self.introduce(roll, features)).collect()
    }

    /// Joins the lists that have one dynamic collider, or two that may push each other.
    fn join_by_bodies(&self, nears: &[Vec<usize>]) -> Groups {
        let (mut groups, mut owners) = (Groups::new(nears.len()), HashMap::new());
        for (index, near) in nears.iter().enumerate() {
            for &body in near.iter().filter(|&&other| self.is_dynamic(other)) {
                let cluster = self.scene.colliders[body].cluster.ok_or(body);
                groups.join(index, *owners.entry(cluster).or_insert(index));
            }
        }
        groups
    }

    fn introduce(
        &self,
        roll: Roll<'a>,
        features: &'a FeatureCache,
    ) -> Result<Island<'a>, SoftError> {
        let Roll { mut members, hairs, mut indices, member_pairs } = roll;
        let SoftScene { deformables, ties, environment, dt, .. } = *self.scene;
        indices.sort_unstable();
        indices.dedup();
        let colliders = self.states(&indices);
        let bodies = colliders.iter().filter(|collider| collider.is_dynamic());
        let bodies = bodies.map(|body| 1.0 / body.source.inverse_mass).sum::<f64>()
            + hairs.iter().map(|hair| self.scene.hairs[hair.0].style().mass).sum::<f64>();
        let of_members: f64 = members.iter().map(|member| member.body.pattern.mass).sum();
        pace::spare_implicit(&mut members);
        let is_stirred = members.len() > 1 || !colliders.iter().all(ColliderState::is_fixed);
        for member in &mut members {
            self.join(member, &colliders, &indices);
            if is_stirred || !member.body.leads.is_empty() {
                member.expect_load(bodies, of_members - member.body.pattern.mass);
            }
        }
        let hairs = hairs.into_iter().map(|(place, end)| {
            let (hair, (head, frictions)) =
                (self.scene.hairs[place], self.hair_terms(place, &indices));
            let index = deformables.len() + place;
            let materials = |material| ties.material_friction(index, material);
            let strands =
                Strands::new(hair, head, &colliders, frictions, &materials, environment, dt);
            Ok(HairMember::new(index, hair, strands.map_err(|error| error.of(index))?, end))
        });
        let hairs = hairs.collect::<Result<_, SoftError>>()?;
        Ok(Island::new(
            members,
            hairs,
            colliders,
            indices,
            Surfaces::new(member_pairs),
            features,
            self.scene,
        ))
    }
}
