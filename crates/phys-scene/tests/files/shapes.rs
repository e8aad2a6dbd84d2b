//! The keys of cylinders, hulls, parts and solids, and of given mass properties.

use std::{collections::HashSet, f64::consts::PI, fs, path::Path};

use phys_scene::{Scene, Source, probe};
use phys_world::{
    BodyId, Mass, MassProperties, Position, Shape,
    glam::{DMat3, DVec3},
};

pub(crate) const EVERY_SHAPE: &str = include_str!("../../../../tests/files/shapes.toml");

/// The corner of a unit cube.
pub(crate) const CORNER: &str =
    "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
const POINTS: &str = "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]";

/// Every file holds [`CORNER`].
fn build(text: &str) -> Result<Scene, String> {
    let text = format!("simulation.duration = 1\n{text}");
    probe::scene(&text, CORNER.as_bytes()).map_err(|error| error.to_string())
}

/// The shape and the mass properties of each body, in order of id.
pub(crate) fn bodies(scene: &Scene) -> Vec<(Shape, MassProperties)> {
    let mut query = scene.world.query::<(&BodyId, &Shape, &Mass)>();
    let mut all: Vec<_> = query.iter().filter(|body| body.1.surface().is_none()).collect();
    all.sort_by_key(|body| *body.0);
    let weigh = |shape: &Shape, mass| shape.mass_properties(1.0).unwrap().with_mass(mass).unwrap();
    all.into_iter().map(|(_, shape, mass)| (shape.clone(), weigh(shape, mass.get()))).collect()
}

/// How many hulls and compounds the bodies have between them.
pub(crate) fn distinct(scene: &Scene) -> usize {
    let address = |(shape, _): &(Shape, _)| shape.solid_shape()?.address();
    bodies(scene).iter().filter_map(address).collect::<HashSet<_>>().len()
}

pub(crate) fn open(folder: &Path, text: &str) -> Source {
    fs::write(folder.join("scene.toml"), format!("simulation.duration = 1\n{text}")).unwrap();
    Source::open(folder.join("scene.toml")).unwrap()
}

#[test]
fn each_shape_has_the_mass_and_the_centre_of_its_formula() {
    let (sixth, quarter) = (1000.0 / 6.0, DVec3::splat(0.25));
    let lead = "{ box = [1, 1, 1], position = [2, 0, 0], material = 'lead' }";
    let turned =
        "{ hull = { file = 'a.obj' }, rotation = { axis = [0, 0, 1], angle_degrees = 90 } }";
    let rows = [
        ("cylinder = { radius = 0.5, length = 2 }".to_owned(), 500.0 * PI, DVec3::ZERO),
        (format!("hull = {POINTS}"), sixth, quarter),
        ("hull = { file = 'a.obj', scale = 2 }".into(), 8.0 * sixth, 2.0 * quarter),
        (
            "solid = { file = 'a.obj', scale = [1, 2, 4] }".into(),
            8.0 * sixth,
            DVec3::new(0.25, 0.5, 1.0),
        ),
        (format!("parts = [{{ box = [1, 1, 1] }}, {lead}]"), 4000.0, DVec3::X * 1.5),
        (format!("parts = [{lead}]\nmaterial = 'lead'"), 3000.0, DVec3::X * 2.0),
        (format!("parts = [{turned}]\nmass = 7"), 7.0, DVec3::new(-0.25, 0.25, 0.25)),
    ];
    for (keys, mass, centre) in rows {
        let scene =
            build(&format!("material.lead.density = 3000\n[body.a]\nposition = [5, 6, 7]\n{keys}"))
                .unwrap();
        let (_, own) = bodies(&scene)[0];
        assert!((own.mass() / mass - 1.0).abs() < 1e-12, "{keys}: {own:?}");
        assert!(own.centre().abs_diff_eq(centre, 1e-12), "{keys}: {own:?}");
        let position = scene.world.get::<&Position>(scene.groups()[0].first).unwrap().0;
        assert_eq!(position, DVec3::new(5.0, 6.0, 7.0));
    }
}

