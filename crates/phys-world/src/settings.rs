//! The choices that hold for a whole world.

use glam::DVec3;
use phys_collide::Periodic;
use phys_contact::{Field, GrainLaw, MAX_SUBSTEPS};
use phys_core::{AngularTime, Integrator, InvalidValue, check};

/// How bodies meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ContactModel {
    /// Two-body impacts at their own times, and a solver for whatever rests.
    #[default]
    Impulse,
    /// Every impact at its exact time and in order, for spheres under gravity alone among planes
    /// and meshes that stand still. A step refuses anything else. What rests goes to the same solver.
    Exact,
    /// Elastic spheres that overlap a little, by the laws of Hertz and Mindlin. Anything else must be
    /// fixed or kinematic, and a step refuses rods and deformables.
    Hertz,
    /// The same with linear springs, of the [stiffness](Settings::stiffness) that the settings give.
    Hooke,
    /// They pass through each other.
    None,
}

/// The forces on every body, and how motion is worked out. They may change between steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// In m/s². The default is 9.81 down the y axis.
    pub gravity: DVec3,
    /// In 1/s. Each body accelerates by `-drag * (velocity - wind)`.
    pub drag: f64,
    /// The velocity that drag pulls towards.
    pub wind: DVec3,
    /// In kg/m³. Air presses on cloth and hair as the square of its speed past them. The default is none.
    pub air_density: f64,
    /// The method for free motion.
    pub integrator: Integrator,
    /// How many equal parts a step has. With `None`, each group of bodies takes as many as its
    /// sizes, speeds and stiffnesses need.
    pub substeps: Option<u32>,
    /// How bodies meet.
    pub contact: ContactModel,
    /// What scales the spin that an impact gives.
    pub angular_time: AngularTime,
    /// Of each contact in the Hooke model, in N/m. The default is 10⁵.
    pub stiffness: f64,
    /// Where space repeats. Planes and meshes do not, and a step refuses springs, rods and deformables.
    pub periodic: Periodic,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            gravity: DVec3::new(0.0, -phys_core::laws::GRAVITY, 0.0),
            drag: 0.0,
            wind: DVec3::ZERO,
            air_density: 0.0,
            integrator: Integrator::default(),
            substeps: None,
            contact: ContactModel::default(),
            angular_time: AngularTime::default(),
            stiffness: 1e5,
            periodic: Periodic::default(),
        }
    }
}

impl Settings {
    /// Refuses a value that is out of range. Each step does this first.
    pub fn check(&self) -> Result<(), InvalidValue> {
        check::bounded("gravity", self.gravity)?;
        check::non_negative("drag", self.drag)?;
        check::bounded("wind", self.wind)?;
        check::non_negative("air_density", self.air_density)?;
        GrainLaw::Hooke { stiffness: self.stiffness }.check()?;
        match self.substeps {
            Some(count) if !(1..=MAX_SUBSTEPS).contains(&count) => Err(InvalidValue::new(
                "substeps",
                format!("from 1 to the limit of {MAX_SUBSTEPS}"),
                count,
            )),
            _ => Ok(()),
        }
    }

    /// `None` unless the bodies are soft grains.
    pub(crate) fn grain_law(&self) -> Option<GrainLaw> {
        match self.contact {
            ContactModel::Hertz => Some(GrainLaw::Hertz),
            ContactModel::Hooke => Some(GrainLaw::Hooke { stiffness: self.stiffness }),
            _ => None,
        }
    }

    pub(crate) fn field(&self) -> Field {
        Field {
            gravity: self.gravity,
            drag: self.drag,
            wind: self.wind,
            integrator: self.integrator,
        }
    }

    /// What gravity and drag give a body at rest.
    #[inline]
    pub(crate) fn pull(&self) -> DVec3 {
        self.field().acceleration(DVec3::ZERO)
    }

    pub(crate) fn has_contact(&self) -> bool {
        self.contact != ContactModel::None
    }
}
