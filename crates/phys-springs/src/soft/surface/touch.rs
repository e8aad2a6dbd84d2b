//! A contact between two features, for one substep.

use glam::DVec3;

use super::{
    closest::{Closest, Sides},
    impact::SIDELESS,
    vertices::{Holder, Vertices},
};

/// An overlap opens by this share in a substep. More makes a heap tremble.
const OPENING: f64 = 0.2;

/// A closest point with this weight on one vertex is that vertex.
const AT_VERTEX: f64 = 0.999;

/// A touch with less weight than this on free vertices is next to a pin, and is not enforced in full.
pub(in crate::soft) const LEAST_LEVERAGE: f64 = 0.25;

/// It may end too close by the first share of its cushion, and is breached past the second.
const TOLERANCE: f64 = 0.1;
const BREACH: f64 = 0.25;

/// How the surfaces of two owners meet.
#[derive(Clone, Copy, Debug)]
pub(super) struct PairTerms {
    /// The distance that their features keep.
    pub(super) thickness: f32,
    pub(super) spacing: f32,
    pub(super) friction: f64,
    /// The most speed at which an overlap opens.
    pub(super) ease: f64,
    /// Whether they are one deformable, whose neighbours may be nearer at rest than twice its thickness.
    pub(super) is_thick: bool,
    /// Whether the second is a collider.
    pub(super) is_rigid: bool,
}

/// It is the same from one substep to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::soft) struct Key {
    pub(super) sides: Sides,
    pub(super) patches: [u32; 2],
    pub(super) id: u32,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::soft) struct Touch {
    pub(in crate::soft) key: Key,
    pub(in crate::soft) vertices: [u32; 4],
    /// Those of the side that the normal points to add up to 1, and the others to -1. A collider is the other.
    pub(in crate::soft) weights: [f64; 4],
    pub(in crate::soft) normal: DVec3,
    /// How the one side moves past the other.
    pub(in crate::soft) motion: DVec3,
    /// How much too close they start, along the normal.
    pub(in crate::soft) depth: f64,
    /// How far they may close. It is negative where an overlap must open.
    pub(in crate::soft) gap: f64,
    pub(in crate::soft) friction: f64,
    /// The distance that they keep, without a round collider's radius.
    cushion: f64,
    /// One of its vertices that is a collider's.
    rigid: Option<u32>,
}

/// Where a touch meets a collider.
#[derive(Clone, Copy, Debug)]
pub(in crate::soft) struct Spot {
    pub(in crate::soft) collider: usize,
    /// At the start of the substep.
    pub(in crate::soft) point: DVec3,
    /// How far it moves.
    pub(in crate::soft) carry: DVec3,
}

impl Touch {
    /// Its collider, and the way from that one's feature to its surface, which only a round one has.
    #[inline]
    pub(super) fn offset(&self, vertices: &Vertices) -> Option<(usize, DVec3)> {
        let owner = vertices.owner(self.rigid?);
        Some((owner.collider?, self.normal * owner.radius))
    }

    pub(super) fn spot(&self, vertices: &Vertices) -> Option<Spot> {
        let (collider, offset) = self.offset(vertices)?;
        let mut spot =
            Spot { collider, point: offset, carry: vertices.owner(self.rigid?).turn.cross(offset) };
        for (vertex, weight) in self.vertices.into_iter().zip(self.weights) {
            if vertices.holder(vertex) == Holder::Collider(collider) {
                spot.point -= vertices.start(vertex) * weight;
                spot.carry -= vertices.motion(vertex) * weight;
            }
        }
        Some(spot)
    }

    /// Whether it is a point against a collider's face, which earlier solves take as a contact of their own.
    pub(super) fn is_backstop(&self) -> bool {
        self.key.sides == Sides::PointFace && self.rigid == Some(self.vertices[1])
    }

