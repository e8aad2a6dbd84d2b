//! Cylinders, hulls, parts and solids as bodies, against formulas and against boxes that are their twins.

use std::f64::consts::{FRAC_PI_4, PI};

use phys_world::{
    BodyBuilder, Cast, Motion, Physics, Position, Shape, Velocity, apply_impulse,
    glam::{DQuat, DVec3, dvec3},
    hecs::World,
};

use crate::run::{ELASTIC_SPACE, G, Run, near, near_vector, run, same_bits, source};

const CAN: &str = "cylinder = { radius = 0.5, length = 1 }";
const LYING: &str = "rotation = { axis = [1, 0, 0], angle_degrees = 90 }";
const HALVES: &str = "parts = [{ box = [0.5, 1, 1], position = [-0.25, 0, 0] }, { box = [0.5, 1, 1], position = [0.25, 0, 0] }]";
const ROCK: &str = "hull = [[0.5, 0.1, 0], [-0.4, 0.2, 0.1], [0, -0.4, 0.3], [0.1, 0.4, 0.3], [0, 0.1, -0.5], [-0.2, -0.3, -0.2], [0.3, -0.3, -0.1]]";
const HAMMER: &str = "parts = [{ box = [0.6, 0.2, 0.2] }, { cylinder = { radius = 0.06, length = 0.8 }, position = [0, 0.5, 0] }, { sphere = 0.1, position = [0.3, 0, 0] }]";
const FLOOR: &str = "plane.floor = { normal = [0, 1, 0] }";

fn corners(size: DVec3, centre: DVec3) -> [DVec3; 8] {
    let corner = |bits: usize| DVec3::from([0, 1, 2].map(|axis| [-0.5, 0.5][bits >> axis & 1]));
    std::array::from_fn(|bits| centre + corner(bits) * size)
}

/// The key of a box that is given as a hull.
fn hull(size: [f64; 3], centre: [f64; 3]) -> String {
    format!("hull = {:?}", corners(size.into(), centre.into()).map(|corner| corner.to_array()))
}

/// Level floors at a height of zero. Most have seams across x.
fn floors() -> [String; 5] {
    let tiles = |tile: &dyn Fn(f64) -> String| {
        let parts: Vec<_> = (-2..20).map(|x| format!("{{ {} }}", tile(x.into()))).collect();
        format!("body.floor = {{ motion = 'fixed', parts = [{}] }}", parts.join(", "))
    };
    [
        FLOOR.to_owned(),
        "body.floor = { motion = 'fixed', cylinder = { radius = 30, length = 1 }, position = [0, -0.5, 0] }".to_owned(),
        "mesh.floor = { waves = { size = [24, 4], cell = 0.4, amplitude = 0, wavelength = 1 }, position = [-3.1, 0, -2.13] }".to_owned(),
        tiles(&|x| format!("box = [1, 1, 4], position = [{x}, -0.5, 0]")),
        tiles(&|x| hull([1.0, 1.0, 4.0], [x, -0.5, 0.0])),
    ]
}

fn ring() -> String {
    let link = |side: i32| {
        let (y, x) = (f64::from(side) * FRAC_PI_4).sin_cos();
        let turn = format!("{{ axis = [0, 0, 1], angle_degrees = {} }}", 45 * side);
        format!(
            "{{ capsule = {{ radius = 0.05, length = 0.38 }}, position = [{}, {}, 0], rotation = {turn} }}",
            0.46 * x,
            0.46 * y
        )
    };
    format!("parts = [{}]", (0..8).map(link).collect::<Vec<_>>().join(", "))
}

#[test]
fn a_cylinder_rolls_down_any_floor_at_two_thirds_of_the_pull_and_never_hops() {
    for floor in floors() {
        let scene = format!("{floor}\nbody.roller = {{ {CAN}, {LYING}, position = [0, 0.5, 0] }}");
        let result = Run::watched(
            &scene,
            "simulation = { duration = 3, gravity = [1.5, -9.81, 0] }",
            |scene| {
                for velocity in scene.world.query_mut::<&Velocity>() {
                    near(velocity.0.y, 0.0, 5e-3);
                }
            },
        );
        let roller = result.body("roller");
        near_vector(roller.position, [4.5, 0.5, 0.0], 0.015);
        near(roller.spin.z, -6.0, 0.01);
        assert!(result.impacts.is_empty(), "{floor}");
    }
}

