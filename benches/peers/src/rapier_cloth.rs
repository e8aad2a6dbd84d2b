//! A square sheet in Rapier, with threads that barely stretch and soft diagonals, as Jolt's has.

use std::{fmt::Write, fs, path::Path};

use anyhow::{Context, Result};
use phys_scene::{
    Scene,
    phys_world::{Deformable, MaterialId, glam::DVec3},
};
use rapier3d::prelude::*;

use crate::job::CLOTH_MASS;

/// The natural frequencies of the threads and of the diagonals, in hertz.
const FREQUENCIES: [f32; 2] = [1e6, 30.0];

pub struct Sheet {
    name: String,
    handle: SoftBodyHandle,
}

/// Adds the scene's cloth, if it has one.
pub fn add(world: &mut PhysicsWorld, scene: &Scene, self_contact: bool) -> Result<Option<Sheet>> {
    let Some((name, entity)) = scene.softs().next() else { return Ok(None) };
    let cloth = scene.world.get::<&Deformable>(entity)?;
    let material = *scene.world.get::<&MaterialId>(entity)?;
    let material =
        scene.physics.materials().pair(material, material).context("unknown material")?;
    let points: Vec<_> = cloth.positions().map(narrow).collect();
    let side = points.len().isqrt();
    // Rapier counts along its second direction first.
    let [across, along] = [side, 1].map(|next| points[next] - points[0]);
    let [thread, diagonal] = FREQUENCIES.map(|hertz| SpringCoefficients::new(hertz, 1.0));
    let sheet = SoftBodyBuilder::cloth_anisotropic(
        points[0], across, along, side, side, thread, thread, diagonal,
    )
    .mass(CLOTH_MASS as f32)
    .particle_radius(0.5 * cloth.handling.thickness as f32)
    .surface_collider(ColliderBuilder::default().friction(material.friction() as f32))
    .self_contacts(self_contact)
    .can_sleep(false);
    Ok(Some(Sheet { name: name.to_owned(), handle: world.insert_soft_body(sheet) }))
}

impl Sheet {
    /// Writes its points as phys-sim does.
    pub fn write(&self, world: &PhysicsWorld, folder: &Path) -> Result<()> {
        let mut table = "x,y,z".to_owned();
        for point in world.soft_bodies[self.handle].particle_positions() {
            write!(table, "\n{},{},{}", point.x, point.y, point.z)?;
        }
        Ok(fs::write(folder.join(format!("final.{}.csv", self.name)), table)?)
    }
}

pub fn narrow(vector: DVec3) -> Vector {
    Vector::from_array(vector.as_vec3().to_array())
}
