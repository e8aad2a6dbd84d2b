//! The records of the settings and the materials.

use glam::DVec3;
use phys_core::InvalidValue;
use phys_springs::stored::{code, decode};
use serde::{Deserialize, Serialize};

use super::listed;
use crate::{AngularTime, ContactModel, Integrator, Material, Materials, Settings};

const INTEGRATORS: &[Integrator] = {
    use Integrator::*;
    &[Euler, SymplecticEuler, Midpoint, Trapezoid, Rk4, Verlet]
};
const MODELS: &[ContactModel] = &[ContactModel::Impulse, ContactModel::Exact, ContactModel::None];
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
        } = *settings;
        Self {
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
        let Self { gravity, drag, wind, air_density, substeps, .. } = *self;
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
        })
    }
}

/// Friction and restitution.
type Surface = (f64, f64);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredMaterials {
    default: Surface,
    others: Vec<Surface>,
    /// The pairs that do not follow the mixing rule.
    pairs: Vec<(usize, usize, Surface)>,
}

impl StoredMaterials {
    pub(super) fn of(materials: &Materials) -> Self {
        let surface = |material: Material| (material.friction(), material.restitution());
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
        let material = |(friction, restitution)| Material::new(friction, restitution);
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
