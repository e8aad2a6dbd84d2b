//! The walls behind a point, which have the last word whatever else pushes it.

use glam::DVec3;

use crate::{
    collider::{Terms, resolve},
    soft::{member::Member, rigids::Rigids},
};

/// A search reaches this share of the spacing, and this many times the point's move.
const MARGIN: f64 = 0.05;
const SURPRISE: f64 = 2.0;

/// The plane of a collider that does not give way, where it is nearest to a point's start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Backing {
    pub(super) collider: usize,
    pub(super) normal: DVec3,
    gap: f64,
    carry: DVec3,
    friction: f64,
}

impl Backing {
    /// Adds those that a `motion` of the point could reach. Returns the longest motion that they cover.
    pub(super) fn find(
        member: &Member,
        slot: usize,
        motion: f64,
        rigids: &Rigids,
        found: &mut Vec<Self>,
    ) -> f64 {
        if member.body.inverse_masses[slot] == 0.0 {
            return f64::INFINITY;
        }
        let start = member.work.starts.get(slot);
        let reach = SURPRISE * motion + MARGIN * member.body.pattern.spacing;
        rigids.for_each_wall(start, reach, &member.terms, |collider, seen, carry, terms| {
            found.push(Self {
                collider,
                normal: seen.normal,
                gap: seen.distance - terms.radius,
                carry,
                friction: terms.friction,
            });
        });
        reach
    }

    /// What it adds to a point's `motion`, with friction.
    #[inline]
    pub(super) fn push(&self, motion: DVec3) -> DVec3 {
        let terms = Terms { friction: self.friction, ..Terms::default() };
        resolve(self.normal, self.gap, motion - self.carry, &terms)
            .map_or(DVec3::ZERO, |own| own.push)
    }
}
