//! Hair among balls that are driven or that give way, with no world.

use std::f64::consts::TAU;

use phys_springs::{
    Collider, Curl, Environment, Hair, HairStyle, Method,
    glam::{DQuat, DVec3},
    phys_collide::{Flight, Path, Plane, Primitive, Surface},
    phys_core::{Rotor, rotate},
};

const DT: f64 = 1.0 / 60.0;
const G: f64 = 9.81;
const METHODS: [Method; 2] = [Method::Relaxation, Method::Implicit];

/// It gives way if it has a mass.
#[derive(Clone, Copy, Debug, Default)]
struct Ball {
    radius: f64,
    mass: f64,
    position: DVec3,
    orientation: DQuat,
    velocity: DVec3,
    spin: DVec3,
}

impl Ball {
    fn head() -> Self {
        Self { radius: 0.1, ..Self::default() }
    }

    fn inertia(&self) -> f64 {
        0.4 * self.mass * self.radius * self.radius
    }
}

/// The first ball is the head.
struct Salon {
    hair: Hair,
    balls: Vec<Ball>,
    floor: Option<f64>,
    environment: Environment,
    /// The mean force on the floor in the last step.
    floor_force: DVec3,
}

impl Salon {
    fn new(style: HairStyle, balls: &[Ball], gravity: f64) -> Self {
        let mut environment = Environment::default();
        environment.gravity = DVec3::NEG_Y * gravity;
        let hair = Hair::new(style, balls[0].position, DQuat::IDENTITY, balls[0].radius).unwrap();
        Self { hair, balls: balls.to_vec(), floor: None, environment, floor_force: DVec3::ZERO }
    }

    fn step(&mut self) {
        let flight = |ball: &Ball| {
            let acceleration = if ball.mass > 0.0 { self.environment.gravity } else { DVec3::ZERO };
            let mut path = Path::default();
            (path.position, path.velocity, path.acceleration) =
                (ball.position, ball.velocity, acceleration);
            Flight::new(path, Rotor::steady(ball.orientation), ball.spin)
        };
        let solid = |ball: &Ball| {
            let solid = Collider::solid(Primitive::sphere(ball.radius).unwrap(), flight(ball));
            if ball.mass > 0.0 { solid.with_mass(ball.mass).unwrap() } else { solid }
        };
        let floor = self.floor.map(|height| {
            let floor = Surface::from_planes([Plane::new(DVec3::Y * height, DVec3::Y).unwrap()]);
            Collider::surface(floor, Flight::default())
        });
        let colliders: Vec<_> = self.balls.iter().map(solid).chain(floor).collect();
        let reactions = self.hair.step(0, &colliders, &self.environment, DT).unwrap();
        for (ball, reaction) in self.balls.iter_mut().zip(&reactions) {
            let end = flight(ball).at(DT);
            ball.position = end.path.position + reaction.shift;
            ball.orientation = rotate(end.rotor.orientation, reaction.turn, 1.0);
            if ball.mass > 0.0 {
                ball.velocity = end.path.velocity + reaction.impulse / ball.mass;
                ball.spin += reaction.angular_impulse / ball.inertia();
            }
        }
        self.floor_force = reactions[reactions.len() - 1].impulse / DT;
    }

