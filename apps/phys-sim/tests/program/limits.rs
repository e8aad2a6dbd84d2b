//! Each row of `docs/limits.md`, at the limit and one past it.

use std::{
    fs::{self, File},
    io::Write,
    process::Command,
};

use tempfile::TempDir;

use crate::{command, fails, in_shell, json};

struct Trial(TempDir);

impl Trial {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// A file that starts with `start`, and has no data on the disk after that.
    fn hollow(&self, name: &str, start: &[u8], length: u64) {
        let mut file = File::create(self.0.path().join(name)).unwrap();
        file.write_all(start).and_then(|()| file.set_len(length)).unwrap();
    }

    fn scene(&self, text: &str) -> &'static str {
        let duration = if text.contains("duration") { "" } else { "simulation.duration = 0\n" };
        self.write("scene.toml", format!("{duration}{text}"));
        "check scene.toml"
    }

    fn check(&self, text: &str) -> Command {
        command(self.0.path(), self.scene(text))
    }

    /// In 600 MB of address space, what is at a vast limit is refused only for its memory.
    fn cramped(&self, arguments: &str) -> Command {
        let mut shell =
            in_shell(self.0.path(), &format!("ulimit -v 600000; exec \"$0\" {arguments}"));
        shell.env("RAYON_NUM_THREADS", "1");
        shell
    }

    #[track_caller]
    fn holds(&self, at: &str, past: &str, words: &str) {
        json(&mut self.check(at));
        fails(&mut self.check(past), 2, words);
    }
}

const MEMORY: &str = "the limit on address space";

#[test]
fn numbers_are_taken_at_their_limits_and_refused_one_bit_past() {
    let ball = "body.a.sphere = 1\n";
    let rod = format!("{ball}rod.r = {{ a = 'a', anchor_b = [2, 0, 0], length = @ }}");
    let rows = [
        ("body.a = { sphere = @, mass = 1 }", "radius", [1e-9, 1e9]),
        ("body.a = { capsule = { radius = @, length = 1 }, mass = 1 }", "radius", [1e-9, 1e9]),
        ("body.a = { capsule = { radius = 1, length = @ } }", "length", [0.0, 1e9]),
        ("body.a = { box = [1, @, 1], mass = 1 }", "size", [2e-9, 2e9]),
        (&rod, "length", [1e-9, 1e9]),
        ("body.a = { sphere = 1, mass = @ }", "mass", [1e-30, 1e35]),
        ("body.a = { sphere = 1, position = [0, @, 0] }", "position", [-1e15, 1e15]),
        ("body.a = { sphere = 1, velocity = [@, 0, 0] }", "velocity", [-1e15, 1e15]),
        (
            "body.a = { sphere = 1, angular_velocity = [0, 0, @] }",
            "angular_velocity",
            [-1e15, 1e15],
        ),
        ("simulation.gravity = [0, @, 0]", "gravity", [-1e15, 1e15]),
        ("simulation.dt = @", "dt", [1e-18, 1e12]),
        ("material.default.friction = @", "friction", [0.0, 1e6]),
    ];
    let trial = Trial::new();
    for (scene, name, [least, most]) in rows {
        for (at, past) in [(least, f64::next_down(least)), (most, f64::next_up(most))] {
            let [at, past] = [at, past].map(|number| scene.replace('@', &format!("{number:e}")));
            trial.holds(&at, &past, &format!("{name} "));
            fails(&mut trial.check(&past), 2, "limit");
        }
    }
}

#[test]
fn counts_are_taken_at_their_limits_and_refused_one_past() {
    let hair = |keys: String| {
        format!(
            "body.head = {{ sphere = 1, motion = 'fixed' }}\nhair.h = {{ head = 'head', strands = 1, segment_length = 1, mass = 1, {keys} }}"
        )
    };
    let list = |count: u64, item: &dyn Fn(u64) -> String| (0..count).map(item).collect::<String>();
    type WithCount<'a> = &'a dyn Fn(u64) -> String;
    let rows: [(u64, WithCount, &str); 10] = [
        (
            1_000_000_000_000,
            &|n| format!("simulation = {{ duration = {n}, dt = 1 }}"),
            "limit of 1e12",
        ),
        (1 << 20, &|n| format!("simulation.substeps = {n}"), "limit of 1048576"),
        (4096, &|n| hair(format!("segments = {n}")), "4096"),
        (1000, &|n| hair(format!("segments = 1, iterations = {n}")), "1000"),
        (1024, &|n| list(n - 1, &|i| format!("[material.m{i}]\n")), "limit of 1024"),
        (32, &|n| format!("body.a = {{ sphere = 1, layers = [{}] }}", n - 1), "limit of 31"),
        (128, &|n| format!("body.{}.sphere = 1", "a".repeat(n as usize)), "limit of 128"),
        (
            1024,
            &|n| {
                let sizes =
                    list(n, &|_| format!("{{ radius = 1, count_share = {} }},", 1.0 / n as f64));
                format!(
                    "emitter.e = {{ min = [0, 0, 0], max = [1, 1, 1], count = 1, sizes = [{sizes}] }}"
                )
            },
            "limit of 1024",
        ),
        (
            u32::MAX.into(),
            &|n| {
                format!(
                    "emitter.e = {{ min = [0, 0, 0], max = [1, 1, 1], sphere = 1, rate = 1, count = {n} }}"
                )
            },
            "limit of 4294967295",
        ),
        (500, &|n| format!("periodic.x = [0, 2]\nbody.a.sphere = 0.{n}"), "two diameters"),
    ];
    let trial = Trial::new();
    for (limit, scene, words) in rows {
        trial.holds(&scene(limit), &scene(limit + 1), words);
    }
}

