//! The vertices that touches act on, and how each gives way to a push.

use std::ops::Range;

use glam::DVec3;
use phys_lanes::Quad;

use super::{
    backing::Backing,
    vertices::{Holder, Vertices},
};
use crate::soft::{member::Member, rigids::Rigids};

const NONE: u32 = u32::MAX;

/// What contact changes, in a substep of `h`.
pub(super) struct Scene<'a, 'b, 'c> {
    pub(super) vertices: &'a mut Vertices,
    pub(super) members: &'a mut [Member<'b>],
    pub(super) rigids: &'a mut Rigids<'c>,
    pub(super) h: f64,
}

impl Scene<'_, '_, '_> {
    /// The collider that has this vertex, if it gives way.
    #[inline]
    pub(super) fn body(&self, vertex: u32) -> Option<usize> {
        self.vertices.owner(vertex).collider.filter(|&own| self.rigids.colliders[own].is_dynamic())
    }
}

#[derive(Clone, Debug)]
struct Node {
    vertex: u32,
    holder: Holder,
    /// A bound on its move for a unit push.
    mobility: f64,
    /// A point's move before any push, and before the walls' too. They push anew with the rest.
    motion: DVec3,
    free: DVec3,
    backings: Range<usize>,
    /// The longest move that those cover.
    covered: f64,
    push: DVec3,
    /// What that adds to its move, and how much of this its end has been given.
    moved: DVec3,
    given: DVec3,
}

#[derive(Debug, Default)]
pub(super) struct Nodes {
    /// The node of each vertex that has one.
    places: Vec<u32>,
    list: Vec<Node>,
    /// The sum of each one's weights, over which its mass is split.
    splits: Vec<f32>,
    /// What the pushes add to each one's move.
    pub(super) moves: Vec<Quad>,
    backings: Vec<Backing>,
    /// The nodes of bodies that give way, each after its collider.
    bodies: Vec<(usize, usize)>,
}

impl Nodes {
    pub(super) fn clear(&mut self) {
        self.list.drain(..).for_each(|node| self.places[node.vertex as usize] = NONE);
        self.splits.clear();
        self.moves.clear();
        self.backings.clear();
        self.bodies.clear();
    }

    /// Returns the node of a vertex, on which another touch has this `weight`.
    #[inline(always)]
    pub(super) fn enlist(&mut self, vertex: u32, weight: f32, scene: &Scene) -> u32 {
        let known = self.places.get(vertex as usize).copied().filter(|&node| node != NONE);
        let node = known.unwrap_or_else(|| self.add_with_body(vertex, scene));
        self.splits[node as usize] += weight;
        node
    }

    /// All the corners of a body that gives way move with it, and the guard must see that.
    fn add_with_body(&mut self, vertex: u32, scene: &Scene) -> u32 {
        let together = if scene.body(vertex).is_some() {
            scene.vertices.siblings(vertex)
        } else {
            vertex..vertex + 1
        };
        together.for_each(|own| self.add(own, scene));
        self.places[vertex as usize]
    }

    fn add(&mut self, vertex: u32, scene: &Scene) {
        let (holder, place) = (scene.vertices.holder(vertex), self.list.len());
        let (mobility, motion, free) = match holder {
            Holder::Member { member, slot } => {
                let work = &*scene.members[member].work;
                let motion = work.positions.get(slot) - work.starts.get(slot);
                let free =
                    if work.unwalled.0[0].is_empty() { motion } else { work.unwalled.get(slot) };
                (work.inverse_masses[slot], motion, free)
            }
            Holder::Collider(collider) => {
                if scene.rigids.colliders[collider].is_dynamic() {
                    self.bodies.push((collider, place));
                }
                let lever = scene.vertices.start(vertex) - scene.rigids.position(collider);
                (scene.rigids.mobility_at(collider, lever), DVec3::ZERO, DVec3::ZERO)
            }
        };
        let (backings, push, moved, given) = Default::default();
        self.list.push(Node {
            vertex,
            holder,
            mobility,
            motion,
            free,
            backings,
            covered: -1.0,
            push,
            moved,
            given,
        });
        self.splits.push(0.0);
        self.moves.push(Quad::default());
        self.places.resize(scene.vertices.len(), NONE);
        self.places[vertex as usize] = place as u32;
    }

