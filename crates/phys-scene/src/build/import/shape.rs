//! The shape of one row: from its `shape_id`, from its radius and sizes, or from the scene.

use std::sync::atomic::AtomicBool;

use phys_core::InvalidValue;
use phys_world::{Form, Shape, glam::DVec3};

use super::{ROUNDED_UNIT, listed::ListedShapes, raise};
use crate::{
    build::shape::SHAPES,
    error::{quote, unknown},
    table::{Row, column},
};

pub(super) struct RowShapes {
    /// The scene's, with its key.
    pub(super) default: Option<(&'static str, Shape)>,
    /// Whether a row has taken the scene's shape as a whole.
    pub(super) is_default_used: AtomicBool,
    pub(super) scale: f64,
    /// `None` until a table has the column. Only a row that needs them reports the error.
    pub(super) listed: Option<Result<ListedShapes, String>>,
}

impl RowShapes {
    pub(super) fn of(&self, row: &Row) -> Result<Shape, String> {
        let text = |column: usize| row.cells[column].filter(|cell| !cell.is_empty());
        let length = |column: usize| row.numbers[column].map(|length| length * self.scale);
        let (radius, sizes) =
            (length(column::RADIUS), [0, 1, 2].map(|axis| length(column::SIZE + axis)));
        let find = |cell: &str| {
            let kind = SHAPES.iter().copied().find(|kind| kind.eq_ignore_ascii_case(cell));
            kind.ok_or_else(|| unknown("shape", cell, SHAPES.iter().copied()))
        };
        let named = text(column::SHAPE).map(find).transpose()?;
        if let Some((id, listed)) = text(column::SHAPE_ID).zip(self.listed.as_ref()) {
            return of_id(listed.as_ref()?, id, named, sizes);
        }
        let kind = named.map_or_else(|| self.guess_kind(radius, sizes), Ok)?;
        match (kind, &self.default) {
            ("sphere" | "box" | "capsule" | "cylinder", _) => self.primitive(kind, radius, sizes),
            (_, Some((key, shape))) if *key == kind => {
                raise(&self.is_default_used);
                Ok(shape.clone())
            }
            _ => Err(format!(
                "its shape is {kind}, but it has no shape_id: keep the column that the run wrote, or add the key {kind} to the scene"
            )),
        }
    }

    fn guess_kind(
        &self,
        radius: Option<f64>,
        sizes: [Option<f64>; 3],
    ) -> Result<&'static str, String> {
        Ok(match (self.default.as_ref().map(|default| default.0), radius) {
            (Some(key @ ("capsule" | "cylinder")), _) => key,
            (_, None) if sizes.iter().any(Option::is_some) => "box",
            (_, Some(radius)) if !are_diameters(&sizes, radius) => {
                let reason =
                    "it has a radius and other sizes: add a shape column, or ignore one of them";
                return Err(reason.to_owned());
            }
            (Some(key), None) => key,
            _ => "sphere",
        })
    }

    fn primitive(
        &self,
        kind: &str,
        radius: Option<f64>,
        sizes: [Option<f64>; 3],
    ) -> Result<Shape, String> {
        let default = self.default.as_ref().filter(|default| default.0 == kind);
        let default = default.and_then(|default| default.1.primitive()).map(|shape| shape.form());
        let made = match (kind, radius, sizes, default) {
            ("sphere", Some(radius), ..)
            | ("sphere", None, [None, None, None], Some(Form::Sphere { radius })) => {
                Shape::sphere(radius)
            }
            ("sphere", ..) => {
                let advice = "give one in a radius column, or add sphere = RADIUS to the scene";
                return Err(format!("it has no radius: {advice}"));
            }
            ("box", _, [Some(x), Some(y), Some(z)], _) => Shape::cuboid(DVec3::new(x, y, z)),
            ("box", _, [None, None, None], Some(Form::Cuboid { size })) => Shape::cuboid(size),
            ("box", ..) => return Err("a box needs size_x, size_y and size_z".to_owned()),
            _ => round(kind, radius, sizes, default)?,
        };
        made.map_err(|error| error.to_string())
    }
}

/// A capsule or a cylinder.
fn round(
    kind: &str,
    radius: Option<f64>,
    [width, height, depth]: [Option<f64>; 3],
    default: Option<Form>,
) -> Result<Result<Shape, InvalidValue>, String> {
    let (default_radius, default_length) = match default {
        Some(Form::Capsule { radius, length } | Form::Cylinder { radius, length }) => {
            (Some(radius), Some(length))
        }
        // A capsule of no length is a sphere.
        Some(Form::Sphere { radius }) => (Some(radius), Some(0.0)),
        _ => (None, None),
    };
    let missing = || format!("a {kind} needs a radius, and its whole length as size_y");
    let radius = radius.or(default_radius).ok_or_else(missing)?;
    let caps = if kind == "capsule" { 2.0 * radius } else { 0.0 };
    if kind == "capsule" && height.is_some_and(|height| height < caps) {
        return Err(
            "a capsule's size_y is its whole length, so at least twice its radius".to_owned()
        );
    }
    if height.is_some() && !are_diameters(&[width, depth], radius) {
        return Err(format!("a {kind}'s size_x and size_z must be twice its radius"));
    }
    let length = height.map(|height| height - caps).or(default_length).ok_or_else(missing)?;
    Ok(if kind == "capsule" {
        Shape::capsule(radius, length)
    } else {
        Shape::cylinder(radius, length)
    })
}

fn are_diameters(sizes: &[Option<f64>], radius: f64) -> bool {
    !sizes.iter().flatten().any(|size| (size - 2.0 * radius).abs() > ROUNDED_UNIT * radius)
}

/// The other cells must agree with it, or an edit to them would be lost unseen.
fn of_id(
    shapes: &ListedShapes,
    id: &str,
    named: Option<&str>,
    sizes: [Option<f64>; 3],
) -> Result<Shape, String> {
    let listed = shapes.find(id)?;
    if let Some(named) = named.filter(|&named| named != listed.name) {
        return Err(format!("its shape is {named}, but that of {} is {}", quote(id), listed.name));
    }
    let slack = ROUNDED_UNIT * listed.size.max_element();
    let mut pairs = sizes.into_iter().zip(listed.size.to_array());
    if pairs.any(|(given, own)| given.is_some_and(|given| (given - own).abs() > slack)) {
        return Err(format!(
            "its sizes are not those of {}, which are {:?}: use scale to resize the whole table",
            quote(id),
            listed.size.to_array()
        ));
    }
    Ok(listed.shape.clone())
}
