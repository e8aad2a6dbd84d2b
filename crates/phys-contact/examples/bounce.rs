//! Drops a ball on a floor, and prints each bounce.

use phys_collide::{Plane, Surface};
use phys_contact::{
    Body, Material, Materials, Obstacle, Scenery, Solver, SolverError, UniformField, glam::DVec3,
};

fn main() -> Result<(), SolverError> {
    let mut scenery = Scenery::default();
    scenery.materials = Materials::new(Material::new(0.5, 0.6)?);
    scenery
        .obstacles
        .push(Obstacle::new(Surface::from_planes([Plane::new(DVec3::ZERO, DVec3::Y)?])));
    let mut ball = Body::sphere(0.5, 1.0)?;
    ball.position.y = 2.5;

    let (mut solver, dt) = (Solver::default(), 1.0 / 60.0);
    for step in 0..180 {
        solver.step(&mut UniformField::new(&[ball], DVec3::Y * -9.81), &scenery, dt, 4)?;
        if let Some(end) = solver.outcome(0) {
            (ball.position, ball.velocity, ball.spin) = (end.position, end.velocity, end.spin);
        }
        for impact in solver.impacts() {
            println!("{:.4} s: {:.4} N·s", f64::from(step) * dt + impact.time, impact.impulse);
        }
    }
    println!("at rest, {:.4} m up", ball.position.y);
    Ok(())
}
