//! Finds the row that names a table's columns.

use std::collections::HashSet;

use super::record::{self, BLANKS, Flaw};
use crate::{
    error::{advising, quote, unknown},
    file,
};

/// The columns of `final.csv`, and their units. The last is written only where a row may need it.
pub(crate) const COLUMNS: [(&str, &str); 22] = [
    ("id", ""),
    ("name", ""),
    ("x", "m"),
    ("y", "m"),
    ("z", "m"),
    ("vx", "m/s"),
    ("vy", "m/s"),
    ("vz", "m/s"),
    ("wx", "rad/s"),
    ("wy", "rad/s"),
    ("wz", "rad/s"),
    ("qx", ""),
    ("qy", ""),
    ("qz", ""),
    ("qw", ""),
    ("radius", "m"),
    ("mass", "kg"),
    ("shape", ""),
    ("size_x", "m"),
    ("size_y", "m"),
    ("size_z", "m"),
    ("shape_id", ""),
];

/// Places in [`COLUMNS`]. A vector's is that of its first part.
pub(crate) mod column {
    pub(crate) const ID: usize = 0;
    pub(crate) const NAME: usize = 1;
    pub(crate) const POSITION: usize = 2;
    pub(crate) const VELOCITY: usize = 5;
    pub(crate) const SPIN: usize = 8;
    pub(crate) const ORIENTATION: usize = 11;
    pub(crate) const RADIUS: usize = 15;
    pub(crate) const MASS: usize = 16;
    pub(crate) const SHAPE: usize = 17;
    pub(crate) const SIZE: usize = 18;
    pub(crate) const SHAPE_ID: usize = 21;
}

const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', BLANKS];
const COMMENTS: [char; 3] = ['#', '%', '/'];
const MAX_TITLE_LINES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Heading {
    Known(usize),
    Ignored,
    Blank,
}

pub(super) struct Header {
    pub(super) separator: u8,
    pub(super) headings: Vec<Heading>,
}

/// A line, as it would be with one separator.
struct Reading<'a> {
    number: usize,
    line: &'a str,
    /// The text after it. A quoted cell may go on past the line's end.
    rest: &'a str,
    separator: u8,
    /// The name and the unit in each cell.
    labels: Vec<(&'a str, &'a str)>,
}

/// The names of the columns to pass over, in lower case and without their units.
struct Ignored(HashSet<String>);

impl Header {
    /// Also returns the text after it.
    pub(super) fn find<'a>(text: &'a str, ignored: &[&str]) -> Result<(Self, &'a str), String> {
        let ignored = &Ignored(
            ignored.iter().map(|name| name_and_unit(name).0.to_ascii_lowercase()).collect(),
        );
        let lines = || file::lines(text).take(MAX_TITLE_LINES);
        let mut too_wide = None;
        let readings = lines().flat_map(|line| SEPARATORS.map(|separator| (line, separator)));
        let readings = readings.filter_map(|((number, line), separator)| {
            let reading = Reading::new(number, line, &text[file::offset(text, line)..], separator);
            if matches!(reading, Err(Flaw::TooWide)) {
                too_wide.get_or_insert(number);
            }
            reading.ok()
        });
        // A title may well mention x, y and z, among words that are no columns.
        let best = readings.min_by_key(|reading| {
            let unknown = reading.labels.iter().filter(|label| heading(label.0, ignored).is_none());
            let gaps = reading.labels.iter().skip(1).filter(|label| label.0.is_empty());
            (
                reading.missing().count(),
                unknown.count(),
                gaps.count(),
                reading.line.starts_with(COMMENTS),
            )
        });
        let missing = best.as_ref().map_or(3, |reading| reading.missing().count());
        if let Some(number) = too_wide.filter(|_| missing > 0) {
            return Err(format!("line {number}: {}", Flaw::TooWide));
        }
        let Some(reading) = best.filter(|_| missing < 3) else {
            let reason = format!(
                "no line names the columns: put a row such as x,y,z,radius above the numbers, within the limit of {MAX_TITLE_LINES} lines"
            );
            return Err(advising(&reason, lines().next().unwrap_or_default().1));
        };
        let at_line = |reason| format!("line {}: {reason}", reading.number);
        let headings = reading.headings(ignored).map_err(at_line)?;
        let mut header = Self { separator: reading.separator, headings };
        header.find_row_labels(reading.line, reading.rest, ignored.0.contains(""));
        match lines().take(reading.number - 1).find(|(_, line)| header.is_data(line)) {
            Some((number, _)) => Err(format!(
                "line {number}: a row of numbers stands above the names of the columns"
            )),
            None => Ok((header, reading.rest)),
        }
    }

    pub(super) fn has(&self, column: usize) -> bool {
        self.headings.contains(&Heading::Known(column))
    }

    /// Whether the first cell of a row may be any text.
    pub(super) fn starts_with_label(&self) -> bool {
        !matches!(self.headings[0], Heading::Known(first) if ![column::ID, column::NAME].contains(&first))
    }

    /// The columns up to the last that has a name.
    pub(super) fn width(&self) -> usize {
        self.headings
            .iter()
            .rposition(|&heading| heading != Heading::Blank)
            .map_or(0, |last| last + 1)
    }

    /// Whether there is a cell for each column, and any others are empty.
    pub(super) fn fits(&self, cells: &[&str]) -> bool {
        cells.len() >= self.width()
            && cells.iter().skip(self.headings.len()).all(|cell| cell.is_empty())
    }

    /// Whether `text` starts with cells that fit, with a number for some coordinate.
    pub(super) fn could_be_a_row(&self, text: &str) -> bool {
        let mut cells = Vec::new();
        record::split(text, self.separator, &mut cells).is_ok()
            && self.fits(&cells)
            && self.coordinates(&cells).any(is_number)
    }

    /// Those of `cells` that are in the columns x, y and z.
    pub(super) fn coordinates<'a>(&self, cells: &[&'a str]) -> impl Iterator<Item = &'a str> {
        let axes = [0, 1, 2].map(|axis| Heading::Known(column::POSITION + axis));
        let named = self.headings.iter().zip(cells);
        named.filter(move |(heading, _)| axes.contains(heading)).map(|(_, &cell)| cell)
    }

    /// Whether a `line` above the header looks like data. A title may well hold one number.
    fn is_data(&self, line: &str) -> bool {
        let mut cells = Vec::new();
        let is_split = record::split(line, self.separator, &mut cells).is_ok();
        let is_point = cells.len() >= 3 && cells.iter().copied().all(is_number);
        let is_row = self.fits(&cells)
            && self.coordinates(&cells).filter(|cell| is_number(cell)).count() > 1;
        is_split && (is_point || is_row)
    }
}

