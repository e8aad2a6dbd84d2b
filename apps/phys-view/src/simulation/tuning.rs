//! What can be changed while a scene runs.

use phys_scene::Scene;
use phys_world::{
    Deformable, Hair, HairStyle, Integrator, InvalidValue, Method, Settings, glam::DVec3,
};

/// In kg/m³, at sea level.
pub(crate) const AIR_DENSITY: f64 = 1.2;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tuning {
    pub(crate) integrator: Integrator,
    pub(crate) gravity: DVec3,
    pub(crate) wind: DVec3,
    pub(crate) drag: f64,
    pub(crate) air_density: f64,
    /// The name and the style of each head of hair.
    pub(crate) hairs: Vec<(String, HairStyle)>,
    /// The name and the solver of each rope, cloth and jelly.
    pub(crate) solvers: Vec<(String, Method)>,
}

impl Tuning {
    pub(super) fn of(scene: &Scene) -> Self {
        let (mut hairs, mut solvers) = (Vec::new(), Vec::new());
        for (name, entity) in scene.softs() {
            if let Ok(hair) = scene.world.get::<&Hair>(entity) {
                hairs.push((name.to_owned(), *hair.style()));
            } else if let Ok(deformable) = scene.world.get::<&Deformable>(entity) {
                solvers.push((name.to_owned(), deformable.handling.method));
            }
        }
        let Settings { integrator, gravity, wind, drag, air_density, .. } = scene.physics.settings;
        Self { integrator, gravity, wind, drag, air_density, hairs, solvers }
    }

    pub(super) fn apply(&self, scene: &mut Scene) -> Result<(), InvalidValue> {
        let mut settings = scene.physics.settings;
        (settings.integrator, settings.gravity) = (self.integrator, self.gravity);
        (settings.wind, settings.drag) = (self.wind, self.drag);
        settings.air_density = self.air_density;
        settings.check()?;
        scene.physics.settings = settings;
        for (name, entity) in scene.softs() {
            if let Ok(mut hair) = scene.world.get::<&mut Hair>(entity) {
                let style = named(&self.hairs, name).filter(|style| style != hair.style());
                style.map_or(Ok(()), |style| hair.restyle(style))?;
            } else if let Ok(mut deformable) = scene.world.get::<&mut Deformable>(entity) {
                let method = &mut deformable.handling.method;
                *method = named(&self.solvers, name).unwrap_or(*method);
            }
        }
        Ok(())
    }
}

fn named<T: Copy>(list: &[(String, T)], name: &str) -> Option<T> {
    list.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}
