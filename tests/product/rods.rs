//! Rods, against pendulums and conservation laws.

use std::f64::consts::{PI, TAU};

use phys_world::glam::DVec3;

use crate::run::{ELASTIC_SPACE, G, near, near_vector, run};

const BOB: &str = "body.bob = { sphere = 0.05, position = [1, 0, 0] }
    rod.string = { a = 'bob' }";

#[test]
fn a_pendulum_let_go_level_has_the_large_angle_period() {
    let period = 4.0 * 1.854_074_677_301_372 / G.sqrt();
    for contact in ["impulse", "none"] {
        let run =
            run(BOB, &format!("contact.model={contact}; simulation.duration={}", 4.25 * period));
        let bob = run.body("bob");
        near(bob.position.length(), 1.0, 1e-5);
        near_vector(bob.position, [0.0, -1.0, 0.0], 0.01);
        near(bob.velocity.length(), (2.0 * G).sqrt(), 0.005);
    }
}

#[test]
fn a_conical_pendulum_keeps_its_height() {
    let speed = (G * 0.6 * 0.6 / 0.8).sqrt();
    let run = run(
        BOB,
        &format!(
            "body.bob.position=[0.6,-0.8,0]; body.bob.velocity=[0,0,{speed}]; simulation.duration={}",
            10.0 * TAU * 0.6 / speed
        ),
    );
    near_vector(run.body("bob").position, [0.6, -0.8, 0.0], 0.005);
}

#[test]
fn a_box_hinged_on_rods_is_a_physical_pendulum() {
    // Two rods to each of two corners pin an edge of the box to the z axis.
    let rods = [(0, -0.5), (1, 0.5)].map(|(name, z)| {
        format!("rod.a{name}={{a='box',anchor_a=[0,1,{z}],anchor_b=[1,1,{z}]}}; rod.b{name}={{a='box',anchor_a=[0,1,{z}],anchor_b=[-1,1,{z}]}};")
    });
    let quarter = 0.5 * PI * ((1.0 + 4.25 / 12.0) / G).sqrt();
    let swung = format!("{} simulation.duration={}", rods.concat(), 9.0 * quarter);
    let body = run("body.box = { box = [0.5, 2, 1], position = [0, -1, 0], velocity = [0.05, 0, 0], angular_velocity = [0, 0, 0.05] }", &swung).body("box");
    near(body.position.x, 0.05 * quarter / (0.5 * PI), 1e-4);
    near(body.spin.z, 0.0, 1e-3);
}

#[test]
fn a_dumbbell_spins_on_and_keeps_its_momenta() {
    let bell = "body.a={sphere=0.1,mass=1,position=[1.5,0,0],velocity=[0,9,1]}; body.b={sphere=0.1,mass=3,position=[-0.5,0,0],velocity=[0,-3,1]}; rod.r={a='a',b='b'}";
    let run = run(ELASTIC_SPACE, &format!("{bell}; simulation.duration=10"));
    near(run.energy_error(), 0.0, 1e-3);
    near_vector(run.last.momentum, [0.0, 0.0, 4.0], 1e-3);
    near(run.last.angular_momentum.z, 18.0, 0.01);
    near(run.body("a").position.distance(run.body("b").position), 2.0, 1e-5);
}

#[test]
fn a_chain_with_a_heavy_end_keeps_its_length_and_gains_no_energy() {
    let links: String = (1..10)
        .map(|link| format!("rod.r{link}={{a='beads[{}]',b='beads[{link}]'}};", link - 1))
        .collect();
    let chain = "lattice.beads = { sphere = 0.05, mass = 1, counts = [10, 1, 1], spacing = 0.2, origin = [0.2, 9, 0] }
        body.end = { sphere = 0.05, mass = 50, position = [2.2, 9, 0] }
        rod.top = { a = 'beads[0]', anchor_b = [0, 9, 0] }
        rod.last = { a = 'beads[9]', b = 'end' }";
    let run = run(chain, &format!("{links} simulation.duration=0.75"));
    near(run.body("end").position.distance(DVec3::Y * 9.0), 2.19, 0.011);
    assert!((-0.01..1e-3).contains(&run.energy_error()), "{}", run.energy_error());
}

