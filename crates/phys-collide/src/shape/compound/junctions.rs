//! Closes T-junctions: places where a vertex of some triangles lies on the edge of another.

use std::collections::HashMap;

use glam::DVec3;

use crate::{
    aabb::Aabb,
    bvh::{Bvh, Item},
    topology::{Side, sides},
};

/// Splits each open edge at the open vertices within `reach` of it. `None` if there are none.
pub(super) fn split(
    vertices: &[DVec3],
    triangles: &[[u32; 3]],
    reach: f64,
) -> Option<Vec<[u32; 3]>> {
    let stops = stops(vertices, triangles, reach);
    if stops.is_empty() {
        return None;
    }
    let mut done = Vec::with_capacity(triangles.len());
    // Each triangle has a flag for those of its edges that may still be split.
    let mut pending: Vec<_> = triangles.iter().rev().map(|&whole| (whole, [true; 3])).collect();
    while let Some((corners, is_whole)) = pending.pop() {
        let stops_on = |edge: usize| {
            let (from, to) = (corners[edge], corners[(edge + 1) % 3]);
            Some((edge, stops.get(&[from.min(to), from.max(to)]).filter(|_| is_whole[edge])?))
        };
        let Some((edge, stops)) = (0..3).find_map(stops_on) else {
            done.push(corners);
            continue;
        };
        let [from, to, apex] = [0, 1, 2].map(|step| corners[(edge + step) % 3]);
        let mut path = [&[from.min(to)], &stops[..], &[from.max(to)]].concat();
        if from > to {
            path.reverse();
        }
        for step in path.windows(2) {
            let after = step[1] == to && is_whole[(edge + 1) % 3];
            let before = step[0] == from && is_whole[(edge + 2) % 3];
            pending.push(([step[0], step[1], apex], [false, after, before]));
        }
    }
    Some(done)
}

/// The vertices that lie on each open edge, in order from its lower end.
fn stops(vertices: &[DVec3], triangles: &[[u32; 3]], reach: f64) -> HashMap<[u32; 2], Vec<u32>> {
    let sides = sides(triangles);
    let open = sides.chunk_by(Side::shares_edge).filter(|edge| edge.len() % 2 == 1);
    let open: Vec<_> = open.map(|edge| edge[0].ends).collect();
    let mut ends = open.as_flattened().to_vec();
    ends.sort_unstable();
    ends.dedup();
    let item = |&end: &u32| Item { centre: vertices[end as usize], index: end as usize };
    let mut leaves: Vec<_> = ends.iter().map(item).collect();
    let mut bvh = Bvh::default();
    bvh.rebuild(&mut leaves, |index| Aabb::of([vertices[index]]));

    let stops_on = |edge: [u32; 2]| {
        let [from, to] = edge.map(|end| vertices[end as usize]);
        let share = |point: DVec3| (point - from).dot(to - from) / from.distance_squared(to);
        let gap = |point: DVec3| point.distance(from.lerp(to, share(point).clamp(0.0, 1.0)));
        let mut found = Vec::new();
        bvh.search(
            |aabb| gap(aabb.centre()) <= aabb.ball(reach).radius,
            |leaf| {
                let Item { centre, index } = leaves[leaf];
                let is_between = share(centre) > 0.0 && share(centre) < 1.0;
                if is_between && gap(centre) <= reach && !edge.contains(&(index as u32)) {
                    found.push((share(centre), index as u32));
                }
            },
        );
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        (!found.is_empty()).then(|| (edge, found.iter().map(|stop| stop.1).collect()))
    };
    open.into_iter().filter_map(stops_on).collect()
}
