//! The spans of one step, linked to those inside them.

use std::collections::HashMap;

use super::span::Span;

const NONE: usize = usize::MAX;

/// A region holds its tasks, whichever threads ran them. Any other span holds what its own thread ran inside it.
#[derive(Debug, Default)]
pub(super) struct Tree {
    /// Each thread's in turn, in the order that they ended.
    pub(super) spans: Vec<Span>,
    links: Vec<Links>,
    /// Room for the spans whose parent has yet to come, and for the regions by id.
    orphans: Vec<usize>,
    regions: HashMap<u64, usize>,
}

#[derive(Clone, Copy, Debug)]
struct Links {
    first_child: usize,
    next_sibling: usize,
    /// The seconds in which its thread was in no span inside it.
    own: f64,
}

impl Tree {
    pub(super) fn link(&mut self) {
        let Self { spans, links, orphans, regions } = self;
        links.clear();
        orphans.clear();
        regions.clear();
        for (index, span) in spans.iter().enumerate() {
            let mut own = Links { first_child: NONE, next_sibling: NONE, own: span.seconds() };
            let is_inside = |&mut other: &mut usize| {
                spans[other].thread == span.thread && spans[other].depth > span.depth
            };
            while let Some(child) = orphans.pop_if(is_inside) {
                own.own -= spans[child].seconds();
                // A thread that waits takes tasks of any region.
                if spans[child].name != "task" {
                    links[child].next_sibling = std::mem::replace(&mut own.first_child, child);
                }
            }
            links.push(own);
            orphans.push(index);
            if span.name == "region" {
                regions.insert(span.id, index);
            }
        }
        for (index, task) in spans.iter().enumerate().rev().filter(|(_, span)| span.name == "task")
        {
            if let Some(&region) = task.count("region").and_then(|id| regions.get(&id)) {
                links[index].next_sibling =
                    std::mem::replace(&mut links[region].first_child, index);
            }
        }
    }

    pub(super) fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let some = |index| (index != NONE).then_some(index);
        std::iter::successors(some(self.links[parent].first_child), move |&child| {
            some(self.links[child].next_sibling)
        })
    }

    pub(super) fn own_seconds(&self, index: usize) -> f64 {
        self.links[index].own.max(0.0)
    }
}
