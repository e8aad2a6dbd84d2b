//! Distances against parry, and times of impact against formulas and fine sampling.

use parry3d_f64::{math::Vector, query::PointQuery, shape};
use phys_collide::{Ball, Mesh, MeshError, Path, Plane, Triangle, glam::DVec3, time_of_impact};

use crate::Random;

fn random_triangle(random: &mut Random) -> Triangle {
    Triangle::new([random.point(1.0), random.point(1.0), random.point(1.0)]).unwrap()
}

#[test]
fn nearest_points_agree_with_parry() {
    let mut random = Random::new(1);
    let convert = |point: DVec3| Vector::from_array(point.to_array());
    for _ in 0..5000 {
        let (triangle, point) = (random_triangle(&mut random), random.point(2.0));
        let [a, b, c] = triangle.corners().map(convert);
        let plane = Plane::new(DVec3::ZERO, random.point(1.0)).unwrap();
        let ball = Ball::new(DVec3::ZERO, random.between(0.1, 2.0));
        let cases: [(_, &dyn PointQuery); 3] = [
            (triangle.proximity(point), &shape::Triangle::new(a, b, c)),
            (plane.proximity(point), &shape::HalfSpace::new(convert(plane.normal()))),
            (ball.proximity(point), &shape::Ball::new(ball.radius)),
        ];
        for (ours, peer) in cases {
            let expected = peer.project_local_point(convert(point), false).point;
            assert!((convert(point - ours.normal * ours.distance) - expected).length() < 1e-10);
        }
    }
}

#[test]
fn a_mesh_finds_the_triangles_that_a_scan_finds() {
    let mut random = Random::new(2);
    let vertices: Vec<_> = (0..500)
        .flat_map(|_| {
            random_triangle(&mut random).corners().map({
                let centre = random.point(6.0);
                move |corner| corner + centre
            })
        })
        .collect();
    let indices: Vec<_> = (0..500).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    let mesh = Mesh::new(&vertices, &indices).unwrap();
    for _ in 0..300 {
        let ball = Ball::new(random.point(7.0), random.between(0.1, 2.0));
        let mut found = Vec::new();
        mesh.for_each_touching(&ball, |index| found.push(index));
        let touching =
            |&index: &usize| mesh.triangles()[index].proximity(ball.centre).distance <= ball.radius;
        assert!((0..500).filter(touching).eq(found));
    }
}

#[test]
fn a_mesh_drops_slivers_and_refuses_missing_vertices() {
    let vertices = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::X * 2.0];
    let mesh = Mesh::new(&vertices, &[[0, 1, 2], [0, 1, 3], [1, 1, 2]]).unwrap();
    assert_eq!((mesh.triangles().len(), mesh.dropped(), mesh.area()), (1, 2, 0.5));
    assert!(matches!(
        Mesh::new(&vertices, &[[0, 1, 4]]),
        Err(MeshError::NoSuchVertex { vertex: 4, .. })
    ));
    assert!(matches!(Mesh::new(&vertices, &[[0, 1, 3]]), Err(MeshError::Empty)));
}

#[test]
fn a_flat_seam_gives_one_contact_and_a_corner_two() {
    let beside_seam =
        |far_corner: DVec3| Triangle::new([DVec3::NEG_Z, DVec3::Z, far_corner]).unwrap();
    let centre = DVec3::new(-0.1, 0.09, 0.0);
    let floor = beside_seam(DVec3::NEG_X).proximity(centre);
    assert!(floor.hides(&beside_seam(DVec3::X).proximity(centre)));
    assert!(!floor.hides(&beside_seam(DVec3::Y).proximity(centre)));
}

#[test]
fn a_dropped_ball_lands_when_galileo_says() {
    let floor = Plane::new(DVec3::ZERO, DVec3::Y).unwrap();
    let drop =
        Path { position: DVec3::Y * 5.5, velocity: DVec3::X, acceleration: DVec3::Y * -10.0 };
    let landing = |duration| time_of_impact(&drop, 0.5, duration, |point| floor.proximity(point));
    assert!((landing(2.0).unwrap().time - 1.0).abs() < 1e-14);
    assert_eq!(landing(0.99), None);
}

#[test]
fn no_path_touches_a_triangle_before_its_time_of_impact() {
    let (mut random, mut hits) = (Random::new(3), 0);
    for _ in 0..1000 {
        let triangle = random_triangle(&mut random);
        let position = random.point(1.0).normalize() * 3.0;
        let path = Path {
            position,
            velocity: random.point(2.0) - 2.0 * position,
            acceleration: random.point(5.0),
        };
        let gap = |time| triangle.proximity(path.at(time).position).distance - 0.3;
        let impact = time_of_impact(&path, 0.3, 1.0, |point| triangle.proximity(point));
        let clear_until = impact.map_or(1.0, |impact| impact.time);
        assert!((0..300).all(|sample| gap(clear_until * f64::from(sample) / 300.0) > 0.0));
        assert!(impact.is_none_or(|impact| gap(impact.time).abs() < 1e-12));
        hits += usize::from(impact.is_some());
    }
    assert!(hits > 100, "{hits} hits");
}
