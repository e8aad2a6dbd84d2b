//! How far particles may go before their neighbours are found again.
//!
//! A thick skin adds pairs to every substep, and a thin one adds searches. The choice never changes
//! a result.

/// What a search costs, over what a skin as thick as a radius adds to one substep.
const SEARCH_COST: f64 = 3.0;

const THINNEST: f64 = 0.02;
const THICKEST: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(super) struct Skin {
    /// As a share of the smallest radius.
    pub(super) share: f64,
    /// The substeps that it has lasted.
    age: f64,
}

impl Default for Skin {
    fn default() -> Self {
        Self { share: 0.1, age: 0.0 }
    }
}

impl Skin {
    /// Counts a substep. Tells whether the particles have slowed so much that a thinner skin would pay.
    pub(super) fn is_too_thick(&mut self) -> bool {
        self.age += 1.0;
        self.share > THINNEST && self.best() < 0.5 * self.share
    }

    /// Follows a search that was needed because the skin was worn through, or was too thick.
    pub(super) fn adapt(&mut self) {
        *self = Self { share: self.best().clamp(THINNEST, THICKEST), age: 0.0 };
    }

    /// Follows a search for any other reason.
    pub(super) fn renew(&mut self) {
        self.age = 0.0;
    }

    /// The share that costs least, if particles go on crossing this one in its age.
    fn best(&self) -> f64 {
        (SEARCH_COST * self.share / self.age.max(1.0)).sqrt()
    }
}
