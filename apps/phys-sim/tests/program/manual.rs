//! The manual's commands and scenes work as they are written.

use std::{fs, path::Path};

use crate::{command, json};

/// The text of each fenced block in `language`, page by page.
fn blocks(language: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.is_file()).chain([root.join("README.md")]);
    let of_page = |text: String| {
        let fenced = text.split("```").skip(1).step_by(2);
        fenced
            .filter_map(|block| block.strip_prefix(language))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    pages.flat_map(|page| of_page(fs::read_to_string(page).unwrap())).collect()
}

/// The arguments of a line that starts this program.
fn arguments(line: &str) -> Option<&str> {
    let line = line.split(" #").next()?.trim_end();
    line.strip_prefix("phys-sim ")
        .or_else(|| line.strip_prefix("cargo run --release -p phys-sim -- "))
}

#[test]
fn every_command_runs() {
    let mut count = 0;
    for block in blocks("sh") {
        let folder = tempfile::tempdir().unwrap();
        for line in block.lines().filter_map(arguments) {
            let (words, file) = line.split_once(" > ").unwrap_or((line, "printed"));
            // A step of a small scene tries the same options.
            let mut words =
                words.replace("pile-1m", "pile").replace("pile-100k", "pile").replace('\'', "");
            if ["run ", "resume "].iter().any(|verb| words.starts_with(verb))
                && !words.contains("--steps")
            {
                words += " --steps 1";
            }
            let output = command(folder.path(), &words).output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
            fs::write(folder.path().join(file), output.stdout).unwrap();
            count += 1;
        }
    }
    assert!(count >= 8, "only {count} commands were found");
}

#[test]
fn every_scene_runs() {
    let folder = tempfile::tempdir().unwrap();
    // One of them imports the grains of an earlier run.
    json(&mut command(folder.path(), "run hertz --steps 0 --out out"));
    for (name, size) in [("gem.obj", 30.0), ("ball.obj", 0.3), ("body.obj", 1.0)] {
        let corners = format!("v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\n");
        fs::write(folder.path().join(name), corners + "f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n")
            .unwrap();
    }
    let header = [1, 4, 0, 1_f32.to_bits(), 1].map(u32::to_le_bytes);
    let frame = [0_f32, 0., 0., 1., 0., 0., 0., 1., 0., 0., 0., 1.].map(f32::to_le_bytes);
    let cache = [b"POINTCACHE2\0", header.as_flattened(), frame.as_flattened()].concat();
    fs::write(folder.path().join("walk.pc2"), cache).unwrap();
    let scenes = blocks("toml");
    for scene in &scenes {
        fs::write(folder.path().join("scene.toml"), scene).unwrap();
        let summary = json(&mut command(folder.path(), "run scene.toml --steps 1"));
        assert!(
            ["bodies", "points"].iter().any(|key| summary[key].as_u64().unwrap() > 0),
            "{scene}"
        );
    }
    assert!(scenes.len() >= 2);
}
