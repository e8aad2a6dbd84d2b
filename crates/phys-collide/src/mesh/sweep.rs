//! A deforming mesh within one step.

use std::sync::{Arc, OnceLock};

use glam::DVec3;

use super::{Mesh, MeshError, Ridges, ridges, tree_of};
use crate::{Aabb, Ball, Triangle, bvh::Bvh};

/// What all the poses of a mesh share.
#[derive(Debug)]
pub(super) struct Topology {
    /// The first pose, for which the tree was built.
    pub(super) rest: Mesh,
    /// In the order of the tree's leaves.
    indices: Vec<[u32; 3]>,
    ridges: OnceLock<Vec<Ridges>>,
}

fn pick(vertices: &[DVec3], indices: [u32; 3]) -> [DVec3; 3] {
    indices.map(|vertex| vertices[vertex as usize])
}

impl Topology {
    /// It drops no triangle, since one with no area may gain some.
    pub(super) fn new(vertices: &[DVec3], indices: &[[u32; 3]]) -> Result<Self, MeshError> {
        let count = vertices.len();
        for (triangle, own) in indices.iter().enumerate() {
            if let Some(&vertex) = own.iter().find(|&&vertex| vertex as usize >= count) {
                return Err(MeshError::NoSuchVertex { triangle, vertex, count });
            }
        }
        if indices.is_empty() {
            return Err(MeshError::Empty);
        }
        let triangle = |index: usize| Triangle::widened(pick(vertices, indices[index]));
        let (bvh, order) = tree_of(indices.len(), |index| Aabb::of(triangle(index).corners()));
        let triangles = order.iter().map(|item| triangle(item.index)).collect();
        let indices = order.iter().map(|item| indices[item.index]).collect();
        Ok(Self { rest: Mesh::in_tree(triangles, bvh), indices, ridges: OnceLock::new() })
    }

    pub(super) fn posed(&self, vertices: &[DVec3]) -> Mesh {
        let triangles: Vec<_> =
            self.indices.iter().map(|&own| Triangle::widened(pick(vertices, own))).collect();
        let bvh = self.rest.bvh.refitted(|part| Aabb::of(triangles[part].corners()));
        Mesh::in_tree(triangles, bvh)
    }
}

/// A mesh whose vertices each keep a velocity for a while. Times count from its start.
///
/// Clones share their geometry. A `part` must be below [`Self::part_count`].
#[derive(Clone, Debug)]
pub struct MeshSweep(Arc<Paths>);

#[derive(Debug)]
struct Paths {
    topology: Arc<Topology>,
    starts: Vec<DVec3>,
    velocities: Vec<DVec3>,
    /// Of each triangle's fastest corner, and of the fastest of all.
    speeds: Vec<f64>,
    top_speed: f64,
    /// Its boxes hold the triangles all the way.
    bvh: Bvh,
}

/// A point that is fixed in the frame of one triangle. Internal: no stable API.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct MeshAnchor {
    part: usize,
    /// The barycentric coordinates of the nearest spot.
    weights: [f64; 3],
    /// From that spot, along the triangle's axes.
    offset: DVec3,
}

impl MeshAnchor {
    fn new(part: usize, triangle: &Triangle, point: DVec3) -> Self {
        let weights = triangle.weights(point);
        let offset = point - blend(triangle.corners(), weights);
        Self { part, weights, offset: triangle.axes().transpose() * offset }
    }

    fn on(&self, triangle: &Triangle) -> DVec3 {
        blend(triangle.corners(), self.weights) + triangle.axes() * self.offset
    }
}

fn blend([a, b, c]: [DVec3; 3], weights: [f64; 3]) -> DVec3 {
    a * weights[0] + b * weights[1] + c * weights[2]
}

/// The first of the triangles nearest to `point`.
fn nearest(bvh: &Bvh, triangle: impl Fn(usize) -> Triangle, point: DVec3) -> usize {
    /// The search starts within this share of the mesh's size, and doubles.
    const FIRST_REACH: f64 = 1.0 / 256.0;
    let bounds @ Aabb { min, max } = bvh.bounds();
    let mut ball = Ball::new(point, bounds.distance(point));
    ball.radius += (FIRST_REACH * min.distance(max)).max(f64::EPSILON);
    let (mut least, mut best) = (f64::INFINITY, 0);
    while ball.radius.is_finite() {
        bvh.search(
            |aabb| aabb.touches(&ball),
            |part| {
                let distance = triangle(part).proximity(point).distance;
                if distance < least {
                    (least, best) = (distance, part);
                }
            },
        );
        if least <= ball.radius {
            break;
        }
        ball.radius *= 2.0;
    }
    best
}

