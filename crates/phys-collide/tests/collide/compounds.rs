//! The mass of parts that overlap, against formulas, and the outlines of shapes.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use phys_collide::{
    Compound, Hull, Part, Primitive, SolidShape,
    glam::{DMat3, DQuat, DVec3},
    phys_core::MassProperties,
};

use crate::{
    Random,
    closed_meshes::{is_closed, volume},
};

fn sphere(radius: f64, position: DVec3) -> Part {
    Part::new(Primitive::sphere(radius).unwrap()).at(position, DQuat::IDENTITY)
}

fn cuboid(size: DVec3, position: DVec3) -> Part {
    Part::new(Primitive::cuboid(size).unwrap()).at(position, DQuat::IDENTITY)
}

fn mass(parts: impl IntoIterator<Item = Part>) -> MassProperties {
    Compound::new(parts).unwrap().mass_properties(1.0).unwrap()
}

fn turned(part: Part, turn: DQuat) -> Part {
    let (position, orientation) = (turn * part.position, turn * part.orientation);
    part.at(position, orientation)
}

/// The mass, and each principal moment, to a share `error`.
#[track_caller]
fn assert_near(found: MassProperties, expected: MassProperties, error: f64) {
    assert!((found.mass() / expected.mass() - 1.0).abs() <= error, "{found:?}, not {expected:?}");
    let (moments, axes) = expected.principal_axes();
    let tensor = found.world_inertia(axes.conjugate());
    let ratios = DVec3::new(tensor.x_axis.x, tensor.y_axis.y, tensor.z_axis.z) / moments;
    assert!(ratios.abs_diff_eq(DVec3::ONE, 2.0 * error), "{ratios}");
    let gyration = (moments.max_element() / expected.mass()).sqrt();
    assert!(found.centre().distance(expected.centre()) <= 2.0 * error * gyration);
}

fn any_shape(random: &mut Random, kind: usize) -> SolidShape {
    let size = random.point(0.4) + 0.6;
    match kind % 5 {
        0 => Primitive::sphere(size.x).unwrap().into(),
        1 => Primitive::cuboid(size * 2.0).unwrap().into(),
        2 => Primitive::capsule(0.5 * size.x, size.y).unwrap().into(),
        3 => Primitive::cylinder(size.x, size.y).unwrap().into(),
        _ => Hull::new(&[(); 20].map(|()| random.point(1.0))).unwrap().into(),
    }
}

#[test]
fn two_balls_have_the_mass_of_their_union() {
    let found = mass([-0.5, 0.5].map(|x| sphere(1.0, DVec3::X * x)));
    let inertia = DMat3::from_diagonal(DVec3::new(3.00415, 5.21308, 5.21308));
    assert_near(found, MassProperties::new(2.25 * PI, DVec3::ZERO, inertia).unwrap(), 5e-4);
    assert!(found.centre().length() < 1e-15);
    assert!((found.inertia().y_axis.y - found.inertia().z_axis.z).abs() < 1e-14);
}

#[test]
fn crossed_cylinders_lose_a_steinmetz_solid() {
    let rod = Part::new(Primitive::cylinder(1.0, 3.0).unwrap());
    let found = mass([rod.clone(), turned(rod, DQuat::from_rotation_x(FRAC_PI_2))]);
    assert!((found.mass() / (6.0 * PI - 16.0 / 3.0) - 1.0).abs() < 5e-4);
}

#[test]
fn parts_that_touch_are_exact() {
    let turn = DQuat::from_scaled_axis(DVec3::new(1.0, 2.0, 0.5));
    let place = |n: u32| {
        DVec3::from_array([n % 4, n / 4 % 3, n / 12].map(f64::from)) - DVec3::new(1.5, 1.0, 0.5)
    };
    let found = mass((0..24).map(|n| turned(cuboid(DVec3::ONE, place(n)), turn)));
    assert_near(found, mass([turned(cuboid(DVec3::new(4.0, 3.0, 2.0), DVec3::ZERO), turn)]), 1e-12);
}

#[test]
fn the_first_part_counts_with_its_density() {
    let mut core = sphere(0.5, DVec3::X * 0.3);
    core.relative_density = 9.0;
    let (shell, unit) = (sphere(1.0, DVec3::ZERO), 4.0 / 3.0 * PI);
    let cored = mass([core.clone(), shell.clone()]);
    assert!((cored.mass() / (2.0 * unit) - 1.0).abs() < 5e-4);
    assert!(cored.centre().distance(DVec3::X * 0.15) < 5e-4);
    assert_near(mass([shell.clone(), core]), mass([shell]), 1e-14);
}

