//! The keys that give a body its shape.

use std::{collections::HashMap, fmt::Display, path::PathBuf};

use phys_core::check;
use phys_world::{Compound, Hull, Part, Primitive, Shape, SolidShape, glam::DVec3};
use toml::Value;

use super::{
    Builder,
    material::Stuff,
    motion,
    obstacle::{mesh_source, read_scale, read_sheet},
};
use crate::{
    error::Fault,
    fields::{Field, Fields},
    keys,
};

pub(super) const SHAPES: &[&str] =
    &["sphere", "box", "capsule", "cylinder", "hull", "parts", "solid"];

/// The shapes that have been made. Tables that describe one alike share it.
pub(super) type SharedShapes = HashMap<Recipe, SolidShape>;

/// All that a hull or a compound depends on, with numbers as their bits.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Recipe {
    Points(Vec<[u64; 3]>),
    File { key: &'static str, path: PathBuf, scale: [u64; 3] },
    Formula(String),
    Parts { text: String, density: u64 },
}

/// The one key of the table that gives a shape, if it has any.
pub(super) fn shape_key(fields: &Fields) -> Result<Option<&'static str>, Fault> {
    let mut given = SHAPES.iter().filter(|key| fields.has(key));
    match (given.next(), given.next()) {
        (Some(key), Some(other)) => {
            Err(fields.fault(other, format!("it has two shapes, {key} and {other}: keep one")))
        }
        (key, _) => Ok(key.copied()),
    }
}

impl Builder<'_> {
    pub(super) fn read_shape(&mut self, fields: &Fields) -> Result<Shape, Fault> {
        let key = shape_key(fields)?.ok_or_else(|| no_shape(fields, "hull, parts or solid"))?;
        if key == "sphere" {
            return Shape::sphere(fields.require(key)?).map_err(|error| fields.fault(key, error));
        }
        let shape = match key {
            "parts" => self.read_parts(fields)?,
            "solid" => self.read_solid(&fields.require_child(key)?)?,
            _ => self.read_convex(fields, key)?,
        };
        Shape::of(shape).map_err(|error| fields.fault(key, error))
    }

    fn read_convex(&mut self, fields: &Fields, key: &str) -> Result<SolidShape, Fault> {
        let shape = match key {
            "hull" => return self.read_hull(fields),
            "sphere" => Primitive::sphere(fields.require(key)?),
            "box" => Primitive::cuboid(fields.require(key)?),
            _ => return read_round(&fields.require_child(key)?),
        };
        shape.map(SolidShape::from).map_err(|error| fields.fault(key, error))
    }

    fn read_hull(&mut self, parent: &Fields) -> Result<SolidShape, Fault> {
        if parent.require::<Points>("hull")? == Points::Listed {
            let points: Vec<DVec3> = parent.list("hull")?.unwrap_or_default();
            let recipe = Recipe::Points(points.iter().copied().map(bits).collect());
            return self.share(recipe, |_| {
                Ok(Hull::new(&points).map_err(|error| parent.fault("hull", error))?.into())
            });
        }
        let fields = parent.require_child("hull")?;
        fields.allow(keys::HULL_FILE)?;
        self.share(self.file_recipe("hull", &fields)?, |builder| {
            let points = builder.read_scaled_geometry(&fields)?.vertices;
            if points.is_empty() {
                return Err(blame_mesh(&fields, "file", "it has no vertices"));
            }
            Ok(Hull::new(&points).map_err(|error| blame_mesh(&fields, "file", error))?.into())
        })
    }

    fn read_solid(&mut self, fields: &Fields) -> Result<SolidShape, Fault> {
        fields.allow(keys::SOLID_MESH)?;
        let source = mesh_source(fields, "file, vertices with triangles, or revolve")?;
        let recipe = match source {
            "file" => self.file_recipe("solid", fields)?,
            _ => Recipe::Formula(fields.text()),
        };
        self.share(recipe, |builder| {
            let planned = read_sheet(fields)?.map_or(0, |sheet| sheet.triangle_count());
            let too_many = |reason| fields.fault(source, reason);
            builder.demand.add_triangles(planned).map_err(too_many)?;
            let mesh = builder.read_scaled_geometry(fields)?;
            builder
                .demand
                .add_triangles(mesh.triangles.len().saturating_sub(planned))
                .map_err(too_many)?;
            let solid = Compound::solid(&mesh.vertices, &mesh.triangles);
            Ok(solid.map_err(|error| blame_mesh(fields, source, error))?.into())
        })
    }

    fn read_parts(&mut self, fields: &Fields) -> Result<SolidShape, Fault> {
        let (tables, body) =
            (fields.children("parts")?.unwrap_or_default(), self.palette.of(fields)?);
        let text = tables.iter().map(|table| table.text() + "\0").collect();
        // Only a part of another material makes the body's density matter.
        let is_mixed = tables.iter().any(|table| table.has("material"));
        let density = if is_mixed { body.density.to_bits() } else { 0 };
        self.share(Recipe::Parts { text, density }, |builder| {
            let mut parts = Vec::new();
            for (index, table) in tables.iter().enumerate() {
                let part = builder.read_part(table, body);
                parts.push(part.map_err(|fault| fields.in_item("parts", "part", index, fault))?);
            }
            Ok(Compound::new(parts).map_err(|error| fields.fault("parts", error))?.into())
        })
    }

    fn read_part(&mut self, fields: &Fields, body: Stuff) -> Result<Part, Fault> {
        if let Some(key) = ["parts", "solid"].into_iter().find(|key| fields.has(key)) {
            let message = "a part is convex: give a sphere, box, capsule, cylinder or hull";
            return Err(fields.fault(key, message));
        }
        fields.allow(keys::PART)?;
        let key = shape_key(fields)?.ok_or_else(|| no_shape(fields, "or hull"))?;
        let position = check::bounded("position", fields.get("position")?.unwrap_or_default());
        let mut part = Part::new(self.read_convex(fields, key)?)
            .at(position.map_err(|error| fields.blame(error))?, motion::read_orientation(fields)?);
        if fields.has("material") {
            let own = self.palette.of(fields)?;
            part.relative_density = own.density / body.density;
            part.material = u16::try_from(own.id.index()).ok();
        }
        Ok(part)
    }

    fn file_recipe(&self, key: &'static str, fields: &Fields) -> Result<Recipe, Fault> {
        let path = self.folder.join(fields.require::<&str>("file")?);
        let path = path.canonicalize().unwrap_or(path);
        Ok(Recipe::File { key, path, scale: bits(read_scale(fields)?) })
    }

    fn share(
        &mut self,
        recipe: Recipe,
        make: impl FnOnce(&mut Self) -> Result<SolidShape, Fault>,
    ) -> Result<SolidShape, Fault> {
        if let Some(shape) = self.shapes.get(&recipe) {
            return Ok(shape.clone());
        }
        let shape = make(self)?;
        self.shapes.insert(recipe, shape.clone());
        Ok(shape)
    }
}

