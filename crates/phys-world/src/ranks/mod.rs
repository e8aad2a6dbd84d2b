//! One world shared among processes. Internal: no stable API.
//!
//! Each rank has all the bodies that are not dynamic, and those dynamic ones that lie in its part of
//! space. These change hands only between steps.

mod migrants;
mod partition;

use hecs::World;
use phys_comm::Communicator;
use phys_contact::Traffic;

pub(crate) use self::migrants::Migrants;
use crate::{
    Active, BodyId, Keyframes, Motion, Physics, Position, Rod, SoftId, SpawnError, Spring,
    StepError, Wrench,
};

/// Space is shared out again after so many searches for neighbours, in which a grain has gone at
/// most a few radii. It costs about as much as two of them.
const SEARCHES_PER_PARTITION: u64 = 16;

#[doc(hidden)]
impl Physics {
    /// The ranks that share this engine's world.
    pub fn comm(&self) -> &Communicator {
        &self.ranks.comm
    }

    /// Makes it one of `comm`. From then on steps and measurements are collective.
    pub fn join(&mut self, comm: &Communicator) {
        (self.ranks.comm, self.solvers.grains.comm) = (comm.clone(), comm.clone());
    }

    /// What its substeps have sent.
    pub fn traffic(&self) -> Traffic {
        self.solvers.grains.traffic()
    }

    /// The id of the next body.
    pub fn next_id(&self) -> u64 {
        self.next_id.into()
    }

    /// Uses up the id of a body that another rank makes.
    pub fn skip_id(&mut self) -> Result<(), SpawnError> {
        self.next_id = self.next_id.checked_add(1).ok_or(SpawnError::OutOfIds)?;
        Ok(())
    }

    /// What keeps the dynamic bodies of `world` from going each its own way, if anything does.
    pub fn unshareable(&self, world: &World) -> Option<&'static str> {
        fn has<T: hecs::Component>(world: &World) -> bool {
            world.query::<&T>().iter().len() > 0
        }
        fn has_dynamic<T: hecs::Component>(world: &World) -> bool {
            world.query::<&Motion>().with::<&T>().iter().any(|motion| *motion == Motion::Dynamic)
        }
        let features = [
            (self.settings.grain_law().is_none(), "any contact model but hertz and hooke"),
            (has::<Spring>(world), "springs"),
            (has::<Rod>(world), "rods"),
            (has::<SoftId>(world), "ropes, cloth, jelly or hair"),
            (has::<Wrench>(world), "a Wrench"),
            (has_dynamic::<Keyframes>(world), "Keyframes on a dynamic body"),
            (has_dynamic::<Active>(world), "Active on a dynamic body"),
        ];
        features.into_iter().find_map(|(is_there, feature)| is_there.then_some(feature))
    }
}

impl Physics {
    /// As [`Communicator::agree`].
    pub(crate) fn agree<T>(&self, result: Result<T, StepError>) -> Result<T, StepError> {
        self.comm().agree(result, StepError::Elsewhere)
    }

    /// Hands each dynamic body to the rank in whose part it lies, if new parts are due. They are
    /// before the first step.
    #[doc(hidden)]
    pub fn migrate(&mut self, world: &mut World) -> Result<(), StepError> {
        let (comm, searches) = (self.comm().clone(), self.solvers.grains.searches());
        if comm.is_alone()
            || self.ranks.partitioned.is_some_and(|then| searches < then + SEARCHES_PER_PARTITION)
        {
            return Ok(());
        }
        let _span = tracing::info_span!("migration").entered();
        let periodic = self.settings.periodic;
        let bodies = world.query_mut::<(hecs::Entity, &BodyId, &Position, &Motion)>().into_iter();
        let (bodies, positions): (Vec<_>, Vec<_>) = bodies
            .filter(|body| *body.3 == Motion::Dynamic)
            .map(|(entity, &id, position, _)| ((id, entity), periodic.wrap(position.0)))
            .unzip();
        let mut leaving = vec![Vec::new(); comm.count()];
        for (body, rank) in bodies.into_iter().zip(partition::ranks_of(&comm, &positions)) {
            leaving[rank].extend((rank != comm.rank()).then_some(body));
        }
        let parties = leaving.iter_mut().map(|bodies| {
            bodies.sort_unstable();
            Migrants::of(self, world, bodies)
        });
        let arrived = comm.all_to_all(parties.collect());
        // Each was found in this world just now.
        leaving.concat().into_iter().for_each(|(_, entity)| _ = world.despawn(entity));
        self.ranks.partitioned = Some(searches);
        let welcomed = self.welcome(world, arrived.into_iter());
        self.agree(welcomed.map_err(Into::into))
    }
}
