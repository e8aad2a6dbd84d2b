//! The checkpoint file: its sections, and the files that earlier releases wrote.

use phys_scene::{Checkpoint, Scene, SceneError, probe};
use phys_world::{
    Active, BodyId, Deformable, Keyframe, Keyframes, Position, Spring, Wrench, glam::DVec3,
};

use crate::run::{hash, near_vector, run, source};

const BUSY: &str = include_str!("../files/busy.toml");
const GRAINS: &str = include_str!("../files/grains.toml");

/// `busy.toml` after 30 steps, in each version. They must never be written again.
const BUSY_FILES: [&[u8]; 2] = [
    include_bytes!("../files/version-1.checkpoint"),
    include_bytes!("../files/version-2.checkpoint"),
];

/// The same for `grains.toml` after 50 steps.
const GRAIN_FILES: [&[u8]; 2] = [
    include_bytes!("../files/version-1-grains.checkpoint"),
    include_bytes!("../files/version-2-grains.checkpoint"),
];

const START: &[u8] = b"PHYSCKPT\x02\0\0\0";

/// Read here as the manual describes it, and not by the engine's code.
#[derive(Clone, Debug, PartialEq)]
struct Section {
    name: String,
    layout: u32,
    record: Vec<u8>,
}

fn split(mut bytes: &[u8]) -> Vec<Section> {
    let mut next = |count: usize| bytes.split_off(..count).unwrap();
    let mut sections = Vec::new();
    while let name_length @ 1.. = next(1)[0] {
        let name = String::from_utf8(next(name_length.into()).to_vec()).unwrap();
        let layout = u32::from_le_bytes(next(4).try_into().unwrap());
        let length = u64::from_le_bytes(next(8).try_into().unwrap());
        sections.push(Section { name, layout, record: next(length as usize).to_vec() });
    }
    sections
}

fn join(sections: &[Section]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for Section { name, layout, record } in sections {
        bytes.push(name.len() as u8);
        bytes.extend(name.bytes());
        bytes.extend(layout.to_le_bytes());
        bytes.extend((record.len() as u64).to_le_bytes());
        bytes.extend(record);
    }
    bytes.push(0);
    bytes
}

fn bytes_of(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    Checkpoint::write(&checkpoint.scene, &checkpoint.source, &checkpoint.notes, &mut bytes)
        .unwrap();
    bytes
}

fn saved(scene: &Scene, text: &str, changes: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    Checkpoint::write(scene, &source(text, changes), "", &mut bytes).unwrap();
    bytes
}

fn sections_in(file: &[u8]) -> Vec<Section> {
    split(file.strip_prefix(START).unwrap())
}

fn sections_of(text: &str) -> Vec<Section> {
    let changes = "simulation.duration=0.5";
    sections_in(&saved(&run(text, changes).scene, text, changes))
}

fn open(sections: &[Section]) -> Result<Checkpoint, SceneError> {
    let room_for_checksum = [0; 4];
    probe::checkpoint(&[START, &join(sections), &room_for_checksum].concat())
}

fn named<'a>(sections: &'a mut [Section], name: &str) -> &'a mut Section {
    sections.iter_mut().find(|section| section.name == name).expect(name)
}

fn edit_page(sections: &mut [Section], edit: impl FnOnce(&mut Vec<Section>)) {
    let page = named(sections, "page");
    let mut inner = split(&page.record);
    edit(&mut inner);
    page.record = join(&inner);
}

fn novel(layout: u32) -> Section {
    Section { name: "magnets".to_owned(), layout, record: vec![1, 2, 3] }
}

#[test]
fn unknown_state_is_refused_by_name() {
    let mut in_head = sections_of(BUSY);
    in_head.push(novel(0));
    // A later release may also have put a new kind of shape among the bodies.
    let mut beside_new_shapes = in_head.clone();
    named(&mut beside_new_shapes, "bodies").record.fill(0xff);
    let mut in_page = sections_of(GRAINS);
    edit_page(&mut in_page, |page| page.push(novel(0)));
    for sections in [in_head, beside_new_shapes, in_page] {
        let message = open(&sections).unwrap_err().to_string();
        assert!(message.contains("\"magnets\"") && message.contains("later release"), "{message}");
    }
}

#[test]
fn an_unknown_cache_is_dropped_and_the_rest_is_kept() {
    let whole = sections_of(BUSY);
    let mut exact = open(&whole).unwrap();
    assert!(exact.is_exact);

    let mut with_more = whole.clone();
    with_more.push(novel(1));
    let opened = open(&with_more).unwrap();
    assert!(!opened.is_exact);
    assert!(sections_in(&bytes_of(&opened)) == whole);

    let mut relaid = whole;
    *named(&mut relaid, "rigid_contacts") =
        Section { name: "rigid_contacts".to_owned(), ..novel(u32::MAX) };
    let Checkpoint { mut scene, is_exact, .. } = open(&relaid).unwrap();
    assert!(!is_exact);
    assert_eq!(hash(&mut scene), hash(&mut exact.scene));
    assert!(scene.physics.contact_forces().eq(exact.scene.physics.contact_forces()));
    scene.step().unwrap();
}

#[test]
fn grains_outlast_the_layout_of_their_contacts() {
    let mut sections = sections_of(GRAINS);
    let mut exact = open(&sections).unwrap();
    edit_page(&mut sections, |page| named(page, "grain_contacts").layout = u32::MAX);
    let mut opened = open(&sections).unwrap();
    assert!(exact.is_exact && !opened.is_exact);
    assert_eq!(hash(&mut opened.scene), hash(&mut exact.scene));
}

