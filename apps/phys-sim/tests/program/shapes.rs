//! What the program says and writes of hulls, parts and solids.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::json;

use crate::{command, json};

fn folder_with_scene() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("all.toml"), include_str!("../../../../tests/files/shapes.toml"))
        .unwrap();
    folder
}

/// The name and the bytes of each file.
fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    paths.filter_map(|path| Some((name(&path), fs::read(path).ok()?))).collect()
}

#[test]
fn check_describes_each_shape() {
    let folder = folder_with_scene();
    let shapes = &json(&mut command(folder.path(), "check all.toml"))["shapes"];
    let names: Vec<_> = shapes.as_object().unwrap().keys().collect();
    assert_eq!(names, ["rocks", "hammer", "dish", "doomed", "gravel"]);
    assert_eq!(shapes["rocks"]["size"], json!([0.4, 0.3, 0.3]));
    assert_eq!([&shapes["rocks"]["corners"], &shapes["hammer"]["parts"]], [5, 3]);
    assert_eq!(shapes["dish"]["triangles"], 6);
    assert!(shapes["dish"]["pieces"].as_u64().unwrap() >= 3);
    assert!(shapes["dish"]["deviation"].as_f64().unwrap() < 0.02);

    let text = command(folder.path(), "check all.toml").output().unwrap().stdout;
    let pieces = format!("6 triangles, convex pieces: {}, fit: within", shapes["dish"]["pieces"]);
    assert!(String::from_utf8(text).unwrap().contains(&pieces));
}

#[test]
fn a_resumed_run_writes_the_same_frames_and_a_new_run_clears_them() {
    let folder = folder_with_scene();
    let run = |arguments: &str| json(&mut command(folder.path(), arguments));
    let frames = "--frames csv,vtk,dump,usd,pc2 --every 0.1";
    run(&format!("run all.toml --out whole {frames}"));
    run(&format!("run all.toml --out halves {frames} --steps 20 --checkpoint saved"));
    run("resume saved --out halves");
    let of = |run: &str, inner: &str| files(&folder.path().join(run).join(inner));
    assert!(of("whole", "")["final.csv"] == of("halves", "")["final.csv"]);
    for inner in ["frames", "frames/usd"] {
        assert!(of("whole", inner) == of("halves", inner), "{inner}");
    }
    let prototypes =
        of("whole", "frames/usd").into_keys().filter(|name| name.starts_with("shape."));
    assert_eq!(prototypes.count(), 6);

    run("run cradle --steps 1 --out whole --overwrite");
    assert!(of("whole", "frames").is_empty() && of("whole", "frames/usd").is_empty());
}
