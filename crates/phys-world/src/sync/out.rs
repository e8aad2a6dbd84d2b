//! Writes the end of a step into the world.

use glam::DVec3;
use hecs::World;
use phys_contact::Bodies;
use phys_core::rotate;
use phys_tasks::prelude::*;

use super::tables::{CHUNK, archetypes};
use crate::{AngularVelocity, Motion, Orientation, Position, Velocity};

/// How many rows ahead of their use the store's records are fetched.
const AHEAD: usize = 20;

pub(crate) fn write(world: &World, store: &Bodies, dt: f64) {
    for archetype in archetypes(world) {
        let (
            Some(mut positions),
            Some(mut orientations),
            Some(mut velocities),
            Some(mut spins),
            Some(motions),
        ) = (
            archetype.get::<&mut Position>(),
            archetype.get::<&mut Orientation>(),
            archetype.get::<&mut Velocity>(),
            archetype.get::<&mut AngularVelocity>(),
            archetype.get::<&Motion>(),
        )
        else {
            continue;
        };
        let handles = archetype.ids();
        let rows = (&*motions, &mut *positions, &mut *orientations, &mut *velocities, &mut *spins)
            .into_par_iter();
        rows.enumerate().with_min_len(CHUNK).with_max_len(2 * CHUNK).for_each(
            |(row, (&motion, position, orientation, velocity, spin))| {
                if motion == Motion::Fixed {
                    return;
                }
                handles.get(row + AHEAD).into_iter().for_each(|&later| store.prefetch(later));
                // Planes and meshes are not in the store.
                let Some(end) = store.outcome(handles[row]) else {
                    position.0 += velocity.0 * dt;
                    orientation.0 = rotate(orientation.0, spin.0, dt);
                    return;
                };
                velocity.0 = end.velocity;
                spin.0 = end.spin;
                orientation.0 =
                    end.orientation.unwrap_or_else(|| rotate(orientation.0, end.mean_spin, dt));
                // Only a body whose orientation is followed can have its mass off its origin.
                position.0 = match end.orientation.map(|_| store.centre(handles[row])) {
                    None | Some(DVec3::ZERO) => end.position,
                    Some(centre) => end.position - orientation.0 * centre,
                };
            },
        );
    }
}