    fn run(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.step());
    }

    fn strands(&self) -> Vec<Vec<DVec3>> {
        let points: Vec<_> = self.hair.positions().collect();
        points.chunks(self.hair.style().segments + 1).map(<[_]>::to_vec).collect()
    }

    /// The greatest of any segment.
    fn stretch(&self) -> f64 {
        let longest = |strand: &Vec<DVec3>| {
            strand.windows(2).map(|ends| ends[0].distance(ends[1])).fold(0.0, f64::max)
        };
        assert!(self.hair.positions().all(DVec3::is_finite));
        self.strands().iter().map(longest).fold(0.0, f64::max) / self.hair.style().segment_length
            - 1.0
    }

    /// Kinetic and elastic.
    fn energy(&self) -> f64 {
        let kinetic = |ball: &Ball| {
            ball.mass * ball.velocity.length_squared() + ball.inertia() * ball.spin.length_squared()
        };
        let totals = self.hair.totals();
        0.5 * self.balls.iter().map(kinetic).sum::<f64>()
            + totals.kinetic_energy
            + totals.elastic_energy
    }

    /// Linear, and angular about the origin.
    fn momenta(&self) -> [DVec3; 2] {
        let totals = self.hair.totals();
        self.balls.iter().fold([totals.momentum, totals.angular_momentum], |sums, ball| {
            let momentum = ball.velocity * ball.mass;
            [
                sums[0] + momentum,
                sums[1] + ball.position.cross(momentum) + ball.spin * ball.inertia(),
            ]
        })
    }
}

/// Limp, stiff and curled hair of 0.1 kg, with no drag.
fn kinds() -> [HairStyle; 3] {
    let mut limp = HairStyle::new(21, 12, 0.02, 0.1);
    limp.drag = 0.0;
    let mut stiff = limp;
    stiff.bending = 1e-3;
    let mut curled = stiff;
    curled.curl = Some(Curl::new(0.02, 0.05));
    [limp, stiff, curled]
}

/// One strand that grows along x, with a drag that soon stills it.
fn bristle(segments: usize, length: f64, mass: f64, method: Method) -> HairStyle {
    let mut style = HairStyle::new(1, segments, length / segments as f64, mass);
    (style.crown, style.scalp, style.drag, style.method) = (DVec3::X, 0.0, 12.0, method);
    style
}

#[track_caller]
fn near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value}, not {expected} ± {tolerance}");
}

#[test]
fn no_jerk_stretches_hair_or_drives_it_into_the_head() {
    let none = DVec3::ZERO;
    let jerks = [
        (DVec3::Y * 9.0, none),
        (DVec3::NEG_Y * 9.0, none),
        (DVec3::X * 20.0, none),
        (none, DVec3::new(20.0, 60.0, 0.0)),
    ];
    for method in METHODS {
        for (segments, (velocity, spin)) in [5, 40].into_iter().flat_map(|n| jerks.map(|j| (n, j)))
        {
            let mut style = HairStyle::new(16, segments, 0.3 / segments as f64, 0.1);
            style.method = method;
            let mut salon = Salon::new(style, &[Ball::head()], G);
            for step in 0..30 {
                let moves = (10..12).contains(&step);
                let head = &mut salon.balls[0];
                (head.velocity, head.spin) = if moves { (velocity, spin) } else { (none, none) };
                salon.step();
                let case = format!("{method:?} {segments} {velocity} {spin} step {step}");
                assert!(salon.stretch() < 0.0051, "{case}: {}", salon.stretch());
                let heights = salon.hair.positions().map(|at| at.distance(salon.balls[0].position));
                let lowest = heights.fold(1.0, f64::min);
                assert!(lowest > 0.098, "{case}: {lowest}");
            }
        }
    }
}

#[test]
fn hair_is_stable_in_a_single_substep() {
    for mut style in kinds() {
        style.drag = 2.0;
        let mut salon = Salon::new(style, &[Ball::head()], G);
        salon.environment.substeps = Some(1);
        salon.balls[0].velocity = DVec3::X * 3.0;
        salon.run(5);
        salon.balls[0].velocity = DVec3::ZERO;
        salon.run(300);
        assert!(salon.stretch() < 0.0051, "{}", salon.stretch());
        let speed = (2.0 * salon.hair.totals().kinetic_energy / style.mass).sqrt();
        assert!(speed < 0.03, "{style:?}: {speed}");
    }
}

