//! Judges every engine's final state by the same measures.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use phys_collide::{
    NeighbourList, PlacedSolid,
    glam::{DQuat, DVec3},
};
use phys_scene::phys_world::{
    AngularVelocity, BodyId, Deformable, Hair, Orientation, Position, Shape, Velocity, hecs::Entity,
};

use phys_scene::Scene;

use crate::job::load;

/// `folder` has tables that start as phys-sim's do. Those of bodies go as far as the orientation.
pub fn judge(name: &str, folder: &Path) -> Result<String> {
    let (mut scene, state) = (load(name)?, folder.join("final.csv"));
    if let Some((name, entity)) = scene.softs().next() {
        return judge_points(&scene, entity, &folder.join(format!("final.{name}.csv")));
    }
    let before = scene.physics.measure(&scene.world)?;
    let entities: std::collections::HashMap<_, _> = scene
        .world
        .query::<(&BodyId, Entity)>()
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
        let solid = shape.solid_shape().context("a row is not a body")?.into_owned();
        radius = solid.inner_radius();
        bodies.push((solid, position.0, orientation.0));
    }
    let after = scene.physics.measure(&scene.world)?;

    if scene.physics.settings.gravity == DVec3::ZERO {
        return Ok(format!("energy {:+.1e}", after.energy.total() / before.energy.total() - 1.0));
    }
    let bodies: Vec<_> =
        bodies.iter().map(|(shape, position, turn)| shape.at(*position, *turn)).collect();
    let centres: Vec<_> = bodies.iter().map(|body| body.bounds().centre).collect();
    let mut verdict = format!(
        "overlap {:.1}%, {:.2}%",
        100.0 * after.max_overlap / radius,
        100.0 * mean_overlap(&bodies)? / radius,
    );
    if name.starts_with("hertz") {
        let height = centres.iter().map(|centre| centre.y).sum::<f64>() / centres.len() as f64;
        return Ok(format!("mean height {height:.4} m"));
    }
    if name == "terrain" {
        let is_under =
            |centre: &&DVec3| centre.y < 1.0 + (centre.x / 2.0).sin() * (centre.z / 2.0).cos();
        verdict += &format!("; {} fell through", centres.iter().filter(is_under).count());
    }
    Ok(verdict)
}

fn judge_points(scene: &Scene, entity: Entity, table: &Path) -> Result<String> {
    let point = |line: &str| {
        let numbers = line.split(',').take(3).map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        Ok(DVec3::from_slice(&numbers))
    };
    let points =
        fs::read_to_string(table)?.lines().skip(1).map(point).collect::<Result<Vec<_>>>()?;
    if !points.iter().all(|point| point.is_finite()) {
        return Ok("blew up".to_owned());
    }
    if let Ok(hair) = scene.world.get::<&Hair>(entity) {
        let (segments, length) = (hair.style().segments, hair.style().segment_length);
        let lengths = points
            .chunks(segments + 1)
            .map(|strand| strand.windows(2).map(|ends| ends[0].distance(ends[1])).sum::<f64>());
        let worst = lengths
            .map(|found| (found / (segments as f64 * length) - 1.0).abs())
            .fold(0.0, f64::max);
        return Ok(format!("lengths within {:.2}%", 100.0 * worst));
    }
    let (rest, side): (Vec<_>, _) =
        (scene.world.get::<&Deformable>(entity)?.positions().collect(), points.len().isqrt());
    let threads = (0..points.len()).flat_map(|a| {
        [
            (a % side + 1 < side).then_some([a, a + 1]),
            (a + side < points.len()).then_some([a, a + side]),
        ]
    });
    let stretches: Vec<_> = threads
        .flatten()
        .map(|[a, b]| (points[a].distance(points[b]) / rest[a].distance(rest[b]) - 1.0).max(0.0))
        .collect();
    Ok(format!(
        "stretch {:.2}%; mean height {:.2} m",
        100.0 * stretches.iter().sum::<f64>() / stretches.len() as f64,
        points.iter().map(|point| point.y).sum::<f64>() / points.len() as f64
    ))
}

/// Over the pairs of bodies that overlap.
fn mean_overlap(bodies: &[PlacedSolid]) -> Result<f64> {
    let mut neighbours = NeighbourList::default();
    neighbours.update(&bodies.iter().map(PlacedSolid::bounds).collect::<Vec<_>>(), 0.0)?;
    let depths =
        neighbours.pairs().filter_map(|(a, b)| Some(-bodies[a].nearest(&bodies[b], 0.0)?.gap));
    let depths: Vec<_> = depths.filter(|&depth| depth > 0.0).collect();
    Ok(depths.iter().sum::<f64>() / depths.len().max(1) as f64)
}
