//! Two boxes, by the fifteen axes that can separate them.

use glam::{DMat3, DVec3};
use phys_core::tolerance;

use super::{Manifold, Separation, polygon::Polygon, segment::Segment};
use crate::Placed;

/// One box, in the frame of the other.
struct Seen {
    centre: DVec3,
    axes: DMat3,
    half: DVec3,
}

impl Seen {
    /// Its gap from the other's faces along each axis.
    #[inline]
    fn gaps(&self, other_half: DVec3) -> DVec3 {
        self.centre.abs() - other_half - self.axes.abs() * self.half
    }
}

#[inline]
pub(super) fn find(manifold: &mut Manifold, first: &Placed, second: &Placed) -> Separation {
    let (boxes, halves) = ([first, second], [first.shape.core, second.shape.core]);
    let axes = first.axes.transpose() * second.axes;
    let views = [
        Seen { centre: first.local(second.position), axes, half: halves[1] },
        Seen { centre: second.local(first.position), axes: axes.transpose(), half: halves[0] },
    ];
    let gaps = [views[0].gaps(halves[0]), views[1].gaps(halves[1])];
    let bias = tolerance::FACE_BIAS * halves[0].min(halves[1]).min_element();
    let owner = usize::from(gaps[1].max_element() > gaps[0].max_element() + bias);
    let face = gaps[owner].max_position();

    // Normals run from the first box to the second.
    let sign = |owner: usize| if owner == 0 { 1.0 } else { -1.0 };
    let outwards = DVec3::AXES[face] * views[owner].centre[face].signum();
    let mut best =
        Separation { normal: boxes[owner].axes * outwards * sign(owner), gap: gaps[owner][face] };
    if best.gap > manifold.margin {
        return best;
    }
    let crossing = best_crossing(&views[0], halves[0]).filter(|edges| edges.gap > best.gap + bias);
    let (mut owner, mut outwards) = (owner, outwards);
    if let Some(edges) = &crossing {
        best = Separation { normal: first.axes * edges.normal, gap: edges.gap };
        let normals = [edges.normal, -axes.transpose_mul_vec3(edges.normal)];
        owner = usize::from(normals[1].abs().max_element() > normals[0].abs().max_element());
        outwards = normals[owner];
    }
    if best.gap > manifold.margin
        || manifold.slop > 0.0 && gaps.iter().any(|&gaps| manifold.only_grazes(gaps))
    {
        return best;
    }

    let (face, known) = (outwards.abs().max_position(), manifold.contacts.len());
    if outwards[face].abs() > tolerance::NEARLY_FLAT {
        let Seen { centre, axes, half } = &views[owner];
        let mut polygon = Polygon::face_of(*centre, axes, *half, -outwards);
        polygon.cut_to_face(halves[owner], face);
        for corner in polygon.corners() {
            let gap = corner[face] * outwards[face] - halves[owner][face] * outwards[face].abs();
            let on_first = if owner == 0 { corner - outwards * gap } else { corner };
            manifold.add(boxes[owner].world(on_first), best.normal, gap);
        }
    }
    if let Some(edges) = crossing.filter(|_| manifold.contacts.len() == known) {
        edges.add_to(manifold, first, &views[0], best.normal);
    }
    best
}

/// The axis across an edge of each box, in the first's frame.
struct Crossing {
    edges: [usize; 2],
    normal: DVec3,
    gap: f64,
}

#[inline]
fn best_crossing(second: &Seen, half: DVec3) -> Option<Crossing> {
    let (spread, mut best) = (second.axes.abs(), (f64::NEG_INFINITY, [0; 2]));
    for theirs in 0..3 {
        let (edge, next, last) = (second.axes.col(theirs), (theirs + 1) % 3, (theirs + 2) % 3);
        // Each coordinate belongs to the axis across this edge and that edge of the first box.
        let (yzx, zxy) =
            (|v: DVec3| DVec3::new(v.y, v.z, v.x), |v: DVec3| DVec3::new(v.z, v.x, v.y));
        let own = yzx(half) * zxy(edge.abs()) + zxy(half) * yzx(edge.abs());
        let other = spread.col(last) * second.half[next] + spread.col(next) * second.half[last];
        let squares = yzx(edge * edge) + zxy(edge * edge);
        let gaps = (edge.cross(second.centre).abs() - own - other) / squares.map(f64::sqrt);
        for ours in 0..3 {
            if (squares[ours] > tolerance::PARALLEL) & (gaps[ours] > best.0) {
                best = (gaps[ours], [ours, theirs]);
            }
        }
    }
    let (gap, edges) = best;
    let across = DVec3::AXES[edges[0]].cross(second.axes.col(edges[1])).try_normalize()?;
    Some(Crossing { edges, normal: across * across.dot(second.centre).signum(), gap })
}

impl Crossing {
    fn add_to(&self, manifold: &mut Manifold, first: &Placed, second: &Seen, normal: DVec3) {
        let ours = leading_edge(first.shape.core, self.edges[0], self.normal);
        let towards_first = -second.axes.transpose_mul_vec3(self.normal);
        let Segment { start, run } = leading_edge(second.half, self.edges[1], towards_first);
        let theirs = Segment { start: second.centre + second.axes * start, run: second.axes * run };
        manifold.add_crossing(first, [ours, theirs], normal, self.gap);
    }
}

/// The edge along `axis` that reaches furthest in `direction`, of a box about the origin.
pub(super) fn leading_edge(half: DVec3, axis: usize, direction: DVec3) -> Segment {
    let along = DVec3::AXES[axis] * half;
    Segment::about((half - along) * direction.signum(), along)
}

impl Manifold {
    /// Adds the nearest points of a piece's edge and the body's, both given in `frame`. Edges that
    /// end short of each other do not touch, however near their lines are.
    pub(super) fn add_crossing(
        &mut self,
        frame: &Placed,
        [ours, theirs]: [Segment; 2],
        normal: DVec3,
        gap: f64,
    ) {
        let shares = ours.nearest_to(&theirs);
        let point = ours.at(shares[0]);
        let gap = if gap > 0.0 { point.distance(theirs.at(shares[1])) } else { gap };
        self.add(frame.world(point), normal, gap);
    }
}
