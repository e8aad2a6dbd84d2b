//! `[import.NAME]`: bodies from the rows of a table.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use phys_core::{InvalidValue, check, tolerance};
use phys_world::{
    BodyBuilder, Form, Motion, Shape,
    glam::{DQuat, DVec3},
    hecs::Entity,
};

use super::{Builder, motion, shape::shape_key};
use crate::{
    error::{Fault, GARBLED, quote, unknown},
    fields::Fields,
    keys,
    table::{self, COLUMNS, Dialect, Row, Table, Unread, column},
};

const SHAPES: &[&str] = &["sphere", "box", "capsule"];

/// A quaternion that was rounded to two decimals is this close to unit length.
const ROUNDED_UNIT: f64 = 0.02;

/// What the scene says of every row.
struct Template<'a> {
    body: BodyBuilder,
    shape: Option<Shape>,
    scale: f64,
    shift: DVec3,
    /// `None` if the scene does not turn the table.
    turn: Option<DQuat>,
    velocity: Option<DVec3>,
    spin: Option<DVec3>,
    is_fixed: bool,
    names: Option<Names<'a>>,
    /// Whether any row has lacked each of [`OVERRIDES`].
    is_needed: [AtomicBool; 2],
}

/// The keys that a row's own value overrides, and its column.
const OVERRIDES: [(&str, usize); 2] = [("mass", column::MASS), ("sphere", column::RADIUS)];

/// The names of the rows to take.
struct Names<'a> {
    listed: Vec<&'a str>,
    /// Where each is in the list.
    places: HashMap<&'a str, usize>,
    are_ascii: bool,
}

impl<'a> Names<'a> {
    fn new(listed: Vec<&'a str>) -> Self {
        let places = listed.iter().copied().zip(0..).collect();
        Self { places, are_ascii: listed.iter().all(|name| name.is_ascii()), listed }
    }

    fn place(&self, name: &str) -> Result<Option<usize>, String> {
        if !self.are_ascii && name.contains(GARBLED) {
            return Err(format!("the name {} may or may not be one of names", quote(name)));
        }
        Ok(self.places.get(name).copied())
    }
}

