//! The cells of each phase, the new pairs that wait for them, and the loops over them.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use phys_tasks::prelude::*;

use super::{
    address::{Address, Directory},
    window::{Access, Shared},
};
use crate::{
    bodies::{BLOCK, Bodies, Pair},
    scratch::{lock, unlocked},
    solver_body::SolverBody,
};

/// The fewest pairs that are worth a task.
const GRAIN: usize = 128;

/// With fewer, threads finish far apart.
const TASKS_PER_THREAD: usize = 64;

/// What a cell holds.
pub(crate) trait Task: Send + Sync {
    /// An empty cell: that of a block, or of a later phase.
    fn new(block: Option<usize>) -> Self;

    /// Empties it, but keeps its memory.
    fn clear(&mut self);

    /// About how many pairs it has. With none, loops pass it by.
    fn weight(&self) -> usize;
}

/// The pairs that have been posted to a cell, each with its lower slot first, in no set order.
pub(crate) type Mail = Vec<Pair>;

#[derive(Debug)]
struct Phase<T> {
    /// Empty until one is needed.
    cells: Vec<T>,
    weights: Vec<usize>,
    total: usize,
    inboxes: Vec<Mutex<Mail>>,
    has_mail: AtomicBool,
}

#[derive(Debug)]
pub(crate) struct Schedule<T> {
    phases: Vec<Phase<T>>,
    pub(crate) directory: Directory,
}

impl<T> Default for Phase<T> {
    fn default() -> Self {
        let (cells, weights, inboxes) = Default::default();
        Self { cells, weights, total: 0, inboxes, has_mail: AtomicBool::new(false) }
    }
}

impl<T> Default for Schedule<T> {
    fn default() -> Self {
        Self { phases: Vec::new(), directory: Directory::default() }
    }
}

impl<T: Task> Phase<T> {
    /// Leaves it `count` empty cells.
    fn reset(&mut self, count: usize) {
        self.inboxes.resize_with(count, Mutex::default);
        self.inboxes.iter_mut().for_each(|inbox| unlocked(inbox).clear());
        self.cells.truncate(count);
        self.cells.par_iter_mut().with_min_len(GRAIN).for_each(T::clear);
        self.weights.clear();
        self.total = 0;
    }

    fn is_idle(&self) -> bool {
        self.total == 0 && !self.has_mail.load(Relaxed)
    }

    fn open(&mut self) {
        self.cells.resize_with(self.inboxes.len(), || T::new(None));
        self.weights.resize(self.inboxes.len(), 0);
    }

    /// How many cells make a task.
    fn grain(&self) -> usize {
        let posted = if self.has_mail.load(Relaxed) { self.cells.len() } else { 0 };
        (GRAIN * self.cells.len() / (self.total + posted).max(1)).max(1)
    }

    /// Visits each cell that has pairs or mail, with its item of `extras`. `work` must take the mail.
    fn for_each<E>(
        &mut self,
        extras: impl IndexedParallelIterator<Item = E>,
        work: impl Fn(&mut T, &mut Mail, E) + Sync,
    ) {
        let grain = self.grain();
        let longest = self.cells.len() / (TASKS_PER_THREAD * phys_tasks::current_num_threads());
        let cells = (&mut self.cells, &mut self.weights, &mut self.inboxes, extras).into_par_iter();
        let weights = cells.with_min_len(grain).with_max_len(longest.max(2 * grain - 1)).map(
            |(cell, weight, inbox, extra)| {
                if *weight > 0 || !unlocked(inbox).is_empty() {
                    work(cell, unlocked(inbox), extra);
                    *weight = cell.weight();
                }
                *weight
            },
        );
        self.total = weights.sum();
        *self.has_mail.get_mut() = false;
    }

    fn for_each_alone(&mut self, work: &(dyn Fn(&mut T, &mut Mail) + Sync)) {
        if !self.is_idle() {
            self.open();
            self.for_each((0..self.cells.len()).into_par_iter(), |cell, mail, _| work(cell, mail));
        }
    }
}

impl<T: Task> Schedule<T> {
    /// Makes empty cells for a store that has been sorted.
    pub(crate) fn reset(&mut self, store: &Bodies) {
        self.directory = Directory::new(store);
        self.phases.resize_with(1 + self.directory.cell_counts().count(), Phase::default);
        let counts = std::iter::once(store.blocks.len()).chain(self.directory.cell_counts());
        self.phases.iter_mut().zip(counts).for_each(|(phase, count)| phase.reset(count));
        self.fit(store);
    }

    /// Adds a cell for each new block.
    pub(crate) fn fit(&mut self, store: &Bodies) {
        let (first, count) = (&mut self.phases[0], store.blocks.len());
        first.total += BLOCK * count.saturating_sub(first.weights.len());
        first.cells.extend((first.cells.len()..count).map(|block| T::new(Some(block))));
        first.weights.resize(first.cells.len(), BLOCK);
        first.inboxes.resize_with(first.cells.len(), Mutex::default);
    }

