//! The passes of a substep over the obstacle contacts of one block.

use glam::Vec3;
use phys_lanes::prefetch_all;

use super::WallContacts;
use crate::{
    bodies::Bodies,
    colliders::SubShape,
    pairs::{ReducedManifold, WORLD},
    report::Reactions,
    solver::{
        direct::{Patch, Source},
        law::{self, Strength},
        leap::Leap,
        surroundings::Surroundings,
        tally::{Norms, Tally},
    },
    solver_body::SolverBody,
};

impl WallContacts {
    /// The slot of each contact's sphere.
    pub(in crate::solver) fn slots(&self) -> impl Iterator<Item = u32> {
        self.near.iter().map(|near| near.slot)
    }

    pub(in crate::solver) fn sub_shape(&self, index: u32) -> SubShape {
        self.current[index as usize].sub_shape
    }

    /// Fetches what a pass reads.
    #[inline]
    pub(in crate::solver) fn prefetch(&self) {
        prefetch_all(&self.current);
    }

    pub(in crate::solver) fn prepare(&mut self, window: &[SolverBody], h: f32, tally: &mut Tally) {
        for contact in &mut self.current {
            let (place, gap) = (contact.place(), contact.gap);
            let (velocity, inverse_mass) =
                (window[place].linear.vector(), window[place].linear.scalar());
            let (radius, load) = (window[place].place.scalar(), contact.impulse.normal);
            let parting = (velocity - contact.carrier).dot(contact.normal.into());
            let (least, speed) = (gap.max(gap + parting * h), contact.carrier.length());
            contact.start = window[place].place.vector();
            contact.strength = Strength::new(least, radius, speed, inverse_mass, 1.0 / h);
            contact.speculative_bias = law::speculative_bias(gap, radius, 1.0 / h);
            let work = load * (parting + contact.speculative_bias) / inverse_mass;
            tally.add_one(place, Norms::new(work, load, -least / radius));

            tally.census([place as u32; 2]).note(contact.strength, load, contact.normal.into());
        }
    }

    pub(in crate::solver) fn solve(
        &mut self,
        window: &mut [SolverBody],
        leap: Leap,
        tally: &mut Tally,
    ) {
        for contact in &mut self.current {
            let (place, order) = (contact.place(), tally.order(contact.place()));
            if order.is_active {
                tally.add_one(place, contact.solve(&mut window[place], leap, order));
            }
        }
    }

    /// Moves the spheres out of the obstacles, at the end of a substep of `h`.
    pub(in crate::solver) fn separate(&self, window: &mut [SolverBody], h: f32, tally: &mut Tally) {
        for contact in &self.current {
            let (place, normal) = (contact.place(), Vec3::from(contact.normal));
            if contact.impulse.normal > contact.strength.crushing(tally.order(place).heaviest) {
                continue;
            }
            let body = &mut window[place];
            let radius = body.place.scalar();
            let gap = contact.gap_after(body, h);
            let push = law::separation(gap, radius, 0.0);
            if push > 0.0 {
                body.place.set_vector(body.place.vector() + normal * push);
                body.is_held = true;
                tally.add_one(place, Norms { share: -gap / radius, ..Norms::default() });
            }
        }
    }

    /// Replaces the biases by how far each sphere may close, at the end of a substep of `h`.
    pub(in crate::solver) fn measure_room(&mut self, window: &[SolverBody], h: f32) {
        for contact in &mut self.current {
            let body = &window[contact.place()];
            contact.speculative_bias =
                -law::separation(contact.gap_after(body, h), body.place.scalar(), 0.0);
        }
    }

    /// Counts this substep's impulses on the obstacles.
    pub(in crate::solver) fn react(
        &self,
        window: &[SolverBody],
        at: &Surroundings,
        reactions: &mut Reactions,
    ) {
        for contact in self.current.iter().filter(|contact| contact.impulse.normal > 0.0) {
            let [impulse, moment] = contact.reaction(&window[contact.place()]);
            reactions.add(at.colliders.get(contact.sub_shape.collider).owner, impulse, moment);
        }
    }

    /// Adds the contacts of the islands that are to be solved directly.
    pub(in crate::solver) fn export(
        &self,
        store: &Bodies,
        tally: &Tally,
        patches: &mut Vec<Patch>,
    ) {
        for (index, contact) in (0..).zip(&self.current) {
            let Some(island) = tally.direct_island([contact.place() as u32; 2]) else { continue };
            let (radius, normal) = (store.radius(contact.slot) as f32, Vec3::from(contact.normal));
            let (point, spin) = (normal * -radius, contact.carrier_rim / radius);
            let load = ReducedManifold::at_point(
                normal,
                point,
                contact.impulse.into(),
                Vec3::from(contact.roll) * radius,
            );
            patches.push(Patch {
                carrier: [contact.carrier - spin.cross(point), spin],
                rolling: contact.rolling_coefficient * radius,
                strength: contact.strength,
                ..Patch::at_point(
                    island,
                    Source::Wall(index),
                    [WORLD, contact.slot],
                    load,
                    contact.speculative_bias,
                    contact.coefficient,
                )
            });
        }
    }

    pub(in crate::solver) fn import(&mut self, index: u32, patch: &Patch) {
        let contact = &mut self.current[index as usize];
        contact.impulse = patch.load.total().into();
        contact.roll = (patch.load.roll / patch.load.points[0].length()).into();
    }
}
