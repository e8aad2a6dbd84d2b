//! Decides which groups are worth running apart from the rest.

use std::ops::Range;

use super::{
    flood::{Census, Flood, Graph, Mark, Node},
    needs::Needs,
    seeds,
};
use crate::{Course, Rules, Step, bodies::Bodies, islands::Islands};

// What a group that runs apart costs, in substeps of one body.
/// To make its solver.
const COST_OF_GROUP: f64 = 400.0;
/// To copy and sort one of its bodies.
const COST_OF_MEMBER: f64 = 6.0;
/// To take a substep, however few its bodies.
const COST_OF_SUBSTEP: f64 = 32.0;
/// To bound each body of the world.
const COST_OF_BOUND: f64 = 0.25;

impl Node {
    /// What it requires.
    pub(super) fn rate(self) -> Rate {
        Rate { substeps: self.required, is_cut: self.is_cut, is_shared: self.is_shared }
    }
}

/// How some bodies take a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rate {
    pub(crate) substeps: u32,
    /// Whether they take it in the segments of the [`Course`].
    pub(crate) is_cut: bool,
    /// Whether they take it with the companion. All that do must run as one.
    pub(crate) is_shared: bool,
}

impl Rate {
    fn join(self, other: Self) -> Self {
        Self {
            substeps: self.substeps.max(other.substeps),
            is_cut: self.is_cut | other.is_cut,
            is_shared: self.is_shared | other.is_shared,
        }
    }

    /// With at least the substeps of `base`.
    fn at_least(self, base: Self) -> Self {
        Self { substeps: self.substeps.max(base.substeps), ..self }
    }

    pub(super) fn serves(self, other: Self) -> bool {
        self.join(other) == self
    }

    /// Groups of one class run as one.
    fn class(self) -> (u32, bool) {
        if self.is_shared {
            (u32::MAX, true)
        } else {
            (self.substeps.next_power_of_two(), self.is_cut)
        }
    }

    /// How many substeps that makes.
    pub(crate) fn count(self, course: &Course) -> u32 {
        if self.is_cut { course.substeps(self.substeps) } else { self.substeps }
    }
}

/// All that a partition follows from.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub(crate) store: &'a Bodies,
    pub(crate) step: &'a Step<'a>,
    pub(crate) needs: &'a Needs,
    pub(crate) course: &'a Course,
    pub(crate) rules: Rules,
    /// `None` if they are those of another store.
    pub(crate) islands: Option<&'a Islands>,
}

impl Problem<'_> {
    /// The most bodies that are cheaper to run apart at `rate` than to raise the `base` for.
    fn most_apart(&self, rate: Rate, base: Rate) -> f64 {
        let [fine, coarse] = [rate.join(base), base].map(|own| f64::from(own.count(self.course)));
        let saved = self.store.count() as f64 * (fine - coarse - COST_OF_BOUND);
        let most = (saved - COST_OF_GROUP - COST_OF_SUBSTEP * fine) / (fine + COST_OF_MEMBER);
        if self.rules.exact { 0.0 } else { most }
    }
}

/// The bodies of all the groups of one class, by their slots.
#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) rate: Rate,
    pub(crate) members: Vec<u32>,
    /// The fixed and kinematic bodies that they may meet, in order.
    pub(crate) supports: Vec<u32>,
}

/// The bodies that one seed reaches.
#[derive(Debug)]
struct Fill {
    rate: Rate,
    members: Range<usize>,
    /// Its place in the list of groups, unless it stays with the base.
    group: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Partition {
    /// That of all the bodies in no group.
    pub(crate) base: Rate,
    pub(crate) groups: Vec<Group>,
    pub(crate) graph: Graph,
    flood: Flood,
    seeds: Vec<u32>,
    fills: Vec<Fill>,
    /// Whether `graph` is that of this step.
    has_graph: bool,
}

impl Partition {
    /// The first partition of a step.
    pub(crate) fn find(&mut self, problem: &Problem) {
        self.has_graph = false;
        if problem.needs.is_undivided || (problem.needs.are_even() && problem.course.is_steady()) {
            self.join_all(problem.needs, problem.course);
        } else {
            self.find_again(problem);
        }
    }

    /// Leaves no group, and a base that serves every body.
    pub(crate) fn join_all(&mut self, needs: &Needs, course: &Course) {
        self.groups.clear();
        self.base = Rate {
            substeps: needs.most_required(),
            is_cut: !course.is_steady(),
            is_shared: !needs.shared.is_empty(),
        };
    }

    /// Another, with the bounds as they have grown.
    pub(crate) fn find_again(&mut self, problem: &Problem) {
        self.base = Rate { substeps: problem.needs.base, ..Rate::default() };
        self.groups.clear();
        self.fills.clear();
        self.flood.members.clear();
        self.flood.islands.clear();
        if !(problem.needs.obstacles.is_empty() && problem.course.is_steady()) {
            self.make_graph(problem);
        }
        seeds::find(problem, &self.graph, &mut self.flood, &mut self.seeds);
        seeds::rank(problem, &mut self.flood, &mut self.seeds, &mut self.base);
        for index in 0..self.seeds.len() {
            self.grow(problem, self.seeds[index]);
        }
        while let Some(rate) = self.cheapest_to_join(problem) {
            self.base = self.base.join(rate);
        }
        self.gather(problem.store);
        self.graph.bounds.have_grown = false;
    }