#[test]
fn a_given_inertia_is_that_of_the_body_whatever_its_mass() {
    let full = [[2.0, 0.1, 0.0], [0.1, 1.5, 0.2], [0.0, 0.2, 1.0]];
    let tensors = [
        ("[1, 2, 1]".to_owned(), DMat3::from_diagonal(DVec3::new(1.0, 2.0, 1.0))),
        (format!("{full:?}"), DMat3::from_cols_array_2d(&full)),
    ];
    let tables = [
        "body.a = { sphere = 1,",
        "body.a = { hull.file = 'a.obj', mass = 3,",
        "lattice.a = { box = [1, 1, 1], counts = [2, 1, 1], spacing = 2,",
        "emitter.a = { sphere = 1, mass = 3, min = [0, 0, 0], max = [1, 1, 1], count = 1,",
    ];
    for (table, (text, tensor)) in
        tables.iter().flat_map(|table| tensors.iter().map(move |own| (table, own)))
    {
        let mut scene =
            build(&format!("{table} inertia = {text}, centre_of_mass = [0, 0.1, 0] }}")).unwrap();
        scene.step().unwrap();
        let (_, own) = bodies(&scene).pop().unwrap();
        assert!(own.inertia().abs_diff_eq(*tensor, 1e-12), "{table}: {own:?}");
        assert_eq!(own.centre(), DVec3::Y * 0.1);
    }
}

#[test]
fn tables_that_describe_one_shape_share_it() {
    let grid = "counts = [3, 1, 1], spacing = 2";
    let mixed =
        "parts = [{ sphere = 1 }, { sphere = 1, position = [3, 0, 0], material = 'default' }]";
    let rows = [
        (format!("hull = {POINTS}"), format!("hull = {POINTS}, inertia = [1, 1, 1]"), 1),
        ("hull.file = 'a.obj'".into(), "hull = { file = 'a.obj', scale = 1 }".into(), 1),
        ("hull.file = 'a.obj'".into(), "hull = { file = 'a.obj', scale = 2 }".into(), 2),
        ("hull.file = 'a.obj'".into(), "solid.file = 'a.obj'".into(), 2),
        ("solid.file = 'a.obj'".into(), "solid.file = 'a.obj', material = 'lead'".into(), 1),
        (mixed.into(), mixed.into(), 1),
        (mixed.into(), format!("{mixed}, material = 'lead'"), 2),
    ];
    for (a, b, count) in rows {
        let text = format!(
            "material.lead.density = 3000\nlattice.a = {{ {grid}, {a} }}\nlattice.b = {{ {grid}, {b}, origin = [0, 9, 0] }}"
        );
        assert_eq!(distinct(&build(&text).unwrap()), count, "{text}");
    }
}

