//! Where meshes come from: files and formulas.

mod generate;
mod obj;
mod stl;

use std::path::Path;

pub(crate) use generate::{revolve, waves};
use phys_world::glam::DVec3;

use crate::{error::quote, file};

const LIMIT_IN_MIB: u64 = 1024;

#[derive(Debug, Default)]
pub(crate) struct Geometry {
    pub(crate) vertices: Vec<DVec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

/// Reads an OBJ or STL file. The error is the reason that it could not.
pub(crate) fn read(path: &Path) -> Result<Geometry, String> {
    let parse = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "obj" => obj::parse,
        Some(extension) if extension == "stl" => stl::parse,
        _ => return Err("a mesh file must be OBJ or STL, and end in .obj or .stl".to_owned()),
    };
    parse(&file::read(path, LIMIT_IN_MIB).map_err(|error| error.to_string())?)
}

/// The text of a mesh file. Names and comments may be in any encoding, since none is read.
fn text(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, String> {
    if file::is_utf16(bytes) || bytes.trim_ascii_end().contains(&0) {
        return Err("it is not plain text: save it as ASCII or UTF-8".to_owned());
    }
    Ok(String::from_utf8_lossy(file::without_byte_order_mark(bytes)))
}

/// Each line and its number, with the line ends of Unix, Windows or old Macs.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

fn point<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<DVec3, String> {
    let mut coordinate = || {
        let word = words.next().ok_or("a vertex needs three coordinates")?;
        word.parse::<f64>()
            .ok()
            .filter(|number| number.is_finite())
            .ok_or_else(|| format!("{} is not a finite number", quote(word)))
    };
    Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
}
