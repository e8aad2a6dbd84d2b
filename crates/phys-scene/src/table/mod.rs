//! Reads a table of bodies, as people and programs save one.

mod header;
mod labels;
mod number;
mod record;

use std::io::Read;

use rayon::prelude::*;

pub(crate) use self::header::{COLUMNS, column};
use self::{
    header::{Header, Heading},
    number::Marks,
    record::Flaw,
};
use crate::{
    error::{advising, quote},
    file::{self, Text},
    memory::Memory,
};

pub(crate) const LIMIT_IN_MIB: u64 = 4096;

/// About so many bytes are held at once, so that no process needs all of a file.
const WINDOW: usize = 16 << 20;

/// About this many bytes make a task.
const PIECE: usize = 1 << 18;
const PIECES_AT_ONCE: usize = 32;

/// What spreadsheets call a row that sums up the others.
const TOTALS: [&str; 5] = ["total", "totals", "sum", "mean", "average"];

/// What the scene says of a table's text.
pub(crate) struct Dialect<'a> {
    pub(crate) ignored: Vec<&'a str>,
    pub(crate) decimal_mark: Option<u8>,
    /// Whether a line that starts with `#` is a comment. `None` goes by its cells.
    pub(crate) has_comments: Option<bool>,
}

/// The rows in one window of a table.
pub(crate) struct Table<'a> {
    text: &'a str,
    /// The part of it that is below the header.
    body: &'a str,
    lines_before: usize,
    header: &'a Header,
    has_comments: Option<bool>,
    marks: &'a mut Marks<(usize, String)>,
}

/// The cells of one row, by their place in [`COLUMNS`].
pub(crate) struct Row<'a> {
    /// `None` if the table has no such column.
    pub(crate) cells: [Option<&'a str>; COLUMNS.len()],
    /// `None` for an empty cell too, and for text.
    pub(crate) numbers: [Option<f64>; COLUMNS.len()],
}

/// What was made of some rows.
struct Piece<'a, T> {
    /// Each with the text that starts at it.
    rows: Vec<(&'a str, T)>,
    marks: Marks<&'a str>,
    /// The text of a last row whose quote is still open.
    open: &'a str,
}

/// The text from a row on, and what is wrong with that row.
type Fault<'a> = (&'a str, String);

/// The length of the row that a window ends in the middle of.
#[must_use]
pub(crate) struct Unread(usize);

