//! The elements of one deformable or network, as the implicit solver holds them.

use super::{
    cells::Cells,
    elements::{Element, Family, Firmness, Group},
    gas::Gas,
    ties::Ties,
};
use crate::{
    Method,
    fabric::{Elements, Runs, laws::Law},
    linear::multigrid::Structure,
    pattern::Pattern,
};

pub(crate) struct Part {
    pub(super) families: Vec<Box<dyn Family>>,
    pub(super) node_count: usize,
    pub(super) structure: Structure,
    /// The nodes from this one on are each tied to a cell, and to nothing else.
    pub(super) first_tied: usize,
    /// The size of an element.
    pub(super) spacing: f64,
    pub(crate) damping_time: f64,
    pub(crate) firmness: Firmness,
}

impl Part {
    pub(crate) fn of(pattern: &Pattern) -> Self {
        let cells: Vec<_> = pattern.fabric.cells().collect();
        let families = [
            family(pattern, |tile| &tile.stretches),
            family(pattern, |tile| &tile.shears),
            family(pattern, |tile| &tile.joints),
            family(pattern, |tile| &tile.hinges),
            (!cells.is_empty()).then(|| Box::new(Cells::new(pattern.rest.len(), cells)) as _),
            pattern.embedding.as_ref().map(|embedding| Box::new(Ties::new(embedding)) as _),
            (!pattern.chambers.is_empty())
                .then(|| Box::new(Gas::new(pattern.rest.len(), &pattern.chambers)) as _),
        ];
        Self {
            families: families.into_iter().flatten().collect(),
            node_count: pattern.rest.len(),
            first_tied: pattern.embedding.as_ref().map_or(usize::MAX, |embedding| embedding.first),
            structure: pattern.structure.clone(),
            spacing: pattern.spacing,
            damping_time: 0.0,
            firmness: Firmness::PLAIN,
        }
    }
}

fn family<L: Law<N> + 'static, const N: usize>(
    pattern: &Pattern,
    runs: impl Fn(&Elements) -> &Runs<L, N>,
) -> Option<Box<dyn Family>> {
    let element = |(law, nodes): (L, _)| {
        let compliance = if law.compliance() > 0.0 {
            law.compliance()
        } else {
            pattern.least_compliance(Method::Implicit)
        };
        Element { law, nodes, stiffness: 1.0 / compliance, damping: 0.0 }
    };
    let elements: Vec<_> =
        pattern.fabric.tiles.iter().flat_map(|tile| runs(tile).elements()).map(element).collect();
    (!elements.is_empty()).then(|| Box::new(Group::new(pattern.rest.len(), elements)) as _)
}
