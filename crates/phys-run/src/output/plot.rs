//! `timing.svg`: the stages of each step, stacked.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use plotters::prelude::*;

use super::tables::TIMING_COLUMNS;
use crate::{
    palette::{BLUE, BLUISH_GREEN, ORANGE, REDDISH_PURPLE, SKY_BLUE, VERMILION, YELLOW},
    profile::{OTHER, STAGES},
};

const SIZE: (u32, u32) = (1000, 480);
const LEGEND_WIDTH: u32 = 190;
const FONT: &str = "sans-serif";

/// A plot has up to so many bars. Longer runs have several steps in each.
const MOST_BARS: usize = 600;

/// For the dearest stages.
const COLOURS: [RGBColor; 7] =
    [BLUE, ORANGE, BLUISH_GREEN, VERMILION, SKY_BLUE, REDDISH_PURPLE, YELLOW];
const REST: RGBColor = RGBColor(170, 170, 170);

/// Some steps in a row.
#[derive(Clone, Copy)]
struct Bar {
    first: f64,
    steps: f64,
    /// In ms: the longest step, and the sums.
    worst: f64,
    total: f64,
    stages: [f64; STAGES.len()],
}

impl Bar {
    fn of_row(row: &str) -> Option<Self> {
        let cells: Vec<f64> =
            row.split(',').map(|cell| cell.parse().ok()).collect::<Option<_>>()?;
        let (&[first, _, ms, ..], stages) =
            cells.split_first_chunk::<{ TIMING_COLUMNS.len() }>()?;
        Some(Self { first, steps: 1.0, worst: ms, total: ms, stages: stages.try_into().ok()? })
    }

    fn join(self, next: Self) -> Self {
        Self {
            first: self.first,
            steps: self.steps + next.steps,
            worst: self.worst.max(next.worst),
            total: self.total + next.total,
            stages: std::array::from_fn(|stage| self.stages[stage] + next.stages[stage]),
        }
    }

    /// Its two ends, at the height of `ms`.
    fn top(&self, ms: f64) -> [(f64, f64); 2] {
        [(self.first - 0.5, ms), (self.first + self.steps - 0.5, ms)]
    }
}

/// The plot of the table at `path`, which has the steps before a resume too.
pub(super) fn of_table(path: &Path) -> io::Result<String> {
    let (mut bars, mut width) = (Vec::<Bar>::new(), 1.0);
    for row in BufReader::new(File::open(path)?).lines() {
        let Some(bar) = Bar::of_row(&row?) else { continue };
        match bars.last_mut().filter(|last| last.steps < width) {
            Some(last) => *last = last.join(bar),
            None => bars.push(bar),
        }
        if bars.len() > MOST_BARS {
            bars =
                bars.chunks(2).filter_map(|pair| pair.iter().copied().reduce(Bar::join)).collect();
            width *= 2.0;
        }
    }
    draw(&bars, width).map_err(io::Error::other)
}

fn draw(bars: &[Bar], width: f64) -> anyhow::Result<String> {
    let sum = |stage: usize| bars.iter().map(|bar| bar.stages[stage]).sum::<f64>();
    let mut dearest: Vec<_> = (0..OTHER).filter(|&stage| sum(stage) > 0.0).collect();
    dearest.sort_by(|&a, &b| sum(b).total_cmp(&sum(a)));
    dearest.truncate(COLOURS.len());
    let ends =
        bars.first().zip(bars.last()).map(|(first, last)| first.top(0.0)[0].0..last.top(0.0)[1].0);
    let highest = bars.iter().map(|bar| bar.worst).fold(1e-3, f64::max);

    let mut svg = String::new();
    let page = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
    page.fill(&WHITE)?;
    let (frame, legend) = page.split_horizontally(SIZE.0 - LEGEND_WIDTH);
    let mut chart = ChartBuilder::on(&frame)
        .margin(20)
        .x_label_area_size(48)
        .y_label_area_size(64)
        .build_cartesian_2d(ends.unwrap_or(0.5..1.5), 0.0..1.03 * highest)?;
    let whole = |step: &f64| if step.fract() == 0.0 { format!("{step}") } else { String::new() };
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).label_style((FONT, 16)).x_desc("step").y_desc("ms in a step");
    mesh.x_label_formatter(&whole).y_label_formatter(&|ms| format!("{}", *ms as f32)).draw()?;

    // Each layer reaches the axis, and the lower ones are drawn over it.
    for (row, count) in (2..).zip((1..=dearest.len() + 1).rev()) {
        let stages = dearest.get(..count);
        let height = |bar: &Bar| {
            stages.map_or(bar.total, |own| own.iter().map(|&stage| bar.stages[stage]).sum())
                / bar.steps
        };
        let base = bars
            .last()
            .map(|last| last.top(0.0)[1])
            .into_iter()
            .chain(bars.first().map(|first| first.top(0.0)[0]));
        let outline: Vec<_> =
            bars.iter().flat_map(|bar| bar.top(height(bar))).chain(base).collect();
        let (name, colour) =
            stages.map_or(("the rest", REST), |own| (STAGES[own[count - 1]].0, COLOURS[count - 1]));
        chart.draw_series([Polygon::new(outline, colour)])?;
        legend.draw(&Rectangle::new([(0, 26 * row - 8), (28, 26 * row + 8)], colour.filled()))?;
        legend.draw(&Text::new(name, (36, 26 * row - 6), (FONT, 17)))?;
    }
    if width > 1.0 {
        chart
            .draw_series(LineSeries::new(bars.iter().flat_map(|bar| bar.top(bar.worst)), BLACK))?;
        legend.draw(&PathElement::new([(0, 26), (28, 26)], BLACK))?;
        legend.draw(&Text::new(format!("worst of {width} steps"), (36, 20), (FONT, 17)))?;
    }
    page.present()?;
    drop((chart, frame, legend, page));
    Ok(svg)
}
