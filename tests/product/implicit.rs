//! The implicit solver: statics, backward Euler's own formulas, contact, and what a solve costs.

use std::fmt::Write;

use phys_world::{Deformable, glam::DVec3};

use crate::run::{G, Run, least, mean, near, near_vector, run};

const H: f64 = 1.0 / 60.0;

const ROPE: &str = "simulation.duration = 2
    rope.r = { from = [0, 0, 0], to = [0, -1, 0], segments = 20, mass = 1, stiffness = 1e6, pin = [0], solver = 'implicit' }";

const HUNG_BLOCK: &str = "simulation = { duration = 0.02, dt = 0.02 }
    jelly.j = { size = 1, points = [8, 8, 8], young = 1e8, pin_box = { min = [0, 0, 0], max = [0, 1, 1] }, solver = 'implicit', tolerance = 1e-6 }";

const BLOCK: &str = "simulation.duration = 1
    plane.floor.normal = [0, 1, 0]
    jelly.j = { origin = [0, 0.001, 0], size = [1, 0.5, 1], points = [4, 3, 4], young = 1e9, thickness = 0.002, solver = 'implicit' }";

const SHEET: &str = "simulation.duration = 1
    cloth.c = { origin = [-0.5, 0, -0.5], u = [1, 0, 0], v = [0, 0, 1], points = [11, 11], mass = 0.2, solver = 'implicit' }";

fn tip(run: &Run, name: &str) -> DVec3 {
    *run.points(name).last().unwrap()
}

/// The mean for each linear solve of the last step.
fn iterations(run: &Run, name: &str) -> f64 {
    let effort = run.scene.world.get::<&Deformable>(run.entity(name)).unwrap().effort();
    assert_eq!(effort.cuts, 0);
    effort.iterations as f64 / effort.solves as f64
}

#[test]
fn a_rope_stretches_by_hookes_law_at_any_stiffness_and_step() {
    for (stiffness, dt) in [(1e3, 0.1), (1e6, 1.0 / 30.0), (1e10, 0.5)] {
        let run = run(ROPE, &format!("rope.r.stiffness={stiffness}; simulation.dt={dt}"));
        near((-tip(&run, "r").y - 1.0) * 2.0 * stiffness / G, 1.0, 1e-3);
    }
}

#[test]
fn a_mass_on_a_damped_spring_follows_backward_euler_exactly() {
    let (stiffness, damping, drag, mass) = (50.0, 0.01 * 50.0, 0.3, 0.5);
    let (mut stretch, mut speed) = (0.0, 0.0);
    for _ in 0..30 {
        speed = (speed + H * (G - stiffness / mass * stretch))
            / (1.0 + H * (drag + (damping + H * stiffness) / mass));
        stretch += H * speed;
    }
    let changes = "rope.r.segments=1; rope.r.stiffness=50; rope.r.damping_time=0.01; simulation.drag=0.3; simulation.duration=0.5";
    near(-tip(&run(ROPE, changes), "r").y - 1.0, stretch, 1e-12);
}

#[test]
fn a_stiff_rope_swings_down_and_gains_no_energy() {
    for stiffness in ["1e6", "1e11", "inf"] {
        let level =
            format!("rope.r.to=[1,0,0]; rope.r.stiffness={stiffness}; simulation.dt='1/30'");
        let after =
            |time: f64| run(ROPE, &format!("{level}; simulation.duration={time}")).last.energy;
        let energies = [0.2, 0.5, 1.0, 2.0].map(after);
        assert!(energies[0].total() < 0.0 && energies[1].potential < -4.0, "{energies:?}");
        assert!(energies.is_sorted_by(|a, b| a.total() > b.total()), "{energies:?}");
    }
}

/// The tip of a heavy cantilever of unit length: θ'' = -γ (1 - s) cos θ, by shooting from the tip.
fn elastica(gamma: f64) -> DVec3 {
    let shoot = |mut angle: f64| {
        let (mut bend, mut tip, ds) = (0.0, DVec3::ZERO, 1e-4);
        for step in 0..10_000 {
            bend += gamma * (f64::from(step) + 0.5) * ds * angle.cos() * ds;
            angle -= bend * ds;
            tip += DVec3::new(angle.cos(), -angle.sin(), 0.0) * ds;
            if angle < -0.1 {
                break;
            }
        }
        (angle, tip)
    };
    let (mut low, mut high) = (0.0, std::f64::consts::FRAC_PI_2);
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        *(if shoot(middle).0 > 0.0 { &mut high } else { &mut low }) = middle;
    }
    shoot(high).1
}

