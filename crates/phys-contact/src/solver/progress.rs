//! One island in one substep: how each pass starts, when to solve it directly, and when to stop.
//!
//! A pass's *change* is the most that it alters any contact's relative speed. The island's *support* is
//! the mean speed that contact gave its bodies in the last substep: at rest, gravity times the substep.

use phys_core::tolerance;

use super::{
    census::Census,
    law::CRUSHED,
    tally::{Norms, Order},
};

/// No island stops while a change would carry a contact this share of its thickness in the substep.
const TRAVEL: f32 = 0.015;

/// The same under a heavy load, where an overlap would be slow to go.
const HEAVY_TRAVEL: f32 = 4e-3;

/// A load is heavy if it would carry a body this many times its thickness in a substep.
const HEAVY: f32 = 10.0;

/// An island is still, and stops at once, with a change below this share of its support.
const STILL: f32 = 1e-3;

/// The same with solids. A stack magnifies the sway that is left.
const STILL_SOLIDS: f32 = 2e-5;

/// Any other takes at least this many passes, which damps what it has not yet resolved,
const FEWEST_PASSES: u32 = 4;

/// and stops once the change is this share of the first, or so many times its support.
const REDUCTION: f32 = 0.2;
const ROUGH: f32 = 8.0;

/// The latter, while its load is still growing.
const ROUGH_WHILE_COLD: f32 = 0.1;

/// The reduction where a small change may hide a large error.
const FINE_REDUCTION: f32 = 0.02;

/// Friction can make passes go round in a cycle. After so many, only the travel counts.
const CYCLING_PASSES: u32 = 256;

/// The same among more than a few bodies, where a direct solve is dear.
const HEAP_PASSES: u32 = 40;
const FEW: u32 = 16;

/// A change below this share of the speeds and loads is rounding error.
const NOISE: f32 = 1e-6;

/// The warm start is rescaled by a factor of at most this much more than one.
const GREATEST_RESCALING: f32 = 3.0;

/// Smaller rescalings are left out. They calm a pile of spheres, but they pump the sway of a stack.
const LEAST_RESCALING: f32 = 1e-4;
const LEAST_RESCALING_OF_SOLIDS: f32 = 0.2;

/// A contact that bears this many bodies like its own is in a stack, or in a tall one.
const STACKED: f32 = 3.0;
const TALL: f32 = 20.0;

/// Passes hold a stack as springs would, with a stiffness that grows as their number squared. It buckles
/// under its own weight unless that is above height³·g·h²/thickness. This is the margin, and the most.
const STIFFENING: f32 = 3.0;
const MOST_STIFFENING_PASSES: f32 = 32.0;

/// The most passes that an island is given to take up its weight, when it starts at rest.
const STARTING_PASSES: u32 = 1000;

/// An overlap of this share of the thickness gets more than one pass in a substep.
const DEEP: f32 = 0.03;

/// A direct solve costs about as much as this many passes, and two more for each body, up to the most.
const PATIENCE: u32 = 12;
const MOST_PATIENCE: u32 = 200;

/// A direct solve of a wide heap costs about as much as this many.
const STUCK_PASSES: u32 = 1000;

/// An island is uneven if its masses differ by more than this factor.
const UNEVEN: f32 = 30.0;

/// The most bodies of an island that is small, and so quick to solve directly.
const SMALL: u32 = 64;

/// An island of more is seldom narrow, and costs much to examine.
const LARGE: u32 = 1024;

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
    support: f32,
    /// The greatest impulse at the start.
    load: f32,
    /// How many bodies like its own that impulse bears.
    height: f32,
    /// The change of the first pass, and of the last.
    first: f32,
    change: f32,
    /// The latter times the substep, over the thickness.
    travel: f32,
    /// The [sum](Norms::sum) of the last pass.
    last_sum: f32,
    /// The pass after which it was last solved directly, or zero.
    last_direct: u32,
    /// Whether that was only because it may be a stack.
    pub(super) is_settling: bool,
    is_cold: bool,
}

impl Progress {
    pub(super) fn new(root: u32) -> Self {
        Self { root, ..Self::default() }
    }