impl Builder<'_> {
    pub(super) fn add_import(&mut self, fields: &Fields) -> Result<Vec<Entity>, Fault> {
        fields.allow(keys::IMPORT)?;
        let (template, path) =
            (self.read_template(fields)?, self.folder.join(fields.require::<&str>("file")?));
        let dialect = Dialect {
            ignored: fields.list("ignore")?.unwrap_or_default(),
            decimal_mark: fields.choice("decimal", keys::DECIMAL_MARKS)?,
            has_comments: fields.get("comments")?,
        };
        let mut read = || {
            let (input, _) =
                self.reader.open(&path, table::LIMIT_IN_MIB).map_err(|error| error.to_string())?;
            let names = template.names.as_ref();
            let (mut entities, mut found) =
                (Vec::new(), vec![false; names.map_or(0, |names| names.listed.len())]);
            table::read(input, &dialect, |table| {
                self.add_rows(table, &template, &mut entities, &mut found)
            })?;
            match names
                .and_then(|names| names.listed.iter().find(|&name| !found[names.places[name]]))
            {
                Some(name) => Err(format!("no row has the name {}", quote(name))),
                None if entities.is_empty() => Err("it has no rows of bodies".to_owned()),
                None => Ok(entities),
            }
        };
        let entities = read().map_err(|reason| fields.unreadable(&path, reason))?;
        let unneeded = OVERRIDES
            .iter()
            .zip(&template.is_needed)
            .filter(|(_, is_needed)| !is_needed.load(Relaxed));
        self.overridden
            .insert(fields.name().to_owned(), unneeded.map(|((key, _), _)| *key).collect());
        Ok(entities)
    }

    fn read_template<'a>(&mut self, fields: &Fields<'a>) -> Result<Template<'a>, Fault> {
        let blame = |error| fields.blame(error);
        let shape = shape_key(fields)?.map(|_| self.read_shape(fields)).transpose()?;
        Ok(Template {
            // Every row replaces the shape.
            body: self.read_body_of(fields, Shape::sphere(1.0).map_err(blame)?)?,
            shape,
            scale: check::positive("scale", fields.get("scale")?.unwrap_or(1.0)).map_err(blame)?,
            shift: fields.get("position")?.unwrap_or_default(),
            turn: Some(motion::read_orientation(fields)?).filter(|_| fields.has("rotation")),
            velocity: fields.get("velocity")?,
            spin: fields.get("angular_velocity")?,
            is_fixed: fields.choice("motion", keys::MOTIONS)? == Some(Motion::Fixed),
            names: fields.list("names")?.map(Names::new),
            is_needed: Default::default(),
        })
    }

    /// `found` tells which of the template's names a row has had.
    fn add_rows(
        &mut self,
        table: Table,
        template: &Template,
        entities: &mut Vec<Entity>,
        found: &mut [bool],
    ) -> Result<Unread, String> {
        let parts = (0..4).filter(|part| table.has(column::ORIENTATION + part)).count();
        if !matches!(parts, 0 | 4) {
            return Err("an orientation needs all four of the columns qx, qy, qz and qw".to_owned());
        }
        if template.names.is_some() && !table.has(column::NAME) {
            return Err("it has no column called name, so names cannot choose rows".to_owned());
        }
        let has_solids =
            template.shape.as_ref().is_some_and(|shape| shape.sphere_radius().is_none());
        self.demand.add_bodies(table.line_count() as f64, !has_solids)?;

        table.read(
            |row| template.body(row),
            |(body, name)| {
                found.get_mut(name).into_iter().for_each(|found| *found = true);
                let entity = self.spawn_own(body).map_err(|error| error.to_string())?;
                self.list(entities, entity);
                Ok(())
            },
        )
    }
}

