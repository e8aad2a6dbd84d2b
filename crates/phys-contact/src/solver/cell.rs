//! One cell of the schedule: its page of the table, and its contacts while they are solved.

use phys_lanes::{Quad, prefetch, prefetch_all};

use super::{
    direct::Patch,
    manifold::{Manifolds, Recall},
    pair_spans::{PairSpans, shapes_of},
    sphere::{Ballistic, Spheres, Workspace},
    sub_shapes::SubShapeSearch,
    surroundings::Surroundings,
    tally::Tally,
    wall::{WallContacts, WallPair, WallScratch},
};
use crate::{
    bodies::{BLOCK, Bodies, Kind, Pair, Resting},
    colliders::SubShape,
    islands::Islands,
    pairs::{Impulse, Page, Row, Touching, WORLD, rows_of},
    report::Reactions,
    schedule::{Access, Task, Window},
    scratch::reserve,
    solver_body::SolverBody,
};

/// Working memory for one task.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub(super) active: Vec<Pair>,
    flying: Vec<Ballistic>,
    keys: Vec<u64>,
    pub(super) room: Workspace,
    pub(super) walls: WallScratch,
    sub_shapes: SubShapeSearch,
    pub(super) copies: Vec<SolverBody>,
    rows: Vec<Row<Impulse>>,
    /// Room for sorting places by island.
    pub(super) roots: Vec<(u32, u32)>,
}

/// What the last substep of a collision step needs, to make the rows of the table.
#[derive(Clone, Copy)]
pub(crate) struct Ending<'a> {
    pub(crate) obstacle_ids: &'a [u32],
    pub(crate) islands: &'a Islands,
}

#[derive(Debug, Default)]
pub(crate) struct Cell {
    pub(crate) page: Page,
    /// What the page's rows will be, if the collision step in hand is kept.
    next: Touching,
    /// Those of them that the islands may not know of, and whether each bounces.
    edges: Vec<(Pair, bool)>,
    pub(super) window: Window,
    pub(super) spheres: Spheres,
    /// Only a block's cell has any.
    pub(super) walls: WallContacts,
    /// `None` until it has had a solid.
    pub(super) manifolds: Option<Box<Manifolds>>,
    /// The pairs of spheres that may have an impact in this collision step.
    watched: Vec<Pair>,
    ballistic: Vec<Ballistic>,
    /// The pairs that joined during it, in order.
    late: Vec<Pair>,
    pub(super) reactions: Reactions,
    pub(super) tally: Tally,
    /// Only a block's cell has any: the velocities of its bodies before the last leap, and at first the free ones.
    pub(super) previous: Vec<[Quad; 2]>,
    /// The contacts that are away, to be solved directly.
    pub(super) patches: Vec<Patch>,
}

impl Task for Cell {
    fn new(block: Option<usize>) -> Self {
        Self { window: Window::new(block), ..Self::default() }
    }

    fn clear(&mut self) {
        self.page.near.clear();
        self.page.touching.copy_from(&Touching::default());
        self.spheres.clear(&mut self.window);
        self.clear_contacts();
    }

    fn weight(&self) -> usize {
        let own = if self.window.first().is_some() { BLOCK / 2 } else { 0 };
        let lists = self.page.near.len().max(self.contact_count() + self.ballistic.len());
        own + lists
            + self.late.len()
            + self.page.touching.len()
            + usize::from(self.manifolds().is_some_and(Manifolds::has_candidates))
    }
}

impl Cell {
    pub(crate) fn watched(&self) -> &[Pair] {
        &self.watched
    }

