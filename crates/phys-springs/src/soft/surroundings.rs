//! Finds what each deformable and each head of hair may touch in a step.

use phys_collide::{Ball, ColliderTree, Grid, SweptBounds};
use phys_core::InvalidValue;

use super::{
    Partner, SoftScene, member::Member, surface::MemberPair, terms::exits, terms_list::TermsList,
};
use crate::{SoftError, collider::ColliderState};

pub(super) struct Surroundings<'a, 'b> {
    pub(super) scene: &'b SoftScene<'a, 'b>,
    tree: &'b ColliderTree,
}

impl<'a, 'b> Surroundings<'a, 'b> {
    pub(super) fn new(scene: &'b SoftScene<'a, 'b>, tree: &'b mut ColliderTree) -> Self {
        tree.update(scene.colliders.iter().map(|collider| collider.swept_bounds(scene.dt)));
        Self { scene, tree }
    }

    pub(super) fn is_dynamic(&self, collider: usize) -> bool {
        self.scene.colliders[collider].is_dynamic()
    }

    pub(super) fn states(&self, indices: &[usize]) -> Vec<ColliderState<'a>> {
        indices.iter().map(|&index| ColliderState::new(&self.scene.colliders[index])).collect()
    }

    /// That of the deformable or hair `index`, whose `own` is given, against a collider.
    fn friction(&self, index: usize, own: f64, collider: usize) -> Option<f64> {
        let mean = (own * self.scene.colliders[collider].friction).sqrt();
        self.scene.ties.friction(index, Partner::Collider(collider), mean)
    }

    /// The colliders that `index` collides with, and that may come into its `reach`.
    fn reaching(&self, index: usize, reach: &Ball) -> Vec<usize> {
        let mut found = Vec::new();
        self.tree.for_each_near(reach, |other| found.push(other as usize));
        found.retain(|&other| {
            self.scene.colliders[other].may_reach(reach, self.scene.dt)
                && self.friction(index, 0.0, other).is_some()
        });
        found
    }

    /// The pairs of members that may touch. Each member first makes room for what may throw it.
    pub(super) fn survey(&self, members: &mut [Member]) -> Vec<MemberPair> {
        let SoftScene { colliders, dt, .. } = *self.scene;
        for member in &mut *members {
            let strikers = self.reaching(member.index, &member.reach).into_iter();
            let speeds = strikers.map(|other| colliders[other].speed_near(&member.reach, dt));
            member.expect_blow(speeds.fold(0.0, f64::max));
        }
        let pairs = self.member_pairs(members);
        let speeds: Vec<_> = members.iter().map(|member| member.speed).collect();
        let mut has_grown = false;
        for &([a, b], _) in &pairs {
            has_grown |= members[a].expect_blow(speeds[b]) | members[b].expect_blow(speeds[a]);
        }
        if has_grown { self.member_pairs(members) } else { pairs }
    }

    /// The colliders that a member may touch, and its carrier, in order.
    pub(super) fn near(&self, member: &Member) -> Result<Vec<usize>, InvalidValue> {
        let SoftScene { colliders, ties, dt, .. } = *self.scene;
        let carrier = ties.carrier(member.index);
        if let Some(missing) = carrier.filter(|&carrier| carrier >= colliders.len()) {
            let allowed = format!("below {}", colliders.len());
            return Err(InvalidValue::new("a carrier", allowed, missing));
        }
        let reaching = self.reaching(member.index, &member.reach).into_iter();
        let (bodies, mut near): (Vec<_>, _) = reaching.partition(|&other| self.is_dynamic(other));
        // A body in an island takes more substeps, so it must be near a point and not just the whole.
        let balls: Vec<_> = bodies.iter().map(|&body| colliders[body].swept_ball(dt)).collect();
        let (grid, mut is_near) = (Grid::new(&balls), vec![false; bodies.len()]);
        let skin = if bodies.is_empty() { &[][..] } else { &member.body.pattern.skin };
        for &slot in skin {
            let ball = Ball::new(member.body.positions[slot as usize], member.travel);
            grid.for_each_near(&ball, |body| is_near[body] |= balls[body].touches(&ball));
        }
        let bodies = bodies.into_iter().zip(is_near).filter(|body| body.1).map(|body| body.0);
        near.extend(bodies.chain(carrier));
        near.sort_unstable();
        near.dedup();
        Ok(near)
    }

    /// The same for a head of hair, or `None` if it has lost its head.
    pub(super) fn near_hair(&self, place: usize) -> Result<Option<Vec<usize>>, SoftError> {
        let SoftScene { deformables, hairs, ties, colliders, environment, dt } = *self.scene;
        let index = deformables.len() + place;
        let Some(head) = ties.carrier(index) else { return Ok(None) };
        hairs[place].check_head(colliders.get(head))?;
        hairs[place].substeps(environment, dt).map_err(|error| error.of(index))?;
        let mut near = self.reaching(index, &hairs[place].sweep(&colliders[head], dt));
        near.push(head);
        near.sort_unstable();
        near.dedup();
        Ok(Some(near))
    }

    /// Gives a member its terms with those that it may reach of the `colliders`, which have these
    /// `indices`. Those are in order.
    pub(super) fn join(&self, member: &mut Member, colliders: &[ColliderState], indices: &[usize]) {
        let (index, own) = (member.index, member.body.handling.friction);
        let carrier = self.scene.ties.carrier(index);
        member.carrier = carrier.and_then(|own| indices.binary_search(&own).ok());
        member.carrier.into_iter().for_each(|carrier| member.attach_pins(&colliders[carrier]));
        let mut met = self.reaching(index, &member.reach);
        met.extend(carrier);
        met.sort_unstable();
        met.dedup();
        let (exits, mut list) =
            (exits(member.body, self.scene.colliders, self.tree), TermsList::default());
        for other in met {
            if let (Ok(place), Some(friction)) =
                (indices.binary_search(&other), self.friction(index, own, other))
            {
                let exit = exits.get(&other).copied();
                let terms =
                    member.terms_with(&colliders[place], friction, carrier == Some(other), exit);
                let materials = |material| self.scene.ties.material_friction(index, material);
                list.push(place, terms.with_materials(colliders[place].source, &materials));
            }
        }
        member.terms = list;
    }

    /// The place of a hair's head among `indices`, and its friction against each of them.
    pub(super) fn hair_terms(&self, place: usize, indices: &[usize]) -> (usize, Vec<Option<f64>>) {
        let index = self.scene.deformables.len() + place;
        let (own, head) =
            (self.scene.hairs[place].style().friction, self.scene.ties.carrier(index));
        let frictions = indices.iter().map(|&other| self.friction(index, own, other)).collect();
        (indices.partition_point(|&other| Some(other) < head), frictions)
    }

    /// The pairs of members that may touch, each with its friction.
    fn member_pairs(&self, members: &[Member]) -> Vec<MemberPair> {
        let (mut tree, mut pairs) = (ColliderTree::default(), Vec::new());
        tree.update(members.iter().map(|member| SweptBounds { aabb: member.bounds, moves: true }));
        for (a, member) in members.iter().enumerate() {
            tree.for_each_overlapping(&member.bounds, |b| {
                let b = b as usize;
                let [first, second] = [a, b].map(|index| &members[index].body.handling);
                if a < b && member.bounds.overlaps(&members[b].bounds)
                    || a == b && first.self_collision && !member.is_everted
                {
                    let mean = (first.friction * second.friction).sqrt();
                    let friction = self.scene.ties.friction(a, Partner::Deformable(b), mean);
                    pairs.extend(friction.map(|friction| ([a, b], friction)));
                }
            });
        }
        pairs.sort_unstable_by_key(|pair| pair.0);
        pairs
    }
}
