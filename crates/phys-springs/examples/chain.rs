//! Hangs five masses from a hook on damped springs, and prints where they settle.

use phys_core::{Integrator, integrate::State};
use phys_springs::{Bodies, End, Link, Network, NetworkError, SpringLaw, glam::DVec3};

const MASSES: usize = 5;

fn main() -> Result<(), NetworkError> {
    let law = SpringLaw::new(100.0, 1.0)?.with_damping(10.0)?;
    let above = |mass: usize| mass.checked_sub(1).map_or(End::world(DVec3::ZERO), End::centre);
    let network = Network::new(
        MASSES,
        (0..MASSES).map(|mass| Link::new(End::centre(mass), above(mass), law)),
    )?;

    let position = (1..=MASSES).map(|mass| DVec3::NEG_Y * mass as f64).collect();
    let mut chain: State<Vec<DVec3>> = State { position, velocity: vec![DVec3::ZERO; MASSES] };
    let mut summed = Ok(());
    for _ in 0..4000 {
        Integrator::Rk4.step(&mut chain, 0.0, 0.01, |_, chain| {
            // Each mass is one kilogram, so forces are accelerations.
            let mut forces = vec![DVec3::Y * -9.81; MASSES];
            summed = network.accumulate(
                &Bodies::new(&chain.position, &chain.velocity),
                &mut forces,
                &mut [],
            );
            forces
        });
    }
    chain.position.iter().for_each(|position| println!("{:.4}", position.y));
    summed
}
