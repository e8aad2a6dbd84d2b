//! Times what a program adds to `pile-100k` through the library: bodies that come and go, and a force.

use std::{error::Error, time::Instant};

use phys_scene::{BuiltIn, Scene};
use phys_world::{
    AngularVelocity, BodyBuilder, BodyState, Mass, Position, Random, Shape, Velocity, Wrench,
    hecs::{Entity, World},
};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const REPLACED: usize = 100;

/// Despawns some bodies, and spawns others just like them. So the pile itself stays comparable.
fn replace(scene: &mut Scene, bodies: &mut [Entity], random: &mut Random) -> Result {
    for _ in 0..REPLACED {
        let entity = &mut bodies[random.bits() as usize % bodies.len()];
        let (shape, position, velocity, spin) =
            scene
                .world
                .query_one_mut::<(&Shape, &Position, &Velocity, &AngularVelocity)>(*entity)?;
        let body = BodyBuilder::new(shape.clone())
            .position(position.0)
            .velocity(velocity.0)
            .angular_velocity(spin.0);
        scene.world.despawn(*entity)?;
        *entity = scene.physics.spawn(&mut scene.world, body)?;
    }
    Ok(())
}

fn main() -> Result {
    let pile = || Result::Ok(BuiltIn::find("pile-100k")?.source()?.build()?);
    let mut scenes = [pile()?, pile()?, pile()?];
    let mut query = scenes[1].world.query::<(Entity, &Shape, &Mass)>();
    let spheres = query.iter().filter(|(_, shape, _)| shape.sphere_radius().is_some());
    let mut bodies: Vec<_> = spheres.map(|(entity, ..)| entity).collect();
    drop(query);
    scenes[2].physics.add_force(|body: &BodyState, _: &World| Wrench::force(-body.velocity));

    // The three take turns, so that they share the machine's moods.
    let (mut seconds, mut random) = ([0.0; 3], Random::new(1, 0));
    let steps = scenes[0].step_count();
    for _ in 0..steps {
        for (index, scene) in scenes.iter_mut().enumerate() {
            let start = Instant::now();
            if index == 1 {
                replace(scene, &mut bodies, &mut random)?;
            }
            scene.step()?;
            seconds[index] += start.elapsed().as_secs_f64();
        }
    }
    let names = ["nothing", "100 bodies replaced in each step", "a force on every body"];
    for (name, own) in names.into_iter().zip(seconds) {
        let (each, added) = (1e3 * own / steps as f64, 100.0 * (own / seconds[0] - 1.0));
        println!("{name:34} {each:6.1} ms a step {added:+5.0}%");
    }
    Ok(())
}
