//! The rigid things of an island: its colliders, and the bodies that those lean on.
//!
//! The bodies' own solver has found their contacts, and loaded them as if there were no deformables.
//! Each such *support* is solved again with the points, so a body between a jelly and a floor feels both at once.

use std::collections::{HashMap, HashSet};

use glam::{DMat3, DVec3};
use phys_collide::{Aabb, Ball, ColliderTree, Proximity, SweptBounds};
use phys_core::shared::{Deflection, SharedSubstep, Support};

use super::terms_list::TermsList;
use crate::{
    collider::{ColliderState, Recoil, Terms, for_each_in_sight},
    hair::{Burden, Pull},
    linear::{blocks::swing, spatial::Spatial},
};

/// A push is followed from body to body until this many supports are found. It reaches any further
/// ones in the bodies' next substep.
const MOST_SUPPORTS: usize = 2048;

/// A body's box has room for this many times the travel that is expected, and this share of its radius.
const SURPRISE: f64 = 2.0;
const MARGIN: f64 = 0.1;

/// A support within one of the island's substeps.
pub(super) struct Bearing {
    /// Its bodies are numbered as [`Rigids`] has them.
    pub(super) support: Support,
    /// Its place in the shared substep.
    place: usize,
    /// The force on its second body.
    pub(super) load: DVec3,
    /// The same, as the bodies' own solver found it.
    steady: DVec3,
}

/// The colliders are numbered first, and then the other bodies.
pub(super) struct Rigids<'a> {
    pub(super) colliders: Vec<ColliderState<'a>>,
    /// Where each may be within the step. That of a body is renewed when it is about to leave it.
    bounds: Vec<SweptBounds>,
    tree: ColliderTree,
    /// One for each collider, within a substep of an island that has hair.
    pub(super) burdens: Vec<Burden>,
    /// Each with where it is.
    others: Vec<(Recoil, DVec3)>,
    pub(super) bearings: Vec<Bearing>,
    /// The number of each dynamic body, and its place in the shared substep.
    places: Vec<[usize; 2]>,
    /// How far a unit acceleration has left a body behind a run at its final velocity.
    lag: f64,
}

impl<'a> Rigids<'a> {
    /// They start a step of `dt`.
    pub(super) fn new(colliders: Vec<ColliderState<'a>>, dt: f64) -> Self {
        let (burdens, others, bearings, places) = Default::default();
        let bounds: Vec<_> = colliders.iter().map(|own| own.source.swept_bounds(dt)).collect();
        let mut tree = ColliderTree::default();
        tree.update(bounds.iter().copied());
        Self { colliders, bounds, tree, burdens, others, bearings, places, lag: 0.0 }
    }

    /// Calls `found` with each collider that is in a member's `terms` and that may come near enough
    /// to touch a point in `ball`, and perhaps with others.
    #[inline]
    pub(super) fn for_each_near(
        &self,
        ball: &Ball,
        terms: &TermsList,
        mut found: impl FnMut(usize, &Terms),
    ) {
        let Some((_, &Terms { radius, .. })) = terms.iter().next() else { return };
        self.tree.for_each_near(&Ball::new(ball.centre, ball.radius + radius), |index| {
            terms.get(index as usize).into_iter().for_each(|terms| found(index as usize, terms));
        });
    }

    /// Calls `found` with each part of a collider that does not give way, and that a point with
    /// these `terms` could meet if it moved by `reach` in this substep. It also gets how far
    /// the part carries the point.
    #[inline]
    pub(super) fn for_each_wall(
        &self,
        point: DVec3,
        reach: f64,
        terms: &TermsList,
        mut found: impl FnMut(usize, Proximity, DVec3, &Terms),
    ) {
        self.for_each_near(&Ball::new(point, reach), terms, |index, terms| {
            let wall = &self.colliders[index];
            if wall.is_dynamic() {
                return;
            }
            let travel = wall.frame_carry(point).abs().element_sum() + wall.deforming_travel();
            for_each_in_sight(wall, point, terms.radius + reach + travel, terms, |part, seen| {
                found(index, seen, wall.carry_by(part, point), &terms.on(part));
            });
        });
    }

    pub(super) fn len(&self) -> usize {
        self.colliders.len() + self.others.len()
    }

