//! Point caches, each with a PLY mesh of the same points to play it on.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use phys_disk::{Output, number};
use phys_world::glam::DVec3;

use super::{
    Frames,
    frame::{Frame, Soft},
    rows,
};

pub(super) const BODIES: &str = "bodies.pc2";
const OUTGROWN: &str = "bodies.pc2 has points only for the bodies of the run as first planned";
const MAGIC: &[u8] = b"POINTCACHE2\0";
const POINT_COUNT_AT: u64 = 16;
const SAMPLE_COUNT_AT: u64 = 28;
const HEADER: u64 = 32;
const POINT: u64 = 12;
const MAX_POINTS: u64 = 200_000_000;

impl Frames {
    pub(super) fn write_pc2(&mut self, frame: &Frame) -> io::Result<()> {
        let centres = self.centres(frame)?;
        if !centres.is_empty() {
            self.cache("bodies", &centres, None)?;
        }
        for soft in &frame.softs {
            self.cache(&format!("points.{}", soft.name), &soft.positions, Some(soft))?;
        }
        self.close_pc2()
    }

    /// A cache cannot change its number of points. Where bodies come and go, each that the run can
    /// have gets one, which waits at a corner of the scene while the body is not there.
    fn centres(&self, frame: &Frame) -> io::Result<Vec<DVec3>> {
        let Frame { scene, bodies, walls, .. } = frame;
        if scene.physics.emitters().len() + scene.physics.sinks().len() == 0 {
            return Ok(bodies.iter().map(|body| body.position).collect());
        }
        let count = match self.mark.streams.length(BODIES) {
            0 => most_bodies(frame),
            _ => point_count(&mut File::open(self.folder.join(BODIES))?)?,
        };
        if count > MAX_POINTS {
            return Err(io::Error::other(format!(
                "a point cache would need {count} points, past the limit of {MAX_POINTS}: use usd"
            )));
        }
        let mut centres = vec![self.mark.bounds.unwrap_or_default()[0]; count as usize];
        for body in bodies {
            let point = body.id as usize - walls.partition_point(|wall| wall.id < body.id.into());
            *centres.get_mut(point).ok_or_else(|| io::Error::other(OUTGROWN))? = body.position;
        }
        Ok(centres)
    }

    fn cache(&mut self, stem: &str, points: &[DVec3], soft: Option<&Soft>) -> io::Result<()> {
        let name = format!("{stem}.pc2");
        let is_first = self.mark.streams.length(&name) == 0;
        self.keep(&format!("{stem}.ply"), is_first, |output| mesh(output, points, soft))?;
        if !is_first
            && point_count(&mut File::open(self.folder.join(&name))?)? != points.len() as u64
        {
            return Err(io::Error::other(format!(
                "cannot add to {name}: its number of points cannot change"
            )));
        }
        let first_frame = self.mark.count as f32;
        self.mark.streams.append(&self.folder, &name, &[], |output| {
            if is_first {
                // The version, the points, the first frame, the frames for each sample, and the samples.
                let words = [1, points.len() as u32, first_frame.to_bits(), 1_f32.to_bits(), 0];
                output.write_all(&[MAGIC, words.map(u32::to_le_bytes).as_flattened()].concat())?;
            }
            let bytes = |point: &DVec3| point.as_vec3().to_array().map(f32::to_le_bytes);
            points.iter().try_for_each(|point| output.write_all(bytes(point).as_flattened()))
        })
    }

    /// Brings each header's count of samples up to date.
    pub(super) fn close_pc2(&self) -> io::Result<()> {
        for name in self.mark.streams.names().filter(|name| name.ends_with(".pc2")) {
            let (path, length) = (self.folder.join(name), self.mark.streams.length(name));
            let update = |mut file: File| {
                let samples =
                    length.saturating_sub(HEADER) / (POINT * point_count(&mut file)?).max(1);
                file.seek(SeekFrom::Start(SAMPLE_COUNT_AT))?;
                file.write_all(&(samples as u32).to_le_bytes())?;
                phys_disk::close(file)
            };
            let opened = File::options().read(true).write(true).open(&path);
            opened.and_then(update).map_err(phys_disk::naming(&path))?;
        }
        Ok(())
    }
}

/// How many bodies the run can make by its end.
fn most_bodies(Frame { scene, walls, .. }: &Frame) -> u64 {
    let made = scene.groups().last().map_or(0, |group| group.ids.end) - walls.len() as u64;
    made.saturating_add(scene.physics.most_emitted(scene.duration))
}

/// Refuses a cache in `folder` that has too few points for a run that has been extended.
pub(super) fn check_room(folder: &Path, frame: &Frame) -> io::Result<()> {
    if point_count(&mut File::open(folder.join(BODIES))?)? < most_bodies(frame) {
        return Err(io::Error::other(OUTGROWN));
    }
    Ok(())
}

fn point_count(file: &mut File) -> io::Result<u64> {
    let mut word = [0; 4];
    file.seek(SeekFrom::Start(POINT_COUNT_AT))?;
    file.read_exact(&mut word).map(|()| u32::from_le_bytes(word).into())
}

/// PLY, since Blender drops the vertices of an OBJ file that no face uses.
fn mesh(output: &mut Output, points: &[DVec3], soft: Option<&Soft>) -> io::Result<()> {
    let (triangles, strand) =
        soft.map_or((&[][..], 1), |soft| (&soft.triangles[..], soft.strand.unwrap_or(1)));
    let edges = (1..points.len()).filter(|end| end % strand != 0);
    writeln!(
        output,
        "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z",
        points.len()
    )?;
    writeln!(output, "element face {}\nproperty list uchar uint vertex_indices", triangles.len())?;
    writeln!(
        output,
        "element edge {}\nproperty int vertex1\nproperty int vertex2\nend_header",
        edges.clone().count()
    )?;
    rows::write_all(output, points.len(), |text, point| {
        let parts = ["", " ", " "].into_iter().zip(points[point].as_vec3().to_array());
        parts.into_iter().try_for_each(|(separator, part)| number(text, separator, part))?;
        writeln!(text)
    })?;
    triangles.iter().try_for_each(|[a, b, c]| writeln!(output, "3 {a} {b} {c}"))?;
    edges.into_iter().try_for_each(|end| writeln!(output, "{} {end}", end - 1))
}