/// Where the points of a hull are.
#[derive(PartialEq)]
enum Points {
    Listed,
    InFile,
}

impl Field<'_> for Points {
    fn expected() -> String {
        "a list of points, as [[x, y, z], ...], or { file = \"NAME.obj\" }".to_owned()
    }

    fn read(value: &Value) -> Option<Self> {
        value.as_array().map(|_| Self::Listed).or(value.as_table().map(|_| Self::InFile))
    }
}

/// A capsule or a cylinder.
fn read_round(fields: &Fields) -> Result<SolidShape, Fault> {
    let is_capsule = fields.name() == "capsule";
    fields.allow(if is_capsule { keys::CAPSULE } else { keys::CYLINDER })?;
    let make = if is_capsule { Primitive::capsule } else { Primitive::cylinder };
    let shape = make(fields.require("radius")?, fields.require("length")?);
    shape.map(SolidShape::from).map_err(|error| fields.blame(error))
}

fn no_shape(fields: &Fields, others: &str) -> Fault {
    let simple = "sphere = RADIUS, box = [X, Y, Z], capsule = { radius = R, length = L }, cylinder";
    fields.fault_here(format!("it has no shape: add {simple}, {others}"))
}

fn blame_mesh(fields: &Fields, source: &str, error: impl Display) -> Fault {
    match fields.get::<&str>("file") {
        Ok(Some(file)) => fields.fault(source, format!("{file:?}: {error}")),
        _ => fields.fault(source, error),
    }
}

fn bits(vector: DVec3) -> [u64; 3] {
    vector.to_array().map(f64::to_bits)
}
