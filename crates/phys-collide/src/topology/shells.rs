//! Splits a closed mesh into its shells, and winds each to face outwards.

use glam::DVec3;
use phys_core::{InvalidValue, tolerance};
use smallvec::SmallVec;

use super::{
    sets::Sets,
    sides::{Side, sides},
};

/// A connected, closed surface.
#[derive(Clone, Debug)]
pub struct Shell {
    /// Their corners run anticlockwise, seen from the side that it faces.
    pub triangles: Vec<[u32; 3]>,
    /// Negative while it faces inwards.
    pub volume: f64,
    /// The centroid of what it encloses.
    pub centre: DVec3,
    /// The least corner of the box about it.
    pub min: DVec3,
    /// The greatest corner of that box.
    pub max: DVec3,
}

/// The shells of [welded](super::weld) `triangles`, but for those that hold nothing.
///
/// It refuses a mesh that is open, flat or one-sided, which `subject` names in the error.
pub fn shells(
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
    let edges = || sides.chunk_by(Side::shares_edge);
    let refuse = |requirement, fault: &str, edge: &[Side]| {
        let [from, to] = edge[0].ends.map(|end| vertices[end as usize].as_vec3());
        let fault = format_args!("{fault} at the edge from {from} to {to}");
        Err(InvalidValue::new(subject, requirement, fault))
    };
    if let Some(edge) = edges().find(|edge| edge.len() % 2 == 1) {
        let branched = format!("open, with {} triangles", edge.len());
        return refuse("closed", if edge.len() == 1 { "open" } else { &branched }, edge);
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

/// Which triangles to turn over, so that two that share an edge run along it in opposite ways.
fn flips(count: usize, sides: &[Side]) -> Vec<bool> {
    let mut neighbours = vec![SmallVec::<[(u32, bool); 3]>::new(); count];
    for edge in sides.chunk_by(Side::shares_edge) {
        if let [a, b] = edge {
            let disagree = a.rises == b.rises;
            neighbours[a.triangle as usize].push((b.triangle, disagree));
            neighbours[b.triangle as usize].push((a.triangle, disagree));
        }
    }
    let (mut flips, mut pending) = (vec![None; count], Vec::new());
    for seed in 0..count {
        pending.push((seed, false));
        while let Some((triangle, flip)) = pending.pop() {
            if flips[triangle].is_none() {
                flips[triangle] = Some(flip);
                let onward = neighbours[triangle].iter();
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
}
