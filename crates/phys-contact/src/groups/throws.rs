//! Finds the bodies that contact has thrown too far in one substep.
//!
//! Contacts are found along free paths. A heavy blow can squeeze a light body far off its own, into
//! things that the solver has not seen. The step is then taken again, with shorter substeps there.

use glam::Vec3A;
use phys_tasks::prelude::*;

use super::typical::FEW;
use crate::{
    bodies::{BLOCK, Block, Bodies},
    solver_body::SolverBody,
};

/// How often one step may be taken again.
pub(super) const REPEATS: u32 = 2;

/// A body is thrown if it strays this share of its thickness in a substep, among few bodies and in a crowd.
const STRAY: f32 = 0.15;
const STRAY_IN_A_CROWD: f32 = 0.5;

/// Its new substep should keep it within half of that, but is at most eight times as short. A body that
/// meets its neighbours in time is seldom thrown as hard.
const MARGIN: f32 = 2.0;
const MOST_SHORTENING: f32 = 8.0;

/// The handle of a body, and the longest substep that it should take.
pub(crate) type Throw = (u32, f64);

/// Adds those of a substep of `h` that has just been solved.
pub(crate) fn find_throws(
    store: &Bodies,
    solver_bodies: &[SolverBody],
    h: f64,
    throws: &mut Vec<Throw>,
) {
    let share = if store.count() > FEW { STRAY_IN_A_CROWD } else { STRAY };
    let blocks = store.blocks.par_iter().zip(solver_bodies.par_chunks(BLOCK)).with_min_len(8);
    throws.par_extend(blocks.flat_map_iter(|(block, bodies)| {
        // No body strays faster than it moves, which spares reading the free paths of most.
        let least = (f64::from(share) * block.thinnest / h).powi(2) as f32;
        let is_quick = move |&place: &usize| {
            let SolverBody { linear, angular, .. } = bodies[place];
            2.0 * (linear.wide().length_squared() + angular.wide().length_squared()) > least
        };
        block.places().filter(is_quick).filter_map(move |place| {
            let limit = share * block.thickness(place) as f32;
            let excess = stray(block, place, &bodies[place]) * h as f32 / limit;
            let shortening = f64::from((MARGIN * excess).min(MOST_SHORTENING));
            (excess > 1.0).then(|| (block.tags[place].handle, h / shortening))
        })
    }));
}

/// The speed at which a point of a body leaves its free path. To be held back on it is no matter.
fn stray(block: &Block, place: usize, body: &SolverBody) -> f32 {
    let off = |solved: Vec3A, free: Vec3A| {
        let along = solved.dot(free) / free.length_squared().max(f32::MIN_POSITIVE);
        solved.distance(free * along.clamp(0.0, 1.0))
    };
    let [velocity, rim] = block.free_motion(place);
    let turning = if body.turns() { off(body.angular.wide(), rim) } else { 0.0 };
    off(body.linear.wide(), velocity) + turning
}
