//! Hides the seams of a mesh from a point or a sphere.
//!
//! Other shapes touch at several points, and their manifolds do this for themselves.

use phys_core::tolerance;

use crate::proximity::Proximity;

/// The rule that takes the bumps (internal edges, ghost contacts) out of a mesh.
///
/// A triangle is hidden if its nearest point lies on or behind the tangent plane of a nearer part:
/// a sphere would have to pass through that part to reach it. So a flat seam gives one contact, and
/// a concave corner keeps both. It needs no shared vertices, so it also works from one mesh to the
/// next. A plane is solid, so ask only about triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seams {
    /// How far in front of the tangent plane a point is still hidden: this share of its distance,
    /// and this length.
    share: f64,
    length: f64,
}

impl Seams {
    /// The rule that allows only for the rounding of `f64`.
    pub const TIGHT: Self = Self { share: tolerance::COPLANAR, length: 0.0 };

    /// The rule that also hides a point up to `length` in front of the tangent plane.
    #[inline]
    pub const fn within(length: f64) -> Self {
        Self { share: 0.0, length }
    }

    /// The first of `others` that hides the part which is at `own`.
    ///
    /// Each has a key of the caller's, and all are measured from one point. Two parts that meet
    /// right under that point are equally near: the other hides this one only if `wins_tie` accepts
    /// its key. `others` may hold the part itself, if it does not win that tie.
    ///
    /// ```
    /// use phys_collide::{Seams, Triangle, glam::DVec3};
    ///
    /// let floor = [DVec3::X, DVec3::NEG_X].map(|tip| Triangle::new([DVec3::Z, -DVec3::Z, tip]));
    /// let centre = DVec3::new(-0.1, 0.5, 0.0);
    /// let near: Vec<_> = floor.iter().flatten().map(|half| half.proximity(centre)).collect();
    /// let all = || near.iter().copied().enumerate();
    ///
    /// // Choose the contacts. Of equals, the first stays.
    /// let is_contact = |own| Seams::TIGHT.hider(&near[own], all(), |&other| other < own).is_none();
    /// assert!(!is_contact(0) && is_contact(1));
    ///
    /// // Go from an inner edge to the face that hides it.
    /// let (mut part, mut proximity) = (0, near[0]);
    /// while let Some(hider) = Seams::TIGHT.hider(&proximity, all(), |_| false) {
    ///     (part, proximity) = hider;
    /// }
    /// assert_eq!((part, proximity.normal), (1, DVec3::Y));
    /// ```
    #[inline]
    pub fn hider<K>(
        self,
        own: &Proximity,
        others: impl IntoIterator<Item = (K, Proximity)>,
        wins_tie: impl Fn(&K) -> bool,
    ) -> Option<(K, Proximity)> {
        let slack = self.share * own.distance + self.length;
        others.into_iter().find(|(key, other)| {
            let is_nearer =
                other.distance < own.distance || (other.distance == own.distance && wins_tie(key));
            is_nearer && own.distance * own.normal.dot(other.normal) >= other.distance - slack
        })
    }

    /// Whether any of `all` hides the one at the index `own`. Of equals, the first stays.
    ///
    /// It asks outwards from `own`. If they are in the order of their mesh, a hider is soon found,
    /// and to ask about each costs in proportion to their number.
    #[inline]
    pub fn is_hidden(self, all: &[Proximity], own: usize) -> bool {
        let Some(proximity) = all.get(own) else { return false };
        let outwards = (1..all.len()).flat_map(|step| [own.wrapping_sub(step), own + step]);
        let others = outwards.filter_map(|other| Some((other, *all.get(other)?)));
        self.hider(proximity, others, |&other| other < own).is_some()
    }
}

impl Proximity {
    /// [`Seams::hider`] for one pair, where this part wins a tie.
    #[inline]
    pub fn hides(&self, other: &Self) -> bool {
        Seams::TIGHT.hider(other, [((), *self)], |()| true).is_some()
    }
}