#[test]
fn a_clamped_rod_lies_on_the_elastica() {
    for gamma in [1.0, 10.0, 100.0] {
        let rod = format!(
            "rope.r.to=[1,0,0]; rope.r.segments=50; rope.r.clamp=true; rope.r.bending={}",
            G / gamma
        );
        let run = run(ROPE, &format!("{rod}; simulation.drag=3; simulation.duration=10"));
        near_vector(tip(&run, "r"), elastica(gamma), 2e-3);
    }
}

#[test]
fn a_stiff_beam_bends_by_timoshenkos_formula() {
    let beam = "jelly.j.size=[1,0.2,0.2]; jelly.j.points=[21,7,4]; jelly.j.young=1e10; simulation.duration=0.2";
    let end: Vec<_> = run(HUNG_BLOCK, beam).points("j").into_iter().skip(20).step_by(21).collect();
    let (load, area) = (40.0 * G, 0.04);
    let droop = load / (8.0 * 1e10 * area * area / 12.0) + load / (2.0 * 5.0 / 6.0 * 4e9 * area);
    near((0.1 - mean(&end).y) / droop, 1.0, 0.08);
}

#[test]
fn multigrid_hardly_slows_on_a_finer_lattice_and_agrees_with_jacobi() {
    let [coarse, fine, plain] = [
        "",
        "jelly.j.points=[22,22,22]",
        "jelly.j.points=[22,22,22]; jelly.j.preconditioner=jacobi",
    ]
    .map(|changes| run(HUNG_BLOCK, changes));
    let counts = [&coarse, &fine, &plain].map(|run| iterations(run, "j"));
    assert!(counts[1] <= 1.6 * counts[0] && counts[2] >= 8.0 * counts[1], "{counts:?}");
    near((tip(&fine, "j").y - 1.0) / (tip(&plain, "j").y - 1.0), 1.0, 1e-5);
}

#[test]
fn multigrid_serves_cloth_from_a_file() {
    let hang = |side: usize, preconditioner: &str| {
        let mut text = String::new();
        for (row, column) in (0..side * side).map(|point| (point / side, point % side)) {
            writeln!(text, "v {} -{} 0", column as f64 + 0.5 * (row % 2) as f64, 0.9 * row as f64)
                .unwrap();
            if row > 0 && column > 0 {
                let [a, b, c, d] = [side + 2, side + 1, 1, 2].map(|back| -(back as i64));
                let [a, b, c, d] = if row % 2 == 0 { [a, b, c, d] } else { [b, c, d, a] };
                writeln!(text, "f {a} {b} {c}\nf {a} {c} {d}").unwrap();
            }
        }
        let file = tempfile::Builder::new().suffix(".obj").tempfile().unwrap();
        std::fs::write(&file, text).unwrap();
        let cloth = format!(
            "cloth.c={{file={:?},scale={},mass=1,stiffness=1e6,pin_box={{min=[0,0,0],max=[2,0,0]}},solver='implicit',tolerance=1e-6,preconditioner='{preconditioner}'}}",
            file.path(),
            1.0 / side as f64
        );
        run(SHEET, &format!("{cloth}; simulation.duration='1/60'"))
    };
    let [coarse, fine, plain] = [hang(24, "multigrid"), hang(72, "multigrid"), hang(72, "jacobi")];
    let counts = [&coarse, &fine, &plain].map(|run| iterations(run, "c"));
    assert!(counts[1] <= 1.6 * counts[0] && counts[2] >= 8.0 * counts[1], "{counts:?}");
    near(fine.last.energy.elastic / plain.last.energy.elastic, 1.0, 1e-5);
}

#[test]
fn a_loose_body_keeps_its_momentum_and_damping_does_not_slow_its_fall() {
    let run =
        run(SHEET, "cloth.c.damping_time=0.1; cloth.c.bending=0.01; cloth.c.velocity=[3,0,0]");
    near_vector(run.points("c")[0], [2.5, -0.5 * G * (1.0 + H), -0.5], 1e-9);
    near_vector(run.last.momentum / 0.2, [3.0, -G, 0.0], 1e-9);
}

#[test]
fn a_sheet_in_a_wind_gains_speed_by_the_square_law() {
    let blown = run(SHEET, "simulation.gravity=[0,0,0]; simulation.wind=[7,2,0]");
    let slip = 2.0 / (1.0 + 0.5 * 1.2 * 1.2 / 0.2 * 2.0);
    near_vector(blown.last.momentum / 0.2, [0.0, 2.0 - slip, 0.0], 1e-6);
}

