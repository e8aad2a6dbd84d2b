//! `check`: what a scene holds, without running it.

use phys_scene::Scene;
use phys_world::{Orientation, Position, Rod, Shape, Spring, glam::DVec3, hecs::Entity};
use serde_json::{Map, Value, json};

use crate::{arguments::SceneOptions, failure::Failure, scenes};

pub(crate) fn check(options: &SceneOptions, as_json: bool) -> Result<String, Failure> {
    let mut scene = scenes::open(options)?.build()?;
    let measured = scene.physics.measure(&scene.world).map_err(Failure::bad_input)?;
    let substeps = scene.physics.substeps(&scene.world, scene.dt).map_err(Failure::bad_input)?;
    let (bodies, steps, springs) =
        (measured.bodies, scene.step_count(), scene.world.query::<&Spring>().iter().len());
    let (points, rods) = (measured.points, scene.world.query::<&Rod>().iter().len());
    let meshes: Map<_, _> = scene
        .groups()
        .iter()
        .filter_map(|group| Some((group.name.clone(), describe_mesh(&scene, group.first)?)))
        .collect();

    if as_json {
        let report = json!({
            "bodies": bodies, "points": points, "springs": springs, "rods": rods, "steps": steps, "substeps": substeps,
            "max_overlap": measured.max_overlap, "meshes": meshes,
        });
        return Ok(format!("{report:#}"));
    }
    let mut text = format!(
        "The scene is valid.\nbodies    {bodies}\npoints    {points}\nsprings   {springs}\nrods      {rods}\nsteps     {steps}\nsubsteps  {substeps}\n"
    );
    if measured.max_overlap > 0.0 {
        text += &format!("overlap   {:.3e} m at the start\n", measured.max_overlap);
    }
    for (name, mesh) in &meshes {
        let [triangles, dropped, area, min, max] =
            ["triangles", "dropped", "area", "min", "max"].map(|key| &mesh[key]);
        text += &format!(
            "mesh {name}: {triangles} triangles ({dropped} more had no area), {area} m², from {min} to {max}\n"
        );
    }
    Ok(text)
}

/// The bounds are in the world's frame.
fn describe_mesh(scene: &Scene, entity: Entity) -> Option<Value> {
    let mut query = scene.world.query_one::<(&Shape, &Position, &Orientation)>(entity);
    let (shape, position, orientation) = query.get().ok()?;
    let mesh = shape.surface()?.mesh()?;
    let corners = mesh
        .triangles()
        .iter()
        .flat_map(|triangle| triangle.corners())
        .map(|corner| position.0 + orientation.0 * corner);
    let (min, max) = corners.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(min, max), corner| {
        (min.min(corner), max.max(corner))
    });
    Some(json!({
        "triangles": mesh.triangles().len(), "dropped": mesh.dropped(), "area": mesh.area(),
        "min": min.to_array(), "max": max.to_array(),
    }))
}
