//! Judges every engine's final state by the same measures.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use phys_collide::{
    Manifold, NeighbourList, Piece, Placed,
    glam::{DQuat, DVec3},
};
use phys_scene::phys_world::{AngularVelocity, BodyId, Orientation, Position, Shape, Velocity};

use crate::engine::load;

/// `state` is a table that starts as `final.csv` does: id, name, position, velocity, spin and
/// orientation.
pub fn judge(name: &str, state: &Path) -> Result<String> {
    let mut scene = load(name)?;
    let before = scene.physics.measure(&scene.world)?;
    let entities: std::collections::HashMap<_, _> = scene
        .world
        .query::<(&BodyId, phys_scene::phys_world::hecs::Entity)>()
        .iter()
        .map(|(id, entity)| (id.get(), entity))
        .collect();

    let (mut bodies, mut radius) = (Vec::new(), 0.0);
    for line in fs::read_to_string(state)?.lines().skip(1) {
        let cells: Vec<_> = line.split(',').collect();
        let numbers =
            cells[2..15].iter().map(|cell| cell.parse()).collect::<Result<Vec<f64>, _>>()?;
        let parts = scene.world.query_one_mut::<(
            &mut Position,
            &mut Velocity,
            &mut AngularVelocity,
            &mut Orientation,
            &Shape,
        )>(entities[&cells[0].parse()?]);
        let (position, velocity, spin, orientation, shape) = parts?;
        [position.0, velocity.0, spin.0] =
            [0, 3, 6].map(|first| DVec3::from_slice(&numbers[first..]));
        orientation.0 = DQuat::from_slice(&numbers[9..]).normalize();
        let primitive = shape.primitive().context("a row is not a body")?;
        bodies.push(primitive.at(position.0, orientation.0));
        radius = primitive.inner_radius();
    }
    let after = scene.physics.measure(&scene.world)?;

    if scene.physics.settings.gravity == DVec3::ZERO {
        return Ok(format!(
            "energy {:+.2e} of its start",
            after.energy.total() / before.energy.total() - 1.0
        ));
    }
    let centres: Vec<_> = bodies.iter().map(|body| body.bounds().centre).collect();
    let mut verdict = format!(
        "overlap {:.1}% of the radius at most, {:.2}% on average; mean height {:.2} m",
        100.0 * after.max_overlap / radius,
        100.0 * mean_overlap(&bodies)? / radius,
        centres.iter().map(|centre| centre.y).sum::<f64>() / centres.len() as f64,
    );
    if name == "terrain" {
        let is_under =
            |centre: &&DVec3| centre.y < 1.0 + (centre.x / 2.0).sin() * (centre.z / 2.0).cos();
        verdict += &format!("; {} fell through", centres.iter().filter(is_under).count());
    }
    Ok(verdict)
}

/// Over the pairs of bodies that overlap.
fn mean_overlap(bodies: &[Placed]) -> Result<f64> {
    let (mut neighbours, mut manifold) = (NeighbourList::default(), Manifold::default());
    neighbours.update(&bodies.iter().map(Placed::bounds).collect::<Vec<_>>(), 0.0)?;
    let depths = neighbours.pairs().map(|(a, b)| {
        manifold.find(&[Piece::Primitive(bodies[a])], &bodies[b], 0.0);
        -manifold.clearance()
    });
    let depths: Vec<_> = depths.filter(|&depth| depth > 0.0).collect();
    Ok(depths.iter().sum::<f64>() / depths.len().max(1) as f64)
}
