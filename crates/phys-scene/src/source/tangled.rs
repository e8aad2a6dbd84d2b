//! Names what is tangled before the first step.

use std::collections::HashMap;

use crate::Scene;

/// No more than this many are named.
const LISTED: usize = 32;

/// A sentence for each tangle, unless the scene has begun.
pub(super) fn warnings(scene: &Scene) -> Vec<String> {
    if scene.physics.steps() > 0 {
        return Vec::new();
    }
    let tangles = scene.physics.tangles(&scene.world);
    let softs = scene.softs().map(|(name, entity)| (entity, name));
    let bodies = scene.groups().iter().map(|group| (group.first, group.name.as_str()));
    let names: HashMap<_, _> = softs.chain(bodies).collect();
    let name = |entity| names.get(&entity).map_or("something".to_owned(), |own| format!("`{own}`"));
    let sentences = tangles.iter().take(LISTED).map(|tangle| {
        let is_alone = tangle.other == tangle.deformable;
        let other = if is_alone { "itself".to_owned() } else { name(tangle.other) };
        let places = match tangle.crossings {
            1 => "at".to_owned(),
            count => format!("in {count} places, such as"),
        };
        // To the micrometre, and with no sign on a zero.
        let place = ((tangle.place * 1e6).round() / 1e6 + 0.0).to_array();
        format!(
            "{} starts tangled: it passes through {other} {places} {place:?}",
            name(tangle.deformable)
        )
    });
    let more = tangles.len().saturating_sub(LISTED);
    sentences.chain((more > 0).then(|| format!("and {more} more start tangled"))).collect()
}
