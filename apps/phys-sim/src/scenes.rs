//! `scenes`, and finding the scene that a command names.

use phys_comm::Communicator;
use phys_run::RunError;
use phys_scene::{BuiltIn, Checkpoint, Source};

use crate::{arguments::SceneOptions, failure::Failure};

pub(crate) fn show(name: Option<&str>) -> Result<String, Failure> {
    Ok(match name {
        Some(name) => BuiltIn::find(name)?.text().to_owned(),
        None => BuiltIn::ALL
            .iter()
            .map(|scene| format!("{:<14} {}\n", scene.name(), scene.summary()))
            .collect(),
    })
}

/// On every rank, or on none.
pub(crate) fn open(options: &SceneOptions, comm: &Communicator) -> Result<Source, RunError> {
    RunError::agree_on_input(comm, find(options))
}

/// A file wins over a built-in scene of its name. A folder does not: it is likely old output.
fn find(options: &SceneOptions) -> Result<Source, RunError> {
    let path = &options.scene;
    let name = path.to_str().filter(|name| !name.contains(['.', '/', '\\']) && !path.is_file());
    let mut source = match name.map(BuiltIn::find) {
        Some(Ok(scene)) => scene.source()?,
        Some(Err(error)) => {
            return Err(RunError::bad_input(format!(
                "no file is called {path:?}, and it is an {error}"
            )));
        }
        None if Checkpoint::is_at(path) => {
            return Err(RunError::bad_input(format!(
                "{path:?} is a checkpoint, not a scene: use phys-sim resume"
            )));
        }
        None => Source::open(path)?,
    };
    options.set.iter().try_for_each(|assignment| source.set(assignment))?;
    Ok(source)
}