#[test]
fn a_cradle_on_rods_passes_the_swing_along() {
    let hung: String = (0..4)
        .map(|ball| {
            format!("rod.r{ball}={{a='row[{ball}]',anchor_b=[{},0,0]}};", 0.2001 * f64::from(ball))
        })
        .collect();
    let cradle = "material.default = { restitution = 1, friction = 0 }
        lattice.row = { sphere = 0.1, counts = [4, 1, 1], spacing = 0.2001, origin = [0, -1, 0] }
        body.striker = { sphere = 0.1, position = [-0.8001, -0.8, 0] }
        rod.s = { a = 'striker', anchor_b = [-0.2001, 0, 0] }";
    let run = run(cradle, &format!("{hung} simulation.duration=1.03"));
    near(run.centres().iter().map(|centre| centre.x).fold(0.0, f64::max), 1.2, 0.01);
    near(run.body("striker").position.x, -0.2, 0.01);
}

#[test]
fn a_weight_on_a_rod_stands_still_on_its_light_foot() {
    let post = "plane.floor.normal = [0, 1, 0]
        body.foot = { box = [0.2, 0.2, 0.2], mass = 1, position = [0, 0.1, 0] }
        body.top = { sphere = 0.1, mass = 30, position = [0, 1, 0] }
        rod.post = { a = 'foot', b = 'top' }";
    let run = run(post, "simulation.duration=1");
    near_vector(run.body("top").position, [0.0, 1.0, 0.0], 3e-3);
    near(run.force("floor").y, -31.0 * G, 1.0);
}

#[test]
fn a_slender_body_that_hangs_off_its_axis_keeps_its_energy() {
    let hung =
        "body.b = { capsule = { radius = 0.02, length = 0.5 }, mass = 1, position = [1, -0.25, 0] }
        rod.r = { a = 'b', anchor_a = [0.02, 0.25, 0.01] }";
    near(run(hung, "simulation.duration=20").last.energy.total(), -0.25 * G, 0.1);
}

#[test]
fn a_chain_a_thousand_times_lighter_than_its_load_keeps_its_energy() {
    let links: String = (1..9)
        .map(|link| format!("rod.r{link}={{a='beads[{}]',b='beads[{link}]'}};", link - 1))
        .collect();
    let chain = "contact.model = 'none'
        lattice.beads = { sphere = 0.02, mass = 0.1, counts = [9, 1, 1], spacing = 0.1, origin = [0.1, 0, 0] }
        body.end = { sphere = 0.02, mass = 100, position = [1, 0, 0] }
        rod.top = { a = 'beads[0]' }
        rod.last = { a = 'beads[8]', b = 'end' }";
    near(
        run(chain, &format!("{links} simulation.duration=4")).last.energy.total(),
        0.0,
        0.01 * 100.0 * G,
    );
}

#[test]
fn bodies_on_rods_bounce_as_a_whole() {
    let bob = "plane.w={normal=[1,0,0],point=[0.6,0,0]}; body.b={sphere=0.1,mass=1,position=[1,0,0],velocity=[0,-2,0]}; rod.r={a='b'}";
    let bell =
        "plane.w={normal=[0,1,0]}; body.a={sphere=0.1,mass=1,position=[0,0.3,0],velocity=[0,-1,0]};
        body.b={sphere=0.1,mass=1,position=[0,1.3,0],velocity=[0,-1,0]}; rod.r={a='a',b='b'}";
    // The impulse that reverses the bob is its momentum over the cosine between its path and the normal.
    for (scene, impulse) in [(bob, 4.0 / 0.51_f64.sqrt()), (bell, 4.0)] {
        let run = run(ELASTIC_SPACE, scene);
        near(run.energy_error(), 0.0, 0.01);
        near(run.impacts[0].impulse / impulse, 1.0, 0.04);
        assert!(run.impacts.len() == 1 && run.body("b").velocity.y > 0.0);
    }
}

#[test]
fn rods_that_cannot_reach_stop_the_run() {
    let text = "simulation.duration = 99\nbody.b.sphere = 0.1
        rod.left = { a = 'b', anchor_b = [-1, 0, 0], length = 0.5 }
        rod.right = { a = 'b', anchor_b = [1, 0, 0], length = 0.5 }";
    let mut scene = phys_scene::Source::parse("", text).unwrap().build().unwrap();
    let error = (0..600).find_map(|_| scene.physics.step(&mut scene.world, 1.0 / 60.0).err());
    assert!(error.unwrap().to_string().contains("cannot reach their lengths"));
}
