//! The forces of a step beside gravity, drag and steady pushes: the user's own, and the springs'.

use std::sync::Arc;

use glam::DVec3;
use hecs::{Entity, World};
use phys_contact::{BodyStage, Coupling, Forces, Stages, States, Wrench};
use phys_lanes::LANES;

use crate::{BodyId, BodyState, Force, sync::Springs};

/// A user's [`Force`], with a loop that is compiled together with it. Asked through a pointer for
/// each body, a simple force would cost several times as much.
pub(crate) trait AnyForce: Force {
    fn add_each(&self, sources: &Sources, bodies: &Stages, sums: &mut [Wrench; LANES]);
}

impl<F: Force> AnyForce for F {
    fn add_each(&self, sources: &Sources, bodies: &Stages, sums: &mut [Wrench; LANES]) {
        for (lane, sum) in sums.iter_mut().enumerate() {
            if let Some(body) = bodies.get(lane) {
                *sum += self.wrench(&sources.state(&body), sources.world);
            }
        }
    }
}

pub(crate) struct Sources<'a> {
    pub(crate) world: &'a World,
    /// By handle.
    pub(crate) entities: &'a [Entity],
    pub(crate) forces: &'a [Box<dyn AnyForce>],
    pub(crate) springs: &'a Springs,
    /// At the start of the step.
    pub(crate) time: f64,
}

impl Sources<'_> {
    #[inline(always)]
    fn state(&self, body: &BodyStage) -> BodyState {
        BodyState {
            entity: self.entities[body.handle as usize],
            id: BodyId(body.id),
            time: self.time + body.time,
            position: body.position,
            orientation: body.orientation,
            velocity: body.velocity,
            angular_velocity: body.spin,
            mass: body.mass,
        }
    }
}

impl Forces for Sources<'_> {
    fn on(&self, body: &BodyStage) -> Wrench {
        let (state, mut sum) = (self.state(body), Wrench::default());
        self.forces.iter().for_each(|force| sum += force.wrench(&state, self.world));
        sum
    }

    fn on_each(&self, bodies: &Stages, wrenches: &mut [Wrench; LANES]) {
        *wrenches = Default::default();
        self.forces.iter().for_each(|force| force.add_each(self, bodies, wrenches));
    }

    fn coupling(&self) -> Coupling<'_> {
        self.springs.coupling()
    }

    fn accumulate(&self, bodies: &States, forces: &mut [DVec3], torques: &mut [DVec3]) {
        self.springs.accumulate(bodies, forces, torques);
    }

    fn part(&self, bodies: &[u32]) -> Option<Arc<dyn Forces + Send>> {
        self.springs.part(bodies, self.entities)
    }
}
