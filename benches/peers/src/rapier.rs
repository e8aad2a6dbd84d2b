//! The same scene in Rapier, with its default solver and no sleeping.

use std::{collections::HashMap, fmt::Write, path::Path, time::Instant};

use anyhow::{Context, Result, bail};
use phys_scene::{
    Scene,
    phys_world::{
        BodyId, Form, Mass, MaterialId, Motion, Orientation, Plane, Position, Shape, SolidShape,
        Surface, Velocity, glam::DVec3,
    },
};
use rapier3d::prelude::*;

use crate::{
    job::{Job, load, slabs},
    rapier_cloth::{self, narrow},
};

pub fn run(job: &Job, folder: &Path) -> Result<()> {
    let scene = load(job.scene)?;
    let (mut world, bodies) = convert(&scene)?;
    let cloth = rapier_cloth::add(&mut world, &scene, job.self_contact)?;
    let steps = scene.step_count();
    drop(scene);

    let took = rayon::ThreadPoolBuilder::new().num_threads(job.threads).build()?.install(|| {
        let start = Instant::now();
        (0..steps).for_each(|_| world.step());
        start.elapsed()
    });
    println!("{{\"step_ms\": {}}}", 1e3 * took.as_secs_f64() / steps as f64);

    if let Some(cloth) = cloth {
        return cloth.write(&world, folder);
    }
    let mut table = "id,name,x,y,z,vx,vy,vz,wx,wy,wz,qx,qy,qz,qw".to_owned();
    for (id, handle) in bodies {
        let body = &world.bodies[handle];
        write!(table, "\n{id},")?;
        for vector in [body.translation(), body.linvel(), body.angvel()] {
            write!(table, ",{},{},{}", vector.x, vector.y, vector.z)?;
        }
        for part in body.rotation().to_array() {
            write!(table, ",{part}")?;
        }
    }
    Ok(std::fs::write(folder.join("final.csv"), table)?)
}

fn convert(scene: &Scene) -> Result<(PhysicsWorld, Vec<(BodyId, RigidBodyHandle)>)> {
    let (mut world, mut bodies) = (PhysicsWorld::new(), Vec::new());
    let mut shapes = Shapes::default();
    world.gravity = narrow(scene.physics.settings.gravity);
    world.integration_parameters.dt = scene.dt as f32;
    for (&id, shape, position, orientation, velocity, mass, &motion, &material) in scene
        .world
        .query::<(&BodyId, &Shape, &Position, &Orientation, &Velocity, &Mass, &Motion, &MaterialId)>()
        .iter()
    {
        let material =
            scene.physics.materials().pair(material, material).context("unknown material")?;
        let coat = |collider: ColliderBuilder| {
            collider.friction(material.friction() as f32).restitution(material.restitution() as f32)
        };
        if let Some(solid) = shape.solid_shape() {
            let is_dynamic = motion == Motion::Dynamic;
            let kind = if is_dynamic { RigidBodyType::Dynamic } else { RigidBodyType::Fixed };
            let body = RigidBodyBuilder::new(kind)
                .translation(narrow(position.0))
                .rotation(narrow(orientation.0.to_scaled_axis()))
                .linvel(narrow(velocity.0))
                .can_sleep(false);
            let collider = coat(ColliderBuilder::new(shapes.of(&solid)?).mass(mass.get() as f32));
            bodies.push((id, world.insert(body, collider).0));
        }
        for collider in
            shape.surface().map_or(Ok(Vec::new()), |surface| obstacles(surface, position.0))?
        {
            world.insert_collider(coat(collider), None);
        }
    }
    Ok((world, bodies))
}

/// Rapier's shapes, by the addresses of ours. They are shared among bodies as ours are.
#[derive(Default)]
struct Shapes(HashMap<usize, SharedShape>);

impl Shapes {
    fn of(&mut self, shape: &SolidShape) -> Result<SharedShape> {
        if let Some(known) = shape.address().and_then(|address| self.0.get(&address)) {
            return Ok(known.clone());
        }
        let made = match shape {
            SolidShape::Primitive(own) => primitive(own.form())?,
            SolidShape::Hull(hull) => {
                let points: Vec<_> = hull.vertices().iter().copied().map(narrow).collect();
                SharedShape::convex_hull(&points).context("Rapier finds no hull")?
            }
            SolidShape::Compound(compound) => {
                let parts = compound.parts().iter().map(|part| {
                    let pose =
                        Pose::new(narrow(part.position), narrow(part.orientation.to_scaled_axis()));
                    Ok((pose, self.of(&part.shape)?))
                });
                SharedShape::compound(parts.collect::<Result<_>>()?)
            }
        };
        self.0.extend(shape.address().map(|address| (address, made.clone())));
        Ok(made)
    }
}

fn primitive(form: Form) -> Result<SharedShape> {
    Ok(match form {
        Form::Sphere { radius } => SharedShape::ball(radius as f32),
        Form::Cuboid { size } => {
            let half = narrow(0.5 * size);
            SharedShape::cuboid(half.x, half.y, half.z)
        }
        Form::Capsule { radius, length } => {
            SharedShape::capsule_y(0.5 * length as f32, radius as f32)
        }
        Form::Cylinder { radius, length } => {
            SharedShape::cylinder(0.5 * length as f32, radius as f32)
        }
        _ => bail!("no benchmark has a {form:?}"),
    })
}

fn obstacles(surface: &Surface, origin: DVec3) -> Result<Vec<ColliderBuilder>> {
    let Some(mesh) = surface.mesh() else { return Ok(walls(surface.planes(), origin)) };
    let corners = mesh
        .triangles()
        .iter()
        .flat_map(|triangle| triangle.corners())
        .map(|corner| narrow(origin + corner));
    let indices = (0..mesh.triangles().len() as u32)
        .map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
    // This flag also merges the repeated corners.
    Ok(vec![ColliderBuilder::trimesh_with_flags(
        corners.collect(),
        indices.collect(),
        TriMeshFlags::FIX_INTERNAL_EDGES,
    )?])
}

fn walls(planes: &[Plane], origin: DVec3) -> Vec<ColliderBuilder> {
    let slab = |(centre, half): (DVec3, DVec3)| {
        let half = narrow(half);
        ColliderBuilder::cuboid(half.x, half.y, half.z).translation(narrow(origin + centre))
    };
    slabs(planes).map(slab).collect()
}
