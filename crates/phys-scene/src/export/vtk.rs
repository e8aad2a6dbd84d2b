//! A frame as VTU files, and the PVD index that ParaView opens.

use std::io::{self, Write};

use phys_comm::Communicator;
use phys_disk::Output;
use phys_world::Contact;

use super::{
    Frames,
    frame::{Body, Frame, Soft, Wall},
    surfaces,
    vtu::{Arrays, Cell, Grid},
};
use crate::mesh::Geometry;

pub(super) const INDEX: &str = "frames.pvd";

/// Stands in for a wall outside its interval, so that every part keeps its number.
pub(super) const NOTHING: &str = "nothing.vtu";
const BODIES: &str = "bodies";
const CONTACTS: &str = "contacts";
/// No name has a space, so this is no wall's block.
const SURFACES: &str = "body surfaces";
const INDEX_START: &str =
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n";
const INDEX_END: &[u8] = b"</Collection>\n</VTKFile>\n";

impl Frames {
    pub(super) fn write_vtk(
        &mut self,
        frame: &Frame,
        contacts: Option<&[Contact]>,
    ) -> io::Result<()> {
        let (comm, stem) = (frame.scene.physics.comm(), self.stem());
        let has_solids = self.mark.kinds[1] || self.mark.has_other_kinds;
        let own =
            self.write_piece(comm, &stem, |output| bodies(output, &frame.bodies, has_solids))?;
        let forces = contacts.map(|contacts| {
            self.write_piece(comm, &format!("contacts_{:06}", self.mark.count), |output| {
                forces(output, contacts, frame)
            })
        });
        let forces = forces.transpose()?;
        comm.lead(|| self.write_rest(frame, own, forces))
    }

    /// Writes this rank's part of a grid, and returns the name of the file that opens all of it.
    fn write_piece(
        &self,
        comm: &Communicator,
        stem: &str,
        write: impl FnOnce(&mut Output) -> io::Result<Arrays>,
    ) -> io::Result<String> {
        // No name has a plus, so this is no wall's file.
        let piece = |rank: usize| {
            if comm.is_alone() { format!("{stem}.vtu") } else { format!("{stem}.rank+{rank}.vtu") }
        };
        let mut arrays = Arrays::default();
        let written = self
            .replace(&piece(comm.rank()), |output| write(output).map(|written| arrays = written));
        comm.agree(written, io::Error::other)?;
        if comm.is_alone() {
            return Ok(piece(0));
        }
        let name = format!("{stem}.pvtu");
        comm.lead(|| {
            self.replace(&name, |output| arrays.write_index(output, (0..comm.count()).map(piece)))
        })?;
        Ok(name)
    }

    /// Writes the walls, the deformables and the index.
    fn write_rest(
        &mut self,
        frame: &Frame,
        bodies: String,
        contacts: Option<String>,
    ) -> io::Result<()> {
        let (stem, is_first) = (self.stem(), self.mark.streams.length(INDEX) == 0);
        let mut parts = vec![(BODIES.into(), bodies)];
        for wall in &frame.walls {
            let file = format!("{}.{}.vtu", if wall.is_fixed { "fixed" } else { &stem }, wall.name);
            self.keep(&file, is_first || !wall.is_fixed, |output| {
                triangles(output, wall, self.outline(wall))
            })?;
            if wall.is_on == Some(false) {
                self.keep(NOTHING, is_first, |output| {
                    triangles(output, wall, Geometry::default())
                })?;
            }
            parts.push((
                block_name(wall.name, "wall"),
                if wall.is_on == Some(false) { NOTHING.to_owned() } else { file },
            ));
        }
        for soft in &frame.softs {
            let file = format!("{stem}.{}.vtu", soft.name);
            self.replace(&file, |output| points(output, soft))?;
            parts.push((block_name(soft.name, "deformable"), file));
        }
        if self.mark.has_other_kinds {
            let file = format!("surfaces_{:06}.vtu", self.mark.count);
            self.replace(&file, |output| surfaces::write(output, &frame.bodies))?;
            parts.push((SURFACES.into(), file));
        }
        parts.extend(contacts.map(|file| (CONTACTS.into(), file)));
        let time = frame.scene.time();
        self.mark.streams.append(&self.folder, INDEX, INDEX_END, |output| {
            write!(output, "{}", if is_first { INDEX_START } else { "" })?;
            parts.iter().enumerate().try_for_each(|(part, (name, file))| {
                writeln!(
                    output,
                    r#"<DataSet timestep="{time:?}" part="{part}" name="{name}" file="{file}"/>"#
                )
            })
        })
    }

