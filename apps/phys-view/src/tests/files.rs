//! Scene files that change, checkpoints and built-in scenes.

use std::fs;

use phys_run::Profile;
use phys_scene::{Checkpoint, Source};

use super::{BALL, rig::Rig};
use crate::simulation::{Command, Origin, Simulation};

#[test]
fn a_bad_save_is_shown_over_the_old_scene_and_a_good_one_loads() {
    let mut rig = Rig::new(BALL);
    let (text, camera) = (fs::read_to_string(rig.file()).unwrap(), rig.viewer.camera);
    fs::write(rig.file(), text.replace("sphere", "spere")).unwrap();
    rig.run(60);
    assert!(rig.shows("spere") && rig.viewer.report.time > 1.0);

    fs::write(rig.file(), text.replace("[0, 0.5, 0]", "[3.25, 0.5, 0]")).unwrap();
    rig.run(4);
    assert!(!rig.shows("spere") && rig.viewer.report.time < 0.1);
    assert_eq!((rig.pose("ball").0.x, rig.viewer.camera), (3.25, camera));
}

#[test]
fn a_checkpoint_goes_on_from_its_time() {
    let mut rig = Rig::new(BALL);
    let (source, path) = (Source::open(rig.file()).unwrap(), rig.folder.path().join("run.ckpt"));
    let mut scene = source.build().unwrap();
    for _ in 0..15 {
        scene.step().unwrap();
    }
    Checkpoint::save(&scene, &source, "", &path).unwrap();
    rig.simulation.obey(Command::Open(Origin::file(path)));
    rig.run(45);
    assert_eq!(rig.viewer.report.name, "run.ckpt");
    assert!((rig.viewer.report.time - 1.0).abs() < 1e-9);
}

#[test]
fn with_no_scene_it_opens_hair_in_air_and_overrides_still_win() {
    let tuning = |overrides: &[&str]| {
        let origin = Origin::find(None, overrides.iter().map(|&text| text.to_owned()).collect());
        Simulation::open(origin.unwrap(), Profile::default()).unwrap().report().tuning
    };
    assert!(tuning(&[]).hairs.len() == 1 && tuning(&[]).air_density > 1.0);
    assert_eq!(tuning(&["simulation.air_density=0"]).air_density, 0.0);
}
