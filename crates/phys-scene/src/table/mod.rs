//! Reads a table of bodies, as people and programs save one.

mod header;
mod number;
mod record;

use rayon::prelude::*;

pub(crate) use self::header::{COLUMNS, column};
use self::{
    header::{Header, Heading},
    number::Marks,
};
use crate::{error::quote, file};

pub(crate) const LIMIT_IN_MIB: u64 = 4096;
const MAX_COLUMNS: usize = 4096;

/// About this many bytes make a task.
const PIECE: usize = 1 << 18;
const PIECES_AT_ONCE: usize = 32;

pub(crate) struct Table<'a> {
    text: &'a str,
    header: Header<'a>,
    decimal_mark: Option<u8>,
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

impl<'a> Table<'a> {
    pub(crate) fn new(
        text: &'a str,
        ignored: &[&str],
        decimal_mark: Option<u8>,
    ) -> Result<Self, String> {
        Ok(Self { text, header: Header::find(text, ignored)?, decimal_mark })
    }

    pub(crate) fn has(&self, column: usize) -> bool {
        self.header.has(column)
    }

    /// At least the number of rows.
    pub(crate) fn line_count(&self) -> usize {
        let count = |piece: &&str| file::lines(piece).filter(|(_, line)| !line.is_empty()).count();
        self.pieces().par_iter().map(count).sum()
    }

    /// Puts `reason` at the line of `place`, which is part of the table's text.
    fn blame(&self, place: &str, reason: impl std::fmt::Display) -> String {
        format!(
            "line {}: {reason}",
            file::line_at(self.text, place.as_ptr().addr() - self.text.as_ptr().addr())
        )
    }

    /// Hands what `make` makes of each row to `take`, in order. Only a few pieces are held at once.
    pub(crate) fn read<T: Send>(
        &self,
        make: impl Fn(&Row) -> Result<Option<T>, String> + Sync,
        mut take: impl FnMut(T) -> Result<(), String>,
    ) -> Result<(), String> {
        let (pieces, mut marks, mut rest) = (self.pieces(), Marks::default(), self.header.body);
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
                marks = marks.join(more);
                rows.into_iter().try_for_each(|(place, row)| {
                    take(row).map_err(|reason| self.blame(place, reason))
                })?;
            }
        }
        marks
            .doubt(self.header.separator, self.decimal_mark)
            .map_or(Ok(()), |(cell, reason)| Err(self.blame(cell, reason)))
    }

    fn pieces(&self) -> Vec<&'a str> {
        let (mut pieces, mut rest) = (Vec::new(), self.header.body);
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
    ) -> Result<(Piece<'a, T>, Marks<'a>), (&'a str, String)> {
        let (mut made, mut marks, mut cells) = (Vec::new(), Marks::default(), Vec::new());
        while !text.is_empty() {
            let (start, blame) = (text, move |reason| (text, reason));
            if let Some(comment) = self.comment(text) {
                text = &text[comment..];
                continue;
            }
            text = record::split(text, self.header.separator, &mut cells).map_err(blame)?;
            if cells.iter().any(|cell| !cell.is_empty()) {
                let row = self.row(&cells, &mut marks).map_err(blame)?;
                made.extend(make(&row).map_err(blame)?.map(|thing| (start, thing)));
            }
        }
        Ok((made, marks))
    }

    /// The length of the comment that `text` starts with, if it does. A row that was commented out
    /// is one, but not a row that starts with a spreadsheet's `#N/A`, or with a label such as `#7`.
    fn comment(&self, text: &str) -> Option<usize> {
        let rest = text.trim_start_matches(' ').strip_prefix('#')?;
        let length = text.find(['\n', '\r']).unwrap_or(text.len());
        let starts_with_text =
            matches!(self.header.headings[0], Heading::Ignored | Heading::Known(column::NAME));
        let may_be_a_cell = !rest.starts_with(' ')
            && (starts_with_text
                || rest.starts_with(|letter: char| letter.is_alphabetic() || letter == '#'));
        (!(may_be_a_cell && self.header.could_be_a_row(&text[..length]))).then_some(length)
    }

    fn row(&self, cells: &[&'a str], marks: &mut Marks<'a>) -> Result<Row<'a>, String> {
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
        Ok(row)
    }
}
