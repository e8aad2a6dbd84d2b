//! `render`, and the pictures of a run.

use std::{fs, path::Path};

use crate::{command, fails, json};

const SMALL: &str = "--set view.size=[320,200]";

fn render(folder: &Path, arguments: &str) {
    let output = command(folder, &format!("render {arguments}")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// From the header of a PNG file.
fn size_of(path: &Path) -> [u32; 2] {
    let bytes = fs::read(path).unwrap();
    assert!(bytes.starts_with(b"\x89PNG"));
    [16, 20].map(|start| u32::from_be_bytes(bytes[start..start + 4].try_into().unwrap()))
}

#[test]
fn it_draws_a_name_a_file_or_a_checkpoint_where_it_is_told() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    render(here, "cradle");
    assert_eq!(size_of(&here.join("cradle.png")), [1280, 720]);

    fs::create_dir(here.join("scenes")).unwrap();
    let scene = "simulation.duration = 1\nbody.ball.sphere = 1\nview.size = [64, 48]";
    fs::write(here.join("scenes/ball.v2.toml"), scene).unwrap();
    for (out, file) in [
        ("", "ball.v2.png"),
        (" --out scenes", "scenes/ball.v2.png"),
        (" --out new/", "new/ball.v2.png"),
        (" --out newer/own.png", "newer/own.png"),
    ] {
        render(here, &format!("scenes/ball.v2.toml{out}"));
        assert_eq!(size_of(&here.join(file)), [64, 48]);
    }

    json(&mut command(here, "run scenes/ball.v2.toml --steps 2 --checkpoint saved.ckpt"));
    render(here, &format!("saved.ckpt {SMALL} --set view.colour_by=load"));
    assert_eq!(size_of(&here.join("saved.png")), [320, 200]);
}

#[test]
fn it_replaces_a_picture_only_when_asked_and_never_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    fs::write(here.join("cradle.png"), "mine").unwrap();
    fails(&mut command(here, "render cradle"), 2, "--overwrite");
    fails(&mut command(here, "render cradle --overwrite --set view.size=[0,1]"), 2, "size must");
    fails(&mut command(here, "render cradle --out cradle.jpg"), 2, "should end in .png");
    assert_eq!(fs::read(here.join("cradle.png")).unwrap(), b"mine");
    render(here, &format!("cradle --overwrite {SMALL}"));
    assert_eq!(size_of(&here.join("cradle.png")), [320, 200]);

    json(&mut command(here, "run cradle --steps 1 --checkpoint saved.png"));
    let saved = fs::read(here.join("saved.png")).unwrap();
    for out in ["", " --out ./saved.png", " --out ."] {
        fails(&mut command(here, &format!("render saved.png --overwrite{out}")), 2, "own input");
    }
    assert_eq!(fs::read(here.join("saved.png")).unwrap(), saved);
}

#[test]
fn a_resumed_run_keeps_its_frame_its_legend_and_the_size_of_its_film() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    let run = format!(
        "run cradle --set simulation.drag=9 --set view.colour_by=speed {SMALL} --frames png,gif --every 0.05"
    );
    json(&mut command(here, &format!("{run} --set simulation.duration=0.3 --out whole")));
    let broken = "--set simulation.duration=0.3 --out parts --steps 10 --checkpoint saved";
    json(&mut command(here, &format!("{run} {broken}")));
    json(&mut command(here, "resume saved --out parts"));
    let read = |file: &str| fs::read(here.join(file)).unwrap();
    for file in ["frame_000006.png", "film.gif"] {
        assert!(read(&format!("whole/frames/{file}")) == read(&format!("parts/frames/{file}")));
    }

    json(&mut command(here, "resume saved --out parts --overwrite --set view.size=[400,300]"));
    assert_eq!(size_of(&here.join("parts/frames/frame_000006.png")), [400, 300]);
    assert!(read("whole/frames/film.gif") == read("parts/frames/film.gif"));
}
