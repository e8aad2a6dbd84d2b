//! Finds the pieces near a point, among those that a body touches.

use glam::DVec3;

use crate::{Aabb, Ball, Piece};

/// The children of a node.
const FAN: usize = 4;

/// Up to this many pieces are quicker to try in turn.
const FEW: usize = 24;

/// What a node knows of the pieces below it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub(super) points: Aabb,
    /// Their normals, on the side of the body.
    pub(super) normals: Aabb,
}

impl Bounds {
    fn of(piece: &Piece, centre: DVec3) -> Self {
        let (points, normal) = match piece {
            Piece::Triangle(triangle) => (Aabb::of(triangle.corners()), triangle.facing(centre)),
            Piece::Plane(plane) => (Aabb::ENDLESS, plane.normal()),
            Piece::Primitive(placed) => (Aabb::of([placed.position]), DVec3::ZERO),
        };
        Self { points, normals: Aabb { min: normal, max: normal } }
    }

    fn union(self, other: &Self) -> Self {
        Self {
            points: self.points.union(&other.points),
            normals: self.normals.union(&other.normals),
        }
    }
}

/// A tree of boxes over consecutive pieces. A mesh keeps near triangles together, so the tree needs
/// no sorting and is built in linear time. Any other order is only slower to search.
#[derive(Clone, Debug, Default)]
pub(super) struct Neighbours {
    /// The boxes of each level, from the pieces' own upwards.
    boxes: Vec<Bounds>,
    /// Where each level starts among them, and where the last one ends. Empty for a few pieces.
    levels: Vec<usize>,
    count: usize,
}

impl Neighbours {
    /// Takes the pieces, which then count from 0, and the `centre` of the body. A primitive is no piece's neighbour.
    #[inline]
    pub(super) fn rebuild<'a>(
        &mut self,
        pieces: impl ExactSizeIterator<Item = &'a Piece>,
        centre: DVec3,
    ) {
        self.count = pieces.len();
        self.levels.clear();
        if self.count <= FEW {
            return;
        }
        self.boxes.clear();
        self.boxes.extend(pieces.map(|piece| Bounds::of(piece, centre)));
        self.levels.extend([0, self.count]);
        while let [.., start, end] = self.levels[..]
            && end - start > 1
        {
            for first in (start..end).step_by(FAN) {
                let siblings = &self.boxes[first..end.min(first + FAN)];
                let parent = siblings.iter().fold(siblings[0], Bounds::union);
                self.boxes.push(parent);
            }
            self.levels.push(self.boxes.len());
        }
    }

    /// Whether `is_sought` accepts any piece. It may pass over those that `ball` does not reach, and
    /// those within a box that `may_hold` refuses.
    #[inline]
    pub(super) fn any(
        &self,
        ball: &Ball,
        may_hold: impl Fn(&Bounds) -> bool,
        is_sought: impl Fn(usize) -> bool,
    ) -> bool {
        if self.levels.is_empty() {
            return (0..self.count).any(is_sought);
        }
        let enters = |bounds: &Bounds| bounds.points.touches(ball) && may_hold(bounds);
        self.any_below(self.levels.len() - 2, 0, &enters, &is_sought)
    }

    /// Searches the siblings from `first` on, which counts within their `level`.
    fn any_below(
        &self,
        level: usize,
        first: usize,
        enters: &impl Fn(&Bounds) -> bool,
        is_sought: &impl Fn(usize) -> bool,
    ) -> bool {
        let nodes = &self.boxes[self.levels[level]..self.levels[level + 1]];
        (first..nodes.len().min(first + FAN)).any(|node| {
            enters(&nodes[node])
                && match level {
                    0 => is_sought(node),
                    _ => self.any_below(level - 1, node * FAN, enters, is_sought),
                }
        })
    }
}
