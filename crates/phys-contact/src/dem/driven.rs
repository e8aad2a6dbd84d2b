//! A substep for particles that more than gravity acts on. The caller integrates, with contact as one
//! more steady force.

use glam::DVec3;
use phys_lanes::LANES;
use rayon::prelude::*;

use super::{
    GrainSolver,
    cell::Cell,
    particle::{Particle, Record, Role},
    tile::{SLOTS, Tile},
};
use crate::{Body, Current, Dynamics, Substep};

impl GrainSolver {
    /// Follows the summing of the loads. Tells whether the neighbour list is stale.
    pub(super) fn drive(
        &mut self,
        dynamics: &mut impl Dynamics,
        cell: &Cell,
        substep: Substep,
    ) -> bool {
        let (particles, store, h) = (&self.particles, &mut self.store, substep.duration);
        let current = |index: usize| {
            let (tile, place) = store.locate(store.slots[index]);
            let (particle, support, _) = pushed(tile, place, particles);
            Current { body: particle.body(), orientation: None, support }
        };
        dynamics.prepare(current, substep);

        let dynamics = &*dynamics;
        let tiles = store.tiles.par_iter_mut().zip(store.records[0].par_chunks_mut(SLOTS)).map(
            |(tile, records)| {
                let mut is_stale = false;
                for (place, record) in records.iter_mut().enumerate().take(tile.indices.len()) {
                    let ((mut particle, support, turning), index) =
                        (pushed(tile, place, particles), tile.indices[place] as usize);
                    if particle.role == Role::Ghost {
                        continue;
                    }
                    let mut body =
                        Body { acceleration: dynamics.body(index).acceleration, ..particle.body() };
                    dynamics.advance(index, &mut body, support, substep);
                    particle.position =
                        cell.wrap((body.position + support * (0.5 * h * h)).into()).into();
                    (particle.velocity, particle.spin) =
                        (body.velocity + support * h, body.spin + turning * h);
                    particle.lag += (turning * h * (substep.start + 0.5 * h)).as_vec3();

                    let block = &mut tile.blocks[place / LANES];
                    *record = Record::new(&particle, particle.ahead(0.5 * h, cell));
                    block.set(place % LANES, &particle);
                    is_stale |= block.is_stale(place % LANES, record.centre(), cell);
                }
                is_stale
            },
        );
        tiles.reduce(|| false, |a, b| a | b)
    }
}

/// A particle as it now moves, and the linear and angular accelerations that contact gives it.
#[inline]
fn pushed(tile: &Tile, place: usize, particles: &[Particle]) -> (Particle, DVec3, DVec3) {
    let (mut particle, (force, torque)) =
        (particles[tile.indices[place] as usize], tile.loads[place / LANES].get(place % LANES));
    tile.blocks[place / LANES].copy_motion(place % LANES, &mut particle);
    (particle, force * particle.inverse_mass, torque.as_dvec3() * particle.inverse_inertia())
}
