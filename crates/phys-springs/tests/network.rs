//! Forces against the slope of the energy, and against conservation laws.

use phys_springs::{
    Bodies, End, Link, Network, NetworkError, SpringLaw,
    glam::{DQuat, DVec3},
};

const COUNT: usize = 3000;

/// Evenly scattered in a cube, by an irrational stride on each axis.
fn scattered(index: usize) -> DVec3 {
    (DVec3::new(2.0, 3.0, 5.0).map(f64::sqrt) * index as f64).fract() * 2.0 - 1.0
}

#[derive(Clone)]
struct Tangle {
    positions: Vec<DVec3>,
    velocities: Vec<DVec3>,
    orientations: Vec<DQuat>,
    spins: Vec<DVec3>,
}

impl Tangle {
    fn new() -> Self {
        let column =
            |offset: usize| (0..COUNT).map(move |index| scattered(index * index % 9973 + offset));
        Self {
            positions: column(1).collect(),
            velocities: column(20).collect(),
            orientations: column(300).map(DQuat::from_scaled_axis).collect(),
            spins: column(4000).collect(),
        }
    }

    fn bodies(&self) -> Bodies<'_> {
        Bodies::new(&self.positions, &self.velocities)
            .with_rotation(&self.orientations, &self.spins)
    }

    fn wrenches(&self, network: &Network) -> (Vec<DVec3>, Vec<DVec3>) {
        let (mut forces, mut torques) = (vec![DVec3::ZERO; COUNT], vec![DVec3::ZERO; COUNT]);
        network.accumulate(&self.bodies(), &mut forces, &mut torques).unwrap();
        (forces, torques)
    }
}

/// Four springs from each body to far-off others, half of them anchored off the centre.
fn tangled_network(damping: f64) -> Network {
    let links = (0..4 * COUNT).map(|link| {
        let (a, b) = (link % COUNT, (link + 1 + link * 7919 % (COUNT - 1)) % COUNT);
        let anchor = |seed| if link % 2 == 0 { scattered(seed) } else { DVec3::ZERO };
        let law = SpringLaw::new(1.0 + (link % 5) as f64, (link % 3) as f64).unwrap();
        Link::new(
            End::anchored(a, anchor(link)),
            End::anchored(b, anchor(link + 9)),
            law.with_damping(damping).unwrap(),
        )
    });
    Network::new(COUNT, links).unwrap()
}

#[test]
fn force_and_torque_are_the_slope_of_the_energy() {
    let (tangle, network) = (Tangle::new(), tangled_network(0.0));
    let (forces, torques) = tangle.wrenches(&network);
    for body in (0..COUNT).step_by(251) {
        let (shift, turn) = (scattered(body + 3), scattered(body + 5));
        let energy_at = |amount: f64| {
            let mut moved = tangle.clone();
            moved.positions[body] += shift * amount;
            moved.orientations[body] =
                DQuat::from_scaled_axis(turn * amount) * moved.orientations[body];
            network.energy(&moved.bodies()).unwrap()
        };
        let slope = (energy_at(1e-5) - energy_at(-1e-5)) / 2e-5;
        assert!((slope + forces[body].dot(shift) + torques[body].dot(turn)).abs() < 1e-5);
    }
}

#[test]
fn damping_takes_energy_but_no_momentum_of_either_kind() {
    let tangle = Tangle::new();
    let (elastic, damped) =
        (tangle.wrenches(&tangled_network(0.0)), tangle.wrenches(&tangled_network(2.0)));
    let moment: DVec3 =
        (0..COUNT).map(|body| tangle.positions[body].cross(damped.0[body]) + damped.1[body]).sum();
    assert!(damped.0.iter().sum::<DVec3>().length() < 1e-9 && moment.length() < 1e-9);
    let power = |(forces, torques): &(Vec<DVec3>, Vec<DVec3>)| -> f64 {
        (0..COUNT)
            .map(|body| {
                forces[body].dot(tangle.velocities[body]) + torques[body].dot(tangle.spins[body])
            })
            .sum()
    };
    assert!(power(&damped) < power(&elastic) - 1000.0);
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let tangle = Tangle::new();
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let network = tangled_network(1.0);
            (tangle.wrenches(&network), network.energy(&tangle.bodies()))
        })
    };
    assert!(on(1) == on(2) && on(1) == on(5));
}

