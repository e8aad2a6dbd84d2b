//! Writes the end of a step into the world.

use glam::{DQuat, DVec3};
use hecs::World;
use phys_core::rotate;
use rayon::prelude::*;

use super::{CHUNK, Roster, tables::archetypes};
use crate::{AngularVelocity, Motion, Orientation, Position, Velocity};

/// Rows mostly follow the indices, so the body this far on is soon needed.
const AHEAD: usize = 16;

/// Where a step leaves a body.
pub(crate) struct Ending {
    pub(crate) position: DVec3,
    pub(crate) velocity: DVec3,
    pub(crate) spin: DVec3,
    pub(crate) turn: Turn,
}

pub(crate) enum Turn {
    /// By this mean angular velocity, for the whole step.
    By(DVec3),
    To(DQuat),
}

/// Whatever has moved the bodies.
pub(crate) trait Endings: Sync {
    fn ending(&self, index: usize) -> Ending;

    /// Tells that an index, which may be out of range, will soon be asked for.
    fn prefetch(&self, index: usize);
}

pub(crate) fn write(world: &World, roster: &Roster, dt: f64, endings: &impl Endings) {
    for (archetype, indices) in archetypes(world).zip(&roster.indices) {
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
        let rows = (
            indices,
            &*motions,
            &mut *positions,
            &mut *orientations,
            &mut *velocities,
            &mut *spins,
        )
            .into_par_iter();
        rows.with_min_len(CHUNK).with_max_len(2 * CHUNK).for_each(
            |(&index, &motion, position, orientation, velocity, spin)| {
                if motion == Motion::Fixed {
                    return;
                }
                if index as usize >= roster.bodies.len() {
                    position.0 += velocity.0 * dt;
                    orientation.0 = rotate(orientation.0, spin.0, dt);
                    return;
                }
                endings.prefetch(index as usize + AHEAD);
                let end = endings.ending(index as usize);
                (position.0, velocity.0, spin.0) = (end.position, end.velocity, end.spin);
                orientation.0 = match end.turn {
                    Turn::By(mean_spin) => rotate(orientation.0, mean_spin, dt),
                    Turn::To(turned) => turned,
                };
            },
        );
    }
}
