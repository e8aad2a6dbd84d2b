//! Which bodies the work of the last step was for. Internal: no stable API.

use hecs::Entity;
use phys_contact::Party;

use crate::{Physics, solvers::Method};

/// A body that touches nothing is still looked over, at this share of the cost of a contact's side.
const IDLE_CONTACT: f32 = 0.5;

/// To look a body or a pair over for an impact costs this share of resolving one.
const IDLE_IMPACT: f32 = 0.01;

/// A kind of work. Costs compare only within one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Moving a body, and keeping track of it.
    Motion,
    /// Either side of a contact.
    Contact,
    /// Either side of an impact.
    Impact,
}

impl Physics {
    /// Shows `visit` each piece of the last step's work: its [group](Self::group_of), the body or the wall
    /// that it was for, its kind and its cost. Call it before the world changes.
    #[doc(hidden)]
    pub fn for_each_work(&self, mut visit: impl FnMut(Option<usize>, Entity, Work, f32)) {
        let mirror = &self.mirror;
        mirror.store.for_each_cost(|handle, cost| {
            let body = mirror.entities[handle as usize];
            let group = self.group_of(body);
            for (work, share) in
                [(Work::Motion, 1.0), (Work::Contact, IDLE_CONTACT), (Work::Impact, IDLE_IMPACT)]
            {
                visit(group, body, work, share * cost);
            }
        });

        // A wall is in no group, and its side counts in that of the body.
        let mut share = |sides: [Option<Entity>; 2], work, cost| {
            let group = sides.iter().flatten().find_map(|&side| self.group_of(side));
            sides.into_iter().flatten().for_each(|side| visit(group, side, work, cost));
        };
        let entity = |party| match party {
            Party::Body(handle) => mirror.entities.get(handle as usize).copied(),
            Party::Obstacle(id) => {
                let place = mirror.obstacles.binary_search_by_key(&id, |member| member.id.0);
                place.ok().map(|place| mirror.obstacles[place].entity)
            }
        };
        match self.method() {
            Method::Rigid => self.solvers.rigid.for_each_contact(&mirror.store, |sides, cost| {
                let sides = sides.map(entity);
                share(sides, Work::Contact, cost);
                share(sides, Work::Impact, IDLE_IMPACT * cost);
            }),
            Method::Grains => self.solvers.grains.for_each_cost(&mirror.store, |handle, cost| {
                share([entity(Party::Body(handle)), None], Work::Contact, cost);
            }),
            Method::Free => {}
        }
        for impact in self.impacts.iter().flatten() {
            share(impact.entities.map(Some), Work::Impact, 1.0);
        }
    }

    /// The number of the group that ran a body apart from the rest in the last step, if one did.
    #[doc(hidden)]
    #[inline]
    pub fn group_of(&self, body: Entity) -> Option<usize> {
        self.solvers.rigid.group_of(&self.mirror.store, body.id())
    }
}
