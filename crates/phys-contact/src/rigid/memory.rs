//! What the rigid solver keeps between steps: checking it, saving it and putting it back.

use super::Solver;
use crate::{Bodies, SolverState};

impl Solver {
    /// Panics unless the store, the pairs, the islands and the colours are as they should be
    /// after a commit. It is slow, and meant for debug builds.
    pub fn validate(&self, store: &Bodies) {
        store.validate();
        self.contacts.validate(store);
        self.contacts.pages().for_each(|rows| self.islands.validate(store, rows));
    }

    /// A step changes nothing that lasts until it sorts the store, starts its second collision step, or is committed.
    pub(super) fn back_up(&mut self, store: &Bodies) {
        if !std::mem::replace(&mut self.has_backup, true) {
            self.backup.take_from(store, &self.contacts, &self.islands);
        }
    }

    /// All that it brings to the next step, of the bodies whose ids `is_alive` accepts.
    pub fn save(&self, bodies: &Bodies, is_alive: &(dyn Fn(u32) -> bool + Sync)) -> SolverState {
        let mut state = SolverState::default();
        if self.knows(bodies) {
            state.take_from(bodies, &self.contacts, &self.islands);
            state.tidy(is_alive);
        }
        state
    }

    /// Goes back to a saved `state`. It empties `bodies`: insert them again, and each gets its place
    /// and its contacts back. A state that is not [sound](SolverState::is_sound) is taken as none.
    pub fn restore(&mut self, bodies: &mut Bodies, state: SolverState) {
        let (store, contacts, islands) = state.unpack().unwrap_or_default();
        *bodies = store;
        self.forget();
        self.contacts = contacts;
        self.islands = islands;
    }

    /// Drops all that it knows of a store.
    pub(super) fn forget(&mut self) {
        *self =
            Self { rules: self.rules, slices: std::mem::take(&mut self.slices), ..Self::default() };
    }
}
