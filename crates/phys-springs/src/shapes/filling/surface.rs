//! Divides a mesh's large faces, so that its points are no further apart than a cell.

use std::collections::HashMap;

use glam::DVec3;
use phys_core::tolerance;

use crate::embedding::Blend;

/// Indices count the mesh's vertices, and then the points that are added.
pub(super) struct Surface {
    pub(super) points: Vec<DVec3>,
    pub(super) faces: Vec<[u32; 3]>,
    /// For each added point, its place among vertices. A corner that it does not need repeats the
    /// first, with no weight.
    pub(super) parents: Vec<Blend<3>>,
    spacing: f64,
    /// The first of the points that divide each edge, from its lower index on.
    edges: HashMap<[u32; 2], u32>,
}

impl Surface {
    pub(super) fn new(vertices: Vec<DVec3>, spacing: f64) -> Self {
        Self {
            points: vertices,
            faces: Vec::new(),
            parents: Vec::new(),
            spacing,
            edges: HashMap::new(),
        }
    }

    /// Rungs join the longest edge to the other two, and triangles fill the strips between them. So
    /// a long, thin face takes points in proportion to its length.
    pub(super) fn add(&mut self, mut corners: [u32; 3]) {
        let facing =
            |corner: usize| self.distance(corners[(corner + 1) % 3], corners[(corner + 2) % 3]);
        let widest = DVec3::from([0, 1, 2].map(facing)).max_position();
        corners.rotate_left(widest);
        let [apex, end, start] = corners;
        let base = self.divide(start, end);
        let mut roof = self.divide(start, apex);
        roof.extend(&self.divide(apex, end)[1..]);

        let mut last = vec![start];
        let [over, under] = [roof.len() - 1, base.len() - 1];
        for (step, &top) in roof.iter().enumerate().skip(1) {
            // A rung to an end of the base would run along the roof.
            let foot = (step * under + over / 2) / over;
            let foot = if step < over && under > 1 { foot.clamp(1, under - 1) } else { foot };
            let rung = self.divide(top, base[foot]);
            self.fill_strip(&last, &rung);
            last = rung;
        }
    }

    fn distance(&self, a: u32, b: u32) -> f64 {
        self.points[a as usize].distance(self.points[b as usize])
    }

    /// The points along a line, with its ends. The faces on both sides of it get the same ones.
    fn divide(&mut self, from: u32, to: u32) -> Vec<u32> {
        let parts =
            (self.distance(from, to) / self.spacing - tolerance::TOUCHING).ceil().max(1.0) as u32;
        let ends = [from.min(to), from.max(to)];
        let mut line = vec![ends[0]];
        if parts > 1 {
            let next = self.points.len() as u32;
            let first = *self.edges.entry(ends).or_insert(next);
            if first == next {
                (1..parts)
                    .for_each(|part| self.add_point(ends, f64::from(part) / f64::from(parts)));
            }
            line.extend(first..first + parts - 1);
        }
        line.extend((from != to).then_some(ends[1]));
        if from > to {
            line.reverse();
        }
        line
    }

    /// Adds the point at a `share` of the way between two of one face.
    fn add_point(&mut self, ends: [u32; 2], share: f64) {
        let vertices = self.points.len() - self.parents.len();
        let mut terms = Vec::<(usize, f64)>::new();
        let mut add =
            |vertex: usize, weight: f64| match terms.iter_mut().find(|term| term.0 == vertex) {
                Some(term) => term.1 += weight,
                None => terms.push((vertex, weight)),
            };
        for (end, share) in ends.into_iter().zip([1.0 - share, share]) {
            match (end as usize).checked_sub(vertices) {
                Some(added) => self.parents[added]
                    .terms()
                    .for_each(|(vertex, weight)| add(vertex, weight * share)),
                None => add(end as usize, share),
            }
        }
        terms.resize(3, (terms[0].0, 0.0));
        self.parents.push(Blend {
            slots: [0, 1, 2].map(|corner| terms[corner].0 as u32),
            weights: [0, 1, 2].map(|corner| terms[corner].1),
        });
        let [from, to] = ends.map(|end| self.points[end as usize]);
        self.points.push(from + (to - from) * share);
    }

    /// Joins two rungs, each time by the shorter diagonal.
    fn fill_strip(&mut self, mut behind: &[u32], mut ahead: &[u32]) {
        loop {
            let goes_behind = match (behind, ahead) {
                ([_], [_]) => return,
                ([own, next, ..], [other, onward, ..]) => {
                    // An end that the two share is left for the last.
                    let is_shared = |rung: &[u32]| rung.len() == 2 && behind.last() == ahead.last();
                    is_shared(ahead)
                        || !is_shared(behind)
                            && self.distance(*next, *other) < self.distance(*own, *onward)
                }
                _ => behind.len() > 1,
            };
            let face = [behind[0], ahead[0], if goes_behind { behind[1] } else { ahead[1] }];
            if face[0] != face[1] && face[1] != face[2] && face[2] != face[0] {
                self.faces.push(face);
            }
            if goes_behind { behind = &behind[1..] } else { ahead = &ahead[1..] }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_pcg::{Pcg32, rand_core::Rng};

    use super::*;

    #[test]
    fn the_pieces_of_a_face_cover_it_once_and_are_about_a_spacing_long() {
        let mut random = Pcg32::new(1, 0);
        let mut number = || f64::from(random.next_u32()) / f64::from(u32::MAX);
        for round in 0..600 {
            let size =
                DVec3::new([1.5, 4.0, 40.0][round % 3], [0.1, 2.0, 9.0, 40.0][round % 4], 0.0);
            let corners = [(); 3].map(|()| DVec3::new(number(), number(), 0.0) * size);
            let mut surface = Surface::new(corners.to_vec(), 1.0);
            surface.add([0, 1, 2]);
            let area = |[a, b, c]: [DVec3; 3]| 0.5 * (b - a).cross(c - a).z;
            let (whole, mut covered) = (area(corners), 0.0);
            for face in &surface.faces {
                covered += area(face.map(|point| surface.points[point as usize])).abs();
                assert!(
                    (0..3).all(|side| surface.distance(face[side], face[(side + 1) % 3]) < 2.0)
                );
            }
            assert!((covered - whole.abs()).abs() < 1e-9, "{corners:?}");
            let rim: f64 = (0..3).map(|side| surface.distance(side, (side + 1) % 3)).sum();
            assert!(
                (surface.points.len() as f64) < 4.0 * whole.abs() + 2.0 * rim + 4.0,
                "{corners:?}"
            );
        }
    }
}
