//! Convex hulls of awkward points, against formulas and parry.

use std::f64::consts::TAU;

use parry3d_f64::{
    query::PointQuery,
    shape::{Shape, TriMesh, TriMeshFlags},
    transformation::convex_hull,
};
use phys_collide::{
    Hull, ShapeError,
    glam::{DMat3, DQuat, DVec3},
};

use crate::{
    Random,
    closed_meshes::{is_closed, volume},
    twin::convert,
};

fn cloud(random: &mut Random, count: usize) -> Vec<DVec3> {
    (0..count).map(|_| random.point(1.0)).collect()
}

/// The unit cube, with most points on its faces and edges.
fn grid(steps: u32) -> Vec<DVec3> {
    let side = steps + 1;
    let point = |n: u32| [n % side, n / side % side, n / side / side].map(f64::from);
    (0..side.pow(3)).map(|n| DVec3::from_array(point(n)) / f64::from(steps)).collect()
}

/// As a mesh, since parry's polyhedron joins faces that are not quite level.
fn peer(points: &[DVec3]) -> TriMesh {
    let (vertices, triangles) =
        convex_hull(&points.iter().copied().map(convert).collect::<Vec<_>>());
    TriMesh::with_flags(vertices, triangles, TriMeshFlags::ORIENTED).unwrap()
}

/// Checks what holds for every hull.
fn checked(points: &[DVec3]) -> Hull {
    let hull = Hull::new(points).unwrap();
    let slack = 1e-7 * hull.bounds().radius + 1e-14 * hull.bounds().centre.length();
    for &point in points.iter().step_by(points.len().div_ceil(500)) {
        assert!(hull.proximity(point).distance <= slack, "{point} is outside");
    }
    assert!(is_closed(hull.outline()) && volume(hull.outline()) > 0.0);
    for (normal, corners) in hull.faces() {
        let first = hull.vertices()[corners[0] as usize];
        let height = |point: DVec3| (point - first).dot(normal);
        assert!(corners.iter().all(|&own| height(hull.vertices()[own as usize]).abs() <= slack));
        assert!(height(hull.support(normal)) <= slack);
    }
    let again = Hull::new(hull.vertices()).unwrap();
    assert!(again.outline() == hull.outline() && again.faces().eq(hull.faces()));
    assert_eq!((again.volume(), again.bounds()), (hull.volume(), hull.bounds()));
    hull
}

#[test]
fn clouds_have_parrys_mass_and_distances() {
    let mut random = Random::new(1);
    for count in (4..200).step_by(3) {
        let points = cloud(&mut random, count);
        let (hull, peer) = (checked(&points), peer(&points));
        let (ours, theirs) = (hull.mass_properties(1.0).unwrap(), peer.mass_properties(1.0));
        assert!((ours.mass() - theirs.mass()).abs() < 1e-12);
        assert!(convert(ours.centre()).distance(theirs.local_com) < 1e-12);
        let inertia = DMat3::from_cols_array(&theirs.reconstruct_inertia_matrix().to_cols_array());
        assert!(ours.inertia().abs_diff_eq(inertia, 1e-7), "{ours:?} {inertia}");
        for point in (0..30).map(|_| random.point(2.0)) {
            let nearest = peer.project_local_point(convert(point), false);
            let sign = if nearest.is_inside { -1.0 } else { 1.0 };
            let found = hull.proximity(point);
            assert!((found.distance - sign * nearest.point.distance(convert(point))).abs() < 1e-6);
            assert!(convert(point - found.normal * found.distance).distance(nearest.point) < 1e-4);
        }
    }
}

#[test]
fn a_grid_is_a_box_at_any_scale_and_place() {
    let mut random = Random::new(2);
    let sizes = [DVec3::ONE, DVec3::new(1.0, 1e-4, 1e-4), DVec3::new(1.0, 1.0, 1e-4)];
    for (scale, distance) in [(1.0, 0.0), (1e-4, 0.0), (1e8, 0.0), (1.0, 1e3), (1.0, 1e6)] {
        for size in sizes.repeat(8).into_iter().map(|size| size * scale) {
            let (turn, shift) =
                (DQuat::from_scaled_axis(random.point(3.0)), random.point(distance));
            let points: Vec<_> = grid(5).iter().map(|&own| turn * (own * size) + shift).collect();
            let hull = checked(&points.repeat(2));
            assert_eq!((hull.vertices().len(), hull.faces().len()), (8, 6), "{size} at {shift}");
            assert!((hull.volume() / size.element_product() - 1.0).abs() < 1e-5);
        }
    }
}

#[test]
fn rounded_points_keep_their_volume() {
    let mut random = Random::new(3);
    let single = |point: DVec3| point.as_vec3().as_dvec3();
    let decimal = |point: DVec3| (point * 1e3).round() / 1e3;
    let noisy = |point: DVec3| (point * 3e8).round() / 3e8;
    let roundings: [(&dyn Fn(DVec3) -> DVec3, f64); 3] =
        [(&single, 1e-6), (&decimal, 6e-3), (&noisy, 1e-7)];
    for (round, error) in roundings.repeat(40) {
        let turn = DQuat::from_scaled_axis(random.point(3.0));
        let points: Vec<_> = grid(6).iter().map(|&point| round(turn * point)).collect();
        assert!((checked(&points).volume() - 1.0).abs() < error);
    }
}

#[test]
fn the_order_of_the_points_makes_no_difference() {
    let mut points = cloud(&mut Random::new(4), 300);
    let hull = checked(&points);
    points.reverse();
    assert_eq!(checked(&points).outline(), hull.outline());
}

#[test]
fn a_prism_of_many_sides_has_two_large_faces() {
    let corner = |n: u32| {
        DQuat::from_rotation_y(TAU * f64::from(n / 2) / 1000.0)
            * DVec3::new(1.0, f64::from(n % 2), 0.0)
    };
    let hull = checked(&(0..2000).map(corner).collect::<Vec<_>>());
    assert_eq!((hull.vertices().len(), hull.faces().len()), (2000, 1002));
    assert!((hull.volume() - 500.0 * (TAU / 1000.0).sin()).abs() < 1e-12);
}

#[test]
fn a_million_points_make_a_hull_unless_too_many_are_corners() {
    let points = cloud(&mut Random::new(5), 1_000_000);
    assert!((checked(&points).volume() - 8.0).abs() < 0.01);
    let round: Vec<_> = points[..50_000].iter().map(|point| point.normalize()).collect();
    assert!(Hull::new(&round).unwrap_err().to_string().contains("limit of 10000"));
}

#[test]
fn bad_points_are_refused() {
    let turn = DQuat::from_scaled_axis(DVec3::new(0.3, 1.0, 2.0));
    let flattened =
        |size: DVec3| grid(3).iter().map(|&own| turn * (own * size)).collect::<Vec<_>>();
    for count in 0..4 {
        assert_eq!(Hull::new(&DVec3::AXES[..count]), Err(ShapeError::Flat));
    }
    for size in [DVec3::ZERO, DVec3::X, DVec3::new(1.0, 1.0, 0.0), DVec3::new(1.0, 1.0, 1e-7)] {
        assert_eq!(Hull::new(&flattened(size)), Err(ShapeError::Flat));
    }
    for size in [f64::NAN, f64::INFINITY, 1e300, 1e12, 1e-12, 1e-200] {
        assert!(Hull::new(&flattened(DVec3::splat(size))).is_err());
    }
}
