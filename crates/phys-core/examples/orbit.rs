//! Runs each integrator round a circular orbit, and prints how far it ends from the start.

use std::f64::consts::TAU;

use phys_core::{Integrator, glam::DVec2, integrate::State};

fn main() {
    let steps = 200;
    let dt = TAU / f64::from(steps);
    for method in Integrator::ALL {
        let mut planet = State { position: DVec2::X, velocity: DVec2::Y };
        for step in 0..steps {
            method.step(&mut planet, f64::from(step) * dt, dt, |_, planet| {
                -planet.position / planet.position.length().powi(3)
            });
        }
        println!("{method:<17} misses by {:.1e}", planet.position.distance(DVec2::X));
    }
}
