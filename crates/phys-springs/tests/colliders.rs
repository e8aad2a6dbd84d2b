//! A deformable among colliders, with no world.

use phys_springs::{
    Collider, Environment, Rope, SoftSolver,
    glam::{DQuat, DVec3},
    phys_collide::{self, Flight, Geometry, Hull, Mesh, Plane, Primitive, SolidShape, Surface},
};

#[test]
fn a_rope_slides_as_far_as_the_mean_of_two_frictions_lets_it() {
    let floor = Surface::from_planes([Plane::new(DVec3::ZERO, DVec3::Y).unwrap()]);
    let floor = Collider::surface(floor, Flight::still(DVec3::ZERO, DQuat::IDENTITY));
    let floor = [floor.with_friction(0.1).unwrap()];
    let mut rope = Rope::new(DVec3::Y, DVec3::Y + DVec3::Z, 10, 1.0).build().unwrap();
    (rope.handling.friction, rope.handling.thickness) = (0.9, 0.002);
    for point in 0..=10 {
        rope.set_position(point, DVec3::new(0.0, 0.001, 0.1 * point as f64)).unwrap();
        rope.set_velocity(point, DVec3::X * 2.0).unwrap();
    }
    let (mut ropes, mut solver) = ([rope], SoftSolver::default());
    for _ in 0..60 {
        solver.step(&mut ropes, &floor, &Environment::default(), 1.0 / 60.0).unwrap();
    }
    // v² / 2μg, with μ = √(0.1 · 0.9)
    let expected = 4.0 / (2.0 * 0.3 * 9.81);
    for point in ropes[0].positions() {
        assert!((point.x - expected).abs() < 0.02, "{point}, not {expected}");
    }
}

#[test]
fn a_rope_rests_on_one_of_thousands_of_meshes_as_on_that_one_alone() {
    let corners = [DVec3::new(-2.0, 0.0, -1.0), DVec3::new(2.0, 0.0, -1.0), DVec3::Z * 3.0];
    let tile = Geometry::Surface(Surface::from_mesh(Mesh::new(&corners, &[[0, 1, 2]]).unwrap()));
    let tile_at = |index: i32| {
        let position =
            DVec3::new(f64::from(index % 50 - 25), 0.0, f64::from(index / 50 - 25)) * 5.0;
        Collider::from(phys_collide::Collider {
            position,
            ..phys_collide::Collider::new(tile.clone())
        })
    };
    let drop_on = |tiles: &[Collider]| {
        let from = DVec3::Y * 0.2;
        let mut ropes = [Rope::new(from, from + DVec3::Z, 10, 1.0).build().unwrap()];
        let mut solver = SoftSolver::default();
        for _ in 0..60 {
            solver.step(&mut ropes, tiles, &Environment::default(), 1.0 / 60.0).unwrap();
        }
        (ropes[0].positions().collect::<Vec<_>>(), solver.reactions().to_vec())
    };
    let middle = 25 * 50 + 25;
    let (among_all, reactions) = drop_on(&(0..2500).map(tile_at).collect::<Vec<_>>());
    assert_eq!(among_all, drop_on(&[tile_at(middle)]).0);
    let weight = -reactions[middle as usize].impulse.y * 60.0;
    assert!((weight - 9.81).abs() < 0.01, "{weight}");
}

#[test]
fn a_hull_off_its_origin_recoils_from_a_rope_as_the_same_box_does() {
    let cuboid = SolidShape::from(Primitive::cuboid(DVec3::new(0.6, 0.2, 0.4)).unwrap());
    let (offset, turn) = (DVec3::new(0.5, -0.7, 0.3), DQuat::from_rotation_y(0.3));
    let corners: Vec<_> = cuboid.outline(4).vertices.iter().map(|corner| corner + offset).collect();
    let twins = [
        Collider::solid(cuboid, Flight::still(DVec3::ZERO, turn)),
        Collider::solid(Hull::new(&corners).unwrap(), Flight::still(turn * -offset, turn)),
    ];
    let [of_box, of_hull] = twins.map(|twin| {
        let from = DVec3::new(0.15, 0.11, -0.1);
        let mut ropes = [Rope::new(from, from + DVec3::Z * 0.2, 4, 1.0).build().unwrap()];
        (0..=4).for_each(|point| ropes[0].set_velocity(point, DVec3::NEG_Y).unwrap());
        let (mut solver, mut environment) = (SoftSolver::default(), Environment::default());
        (environment.gravity, environment.air_density) = (DVec3::ZERO, 0.0);
        solver.step(&mut ropes, &[twin.with_mass(2.0).unwrap()], &environment, 0.02).unwrap();
        let reaction = solver.reactions()[0];
        assert!((ropes[0].totals().momentum + reaction.impulse).abs_diff_eq(DVec3::NEG_Y, 1e-9));
        [reaction.impulse, reaction.angular_impulse, reaction.shift, reaction.turn]
    });
    assert!(of_box[0].y < -0.3 && of_box[1].z < -0.04, "{of_box:?}");
    for (own, other) in of_box.into_iter().zip(of_hull) {
        assert!(own.abs_diff_eq(other, 1e-6), "{own}, not {other}");
    }
}
