//! A run, saved so that it can go on.

pub(crate) mod container;
mod scene;
mod version_1;
mod version_2;

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufReader, Read, Write},
    path::Path,
};

use phys_comm::Communicator;
use phys_core::tolerance;
use phys_world::stored::{self, Opened, Section};

use self::{
    container::{Contents, Records},
    scene::StoredScene,
};
use crate::{Scene, SceneError, Source, error::quote, file::check_size, memory::Memory, ranks};

const VERSION: u32 = 2;
const GRAINS_PER_PAGE: usize = 1024;
const LIMIT_IN_MIB: u64 = 256 << 10;

/// Reading takes about this many times the file's size.
const MEMORY_PER_BYTE: f64 = 4.0;

/// A file's records, by its version.
enum Unchecked {
    Version1(Records<Vec<u8>>),
    Version2(Records<Vec<Section>>),
}

/// A scene in the middle of its run. It needs no other file, and every later release opens it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The scene, ready for its next step.
    pub scene: Scene,
    /// The text that it was built from.
    pub source: Source,
    /// What its writer wanted to keep beside it.
    pub notes: String,
    /// Whether the solvers' caches were all kept. Another release may lay them out otherwise, and
    /// then resting contacts have to find their loads again.
    pub is_exact: bool,
}

impl Checkpoint {
    /// Writes `scene` to `path`. The file is replaced at once and whole, or else not at all.
    ///
    /// It holds the engine's components as they stand, but not your own components or forces.
    pub fn save(
        scene: &Scene,
        source: &Source,
        notes: &str,
        path: impl AsRef<Path>,
    ) -> io::Result<()> {
        Self::write_with(scene, source, notes, |write| {
            phys_disk::replace(path.as_ref(), phys_disk::Care::Durable, |file| write(file))
        })
    }

    /// [`Self::save`], to anything.
    pub fn write(
        scene: &Scene,
        source: &Source,
        notes: &str,
        mut output: impl Write,
    ) -> io::Result<()> {
        Self::write_with(scene, source, notes, |write| write(&mut output))
    }

    /// On the leading rank, `open` hands an output to its argument. The others send their grains there.
    fn write_with(
        scene: &Scene,
        source: &Source,
        notes: &str,
        open: impl FnOnce(&mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> io::Result<()>,
    ) -> io::Result<()> {
        let _span = tracing::info_span!("checkpoint").entered();
        let Scene { world, physics, .. } = scene;
        let migrants = &physics.migrants(world);
        let page = |grains| version_2::encode_page(stored::page(physics, world, grains));
        let mut pages = physics.comm().relay(migrants.chunks(GRAINS_PER_PAGE).map(page));
        physics.comm().lead(move || {
            let snapshot = physics.snapshot_without(world, migrants).map_err(io::Error::other)?;
            let mut head = stored::sections(snapshot).map_err(io::Error::other)?;
            StoredScene::of(scene, source, notes).put(&mut head).map_err(io::Error::other)?;
            open(&mut |output| {
                container::write(output, VERSION, |output| {
                    version_2::write(&head, &mut pages, output)
                })
            })
        })
    }

    /// Reads a checkpoint file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        Self::open_share(path.as_ref(), &Communicator::default())
    }

    /// Reads this rank's share of one, and applies `assignments` as [`Self::set`] does.
    #[doc(hidden)]
    pub fn open_among(
        path: &Path,
        assignments: &[String],
        comm: &Communicator,
    ) -> Result<Self, SceneError> {
        let share = Self::open_share(path, comm).and_then(|mut checkpoint| {
            let was_paged = checkpoint.scene.physics.unshareable(&checkpoint.scene.world).is_none();
            if !assignments.is_empty() {
                checkpoint.set(assignments)?;
            }
            let Scene { world, physics, .. } = &mut checkpoint.scene;
            if let Some(feature) = physics.unshareable(world).filter(|_| !comm.is_alone()) {
                return Err(SceneError::new(ranks::refusal(feature)));
            }
            if !was_paged {
                let others = physics
                    .migrants(world)
                    .into_iter()
                    .filter(|(id, _)| !ranks::is_dealt(comm, id.get()));
                // Each was found in this world just now.
                others.for_each(|(_, entity)| _ = world.despawn(entity));
            }
            Ok(checkpoint)
        });
        ranks::assemble(comm, share, |checkpoint| &mut checkpoint.scene)
    }

    fn open_share(path: &Path, comm: &Communicator) -> Result<Self, SceneError> {
        let read = || {
            let (file, start) = Self::read_start(path)?;
            container::check_start(&start).map_err(io::Error::other)?;
            let (size, limit) = (file.metadata()?.len() / comm.count() as u64, LIMIT_IN_MIB << 20);
            check_size(size, LIMIT_IN_MIB)?;
            Memory::shared_by(comm.count_here() as f64)
                .check("it", size as f64 * MEMORY_PER_BYTE)
                .map_err(io::Error::other)?;
            Self::read(
                start.as_slice().chain(BufReader::with_capacity(
                    1 << 18,
                    file.take(limit * comm.count() as u64),
                )),
                comm,
            )
        };
        read().map_err(|error| SceneError::new(format!("cannot read {path:?}: {error}")))
    }

