//! Times of impact of shapes that lie off the centres of their flights.

use std::f64::consts::FRAC_PI_2;

use phys_collide::{
    Encounter, Flight, Manifold, Path, Piece, Placed, Plane, Primitive,
    glam::{DQuat, DVec3},
};
use phys_core::Rotor;

use crate::Random;

const SAMPLES: u32 = 1000;

/// A shape that tumbles about a point outside it.
struct Tumbler {
    shape: Primitive,
    offset: DVec3,
    rotation: DQuat,
    flight: Flight,
}

impl Tumbler {
    fn new(random: &mut Random, kind: usize, position: DVec3) -> Self {
        let size = random.point(0.6).abs() + 0.05;
        let shape = match kind % 3 {
            0 => Primitive::sphere(size.x),
            1 => Primitive::cuboid(size * 2.0),
            _ => Primitive::capsule(0.5 * size.x, 2.0 * size.y),
        };
        let velocity = random.point(0.5) - position;
        let path = Path { position, velocity, acceleration: random.point(1.0) };
        let orientation = DQuat::from_scaled_axis(random.point(3.0));
        let rotor = Rotor { orientation, inverse_moments: random.point(0.4) + 1.0 };
        Self {
            shape: shape.unwrap(),
            offset: random.point(1.0),
            rotation: DQuat::from_scaled_axis(random.point(3.0)),
            flight: Flight::new(path, rotor, random.point(6.0)),
        }
    }

    fn at(&self, time: f64) -> Placed {
        let Flight { path, rotor, .. } = self.flight.at(time);
        let position = path.position + rotor.orientation * self.offset;
        self.shape.at(position, rotor.orientation * self.rotation)
    }
}

/// The least gap, if it is small.
fn gap(piece: Piece, body: &Placed, manifold: &mut Manifold) -> f64 {
    manifold.find(&[piece], body, 0.1);
    manifold.contacts().iter().map(|contact| contact.gap).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_ball_on_an_arm_strikes_the_floor_at_the_angle_of_the_formula() {
    let floor = Piece::Plane(Plane::new(DVec3::NEG_Y, DVec3::Y).unwrap());
    let ball = Primitive::sphere(0.01).unwrap();
    let arm = Flight::new(Path::default(), Rotor::default(), DVec3::Z * 50.0);
    let mut encounter = Encounter::default();
    encounter.add(Flight::default(), [floor]);
    encounter.set_shape_pose(DVec3::Y * 2.0, DQuat::IDENTITY);
    let time = encounter.time_of_impact(&ball, &arm, 1.0).unwrap();
    let angle = FRAC_PI_2 + (0.99_f64 / 2.0).asin();
    assert!((time * 50.0 - angle).abs() < 1e-6, "{time}");

    encounter.clear();
    encounter.add(Flight::default(), [floor]);
    assert_eq!(encounter.time_of_impact(&ball, &arm, 1.0), None);
}

#[test]
fn tumbling_shapes_meet_when_a_fine_search_first_finds_them_touching() {
    let (mut random, mut manifold) = (Random::new(31), Manifold::default());
    let mut encounter = Encounter::default();
    let mut hits = 0;
    for round in 0..900 {
        let start = random.point(1.0).normalize() * 2.5;
        let body = Tumbler::new(&mut random, round, start);
        let other = Tumbler::new(&mut random, round / 3, DVec3::ZERO);
        let mut gap_at =
            |time| gap(Piece::Primitive(other.at(time)), &body.at(time), &mut manifold);
        if gap_at(0.0) <= 0.0 {
            continue;
        }
        encounter.clear();
        encounter.add_solid(other.flight, &other.shape.into(), other.offset, other.rotation);
        encounter.set_shape_pose(body.offset, body.rotation);
        let time = encounter.time_of_impact(&body.shape, &body.flight, 1.0);
        if let Some(time) = time {
            assert!(gap_at(time).abs() < 1e-4, "round {round}: {}", gap_at(time));
            hits += 1;
        }
        for sample in 0..SAMPLES {
            let earlier = gap_at(time.unwrap_or(1.0) * f64::from(sample) / f64::from(SAMPLES));
            assert!(earlier > -1e-3, "round {round}: {earlier}");
        }
    }
    assert!(hits > 200, "{hits}");
}

#[test]
fn the_identity_pose_changes_no_bit() {
    let mut random = Random::new(32);
    let mut hits = 0;
    for round in 0..90 {
        let body = Tumbler::new(&mut random, round, DVec3::X * 1.5);
        let other = Tumbler::new(&mut random, round / 3, DVec3::ZERO);
        let (mut plain, mut posed) = (Encounter::default(), Encounter::default());
        plain.add_primitive(other.flight, &other.shape);
        posed.add_solid(other.flight, &other.shape.into(), DVec3::ZERO, DQuat::IDENTITY);
        posed.set_shape_pose(DVec3::ZERO, DQuat::IDENTITY);
        let time = plain.time_of_impact(&body.shape, &body.flight, 1.0);
        assert_eq!(time, posed.time_of_impact(&body.shape, &body.flight, 1.0));
        hits += usize::from(time.is_some());
    }
    assert!(hits > 20, "{hits}");
}
