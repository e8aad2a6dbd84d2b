//! Where meshes come from: files and formulas.

mod generate;
mod obj;
pub(crate) mod pc2;
mod polygon;
mod stl;

use std::{io, path::Path};

pub(crate) use generate::Sheet;
use phys_world::glam::DVec3;

use crate::{error::quote, file::Reader};

pub(crate) const LIMIT_IN_MIB: u64 = 1024;
const MAX_TRIANGLES: usize = 20_000_000;

/// Reading takes about this many times a file's size.
const MEMORY_PER_BYTE: f64 = 3.0;

#[derive(Debug, Default)]
pub(crate) struct Geometry {
    pub(crate) vertices: Vec<DVec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl Geometry {
    /// The triangles of `count` vertices that come three by three.
    pub(crate) fn in_threes(count: usize) -> Vec<[u32; 3]> {
        (0..count as u32 / 3)
            .map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner))
            .collect()
    }
}

/// Reads an OBJ or STL file. The error is the reason that it could not.
pub(crate) fn read(path: &Path, reader: Reader) -> Result<Geometry, String> {
    let unreadable = |error: io::Error| error.to_string();
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "obj" => {
            obj::parse(&reader.text(path, LIMIT_IN_MIB, MEMORY_PER_BYTE).map_err(unreadable)?)
        }
        Some(extension) if extension == "stl" => {
            let (input, size) = reader.open(path, LIMIT_IN_MIB).map_err(unreadable)?;
            stl::read(input, size)
        }
        _ => Err("a mesh file must be OBJ or STL, and end in .obj or .stl".to_owned()),
    }
}

fn check_count(count: usize, limit: usize, things: &str) -> Result<(), String> {
    if count > limit {
        return Err(format!("it has more {things} than the limit of {limit}"));
    }
    Ok(())
}

/// Exporters in some locales write decimal commas, which mean nothing else here.
fn number(word: &str) -> Result<f64, String> {
    let number = word.parse::<f64>().or_else(|_| word.replace(',', ".").parse());
    number
        .ok()
        .filter(|number| number.is_finite())
        .ok_or_else(|| format!("{} is not a finite number", quote(word)))
}

fn point<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<DVec3, String> {
    let mut coordinate =
        || words.next().map_or_else(|| Err("a vertex needs three coordinates".to_owned()), number);
    Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
}
