//! Exact tests of what has passed through what. They share no code with the engine's contact.

use phys_scene::Scene;
use phys_world::{Deformable, Form, Orientation, Position, Primitive, Shape, glam::DVec3};
use rayon::prelude::*;
use robust::{Coord, Coord3D, orient2d, orient3d};

/// Whether the two numbers have opposite signs, and neither is zero.
fn are_opposed(a: f64, b: f64) -> bool {
    a.min(b) < 0.0 && a.max(b) > 0.0
}

/// Whether an edge goes from one side of a triangle to the other, through it or its rim.
fn pierces([p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let volume = |corners: [DVec3; 4]| {
        let [a, b, c, d] = corners.map(|DVec3 { x, y, z }| Coord3D { x, y, z });
        orient3d(a, b, c, d)
    };
    are_opposed(volume([a, b, c, p]), volume([a, b, c, q])) && {
        let [u, v, w] = [[a, b], [b, c], [c, a]].map(|[from, to]| volume([p, q, from, to]));
        !are_opposed(u.min(v).min(w), u.max(v).max(w))
    }
}

/// The triangles of a box, or of one that fits well inside a round shape.
fn core(shape: Primitive, place: impl Fn(DVec3) -> DVec3) -> impl Iterator<Item = [DVec3; 3]> {
    let size = match shape.form() {
        Form::Sphere { radius } | Form::Capsule { radius, .. } => shape.size() - radius,
        _ => shape.size(),
    };
    let corner = move |number: u32| {
        place((DVec3::from([1, 2, 4].map(|bit| f64::from(number & bit != 0))) - 0.5) * size)
    };
    let faces = [[1, 2, 0], [1, 2, 4], [2, 4, 0], [2, 4, 1], [4, 1, 0], [4, 1, 2]];
    faces
        .into_iter()
        .flat_map(|[u, v, base]| [u, v].map(|side| [base, base + side, base + u + v]))
        .map(move |face| face.map(&corner))
}

/// How many pairs of triangles cross, among a scene's deformables and between those and its bodies.
/// A rope's segment is a triangle with no area.
pub(crate) fn crossed_triangles(scene: &Scene) -> usize {
    let mut triangles = Vec::new();
    let mut add = |[a, b, c]: [DVec3; 3], is_soft: bool| {
        triangles.push((a.min(b).min(c), a.max(b).max(c), [a, b, c], is_soft))
    };
    for body in &mut scene.world.query::<&Deformable>() {
        let points: Vec<_> = body.positions().collect();
        body.triangles()
            .iter()
            .for_each(|own| add(own.map(|corner| points[corner as usize]), true));
        if body.triangles().is_empty() {
            points.windows(2).for_each(|ends| add([ends[0], ends[1], ends[1]], true));
        }
    }
    for (shape, position, orientation) in
        &mut scene.world.query::<(&Shape, &Position, &Orientation)>()
    {
        let faces =
            shape.primitive().map(|own| core(own, |point| position.0 + orientation.0 * point));
        faces.into_iter().flatten().for_each(|face| add(face, false));
    }
    triangles.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    // An edge that ends in a shared corner has a volume of exactly zero there.
    let enters = |[a, b, c]: [DVec3; 3], other| {
        [[a, b], [b, c], [c, a]].into_iter().any(|edge| pierces(edge, other))
    };
    let each = triangles.par_iter().enumerate().map(|(index, &(min, max, own, is_soft))| {
        let later = triangles[index + 1..].iter().take_while(|other| other.0.x <= max.x);
        let near = later.filter(|other| {
            (is_soft || other.3) && (other.0.cmple(max) & min.cmple(other.1)).all()
        });
        near.filter(|other| enters(own, other.2) || enters(other.2, own)).count()
    });
    each.sum()
}

/// The determinant of the knot in a line whose ends are clear of it: 1 for none, and 3 for an
/// overhand knot. Only passing through itself can change it.
pub(crate) fn knot_determinant(points: &[DVec3]) -> f64 {
    let area = |corners: [DVec3; 3]| {
        let [a, b, c] = corners.map(|DVec3 { x, y, .. }| Coord { x, y });
        orient2d(a, b, c)
    };
    // Seen along z, each crossing's places along the line: the lower and the upper.
    let mut crossings = Vec::new();
    for (i, first) in points.windows(2).enumerate() {
        for (j, second) in points.windows(2).enumerate().skip(i + 2) {
            let cut = |line: &[DVec3], other: &[DVec3], index: usize| {
                let [from, to] = [0, 1].map(|end| area([other[0], other[1], line[end]]));
                let share = from / (from - to);
                are_opposed(from, to)
                    .then(|| (line[0].lerp(line[1], share).z, index as f64 + share))
            };
            if let (Some(a), Some(b)) = (cut(first, second, i), cut(second, first, j)) {
                crossings.push(if a.0 < b.0 { [a.1, b.1] } else { [b.1, a.1] });
            }
        }
    }
    crossings.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // A row for each crossing, and a column for each arc but the first, which is also the last.
    let count = crossings.len();
    let row = |crossing: usize| {
        let (mut row, over) =
            (vec![0.0; count], crossings.partition_point(|own| own[0] < crossings[crossing][1]));
        for (arc, weight) in [(over, 2.0), (crossing, -1.0), (crossing + 1, -1.0)] {
            row[arc % count] += weight;
        }
        row.split_off(1)
    };
    magnitude_of_determinant((1..count).map(row).collect()).round()
}

fn magnitude_of_determinant(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut product = 1.0;
    for column in 0..rows.len() {
        rows.sort_by(|a, b| a[column].abs().total_cmp(&b[column].abs()));
        let pivot = rows.pop().unwrap();
        product *= pivot[column].abs();
        for row in &mut rows {
            let factor = row[column] / pivot[column];
            row.iter_mut().zip(&pivot).for_each(|(own, pivot)| *own -= factor * pivot);
        }
    }
    product
}