    /// The inverse of the share of each one's mass that goes to a unit of weight.
    pub(super) fn shares(&mut self) -> Vec<f32> {
        let share = |(node, split): (&Node, &f32)| node.mobility as f32 * split;
        let mut shares: Vec<_> = self.list.iter().zip(&self.splits).map(share).collect();
        self.bodies.sort_unstable();
        for corners in self.bodies.chunk_by(|a, b| a.0 == b.0) {
            let split: f32 = corners.iter().map(|&(_, node)| self.splits[node]).sum();
            corners.iter().for_each(|&(_, node)| shares[node] = share((&self.list[node], &split)));
        }
        shares
    }

    /// Finds the moves that these `pushes` give, against the walls.
    pub(super) fn settle(&mut self, pushes: impl Iterator<Item = DVec3>, scene: &Scene) {
        for ((node, push), quad) in self.list.iter_mut().zip(pushes).zip(&mut self.moves) {
            (node.push, node.moved) = (push, DVec3::ZERO);
            if let Holder::Member { member, slot } = node.holder
                && push * node.mobility != DVec3::ZERO
            {
                let mut motion = node.free + push * node.mobility;
                let length = motion.abs().element_sum();
                if length > node.covered {
                    let first = self.backings.len();
                    node.covered = Backing::find(
                        &scene.members[member],
                        slot,
                        length,
                        scene.rigids,
                        &mut self.backings,
                    );
                    node.backings = first..self.backings.len();
                }
                self.backings[node.backings.clone()]
                    .iter()
                    .for_each(|wall| motion += wall.push(motion));
                node.moved = motion - node.motion;
            }
            *quad = Quad::new(node.moved.as_vec3(), 0.0);
        }
        for corners in self.bodies.chunk_by(|a, b| a.0 == b.0) {
            let collider = corners[0].0;
            let lever =
                |node: &Node| scene.vertices.start(node.vertex) - scene.rigids.position(collider);
            let nodes = corners.iter().map(|&(_, node)| &self.list[node]);
            let sum = nodes.fold([DVec3::ZERO; 2], |[push, moment], node| {
                [push + node.push, moment + lever(node).cross(node.push)]
            });
            let [shift, turn] = scene.rigids.mobility(collider) * sum;
            for &(_, node) in corners {
                self.list[node].moved = shift + turn.cross(lever(&self.list[node]));
                self.moves[node] = Quad::new(self.list[node].moved.as_vec3(), 0.0);
            }
        }
    }

    pub(super) fn move_ends(&mut self, Scene { vertices, members, .. }: &mut Scene) {
        vertices.clear_shifts();
        for node in self.list.iter_mut().filter(|node| node.moved != node.given) {
            vertices.move_end(node.vertex, node.moved - node.given, members);
            node.given = node.moved;
        }
    }

    pub(super) fn strike(&self, Scene { vertices, rigids, h, .. }: &mut Scene) {
        for node in self.list.iter().filter(|node| node.push != DVec3::ZERO) {
            let start = vertices.start(node.vertex);
            if let Holder::Collider(collider) = node.holder {
                rigids.strike(collider, node.push / *h, start, *h);
            }
            // The walls have already felt the point without this push.
            let (mut before, mut after) = (node.free, node.free + node.push * node.mobility);
            for wall in &self.backings[node.backings.clone()] {
                let (old, new) = (wall.push(before), wall.push(after));
                (before, after) = (before + old, after + new);
                if new != old {
                    rigids.strike(wall.collider, (old - new) / (node.mobility * *h), start, *h);
                }
            }
        }
    }
}
