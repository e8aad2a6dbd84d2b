//! Contact of faces and edges: with each other, and with the corners and edges of rigid shapes.
//!
//! Each substep finds the *touches* among the paths of the vertices, and solves them. A guard then
//! tests the new paths for *impacts*, and repairs those until there is none. So what starts apart
//! never crosses.

mod backing;
mod boxes;
mod broad;
mod closest;
mod entries;
mod features;
mod impact;
mod masks;
mod narrow;
mod nodes;
mod nudge;
mod pair;
mod placed;
mod search;
mod solver;
mod touch;
mod vertices;
mod zones;

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use glam::{DVec3, Vec3};
use tracing::{debug_span, field::Empty};

use self::{
    broad::BroadPhase,
    features::RigidFeatures,
    nodes::Scene,
    pair::Wanted,
    placed::Placed,
    solver::Solver,
    touch::PairTerms,
    vertices::{Owner, Vertices},
    zones::Zones,
};
pub(super) use self::{
    broad::WIDEST_MARGIN,
    features::FeatureCache,
    touch::{Key, LEAST_LEVERAGE, Spot, Touch},
    vertices::Holder,
};
use super::{member::Member, rigids::Rigids};
use crate::collider::{ColliderState, Terms, ease_speed};

/// A pair within this share of the spacing of touching takes part in the solve.
pub(super) const MARGIN: f32 = 0.02;

/// A solve starts from this share of the last substep's forces. With all, a heap trembles.
const WARM_START: f32 = 0.9;

/// Impacts are solved as touches this many times, before they are made into zones.
const REPAIRS: usize = 4;

/// Surfaces with no thickness still keep this share of the spacing apart, to have sides.
const THINNEST: f64 = 1e-3;

/// Two members that may touch, or one twice, with their friction.
pub(super) type MemberPair = ([usize; 2], f64);

#[derive(Debug, Default)]
pub(super) struct Surfaces<'a> {
    /// In order.
    member_pairs: Vec<MemberPair>,
    vertices: Vertices,
    /// Where the members' vertices are at rest, if any is thick for its mesh.
    rest: Vec<DVec3>,
    broad: BroadPhase<'a>,
    touches: Vec<Touch>,
    solver: Solver,
    /// The forces of the last substep, in order.
    forces: Vec<(Key, Vec3)>,
    /// Whether the vertices have begun the substep in hand.
    has_begun: bool,
    /// How much of the step is left, in seconds.
    left: f64,
}

impl<'a> Surfaces<'a> {
    pub(super) fn new(member_pairs: Vec<MemberPair>) -> Self {
        Self { member_pairs, ..Self::default() }
    }

    pub(super) fn has_member_pairs(&self) -> bool {
        !self.member_pairs.is_empty()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.broad.patches.is_empty()
    }

