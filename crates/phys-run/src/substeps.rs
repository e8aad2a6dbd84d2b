//! Which tables of a scene ask for its substeps.

use std::{cmp::Reverse, collections::HashSet};

use phys_scene::{Scene, Source};
use phys_world::{Asker, Demand, Reason};
use serde::{Deserialize, Serialize};

/// More would hardly help anyone.
const KEPT: usize = 4;

/// The most substeps that one table of a scene has asked for.
// Checkpoints hold it by these names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The table's name, or `simulation` or `periodic`.
    pub table: String,
    /// How many.
    pub substeps: u32,
    /// Why, as a clause.
    pub why: String,
}

/// The few tables that ask for the most substeps, the most demanding first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requests(pub Vec<Request>);

/// The table of whoever makes a demand, whatever spring or rod it is for.
pub(crate) fn table_of<'a>(scene: &'a Scene, demand: &Demand) -> Option<&'a str> {
    match demand.asker {
        Asker::Entity(entity) => scene.table_of(entity),
        Asker::Emitter(emitter) => scene.emitters().nth(emitter.get() as usize).map(|own| own.0),
        _ if demand.reason == Reason::Period => Some("periodic"),
        _ => (demand.reason != Reason::None).then_some("simulation"),
    }
}

impl Requests {
    /// Those of the last step of `scene`, or of the last call to `Physics::substeps`. `source` built it.
    /// On several ranks, each must call it.
    pub fn of(scene: &Scene, source: &Source) -> Self {
        let mut demands = scene.physics.demands(&scene.world, scene.dt);
        // Of equals, one that asks for itself says more than one that stands for all.
        demands.sort_by_key(|demand| (Reverse(demand.substeps), demand.is_for_all));
        let link_name = source.link_names(scene);
        let named = demands.iter().filter_map(|demand| {
            let table = demand.link.and_then(&link_name).or_else(|| table_of(scene, demand))?;
            Some((table, demand))
        });
        let mut seen = HashSet::new();
        let own =
            named.filter(|(table, _)| seen.insert(*table)).take(KEPT).map(|(table, demand)| {
                Request {
                    table: table.to_owned(),
                    substeps: demand.substeps,
                    why: demand.reason.to_string(),
                }
            });
        let mut all = scene.physics.comm().all_gather(own.collect::<Vec<_>>()).concat();
        all.sort_by_key(|request| Reverse(request.substeps));
        let mut seen = HashSet::new();
        all.retain(|request| seen.insert(request.table.clone()));
        all.truncate(KEPT);
        Self(all)
    }

    /// The name of the table that asks for the most.
    pub fn set_by(&self) -> Option<&str> {
        self.0.first().map(|request| request.table.as_str())
    }

    /// A line for that table and one for the next, each after a label that is `width` wide.
    pub fn lines(&self, width: usize) -> impl Iterator<Item = String> {
        ["set by", "next"].into_iter().zip(&self.0).map(
            move |(label, Request { table, substeps, why })| {
                let why = if *substeps > 1 { format!(": {why}") } else { String::new() };
                format!("{label:<width$}{table} asks for {substeps}{why}")
            },
        )
    }
}
