//! Reads a table of bodies, as people and programs save one.

mod header;
mod number;
mod record;
mod windows;

use std::io::Read;

use rayon::prelude::*;

pub(crate) use self::header::{COLUMNS, column};
use self::{
    header::{Header, Heading},
    number::Marks,
    windows::Windows,
};
use crate::{error::quote, file};

pub(crate) const LIMIT_IN_MIB: u64 = 4096;
const MAX_COLUMNS: usize = 4096;

/// About this many bytes make a task.
const PIECE: usize = 1 << 18;
const PIECES_AT_ONCE: usize = 32;

/// What spreadsheets call a row that sums up the others.
const TOTALS: [&str; 5] = ["total", "totals", "sum", "mean", "average"];

/// The rows in one window of a table.
pub(crate) struct Table<'a> {
    text: &'a str,
    /// The part of it that is below the header.
    body: &'a str,
    lines_before: usize,
    header: &'a Header,
    marks: &'a mut Marks<(usize, String)>,
}

/// The cells of one row, by their place in [`COLUMNS`].
pub(crate) struct Row<'a> {
    /// `None` if the table has no such column.
    pub(crate) cells: [Option<&'a str>; COLUMNS.len()],
    /// `None` for an empty cell too, and for text.
    pub(crate) numbers: [Option<f64>; COLUMNS.len()],
}

/// What was made of some rows, each with the text that starts at it.
type Piece<'a, T> = Vec<(&'a str, T)>;
/// The text from a row on, and what is wrong with that row.
type Fault<'a> = (&'a str, String);

/// Hands each window of a table to `visit`, which is to [read](Table::read) it.
pub(crate) fn read(
    input: impl Read,
    ignored: &[&str],
    decimal_mark: Option<u8>,
    mut visit: impl FnMut(Table) -> Result<(), String>,
) -> Result<(), String> {
    let (mut header, mut marks, mut lines_before) = (None, Marks::default(), 0);
    for bytes in Windows::new(input) {
        let bytes = bytes.map_err(|error| error.to_string())?;
        let text = &*file::text_after(&bytes, lines_before)?;
        let (header, body) = match &mut header {
            Some(header) => (header, text),
            unknown => {
                let (header, body) = Header::find(text, ignored)?;
                (unknown.insert(header), body)
            }
        };
        visit(Table { text, body, lines_before, header, marks: &mut marks })?;
        lines_before += file::lines(text).count();
    }
    let doubt = header.and_then(|header| marks.doubt(header.separator, decimal_mark));
    doubt.map_or(Ok(()), |(line, reason)| Err(format!("line {line}: {reason}")))
}

impl<'a> Table<'a> {
    pub(crate) fn has(&self, column: usize) -> bool {
        self.header.has(column)
    }

    /// At least the number of rows.
    pub(crate) fn line_count(&self) -> usize {
        let count = |piece: &&str| file::lines(piece).filter(|(_, line)| !line.is_empty()).count();
        self.pieces().par_iter().map(count).sum()
    }

