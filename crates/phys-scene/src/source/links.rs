//! Finds the table of a spring or a rod. A world keeps no names for them, so it goes by their ends.

use std::collections::HashMap;

use phys_world::{BodyId, Rod, Spring, hecs::Entity};
use toml::Value;

use super::Source;
use crate::{Scene, build::split_reference};

impl Source {
    /// A look-up of the table that made a spring or a rod of `scene`. Those of a lattice have none.
    #[doc(hidden)]
    pub fn link_names<'a>(&'a self, scene: &'a Scene) -> impl Fn(Entity) -> Option<&'a str> {
        let firsts: HashMap<_, _> =
            scene.groups().iter().map(|group| (group.name.as_str(), group.ids.start)).collect();
        let mut names = HashMap::new();
        for kind in ["spring", "rod"] {
            for (name, table) in self.root.get(kind).and_then(Value::as_table).into_iter().flatten()
            {
                let id = |key| {
                    let (name, index) = split_reference(table.get(key)?.as_str()?);
                    firsts.get(name)?.checked_add(index.unwrap_or("0").parse().ok()?)
                };
                let stiffness = table.get("stiffness").and_then(|value| {
                    value.as_float().or(value.as_integer().map(|whole| whole as f64))
                });
                names.insert(([id("a"), id("b")], stiffness.map(f64::to_bits)), name.as_str());
            }
        }
        move |link| {
            let world = &scene.world;
            let ((a, b), stiffness) = match world.get::<&Spring>(link) {
                Ok(spring) => (spring.bodies(), Some(spring.law().stiffness().to_bits())),
                Err(_) => (world.get::<&Rod>(link).ok()?.bodies(), None),
            };
            let id = |body: Option<Entity>| Some(world.get::<&BodyId>(body?).ok()?.get());
            names.get(&([id(Some(a)), id(b)], stiffness)).copied()
        }
    }
}
