//! What moves bodies when nothing is in their way.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use phys_core::Integrator;
use phys_lanes::LANES;

use crate::{
    Wrench,
    bodies::{Rows, Tag, get},
};

/// What acts on every dynamic body, and the integrator that follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Field {
    /// In m/s².
    pub gravity: DVec3,
    /// In 1/s. Each body accelerates by `-drag * (velocity - wind)`.
    pub drag: f64,
    /// The velocity that drag pulls towards.
    pub wind: DVec3,
    /// The method for free motion.
    pub integrator: Integrator,
}

impl Field {
    /// What gravity and drag give a body at `velocity`.
    #[inline(always)]
    pub fn acceleration(&self, velocity: DVec3) -> DVec3 {
        self.gravity + (self.wind - velocity) * self.drag
    }

    /// Whether a body that nothing else pushes follows a parabola exactly.
    pub(crate) fn is_parabolic(&self) -> bool {
        self.drag == 0.0
            && !matches!(self.integrator, Integrator::Euler | Integrator::SymplecticEuler)
    }
}

/// One body at one stage of the integrator.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BodyStage {
    /// Its handle, which for a [`UniformField`](crate::UniformField) is its index.
    pub handle: u32,
    /// Its id.
    pub id: u32,
    /// Seconds from the start of the step.
    pub time: f64,
    /// Of the centre of mass.
    pub position: DVec3,
    /// It is true only if the body's orientation is followed.
    pub orientation: DQuat,
    /// Of the centre of mass.
    pub velocity: DVec3,
    /// The angular velocity.
    pub spin: DVec3,
    /// In kilograms.
    pub mass: f64,
}

/// Up to eight bodies at one stage of the integrator, a row for each coordinate.
#[derive(Debug)]
pub struct Stages<'a> {
    /// A bit for each lane that holds one.
    pub(crate) lanes: u8,
    pub(crate) time: f64,
    pub(crate) tags: &'a [Tag; LANES],
    pub(crate) masses: &'a [f64; LANES],
    /// The positions, the velocities and the spins.
    pub(crate) motion: [&'a Rows; 3],
    pub(crate) orientations: &'a [[f64; LANES]; 4],
}

impl Stages<'_> {
    /// The body in `lane`, if there is one.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Option<BodyStage> {
        let ([x, y, z, w], [positions, velocities, spins]) = (self.orientations, self.motion);
        (lane < LANES && self.lanes >> lane & 1 != 0).then(|| BodyStage {
            handle: self.tags[lane].handle,
            id: self.tags[lane].id,
            time: self.time,
            position: get(positions, lane),
            orientation: DQuat::from_xyzw(x[lane], y[lane], z[lane], w[lane]),
            velocity: get(velocities, lane),
            spin: get(spins, lane),
            mass: self.masses[lane],
        })
    }
}

/// The [coupled](Coupling::bodies) bodies at one stage of the integrator, a column for each quantity.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct States<'a> {
    /// Seconds from the start of the step.
    pub time: f64,
    /// Infinite for those that are not dynamic.
    pub masses: &'a [f64],
    /// Of the centres of mass.
    pub positions: &'a [DVec3],
    /// Of the same points.
    pub velocities: &'a [DVec3],
    /// They are true only for the bodies whose orientations are followed.
    pub orientations: &'a [DQuat],
    /// The angular velocities, of the same bodies.
    pub spins: &'a [DVec3],
}

/// Bodies that pull on each other, as by springs. They go through each stage together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coupling<'a> {
    /// Their handles, each once.
    pub bodies: &'a [u32],
    /// The handles of each two that are joined, and so share an island.
    pub links: &'a [[u32; 2]],
    /// It must change whenever these lists or the forces among the bodies do.
    pub revision: u64,
    /// Whether those forces follow from the positions alone, which saves half of Verlet's sums.
    pub is_conservative: bool,
}

/// Forces that depend on time or on the state of the bodies.
pub trait Forces: Sync {
    /// The force and the torque on one [pushed](crate::BodyDef::wrench) body. It is asked at each
    /// stage of the integrator, from many threads.
    fn on(&self, _body: &BodyStage) -> Wrench {
        Wrench::default()
    }

    /// The same for several, in one call. There is seldom need to replace it.
    fn on_each(&self, bodies: &Stages, wrenches: &mut [Wrench; LANES]) {
        for (lane, wrench) in wrenches.iter_mut().enumerate() {
            if let Some(body) = bodies.get(lane) {
                *wrench = self.on(&body);
            }
        }
    }

    /// The bodies whose forces depend on each other. By default there are none.
    fn coupling(&self) -> Coupling<'_> {
        Coupling::default()
    }

    /// Adds to the force and the torque on each of those, at each stage.
    fn accumulate(&self, _bodies: &States, _forces: &mut [DVec3], _torques: &mut [DVec3]) {}

    /// The coupling and the sums among only some of the coupled `bodies`, which keep their order.
    /// Its revision must be its own. Without one, coupled bodies all take the same substeps.
    fn part(&self, _bodies: &[u32]) -> Option<Arc<dyn Forces + Send>> {
        None
    }
}

/// No forces beside the [`Field`] and the steady wrenches.
impl Forces for () {}
