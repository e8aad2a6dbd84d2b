//! `[import.NAME]`: bodies from the rows of a table.

mod listed;
mod shape;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use phys_core::{check, tolerance};
use phys_world::{
    BodyBuilder, Motion, Shape,
    glam::{DQuat, DVec3},
    hecs::Entity,
};

pub(crate) use self::listed::ListedShapes;
use self::shape::RowShapes;
use super::{Builder, body::Balance, motion, shape::shape_key};
use crate::{
    error::{Fault, GARBLED, quote},
    fields::Fields,
    keys, shape_file,
    table::{self, COLUMNS, Dialect, Row, Table, Unread, column},
};

/// A quaternion that was rounded to two decimals is this close to unit length.
const ROUNDED_UNIT: f64 = 0.02;

/// What the scene says of every row.
struct Template<'a> {
    body: BodyBuilder,
    balance: Balance,
    shapes: RowShapes,
    shape_file: PathBuf,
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
        let path = self.folder.join(fields.require::<&str>("file")?);
        let mut template = self.read_template(fields, &path)?;
        let dialect = Dialect {
            ignored: fields.list("ignore")?.unwrap_or_default(),
            decimal_mark: fields.choice("decimal", keys::DECIMAL_MARKS)?,
            has_comments: fields.get("comments")?,
        };
        let mut read = || {
            let (input, _) =
                self.reader.open(&path, table::LIMIT_IN_MIB).map_err(|error| error.to_string())?;
            let name_count = template.names.as_ref().map_or(0, |names| names.listed.len());
            let (mut entities, mut found) = (Vec::new(), vec![false; name_count]);
            table::read(input, &dialect, |table| {
                self.add_rows(table, &mut template, &mut entities, &mut found)
            })?;
            let names = template.names.as_ref();
            match names
                .and_then(|names| names.listed.iter().find(|&name| !found[names.places[name]]))
            {
                Some(name) => Err(format!("no row has the name {}", quote(name))),
                None if entities.is_empty() => Err("it has no rows of bodies".to_owned()),
                None => Ok(entities),
            }
        };
        let entities = read().map_err(|reason| fields.unreadable(&path, reason))?;
        self.note_import(fields.name(), &template);
        Ok(entities)
    }

    /// Keeps what the scene's warnings need to know of the rows.
    fn note_import(&mut self, name: &str, Template { is_needed, shapes, .. }: &Template) {
        let overrides = OVERRIDES.iter().map(|(key, _)| *key).zip(is_needed);
        let whole = shapes.default.iter().filter(|(_, shape)| shape.primitive().is_none());
        let keys = overrides.chain(whole.map(|(key, _)| (*key, &shapes.is_default_used)));
        let unneeded = keys.filter(|(_, is_needed)| !is_needed.load(Relaxed));
        self.overridden.insert(name.to_owned(), unneeded.map(|(key, _)| key).collect());

        let lacking = shapes.listed.iter().flatten().flat_map(ListedShapes::lacking_materials);
        self.remarks.extend(lacking.map(|material| format!(
        "[import.{name}] has parts of the material {}, which the scene lacks: they keep their density, and take the surface of their body",
        quote(material)
    )));
    }

    fn read_template<'a>(
        &mut self,
        fields: &Fields<'a>,
        path: &Path,
    ) -> Result<Template<'a>, Fault> {
        let blame = |error| fields.blame(error);
        let default =
            shape_key(fields)?.map(|key| Ok((key, self.read_shape(fields)?))).transpose()?;
        let scale = check::positive("scale", fields.get("scale")?.unwrap_or(1.0)).map_err(blame)?;
        let elsewhere = fields.get::<&str>("shapes")?.map(|file| self.folder.join(file));
        // Every row replaces the shape.
        let body = self.read_body_of(fields, Shape::sphere(1.0).map_err(blame)?)?;
        let balance = Balance::read(fields)?;
        // An impossible inertia is the scene's mistake, and not the first row's.
        _ = balance.apply(body.clone()).with_shared_shape().map_err(blame)?;
        Ok(Template {
            body,
            balance,
            shapes: RowShapes { default, is_default_used: false.into(), scale, listed: None },
            shape_file: elsewhere.unwrap_or_else(|| path.with_file_name(shape_file::NAME)),
            scale,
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
        template: &mut Template,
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
        if table.has(column::SHAPE_ID) && template.shapes.listed.is_none() {
            let path = &template.shape_file;
            let listed =
                ListedShapes::read(path, self.reader, template.scale, self.palette.names());
            template.shapes.listed = Some(listed.map_err(|reason| format!(
        "its shape is in {path:?}, which cannot be read: {reason}\nKeep the {} that the run wrote beside the table, or give its path as shapes", shape_file::NAME
    )));
        }
        let has_solids = table.has(column::SHAPE_ID)
            || template.balance.is_given()
            || template.shapes.default.as_ref().is_some_and(|(key, _)| *key != "sphere");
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
            if row.numbers[column].is_none() {
                raise(is_needed);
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
        let shape = self.shapes.of(row)?;
        let balance =
            if shape.given_mass_properties().is_some() { Balance::default() } else { self.balance };
        let mut body = balance
            .apply(self.body.clone().shape(shape))
            .position(if self.shift == DVec3::ZERO { position } else { position + self.shift })
            .velocity(motion(column::VELOCITY, self.scale, self.velocity)?)
            .angular_velocity(motion(column::SPIN, 1.0, self.spin)?);
        if row.cells[column::ORIENTATION].is_some() {
            let own = unit(DQuat::from_array(numbers(row, column::ORIENTATION)?))?;
            body = body.orientation(self.turn.map_or(own, |turn| turn * own));
        }
        Ok(Some((row.numbers[column::MASS].into_iter().fold(body, BodyBuilder::mass), name)))
    }
}

/// Reading first keeps the threads from fighting over the flag.
fn raise(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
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
