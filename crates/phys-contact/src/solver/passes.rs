//! What one cell does in a substep.

use glam::Vec3A;
use phys_lanes::{Quad, Real, dispatch, f32x8, prelude::*};

use super::{
    cell::{Cell, Scratch},
    census::Census,
    convergence::Convergence,
    direct::Source,
    leap::Leap,
    pair_spans::PairSpans,
    surroundings::Surroundings,
};
use crate::{
    bodies::{Bodies, Kind},
    body::SPIN_RESPONSE,
    schedule::Access,
    solver_body::SolverBody,
};

impl Cell {
    /// Finds the manifolds that have gone stale, and joins the bodies of every contact.
    pub(super) fn link(&mut self, at: &Surroundings, all: &Convergence, scratch: &mut Scratch) {
        let Self { window, spheres, walls, manifolds, .. } = self;
        if let Some(manifolds) = manifolds {
            manifolds.refresh(at, at.time + at.h(), None, &mut PairSpans::default());
            window.include(manifolds.waiting().flatten(), &mut scratch.room.slots);
        }
        if all.link_at_once(at.store, window.all_slots(at.store)) {
            return;
        }
        let manifolds = manifolds.iter().flat_map(|manifolds| manifolds.pairs(window));
        let walls = walls.slots().map(|slot| [slot; 2]);
        spheres
            .pairs()
            .iter()
            .copied()
            .chain(manifolds)
            .chain(walls)
            .for_each(|pair| all.link(at.store, pair));
    }

    /// Measures its contacts, and if it is a block its bodies.
    pub(super) fn prepare(
        &mut self,
        access: &mut Access,
        at: &Surroundings,
        all: &Convergence,
        scratch: &mut Scratch,
    ) {
        let Self { window, spheres, walls, manifolds, tally, previous, .. } = self;
        spheres.prefetch();
        tally.begin(window.all_slots(at.store).map(|slot| all.root(slot)), &mut scratch.roots);
        if tally.parts.is_empty() {
            return;
        }
        let h = at.h() as f32;
        window.open(access, &mut scratch.copies, |bodies| {
            walls.refresh(bodies, at, &mut scratch.walls);
            if let Some(manifolds) = manifolds {
                manifolds.start(
                    bodies,
                    window,
                    at,
                    None,
                    &mut scratch.room,
                    &mut PairSpans::default(),
                );
                manifolds.prepare(bodies, at.time as f32, h, tally);
            }
            spheres.prepare(bodies, h, tally);
            walls.prepare(bodies, h, tally);
            let Some(first) = window.first() else { return };
            let block = at.store.locate(first).0;
            previous.resize(bodies.len(), Default::default());
            for (place, (body, previous)) in bodies.iter().zip(previous).enumerate() {
                if let Some(part) = tally.part_of(place) {
                    let free = block.free_motion(place);
                    *previous = free.map(|own| Quad::new(own.into(), 0.0));
                    tally.parts[part].census.join(&census(body, free, block.kinds[place]));
                }
            }
        });
        tally.close();
        tally.overlap = tally.parts.iter().fold(0.0, |most, part| part.norms.share.max(most));
    }

    /// One pass over the contacts of its active islands.
    pub(super) fn solve(&mut self, access: &mut Access, leap: Leap, scratch: &mut Scratch) {
        self.walls.prefetch();
        self.spheres.prefetch();
        if let Access::Own(bodies) = access {
            self.leap(bodies, leap);
        }
        let Self { window, spheres, walls, manifolds, tally, .. } = self;
        window.open(access, &mut scratch.copies, |bodies| {
            walls.solve(bodies, leap, tally);
            if let Some(manifolds) = manifolds {
                manifolds.solve(bodies, leap, tally);
            }
            spheres.solve(bodies, leap, tally);
        });
        tally.close();
    }

