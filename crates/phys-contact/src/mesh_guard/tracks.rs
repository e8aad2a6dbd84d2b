//! Where eight bodies were last seen, and the quick test that clears nearly all of them.

use glam::{DVec3, Vec3};
use phys_collide::Ball;
use phys_lanes::{LANES, Simd, Vector, f64x8, gather, gather_doubles, prelude::*};

use crate::{
    bodies::{Octet, Quantity::Position, Rows, get, put},
    solver_body::SolverBody,
};

pub(super) type Points<S> = Vector<f64x8<S>>;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tracks {
    /// Where the free path of each shape's centre ended.
    pub(super) ends: Rows,
    /// From there to where the solver put it. That holds only if it turns out to be constrained.
    pushes: Rows<f32>,
    /// The [clearance](super::clearance) of each. It is a fact about space, so it holds for whichever
    /// body has the slot.
    centres: Rows,
    radii: [f64; LANES],
}

/// A bit for each dynamic body.
#[inline(always)]
fn dynamic<S: Simd>(simd: S, octet: &Octet) -> u8 {
    f64x8::simd_from(simd, octet.mass).simd_lt(f64x8::splat(simd, f64::INFINITY)).to_bitmask() as u8
}

impl Tracks {
    #[inline(always)]
    pub(super) fn begin<S: Simd>(&mut self, starts: Points<S>) {
        self.ends = starts.doubles();
        self.pushes = Rows::default();
    }

    /// Shrinks the clearances by `drift`. Returns a bit for each dynamic body that may have left its
    /// own on the way to `ends`.
    #[inline(always)]
    pub(super) fn test_paths<S: Simd>(
        &mut self,
        simd: S,
        octet: &Octet,
        ends: Points<S>,
        drift: f64,
    ) -> u8 {
        if drift > 0.0 {
            self.radii = self.radii.map(|radius| (radius - drift).max(0.0));
        }
        dynamic(simd, octet) & !(self.holds_pushes(simd) & self.holds(simd, ends))
    }

    /// Notes where the solver has put `bodies`. Returns a bit for each that may have left its clearance.
    #[inline(always)]
    pub(super) fn test_pushes<S: Simd>(
        &mut self,
        simd: S,
        octet: &Octet,
        bodies: &[SolverBody; LANES],
        bounds: &[Ball; LANES],
    ) -> u8 {
        let (places, _) = gather(
            simd,
            #[inline(always)]
            |lane| bodies[lane].place,
        );
        let (origins, _) = gather_doubles(
            simd,
            #[inline(always)]
            |lane| bounds[lane].centre.extend(bounds[lane].radius).to_array(),
        );
        self.pushes = (origins + places.widen() - octet.load(simd, Position)).narrow().rows();
        dynamic(simd, octet) & !self.holds_pushes(simd)
    }

    #[inline(always)]
    fn holds_pushes<S: Simd>(&self, simd: S) -> u8 {
        let ends = load(simd, &self.ends);
        self.holds(simd, ends) & self.holds(simd, ends + Vector::load(simd, &self.pushes).widen())
    }

    #[inline(always)]
    fn holds<S: Simd>(&self, simd: S, points: Points<S>) -> u8 {
        let (offsets, radii) =
            (points - load(simd, &self.centres), f64x8::simd_from(simd, self.radii));
        offsets.dot(offsets).simd_lt(radii * radii).to_bitmask() as u8
    }

    pub(super) fn push(&self, lane: usize) -> Vec3 {
        Vec3::from(self.pushes.map(|row| row[lane]))
    }

    pub(super) fn set_push(&mut self, lane: usize, push: Vec3) {
        put(&mut self.pushes, lane, push);
    }

    pub(super) fn end(&self, lane: usize) -> DVec3 {
        get(&self.ends, lane)
    }

    pub(super) fn set_clearance(&mut self, lane: usize, clearance: Ball) {
        put(&mut self.centres, lane, clearance.centre);
        self.radii[lane] = clearance.radius;
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, [x, y, z]: &Rows) -> Points<S> {
    Vector([f64x8::simd_from(simd, *x), f64x8::simd_from(simd, *y), f64x8::simd_from(simd, *z)])
}
