//! A run that several ranks share has the bits of one that none do.

use std::path::Path;

use phys_comm::Communicator;
use phys_scene::{Checkpoint, Scene};
use phys_world::Motion;

use crate::{
    run::{near, near_vector, source},
    threads::on_ranks,
};

/// A small hopper that is soon both filling and emptying.
const HOPPER: &str = "emitter.feed.count=500; emitter.feed.rate=2500; emitter.feed.velocity=[0, -1, 0]; mesh.gate.active=[0, 0.2]
    ; material.default.young=3e5; simulation.duration=0.3";

fn finish(mut scene: Scene) -> Scene {
    while !scene.is_finished() {
        scene.step().unwrap();
    }
    scene
}

fn table(scene: &Scene) -> Vec<u8> {
    let mut table = Vec::new();
    scene.write_bodies(&mut table).unwrap();
    table
}

#[test]
fn every_bit_is_the_same_on_any_number_of_ranks() {
    let paddle = "body.paddle={ box = [0.01, 0.05, 0.03], position = [0.1, 0.03, 0.05], motion = 'kinematic', angular_velocity = [0, 9, 0] }
        ; body.plough={ sphere = 0.02, position = [0.19, 0.04, 0], motion = 'kinematic', velocity = [0.5, 0, 0.3] }";
    let tools = "body.roller={ cylinder = { radius = 0.01, length = 0.04 }, position = [0.1, 0.03, 0.05], motion = 'kinematic', angular_velocity = [3, 9, 0] }
        ; body.wedge={ hull = [[0, 0, 0], [0.04, 0, 0], [0, 0.04, 0], [0, 0, 0.04]], position = [0.03, 0.01, 0.02], motion = 'fixed' }
        ; body.rake={ parts = [{ sphere = 0.01 }, { box = [0.01, 0.04, 0.01], position = [0.02, 0, 0] }], position = [0.15, 0.03, 0.03], motion = 'kinematic', velocity = [-0.2, 0, 0] }";
    let chute = "lattice.grains.counts=[18, 3, 9]; lattice.grains.velocity=[1, 0, 0.3]; simulation.duration=0.1; contact.stiffness=2e3";
    let cases = [
        ("hopper", HOPPER.to_owned()),
        ("chute", format!("{chute}; {tools}")),
        ("rotating-drum", "emitter.charge.count=300; material.default.young=3e5; simulation.duration=0.2; simulation.drag=0.5".to_owned()),
        ("chute", format!("{chute}; {paddle}")),
    ];
    for (name, changes) in cases {
        let end = |comm: &Communicator| {
            let mut scene = finish(source(name, &changes).build_among(comm).unwrap());
            let (loads, sinks): (Vec<_>, Vec<_>) = (
                scene.physics.contact_forces().map(|load| load.1).collect(),
                scene.physics.sinks().collect(),
            );
            (scene.physics.measure(&scene.world).unwrap(), table(&scene), loads, sinks)
        };
        let (measured, table, loads, sinks) = end(&Communicator::default());
        assert!(measured.contacts > 50 && sinks.iter().all(|sink| sink.removed > 0), "{name}");
        for count in [2, 3, 5] {
            let (shared, shared_table, shared_loads, shared_sinks) =
                on_ranks(count, end).swap_remove(0);
            assert_eq!(
                (shared.state_hash, shared.bodies, shared.contacts),
                (measured.state_hash, measured.bodies, measured.contacts),
                "{name}"
            );
            assert!(
                shared_table == table && shared_sinks == sinks && shared_loads.len() == loads.len()
            );
            near(shared.energy.total() / measured.energy.total(), 1.0, 1e-12);
            shared_loads.iter().zip(&loads).for_each(|(shared, load)| {
                near_vector(shared.force, load.force, 1e-6 * load.force.length())
            });
        }
    }
}

#[test]
fn each_rank_has_its_share_and_sends_only_its_edge() {
    let shares = on_ranks(4, |comm| {
        let mut scene =
            source("hertz", "simulation.dt=1e-4; simulation.substeps=5").build_among(comm).unwrap();
        scene.step().unwrap();
        let traffic = scene.physics.traffic();
        (
            scene
                .world
                .query::<&Motion>()
                .iter()
                .filter(|&&motion| motion == Motion::Dynamic)
                .count(),
            traffic.bytes / traffic.swaps / 64,
        )
    });
    assert_eq!(shares.iter().map(|share| share.0).sum::<usize>(), 10_000);
    assert!(
        shares
            .iter()
            .all(|&(grains, sent)| grains.abs_diff(2500) < 25 && (100..1200).contains(&sent)),
        "{shares:?}"
    );
}

#[test]
fn a_checkpoint_of_some_ranks_resumes_on_others() {
    let (folder, source) = (tempfile::tempdir().unwrap(), source("hopper", HOPPER));
    let path = folder.path().join("run");
    let go_on = |comm: &Communicator, from: Option<&Path>, steps: usize| {
        let mut scene = from
            .map_or_else(
                || source.build_among(comm),
                |path| Ok(Checkpoint::open_among(path, &[], comm)?.scene),
            )
            .unwrap();
        (0..steps).for_each(|_| _ = scene.step().unwrap());
        Checkpoint::save(&scene, &source, "", &path).unwrap();
        table(&scene)
    };
    let unbroken = go_on(&Communicator::default(), None, 30);
    on_ranks(4, |comm| go_on(comm, None, 12));
    on_ranks(2, |comm| go_on(comm, Some(&path), 6));
    go_on(&Communicator::default(), Some(&path), 6);
    assert!(on_ranks(3, |comm| go_on(comm, Some(&path), 6))[0] == unbroken);
}

#[test]
fn an_error_on_one_rank_is_every_rank_s() {
    let runaway = "simulation.duration = 9\nsimulation.dt = 1\nsimulation.substeps = 1\ncontact = { model = 'hooke', stiffness = 1e-3 }
        lattice.calm = { sphere = 1, counts = [9, 1, 1], spacing = 3 }
        body.runaway = { sphere = 1, position = [99, 0, 0], velocity = [4e14, 0, 0] }";
    let folder = tempfile::tempdir().unwrap();
    for (failure, unwritten) in on_ranks(3, |comm| {
        let source = source(runaway, "");
        let mut scene = source.build_among(comm).unwrap();
        let failure = (0..9).find_map(|_| scene.step().err()).unwrap();
        (
            failure,
            Checkpoint::save(&scene, &source, "", folder.path().join("no/such/folder"))
                .unwrap_err(),
        )
    }) {
        assert!(failure.to_string().starts_with("body 9 is no longer finite"), "{failure}");
        assert!(unwritten.to_string().contains("cannot write"));
    }
}

#[test]
fn what_cannot_be_shared_is_refused_by_name() {
    for (name, change, cause) in [
        ("pile", "", "the impulse contact model"),
        ("hertz", "spring.tie={ a = 'grains[0]', stiffness = 1 }", "does not support a spring"),
        ("hertz", "body.brick.box=[1, 1, 1]", "a dynamic box"),
    ] {
        for error in on_ranks(2, |comm| source(name, change).build_among(comm).unwrap_err()) {
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