    pub(super) fn recoil(&self, number: usize) -> &Recoil {
        self.colliders
            .get(number)
            .map_or_else(|| &self.others[number - self.colliders.len()].0, |own| &own.recoil)
    }

    pub(super) fn position(&self, number: usize) -> DVec3 {
        self.colliders
            .get(number)
            .map_or_else(|| self.others[number - self.colliders.len()].1, |own| own.position)
    }

    /// The inverse of its mass, with that of the hair that follows it.
    pub(super) fn mobility(&self, number: usize) -> Spatial {
        let Recoil { inverse_mass, inverse_inertia, .. } = *self.recoil(number);
        let burden = self.burdens.get(number);
        burden.map_or_else(|| Spatial::diagonal(inverse_mass, inverse_inertia), |own| own.mobility)
    }

    /// A bound on how far a unit push at `lever` moves that place.
    pub(super) fn mobility_at(&self, number: usize, lever: DVec3) -> f64 {
        let Recoil { inverse_mass, inverse_inertia, .. } = *self.recoil(number);
        let arm = swing(lever);
        inverse_mass + (arm * inverse_inertia * arm.transpose()).diagonal().element_sum()
    }

    /// Its mass and its inertia, with roughly those of its hair. `None` if it does not give way.
    pub(super) fn inertia(&self, number: usize) -> Option<(f64, DMat3)> {
        let recoil = Some(self.recoil(number)).filter(|own| own.inverse_mass > 0.0)?;
        let added = self.burdens.get(number).map_or(Spatial::ZERO, |own| own.added_mass).0;
        let mass = 1.0 / recoil.inverse_mass + added[0][0].diagonal().element_sum() / 3.0;
        Some((mass, recoil.inverse_inertia.inverse() + added[1][1]))
    }

    /// Takes the `pulls` of hair on the colliders, in a substep of `h`.
    pub(super) fn bear(&mut self, pulls: &[Pull], h: f64) {
        let each = pulls.iter().zip(&self.colliders);
        self.burdens = each.map(|(pull, collider)| Burden::new(pull, &collider.recoil)).collect();
        pulls.iter().enumerate().for_each(|(number, pull)| self.take(number, pull.impulse, h));
    }

    /// The mass of each of those that give way.
    pub(super) fn masses(&self) -> impl Iterator<Item = f64> {
        let inverses = (0..self.len()).map(|number| self.recoil(number).inverse_mass);
        inverses.filter(|&inverse| inverse > 0.0).map(f64::recip)
    }

    /// Gives one an impulse and an angular impulse, in a substep of `h`.
    pub(super) fn take(&mut self, number: usize, impulses: [DVec3; 2], h: f64) {
        let impulses = self.burdens.get_mut(number).map_or(impulses, |own| own.share(impulses));
        match number.checked_sub(self.colliders.len()) {
            Some(other) => _ = self.others[other].0.take(impulses, h),
            None => self.colliders[number].take(impulses, h),
        }
    }

    /// [`Self::take`] for an impulse at a `point`.
    pub(super) fn strike(&mut self, number: usize, impulse: DVec3, point: DVec3, h: f64) {
        self.take(number, [impulse, (point - self.position(number)).cross(impulse)], h);
    }