    /// Orders the first pass. It rescales the warm start by the factor that leaves the least energy.
    pub(super) fn start(&mut self) {
        let Census { bodies, warm_energy, mass, heaviest, has_rods, has_solids, .. } = self.census;
        let Norms { sum: work, magnitude, speed: load, share } = std::mem::take(&mut self.norms);
        // Terms that cancel are the noise of an unfinished solve, and tell nothing of the whole.
        let noise = 0.5 * (magnitude - work.abs()) / warm_energy;
        let best = -work / (warm_energy * (1.0 + noise * noise));
        let may_be_crushed = self.census.is_enclosed() || has_rods;
        // No larger impulse would stop a driver whose contact yields.
        let most = if self.census.is_driven && may_be_crushed { 0.0 } else { GREATEST_RESCALING };
        let least = if has_solids { LEAST_RESCALING_OF_SOLIDS } else { LEAST_RESCALING };
        let is_trusted = best.abs() > least && !has_rods && !self.is_loaded_bed();
        let factor = if is_trusted { best.clamp(-1.0, most) } else { 0.0 };

        self.support = (warm_energy / mass).sqrt();
        self.load = load;
        self.height = if load > 0.0 { (0.5 * load / self.support).min(bodies as f32) } else { 0.0 };
        self.overlap = share;
        self.is_cold = factor > 0.1 || warm_energy == 0.0;
        let heaviest = mass.min(MOVED_BODIES * heaviest);
        let driven_mass = if may_be_crushed { heaviest } else { f32::INFINITY };
        self.order = Order { is_active: true, is_direct: false, factor, heaviest, driven_mass };
    }

    /// Takes the norms of the pass of this number, from one, in a substep of `h`.
    pub(super) fn measure(&mut self, pass: u32, h: f32) {
        self.change = self.norms.speed.sqrt();
        self.travel = self.norms.share.sqrt() * h;
        if pass == 1 {
            self.first = self.change;
        }
    }

