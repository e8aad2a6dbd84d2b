//! Decides, island by island, how each pass starts and when no more are needed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use phys_core::tolerance;

use super::{
    law::CRUSHED,
    tally::{Census, Norms, Tally},
};
use crate::{
    bodies::{Bodies, Pair, common},
    islands::Islands,
    tune,
};

/// The most passes that an island has in a substep.
const MAX_PASSES: u32 = 2000;

/// What an island's contacts and bodies are to do in the next pass.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Order {
    pub(super) is_active: bool,
    /// Whether it is to be solved directly first.
    pub(super) is_direct: bool,
    /// Of the [leap](super::leap).
    pub(super) factor: f32,
    /// The mass that driven things must be able to move.
    pub(super) heaviest: f32,
}

/// What a step's contacts took.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effort {
    pub(crate) passes: usize,
    /// The id and the handle of a body in an island that ran out of passes.
    pub(crate) unconverged: Option<(u32, u32)>,
}

/// One island in one substep.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    root: u32,
    pub(super) census: Census,
    pub(super) order: Order,
    norms: Norms<f32>,
    /// The deepest overlap at the start, over the thickness.
    overlap: f32,
    /// The greatest impulse at the start.
    load: f32,
    /// The greatest change of speed in the first pass.
    first: f32,
    /// The same in the last.
    change: f32,
    /// The [sum](Norms::sum) of the last pass.
    last_sum: f32,
    has_tried_direct: bool,
    is_cold: bool,
}

impl Progress {
    /// The mean speed that contact gave its bodies in the last substep.
    pub(super) fn support(&self) -> f32 {
        (self.census.warm_energy / self.census.mass).sqrt()
    }

    /// About the speed by which its contacts are wrong, and the speed that they must give its bodies.
    pub(super) fn speeds(&self) -> [f32; 2] {
        let speed =
            self.first.max(self.support()).max(1e-3 * self.census.preload * self.order.heaviest);
        [self.change.max(1e-3 * speed), speed]
    }

    fn start(&mut self) {
        let Census { warm_energy, mass, heaviest, has_rods, is_driven, .. } = self.census;
        let Norms { sum: work, magnitude, speed: load, share: overlap } =
            std::mem::take(&mut self.norms);
        // A driven thing may be doing work on a contact that yields, which no larger impulse would stop.
        // Terms that cancel are the noise of an unfinished solve, and tell nothing of the whole.
        let noise = (magnitude - work.abs()) / warm_energy;
        let best = (-work / (warm_energy * (1.0 + noise * noise * tune("COH", 0.25))))
            .clamp(-1.0, if is_driven { 0.0 } else { 1.0 });
        let factor = if best.abs() > tune("AMIN", 1e-4) && !has_rods { best } else { 0.0 };
        (self.load, self.overlap) = (load, overlap);
        self.is_cold = !(factor <= 0.1 && warm_energy > 0.0);
        self.order =
            Order { is_active: true, is_direct: false, factor, heaviest: mass.min(8.0 * heaviest) };
    }