impl<'a> Reading<'a> {
    /// `text` starts with `line`.
    fn new(number: usize, line: &'a str, text: &'a str, separator: u8) -> Result<Self, Flaw> {
        let (mut cells, mut labels) = (Vec::new(), Vec::<(&str, &str)>::new());
        let rest = record::split(text.trim_start_matches(COMMENTS), separator, &mut cells)?;
        for (name, unit) in cells.into_iter().map(name_and_unit) {
            match labels.last_mut() {
                Some(last) if separator == BLANKS && name.is_empty() => last.1 = unit,
                _ => labels.push((name, unit)),
            }
        }
        Ok(Self { number, line, rest, separator, labels })
    }

    fn missing(&self) -> impl Iterator<Item = &str> {
        ["x", "y", "z"]
            .into_iter()
            .filter(|axis| !self.labels.iter().any(|label| label.0.eq_ignore_ascii_case(axis)))
    }

    fn headings(&self, ignored: &Ignored) -> Result<Vec<Heading>, String> {
        if let Some(axis) = self.missing().next() {
            return Err(format!("there is no column {axis}"));
        }
        let mut headings = Vec::new();
        for &(name, unit) in &self.labels {
            let heading = heading(name, ignored).ok_or_else(|| {
                let reason = unknown("column", name, COLUMNS.map(|column| column.0));
                format!("{reason}\nTo pass over it, add ignore = [{}]", quote(name))
            })?;
            if let Heading::Known(column) = heading {
                if headings.contains(&heading) {
                    return Err(format!("two columns are called {}", quote(name)));
                }
                let (unit, wanted) =
                    (unit.trim_matches(['(', ')', '[', ']', ' ', '-']), COLUMNS[column].1);
                if !unit.is_empty() && !unit.eq_ignore_ascii_case(wanted) {
                    return Err(format!(
                        "column {name} is in {}, but units are SI: take the unit out of its name, and give a scale for lengths",
                        quote(unit)
                    ));
                }
            }
            headings.push(heading);
        }
        match (column::POSITION..column::VELOCITY)
            .find(|&axis| !headings.contains(&Heading::Known(axis)))
        {
            Some(axis) => {
                Err(format!("column {} is needed, so it cannot be in ignore", COLUMNS[axis].0))
            }
            None => Ok(headings),
        }
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    cell.replace(',', ".").parse::<f64>().is_ok()
}

fn name_and_unit(cell: &str) -> (&str, &str) {
    let (name, unit) = cell.split_at(cell.find(['(', '[']).unwrap_or(cell.len()));
    (name.trim(), unit)
}

fn heading(name: &str, ignored: &Ignored) -> Option<Heading> {
    match COLUMNS.iter().position(|column| name.eq_ignore_ascii_case(column.0)) {
        _ if ignored.0.contains(&name.to_ascii_lowercase()) => Some(Heading::Ignored),
        _ if name.is_empty() => Some(Heading::Blank),
        column => column.map(Heading::Known),
    }
}
