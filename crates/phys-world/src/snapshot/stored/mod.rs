//! A world as the sections of a checkpoint. Internal: no stable API.
//!
//! A record's fields, in their order, are the format of its section, and files outlive releases.
//! So never change a record of state. Give a new component, or a new field, a section of its own,
//! and leave that out while it is empty or holds the default.

mod bodies;
mod caches;
mod flow;
mod keys;
mod links;
mod point_caches;
mod rules;
mod sections;
mod shapes;
mod softs;
mod world;

use hecs::{Entity, World};

use self::world::StoredWorld;
pub use self::{
    sections::{Section, SectionError, Sections, Tag},
    shapes::{Catalogue, StoredSolid},
};
use super::{Snapshot, past::SolverPast};
use crate::{BodyId, Physics, ranks::Migrants};

const GRAINS: Tag = Tag::state("grains");

/// The sections of a snapshot.
pub fn sections(snapshot: Snapshot) -> Result<Sections, SectionError> {
    let mut sections = Sections::default();
    let (world, past) = StoredWorld::of(snapshot);
    world.put(&mut sections)?;
    past.put(&mut sections)?;
    Ok(sections)
}

/// The sections of some [migrants](Physics::migrants), which a snapshot has left out.
pub fn page(
    physics: &Physics,
    world: &World,
    grains: &[(BodyId, Entity)],
) -> Result<Sections, SectionError> {
    let Migrants { grains, past } = Migrants::of(physics, world, grains);
    let mut sections = Sections::default();
    sections.put_list(GRAINS, grains)?;
    sections.put(caches::GRAIN_CONTACTS, &past)?;
    Ok(sections)
}

/// What [`open`] makes.
pub struct Opened {
    /// The bodies, links and deformables.
    pub world: World,
    /// Their engine.
    pub physics: Physics,
    /// Whether every cache was kept.
    pub is_exact: bool,
}

/// The inverse of [`sections()`] and [`page`]. The caller has taken out the sections that it added.
pub fn open(mut sections: Sections, pages: Vec<Sections>) -> Result<Opened, SectionError> {
    let stored = StoredWorld::take(&mut sections);
    let past = SolverPast::take(&mut sections);
    let mut dropped_caches = sections.finish()?;
    let mut parties = Vec::new();
    for mut page in pages {
        parties.push(Migrants {
            grains: page.take_or_default(GRAINS),
            past: page.take_or_default(caches::GRAIN_CONTACTS),
        });
        dropped_caches += page.finish()?;
    }
    let (mut world, mut physics) = stored.build(past)?;
    physics.welcome(&mut world, parties.into_iter())?;
    Ok(Opened { world, physics, is_exact: dropped_caches == 0 })
}