    pub(crate) fn ballistic(&self) -> &[Ballistic] {
        &self.ballistic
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

    /// All but the batches of spheres, which may serve again.
    fn clear_contacts(&mut self) {
        self.tally.clear();
        self.late.clear();
        self.watched.clear();
        self.ballistic.clear();
        self.walls.clear();
        self.manifolds.iter_mut().for_each(|manifolds| manifolds.clear());
    }

    /// The narrow phase: picks the near pairs whose swept bounds touch, and readies their contacts.
    /// Then it applies their last impulses, times `scale`.
    pub(super) fn warm_start(
        &mut self,
        access: &mut Access,
        at: &Surroundings,
        scale: f32,
        scratch: &mut Scratch,
        mut spans: PairSpans,
    ) {
        self.clear_contacts();
        let Self { page, window, spheres, walls, manifolds, watched, ballistic, .. } = self;
        let Scratch { active, flying, keys, room, sub_shapes, copies, .. } = scratch;

        if let (Some(first), Access::Own(own)) = (window.first(), &access) {
            prefetch_all(&at.store.swept_bounds[first as usize..][..own.len()]);
            prefetch_all(own);
        } else {
            page.near
                .as_flattened()
                .iter()
                .for_each(|&slot| prefetch(&at.store.swept_bounds, slot as usize));
        }
        at.store.find_near(&page.near, active);
        take_manifolds(active, manifolds, at.store);
        if !active.is_empty() {
            spans.turn_to(|| ["sphere"; 2]);
        }
        let has_free_body = |first| at.store.locate(first).0.resting.contains(&Resting::Free);
        if window.first().is_none_or(has_free_body) {
            flying.clear();
            active.retain(|&pair| Ballistic::of(pair, at).map(|own| flying.push(own)).is_none());
            reserve(ballistic, flying.len());
            ballistic.extend_from_slice(flying);
        }
        spheres.update(active, &page.touching, window, at, room);
        spans.end();

        if let Some(first) = window.first() {
            prefetch_all(&page.touching.walls);
            sub_shapes.run(first, at, |slot, near| {
                spans.turn_to(|| shapes_of([WORLD, slot], near.last().copied(), at));
                if at.store.kind(slot).is(Kind::SOLID) {
                    manifolds.get_or_insert_default().add_sub_shapes(slot, near);
                } else {
                    walls.add(slot, near, rows_of(&page.touching.walls, [WORLD, slot]), scale, at);
                }
            });
        }
        spans.end();
        let recall = Some(Recall::new(&page.touching.manifolds, scale, keys));
        if let Some(manifolds) = manifolds {
            manifolds.refresh(at, 0.0, recall, &mut spans);
            window.include(manifolds.waiting().flatten(), &mut room.slots);
        }
        window.open(access, copies, |bodies| {
            if spheres.len() > 0 {
                spans.turn_to(|| ["sphere"; 2]);
            }
            spheres.warm_start(bodies, window, at, scale, watched);
            spans.end();
            if let Some(manifolds) = manifolds {
                manifolds.start(bodies, window, at, recall, room, &mut spans);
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

    /// Fetches what [`Self::finish`] reads and writes.
    pub(super) fn prefetch_rows(&self) {
        self.spheres.prefetch_pairs();
        prefetch_all(&self.next.spheres);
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

    /// Makes the rows of the table from the impulses, while those are in cache.
    pub(super) fn finish(
        &mut self,
        at: &Surroundings,
        Ending { obstacle_ids, islands }: Ending,
        scratch: &mut Scratch,
    ) {
        let name = |own: SubShape| {
            let SubShape { collider, part } = at.colliders.get(own.collider).alias.unwrap_or(own);
            [obstacle_ids.get(collider as usize).copied().unwrap_or(collider), part]
        };
        self.spheres.store(&mut self.next, &mut scratch.rows);
        self.walls.store(at, name, &mut self.next.walls);
        self.next.manifolds.clear();
        if let Some(manifolds) = &mut self.manifolds {
            manifolds.store(at, name, &mut self.next.manifolds);
        }
        self.edges.clear();
        self.reactions.total();
        let is_known = |first| islands.is_one(first) && self.next.manifolds.is_empty();
        if !at.materials.any_bounce() && self.window.first().is_some_and(is_known) {
            return;
        }
        self.next.for_each_edge(at.store, at.materials, |pair, bounces| {
            if !islands.know(pair, bounces) {
                self.edges.push((pair, bounces));
            }
        });
    }

    /// Puts those rows in the table, and their pairs in the islands.
    pub(super) fn commit(&mut self, store: &Bodies, islands: &Islands) {
        std::mem::swap(&mut self.page.touching, &mut self.next);
        self.edges.drain(..).for_each(|(pair, bounces)| islands.touch(store, pair, bounces));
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

/// Moves the pairs that have a solid to `manifolds`.
#[inline]
fn take_manifolds(pairs: &mut Vec<Pair>, manifolds: &mut Option<Box<Manifolds>>, store: &Bodies) {
    let Some(first) =
        store.has_solids.then(|| pairs.iter().position(|&pair| store.has_manifold(pair))).flatten()
    else {
        return;
    };
    let manifolds = manifolds.get_or_insert_default();
    let taken = pairs.extract_if(first.., |&mut pair| store.has_manifold(pair));
    taken.for_each(|pair| manifolds.add_pair(pair, store));
}
