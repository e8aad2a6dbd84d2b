//! Shapes come back the same from checkpoints and from tables.

use std::{fs, path::Path};

use phys_scene::{Checkpoint, FrameFormat, Frames, Scene, Source, probe};
use phys_world::{Compound, Hull, Shape, SolidShape, glam::DVec3, phys_collide::Fit};

use crate::shapes::{CORNER, EVERY_SHAPE, bodies, distinct, open};

const IMPORT: &str = "material.lead = {}\n[import.bed]\nfile = 'final.csv'";

pub(crate) fn after(steps: usize) -> (Scene, Source) {
    let source = Source::parse("every shape", EVERY_SHAPE).unwrap();
    let mut scene = source.build().unwrap();
    (0..steps).for_each(|_| _ = scene.step().unwrap());
    (scene, source)
}

fn checkpoint(scene: &Scene, source: &Source) -> Vec<u8> {
    let mut bytes = Vec::new();
    Checkpoint::write(scene, source, "", &mut bytes).unwrap();
    bytes
}

fn assert_same_bodies(a: &Scene, b: &Scene) {
    let whole = |scene| {
        let each = bodies(scene).into_iter();
        each.map(|(shape, mass)| (shape.solid_shape().unwrap().into_owned(), mass))
            .collect::<Vec<_>>()
    };
    assert_eq!(whole(a), whole(b));
    assert_eq!(distinct(a), distinct(b));
}

/// Its rows, without their ids and names.
fn states(scene: &Scene) -> Vec<String> {
    let mut table = Vec::new();
    scene.write_bodies(&mut table).unwrap();
    let text = String::from_utf8(table).unwrap();
    text.lines().map(|line| line.splitn(3, ',').nth(2).unwrap().to_owned()).collect()
}

fn saved(steps: usize) -> (Scene, tempfile::TempDir) {
    let ((scene, _), folder) = (after(steps), tempfile::tempdir().unwrap());
    scene.save_bodies(&folder.path().join("final.csv")).unwrap();
    (scene, folder)
}

fn refusal(folder: &Path, text: &str) -> String {
    open(folder, text).build().unwrap_err().to_string()
}

#[test]
fn a_resumed_run_has_the_bits_of_an_unbroken_one() {
    for steps in [0, 20] {
        let (mut scene, source) = after(steps);
        let bytes = checkpoint(&scene, &source);
        let mut resumed = Checkpoint::from_bytes(&bytes).unwrap().scene;
        assert_same_bodies(&scene, &resumed);
        assert!(checkpoint(&resumed, &source) == bytes);
        while !scene.is_finished() {
            scene.step().unwrap();
            resumed.step().unwrap();
        }
        assert_same_bodies(&scene, &resumed);
        assert_eq!(states(&scene), states(&resumed));
    }
}

/// It holds `shapes.toml` after 15 steps, and must never be written again.
#[test]
fn the_first_checkpoint_with_shapes_still_opens() {
    let bytes = include_bytes!("../../../../tests/files/version-2-shapes.checkpoint");
    let (stored, built) =
        (bodies(&Checkpoint::from_bytes(bytes).unwrap().scene), bodies(&after(15).0));
    assert_eq!(stored.len(), built.len());
    for ((stored, weight), (built, expected)) in stored.iter().zip(&built) {
        assert_eq!(stored.solid_shape().unwrap().name(), built.solid_shape().unwrap().name());
        assert!(weight.centre().abs_diff_eq(expected.centre(), 1e-3));
        assert!(weight.inertia().abs_diff_eq(expected.inertia(), 1e-4 * expected.mass()));
    }
}

