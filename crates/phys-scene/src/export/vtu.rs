//! One unstructured grid in VTK's XML format, with its arrays in base64.

use std::{
    io::{self, Write},
    ops::Range,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytemuck::Pod;

use super::pieces;

/// So many bytes make a task. It is a multiple of three, so the tasks' base64 can be joined.
const CHUNK: usize = 3 << 14;

/// VTK's numbers for the kinds of cell.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    Vertex = 1,
    Line = 3,
    PolyLine = 4,
    Triangle = 5,
}

pub(super) trait Scalar: Pod {
    const NAME: &str;
}

impl Scalar for f64 {
    const NAME: &str = "Float64";
}

impl Scalar for u32 {
    const NAME: &str = "UInt32";
}

impl Scalar for i32 {
    const NAME: &str = "Int32";
}

impl Scalar for u8 {
    const NAME: &str = "UInt8";
}

/// A grid whose points and cells have been written.
pub(super) struct Grid<W> {
    output: W,
    arrays: Arrays,
    /// Of each of those.
    length: usize,
}

/// What a grid has beside its points and cells.
#[derive(Default)]
pub(super) struct Arrays {
    /// The element that holds them.
    holder: &'static str,
    attributes: Vec<String>,
}

impl Arrays {
    /// Writes the PVTU file that joins several `pieces` with these arrays into one grid.
    pub(super) fn write_index(
        &self,
        output: &mut impl Write,
        mut pieces: impl Iterator<Item = String>,
    ) -> io::Result<()> {
        writeln!(output, r#"<?xml version="1.0"?>"#)?;
        writeln!(
            output,
            r#"<VTKFile type="PUnstructuredGrid" version="1.0"><PUnstructuredGrid GhostLevel="0">"#
        )?;
        writeln!(
            output,
            "<PPoints><PDataArray {}/></PPoints>\n<P{}>",
            attributes::<f64, 3>("position"),
            self.holder
        )?;
        self.attributes.iter().try_for_each(|array| writeln!(output, "<PDataArray {array}/>"))?;
        writeln!(output, "</P{}>", self.holder)?;
        pieces.try_for_each(|piece| writeln!(output, r#"<Piece Source="{piece}"/>"#))?;
        writeln!(output, "</PUnstructuredGrid></VTKFile>")
    }
}

fn attributes<T: Scalar, const N: usize>(name: &str) -> String {
    format!(r#"type="{}" Name="{name}" NumberOfComponents="{N}""#, T::NAME)
}

impl<W: Write> Grid<W> {
    /// Each of the `cells` has `size` corners. Arrays then go by cell for lines, and otherwise by point.
    pub(super) fn new(
        mut output: W,
        (points, point): (usize, impl Fn(usize) -> [f64; 3] + Sync),
        (kind, cells, size): (Cell, usize, usize),
        corner: impl Fn(usize) -> usize + Sync,
    ) -> io::Result<Self> {
        let order = if cfg!(target_endian = "big") { "BigEndian" } else { "LittleEndian" };
        i32::try_from(points.max(cells * size))
            .map_err(|_| io::Error::other("it has too many points"))?;
        writeln!(output, r#"<?xml version="1.0"?>"#)?;
        writeln!(
            output,
            r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{order}" header_type="UInt64">"#
        )?;
        writeln!(
            output,
            r#"<UnstructuredGrid><Piece NumberOfPoints="{points}" NumberOfCells="{cells}"><Points>"#
        )?;
        array(&mut output, "position", points, point)?;
        writeln!(output, "</Points><Cells>")?;
        array(&mut output, "connectivity", cells * size, |place| [corner(place) as i32])?;
        array(&mut output, "offsets", cells, |cell| [((cell + 1) * size) as i32])?;
        array(&mut output, "types", cells, |_| [kind as u8])?;
        let (holder, length) =
            if matches!(kind, Cell::Line) { ("CellData", cells) } else { ("PointData", points) };
        writeln!(output, "</Cells><{holder}>")?;
        Ok(Self { output, arrays: Arrays { holder, attributes: Vec::new() }, length })
    }

    pub(super) fn with<T: Scalar, const N: usize>(
        mut self,
        name: &str,
        item: impl Fn(usize) -> [T; N] + Sync,
    ) -> io::Result<Self> {
        self.arrays.attributes.push(attributes::<T, N>(name));
        array(&mut self.output, name, self.length, item).map(|()| self)
    }

    pub(super) fn finish(mut self) -> io::Result<Arrays> {
        writeln!(self.output, "</{}></Piece></UnstructuredGrid>\n</VTKFile>", self.arrays.holder)?;
        Ok(self.arrays)
    }
}

fn array<T: Scalar, const N: usize>(
    output: &mut impl Write,
    name: &str,
    count: usize,
    item: impl Fn(usize) -> [T; N] + Sync,
) -> io::Result<()> {
    write!(output, r#"<DataArray {} format="binary">"#, attributes::<T, N>(name))?;
    encode(output, count, size_of::<[T; N]>(), &|items, bytes| {
        items.for_each(|index| bytes.extend_from_slice(bytemuck::cast_slice(&item(index))));
    })?;
    writeln!(output, "</DataArray>")
}

/// The data is its length in bytes and then its items, as one run of base64.
fn encode(
    output: &mut dyn Write,
    count: usize,
    width: usize,
    add_items: &(dyn Fn(Range<usize>, &mut Vec<u8>) + Sync),
) -> io::Result<()> {
    let length = ((count * width) as u64).to_ne_bytes();
    pieces::write(output, length.len() + count * width, CHUNK, &|Range { start, end }| {
        let skipped = start.saturating_sub(length.len());
        let mut bytes = Vec::with_capacity(CHUNK + 2 * width);
        bytes.extend(length.iter().skip(start));
        add_items(skipped / width..(end - length.len()).div_ceil(width), &mut bytes);
        // The first item may have begun in the chunk before.
        Ok(STANDARD.encode(&bytes[skipped % width..][..end - start]).into_bytes())
    })
}
