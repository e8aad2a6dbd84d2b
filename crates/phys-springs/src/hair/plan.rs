//! What every strand needs to know of a step, and of each of its substeps.

use glam::{DQuat, DVec3};
use phys_collide::SolidShape;
use phys_core::rotate;

use super::{Hair, HairStyle, setting::Distances};
use crate::{
    Environment, SoftError,
    collider::{ColliderState, MaterialFriction, Terms, ease_speed},
    environment::DRAG_COEFFICIENT,
};

/// A new segment length is grown into at this share of the length per second.
pub(super) const GROWTH_RATE: f64 = 2.0;

/// A collider that the hair may touch.
#[derive(Clone, Debug)]
pub(super) struct Neighbour {
    /// Its place among the colliders.
    pub(super) index: usize,
    pub(super) terms: Terms,
    pub(super) is_mesh: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) style: HairStyle,
    pub(super) environment: Environment,
    pub(super) dt: f64,
    /// The rest length of a segment in this step.
    pub(super) length: f64,
    /// The rotation from one segment's frame to the next at rest, if the hair is curled.
    pub(super) curl: Option<DQuat>,
    /// What holds a curl that has yet to set.
    pub(super) distances: Option<Distances>,
    /// The head's place among the colliders.
    pub(super) head: usize,
    pub(super) head_radius: f64,
    pub(super) is_head_dynamic: bool,
    /// `None` if hair passes through the head.
    pub(super) scalp: Option<Terms>,
    /// All but the head.
    pub(super) neighbours: Vec<Neighbour>,
}

/// A neighbour within one substep.
#[derive(Clone, Debug)]
pub(super) struct Obstacle<'a> {
    pub(super) pose: ColliderState<'a>,
    pub(super) terms: Terms,
}

/// The head within one substep.
#[derive(Clone, Copy, Debug)]
pub(super) struct HeadMove {
    /// At the start.
    pub(super) centre: DVec3,
    pub(super) shift: DVec3,
    pub(super) turn: DVec3,
    /// At the start and at the end.
    pub(super) orientations: [DQuat; 2],
}

/// A point has unit mass and the substep lasts a unit of time, so speeds and forces are lengths.
#[derive(Debug)]
pub(super) struct Substep<'a> {
    pub(super) h: f64,
    pub(super) head: HeadMove,
    /// If the head has been put somewhere else, the roots catch up over the step. This share of
    /// their lag is left after the substep.
    pub(super) lag_kept: f64,
    /// The share of a velocity that drag leaves.
    pub(super) kept: f64,
    /// From gravity, and from the wind through drag.
    pub(super) gain: DVec3,
    pub(super) breeze: DVec3,
    /// The air's pull on a point, over the square of its speed across the strand.
    pub(super) exposure: f64,
    /// `EI h² / m l³`.
    pub(super) stiffness: f64,
    /// How far a point that is inside something moves out.
    pub(super) ease: f64,
    pub(super) obstacles: Vec<Obstacle<'a>>,
    /// The most that an obstacle moves near the hair.
    pub(super) travel: f64,
}

impl HeadMove {
    pub(super) fn new(head: &ColliderState, [shift, turn]: [DVec3; 2]) -> Self {
        let orientations = [head.orientation, rotate(head.orientation, turn, 1.0)];
        Self { centre: head.position, shift, turn, orientations }
    }
}

impl Plan {
    /// `frictions` has that against each collider, or `None` if the hair does not meet it.
    pub(super) fn new(
        hair: &Hair,
        head: usize,
        colliders: &[ColliderState],
        frictions: &[Option<f64>],
        materials: MaterialFriction,
        environment: &Environment,
        dt: f64,
    ) -> Result<Self, SoftError> {
        environment.check(dt)?;
        let head_radius = hair.check_head(colliders.get(head).map(|head| head.source))?;
        let (style, limit, carrier) = (hair.style, 1.0 + GROWTH_RATE * dt, &colliders[head]);
        let length = style.segment_length.clamp(hair.length / limit, hair.length * limit);

        let (outside, skin) = (carrier.position, 0.5 * style.thickness);
        let friction = |index: usize| frictions.get(index).copied().flatten();
        let terms = |radius, friction| Terms { radius, friction, outside, ..Terms::default() };
        let neighbour = |(index, collider): (usize, &ColliderState)| {
            let friction = friction(index).filter(|_| index != head)?;
            let terms = terms(kept_from(collider, skin, length), friction)
                .with_materials(collider.source, materials);
            Some(Neighbour { index, terms, is_mesh: collider.is_mesh() })
        };
        Ok(Self {
            style,
            environment: *environment,
            dt,
            length,
            curl: style.curl.map(|_| hair.helix.joint),
            distances: hair.distances(),
            head,
            head_radius,
            is_head_dynamic: carrier.is_dynamic(),
            scalp: friction(head).map(|friction| terms(skin, friction)),
            neighbours: colliders.iter().enumerate().filter_map(neighbour).collect(),
        })
    }

