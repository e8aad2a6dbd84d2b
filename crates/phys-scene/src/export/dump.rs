//! A LAMMPS dump of the bodies, and the meshes with which OVITO draws those that it has no shape for.

use std::{
    collections::BTreeMap,
    f64::consts::FRAC_1_SQRT_2,
    io::{self, Write},
};

use phys_disk::{Output, numbers};
use phys_world::{
    Form,
    glam::{DQuat, DVec3},
};

use super::{
    Frames,
    figure::Figure,
    frame::{Body, Frame},
    outline::SHARED_SIDES,
    rows::{merged, motion},
};
use crate::Scene;

pub(super) const FILE: &str = "bodies.dump";

impl Frames {
    pub(super) fn write_dump(&mut self, frame: &Frame) -> io::Result<()> {
        let dump = dump(frame.scene, &frame.bodies, frame.bounds());
        frame.scene.physics.comm().lead(move || {
            self.write_meshes(frame)?;
            self.mark.streams.append(&self.folder, FILE, &[], |output| dump(output))
        })
    }

    /// OVITO draws all the bodies of a type alike, so a table of several shapes gets no mesh.
    fn write_meshes(&self, frame: &Frame) -> io::Result<()> {
        if !self.mark.has_other_kinds {
            return Ok(());
        }
        let mut by_group = BTreeMap::new();
        for (group, figure) in frame.figures() {
            let (first, are_alike) = by_group.entry(group).or_insert((figure, true));
            *are_alike &= figure.geometry_id() == first.geometry_id();
        }
        let is_first = self.mark.streams.length(FILE) == 0;
        for (group, (figure, are_alike)) in by_group {
            let name = frame.scene.name_at(group as usize);
            if let Some(name) = name.filter(|_| are_alike && figure.geometry_id().is_some()) {
                self.keep(&format!("shape.{name}.obj"), is_first, |output| mesh(output, figure))?;
            }
        }
        Ok(())
    }
}

/// In units of the body's radius, by which OVITO scales it.
fn mesh(output: &mut Output, figure: &Figure) -> io::Result<()> {
    let outline = figure.solid.outline(SHARED_SIDES);
    for vertex in outline.vertices {
        write!(output, "v")?;
        numbers(output, " ", &(vertex / figure.radius()).to_array())?;
        writeln!(output)?;
    }
    let mut faces = outline.triangles.into_iter().map(|face| face.map(|corner| corner + 1));
    faces.try_for_each(|[a, b, c]| writeln!(output, "f {a} {b} {c}"))
}

/// The orientation, and `shapex`, `shapey` and `shapez`, which OVITO halves as it reads them. Its
/// cylinders and spherocylinders lie along z, with the radius in x and the straight length in z.
fn as_ovito_draws(body: &Body) -> (DQuat, DVec3) {
    const Z_TO_Y: DQuat = DQuat::from_xyzw(-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2);
    match body.figure.form() {
        Some(Form::Capsule { radius, length } | Form::Cylinder { radius, length }) => {
            (body.orientation * Z_TO_Y, 2.0 * DVec3::new(radius, radius, length))
        }
        _ => (body.orientation, body.figure.size()),
    }
}

/// What writes one frame of a dump on the leader, in a box with these corners.
fn dump<'a>(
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
