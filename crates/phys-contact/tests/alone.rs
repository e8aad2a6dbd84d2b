//! Both solvers on plain slices, with no other crate's help.

use phys_contact::{
    Body, GrainLaw, GrainSolver, Obstacle, Scenery, Solid, Solver, UniformField,
    glam::{DQuat, DVec3},
    phys_collide::{Plane, Primitive, Surface},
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
