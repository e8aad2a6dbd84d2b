//! One cell's page of the table.

use phys_collide::BroadPhase;

use super::row::{Touching, key};
use crate::{bodies::Pair, scratch::reserve};

#[derive(Debug, Default)]
pub(crate) struct Page {
    /// The pairs whose fat bounds overlap, in order. No result depends on which others are among
    /// those that are really near, so this is never saved.
    pub(crate) near: Vec<Pair>,
    pub(crate) touching: Touching,
}

impl Page {
    /// Takes the pairs that the broad phase has `found`, in place of those that it has outdated.
    /// That is all of them after a new search, when there is no `broad_phase` to ask.
    pub(crate) fn update_near(&mut self, found: &mut Vec<Pair>, broad_phase: Option<&BroadPhase>) {
        match broad_phase {
            Some(broad_phase) if broad_phase.any_has_moved() => {
                self.near.retain(|&[a, b]| !(broad_phase.has_moved(a) | broad_phase.has_moved(b)));
            }
            Some(_) => {}
            None => self.near.clear(),
        }
        found.sort_unstable_by_key(|&pair| key(pair));

        // A merge from the back needs no other room.
        let (mut old, length) = (self.near.len(), self.near.len() + found.len());
        reserve(&mut self.near, length);
        self.near.resize(length, [0; 2]);
        while let Some(pair) = found.pop() {
            while old > 0 && key(self.near[old - 1]) > key(pair) {
                self.near[old + found.len()] = self.near[old - 1];
                old -= 1;
            }
            self.near[old + found.len()] = pair;
        }
    }
}
