//! The table of pairs as a whole: taking its rows out of the cells, and filing them in new ones.

use phys_tasks::prelude::*;

use super::contacts::Contacts;
use crate::{
    bodies::{Bodies, Kind, Pair},
    pairs::{Row, Touching, WORLD},
    schedule::{Address, Directory},
};

const ROWS_PER_TASK: usize = 1 << 13;

impl Contacts {
    /// Every page's rows.
    pub(crate) fn pages(&self) -> impl Iterator<Item = &Touching> {
        self.unfiled.iter().chain(self.schedule.iter().map(|(_, cell)| &cell.page.touching))
    }

    /// The same, in parallel and in no set order.
    pub(crate) fn for_each_page(&self, visit: &(dyn Fn(&Touching) + Sync)) {
        self.unfiled.par_iter().for_each(visit);
        self.schedule.for_each(&|cell| visit(&cell.page.touching));
    }

    /// Contacts that have only these rows.
    pub(crate) fn with_rows(pages: Vec<Touching>, h: f64) -> Self {
        Self { unfiled: pages, h, ..Self::default() }
    }

    /// Takes every row out of its cell. They must then be [filed](Self::file).
    pub(crate) fn unfile(&mut self) -> &mut [Touching] {
        self.schedule
            .for_each_in_turn(|cell| self.unfiled.push(std::mem::take(&mut cell.page.touching)));
        &mut self.unfiled
    }

    /// Makes the cells of `store`, and puts each row in its own. A row that no longer suits its
    /// bodies is dropped.
    pub(crate) fn file(&mut self, store: &Bodies) {
        self.unfile();
        self.schedule.reset(store);
        let pages = std::mem::take(&mut self.unfiled);
        if pages.iter().all(|page| page.len() == 0) {
            return;
        }
        self.schedule.fill(|directory, cell_at| {
            let home = |pair| home_of(directory, store, pair);
            let file = |to: Address, put: &mut dyn FnMut(&mut Touching)| {
                cell_at(to, &mut |cell| put(&mut cell.page.touching))
            };
            pages.into_par_iter().for_each(|mut page| {
                file_rows(&mut page.spheres, store, false, &home, &file, |rows| &mut rows.spheres);
                file_rows(&mut page.rolling, store, false, &home, &file, |rows| &mut rows.rolling);
                file_rows(&mut page.walls, store, false, &home, &file, |rows| &mut rows.walls);
                file_rows(&mut page.manifolds, store, true, &home, &file, |rows| {
                    &mut rows.manifolds
                });
            });
        });
        self.schedule.for_each_mut(&|cell, _| cell.page.touching.sort());
    }

    /// Checks that each pair is in its own cell, and that no two cells of a phase share a dynamic body.
    pub(crate) fn validate(&self, store: &Bodies) {
        let mut owners = vec![None; store.len];
        for (at, cell) in self.schedule.iter() {
            cell.validate(store);
            for pair in cell.page.near.iter().copied().chain(cell.page.touching.pairs()) {
                assert_eq!(
                    home_of(&self.schedule.directory, store, pair),
                    Some(at),
                    "pair {pair:?}"
                );
                for slot in pair.into_iter().filter(|&slot| slot != WORLD && store.is_dynamic(slot))
                {
                    let other = owners[slot as usize].replace(at);
                    assert!(
                        other.is_none_or(|other| other == at || other.phase != at.phase),
                        "slot {slot}"
                    );
                }
            }
        }
    }
}

/// `None` if the two cannot touch.
#[inline]
fn home_of(directory: &Directory, store: &Bodies, pair @ [first, second]: Pair) -> Option<Address> {
    if first == WORLD {
        return store.is_dynamic(second).then(|| directory.address(store, [second; 2]));
    }
    store.can_hit(pair).then(|| directory.address(store, pair))
}

/// The rows of one pair go together, so they keep their order.
fn file_rows<S: Copy + Send>(
    rows: &mut [Row<S>],
    store: &Bodies,
    are_manifolds: bool,
    home: &(impl Fn(Pair) -> Option<Address> + Sync),
    file: &(impl Fn(Address, &mut dyn FnMut(&mut Touching)) + Sync),
    list: impl Fn(&mut Touching) -> &mut Vec<Row<S>> + Sync,
) {
    let file_pair = |rows: &mut [Row<S>]| {
        let pair = rows[0].pair;
        let has_solid = pair.iter().any(|&slot| slot != WORLD && store.kind(slot).is(Kind::SOLID));
        if let Some(to) = home(pair).filter(|_| has_solid == are_manifolds) {
            file(to, &mut |page| list(page).extend(&*rows));
        }
    };
    rows.par_for_each_run(ROWS_PER_TASK, |a, b| a.pair == b.pair, file_pair);
}
