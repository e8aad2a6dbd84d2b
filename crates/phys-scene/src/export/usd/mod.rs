//! A USD stage in text. Each frame is a *value clip* in a file of its own, since a single file
//! keeps all the samples of an attribute together, and so could not be streamed.

mod instances;
mod text;

use std::{
    collections::HashSet,
    fs,
    io::{self, Write},
};

use phys_world::{glam::DVec3, phys_collide::Outline};

use self::text::{Layer, Prim, Value};
use super::{
    Frames, FramesMark,
    figure::Kind,
    frame::{Body, Frame, Soft, Wall},
    outline::creased,
};
use crate::mesh::Geometry;

pub(super) const ROOT: &str = "scene.usda";
pub(super) const FOLDER: &str = "usd";
const CAPSULE_SIDES: u32 = 12;

impl Frames {
    pub(super) fn write_usd(&mut self, frame: &Frame) -> io::Result<()> {
        fs::create_dir_all(self.folder.join(FOLDER))?;
        let had_instancer = !self.mark.prototypes.is_empty();
        self.write_prototypes(frame)?;
        let is_instancer_new = !had_instancer && !self.mark.prototypes.is_empty();
        // A user may have cleared away the layers that all frames share.
        let is_there = |name| self.folder.join(format!("{FOLDER}/{name}.usda")).exists();
        let needs_stills = self.mark.usd_since.is_none()
            || is_instancer_new
            || !is_there("still")
            || !is_there("manifest");
        let (number, scene) = (self.mark.count, self.stage(frame, needs_stills));
        let layer = |name: &str, layer| {
            self.replace(&format!("{FOLDER}/{name}.usda"), |output| {
                writeln!(output, "#usda 1.0\n")?;
                scene.write(output, layer)
            })
        };
        if needs_stills {
            layer("still", Layer::Still)?;
            layer("manifest", Layer::Manifest)?;
        }
        layer(&format!("frame.{number:06}"), Layer::Clip(number))?;
        self.mark.usd_since.get_or_insert(number);
        self.write_root(&scene, number)
    }

    pub(super) fn close_usd(&self, frame: &Frame) -> io::Result<()> {
        self.write_root(&self.stage(frame, false), self.mark.count.saturating_sub(1))
    }

    fn write_root(&self, scene: &Prim, last: u64) -> io::Result<()> {
        let (Some(first), rate) = (self.mark.usd_since, 1.0 / self.interval) else { return Ok(()) };
        let clips = format!(
            r#" (
    clips = {{
        dictionary default = {{
            asset manifestAssetPath = @./{FOLDER}/manifest.usda@
            string primPath = "/scene"
            string templateAssetPath = "./{FOLDER}/frame.######.usda"
            double templateStartTime = {first}
            double templateEndTime = {last}
            double templateStride = 1
        }}
    }}
)"#
        );
        self.replace(ROOT, |output| {
            writeln!(
                output,
                r#"#usda 1.0
(
    defaultPrim = "scene"
    metersPerUnit = 1
    upAxis = "Y"
    startTimeCode = {first}
    endTimeCode = {last}
    timeCodesPerSecond = {rate}
    framesPerSecond = {rate}
    subLayers = [@./{FOLDER}/still.usda@]
)
"#
            )?;
            scene.write(output, Layer::Root(&clips))
        })
    }

    /// Rigid walls get their triangles only `with_stills`.
    fn stage(&self, frame: &Frame, with_stills: bool) -> Prim {
        let of_kinds = |kinds: &[Kind]| -> Vec<_> {
            frame.bodies.iter().filter(|body| kinds.contains(&body.figure.kind())).collect()
        };
        let FramesMark { kinds, prototypes, .. } = &self.mark;
        let bodies = [
            kinds[0].then(|| points(&of_kinds(&[Kind::Sphere]))),
            kinds[1].then(|| solid_mesh(&of_kinds(&[Kind::Cuboid, Kind::Capsule]))),
            (!prototypes.is_empty()).then(|| instances::instancer(&frame.bodies, prototypes)),
        ];
        let outline = |wall: &Wall| {
            if with_stills || wall.deforms { self.outline(wall) } else { Geometry::default() }
        };
        let scopes = [
            scope("bodies", bodies.into_iter().flatten()),
            scope("walls", frame.walls.iter().map(|wall| wall_mesh(wall, outline(wall)))),
            scope("deformables", frame.softs.iter().map(soft_prim)),
        ];
        let children = scopes.into_iter().filter(|scope| !scope.children.is_empty()).collect();
        let time = Value::Text(format!("{:?}", frame.scene.time()));
        Prim { children, ..Prim::new("Xform", "scene").with("double time", time, true) }
    }
}

