//! A network of the user's own, stepped implicitly.

use phys_springs::{
    Bodies, End, ImplicitNetwork, Link, Network, NetworkError, Preconditioner, SpringLaw,
    glam::DVec3,
};
use rand_pcg::{Pcg32, rand_core::Rng};

const H: f64 = 0.02;

fn random_vector(random: &mut Pcg32) -> DVec3 {
    DVec3::from([(); 3].map(|()| f64::from(random.next_u32()) / f64::from(u32::MAX) - 0.5))
}

/// A jumbled cube of one metre, with each point tied to its neighbours, and its first face pinned.
fn cube(side: usize, stiffness: f64) -> (Vec<f64>, Vec<DVec3>, Vec<Link>) {
    let (mut random, count) = (Pcg32::new(1, 0), side.pow(3));
    let place = |point: usize| [point % side, point / side % side, point / (side * side)];
    let jumble = |point| {
        (DVec3::from(place(point).map(|i| i as f64)) + 0.3 * random_vector(&mut random))
            / side as f64
    };
    let (positions, mut links): (Vec<_>, _) = ((0..count).map(jumble).collect(), Vec::new());
    for (a, b) in
        (0..count).flat_map(|a| (a + 1..count.min(a + side * (side + 1) + 2)).map(move |b| (a, b)))
    {
        if place(a).iter().zip(place(b)).all(|(i, j)| i.abs_diff(j) <= 1) {
            let law = SpringLaw::new(stiffness / side as f64, positions[a].distance(positions[b]))
                .unwrap();
            links.push(Link::new(End::centre(a), End::centre(b), law));
        }
    }
    let mass = |point| if place(point)[0] == 0 { f64::INFINITY } else { 1000.0 / count as f64 };
    ((0..count).map(mass).collect(), positions, links)
}

fn weights(masses: &[f64]) -> Vec<DVec3> {
    masses
        .iter()
        .map(|&mass| DVec3::NEG_Y * if mass.is_finite() { 9.81 * mass } else { 0.0 })
        .collect()
}

#[test]
fn a_step_obeys_backward_eulers_equation_with_either_preconditioner() {
    let ((masses, start, links), mut random) = (cube(6, 1e6), Pcg32::new(2, 0));
    let before: Vec<_> = masses.iter().map(|_| random_vector(&mut random)).collect();
    for preconditioner in [Preconditioner::Multigrid, Preconditioner::Jacobi] {
        let mut network = ImplicitNetwork::new(&masses, links.clone()).unwrap();
        (network.convergence.preconditioner, network.convergence.tolerance) =
            (preconditioner, 1e-9);
        let (mut positions, mut velocities, mut forces) =
            (start.clone(), before.clone(), weights(&masses));
        network.step(&mut positions, &mut velocities, &forces, H).unwrap();

        let explicit = Network::new(masses.len(), links.clone()).unwrap();
        explicit.accumulate(&Bodies::new(&positions, &velocities), &mut forces, &mut []).unwrap();
        for (point, mass) in masses.iter().enumerate() {
            assert!(
                velocities[point].abs_diff_eq(before[point] + forces[point] * (H / mass), 1e-7)
            );
            assert!(positions[point].abs_diff_eq(start[point] + velocities[point] * H, 1e-15));
        }
    }
}

#[test]
fn aggregates_keep_the_iterations_few_as_a_network_grows() {
    let iterations = |side, preconditioner| {
        let (masses, mut positions, links) = cube(side, 1e8);
        let mut network = ImplicitNetwork::new(&masses, links).unwrap();
        (network.convergence.preconditioner, network.convergence.tolerance) =
            (preconditioner, 1e-6);
        let mut velocities = vec![DVec3::ZERO; masses.len()];
        let effort = network.step(&mut positions, &mut velocities, &weights(&masses), H).unwrap();
        effort.iterations as f64 / effort.solves as f64
    };
    let counts = [
        (8, Preconditioner::Multigrid),
        (20, Preconditioner::Multigrid),
        (20, Preconditioner::Jacobi),
    ]
    .map(|(side, preconditioner)| iterations(side, preconditioner));
    assert!(counts[1] <= 1.6 * counts[0] && counts[2] >= 6.0 * counts[1], "{counts:?}");
}

#[test]
fn hubs_tangles_and_loose_points_are_solved_too() {
    let (count, mut random) = (3000, Pcg32::new(3, 0));
    let start: Vec<_> = (0..count).map(|_| random_vector(&mut random)).collect();
    let star: Vec<_> = (1..count - 1).map(|point| [0, point]).collect();
    let pair =
        |link: usize| [link % count, (link + 1 + random.next_u32() as usize % (count - 1)) % count];
    for pairs in [star, (0..5 * count).map(pair).collect()] {
        let link = |&[a, b]: &[usize; 2]| {
            Link::new(End::centre(a), End::centre(b), SpringLaw::new(1e5, 0.0).unwrap())
        };
        let mut network = ImplicitNetwork::new(&vec![1.0; count], pairs.iter().map(link)).unwrap();
        let (mut positions, mut velocities) = (start.clone(), vec![DVec3::ZERO; count]);
        network.step(&mut positions, &mut velocities, &vec![DVec3::ZERO; count], 1.0).unwrap();
        assert!(positions[1].distance(positions[0]) < 1e-3);
        assert!(velocities.iter().sum::<DVec3>().length() < 1e-9);
    }
}

#[test]
fn a_damper_alone_slows_a_point_on_a_hook_by_its_formula() {
    let damper = SpringLaw::new(0.0, 1.0).unwrap().with_damping(30.0).unwrap();
    let mut network =
        ImplicitNetwork::new(&[2.0], [Link::new(End::world(DVec3::ZERO), End::centre(0), damper)])
            .unwrap();
    let mut velocities = [DVec3::X];
    network.step(&mut [DVec3::X], &mut velocities, &[DVec3::ZERO], H).unwrap();
    assert!(velocities[0].abs_diff_eq(DVec3::X / (1.0 + H * 30.0 / 2.0), 1e-12));
}

#[test]
fn bad_input_and_a_step_that_cannot_converge_are_errors_that_move_nothing() {
    let law = SpringLaw::new(1e300, 1.0).unwrap();
    let off_centre = Link::new(End::anchored(0, DVec3::X), End::centre(1), law);
    assert!(matches!(
        ImplicitNetwork::new(&[1.0; 2], [off_centre]),
        Err(NetworkError::OffCentre { link: 0, .. })
    ));
    assert!(ImplicitNetwork::new(&[-1.0], []).unwrap_err().to_string().contains("mass"));

    let mut network =
        ImplicitNetwork::new(&[1.0; 2], [Link::new(End::centre(0), End::centre(1), law)]).unwrap();
    let (start, mut velocities) = ([DVec3::ZERO, DVec3::X * 1e6], [DVec3::ZERO; 2]);
    let mut positions = start;
    let mut step =
        |forces: &[DVec3]| network.step(&mut positions, &mut velocities, forces, H).unwrap_err();
    assert!(step(&[DVec3::ZERO]).to_string().contains("forces"));
    assert!(matches!(step(&[DVec3::ZERO; 2]), NetworkError::NotConverged { substeps: 256, .. }));
    assert_eq!((positions, velocities), (start, [DVec3::ZERO; 2]));
}
