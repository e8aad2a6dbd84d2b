//! PC2 point caches: a header, and then each frame's vertices as little-endian `f32`.

use std::{
    io::{self, Read},
    path::Path,
};

use phys_world::glam::Vec3;

use super::{LIMIT_IN_MIB, MEMORY_PER_BYTE};
use crate::{file::Reader, memory::Memory};

const MAGIC: &[u8] = b"POINTCACHE2\0";
const HEADER: usize = 32;
const POINT: usize = 12;

/// Every frame in turn, of a mesh with `vertex_count` vertices. The error is the reason that it could not.
pub(crate) fn read(path: &Path, reader: Reader, vertex_count: usize) -> Result<Vec<Vec3>, String> {
    let unreadable = |error: io::Error| error.to_string();
    let (mut input, size) = reader.open(path, LIMIT_IN_MIB).map_err(unreadable)?;
    Memory::default().check("it", size as f64 * MEMORY_PER_BYTE)?;
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map_err(unreadable)?;
    parse(&bytes, vertex_count)
}

fn parse(bytes: &[u8], vertex_count: usize) -> Result<Vec<Vec3>, String> {
    if !bytes.starts_with(MAGIC) {
        return Err("it is not a PC2 file, which starts with POINTCACHE2".to_owned());
    }
    let Some((header, body)) = bytes.split_at_checked(HEADER) else {
        return Err(format!("it ends within its header of {HEADER} bytes"));
    };
    // The two words between are the first frame and the frames for each sample, which `fps` replaces.
    let words = header[MAGIC.len()..].as_chunks().0;
    let [version, points, frames] = [0, 1, 4].map(|word| i32::from_le_bytes(words[word]));
    if version != 1 {
        return Err(format!("it is of version {version}, and only version 1 is known"));
    }
    if usize::try_from(points) != Ok(vertex_count) {
        return Err(format!(
            "it has {points} points in a frame, but the mesh has {vertex_count} vertices"
        ));
    }
    if frames < 1 {
        return Err(format!("it has {frames} frames, and needs at least one"));
    }
    let expected = frames as u128 * vertex_count as u128 * POINT as u128;
    if body.len() as u128 != expected {
        return Err(format!(
            "{frames} frames of {points} points take {expected} bytes after the header, but it has {}",
            body.len()
        ));
    }
    let point = |(index, bytes): (usize, &[u8; POINT])| {
        let words = bytes.as_chunks().0;
        let point = Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(words[axis])));
        let (frame, vertex) = (index / vertex_count, index % vertex_count);
        let fault = || format!("point {vertex} of frame {frame}, counted from 0, is not finite");
        point.is_finite().then_some(point).ok_or_else(fault)
    };
    body.as_chunks().0.iter().enumerate().map(point).collect()
}
