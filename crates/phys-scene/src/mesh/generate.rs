//! Meshes from a few numbers.

use std::f64::consts::TAU;

use phys_core::{InvalidValue, check};
use phys_world::glam::DVec3;

use super::Geometry;

const MAX_TRIANGLES: usize = 10_000_000;

/// A grid of cells, two triangles each, that has been checked but not made.
pub(crate) struct Sheet {
    cells: [u32; 2],
    /// Where the corner of a column and a row is.
    vertex: Box<dyn Fn(u32, u32) -> DVec3>,
}

impl Sheet {
    /// Turns a `profile` of `[radius, y]` points about the y axis: a funnel, a bowl or a pipe.
    pub(crate) fn revolve(profile: Vec<[f64; 2]>, segments: u32) -> Result<Self, InvalidValue> {
        if profile.len() < 2 {
            return Err(InvalidValue::new(
                "profile",
                "two or more points, each [radius, y]",
                profile,
            ));
        }
        if segments < 3 {
            return Err(InvalidValue::new("segments", "3 or more", segments));
        }
        Self::new([f64::from(segments), (profile.len() - 1) as f64], move |around, along| {
            let (sine, cosine) =
                libm::sincos(TAU * f64::from(around % segments) / f64::from(segments));
            let [radius, y] = profile[along as usize];
            DVec3::new(radius * cosine, y, radius * sine)
        })
    }

    /// The hills `y = amplitude sin(kx) cos(kz)`, from the origin to `size` along x and z.
    pub(crate) fn waves(
        size: [f64; 2],
        cell: f64,
        amplitude: f64,
        wavelength: f64,
    ) -> Result<Self, InvalidValue> {
        let (cell, wavenumber) =
            (check::positive("cell", cell)?, TAU / check::positive("wavelength", wavelength)?);
        check::non_negative("amplitude", amplitude)?;
        let cells = [check::positive("size", size[0])?, check::positive("size", size[1])?]
            .map(|length| (length / cell).round().max(1.0));
        Self::new(cells, move |column, row| {
            let (x, z) =
                (size[0] * f64::from(column) / cells[0], size[1] * f64::from(row) / cells[1]);
            DVec3::new(x, amplitude * libm::sin(wavenumber * x) * libm::cos(wavenumber * z), z)
        })
    }

    fn new(
        cells: [f64; 2],
        vertex: impl Fn(u32, u32) -> DVec3 + 'static,
    ) -> Result<Self, InvalidValue> {
        let count = 2.0 * cells[0] * cells[1];
        if count > MAX_TRIANGLES as f64 {
            return Err(InvalidValue::new(
                "the number of triangles",
                format!("at most the limit of {MAX_TRIANGLES}"),
                count,
            ));
        }
        Ok(Self { cells: cells.map(|cells| cells as u32), vertex: Box::new(vertex) })
    }

    pub(crate) fn triangle_count(&self) -> usize {
        2 * (self.cells[0] * self.cells[1]) as usize
    }

    pub(crate) fn geometry(&self) -> Geometry {
        let [columns, rows] = self.cells;
        let grid = |columns: u32, rows: u32| {
            (0..rows).flat_map(move |row| (0..columns).map(move |column| (column, row)))
        };
        let quad = |(column, row): (u32, u32)| {
            let (near, far) = (row * (columns + 1) + column, (row + 1) * (columns + 1) + column);
            [[near, far, near + 1], [near + 1, far, far + 1]]
        };
        let corners = grid(columns + 1, rows + 1);
        Geometry {
            vertices: corners.map(|(column, row)| (self.vertex)(column, row)).collect(),
            triangles: grid(columns, rows).flat_map(quad).collect(),
        }
    }
}
