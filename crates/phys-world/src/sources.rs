//! The forces of a step beside gravity, drag and steady pushes: the user's own, and the springs'.

use glam::DVec3;
use hecs::{Entity, World};
use phys_contact::{Coupling, Forces, States};
use rayon::prelude::*;

use crate::{BodyId, BodyState, Force, sync::Springs};

/// The fewest bodies that are worth a task. The store's own runs are never split.
const CHUNK: usize = 256;

pub(crate) struct Sources<'a> {
    pub(crate) world: &'a World,
    /// By handle.
    pub(crate) entities: &'a [Entity],
    pub(crate) forces: &'a [Box<dyn Force>],
    pub(crate) springs: &'a Springs,
    /// At the start of the step.
    pub(crate) time: f64,
}

impl Forces for Sources<'_> {
    fn accumulate(&self, bodies: &States, forces: &mut [DVec3], torques: &mut [DVec3]) {
        if !self.forces.is_empty() {
            let rows = (&mut *forces, &mut *torques, bodies.masses).into_par_iter().enumerate();
            rows.with_min_len(CHUNK).for_each(|(row, (force, torque, &mass))| {
                let state = BodyState {
                    entity: self.entities[bodies.handles[row] as usize],
                    id: BodyId(bodies.ids[row]),
                    time: self.time + bodies.time,
                    position: bodies.positions[row],
                    orientation: bodies.orientations[row],
                    velocity: bodies.velocities[row],
                    angular_velocity: bodies.spins[row],
                    mass,
                };
                for source in self.forces.iter().filter(|_| mass < f64::INFINITY) {
                    let wrench = source.wrench(&state, self.world);
                    *force += wrench.force;
                    *torque += wrench.torque;
                }
            });
        }
        if bodies.are_coupled {
            self.springs.accumulate(bodies, forces, torques);
        }
    }

    fn coupling(&self) -> Coupling<'_> {
        let coupling = self.springs.coupling();
        Coupling { is_conservative: coupling.is_conservative && self.forces.is_empty(), ..coupling }
    }
}
