//! `check`: what a scene holds, without running it.

use phys_run::{Host, Requests, Warnings};
use phys_scene::{NamedShape, Scene};
use phys_world::{
    Deformable, Orientation, Position, Rod, Shape, SolidShape, Spring,
    glam::{DQuat, DVec3},
    hecs::Entity,
};
use serde_json::{Map, Value, json};

use crate::{arguments::SceneOptions, failure::Failure, scenes};

/// What the run of an empty scene takes.
const PROGRAM_MB: f64 = 16.0;

pub(crate) fn check(options: &SceneOptions, as_json: bool, host: &Host) -> Result<String, Failure> {
    let source = scenes::open(options, &host.comm)?;
    let (mut scene, mut warnings) = (source.build_among(&host.comm)?, Warnings::of(host));
    source.warnings(&scene).iter().for_each(|warning| warnings.tell(warning));
    let measured = scene.physics.measure(&scene.world).map_err(Failure::bad_input)?;
    let substeps = scene.physics.substeps(&scene.world, scene.dt).map_err(Failure::bad_input)?;
    let requests = Requests::of(&scene, &source);
    let bytes = scene.estimated_memory().map_or([0.0; 2], |range| range.into_inner().into());
    let [megabytes, most] = bytes.map(|bytes| (PROGRAM_MB + bytes / 1e6).round());
    let (bodies, steps, springs) =
        (measured.bodies, scene.step_count(), scene.world.query::<&Spring>().iter().len());
    let (points, rods) = (measured.points, scene.world.query::<&Rod>().iter().len());
    let (emitters, sinks) = (scene.physics.emitters().len(), scene.physics.sinks().len());
    let substep = scene.dt / f64::from(substeps);
    let meshes: Map<_, _> = scene
        .groups()
        .iter()
        .filter_map(|group| Some((group.name.clone(), describe_mesh(&scene, group.first)?)))
        .collect();
    let deformables: Map<_, _> = scene
        .softs()
        .filter_map(|(name, entity)| Some((name.to_owned(), describe_deformable(&scene, entity)?)))
        .collect();
    let shapes: Map<_, _> = scene
        .shapes()
        .into_iter()
        .map(|named| (named.name.clone(), describe_shape(&named)))
        .collect();

    if as_json {
        let report = json!({
            "bodies": bodies, "points": points, "springs": springs, "rods": rods, "steps": steps, "substeps": substeps,
            "substep": substep, "substeps_set_by": requests.set_by(), "substeps_asked": requests,
            "estimated_memory_mb": megabytes, "most_memory_mb": most, "emitters": emitters, "sinks": sinks,
            "max_overlap": measured.max_overlap, "meshes": meshes, "deformables": deformables,
            "shapes": shapes, "warnings": warnings.told(),
        });
        return Ok(format!("{report:#}"));
    }
    let mut text = format!(
        "The scene is valid.\nbodies    {bodies}\npoints    {points}\nsprings   {springs}\nrods      {rods}\nemitters  {emitters}\nsinks     {sinks}\nsteps     {steps}\nsubsteps  {substeps} of {substep:.3e} s\n"
    );
    text.extend(requests.lines(10).map(|line| line + "\n"));
    text += &format!(
        "memory    about {megabytes} MB, and up to {most} MB if everything stays and touches\n"
    );
    if measured.max_overlap > 0.0 {
        text += &format!("overlap   {:.3e} m at the start\n", measured.max_overlap);
    }
    for (name, mesh) in &meshes {
        let (triangles, dropped, area) =
            (&mesh["triangles"], &mesh["dropped"], short(&mesh["area"]));
        text += &format!(
            "mesh {name}: {}, {area} m², {triangles} triangles ({dropped} more were repeats or had no area)\n",
            extent(mesh)
        );
    }
    text.extend(shapes.iter().map(|(name, shape)| shape_line(name, shape)));
    for (name, body) in &deformables {
        text += &format!(
            "deformable {name}: {}, {} points, {} triangles\n",
            extent(body),
            body["points"],
            body["triangles"]
        );
    }
    Ok(text)
}

/// Seven digits tell millimetres from metres.
fn short(number: &Value) -> f32 {
    number.as_f64().unwrap_or_default() as f32
}

fn extent(thing: &Value) -> String {
    let [[x, y, z], min, max] =
        ["size", "min", "max"].map(|key| [0, 1, 2].map(|axis| short(&thing[key][axis])));
    format!("{x} x {y} x {z} m, from {min:?} to {max:?}")
}

/// Adds the bounds of `points`.
fn with_bounds(mut thing: Value, points: impl Iterator<Item = DVec3>) -> Value {
    let (min, max) = phys_core::bounds(points);
    for (key, corner) in [("min", min), ("max", max), ("size", max - min)] {
        thing[key] = json!(corner.to_array());
    }
    thing
}

fn describe_mesh(scene: &Scene, entity: Entity) -> Option<Value> {
    let mut query = scene.world.query_one::<(&Shape, &Position, &Orientation)>(entity);
    let (shape, position, orientation) = query.get().ok()?;
    let mesh = shape.surface()?.mesh()?;
    let corners = mesh.triangles().iter().flat_map(|triangle| triangle.corners());
    let counts = json!({ "triangles": mesh.triangles().len(), "dropped": mesh.dropped(), "area": mesh.area() });
    Some(with_bounds(counts, corners.map(|corner| position.0 + orientation.0 * corner)))
}

/// Its bounds are in its own frame.
fn describe_shape(NamedShape { shape, .. }: &NamedShape) -> Value {
    let mut facts = match shape {
        SolidShape::Compound(compound) if let Some(fit) = compound.fit() => json!({
            "triangles": compound.mesh().map(|mesh| mesh.triangles.len()), "pieces": shape.part_count(),
            "deviation": fit.deviation, "excess_volume": fit.excess_volume,
        }),
        SolidShape::Hull(hull) => json!({ "corners": hull.vertices().len() }),
        _ => json!({ "parts": shape.part_count() }),
    };
    facts["shape"] = shape.name().into();
    facts["centre_of_mass"] = json!(shape.bounds().centre.to_array());
    let aabb = shape.at(DVec3::ZERO, DQuat::IDENTITY).aabb();
    with_bounds(facts, [aabb.min, aabb.max].into_iter())
}

fn shape_line(name: &str, shape: &Value) -> String {
    let kind = shape["shape"].as_str().unwrap_or_default();
    let facts = match kind {
        "solid" => format!(
            "{} triangles, convex pieces: {}, fit: within {:.2e} m and {:.1}% by volume",
            shape["triangles"],
            shape["pieces"],
            short(&shape["deviation"]),
            100.0 * short(&shape["excess_volume"]).abs()
        ),
        "hull" => format!("{} corners", shape["corners"]),
        _ => format!("{} parts", shape["parts"]),
    };
    format!("{kind} {name}: {}, {facts}\n", extent(shape))
}

fn describe_deformable(scene: &Scene, entity: Entity) -> Option<Value> {
    let body = scene.world.get::<&Deformable>(entity).ok()?;
    let counts = json!({ "points": body.positions().len(), "triangles": body.triangles().len() });
    Some(with_bounds(counts, body.positions()))
}