#[test]
fn a_block_sticks_or_slides_by_coulombs_law_on_every_kind_of_floor() {
    let floors = [
        "",
        "plane.floor.point=[0,-9,0]; body.slab={box=[20,1,20],position=[0,-0.5,0],motion='fixed'}",
        "plane.floor.point=[0,-9,0]; mesh.slab={waves={size=[6,3],cell=0.3,amplitude=0,wavelength=1},position=[-1,0,-1]}",
    ];
    for (floor, young) in
        floors.into_iter().flat_map(|floor| [1e6, 1e10].map(|young| (floor, young)))
    {
        for (friction, speed) in [(0.3, 5.0 - 0.3 * 8.0), (0.8, 0.0)] {
            let slope =
                format!("simulation.gravity=[5,-8,0]; material.default.friction={friction}");
            let run = run(BLOCK, &format!("{floor}; {slope}; jelly.j.young={young}"));
            near(run.last.momentum.x / 500.0, speed, if speed > 0.0 { 0.02 } else { 1e-4 });
            near(least(run.points("j").iter().map(|point| point.y)), 0.001, 1e-5);
            near(run.force(if floor.is_empty() { "floor" } else { "slab" }).y, -4000.0, 10.0);
        }
    }
}

#[test]
fn a_stiff_block_lands_and_bears_a_body_and_another_block() {
    let loads = "jelly.j.origin=[0,0.3,0]; simulation.duration=2;
        jelly.top={origin=[0.1,0.9,0.1],size=[0.8,0.3,0.8],points=[4,3,4],young=1e8,mass=100,solver='implicit'};
        body.b={box=[0.6,0.2,0.6],position=[0.5,1.4,0.5],mass=900}";
    let run = run(BLOCK, loads);
    near(run.force("floor").y / (1500.0 * G), -1.0, 0.01);
    near(least(run.points("top").iter().map(|point| point.y)), 0.51, 0.01);
    assert!(
        run.body("b").position.y > 0.9 && run.last.energy.kinetic < 1e-3,
        "{:?}",
        run.last.energy
    );
}

#[test]
fn a_rope_bears_a_weight_far_heavier_than_itself() {
    let weight = "rope.r.to=[1,0,0]; rope.r.stiffness=inf; rope.r.attach=b; simulation.gravity=[0,0,0]; body.b={sphere=0.02,mass=100,position=[-0.03,0,0],velocity=[-1,0.2,0]}";
    let towed = run(ROPE, weight);
    near_vector(towed.last.momentum, towed.first.momentum, 0.01);
    near(towed.points("r")[0].distance(towed.body("b").position), 0.03, 1e-5);

    // Two taut strings sag under a load by W = 2 · 8 EA d³ / L³.
    let strings = "rope.r={from=[0,0,0.1],to=[1,0,0.1],segments=10,mass=0.01,stiffness=1e6,pin=[0,10],solver='implicit'};
        rope.s={from=[0,0,-0.1],to=[1,0,-0.1],segments=10,mass=0.01,stiffness=1e6,pin=[0,10],solver='implicit'};
        body.b={capsule={radius=0.06,length=0.6},rotation={axis=[1,0,0],angle_degrees=90},mass=20,position=[0.5,0.07,0]}; simulation={duration=1,drag=10}";
    near(-run(ROPE, strings).points("r")[5].y / (20.0 * G / 16e6).cbrt(), 1.0, 0.01);
}

#[test]
fn a_sheet_drapes_over_a_ball_and_catches_another() {
    let draped = run(
        SHEET,
        "body.b={sphere=0.3,position=[0,-0.4,0],motion='fixed'}; simulation.drag=3; simulation.duration=2",
    );
    assert!(least(draped.points("c").iter().map(|point| point.distance(DVec3::Y * -0.4))) > 0.3);
    near(draped.force("b").y, -0.2 * G, 0.05);

    let shot = run(
        SHEET,
        "simulation.gravity=[0,0,0]; body.b={sphere=0.15,mass=0.4,position=[0.1,0.3,0],velocity=[0,-1,0]}",
    );
    near_vector(shot.last.momentum, shot.first.momentum, 1e-5);
    assert!(shot.body("b").velocity.y > -0.9 && shot.energy_error() < 0.0);
}

#[test]
fn implicit_steps_give_the_same_bits_on_any_number_of_threads() {
    let crowd = "jelly.j.points=[18,14,18]; jelly.j.velocity=[1,-1,0]; simulation.duration=0.05;
        rope.r={from=[0,0.52,0.4],to=[1,0.52,0.5],segments=20,mass=1,stiffness=1e4,velocity=[0,-2,0],solver='implicit'}";
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(BLOCK, &format!("{crowd}; simulation.substeps=1")).last.state_hash)
    });
    assert_eq!(one, three);
}