    /// Reads what [`Self::write`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SceneError> {
        Self::read(bytes, &Communicator::default())
            .map_err(|error| SceneError::new(error.to_string()))
    }

    fn read(input: impl Read, comm: &Communicator) -> io::Result<Self> {
        let records = container::read(input, |version, input| match version {
            1 => version_1::read(input, comm).map(Unchecked::Version1),
            2 => version_2::read(input, comm).map(Unchecked::Version2),
            _ => Err(io::Error::other(format!(
                "it is a checkpoint of version {version}, and this release reads up to version {VERSION}: use a later one, unless the file is damaged"
            ))),
        })?;
        let contents = match records {
            Unchecked::Version1(records) => version_1::migrate(records),
            Unchecked::Version2(records) => version_2::contents(records),
        };
        Self::build(contents.map_err(io::Error::other)?)
    }

    fn build(Contents { mut head, pages }: Contents) -> io::Result<Self> {
        let damaged = |error: &dyn Display| io::Error::other(format!("it is damaged: {error}"));
        let stored = StoredScene::take(&mut head);
        let Opened { world, physics, is_exact } =
            stored::open(head, pages).map_err(io::Error::other)?;
        let mut source = Source::parse("the checkpoint's scene", &stored.text)
            .map_err(|error| damaged(&error))?;
        let view = source.view().map_err(|error| damaged(&error))?;
        let mut scene = stored.build(world, physics, view).map_err(|error| damaged(&error))?;
        scene.material_names = source.rules().map(|rules| rules.material_names).unwrap_or_default();
        source.spell_out_self_collision(&scene);
        Ok(Self { scene, source, notes: stored.notes, is_exact })
    }

    /// Whether `path` is a file that starts as a checkpoint does.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        path.as_ref().is_file()
            && Self::read_start(path.as_ref())
                .is_ok_and(|(_, start)| container::check_start(&start).is_ok())
    }

    fn read_start(path: &Path) -> io::Result<(File, Vec<u8>)> {
        let (mut file, mut start) = (File::open(path)?, Vec::new());
        Read::by_ref(&mut file).take(container::MAGIC.len() as u64).read_to_end(&mut start)?;
        Ok((file, start))
    }

    /// Applies overrides as [`Source::set`] does, all or none. Only what makes nothing can change:
    /// `[simulation]` but for its seed, `[contact]`, `[view]`, and a material but for its density.
    pub fn set(
        &mut self,
        assignments: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), SceneError> {
        let mut source = self.source.clone();
        for assignment in assignments {
            source.set(assignment.as_ref())?;
            let path: Vec<_> = source.last_set().iter().map(String::as_str).collect();
            if !matches!(
                path[..],
                ["simulation" | "contact", _]
                    | [
                        "material",
                        _,
                        "friction" | "restitution" | "rolling_friction" | "young" | "poisson"
                    ]
                    | ["pair", _, ..]
                    | ["view", ..]
            ) || path == ["simulation", "seed"]
            {
                return Err(SceneError::new(format!(
                    "cannot set {}: what the scene made is already in motion. Only the keys of [simulation] but the seed, those of [contact] and [view], and those of a material but the density can change",
                    quote(assignment.as_ref())
                )));
            }
        }
        let (before, after, scene) = (self.source.rules()?, source.rules()?, &mut self.scene);
        let changed = |before: f64, after: f64, own: f64| if before == after { own } else { after };
        let dt = changed(before.simulation.dt, after.simulation.dt, scene.dt);
        let duration =
            changed(before.simulation.duration, after.simulation.duration, scene.duration);
        let (steps, now) = (scene.physics.steps(), scene.time());
        if duration < now - tolerance::TOUCHING * dt && duration != scene.duration {
            return Err(SceneError::new(format!(
                "cannot set a duration of {duration} s: the run has reached {now} s"
            )));
        }
        // Steps count afresh from now if they change their length, or if the last one was short.
        if dt != scene.dt || (scene.whole_steps_to(steps) - now).abs() > tolerance::TOUCHING * dt {
            scene.origin = (steps, now.min(duration));
        }
        (scene.dt, scene.duration) = (dt, duration);
        if before.simulation.settings != after.simulation.settings {
            scene.physics.settings = after.simulation.settings;
        }
        if before.materials != after.materials {
            *scene.physics.materials_mut() = after.materials;
            scene.material_names = after.material_names;
        }
        if before.view != after.view {
            scene.view = after.view;
        }
        self.source = source;
        Ok(())
    }
}
