//! Judges every engine's final state by the same measures.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use phys_collide::{Ball, NeighbourList, glam::DVec3};
use phys_scene::phys_world::{AngularVelocity, BodyId, Position, Shape, Velocity};

use crate::engine::load;

/// `state` is a table that starts as `final.csv` does: id, name, position, velocity and spin.
pub fn judge(name: &str, state: &Path) -> Result<String> {
    let mut scene = load(name)?;
    let before = scene.physics.measure(&scene.world)?;
    let entities: std::collections::HashMap<_, _> = scene
        .world
        .query::<(&BodyId, phys_scene::phys_world::hecs::Entity)>()
        .iter()
        .map(|(id, entity)| (id.get(), entity))
        .collect();

    let mut balls = Vec::new();
    for line in fs::read_to_string(state)?.lines().skip(1) {
        let cells: Vec<_> = line.split(',').collect();
        let numbers =
            cells[2..11].iter().map(|cell| cell.parse()).collect::<Result<Vec<f64>, _>>()?;
        let parts = scene
            .world
            .query_one_mut::<(&mut Position, &mut Velocity, &mut AngularVelocity, &Shape)>(
                entities[&cells[0].parse()?],
            );
        let (position, velocity, spin, shape) = parts?;
        [position.0, velocity.0, spin.0] =
            [0, 3, 6].map(|first| DVec3::from_slice(&numbers[first..]));
        balls.push(Ball::new(position.0, shape.sphere_radius().context("a body is not a sphere")?));
    }
    let after = scene.physics.measure(&scene.world)?;

    if scene.physics.settings.gravity == DVec3::ZERO {
        return Ok(format!(
            "energy {:+.2e} of its start",
            after.energy.total() / before.energy.total() - 1.0
        ));
    }
    let (radius, count) = (balls[0].radius, balls.len() as f64);
    let mut verdict = format!(
        "overlap {:.1}% of the radius at most, {:.2}% on average; mean height {:.2} m",
        100.0 * after.max_overlap / radius,
        100.0 * mean_overlap(&balls)? / radius,
        balls.iter().map(|ball| ball.centre.y).sum::<f64>() / count,
    );
    if name == "terrain" {
        let is_under = |&&Ball { centre, .. }: &&Ball| {
            centre.y < 1.0 + (centre.x / 2.0).sin() * (centre.z / 2.0).cos()
        };
        verdict += &format!("; {} fell through", balls.iter().filter(is_under).count());
    }
    Ok(verdict)
}

/// Over the pairs of balls that overlap.
fn mean_overlap(balls: &[Ball]) -> Result<f64> {
    let mut neighbours = NeighbourList::default();
    neighbours.update(balls, 0.0)?;
    let depths = neighbours
        .pairs()
        .map(|(a, b)| balls[b].radius - balls[a].proximity(balls[b].centre).distance);
    let depths: Vec<_> = depths.filter(|&depth| depth > 0.0).collect();
    Ok(depths.iter().sum::<f64>() / depths.len().max(1) as f64)
}
