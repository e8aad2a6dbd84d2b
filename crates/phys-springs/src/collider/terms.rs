//! How the points of one deformable meet one collider.

use std::sync::Arc;

use glam::DVec3;
use phys_collide::SolidShape;

use super::Collider;

/// Gives a deformable's friction against the material of this index, if that is known.
pub(crate) type MaterialFriction<'a> = &'a dyn Fn(u16) -> Option<f64>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    /// The distance that they keep.
    pub(crate) radius: f64,
    pub(crate) friction: f64,
    /// That against each part, if any has a material of its own.
    pub(crate) part_frictions: Option<Arc<[f64]>>,
    /// How far one that is inside moves out in a substep.
    pub(crate) ease: f64,
    /// A point that lies right on a triangle takes the side that this is on.
    pub(crate) outside: DVec3,
    /// The way out of a solid that points started in. Each by its nearest way would tear them apart.
    pub(crate) exit: Option<DVec3>,
}

impl Terms {
    /// Adds the frictions of those parts of `collider` that have materials of their own.
    pub(crate) fn with_materials(self, collider: &Collider, friction: MaterialFriction) -> Self {
        let Some(SolidShape::Compound(compound)) = collider.shape() else { return self };
        let materials = || compound.parts().iter().map(|part| part.material);
        let frictions = materials().map(|own| own.and_then(friction).unwrap_or(self.friction));
        let part_frictions = materials().any(|own| own.is_some()).then(|| frictions.collect());
        Self { part_frictions, ..self }
    }

    /// The terms with one part.
    #[inline(always)]
    pub(crate) fn on(&self, part: u32) -> Self {
        let own = self.part_frictions.as_ref().and_then(|all| all.get(part as usize));
        Self { friction: own.copied().unwrap_or(self.friction), part_frictions: None, ..*self }
    }
}
