//! A flood fill over the bodies that may meet or are linked.

use std::ops::Range;

use super::bounds::StepBounds;
use crate::{Step, bodies::Bodies, islands::Islands};

/// So many larger bodies may join those that prefer more substeps, beyond one for each.
const MAX_LARGER: i64 = 32;

/// A fill this long, or with this many seeds, first takes a census of the islands.
const LONG_FILL: usize = 16;

const NO_LINK: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mark {
    #[default]
    Unseen,
    /// Its fill was given up, so it stays with the base.
    Base,
    /// That of the fill of this number.
    Filled(u32),
}

/// What is known of one slot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub(super) required: u32,
    pub(super) preferred: u32,
    /// Whether it may meet something that changes its velocity within the step.
    pub(super) is_cut: bool,
    pub(super) is_shared: bool,
    pub(super) mark: Mark,
}

/// A count of bodies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Census {
    pub(super) all: u32,
    /// Those that prefer more substeps.
    small: u32,
}

impl Census {
    fn add(&mut self, node: &Node) {
        self.all += 1;
        self.small += u32::from(node.preferred > 0);
    }

    /// Whether they are a pile of larger bodies, in which the small ones forgo what they prefer.
    pub(super) fn is_pile(self) -> bool {
        i64::from(self.all) - 2 * i64::from(self.small) > MAX_LARGER
    }
}

/// The springs and rods of each slot, as linked lists.
#[derive(Debug, Default)]
pub(super) struct Links {
    first: Vec<u32>,
    /// The other slot, and the next entry.
    entries: Vec<[u32; 2]>,
}

impl Links {
    pub(super) fn fit(&mut self, store: &Bodies, step: &Step) {
        self.entries.clear();
        self.first.clear();
        self.first.resize(store.len, NO_LINK);
        let rods = step.scenery.rods.iter().filter_map(|rod| rod.handles());
        for handles in step.forces.coupling().links.iter().copied().chain(rods) {
            let [Some(a), Some(b)] = handles.map(|handle| store.slot(handle)) else { continue };
            for [from, to] in [[a, b], [b, a]] {
                let entry = self.entries.len() as u32;
                self.entries.push([to, std::mem::replace(&mut self.first[from as usize], entry)]);
            }
        }
    }

    fn of(&self, slot: u32) -> impl Iterator<Item = u32> {
        let entry = |index: u32| self.entries.get(index as usize);
        std::iter::successors(entry(self.first[slot as usize]), move |own| entry(own[1]))
            .map(|own| own[0])
    }
}

/// Which bodies may act on which.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub(crate) bounds: StepBounds,
    pub(super) links: Links,
    pub(super) has_contact: bool,
}

impl Graph {
    /// A body may come more than once.
    pub(super) fn for_each_neighbour(&self, store: &Bodies, slot: u32, mut found: impl FnMut(u32)) {
        self.links.of(slot).for_each(&mut found);
        if self.has_contact {
            self.bounds.for_each_near(self.bounds.ball(slot), |other| {
                if other != slot && store.can_hit([slot, other]) {
                    found(other);
                }
            });
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Flood {
    /// By slot.
    pub(super) nodes: Vec<Node>,
    /// The slots of each fill in turn.
    pub(super) members: Vec<u32>,
    /// By the lowest slot of each island. Empty until it is needed.
    pub(super) islands: Vec<Census>,
}

impl Flood {
    /// Counts the bodies of each island, if `work` bodies make that worth while. A fill can then
    /// be given up at the edge of a large pile.
    pub(super) fn take_census(&mut self, islands: Option<&Islands>, work: usize) {
        let Some(islands) = islands.filter(|_| work > LONG_FILL && self.islands.is_empty()) else {
            return;
        };
        self.islands.resize(islands.len(), Census::default());
        for (slot, node) in (0..islands.len() as u32).zip(&self.nodes) {
            self.islands[islands.of(slot) as usize].add(node);
        }
    }

    /// That of the island of `slot`, as far as it is known.
    pub(super) fn island(&self, islands: Option<&Islands>, slot: u32) -> Census {
        let islands = islands.filter(|_| (slot as usize) < self.islands.len());
        islands.map_or_else(Census::default, |own| self.islands[own.of(slot) as usize])
    }

    /// Marks the dynamic bodies that `seed` reaches, and returns their places in `members`. It gives
    /// up once they are `too_many`, or if they reach a fill that was given up.
    pub(super) fn fill(
        &mut self,
        (store, graph, islands): (&Bodies, &Graph, Option<&Islands>),
        seed: u32,
        mark: Mark,
        too_many: impl Fn(Census) -> bool,
    ) -> Option<(Range<usize>, Census)> {
        let (first, mut census) = (self.members.len(), Census::default());
        let mut is_lost = self.nodes[seed as usize].mark == Mark::Base;
        self.nodes[seed as usize].mark = mark;
        self.members.push(seed);
        while let Some(&slot) = self.members.get(first + census.all as usize).filter(|_| !is_lost) {
            census.add(&self.nodes[slot as usize]);
            self.take_census(islands, census.all as usize);
            is_lost = too_many(census) || too_many(self.island(islands, slot));
            graph.for_each_neighbour(store, slot, |other| {
                let node = &mut self.nodes[other as usize];
                is_lost |= node.mark == Mark::Base;
                if node.mark == Mark::Unseen && store.is_dynamic(other) {
                    node.mark = mark;
                    self.members.push(other);
                }
            });
        }
        if is_lost {
            self.members
                .drain(first..)
                .for_each(|slot| self.nodes[slot as usize].mark = Mark::Base);
            return None;
        }
        Some((first..self.members.len(), census))
    }
}
