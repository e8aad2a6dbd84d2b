//! What scene files mean, and what is said about their mistakes.

use phys_scene::{BuiltIn, Scene, Source};
use phys_world::{Mass, Position, Spring, glam::DVec3};

const BALL: &str = "[simulation]\nduration = 1\n[body.ball]\nsphere = 0.5\n";

fn build(extra: &str, changes: &[&str]) -> Result<Scene, String> {
    let built = Source::parse("scene.toml", &format!("{BALL}{extra}")).and_then(|mut source| {
        changes.iter().try_for_each(|change| source.set(change))?;
        source.build()
    });
    built.map_err(|error| error.to_string())
}

fn positions(scene: &Scene) -> Vec<DVec3> {
    scene.world.query::<&Position>().iter().map(|position| position.0).collect()
}

#[test]
fn each_mistake_in_a_file_shows_its_line_and_its_cause() {
    let cases = [
        ("postion = [0, 1, 0]", 5, "did you mean \"position\""),
        ("position = [0, 1]", 5, "three numbers"),
        ("velocity = [nan, 0, 0]", 5, "finite"),
        ("mass = 0", 5, "mass must be"),
        ("mass = ", 5, "scene.toml"),
        ("material = 'granite'", 5, "granite"),
        ("motion = 'fixed'\nvelocity = [1, 0, 0]", 6, "kinematic"),
        ("layers = [32]", 5, "limit"),
        (
            "[rope.r]\nfrom = [0, 0, 0]\nto = [1, 0, 0]\nsegments = 4\nmass = 1\npin = [5]",
            10,
            "from 0 to 4",
        ),
        (
            "[hair.h]\nhead = 'bal'\nstrands = 1\nsegments = 1\nsegment_length = 1\nmass = 1",
            6,
            "ball",
        ),
        ("[cloth.c]\nu = [1, 0, 0]\nv = [2, 0, 0]\npoints = [2, 2]\nmass = 1", 7, "area"),
        ("[cloth.c]\nu = [1, 0, 0]\nv = [0, 1, 0]\npoints = [99999, 99999]\nmass = 1", 8, "limit"),
        ("[jelly.j]\nsize = 1\npoints = [3, 3, 3]\nyoung = 1e20", 5, "too stiff"),
        ("rotation = { axis = [0, 0, 0], angle_degrees = 1 }", 5, "axis"),
        ("motion = 'kinematic'\nkeyframes = [{ time = 2 }, { time = 1 }]", 6, "keyframes"),
        ("keyframes = [{ time = 2 }]", 5, "kinematic"),
        ("[body.b]\nbox = [1, 0, 1]", 6, "must be"),
        ("[rod.r]\na = 'ball'\nlength = 0", 7, "length"),
        ("rotation = { axis = [0, 0, 0], angle_degrees = 1 }", 5, "axis"),
        ("[plane.ball]\nnormal = [0, 1, 0]", 5, "taken by [body.ball]"),
        ("[plane]\nnormal = [0, 1, 0]", 6, "[plane.NAME]"),
        ("[plane.'a,b']\nnormal = [0, 1, 0]", 5, "letters"),
        ("[plane.p]", 5, "normal is missing"),
        ("[container.c]\nmin = [0, 0, 0]\nmax = [1, 0, 1]", 7, "above min"),
        ("[material.default]\nrestitution = 1.5", 6, "restitution"),
        ("[lattice.l]\nsphere = 1\nspacing = 3\ncounts = [100000, 100000, 100000]", 8, "limit"),
        ("[mesh.m]\nvertices = [[0, 0, 0]]\ntriangles = [[0, 0, 9876]]", 7, "9876"),
        ("[mesh.m]\nfile = 'absent.stl'", 6, "absent.stl"),
        ("[spring.s]\na = 'bal'\nstiffness = 1", 6, "did you mean \"ball\""),
        ("[spring.s]\na = 'ball'\nb = 'ball'\nstiffness = 1", 7, "itself"),
        ("[spring.s]\na = 'ball'\nstiffness = -1", 7, "stiffness"),
    ];
    for (extra, line, cause) in cases {
        let error = build(extra, &[]).unwrap_err();
        assert!(error.contains(&format!("scene.toml:{line}:")) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_mistake_in_an_override_quotes_the_override() {
    for change in [
        "simulation.dt=0",
        "body.bal.mass=1",
        "format=2",
        "body.ball.sphere.x=1",
        "body.ball.position=[1,",
        "nonsense",
    ] {
        let error = build("", &[change]).unwrap_err();
        assert!(error.contains(change), "{error}");
    }
}

#[test]
fn ids_follow_the_file_and_the_resolved_text_keeps_them() {
    let mut source = Source::parse(
        "",
        &format!("\u{feff}{BALL}[plane.p]\r\nnormal = [0, 1, 0]\r\n[body.a]\nsphere = 1"),
    )
    .unwrap();
    source
        .set("lattice.l = { sphere = 1, counts = [2, 1, 2], spacing = 3, jitter = 0.5 }")
        .unwrap();
    let (scene, again) =
        (source.build().unwrap(), Source::parse("", &source.resolved()).unwrap().build().unwrap());
    let ids: Vec<_> =
        scene.groups().iter().map(|group| (group.name.as_str(), group.ids.clone())).collect();
    assert_eq!(ids, [("ball", 0..1), ("p", 1..2), ("a", 2..3), ("l", 3..7)]);
    assert_eq!((scene.groups(), positions(&scene)), (again.groups(), positions(&again)));
}

#[test]
fn a_lattice_runs_along_x_then_z_then_y_with_its_own_random_numbers() {
    let lattice = "[lattice.l]\nsphere = 1\ncounts = [2, 3, 2]\nspacing = 3\n";
    let even = positions(&build(lattice, &[]).unwrap());
    assert_eq!([even[2], even[3], even[5]], [DVec3::X, DVec3::Z, DVec3::Y].map(|axis| axis * 3.0));

    let shaken = |before: &str, seed: &str| {
        let mut all =
            positions(&build(&format!("{before}{lattice}jitter = 0.1"), &[seed]).unwrap());
        all.split_off(all.len() - 12)
    };
    let first = shaken("", "simulation.seed=0");
    assert!(
        first
            .iter()
            .zip(&even[1..])
            .all(|(shaken, even)| shaken != even && shaken.abs_diff_eq(*even, 0.1))
    );
    assert_eq!(first, shaken(&lattice.replace(".l]", ".other]"), "simulation.seed=0"));
    assert_ne!(first, shaken("", "simulation.seed=1"));
}

#[test]
fn a_lattice_links_each_pair_of_neighbours_once() {
    // A cube of 3 has 54 edges, 72 diagonals across faces and 32 through cells.
    for (neighbours, expected) in [(6, 54), (18, 126), (26, 158)] {
        let lattice = format!(
            "[lattice.l]\nsphere = 1\ncounts = [3, 3, 3]\nspacing = 3\nsprings = {{ neighbours = {neighbours}, stiffness = 1 }}"
        );
        let mut scene = build(&lattice, &[]).unwrap();
        assert_eq!(scene.world.query::<&Spring>().iter().len(), expected);
        assert!(scene.physics.measure(&scene.world).unwrap().energy.elastic < 1e-20);
    }
}

#[test]
fn a_material_takes_its_missing_keys_from_the_default() {
    let scene = build(
        "material = 'wood'\n[material.wood]\nfriction = 0.1\n[material.default]\ndensity = 600",
        &[],
    )
    .unwrap();
    assert!(
        (scene.world.get::<&Mass>(scene.groups()[0].first).unwrap().get()
            - 100.0 * std::f64::consts::PI)
            .abs()
            < 1e-10
    );
}

#[test]
fn the_last_step_is_shortened_to_end_on_time() {
    let mut scene = build("", &["simulation.dt=0.3"]).unwrap();
    let times = [(); 4].map(|()| scene.step().map(|_| scene.physics.time()).unwrap());
    assert_eq!(
        (scene.step_count(), times[1], scene.time(), scene.is_finished()),
        (4, 0.6, 1.0, true)
    );
    assert!((times[3] - 1.0).abs() < 1e-15);
    assert_eq!(build("", &["simulation.dt=1/49"]).unwrap().step_count(), 49);
}

#[test]
fn every_built_in_scene_starts_without_overlap() {
    for built_in in BuiltIn::ALL.iter().filter(|scene| scene.name() != "pile-1m") {
        let mut scene = built_in.source().unwrap().build().unwrap();
        // That benchmark's spacing lets a few corners touch.
        let allowed = if built_in.name() == "boxes-random" { 0.005 } else { 1e-12 };
        let overlap = scene.physics.measure(&scene.world).unwrap().max_overlap;
        assert!(overlap <= allowed, "{}", built_in.name());
    }
}

#[test]
fn a_scene_reads_the_same_in_any_encoding() {
    let text = "# café\r\nsimulation.duration = 2\r\nbody.ball.sphere = 1\r\n";
    let folder = tempfile::tempdir().unwrap();
    for bytes in [text, &text.replace('\n', "")].into_iter().flat_map(crate::tables::encodings) {
        std::fs::write(folder.path().join("scene.toml"), bytes).unwrap();
        let scene = Source::open(folder.path().join("scene.toml")).unwrap().build().unwrap();
        assert_eq!((scene.duration, scene.groups().len()), (2.0, 1));
    }
}

#[test]
fn endless_nesting_is_refused() {
    for text in ["a = ".to_owned() + &"[".repeat(100_000), "a.".repeat(100_000) + "a = 1"] {
        let error = Source::parse("deep", &text).unwrap_err().to_string();
        assert!(error.contains("limit of 80") && error.len() < 2000, "{error}");
    }
}

#[test]
fn other_bytes_than_utf_8_are_refused_where_they_matter() {
    let folder = tempfile::tempdir().unwrap();
    let unmarked = BALL.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin = [
        &b"mesh.m.file = 'caf\xE9.obj'\n"[..],
        b"body.b.material = 'm\xE9tal'\nbody.b.sphere = 1\n",
        b"caf\xE9 = 1\n",
    ];
    for bytes in latin
        .map(|line| [b"simulation.duration = 1\n", line].concat())
        .into_iter()
        .chain([unmarked])
    {
        std::fs::write(folder.path().join("scene.toml"), bytes).unwrap();
        let built =
            Source::open(folder.path().join("scene.toml")).and_then(|source| source.build());
        let error = built.unwrap_err().to_string();
        assert_eq!(error.matches("save it as UTF-8").count(), 1, "{error}");
    }
}

#[test]
fn a_whole_kind_of_table_can_be_set_and_set_again() {
    let changes = ["body={ b = { sphere = 1 } }", "body.ball.sphere=1", "body.b.position=[5,0,0]"];
    let scene = build("", &changes).unwrap();
    assert!(scene.names().eq(["b", "ball"]));
}

#[test]
fn bodies_among_many_meshes_each_find_their_own() {
    let tile = |at: i32| {
        format!(
            "[mesh.m{at}]\nvertices = [[9, 0, -1], [11, 0, -1], [10, 0, 1]]\ntriangles = [[0, 1, 2]]
            position = [{}, -5, 0]\nrotation = {{ axis = [0, 1, 0], angle_degrees = 180 }}\n",
            10 + 3 * at
        )
    };
    let row =
        "[lattice.l]\nsphere = 0.5\ncounts = [50, 1, 1]\nspacing = 3\norigin = [0, -4.51, 0]\n";
    for model in ["contact.model=impulse", "contact.model=hertz"] {
        let mut scene = build(&((0..40).map(tile).collect::<String>() + row), &[model]).unwrap();
        assert_eq!(scene.physics.measure(&scene.world).unwrap().contacts, 40);
    }
}
