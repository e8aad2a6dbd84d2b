//! The edges of a mesh, with the triangles that meet at each.

/// One triangle's use of an edge.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Side {
    /// The lower vertex first.
    pub(crate) ends: [u32; 2],
    pub(crate) triangle: u32,
    /// Whether the triangle runs from the lower vertex to the higher.
    pub(crate) rises: bool,
}

impl Side {
    pub(crate) fn shares_edge(&self, other: &Self) -> bool {
        self.ends == other.ends
    }
}

/// In order of edge.
pub(crate) fn sides(triangles: &[[u32; 3]]) -> Vec<Side> {
    let mut sides = Vec::with_capacity(3 * triangles.len());
    for (triangle, &[a, b, c]) in (0..).zip(triangles) {
        sides.extend([[a, b], [b, c], [c, a]].map(|[from, to]| Side {
            ends: [from.min(to), from.max(to)],
            triangle,
            rises: from < to,
        }));
    }
    sides.sort_unstable();
    sides
}
