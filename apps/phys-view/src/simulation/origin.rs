//! Where a scene comes from, and whether its file has been saved since.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Result, anyhow};
use phys_scene::{BuiltIn, Checkpoint, Scene, SceneError, Source};

use super::AIR_DENSITY;

#[derive(Clone, Debug)]
enum Place {
    BuiltIn(BuiltIn),
    File(PathBuf),
}

/// A built-in scene, a scene file or a checkpoint, with any overrides.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    place: Place,
    overrides: Vec<String>,
    /// A contact model in place of the scene's own.
    pub(super) model: Option<&'static str>,
    /// The file as it was last read, and as it was last looked at.
    read: Stamp,
    seen: Stamp,
}

type Stamp = Option<(SystemTime, u64)>;

impl Origin {
    /// A file wins over a built-in scene of its name.
    pub(crate) fn find(name: Option<&Path>, mut overrides: Vec<String>) -> Result<Self> {
        let Some(name) = name else {
            // Air lets the hair trail behind a head that is dragged about.
            overrides.insert(0, format!("simulation.air_density={AIR_DENSITY}"));
            return Ok(Self { overrides, ..Self::built_in(BuiltIn::find("hair")?) });
        };
        let place = match name.to_str() {
            Some(word) if !name.is_file() && !word.contains(['.', '/', '\\']) => {
                let missing = |error| anyhow!("no file is called {word:?}, and it is an {error}");
                Place::BuiltIn(BuiltIn::find(word).map_err(missing)?)
            }
            _ => Place::File(name.to_owned()),
        };
        Ok(Self { overrides, ..Self::at(place) })
    }

    pub(crate) fn built_in(scene: BuiltIn) -> Self {
        Self::at(Place::BuiltIn(scene))
    }

    pub(crate) fn file(path: PathBuf) -> Self {
        Self::at(Place::File(path))
    }

    fn at(place: Place) -> Self {
        Self { place, overrides: Vec::new(), model: None, read: None, seen: None }
    }

    pub(super) fn name(&self) -> String {
        match &self.place {
            Place::BuiltIn(scene) => scene.name().to_owned(),
            Place::File(path) => path.file_name().unwrap_or_default().display().to_string(),
        }
    }

    pub(super) fn load(&mut self) -> Result<Scene, SceneError> {
        self.mark_read();
        let model = self.model.map(|name| format!("contact.model={name}"));
        let mut overrides = self.overrides.iter().chain(&model);
        let mut source = match &self.place {
            Place::BuiltIn(scene) => scene.source()?,
            Place::File(path) if Checkpoint::is_at(path) => {
                let mut checkpoint = Checkpoint::open(path)?;
                checkpoint.set(overrides)?;
                return Ok(checkpoint.scene);
            }
            Place::File(path) => Source::open(path)?,
        };
        overrides.try_for_each(|assignment| source.set(assignment))?;
        let scene = source.build()?;
        source.warnings(&scene).iter().for_each(|warning| eprintln!("warning: {warning}"));
        Ok(scene)
    }

    pub(super) fn mark_read(&mut self) {
        self.read = self.stamp();
    }

    /// Whether the file has changed, and then kept still from one call to the next. An editor may
    /// empty or remove a file before it writes the new text.
    pub(super) fn was_saved(&mut self) -> bool {
        let stamp = self.stamp();
        std::mem::replace(&mut self.seen, stamp) == stamp && stamp != self.read
    }

    fn stamp(&self) -> Stamp {
        let Place::File(path) = &self.place else { return None };
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some((file.modified().ok()?, file.len()))
    }
}
