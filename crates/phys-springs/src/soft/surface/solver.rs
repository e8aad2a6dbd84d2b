//! Solves an island's touches by Jacobi iterations with mass splitting (Tonge, Benevolenski and
//! Voroshilov, 2012). Gauss-Seidel's order would make stacked sheets creep.
//!
//! It works in moves over one substep. A *push* is an impulse times the substep.

use std::ops::Range;

use glam::DVec3;
use rayon::prelude::*;

use super::{
    backing::Backing,
    touch::{LEAST_LEVERAGE, Touch},
    vertices::{Holder, Vertices},
};
use crate::soft::{member::Member, rigids::Rigids};

/// It iterates until no touch is too close by this share of its thickness, within these many times.
const TOLERANCE: f64 = 0.1;
const ITERATIONS: [usize; 2] = [2, 12];

const CHUNK: usize = 1024;

const NONE: u32 = u32::MAX;

/// A vertex that a touch acts on.
#[derive(Clone, Debug)]
struct Node {
    vertex: u32,
    holder: Holder,
    /// A bound on its move for a unit push.
    mobility: f64,
    /// The sum of its weights, over which its mass is split.
    split: f64,
    /// A point's move as it stands, and as it was before the walls.
    motion: DVec3,
    free: DVec3,
    backings: Range<usize>,
    /// The longest move that those cover.
    covered: f64,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    nodes: [u32; 4],
    /// The push for a unit of motion.
    mass: f64,
    push: DVec3,
}

#[derive(Debug, Default)]
pub(super) struct Solver {
    /// The node of each vertex that has one.
    places: Vec<u32>,
    nodes: Vec<Node>,
    /// For each node, the sum of the pushes and what they add to its move.
    pushes: Vec<DVec3>,
    moves: Vec<DVec3>,
    backings: Vec<Backing>,
    /// The nodes of bodies that give way, each after its collider, in order.
    bodies: Vec<(usize, usize)>,
    rows: Vec<Row>,
}

/// What the solver changes.
pub(super) struct Scene<'a, 'b, 'c> {
    pub(super) vertices: &'a mut Vertices,
    pub(super) members: &'a mut [Member<'b>],
    pub(super) rigids: &'a mut Rigids<'c>,
    pub(super) h: f64,
}

impl Solver {
    /// The push of each touch, after a solve.
    pub(super) fn pushes(&self) -> impl Iterator<Item = DVec3> {
        self.rows.iter().map(|row| row.push)
    }

    /// Moves the ends. With `guesses` of the pushes it is the substep's first solve, and the walls'
    /// own pushes are taken back and found again with the rest.
    pub(super) fn solve(
        &mut self,
        touches: &[Touch],
        guesses: Option<&[DVec3]>,
        scene: &mut Scene,
    ) {
        self.gather(touches, guesses.is_some(), scene);
        if let Some(guesses) = guesses {
            for ((row, touch), &guess) in self.rows.iter_mut().zip(touches).zip(guesses) {
                row.push = if row.mass > 0.0 { in_cone(touch, guess) } else { DVec3::ZERO };
            }
            self.spread(touches, scene);
        }
        for iteration in 1..=ITERATIONS[1] {
            let moves = &self.moves;
            let rows = (&mut self.rows, touches).into_par_iter().with_min_len(CHUNK);
            let worst = rows.map(|(row, touch)| row.relax(touch, moves)).reduce(|| 0.0, f64::max);
            self.spread(touches, scene);
            if iteration >= ITERATIONS[0] && worst < TOLERANCE {
                break;
            }
        }
        self.apply(scene);
    }

    fn gather(&mut self, touches: &[Touch], is_first: bool, scene: &Scene) {
        self.places.resize(scene.vertices.len(), NONE);
        self.nodes.drain(..).for_each(|node| self.places[node.vertex as usize] = NONE);
        self.backings.clear();
        self.bodies.clear();
        self.rows.clear();
        for touch in touches {
            let nodes = [0, 1, 2, 3].map(|corner| {
                let node = self.node(touch.vertices[corner], is_first, scene);
                self.nodes[node as usize].split += touch.weights[corner].abs();
                node
            });
            self.rows.push(Row { nodes, mass: 0.0, push: DVec3::ZERO });
        }
        // All the corners of a body share its mass.
        self.bodies.sort_unstable();
        for corners in self.bodies.chunk_by(|a, b| a.0 == b.0) {
            let split = corners.iter().map(|&(_, node)| self.nodes[node].split).sum();
            corners.iter().for_each(|&(_, node)| self.nodes[node].split = split);
        }
        let nodes = &self.nodes;
        (&mut self.rows, touches)
            .into_par_iter()
            .with_min_len(CHUNK)
            .for_each(|(row, touch)| row.weigh(touch, nodes));
        for list in [&mut self.pushes, &mut self.moves] {
            list.clear();
            list.resize(self.nodes.len(), DVec3::ZERO);
        }
    }

