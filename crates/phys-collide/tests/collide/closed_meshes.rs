//! Closed meshes to make solids of.

use std::{
    collections::{BTreeMap, BTreeSet},
    f64::consts::{FRAC_PI_2, PI, TAU},
};

use phys_collide::{
    Outline,
    glam::{DQuat, DVec3},
};

/// Each triangle with vertices of its own, as in an STL file.
pub(crate) fn soup(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Outline {
    let vertices: Vec<_> = triangles.into_iter().flatten().collect();
    let triangles = (0..vertices.len() as u32 / 3).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect();
    Outline { vertices, triangles }
}

pub(crate) fn corners(mesh: &Outline) -> Vec<[DVec3; 3]> {
    mesh.triangles.iter().map(|own| own.map(|index| mesh.vertices[index as usize])).collect()
}

pub(crate) fn moved(mesh: &Outline, place: impl Fn(DVec3) -> DVec3) -> Outline {
    joined(&Outline::default(), mesh, place)
}

pub(crate) fn joined(first: &Outline, second: &Outline, place: impl Fn(DVec3) -> DVec3) -> Outline {
    let mut both = first.clone();
    both.append(second, place);
    both
}

/// The surface of the unit cubes below `size` that `is_full` accepts.
pub(crate) fn voxels(size: [i32; 3], is_full: impl Fn([i32; 3]) -> bool) -> Outline {
    let all = (0..size[0])
        .flat_map(|x| (0..size[1]).flat_map(move |y| (0..size[2]).map(move |z| [x, y, z])));
    let cells: BTreeSet<_> = all.filter(|&cell| is_full(cell)).collect();
    let mut triangles = Vec::new();
    for (&cell, axis, way) in
        cells.iter().flat_map(|cell| (0..6).map(move |n| (cell, n / 2, [-1, 1][n % 2])))
    {
        let mut beyond = cell;
        beyond[axis] += way;
        if !cells.contains(&beyond) {
            let [n, u, v] = [0, 1, 2].map(|step| 0.5 * DVec3::AXES[(axis + step) % 3]);
            let (n, u) = (n * f64::from(way), u * f64::from(way));
            let centre = DVec3::from_array(cell.map(f64::from)) + 0.5 + n;
            let [a, b, c, d] = [-u - v, u - v, u + v, v - u].map(|corner| centre + corner);
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    soup(triangles)
}

pub(crate) fn cube() -> Outline {
    voxels([1; 3], |_| true)
}

pub(crate) fn trough() -> Outline {
    voxels([3, 2, 2], |[x, y, _]| x != 1 || y == 0)
}

/// Each with the fewest convex pieces that it can be cut into.
pub(crate) fn flat_sided() -> Vec<(&'static str, Outline, usize)> {
    vec![
        ("block", voxels([3, 2, 4], |_| true), 1),
        ("ell", voxels([4, 3, 1], |[x, y, _]| x == 0 || y == 0), 2),
        ("trough", trough(), 3),
        ("table", voxels([12, 7, 9], |[x, y, z]| y == 6 || (x % 9 == 1 && z % 6 == 1)), 5),
        ("stairs", voxels([6, 6, 3], |[x, y, _]| y <= x), 6),
        ("slot", voxels([41, 6, 4], |[x, y, _]| x != 13 || y < 2), 3),
        ("frame", voxels([5, 4, 2], |[x, y, _]| x % 4 == 0 || y % 3 == 0), 4),
        ("crate", voxels([6, 4, 5], |[x, y, z]| x % 5 == 0 || y == 0 || z % 4 == 0), 5),
        ("safe", voxels([4, 4, 4], |cell| cell.iter().any(|own| own % 3 == 0)), 6),
        ("cross", voxels([5, 5, 5], |cell| cell.iter().filter(|&&own| own == 2).count() >= 2), 5),
    ]
}

/// A closed `profile` of radii and heights, anticlockwise, turned about y.
pub(crate) fn lathe(profile: &[(f64, f64)], sides: u32) -> Outline {
    let at = |ring: usize, side: u32| {
        let (radius, height) = profile[ring % profile.len()];
        DQuat::from_rotation_y(TAU * f64::from(side % sides) / f64::from(sides))
            * DVec3::new(radius, height, 0.0)
    };
    let quads = (0..profile.len()).flat_map(|ring| (0..sides).map(move |side| (ring, side)));
    soup(quads.flat_map(|(ring, side)| {
        let [a, b, c, d] =
            [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, on)| at(ring + up, side + on));
        [[a, b, c], [a, c, d]]
    }))
}

fn arc(radius: f64, [from, to]: [f64; 2], steps: u32) -> impl Iterator<Item = (f64, f64)> {
    let angles =
        (0..=steps).map(move |step| from + (to - from) * f64::from(step) / f64::from(steps));
    angles.map(move |angle| (radius * angle.cos(), radius * angle.sin()))
}

/// Of radii 1 and 0.3.
pub(crate) fn torus(sides: u32) -> Outline {
    let circle = arc(0.3, [0.0, TAU], sides / 2).skip(1);
    lathe(&circle.map(|(x, y)| (1.0 + x, y)).collect::<Vec<_>>(), sides)
}

/// The lower half of a unit ball, with a wall of 0.1.
pub(crate) fn bowl(sides: u32) -> Outline {
    let walls =
        arc(1.0, [-FRAC_PI_2, 0.0], sides / 4).chain(arc(0.9, [0.0, -FRAC_PI_2], sides / 4));
    lathe(&walls.collect::<Vec<_>>(), sides)
}

pub(crate) fn tube(sides: u32) -> Outline {
    lathe(&[(0.5, -1.0), (0.5, 1.0), (0.4, 1.0), (0.4, -1.0)], sides)
}

/// Its handle is a ring that runs into the wall.
pub(crate) fn cup(sides: u32) -> Outline {
    let body =
        lathe(&[(0.0, 0.0), (0.5, 0.0), (0.5, 1.2), (0.42, 1.2), (0.42, 0.1), (0.0, 0.1)], sides);
    joined(&body, &torus(sides / 2), |point| {
        DQuat::from_rotation_x(FRAC_PI_2) * point * 0.25 + DVec3::new(0.76, 0.6, 0.0)
    })
}

pub(crate) fn ball(sides: u32) -> Outline {
    lathe(&arc(1.0, [-FRAC_PI_2, FRAC_PI_2], sides / 2).collect::<Vec<_>>(), sides)
}

pub(crate) fn rock(sides: u32) -> Outline {
    moved(&ball(sides), |p| {
        let bumps = 0.15 * (PI * p.x + 1.0).sin() * (4.0 * p.y).cos()
            + 0.08 * (7.0 * p.z + 2.0 * p.x).sin();
        p * (1.0 + bumps) * DVec3::new(1.3, 0.8, 1.0)
    })
}

/// The signed volume.
pub(crate) fn volume(mesh: &Outline) -> f64 {
    let cone = |corners: [DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| corner - mesh.vertices[0]);
        a.dot(b.cross(c)) / 6.0
    };
    corners(mesh).into_iter().map(cone).sum()
}

/// Whether each edge is run along as often one way as the other.
pub(crate) fn is_closed(mesh: &Outline) -> bool {
    let mut balance = BTreeMap::<_, i32>::new();
    for [from, to] in mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
        *balance.entry([from.min(to), from.max(to)]).or_default() += if from < to { 1 } else { -1 };
    }
    balance.values().all(|&sum| sum == 0)
}
