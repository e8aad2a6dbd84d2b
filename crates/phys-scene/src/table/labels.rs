//! The labels that pandas and R put before their rows, in a column that has no name.
//!
//! A header that has lost a name looks much the same. So the first rows must show the marks of one
//! of those programs, and otherwise they are refused for their extra cell.

use super::{
    header::{Header, Heading, is_number},
    record::{self, BLANKS},
};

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
        let has_index = line.starts_with(' ');
        let fits = |(_, cells): &Sampled| {
            cells.len() == self.headings.len() + usize::from(has_index) && !cells[0].is_empty()
        };
        let has_gaps = rows.iter().any(|(_, cells)| cells.contains(&""));
        let may_be_padded =
            first[0] != "0" && rows.iter().all(|(_, cells)| cells.last() == Some(&""));
        rows.iter().all(fits) && if has_index { !may_be_padded } else { has_gaps }
    }

    /// `write.table` quotes its labels but not its numbers. With no quotes, they are words or count from 1.
    fn is_from_r(&self, rows: &[Sampled]) -> bool {
        let is_quoted = |(text, cells): &Sampled| {
            let has_quotes = |cell: &&str| text[..crate::file::offset(text, cell)].ends_with('"');
            text.starts_with('"') && !cells.iter().all(has_quotes)
        };
        let is_word = |(_, cells): &Sampled| !is_number(cells[0]);
        let is_whole = |(_, cells): &Sampled| cells[0].parse::<u64>().is_ok();
        let counts = (1..).zip(rows).all(|(number, (_, cells))| cells[0].parse() == Ok(number));
        rows.iter().all(|row| is_quoted(row) && (is_word(row) || is_whole(row)))
            || rows.iter().all(is_word) && !self.starts_with_label()
            || counts && rows.len() > 1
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
