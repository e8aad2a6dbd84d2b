//! Colliders, their tree and the seams of their meshes, against formulas and brute force.

use phys_collide::{
    Aabb, Ball, Cast, Collider, ColliderTree, Geometry, Mesh, Plane, Primitive, Proximity, Seams,
    Surface, Triangle,
    glam::{DQuat, DVec3},
};

use crate::Random;

const DT: f64 = 0.3;

fn random_geometry(random: &mut Random, kind: usize) -> Geometry {
    let size = random.point(1.0).abs() + 0.1;
    match kind % 4 {
        0 => Geometry::Solid(Primitive::cuboid(size).unwrap().into()),
        1 => Geometry::Solid(Primitive::capsule(size.x, size.y).unwrap().into()),
        2 => Geometry::Solid(Primitive::sphere(size.x).unwrap().into()),
        _ => {
            let offset = random.point(2.0);
            let vertices = [(); 5].map(|()| offset + random.point(1.0));
            let mesh = Mesh::new(&vertices, &[[0, 1, 2], [1, 2, 3], [2, 3, 4]]).unwrap();
            Geometry::Surface(Surface::from_mesh(mesh))
        }
    }
}

/// A third stand still, a third slide, and a third also turn.
fn random_colliders(random: &mut Random, count: usize, half_width: f64) -> Vec<Collider> {
    let collider = |index| Collider {
        geometry: random_geometry(random, index),
        position: random.point(half_width),
        orientation: DQuat::from_scaled_axis(random.point(3.0)),
        velocity: if index % 3 > 0 { random.point(5.0) } else { DVec3::ZERO },
        spin: if index % 3 > 1 { random.point(4.0) } else { DVec3::ZERO },
    };
    (0..count).map(collider).collect()
}

fn floor() -> Collider {
    let plane = Plane::new(DVec3::ZERO, DVec3::Y).unwrap();
    Collider::new(Geometry::Surface(Surface::from_planes([plane])))
}

fn after(collider: &Collider, time: f64) -> Collider {
    Collider {
        position: collider.position + collider.velocity * time,
        orientation: DQuat::from_scaled_axis(collider.spin * time) * collider.orientation,
        ..collider.clone()
    }
}

fn distances(collider: &Collider, point: DVec3) -> impl Iterator<Item = f64> {
    (0..)
        .map(move |part| collider.proximity(part, point).distance)
        .take_while(|own| own.is_finite())
}