/// Gives each child a name of its own that USD allows: no dash, and no digit at the start.
fn scope(name: &str, children: impl Iterator<Item = Prim>) -> Prim {
    let mut taken = HashSet::new();
    let children = children.map(|child| {
        let lead =
            if child.name.starts_with(|letter: char| letter.is_ascii_digit()) { "_" } else { "" };
        let mut name = format!("{lead}{}", child.name.replace('-', "_"));
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        Prim { name, ..child }
    });
    Prim { children: children.collect(), ..Prim::new("Scope", name) }
}

fn points(spheres: &[&Body]) -> Prim {
    let vectors = |vector: fn(&Body) -> DVec3| {
        Value::Vectors(spheres.iter().map(|body| vector(body)).collect())
    };
    Prim::new("Points", "spheres")
        .with("point3f[] points", vectors(|body| body.position), true)
        .with("vector3f[] velocities", vectors(|body| body.velocity), true)
        .with(
            "float[] widths",
            Value::Numbers(spheres.iter().map(|body| 2.0 * body.figure.radius()).collect()),
            true,
        )
        .with("int64[] ids", Value::Counts(spheres.iter().map(|body| body.id).collect()), true)
}

fn mesh(
    name: &str,
    Geometry { vertices, triangles }: Geometry,
    [moves, is_remade]: [bool; 2],
) -> Prim {
    Prim::new("Mesh", name)
        .with("uniform token subdivisionScheme", Value::Text("\"none\"".to_owned()), false)
        .with("uniform bool doubleSided", Value::Text("true".to_owned()), false)
        .with("int[] faceVertexCounts", Value::Counts(vec![3; triangles.len()]), is_remade)
        .with("int[] faceVertexIndices", Value::Counts(triangles.into_flattened()), is_remade)
        .with("point3f[] points", Value::Vectors(vertices), moves)
}

fn solid_mesh(solids: &[&Body]) -> Prim {
    let mut all = Outline::default();
    for alike in solids.chunk_by(|a, b| a.figure.solid == b.figure.solid) {
        let outline = creased(&alike[0].figure.solid, CAPSULE_SIDES);
        alike.iter().for_each(|body| all.append(&outline, |vertex| body.place(vertex)));
    }
    mesh("solids", all.into(), [true, true])
}

fn wall_mesh(wall: &Wall, geometry: Geometry) -> Prim {
    let (DVec3 { x, y, z }, [i, j, k, w]) = (wall.position, wall.orientation.to_array());
    // Blender does not animate visibility, so a wall that is off shrinks to nothing too.
    let (visibility, scale) = match wall.is_on {
        Some(false) => ("\"invisible\"", "(0, 0, 0)"),
        _ => ("\"inherited\"", "(1, 1, 1)"),
    };
    mesh(wall.name, geometry, [wall.deforms, false])
        .with("token visibility", Value::Text(visibility.to_owned()), wall.is_on.is_some())
        .with(
            "double3 xformOp:translate",
            Value::Text(format!("({x:?}, {y:?}, {z:?})")),
            !wall.is_fixed,
        )
        .with(
            "quatd xformOp:orient",
            Value::Text(format!("({w:?}, {i:?}, {j:?}, {k:?})")),
            !wall.is_fixed,
        )
        .with("float3 xformOp:scale", Value::Text(scale.to_owned()), wall.is_on.is_some())
        .with(
            "uniform token[] xformOpOrder",
            Value::Text(r#"["xformOp:translate", "xformOp:orient", "xformOp:scale"]"#.to_owned()),
            false,
        )
}

fn soft_prim(soft: &Soft) -> Prim {
    let (vertices, triangles) = (soft.positions.clone(), soft.triangles.clone());
    let Some(size) = soft.strand else {
        return mesh(soft.name, Geometry { vertices, triangles }, [true, false]);
    };
    let widths = format!("[{:?}] (interpolation = \"constant\")", soft.thickness as f32);
    Prim::new("BasisCurves", soft.name)
        .with("uniform token type", Value::Text("\"linear\"".to_owned()), false)
        .with(
            "int[] curveVertexCounts",
            Value::Counts(vec![size as u32; vertices.len() / size]),
            false,
        )
        .with("float[] widths", Value::Text(widths), false)
        .with("point3f[] points", Value::Vectors(vertices), true)
}
