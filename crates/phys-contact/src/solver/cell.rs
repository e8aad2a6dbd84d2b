//! One cell of the schedule: its page of the table, and its contacts while they are solved.

use super::{
    manifold::Manifolds,
    sphere::{Spheres, Workspace},
    sub_shapes::SubShapeSearch,
    surroundings::Surroundings,
    wall::{WallContacts, WallPair},
};
use crate::{
    bodies::{BLOCK, Bodies, Kind, Pair},
    colliders::SubShape,
    islands::Islands,
    pairs::{Page, Row, Touching, WORLD, key, rows_of},
    report::Reactions,
    schedule::{Access, Task, Window},
    scratch::reserve,
    solver_body::SolverBody,
    timing::Softness,
};

/// Working memory for one task.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    active: Vec<Pair>,
    room: Workspace,
    sub_shapes: SubShapeSearch,
    copies: Vec<SolverBody>,
    rows: Touching,
}

#[derive(Debug, Default)]
pub(crate) struct Cell {
    pub(super) page: Page,
    window: Window,
    spheres: Spheres,
    /// Only a block's cell has any.
    walls: WallContacts,
    /// `None` until it has had a box or a capsule.
    manifolds: Option<Box<Manifolds>>,
    /// The pairs of spheres that may have an impact in this collision step.
    watched: Vec<Pair>,
    /// The pairs that joined during it, in order.
    late: Vec<Pair>,
    pub(super) reactions: Reactions,
    /// Whether rods hold any of its block's bodies.
    pub(super) has_rods: bool,
}

impl Task for Cell {
    fn new(block: Option<usize>) -> Self {
        Self { window: Window::new(block), ..Self::default() }
    }

    fn weight(&self) -> usize {
        let own = if self.window.first().is_some() { BLOCK / 2 } else { 0 };
        own + self.page.near.len() + self.late.len() + self.page.touching.len()
    }
}

impl Cell {
    pub(crate) fn watched(&self) -> &[Pair] {
        &self.watched
    }

    /// The sub-shapes near its spheres, in order of slot.
    pub(crate) fn wall_pairs(&self) -> &[WallPair] {
        self.walls.near()
    }

    pub(crate) fn manifolds(&self) -> Option<&Manifolds> {
        self.manifolds.as_deref()
    }

    pub(super) fn contact_count(&self) -> usize {
        self.spheres.len() + self.walls.near().len() + self.manifolds().map_or(0, Manifolds::count)
    }

    /// The narrow phase: picks the near pairs whose swept bounds touch, and readies their contacts.
    /// Then it applies their last impulses, times `scale`.
    pub(super) fn warm_start(
        &mut self,
        access: &mut Access,
        at: &Surroundings,
        scale: f32,
        scratch: &mut Scratch,
    ) {
        let Self { page, window, spheres, walls, manifolds, watched, late, .. } = self;
        let Scratch { active, room, sub_shapes, copies, .. } = scratch;
        late.clear();
        watched.clear();
        walls.clear();
        manifolds.iter_mut().for_each(|manifolds| manifolds.clear());

        active.resize(page.near.len(), [0; 2]);
        let mut count = 0;
        for &pair in &page.near {
            active[count] = pair;
            count += usize::from(at.store.are_near(pair));
        }
        active.truncate(count);
        take_manifolds(active, manifolds, at.store);
        spheres.update(active, &page.touching, window, at, room);

        if let Some(first) = window.first() {
            sub_shapes.run(first, at, |slot, near| {
                if at.store.kind(slot).is(Kind::SOLID) {
                    manifolds.get_or_insert_default().add_sub_shapes(slot, near);
                } else {
                    walls.add(slot, near, rows_of(&page.touching.walls, [WORLD, slot]), scale, at);
                }
            });
        }
        let recall = Some((&page.touching.manifolds[..], scale));
        if let Some(manifolds) = manifolds {
            manifolds.refresh(at, 0.0, recall);
            window.include(manifolds.waiting(), &mut room.slots);
        }
        window.open(access, copies, |bodies| {
            spheres.warm_start(bodies, window, at, scale, watched);
            if let Some(manifolds) = manifolds {
                manifolds.start(bodies, window, at, recall, room);
            }
            walls.warm_start(bodies);
        });
    }

    /// Adds the `pairs` and the sorted `sub_shapes` that the narrow phase could not foresee, because a
    /// body has left its swept bound.
    pub(super) fn admit(
        &mut self,
        pairs: &mut Vec<Pair>,
        sub_shapes: &[(u32, SubShape)],
        at: &Surroundings,
        scratch: &mut Scratch,
    ) {
        pairs.sort_unstable();
        pairs.dedup();
        pairs.retain(|pair| self.late.binary_search(pair).is_err());
        if !pairs.is_empty() {
            self.late.extend(&*pairs);
            self.late.sort_unstable();
            take_manifolds(pairs, &mut self.manifolds, at.store);
            self.spheres.admit(pairs, &mut self.window, at, &mut scratch.room, &mut self.watched);
            pairs.clear();
        }

        let Some(first) = self.window.first() else { return };
        let from_first = &sub_shapes[sub_shapes.partition_point(|near| near.0 < first)..];
        let own = &from_first[..from_first.partition_point(|near| near.0 < first + BLOCK as u32)];
        if !own.is_empty() {
            let of_kind = |is_solid| {
                own.iter()
                    .copied()
                    .filter(move |near| at.store.kind(near.0).is(Kind::SOLID) == is_solid)
            };
            self.walls.admit(of_kind(false));
            if of_kind(true).next().is_some() {
                self.manifolds.get_or_insert_default().admit(of_kind(true));
            }
        }
    }

