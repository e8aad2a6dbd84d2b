//! A substep for the particles that more than gravity acts on. They go through the store, with
//! contact as one more steady force.

use glam::DVec3;
use phys_lanes::LANES;
use phys_tasks::prelude::*;

use super::{
    cell::Cell,
    particle::{Particle, Record, Role},
    store::ParticleStore,
    tile::SLOTS,
};
use crate::{
    bodies::{BLOCK, Bodies, put},
    motion::FreeMotion,
    step::Step,
    timing::Substep,
};

impl ParticleStore {
    /// The linear and angular accelerations that contact gives the particle of `index`.
    #[inline]
    fn support(&self, index: usize, particles: &[Particle]) -> (DVec3, DVec3) {
        let (tile, place) = self.locate(self.slots[index]);
        let (force, torque) = tile.loads[place / LANES].get(place % LANES);
        (
            force * particles[index].inverse_mass,
            torque.as_dvec3() * particles[index].inverse_inertia(),
        )
    }

    /// Follows the summing of the loads. Tells whether the neighbour list is stale.
    pub(super) fn drive(
        &mut self,
        bodies: &mut Bodies,
        particles: &[Particle],
        motion: &mut FreeMotion,
        step: &Step,
        substep: Substep,
    ) -> bool {
        let (h, cell) = (substep.duration, &Cell::new(&step.scenery.periodic));
        motion.couple(
            bodies,
            &|slot| self.support(slot as usize, particles).0.as_vec3(),
            step,
            substep,
        );
        let blocks = bodies.blocks.par_iter_mut().enumerate();
        blocks.filter(|(number, block)| motion.drives_any(*number, block, &step.field)).for_each(
            |(number, block)| {
                let (first, len) = (number * BLOCK, block.len);
                let support = |place: usize| {
                    if place < len {
                        self.support(first + place, particles)
                    } else {
                        Default::default()
                    }
                };
                motion.fly(
                    number,
                    block,
                    &std::array::from_fn(|place| support(place).0.as_vec3()),
                    step,
                    substep,
                );
                for place in 0..len {
                    let (mut body, (support, turning)) =
                        (block.body(place, DVec3::ZERO), support(place));
                    body.position =
                        cell.wrap((body.position + support * (0.5 * h * h)).into()).into();
                    body.velocity += support * h;
                    body.spin += turning * h;
                    block.set_motion(place, &body);
                    let lag =
                        block.lag(place) + (turning * h * (substep.start + 0.5 * h)).as_vec3();
                    put(&mut block.octets[place / LANES].lag, place, lag);
                }
            },
        );

        let tiles = self.tiles.par_iter_mut().zip(self.records[0].par_chunks_mut(SLOTS));
        let stale = tiles.map(|(tile, records)| {
            let mut is_stale = false;
            for (place, (&index, record)) in tile.indices.iter().zip(records).enumerate() {
                if particles[index as usize].role == Role::Ghost
                    || !motion.drives(bodies, index, &step.field)
                {
                    continue;
                }
                let (own, own_place) = bodies.locate(index);
                let body = own.body(own_place, DVec3::ZERO);
                let lag = own.lag(own_place);
                let particle = Particle {
                    position: body.position,
                    velocity: body.velocity,
                    spin: body.spin,
                    lag,
                    ..particles[index as usize]
                };
                let block = &mut tile.blocks[place / LANES];
                *record = Record::new(&particle, particle.ahead(0.5 * h, cell));
                block.set(place % LANES, &particle);
                is_stale |= block.is_stale(place % LANES, record.centre(), cell);
            }
            is_stale
        });
        stale.reduce(|| false, |a, b| a | b)
    }
}
