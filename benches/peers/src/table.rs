//! The results, as the Markdown table of the manual.

use std::fmt;

use crate::job::Run;

const HEAD: &str = "\
| Scene | Peer | Speed ratio | Its range | ms a step | Peak MB | Quality of phys | Quality of the peer |
|---|---|---|---|---|---|---|---|";

#[derive(Default)]
pub struct Table {
    rows: Vec<String>,
}

impl Table {
    /// Takes the runs of phys and of the peer, round by round.
    pub fn add(&mut self, label: &str, peer: &str, runs @ [ours, theirs]: &[Vec<Run>; 2]) {
        let ratios = ours.iter().zip(theirs).map(|(ours, theirs)| theirs.step_ms / ours.step_ms);
        let [least, median, most] = spread(ratios);
        let medians =
            |value: fn(&Run) -> f64| runs.each_ref().map(|runs| spread(runs.iter().map(value))[1]);
        let ([our_ms, their_ms], [our_mb, their_mb]) =
            (medians(|run| run.step_ms), medians(Run::peak_megabytes));
        self.rows.push(format!(
            "| {label} | {peer} | **{median:.1}** | {least:.1} to {most:.1} \
             | {our_ms:.1} / {their_ms:.1} | {our_mb:.0} / {their_mb:.0} | {} | {} |",
            ours[0].quality, theirs[0].quality
        ));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        writeln!(formatter, "\n{HEAD}\n{}", self.rows.join("\n"))
    }
}

/// The least, the median and the greatest.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[0], values[last / 2].midpoint(values[values.len() / 2]), values[last]]
}
