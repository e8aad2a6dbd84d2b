//! Where a body's centre has been in a step, as far as its two ends tell.

use glam::DVec3;
use phys_collide::Periodic;

use crate::sync::Row;

/// A path round and round a cell is cut into at most so many pieces.
const MOST_PIECES: f64 = 1024.0;

/// Its start, a corner and its end, not wrapped into the cell.
pub(crate) struct Path([DVec3; 3]);

impl Path {
    /// After free flight or one bounce, the tangents at the ends meet, and that is the corner.
    /// Any other path counts as straight.
    pub(crate) fn of(
        start: &Row,
        (end, velocity): (DVec3, DVec3),
        dt: f64,
        periodic: &Periodic,
    ) -> Self {
        let centre = start.centre();
        let end = periodic.beside(end, centre + 0.5 * (start.velocity + velocity) * dt);
        let (lead, change) = (end - centre - velocity * dt, start.velocity - velocity);
        let time = lead.dot(change) / change.length_squared();
        let do_meet =
            (0.0..=dt).contains(&time) && lead.distance(change * time) <= 0.5 * start.thickness();
        Self([centre, if do_meet { centre + start.velocity * time } else { end }, end])
    }

    /// Whether `test` holds for the ends of any straight piece, as it lies in the cell.
    pub(crate) fn any_piece(
        &self,
        periodic: &Periodic,
        test: impl Fn(DVec3, DVec3) -> bool,
    ) -> bool {
        self.0.array_windows().any(|&[start, end]| {
            if !periodic.repeats() {
                return test(start, end);
            }
            let count =
                (2.0 * start.distance(end) / periodic.shortest()).ceil().clamp(1.0, MOST_PIECES);
            let stride = (end - start) / count;
            (0..count as u32).map(|piece| start + stride * f64::from(piece)).any(|start| {
                // Across a face of the cell, a piece has a part by each.
                let (start, end) = (periodic.wrap(start), periodic.wrap(start + stride));
                test(start, start + stride) || test(end - stride, end)
            })
        })
    }
}
