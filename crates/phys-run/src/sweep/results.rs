//! `results.csv`: a row for each run of a sweep.

use std::{
    collections::HashMap,
    io::{self, Write},
    path::Path,
};

use phys_disk::Care;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const RESULTS: &str = "results.csv";

/// The keys of a summary that are text, and still worth a column. They come last.
const WORDS: [&str; 3] = ["substeps_set_by", "stop_reason", "state_hash"];

/// These are for a close look at one run, and would be most of the columns.
const LEFT_OUT: [&str; 8] = [
    "format",
    "substeps_asked",
    "memory_mb",
    "worst_stage_ms",
    "stage_counts",
    "narrow_phase_ms",
    "serial_share",
    "stage_speedup",
];

/// What one run has come to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Row {
    /// The name of a column, and its text.
    cells: Vec<(String, String)>,
    /// The whole message, if the run failed.
    pub(super) error: Option<String>,
}

impl Row {
    pub(super) fn of(summary: Option<&Value>, error: Option<String>) -> Self {
        let mut row = Self { cells: Vec::new(), error };
        for (key, value) in summary.and_then(Value::as_object).into_iter().flatten() {
            match value.as_str() {
                Some(word) if WORDS.contains(&key.as_str()) => {
                    row.cells.push((key.clone(), word.to_owned()))
                }
                _ if LEFT_OUT.contains(&key.as_str()) => {}
                _ => row.add_numbers(key.clone(), value),
            }
        }
        row
    }

    fn add_numbers(&mut self, name: String, value: &Value) {
        match value {
            Value::Number(number) => self.cells.push((name, number.to_string())),
            Value::Object(fields) => {
                fields.iter().for_each(|(key, own)| self.add_numbers(format!("{name}.{key}"), own))
            }
            Value::Array(vector) if vector.len() == 3 => {
                ["x", "y", "z"]
                    .iter()
                    .zip(vector)
                    .for_each(|(axis, own)| self.add_numbers(format!("{name}.{axis}"), own));
            }
            _ => {}
        }
    }
}

/// One line of the table: the value of each path, the run's folder, and its row.
pub(super) type Line<'a> = (Vec<&'a str>, &'a str, &'a Row);

/// Replaces the table in `out`.
pub(super) fn write(out: &Path, paths: &[&str], lines: &[Line]) -> io::Result<()> {
    let (mut columns, mut places) = (Vec::new(), HashMap::new());
    let numbers = lines.iter().flat_map(|line| &line.2.cells).map(|cell| cell.0.as_str());
    for name in numbers.filter(|name| !WORDS.contains(name) && !paths.contains(name)).chain(WORDS) {
        places.entry(name).or_insert_with(|| {
            columns.push(name);
            columns.len() - 1
        });
    }
    phys_disk::replace(&out.join(RESULTS), Care::Durable, |file| {
        write_cells(file, [paths, &columns, &["error", "folder"]].concat())?;
        lines.iter().try_for_each(|(values, folder, Row { cells, error })| {
            let mut own = vec![""; columns.len()];
            for (name, text) in cells {
                places.get(name.as_str()).into_iter().for_each(|&place| own[place] = text);
            }
            // The rest of a message quotes the scene.
            let error = error.as_deref().and_then(|error| error.lines().next()).unwrap_or_default();
            write_cells(file, [values, &own[..], &[error, folder]].concat())
        })
    })
}

fn write_cells(file: &mut impl Write, cells: Vec<&str>) -> io::Result<()> {
    for (place, cell) in cells.into_iter().enumerate() {
        phys_disk::text(file, if place == 0 { "" } else { "," }, cell)?;
    }
    writeln!(file)
}
