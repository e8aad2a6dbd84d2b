//! Counts what touches, from positions alone. It would show a contact that the solver had missed.

use std::sync::Mutex;

use phys_collide::{Ball, BroadPhase, Collider, Manifold, Piece, PlacedSolid, TooManyPairs};
use phys_core::tolerance;
use phys_tasks::prelude::*;

use crate::{
    Scenery,
    bodies::{BLOCK, Bodies, Kind, Pair},
    colliders::{ColliderRow, Colliders},
    scratch::{lock, unlocked},
};

/// The pairs that touch. A body touches a mesh once, and each plane of an obstacle apart.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overlaps {
    /// How many there are.
    pub count: usize,
    /// The deepest overlap, in metres.
    pub deepest: f64,
    /// What the contacts of grains store, in joules.
    pub energy: f64,
}

impl Overlaps {
    fn one(depth: f64) -> Self {
        Self { count: 1, deepest: depth.max(0.0), energy: 0.0 }
    }

    fn join(self, other: Self) -> Self {
        Self { count: self.count + other.count, deepest: self.deepest.max(other.deepest), ..self }
    }

    /// `broad_phase` is the solver's, lent for its memory. So are the store's swept bounds, which each
    /// collision step makes anew.
    pub(crate) fn find(
        store: &mut Bodies,
        scenery: &Scenery,
        broad_phase: &mut BroadPhase,
    ) -> Result<Self, TooManyPairs> {
        let mut balls = std::mem::take(&mut store.swept_bounds);
        let slots = || (0..store.len as u32).into_par_iter().with_min_len(BLOCK);
        slots()
            .map(|slot| store.body(slot).ball().grown(1.0 + tolerance::TOUCHING))
            .collect_into_vec(&mut balls);

        let mut between_bodies = Mutex::new(Self::default());
        broad_phase.set_periodic(store.periodic);
        broad_phase.for_each_pair(&balls, &|pairs| {
            let mut manifold = Manifold::default();
            let touch = |&&[a, b]: &&Pair| {
                store.periodic.touches(&balls[a as usize], &balls[b as usize])
                    && store.can_hit([a, b])
            };
            let each = pairs
                .iter()
                .filter(touch)
                .map(|&[a, b]| Self::of_pair([a.min(b), a.max(b)], store, &mut manifold));
            let found = each.fold(Self::default(), Self::join);
            let mut total = lock(&between_bodies);
            *total = total.join(found);
        })?;

        let mut colliders = Colliders::default();
        colliders.update(
            scenery
                .obstacles
                .iter()
                .enumerate()
                .map(|(index, obstacle)| ColliderRow::of_obstacle(index, obstacle)),
            0.0,
        );
        let on_colliders = slots().filter(|&slot| store.is_dynamic(slot)).map_init(
            Manifold::default,
            |manifold, slot| {
                let mut found = Self::default();
                colliders.for_each_near(&balls[slot as usize], |collider| {
                    let ColliderRow { shape, filter, .. } = colliders.get(collider);
                    if filter.collides(store.body(slot).filter) {
                        found = found.join(Self::on_collider(
                            shape,
                            slot,
                            &balls[slot as usize],
                            store,
                            manifold,
                        ));
                    }
                });
                found
            },
        );
        let total =
            on_colliders.reduce(Self::default, Self::join).join(*unlocked(&mut between_bodies));
        store.swept_bounds = balls;
        Ok(total)
    }

    fn of_pair([a, b]: Pair, store: &Bodies, manifold: &mut Manifold) -> Self {
        let (first, second) = (store.body(a), store.body(b));
        let image = store.periodic.beside(first.position, second.position);
        if !(first.is_solid | second.is_solid) {
            return Self::one(first.radius + second.radius - image.distance(second.position));
        }
        let solids = [a, b].map(|slot| store.solid(slot));
        Self::on(&[], Some(solids[0].placed(image)), &solids[1].placed(second.position), manifold)
    }

    fn on(
        pieces: &[Piece],
        other: Option<PlacedSolid>,
        body: &PlacedSolid,
        manifold: &mut Manifold,
    ) -> Self {
        manifold.find_solid(pieces, other, body, tolerance::TOUCHING * body.bounds().radius, 0.0);
        let depths = manifold.contacts().iter().map(|contact| -contact.gap);
        depths.reduce(f64::max).map_or(Self::default(), Self::one)
    }

    fn on_collider(
        collider: &Collider,
        slot: u32,
        reach: &Ball,
        store: &Bodies,
        manifold: &mut Manifold,
    ) -> Self {
        let (mut found, mut pieces) = (Self::default(), Vec::new());
        collider.for_each_touching(reach, |part| {
            if store.kind(slot).is(Kind::SOLID) {
                pieces.extend(
                    collider
                        .piece(part)
                        .map(|piece| piece.at(collider.position, collider.orientation)),
                );
            } else {
                found = found.join(Self::one(
                    store.radius(slot) - collider.proximity(part, reach.centre).distance,
                ));
            }
        });
        for pieces in pieces.chunks(if collider.is_mesh() { usize::MAX } else { 1 }) {
            found = found.join(Self::on(
                pieces,
                None,
                &store.solid(slot).placed(reach.centre),
                manifold,
            ));
        }
        Self { count: if collider.is_mesh() { found.count.min(1) } else { found.count }, ..found }
    }
}
