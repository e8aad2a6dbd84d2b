//! One island in one substep: how each pass starts, when to solve it directly, and when to stop.
//!
//! A pass's *change* is the most that it alters any contact's relative speed. The island's *support* is
//! the mean speed that contact gave its bodies in the last substep: at rest, gravity times the substep.

use phys_core::tolerance;

use super::{
    law::CRUSHED,
    tally::{Census, Norms, Order},
};
use crate::tune;

/// No island stops while a change would carry a contact this share of its thickness in the substep.
const TRAVEL: f32 = 0.01;

/// The same under a heavy load, where an overlap would be slow to go.
const HEAVY_TRAVEL: f32 = 1e-3;

/// A load is heavy if it would carry a body this many times its thickness in a substep.
const HEAVY: f32 = 10.0;

/// An island is still, and stops at once, with a change below this share of its support.
const STILL: f32 = 1e-3;

/// The same with boxes or capsules. A stack magnifies the sway that is left.
const STILL_SOLIDS: f32 = 2e-5;

/// Any other takes at least this many passes, which damps what it has not yet resolved,
const FEWEST_PASSES: u32 = 4;

/// and stops once the change is this share of the first, or so many times its support.
const REDUCTION: f32 = 0.2;
const ROUGH: f32 = 8.0;

/// The latter, while its load is far from what it will be.
const ROUGH_WHILE_COLD: f32 = 0.1;

/// A change below this share of the speeds and loads is rounding error.
const NOISE: f32 = 1e-6;

/// A contact that bears this many bodies like its own is in a stack, or in a tall one.
const STACKED: f32 = 4.0;
const TALL: f32 = 20.0;

/// An island is uneven if its masses differ by more than this factor.
const UNEVEN: f32 = 30.0;

/// A direct solve of so few bodies costs about as much as a dozen passes.
const FEW: u32 = 16;

/// The most bodies among which a squeeze or a stubborn overlap is looked for.
const SOME: u32 = 64;

/// An island of more bodies is seldom narrow, and costs much to examine.
const MANY: u32 = 1024;

/// A driven thing must be able to move its island, or this many of the heaviest body.
const MOVED_BODIES: f32 = 8.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// Its lowest slot.
    pub(super) root: u32,
    pub(super) census: Census,
    pub(super) order: Order,
    /// Of the pass in hand.
    pub(super) norms: Norms<f32>,
    /// The deepest overlap, over the thickness.
    pub(super) overlap: f32,
    /// The greatest impulse at the start.
    load: f32,
    /// The change of the first pass, and of the last.
    first: f32,
    change: f32,
    /// The [sum](Norms::sum) of the last pass.
    last_sum: f32,
    /// The pass after which it was last solved directly, or zero.
    last_direct: u32,
    /// Whether that was only to bring it to rest.
    pub(super) is_settling: bool,
    is_cold: bool,
}

impl Progress {
    pub(super) fn new(root: u32) -> Self {
        Self { root, ..Self::default() }
    }

    /// Orders the first pass. It rescales the warm start by the factor that leaves the least energy.
    pub(super) fn start(&mut self) {
        let Census { warm_energy, mass, heaviest, has_rods, has_solids, is_driven, .. } =
            self.census;
        let Norms { sum: work, magnitude, speed: load, share: overlap } =
            std::mem::take(&mut self.norms);
        // Terms that cancel are the noise of an unfinished solve, and tell nothing of the whole.
        let noise = 0.5 * (magnitude - work.abs()) / warm_energy;
        let best = -work / (warm_energy * (1.0 + noise * noise));
        // A driven thing may be working on a contact that yields, which no larger impulse would stop.
        let best = best.clamp(-1.0, if is_driven { 0.0 } else { 1.0 });
        // Small rescalings calm a pile of spheres, but they pump the sway of a stack.
        let least = if has_solids { tune("SAMIN", 0.05) } else { tune("AMIN", 1e-4) };
        let factor = if best.abs() > least && !has_rods { best } else { 0.0 };

        self.load = load;
        self.overlap = overlap;
        self.is_cold = factor > 0.1 || warm_energy == 0.0;
        let heaviest = mass.min(MOVED_BODIES * heaviest);
        self.order = Order { is_active: true, is_direct: false, factor, heaviest };
    }

