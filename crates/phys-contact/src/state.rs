//! What a solver carries from one step to the next, as plain data.

use glam::{DVec3, Vec3};
use phys_core::laws::COINCIDENT_NORMAL;
use phys_tasks::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    RestingContact,
    bodies::{Bodies, Kind, Pair, SavedOrder, SavedSlot},
    islands::{Islands, SavedIslands},
    pairs::{Impulse, SAME_WAY, Touching, WORLD},
    solver::{Contacts, Misfit},
};

/// All that decides a [`Solver`](crate::Solver)'s next step beside the bodies themselves: the order of
/// the store by id, the rows of the pairs that touch, and the islands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SolverState {
    /// The substep that the impulses belong to.
    pub(crate) h: f64,
    pub(crate) order: SavedOrder,
    /// They name bodies by their places in `order`.
    pub(crate) pages: Vec<Touching>,
    islands: SavedIslands,
    misfits: Vec<Misfit>,
}

impl SolverState {
    /// Whether its parts fit together. One that was read from a file may be damaged.
    pub fn is_sound(&self) -> bool {
        let slots = &self.order.slots;
        let is_known = |slot: u32| (slot as usize) < slots.len();
        let has_bodies = |page: &Touching| {
            let mut spheres = page
                .spheres
                .iter()
                .map(|row| row.pair)
                .chain(page.rolling.iter().map(|row| row.pair));
            spheres.all(|[a, b]| a < b)
                && page.walls.iter().all(|row| row.pair[0] == WORLD)
                && page.pairs().all(|[a, b]| (a == WORLD || is_known(a)) && is_known(b) && a != b)
        };
        self.h >= 0.0
            && self.order.is_sound()
            && self.islands.is_sound(slots.len())
            && self.pages.iter().all(has_bodies)
    }

    /// Keeps its memory.
    pub(crate) fn take_from(&mut self, store: &Bodies, contacts: &Contacts, islands: &Islands) {
        self.h = contacts.h;
        store.save_order(&mut self.order);
        islands.save(self.order.slots.len(), &mut self.islands);
        self.misfits.clone_from(&contacts.rods.misfits);
        let pages: smallvec::SmallVec<[_; 64]> = contacts.pages().collect();
        self.pages.resize_with(pages.len(), Touching::default);
        self.pages
            .par_iter_mut()
            .zip(&*pages)
            .with_min_len(16)
            .for_each(|(copy, page)| copy.copy_from(page));
    }

    /// Leaves one form for each state, whatever cells its rows were in, with only the bodies that are alive.
    pub(crate) fn tidy(&mut self, is_alive: &(dyn Fn(u32) -> bool + Sync)) {
        let slots = &mut self.order.slots;
        slots
            .par_iter_mut()
            .filter(|slot| !slot.id.is_some_and(is_alive))
            .for_each(|slot| *slot = SavedSlot { home: slot.home, ..SavedSlot::default() });
        let mut all = Touching::default();
        std::mem::take(&mut self.pages).into_iter().for_each(|page| all.append(&page));
        all.renumber(|slot| slots.get(slot as usize)?.id.map(|_| slot));
        all.sort();
        self.pages.extend((all.len() > 0).then_some(all));
    }

    pub(crate) fn unpack(self) -> Option<(Bodies, Contacts, Islands)> {
        self.is_sound().then(|| {
            let mut contacts = Contacts::with_rows(self.pages, self.h);
            contacts.rods.misfits = self.misfits;
            (Bodies::with_order(&self.order), contacts, Islands::restore(&self.islands))
        })
    }
}

/// The rows of the table, as forces among the bodies where they now are.
pub(crate) fn resting_contacts(store: &Bodies, contacts: &Contacts) -> Vec<RestingContact> {
    let describe =
        |[first, second]: Pair, normal: Option<Vec3>, lever: Option<Vec3>, impulse: Impulse| {
            let find = |slot: u32| {
                store.kind(slot).is(Kind::LIVE).then(|| (store.tag(slot).id, store.body(slot)))
            };
            let (id, body) = find(second)?;
            let (other_id, other) = if first == WORLD { None } else { Some(find(first)?) }.unzip();
            let between = other.map(|other| store.periodic.nearest(body.position - other.position));
            let normal = normal.map(Vec3::as_dvec3).or(between)?.normalize_or(COINCIDENT_NORMAL);
            let mobility = body.inverse_mass() + other.map_or(0.0, |other| other.inverse_mass());
            let force: DVec3 = (normal * f64::from(impulse.normal) + impulse.friction.as_dvec3())
                / (contacts.h * mobility);
            let point = body.position + lever.map_or(normal * -body.radius, Vec3::as_dvec3);
            force.is_finite().then_some(RestingContact {
                body: id,
                other: other_id,
                point,
                normal,
                force,
            })
        };
    let mut all = Vec::new();
    for Touching { spheres, walls, manifolds, .. } in contacts.pages() {
        all.extend(spheres.iter().filter_map(|row| describe(row.pair, None, None, row.state)));
        all.extend(
            walls.iter().filter_map(|row| {
                describe(row.pair, Some(row.state.normal), None, row.state.impulse)
            }),
        );
        all.extend(manifolds.iter().filter_map(|row| {
            let manifold = &row.state.manifold;
            describe(
                row.pair,
                Some(manifold.normal),
                Some(manifold.centre_of_pressure()),
                manifold.total(),
            )
        }));
    }
    all.par_sort_by_key(|contact| (contact.body, contact.other));
    add_loads(&mut all, &contacts.sharing.loads);
    all
}

/// Adds what a companion has put on some contacts to `all`, which stay in order.
fn add_loads(all: &mut Vec<RestingContact>, loads: &[RestingContact]) {
    let (key, known) = (|own: &RestingContact| (own.body, own.other), all.len());
    for load in loads {
        let first = all[..known].partition_point(|own| key(own) < key(load));
        let mut pair = all[first..known].iter_mut().take_while(|own| key(own) == key(load));
        match pair.find(|own| own.normal.dot(load.normal) > f64::from(SAME_WAY)) {
            Some(own) => {
                let [old, added] = [own.force, load.force].map(|force| force.length());
                own.point = own.point.lerp(load.point, added / (old + added));
                own.force += load.force;
            }
            None => all.push(*load),
        }
    }
    if !loads.is_empty() {
        all.retain(|own| own.force.dot(own.normal) > 0.0);
        all.sort_by_key(key);
    }
}