#[test]
fn a_given_inertia_sets_how_fast_it_rolls() {
    let scene = format!(
        "{FLOOR}\nbody.hoop = {{ {CAN}, {LYING}, position = [0, 0.5, 0], mass = 4, inertia = [0.8, 1, 0.8] }}"
    );
    let hoop = run(&scene, "simulation = { duration = 1, gravity = [2, -9.81, 0] }").body("hoop");
    near(hoop.velocity.x, 1.0, 2e-3);
}

#[test]
fn nothing_catches_on_a_seam() {
    let shapes = [
        hull([1.0; 3], [0.0; 3]),
        CAN.into(),
        HALVES.into(),
        "box = [1, 1, 1]".into(),
        "sphere = 0.5".into(),
    ];
    for (floor, shape) in
        floors().iter().flat_map(|floor| shapes.iter().map(move |shape| (floor, shape)))
    {
        let scene = format!(
            "{floor}\nbody.puck = {{ {shape}, position = [0, 0.5, 0], velocity = [5, 0, 0] }}"
        );
        let puck =
            run(&scene, "simulation.duration = 2; material.default.friction = 0").body("puck");
        near_vector(puck.position, [10.0, 0.5, 0.0], 1e-4);
        near_vector(puck.velocity, [5.0, 0.0, 0.0], 1e-4);
    }
}

#[test]
fn a_can_tips_in_any_direction_once_its_weight_passes_its_rim() {
    for (floor, heading) in floors().iter().zip([0.0_f64, 0.3, 0.6, 0.8, 2.0]) {
        let height = |share: f64| {
            let (z, x) = heading.sin_cos();
            let pull = format!(
                "simulation = {{ duration = 2, gravity = [{}, -10, {}] }}",
                5.0 * share * x,
                5.0 * share * z
            );
            let scene = format!(
                "{floor}\nbody.can = {{ cylinder = {{ radius = 0.25, length = 1 }}, position = [0, 0.5, 0] }}"
            );
            run(&scene, &format!("{pull}; material.default.friction = 1")).body("can").position.y
        };
        near(height(0.9), 0.5, 1e-3);
        near(height(1.1), 0.25, 0.01);
    }
}

#[test]
fn towers_and_log_piles_stand_still() {
    for shape in [&hull([1.0; 3], [0.0; 3]), CAN, HALVES] {
        let scene = format!(
            "{FLOOR}\nlattice.tower = {{ {shape}, counts = [1, 9, 1], spacing = 1, origin = [0, 0.5, 0], mass = 1 }}
            body.top = {{ {shape}, position = [0.1, 9.5, 0.05], mass = 100 }}"
        );
        let result = run(&scene, "simulation.duration = 3");
        near_vector(result.body("top").position, [0.1, 9.5, 0.05], 2e-3);
        near(result.force("floor").y, -109.0 * G, 1.0);
        assert!(result.fastest() < 1e-3, "{shape}");
    }
    let rise = 0.75_f64.sqrt();
    let rows = (0..4).map(|row| {
        let origin = [0.5 + 0.5 * f64::from(row), 0.5 + rise * f64::from(row), 0.0];
        format!("lattice.row{row} = {{ {CAN}, {LYING}, counts = [{}, 1, 1], spacing = 1, origin = {origin:?} }}\n", 4 - row)
    });
    let scene = rows.collect::<String>() + "container.rack = { min = [0, 0, -3], max = [4, 9, 3] }";
    let result = run(&scene, "simulation.duration = 3");
    near_vector(result.body("row3").position, [2.0, 0.5 + 3.0 * rise, 0.0], 1e-3);
    assert!(result.fastest() < 1e-4);
}

#[test]
fn a_corner_strikes_at_the_time_and_with_the_impulse_of_the_formula() {
    // A regular tetrahedron of edge 2√2 has I = 0.4 m about every axis.
    let turn = DQuat::from_rotation_z(0.3) * DQuat::from_rotation_x(0.9);
    let tips = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]]
        .map(|tip| turn * DVec3::from(tip));
    let lowest = *tips.iter().min_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    let points = tips.map(|tip| (tip + dvec3(7.0, 3.0, -2.0)).to_array());
    for floor in [
        FLOOR.to_owned(),
        format!(
            "body.floor = {{ motion = 'fixed', {} }}",
            hull([30.0, 2.0, 30.0], [0.0, -1.0, 0.0])
        ),
    ] {
        let scene = format!(
            "{ELASTIC_SPACE}\n{floor}\nbody.rock = {{ hull = {points:?}, mass = 2, velocity = [0, -4, 0] }}"
        );
        let impact = run(&scene, "").impacts[0];
        near(impact.time, (3.0 + lowest.y) / 4.0, 1e-9);
        near(
            impact.impulse,
            2.0 * 4.0 * 2.0 / (1.0 + lowest.cross(DVec3::Y).length_squared() / 0.4),
            1e-7,
        );
    }
}

