//! The rod component.

use glam::DVec3;
use hecs::Entity;
use phys_core::{InvalidValue, check};

/// A massless rod, which keeps two points a fixed distance apart and lets them swivel. Spawn it as
/// an entity of its own, or add it to any other.
///
/// While either of its bodies is gone it does nothing, and each step
/// [counts it](crate::StepReport::loose_rods). Linked bodies still collide.
#[derive(Clone, Debug, PartialEq)]
pub struct Rod {
    pub(crate) a: Entity,
    pub(crate) b: Option<Entity>,
    anchors: [DVec3; 2],
    length: f64,
}

impl Rod {
    /// Joins the centres of two bodies.
    pub fn between(a: Entity, b: Entity, length: f64) -> Result<Self, InvalidValue> {
        if a == b {
            return Err(InvalidValue::new("b", "another body than a", b));
        }
        Ok(Self { b: Some(b), ..Self::to_world(a, DVec3::ZERO, length)? })
    }

    /// Joins the centre of a body to a fixed `point` of the world.
    pub fn to_world(a: Entity, point: DVec3, length: f64) -> Result<Self, InvalidValue> {
        let length = check::within("length", length, check::RADIUS)?;
        Self { a, b: None, anchors: [DVec3::ZERO; 2], length }.with_anchors(DVec3::ZERO, point)
    }

    /// Moves the ends. Each is in its body's frame, or in the world's if it has no body.
    pub fn with_anchors(self, anchor_a: DVec3, anchor_b: DVec3) -> Result<Self, InvalidValue> {
        let anchors =
            [check::bounded("anchor_a", anchor_a)?, check::bounded("anchor_b", anchor_b)?];
        Ok(Self { anchors, ..self })
    }

    /// The first body, and the second unless the rod is fixed to the world.
    pub fn bodies(&self) -> (Entity, Option<Entity>) {
        (self.a, self.b)
    }

    /// The ends, as [`Self::with_anchors`] takes them.
    pub fn anchors(&self) -> [DVec3; 2] {
        self.anchors
    }

    /// The distance that it keeps.
    pub fn length(&self) -> f64 {
        self.length
    }
}