    /// Finds the line of a part of the text.
    fn line_finder(&self) -> impl Fn(&str) -> usize + use<'a> {
        let Self { text, lines_before, .. } = *self;
        move |place| {
            lines_before + file::line_at(text, place.as_ptr().addr() - text.as_ptr().addr())
        }
    }

    fn blame(&self, place: &str, reason: impl std::fmt::Display) -> String {
        format!("line {}: {reason}", self.line_finder()(place))
    }

    /// Hands what `make` makes of each row to `take`, in order. Only a few pieces are held at once.
    pub(crate) fn read<T: Send>(
        self,
        make: impl Fn(&Row) -> Result<Option<T>, String> + Sync,
        mut take: impl FnMut(T) -> Result<(), String>,
    ) -> Result<(), String> {
        let (pieces, line_of, mut rest) = (self.pieces(), self.line_finder(), self.body);
        let mut groups = pieces.chunks(PIECES_AT_ONCE);
        while let Some(group) = groups.next().filter(|_| !rest.is_empty()) {
            let (made, length) =
                match group.par_iter().map(|piece| self.read_piece(piece, &make)).collect() {
                    Ok(made) => (made, group.iter().map(|piece| piece.len()).sum()),
                    // A cut may have fallen inside a quoted cell, so only all the rest can tell the first fault.
                    Err(_) => (
                        vec![
                            self.read_piece(rest, &make)
                                .map_err(|(place, reason)| self.blame(place, reason))?,
                        ],
                        rest.len(),
                    ),
                };
            rest = &rest[length..];
            for (rows, more) in made {
                self.marks.add(more, &line_of);
                rows.into_iter().try_for_each(|(place, row)| {
                    take(row).map_err(|reason| self.blame(place, reason))
                })?;
            }
        }
        Ok(())
    }

    fn pieces(&self) -> Vec<&'a str> {
        let (mut pieces, mut rest) = (Vec::new(), self.body);
        while !rest.is_empty() {
            let end = rest.bytes().skip(PIECE).position(|byte| matches!(byte, b'\n' | b'\r'));
            let piece;
            (piece, rest) = rest.split_at(end.map_or(rest.len(), |end| PIECE + end));
            pieces.push(piece);
        }
        pieces
    }

    fn read_piece<T>(
        &self,
        mut text: &'a str,
        make: impl Fn(&Row) -> Result<Option<T>, String>,
    ) -> Result<(Piece<'a, T>, Marks<&'a str>), Fault<'a>> {
        let (mut made, mut marks, mut cells) = (Vec::new(), Marks::default(), Vec::new());
        while !text.is_empty() {
            let (start, blame) = (text, move |reason| (text, reason));
            if let Some(comment) = self.comment(text).map_err(blame)? {
                text = &text[comment..];
                continue;
            }
            text = record::split(text, self.header.separator, &mut cells).map_err(blame)?;
            if self.has_row_name(start, &cells) {
                cells.remove(0);
            }
            if cells.iter().any(|cell| !cell.is_empty()) {
                let row = self.row(&cells, &mut marks).map_err(blame)?;
                made.extend(make(&row).map_err(blame)?.map(|thing| (start, thing)));
            }
        }
        Ok((made, marks))
    }

    /// R numbers its rows in quotes, and gives that column no cell in the header.
    fn has_row_name(&self, text: &str, cells: &[&str]) -> bool {
        cells.len() == self.header.headings.len() + 1
            && self.header.separator != b','
            && text.starts_with('"')
            && cells[0].parse::<u64>().is_ok()
            && cells.last().is_some_and(|cell| !cell.is_empty())
    }

    /// The length of the comment that `text` starts with, if it does. A row that was commented out
    /// is one, but not a row that starts with a spreadsheet's `#N/A`.
    fn comment(&self, text: &str) -> Result<Option<usize>, String> {
        let Some(rest) = text.trim_start_matches(' ').strip_prefix('#') else { return Ok(None) };
        let length = text.find(['\n', '\r']).unwrap_or(text.len());
        if rest.starts_with(' ') || !self.header.could_be_a_row(&text[..length]) {
            return Ok(Some(length));
        }
        if matches!(
            self.header.headings[0],
            Heading::Ignored | Heading::Known(column::ID | column::NAME)
        ) {
            return Err("it could be a comment, or a row whose label starts with #: put a space after the #, or the label in quotes".to_owned());
        }
        Ok((!rest.starts_with(|letter: char| letter.is_alphabetic() || letter == '#'))
            .then_some(length))
    }

    fn row(&self, cells: &[&'a str], marks: &mut Marks<&'a str>) -> Result<Row<'a>, String> {
        let headings = &self.header.headings;
        let named = headings
            .iter()
            .rposition(|&heading| heading != Heading::Blank)
            .map_or(0, |last| last + 1);
        if cells.len() < named
            || cells[headings.len().min(cells.len())..].iter().any(|cell| !cell.is_empty())
        {
            let has_split_numbers = self.header.separator == b',' && cells.len() > named;
            let advice = if has_split_numbers {
                ": with decimal commas, separate the cells by semicolons"
            } else {
                ""
            };
            return Err(format!(
                "the row has {} cells, but there are {named} columns{advice}",
                cells.len()
            ));
        }
        let mut row = Row { cells: [None; _], numbers: [None; _] };
        for (place, (&heading, &cell)) in headings.iter().zip(cells).enumerate() {
            match heading {
                Heading::Known(column) => {
                    row.cells[column] = Some(cell);
                    if !cell.is_empty()
                        && ![column::ID, column::NAME, column::SHAPE].contains(&column)
                    {
                        let number = marks
                            .read(cell)
                            .map_err(|reason| format!("in column {}, {reason}", COLUMNS[column].0));
                        row.numbers[column] = Some(number?);
                    }
                }
                // pandas and R number their rows in a first column with no name.
                Heading::Blank
                    if !cell.is_empty() && (place > 0 || cell.parse::<u64>().is_err()) =>
                {
                    return Err(format!(
                        "column {} has no name, but holds {}: name it, or add ignore = [\"\"]",
                        place + 1,
                        quote(cell)
                    ));
                }
                _ => {}
            }
        }
        // A row of final.csv has a shape, whatever its name.
        let has_shape = row.cells[column::SHAPE].is_some_and(|shape| !shape.is_empty());
        if !has_shape
            && TOTALS.iter().any(|word| word.eq_ignore_ascii_case(cells[0].trim_end_matches(':')))
        {
            return Err(format!(
                "the row {} looks like a summary, not a body: remove it, or give it a shape",
                quote(cells[0])
            ));
        }
        Ok(row)
    }
}
