//! What one cell does in a substep.

use glam::Vec3A;
use phys_lanes::{LANES, Real};

use super::{
    cell::{Cell, Scratch},
    census::Census,
    convergence::Convergence,
    direct::Source,
    leap::Leap,
    surroundings::Surroundings,
};
use crate::{
    bodies::{
        Block, Bodies, Kind,
        Quantity::{Spin, Velocity},
    },
    body::SPIN_RESPONSE,
    schedule::Access,
    solver_body::SolverBody,
};

impl Cell {
    /// Finds the manifolds that have gone stale, and joins the bodies of every contact.
    pub(super) fn link(&mut self, at: &Surroundings, all: &Convergence, scratch: &mut Scratch) {
        let Self { window, spheres, walls, manifolds, .. } = self;
        if let Some(manifolds) = manifolds {
            manifolds.refresh(at, at.time + at.h(), None);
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
        let Self { window, spheres, walls, manifolds, tally, .. } = self;
        spheres.prefetch();
        tally.begin(window.all_slots(at.store).map(|slot| all.root(slot)), &mut scratch.roots);
        if tally.parts.is_empty() {
            return;
        }
        let h = at.h() as f32;
        window.open(access, &mut scratch.copies, |bodies| {
            walls.refresh(bodies, at, &mut scratch.walls);
            if let Some(manifolds) = manifolds {
                manifolds.start(bodies, window, at, None, &mut scratch.room);
                manifolds.prepare(bodies, at.time as f32, h, tally);
            }
            spheres.prepare(bodies, h, tally);
            walls.prepare(bodies, h, tally);
            let Some(first) = window.first() else { return };
            let block = at.store.locate(first).0;
            for (place, body) in bodies.iter().enumerate() {
                if let Some(part) = tally.part_of(place) {
                    tally.parts[part].census.join(&census(block, place, body));
                }
            }
        });
        tally.close();
        tally.overlap = tally.parts.iter().fold(0.0, |most, part| part.norms.share.max(most));
    }

    /// One pass over the contacts of its active islands.
    pub(super) fn solve(
        &mut self,
        access: &mut Access,
        store: &Bodies,
        leap: Leap,
        scratch: &mut Scratch,
    ) {
        let _span = tracing::trace_span!("solve", contacts = self.contact_count()).entered();
        self.spheres.prefetch();
        if let (Some(first), Access::Own(bodies)) = (self.window.first(), &mut *access) {
            self.leap(bodies, store.locate(first).0, leap);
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
    fn leap(&mut self, bodies: &mut [SolverBody], block: &Block, leap: Leap) {
        match leap {
            Leap::Rescale if self.tally.parts.iter().all(|part| part.order.factor == 0.0) => return,
            Leap::Begin => self.previous.resize(bodies.len(), Default::default()),
            _ => {}
        }
        for (place, body) in bodies.iter_mut().enumerate() {
            let Some(part) = self.tally.part_of(place) else { continue };
            let factor = self.tally.parts[part].order.factor;
            let now = [body.linear.wide(), body.angular.wide()];
            let from = match leap {
                Leap::Rescale => free_motion(block, place),
                _ => std::mem::replace(&mut self.previous[place], now),
            };
            if factor != 0.0 {
                body.linear.set_vector((now[0] + (now[0] - from[0]) * factor).into());
                body.angular.set_vector((now[1] + (now[1] - from[1]) * factor).into());
            }
        }
    }

    /// One pass that moves overlapping bodies apart, at the end of the substep.
    pub(super) fn separate(
        &mut self,
        access: &mut Access,
        at: &Surroundings,
        scratch: &mut Scratch,
    ) {
        let _span = tracing::trace_span!("separate", contacts = self.contact_count()).entered();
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

/// A body's velocity and its spin times its radius, without what contact gives it.
#[inline(always)]
fn free_motion(block: &Block, place: usize) -> [Vec3A; 2] {
    let octet = &block.octets[place / LANES];
    [
        octet.get(Velocity, place).as_vec3a(),
        (octet.get(Spin, place) * block.radius(place)).as_vec3a(),
    ]
}

#[inline(always)]
fn census(block: &Block, place: usize, body: &SolverBody) -> Census {
    let ([velocity, rim], mass) = (free_motion(block, place), 1.0 / body.linear.scalar());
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
        has_solids: block.kinds[place].is(Kind::SOLID),
        ..Census::default()
    }
}
