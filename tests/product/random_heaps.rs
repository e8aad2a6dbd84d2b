//! Seeded heaps of deformables and bodies in a narrow shaft, judged by what must hold in any of them.

use crate::{crossings::crossed_triangles, dice::Dice, run::source};

/// One thing, with its middle at the height `y`. It is at most 0.4 m high.
fn layer(dice: &mut Dice, name: u32, y: f64) -> String {
    let speed = dice.pick(&[0.0, 1.0, 5.0]);
    let common =
        format!("material = '{}', velocity = {:?}", dice.pick(&["a", "b"]), dice.vector(speed));
    let solver = dice.pick(&["relaxation", "relaxation", "relaxation", "explicit", "implicit"]);
    let [x, tilt, z] = dice.vector(0.15);
    let [across, along] = [(); 2].map(|()| dice.pick(&[5, 8, 11]));
    let (mass, stiffness) = (dice.pick(&[0.05, 0.3, 2.0]), dice.pick(&["", "stiffness = 3000,"]));
    match dice.pick(&[0, 0, 0, 1, 2, 3, 3, 3]) {
        0 => format!(
            "cloth.n{name} = {{ {common}, solver = '{solver}', {stiffness} mass = {mass}, origin = {:?}, u = [0.7, 0, 0], v = [0, {tilt}, 0.7], points = [{across}, {along}], pin = {} }}",
            [x - 0.35, y, z - 0.35],
            dice.pick(&["[]", "[]", "[]", "[0, 4]"])
        ),
        1 => format!(
            "rope.n{name} = {{ {common}, solver = '{solver}', {stiffness} mass = {mass}, from = {:?}, to = {:?}, segments = {} }}",
            [-0.45, y, z],
            [0.45, y + tilt, x],
            2 * along
        ),
        2 => format!(
            "jelly.n{name} = {{ {common}, solver = '{solver}', mass = {}, young = 5e4, origin = {:?}, size = [0.3, 0.3, 0.3], points = [4, 4, 4] }}",
            dice.pick(&[3.0, 25.0]),
            [x - 0.15, y - 0.15, z - 0.15]
        ),
        _ => format!(
            "body.n{name} = {{ {common}, {}, mass = {}, position = {:?}, rotation = {{ axis = {:?}, angle_degrees = 70 }}, angular_velocity = {:?} }}",
            dice.pick(&[
                "sphere = 0.02",
                "sphere = 0.15",
                "box = [0.2, 0.2, 0.2]",
                "box = [0.28, 0.02, 0.25]",
                "capsule = { radius = 0.02, length = 0.3 }"
            ]),
            dice.pick(&[0.02, 1.0, 30.0]),
            [x, y, z],
            dice.vector(1.0),
            dice.vector(6.0)
        ),
    }
}

fn shaft(seed: u64) -> String {
    let mut dice = Dice(seed);
    let mut text = "simulation.duration = 1.2\ncontainer.shaft = { min = [-0.55, 0, -0.55], max = [0.55, 3, 0.55] }\n".to_owned();
    for name in ["a", "b"] {
        let (friction, restitution) = (dice.pick(&[0.0, 0.3, 1.0]), dice.pick(&[0.0, 0.5]));
        text += &format!(
            "material.{name} = {{ friction = {friction}, restitution = {restitution} }}\n"
        );
    }
    (0..5).fold(text, |text, name| {
        text + &layer(&mut dice, name, 0.25 + 0.42 * f64::from(name)) + "\n"
    })
}

#[test]
fn nothing_crosses_or_gains_energy() {
    // In the last three, a box is squeezed between a surface and the floor at the end of a step.
    for seed in (0..6).chain([82, 86, 106]) {
        let text = shaft(seed);
        let mut scene = source(&text, "").build().unwrap_or_else(|error| panic!("{error}\n{text}"));
        let first = scene.physics.measure(&scene.world).unwrap().energy.total();
        while !scene.is_finished() {
            scene.step().unwrap();
            let gain = scene.physics.measure(&scene.world).unwrap().energy.total() / first - 1.0;
            let crossed = crossed_triangles(&scene);
            assert!(
                gain < 0.05 && crossed == 0,
                "seed {seed} at {} s: gain {gain}, {crossed} crossed\n{text}",
                scene.time()
            );
        }
    }
}
