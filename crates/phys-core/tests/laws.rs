//! Mass, rotation and collision laws against their formulas.

use phys_core::{
    MassProperties,
    glam::{DQuat, DVec3},
    laws, rotate,
};

#[test]
fn a_sphere_has_two_fifths_m_r_squared_about_every_axis() {
    let ball = MassProperties::sphere(0.5, 1000.0).unwrap();
    assert!((ball.mass() - 523.598_775_598_298_9).abs() < 1e-10);
    let light = ball.with_mass(10.0).unwrap();
    let spin = DVec3::new(1.0, -2.0, 3.0);
    assert!((light.world_inertia(DQuat::from_rotation_x(1.0)) * spin).abs_diff_eq(spin, 1e-14));
}

#[test]
fn impossible_spheres_name_the_value_at_fault() {
    assert_eq!(MassProperties::sphere(-1.0, 1.0).unwrap_err().name(), "radius");
    assert_eq!(MassProperties::sphere(1.0, f64::NAN).unwrap_err().name(), "density");
}

#[test]
fn a_steady_spin_of_any_speed_is_exact() {
    let start = DQuat::from_rotation_x(0.3);
    let axis = DVec3::new(1.0, 2.0, -2.0) / 3.0;
    for angle in [1e-9, 0.01, 0.249, 0.251, 3.0, 100.0] {
        let expected = DQuat::from_axis_angle(axis, angle) * start;
        assert!(rotate(start, axis * angle * 2.0, 0.5).abs_diff_eq(expected, 1e-13), "{angle}");
    }
}

#[test]
fn restitution_sets_the_parting_speed() {
    let (closing, inverse_masses) = (3.0, 1.0 + 0.25);
    let impulse = laws::normal_impulse(closing, inverse_masses, 0.6);
    assert!((impulse * inverse_masses - closing - 0.6 * closing).abs() < 1e-14);
    assert_eq!(laws::normal_impulse(-1.0, 1.0, 0.6), 0.0);
}

#[test]
fn friction_sticks_inside_the_cone_and_slides_on_its_edge() {
    assert_eq!(laws::friction_impulse(DVec3::X, 2.0, 0.5, 4.0), DVec3::X * -0.5);
    assert_eq!(laws::friction_impulse(DVec3::X * 16.0, 2.0, 0.5, 4.0), DVec3::X * -2.0);
}

#[test]
fn separation_keeps_the_centre_of_mass_even_from_one_point() {
    for offset in [DVec3::new(0.3, 0.4, 0.0), DVec3::ZERO] {
        let [first, second] = laws::separation(offset, 1.0, [1.0, 0.25]);
        assert!(((offset + second - first).length() - 1.0).abs() < 1e-14);
        assert!((first + second * 4.0).length() < 1e-14);
    }
}