    /// The bodies' share of a leap. The blocks come first in a pass, so no contact has seen them yet.
    fn leap(&mut self, bodies: &mut [SolverBody], leap: Leap) {
        let Self { tally, previous, .. } = self;
        if leap == Leap::Rescale && tally.parts.iter().all(|part| part.order.factor == 0.0) {
            return;
        }
        dispatch!(phys_lanes::level(), simd => {
            let vectors = f32x8::simd_from(simd, [1.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0]);
            for (place, (body, previous)) in bodies.iter_mut().zip(previous).enumerate() {
                let Some(part) = tally.part_of(place) else { continue };
                let (factor, now) = (tally.parts[part].order.factor, body.motion(simd));
                let [linear, angular] = std::mem::replace(previous, Quad::split(now));
                if factor != 0.0 {
                    body.set_motion(now + (now - linear.join(simd, angular)) * (vectors * factor));
                }
            }
        });
    }

    /// One pass that moves overlapping bodies apart, at the end of the substep.
    pub(super) fn separate(
        &mut self,
        access: &mut Access,
        at: &Surroundings,
        scratch: &mut Scratch,
    ) {
        let Self { window, spheres, walls, manifolds, tally, .. } = self;
        window.open(access, &mut scratch.copies, |bodies| {
            spheres.separate(bodies, tally);
            if let Some(manifolds) = manifolds {
                manifolds.separate(bodies, (at.time + at.h()) as f32, tally);
            }
            walls.separate(bodies, at.h() as f32, tally);
        });
        tally.close();
    }

    /// Counts the substep's impulses on things that do not give way.
    pub(super) fn react(&mut self, access: &mut Access, at: &Surroundings, scratch: &mut Scratch) {
        let Self { window, spheres, walls, manifolds, reactions, .. } = self;
        if window.first().is_some() || spheres.is_anchored() {
            window.open(access, &mut scratch.copies, |bodies| {
                spheres.react(bodies, at.store, reactions);
                manifolds.iter().for_each(|manifolds| manifolds.react(bodies, reactions));
                walls.react(bodies, at, reactions);
            });
        }
    }

    /// Readies its contacts for a direct solve of positions. It ends their use in this substep.
    pub(super) fn measure_room(
        &mut self,
        access: &mut Access,
        at: &Surroundings,
        scratch: &mut Scratch,
    ) {
        let Self { window, spheres, walls, manifolds, .. } = self;
        window.open(access, &mut scratch.copies, |bodies| {
            spheres.measure_room(bodies);
            manifolds
                .iter_mut()
                .for_each(|own| own.measure_room(bodies, (at.time + at.h()) as f32));
            walls.measure_room(bodies, at.h() as f32);
        });
    }

    /// Lists the contacts of the islands that are to be solved directly.
    pub(super) fn export(&mut self, store: &Bodies) {
        let Self { window, spheres, walls, manifolds, tally, patches, .. } = self;
        spheres.export(store, tally, patches);
        manifolds.iter().for_each(|manifolds| manifolds.export(window, tally, patches));
        walls.export(store, tally, patches);
    }

    /// Takes back their impulses.
    pub(super) fn import(&mut self, store: &Bodies) {
        for patch in self.patches.drain(..) {
            match patch.source {
                Source::Spheres(index) => self.spheres.import(index, &patch, store),
                Source::Wall(index) => self.walls.import(index, &patch),
                Source::Manifold(place) => {
                    self.manifolds.iter_mut().for_each(|own| own.import(place, &patch))
                }
            }
        }
    }
}

#[inline(always)]
fn census(body: &SolverBody, [velocity, rim]: [Vec3A; 2], kind: Kind) -> Census {
    let mass = 1.0 / body.linear.scalar();
    let given = [body.linear.wide() - velocity, body.angular.wide() - rim];
    // No shape has much more inertia than the ball around it, and too much only shortens the rescaling.
    let warm = given[0].length_squared() + given[1].length_squared() / SPIN_RESPONSE as f32;
    Census {
        bodies: 1,
        mass,
        heaviest: mass,
        inverse_lightest: body.linear.scalar(),
        warm_energy: mass * warm,
        fastest: velocity.length_squared().at_least(rim.length_squared()),
        has_rods: body.is_jointed(),
        has_solids: kind.is(Kind::SOLID),
        ..Census::default()
    }
}
