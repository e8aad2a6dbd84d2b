//! `render`: one picture of a scene's start, or of a checkpoint.

use std::{
    fs,
    path::{self, Path, PathBuf},
};

use anyhow::Context;
use phys_comm::Communicator;
use phys_disk::Care;
use phys_render::Series;
use phys_run::{Host, RunError};
use phys_scene::{Checkpoint, Scene};

use crate::{
    arguments::{RenderOptions, SceneOptions},
    failure::Failure,
    scenes,
};

pub(crate) fn render(options: RenderOptions, host: &Host) -> Result<String, Failure> {
    let path = destination(&options)?;
    let mut scene = open(SceneOptions { scene: options.input, set: options.set })?;
    let shot = Series::default().shoot(&mut scene).map_err(Failure::bad_input)?;
    let shot = shot.context("another rank has the picture")?;
    if shot.is_all_hidden() {
        host.listener
            .warn("the slice hides every body that moves: give view.slice a point among them");
    }
    let image = shot.draw(shot.size()).map_err(Failure::bad_input)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder)
        .map_err(phys_disk::naming(folder))
        .and_then(|()| phys_disk::check_writable(&path))
        .map_err(|error| Failure::bad_input(format!("cannot write the picture: {error}")))?;
    phys_disk::replace(&path, Care::Atomic, |file| image.write_png(file))
        .context("cannot write the picture")?;
    let [width, height] = shot.size();
    Ok(format!("wrote {path:?}: {width} x {height} pixels, at {} s", scene.time() as f32))
}

fn open(options: SceneOptions) -> Result<Scene, Failure> {
    if !Checkpoint::is_at(&options.scene) {
        return Ok(scenes::open(&options, &Communicator::default())?.build()?);
    }
    let mut checkpoint = Checkpoint::open(&options.scene)?;
    checkpoint.set(&options.set)?;
    Ok(checkpoint.scene)
}

/// The file to write, if it may be written.
fn destination(options: &RenderOptions) -> Result<PathBuf, Failure> {
    let mut name = options.input.file_stem().unwrap_or_default().to_owned();
    name.push(".png");
    let path = match &options.out {
        Some(out) if out.is_dir() || out.to_string_lossy().ends_with(path::is_separator) => {
            out.join(name)
        }
        Some(out) => out.clone(),
        None => name.into(),
    };
    let input = fs::canonicalize(&options.input).ok();
    if input.is_some() && input == fs::canonicalize(&path).ok() {
        return Err(Failure::bad_input(format!(
            "the picture would replace its own input, {path:?}: choose another file with --out"
        )));
    }
    if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("png")) {
        return Err(Failure::bad_input(format!(
            "render writes a PNG file, so {path:?} should end in .png"
        )));
    }
    if path.is_file() && !options.overwrite {
        return Err(RunError::in_the_way(&path).into());
    }
    Ok(path)
}
