//! The formats that have a line of text for each body or point: CSV tables and LAMMPS dumps.

use std::{
    f64::consts::FRAC_1_SQRT_2,
    io::{self, Write},
    path::Path,
};

use phys_comm::{Communicator, Finishing};
use phys_disk::{Care, cell, number, numbers};
use phys_world::{
    Form,
    glam::{DQuat, DVec3},
    hecs::Entity,
};

use super::{
    frame::{Body, SHAPE_NAMES, Soft},
    pieces,
};
use crate::{Scene, table::COLUMNS};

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
fn merged<'a>(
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
    /// Writes a CSV table with a row for each sphere, box and capsule, which `[import]` reads back.
    pub fn write_bodies(&self, mut output: impl Write) -> io::Result<()> {
        let bodies = Body::all(self);
        let table = table(self, &bodies);
        self.physics.comm().lead(move || table(&mut output))
    }

    /// [`Self::write_bodies`], into a file that is replaced at once and whole.
    pub fn save_bodies(&self, path: &Path) -> io::Result<()> {
        let bodies = Body::all(self);
        let table = table(self, &bodies);
        self.physics
            .comm()
            .lead(move || phys_disk::replace(path, Care::Atomic, |output| table(output)))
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

fn motion(text: &mut Vec<u8>, separator: &str, body: &Body, orientation: DQuat) -> io::Result<()> {
    numbers(
        text,
        separator,
        [body.position, body.velocity, body.spin].map(<[f64; 3]>::from).as_flattened(),
    )?;
    numbers(text, separator, &orientation.to_array())?;
    numbers(text, separator, &[body.radius(), body.mass])
}

/// What writes the table on the leader. Other ranks drop it.
pub(super) fn table<'a>(
    scene: &'a Scene,
    bodies: &'a [Body],
) -> impl FnOnce(&mut dyn Write) -> io::Result<()> + 'a {
    let names: Vec<_> = scene.names().collect();
    let mut rows = merged(scene.physics.comm(), bodies, move |text, body| {
        write!(text, "{}", body.id)?;
        cell(text, ",", names.get(body.group as usize).copied().unwrap_or_default())?;
        motion(text, ",", body, body.orientation)?;
        write!(text, ",{}", SHAPE_NAMES[usize::from(body.kind())])?;
        numbers(text, ",", &body.shape.size().to_array())?;
        writeln!(text)
    });
    move |output| {
        writeln!(output, "{}", COLUMNS.map(|column| column.0).join(","))?;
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

/// The orientation, and `shapex`, `shapey` and `shapez`, which OVITO halves as it reads them. Its
/// spherocylinder lies along z, with the radius in x and the length between the caps in z.
fn as_ovito_draws(body: &Body) -> (DQuat, DVec3) {
    const Z_TO_Y: DQuat = DQuat::from_xyzw(-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2);
    match body.shape.form() {
        Form::Capsule { radius, length } => {
            (body.orientation * Z_TO_Y, 2.0 * DVec3::new(radius, radius, length))
        }
        _ => (body.orientation, body.shape.size()),
    }
}

/// What writes one frame of a dump on the leader, in a box with these corners.
pub(super) fn dump<'a>(
    scene: &'a Scene,
    bodies: &'a [Body],
    [min, max]: [DVec3; 2],
) -> impl FnOnce(&mut dyn Write) -> io::Result<()> + 'a {
    let (comm, steps, periodic) =
        (scene.physics.comm(), scene.physics.steps(), scene.physics.settings.periodic);
    let count = comm.total(bodies.len() as u64);
    let mut rows = merged(comm, bodies, |text, body| {
        write!(text, "{} {}", body.id, body.group + 1)?;
        let (orientation, shape) = as_ovito_draws(body);
        motion(text, " ", body, orientation)?;
        numbers(text, " ", &shape.to_array())?;
        writeln!(text)
    });
    move |output| {
        let kinds = [0, 1, 2].map(|axis| periodic.range(axis).map_or("ff", |_| "pp")).join(" ");
        writeln!(
            output,
            "ITEM: TIMESTEP\n{steps}\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS {kinds}"
        )?;
        for ends in (0..3).map(|axis| periodic.range(axis).unwrap_or(min[axis]..max[axis])) {
            writeln!(output, "{:?} {:?}", ends.start, ends.end)?;
        }
        writeln!(
            output,
            "ITEM: ATOMS id type x y z vx vy vz omegax omegay omegaz quati quatj quatk quatw radius mass shapex shapey shapez"
        )?;
        rows.try_for_each(|text| output.write_all(&text))
    }
}