    /// Sends each of `pairs` that can hit to its cell. Any number of threads may post at once.
    pub(crate) fn post(&self, store: &Bodies, pairs: &mut [Pair]) {
        // Pairs of one block come in runs, which then take one lock each.
        let mut within = 0;
        for index in 0..pairs.len() {
            let [a, b] = pairs[index];
            pairs[index] = pairs[within];
            pairs[within] = [a.min(b), a.max(b)];
            within += usize::from(a as usize / BLOCK == b as usize / BLOCK);
        }
        let mut addressed = pairs
            .iter()
            .filter(|&&pair| store.can_hit(pair))
            .map(|&pair| (self.directory.address(store, pair), pair));
        let mut next = addressed.next();
        while let Some((to, _)) = next {
            let phase = &self.phases[to.phase];
            if !phase.has_mail.load(Relaxed) {
                phase.has_mail.store(true, Relaxed);
            }
            let mut inbox = lock(&phase.inboxes[to.cell]);
            while let Some((_, pair)) = next.filter(|next| next.0 == to) {
                if inbox.len() == inbox.capacity() {
                    let more = inbox.len() / 8 + 16;
                    inbox.reserve_exact(more);
                }
                inbox.push(pair);
                next = addressed.next();
            }
        }
    }

    /// Lets `work` put things in any of the cells, from any number of threads.
    pub(crate) fn fill(
        &mut self,
        work: impl FnOnce(&Directory, &(dyn Fn(Address, &mut dyn FnMut(&mut T)) + Sync)),
    ) {
        self.phases.iter_mut().for_each(Phase::open);
        let cells: Vec<Vec<_>> = self
            .phases
            .iter_mut()
            .map(|phase| phase.cells.iter_mut().map(Mutex::new).collect())
            .collect();
        work(&self.directory, &|to, put| put(&mut lock(&cells[to.phase][to.cell])));
        for phase in &mut self.phases {
            phase
                .weights
                .iter_mut()
                .zip(&phase.cells)
                .for_each(|(weight, cell)| *weight = cell.weight());
            phase.total = phase.weights.iter().sum();
        }
    }

    /// Visits the cell of each block, with the block's own solver bodies.
    pub(crate) fn for_each_block(
        &mut self,
        solver_bodies: &mut [SolverBody],
        work: &(dyn Fn(&mut T, &mut Mail, Access) + Sync),
    ) {
        self.phases[0].for_each(solver_bodies.par_chunks_mut(BLOCK), |cell, mail, own| {
            work(cell, mail, Access::Own(own))
        });
    }

    /// Visits the cells of the later phases, one phase after another: from the last if `backwards`.
    pub(crate) fn for_each_border(
        &mut self,
        solver_bodies: &mut [SolverBody],
        backwards: bool,
        work: &(dyn Fn(&mut T, &mut Mail, Access) + Sync),
    ) {
        let borders = &mut self.phases[1..];
        if borders.iter().all(Phase::is_idle) {
            return;
        }
        let shared = Shared::new(solver_bodies);
        for index in 0..borders.len() {
            let phase = if backwards { borders.len() - 1 - index } else { index };
            borders[phase].for_each_alone(&|cell, mail| work(cell, mail, Access::Shared(&shared)));
        }
    }

    /// How many phases make a task, when all run at once.
    fn grain(&self) -> usize {
        let borders: usize = self.phases.iter().skip(1).map(|phase| phase.total).sum();
        if borders < GRAIN { usize::MAX } else { 1 }
    }

    /// Visits the cells of all the phases at once, for work that writes to no body.
    pub(crate) fn for_each_mut(&mut self, work: &(dyn Fn(&mut T, &mut Mail) + Sync)) {
        let grain = self.grain();
        self.phases.par_iter_mut().with_min_len(grain).for_each(|phase| phase.for_each_alone(work));
    }

    /// The same for work that only reads them.
    pub(crate) fn for_each(&self, work: &(dyn Fn(&T) + Sync)) {
        self.phases.par_iter().with_min_len(self.grain()).filter(|phase| phase.total > 0).for_each(
            |phase| {
                let cells = phase.cells.par_iter().zip(&phase.weights);
                let cells = cells.with_min_len(phase.grain()).with_max_len(4 * phase.grain());
                cells.filter(|&(_, &weight)| weight > 0).for_each(|(cell, _)| work(cell));
            },
        );
    }

    /// Each cell that has pairs, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Address, &T)> {
        self.phases.iter().enumerate().filter(|(_, own)| own.total > 0).flat_map(|(phase, own)| {
            let busy = own.cells.iter().enumerate().filter(|&(cell, _)| own.weights[cell] > 0);
            busy.map(move |(cell, task)| (Address { phase, cell }, task))
        })
    }

    /// Visits every cell, in order and on this thread.
    pub(crate) fn for_each_in_turn(&mut self, visit: impl FnMut(&mut T)) {
        self.phases.iter_mut().flat_map(|phase| &mut phase.cells).for_each(visit);
    }
}