    /// Orders what follows so many `passes`. Unless `few_sway`, a stack is brought to rest only if that is near.
    pub(super) fn judge(&mut self, passes: u32, few_sway: bool) {
        let is_untried = self.last_direct == 0;
        let must = is_untried && self.must_be_direct();
        let calm = if few_sway { 1.0 } else { STILL };
        let settles = is_untried && passes > 1 && self.sways() && self.first <= calm * self.support;
        let is_done = !must && !settles && (self.is_still() || self.is_near_enough(passes));

        let is_direct =
            !is_done && (must || settles || self.patience().is_some_and(|due| passes >= due));
        if is_direct {
            self.last_direct = passes;
            // Heaps can pass for stacks, but the direct solve can tell them apart.
            let is_early = passes < PATIENCE;
            self.is_settling = !must && is_untried && is_early && self.census.has_solids;
        }
        // As in conjugate gradients, the leap is the ratio of the last two residuals. One that grows restarts it.
        let sum = std::mem::take(&mut self.norms).sum;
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

    /// Whether any solve has changed it since it started.
    pub(super) fn has_changed(&self) -> bool {
        self.norms.sum > 0.0 || self.last_sum > 0.0 || self.last_direct > 0
    }

    /// About the speed by which its contacts are wrong, and the speed that they must give its bodies.
    pub(super) fn speeds(&self) -> [f32; 2] {
        let preload = self.census.preload * self.order.heaviest;
        let speed = self.first.max(self.support).max(1e-3 * preload);
        [self.change.max(1e-3 * speed), speed]
    }

    fn is_heavy(&self) -> bool {
        self.load * self.travel > HEAVY * self.change
    }

    fn is_firm(&self) -> bool {
        self.travel <= if self.is_heavy() { HEAVY_TRAVEL } else { TRAVEL }
    }

    fn is_still(&self) -> bool {
        let still = if self.census.has_solids { STILL_SOLIDS } else { STILL };
        // The direct solve has none of the rounding of a great load.
        let load = if self.last_direct == 0 && self.is_fragile() { 0.0 } else { self.load };
        let noise = NOISE * (self.census.fastest.sqrt() + 0.5 * load);
        self.change <= noise
            || self.change.is_nan()
            || self.is_firm() && self.change <= still * self.support
    }

    fn is_near_enough(&self, passes: u32) -> bool {
        let is_heap = self.census.bodies > FEW && self.support > 0.0 && !self.is_heavy();
        let allowed = if passes >= if is_heap { HEAP_PASSES } else { CYCLING_PASSES } {
            f32::INFINITY
        } else if self.last_direct == 0 && self.is_slender() {
            0.0
        } else if self.is_fragile()
            && (self.last_direct == 0 || self.is_settling || self.census.has_rods)
        {
            (FINE_REDUCTION * self.first)
                .max(STILL_SOLIDS * self.support * self.census.bodies as f32)
        } else {
            let rough = if self.is_cold { ROUGH_WHILE_COLD } else { ROUGH };
            (REDUCTION * self.first).max(rough * self.support)
        };
        self.change <= allowed && self.is_firm() && passes >= self.fewest_passes()
    }

    fn fewest_passes(&self) -> u32 {
        let Census { bodies, has_solids, fastest, .. } = self.census;
        // What the start leaves unsolved would keep a stack rocking.
        let starts_at_rest = (has_solids || self.is_small())
            && self.support == 0.0
            && self.first * self.first > 0.1 * fastest;
        if starts_at_rest && self.change > STILL * self.first {
            return STARTING_PASSES;
        }
        let is_column = bodies as f32 <= 2.0 * self.height;
        let stands = is_column || self.first <= self.support;
        let fine = if is_column { STILL } else { 0.1 * STILL };
        if self.is_stack()
            && stands
            && self.change > (fine * self.support).max(FINE_REDUCTION * self.first)
        {
            // In a wall each body has two supports, and so twice the height that their loads show.
            let height = if is_column { self.height } else { 2.0 * self.height };
            let sag = self.support * self.travel / self.change;
            let passes = STIFFENING * height * (height * sag).sqrt();
            return FEWEST_PASSES.max(passes.min(MOST_STIFFENING_PASSES) as u32);
        }
        FEWEST_PASSES
    }

    /// The passes after which it is solved directly, if they have not sufficed.
    fn patience(&self) -> Option<u32> {
        let bodies = self.census.bodies;
        match self.last_direct {
            0 if self.is_slender() => Some(2),
            0 if self.is_uneven() && self.is_heavy() => Some(PATIENCE),
            0 => Some((PATIENCE + 2 * bodies).min(MOST_PATIENCE)),
            // Rods take no part in it, and it would only spoil their leaps.
            last => (!self.census.has_rods).then(|| {
                last + (last / 2)
                    .max(if self.is_settling { PATIENCE + 2 * bodies } else { 8 })
                    .min(MOST_PATIENCE)
            }),
        }
    }

    /// Passes would lose a heavy load in rounding, and cannot tell a squeeze from any other overlap.
    fn must_be_direct(&self) -> bool {
        let Census { preload, is_driven, .. } = self.census;
        let may_be_squeezed =
            self.census.is_enclosed() && (self.lacks_preload() || is_driven && preload > 0.0);
        self.is_small() && (self.is_heavy() || may_be_squeezed)
    }

    fn is_stack(&self) -> bool {
        self.census.has_solids && self.height > STACKED
    }

    /// Whether it is a thin stack that is not still.
    pub(super) fn sways(&self) -> bool {
        self.is_stack() && self.is_thin() && !self.is_still()
    }

    /// Whether it is only a few bodies wide.
    fn is_thin(&self) -> bool {
        let width = if self.census.has_solids { 8.0 } else { 3.0 };
        self.census.bodies as f32 <= width * self.height
    }

    /// Whether it is a tall stack or a long row.
    pub(super) fn is_slender(&self) -> bool {
        self.height > TALL && self.is_thin()
    }

    pub(super) fn is_small(&self) -> bool {
        self.census.bodies <= SMALL
    }

    /// Whether so many passes have failed that a direct solve is worth any price.
    pub(super) fn is_stuck(&self) -> bool {
        self.last_direct >= STUCK_PASSES
    }

    fn is_uneven(&self) -> bool {
        self.census.heaviest * self.census.inverse_lightest > UNEVEN
    }

    /// Whether many bodies bear one that outweighs them all. Its chains of force take long to find, and
    /// a rescaling or a solve of a few contacts would break them.
    pub(super) fn is_loaded_bed(&self) -> bool {
        !self.is_small() && self.census.heaviest > 0.5 * self.census.mass
    }

    /// Whether a small change may hide a large error.
    fn is_fragile(&self) -> bool {
        self.is_slender() || self.is_small() && (self.is_uneven() || self.census.has_rods)
    }

    /// Whether it overlaps something that does not give way, with less load than a squeeze would bear.
    fn lacks_preload(&self) -> bool {
        self.census.slackness * self.order.heaviest * CRUSHED > 1.0
    }

    pub(super) fn is_deep(&self) -> bool {
        self.overlap > DEEP
    }

    /// Whether it is left with an overlap that passes would be slow to remove.
    pub(super) fn is_stubborn(&self) -> bool {
        let Census { bodies, has_rods, preload, .. } = self.census;
        let is_squeezed = preload > 0.0 && !self.lacks_preload();
        let is_slow = self.is_slender() || self.is_uneven() && (bodies <= LARGE || self.is_deep());
        self.overlap > 2.0 * tolerance::OVERLAP && is_slow && !has_rods && !is_squeezed
    }
}