    fn make_graph(&mut self, &Problem { store, step, course, rules, .. }: &Problem) {
        if !std::mem::replace(&mut self.has_graph, true) {
            self.graph.has_contact = !rules.without_contact;
            self.graph.links.fit(store, step);
            self.graph.bounds.fit(store, &step.field, step.dt);
            for (slot, excursion) in course.driven_bodies(store) {
                self.graph.bounds.allow(slot, store.radius(slot), excursion.slide);
            }
        }
    }

    /// Fills from `seed`, or else raises the base to what that requires.
    fn grow(&mut self, problem: &Problem, seed: u32) {
        let node = self.flood.nodes[seed as usize];
        let required = node.rate();
        if matches!(node.mark, Mark::Filled(_)) {
            return;
        }
        if !self.base.serves(required) {
            let most = problem.most_apart(required, self.base);
            if most >= 1.0 && self.fill(problem, seed, |census| f64::from(census.all) > most) {
                return;
            }
            self.base = self.base.join(required);
        }
        if node.preferred > self.base.substeps {
            self.fill(problem, seed, Census::is_pile);
        }
    }

    fn fill(&mut self, problem: &Problem, seed: u32, too_many: impl Fn(Census) -> bool) -> bool {
        self.make_graph(problem);
        let (among, mark) =
            ((problem.store, &self.graph, problem.islands), Mark::Filled(self.fills.len() as u32));
        let Some((members, census)) = self.flood.fill(among, seed, mark, too_many) else {
            return false;
        };
        let rates = self.flood.members[members.clone()].iter().map(|&slot| {
            let node = self.flood.nodes[slot as usize];
            let preferred = if census.is_pile() { 0 } else { node.preferred };
            Rate { substeps: node.required.max(preferred), ..node.rate() }
        });
        self.fills.push(Fill {
            rate: rates.fold(Rate::default(), Rate::join),
            members,
            group: None,
        });
        true
    }

    /// The rate of each fill that the base does not serve, and its size.
    fn above_base(&self) -> impl Iterator<Item = (Rate, usize)> {
        let fills = self.fills.iter().filter(|fill| !self.base.serves(fill.rate));
        fills.map(|fill| (fill.rate.at_least(self.base), fill.members.len()))
    }

    /// The rate of the lowest class that is not worth running apart.
    fn cheapest_to_join(&self, problem: &Problem) -> Option<Rate> {
        let mut last = None;
        loop {
            let classes = self.above_base().map(|(rate, _)| rate.class());
            last = Some(classes.filter(|&class| Some(class) > last).min()?);
            let fills = self.above_base().filter(|(rate, _)| Some(rate.class()) == last);
            let (rate, count) = fills.reduce(|a, b| (a.0.join(b.0), a.1 + b.1))?;
            if rate.is_shared && self.base.is_shared
                || count as f64 > problem.most_apart(rate, self.base)
            {
                return Some(rate);
            }
        }
    }

    /// Makes a group of each class.
    fn gather(&mut self, store: &Bodies) {
        for fill in self.fills.iter_mut().filter(|fill| !self.base.serves(fill.rate)) {
            let rate = fill.rate.at_least(self.base);
            let known = self.groups.iter().position(|group| group.rate.class() == rate.class());
            let number = *fill.group.insert(known.unwrap_or(self.groups.len()));
            if known.is_none() {
                self.groups.push(Group { rate, members: Vec::new(), supports: Vec::new() });
            }
            let group = &mut self.groups[number];
            group.rate = group.rate.join(rate);
            group.members.extend(&self.flood.members[fill.members.clone()]);
        }
        for Group { members, supports, .. } in &mut self.groups {
            for &slot in &*members {
                self.graph.for_each_neighbour(store, slot, |other| {
                    supports.extend((!store.is_dynamic(other)).then_some(other));
                });
            }
            supports.sort_unstable();
            supports.dedup();
        }
    }

    /// The number of the group that the body in `slot` is a member of.
    #[inline]
    pub(crate) fn group_of(&self, slot: u32) -> Option<usize> {
        match self.flood.nodes.get(slot as usize).filter(|_| !self.groups.is_empty())?.mark {
            Mark::Filled(fill) => self.fills[fill as usize].group,
            _ => None,
        }
    }

    /// Whether no group can have met anything that it ran without, as the bounds now are.
    pub(crate) fn holds(&mut self, store: &Bodies) -> bool {
        let mut holds = true;
        if std::mem::take(&mut self.graph.bounds.have_grown) {
            for (number, group) in self.groups.iter().enumerate() {
                for &slot in &group.members {
                    self.graph.for_each_neighbour(store, slot, |other| {
                        holds &= self.group_of(other) == Some(number)
                            || group.supports.binary_search(&other).is_ok();
                    });
                }
            }
        }
        holds
    }

    /// The most substeps that any body takes.
    pub(crate) fn most_substeps(&self, course: &Course) -> u32 {
        let counts = self.groups.iter().map(|group| group.rate.count(course));
        counts.fold(self.base.count(course), u32::max)
    }
}