/// The least distance at eleven moments of the step.
fn nearest_approach(collider: &Collider, point: DVec3) -> f64 {
    let at = |tenth| after(collider, DT * f64::from(tenth) / 10.0);
    let distance = |tenth| distances(&at(tenth), point).fold(f64::INFINITY, f64::min);
    (0..=10).map(distance).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_turned_box_has_the_distance_normal_velocity_and_bounds_of_the_formulas() {
    let collider = Collider {
        geometry: Geometry::Solid(Primitive::cuboid(DVec3::new(4.0, 2.0, 1.0)).unwrap().into()),
        position: DVec3::X * 10.0,
        orientation: DQuat::from_rotation_z(std::f64::consts::FRAC_PI_2),
        velocity: DVec3::Z,
        spin: DVec3::Z * 2.0,
    };
    let above = DVec3::new(10.0, 5.0, 0.0);
    let proximity = collider.proximity(0, above);
    assert!((proximity.distance - 3.0).abs() < 1e-12);
    assert!(proximity.normal.abs_diff_eq(DVec3::Y, 1e-12));
    assert_eq!(collider.velocity_at(above), DVec3::new(-10.0, 0.0, 1.0));
    assert!(collider.bounds().max.abs_diff_eq(DVec3::new(11.0, 2.0, 0.5), 1e-12));
    let hit = collider.hit(&Cast::ray(above, DVec3::NEG_Y).unwrap()).unwrap();
    assert!(hit.point.abs_diff_eq(DVec3::new(10.0, 2.0, 0.0), 1e-12));

    assert!(collider.piece(1).is_none());
    assert_eq!(collider.proximity(1, above).distance, f64::INFINITY);
    assert_eq!(floor().swept_bounds(DT).aabb, Aabb::ENDLESS);
}

#[test]
fn the_parts_touched_and_the_clearance_agree_with_the_distances() {
    let mut random = Random::new(1);
    let mut touches = 0;
    for collider in random_colliders(&mut random, 2000, 1.0).into_iter().chain([floor()]) {
        let ball = Ball::new(random.point(3.0), random.between(0.1, 2.0));
        let mut found = Vec::new();
        collider.for_each_touching(&ball, |part| found.push(part));
        let near = distances(&collider, ball.centre).enumerate().filter(|at| at.1 <= ball.radius);
        assert_eq!(found, near.map(|at| at.0).collect::<Vec<_>>());
        touches += found.len();

        let clearance = collider.clearance(ball.centre, DT);
        assert!(clearance <= nearest_approach(&collider, ball.centre).max(0.0) + 1e-12);
    }
    assert!(touches > 200, "{touches}");
}

#[test]
fn the_tree_finds_each_collider_that_comes_near_once_and_few_others() {
    let mut random = Random::new(2);
    let mut tree = ColliderTree::default();
    for count in [0, 3, 400, 401, 17, 5] {
        let mut colliders = random_colliders(&mut random, count, 12.0);
        colliders.push(floor());
        tree.update(colliders.iter().map(|collider| collider.swept_bounds(DT)));
        let mut fresh = ColliderTree::default();
        fresh.update(colliders.iter().map(|collider| collider.swept_bounds(DT)));
        for _ in 0..100 {
            let ball = Ball::new(random.point(12.0), random.between(0.0, 1.5));
            let (mut found, mut found_afresh) = (Vec::new(), Vec::new());
            tree.for_each_near(&ball, |collider| found.push(collider));
            fresh.for_each_near(&ball, |collider| found_afresh.push(collider));
            assert_eq!(found, found_afresh);
            assert!(found.len() < 30, "{}", found.len());

            let cast = Cast::sphere(ball.centre, random.point(1.0), 0.1 * ball.radius).unwrap();
            let mut passed = Vec::new();
            tree.for_each_along(&cast, |collider| passed.push(collider));
            for (index, collider) in (0..).zip(&colliders) {
                let times = found.iter().filter(|&&other| other == index).count();
                let is_near = nearest_approach(collider, ball.centre) <= ball.radius;
                assert!(times == 1 || (times == 0 && !is_near));
                assert!(passed.contains(&index) || collider.hit(&cast).is_none());
            }
        }
    }
}

#[test]
fn the_tree_follows_a_still_collider_that_is_put_elsewhere() {
    let mut colliders = random_colliders(&mut Random::new(3), 50, 5.0);
    let mut tree = ColliderTree::default();
    for (x, expected) in [(0.0, vec![]), (100.0, vec![0]), (0.0, vec![])] {
        colliders[0].position = DVec3::X * x;
        tree.update(colliders.iter().map(|collider| collider.swept_bounds(DT)));
        let mut found = Vec::new();
        tree.for_each_near(&Ball::new(DVec3::X * 100.0, 1.0), |collider| found.push(collider));
        assert_eq!(found, expected);
    }
}

fn contacts(seams: Seams, triangles: &[Triangle], point: DVec3) -> Vec<Proximity> {
    let near: Vec<_> = triangles.iter().map(|triangle| triangle.proximity(point)).collect();
    let all = || near.iter().copied().enumerate();
    let is_seen = |own: usize| seams.hider(&near[own], all(), |&other| other < own).is_none();
    (0..near.len()).filter(|&own| is_seen(own)).map(|own| near[own]).collect()
}

/// Four triangles that meet at the origin, with their outer corners at these heights.
fn fan(heights: [f64; 4]) -> [Triangle; 4] {
    let rim = [DVec3::X, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Z];
    let corner = |index: usize| rim[index % 4] + DVec3::Y * heights[index % 4];
    [0, 1, 2, 3].map(|side| Triangle::new([DVec3::ZERO, corner(side), corner(side + 1)]).unwrap())
}

#[test]
fn a_flat_mesh_gives_one_contact_even_over_a_seam_and_a_valley_gives_two() {
    let mut random = Random::new(4);
    let points = (0..200).map(|_| random.point(0.4)).chain([DVec3::ZERO, DVec3::X * 0.3]);
    for point in points {
        let found = contacts(Seams::TIGHT, &fan([0.0; 4]), point.with_y(0.25));
        assert_eq!(found.len(), 1);
        assert_eq!((found[0].normal, found[0].distance), (DVec3::Y, 0.25));
    }
    let centre = DVec3::new(0.0, 0.25, 0.3);
    assert_eq!(contacts(Seams::TIGHT, &fan([1.0, 0.0, 1.0, 0.0]), centre).len(), 2);

    let rounded = fan([1e-3, 0.0, 1e-3, 0.0]);
    assert_eq!(contacts(Seams::TIGHT, &rounded, centre).len(), 2);
    assert_eq!(contacts(Seams::within(1e-5), &rounded, centre).len(), 1);
}
