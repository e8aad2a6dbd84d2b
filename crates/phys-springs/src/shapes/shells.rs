//! Splits a closed mesh into its shells, and winds each to face outwards.

use glam::DVec3;
use phys_core::{InvalidValue, tolerance};

use super::sets::Sets;
use crate::linear::buckets::Buckets;

/// A connected, closed surface.
pub(super) struct Shell {
    pub(super) triangles: Vec<[u32; 3]>,
    /// Negative while it faces inwards.
    pub(super) volume: f64,
    pub(super) centre: DVec3,
    /// The corners of the box about it.
    pub(super) min: DVec3,
    pub(super) max: DVec3,
}

/// One triangle's use of an edge.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    /// The lower vertex first.
    ends: [u32; 2],
    triangle: u32,
    /// Whether the triangle runs from the lower vertex to the higher.
    rises: bool,
}

/// The shells of welded `triangles`, but for those that hold nothing. `subject` names the mesh in an error.
pub(super) fn shells(
    subject: &'static str,
    vertices: &[DVec3],
    triangles: &[[u32; 3]],
) -> Result<Vec<Shell>, InvalidValue> {
    let triangles: Vec<_> =
        triangles.iter().copied().filter(|&[a, b, c]| a != b && b != c && c != a).collect();
    if triangles.is_empty() {
        return Err(InvalidValue::new(subject, "closed about a volume", format_args!("empty")));
    }
    let sides = sides(&triangles);
    let edges = || sides.chunk_by(|a, b| a.ends == b.ends);
    let refuse = |requirement, fault: &str, edge: &[Side]| {
        let [from, to] = edge[0].ends.map(|end| vertices[end as usize].as_vec3());
        let fault = format_args!("{fault} at the edge from {from} to {to}");
        Err(InvalidValue::new(subject, requirement, fault))
    };
    if let Some(edge) = edges().find(|edge| edge.len() % 2 == 1) {
        return refuse("closed", "open", edge);
    }
    let flips = flips(triangles.len(), &sides);
    let rises = |side: &&Side| side.rises != flips[side.triangle as usize];
    if let Some(edge) = edges().find(|edge| 2 * edge.iter().filter(rises).count() != edge.len()) {
        return refuse("a surface with an inside and an outside", "one-sided", edge);
    }

    let mut sets = Sets::new(triangles.len());
    for pair in edges().flat_map(|edge| edge.windows(2)) {
        sets.join(pair[0].triangle as usize, pair[1].triangle as usize);
    }
    let wound = |index: usize| {
        let [a, b, c] = triangles[index];
        if flips[index] { [a, c, b] } else { [a, b, c] }
    };
    let shell =
        |members: Vec<usize>| Shell::new(vertices, members.into_iter().map(wound).collect());
    let shells: Vec<_> = sets.groups().into_iter().filter_map(shell).collect();
    if shells.is_empty() {
        return Err(InvalidValue::new(subject, "closed about a volume", format_args!("flat")));
    }
    Ok(shells)
}

/// In order of edge.
fn sides(triangles: &[[u32; 3]]) -> Vec<Side> {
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

/// Which triangles to turn over, so that two that share an edge run along it in opposite ways.
fn flips(count: usize, sides: &[Side]) -> Vec<bool> {
    let neighbours = Buckets::sort(count, || {
        let pairs = sides.chunk_by(|a, b| a.ends == b.ends).filter(|edge| edge.len() == 2);
        pairs.flat_map(|edge| {
            let disagree = edge[0].rises == edge[1].rises;
            [0, 1].map(|own| (edge[own].triangle as usize, (edge[1 - own].triangle, disagree)))
        })
    });
    let (mut flips, mut pending) = (vec![None; count], Vec::new());
    for seed in 0..count {
        pending.push((seed, false));
        while let Some((triangle, flip)) = pending.pop() {
            if flips[triangle].is_none() {
                flips[triangle] = Some(flip);
                let onward = neighbours.get(triangle).iter();
                pending.extend(onward.map(|&(next, disagree)| (next as usize, flip != disagree)));
            }
        }
    }
    flips.into_iter().flatten().collect()
}

impl Shell {
    fn new(vertices: &[DVec3], triangles: Vec<[u32; 3]>) -> Option<Self> {
        let (min, max) =
            phys_core::bounds(triangles.iter().flatten().map(|&corner| vertices[corner as usize]));
        let (mut volume, mut moment) = (0.0, DVec3::ZERO);
        for corners in &triangles {
            let [a, b, c] = corners.map(|corner| vertices[corner as usize] - min);
            let cone = a.dot(b.cross(c)) / 6.0;
            volume += cone;
            moment += (a + b + c) * (0.25 * cone);
        }
        let mut shell = Self { triangles, volume, centre: min + moment / volume, min, max };
        if volume < 0.0 {
            shell.turn_over();
        }
        let length = (max - min).max_element();
        (shell.volume > tolerance::SLIVER * length * length * length).then_some(shell)
    }

    pub(super) fn turn_over(&mut self) {
        self.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        self.volume = -self.volume;
    }

    /// Whether `other` lies within it, as far as that one's outermost vertices tell.
    pub(super) fn holds(&self, other: &Self, vertices: &[DVec3]) -> bool {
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
