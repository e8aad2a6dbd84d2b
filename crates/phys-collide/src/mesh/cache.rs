//! A mesh whose vertices follow recorded frames.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use phys_core::{InvalidValue, check};

use super::{
    Mesh, MeshError,
    sweep::{MeshSweep, Topology},
};
use crate::Surface;

/// The vertices of a mesh at each frame of an animation, which starts at time zero.
///
/// They move in straight lines between frames, and the last frame is held. Each triangle keeps its
/// index in every pose. Clones share their frames.
#[derive(Clone, Debug)]
pub struct PointCache(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    frames: Frames,
    triangles: Vec<[u32; 3]>,
    topology: Arc<Topology>,
    /// The last frame, which would otherwise be refitted in every later step.
    last: Surface,
    held: MeshSweep,
}

#[derive(Debug)]
struct Frames {
    points: Vec<Vec3>,
    vertex_count: usize,
    fps: f64,
    scale: DVec3,
}

impl Frames {
    fn last(&self) -> usize {
        self.points.len() / self.vertex_count - 1
    }

    fn is_over(&self, time: f64) -> bool {
        time * self.fps >= self.last() as f64
    }

    fn at(&self, time: f64) -> Vec<DVec3> {
        let place = (time * self.fps).max(0.0).min(self.last() as f64);
        let (before, share) = (place as usize, place.fract());
        let frame = |number: usize| {
            let points = &self.points[number * self.vertex_count..][..self.vertex_count];
            points.iter().map(|point| point.as_dvec3() * self.scale)
        };
        let ends = frame(before).zip(frame(self.last().min(before + 1)));
        ends.map(|(from, to)| from + (to - from) * share).collect()
    }
}

impl PointCache {
    /// `points` holds `vertex_count` vertices for each frame in turn, which `scale` multiplies.
    /// `triangles` has three indices of vertices each.
    pub fn new(
        points: Vec<Vec3>,
        vertex_count: usize,
        triangles: Vec<[u32; 3]>,
        fps: f64,
        scale: DVec3,
    ) -> Result<Self, MeshError> {
        check::positive("fps", fps)?;
        check::bounded("scale", scale)?;
        if points.is_empty() || !points.len().is_multiple_of(vertex_count) {
            let allowed = format!("one or more whole frames of {vertex_count}");
            return Err(InvalidValue::new("the count of points", allowed, points.len()).into());
        }
        for point in &points {
            check::bounded("vertex", point.as_dvec3() * scale)?;
        }
        let frames = Frames { points, vertex_count, fps, scale };
        let topology = Arc::new(Topology::new(&frames.at(0.0), &triangles)?);
        let end = frames.at(f64::INFINITY);
        let last = Surface::from_mesh(topology.posed(&end));
        let held = MeshSweep::new(topology.clone(), end.clone(), &end, 1.0);
        Ok(Self(Arc::new(Shared { frames, triangles, topology, last, held })))
    }

    /// The vertices of each frame in turn, before they are scaled.
    pub fn points(&self) -> &[Vec3] {
        &self.0.frames.points
    }

    /// How many vertices a frame has.
    pub fn vertex_count(&self) -> usize {
        self.0.frames.vertex_count
    }

    /// The triangles, as they were given.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    /// Frames per second.
    pub fn fps(&self) -> f64 {
        self.0.frames.fps
    }

    /// What multiplies the points.
    pub fn scale(&self) -> DVec3 {
        self.0.frames.scale
    }

    /// The mesh of the first frame.
    pub fn first(&self) -> &Mesh {
        &self.0.topology.rest
    }

    /// The mesh at `time`, in seconds.
    pub fn surface_at(&self, time: f64) -> Surface {
        let Shared { frames, topology, last, .. } = &*self.0;
        if frames.is_over(time) {
            return last.clone();
        }
        Surface::from_mesh(topology.posed(&frames.at(time)))
    }

    /// The straight way from the pose at `start` to that at `start + duration`.
    pub fn sweep(&self, start: f64, duration: f64) -> MeshSweep {
        let Shared { frames, topology, held, .. } = &*self.0;
        if frames.is_over(start) {
            return held.clone();
        }
        MeshSweep::new(topology.clone(), frames.at(start), &frames.at(start + duration), duration)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ball;

    /// A triangle that rises a metre, and then shrinks to a point.
    fn shrinking() -> PointCache {
        let flat = [Vec3::ZERO, Vec3::X, Vec3::Z];
        let points = [flat, flat.map(|point| point + Vec3::Y), [Vec3::Y; 3]].concat();
        PointCache::new(points, 3, vec![[0, 1, 2]], 2.0, DVec3::ONE).unwrap()
    }

    #[test]
    fn the_tree_follows_the_triangles() {
        let (surface, mut found) = (shrinking().surface_at(0.25), Vec::new());
        for height in [0.0, 0.5, 1.0] {
            let ball = Ball::new(DVec3::new(0.2, height, 0.2), 0.1);
            surface.for_each_touching(&ball, |_| found.push(height));
        }
        assert_eq!(found, [0.5]);
    }

    #[test]
    fn a_collapsed_triangle_stays_a_speck() {
        let distance = shrinking().surface_at(9.0).proximity(0, DVec3::new(3.0, 1.0, 4.0)).distance;
        assert!((distance - 5.0).abs() < 1e-5);
    }

    #[test]
    fn broken_frames_are_refused() {
        let new = |points, count| PointCache::new(points, count, vec![[0, 1, 2]], 1.0, DVec3::ONE);
        let flat = vec![Vec3::ZERO, Vec3::X, Vec3::Z];
        assert!([0, 1, 2, 4].into_iter().all(|count| new(flat.clone(), count).is_err()));
        assert!(new([flat, vec![Vec3::NAN; 3]].concat(), 3).is_err());
    }
}