#[test]
fn bodies_that_collide_in_space_keep_their_energy_and_both_momenta() {
    for shape in [ROCK, CAN, HAMMER, &ring()] {
        let scene = format!(
            "{ELASTIC_SPACE}
            lattice.left = {{ {shape}, counts = [1, 3, 3], spacing = 2.2, origin = [-2, 0, 0], velocity = [5, 0, 0], random_rotation = true }}
            lattice.right = {{ {HAMMER}, counts = [1, 3, 3], spacing = 2.2, origin = [2, 0, 0], velocity = [-3, 0, 0], random_rotation = true }}"
        );
        let result @ Run { first, last, .. } = &run(&scene, "");
        assert!(result.impacts.len() >= 4, "{shape}");
        near(result.energy_error(), 0.0, 1e-4);
        near_vector(last.momentum, first.momentum, 1e-6 * first.momentum.length());
        near_vector(
            last.angular_momentum,
            first.angular_momentum,
            1e-6 * first.angular_momentum.length(),
        );
    }
}

#[test]
fn nothing_passes_through_a_thin_wall() {
    let walls = [hull([80.0, 0.01, 80.0], [0.0; 3]), "cylinder = { radius = 40, length = 0.01 }".into(), "parts = [{ box = [40, 0.01, 80], position = [20, 0, 0] }, { box = [40, 0.01, 80], position = [-20, 0, 0] }]".into()];
    let shapes =
        [ROCK, HAMMER, &ring(), "cylinder = { radius = 0.5, length = 0.06 }", "sphere = 0.002"];
    for (wall, shape) in walls.iter().flat_map(|wall| shapes.map(|shape| (wall, shape))) {
        for (turn, restitution) in [(0, 0.0), (3, 0.0), (5, 0.8)] {
            let scene = format!(
                "simulation = {{ duration = 0.05, gravity = [0, 0, 0] }}
                material.default.restitution = {restitution}
                body.wall = {{ {wall}, motion = 'fixed' }}
                body.shot = {{ {shape}, position = [0.1, 3, 0.2], velocity = [0, -1000, 0], angular_velocity = [{turn}, 2, 3], rotation = {{ axis = [1, {turn}, 3], angle_degrees = 50 }} }}"
            );
            assert!(run(&scene, "").body("shot").position.y > 0.0, "{scene}");
        }
    }
}

#[test]
fn a_body_whose_origin_is_far_from_its_mass_moves_as_its_twin() {
    for link in ["spring.link = { stiffness = 1e5,", "rod.link = {"] {
        let swing = |shape: &str, shift: f64| {
            let scene = format!(
                "body.weight = {{ {shape}, position = [{}, 0, 0] }}
                {link} a = 'weight', anchor_a = [{}, 0.5, 0.2], anchor_b = [2, 3, 0] }}",
                3.0 - shift,
                0.5 + shift,
            );
            let weight = run(&scene, "simulation.duration = 1").body("weight");
            [weight.position + weight.orientation * DVec3::X * shift, weight.velocity, weight.spin]
        };
        let moved = swing(&hull([1.0, 1.0, 0.6], [3.0, 0.0, 0.0]), 3.0);
        for (found, twin) in moved.into_iter().zip(swing("box = [1, 1, 0.6]", 0.0)) {
            near_vector(found, twin, 1e-4);
        }
    }
}

#[test]
fn a_loaded_ball_rocks_with_the_period_of_the_formula() {
    let scene = format!(
        "{FLOOR}\nbody.ball = {{ sphere = 0.5, mass = 1, centre_of_mass = [0, -0.2, 0], position = [0, 0.5, 0], rotation = {{ axis = [0, 0, 1], angle_degrees = 3 }} }}"
    );
    let half_period = PI * ((0.1 + 0.3 * 0.3) / (G * 0.2)).sqrt();
    let ball = run(
        &scene,
        &format!("simulation = {{ duration = {half_period}, dt = {} }}", half_period / 200.0),
    )
    .body("ball");
    near(ball.orientation.to_scaled_axis().z.to_degrees(), -3.0, 0.03);
    near(ball.spin.z, 0.0, 5e-3);
}

