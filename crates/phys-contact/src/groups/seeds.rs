//! Finds the bodies that need more than the base.

use std::cmp::Reverse;

use phys_collide::Ball;

use super::{
    flood::{Flood, Graph, Node},
    partition::{Problem, Rate},
};
use crate::{Collider, Obstacle, course::Excursion};

/// Notes each body's need, and lists those that have one.
pub(super) fn find(problem: &Problem, graph: &Graph, flood: &mut Flood, seeds: &mut Vec<u32>) {
    let Problem { store, step, needs, course, .. } = *problem;
    flood.nodes.clear();
    flood.nodes.resize(store.len, Node::default());
    seeds.clear();
    seeds.extend(needs.shared.iter().filter_map(|&handle| store.slot(handle)));
    seeds.iter().for_each(|&slot| flood.nodes[slot as usize].is_shared = true);
    let mut raise = |slot: u32, required: u32, preferred: u32, is_cut: bool| {
        let node = &mut flood.nodes[slot as usize];
        if store.is_dynamic(slot) {
            seeds.extend((node.rate() == Rate::default() && node.preferred == 0).then_some(slot));
            node.required = node.required.max(required);
            node.preferred = node.preferred.max(preferred);
            node.is_cut |= is_cut;
        }
    };
    for need in &needs.bodies {
        store.slot(need.handle).into_iter().for_each(|slot| {
            raise(slot, need.required, need.preferred, false);
        });
    }

    let mut raise_near = |index: usize, excursion: Option<Excursion>, substeps: u32| {
        let Some(obstacle) = step.scenery.obstacles.get(index) else { return };
        let path =
            excursion.unwrap_or(Excursion::steady(obstacle.velocity, obstacle.spin, step.dt));
        graph.bounds.for_each_where(
            |ball| graph.has_contact && may_reach(obstacle, path, ball),
            |slot| {
                if obstacle.filter.collides(store.body(slot).filter) {
                    raise(slot, substeps, 0, excursion.is_some());
                }
            },
        );
    };
    needs.obstacles.iter().for_each(|&(index, substeps)| raise_near(index, None, substeps));
    for (what, excursion) in course.excursions() {
        if let Collider::Obstacle(index) = what {
            let own = needs.obstacles.iter().filter(|near| near.0 == index);
            raise_near(index, Some(excursion), own.map(|near| near.1).max().unwrap_or_default());
        }
    }
    for (slot, _) in course.driven_bodies(store) {
        graph.for_each_neighbour(store, slot, |other| raise(other, 0, 0, true));
    }
}

/// Raises `base` to what half of the bodies need, and leaves the seeds that still need more, the
/// most demanding first.
pub(super) fn rank(problem: &Problem, flood: &mut Flood, seeds: &mut Vec<u32>, base: &mut Rate) {
    let half = problem.store.count() / 2;
    if seeds.len() > half {
        let required = |slot: &u32| flood.nodes[*slot as usize].required;
        let median = seeds.select_nth_unstable_by_key(half, |slot| Reverse(required(slot))).1;
        base.substeps = base.substeps.max(required(median));
        base.is_cut =
            seeds.iter().filter(|&&slot| flood.nodes[slot as usize].is_cut).count() > half;
    }
    let prefers = |node: Node| node.preferred > base.substeps;
    let small = seeds.iter().filter(|&&slot| prefers(flood.nodes[slot as usize])).count();
    flood.take_census(problem.islands, small);
    seeds.retain(|&slot| {
        let node = flood.nodes[slot as usize];
        !base.serves(node.rate())
            || (prefers(node) && !flood.island(problem.islands, slot).is_pile())
    });
    seeds.sort_unstable_by_key(|&slot| {
        let node = flood.nodes[slot as usize];
        (Reverse((node.is_cut, node.required, node.preferred)), slot)
    });
}

/// Whether `obstacle` may come within `ball` in the step.
fn may_reach(obstacle: &Obstacle, Excursion { slide, turn }: Excursion, ball: &Ball) -> bool {
    let (offset, reach) = (ball.centre - obstacle.position, ball.radius + slide);
    let outer_radius = obstacle.surface.mesh().map_or(f64::INFINITY, |mesh| {
        let (min, max) = mesh.bounds();
        min.abs().max(max.abs()).length()
    });
    let swing = turn * outer_radius.min(offset.length() + reach);
    offset.length() <= outer_radius + reach
        && obstacle.surface.clearance(obstacle.orientation.conjugate() * offset) <= reach + swing
}
