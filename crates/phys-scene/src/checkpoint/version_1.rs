//! The records of version 1. Each is a length, as a little-endian `u64`, and then postcard's encoding.
//!
//! The first holds the scene, the world and the solvers' past. The dynamic spheres of a granular
//! scene follow in *pages*, so that no rank has to hold them all. An empty record ends the pages.
//!
//! Only the past, which comes last in each record, may change its layout. Any other change needs a
//! new version beside this one.

use std::{
    collections::HashMap,
    io::{self, Read, Write},
    ops::Range,
};

use phys_comm::Communicator;
use phys_core::check;
use phys_world::{BodyId, Migrants, SoftId, SolverPast, StoredWorld, hecs::Entity};
use serde::{Deserialize, Serialize};

use super::{Checkpoint, container::word};
use crate::{Group, Scene, Source, build::MAX_STEPS, scene::check_name};

const GRAINS_PER_PAGE: usize = 1024;

#[derive(Serialize, Deserialize)]
struct StoredScene {
    /// As [`Source::resolved`] gives it. Its files are never read again.
    text: String,
    notes: String,
    dt: f64,
    duration: f64,
    origin: (u64, f64),
    groups: Vec<(String, Range<u64>)>,
    /// Each name, and its id unless it has been despawned.
    softs: Vec<(String, Option<u64>)>,
    emitters: Vec<String>,
    sinks: Vec<String>,
}

/// This rank's dynamic spheres, if they can be kept apart.
pub(super) fn pages<'a>(
    scene: &'a Scene,
    migrants: &'a [(BodyId, Entity)],
) -> impl Iterator<Item = Vec<u8>> {
    let page = |grains| Migrants::of(&scene.physics, &scene.world, grains);
    migrants
        .chunks(GRAINS_PER_PAGE)
        .filter_map(move |grains| postcard::to_stdvec(&page(grains)).ok())
}

pub(super) fn write(
    (scene, source, notes): (&Scene, &Source, &str),
    migrants: &[(BodyId, Entity)],
    pages: impl Iterator<Item = Vec<u8>>,
    output: &mut impl Write,
) -> io::Result<()> {
    let id = |entity| scene.world.get::<&SoftId>(entity).ok().map(|id| id.get());
    let stored = StoredScene {
        text: source.resolved(),
        notes: notes.to_owned(),
        dt: scene.dt,
        duration: scene.duration,
        origin: scene.origin,
        groups: scene.groups.iter().map(|group| (group.name.clone(), group.ids.clone())).collect(),
        softs: scene.softs().map(|(name, entity)| (name.to_owned(), id(entity))).collect(),
        emitters: scene.emitters.clone(),
        sinks: scene.sinks.clone(),
    };
    let snapshot = scene.physics.snapshot_without(&scene.world, migrants);
    let (world, past) = StoredWorld::of(snapshot.map_err(io::Error::other)?);
    let first = postcard::to_stdvec(&(stored, world, SolverPast::LAYOUT, past))
        .map_err(io::Error::other)?;
    [first].into_iter().chain(pages).chain([Vec::new()]).try_for_each(|record| {
        output.write_all(&(record.len() as u64).to_le_bytes())?;
        output.write_all(&record)
    })
}

/// The first record, and this rank's turns of the pages.
pub(super) fn read_records(input: &mut impl Read, comm: &Communicator) -> io::Result<Vec<Vec<u8>>> {
    let mut records = Vec::new();
    for number in 0.. {
        let (length, mut record) = (u64::from_le_bytes(word(input)?), Vec::new());
        if length == 0 {
            break;
        }
        // The length may be damaged, so memory is taken only for bytes that are there.
        input.take(length).read_to_end(&mut record)?;
        if number == 0 || number % comm.count() == comm.rank() {
            record.shrink_to_fit();
            records.push(record);
        }
    }
    Ok(records)
}

pub(super) fn read(records: Vec<Vec<u8>>) -> Result<Checkpoint, Box<dyn std::error::Error>> {
    let mut records = records.into_iter();
    let first = records.next().unwrap_or_default();
    let ((stored, world, layout), rest): ((StoredScene, StoredWorld, u32), _) =
        postcard::take_from_bytes(&first)?;
    let is_exact = layout == SolverPast::LAYOUT;
    let (mut world, mut physics) =
        world.build(if is_exact { postcard::from_bytes(rest)? } else { SolverPast::default() })?;
    let page = |page: Vec<u8>| -> postcard::Result<_> {
        let (grains, rest) = postcard::take_from_bytes(&page)?;
        Ok(Migrants {
            grains,
            past: if is_exact { postcard::from_bytes(rest)? } else { Default::default() },
        })
    };
    physics.welcome(&mut world, records.map(page).collect::<Result<Vec<_>, _>>()?.into_iter())?;

    let StoredScene { text, notes, dt, duration, origin, groups, softs, emitters, sinks } = stored;
    check::within("dt", dt, check::DURATION)?;
    check::within(
        "the steps left",
        (duration - check::non_negative("time", origin.1)?) / dt,
        0.0..=MAX_STEPS,
    )?;
    groups
        .iter()
        .map(|group| &group.0)
        .chain(softs.iter().map(|soft| &soft.0))
        .chain(&emitters)
        .chain(&sinks)
        .try_for_each(|name| check_name(name))?;

    let mut firsts: HashMap<_, _> =
        groups.iter().map(|group| (group.1.start, Entity::DANGLING)).collect();
    for (entity, id) in world.query::<(Entity, &BodyId)>().iter() {
        firsts.entry(id.get()).and_modify(|first| *first = entity);
    }
    let by_id: HashMap<_, _> = world
        .query::<(&SoftId, Entity)>()
        .iter()
        .map(|(id, entity)| (Some(id.get()), entity))
        .collect();
    let groups = groups
        .into_iter()
        .map(|(name, ids)| Group { name, first: firsts[&ids.start], ids })
        .collect();
    let softs = softs
        .into_iter()
        .map(|(name, id)| (name, by_id.get(&id).copied().unwrap_or(Entity::DANGLING)))
        .collect();
    let scene = Scene {
        world,
        physics,
        dt,
        duration,
        origin,
        groups,
        softs,
        emitters,
        sinks,
        overridden: HashMap::new(),
    };
    Ok(Checkpoint {
        scene,
        source: Source::parse("the checkpoint's scene", &text)?,
        notes,
        is_exact,
    })
}
