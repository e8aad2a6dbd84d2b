//! The file beside a table of bodies that holds the shapes which a row cannot, each under its `shape_id`.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::Path,
};

use phys_world::stored::StoredSolid;

use crate::{file::Reader, mesh};

pub(crate) const NAME: &str = "phys-shapes.json";

/// Reading takes about this many times the file's size.
const MEMORY_PER_BYTE: f64 = 8.0;

/// By id. They name other shapes by id too, and materials by name.
pub(crate) type Records = BTreeMap<String, StoredSolid<String>>;

/// The error is the reason that it could not be read.
pub(crate) fn read(path: &Path, reader: Reader) -> Result<Records, String> {
    let text = reader.text(path, mesh::LIMIT_IN_MIB, MEMORY_PER_BYTE);
    serde_json::from_str(&text.map_err(|error| error.to_string())?)
        .map_err(|error| error.to_string())
}

/// `records`, and those of the file at `path`, which other tables in its folder may need.
pub(crate) fn merged(path: &Path, records: &Records) -> Records {
    let mut all = read(path, Reader::Disk).unwrap_or_default();
    all.extend(records.clone());
    all
}

/// One shape to a line.
pub(crate) fn write(output: &mut impl Write, records: &Records) -> io::Result<()> {
    write!(output, "{{")?;
    for (index, (id, record)) in records.iter().enumerate() {
        writeln!(output, "{}", if index == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut *output, id)?;
        write!(output, ": ")?;
        serde_json::to_writer(&mut *output, record)?;
    }
    writeln!(output, "\n}}")
}