    /// Whether it starts well into a collider's cushion. If another is behind it, that cannot open, and
    /// the grip is as firm as the solve makes it.
    #[inline]
    pub(in crate::soft) fn is_squeezed(&self) -> bool {
        self.rigid.is_some() && self.gap < 0.0 && self.depth > TOLERANCE * self.cushion
    }

    /// The excess that a solve may leave.
    #[inline]
    pub(super) fn tolerance(&self) -> f64 {
        if self.is_squeezed() { -0.5 * self.gap } else { TOLERANCE * self.cushion }
    }

    /// How much further they close than they may.
    pub(super) fn excess(&self) -> f64 {
        -self.motion.dot(self.normal) - self.gap
    }

    pub(in crate::soft) fn is_breached(&self) -> bool {
        self.excess() > BREACH * self.cushion
    }
}

/// A feature pair that may touch.
pub(super) struct Meeting<'a> {
    pub(super) key: Key,
    pub(super) vertices: [u32; 4],
    pub(super) thickness: f64,
    pub(super) terms: &'a PairTerms,
    /// Those of all vertices, through a substep of `h`.
    pub(super) paths: &'a Vertices,
    pub(super) h: f64,
}

impl Meeting<'_> {
    /// For a pair that ends near, and has not met. `None` if that needs no contact.
    #[inline(always)]
    pub(super) fn touch(&self, closest: Closest<f64>) -> Option<Touch> {
        let [s, t] = closest.shares;
        // A point meets colliders by itself.
        if self.terms.is_rigid
            && self.key.sides == Sides::PointFace
            && s.max(t).max(1.0 - s - t) > AT_VERTEX
        {
            return None;
        }
        let touch = self.impact(closest)?;
        // Otherwise it has come round the other's edge, and the plane between them is no barrier.
        (self.thickness - touch.depth > SIDELESS * self.thickness).then_some(touch)
    }

    /// `None` where a member lies behind a solid's feature, which would hook it.
    #[inline(always)]
    pub(super) fn impact(&self, closest: Closest<f64>) -> Option<Touch> {
        let Self { key, vertices, thickness, terms, paths, h } = *self;
        let (mut weights, mut normal) =
            (key.sides.weights(closest.shares), DVec3::from(closest.normal));
        let (mut rigid, mut offset, mut motion) = (None, DVec3::ZERO, DVec3::ZERO);
        let (mut cushion, mut side) = (thickness, None);
        if terms.is_rigid {
            // The colliders' vertices come after the members'.
            let (first, second) = vertices.split_at(key.sides.split());
            let corners = if first[0] > second[0] { first } else { second };
            if first[0] > second[0] {
                (weights, normal) = (weights.map(|weight| -weight), -normal);
            }
            if paths.points_inwards(corners, normal) {
                return None;
            }
            let owner = paths.owner(corners[0]);
            (rigid, motion) = (Some(corners[0]), -owner.turn.cross(normal * owner.radius));
            cushion -= owner.radius;
            side = owner.features.as_ref().and_then(|own| Some((own.side_length?, own.radius)));
        }
        let origin = paths.start(vertices[0]);
        for (vertex, weight) in vertices.into_iter().zip(weights) {
            offset += (paths.start(vertex) - origin) * weight;
            motion += paths.motion(vertex) * weight;
        }
        let distance = offset.dot(normal);
        if let Some((length, radius)) = side {
            // What is nearer to a cylinder's end than to its side meets the rim or the end.
            let share = closest.shares[usize::from(rigid == Some(vertices[2]))];
            if share.min(1.0 - share) * length <= (radius - distance).max(0.0) {
                return None;
            }
        }
        let gap = distance - thickness;
        let gap = gap.max(OPENING * gap).max(-terms.ease * h);
        Some(Touch {
            key,
            vertices,
            weights,
            normal,
            motion,
            depth: thickness - distance,
            gap,
            friction: terms.friction,
            cushion,
            rigid,
        })
    }
}
