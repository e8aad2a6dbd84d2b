//! The islands of a substep: it numbers them, gives each cell their orders, and sums what the cells find.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{
    progress::Progress,
    tally::{Norms, Tally},
};
use crate::{
    bodies::{Bodies, Pair, common},
    islands::Islands,
};

/// The most passes that an island has in a substep.
const MAX_PASSES: u32 = 5000;

/// Stacks are solved directly until they rest, while they have at most this many bodies in all.
const SETTLING_BODIES: u32 = 256;

/// What a step's contacts took.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effort {
    pub(crate) passes: usize,
    /// The id and the handle of a body in an island that ran out of passes.
    pub(crate) unconverged: Option<(u32, u32)>,
}

/// The islands of a substep. They are joined by every contact, loaded or not, since any may come to bear.
#[derive(Debug, Default)]
pub(super) struct Convergence {
    /// By slot: the lowest slot of the island that it started the collision step in.
    lasting: Vec<u32>,
    joined: Islands,
    /// By slot: whether it is a dynamic body that has a contact.
    has_contact: Vec<AtomicBool>,
    /// By lowest slot: one more than the number of its island.
    numbers: Vec<u32>,
    pub(super) islands: Vec<Progress>,
    /// The numbers of those that are.
    pub(super) active: Vec<u32>,
    pub(super) effort: Effort,
    /// Whether few enough stacks sway.
    few_sway: bool,
}

impl Convergence {
    /// Starts a collision step from the islands that last.
    pub(super) fn begin(&mut self, lasting: &Islands) {
        self.clear();
        lasting.list_roots(&mut self.lasting);
        self.joined.set_roots(&self.lasting);
        self.has_contact.clear();
        self.has_contact.resize_with(lasting.len(), AtomicBool::default);
        self.numbers.resize(lasting.len(), 0);
    }

    /// Follows a contact. A body on a wall is given twice.
    #[inline]
    pub(super) fn link(&self, store: &Bodies, pair: Pair) {
        for slot in pair {
            let flag = &self.has_contact[slot as usize];
            if !flag.load(Relaxed) && store.is_dynamic(slot) {
                flag.store(true, Relaxed);
            }
        }
        if !self.joined.know(pair, false) {
            self.joined.join(store, pair);
        }
    }

    /// The same for any contacts among `slots`, if they were all in one island already.
    pub(super) fn link_at_once(
        &self,
        store: &Bodies,
        slots: impl Iterator<Item = u32> + Clone,
    ) -> bool {
        let is_one = slots.clone().nth(1).is_some()
            && common(slots.clone().map(|slot| self.lasting[slot as usize])).is_some();
        for slot in slots.take_while(|_| is_one) {
            self.has_contact[slot as usize].store(store.is_dynamic(slot), Relaxed);
        }
        is_one
    }

    /// The lowest slot of the island of a body that has a contact.
    #[inline(always)]
    pub(super) fn root(&self, slot: u32) -> Option<u32> {
        self.has_contact[slot as usize].load(Relaxed).then(|| self.joined.of(slot))
    }

    /// Drops those of the last substep.
    pub(super) fn clear(&mut self) {
        self.islands.drain(..).for_each(|island| self.numbers[island.root as usize] = 0);
    }

    fn number(&self, slot: u32) -> Option<usize> {
        (self.numbers[self.root(slot)? as usize] as usize).checked_sub(1)
    }

    /// The factor of the last leap of the island of `slot`, if a pass has just changed that island.
    pub(super) fn factor(&self, slot: u32) -> Option<f32> {
        let island = &self.islands[self.number(slot)?];
        (island.order.is_active && island.has_changed()).then_some(island.order.factor)
    }

    /// Adds to what a pass has found of the island of `slot`.
    pub(super) fn add(&mut self, slot: u32, norms: Norms<f32>) {
        self.number(slot).into_iter().for_each(|number| self.islands[number].norms.join(norms));
    }

    /// Adds a cell's parts to their islands, which it numbers.
    pub(super) fn enrol(&mut self, tally: &mut Tally) {
        for part in &mut tally.parts {
            let number = &mut self.numbers[part.root as usize];
            if *number == 0 {
                self.islands.push(Progress::new(part.root));
                *number = self.islands.len() as u32;
            }
            part.island = *number - 1;
            let island = &mut self.islands[part.island as usize];
            island.census.join(&part.census);
            island.norms.join(std::mem::take(&mut part.norms));
        }
        tally.is_active = !tally.parts.is_empty();
    }

    /// Orders the first pass, once every cell is enrolled.
    pub(super) fn start(&mut self) {
        self.islands.iter_mut().for_each(Progress::start);
        self.active.clear();
        self.active.extend(0..self.islands.len() as u32);
    }

    /// Gives a cell its orders. Tells whether it has anything to do.
    #[inline]
    pub(super) fn brief(&self, tally: &mut Tally) -> bool {
        if std::mem::take(&mut tally.is_active) {
            for part in &mut tally.parts {
                part.order = self.islands[part.island as usize].order;
                tally.is_active |= part.order.is_active;
            }
        }
        tally.is_active
    }

    /// Takes what a cell found in a pass.
    #[inline]
    pub(super) fn collect(&mut self, tally: &mut Tally) {
        for part in if tally.is_active { &mut tally.parts[..] } else { &mut [] } {
            let norms = std::mem::take(&mut part.norms);
            if part.order.is_active {
                self.islands[part.island as usize].norms.join(norms);
            }
        }
    }

    /// Orders the next pass, after so many `passes`. Tells whether any island is to be solved directly.
    pub(super) fn judge(&mut self, passes: u32, store: &Bodies, h: f32) -> bool {
        self.effort.passes += 1;
        self.active.iter().for_each(|&number| self.islands[number as usize].measure(passes, h));
        if passes == 1 {
            let active = self.active.iter().map(|&number| &self.islands[number as usize]);
            let swaying = active.filter(|island| island.sways()).map(|island| island.census.bodies);
            self.few_sway = swaying.sum::<u32>() <= SETTLING_BODIES;
        }
        let mut any_direct = false;
        for &number in &self.active {
            let island = &mut self.islands[number as usize];
            island.judge(passes, self.few_sway);
            if passes >= MAX_PASSES && island.order.is_active {
                island.restart(false);
                let tag = store.tag(island.root);
                self.effort.unconverged =
                    self.effort.unconverged.into_iter().chain([(tag.id, tag.handle)]).min();
            }
            any_direct |= island.order.is_direct;
        }
        any_direct
    }

    /// Tells whether any island is still active.
    pub(super) fn retire(&mut self) -> bool {
        self.active.retain(|&number| self.islands[number as usize].order.is_active);
        !self.active.is_empty()
    }

    /// Makes those islands active that `is_wanted`, and no others. Tells whether there are any.
    pub(super) fn activate(&mut self, is_wanted: impl Fn(&Progress) -> bool) -> bool {
        self.active.clear();
        for (number, island) in (0..).zip(&mut self.islands) {
            island.restart(is_wanted(island));
            self.active.extend(island.order.is_active.then_some(number));
        }
        !self.active.is_empty()
    }

    /// Has the cells export the contacts of every active island.
    pub(super) fn order_direct(&mut self) {
        self.islands.iter_mut().for_each(|own| own.order.is_direct = own.order.is_active);
    }

    /// Keeps active the islands in which a pass has found a deep overlap.
    pub(super) fn judge_overlaps(&mut self) -> bool {
        for &number in &self.active {
            let island = &mut self.islands[number as usize];
            island.overlap = std::mem::take(&mut island.norms).share;
            island.order.is_active = island.is_deep();
        }
        self.retire()
    }
}
