//! The records of springs and rods.

use glam::DVec3;
use hecs::Entity;
use phys_core::InvalidValue;
use serde::{Deserialize, Serialize};

use super::keys::{Key, Keys};
use crate::{Rod, Spring, SpringLaw};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredLink<Law> {
    entity: Key,
    a: Key,
    b: Option<Key>,
    /// `None` if both are zero.
    anchors: Option<Box<[DVec3; 2]>>,
    law: Law,
}

impl<Law> StoredLink<Law> {
    fn new(
        entity: Entity,
        (a, b): (Entity, Option<Entity>),
        anchors: [DVec3; 2],
        law: Law,
        keys: &Keys,
    ) -> Self {
        let anchors = (anchors != [DVec3::ZERO; 2]).then(|| Box::new(anchors));
        Self { entity: keys.of(entity), a: keys.of(a), b: b.map(|b| keys.of(b)), anchors, law }
    }

    fn parts(&self) -> (Entity, Option<Entity>, [DVec3; 2]) {
        (
            self.a.into(),
            self.b.map(Entity::from),
            self.anchors.as_deref().copied().unwrap_or_default(),
        )
    }
}

impl StoredLink<[f64; 3]> {
    pub(super) fn of_spring((entity, spring): &(Entity, Spring), keys: &Keys) -> Self {
        let law = spring.law();
        Self::new(
            *entity,
            spring.bodies(),
            spring.anchors(),
            [law.stiffness(), law.damping(), law.rest_length()],
            keys,
        )
    }

    pub(super) fn spring(&self) -> Result<(Entity, Spring), InvalidValue> {
        let ((a, b, [near, far]), [stiffness, damping, rest_length]) = (self.parts(), self.law);
        let mut spring = Spring::to_world(
            a,
            far,
            SpringLaw::new(stiffness, rest_length)?.with_damping(damping)?,
        )?;
        spring.b = b;
        Ok((self.entity.into(), spring.with_anchors(near, far)?))
    }
}

impl StoredLink<f64> {
    pub(super) fn of_rod((entity, rod): &(Entity, Rod), keys: &Keys) -> Self {
        Self::new(*entity, rod.bodies(), rod.anchors(), rod.length(), keys)
    }

    pub(super) fn rod(&self) -> Result<(Entity, Rod), InvalidValue> {
        let (a, b, [near, far]) = self.parts();
        let mut rod = Rod::to_world(a, far, self.law)?;
        rod.b = b;
        Ok((self.entity.into(), rod.with_anchors(near, far)?))
    }
}
