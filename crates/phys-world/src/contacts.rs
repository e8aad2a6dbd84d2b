//! What contact did in the last step: its impacts, its resting contacts, and the loads on fixed things.

use glam::DVec3;
use hecs::{Entity, World};
use phys_contact::{Collider, GrainContact, Reaction, RestingContact};
use phys_tasks::prelude::*;

use crate::{
    BodyId, Impact, Physics, StepError, Wrench,
    solvers::Method,
    sync::{Borrows, CHUNK, Tables},
};

/// A resting contact that bore a load at the end of the last step. A flat face counts as one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The body that the force is on.
    pub body: BodyId,
    /// The body that pushes it, or `None` for a plane, a container or a mesh.
    pub other: Option<BodyId>,
    /// The centre of pressure.
    pub point: DVec3,
    /// The unit normal, towards `body`.
    pub normal: DVec3,
    /// In newtons, with friction.
    pub force: DVec3,
}

impl Physics {
    /// The resting contacts of bodies with each other, and with planes and meshes.
    pub fn contacts(&mut self, world: &World) -> Result<Vec<Contact>, StepError> {
        self.sync_in(world, &Tables(&Borrows::of(world)?.tables()))?;
        let describe = |RestingContact { body, other, point, normal, force, .. }| Contact {
            body: BodyId(body),
            other: other.map(BodyId),
            point,
            normal,
            force,
        };
        Ok(match self.method() {
            Method::Free => Vec::new(),
            Method::Rigid => self
                .solvers
                .rigid
                .resting_contacts(&self.mirror.store)
                .into_iter()
                .map(describe)
                .collect(),
            Method::Grains => self.grain_contacts()?,
        })
    }

    fn grain_contacts(&mut self) -> Result<Vec<Contact>, StepError> {
        let contacts = self.solvers.grains.contacts_in(&mut self.mirror.store, &self.scenery);
        let describe = |GrainContact { body, other, other_id, lever, normal, force, .. }| {
            let own = self.mirror.store.get(body as u32)?;
            let solid = self.mirror.identify(other).filter(|_| matches!(other, Collider::Body(_)));
            let other = other_id.map(BodyId).or(solid.map(|(id, _)| id));
            Some(Contact {
                body: BodyId(own.id),
                other,
                point: own.body.position + lever,
                normal,
                force,
            })
        };
        Ok(self
            .agree(contacts.map_err(StepError::Contact))?
            .into_iter()
            .filter_map(describe)
            .collect())
    }

    /// The impacts of the last step, in order of time. The Hertz and Hooke models have none.
    pub fn impacts(&self) -> Vec<Impact> {
        let mut impacts: Vec<_> = self.impacts.iter().flatten().copied().collect();
        impacts.sort_by(|a, b| a.time.total_cmp(&b.time));
        impacts
    }

    /// Names their bodies now, since those may be gone by the time that anyone asks.
    pub(crate) fn collect_impacts(&mut self) {
        let start = self.time();
        let describe = |impact: phys_contact::Impact| {
            let part = self.mirror.facet(impact.other).map_or(impact.part, |facet| facet.part);
            let mut sides = [
                (self.mirror.identify(impact.other)?, part),
                (self.mirror.identify(Collider::Body(impact.body))?, 0),
            ];
            let mut normal = impact.normal;
            if sides[1].0.0 < sides[0].0.0 {
                sides.reverse();
                normal = -normal;
            }
            Some(Impact {
                time: start + impact.time,
                ids: sides.map(|((id, _), _)| id),
                entities: sides.map(|((_, entity), _)| entity),
                parts: sides.map(|(_, part)| part),
                point: impact.point,
                normal,
                impulse: impact.impulse,
            })
        };
        self.solvers
            .rigid
            .unsorted_impacts()
            .with_min_len(CHUNK)
            .map(describe)
            .collect_into_vec(&mut self.impacts);
    }

    /// The mean contact force over the last step on each fixed or kinematic body that had any, and
    /// its torque about the body's [`Position`](crate::Position).
    pub fn contact_forces(&self) -> impl Iterator<Item = (Entity, Wrench)> {
        self.reactions.iter().copied()
    }

    /// Sums what the solvers, the deformables and the other ranks have found in this step.
    pub(crate) fn collect_reactions(&mut self, world: &World) {
        let of_solvers =
            self.solvers.reactions().filter_map(|Reaction { on, force, torque, .. }| {
                let facet = self.mirror.facet(on);
                let torque = facet.map_or(torque, |facet| torque + facet.lever.cross(force));
                Some((self.mirror.identify(on)?, Wrench { force, torque }))
            });
        let of_softs = self.softs.forces.iter().filter_map(|&(entity, wrench)| {
            Some(((*world.get::<&BodyId>(entity).ok()?, entity), wrench))
        });
        let parts = &mut self.reaction_parts;
        parts.clear();
        parts.extend(
            of_solvers
                .chain(of_softs)
                .enumerate()
                .map(|(rank, ((id, entity), wrench))| (id, rank, entity, wrench)),
        );
        if !self.ranks.comm.is_alone() {
            // Every rank has each thing that does not give way, but as an entity of its own.
            let own: Vec<_> = parts
                .iter()
                .map(|&(id, _, _, Wrench { force, torque })| (id.0, force, torque))
                .collect();
            let mut query = world.query::<(&BodyId, Entity, &crate::Motion)>();
            let fixed: std::collections::HashMap<_, _> = query
                .iter()
                .filter(|body| *body.2 != crate::Motion::Dynamic)
                .map(|(&id, entity, _)| (id, entity))
                .collect();
            let all = self.ranks.comm.all_gather(own).into_iter().flatten().enumerate();
            parts.clear();
            parts.extend(all.filter_map(|(rank, (id, force, torque))| {
                Some((BodyId(id), rank, *fixed.get(&BodyId(id))?, Wrench { force, torque }))
            }));
        }
        parts.sort_unstable_by_key(|part| (part.0, part.1));
        self.reactions.clear();
        self.reactions.extend(parts.chunk_by(|a, b| a.0 == b.0).map(|parts| {
            let mut sum = Wrench::default();
            parts.iter().for_each(|part| sum += part.3);
            (parts[0].2, sum)
        }));
    }
}
