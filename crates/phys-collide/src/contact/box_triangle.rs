//! A box and a triangle, by the thirteen axes that can separate them.

use glam::DVec3;
use phys_core::tolerance;

use super::{Manifold, Separation, box_box::leading_edge, polygon::Polygon, segment::Segment};
use crate::{Placed, Triangle};

pub(super) fn find(manifold: &mut Manifold, triangle: &Triangle, body: &Placed) -> Separation {
    let facing = triangle.facing(body.position);
    let height = (body.position - triangle.corners()[0]).dot(facing);
    let flat = Separation { normal: facing, gap: height - body.extent(facing) };
    if flat.gap > manifold.margin {
        return flat;
    }

    // From here on, vectors are in the box's frame.
    let (half, corners) = (body.shape.core, triangle.corners().map(|corner| body.local(corner)));
    let along = |axis: DVec3| {
        let heights = DVec3::from_array(corners.map(|corner| corner.dot(axis)));
        let (below, above, extent) =
            (-heights.max_element(), heights.min_element(), axis.abs().dot(half));
        let (normal, gap) = if below > above { (axis, below) } else { (-axis, above) };
        Separation { normal, gap: gap - extent }
    };
    let faces = DVec3::AXES.map(along);
    let face_gaps = DVec3::from_array(faces.map(|face| face.gap));
    let (mut best, mut crossing) = (faces[face_gaps.max_position()], None);
    let bias = tolerance::FACE_BIAS * half.min_element();
    // A box that is wholly in front of the triangle can meet only its face.
    let is_in_front = flat.gap > -manifold.slop.max(bias);
    if best.gap <= manifold.margin && !is_in_front {
        let mut to_beat = best.gap + bias;
        for edge in
            [[0, 1], [1, 2], [2, 0]].map(|ends| Segment::between(ends.map(|end| corners[end])))
        {
            for axis in 0..3 {
                let across = DVec3::AXES[axis].cross(edge.run);
                if across.length_squared() > tolerance::PARALLEL * edge.run.length_squared() {
                    let found = along(across.normalize());
                    // An edge counts only if it is the triangle's nearest along this axis.
                    let leads = corners
                        .iter()
                        .all(|&corner| (corner - edge.start).dot(found.normal) <= bias);
                    if leads && found.gap > to_beat {
                        (best, to_beat, crossing) = (found, found.gap, Some((edge, axis)));
                    }
                }
            }
        }
    }
    let separation = Separation { normal: body.axes * best.normal, gap: best.gap };
    if best.gap > manifold.margin {
        return separation;
    }
    let is_square = body.along_axes(facing).abs().max_element() > tolerance::NEARLY_FLAT;
    if manifold.slop > 0.0 && (is_square || !is_in_front) && manifold.only_grazes(face_gaps) {
        return if is_in_front { flat } else { separation };
    }
    if is_in_front || flat.gap + bias >= best.gap {
        over_face(manifold, triangle, body);
        return flat;
    }

    let (face, known) = (best.normal.abs().max_position(), manifold.contacts.len());
    let cosine = best.normal[face];
    if cosine.abs() > tolerance::NEARLY_FLAT {
        let mut polygon = Polygon::new(corners);
        polygon.cut_to_face(half, face);
        for corner in polygon.corners() {
            let gap = -corner[face] * cosine - half[face] * cosine.abs();
            manifold.add(body.world(corner), separation.normal, gap);
        }
    }
    if let Some((edge, axis)) = crossing.filter(|_| manifold.contacts.len() == known) {
        let edges = [edge, leading_edge(half, axis, -best.normal)];
        manifold.add_crossing(body, edges, separation.normal, best.gap);
    }
    separation
}

/// Adds the contacts of the part of the box that lies over the triangle, along its normal.
pub(super) fn over_face(manifold: &mut Manifold, triangle: &Triangle, body: &Placed) {
    let normal = triangle.facing(body.position);
    let mut polygon = Polygon::face(&body.axes, body.shape.core, -normal);
    for [from, to] in triangle.edges() {
        let (outwards, start) = ((to - from).cross(triangle.normal()), from - body.position);
        polygon.cut(|corner| (corner - start).dot(outwards));
    }
    let height = (body.position - triangle.corners()[0]).dot(normal);
    for corner in polygon.corners() {
        let gap = height + corner.dot(normal);
        manifold.add(body.position + corner - normal * gap, normal, gap);
    }
}
