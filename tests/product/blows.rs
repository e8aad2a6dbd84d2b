//! Impacts of boxes and capsules.

use phys_world::glam::DVec3;

use crate::run::{BOX_ON_FLOOR, ELASTIC_SPACE, G, near, near_vector, run};

/// The ball strikes along y at (1.5, -1, 0.25), on moments of (5, 17, 20).
const OFF_CENTRE: &str =
    "body.box={box=[4,2,1],mass=12}; simulation.duration=0.01; simulation.dt=0.001;
    body.ball={sphere=0.25,mass=3,position=[1.5,-1.255,0.25],velocity=[0,1,0]}";

#[test]
fn an_off_centre_blow_follows_the_impulse_formula_and_angular_time_scales_only_the_spin() {
    let impulse = 2.0 / (1.0 / 3.0 + 1.0 / 12.0 + 0.25 * 0.25 / 5.0 + 1.5 * 1.5 / 20.0);
    let turn = DVec3::new(-0.25 / 5.0, 0.0, 1.5 / 20.0);
    let full = turn.length() / (turn * DVec3::new(1.0625, 0.0, 3.25)).length();
    for (form, coefficient) in [("off", 1.0), ("full", full), ("inverse-square", 1.0 / 3.3125)] {
        let run = run(ELASTIC_SPACE, &format!("{OFF_CENTRE}; contact.angular_time={form}"));
        near(run.body("box").velocity.y, impulse / 12.0, 1e-9);
        near_vector(run.body("box").spin, turn * impulse * coefficient, 1e-3);
        near(run.impacts[0].time, 0.005, 1e-9);
        near_vector(run.impacts[0].point, [1.5, -1.0, 0.25], 1e-8);
        assert_eq!(run.energy_error().abs() < 1e-6, form == "off");
    }
}

#[test]
fn a_box_that_lands_flat_bounces_straight_up() {
    let run = run(
        BOX_ON_FLOOR,
        "body.box.position=[0,1.5,0]; material.default.restitution=0.8; simulation.duration=0.8",
    );
    let (landing, body) = ((2.0 / G).sqrt(), run.body("box"));
    assert_eq!(run.impacts.len(), 1);
    near_vector(body.velocity, [0.0, G * (1.8 * landing - 0.8), 0.0], 1e-6);
    near_vector(body.spin, DVec3::ZERO, 1e-6);
}

#[test]
fn elastic_solids_keep_their_energy_and_both_momenta() {
    let cloud = "lattice.a={box=[1,0.6,0.3],counts=[4,2,4],spacing=1.4,random_rotation=true,random_velocity=2};
        lattice.b={capsule={radius=0.2,length=0.8},origin=[0,2.8,0],counts=[4,2,4],spacing=1.4,random_rotation=true,random_velocity=2}";
    let run = run(ELASTIC_SPACE, &format!("{cloud}; simulation.duration=3"));
    assert!(run.impacts.len() > 30);
    near(run.energy_error(), 0.0, 1e-3);
    near_vector(run.last.momentum, run.first.momentum, 1e-3);
    near_vector(
        run.last.angular_momentum,
        run.first.angular_momentum,
        1e-4 * run.first.angular_momentum.length(),
    );
}

#[test]
fn friction_in_a_blow_never_adds_energy() {
    for seed in 0..20 {
        let thrown = format!("simulation.seed={seed}; material.default.friction=1.5; plane.floor.normal=[0,1,0];
            lattice.a={{box=[2,0.2,0.3],origin=[0,1.2,0],counts=[1,1,1],spacing=1,random_rotation=true,random_velocity=3,velocity=[0,-5,0]}}");
        let run = run(ELASTIC_SPACE, &thrown);
        assert!(
            !run.impacts.is_empty() && run.energy_error() < 1e-4,
            "{seed}: {}",
            run.energy_error()
        );
    }
}

#[test]
fn a_row_of_boxes_that_do_not_bounce_moves_off_as_one() {
    let row = "lattice.row={box=[1,1,1],counts=[4,1,1],spacing=1}; body.striker={box=[1,1,1],position=[-1.5,0,0],velocity=[5,0,0]}";
    let run = run(ELASTIC_SPACE, &format!("{row}; material.default.restitution=0"));
    near_vector(run.last.momentum, run.first.momentum, 1e-2);
    near(run.energy_error(), -0.8, 2e-3);
}

#[test]
fn fast_solids_stay_inside_thin_walls() {
    let walls = "mesh.can={revolve={profile=[[0,-3],[3,-3],[3,3],[0,3]],segments=12}}";
    for shape in ["box=[0.3,0.05,0.2]", "capsule={radius=0.03,length=0.4}"] {
        for (seed, restitution) in [(0, 0.0), (1, 0.5), (2, 1.0), (3, 0.0)] {
            let shot = format!(
                "lattice.a={{{shape},counts=[2,2,2],spacing=1,random_rotation=true,random_velocity=400,angular_velocity=[30,0,50]}}"
            );
            let run = run(
                ELASTIC_SPACE,
                &format!(
                    "{walls}; {shot}; simulation.seed={seed}; simulation.substeps=1; simulation.duration=0.3; material.default.restitution={restitution}"
                ),
            );
            let is_inside = |centre: &DVec3| centre.x.hypot(centre.z) < 3.0 && centre.y.abs() < 3.0;
            assert!(run.centres().iter().all(is_inside), "{shape} {seed}: {:?}", run.centres());
        }
    }
}
