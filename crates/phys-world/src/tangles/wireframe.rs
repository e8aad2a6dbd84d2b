//! The points and edges of a deformable, with its seams welded.

use glam::DVec3;
use phys_springs::Deformable;

pub(super) struct Wireframe {
    pub(super) points: Vec<DVec3>,
    /// Each edge in both directions, in order. Of the points in one place, they name only the first.
    links: Vec<[u32; 2]>,
}

impl Wireframe {
    pub(super) fn of(body: &Deformable) -> Self {
        let points: Vec<_> = body.positions().collect();
        let place = |&point: &u32| points[point as usize].to_array().map(f64::to_bits);
        let mut order: Vec<_> = (0..points.len() as u32).collect();
        order.sort_by_key(place);
        let mut firsts = vec![0; points.len()];
        for welded in order.chunk_by(|a, b| place(a) == place(b)) {
            welded.iter().for_each(|&point| firsts[point as usize] = welded[0]);
        }

        let sides = body.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let is_rope = body.triangles().is_empty();
        let segments = (1..points.len() as u32).filter(|_| is_rope).map(|end| [end - 1, end]);
        let edges = sides.chain(segments).map(|ends| ends.map(|end| firsts[end as usize]));
        let mut links: Vec<_> =
            edges.filter(|[a, b]| a != b).flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        links.sort_unstable();
        links.dedup();
        Self { points, links }
    }

    /// The points that an edge joins to `point`.
    pub(super) fn neighbours(&self, point: usize) -> impl Iterator<Item = usize> + Clone {
        let first = self.links.partition_point(|link| (link[0] as usize) < point);
        let own = self.links[first..].iter().take_while(move |link| link[0] as usize == point);
        own.map(|link| link[1] as usize)
    }

    pub(super) fn mean_length(&self) -> f64 {
        let length = |&[a, b]: &[u32; 2]| self.points[a as usize].distance(self.points[b as usize]);
        self.links.iter().map(length).sum::<f64>() / self.links.len().max(1) as f64
    }
}
