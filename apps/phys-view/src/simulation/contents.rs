//! What a scene holds, as far as that decides which controls have an effect.

use phys_scene::Scene;
use phys_world::{Deformable, Hair, Motion, Shape};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Contents {
    /// Whether it has a dynamic body, or an emitter that will bring some.
    pub(crate) has_dynamic: bool,
    /// Whether it has anything that forces move.
    pub(crate) moves: bool,
    /// Whether it has cloth or hair.
    pub(crate) feels_air: bool,
    /// Whether anything that forces move has something to touch.
    pub(crate) collides: bool,
}

impl Contents {
    pub(super) fn of(scene: &Scene) -> Self {
        let (world, emits) = (&scene.world, scene.emitters().next().is_some());
        let mut bodies = world.query::<Option<&Motion>>().with::<&Shape>();
        let has_dynamic = emits
            || bodies.iter().any(|motion| motion.is_none_or(|motion| *motion == Motion::Dynamic));
        let has_softs = scene.softs().len() > 0;
        let has_pair = emits || world.query::<&Shape>().iter().nth(1).is_some();
        Self {
            has_dynamic,
            moves: has_dynamic || has_softs,
            feels_air: world.query::<&Hair>().iter().next().is_some()
                || world.query::<&Deformable>().iter().any(Deformable::is_cloth),
            collides: has_softs || has_dynamic && has_pair,
        }
    }
}
