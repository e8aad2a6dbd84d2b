//! The labels that pandas and R put before their rows, in a column that has no name.
//!
//! A header that has lost a name looks much the same. So the first rows must show the marks of one
//! of those programs, and otherwise they are refused for their extra cell.

use super::{
    header::{Header, Heading, column, is_number},
    record::{self, BLANKS},
};
use crate::file;

/// So many rows are looked at.
const SAMPLE: usize = 256;

/// The text from a row on, and its cells.
type Sampled<'a> = (&'a str, Vec<&'a str>);

impl Header {
    /// `line` has the names of the columns. `are_ignored` if the scene has `ignore = [""]`.
    pub(super) fn find_row_labels(&mut self, line: &str, rows: &str, are_ignored: bool) {
        if self.separator == BLANKS && self.is_from_pandas(line, &sample(rows, b' ')) {
            self.separator = b' ';
            if line.starts_with(' ') {
                self.headings
                    .insert(0, if are_ignored { Heading::Ignored } else { Heading::Blank });
            }
            return;
        }
        let rows = sample(rows, self.separator);
        let has_one_more = |(_, cells): &Sampled| {
            cells.len() == self.headings.len() + 1 && cells.last() != Some(&"")
        };
        if !rows.is_empty()
            && rows.iter().all(has_one_more)
            && (are_ignored || self.is_from_r(&rows))
        {
            self.headings.insert(0, Heading::Ignored);
        }
    }

    /// With `sep=" "`, each space ends a cell. So the index's name, or a lost value, is an empty one.
    fn is_from_pandas(&self, line: &str, rows: &[Sampled]) -> bool {
        let Some((_, first)) = rows.first() else { return false };
        let index = usize::from(line.starts_with(' '));
        let fits = |(_, cells): &Sampled| {
            cells.len() == index + self.headings.len()
                && !cells[0].is_empty()
                && !self.coordinates(&cells[index..]).any(str::is_empty)
        };
        let has_gaps = rows.iter().any(|(_, cells)| cells.contains(&""));
        let may_be_padded =
            first[0] != "0" && rows.iter().all(|(_, cells)| cells.last() == Some(&""));
        rows.iter().all(fits) && if index > 0 { !may_be_padded } else { has_gaps }
    }

    /// `write.table` gives its labels no cell in the header.
    fn is_from_r(&self, rows: &[Sampled]) -> bool {
        // By default it quotes the number of a row, and no other number.
        let has_quoted_number = |(text, cells): &Sampled| {
            let is_quoted = |cell: &&str| text[..file::offset(text, cell)].ends_with('"');
            cells[0].parse::<u64>().is_ok() && is_quoted(&cells[0]) && !cells.iter().all(is_quoted)
        };
        if rows.iter().all(has_quoted_number) {
            return true;
        }
        // A first cell may be the header's own id or name, unless a name follows it.
        let has_own_name = self.headings[0] == Heading::Known(column::NAME)
            && rows.iter().all(|(_, cells)| !is_number(cells[1]));
        if self.starts_with_label() && !has_own_name {
            return false;
        }
        let are_words = rows.iter().all(|row| !is_number(row.1[0]) || has_quoted_number(row));
        let count_from_one = rows.len() > 1
            && (1..).zip(rows).all(|(number, (_, cells))| cells[0].parse() == Ok(number));
        let may_lack_radius = !self.has(column::RADIUS) && !self.has(column::SIZE);
        let may_have_decimal_commas = self.separator == b','
            && !rows.iter().flat_map(|(_, cells)| cells).any(|cell| cell.contains('.'));
        are_words || count_from_one && !may_lack_radius && !may_have_decimal_commas
    }
}

/// The first rows of `text`, but for comments and empty ones.
fn sample(mut text: &str, separator: u8) -> Vec<Sampled<'_>> {
    let mut rows = Vec::new();
    while rows.len() < SAMPLE && !text.is_empty() {
        if text.trim_start_matches(' ').starts_with('#') {
            text = text.trim_start_matches(|letter| !matches!(letter, '\n' | '\r'));
        }
        let mut cells = Vec::new();
        let Ok(rest) = record::split(text, separator, &mut cells) else { break };
        if cells.iter().any(|cell| !cell.is_empty()) {
            rows.push((text, cells));
        }
        text = rest;
    }
    rows
}
