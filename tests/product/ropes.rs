//! Ropes, against the catenary, Hooke's law and beam theory.

use std::f64::consts::PI;

use crate::run::{G, least, mean, near, near_vector, run};

const HANGING: &str = "simulation = { duration = 10, drag = 3 }
    rope.r = { from = [0, 0, 0], to = [0, -1, 0], segments = 10, mass = 1, stiffness = 100, pin = [0] }";

fn tip(changes: &str) -> phys_world::glam::DVec3 {
    *run(HANGING, changes).points("r").last().unwrap()
}

#[test]
fn a_rope_stretches_the_same_at_any_step_resolution_or_solver() {
    for changes in [
        "",
        "simulation.dt=0.1",
        "simulation.dt=0.001",
        "rope.r.segments=70",
        "rope.r.damping_time=0.05",
        "rope.r.solver=explicit",
        "rope.r.solver=explicit; simulation.integrator=rk4",
    ] {
        for stiffness in [100.0, 1e4] {
            near(
                (-tip(&format!("rope.r.stiffness={stiffness}; {changes}")).y - 1.0)
                    * 2.0
                    * stiffness
                    / G,
                1.0,
                0.01,
            );
        }
    }
}

#[test]
fn a_slack_rope_hangs_as_a_catenary() {
    // With y = a cosh(x / a) and a = 0.25, a span of 1 has the length 2a sinh 2.
    let slack = format!(
        "rope.r={{from=[0,0,0],to=[1,0,0],segments=40,mass=1,pin=[0,40],length={}}}",
        0.5 * 2_f64.sinh()
    );
    for solver in ["relaxation", "explicit"] {
        let points = run(HANGING, &format!("{slack}; rope.r.solver={solver}")).points("r");
        near(least(points.iter().map(|point| point.y)), -0.25 * (2_f64.cosh() - 1.0), 2e-3);
    }
}

#[test]
fn a_clamped_rod_droops_by_a_beams_formula() {
    for solver in ["relaxation", "explicit"] {
        let rod = format!(
            "rope.r={{from=[0,0,0],to=[1,0,0],segments=20,mass=1,bending=25,clamp=true,solver='{solver}'}}; simulation.duration=5"
        );
        near(-tip(&rod).y * 8.0 * 25.0 / G, 1.0, 0.02);
    }
}

#[test]
fn a_hanging_rope_rings_at_its_lowest_mode_and_explicit_steps_keep_its_energy() {
    // Let go unstretched, the tip is lowest after the wave has been up and down: twice as far as at rest.
    let period = 4.0 / 100_f64.sqrt();
    let free =
        format!("simulation.drag=0; rope.r.segments=100; simulation.duration={}", 0.5 * period);
    for solver in ["relaxation", "explicit"] {
        near(-tip(&format!("{free}; rope.r.solver={solver}")).y - 1.0, G / 100.0, 1e-3);
    }
    near(run(HANGING, "simulation.drag=0; rope.r.solver=explicit").energy_error(), 0.0, 1e-3);
}

#[test]
fn damping_stops_stretching_but_not_swinging() {
    let swing = format!(
        "simulation.drag=0; rope.r={{from=[0,0,0],to=[1,0,0],segments=1,mass=1,stiffness=1e4,pin=[0],damping_time=0.02}}; simulation.duration={}",
        2.0 * 1.854_074_7 / G.sqrt()
    );
    // Relaxation itself loses a share of about ω²h of the energy in each second.
    for (solver, tolerance) in [("relaxation", 0.06), ("explicit", 0.002)] {
        near_vector(tip(&format!("{swing}; rope.r.solver={solver}")), [-1.0, 0.0, 0.0], tolerance);
    }
}

#[test]
fn pins_follow_a_body_and_tug_at_it() {
    let crane = "body.b={sphere=0.05,position=[-1,0,0],motion='kinematic',angular_velocity=[0,0.1,0],velocity=[0,1,0]}; rope.r.attach=b";
    near_vector(
        run(HANGING, &format!("{crane}; simulation.duration={}", 5.0 * PI)).points("r")[0],
        [-1.0, 5.0 * PI, -1.0],
        1e-9,
    );

    for solver in ["relaxation", "explicit"] {
        let towing = "simulation={duration=2,gravity=[0,0,0]}; body.b={sphere=0.05,mass=3,position=[0,0.1,0],velocity=[0,1,0]}; rope.r.attach=b; rope.r.damping_time=0.1";
        let run = run(HANGING, &format!("{towing}; rope.r.solver={solver}"));
        near_vector(run.last.momentum, [0.0, 3.0, 0.0], 0.01);
        near(run.body("b").velocity.y, 3.0 / 4.0, 0.01);
    }
}

#[test]
fn a_rope_slides_by_coulombs_law_on_every_kind_of_floor() {
    let floors = [
        "plane.floor={normal=[0,1,0]}",
        "body.floor={box=[20,1,20],position=[0,-0.5,0],motion='fixed'}",
        "mesh.floor={waves={size=[8,2],cell=0.1,amplitude=0,wavelength=1},position=[-1,0,-1]}",
    ];
    let thrown = "simulation.drag=0; simulation.duration=1; rope.r={from=[0,0.0025,0],to=[1,0.0025,0],segments=10,mass=1,velocity=[4,0,0]}";
    for floor in floors {
        let run = run(HANGING, &format!("{thrown}; {floor}"));
        near_vector(mean(&run.points("r")), [0.5 + 16.0 / G, 0.0025, 0.0], 0.01);
        near_vector(run.force("floor"), [0.0, -G, 0.0], 0.01);
    }
}

#[test]
fn one_rope_hangs_over_another() {
    let ropes = "rope.r={from=[-0.5,0,0],to=[0.5,0,0],segments=20,mass=1,pin=[0,20]}; rope.over={from=[0.01,0.1,-0.5],to=[0.01,0.1,0.5],segments=21,mass=0.2}";
    let over = run(HANGING, &format!("{ropes}; simulation.duration=4")).points("over");
    assert!(over[10].y > -0.1 && over[0].y < -0.3, "{over:?}");
}
