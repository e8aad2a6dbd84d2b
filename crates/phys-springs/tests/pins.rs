//! Pins that are led from place to place.

use phys_springs::{Cloth, Environment, SoftSolver, glam::DVec3};

#[test]
fn a_led_pin_arrives_in_one_step_and_stays_while_a_free_point_is_refused() {
    let mut sheet = [Cloth::new(0.2).grid(DVec3::ZERO, DVec3::X, DVec3::NEG_Y, [5, 5]).unwrap()];
    let (mut solver, target) = (SoftSolver::default(), DVec3::new(0.0, 0.02, 0.01));
    assert!(sheet[0].lead_pin(0, target).is_err());
    sheet[0].set_pinned(0, true).unwrap();
    assert!(sheet[0].is_pinned(0) && !sheet[0].is_pinned(1) && !sheet[0].is_pinned(25));
    assert!(sheet[0].lead_pin(25, target).is_err() && sheet[0].lead_pin(0, DVec3::NAN).is_err());

    sheet[0].lead_pin(0, target).unwrap();
    for _ in 0..3 {
        solver.step(&mut sheet, &[], &Environment::default(), 1.0 / 60.0).unwrap();
        assert!(sheet[0].positions().next().unwrap().distance(target) < 1e-12);
    }
}
