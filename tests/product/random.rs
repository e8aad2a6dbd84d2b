//! Seeded scenes of everything rigid in a closed room, judged by what must hold in any of them.

use crate::{
    dice::Dice,
    run::{Run, source},
};

const SIDE: f64 = 3.0;

struct Room {
    dice: Dice,
    text: String,
    /// The least inner radius of a body.
    thinnest: f64,
}

impl Room {
    fn new(seed: u64) -> Self {
        let text = format!(
            "simulation = {{ duration = 1.5, seed = {seed} }}\ncontainer.room = {{ min = [0, 0, 0], max = {:?} }}\n",
            [SIDE; 3]
        );
        let mut room = Self { dice: Dice(seed), text, thinnest: f64::INFINITY };
        for name in ["a", "b", "c"] {
            let density = room.dice.pick(&[300, 1000, 8000]);
            let friction = room.dice.pick(&[0.0, 0.3, 1.0]);
            let restitution = room.dice.pick(&[0.0, 0.0, 0.5, 1.0]);
            let rolling = room.dice.pick(&[0.0, 0.0, 0.05]);
            room.text += &format!(
                "material.{name} = {{ density = {density}, friction = {friction}, restitution = {restitution}, rolling_friction = {rolling} }}\n"
            );
        }
        // Two columns, so that things land on one another.
        for cell in 0..6 {
            room.fill(cell, [0.5 + f64::from(cell / 3), 0.5 + f64::from(cell % 3), 0.5]);
        }
        room
    }

    /// The keys of a body that fits in a ball of radius `reach`.
    fn body(&mut self, reach: f64) -> String {
        let radius = reach * self.dice.between(0.3, 0.5);
        let sizes = [(); 3].map(|()| reach * self.dice.between(0.4, 1.1));
        let (shape, inner) = match self.dice.pick(&[0, 1, 2]) {
            0 => (format!("sphere = {}", 2.0 * radius), 2.0 * radius),
            1 => (format!("box = {sizes:?}"), 0.5 * sizes.into_iter().fold(reach, f64::min)),
            _ => (format!("capsule = {{ radius = {radius}, length = {reach} }}"), radius),
        };
        self.thinnest = self.thinnest.min(inner);
        let speed = self.dice.pick(&[0.0, 1.0, 4.0]);
        format!(
            "{shape}, material = '{}', velocity = {:?}",
            self.dice.pick(&["a", "b", "c"]),
            self.dice.vector(speed)
        )
    }

    fn fill(&mut self, cell: u32, centre @ [x, y, z]: [f64; 3]) {
        let table = match self.dice.pick(&[0, 0, 0, 1, 1, 2, 3]) {
            0 => {
                let reach = self.dice.between(0.1, 0.45);
                let (body, axis, spin) =
                    (self.body(reach), self.dice.vector(1.0), self.dice.vector(6.0));
                format!(
                    "body.n{cell} = {{ {body}, position = {centre:?}, rotation = {{ axis = {axis:?}, angle_degrees = 70 }}, angular_velocity = {spin:?} }}"
                )
            }
            1 => {
                let (body, origin) = (self.body(0.13), centre.map(|middle| middle - 0.3));
                format!(
                    "lattice.n{cell} = {{ {body}, counts = [3, 3, 3], spacing = 0.3, origin = {origin:?}, jitter = 0.01, random_rotation = true }}"
                )
            }
            2 => {
                let ends = [("a", -0.25), ("b", 0.25)].map(|(end, offset)| {
                    format!(
                        "body.n{cell}{end} = {{ {}, position = {:?} }}\n",
                        self.body(0.2),
                        [x + offset, y, z]
                    )
                });
                let (kind, stiffness) =
                    self.dice.pick(&[("rod", ""), ("spring", ", stiffness = 3000, damping = 2")]);
                format!(
                    "{}{kind}.n{cell} = {{ a = 'n{cell}a', b = 'n{cell}b'{stiffness} }}",
                    ends.concat()
                )
            }
            _ => format!(
                "mesh.n{cell} = {{ revolve = {{ profile = [[0, -0.15], [0.2, -0.1], [0.4, 0.15]], segments = 12 }}, position = {centre:?} }}"
            ),
        };
        self.text += &(table + "\n");
    }
}

#[test]
fn nothing_escapes_sinks_in_or_gains_energy() {
    for seed in 0..40 {
        let Room { text, thinnest, .. } = Room::new(seed);
        let mut scene = source(&text, "").build().unwrap_or_else(|error| panic!("{error}\n{text}"));
        let first = scene.physics.measure(&scene.world).unwrap();
        while !scene.is_finished() {
            let report = scene.step().unwrap();
            let now = scene.physics.measure(&scene.world).unwrap();
            let (gain, overlap) =
                (now.energy.total() / first.energy.total() - 1.0, now.max_overlap / thinnest);
            assert!(
                gain < 0.01 && overlap < 0.1 && report.unconverged.is_none(),
                "seed {seed} at {} s: gain {gain}, overlap {overlap}, {report:?}\n{text}",
                scene.time()
            );
        }
        let centres = Run { scene, first, last: first, impacts: Vec::new() }.centres();
        assert!(
            centres.iter().all(|centre| centre.min_element() > 0.0 && centre.max_element() < SIDE),
            "seed {seed}"
        );
    }
}
