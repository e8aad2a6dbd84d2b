//! Deformables and rigid things together: nothing gains energy, and nothing ends on the wrong side.

use phys_world::glam::DVec3;

use crate::run::{G, least, near, near_vector, run};

const SOLVERS: [&str; 2] = ["relaxation", "explicit"];

const TAIL: &str = "simulation = { duration = 3, gravity = [0, 0, 0] }
    body.b = { box = [0.2, 0.2, 0.2], mass = 1, velocity = [0, 1, 0] }
    rope.r = { from = [0.15, 0, 0], to = [1.15, 0, 0], segments = 10, mass = 1, pin = [0], attach = 'b' }";

const SHEET: &str = "simulation.duration = 1
    cloth.c = { origin = [-0.5, 0, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [16, 16], mass = 0.2 }";

const HEAD: &str = "simulation.duration = 3
    body.h = { sphere = 0.1, motion = 'kinematic' }
    hair.s = { head = 'h', strands = 40, segments = 12, segment_length = 0.02, mass = 0.01 }";

fn lowest(points: &[DVec3]) -> f64 {
    least(points.iter().map(|point| point.y))
}

#[test]
fn a_body_that_bears_pins_keeps_the_momentum_and_gains_no_energy() {
    let kinds = [
        "body.b.mass=0.1",
        "rope.r.from=[0,0,0]",
        "rope.r.from=[0.1,0,0]",
        "rope.r.clamp=true; rope.r.bending=1",
    ];
    for (solver, kind) in SOLVERS.into_iter().flat_map(|solver| kinds.map(|kind| (solver, kind))) {
        let run = run(TAIL, &format!("rope.r.solver={solver}; {kind}"));
        // With `explicit`, a touched point reports its velocity of half a substep before.
        let tolerance = if solver == "explicit" { 5e-3 } else { 1e-5 };
        near_vector(run.last.momentum, run.first.momentum, tolerance);
        assert!(
            (-0.25..=0.0).contains(&run.energy_error()),
            "{solver}, {kind}: {}",
            run.energy_error()
        );
    }
}

#[test]
fn a_small_ball_and_its_canopy_fall_freely_in_a_vacuum() {
    let chute = "simulation.air_density=0; body.b={sphere=0.05,mass=1,position=[0,-0.5,0]}; cloth.c.pin=[0,15,240,255]; cloth.c.attach=b";
    for solver in SOLVERS {
        let run = run(SHEET, &format!("{chute}; cloth.c.solver={solver}"));
        near_vector(run.last.momentum, [0.0, -1.2 * G, 0.0], 1e-3);
        near_vector(run.body("b").velocity, [0.0, -G, 0.0], 0.02);
    }
}

#[test]
fn explicit_cloth_slides_down_a_slope_by_coulombs_law() {
    let slope = "simulation.gravity=[5,-8,0]; material.default.friction=0.3; plane.f={normal=[0,1,0],point=[0,-0.00125,0]}; cloth.c.solver=explicit";
    for integrator in ["verlet", "rk4", "midpoint"] {
        let run = run(
            SHEET,
            &format!("{slope}; simulation.integrator={integrator}; cloth.c.points=[8,8]"),
        );
        near(run.last.momentum.x / 0.2, 5.0 - 0.3 * 8.0, 0.01);
    }
}

#[test]
fn default_cloth_bears_a_heavy_ball_and_a_gale() {
    let rim: Vec<_> = (0..256)
        .filter(|point| [point % 16, point / 16].iter().any(|i| [0, 15].contains(i)))
        .collect();
    let loaded = format!(
        "simulation.drag=2; cloth.c.pin={rim:?}; body.b={{sphere=0.2,mass=10,position=[0,0.21,0]}}"
    );
    assert!(run(SHEET, &loaded).body("b").position.y > 0.05);

    let sail = run(SHEET, &format!("simulation.wind=[0,20,0]; cloth.c.pin={rim:?}")).points("c");
    let thread: f64 = sail[128..144].windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    assert!(thread < 1.04, "{thread}");
}

#[test]
fn what_starts_through_a_ball_leaves_at_a_walk() {
    let space =
        "simulation.gravity=[0,0,0]; simulation.duration=2; body.b={sphere=0.3,motion='fixed'}";
    for (solver, height) in
        SOLVERS.into_iter().flat_map(|solver| [0.0, 0.05].map(|height| (solver, height)))
    {
        let run = run(
            SHEET,
            &format!("{space}; cloth.c.solver={solver}; body.b.position=[0,{height},0]"),
        );
        assert!(run.points("c").iter().all(|point| point.distance(DVec3::Y * height) > 0.3));
        assert!(
            run.last.energy.total() < 0.5 * 0.2 * 2_f64.powi(2),
            "{solver}: {:?}",
            run.last.energy
        );
    }
}

#[test]
fn cloth_laid_on_a_mesh_or_a_thin_shelf_lies_on_top_of_it() {
    let corners = "vertices=[[-3,0,-3],[3,0,-3],[3,0,3],[-3,0,3]]";
    for floor in [
        format!("mesh.m={{{corners},triangles=[[0,1,2],[0,2,3]]}}"),
        format!("mesh.m={{{corners},triangles=[[2,1,0],[3,2,0]]}}"),
        "body.m={box=[3,0.02,3],position=[0,-0.01,0],motion='fixed'}".to_owned(),
    ] {
        near(lowest(&run(SHEET, &floor).points("c")), 0.00125, 1e-4);
    }
}

#[test]
fn stiff_hair_gives_a_free_head_no_energy() {
    let free = "simulation.gravity=[0,0,0]; body.h={sphere=0.1,mass=0.2,velocity=[1,0,0]}; hair.s.bending=1e-3; hair.s.drag=0";
    let run = run(HEAD, free);
    near_vector(run.last.momentum, run.first.momentum, 1e-3);
    assert!(run.energy_error() < 0.0, "{}", run.energy_error());
}

#[test]
fn new_hair_lies_on_a_table_that_is_in_its_way() {
    let table = "body.t={box=[1,0.02,1],position=[0,-0.13,0],motion='fixed'}";
    assert!(lowest(&run(HEAD, table).points("s")) > -0.12);
}

#[test]
fn whirled_hair_keeps_its_length() {
    for strand in run(HEAD, "body.h.angular_velocity=[0,30,0]").points("s").chunks(13) {
        near(strand.windows(2).map(|ends| ends[0].distance(ends[1])).sum(), 0.24, 0.02 * 0.24);
    }
}
