//! Frames for other programs to show.

mod dump;
mod earlier;
mod figure;
mod frame;
mod outline;
mod pc2;
mod pieces;
mod rows;
mod surfaces;
mod usd;
mod vtk;
mod vtu;

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use phys_disk::{Output, Streams, Unsynced};
use phys_world::glam::DVec3;
use serde::{Deserialize, Serialize};

use self::{
    figure::Kind,
    frame::{Frame, Wall},
};
use crate::{
    Scene,
    mesh::Geometry,
    shape_file::{self, Records},
};

/// A kind of file for [`Frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrameFormat {
    /// A table of the bodies, and one of each deformable's points, for pandas or a spreadsheet.
    Csv,
    /// Binary VTU files with a PVD index, for ParaView.
    Vtk,
    /// The same, with the forces in resting contacts.
    VtkWithContacts,
    /// A LAMMPS dump of the bodies, for OVITO.
    Dump,
    /// A USD stage in text, for Blender.
    Usd,
    /// Point caches of the bodies and of each deformable.
    Pc2,
}

/// Writes the frames of a run into a folder. It keeps none in memory, and after each the files are whole.
#[derive(Clone, Debug)]
pub struct Frames {
    folder: PathBuf,
    formats: Vec<FrameFormat>,
    interval: f64,
    mark: FramesMark,
    unsynced: Unsynced,
    /// The ids of the shapes that it has added to the file beside the tables.
    shape_ids: HashSet<String>,
}

/// How far some [`Frames`] have been written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FramesMark {
    /// The number of the next frame.
    pub count: u64,
    streams: Streams,
    /// What the first frame held. Planes are cut to it.
    bounds: Option<[DVec3; 2]>,
    /// The number of the first frame in USD.
    usd_since: Option<u64>,
    /// Whether there have been spheres, and boxes or capsules, or an emitter of them.
    kinds: [bool; 2],
    /// The same for cylinders, hulls and compounds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_other_kinds: bool,
    /// The names of USD's prototypes, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    prototypes: Vec<String>,
}

impl Frames {
    /// Frames that are `interval` seconds apart. They replace files of the same names in `folder`.
    pub fn new(folder: impl Into<PathBuf>, formats: &[FrameFormat], interval: f64) -> Self {
        Self {
            folder: folder.into(),
            formats: formats.to_vec(),
            interval,
            mark: FramesMark::default(),
            unsynced: Unsynced::default(),
            shape_ids: HashSet::new(),
        }
    }

    /// Adds `scene` as it stands. After an error, the same frame can be tried again.
    pub fn write(&mut self, scene: &mut Scene) -> io::Result<()> {
        if !self.formats.is_empty() {
            let _span = tracing::info_span!("frame").entered();
            let before = self.mark.clone();
            self.write_formats(scene).inspect_err(|_| self.mark = before)?;
        }
        self.mark.count += 1;
        Ok(())
    }

    fn write_formats(&mut self, scene: &mut Scene) -> io::Result<()> {
        let formats = self.formats.clone();
        let wants = |format| formats.contains(&format);
        let contacts =
            wants(FrameFormat::VtkWithContacts).then(|| scene.physics.contacts(&scene.world));
        let (contacts, frame) = (contacts.transpose().map_err(io::Error::other)?, Frame::of(scene));
        let comm = scene.physics.comm();
        comm.agree(fs::create_dir_all(&self.folder), io::Error::other)?;
        self.mark.bounds.get_or_insert_with(|| frame.bounds());
        self.note_kinds(&frame);
        if wants(FrameFormat::Csv) {
            let stem = self.stem();
            let table = rows::table(scene, &frame.bodies, &frame.records);
            comm.lead(|| {
                self.write_shapes(&frame.records)?;
                self.replace(&format!("{stem}.csv"), |output| table(output))
            })?;
            for soft in &frame.softs {
                self.replace(&format!("{stem}.{}.csv", soft.name), |output| {
                    rows::points(output, soft)
                })?;
            }
        }
        if wants(FrameFormat::Vtk) || contacts.is_some() {
            self.write_vtk(&frame, contacts.as_deref())?;
        }
        if wants(FrameFormat::Dump) {
            self.write_dump(&frame)?;
        }
        if wants(FrameFormat::Usd) {
            self.write_usd(&frame)?;
        }
        if wants(FrameFormat::Pc2) {
            self.write_pc2(&frame)?;
        }
        Ok(())
    }

