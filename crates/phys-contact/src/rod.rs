//! A joint that keeps two points a fixed distance apart.

use glam::DVec3;
use phys_core::{InvalidValue, check};

/// A massless rod between the bodies of two indices, or between a body and the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rod {
    pub(crate) bodies: [Option<usize>; 2],
    pub(crate) anchors: [DVec3; 2],
    pub(crate) length: f64,
}

impl Rod {
    /// Each anchor is in its body's frame. If there is no body `b`, its anchor is in the world's.
    pub fn new(
        a: usize,
        b: Option<usize>,
        [anchor_a, anchor_b]: [DVec3; 2],
        length: f64,
    ) -> Result<Self, InvalidValue> {
        if b == Some(a) {
            return Err(InvalidValue::new("b", "another body than a", a));
        }
        Ok(Self {
            bodies: [Some(a), b],
            anchors: [check::bounded("anchor_a", anchor_a)?, check::bounded("anchor_b", anchor_b)?],
            length: check::within("length", length, check::RADIUS)?,
        })
    }

    /// Those of its two bodies, unless it ends on the world.
    pub(crate) fn handles(&self) -> Option<[u32; 2]> {
        let [a, b] = self.bodies.map(|body| u32::try_from(body?).ok());
        Some([a?, b?])
    }

    /// The bodies that it holds off their centres, and so can turn.
    pub fn turned_bodies(&self) -> impl Iterator<Item = usize> + use<> {
        let ends = self.bodies.into_iter().zip(self.anchors);
        ends.filter_map(|(body, anchor)| body.filter(|_| anchor != DVec3::ZERO))
    }
}
