//! Pairs of spheres in flight. They get a contact only once they may touch, which spares the solver
//! most of a gas or of a pile that is still falling.

use glam::DVec3;

use crate::{
    bodies::{Bodies, Pair, Resting},
    solver::surroundings::Surroundings,
};

/// Two spheres are apart once the gap is this share of the sum of their radii.
const APART: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ballistic {
    pub(crate) pair: Pair,
    /// They may touch once their centres are this close. It is negative if they bounce.
    reach: f32,
}

impl Ballistic {
    /// `None` unless both bodies are spheres that started the collision step in flight and apart.
    #[inline(always)]
    pub(crate) fn of(pair @ [a, b]: Pair, at: &Surroundings) -> Option<Self> {
        let store = at.store;
        let is_free = |slot| store.resting(slot) == Resting::Free;
        if !(is_free(a) & is_free(b)) || at.is_exact || store.has_manifold(pair) {
            return None;
        }
        let radii = (store.radius(a) + store.radius(b)) * (1.0 + APART);
        // Impacts keep a bouncy pair apart. Any other may be stopped short by the solver, so it needs
        // the room that its bounds allow for one substep.
        let room = |slot: u32| store.swept_bounds[slot as usize].radius - store.radius(slot);
        let bounces = at.materials.any_bounce() && store.material(at.materials, pair).bounces();
        let reach =
            if bounces { -radii } else { radii + room(a).max(room(b)) * at.interval.share() };
        Some(Self { pair, reach: reach as f32 })
            .filter(|own| !own.is_within(store.origin(a) - store.origin(b), store))
    }

    #[inline(always)]
    pub(crate) fn bounces(&self) -> bool {
        self.reach < 0.0
    }

    /// Whether the two, where they now are, need their contact.
    #[inline(always)]
    pub(crate) fn may_touch(&self, store: &Bodies) -> bool {
        self.is_within(store.position(self.pair[0]) - store.position(self.pair[1]), store)
    }

    #[inline(always)]
    fn is_within(&self, offset: DVec3, store: &Bodies) -> bool {
        store.periodic.nearest(offset).length_squared() <= f64::from(self.reach).powi(2)
    }
}