#[test]
fn nesting_stops_at_eighty_levels() {
    let trial = Trial::new();
    for (depth, words) in [(80, "unknown key"), (81, "limit of 80 levels")] {
        let (lists, tables) = (
            "[".repeat(depth) + &"]".repeat(depth),
            "{ a = ".repeat(depth) + "1" + &" }".repeat(depth),
        );
        for text in
            [format!("a = {lists}"), format!("a = {tables}"), "a.".repeat(depth - 1) + "a = 1"]
        {
            fails(&mut trial.check(&text), 2, words);
        }
    }
}

#[test]
fn what_is_vast_is_refused_by_its_count_or_else_by_its_memory() {
    let head = "body.head = { sphere = 1, motion = 'fixed' }\nhair.h = { head = 'head', segment_length = 1, mass = 1";
    let rows = [
        (
            "lattice.l = { sphere = 1, spacing = 3, counts = [@, 1, 1] }",
            200_000_000,
            "limit of 200000000",
        ),
        (
            "rope.r = { from = [0, 0, 0], to = [1, 0, 0], mass = 1, segments = @ }",
            (1 << 24) - 1,
            "limit of 16777216",
        ),
        (
            "cloth.c = { u = [1, 0, 0], v = [0, 1, 0], mass = 1, points = [@, 2] }",
            1 << 23,
            "limit of 16777216",
        ),
        ("jelly.j = { size = 1, young = 1, points = [@, 2, 2] }", 1 << 22, "limit of 16777216"),
        (&format!("{head}, segments = 1, strands = @ }}"), 1 << 23, "limit of 16777216"),
        (
            "mesh.m.revolve = { profile = [[1, 0], [1, 1]], segments = @ }",
            5_000_000,
            "limit of 10000000",
        ),
        (
            "mesh.m.waves = { size = [@, 1], cell = 1, amplitude = 1, wavelength = 1 }",
            5_000_000,
            "limit of 10000000",
        ),
    ];
    let trial = Trial::new();
    for (scene, limit, words) in rows {
        for (count, words) in [(limit, MEMORY), (limit + 1, words)] {
            fails(
                &mut trial.cramped(trial.scene(&scene.replace('@', &count.to_string()))),
                2,
                words,
            );
        }
    }
}

#[test]
fn a_file_is_refused_by_its_size_before_it_is_read() {
    let trial = Trial::new();
    trial.write("mesh.toml", "simulation.duration = 0\nmesh.m.file = 'a.obj'");
    trial.write("table.toml", "simulation.duration = 0\nimport.t.file = 'a.csv'");
    let rows = [
        ("a.toml", "", "check a.toml", 64, MEMORY),
        ("a.obj", "", "check mesh.toml", 1 << 10, MEMORY),
        ("a.csv", "x,y,z,radius\nfirst,2,3,4\n", "check table.toml", 4 << 10, "line 2"),
        ("saved", "PHYSCKPT", "resume saved --threads 1", 256 << 10, MEMORY),
    ];
    for (name, start, arguments, mebibytes, words) in rows {
        trial.hollow(name, start.as_bytes(), mebibytes << 20);
        fails(&mut trial.cramped(arguments), 2, words);
        trial.hollow(name, start.as_bytes(), (mebibytes << 20) + 1);
        fails(&mut trial.cramped(arguments), 2, &format!("limit of {mebibytes} MiB"));
    }

    for (count, words) in [(20_000_000, MEMORY), (20_000_001_u32, "limit of 20000000")] {
        let header = [&[0; 80][..], &count.to_le_bytes()].concat();
        trial.hollow("a.stl", &header, 84 + 50 * u64::from(count));
        fails(&mut trial.cramped(trial.scene("mesh.m.file = 'a.stl'")), 2, words);
    }
}

#[test]
fn a_later_table_is_refused_before_a_large_one_is_read() {
    let trial = Trial::new();
    trial.hollow("bad.csv", b"no table\n", 16 << 20);
    trial.hollow("vast.obj", b"", 2 << 30);
    for (later, words) in [
        ("", "bad.csv"),
        ("body.a.sphere = 2e9", "radius"),
        ("lattice.l = { sphere = 1, mass = 1e36, counts = [1, 1, 1], spacing = 1 }", "mass"),
        ("mesh.m.file = 'vast.obj'", "limit of 1024 MiB"),
        ("cloth.c.points = [5000, 5000]", "limit of 16777216"),
    ] {
        fails(&mut trial.check(&format!("import.t.file = 'bad.csv'\n{later}")), 2, words);
    }
}

