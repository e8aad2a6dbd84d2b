//! Lines of text for each body or point, and the CSV tables that are made of them.

use std::{
    io::{self, Write},
    path::Path,
};

use phys_comm::{Communicator, Finishing};
use phys_disk::{Care, cell, number, numbers};
use phys_world::{glam::DQuat, hecs::Entity};

use super::{
    frame::{Bodies, Body, Soft},
    pieces,
};
use crate::{
    Scene,
    shape_file::{self, Records},
    table::{COLUMNS, column},
};

/// So many rows make a task.
const CHUNK: usize = 1024;

/// Formats `count` rows in parallel, and writes them in order.
pub(super) fn write_all(
    output: &mut impl Write,
    count: usize,
    row: impl Fn(&mut Vec<u8>, usize) -> io::Result<()> + Sync,
) -> io::Result<()> {
    pieces::write(output, count, CHUNK, &|mut rows| {
        let mut text = Vec::new();
        rows.try_for_each(|index| row(&mut text, index)).map(|()| text)
    })
}

/// The ranks pool their rows for so many ids at a time.
const WINDOW: u32 = 1 << 16;

/// The text of every rank's `bodies` in order of id, in pieces. Only the leader gets any.
pub(super) fn merged<'a>(
    comm: &'a Communicator,
    mut bodies: &'a [Body],
    row: impl Fn(&mut Vec<u8>, &Body) -> io::Result<()> + Sync + 'a,
) -> impl Iterator<Item = Vec<u8>> + 'a {
    Finishing::new(std::iter::from_fn(move || {
        let mut first = [bodies.first().map_or(f64::INFINITY, |body| body.id.into())];
        comm.all_reduce_min(&mut first);
        let last = (first[0].is_finite().then_some(first[0])? as u32).saturating_add(WINDOW - 1);
        let (window, mut texts) = (
            bodies.split_off(..bodies.partition_point(|body| body.id <= last))?,
            vec![Vec::new(); comm.count()],
        );
        // Memory takes every write.
        let _ = write_all(&mut texts[0], window.len(), |text, index| row(text, &window[index]));
        let mut texts = comm.all_to_all(texts);
        if comm.is_alone() {
            return texts.pop();
        }
        let mut lines: Vec<_> =
            texts.iter().flat_map(|text| text.split_inclusive(|&byte| byte == b'\n')).collect();
        lines.sort_by_cached_key(|line| {
            line.iter()
                .take_while(|byte| byte.is_ascii_digit())
                .fold(0, |id, digit| 10 * id + u64::from(digit - b'0'))
        });
        Some(lines.concat())
    }))
}

impl Scene {
    /// The name of the file, beside a table of bodies, that holds the shapes of its `shape_id` column.
    pub const SHAPE_FILE: &str = shape_file::NAME;

    /// Writes a CSV table with a row for each body but the walls. To read back a row that has a
    /// `shape_id`, `[import]` also needs the file that [`Self::save_bodies`] writes.
    pub fn write_bodies(&self, mut output: impl Write) -> io::Result<()> {
        let Bodies { present, records, .. } = Bodies::of(self);
        let table = table(self, &present, &records);
        self.physics.comm().lead(move || table(&mut output))
    }

    /// [`Self::write_bodies`], into a file that is replaced at once and whole. Any shapes that have
    /// ids are added to the [`Self::SHAPE_FILE`] beside it.
    pub fn save_bodies(&self, path: &Path) -> io::Result<()> {
        let Bodies { present, records, .. } = &Bodies::of(self);
        let table = table(self, present, records);
        self.physics.comm().lead(move || {
            if !records.is_empty() {
                let path = path.with_file_name(shape_file::NAME);
                let all = shape_file::merged(&path, records);
                phys_disk::replace(&path, Care::Durable, |output| shape_file::write(output, &all))?;
            }
            phys_disk::replace(path, Care::Atomic, |output| table(output))
        })
    }

    /// Writes a CSV table with a row for each point of one of [`Self::softs`].
    pub fn write_points(&self, entity: Entity, mut output: impl Write) -> io::Result<()> {
        let soft = Soft::of(&self.world, ("", entity));
        points(
            &mut output,
            &soft.ok_or_else(|| {
                io::Error::other(format!("entity {entity:?} is not a deformable"))
            })?,
        )
    }
}

pub(super) fn motion(
    text: &mut Vec<u8>,
    separator: &str,
    body: &Body,
    orientation: DQuat,
) -> io::Result<()> {
    numbers(
        text,
        separator,
        [body.position, body.velocity, body.spin].map(<[f64; 3]>::from).as_flattened(),
    )?;
    numbers(text, separator, &orientation.to_array())?;
    numbers(text, separator, &[body.figure.radius(), body.mass])
}

/// What writes the table on the leader. Other ranks drop it.
pub(super) fn table<'a>(
    scene: &'a Scene,
    bodies: &'a [Body],
    records: &Records,
) -> impl FnOnce(&mut dyn Write) -> io::Result<()> + use<'a> {
    let has_ids = !records.is_empty();
    let names: Vec<_> = scene.names().collect();
    let mut rows = merged(scene.physics.comm(), bodies, move |text, body| {
        write!(text, "{}", body.id)?;
        cell(text, ",", names.get(body.group as usize).copied().unwrap_or_default())?;
        motion(text, ",", body, body.orientation)?;
        write!(text, ",{}", body.figure.solid.name())?;
        numbers(text, ",", &body.figure.size().to_array())?;
        if has_ids {
            write!(text, ",{}", body.figure.id().unwrap_or_default())?;
        }
        writeln!(text)
    });
    move |output| {
        let width = if has_ids { COLUMNS.len() } else { column::SHAPE_ID };
        writeln!(output, "{}", COLUMNS.map(|column| column.0)[..width].join(","))?;
        rows.try_for_each(|text| output.write_all(&text))
    }
}

pub(super) fn points(output: &mut impl Write, soft: &Soft) -> io::Result<()> {
    writeln!(output, "x,y,z,vx,vy,vz")?;
    write_all(output, soft.positions.len(), |text, index| {
        let (position, velocity) = (soft.positions[index], soft.velocities[index]);
        number(text, "", position.x)?;
        numbers(text, ",", &[position.y, position.z, velocity.x, velocity.y, velocity.z])?;
        writeln!(text)
    })
}