#[test]
fn a_helix_is_its_own_rest_shape_and_comes_back_to_it() {
    for (method, segments) in METHODS.into_iter().flat_map(|m| [9, 16, 40].map(|n| (m, n))) {
        let mut style = bristle(segments, 0.19, 1e-4, method);
        (style.bending, style.curl) = (2e-6, Some(Curl::new(0.01, 0.02)));
        let mut salon = Salon::new(style, &[Ball::head()], 0.0);
        let rest = salon.strands().remove(0);
        assert!(salon.hair.totals().elastic_energy < 1e-14);
        (salon.balls[0].velocity, salon.balls[0].spin) = (DVec3::Y, DVec3::X * 15.0);
        salon.run(3);
        assert!(salon.hair.totals().elastic_energy > 1e-7);
        (salon.balls[0].velocity, salon.balls[0].spin) = (DVec3::ZERO, DVec3::ZERO);
        salon.run(120);
        let Ball { position, orientation, .. } = salon.balls[0];
        for (rest, now) in rest.iter().zip(&salon.strands()[0]) {
            near(now.distance(position + orientation * *rest), 0.0, 1e-4);
        }
    }
}

#[test]
fn a_hanging_curl_is_a_coil_spring() {
    let (radius, pitch, turns, mass, bending) = (0.01, 0.01, 4.0, 2e-4, 1e-5);
    let length = turns * f64::hypot(TAU * radius, pitch);
    for method in METHODS {
        let mut style = bristle(48, length, mass, method);
        (style.crown, style.drag) = (DVec3::NEG_Y, 40.0);
        (style.bending, style.curl) = (bending, Some(Curl::new(radius, pitch)));
        let mut salon = Salon::new(style, &[Ball::head()], G);
        let before = salon.hair.totals().moment.y;
        salon.run(60);
        // The wire bears the moment of the weight below it, at about the coil's radius.
        let energy = (mass * G * radius).powi(2) * length / (6.0 * bending);
        let totals = salon.hair.totals();
        near(totals.elastic_energy / energy, 1.0, 0.1);
        // A linear spring stores half of the work that its load has done.
        near(G * (before - totals.moment.y) / totals.elastic_energy, 2.0, 0.1);
    }
}

#[test]
fn a_bristle_of_any_stiffness_sags_as_a_beam_in_one_implicit_substep() {
    for (bending, segments) in [(1e-3, 20), (1.0, 100), (1e3, 10)] {
        let mut style = bristle(segments, 0.2, 1e-3, Method::Implicit);
        style.bending = bending;
        let mut salon = Salon::new(style, &[Ball::head()], G);
        assert_eq!(salon.hair.substeps(&salon.environment, DT), Ok(1));
        let level = salon.strands()[0][segments].y;
        salon.run(60);
        // Each segment's mass is at its far end, which adds 4 / 3n to a beam's sag.
        let sag =
            1e-3 * G * 0.2_f64.powi(3) / (8.0 * bending) * (1.0 + 4.0 / (3 * segments) as f64);
        let slack = 1e-8 / sag;
        near((level - salon.strands()[0][segments].y) / sag, 1.0, 0.01 + slack);
    }
}

#[test]
fn hair_that_is_dragged_over_a_floor_pulls_it_by_coulombs_law() {
    for method in METHODS {
        let mut style = HairStyle::new(8, 30, 0.02, 0.01);
        (style.method, style.drag, style.friction) = (method, 0.0, 0.18);
        let mut salon = Salon::new(style, &[Ball::head()], G);
        salon.floor = Some(-0.12);
        salon.balls[0].velocity = DVec3::Z * 0.5;
        salon.run(240);
        let force = salon.floor_force;
        assert!((0.4..0.9).contains(&(-force.y / (0.01 * G))), "{method:?} {force}");
        near(force.z / -force.y, 0.3, 0.01);
        assert!(salon.hair.positions().all(|point| point.y > -0.12));
    }
}

