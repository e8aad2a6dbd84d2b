//! Both solvers on plain slices, with no other crate's help.

use phys_contact::{
    Body, BodyStage, Forces, GrainLaw, GrainSolver, Material, Obstacle, Scenery, Solid, Solver,
    UniformField, Wrench,
    glam::{DMat3, DQuat, DVec3},
    phys_collide::{Hull, Plane, Primitive, SolidShape, Surface},
    phys_core::MassProperties,
};

const GRAVITY: DVec3 = DVec3::new(0.0, -9.81, 0.0);

fn floor() -> Scenery {
    let (mut scenery, plane) = (Scenery::default(), Plane::new(DVec3::ZERO, DVec3::Y).unwrap());
    scenery.obstacles.push(Obstacle::new(Surface::from_planes([plane])));
    scenery
}

#[test]
fn a_box_slides_as_far_as_coulomb_s_law_says() {
    let (shape, scenery) = (Primitive::cuboid(DVec3::new(2.0, 0.5, 1.0)).unwrap(), floor());
    let mut body = Body::new(&shape, 3.0).unwrap();
    (body.position, body.velocity) = (DVec3::Y * 0.25, DVec3::X * 3.0);
    let (mut solid, mut solver) = (Solid::new(shape, DQuat::IDENTITY), Solver::default());
    for _ in 0..60 {
        let (bodies, solids) = ([body], [Some(solid)]);
        let mut field = UniformField::new(&bodies, GRAVITY).with_solids(&solids);
        solver.step(&mut field, &scenery, 1.0 / 60.0, 8).unwrap();
        let end = solver.outcome(0).unwrap();
        (body.position, body.velocity, body.spin) = (end.position, end.velocity, end.spin);
        solid.set_orientation(end.orientation.unwrap());
    }
    // v² / 2μg
    let expected = DVec3::new(9.0 / (2.0 * 0.5 * 9.81), 0.25, 0.0);
    assert!(body.position.distance(expected) < 0.01, "{}", body.position);
}

#[test]
fn a_grain_sinks_as_far_as_hertz_s_law_says() {
    let (radius, mass, scenery) = (0.01, 0.01, floor());
    let (mut grain, mut solver) = (Body::sphere(radius, mass).unwrap(), GrainSolver::default());
    grain.position.y = radius;
    let substep = GrainLaw::Hertz.pace(&[grain], &scenery, 0.1).unwrap().advised;
    let mut field = UniformField::new(std::slice::from_ref(&grain), GRAVITY);
    solver.step(&mut field, &scenery, 1.0, (1.0 / substep).ceil() as u32).unwrap();
    // m g = 4/3 E* √R δ^(3/2), with two sides of E = 1e7 and ν = 0.3.
    let young = 1e7 / (2.0 * (1.0 - 0.09));
    let expected = (0.75 * mass * 9.81 / (young * radius.sqrt())).powf(2.0 / 3.0);
    let depth = radius - solver.outcome(0).unwrap().position.y;
    assert!((depth / expected - 1.0).abs() < 1e-3, "{depth}, not {expected}");
}

/// Steps one solid, and returns it with its body.
fn follow(
    mut body: Body,
    mut solid: Solid,
    gravity: DVec3,
    scenery: &Scenery,
    steps: u32,
) -> (Body, Solid) {
    let mut solver = Solver::default();
    for _ in 0..steps {
        let (bodies, solids) = ([body], [Some(solid)]);
        let mut field = UniformField::new(&bodies, gravity).with_solids(&solids);
        solver.step(&mut field, scenery, 1.0 / 60.0, 8).unwrap();
        let end = solver.outcome(0).unwrap();
        (body.position, body.velocity, body.spin) = (end.position, end.velocity, end.spin);
        solid.set_orientation(end.orientation.unwrap());
    }
    (body, solid)
}

