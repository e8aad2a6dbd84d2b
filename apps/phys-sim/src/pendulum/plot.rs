//! Line plots as SVG text.

use std::ops::Range;

use anyhow::Result;
use phys_core::Integrator;
use phys_run::palette::{BLUE, BLUISH_GREEN, ORANGE, REDDISH_PURPLE, SKY_BLUE, VERMILION};
use plotters::{
    coord::ranged1d::{AsRangedCoord, ValueFormatter},
    prelude::*,
};

const SIZE: (u32, u32) = (900, 480);
const LEGEND_WIDTH: u32 = 190;
const FONT: &str = "sans-serif";

const COLOURS: [RGBColor; 6] = [VERMILION, ORANGE, BLUISH_GREEN, REDDISH_PURPLE, BLUE, SKY_BLUE];

/// Log axes show nothing smaller: it would be rounding error.
const FLOOR: f64 = 1e-16;
const CEILING: f64 = 1e16;

pub(super) struct Curve {
    name: &'static str,
    style: ShapeStyle,
    dashed: bool,
    points: Vec<(f64, f64)>,
}

impl Curve {
    pub(super) fn method(method: Integrator, points: impl Iterator<Item = (f64, f64)>) -> Self {
        let place = Integrator::ALL.iter().position(|&other| other == method).unwrap_or_default();
        Self {
            style: COLOURS[place % COLOURS.len()].stroke_width(2),
            ..Self::reference(method.name(), false, points)
        }
    }

    pub(super) fn reference(
        name: &'static str,
        dashed: bool,
        points: impl Iterator<Item = (f64, f64)>,
    ) -> Self {
        Self { name, style: BLACK.stroke_width(1), dashed, points: points.collect() }
    }
}

pub(super) struct Plot {
    pub(super) title: String,
    pub(super) axes: [&'static str; 2],
    pub(super) curves: Vec<Curve>,
}

impl Plot {
    /// A curve stops where it first leaves ±`limit`.
    pub(super) fn linear(mut self, limit: f64) -> Result<String> {
        for curve in &mut self.curves {
            curve
                .points
                .truncate(curve.points.iter().take_while(|point| point.1.abs() <= limit).count());
        }
        self.draw(self.extent(|point| point.0), -limit..limit, [plain, plain])
    }

    pub(super) fn log_y(mut self) -> Result<String> {
        let (x, y) = (self.extent(|point| point.0), self.decades());
        self.draw(x, y.log_scale(), [plain, power])
    }

    pub(super) fn log_log(mut self) -> Result<String> {
        let (x, y) = (self.extent(|point| point.0), self.decades());
        self.draw((x.start / 1.6..x.end * 1.6).log_scale(), y.log_scale(), [power, power])
    }

    /// Drops the points that a log axis cannot show, and returns whole decades round the rest.
    fn decades(&mut self) -> Range<f64> {
        self.curves
            .iter_mut()
            .for_each(|curve| curve.points.retain(|point| (FLOOR..CEILING).contains(&point.1)));
        let Range { start, end } = self.extent(|point| point.1);
        10_f64.powf(start.min(1.0).log10().floor())
            ..10_f64.powf(end.max(FLOOR).log10().floor() + 1.0).max(10.0 * start.min(1.0))
    }

    fn extent(&self, coordinate: fn(&(f64, f64)) -> f64) -> Range<f64> {
        let values = self.curves.iter().flat_map(|curve| &curve.points).map(coordinate);
        values.clone().fold(f64::INFINITY, f64::min)..values.fold(f64::NEG_INFINITY, f64::max)
    }

    fn draw<X, Y>(&self, x: X, y: Y, labels: [fn(&f64) -> String; 2]) -> Result<String>
    where
        X: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let mut svg = String::new();
        let page = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        page.fill(&WHITE)?;
        let (frame, legend) = page.split_horizontally(SIZE.0 - LEGEND_WIDTH);
        let mut chart = ChartBuilder::on(&frame)
            .caption(&self.title, (FONT, 22))
            .margin(14)
            .x_label_area_size(48)
            .y_label_area_size(72)
            .build_cartesian_2d(x, y)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).label_style((FONT, 16)).x_desc(self.axes[0]).y_desc(self.axes[1]);
        mesh.x_label_formatter(&labels[0]).y_label_formatter(&labels[1]).draw()?;

        for (row, Curve { name, style, dashed, points }) in (2..).zip(&self.curves) {
            let key = [(0, 26 * row), (28, 26 * row)];
            if *dashed {
                chart.draw_series(DashedLineSeries::new(points.iter().copied(), 5, 4, *style))?;
                legend.draw(&plotters::element::DashedPathElement::new(key, 5, 4, *style))?;
            } else {
                chart.draw_series(LineSeries::new(points.iter().copied(), *style))?;
                legend.draw(&PathElement::new(key, *style))?;
            }
            legend.draw(&Text::new(*name, (36, 26 * row - 6), (FONT, 17)))?;
        }
        page.present()?;
        drop((chart, frame, legend, page));
        Ok(svg)
    }
}

fn plain(value: &f64) -> String {
    format!("{}", *value as f32)
}

fn power(value: &f64) -> String {
    format!("{value:.0e}")
}
