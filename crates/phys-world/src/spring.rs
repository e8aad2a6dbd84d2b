//! The spring component.

use glam::DVec3;
use hecs::Entity;
use phys_core::{InvalidValue, check};
use phys_springs::SpringLaw;

/// A spring. Spawn it as an entity of its own, or add it to any other.
///
/// While either of its bodies is gone it does nothing, and each step
/// [counts it](crate::StepReport::loose_springs). Linked bodies still collide.
#[derive(Clone, Debug, PartialEq)]
pub struct Spring {
    pub(crate) a: Entity,
    pub(crate) b: Option<Entity>,
    law: SpringLaw,
    /// Boxed, since each step reads every spring and most have no anchors.
    anchors: Option<Box<[DVec3; 2]>>,
}

impl Spring {
    /// Ties the centres of two bodies together.
    pub fn between(a: Entity, b: Entity, law: SpringLaw) -> Result<Self, InvalidValue> {
        if a == b {
            return Err(InvalidValue::new("b", "another body than a", b));
        }
        Ok(Self { a, b: Some(b), law, anchors: None })
    }

    /// Ties the centre of a body to a fixed `point` of the world.
    pub fn to_world(a: Entity, point: DVec3, law: SpringLaw) -> Result<Self, InvalidValue> {
        Self { a, b: None, law, anchors: None }.with_anchors(DVec3::ZERO, point)
    }

    /// Moves the ends. Each is in its body's frame, or in the world's if it has no body.
    pub fn with_anchors(self, anchor_a: DVec3, anchor_b: DVec3) -> Result<Self, InvalidValue> {
        let anchors =
            [check::bounded("anchor_a", anchor_a)?, check::bounded("anchor_b", anchor_b)?];
        Ok(Self { anchors: (anchors != [DVec3::ZERO; 2]).then(|| Box::new(anchors)), ..self })
    }

    /// The first body, and the second unless the spring is tied to the world.
    pub fn bodies(&self) -> (Entity, Option<Entity>) {
        (self.a, self.b)
    }

    /// The ends, as [`Self::with_anchors`] takes them.
    pub fn anchors(&self) -> [DVec3; 2] {
        self.anchors.as_deref().copied().unwrap_or_default()
    }

    /// The stiffness, damping and rest length.
    pub fn law(&self) -> SpringLaw {
        self.law
    }

    /// Replaces the stiffness, damping and rest length.
    pub fn set_law(&mut self, law: SpringLaw) {
        self.law = law;
    }
}
