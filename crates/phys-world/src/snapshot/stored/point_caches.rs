//! The record of a mesh's point cache.

use glam::{DVec3, Vec3};
use phys_core::InvalidValue;
use serde::{Deserialize, Serialize};

use crate::PointCache;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPointCache {
    points: Vec<[f32; 3]>,
    vertex_count: usize,
    triangles: Vec<[u32; 3]>,
    fps: f64,
    scale: DVec3,
}

impl StoredPointCache {
    pub(super) fn of(cache: &PointCache) -> Self {
        Self {
            points: cache.points().iter().map(Vec3::to_array).collect(),
            vertex_count: cache.vertex_count(),
            triangles: cache.triangles().to_vec(),
            fps: cache.fps(),
            scale: cache.scale(),
        }
    }

    pub(super) fn build(self) -> Result<PointCache, InvalidValue> {
        let points = self.points.into_iter().map(Vec3::from).collect();
        PointCache::new(points, self.vertex_count, self.triangles, self.fps, self.scale)
            .map_err(|error| InvalidValue::new("a point cache", "sound", error.to_string()))
    }
}
