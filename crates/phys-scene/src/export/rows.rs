//! The formats that have a line of text for each body or point: CSV tables and LAMMPS dumps.

use std::io::{self, Write};

use phys_world::hecs::Entity;
use rayon::prelude::*;

use super::frame::{Body, Frame, SHAPE_NAMES, Soft};
use crate::{
    Scene,
    disk::{cell, number, numbers},
    table::COLUMNS,
};

/// So many rows make a task, and so many tasks are held in memory at once.
const CHUNK: usize = 1024;
const CHUNKS_AT_ONCE: usize = 32;

/// Formats `count` rows in parallel, and writes them in order.
pub(super) fn write_all(
    output: &mut impl Write,
    count: usize,
    row: impl Fn(&mut Vec<u8>, usize) -> io::Result<()> + Sync,
) -> io::Result<()> {
    for first in (0..count).step_by(CHUNK * CHUNKS_AT_ONCE) {
        let end = count.min(first + CHUNK * CHUNKS_AT_ONCE);
        let chunks = (first..end).into_par_iter().step_by(CHUNK).map(|first| {
            let mut text = Vec::new();
            (first..end.min(first + CHUNK))
                .try_for_each(|index| row(&mut text, index))
                .map(|()| text)
        });
        chunks
            .collect::<io::Result<Vec<_>>>()?
            .iter()
            .try_for_each(|text| output.write_all(text))?;
    }
    Ok(())
}

impl Scene {
    /// Writes a CSV table with a row for each sphere, box and capsule, which `[import]` reads back.
    pub fn write_bodies(&self, mut output: impl Write) -> io::Result<()> {
        bodies(&mut output, self, &Body::all(self))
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

fn motion(text: &mut Vec<u8>, separator: &str, body: &Body) -> io::Result<()> {
    numbers(
        text,
        separator,
        [body.position, body.velocity, body.spin].map(<[f64; 3]>::from).as_flattened(),
    )?;
    numbers(text, separator, &body.orientation.to_array())?;
    numbers(text, separator, &[body.radius(), body.mass])
}

pub(super) fn bodies(output: &mut impl Write, scene: &Scene, bodies: &[Body]) -> io::Result<()> {
    let names: Vec<_> = scene.names().collect();
    writeln!(output, "{}", COLUMNS.map(|column| column.0).join(","))?;
    write_all(output, bodies.len(), |text, index| {
        let body = &bodies[index];
        let name = names.get(body.group as usize).copied().unwrap_or_default();
        write!(text, "{}", body.id)?;
        cell(text, ",", name)?;
        motion(text, ",", body)?;
        write!(text, ",{}", SHAPE_NAMES[usize::from(body.kind())])?;
        numbers(text, ",", &body.shape.size().to_array())?;
        writeln!(text)
    })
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

pub(super) fn dump(output: &mut impl Write, frame: &Frame) -> io::Result<()> {
    let (bodies, [min, max]) = (&frame.bodies, frame.bounds());
    let (steps, periodic) = (frame.scene.physics.steps(), frame.scene.physics.settings.periodic);
    let kinds = [0, 1, 2].map(|axis| periodic.range(axis).map_or("ff", |_| "pp")).join(" ");
    writeln!(
        output,
        "ITEM: TIMESTEP\n{steps}\nITEM: NUMBER OF ATOMS\n{}\nITEM: BOX BOUNDS {kinds}",
        bodies.len()
    )?;
    for ends in (0..3).map(|axis| periodic.range(axis).unwrap_or(min[axis]..max[axis])) {
        writeln!(output, "{:?} {:?}", ends.start, ends.end)?;
    }
    writeln!(
        output,
        "ITEM: ATOMS id type x y z vx vy vz omegax omegay omegaz quati quatj quatk quatw radius mass shapex shapey shapez"
    )?;
    write_all(output, bodies.len(), |text, index| {
        let body = &bodies[index];
        write!(text, "{} {}", body.id, body.group + 1)?;
        motion(text, " ", body)?;
        numbers(text, " ", &(0.5 * body.shape.size()).to_array())?;
        writeln!(text)
    })
}
