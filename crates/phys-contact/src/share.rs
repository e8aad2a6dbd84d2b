//! The forces of a step, as one group or one segment of it sees them.

use std::sync::Arc;

use glam::DVec3;
use phys_lanes::LANES;

use crate::{BodyStage, Coupling, Forces, Stages, States, Wrench};

pub(crate) struct Share<'a> {
    all: &'a dyn Forces,
    /// What couples the bodies in its place, unless they are all of its own.
    part: Option<Arc<dyn Forces + Send>>,
    /// From the start of the step to time zero.
    start: f64,
}

impl<'a> Share<'a> {
    /// For a segment that begins at `start`.
    pub(crate) fn after(all: &'a dyn Forces, start: f64) -> Self {
        Self { all, part: None, start }
    }

    /// For the bodies whose handles `is_there` accepts. `None` if the forces cannot be divided so.
    pub(crate) fn among(all: &'a dyn Forces, is_there: impl Fn(u32) -> bool) -> Option<Self> {
        let coupled = all.coupling().bodies;
        let own: Vec<_> = coupled.iter().copied().filter(|&handle| is_there(handle)).collect();
        let part: Option<Arc<dyn Forces + Send>> = match own.len() {
            count if count == coupled.len() => None,
            0 => Some(Arc::new(())),
            _ => Some(all.part(&own)?),
        };
        Some(Self { all, part, start: 0.0 })
    }

    fn coupled(&self) -> &dyn Forces {
        self.part.as_deref().map_or(self.all, |part| part)
    }
}

impl Forces for Share<'_> {
    fn on(&self, body: &BodyStage) -> Wrench {
        self.all.on(&BodyStage { time: self.start + body.time, ..*body })
    }

    fn on_each(&self, bodies: &Stages, wrenches: &mut [Wrench; LANES]) {
        self.all.on_each(&Stages { time: self.start + bodies.time, ..*bodies }, wrenches);
    }

    fn coupling(&self) -> Coupling<'_> {
        self.coupled().coupling()
    }

    fn accumulate(&self, bodies: &States, forces: &mut [DVec3], torques: &mut [DVec3]) {
        let bodies = States { time: self.start + bodies.time, ..*bodies };
        self.coupled().accumulate(&bodies, forces, torques);
    }
}
