//! The records of the settings and the materials.

use std::ops::Range;

use glam::DVec3;
use phys_core::InvalidValue;
use phys_springs::stored::{code, decode};
use serde::{Deserialize, Serialize};

use super::keys::listed;
use crate::{AngularTime, ContactModel, Integrator, Material, Materials, Periodic, Settings};

const INTEGRATORS: &[Integrator] = {
    use Integrator::*;
    &[Euler, SymplecticEuler, Midpoint, Trapezoid, Rk4, Verlet]
};
const MODELS: &[ContactModel] = {
    use ContactModel::*;
    &[Impulse, Exact, None, Hertz, Hooke]
};
const ANGULAR_TIMES: &[AngularTime] =
    &[AngularTime::Off, AngularTime::Full, AngularTime::InverseSquare];

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredSettings {
    gravity: DVec3,
    drag: f64,
    wind: DVec3,
    air_density: f64,
    substeps: Option<u32>,
    integrator: u8,
    contact: u8,
    angular_time: u8,
    stiffness: f64,
    periodic: [Option<Range<f64>>; 3],
}

impl StoredSettings {
    pub(super) fn of(settings: &Settings) -> Self {
        let Settings {
            gravity,
            drag,
            wind,
            air_density,
            integrator,
            substeps,
            contact,
            angular_time,
            stiffness,
            periodic,
        } = *settings;
        Self {
            stiffness,
            periodic: [0, 1, 2].map(|axis| periodic.range(axis)),
            integrator: code(INTEGRATORS, integrator),
            contact: code(MODELS, contact),
            angular_time: code(ANGULAR_TIMES, angular_time),
            gravity,
            drag,
            wind,
            air_density,
            substeps,
        }
    }

    pub(super) fn build(&self) -> Result<Settings, InvalidValue> {
        let Self { gravity, drag, wind, air_density, substeps, stiffness, .. } = *self;
        let mut ranges = self
            .periodic
            .iter()
            .enumerate()
            .filter_map(|(axis, range)| Some((axis, range.clone()?)));
        let periodic =
            ranges.try_fold(Periodic::default(), |cell, (axis, range)| cell.along(axis, range))?;
        let (integrator, contact, angular_time) = (
            decode("integrator", INTEGRATORS, self.integrator)?,
            decode("model", MODELS, self.contact)?,
            decode("angular_time", ANGULAR_TIMES, self.angular_time)?,
        );
        Ok(Settings {
            gravity,
            drag,
            wind,
            air_density,
            integrator,
            substeps,
            contact,
            angular_time,
            stiffness,
            periodic,
        })
    }
}

/// Friction, restitution, rolling friction, Young's modulus and Poisson's ratio.
type Surface = [f64; 5];

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredMaterials {
    default: Surface,
    others: Vec<Surface>,
    /// The pairs that do not follow the mixing rule.
    pairs: Vec<(usize, usize, Surface)>,
}

impl StoredMaterials {
    pub(super) fn of(materials: &Materials) -> Self {
        let surface = |material: Material| {
            [
                material.friction(),
                material.restitution(),
                material.rolling_friction(),
                material.young(),
                material.poisson(),
            ]
        };
        let mut own = materials.iter().map(|(_, material)| surface(material));
        let default = own.next().unwrap_or_default();
        let mut stored = Self { default, others: own.collect(), pairs: Vec::new() };
        let mixed = stored.build().unwrap_or_default();
        for (a, _) in materials.iter() {
            for (b, _) in materials.iter().take(a.index() + 1) {
                let own = materials.pair(a, b).filter(|&pair| Some(pair) != mixed.pair(a, b));
                stored.pairs.extend(own.map(|pair| (a.index(), b.index(), surface(pair))));
            }
        }
        stored
    }

    pub(super) fn build(&self) -> Result<Materials, InvalidValue> {
        let material = |[friction, restitution, rolling, young, poisson]: Surface| {
            Material::new(friction, restitution)?
                .with_rolling_friction(rolling)?
                .with_elasticity(young, poisson)
        };
        let (mut materials, mut ids) =
            (Materials::new(material(self.default)?), vec![Default::default()]);
        for &surface in &self.others {
            ids.push(materials.add(material(surface)?)?);
        }
        for &(a, b, surface) in &self.pairs {
            materials.set_pair(
                listed("material", &ids, a)?,
                listed("material", &ids, b)?,
                material(surface)?,
            )?;
        }
        Ok(materials)
    }
}
