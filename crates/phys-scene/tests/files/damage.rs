//! Cut and mutated files may be refused, but must never make a reader panic or hang.

use phys_scene::{BuiltIn, Checkpoint, Scene, Source, probe};
use rand_pcg::{Pcg64, rand_core::Rng};

use crate::{meshes, saved_shapes, shapes, tables};

const TRIALS: usize = 1500;
const WORDS: [&[u8]; 12] = [
    b"-",
    b"1e308",
    b"nan",
    b"4294967296",
    b"\n",
    b"\"",
    b",",
    b"/",
    b"\\",
    b"\0",
    b"\xff\xff\xff\xff\x0f",
    b"\xc3",
];

/// Feeds `accepts` damaged copies of `whole`, which it must tell from one another.
fn damage(whole: &[u8], accepts: impl Fn(&[u8]) -> bool) {
    assert!(accepts(whole));
    let mut random = Pcg64::new(11, 0);
    let mut below = |limit: usize| random.next_u64() as usize % limit.max(1);
    let mut refused = 0;
    for _ in 0..TRIALS {
        let mut bytes = whole.to_vec();
        for _ in 0..=below(3) {
            let start = below(bytes.len());
            let span = start..bytes.len().min(start + 1 + below(8));
            match below(5) {
                0 => bytes.truncate(start),
                1 => drop(bytes.splice(span, WORDS[below(WORDS.len())].iter().copied())),
                2 => drop(bytes.drain(span)),
                3 => bytes[span].fill(0xff),
                _ => bytes.get_mut(start).into_iter().for_each(|byte| *byte ^= 1 << below(8)),
            }
        }
        refused += usize::from(!accepts(&bytes));
    }
    assert!((1..TRIALS).contains(&refused), "{refused}");
}

fn damage_file(key: &str, whole: impl AsRef<[u8]>) {
    let text = format!("simulation.duration = 1\n{key}");
    damage(whole.as_ref(), |bytes| probe::scene(&text, bytes).is_ok());
}

#[test]
fn meshes() {
    let ell = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1/1 2//2 3 4 -2 -1\n";
    damage_file("mesh.m.file = 'm.obj'", ell);
    damage_file("cloth.c = { file = 'c.obj', mass = 1 }", ell);
    damage_file("mesh.m.file = 'm.stl'", meshes::TEXT_STL);
    damage_file("mesh.m.file = 'm.stl'", meshes::binary_stl());
}

#[test]
fn hulls_and_solids() {
    damage_file("body.a.hull.file = 'a.obj'", shapes::CORNER);
    damage_file("body.a.solid.file = 'a.obj'", shapes::CORNER);
}

#[test]
fn files_of_shapes() {
    let folder = tempfile::tempdir().unwrap();
    saved_shapes::after(0).0.save_bodies(&folder.path().join("final.csv")).unwrap();
    let whole = std::fs::read(folder.path().join(Scene::SHAPE_FILE)).unwrap();
    damage(&whole, |bytes| probe::shapes(bytes).is_ok());
}

#[test]
fn tables() {
    for bytes in tables::encodings(tables::PLAIN) {
        damage_file("import.bed.file = 'bed.csv'", bytes);
    }
}

#[test]
fn scenes() {
    for name in ["hung-cradle", "off-centre"] {
        damage(BuiltIn::find(name).unwrap().text().as_bytes(), |bytes| {
            probe::scene(&String::from_utf8_lossy(bytes), &[]).is_ok()
        });
    }
}

#[test]
fn checkpoints() {
    let text = "simulation.duration = 1
        plane.floor.normal = [0, 1, 0]
        body.ball = { sphere = 0.5, position = [0, 0.5, 0] }
        body.crate = { box = [1, 1, 1], position = [1, 0.5, 0] }
        rod.tie = { a = 'ball', b = 'crate' }
        rope.cord = { from = [2, 0, 0], to = [3, 0, 0], segments = 2, mass = 1 }
        hair.tuft = { head = 'ball', strands = 1, segments = 2, segment_length = 0.1, mass = 0.001 }";
    let source = Source::parse("small", text).unwrap();
    let (mut scene, mut whole) = (source.build().unwrap(), Vec::new());
    (0..3).for_each(|_| _ = scene.step().unwrap());
    Checkpoint::write(&scene, &source, "", &mut whole).unwrap();
    damage_checkpoint(&whole);
}

#[test]
fn checkpoints_with_every_shape() {
    damage_checkpoint(include_bytes!("../../../../tests/files/version-2-shapes.checkpoint"));
}

#[test]
fn checkpoints_with_pages_of_grains() {
    damage_checkpoint(include_bytes!("../../../../tests/files/version-2-grains.checkpoint"));
}

#[test]
fn checkpoints_of_version_1() {
    damage_checkpoint(include_bytes!("../../../../tests/files/version-1.checkpoint"));
    damage_checkpoint(include_bytes!("../../../../tests/files/version-1-grains.checkpoint"));
}

fn damage_checkpoint(whole: &[u8]) {
    damage(whole, |bytes| {
        assert!(bytes == whole || Checkpoint::from_bytes(bytes).is_err());
        let opened = probe::checkpoint(bytes);
        opened.is_ok_and(|Checkpoint { mut scene, .. }| scene.physics.measure(&scene.world).is_ok())
    });
}
