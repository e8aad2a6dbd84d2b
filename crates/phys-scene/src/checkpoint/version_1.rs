//! The records of version 1, in postcard's encoding: the scene, the world, and the solvers' past.
//!
//! Only the past may change its layout. Any other change needs a new version beside this one.

use std::{
    collections::HashMap,
    io::{self, Write},
    ops::Range,
};

use phys_core::check;
use phys_world::{BodyId, SoftId, SolverPast, StoredWorld, hecs::Entity};
use serde::{Deserialize, Serialize};

use super::Checkpoint;
use crate::{Group, Scene, Source, build::MAX_STEPS, scene::check_name};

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

pub(super) fn write(
    scene: &Scene,
    source: &Source,
    notes: &str,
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
    let (world, past) =
        StoredWorld::of(scene.physics.snapshot(&scene.world).map_err(io::Error::other)?);
    // postcard would turn a full disk into an error of its own, so the first one is kept here.
    let mut output = Remembering { output, error: None };
    let written =
        postcard::to_io(&(stored, world, SolverPast::LAYOUT, past), &mut output).map(drop);
    written.map_err(|error| output.error.unwrap_or_else(|| io::Error::other(error)))
}

struct Remembering<W> {
    output: W,
    error: Option<io::Error>,
}

impl<W: Write> Write for Remembering<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output
            .write_all(bytes)
            .map(|()| bytes.len())
            .map_err(|error| self.error.insert(error).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn read(records: &[u8]) -> Result<Checkpoint, Box<dyn std::error::Error>> {
    let ((stored, world, layout), rest): ((StoredScene, StoredWorld, u32), _) =
        postcard::take_from_bytes(records)?;
    let is_exact = layout == SolverPast::LAYOUT;
    let (world, physics) =
        world.build(if is_exact { postcard::from_bytes(rest)? } else { SolverPast::default() })?;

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
    let scene = Scene { world, physics, dt, duration, origin, groups, softs, emitters, sinks };
    Ok(Checkpoint {
        scene,
        source: Source::parse("the checkpoint's scene", &text)?,
        notes,
        is_exact,
    })
}