#[test]
fn each_part_has_its_own_material() {
    let scene = format!(
        "{FLOOR}
        material.ice = {{ friction = 0 }}
        material.rubber = {{ restitution = 0.9 }}
        body.sledge = {{ parts = [{{ box = [1, 0.1, 1], material = 'ice' }}, {{ box = [0.2, 0.2, 0.2], position = [0, 0.15, 0] }}], position = [0, 0.05, 0], velocity = [1, 0, 0] }}
        body.pogo = {{ parts = [{{ sphere = 0.1, material = 'rubber' }}, {{ box = [0.2, 0.2, 0.2], position = [0, 0.3, 0] }}], position = [0, 1.1, 5] }}"
    );
    let (result, landing) = (run(&scene, "simulation.duration = 1"), (2.0 / G).sqrt());
    near(result.body("sledge").position.x, 1.0, 1e-4);
    near(result.body("pogo").velocity.y, G * (1.9 * landing - 1.0), 1e-4);
}

#[test]
fn a_ring_hangs_on_a_mesh_that_passes_through_its_centre() {
    let scene = format!(
        "mesh.rail = {{ waves = {{ size = [0.1, 3], cell = 0.2, amplitude = 0, wavelength = 1 }}, position = [0, 2, -1.5] }}
        body.ring = {{ {}, position = [0.05, 2.3, 0] }}",
        ring()
    );
    near_vector(
        run(&scene, "simulation.duration = 2").body("ring").position,
        [0.05, 2.0 - 0.41, 0.0],
        1e-3,
    );
}

#[test]
fn a_kinematic_body_turns_about_its_origin() {
    let scene = "body.paddle = { parts = [{ box = [2, 1, 0.1], position = [2, 0, 0] }], motion = 'kinematic', angular_velocity = [0, 1, 0] }
        body.ball = { sphere = 0.1, position = [2, 0, -0.15] }";
    let result = run(&format!("{ELASTIC_SPACE}\n{scene}"), "simulation.duration = 0.1");
    near_vector(result.body("paddle").position, DVec3::ZERO, 1e-12);
    near_vector(result.body("ball").velocity, [0.0, 0.0, -4.0], 1e-4);
}

#[test]
fn a_grain_on_a_seam_sinks_as_it_does_in_one_part() {
    let sunk = |floor: &str| {
        let scene = format!("{floor}\nbody.grain = {{ sphere = 0.1, position = [0.5, 0.1, 0] }}");
        0.1 - run(&scene, "simulation.duration = 1; contact.model = 'hertz'")
            .body("grain")
            .position
            .y
    };
    let (weight, modulus) = (1000.0 * 4.0 / 3.0 * PI * 1e-3 * G, 1e7 / (2.0 * (1.0 - 0.09)));
    let hertz = (0.75 * weight / (modulus * 0.1_f64.sqrt())).powf(2.0 / 3.0);
    floors().iter().for_each(|floor| near(sunk(floor), hertz, 0.01 * hertz));
}

#[test]
fn the_chain_stays_linked() {
    let result = Run::watched("chain", "simulation.duration = 2", |scene| {
        let mut query = scene.world.query::<(&Position, &Motion)>();
        let rings: Vec<_> =
            query.iter().filter(|own| *own.1 == Motion::Dynamic).map(|own| own.0.0).collect();
        // A ring that has slipped out of its neighbours has none this near.
        let linked =
            |ring: &DVec3| rings.iter().filter(|other| other.distance(*ring) < 0.17).count() - 1;
        assert!(rings.iter().map(linked).sum::<usize>() >= 2 * 19);
    });
    assert!(result.energy_error() <= 0.0 && result.last.max_overlap < 1e-3);
}

#[test]
fn a_mixed_heap_has_the_same_bits_on_any_threads_and_across_checkpoints() {
    let shapes =
        [ROCK, CAN, HAMMER, &ring(), "box = [0.5, 0.6, 0.7], centre_of_mass = [0.1, 0, 0]"];
    let lattices = shapes.iter().zip(0..).map(|(shape, layer)| {
        let origin = [1.0, 1.0 + 1.6 * f64::from(layer), 1.0];
        format!("lattice.layer{layer} = {{ {shape}, counts = [8, 1, 8], spacing = 1.6, origin = {origin:?}, velocity = [0, -12, 0], random_rotation = true }}\n")
    });
    same_bits(&source(&(lattices.collect::<String>() + FLOOR), "simulation.duration = 1"));
}

