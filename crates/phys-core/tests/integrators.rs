//! Each integrator against equations with known solutions.

use phys_core::{
    Integrator,
    glam::{DQuat, DVec3},
    integrate::State,
};

/// The power of the step that `error(steps)` follows.
fn measured_order(error: impl Fn(u32) -> f64) -> f64 {
    (error(200) / error(400)).log2()
}

#[test]
fn a_driven_damped_oscillator_converges_at_each_stated_order() {
    // x = sin t solves x'' = -x - x' + cos t.
    for &method in Integrator::ALL {
        let order = measured_order(|steps| {
            let dt = 2.0 / f64::from(steps);
            let mut state = State { position: 0.0, velocity: 1.0 };
            for step in 0..steps {
                method.step(&mut state, f64::from(step) * dt, dt, |time, state| {
                    time.cos() - state.position - state.velocity
                });
            }
            (state.position - 2.0_f64.sin()).hypot(state.velocity - 2.0_f64.cos())
        });
        assert!((order - f64::from(method.order())).abs() < 0.1, "{method}: {order}");
    }
}

#[test]
fn an_orientation_converges_at_each_stated_order() {
    // A torsion pendulum: the angle about z is sin t.
    for &method in Integrator::ALL {
        let order = measured_order(|steps| {
            let dt = 2.0 / f64::from(steps);
            let mut state = State { position: DQuat::IDENTITY, velocity: DVec3::Z };
            for _ in 0..steps {
                method.step(&mut state, 0.0, dt, |_, state| -state.position.to_scaled_axis());
            }
            let angle = state.position.to_scaled_axis().z;
            (angle - 2.0_f64.sin()).hypot(state.velocity.z - 2.0_f64.cos())
        });
        assert!((order - f64::from(method.order())).abs() < 0.1, "{method}: {order}");
    }
}

#[test]
fn first_order_systems_of_any_length_decay_exponentially() {
    let mut amounts = vec![1.0, 2.0, 3.0];
    for _ in 0..100 {
        Integrator::Rk4.step_first_order(&mut amounts, 0.0, 0.01, |_, amounts| {
            amounts.iter().map(|amount| -amount).collect()
        });
    }
    assert!((amounts[2] - 3.0 / std::f64::consts::E).abs() < 1e-9);
}

#[test]
fn only_the_symplectic_methods_keep_an_oscillators_energy() {
    let energy_after = |method: Integrator| {
        let mut state = State { position: 1.0_f64, velocity: 0.0 };
        for _ in 0..20_000 {
            method.step(&mut state, 0.0, 0.1, |_, state| -state.position);
        }
        state.position.powi(2) + state.velocity.powi(2)
    };
    assert!((energy_after(Integrator::Verlet) - 1.0).abs() < 0.003);
    assert!((energy_after(Integrator::SymplecticEuler) - 1.0).abs() < 0.06);
    // Each step multiplies the energy by 1 + h² under Euler, and by 1 + h⁴/4 under midpoint.
    assert!((energy_after(Integrator::Euler) / 1.01_f64.powi(20_000) - 1.0).abs() < 1e-9);
    assert!((energy_after(Integrator::Midpoint) / 1.000025_f64.powi(20_000) - 1.0).abs() < 1e-9);
}

#[test]
fn names_read_back_and_unknown_ones_list_the_choices() {
    for method in Integrator::ALL {
        assert_eq!(method.name().parse(), Ok(*method));
    }
    assert_eq!("heun".parse(), Ok(Integrator::Trapezoid));
    assert!("rk5".parse::<Integrator>().unwrap_err().to_string().contains("rk4"));
}