    /// Starts a shared substep. `places` are those of the dynamic colliders in it, and `touching`
    /// lists the supports of a body.
    pub(super) fn follow<'b>(
        &mut self,
        shared: &SharedSubstep,
        places: impl Iterator<Item = usize>,
        touching: impl Fn(usize) -> &'b [usize],
    ) {
        let dynamic = self.colliders.iter().enumerate().filter(|own| own.1.is_dynamic());
        self.places = dynamic.zip(places).map(|((number, _), place)| [number, place]).collect();
        for &[number, place] in &self.places {
            self.colliders[number].follow(&shared.bodies[place], shared.start, shared.duration);
        }
        let mut numbers: HashMap<_, _> =
            self.places.iter().map(|&[number, place]| (place, number)).collect();
        let (mut is_taken, mut next) = (HashSet::new(), 0);
        self.others.clear();
        self.bearings.clear();
        self.lag = 0.0;
        let direct = self.places.len();
        while next < self.places.len() && (next < direct || self.bearings.len() < MOST_SUPPORTS) {
            for &place in touching(self.places[next][1]).iter().filter(|&&own| is_taken.insert(own))
            {
                let support = shared.supports[place];
                let bodies = support.bodies.map(|end| {
                    let (end, body) = (end?, &shared.bodies[end?]);
                    Some(*numbers.entry(end).or_insert_with(|| {
                        self.places.push([self.len(), end]);
                        self.others.push((
                            Recoil::new(body.inverse_mass, body.inverse_inertia),
                            body.position,
                        ));
                        self.len() - 1
                    }))
                });
                let steady = support.impulse / shared.duration;
                self.bearings.push(Bearing {
                    support: Support { bodies, ..support },
                    place,
                    load: steady,
                    steady,
                });
            }
            next += 1;
        }
    }

    /// Moves on to the substep of `h` that starts at `time`, and after which `left` seconds remain.
    pub(super) fn begin(&mut self, time: f64, h: f64, left: f64) {
        self.colliders.iter_mut().for_each(|collider| collider.begin(time, h));
        self.others.iter_mut().for_each(|other| other.0.coast(h));
        self.bearings.iter_mut().for_each(|bearing| bearing.load = bearing.steady);
        self.lag += h * left;
        self.renew_bounds(h + left);
    }

    /// Keeps each body in its box for `duration`, whatever has struck it.
    fn renew_bounds(&mut self, duration: f64) {
        let around = |body: &ColliderState, surprise: f64, margin: f64| {
            let travel = body.travel(&Ball::new(body.position, 0.0), duration);
            let radius = body.source.radius() * (1.0 + margin);
            Aabb::around(body.position, DVec3::splat(radius + surprise * travel))
        };
        let bodies = || self.colliders.iter().enumerate().filter(|own| own.1.is_dynamic());
        let stays = |(index, body): (usize, &ColliderState)| {
            let (known, now) = (self.bounds[index].aabb, around(body, 1.0, 0.0));
            (known.min.cmple(now.min) & known.max.cmpge(now.max)).all()
        };
        if !bodies().all(stays) {
            for (index, body) in bodies() {
                self.bounds[index] =
                    SweptBounds { aabb: around(body, SURPRISE, MARGIN), moves: true };
            }
            self.tree.update(self.bounds.iter().copied());
        }
    }

    /// Whether any body has been pushed, so that its supports may have to answer.
    pub(super) fn are_disturbed(&self) -> bool {
        !self.bearings.is_empty()
            && self.places.iter().any(|&[number, _]| self.recoil(number).gains != [DVec3::ZERO; 2])
    }

    /// How a bearing's second body moves past its first in this substep, and how far they may close.
    pub(super) fn motion(&self, bearing: &Bearing, h: f64) -> (DVec3, f64) {
        let Support { bodies, levers, normal, slip, room, friction, .. } = bearing.support;
        let past = |of: fn(&Recoil) -> [DVec3; 2]| {
            let [first, second] = [0, 1].map(|end| {
                let [shift, turn] =
                    bodies[end].map(|number| of(self.recoil(number))).unwrap_or_default();
                shift + turn.cross(levers[end])
            });
            second - first
        };
        let motion = past(|recoil| recoil.gains) * h;
        let gap = room + (past(Recoil::moves) - motion).dot(normal);
        (motion + slip * h, if friction.is_some() { gap.max(0.0) } else { 0.0 })
    }

    /// Notes that a bearing has given its second body another `impulse` in a substep of `h`.
    pub(super) fn add_load(&mut self, bearing: usize, impulse: DVec3, h: f64) {
        self.bearings[bearing].load += impulse / h;
        self.bearings[bearing].support.added += impulse;
    }

    /// Ends a shared substep.
    pub(super) fn report(&self, shared: &mut SharedSubstep) {
        for &[number, place] in &self.places {
            let (recoil, body) = (self.recoil(number), &mut shared.bodies[place]);
            if recoil.reaction != crate::Reaction::default() {
                let lags = body.accelerations.map(|own| own * -self.lag);
                let deflection = body
                    .deflection
                    .get_or_insert(Deflection { moves: lags, ..Deflection::default() });
                for part in 0..2 {
                    deflection.gains[part] += recoil.gains[part];
                    deflection.moves[part] += recoil.moves()[part];
                }
            }
        }
        self.bearings
            .iter()
            .for_each(|bearing| shared.supports[bearing.place].added += bearing.support.added);
    }
}
