//! The runs of a sweep, and what each has come to.

use std::{collections::BTreeMap, io, path::Path};

use super::{
    job::Job,
    plan::Choice,
    results::{self, Row},
};

/// The runs of one call, in the order of the table.
pub(super) struct Grid<'a> {
    pub(super) out: &'a Path,
    pub(super) paths: Vec<&'a str>,
    pub(super) choices: Vec<Choice>,
    pub(super) folders: Vec<String>,
    /// Those that have ended.
    pub(super) rows: BTreeMap<usize, Row>,
}

impl Grid<'_> {
    pub(super) fn job(&self, index: usize) -> Job {
        let assignments =
            self.paths.iter().map(|&path| format!("{path}={}", self.choices[index][path]));
        Job { assignments: assignments.collect(), folder: self.out.join(&self.folders[index]) }
    }

    /// Writes the table, with `more` rows than its own.
    pub(super) fn write(&self, more: &BTreeMap<usize, Row>) -> io::Result<()> {
        let rows: BTreeMap<_, _> = self.rows.iter().chain(more).collect();
        let line = |(&index, row): (&usize, _)| {
            let values = self.paths.iter().map(|&path| self.choices[index][path].as_str());
            (values.collect(), self.folders[index].as_str(), row)
        };
        results::write(self.out, &self.paths, &rows.into_iter().map(line).collect::<Vec<_>>())
    }

    pub(super) fn failures(&self) -> Vec<[String; 3]> {
        let failure = |(&index, row): (&usize, &Row)| {
            let error = row.error.clone()?;
            Some([self.folders[index].clone(), self.job(index).assignments.join(" "), error])
        };
        self.rows.iter().filter_map(failure).collect()
    }
}