#[test]
fn a_capsule_that_is_weighted_at_one_end_stands_up() {
    let shape = Primitive::capsule(0.5, 0.4).unwrap();
    let weighted = MassProperties::new(1.0, DVec3::Y * -0.45, DMat3::IDENTITY * 0.05).unwrap();
    let tilt = DQuat::from_rotation_z(0.6);
    let mut body = Body::new(&shape, 1.0).unwrap();
    body.position = DVec3::Y * 0.5 + tilt * (DVec3::Y * -0.25);
    let mut scenery = floor();
    let rough = Material::new(1.0, 0.0).unwrap().with_rolling_friction(0.01).unwrap();
    body.material = scenery.materials.add(rough).unwrap();
    scenery.obstacles[0].material = body.material;
    let solid = Solid::new(shape, tilt).with_mass_properties(&weighted);
    let (body, solid) = follow(body, solid, GRAVITY, &scenery, 900);
    // Its centre of mass is a quarter of a metre below the centre of its lower cap.
    assert!((body.position.y - 0.25).abs() < 2e-3, "{}", body.position);
    assert!((solid.orientation() * DVec3::Y).y > 0.999, "{}", solid.orientation());
}

#[test]
fn a_body_with_a_full_tensor_keeps_its_angular_momentum_as_it_tumbles() {
    let shape = Primitive::cuboid(DVec3::ONE).unwrap();
    let tensor = DMat3::from_cols_array(&[0.3, 0.05, -0.02, 0.05, 0.2, 0.04, -0.02, 0.04, 0.25]);
    let properties = MassProperties::new(1.0, DVec3::X * 0.1, tensor).unwrap();
    let mut body = Body::new(&shape, 1.0).unwrap();
    body.spin = DVec3::new(3.0, 1.0, -2.0);
    let solid = Solid::new(shape, DQuat::IDENTITY).with_mass_properties(&properties);
    let (end, solid) = follow(body, solid, DVec3::ZERO, &Scenery::default(), 120);
    let turn = solid.orientation();
    let momentum = turn * (tensor * (turn.conjugate() * end.spin));
    assert!(momentum.distance(tensor * body.spin) < 1e-9, "{momentum}");
    assert!(end.spin.distance(body.spin) > 0.1);
}

#[test]
fn a_force_of_one_s_own_swings_a_ball_at_its_frequency() {
    struct Tether;
    impl Forces for Tether {
        fn on(&self, body: &BodyStage) -> Wrench {
            Wrench::force(body.position * -8.0)
        }
    }
    let mut ball = Body::sphere(0.1, 2.0).unwrap();
    ball.position.x = 1.0;
    let (mut solver, bodies) = (Solver::default(), [ball]);
    let mut field = UniformField::new(&bodies, DVec3::ZERO).with_forces(&Tether);
    solver.step(&mut field, &Scenery::default(), 1.0, 1000).unwrap();
    assert!((solver.outcome(0).unwrap().position.x - 2.0_f64.cos()).abs() < 1e-6);
}

#[test]
fn a_hull_on_a_slice_rests_on_its_face_with_its_centre_a_quarter_of_the_way_up() {
    let wedge = SolidShape::from(Hull::new(&[DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z]).unwrap());
    let mut scenery = Scenery::default();
    scenery.obstacles.push(Obstacle::new(Surface::from_planes([Plane::new(
        DVec3::ZERO,
        DVec3::Y,
    )
    .unwrap()])));
    let mut bodies = [Body::new(&wedge, 2.0).unwrap()];
    bodies[0].position = DVec3::Y * 0.3;
    let shapes = [Some(Solid::of(wedge, DQuat::IDENTITY).unwrap())];
    let (mut field, mut solver) =
        (UniformField::new(&bodies, DVec3::Y * -10.0).with_shapes(&shapes), Solver::default());
    solver.step(&mut field, &scenery, 1.0, 200).unwrap();
    assert!(solver.outcome(0).unwrap().position.abs_diff_eq(DVec3::Y * 0.25, 1e-3));
}