    /// The pass with bias, which pushes overlaps apart.
    pub(super) fn push(&mut self, access: &mut Access, at: &Surroundings, scratch: &mut Scratch) {
        let _span = tracing::trace_span!("solve", contacts = self.contact_count()).entered();
        let Self { window, spheres, walls, manifolds, .. } = self;
        let softness = Softness::new(at.h());
        if let Some(manifolds) = manifolds {
            manifolds.refresh(at, at.time + at.h(), None);
            window.include(manifolds.waiting(), &mut scratch.room.slots);
        }
        window.open(access, &mut scratch.copies, |bodies| {
            walls.refresh(bodies, at);
            if let Some(manifolds) = manifolds {
                manifolds.start(bodies, window, at, None, &mut scratch.room);
            }
            spheres.push(bodies, softness);
            if let Some(manifolds) = manifolds {
                manifolds.push(bodies, Softness::of_manifolds(at.h()), at.time);
            }
            // Walls have the last word, so that a heavy pile does not press through the floor.
            walls.push(bodies, softness);
        });
    }

    /// The pass with no bias, which takes the push back out of the velocities and applies friction.
    pub(super) fn relax(&mut self, access: &mut Access, at: &Surroundings, scratch: &mut Scratch) {
        let _span = tracing::trace_span!("relax", contacts = self.contact_count()).entered();
        self.window.open(access, &mut scratch.copies, |bodies| {
            self.spheres.relax(bodies);
            if let Some(manifolds) = &mut self.manifolds {
                manifolds.relax(bodies, &mut self.reactions);
            }
            self.walls.relax(bodies, at, &mut self.reactions);
            self.spheres.react(bodies, at.store, &mut self.reactions);
        });
    }

    /// Whether any pair or wall that is watched overlaps by more than this share of a radius.
    pub(super) fn overlaps(&self, at: &Surroundings, share: f64) -> bool {
        let ball = |slot: u32| at.store.body(slot).ball().grown(1.0 - share);
        let is_in_wall = |near: &WallPair| {
            at.colliders.proximity(near.part, ball(near.slot).centre).distance
                < ball(near.slot).radius
        };
        self.watched.iter().any(|&[a, b]| at.store.periodic.touches(&ball(a), &ball(b)))
            || self.wall_pairs().iter().any(is_in_wall)
    }

    /// Writes the impulses into the table, and tells the islands of each pair that has begun to touch.
    pub(super) fn store(
        &mut self,
        at: &Surroundings,
        obstacle_ids: &[u32],
        islands: &Islands,
        scratch: &mut Scratch,
    ) {
        let (old, new) = (&mut self.page.touching, &mut scratch.rows);
        let name = |SubShape { collider, part }| {
            [obstacle_ids.get(collider as usize).copied().unwrap_or(collider), part]
        };
        self.spheres.store(new);
        self.walls.store(at, name, &mut new.walls);
        new.manifolds.clear();
        if let Some(manifolds) = &mut self.manifolds {
            manifolds.store(at, name, &mut new.manifolds);
        }

        for_each_begun(&old.spheres, &new.spheres, |row| {
            islands.touch_spheres(at.store, at.materials, row.pair)
        });
        new.walls.iter().for_each(|row| islands.touch(at.store, row.pair, row.state.bounces));
        new.manifolds.iter().for_each(|row| islands.touch(at.store, row.pair, row.state.bounces));
        old.spheres.clear();
        reserve(&mut old.spheres, new.spheres.len());
        old.copy_from(new);
        self.reactions.total();
    }

    /// Checks the page and the batches.
    pub(super) fn validate(&self, store: &Bodies) {
        assert!(self.page.near.is_sorted_by(|a, b| a < b), "a pair is in the table twice");
        assert!(self.page.touching.spheres.is_sorted_by(|a, b| a.pair < b.pair));
        assert!(self.page.touching.walls.is_sorted_by_key(|row| row.pair));
        assert!(self.page.touching.manifolds.is_sorted_by_key(|row| row.pair));
        self.spheres.validate(&self.window, store);
    }
}

/// Moves the pairs that have a box or a capsule to `manifolds`.
#[inline]
fn take_manifolds(pairs: &mut Vec<Pair>, manifolds: &mut Option<Box<Manifolds>>, store: &Bodies) {
    if store.has_solids {
        pairs.retain(|&pair| {
            let has_manifold = store.has_manifold(pair);
            if has_manifold {
                manifolds.get_or_insert_default().add_pair(pair, store);
            }
            !has_manifold
        });
    }
}

/// Visits each of the `new` rows whose pair is not among the `old`.
#[inline]
fn for_each_begun<S>(mut old: &[Row<S>], new: &[Row<S>], mut visit: impl FnMut(&Row<S>)) {
    for row in new {
        while old.first().is_some_and(|other| key(other.pair) < key(row.pair)) {
            old = &old[1..];
        }
        match old {
            [same, rest @ ..] if same.pair == row.pair => old = rest,
            _ => visit(row),
        }
    }
}
