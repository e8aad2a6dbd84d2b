//! Finds the obstacles near a body, so that many bodies among many meshes are not all tried.

use phys_collide::{Ball, Grid};

use crate::Obstacle;

/// Up to this many obstacles are quicker to try in turn.
const FEW: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct ObstacleGrid {
    /// The indices of those that are tried for every body, as endless planes must be.
    everywhere: Vec<usize>,
    /// Those of the meshes in the grid.
    meshes: Vec<usize>,
    grid: Grid,
}

impl ObstacleGrid {
    pub(crate) fn rebuild<'a>(&mut self, obstacles: impl ExactSizeIterator<Item = &'a Obstacle>) {
        let (are_many, mut balls) = (obstacles.len() > FEW, Vec::new());
        self.everywhere.clear();
        self.meshes.clear();
        for (index, obstacle) in obstacles.enumerate() {
            let Some(mesh) = obstacle.surface.mesh().filter(|_| are_many) else {
                self.everywhere.push(index);
                continue;
            };
            let (min, max) = mesh.bounds();
            let centre = obstacle.position + obstacle.orientation * min.midpoint(max);
            // The margin is for the rounding of the turn.
            balls.push(Ball::new(centre, 0.501 * min.distance(max)));
            self.meshes.push(index);
        }
        if are_many {
            self.grid.rebuild(&balls);
        }
    }

    /// Calls `found` once with the index of each obstacle that `ball` may reach, in no set order.
    #[inline]
    pub(crate) fn for_each_near(&self, ball: &Ball, mut found: impl FnMut(usize)) {
        self.everywhere.iter().copied().for_each(&mut found);
        if !self.meshes.is_empty() {
            self.grid.for_each_near(ball, |mesh| found(self.meshes[mesh]));
        }
    }
}
