//! The last resort against a crossing: all that still meets moves as one, in an *impact zone*
//! (Provot, 1997). A zone does not turn, so nothing in it can cross.

use glam::DVec3;
use phys_core::groups::Groups;

use super::{backing::Backing, nodes::Scene, touch::Touch, vertices::Holder};

/// How often a zone's move is held against all the walls behind its points.
const WALL_ROUNDS: usize = 3;

#[derive(Debug)]
pub(super) struct Zones {
    /// Of vertices.
    groups: Groups,
    /// Those that are in a zone, in order.
    inside: Vec<u32>,
}

impl Zones {
    pub(super) fn new(vertices: usize) -> Self {
        Self { groups: Groups::new(vertices), inside: Vec::new() }
    }

    /// Joins what `impacts` name, and moves each zone that has grown. Returns whether there was one.
    ///
    /// An impact within a zone is between driven things that disagree. Nothing can stop those.
    pub(super) fn absorb(&mut self, impacts: &[Touch], scene: &mut Scene) -> bool {
        let mut grown = Vec::new();
        for impact in impacts {
            let first = impact.vertices[0] as usize;
            for vertex in impact.vertices {
                let is_body = scene.body(vertex).is_some();
                for other in
                    if is_body { scene.vertices.siblings(vertex) } else { vertex..vertex + 1 }
                {
                    if self.groups.leader(first) != self.groups.leader(other as usize) {
                        self.groups.join(first, other as usize);
                        self.inside.extend([first as u32, other]);
                        grown.push(first);
                    }
                }
            }
        }
        self.inside.sort_unstable();
        self.inside.dedup();
        let mut grown: Vec<_> =
            grown.into_iter().map(|vertex| self.groups.leader(vertex)).collect();
        grown.sort_unstable();
        let each = self.inside.iter().map(|&vertex| (self.groups.leader(vertex as usize), vertex));
        let mut each: Vec<_> = each.filter(|(zone, _)| grown.binary_search(zone).is_ok()).collect();
        each.sort_unstable();
        scene.vertices.clear_shifts();
        for zone in each.chunk_by(|a, b| a.0 == b.0) {
            let zone: Vec<_> =
                zone.iter().map(|&(_, vertex)| (vertex, mass(vertex, scene))).collect();
            unify(&zone, scene);
        }
        !grown.is_empty()
    }
}

/// It is endless for what is driven. The corners of a body share its mass.
fn mass(vertex: u32, scene: &Scene) -> f64 {
    1.0 / match scene.vertices.holder(vertex) {
        Holder::Member { member, slot } => scene.members[member].work.inverse_masses[slot],
        Holder::Collider(body) => {
            scene.rigids.recoil(body).inverse_mass * scene.vertices.siblings(vertex).len() as f64
        }
    }
}

/// Gives one move to a zone's vertices, each of which comes with its mass.
fn unify(zone: &[(u32, f64)], Scene { vertices, members, rigids, h }: &mut Scene) {
    let free = || zone.iter().copied().filter(|own| own.1.is_finite());
    let mass: f64 = free().map(|own| own.1).sum();
    if mass == 0.0 {
        return;
    }
    let mean = free().map(|(vertex, mass)| vertices.motion(vertex) * mass).sum::<DVec3>() / mass;
    let driven = zone.iter().filter(|own| own.1.is_infinite()).map(|own| own.0);
    let pace = |&vertex: &u32| vertices.motion(vertex).length_squared();
    let anchor = driven.min_by(|a, b| pace(a).total_cmp(&pace(b)));
    let mut motion = anchor.map_or(mean, |vertex| vertices.motion(vertex));
    if let Some(anchor) = anchor
        && let Holder::Collider(collider) = vertices.holder(anchor)
    {
        rigids.strike(collider, (mean - motion) * (mass / *h), vertices.start(anchor), *h);
    }
    let (mut walls, mut points) = (Vec::new(), Vec::new());
    for (vertex, _) in free() {
        if let Holder::Member { member, slot } = vertices.holder(vertex) {
            Backing::find(&members[member], slot, motion.length(), rigids, &mut walls);
            points.resize(walls.len(), vertices.start(vertex));
        }
    }
    for (wall, &point) in (0..WALL_ROUNDS).flat_map(|_| walls.iter().zip(&points)) {
        let push = wall.push(motion);
        motion += push;
        rigids.strike(wall.collider, push * (-mass / *h), point, *h);
    }
    for (vertex, mass) in free() {
        let change = motion - vertices.motion(vertex);
        if let Holder::Collider(body) = vertices.holder(vertex) {
            let turn = rigids.colliders[body].turn;
            let twist = rigids.inertia(body).map_or(DVec3::ZERO, |(_, inertia)| inertia * -turn);
            rigids.take(body, [change * mass, twist].map(|own| own / *h), *h);
        }
        vertices.move_end(vertex, change, members);
    }
}