#[test]
fn a_missing_section_means_none() {
    let mut sections = sections_of(BUSY);
    let springs = |sections: &[Section]| {
        open(sections).unwrap().scene.world.query_mut::<&Spring>().into_iter().len()
    };
    assert!(springs(&sections) > 0);
    sections.retain(|section| section.name != "springs");
    assert_eq!(springs(&sections), 0);
    assert!(sections_of(GRAINS).iter().all(|section| section.name != "springs"));
}

#[test]
fn a_section_that_is_repeated_too_long_or_mislabelled_is_damage() {
    let mut repeated = sections_of(BUSY);
    let mut too_long = repeated.clone();
    let mut as_cache = repeated.clone();
    named(&mut as_cache, "rods").layout = 1;
    repeated.push(named(&mut too_long, "rods").clone());
    named(&mut too_long, "rods").record.push(0);
    for sections in [repeated, too_long, as_cache] {
        let message = open(&sections).unwrap_err().to_string();
        assert!(message.contains("damaged") && message.contains("\"rods\""), "{message}");
    }
}

/// Opening gives the entities other handles, in other tables.
#[test]
fn the_same_state_gives_the_same_bytes() {
    let hopper = "emitter.feed.count=300; simulation.duration=0.3";
    for (text, changes) in [(BUSY, ""), (GRAINS, ""), ("hopper", hopper)] {
        let mut scene = run(text, changes).scene;
        let first = saved(&scene, text, changes);
        assert!(bytes_of(&Checkpoint::from_bytes(&first).unwrap()) == first);

        for group in scene.groups().to_vec().iter().rev().step_by(2) {
            // Some have gone down a sink.
            _ = scene.world.insert_one(group.first, "a label");
        }
        assert!(saved(&scene, text, changes) == first);
    }
}

#[test]
fn a_grain_keeps_components_that_a_page_has_no_room_for() {
    fn keeps(component: impl phys_world::hecs::Component + Clone) -> bool {
        fn count<T: phys_world::hecs::Component>(scene: &Scene, _: &T) -> usize {
            scene.world.query::<&T>().iter().len()
        }
        let mut scene = source(GRAINS, "").build().unwrap();
        let (_, grain) = scene.physics.migrants(&scene.world)[0];
        scene.world.insert_one(grain, component.clone()).unwrap();
        let opened = Checkpoint::from_bytes(&saved(&scene, GRAINS, "")).unwrap();
        count(&opened.scene, &component) == count(&scene, &component)
    }
    assert!(keeps(Active::new(0.0, 1.0).unwrap()));
    assert!(keeps(Keyframes::new(vec![Keyframe::new(0.0, DVec3::Y).unwrap()]).unwrap()));
    assert!(keeps(Wrench::force(DVec3::X)));
}

#[test]
fn a_checkpoint_of_each_version_opens_whole() {
    for file in BUSY_FILES {
        let Checkpoint { mut scene, source, .. } = Checkpoint::from_bytes(file).unwrap();
        assert_eq!(source.resolved().matches("self_collision = false").count(), 3);
        let measured = scene.physics.measure(&scene.world).unwrap();
        assert_eq!(
            (measured.bodies, measured.points, scene.time(), scene.duration),
            (51, 111, 0.5, 1.0)
        );
        // Every bit of the stored state, as the run that wrote it reported.
        assert_eq!(measured.state_hash, 0x0883_b3c7_8eed_ee68);
        assert_eq!(
            scene.softs().map(|soft| soft.0).collect::<Vec<_>>(),
            ["sheet", "2-tail", "cable", "cube", "locks"]
        );
        let meets_itself = |(_, entity)| {
            Some(scene.world.get::<&Deformable>(entity).ok()?.handling.self_collision)
        };
        assert_eq!(scene.softs().filter_map(meets_itself).filter(|&own| own).count(), 1);
        assert_eq!(scene.world.query::<&BodyId>().iter().len(), 54);
        assert_eq!(scene.physics.sinks().map(|sink| sink.removed).collect::<Vec<_>>(), [2]);
        assert_eq!(scene.world.query::<&Spring>().iter().next().unwrap().law().stiffness(), 20.0);

        while !scene.is_finished() {
            assert_eq!(scene.step().unwrap().loose_rods, 0);
        }
        let paddle = scene.groups().iter().find(|group| group.name == "paddle").unwrap().first;
        near_vector(scene.world.get::<&Position>(paddle).unwrap().0, [1.5, 0.2, 1.0], 1e-12);
    }
}

#[test]
fn a_checkpoint_of_each_version_keeps_the_springs_of_its_grains() {
    for file in GRAIN_FILES {
        let Checkpoint { mut scene, .. } = Checkpoint::from_bytes(file).unwrap();
        assert_eq!(hash(&mut scene), 0xbc75_2682_23db_d22d);
        scene.step().unwrap();
        // Without their springs they would creep some microns down the slope, and ring.
        let measured = scene.physics.measure(&scene.world).unwrap();
        assert_eq!((measured.bodies, measured.contacts), (24, 24));
        assert!(measured.energy.kinetic < 1e-14, "{measured:?}");
    }
}

#[test]
fn version_1_brings_the_solvers_past() {
    let mut opened = Checkpoint::from_bytes(BUSY_FILES[0]).unwrap();
    assert!(opened.is_exact);
    let mut migrated = sections_in(&bytes_of(&opened));
    let mut expected = sections_in(BUSY_FILES[1]);
    for name in ["rod_frequency", "contact_forces"] {
        assert_eq!(named(&mut migrated, name), named(&mut expected, name));
    }
    let Scene { world, physics, .. } = &mut opened.scene;
    assert!(physics.contacts(world).unwrap().iter().any(|contact| contact.force.y > 0.0));
}