    /// From the head's centre to the roots.
    pub(super) fn root_radius(&self) -> f64 {
        self.head_radius + 0.5 * self.style.thickness
    }

    pub(super) fn strand_length(&self) -> f64 {
        self.length * self.style.segments as f64
    }

    /// The substep of `h` that starts at `time`. `pose` gives the state of a collider by its index.
    pub(super) fn substep<'a>(
        &self,
        time: f64,
        h: f64,
        head: HeadMove,
        pose: impl Fn(usize) -> ColliderState<'a>,
    ) -> Substep<'a> {
        let Self { style, environment, length, .. } = self;
        let (kept, per_acceleration) = environment.coasting(h);
        let (mass, ease) = (style.point_mass(), ease_speed(self.strand_length()) * h);
        let obstacle = |neighbour: &Neighbour| Obstacle {
            pose: pose(neighbour.index),
            terms: Terms { ease, ..neighbour.terms.clone() },
        };
        let obstacles: Vec<_> = self.neighbours.iter().map(obstacle).collect();
        let travel = |Obstacle { pose, .. }: &Obstacle| {
            pose.shift.length()
                + pose.turn.length() * self.lever(pose, head.centre)
                + pose.deforming_speed() * h
        };
        Substep {
            h,
            head,
            lag_kept: 1.0 - h / (self.dt - time).max(h),
            kept: libm::exp(-style.drag * h) * kept,
            gain: (environment.gravity + environment.wind * environment.drag) * per_acceleration,
            breeze: environment.wind * h,
            exposure: 0.5 * DRAG_COEFFICIENT * environment.air_density * style.thickness * length
                / mass,
            stiffness: style.bending * h * h / (mass * length * length * length),
            ease,
            travel: obstacles.iter().map(travel).fold(0.0, f64::max) + ease,
            obstacles,
        }
    }

    /// [`Self::substep`], among colliders that keep to their flights.
    pub(super) fn flown_substep<'a>(
        &self,
        colliders: &[ColliderState<'a>],
        time: f64,
        h: f64,
    ) -> Substep<'a> {
        let pose = |index: usize| flown(&colliders[index], time, h);
        let head = pose(self.head);
        self.substep(time, h, HeadMove::new(&head, [head.shift, head.turn]), pose)
    }

    /// The farthest from its centre that a collider can touch the hair of a head at `centre`.
    pub(super) fn lever(&self, collider: &ColliderState, centre: DVec3) -> f64 {
        let farthest =
            collider.position.distance(centre) + self.root_radius() + self.strand_length();
        collider.source.shape().map_or(farthest, |_| collider.source.radius())
    }
}

/// How far points of radius `skin`, a `length` apart, keep from a collider. A thin solid is thickened,
/// or it would slip between them.
pub(super) fn kept_from(collider: &ColliderState, skin: f64, length: f64) -> f64 {
    collider.source.shape().map_or(skin, |shape| skin.max(0.6 * length - thickness(shape)))
}

/// A piece that was cut from a mesh may be a sliver in a plump solid, so there the thickest counts.
fn thickness(shape: &SolidShape) -> f64 {
    match shape {
        SolidShape::Compound(solid) if solid.mesh().is_some() => {
            solid.parts().iter().map(|piece| piece.shape.inner_radius()).fold(0.0, f64::max)
        }
        _ => shape.inner_radius(),
    }
}

/// A collider that keeps to its flight, in the substep of `h` that starts at `time`.
pub(super) fn flown<'a>(collider: &ColliderState<'a>, time: f64, h: f64) -> ColliderState<'a> {
    let mut pose = collider.clone();
    pose.begin(time, h);
    pose
}

impl Hair {
    pub(super) fn distances(&self) -> Option<Distances> {
        self.style.curl.and_then(|_| Distances::new(self.helix.joint, self.setting_time))
    }

    /// What a step does before its substeps: it grows the hair, and combs it if it is new.
    pub(super) fn prepare(&mut self, plan: &Plan, colliders: &[ColliderState]) {
        self.setting_time = (self.setting_time - plan.dt).max(0.0);
        if plan.length != self.length {
            self.lengthen(plan.length);
        }
        if std::mem::take(&mut self.is_fresh) && !plan.neighbours.is_empty() {
            let others = plan.neighbours.iter().map(|other| (other.index, &other.terms));
            let all = others.chain(plan.scalp.as_ref().map(|terms| (plan.head, terms)));
            let obstacles = all.map(|(index, terms)| (&colliders[index], terms.radius));
            self.comb(&obstacles.collect::<Vec<_>>());
        }
    }
}
