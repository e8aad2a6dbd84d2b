//! Measures how well convex pieces fit a mesh.

use glam::DVec3;
use phys_core::{InvalidValue, check};
use phys_tasks::prelude::*;

use super::deviation::{self, Effort};
use crate::shape::{
    compound::field::{self, Field},
    hull::Hull,
    outline::Outline,
};

/// How well the convex pieces of a closed mesh fit it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fit {
    /// The furthest that the pieces were found to stand out from the mesh, or to fall short of it,
    /// in metres.
    pub deviation: f64,
    /// The sum of the pieces' volumes over that of the mesh, less one.
    pub excess_volume: f64,
}

impl Fit {
    /// `probes` are points that may lie in a piece and in a cavity.
    pub(super) fn measure(
        pieces: &[Hull],
        probes: &[DVec3],
        mesh: &Outline,
        field: &Field,
        volume: f64,
    ) -> Self {
        let proud =
            |hull: &Hull| deviation::of(hull, probes, field, Effort::FINE, f64::INFINITY).distance;
        let proud: Vec<_> = pieces.par_iter().map(proud).collect();
        Self {
            deviation: with_shortfall(proud.into_iter().fold(0.0, f64::max), pieces, mesh),
            excess_volume: pieces.iter().map(Hull::volume).sum::<f64>() / volume - 1.0,
        }
    }

    pub(in crate::shape::compound) fn check(&self) -> Result<(), InvalidValue> {
        check::non_negative("the deviation of a solid's pieces", self.deviation)?;
        check::within(
            "the excess volume of a solid's pieces",
            self.excess_volume,
            -1.0..=f64::MAX,
        )?;
        Ok(())
    }
}

/// `worst`, or the greatest distance from a vertex or the centre of a triangle to the pieces.
fn with_shortfall(mut worst: f64, pieces: &[Hull], mesh: &Outline) -> f64 {
    let centres = field::corners(mesh).map(|[a, b, c]| a + ((b - a) + (c - a)) / 3.0);
    // The piece that held the last point is likely to hold the next.
    let mut last = 0;
    for point in mesh.vertices.iter().copied().chain(centres) {
        let mut least = f64::INFINITY;
        for index in (last..pieces.len()).chain(0..last) {
            let bounds = pieces[index].bounds();
            if bounds.centre.distance(point) - bounds.radius >= least {
                continue;
            }
            let distance = pieces[index].proximity(point).distance;
            if distance < least {
                (least, last) = (distance, index);
            }
            if least <= worst {
                break;
            }
        }
        worst = worst.max(least);
    }
    worst
}