#[test]
fn impulses_casts_and_overlaps_find_a_shape_where_its_points_are() {
    let (mut world, mut physics) = (World::new(), Physics::default());
    let shape = Shape::hull(&corners(DVec3::ONE, DVec3::X * 5.0)).unwrap();
    let cube = physics.spawn(&mut world, BodyBuilder::new(shape).mass(6.0)).unwrap();
    let floor = physics
        .spawn(&mut world, BodyBuilder::new(Shape::plane(DVec3::Y * -2.0, DVec3::Y).unwrap()))
        .unwrap();

    let queries = physics.queries(&world).unwrap();
    near(queries.cast(&Cast::ray(DVec3::ZERO, DVec3::X).unwrap()).unwrap().distance, 4.5, 1e-12);
    near(queries.time_of_impact(cube, floor, 9.0).unwrap().unwrap().time, (3.0 / G).sqrt(), 1e-8);
    let pole = Shape::cylinder(0.25, 4.2).unwrap();
    let depths = |x: f64| -> Vec<_> {
        let found = queries.overlaps(&pole, DVec3::X * x, DQuat::IDENTITY).unwrap();
        found.iter().map(|own| (own.entity, (own.depth * 1e6).round())).collect()
    };
    assert_eq!(depths(0.0), [(floor, 1e5)]);
    assert_eq!(depths(4.3), [(cube, 5e4), (floor, 1e5)]);

    apply_impulse(&mut world, cube, DVec3::Y * 6.0, DVec3::X * 5.5).unwrap();
    near_vector(world.get::<&Velocity>(cube).unwrap().0, DVec3::Y, 1e-12);
    near_vector(world.get::<&phys_world::AngularVelocity>(cube).unwrap().0, DVec3::Z * 3.0, 1e-9);
}

#[test]
fn a_fast_wheel_keeps_its_heading() {
    let wheel = "cylinder = { radius = 0.3, length = 0.2 }, position = [0, 0.3, 0], velocity = [30, 0, 0], angular_velocity = [0, 0, -100]";
    let result =
        run(&format!("{FLOOR}\nbody.wheel = {{ {wheel}, {LYING} }}"), "simulation.duration = 5");
    near_vector(result.body("wheel").position, [150.0, 0.3, 0.0], 0.02);
}

#[test]
fn a_post_that_topples_stops_on_a_mesh_where_it_does_on_a_plane() {
    let [plane, _, mesh, ..] = floors();
    let post = "material.default.friction = 1\nbody.post = { cylinder = { radius = 0.5, length = 2 }, position = [0, 1, 0] }";
    for heading in [0.0_f64, 20.0] {
        let (z, x) = heading.to_radians().sin_cos();
        let settings = format!(
            "simulation = {{ duration = 3, gravity = {:?} }}",
            [0.55 * G * x, -G, 0.55 * G * z]
        );
        let end = |floor: &str| run(&format!("{floor}\n{post}"), &settings).body("post").position;
        near_vector(end(&mesh), end(&plane).to_array(), 0.005);
    }
}

#[test]
fn a_can_that_spins_on_its_end_is_braked_as_by_an_even_pressure() {
    let scene = format!(
        "{FLOOR}\nbody.can = {{ {CAN}, position = [0, 0.5, 0], angular_velocity = [0, 20, 0] }}"
    );
    near(
        run(&scene, "simulation.duration = 1").body("can").spin.y,
        20.0 - 4.0 * 0.5 * G / (3.0 * 0.5),
        0.05,
    );
}

#[test]
fn a_body_that_starts_sunk_across_a_seam_comes_out_on_top() {
    for (floor, shape) in floors()[3..]
        .iter()
        .flat_map(|floor| ["sphere = 0.2", "box = [0.4, 0.4, 0.4]"].map(|shape| (floor, shape)))
    {
        let result = run(
            &format!("{floor}\nbody.sunk = {{ {shape}, position = [0.5, -0.05, 0] }}"),
            "simulation.duration = 2",
        );
        near(result.body("sunk").position.y, 0.2, 2e-3);
    }
}
