//! Hair in the plain version of its formulas, which the tests use as their oracle.

#[path = "../../../tests/product/plain_hair.rs"]
mod plain_hair;

use std::{fmt::Write, path::Path, time::Instant};

use anyhow::{Context, Result};
use phys_scene::phys_world::{Hair, Keyframes};

use self::plain_hair::{PlainHair, Terms};
use crate::job::load;

pub fn run(name: &str, folder: &Path) -> Result<()> {
    let mut scene = load(name)?;
    let substeps = scene.physics.substeps(&scene.world, scene.dt)?;
    let (table, entity) = scene.softs().next().context("the scene has no hair")?;
    let (hair, mut heads) = (scene.world.get::<&Hair>(entity)?, scene.world.query::<&Keyframes>());
    let (style, head) = (hair.style(), heads.iter().next().context("the head has no keyframes")?);
    let terms = Terms { style: *style, gravity: scene.physics.settings.gravity };
    let (mut plain, h) = (
        PlainHair::new(hair.positions().collect(), style.segments + 1),
        scene.dt / f64::from(substeps),
    );

    let start = Instant::now();
    for substep in 1..=scene.step_count() * u64::from(substeps) {
        let (centre, orientation) = head.pose(substep as f64 * h);
        plain.advance(centre, orientation, &terms, h);
    }
    println!(
        "{{\"step_ms\": {}}}",
        1e3 * start.elapsed().as_secs_f64() / scene.step_count() as f64
    );

    let mut text = "x,y,z".to_owned();
    plain
        .points
        .iter()
        .try_for_each(|point| write!(text, "\n{},{},{}", point.x, point.y, point.z))?;
    Ok(std::fs::write(folder.join(format!("final.{table}.csv")), text)?)
}