    fn note_kinds(&mut self, frame: &Frame) {
        let FramesMark { kinds, has_other_kinds, .. } = &mut self.mark;
        for (_, figure) in frame.figures() {
            match figure.kind() {
                Kind::Sphere => kinds[0] = true,
                Kind::Cuboid | Kind::Capsule => kinds[1] = true,
                _ => *has_other_kinds = true,
            }
        }
        let comm = frame.scene.physics.comm();
        *kinds = kinds.map(|is_there| comm.any(is_there));
        *has_other_kinds = comm.any(*has_other_kinds);
    }

    /// One file serves the tables of all frames.
    fn write_shapes(&mut self, records: &Records) -> io::Result<()> {
        let path = self.folder.join(shape_file::NAME);
        let are_known = records.keys().all(|id| self.shape_ids.contains(id));
        if records.is_empty() || are_known && path.exists() {
            return Ok(());
        }
        let all = shape_file::merged(&path, records);
        self.replace(shape_file::NAME, |output| shape_file::write(output, &all))?;
        self.shape_ids = all.into_keys().collect();
        Ok(())
    }

    fn stem(&self) -> String {
        format!("frame_{:06}", self.mark.count)
    }

    fn replace(
        &self,
        name: &str,
        write: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> io::Result<()> {
        self.unsynced.replace(self.folder.join(name), write)
    }

    /// For a file that all frames share. It is written again if a user has cleared it away.
    fn keep(
        &self,
        name: &str,
        is_first: bool,
        write: impl FnOnce(&mut Output) -> io::Result<()>,
    ) -> io::Result<()> {
        if is_first || !self.folder.join(name).exists() {
            self.replace(name, write)
        } else {
            Ok(())
        }
    }

    fn outline(&self, wall: &Wall) -> Geometry {
        Geometry::of_wall(wall, self.mark.bounds.unwrap_or_default())
    }
}

/// What `phys-sim` needs to go on from a checkpoint.
#[doc(hidden)]
impl Frames {
    pub fn mark(&self) -> &FramesMark {
        &self.mark
    }

    /// The frames and pictures that are in `folder`.
    pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
        earlier::files(folder).map(|(path, _)| path)
    }

    /// Goes on from `mark`, and touches no file. Those that it writes are added to `unsynced`.
    pub fn follow(&mut self, mark: FramesMark, unsynced: Unsynced) {
        (self.mark, self.unsynced) = (mark, unsynced);
    }

    /// Adds those that grow, too.
    pub fn note_streams(&self) -> io::Result<()> {
        self.mark.streams.note(&self.folder, &self.unsynced)
    }

    /// Refuses a folder that does not reach `mark`, or cannot take the rest of `scene`.
    pub fn check(folder: &Path, mark: &FramesMark, scene: &Scene) -> io::Result<()> {
        if mark.streams.length(pc2::BODIES) > 0 && scene.physics.emitters().len() > 0 {
            pc2::check_room(folder, &Frame::of(scene))?;
        }
        match mark.streams.names().find(|name| !earlier::is_stream(name)) {
            Some(name) => Err(io::Error::other(format!("{name:?} is not a file of frames"))),
            None => mark.streams.check(folder),
        }
    }

    /// Takes back what was written after its mark, which has passed [`Self::check`].
    pub fn rewind(&mut self, scene: &Scene) -> io::Result<()> {
        let later = earlier::files(&self.folder)
            .filter(|(_, number)| number.is_some_and(|number| number >= self.mark.count));
        later.into_iter().try_for_each(|(path, _)| fs::remove_file(path))?;
        self.mark.streams.rewind(&self.folder)?;
        self.close_vtk()?;
        self.close_pc2()?;
        self.close_usd(&Frame::of(scene))
    }
}
