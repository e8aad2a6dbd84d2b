//! A run, saved so that it can go on.

pub(crate) mod container;
mod version_1;

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use phys_core::tolerance;

use crate::{Scene, SceneError, Source, disk, error::quote, file, memory};

const VERSION: u32 = 1;
const LIMIT_IN_MIB: u64 = 256 << 10;

/// Reading takes about this many times the file's size.
const MEMORY_PER_BYTE: f64 = 4.0;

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
    /// Whether it goes on with the bits of an unbroken run. If another release wrote it, resting
    /// contacts may have to find their loads again.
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
        disk::replace(path.as_ref(), disk::Care::Durable, |file| {
            Self::write(scene, source, notes, file)
        })
    }

    /// [`Self::save`], to anything.
    pub fn write(
        scene: &Scene,
        source: &Source,
        notes: &str,
        output: impl Write,
    ) -> io::Result<()> {
        let _span = tracing::info_span!("checkpoint").entered();
        container::write(output, VERSION, |output| version_1::write(scene, source, notes, output))
    }

    /// Reads a checkpoint file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SceneError> {
        let path = path.as_ref();
        let read = || {
            let (file, start) = Self::read_start(path)?;
            container::check_start(&start).map_err(io::Error::other)?;
            memory::check("it", file.metadata()?.len() as f64 * MEMORY_PER_BYTE)
                .map_err(io::Error::other)?;
            Self::from_bytes(&file::read_rest(file, start, LIMIT_IN_MIB)?).map_err(io::Error::other)
        };
        read().map_err(|error| SceneError::new(format!("cannot read {path:?}: {error}")))
    }

    /// Reads what [`Self::write`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SceneError> {
        match container::read(bytes).map_err(SceneError::new)? {
            (1, records) => version_1::read(records)
                .map_err(|error| SceneError::new(format!("it is damaged: {error}"))),
            (version, _) => Err(SceneError::new(format!(
                "it is a checkpoint of version {version}, and this release reads up to version {VERSION}: use a later one"
            ))),
        }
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
    /// `[simulation]` but for its seed, `[contact]`, and a material but for its density.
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
            ) || path == ["simulation", "seed"]
            {
                return Err(SceneError::new(format!(
                    "cannot set {}: what the scene made is already in motion. Only the keys of [simulation] but the seed, those of [contact], and those of a material but the density can change",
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
        }
        self.source = source;
        Ok(())
    }
}