impl Template<'_> {
    /// With the place of its name in `names`. `None` if it has another.
    fn body(&self, row: &Row) -> Result<Option<(BodyBuilder, usize)>, String> {
        let own = row.cells[column::NAME].unwrap_or_default().trim_start_matches('\'');
        let name = self.names.as_ref().map_or(Ok(Some(0)), |names| names.place(own))?;
        let Some(name) = name else { return Ok(None) };
        for ((_, column), is_needed) in OVERRIDES.into_iter().zip(&self.is_needed) {
            // Reading first keeps the threads from fighting over the flag.
            if row.numbers[column].is_none() && !is_needed.load(Relaxed) {
                is_needed.store(true, Relaxed);
            }
        }

        let turned = |vector: DVec3| self.turn.map_or(vector, |turn| turn * vector);
        let motion = |first: usize, scale: f64, default: Option<DVec3>| {
            let given = (first..first + 3).any(|column| row.cells[column].is_some());
            let own = turned(numbers(row, first).map(DVec3::from)? * scale);
            Ok::<_, String>(match default {
                _ if self.is_fixed => DVec3::ZERO,
                Some(default) if given => default + own,
                _ => default.unwrap_or(own),
            })
        };
        let position = turned(DVec3::from(numbers(row, column::POSITION)?) * self.scale);
        let mut body = (self.body.clone().shape(self.shape(row)?))
            .position(if self.shift == DVec3::ZERO { position } else { position + self.shift })
            .velocity(motion(column::VELOCITY, self.scale, self.velocity)?)
            .angular_velocity(motion(column::SPIN, 1.0, self.spin)?);
        if row.cells[column::ORIENTATION].is_some() {
            let own = unit(DQuat::from_array(numbers(row, column::ORIENTATION)?))?;
            body = body.orientation(self.turn.map_or(own, |turn| turn * own));
        }
        Ok(Some((row.numbers[column::MASS].into_iter().fold(body, BodyBuilder::mass), name)))
    }

    fn shape(&self, row: &Row) -> Result<Shape, String> {
        let length = |column: usize| row.numbers[column].map(|length| length * self.scale);
        let (radius, sizes) =
            (length(column::RADIUS), [0, 1, 2].map(|axis| length(column::SIZE + axis)));
        let default = self.shape.as_ref().and_then(Shape::primitive).map(|shape| shape.form());
        let is_plain = |name| SHAPES.contains(&name);
        if let Some(shape) = &self.shape
            && shape.solid_shape().is_some_and(|own| !is_plain(own.name()))
        {
            return Ok(shape.clone());
        }
        let has_sizes = sizes.iter().any(Option::is_some);
        let kind = match (row.cells[column::SHAPE].filter(|cell| !cell.is_empty()), radius, default)
        {
            (Some(cell), ..) => *SHAPES
                .iter()
                .find(|kind| kind.eq_ignore_ascii_case(cell))
                .ok_or_else(|| unknown("shape", cell, SHAPES.iter().copied()))?,
            (_, _, Some(Form::Capsule { .. })) => "capsule",
            (_, None, _) if has_sizes => "box",
            (_, Some(radius), _)
                if sizes
                    .iter()
                    .flatten()
                    .any(|size| (size - 2.0 * radius).abs() > ROUNDED_UNIT * radius) =>
            {
                return Err(
                    "it has a radius and other sizes: add a shape column, or ignore one of them"
                        .to_owned(),
                );
            }
            (_, None, Some(Form::Cuboid { .. })) => "box",
            _ => "sphere",
        };
        let made: Result<_, InvalidValue> = match (kind, radius, sizes, default) {
            ("sphere", Some(radius), ..) | ("sphere", None, [None, None, None], Some(Form::Sphere { radius })) => Shape::sphere(radius),
            ("box", _, [Some(x), Some(y), Some(z)], _) => Shape::cuboid(DVec3::new(x, y, z)),
            ("box", _, [None, None, None], Some(Form::Cuboid { size })) => Shape::cuboid(size),
            ("capsule", Some(radius), [_, Some(height), _], _) | ("capsule", None, [_, Some(height), _], Some(Form::Capsule { radius, .. })) => {
                if height < 2.0 * radius {
                    return Err("a capsule's size_y is its whole length, so at least twice its radius".to_owned());
                }
                if [sizes[0], sizes[2]].iter().flatten().any(|size| (size - 2.0 * radius).abs() > ROUNDED_UNIT * radius) {
                    return Err("a capsule's size_x and size_z must be twice its radius".to_owned());
                }
                Shape::capsule(radius, height - 2.0 * radius)
            }
            ("capsule", own, _, Some(Form::Capsule { radius, length })) => Shape::capsule(own.unwrap_or(radius), length),
            ("sphere", ..) => return Err("it has no radius: give one in a radius column, or add sphere = RADIUS to the scene".to_owned()),
            ("box", ..) => return Err("a box needs size_x, size_y and size_z".to_owned()),
            _ => return Err("a capsule needs a radius, and its whole length as size_y".to_owned()),
        };
        made.map_err(|error| error.to_string())
    }
}

/// A column that the table lacks is zero. An empty cell may be a value that was lost.
fn numbers<const N: usize>(row: &Row, first: usize) -> Result<[f64; N], String> {
    let mut numbers = [0.0; N];
    for (column, number) in
        (first..).zip(&mut numbers).filter(|&(column, _)| row.cells[column].is_some())
    {
        *number = row.numbers[column]
            .ok_or_else(|| format!("the cell in column {} is empty", COLUMNS[column].0))?;
    }
    Ok(numbers)
}

/// One that a run wrote keeps its bits.
fn unit(orientation: DQuat) -> Result<DQuat, String> {
    match (orientation.length() - 1.0).abs() {
        error if error <= tolerance::CLOSING_NOISE => Ok(orientation),
        error if error <= ROUNDED_UNIT => Ok(orientation.normalize()),
        _ => Err(format!(
            "qx, qy, qz and qw must make a unit quaternion, but its length is {}",
            orientation.length()
        )),
    }
}
