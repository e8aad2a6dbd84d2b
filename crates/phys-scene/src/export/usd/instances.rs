//! Cylinders, hulls and compounds, as instances of prototypes that all frames share.

use std::{
    collections::HashMap,
    fmt::Write as _,
    io::{self, Write},
};

use phys_world::{Primitive, SolidShape, glam::DVec3};

use super::{
    FOLDER, mesh,
    text::{Layer, Prim, Value},
};
use crate::export::{
    Frames,
    figure::{Figure, Kind},
    frame::{Body, Frame},
    outline::{SHARED_SIDES, creased},
};

const NAME: &str = "shapes";

/// One prototype, of unit size, serves every cylinder.
const CYLINDER: &str = "cylinder";

fn prototype_of(figure: &Figure) -> Option<&str> {
    figure.geometry_id().or((figure.kind() == Kind::Cylinder).then_some(CYLINDER))
}

impl Frames {
    /// Each has a layer of its own, so that one can be added without the others at hand.
    pub(super) fn write_prototypes(&mut self, frame: &Frame) -> io::Result<()> {
        // Whether each has been seen in this frame.
        let known = self.mark.prototypes.clone();
        let mut seen: HashMap<_, _> = known.iter().map(|name| (name.as_str(), false)).collect();
        for (_, figure) in frame.figures() {
            let Some(name) = prototype_of(figure) else { continue };
            let was_seen = seen.insert(name, true);
            if was_seen == Some(true) {
                continue;
            }
            self.keep(&format!("{FOLDER}/shape.{name}.usda"), was_seen.is_none(), |output| {
                let shape = match name {
                    CYLINDER => {
                        &SolidShape::from(Primitive::cylinder(0.5, 1.0).map_err(io::Error::other)?)
                    }
                    _ => &figure.solid,
                };
                writeln!(output, "#usda 1.0\n")?;
                mesh("shape", creased(shape, SHARED_SIDES).into(), [false; 2])
                    .write(output, Layer::Still)
            })?;
            self.mark.prototypes.extend(was_seen.is_none().then(|| name.to_owned()));
        }
        Ok(())
    }
}

/// `prototypes` are the names of those that have been written, in order.
pub(super) fn instancer(bodies: &[Body], prototypes: &[String]) -> Prim {
    let places: HashMap<_, _> = prototypes.iter().map(String::as_str).zip(0..).collect();
    let (bodies, indices): (Vec<&Body>, Vec<u32>) = bodies
        .iter()
        .filter_map(|body| Some((body, *places.get(prototype_of(&body.figure)?)?)))
        .unzip();
    let scale = |body: &&Body| match body.figure.kind() {
        Kind::Cylinder => body.figure.size(),
        _ => DVec3::ONE,
    };
    let rotations = || Value::Rotations(bodies.iter().map(|body| body.orientation).collect());
    let positions = Value::Vectors(bodies.iter().map(|body| body.position).collect());
    Prim { statements: declarations(prototypes), ..Prim::new("PointInstancer", NAME) }
        .with("int[] protoIndices", Value::Counts(indices), true)
        .with("int64[] ids", Value::Counts(bodies.iter().map(|body| body.id).collect()), true)
        .with("point3f[] positions", positions, true)
        .with("float3[] scales", Value::Vectors(bodies.iter().map(scale).collect()), true)
        .with("quatf[] orientationsf", rotations(), true)
        // Readers from before USD 24.03 know only these, in half precision.
        .with("quath[] orientations", rotations(), true)
}

fn declarations(prototypes: &[String]) -> String {
    let path = |name| format!("</scene/bodies/{NAME}/{name}>");
    let paths: Vec<_> = prototypes.iter().map(path).collect();
    let mut text = format!("    rel prototypes = [{}]\n", paths.join(", "));
    for name in prototypes {
        let layer = format!("@./{FOLDER}/shape.{name}.usda@</shape>");
        let _ = writeln!(text, "def Mesh \"{name}\" (references = {layer})\n{{\n}}");
    }
    text
}