    /// Goes to the start of a step of `dt`.
    pub(super) fn restart(
        &mut self,
        members: &[Member<'a>],
        colliders: &[ColliderState],
        cache: &FeatureCache,
        dt: f64,
    ) {
        *self = Self { left: dt, ..Self::new(std::mem::take(&mut self.member_pairs)) };
        let mut met = BTreeMap::<usize, Vec<(&Member, &Terms)>>::new();
        for member in members {
            for (index, terms) in member.terms.iter() {
                if features::meets(member, terms, &colliders[index]) {
                    met.entry(index).or_default().push((member, terms));
                }
            }
        }
        let features = met
            .into_iter()
            .map(|(index, met)| (index, RigidFeatures::of(&colliders[index], &met, cache, dt)));
        let features: Vec<_> = features.filter(|own| !own.1.is_empty()).collect();
        if features.is_empty() && self.member_pairs.is_empty() {
            return;
        }
        for (index, &Member { body, .. }) in members.iter().enumerate() {
            let (first, list) = (self.vertices.len(), &body.pattern.patches().list);
            let owner = Owner { first, radius: radius(body), ..Owner::default() };
            self.vertices.add(owner, body.positions.iter().copied());
            let each = list.iter().map(|own| Placed::new(Cow::Borrowed(own), index, first));
            self.broad.patches.extend(each);
            self.broad.spacings.resize(self.broad.patches.len(), body.pattern.spacing as f32);
        }
        self.broad.soft = self.broad.patches.len();
        if members.iter().any(|member| is_thick(member.body)) {
            let rest = members.iter().flat_map(|member| &member.body.pattern.rest);
            self.rest.extend(rest);
        }
        for (index, features) in features {
            self.add_collider(index, &colliders[index], features);
        }
        nudge::apply(&mut self.vertices, members);
        let finest = self.broad.spacings.iter().copied().fold(f32::INFINITY, f32::min);
        self.broad.spacings.resize(self.broad.patches.len(), finest);
    }

    fn add_collider(
        &mut self,
        index: usize,
        collider: &ColliderState,
        all: Vec<Arc<RigidFeatures>>,
    ) {
        let count: usize = all.iter().map(|own| own.corners.len()).sum();
        let siblings = self.vertices.len() as u32..(self.vertices.len() + count) as u32;
        for features in all {
            let (first, number) = (self.vertices.len(), self.vertices.owners.len());
            let patches = features.patches.iter().cloned();
            self.broad
                .patches
                .extend(patches.map(|own| Placed::new(Cow::Owned(own), number, first)));
            let owner = Owner {
                first,
                collider: Some(index),
                features: Some(Arc::clone(&features)),
                siblings: siblings.clone(),
                radius: features.radius,
                orientation: collider.orientation,
                turn: DVec3::ZERO,
            };
            self.vertices.add(owner, features.corners.iter().map(|own| collider.world(own.start)));
        }
    }

    /// Finds the touches of the moves as they stand, with a `margin` that is a share of the spacing.
    pub(super) fn foresee(&mut self, members: &[Member], colliders: &[ColliderState], margin: f32) {
        if !self.is_idle() {
            self.vertices.load(members, colliders, !self.has_begun);
            self.look(members, Wanted::Touches(margin));
        }
    }

    /// Those that were last found, but for backstops.
    pub(super) fn touches(&self) -> impl Iterator<Item = &Touch> {
        self.touches.iter().filter(|touch| !touch.is_backstop())
    }

    /// How many vertices it has.
    pub(super) fn len(&self) -> usize {
        self.vertices.len()
    }

    pub(super) fn vertex(&self, member: usize, slot: usize) -> usize {
        self.vertices.owners[member].first + slot
    }

    pub(super) fn holders(&self, touch: &Touch) -> [Holder; 4] {
        touch.vertices.map(|vertex| self.vertices.holder(vertex))
    }

    /// Where a touch meets a collider, if it does.
    pub(super) fn spot(&self, touch: &Touch) -> Option<Spot> {
        touch.spot(&self.vertices)
    }

    /// A body that bounces within a substep of its own solver starts it with a jump, to where its new
    /// velocity would have brought it from. If that would strike a surface, it bounces early instead.
    pub(super) fn forbid_jumps(&mut self, members: &[Member], colliders: &mut [ColliderState]) {
        let eases = members.iter().map(|own| ease_speed(own.body.pattern.length) * own.h);
        let harmless = eases.fold(f64::INFINITY, f64::min);
        if colliders.iter().any(|collider| collider.jump() > harmless) {
            self.foresee(members, colliders, 0.0);
            for touch in self.touches.iter().filter(|touch| touch.excess() > harmless) {
                if let Some((collider, _)) = touch.offset(&self.vertices) {
                    colliders[collider].forgo_jump();
                }
            }
        }
    }

    /// Ends a substep of `h`, in which the members have met their walls.
    pub(super) fn solve(&mut self, members: &mut [Member], rigids: &mut Rigids, h: f64) {
        if self.is_idle() {
            return;
        }
        let span = debug_span!("surfaces", touches = Empty).entered();
        self.foresee(members, &rigids.colliders, MARGIN);
        span.record("touches", self.touches.len());
        if self.touches.is_empty() {
            self.forces.clear();
        } else {
            self.solve_touches(members, rigids, h);
            self.guard(members, rigids, h);
        }
        (self.has_begun, self.left) = (false, self.left - h);
    }

    fn solve_touches(&mut self, members: &mut [Member], rigids: &mut Rigids, h: f64) {
        let (mut known, square) = (self.forces.iter().peekable(), (h * h) as f32);
        let mut scene = Scene { vertices: &mut self.vertices, members, rigids, h };
        self.solver.clear();
        for touch in &self.touches {
            while known.next_if(|own| own.0 < touch.key).is_some() {}
            let force = known.next_if(|own| own.0 == touch.key).map_or(Vec3::ZERO, |own| own.1);
            self.solver.add(touch, force * (WARM_START * square), &scene);
        }
        self.solver.solve(&mut scene);
        let pushes =
            self.touches.iter().zip(self.solver.pushes()).filter(|own| own.1 != Vec3::ZERO);
        self.forces.clear();
        for (touch, push) in pushes {
            self.forces.push((touch.key, push / square));
            if let Some((collider, offset)) = touch.offset(&self.vertices) {
                rigids.take(collider, [DVec3::ZERO, offset.cross(push.as_dvec3() / -h)], h);
            }
        }
    }

    /// Tests the paths that the solve has left, and changes them until nothing meets.
    fn guard(&mut self, members: &mut [Member], rigids: &mut Rigids, h: f64) {
        self.look(members, Wanted::Impacts);
        for _ in 0..REPAIRS {
            if self.touches.is_empty() {
                break;
            }
            let mut scene = Scene { vertices: &mut self.vertices, members, rigids, h };
            self.touches.iter().for_each(|touch| self.solver.add(touch, Vec3::ZERO, &scene));
            self.solver.solve(&mut scene);
            self.look(members, Wanted::Impacts);
        }
        self.solver.strike(&mut Scene { vertices: &mut self.vertices, members, rigids, h });
        if self.touches.is_empty() {
            return;
        }
        let mut zones = Zones::new(self.vertices.len());
        while zones
            .absorb(&self.touches, &mut Scene { vertices: &mut self.vertices, members, rigids, h })
        {
            self.look(members, Wanted::Impacts);
        }
    }

    fn look(&mut self, members: &[Member], wanted: Wanted) {
        let Self { member_pairs, vertices, broad, .. } = self;
        let h = members[0].h;
        let terms = |[a, b]: [usize; 2]| {
            let (own, owner) = (members[a].body, &vertices.owners[b]);
            let (friction, other, eases) = if let Some(index) = owner.collider {
                let terms = members[a]
                    .terms
                    .get(index)
                    .filter(|terms| features::needs(&members[a], terms, owner.radius))?;
                (terms.on(owner.features.as_ref()?.part).friction, own, terms.ease > 0.0)
            } else {
                let place = member_pairs.binary_search_by_key(&[a, b], |pair| pair.0).ok()?;
                (member_pairs[place].1, members[b].body, true)
            };
            Some(PairTerms {
                thickness: (vertices.owners[a].radius + owner.radius) as f32,
                spacing: own.pattern.spacing.min(other.pattern.spacing) as f32,
                friction,
                ease: if eases {
                    ease_speed(own.pattern.length.max(other.pattern.length))
                } else {
                    0.0
                },
                is_thick: a == b && is_thick(own),
                is_rigid: owner.collider.is_some(),
            })
        };
        broad.follow(vertices, !self.has_begun, (self.left / h).max(1.0) as f32, terms);
        self.has_begun = true;
        broad.look(vertices, &self.rest, wanted, h, &mut self.touches);
    }
}

fn radius(body: &crate::Deformable) -> f64 {
    0.5 * body.handling.thickness.max(THINNEST * body.pattern.spacing)
}

/// Whether two of its features may be nearer at rest than twice its thickness.
fn is_thick(body: &crate::Deformable) -> bool {
    4.0 * radius(body) > body.pattern.patches().lowest_height
}