/// Hands each window of a table to `visit`, which is to [read](Table::read) it.
pub(crate) fn read(
    input: impl Read,
    dialect: &Dialect,
    mut visit: impl FnMut(Table) -> Result<Unread, String>,
) -> Result<(), String> {
    let (mut input, mut held, mut has_ended) = (Text::new(input), String::new(), false);
    let (mut header, mut marks, mut lines_before) = (None, Marks::default(), 0);
    while !has_ended {
        let length = WINDOW.max(2 * held.len());
        Memory::default().check("a row of it", 2.0 * length as f64)?;
        has_ended = input.fill(&mut held, length).map_err(|error| error.to_string())?;
        // A line feed may follow a last carriage return.
        let text = match held.trim_end_matches('\r').rfind(['\n', '\r']) {
            _ if has_ended => &held,
            Some(end) => &held[..=end],
            None => continue,
        };
        let (header, body) = match &mut header {
            Some(header) => (header, text),
            unknown => {
                let (header, body) = Header::find(text, &dialect.ignored)?;
                (unknown.insert(header), body)
            }
        };
        let (has_comments, marks) = (dialect.has_comments, &mut marks);
        let Unread(unread) =
            visit(Table { text, body, lines_before, header, has_comments, marks })?;
        let done = text.len() - unread;
        lines_before += file::lines(&text[..done]).count();
        held.drain(..done);
    }
    if !held.is_empty() {
        return Err(format!("line {}: {}", lines_before + 1, Flaw::OpenQuote));
    }
    let doubt = header.and_then(|header| marks.doubt(header.separator, dialect.decimal_mark));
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
        move |place| lines_before + file::line_of(text, place)
    }

    fn blame(&self, place: &str, reason: impl std::fmt::Display) -> String {
        format!("line {}: {reason}", self.line_finder()(place))
    }

    /// Hands what `make` makes of each row to `take`, in order. Only a few pieces are held at once.
    pub(crate) fn read<T: Send>(
        self,
        make: impl Fn(&Row) -> Result<Option<T>, String> + Sync,
        mut take: impl FnMut(T) -> Result<(), String>,
    ) -> Result<Unread, String> {
        let (pieces, line_of, mut rest) = (self.pieces(), self.line_finder(), self.body);
        let (mut groups, mut unread) = (pieces.chunks(PIECES_AT_ONCE), 0);
        while let Some(group) = groups.next().filter(|_| !rest.is_empty()) {
            let whole = |text: &&'a str| {
                self.read_piece(text, &make).ok().filter(|piece| piece.open.is_empty())
            };
            let (made, length) = match group.par_iter().map(whole).collect() {
                Some(made) => (made, group.iter().map(|piece| piece.len()).sum()),
                // A cut may have fallen inside a quoted cell, so only all the rest can tell the first fault.
                None => {
                    let piece = self.read_piece(rest, &make);
                    (vec![piece.map_err(|(place, reason)| self.blame(place, reason))?], rest.len())
                }
            };
            rest = &rest[length..];
            for Piece { rows, marks, open } in made {
                self.marks.add(marks, &line_of);
                rows.into_iter().try_for_each(|(place, row)| {
                    take(row).map_err(|reason| self.blame(place, reason))
                })?;
                unread = open.len();
            }
        }
        Ok(Unread(unread))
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
    ) -> Result<Piece<'a, T>, Fault<'a>> {
        let (mut rows, mut marks, mut cells) = (Vec::new(), Marks::default(), Vec::new());
        while !text.is_empty() {
            let (start, blame) = (text, move |reason| (text, reason));
            if let Some(comment) = self.comment(text).map_err(blame)? {
                text = &text[comment..];
                continue;
            }
            text = match record::split(text, self.header.separator, &mut cells) {
                Ok(rest) => rest,
                Err(Flaw::OpenQuote) => break,
                Err(flaw) => return Err(blame(flaw.to_string())),
            };
            if cells.iter().any(|cell| !cell.is_empty()) {
                let row = self.row(&cells, &mut marks).map_err(blame)?;
                rows.extend(make(&row).map_err(blame)?.map(|thing| (start, thing)));
            }
        }
        Ok(Piece { rows, marks, open: text })
    }

    /// The length of the comment that `text` starts with, if it does. A row that was commented out
    /// is one, but not a row that starts with a spreadsheet's `#N/A`.
    fn comment(&self, text: &str) -> Result<Option<usize>, String> {
        let Some(rest) = text.trim_start_matches(' ').strip_prefix('#') else { return Ok(None) };
        let is_comment = match self.has_comments {
            Some(is_comment) => is_comment,
            None if !self.header.could_be_a_row(text) => true,
            None if self.header.starts_with_label() => {
                return Err("it could be a comment, or a row whose label starts with #: add comments = true to the scene to pass over such lines, or comments = false to read them".to_owned());
            }
            None => !rest.starts_with(|letter: char| letter.is_alphabetic() || letter == '#'),
        };
        Ok(is_comment.then(|| text.find(['\n', '\r']).unwrap_or(text.len())))
    }

    fn row(&self, cells: &[&'a str], marks: &mut Marks<&'a str>) -> Result<Row<'a>, String> {
        let headings = &self.header.headings;
        if !self.header.fits(cells) {
            let (count, width) = (cells.len(), self.header.width());
            let mut reason = format!("the row has {count} cells, but there are {width} columns");
            if self.header.separator == b',' && count > width {
                reason += ": with decimal commas, separate the cells by semicolons";
            }
            if count == width + 1 {
                reason += "\nIf every row starts with a label, add ignore = [\"\"]";
            }
            return Err(advising(&reason, cells[0]));
        }
        let mut row = Row { cells: [None; _], numbers: [None; _] };
        for (place, (&heading, &cell)) in headings.iter().zip(cells).enumerate() {
            match heading {
                Heading::Known(column) => {
                    row.cells[column] = Some(cell);
                    if !cell.is_empty()
                        && ![column::ID, column::NAME, column::SHAPE, column::SHAPE_ID]
                            .contains(&column)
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