    /// After `passes` of a substep of `h`.
    fn judge(&mut self, passes: u32, h: f32) {
        let Norms { sum, speed, share, .. } = std::mem::take(&mut self.norms);
        let (change, travel, support) = (speed.sqrt(), share.sqrt() * h, self.support());
        self.change = change;
        if passes == 1 {
            self.first = change;
        }
        let Census { bodies, has_solids, has_rods, fastest, .. } = self.census;
        let noise = 1e-6 * (fastest.sqrt() + 0.5 * self.load);
        let may_go_direct =
            bodies <= 1024 && !self.has_tried_direct && !has_rods && tune("DIRECT", 1.0) > 0.0;
        let is_tall = self.is_tall() && may_go_direct;
        let is_uneven = self.is_uneven() && bodies <= 16 && may_go_direct;
        let is_heavy = self.load > tune("HEAVY", 400.0) * support;

        let still = noise.max(
            support
                * if is_tall {
                    tune("TTAU", 1e-3)
                } else if has_solids {
                    tune("STAU", 1e-4)
                } else {
                    tune("TAU", 1e-3)
                },
        );
        let height = self.height();
        let least = if has_solids && change > 0.0 {
            (tune("HP", 1.5) * height * (height * support * travel / change).sqrt())
                .clamp(tune("SP", 4.0), tune("MP", 16.0))
        } else {
            tune("P", 3.0)
        };
        let rough = if is_tall {
            0.0
        } else if is_uneven {
            0.02 * self.first
        } else if is_heavy {
            tune("HTAU", 0.3) * support
        } else {
            (tune("REL", 0.2) * self.first)
                .max(support * if self.is_cold { 0.1 } else { tune("CTAU", 8.0) })
        };
        let is_slack = self.census.is_enclosed()
            && self.census.slackness * self.order.heaviest * CRUSHED > 1.0
            && bodies <= 64
            && may_go_direct;
        let is_firm = travel <= tune("CEIL", 0.02);
        let is_done = !(change > noise)
            || is_firm && (change <= still || passes as f32 >= least && change <= rough);
        let is_done = is_done && !is_slack;
        let patience = if is_tall {
            2
        } else if is_uneven {
            12
        } else {
            (bodies * 2).clamp(tune("PAT", 32.0) as u32, 128)
        };
        let is_direct = !is_done && (passes >= patience || is_slack) && may_go_direct;
        self.has_tried_direct |= is_direct;
        let ratio = sum / std::mem::replace(&mut self.last_sum, sum);
        let factor = if passes > 1 && ratio <= tune("RESTART", 1.0) && !is_done {
            ratio.min(1.0) * tune("BETA", 1.0)
        } else {
            0.0
        };
        if tune("LOG", 0.0) > 0.0
            && bodies as f32 >= tune("LOG", 0.0)
            && (is_done || is_direct || tune("ALL", 0.0) > 0.0)
        {
            eprintln!(
                "n={bodies} pass={passes} first={:.2e} change={change:.2e} travel={travel:.2e} support={support:.2e} load={:.2e} ov={:.4} f={:.3} cold={} direct={is_direct}",
                self.first, self.load, self.overlap, self.order.factor, self.is_cold
            );
        }
        self.order = Order { is_active: !is_done, is_direct, factor, ..self.order };
    }

    /// Follows a direct solve that changed its impulses.
    pub(super) fn restart(&mut self, has_converged: bool) {
        self.order = Order { is_active: !has_converged, factor: 0.0, ..self.order };
        self.last_sum = 0.0;
    }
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
        (island.order.is_active && (island.norms.sum > 0.0 || island.last_sum > 0.0))
            .then_some(island.order.factor)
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
                self.islands.push(Progress { root: part.root, ..Progress::default() });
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
        let mut any_direct = false;
        for &number in &self.active {
            let island = &mut self.islands[number as usize];
            island.judge(passes, h);
            any_direct |= island.order.is_direct;
            if passes >= MAX_PASSES && island.order.is_active {
                island.restart(true);
                let tag = store.tag(island.root);
                self.effort.unconverged =
                    self.effort.unconverged.into_iter().chain([(tag.id, tag.handle)]).min();
            }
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
            island.restart(!is_wanted(island));
            island.norms = Norms::default();
            self.active.extend(island.order.is_active.then_some(number));
        }
        !self.active.is_empty()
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

impl Progress {
    pub(super) fn has_overlap(&self) -> bool {
        self.overlap > tolerance::OVERLAP
    }

    /// How many bodies like its own its most loaded contact bears.
    fn height(&self) -> f32 {
        (0.5 * self.load / self.support()).min(self.census.bodies as f32)
    }

    fn is_tall(&self) -> bool {
        self.census.has_solids && self.height() > tune("TALL", 20.0)
    }

    fn is_uneven(&self) -> bool {
        self.census.heaviest * self.census.inverse_lightest > tune("UNEVEN", 30.0)
    }

    /// Whether it is left with an overlap that passes would be slow to remove.
    pub(super) fn is_stubborn(&self) -> bool {
        let Census { bodies, has_rods, slackness, .. } = self.census;
        let is_squeezed = slackness > 0.0 && slackness * self.order.heaviest * CRUSHED <= 1.0;
        let is_slow = self.is_tall() && bodies <= 1024 || self.is_uneven() && bodies <= 64;
        self.overlap > 2.0 * tolerance::OVERLAP && is_slow && !has_rods && !is_squeezed
    }

    pub(super) fn is_deep(&self) -> bool {
        self.overlap > tune("DEEP", 0.03)
    }
}