    pub(super) fn close_vtk(&mut self) -> io::Result<()> {
        if self.mark.streams.length(INDEX) == 0 {
            return Ok(());
        }
        self.mark.streams.append(&self.folder, INDEX, INDEX_END, |_| Ok(()))
    }
}

/// ParaView picks blocks by name, and two names are taken.
fn block_name(name: &str, kind: &str) -> String {
    if [BODIES, CONTACTS].contains(&name) { format!("{name} ({kind})") } else { name.to_owned() }
}

fn triangles(
    output: &mut Output,
    wall: &Wall,
    Geometry { vertices, triangles }: Geometry,
) -> io::Result<()> {
    let place = |vertex: usize| (wall.position + wall.orientation * vertices[vertex]).to_array();
    let corner = |corner: usize| triangles.as_flattened()[corner] as usize;
    Grid::new(output, (vertices.len(), place), (Cell::Triangle, triangles.len(), 3), corner)?
        .finish()
        .map(drop)
}

fn bodies(output: &mut Output, bodies: &[Body], has_solids: bool) -> io::Result<Arrays> {
    let position = |body: usize| bodies[body].position.to_array();
    let grid =
        Grid::new(output, (bodies.len(), position), (Cell::Vertex, bodies.len(), 1), |body| body)?
            .with("id", |body| [bodies[body].id])?
            .with("group", |body| [bodies[body].group])?
            .with("radius", |body| [bodies[body].figure.radius()])?
            .with("mass", |body| [bodies[body].mass])?
            .with("velocity", |body| bodies[body].velocity.to_array())?
            .with("angular_velocity", |body| bodies[body].spin.to_array())?
            .with("orientation", |body| {
                let [x, y, z, w] = bodies[body].orientation.to_array();
                [w, x, y, z]
            })?;
    if !has_solids {
        return grid.finish();
    }
    grid.with("shape", |body| [bodies[body].figure.kind() as u8])?
        .with("size", |body| bodies[body].figure.size().to_array())?
        .finish()
}

fn points(output: &mut Output, soft: &Soft) -> io::Result<()> {
    let count = soft.positions.len();
    let cells = soft.strand.map_or((Cell::Triangle, soft.triangles.len(), 3), |size| {
        (Cell::PolyLine, count / size, size)
    });
    let corner = |corner: usize| {
        soft.triangles.as_flattened().get(corner).map_or(corner, |&point| point as usize)
    };
    Grid::new(output, (count, |point: usize| soft.positions[point].to_array()), cells, corner)?
        .with("velocity", |point| soft.velocities[point].to_array())?
        .finish()
        .map(drop)
}

/// A line to each body's centre, from that of the other body or from the point on the wall.
fn forces(output: &mut Output, contacts: &[Contact], frame: &Frame) -> io::Result<Arrays> {
    let (bodies, cell) = (&frame.bodies, frame.scene.physics.settings.periodic);
    let end = |end: usize| {
        let contact = &contacts[end / 2];
        let id = [contact.other, Some(contact.body)][end % 2];
        let body =
            id.and_then(|id| bodies.binary_search_by_key(&id.get(), |body| body.id.into()).ok());
        body.map_or(contact.point, |body| cell.beside(bodies[body].centre_of_mass(), contact.point))
            .to_array()
    };
    Grid::new(output, (2 * contacts.len(), end), (Cell::Line, contacts.len(), 2), |end| end)?
        .with("force", |line| contacts[line].force.to_array())?
        .with("normal_force", |line| [contacts[line].force.dot(contacts[line].normal)])?
        .with("point", |line| contacts[line].point.to_array())?
        .finish()
}
