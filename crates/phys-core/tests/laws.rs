//! Mass, rotation and collision laws against their formulas.

use phys_core::{
    AngularTime, MassProperties,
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

#[test]
fn boxes_and_capsules_have_the_inertia_of_their_volume() {
    let size = DVec3::new(1.0, 3.0, 1.0);
    let in_capsule = |point: DVec3| (point - DVec3::Y * point.y.clamp(-1.0, 1.0)).length() < 0.5;
    let shapes: [(_, &dyn Fn(DVec3) -> bool); 2] = [
        (MassProperties::cuboid(size, 2.0).unwrap(), &|_| true),
        (MassProperties::capsule(0.5, 2.0, 2.0).unwrap(), &in_capsule),
    ];
    for (properties, holds) in shapes {
        let cell = |index: u32| [1, 100, 10_000].map(|stride| f64::from(index / stride % 100));
        let points = (0..1_000_000).map(|index| (DVec3::from(cell(index)) - 49.5) * size / 100.0);
        let (mut mass, mut moments) = (0.0, DVec3::ZERO);
        for point in points.filter(|&point| holds(point)) {
            mass += 6e-6;
            moments += 6e-6 * (point.length_squared() - point * point);
        }
        assert!((mass / properties.mass() - 1.0).abs() < 3e-3);
        assert!((moments / properties.inertia().diagonal()).abs_diff_eq(DVec3::ONE, 5e-3));
    }
}

#[test]
fn the_angular_time_coefficient_matches_a_worked_example() {
    let (moments, lever) = (DVec3::new(5.0, 17.0, 20.0), DVec3::new(2.0, -1.0, 0.5));
    assert!((AngularTime::full(moments, lever, DVec3::Y) - 0.274_398).abs() < 1e-6);
    assert!((AngularTime::inverse_square(lever) - 0.190_476).abs() < 1e-6);
    // It leaves alone a central blow, and any within a metre of the centre.
    assert_eq!(AngularTime::Full.coefficient(moments, lever, lever), 1.0);
    assert_eq!(AngularTime::InverseSquare.coefficient(moments, 0.4 * lever, DVec3::Y), 1.0);
}
