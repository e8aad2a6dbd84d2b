//! Starts a collision step: a swept bound and a solver body for each body.

use glam::Vec3;
use phys_collide::Ball;
use phys_core::tolerance;
use phys_lanes::{LANES, Quad, Real, Simd, dispatch, f64x8, prelude::*};
use phys_tasks::prelude::*;

use crate::{
    bodies::{
        BLOCK, Block, Bodies, Kind,
        Quantity::{Position, Velocity},
        Resting, column,
    },
    forces::Field,
    motion::{FreeMotion, load_accelerations},
    solver_body::{Role, SolverBody},
    timing::CollisionStep,
};

/// Room in every swept bound for pushes that a body's speed does not foretell, over its radius.
pub(crate) const MARGIN: f64 = 0.02;

/// The most room in a swept bound, over the radius. Faster bodies leave theirs and are searched
/// for one by one, so that they do not coarsen the grid for the rest.
const MAX_ROOM: f64 = 0.25;

/// A body is calm while its swept bound has less room than this, over its radius.
const CALM_ROOM: f64 = 0.06;

/// Returns how many bodies are not calm.
pub(crate) fn begin(
    store: &mut Bodies,
    solver_bodies: &mut Vec<SolverBody>,
    motion: &FreeMotion,
    field: &Field,
    interval: CollisionStep,
) -> usize {
    let padded = store.len.next_multiple_of(LANES);
    solver_bodies.resize(padded, SolverBody::default());
    store.swept_bounds.resize(padded, Ball::default());
    let blocks = (
        &mut store.blocks,
        solver_bodies.par_chunks_mut(BLOCK),
        store.swept_bounds.par_chunks_mut(BLOCK),
    );
    let each = blocks.into_par_iter().enumerate().with_max_len(4).map(|(number, (block, solver_bodies, bounds))| {
        if interval.is_first() {
            motion.start_block(number, block, field);
        }
        block.survey();
        let restless = dispatch!(phys_lanes::level(), simd => bound(simd, block, solver_bodies, bounds, field, interval));
        start_deltas(block, solver_bodies, bounds);
        (restless, block.any.is(Kind::SOLID))
    });
    let (restless, has_solids) = each.reduce(|| (0, false), |a, b| (a.0 + b.0, a.1 | b.1));
    store.has_solids = has_solids;
    store.furthest = 0.0;
    restless
}

#[inline(always)]
fn bound<S: Simd>(
    simd: S,
    block: &mut Block,
    solver_bodies: &mut [SolverBody],
    bounds: &mut [Ball],
    field: &Field,
    interval: CollisionStep,
) -> usize {
    let (duration, mut restless) = (interval.duration(), 0);
    let rows =
        solver_bodies.as_chunks_mut::<LANES>().0.iter_mut().zip(bounds.as_chunks_mut::<LANES>().0);
    for (number, (octet, (solver_bodies, bounds))) in block.octets.iter().zip(rows).enumerate() {
        let column = block.accelerations.as_ref().map(|column| &column[number]);
        let [x, y, z] = load_accelerations(simd, octet, column, field.gravity).0;
        let velocity = octet.load(simd, Velocity);
        let speed = velocity.dot(velocity).root();
        let radius = f64x8::simd_from(simd, octet.radius);
        let travel = (speed + (x.abs() + y.abs() + z.abs()) * (0.5 * duration)) * duration;
        let most = radius * MAX_ROOM;
        let wanted = travel + radius * MARGIN;
        let room = wanted.if_below(most, wanted, most);
        restless += room.simd_ge(radius * CALM_ROOM).to_bitmask().count_ones() as usize;

        // Two such bodies close gently.
        let is_slow = (speed * interval.h).simd_lt(radius * (0.5 * tolerance::GENTLE)).to_bitmask();
        let reach: [f64; LANES] = (radius + room).into();
        let radius: [f32; LANES] = phys_lanes::narrow(radius).into();
        let inverse_mass: [f32; LANES] =
            phys_lanes::narrow(f64x8::splat(simd, 1.0) / f64x8::simd_from(simd, octet.mass)).into();
        for lane in 0..LANES {
            let resting = block.resting[number * LANES + lane];
            let is_settled = (resting == Resting::Piled) & (is_slow >> lane & 1 != 0);
            bounds[lane] = Ball::new(octet.get(Position, lane), reach[lane]);
            solver_bodies[lane] = SolverBody {
                linear: Quad::new(Vec3::ZERO, inverse_mass[lane]),
                place: Quad::new(Vec3::ZERO, radius[lane]),
                resting,
                role: Role::default().with(Role::SETTLED, is_settled),
                ..SolverBody::default()
            };
        }
    }
    restless
}

fn start_deltas(block: &mut Block, solver_bodies: &mut [SolverBody], bounds: &[Ball]) {
    if !block.any.is(Kind::SOLID) {
        block.deltas = None;
        return;
    }
    for place in 0..block.len {
        let delta = block.delta(place, bounds[place].centre);
        solver_bodies[place].role = solver_bodies[place].role.with(Role::TURNS, delta.is_solid);
        column(&mut block.deltas)[place] = delta;
    }
}
