//! Each reader on plain bytes, for property tests and fuzzers. Internal: no stable API.

use crate::{
    Checkpoint, Scene, SceneError, Source, build::ListedShapes, checkpoint::container, file::Reader,
};

/// Builds the scene `text`, in which every file holds `bytes`.
pub fn scene(text: &str, bytes: &[u8]) -> Result<Scene, SceneError> {
    Source::parse("probe", text)?.build_with(Reader::Bytes(bytes), &Default::default())
}

/// Makes the shapes of a `phys-shapes.json` that holds `bytes`. The error is the reason that it could not.
pub fn shapes(bytes: &[u8]) -> Result<(), String> {
    ListedShapes::read("probe".as_ref(), Reader::Bytes(bytes), 1.0, &[]).map(drop)
}

/// Reads a checkpoint after mending its checksum, so that damage reaches the records.
pub fn checkpoint(bytes: &[u8]) -> Result<Checkpoint, SceneError> {
    Checkpoint::from_bytes(&container::resealed(bytes))
}