impl MeshSweep {
    pub(super) fn new(
        topology: Arc<Topology>,
        starts: Vec<DVec3>,
        ends: &[DVec3],
        duration: f64,
    ) -> Self {
        let velocities: Vec<_> =
            starts.iter().zip(ends).map(|(&start, &end)| (end - start) / duration).collect();
        let speed =
            |&own| pick(&velocities, own).map(DVec3::length).into_iter().fold(0.0, f64::max);
        let speeds: Vec<_> = topology.indices.iter().map(speed).collect();
        let top_speed = speeds.iter().copied().fold(0.0, f64::max);
        let bvh = topology.rest.bvh.refitted(|part| {
            let own = topology.indices[part];
            Aabb::of(pick(&starts, own).into_iter().chain(pick(ends, own)))
        });
        Self(Arc::new(Paths { topology, starts, velocities, speeds, top_speed, bvh }))
    }

    /// How many triangles it has.
    pub fn part_count(&self) -> usize {
        self.0.speeds.len()
    }

    /// A box that holds it all the way.
    pub fn bounds(&self) -> Aabb {
        self.0.bvh.bounds()
    }

    /// The speed of the fastest vertex.
    #[inline]
    pub fn top_speed(&self) -> f64 {
        self.0.top_speed
    }

    /// The speed of the fastest corner of a triangle.
    #[inline]
    #[doc(hidden)]
    pub fn speed(&self, part: usize) -> f64 {
        self.0.speeds[part]
    }

    /// The velocities of a triangle's corners.
    #[inline]
    pub fn velocities(&self, part: usize) -> [DVec3; 3] {
        pick(&self.0.velocities, self.0.topology.indices[part])
    }

    /// Where a triangle's corners start.
    #[inline]
    #[doc(hidden)]
    pub fn starts(&self, part: usize) -> [DVec3; 3] {
        pick(&self.0.starts, self.0.topology.indices[part])
    }

    /// Those of each triangle. Any edge may bend, so all count.
    #[doc(hidden)]
    pub fn ridges(&self) -> &[Ridges] {
        self.0.topology.ridges.get_or_init(|| ridges::all(&self.0.topology.indices))
    }

    /// A triangle, as it is at `time`.
    #[inline]
    pub fn triangle(&self, part: usize, time: f64) -> Triangle {
        Triangle::widened(self.corners(part, time))
    }

    #[inline(always)]
    fn corners(&self, part: usize, time: f64) -> [DVec3; 3] {
        let Paths { topology, starts, velocities, .. } = &*self.0;
        let corner = |vertex: u32| starts[vertex as usize] + velocities[vertex as usize] * time;
        let [a, b, c] = topology.indices[part];
        [corner(a), corner(b), corner(c)]
    }

    /// The velocity of the spot on a triangle that is nearest to `point` at `time`.
    #[inline]
    #[doc(hidden)]
    pub fn velocity_at(&self, part: usize, time: f64, point: DVec3) -> DVec3 {
        blend(self.velocities(part), self.triangle(part, time).weights(point))
    }

    /// Calls `found` with each triangle that `ball` reaches at `time`, and its distance, in ascending order.
    pub fn for_each_distance(&self, ball: &Ball, time: f64, mut found: impl FnMut(usize, f64)) {
        self.0.bvh.search(
            |aabb| aabb.touches(ball),
            |part| {
                // The tree's boxes hold the whole way, and so are loose.
                let corners @ [a, b, c] = self.corners(part, time);
                if (Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }).touches(ball) {
                    let distance = Triangle::widened(corners).proximity(ball.centre).distance;
                    if distance <= ball.radius {
                        found(part, distance);
                    }
                }
            },
        );
    }

    /// The triangle that is nearest to `point` at `time`.
    fn nearest(&self, point: DVec3, time: f64) -> usize {
        nearest(&self.0.bvh, |part| self.triangle(part, time), point)
    }

    /// Where the nearest triangle would take `point`, if the mesh went from `time` back to its first frame.
    #[doc(hidden)]
    pub fn to_rest(&self, point: DVec3, time: f64) -> DVec3 {
        let part = self.nearest(point, time);
        let anchor = MeshAnchor::new(part, &self.triangle(part, time), point);
        anchor.on(&self.0.topology.rest.triangles[part])
    }

    /// Binds `point` to the triangle that is nearest to it in the first frame.
    #[doc(hidden)]
    pub fn anchor(&self, point: DVec3) -> MeshAnchor {
        let Mesh { triangles, bvh, .. } = &self.0.topology.rest;
        let part = nearest(bvh, |part| triangles[part], point);
        MeshAnchor::new(part, &triangles[part], point)
    }

    /// Where an anchor of this mesh is at `time`.
    #[doc(hidden)]
    pub fn place(&self, anchor: &MeshAnchor, time: f64) -> DVec3 {
        anchor.on(&self.triangle(anchor.part, time))
    }
}