#[test]
fn thin_parts_that_overlap_lengthwise_make_one_long_one() {
    let mut random = Random::new(1);
    for width in [1.0, 1e-2, 1e-4] {
        let turn = DQuat::from_scaled_axis(random.point(3.0));
        let corners = |length: f64| {
            let bar =
                SolidShape::from(Primitive::cuboid(DVec3::new(width, length, width)).unwrap());
            bar.outline(4).vertices.iter().map(|&corner| turn * corner).collect::<Vec<_>>()
        };
        let kinds: [&dyn Fn(f64) -> Part; 4] = [
            &|length| turned(Part::new(Primitive::capsule(width, length).unwrap()), turn),
            &|length| turned(Part::new(Primitive::cylinder(width, length).unwrap()), turn),
            &|length| turned(cuboid(DVec3::new(1.0, length, width), DVec3::ZERO), turn),
            &|length| Part::new(Hull::new(&corners(length)).unwrap()),
        ];
        for kind in kinds {
            let at = |height: f64| kind(2.0).at(turn * DVec3::Y * height, kind(2.0).orientation);
            assert_near(mass([at(-0.6), at(0.6), at(0.1)]), mass([kind(3.2)]), 1e-3);
        }
    }
}

/// A box that holds the rest is last, so what they hide of it must make up for them exactly.
#[test]
fn any_parts_within_a_box_weigh_as_the_box() {
    let mut random = Random::new(2);
    let around = cuboid(DVec3::splat(4.5), DVec3::ZERO);
    for count in (1..30).chain([300]) {
        let part = |kind: usize| {
            let part = Part::new(any_shape(&mut random, kind + count));
            part.at(random.point(0.5), DQuat::from_scaled_axis(random.point(3.0)))
        };
        let parts = (0..count).map(part).chain([around.clone()]);
        assert_near(mass(parts), mass([around.clone()]), 1e-3);
    }
}

#[test]
fn thousands_of_balls_in_a_row_lose_their_lenses() {
    let (count, gap) = (2000, 0.7);
    let found = mass((0..count).map(|n| sphere(1.0, DVec3::X * gap * f64::from(n))));
    let lens = PI * (4.0 + gap) * (2.0 - gap) * (2.0 - gap) / 12.0;
    let expected = f64::from(count) * 4.0 / 3.0 * PI - f64::from(count - 1) * lens;
    assert!((found.mass() / expected - 1.0).abs() < 5e-4);
}

#[test]
fn a_symmetric_body_is_balanced() {
    let mut random = Random::new(3);
    for spokes in 2..20 {
        let spoke = Part::new(any_shape(&mut random, spokes as usize));
        let spoke = spoke.at(DVec3::new(0.4, 0.3, 0.0), DQuat::from_scaled_axis(random.point(3.0)));
        let tilt = DQuat::from_scaled_axis(random.point(3.0));
        let turn = |n| tilt * DQuat::from_rotation_y(TAU * f64::from(n) / f64::from(spokes));
        let hub = turned(sphere(0.6, DVec3::NEG_Y * 0.2), tilt);
        let wheel = mass((0..spokes).map(|n| turned(spoke.clone(), turn(n))).chain([hub]));
        let axis = tilt * DVec3::Y;
        assert!(wheel.centre().cross(axis).length() < 1e-12, "{spokes}");
        assert!((wheel.inertia() * axis).normalize().cross(axis).length() < 1e-12, "{spokes}");
    }
}

#[test]
fn bad_parts_are_refused() {
    let ball = sphere(1.0, DVec3::ZERO);
    let nested = Part::new(Compound::new([ball.clone()]).unwrap());
    let skewed = ball.clone().at(DVec3::ZERO, DQuat::IDENTITY * 2.0);
    let too_many = vec![ball; Compound::MAX_PARTS + 1];
    for parts in [vec![], vec![nested], vec![skewed], vec![sphere(1.0, DVec3::NAN)], too_many] {
        assert!(Compound::new(parts).is_err());
    }
}

#[test]
fn outlines_are_closed_and_face_outwards() {
    let mut random = Random::new(4);
    let mut shapes: Vec<_> = (0..10).map(|kind| any_shape(&mut random, kind)).collect();
    let apart = |(shape, n): (&SolidShape, u32)| {
        Part::new(shape.clone()).at(DVec3::X * 5.0 * f64::from(n), DQuat::from_rotation_z(1.0))
    };
    shapes.push(Compound::new(shapes.iter().zip(0..).map(apart)).unwrap().into());
    for shape in shapes {
        for sides in [0, 3, 10, 64] {
            assert!(is_closed(&shape.outline(sides)) && volume(&shape.outline(sides)) > 0.0);
        }
        let share = volume(&shape.outline(64)) / shape.mass_properties(1.0).unwrap().mass();
        assert!((0.99..1.0 + 1e-12).contains(&share), "{shape:?} {share}");
    }
}
