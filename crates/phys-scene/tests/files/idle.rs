//! Settings that can have no effect.

use phys_scene::{BuiltIn, Source};

const BALL: &str = "simulation.duration = 0.5
    plane.floor.normal = [0, 1, 0]
    body.ball = { sphere = 0.5, position = [0, 0.6, 0], velocity = [1, 0, 0] }";
const ROPE: &str =
    "rope.r = { from = [2, 1, 0], to = [3, 1, 0], segments = 3, mass = 1, pin = [0] }";
const CLOTH: &str =
    "cloth.c = { origin = [2, 1, 0], u = [1, 0, 0], v = [0, 1, 0], points = [3, 3], mass = 1 }";
const RAIN: &str = "lattice.l = { sphere = 0.1, counts = [2, 1, 1], spacing = 1, origin = [3, 1, 0], jitter = 0.1 }";

/// The warnings, and where everything ends.
fn outcome(changes: &[&str]) -> (Vec<String>, u64) {
    let mut source = Source::parse("scene", BALL).unwrap();
    changes.iter().for_each(|change| source.set(change).unwrap());
    let mut scene = source.build().unwrap();
    while !scene.is_finished() {
        scene.step().unwrap();
    }
    (source.warnings(&scene), scene.physics.measure(&scene.world).unwrap().state_hash)
}

#[test]
fn a_setting_is_named_just_when_it_changes_nothing() {
    let (hertz, hooke, none) = ("contact.model=hertz", "contact.model=hooke", "contact.model=none");
    let (ice, implicit) = ("material.ice={}", "rope.r.solver=implicit");
    // A setting, a scene in which it is idle, and one in which it is not.
    let rows: [(&str, &[&str], &[&str]); 14] = [
        ("material.ice.friction=0", &[], &[ice, "body.ball.material=ice"]),
        ("material.default.young=1e6", &[hooke], &[hertz]),
        ("material.default.poisson=0.1", &[], &[hertz]),
        ("material.default.friction=0", &[none], &[]),
        ("material.default.density=99", &[hertz, "body.ball.mass=500"], &[hertz]),
        (
            "material.default.restitution=0.5",
            &["material.ice.restitution=0", "body.ball.material=ice", "plane.floor.material=ice"],
            &[ice, "body.ball.material=ice", "plane.floor.material=ice"],
        ),
        ("contact.stiffness=1e6", &[hertz], &[hooke]),
        (
            "contact.angular_time=full",
            &[hertz],
            &[
                "body.ball={ sphere = 2, position = [0, 2.1, 0], velocity = [1, -3, 0] }",
                "material.default.restitution=0.5",
            ],
        ),
        ("body.ball.layers=[3]", &[none], &["plane.floor.collides_with=[0]"]),
        ("simulation.seed=7", &[RAIN, "lattice.l.jitter=0"], &[RAIN]),
        ("simulation.wind=[0,0,3]", &[ROPE], &["simulation.drag=1"]),
        ("simulation.wind=[0,0,3]", &[CLOTH, "simulation.air_density=0"], &[CLOTH]),
        ("simulation.air_density=900", &[ROPE], &[CLOTH, "cloth.c.velocity=[0,0,1]"]),
        ("rope.r.tolerance=0.1", &[ROPE], &[ROPE, implicit]),
    ];
    for (setting, idle, live) in rows {
        for (scene, is_idle) in [(idle, true), (live, false)] {
            let (before, after) = (outcome(scene), outcome(&[scene, &[setting]].concat()));
            assert_eq!(before.0, [""; 0], "{scene:?}");
            assert_eq!(
                (after.0.len(), before.1 == after.1),
                (is_idle.into(), is_idle),
                "{setting}: {after:?}"
            );
            let table = setting.split_once('=').unwrap().0.rsplit_once('.').unwrap().0;
            assert!(after.0.iter().all(|warning| warning.contains(table)));
        }
    }
}

#[test]
fn a_pair_of_unused_materials_and_the_mass_of_a_fixed_body_are_named() {
    let pair = "pair.p={ materials = ['default', 'ice'], friction = 0 }";
    let said = outcome(&[
        "material.ice={}",
        pair,
        "body.b={ sphere = 1, position = [9, 9, 9], mass = 5, motion = 'fixed' }",
    ])
    .0;
    let subjects = said.iter().map(|warning| warning.split(' ').next().unwrap());
    assert!(subjects.eq(["[material.ice]", "[pair.p]", "body.b.mass"]), "{said:?}");
}

#[test]
fn no_built_in_scene_has_one() {
    for scene in BuiltIn::ALL.iter().filter(|scene| scene.name() != "pile-1m") {
        let source = scene.source().unwrap();
        assert_eq!(source.warnings(&source.build().unwrap()), [""; 0], "{}", scene.name());
    }
}

#[test]
fn what_every_row_of_a_table_overrides_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let scene = "simulation.duration = 1\nmaterial.default.density = 5\nimport.t = { file = 't.csv', sphere = 1 }";
    std::fs::write(folder.path().join("scene.toml"), scene).unwrap();
    for (last, idle) in [("1,2", &["material.default.density", "import.t.sphere"][..]), (",", &[])]
    {
        let table = format!("x,y,z,radius,mass\n0,0,0,1,2\n5,0,0,{last}");
        std::fs::write(folder.path().join("t.csv"), table).unwrap();
        let source = Source::open(folder.path().join("scene.toml")).unwrap();
        let said = source.warnings(&source.build().unwrap());
        assert!(
            said.iter().map(|warning| warning.split(' ').next().unwrap()).eq(idle.iter().copied()),
            "{said:?}"
        );
    }
}
