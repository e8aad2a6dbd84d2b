//! The exact contact model.

use phys_scene::Source;

use crate::run::{BALL_ON_FLOOR, ELASTIC_SPACE, G, near, near_vector, run};

#[test]
fn bounces_follow_the_geometric_series_and_time_goes_on_past_its_sum() {
    let floor = "mesh.m={vertices=[[-9,1,-9],[9,1,-9],[0,1,9]],triangles=[[0,1,2]]}; body.ball.position=[0,2.5,0]";
    for (drop, height) in [("body.ball.position=[0,1.5,0]", 0.5), (floor, 1.5)] {
        let run = run(
            BALL_ON_FLOOR,
            &format!(
                "{drop}; contact.model=exact; material.default.restitution=0.7; simulation.duration=5"
            ),
        );
        assert!(run.impacts.len() > 20);
        for (bounce, impact) in (0..20).zip(&run.impacts) {
            near(
                impact.time,
                (2.0 / G).sqrt() * (1.0 + 1.4 * (1.0 - 0.7_f64.powi(bounce)) / 0.3),
                1e-9,
            );
        }
        near_vector(run.body("ball").position, [0.0, height, 0.0], 1e-3);
        near_vector(run.body("ball").velocity, [0.0; 3], 1e-4);
    }
}

#[test]
fn the_count_of_impacts_spells_pi() {
    for (ratio, impacts) in [(1.0, 3), (1e2, 31), (1e4, 314), (1e8, 31415)] {
        assert_eq!(
            run("pi", &format!("body.heavy.mass={ratio}; simulation.duration=60")).impacts.len(),
            impacts
        );
    }
}

#[test]
fn a_gas_keeps_its_energy_to_rounding_and_never_overlaps() {
    for gravity in ["[0,0,0]", "[0,-9.81,0]"] {
        let small = "lattice.atoms.counts=[8,8,8]; container.box.max=[12,12,12]";
        let run =
            run("gas", &format!("{small}; contact.model=exact; simulation.gravity={gravity}"));
        near(run.energy_error(), 0.0, 1e-11);
        assert!(run.impacts.len() > 5000 && run.last.max_overlap < 1e-9);
    }
}

#[test]
fn the_length_of_the_step_changes_nothing() {
    let few = "container.box={min=[0,0,0],max=[4,4,4]}; contact.model=exact; simulation.gravity=[0,-9.81,0];
        lattice.a={sphere=0.5,counts=[2,2,2],spacing=2,origin=[1,1,1],random_velocity=3}";
    let [fine, coarse] = [0.001, 0.5]
        .map(|dt| run(ELASTIC_SPACE, &format!("{few}; simulation.dt={dt}; simulation.substeps=1")));
    assert!(fine.impacts.len() > 15 && fine.impacts.len() == coarse.impacts.len());
    near_vector(fine.body("a").position, coarse.body("a").position, 1e-8);
}

#[test]
fn a_ball_that_has_come_to_rest_bounces_again_when_struck() {
    let striker = "body.striker={sphere=0.5,mass=1,position=[-9,0.5,0],velocity=[4,0,0]}";
    let run = run(
        BALL_ON_FLOOR,
        &format!(
            "{striker}; contact.model=exact; material.default={{restitution=0.5,friction=0}}; simulation.duration=3"
        ),
    );
    near(run.body("ball").velocity.x, 3.0, 1e-5);
    near(run.impacts.last().unwrap().time, 2.0, 1e-5);
}

#[test]
fn an_inelastic_crowd_settles() {
    let pile = "lattice.balls.counts=[6,6,6]; container.box.max=[6.6,30,6.6]; material.default.restitution=0.5";
    let run = run("pile", &format!("{pile}; contact.model=exact; simulation.duration=6"));
    near(run.force("box").y / (216e3 * std::f64::consts::PI / 6.0 * G), -1.0, 0.01);
    assert!(run.last.max_overlap < 0.01 && run.last.energy.kinetic < 216.0);
}

#[test]
fn what_it_cannot_do_exactly_is_refused_by_name() {
    for (change, name) in [
        ("body.b={box=[1,1,1]}", "a box"),
        ("body.b={capsule={radius=1,length=1}}", "a capsule"),
        ("spring.s={a='ball',stiffness=1}", "a spring"),
        ("rod.r={a='ball'}", "a rod"),
        ("simulation.drag=1", "drag"),
        ("simulation.integrator=euler", "euler"),
        ("plane.p={normal=[1,0,0],motion='kinematic'}", "kinematic plane"),
        ("body.b={sphere=1,motion='kinematic',keyframes=[{time=0}]}", "keyframes"),
    ] {
        let mut source = Source::parse("", BALL_ON_FLOOR).unwrap();
        for change in [change, "contact.model=exact", "simulation.duration=1"] {
            source.set(change).unwrap();
        }
        let error = source.build().unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("exact"), "{error}");
    }
}
