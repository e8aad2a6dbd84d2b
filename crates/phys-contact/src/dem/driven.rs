//! A substep for grains that more than gravity acts on. The caller integrates, with contact as one
//! more steady force.

use glam::DVec3;
use phys_lanes::LANES;
use rayon::prelude::*;

use super::{
    GrainSolver,
    grain::{Card, Grain, Role},
    lanes::Cell,
    tile::{SLOTS, Tile},
};
use crate::{Body, Current, Dynamics, Substep};

impl GrainSolver {
    /// Follows the summing of the loads. Tells whether any grain has strayed.
    pub(super) fn drive(
        &mut self,
        dynamics: &mut impl Dynamics,
        cell: &Cell,
        substep: Substep,
    ) -> bool {
        let (grains, bed, h) = (&self.grains, &mut self.bed, substep.duration);
        let current = |index: usize| {
            let (tile, place) = bed.locate(bed.slots[index]);
            let (grain, support, _) = pushed(tile, place, grains);
            Current { body: grain.body(), orientation: None, support }
        };
        dynamics.prepare(current, substep);

        let dynamics = &*dynamics;
        let tiles = bed.tiles.par_iter_mut().zip(bed.cards[0].par_chunks_mut(SLOTS)).map(
            |(tile, cards)| {
                let mut has_strayed = false;
                for (place, card) in cards.iter_mut().enumerate().take(tile.indices.len()) {
                    let ((mut grain, support, turning), index) =
                        (pushed(tile, place, grains), tile.indices[place] as usize);
                    if grain.role == Role::Ghost {
                        continue;
                    }
                    let mut body =
                        Body { acceleration: dynamics.body(index).acceleration, ..grain.body() };
                    dynamics.advance(index, &mut body, support, substep);
                    grain.position =
                        cell.wrap((body.position + support * (0.5 * h * h)).into()).into();
                    (grain.velocity, grain.spin) =
                        (body.velocity + support * h, body.spin + turning * h);
                    grain.lag += (turning * h * (substep.start + 0.5 * h)).as_vec3();

                    let octet = &mut tile.octets[place / LANES];
                    *card = Card::new(&grain, grain.ahead(0.5 * h, cell));
                    octet.set(place % LANES, &grain);
                    has_strayed |= octet.has_strayed(place % LANES, card.centre(), cell);
                }
                has_strayed
            },
        );
        tiles.reduce(|| false, |a, b| a | b)
    }
}

/// A grain as it now moves, and the linear and angular accelerations that contact gives it.
#[inline]
fn pushed(tile: &Tile, place: usize, grains: &[Grain]) -> (Grain, DVec3, DVec3) {
    let (mut grain, (force, torque)) =
        (grains[tile.indices[place] as usize], tile.loads[place / LANES].get(place % LANES));
    tile.octets[place / LANES].copy_motion(place % LANES, &mut grain);
    (grain, force * grain.inverse_mass, torque.as_dvec3() * grain.inverse_inertia())
}
