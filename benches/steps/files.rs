//! Times reading and writing files, beside the steps that they serve.

use std::{
    error::Error,
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
    time::Instant,
};

use phys_scene::{BuiltIn, Checkpoint, FrameFormat, Frames, Source};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// A square of this many cells has just over a million triangles.
const CELLS: u32 = 708;

fn seconds<T, E: Error + 'static>(work: impl FnOnce() -> std::result::Result<T, E>) -> Result<f64> {
    let start = Instant::now();
    let _kept = work()?;
    Ok(start.elapsed().as_secs_f64())
}

fn write_hills(path: &Path) -> Result {
    let mut file = BufWriter::new(File::create(path)?);
    let point =
        |[x, z]: [u32; 2]| [x as f32, (0.1 * x as f32).sin() * (0.1 * z as f32).cos(), z as f32];
    file.write_all(&[0; 80])?;
    file.write_all(&(2 * CELLS * CELLS).to_le_bytes())?;
    for (x, z) in (0..CELLS * CELLS).map(|cell| (cell % CELLS, cell / CELLS)) {
        for corner in [[x + 1, z], [x, z + 1]] {
            let vectors = [[0.0; 3], point([x, z]), point(corner), point([x + 1, z + 1])];
            vectors
                .as_flattened()
                .iter()
                .try_for_each(|number| file.write_all(&number.to_le_bytes()))?;
            file.write_all(&[0; 2])?;
        }
    }
    Ok(file.flush()?)
}

fn a_million(folder: &Path) -> Result {
    let source = BuiltIn::find("pile-1m")?.source()?;
    let mut scene = source.build()?;
    let steps = seconds(|| (0..10).try_for_each(|_| scene.step().map(drop)))?;
    println!("the first ten steps of pile-1m: {steps:.2} s");
    let report =
        |what, time: f64| println!("{what}: {time:.2} s, or {:.1} steps", 10.0 * time / steps);

    report(
        "writing its table",
        seconds(|| scene.write_bodies(File::create(folder.join("bed.csv"))?))?,
    );
    report(
        "saving its checkpoint",
        seconds(|| Checkpoint::save(&scene, &source, "", folder.join("saved")))?,
    );
    drop(scene);
    report("opening its checkpoint", seconds(|| Checkpoint::open(folder.join("saved")))?);
    write_hills(&folder.join("hills.stl"))?;
    for (what, key) in [
        ("importing its table", "import.bed.file = 'bed.csv'"),
        ("loading a million triangles", "mesh.hills.file = 'hills.stl'"),
    ] {
        fs::write(folder.join("scene.toml"), format!("simulation.duration = 1\n{key}"))?;
        report(what, seconds(|| Source::open(folder.join("scene.toml"))?.build())?);
    }
    Ok(())
}

fn frames(folder: &Path) -> Result {
    let mut scene = BuiltIn::find("pile-100k")?.source()?.build()?;
    let mut frames = Frames::new(folder.join("frames"), &[FrameFormat::Vtk], 10.0 * scene.dt);
    let (mut stepping, mut writing) = (0.0, 0.0);
    while !scene.is_finished() {
        stepping += seconds(|| (0..10).try_for_each(|_| scene.step().map(drop)))?;
        writing += seconds(|| frames.write(&mut scene))?;
    }
    println!("a VTK frame every tenth step of pile-100k adds {:.1}%", 100.0 * writing / stepping);
    Ok(())
}

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    a_million(folder.path())?;
    frames(folder.path())
}