#[test]
fn a_lattice_with_flaws_feels_the_sum_of_its_springs_on_any_number_of_threads() {
    let tangle = Tangle::new();
    let pairs =
        [1, 2, 50, 50, 777].into_iter().flat_map(|gap| (0..COUNT - gap).map(move |a| (a, a + gap)));
    let law = |a: usize| {
        SpringLaw::new(1.0 + (a % 5) as f64, (a % 3) as f64).unwrap().with_damping(0.5).unwrap()
    };
    let springs: Vec<_> =
        pairs.filter(|(a, b)| (a * a + b) % 23 != 0).map(|(a, b)| (b, a, law(a))).collect();
    let (mut expected, mut energy) = (vec![DVec3::ZERO; COUNT], 0.0);
    for &(a, b, law) in &springs {
        let offset = tangle.positions[b] - tangle.positions[a];
        let force = law.force(offset, tangle.velocities[b] - tangle.velocities[a]);
        (expected[a], expected[b]) = (expected[a] + force, expected[b] - force);
        energy += law.energy(offset.length());
    }
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let links =
                springs.iter().map(|&(a, b, law)| Link::new(End::centre(a), End::centre(b), law));
            let network = Network::new(COUNT, links).unwrap();
            (tangle.wrenches(&network).0, network.energy(&tangle.bodies()).unwrap())
        })
    };
    let (forces, stored) = on(1);
    assert!(
        forces.iter().zip(&expected).all(|(force, expected)| force.distance(*expected) < 1e-12)
    );
    assert!((stored / energy - 1.0).abs() < 1e-12);
    assert!(on(1) == on(2) && on(1) == on(5));
}

#[test]
fn ends_that_coincide_feel_no_force() {
    let law = SpringLaw::new(100.0, 1.0).unwrap().with_damping(5.0).unwrap();
    assert_eq!(law.force(DVec3::ZERO, DVec3::X), DVec3::ZERO);
    assert!(law.force(DVec3::X * 1e-160, DVec3::X).is_finite());
}

#[test]
fn the_rates_of_an_equal_pair_are_those_of_its_reduced_mass() {
    let law = SpringLaw::new(100.0, 1.0).unwrap().with_damping(3.0).unwrap();
    let network = Network::new(2, [Link::new(End::centre(0), End::centre(1), law)]).unwrap();
    let rates = network
        .rates(&Bodies::new(&[DVec3::ZERO; 2], &[DVec3::ZERO; 2]), |_| (0.5, DVec3::ONE))
        .unwrap();
    assert_eq!((rates.frequency, rates.decay), (10.0, 3.0));
}

#[test]
fn bad_links_and_short_slices_are_errors() {
    let law = SpringLaw::new(1.0, 1.0).unwrap();
    let tie = |a, b| Network::new(2, [Link::new(End::centre(a), End::anchored(b, DVec3::X), law)]);
    assert!(matches!(tie(0, 2).unwrap_err(), NetworkError::NoSuchBody { link: 0, body: 2, .. }));
    assert!(matches!(tie(1, 1).unwrap_err(), NetworkError::TiedToItself { link: 0, .. }));
    let points = Bodies::new(&[DVec3::ZERO; 2], &[DVec3::ZERO; 2]);
    assert!(tie(0, 1).unwrap().energy(&points).unwrap_err().to_string().contains("orientations"));
    assert_eq!(SpringLaw::new(-1.0, 1.0).unwrap_err().name(), "stiffness");
}