    #[inline]
    fn node(&mut self, vertex: u32, is_first: bool, scene: &Scene) -> u32 {
        if self.places[vertex as usize] == NONE {
            self.places[vertex as usize] = self.nodes.len() as u32;
            let holder = scene.vertices.holder(vertex);
            let (mobility, motion, free) = match holder {
                Holder::Member { member, slot } => {
                    let work = &*scene.members[member].work;
                    let motion = work.positions.get(slot) - work.starts.get(slot);
                    let is_walled = is_first && !work.unwalled.0[0].is_empty();
                    (
                        work.inverse_masses[slot],
                        motion,
                        if is_walled { work.unwalled.get(slot) } else { motion },
                    )
                }
                Holder::Collider(collider) => {
                    if scene.rigids.colliders[collider].is_dynamic() {
                        self.bodies.push((collider, self.nodes.len()));
                    }
                    let lever = scene.vertices.start(vertex) - scene.rigids.position(collider);
                    (scene.rigids.mobility_at(collider, lever), DVec3::ZERO, DVec3::ZERO)
                }
            };
            let (split, backings, covered) = (0.0, 0..0, -1.0);
            self.nodes.push(Node {
                vertex,
                holder,
                mobility,
                split,
                motion,
                free,
                backings,
                covered,
            });
        }
        self.places[vertex as usize]
    }

    /// Finds the moves that the rows' pushes give.
    fn spread(&mut self, touches: &[Touch], scene: &Scene) {
        self.pushes.fill(DVec3::ZERO);
        for (row, touch) in self.rows.iter().zip(touches).filter(|(row, _)| row.push != DVec3::ZERO)
        {
            for (node, weight) in row.nodes.into_iter().zip(touch.weights) {
                self.pushes[node as usize] += row.push * weight;
            }
        }
        for ((node, &push), moved) in self.nodes.iter_mut().zip(&self.pushes).zip(&mut self.moves) {
            let Holder::Member { member, slot } = node.holder else { continue };
            *moved = DVec3::ZERO;
            if push == DVec3::ZERO || node.mobility == 0.0 {
                continue;
            }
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
            *moved = motion - node.motion;
        }
        for corners in self.bodies.chunk_by(|a, b| a.0 == b.0) {
            let collider = corners[0].0;
            let lever = |node: usize| {
                scene.vertices.start(self.nodes[node].vertex) - scene.rigids.position(collider)
            };
            let pushes = corners
                .iter()
                .map(|&(_, node)| [self.pushes[node], lever(node).cross(self.pushes[node])]);
            let sum = pushes.fold([DVec3::ZERO; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
            let [shift, turn] = scene.rigids.mobility(collider) * sum;
            corners
                .iter()
                .for_each(|&(_, node)| self.moves[node] = shift + turn.cross(lever(node)));
        }
    }

    fn apply(&self, Scene { vertices, members, rigids, h }: &mut Scene) {
        vertices.clear_shifts();
        for ((node, &push), &moved) in self.nodes.iter().zip(&self.pushes).zip(&self.moves) {
            let start = vertices.start(node.vertex);
            if moved != DVec3::ZERO {
                vertices.move_end(node.vertex, moved, members);
            }
            if push == DVec3::ZERO {
                continue;
            }
            if let Holder::Collider(collider) = node.holder {
                rigids.strike(collider, push / *h, start, *h);
            }
            // The walls have already felt the point without this push.
            let (mut before, mut after) = (node.free, node.free + push * node.mobility);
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

impl Row {
    fn weigh(&mut self, touch: &Touch, nodes: &[Node]) {
        let (mut response, mut free) = (0.0, 0.0);
        for (node, weight) in self.nodes.into_iter().zip(touch.weights) {
            let Node { mobility, split, .. } = nodes[node as usize];
            response += weight.abs() * mobility * split;
            free += if mobility > 0.0 { weight.abs() } else { 0.0 };
        }
        // Next to a pin, the free end of an edge would have to swing far to little effect.
        let leverage = (free / LEAST_LEVERAGE).min(1.0);
        self.mass = if response > 0.0 { leverage * leverage / response } else { 0.0 };
    }

    /// Returns how far too close it was, over its thickness.
    #[inline(always)]
    fn relax(&mut self, touch: &Touch, moves: &[DVec3]) -> f64 {
        let mut slack = touch.motion + touch.normal * touch.gap;
        for (node, weight) in self.nodes.into_iter().zip(touch.weights) {
            slack += moves[node as usize] * weight;
        }
        self.push = in_cone(touch, self.push - slack * self.mass);
        if self.mass > 0.0 { -slack.dot(touch.normal) / touch.thickness } else { 0.0 }
    }
}

/// What Coulomb's law leaves of a push.
#[inline(always)]
fn in_cone(touch: &Touch, push: DVec3) -> DVec3 {
    let load = push.dot(touch.normal);
    if load <= 0.0 {
        return DVec3::ZERO;
    }
    touch.normal * load + (push - touch.normal * load).clamp_length_max(touch.friction * load)
}