    /// Orders what follows so many `passes` of a substep of `h`. A stack is brought to rest only if it `may_settle`.
    pub(super) fn judge(&mut self, passes: u32, h: f32, may_settle: bool) {
        let Norms { sum, speed, share, .. } = std::mem::take(&mut self.norms);
        let (change, travel) = (speed.sqrt(), share.sqrt() * h);
        self.change = change;
        if passes == 1 {
            self.first = change;
        }
        let Census { bodies, has_solids, has_rods, fastest, .. } = self.census;
        let support = self.support();
        let is_heavy = self.load * travel > tune("HEAVY", HEAVY) * change;
        let is_firm = travel <= if is_heavy { HEAVY_TRAVEL } else { tune("CEIL", TRAVEL) };
        let is_noise = change <= NOISE * (fastest.sqrt() + 0.5 * self.load) || change.is_nan();
        let is_still = is_noise
            || is_firm
                && change
                    <= support
                        * if has_solids { tune("STAU", STILL_SOLIDS) } else { tune("TAU", STILL) };
        let rough = (tune("REL", REDUCTION) * self.first)
            .max(support * if self.is_cold { ROUGH_WHILE_COLD } else { tune("CTAU", ROUGH) });
        let is_rough =
            is_firm && passes >= tune("P", FEWEST_PASSES as f32) as u32 && change <= rough;

        // Where passes hide a large error behind a small change, they are not trusted.
        let is_untried = self.last_direct == 0 && !has_rods;
        let is_fragile =
            self.is_slender() || bodies <= FEW && self.is_uneven() && change > 0.02 * self.first;
        let must = is_untried && (is_heavy && bodies <= FEW || self.is_slack());
        let is_calm = self.first <= tune("CALM", 0.3) * support
            && has_solids
            && self.height() > tune("STACKED", STACKED);
        let settles = is_untried
            && may_settle
            && is_calm
            && is_rough
            && !is_still
            && (bodies <= MANY || self.is_tall());
        let is_done = !must
            && !settles
            && (is_still
                || is_rough
                    && !(is_untried && is_fragile)
                    && !(has_rods && bodies <= FEW && passes < 24));

        let patience = match self.last_direct {
            0 if self.is_slender() => 2,
            0 if self.is_uneven() && (bodies <= SOME || is_heavy) => 12,
            0 if bodies <= MANY => 32,
            0 => 256,
            last => last + (last / 2).max(8),
        };
        let is_direct = !is_done && !has_rods && (must || settles || passes >= patience);
        if is_direct {
            self.last_direct = passes;
            self.is_settling = settles && !must && !is_fragile;
        }
        if tune("LOG", 0.0) > 0.0
            && bodies as f32 >= tune("LOG", 0.0)
            && (is_done || is_direct || tune("ALL", 0.0) > 0.0)
        {
            eprintln!(
                "n={bodies} pass={passes} first={:.2e} change={change:.2e} travel={travel:.2e} support={support:.2e} load={:.2e} ov={:.4} f={:.3} cold={} direct={is_direct}",
                self.first, self.load, self.overlap, self.order.factor, self.is_cold
            );
        }

        // As in conjugate gradients, the leap is the ratio of the last two residuals. One that grows restarts it.
        let ratio = sum / std::mem::replace(&mut self.last_sum, sum);
        let factor = if ratio <= 1.0 && !is_done { ratio } else { 0.0 };
        self.order = Order { is_active: !is_done, is_direct, factor, ..self.order };
    }

    /// Starts its passes afresh, or ends them.
    pub(super) fn restart(&mut self, is_active: bool) {
        self.order = Order { is_active, is_direct: false, factor: 0.0, ..self.order };
        self.norms = Norms::default();
        self.last_sum = 0.0;
    }

    /// Whether any pass has changed it since it started.
    pub(super) fn has_changed(&self) -> bool {
        self.norms.sum > 0.0 || self.last_sum > 0.0
    }

    fn support(&self) -> f32 {
        (self.census.warm_energy / self.census.mass).sqrt()
    }

    /// About the speed by which its contacts are wrong, and the speed that they must give its bodies.
    pub(super) fn speeds(&self) -> [f32; 2] {
        let preload = self.census.preload * self.order.heaviest;
        let speed = self.first.max(self.support()).max(1e-3 * preload);
        [self.change.max(1e-3 * speed), speed]
    }

    /// How many bodies like its own its most loaded contact bears.
    fn height(&self) -> f32 {
        if self.load > 0.0 {
            (0.5 * self.load / self.support()).min(self.census.bodies as f32)
        } else {
            0.0
        }
    }

    pub(super) fn is_tall(&self) -> bool {
        self.height() > TALL
    }

    /// Whether it is a tall stack or a long row, only a few bodies wide.
    fn is_slender(&self) -> bool {
        let width = if self.census.has_solids { 8.0 } else { 3.0 };
        self.is_tall() && self.census.bodies as f32 <= width * self.height()
    }

    fn is_uneven(&self) -> bool {
        self.census.heaviest * self.census.inverse_lightest > UNEVEN
    }

    /// Whether it overlaps something that does not give way, with less load than a squeeze would bear.
    fn lacks_preload(&self) -> bool {
        self.census.slackness * self.order.heaviest * CRUSHED > 1.0
    }

    /// Whether it may be in a squeeze that does not yet bear its load.
    fn is_slack(&self) -> bool {
        self.census.bodies <= SOME && self.census.is_enclosed() && self.lacks_preload()
    }

    /// Whether it is left with an overlap that passes would be slow to remove.
    pub(super) fn is_stubborn(&self) -> bool {
        let Census { bodies, has_rods, preload, .. } = self.census;
        let is_squeezed = preload > 0.0 && !self.lacks_preload();
        let is_slow = self.is_slender() || self.is_uneven() && bodies <= SOME;
        self.overlap > 2.0 * tolerance::OVERLAP && is_slow && !has_rods && !is_squeezed
    }
}
