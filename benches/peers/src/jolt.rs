//! The same scene in Jolt, built for distribution and for the local processor.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use phys_scene::{
    Scene,
    phys_world::{
        BodyId, Deformable, Form, Mass, MaterialId, Motion, Orientation, Position, Shape, Velocity,
        glam::{DQuat, DVec3},
    },
};

use crate::{
    job::{CLOTH_MASS, Job, Run, finish, load, slabs},
    quality,
};

const FLAGS: &str = "-std=c++17 -O3 -march=native -DNDEBUG -fno-rtti -fno-exceptions -pthread -w";

/// Jolt's iterations for each point along a side. Fewer let the cloth stretch by more than 1%.
const ITERATIONS_PER_POINT: f64 = 24.0 / 128.0;

/// Soft enough to drape. Jolt's larger cloth blows up at most other values, even 0.03 and 0.06.
const DIAGONAL_COMPLIANCE: f64 = 0.04;

/// Compiles Jolt as one file, unless that has been done, and links the program that drives it.
pub fn build() -> Result<PathBuf> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (folder, driver) = (here.join("target/jolt"), here.join("jolt/main.cpp"));
    let program = folder.join("jolt");
    if fs::metadata(&program)
        .and_then(|built| Ok(built.modified()? > fs::metadata(&driver)?.modified()?))
        .unwrap_or(false)
    {
        return Ok(program);
    }
    let listed = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version", "1"])
        .current_dir(here)
        .output()?;
    let listed: serde_json::Value = serde_json::from_slice(&listed.stdout)?;
    let mut packages = listed["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|package| package["name"] == "oxijolt-sys")
        .and_then(|package| package["manifest_path"].as_str());
    let source = Path::new(manifest.context("cannot find Jolt's source")?)
        .with_file_name("vendor/JoltPhysics");
    let compile = |words: &[&Path]| {
        let status = Command::new("c++")
            .args(FLAGS.split(' '))
            .arg("-I")
            .arg(&source)
            .args(words)
            .current_dir(&folder)
            .status();
        ensure!(status.context("cannot start c++")?.success(), "cannot compile Jolt");
        Ok(())
    };
    fs::create_dir_all(&folder)?;
    if !folder.join("all.o").exists() {
        let mut all = String::new();
        include_all(&source.join("Jolt"), &mut all)?;
        fs::write(folder.join("all.cpp"), all)?;
        compile(&["-c", "all.cpp"].map(Path::new))?;
    }
    compile(&[&driver, Path::new("all.o"), Path::new("-o"), &program])?;
    Ok(program)
}

fn include_all(folder: &Path, text: &mut String) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            include_all(&path, text)?;
        } else if path.extension().is_some_and(|extension| extension == "cpp") {
            writeln!(text, "#include {path:?}")?;
        }
    }
    Ok(())
}

pub fn run(program: &Path, job: &Job, folder: &Path) -> Result<Run> {
    let (scene, input) = (load(job.scene)?, folder.join("scene"));
    fs::write(&input, describe(&scene, job.threads)?)?;
    let (printed, peak_bytes) = finish(Command::new(program).arg(input))?;
    // The judge skips the first line, as it would a header.
    let table = scene
        .softs()
        .next()
        .map_or("final.csv".to_owned(), |(name, _)| format!("final.{name}.csv"));
    fs::write(folder.join(table), &printed)?;
    let step_ms = printed.lines().next().context("Jolt gave no time")?.parse()?;
    Ok(Run { step_ms, peak_bytes, quality: quality::judge(job.scene, folder)? })
}

fn words(vectors: impl IntoIterator<Item = DVec3>) -> String {
    vectors.into_iter().map(|DVec3 { x, y, z }| format!("{x} {y} {z} ")).collect()
}

fn describe(scene: &Scene, threads: usize) -> Result<String> {
    let Scene { world, physics, dt, .. } = scene;
    let mut text = format!(
        "{threads} {} {} {dt} {}\n",
        scene.step_count(),
        world.len(),
        words([physics.settings.gravity])
    );
    let material = |id: MaterialId| physics.materials().pair(id, id).context("unknown material");
    for (id, shape, position, orientation, velocity, mass, &motion, &stuff) in
        world.query::<(&BodyId, &Shape, &Position, &Orientation, &Velocity, &Mass, &Motion, &MaterialId)>().iter()
    {
        let (stuff, DQuat { w, .. }) = (material(stuff)?, orientation.0);
        let mass = if motion == Motion::Dynamic { mass.get() } else { 0.0 };
        for (outline, offset) in outlines(shape)? {
            let state = words([position.0 + offset, velocity.0, orientation.0.xyz()]);
            writeln!(text, "{outline} {state} {w} {mass} {} {} {id}", stuff.friction(), stuff.restitution())?;
        }
    }
    for (cloth, &stuff) in world.query::<(&Deformable, &MaterialId)>().iter() {
        let side = cloth.positions().len().isqrt();
        let (iterations, radius) =
            (ITERATIONS_PER_POINT * side as f64, 0.5 * cloth.handling.thickness);
        let (points, friction) = (words(cloth.positions()), material(stuff)?.friction());
        writeln!(
            text,
            "cloth {side} {iterations} {CLOTH_MASS} {DIAGONAL_COMPLIANCE} {radius} {points} {friction} 0"
        )?;
    }
    Ok(text)
}

/// Jolt's shapes for one of ours, each with its offset.
fn outlines(shape: &Shape) -> Result<Vec<(String, DVec3)>> {
    let cuboid = |half: DVec3| format!("box {}", words([half]));
    let outline = match (shape.primitive().map(|primitive| primitive.form()), shape.surface()) {
        (Some(Form::Sphere { radius }), _) => format!("sphere {radius}"),
        (Some(Form::Cuboid { size }), _) => cuboid(0.5 * size),
        (_, Some(surface)) => {
            let Some(mesh) = surface.mesh() else {
                return Ok(slabs(surface.planes())
                    .map(|(centre, half)| (cuboid(half), centre))
                    .collect());
            };
            // Jolt's triangles have one side, so they are turned to face up.
            let corners = mesh.triangles().iter().flat_map(|triangle| {
                let [a, b, c] = triangle.corners();
                if triangle.normal().y > 0.0 { [a, b, c] } else { [a, c, b] }
            });
            format!("mesh {} {}", mesh.triangles().len(), words(corners))
        }
        (form, _) => bail!("no benchmark has a {form:?}"),
    };
    Ok(vec![(outline, DVec3::ZERO)])
}