#[test]
fn a_mistake_is_named_with_its_key_and_its_cause() {
    let flat = "[[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]]";
    let rows = [
        ("cylinder = { radius = 1 }".to_owned(), "length is missing"),
        ("cylinder = { radius = -1, length = 1 }".into(), "radius must be"),
        (format!("hull = {flat}"), "flat"),
        ("hull = [[0, 0, 0], [1, 0]]".into(), "item 1, counted from 0"),
        ("hull = 'a.obj'".into(), "a list of points, as [[x, y, z], ...], or { file"),
        ("hull = { scale = 2 }".into(), "file is missing"),
        ("hull = { file = 'a.ply' }".into(), "OBJ or STL"),
        ("solid = { file = 'a.obj', scale = 0 }".into(), "scale must be"),
        ("solid = {}".into(), "give just one of file, vertices with triangles, or revolve"),
        ("solid = { file = 'a.obj' }\nsphere = 1".into(), "two shapes, sphere and solid"),
        ("parts = []".into(), "the number of parts"),
        (
            "parts = [{ sphere = 1 }, { position = [0, 0, 1] }]".into(),
            "part 1, counted from 0: it has no shape",
        ),
        (
            format!("parts = [{{ sphere = 1 }}, {{ hull = {flat} }}]"),
            "part 1, counted from 0: hull: the hull is flat",
        ),
        (
            "parts = [{ sphere = 1, material = 'gold' }]".into(),
            "part 0, counted from 0: material: unknown material",
        ),
        ("parts = [{ solid.file = 'a.obj' }]".into(), "a part is convex"),
        (
            "parts = [{ sphere = 1, mass = 2 }]".into(),
            "part 0, counted from 0: unknown key \"mass\"",
        ),
        ("sphere = 1\ninertia = [1, 1, 3]".into(), "above the sum of the other two"),
        ("sphere = 1\ninertia = [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]".into(), "symmetric"),
        ("sphere = 1\ninertia = 2".into(), "three moments"),
        ("sphere = 1\ncentre_of_mass = [0, nan, 0]".into(), "centre_of_mass must be"),
    ];
    for (keys, words) in rows {
        let error = build(&format!("[body.a]\n{keys}")).unwrap_err();
        assert!(error.contains(words) && error.contains("probe:"), "{keys}: {error}");
    }
    let sizes =
        "sizes = [{ radius = 1, mass_share = 1 }], min = [0, 0, 0], max = [1, 1, 1], count = 1";
    let error = build(&format!("emitter.a = {{ {sizes}, inertia = [1, 1, 1] }}")).unwrap_err();
    assert!(error.contains("keep that or inertia"), "{error}");
    let error = build("import.a = { file = 'a.csv', inertia = [1, 1, 3] }").unwrap_err();
    assert!(error.contains("import.a.inertia"), "{error}");
    let error =
        probe::scene("simulation.duration = 1\nbody.a.hull.file = 'a.obj'", b"").unwrap_err();
    assert!(error.to_string().contains("it has no vertices"), "{error}");
}

#[test]
fn a_resolved_scene_finds_the_files_of_its_shapes_from_any_folder() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.obj"), CORNER).unwrap();
    fs::write(folder.path().join("points.obj"), &CORNER[..CORNER.find('f').unwrap()]).unwrap();
    let mut source = open(
        folder.path(),
        "body.a.hull.file = 'points.obj'\nbody.b.solid.file = 'a.obj'\nbody.c.parts = [{ hull.file = 'a.obj' }]",
    );
    source.set("body.b.solid.scale=2").unwrap();
    let scene = Source::parse("elsewhere", &source.resolved()).unwrap().build().unwrap();
    let masses: Vec<_> = bodies(&scene).iter().map(|body| (body.1.mass() * 6.0).round()).collect();
    assert_eq!(masses, [1000.0, 8000.0, 1000.0]);
}

#[test]
fn a_material_of_a_part_is_in_use_and_the_inertia_of_a_fixed_body_is_not() {
    let mut source = Source::parse("every shape", EVERY_SHAPE).unwrap();
    source.set("body.hammer.mass=3").unwrap();
    assert_eq!(source.warnings(&source.build().unwrap()), [""; 0]);
    source.set("body.loaded.motion=fixed").unwrap();
    let said = source.warnings(&source.build().unwrap());
    assert!(said.len() == 1 && said[0].starts_with("body.loaded.centre_of_mass has no effect"));
}

#[test]
fn blocks_of_quadrilaterals_may_share_a_face() {
    let block = |x: i32| {
        let corner = |bits: i32| format!("v {} {} {}\n", x + (bits >> 2), bits >> 1 & 1, bits & 1);
        let faces =
            [[1, 2, 4, 3], [5, 7, 8, 6], [1, 5, 6, 2], [3, 4, 8, 7], [1, 3, 7, 5], [2, 6, 8, 4]];
        let face = |[a, b, c, d]: [i32; 4]| format!("f {} {} {} {}\n", a - 9, b - 9, c - 9, d - 9);
        (0..8).map(corner).chain(faces.map(face)).collect::<String>()
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("blocks.obj"), (0..3).map(block).collect::<String>()).unwrap();
    let text = "body.row.solid.file = 'blocks.obj'";
    let scene = open(folder.path(), text).build().unwrap();
    assert!((bodies(&scene)[0].1.mass() - 3000.0).abs() < 1e-6);
}