#[test]
fn a_checkpoint_holds_a_shared_shape_once_and_needs_no_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.obj"), CORNER).unwrap();
    let size = |shape: &str, count: usize| {
        let text = format!("lattice.a = {{ {shape}, counts = [{count}, 1, 1], spacing = 3 }}");
        let source = open(folder.path(), &text);
        checkpoint(&source.build().unwrap(), &source)
    };
    let (solid, ball) = ("solid.file = 'a.obj', inertia = [1, 2, 2]", "sphere = 1");
    let growth = |shape| size(shape, 100).len() - size(shape, 10).len();
    assert!(growth(solid) <= growth(ball));
    let bytes = size(solid, 10);
    drop(folder);
    assert_eq!(distinct(&Checkpoint::from_bytes(&bytes).unwrap().scene), 1);
}

#[test]
fn a_solid_keeps_its_pieces_and_warns_if_they_fit_poorly() {
    let (scene, source) = after(0);
    let dish = scene.groups().iter().find(|group| group.name == "dish").unwrap().first;
    let shapes = scene.shapes();
    let named = shapes.iter().find(|own| own.name == "dish").unwrap();
    let mesh = named.compound().unwrap().mesh().unwrap();
    // The hull fills the dent, whose depth this is.
    let fit = Fit { deviation: 0.4 / 3_f64.sqrt(), excess_volume: 2.0 / 3.0 };
    let coarse =
        Compound::of_pieces(mesh.clone(), [Hull::new(&mesh.vertices).unwrap()], fit).unwrap();
    *scene.world.get::<&mut Shape>(dish).unwrap() = Shape::of(coarse).unwrap();

    let resumed = Checkpoint::from_bytes(&checkpoint(&scene, &source)).unwrap().scene;
    assert_same_bodies(&scene, &resumed);
    let said = source.warnings(&resumed).concat();
    assert!(said.contains("`dish`") && said.contains("2.31e-1 m, or 13.3% of its size"), "{said}");
}

#[test]
fn a_table_comes_back_to_the_bit() {
    let (scene, folder) = saved(20);
    let source = open(folder.path(), IMPORT);
    let imported = source.build().unwrap();
    assert_same_bodies(&scene, &imported);
    assert_eq!(states(&scene), states(&imported));
    assert_eq!(source.warnings(&imported), [""; 0]);
    let names: Vec<_> = imported.shapes().into_iter().map(|named| named.name).collect();
    assert_eq!(names, ["bed", "bed[8]", "bed[9]", "bed[10]"]);
}

#[test]
fn a_part_finds_its_material_by_name_or_takes_its_body_s() {
    let (scene, folder) = saved(0);
    for (materials, index) in [("material = { ice = {}, lead = {} }", Some(2)), ("", None)] {
        let source = open(
            folder.path(),
            &format!("{materials}\nimport.bed = {{ file = 'final.csv', names = ['hammer'] }}"),
        );
        let imported = source.build().unwrap();
        assert_eq!(imported.shapes()[0].compound().unwrap().parts()[1].material, index);
        assert_eq!(bodies(&imported)[0].1, bodies(&scene)[8].1);
        let said = source.warnings(&imported).concat();
        assert_eq!(said.contains("material \"lead\", which the scene lacks"), index.is_none());
    }
}

#[test]
fn scale_resizes_every_shape_and_its_inertia() {
    let (scene, folder) = saved(0);
    let doubled = open(folder.path(), &format!("{IMPORT}\nscale = 2")).build().unwrap();
    for ((_, before), (_, after)) in bodies(&scene).iter().zip(bodies(&doubled)) {
        assert!(after.centre().abs_diff_eq(before.centre() * 2.0, 1e-9));
        assert!(after.inertia().abs_diff_eq(before.inertia() * 4.0, 1e-6), "{before:?} {after:?}");
    }
}