#[test]
fn a_table_has_so_many_cells_and_titles() {
    let trial = Trial::new();
    let scene = "import.t = { file = 'a.csv', sphere = 1, ignore = ['c'] }";
    let wide =
        |cells: usize| format!("x,y,z{}\n1,2,3{}", ",c".repeat(cells - 3), ",0".repeat(cells - 3));
    let tall = |above: usize| "title\n".repeat(above - 1) + "x,y,z\n1,2,3";
    for (at, past, words) in
        [(wide(4096), wide(4097), "limit of 4096"), (tall(1000), tall(1001), "limit of 1000")]
    {
        trial.write("a.csv", at);
        assert_eq!(json(&mut trial.check(scene))["bodies"], 1);
        trial.write("a.csv", past);
        fails(&mut trial.check(scene), 2, words);
    }
}

/// Each is refused on the line after its limit is reached, so the limit itself has passed.
#[test]
fn an_obj_file_has_so_many_corners_triangles_and_vertices() {
    let (trial, face) = (Trial::new(), |corners| format!("f{}\n", " 1".repeat(corners)));
    for (text, words) in [
        (
            face(10_000) + &face(10_001),
            "line 2: it has more corners in one face than the limit of 10000",
        ),
        (
            face(5002).repeat(4000) + &face(3),
            "line 4001: it has more triangles than the limit of 20000000",
        ),
        (
            "v 0 0 0\n".repeat(60_000_001),
            "line 60000001: it has more vertices than the limit of 60000000",
        ),
    ] {
        trial.write("a.obj", text);
        fails(&mut trial.check("mesh.m.file = 'a.obj'"), 2, words);
    }
}

#[test]
fn the_pendulum_study_takes_four_million_steps() {
    // A file in the place of its folder stops it before it starts.
    let trial = Trial::new();
    trial.write("file", "");
    for (steps, words) in [(4_000_000, "\"file\""), (4_000_001, "limit of 4e6")] {
        let study = format!("pendulum --dt 1 --duration {steps} --out file");
        fails(&mut command(trial.0.path(), &study), 2, words);
    }
}

#[test]
fn a_step_fails_by_name_past_its_limits() {
    let trial = Trial::new();
    let run = |text: &str| {
        trial.scene(&format!(
            "simulation = {{ duration = 1, dt = 1, gravity = [0, 0, 0], substeps = 1 }}\n{text}"
        ));
        command(trial.0.path(), "run scene.toml")
    };
    let bullet = |speed| {
        format!("periodic.x = [0, 1]\nbody.a = {{ sphere = 0.1, velocity = [{speed}, 0, 0] }}")
    };
    json(&mut run(&bullet(8.0)));
    fails(&mut run(&bullet(8.001)), 1, "at most 8 periods");

    // It crosses a gap of 1 m between impacts.
    let rattle = |impacts: u32| {
        format!(
            "contact.model = 'exact'\nmaterial.default = {{ restitution = 1, friction = 0 }}
            container.box = {{ min = [-1, -9, -9], max = [1, 9, 9] }}
            body.a = {{ sphere = 0.5, velocity = [{impacts}, 0, 0] }}"
        )
    };
    assert_eq!(json(&mut run(&rattle(1 << 22)))["impacts"], 1 << 22);
    fails(&mut run(&rattle((1 << 22) + 1)), 1, "4194304 impacts in one substep");

    let crossing =
        "lattice.l = { sphere = 0.1, counts = [20, 20, 20], spacing = 0.3, random_velocity = 1e6 }";
    fails(&mut run(crossing), 1, "thousands of others");

    // 4,129 bodies in one place have more pairs than 32 each and 2²³ besides.
    let heap =
        |count| format!("lattice.l = {{ sphere = 1, counts = [{count}, 1, 1], spacing = 1e-6 }}");
    trial.holds(&heap(4128), &heap(4129), "which is the limit");
}

#[test]
fn a_deformable_takes_so_many_substeps_by_default() {
    let trial = Trial::new();
    let jelly = |dt: f64| {
        format!("simulation.dt = {dt:e}\njelly.j = {{ size = 1, points = [2, 2, 2], young = 1e9 }}")
    };
    // The longest step that is taken, by bisection.
    let (mut taken, mut refused) = (1.0, 1e3);
    for _ in 0..28 {
        let middle = f64::midpoint(taken, refused);
        let is_taken = trial.check(&jelly(middle)).output().unwrap().status.success();
        *if is_taken { &mut taken } else { &mut refused } = middle;
    }
    assert_eq!(json(&mut trial.check(&jelly(taken)))["substeps"], 65_536);
    fails(&mut trial.check(&jelly(refused)), 2, "65536 substeps, the limit");
}
