//! Keeps the centre of each dynamic body on its own side of every triangle.
//!
//! A triangle pushes a body towards the side that its centre is on. So once the centre is through,
//! contact finishes the job. Impacts and the solver nearly always prevent that, but a body may be
//! crushed, or run out of impacts. The guard rests on neither. In each substep it follows the centre
//! along the free path, and from there to where the solver pushed it, and puts back any that crossed.

mod clearance;
mod crossing;
mod suspect;
mod tracks;

use phys_collide::Ball;
use phys_lanes::{LANES, Simd, dispatch};
use phys_tasks::prelude::*;
use tracing::info_span;

use self::{
    clearance::MeshPoses,
    suspect::Suspect,
    tracks::{Points, Tracks},
};
use crate::{
    bodies::{BLOCK, Block, Bodies, Kind, OCTETS, Quantity::Position, Rows, get, put},
    colliders::Colliders,
    solver_body::SolverBody,
};

/// It does nothing in a scene with no mesh. No result depends on what it keeps between collision steps.
#[derive(Debug, Default)]
pub(crate) struct MeshGuard {
    meshes: MeshPoses,
    blocks: Vec<BlockTracks>,
}

#[derive(Debug, Default)]
struct BlockTracks {
    octets: [Tracks; OCTETS],
    /// Whether any shape's centre is not its centre of mass.
    is_off_centre: bool,
}

/// A block, and what is kept beside it.
type Part<'a> = (&'a mut Block, &'a mut BlockTracks, &'a mut [SolverBody], &'a [Ball]);

impl MeshGuard {
    /// Notes where the bodies start a collision step.
    pub(crate) fn begin(&mut self, store: &Bodies, colliders: &Colliders) {
        if !self.meshes.take_stock(colliders) {
            self.blocks.clear();
        }
        if self.meshes.is_empty() {
            return;
        }
        let _span = info_span!("mesh guard").entered();
        self.blocks.resize_with(store.len.div_ceil(BLOCK), BlockTracks::default);
        (&store.blocks, &mut self.blocks).into_par_iter().for_each(|(block, own)| {
            own.is_off_centre = block.any.is(Kind::SOLID)
                && block
                    .places()
                    .map(|place| block.solid(place))
                    .any(|solid| solid.centre() != solid.shape.inner_point());
            let (used, spare) = own.octets.split_at_mut(block.len.div_ceil(LANES));
            // These will not follow the meshes.
            spare.fill(Tracks::default());
            dispatch!(phys_lanes::level(), simd => {
                for (octet, tracks) in used.iter_mut().enumerate() {
                    tracks.begin(centres(simd, block, octet, own.is_off_centre));
                }
            });
        });
    }

    /// Follows the impacts of a substep of `h`, so that contacts are found from the right side.
    /// `last_impact` gives the time of a slot's last one, or zero.
    pub(crate) fn check_paths(
        &mut self,
        store: &mut Bodies,
        solver_bodies: &mut [SolverBody],
        colliders: &Colliders,
        h: f64,
        last_impact: &(dyn Fn(u32) -> f64 + Sync),
    ) {
        if self.meshes.is_empty() {
            return;
        }
        let _span = info_span!("mesh guard").entered();
        let (drift, gravity) = (self.meshes.follow(colliders, h), store.gravity);
        let each = self.parts(store, solver_bodies).map(|(number, (block, own, bodies, bounds))| {
            let (used, mut furthest) = (&mut own.octets[..block.len.div_ceil(LANES)], 0.0_f32);
            dispatch!(phys_lanes::level(), simd => {
                for (octet, tracks) in used.iter_mut().enumerate() {
                    let ends = centres(simd, block, octet, own.is_off_centre);
                    let suspects = tracks.test_paths(simd, &block.octets[octet], ends, drift);
                    let mut ends = ends.doubles();
                    for place in places(octet, suspects) {
                        let (solver_body, end) = (&mut bodies[place], get(&ends, place));
                        let time = last_impact((number * BLOCK + place) as u32);
                        let mut suspect = Suspect { block, place, solver_body, tracks, colliders, gravity };
                        if let Some(shift) = suspect.check_path(end, h, time, drift) {
                            put(&mut ends, place, end + shift);
                            let body = block.supported(place, gravity, h);
                            furthest = furthest.max(block.follow_delta(place, &body, bounds[place].centre, 0.0));
                        }
                    }
                    tracks.ends = ends;
                }
            });
            furthest
        });
        let furthest = each.reduce(|| 0.0, f32::max);
        store.furthest = store.furthest.max(furthest);
    }

    /// Follows the solve of a substep.
    pub(crate) fn check_pushes(
        &mut self,
        store: &mut Bodies,
        solver_bodies: &mut [SolverBody],
        colliders: &Colliders,
    ) {
        if self.meshes.is_empty() {
            return;
        }
        let _span = info_span!("mesh guard").entered();
        let gravity = store.gravity;
        self.parts(store, solver_bodies).for_each(|(_, (block, own, bodies, bounds))| {
            let columns = bodies.as_chunks_mut().0.iter_mut().zip(bounds.as_chunks().0);
            dispatch!(phys_lanes::level(), simd => {
                for (octet, (tracks, (bodies, bounds))) in own.octets.iter_mut().zip(columns).enumerate() {
                    let suspects = tracks.test_pushes(simd, &block.octets[octet], bodies, bounds);
                    for place in places(octet, suspects) {
                        let solver_body = &mut bodies[place % LANES];
                        Suspect { block, place, solver_body, tracks, colliders, gravity }.check_push();
                    }
                }
            });
        });
    }

    fn parts<'a>(
        &'a mut self,
        store: &'a mut Bodies,
        solver_bodies: &'a mut [SolverBody],
    ) -> impl ParallelIterator<Item = (usize, Part<'a>)> {
        let bounds = store.swept_bounds.par_chunks(BLOCK);
        let columns =
            (&mut store.blocks, &mut self.blocks, solver_bodies.par_chunks_mut(BLOCK), bounds);
        columns.into_par_iter().enumerate()
    }
}

/// The places of the lanes of an `octet` that have a bit.
#[inline(always)]
fn places(octet: usize, mut bits: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = bits.trailing_zeros() as usize;
        bits &= bits.wrapping_sub(1);
        (lane < LANES).then_some(octet * LANES + lane)
    })
}

/// The centres of an octet's shapes, which decide the side of a triangle that each is on. That of a compound
/// is its thickest part's, since a triangle may pass through the hole of a ring.
#[inline(always)]
fn centres<S: Simd>(simd: S, block: &Block, octet: usize, is_off_centre: bool) -> Points<S> {
    if is_off_centre {
        return tracks::load(simd, &shape_centres(block, octet));
    }
    block.octets[octet].load(simd, Position)
}

#[inline(never)]
fn shape_centres(block: &Block, octet: usize) -> Rows {
    let mut centres = Rows::default();
    for place in places(octet, u8::MAX) {
        let mut centre = block.octets[octet].get(Position, place);
        if block.kinds[place].is(Kind::SOLID) {
            let solid = block.solid(place);
            centre += solid.orientation * (solid.shape.inner_point() - solid.centre());
        }
        put(&mut centres, place, centre);
    }
    centres
}