#[test]
fn a_row_whose_shape_is_lost_or_edited_is_refused() {
    let (_, folder) = saved(0);
    let path = |name| folder.path().join(name);
    let table = fs::read_to_string(path("final.csv")).unwrap();
    let edits = [
        (",hull_", ",hull_0", "has no shape \"hull_0"),
        (",hull,0.4,", ",hull,0.8,", "its sizes are not those of"),
        (",hull,", ",solid,", "its shape is solid, but that of"),
    ];
    for (old, new, words) in edits {
        fs::write(path("final.csv"), table.replace(old, new)).unwrap();
        let error = refusal(folder.path(), IMPORT);
        assert!(error.contains(words) && error.contains("line 7"), "{error}");
    }
    fs::write(path("final.csv"), table).unwrap();
    let error = refusal(folder.path(), &format!("{IMPORT}\nignore = ['shape_id']"));
    assert!(error.contains("its shape is hull, but it has no shape_id"), "{error}");

    fs::rename(path(Scene::SHAPE_FILE), path("moved.json")).unwrap();
    assert!(refusal(folder.path(), IMPORT).contains("Keep the phys-shapes.json"));
    for (key, count) in [("shapes = 'moved.json'", 11), ("names = ['ball', 'wheel']", 2)] {
        let imported = open(folder.path(), &format!("{IMPORT}\n{key}")).build().unwrap();
        assert_eq!(bodies(&imported).len(), count);
    }
}

#[test]
fn the_scene_s_shape_and_inertia_serve_where_a_row_gives_none() {
    let import = |keys: &str, table: &str| {
        let text = format!("simulation.duration = 1\nimport.bed = {{ file = 'bed.csv', {keys} }}");
        bodies(&probe::scene(&text, table.as_bytes()).unwrap()).remove(0)
    };
    let size = |(shape, _): (Shape, _)| {
        shape
            .solid_shape()
            .as_deref()
            .map(|own| (own.name(), SolidShape::size(own).to_array()))
            .unwrap()
    };
    let (can, wedge) = (
        "cylinder = { radius = 1, length = 3 }",
        "hull = [[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]]",
    );
    assert_eq!(size(import(can, "x,y,z\n0,0,0")), ("cylinder", [2.0, 3.0, 2.0]));
    assert_eq!(size(import(can, "x,y,z,radius\n0,0,0,2")), ("cylinder", [4.0, 3.0, 4.0]));
    assert_eq!(size(import(wedge, "x,y,z\n0,0,0")), ("hull", [1.0, 2.0, 3.0]));
    assert_eq!(size(import(wedge, "x,y,z,radius\n0,0,0,2")), ("sphere", [4.0; 3]));

    let off_centre = "centre_of_mass = [0, 0.01, 0]";
    assert_eq!(import(off_centre, "x,y,z,radius\n0,0,0,2").1.centre(), DVec3::Y * 0.01);
    let (_, folder) = saved(0);
    let imported =
        bodies(&open(folder.path(), &format!("{IMPORT}\n{off_centre}")).build().unwrap());
    assert_eq!([0, 1].map(|body| imported[body].1.centre()), [DVec3::Y * 0.01, DVec3::X * 0.05]);
}

#[test]
fn every_frame_can_be_imported_though_its_shapes_come_and_go() {
    let (folder, (mut scene, _)) = (tempfile::tempdir().unwrap(), after(0));
    let mut frames = Frames::new(folder.path(), &[FrameFormat::Csv], 0.25);
    let mut expected = Vec::new();
    for _ in 0..3 {
        // As after a resume, the writer knows nothing of the earlier frames but their mark.
        let mark = frames.mark().clone();
        frames = Frames::new(folder.path(), &[FrameFormat::Csv], 0.25);
        frames.follow(mark, Default::default());
        frames.write(&mut scene).unwrap();
        expected.push(states(&scene));
        (0..15).for_each(|_| _ = scene.step().unwrap());
    }
    assert!(scene.sinks().all(|(_, sink)| sink.removed == 1));
    for (frame, expected) in expected.iter().enumerate() {
        let text = IMPORT.replace("final", &format!("frame_{frame:06}"));
        assert_eq!(&states(&open(folder.path(), &text).build().unwrap()), expected);
    }
}
