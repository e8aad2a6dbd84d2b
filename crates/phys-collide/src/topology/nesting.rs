//! Tells the shells that bound material from those that bound a cavity.

use glam::DVec3;

use super::{sets::Sets, shells::Shell};
use crate::{ball::Ball, grid::Grid};

/// Turns the cavities among `shells` to face away from the material, and groups those whose boxes meet.
pub fn nest(shells: Vec<Shell>, vertices: &[DVec3]) -> Vec<Vec<Shell>> {
    let ball = |shell: &Shell| {
        Ball::new(shell.min.midpoint(shell.max), 0.5 * shell.min.distance(shell.max))
    };
    let balls: Vec<_> = shells.iter().map(ball).collect();
    let (grid, mut sets) = (Grid::new(&balls), Sets::new(shells.len()));
    // A shell that lies within an odd number of others is a cavity.
    let mut is_cavity = vec![false; shells.len()];
    for (index, shell) in shells.iter().enumerate() {
        grid.for_each_near(&balls[index], |near| {
            let other = &shells[near];
            if shell.min.cmple(other.max).all() && other.min.cmple(shell.max).all() {
                sets.join(index, near);
                is_cavity[index] ^= other.holds(shell, vertices);
            }
        });
    }
    let mut shells: Vec<_> = shells.into_iter().map(Some).collect();
    let mut take = |index: usize| {
        let mut shell = shells[index].take()?;
        if is_cavity[index] {
            shell.turn_over();
        }
        Some(shell)
    };
    sets.groups()
        .into_iter()
        .map(|group| group.into_iter().filter_map(&mut take).collect())
        .collect()
}

impl Shell {
    /// Whether `other` lies within it, as far as that one's outermost vertices tell.
    fn holds(&self, other: &Self, vertices: &[DVec3]) -> bool {
        let points = || other.triangles.iter().flatten().map(|&corner| vertices[corner as usize]);
        let outermost = |way: DVec3| points().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)));
        let ways = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        self.min.cmplt(other.min).all()
            && self.max.cmpgt(other.max).all()
            && ways.filter_map(outermost).all(|point| self.surrounds(point, vertices))
    }

    /// By the solid angles of its triangles (Van Oosterom and Strackee, 1983).
    fn surrounds(&self, point: DVec3, vertices: &[DVec3]) -> bool {
        let half_angle = |corners: &[u32; 3]| {
            let [a, b, c] =
                corners.map(|corner| (vertices[corner as usize] - point).normalize_or_zero());
            libm::atan2(a.dot(b.cross(c)), 1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        };
        self.triangles.iter().map(half_angle).sum::<f64>().abs() > std::f64::consts::PI
    }
}