#[test]
fn a_head_of_any_mass_and_its_hair_keep_their_momentum_and_gain_no_energy() {
    let ratios = [1e-3, 1e-2, 0.1, 1.0, 30.0, 1e3];
    for (style, ratio) in kinds().into_iter().flat_map(|style| ratios.map(|ratio| (style, ratio))) {
        for hair_moves in [false, true] {
            let (velocity, mass) = (DVec3::new(1.0, 0.5, 0.0), ratio * style.mass);
            let mut salon = Salon::new(style, &[Ball { mass, ..Ball::head() }], 0.0);
            if hair_moves {
                salon.hair.set_velocity(velocity).unwrap();
            } else {
                (salon.balls[0].velocity, salon.balls[0].spin) = (velocity, DVec3::Y * 8.0);
            }
            let (start, mut least) = (salon.momenta(), salon.energy());
            for step in 0..40 {
                salon.step();
                let case =
                    format!("{} {:?} {ratio} {hair_moves} {step}", style.bending, style.curl);
                let ([linear, angular], energy) = (salon.momenta(), salon.energy());
                let scale = start[0].length();
                assert!(linear.distance(start[0]) < 1e-4 * scale, "{case}: {linear} {start:?}");
                assert!(angular.distance(start[1]) < 2e-4 * scale, "{case}: {angular} {start:?}");
                assert!(energy < least * 1.001, "{case}: {energy} from {least}");
                assert!(salon.stretch() < 0.02, "{case}: {}", salon.stretch());
                least = least.min(energy);
            }
        }
    }
}

#[test]
fn a_light_head_falls_with_its_hair_as_one_stone() {
    for style in kinds() {
        let mut salon = Salon::new(style, &[Ball { mass: 1e-4, ..Ball::head() }], G);
        salon.run(60);
        near(salon.momenta()[0].y / (0.1001 * G), -1.0, 1e-4);
        near(salon.balls[0].velocity.y, -G, 0.03);
        near(salon.balls[0].spin.length(), 0.0, 0.05);
    }
}

#[test]
fn a_ball_of_any_mass_that_is_thrown_into_hair_gains_no_energy() {
    for ratio in [1e-3, 0.03, 1.0, 1e3] {
        let mut style = kinds()[0];
        style.strands = 200;
        let ball = Ball {
            radius: 0.04,
            mass: ratio * style.mass,
            position: DVec3::new(0.0, -0.15, -0.2),
            velocity: DVec3::Z * 2.0,
            spin: DVec3::X * 20.0,
            ..Ball::default()
        };
        let mut salon = Salon::new(style, &[Ball { mass: 1.0, ..Ball::head() }, ball], 0.0);
        let ([start, _], mut least) = (salon.momenta(), salon.energy());
        for step in 0..30 {
            salon.step();
            assert!(salon.momenta()[0].distance(start) < 1e-4 * start.length());
            assert!(salon.energy() < least * 1.001, "{ratio} {step}: {} {least}", salon.energy());
            least = least.min(salon.energy());
        }
        assert!(salon.balls[1].velocity.z < 2.0 - 1e-5, "{ratio}: it missed");
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for (method, mass) in [(Method::Implicit, 0.0), (Method::Relaxation, 0.01)] {
        let [one, three] = [1, 3].map(|threads| {
            let mut style = kinds()[2];
            (style.strands, style.bending, style.method) = (150, 1e-5, method);
            let mut salon = Salon::new(style, &[Ball { mass, spin: DVec3::X, ..Ball::head() }], G);
            salon.floor = Some(-0.11);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| salon.run(10));
            (salon.strands(), salon.floor_force, salon.balls[0].spin)
        });
        assert_eq!(one, three);
    }
}

#[test]
fn hair_has_no_explicit_solver() {
    let error = bristle(4, 0.1, 1.0, Method::Explicit).check().unwrap_err().to_string();
    assert!(error.contains("solver") && error.contains("explicit"), "{error}");
}
