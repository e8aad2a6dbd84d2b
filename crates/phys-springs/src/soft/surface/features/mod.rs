//! The corners and edges of rigid shapes. They can reach between a deformable's points.

mod cache;
mod mesh;
mod polyhedron;
mod solid;

use std::sync::Arc;

use glam::DVec3;
use phys_collide::{Ball, Form};

pub(in crate::soft) use self::cache::FeatureCache;
use self::solid::Detail;
use crate::{
    collider::{ColliderState, Terms},
    patches::Patch,
    soft::member::Member,
};

/// A round shape may sink between two points by this share of their radius.
const HARMLESS: f64 = 0.5;

/// The cosine to a way into a solid that a normal may have.
const SLANT: f64 = 0.5;

/// A way whose sine to an edge is below this runs along it.
const ALONG: f64 = 1e-6;

/// A collider's vertex, in its frame. Only that of a deforming mesh has a velocity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Corner {
    pub(super) start: DVec3,
    pub(super) velocity: DVec3,
}

/// Where a polyhedron lies from one of its corners.
#[derive(Clone, Debug, Default)]
pub(super) struct Interior {
    /// The unit vector against the mean normal.
    pub(super) inwards: DVec3,
    /// The unit vector along each edge.
    edges: Vec<DVec3>,
}

/// Those of a mesh, or of one convex part of a solid. A cylinder has one set for its side and one for its rims.
#[derive(Debug, Default)]
pub(super) struct RigidFeatures {
    pub(super) part: u32,
    pub(super) corners: Vec<Corner>,
    /// One for each corner of a polyhedron.
    pub(super) interiors: Vec<Interior>,
    /// How far the surface lies from them.
    pub(super) radius: f64,
    /// The length of a cylinder, if they are its axis. They then stand for its side alone.
    pub(super) side_length: Option<f64>,
    pub(super) patches: Vec<Patch>,
}

/// Whether a member's faces and edges meet any features of a collider with which it has these `terms`.
pub(super) fn meets(member: &Member, terms: &Terms, collider: &ColliderState) -> bool {
    let rounding = match collider.source.primitive().map(|shape| shape.form()) {
        Some(Form::Sphere { radius } | Form::Capsule { radius, .. }) => radius,
        _ => 0.0,
    };
    !collider.is_planes() && needs(member, terms, rounding)
}

/// Whether it meets features that have this `radius`.
pub(super) fn needs(member: &Member, terms: &Terms, radius: f64) -> bool {
    // The sagitta over the widest circle that fits in a face.
    let chord = member.body.pattern.patches().longest_edge;
    let sinks = || chord * chord / (6.0 * (radius + terms.radius)) > HARMLESS * terms.radius;
    // Points that are on their way out of a solid must be free to take their faces through it.
    terms.exit.is_none() && (radius == 0.0 || sinks())
}

impl RigidFeatures {
    /// Those that the members which the collider [meets], with these terms, may reach within `dt`.
    pub(super) fn of(
        collider: &ColliderState,
        met: &[(&Member, &Terms)],
        cache: &FeatureCache,
        dt: f64,
    ) -> Vec<Arc<Self>> {
        let Some(shape) = collider.source.shape() else {
            let members: Vec<_> = met.iter().map(|own| own.0).collect();
            let features = Self::of_mesh(collider, &members, dt);
            return features
                .filter(|own| !own.patches.is_empty())
                .map(Arc::new)
                .into_iter()
                .collect();
        };
        let thinnest = met.iter().map(|own| own.1.radius).fold(f64::INFINITY, f64::min);
        let all = cache.get(shape, Detail::new(shape, HARMLESS * thinnest, collider.is_dynamic()));
        // A blow may turn any part of a body that gives way towards a member.
        let mut is_near =
            vec![collider.is_dynamic() || shape.part_count() == 1; shape.part_count()];
        if is_near.contains(&false) {
            for &(&Member { reach, .. }, _) in met {
                let Ball { centre, radius } = reach;
                let radius = radius + collider.travel(&reach, dt);
                collider.for_each_near(centre, radius, |part, _| is_near[part as usize] = true);
            }
        }
        let is_wanted = |own: &&Arc<Self>| {
            is_near[own.part as usize]
                && met.iter().any(|(member, terms)| needs(member, terms, own.radius))
        };
        all.iter().filter(is_wanted).cloned().collect()
    }

    /// Whether `normal`, in the collider's frame, points into a polyhedron from its corner, edge or
    /// face that has these `corners`.
    #[inline]
    pub(super) fn points_inwards(&self, corners: &[usize], normal: DVec3) -> bool {
        let Some(Interior { inwards, edges }) = self.interiors.get(corners[0]) else {
            return false;
        };
        let span = |to: usize| self.corners[to].start - self.corners[corners[0]].start;
        let mut ways = edges.iter().chain([inwards]);
        let enters = |way: DVec3| normal.dot(way) > SLANT * way.length().max(ALONG);
        match *corners {
            [_, b, c] => enters(span(c).cross(span(b)).normalize_or_zero()),
            [_, b] => ways.any(|way| enters(way.reject_from(span(b)))),
            _ => ways.any(|&way| enters(way)),
        }
    }
}
