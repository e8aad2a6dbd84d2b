//! Starts that are tangled, and starts that only touch.

use std::fs;

use crate::run::source;

/// A level metre of cloth, with lines every quarter.
const SHEET: &str = "cloth.a = { u = [1, 0, 0], v = [0, 0, 1], points = [5, 5], mass = 1 }";
const FLOOR: &str = "mesh.a = { vertices = [[0, 0, 0], [1, 0, 0], [1, 0, 1], [0, 0, 1]], triangles = [[0, 1, 2], [0, 2, 3]] }";
/// It stands through the middle of either.
const UPRIGHT: &str = "cloth.b = { origin = [0.5, -0.5, 0], u = [0, 1, 0], v = [0, 0, 1], points = [5, 5], mass = 1 }";

fn warnings(tables: &[&str], changes: &str) -> Vec<String> {
    let source = source(&format!("simulation.duration = 1\n{}", tables.join("\n")), changes);
    let said = source.warnings(&source.build().unwrap());
    said.into_iter().filter(|warning| warning.contains("tangled")).collect()
}

fn rope(from: [f64; 3], to: [f64; 3], segments: u32) -> String {
    format!("rope.r = {{ from = {from:?}, to = {to:?}, segments = {segments}, mass = 1 }}")
}

#[test]
fn a_rope_crosses_once_through_a_face_an_edge_or_a_corner() {
    for [x, z] in [[0.3, 0.4], [0.25, 0.4], [0.375, 0.375], [0.5, 0.5]] {
        // With two segments, a point of the rope is on the surface.
        for segments in [1, 2, 3] {
            let said = warnings(&[FLOOR, &rope([x, -1.0, z], [x, 1.0, z], segments)], "");
            let place = [x, 0.0, z];
            assert_eq!(said, [format!("`r` starts tangled: it passes through `a` at {place:?}")]);
            let said = warnings(&[SHEET, &rope([x, -1.0, z], [x, 1.0, z], segments)], "");
            assert!(said.len() == 1 && said[0].ends_with(&format!(" at {place:?}")), "{said:?}");
        }
    }
}

#[test]
fn touching_is_not_a_tangle() {
    for surface in [SHEET, FLOOR] {
        for (from, to) in [
            ([0.3, 0.0, 0.4], [0.3, 1.0, 0.4]),
            ([-1.0, 0.0, 0.4], [2.0, 0.0, 0.5]),
            ([1.0, -1.0, 0.4], [1.0, 1.0, 0.4]),
            ([0.0, -1.0, 0.0], [0.0, 1.0, 0.0]),
        ] {
            for segments in [1, 2] {
                assert_eq!(warnings(&[surface, &rope(from, to, segments)], ""), [""; 0]);
            }
        }
        for changes in [
            "cloth.b.origin=[0.5,0,0]",
            "cloth.b.origin=[1,-0.5,0]",
            "cloth.b.origin=[0.1,0,0.1]; cloth.b.u=[1,0,0]",
        ] {
            assert_eq!(warnings(&[surface, UPRIGHT], changes), [""; 0], "{changes}");
        }
    }
}

#[test]
fn sheets_that_cross_along_their_lines_are_counted() {
    // Three inner points of each lie on the other.
    let said = warnings(&[SHEET, UPRIGHT], "");
    assert_eq!(
        said,
        ["`a` starts tangled: it passes through `b` in 6 places, such as [0.5, 0.0, 0.25]"]
    );
    // The line between two rows of the sheet meets 5 threads and 4 diagonals.
    let wide = "cloth.b.u=[0,9,0]; cloth.b.v=[0,0,9]; cloth.b.points=[2,2]";
    let said = warnings(&[SHEET, UPRIGHT], &format!("{wide}; cloth.b.origin=[0.6,-1,-2.5]"));
    assert!(said[0].contains("in 9 places"), "{said:?}");
}

#[test]
fn only_what_collides_is_tangled() {
    assert_eq!(warnings(&[FLOOR, UPRIGHT], "").len(), 1);
    for changes in [
        "cloth.b.collides_with=[]",
        "contact.model=none",
        "mesh.a.active=[0.5,1]",
        "mesh.a.position=[0,2,0]",
        "mesh.a.rotation={axis=[0,1,0],angle_degrees=180}",
    ] {
        assert_eq!(warnings(&[FLOOR, UPRIGHT], changes), [""; 0], "{changes}");
    }
    let turned = "mesh.a.rotation={axis=[0,1,0],angle_degrees=180}; mesh.a.position=[1,0.1,1]";
    let said = warnings(&[FLOOR, &rope([0.3, -1.0, 0.4], [0.3, 1.0, 0.4], 1)], turned);
    assert!(said[0].ends_with("[0.3, 0.1, 0.4]"), "{said:?}");
}

#[test]
fn pins_may_be_sunk_in_the_mesh_that_carries_them() {
    let tail = rope([0.3, 0.1, 0.4], [0.3, -1.0, 0.4], 4);
    assert_eq!(warnings(&[FLOOR, &tail], "rope.r.pin=[0]").len(), 1);
    assert_eq!(warnings(&[FLOOR, &tail], "rope.r.pin=[0]; rope.r.attach=a").len(), 0);
    assert_eq!(warnings(&[FLOOR, &tail], "rope.r.pin=[4]; rope.r.attach=a").len(), 1);
}

#[test]
fn a_ribbon_may_cross_itself_but_a_seam_does_not() {
    let folder = tempfile::tempdir().unwrap();
    // Each panel has vertices of its own.
    let ribbon = |path: &[[f64; 3]], changes| {
        let panels = path.windows(2).map(|ends| {
            let ([a, b, near], [c, d, far]) = (ends[0], ends[1]);
            format!("v {a} {b} {near}\nv {c} {d} {far}\nv {c} {d} -{far}\nv {a} {b} -{near}\nf -4 -3 -2 -1\n")
        });
        let file = folder.path().join("ribbon.obj");
        fs::write(&file, panels.collect::<String>()).unwrap();
        warnings(&[&format!("cloth.c = {{ file = {file:?}, mass = 1 }}")], changes)
    };
    assert_eq!(ribbon(&[[0., 0., 1.], [1., 0., 1.], [1., 1., 1.], [0., 0., 1.]], ""), [""; 0]);
    // The narrow last panel goes through the first, with its two sides and its diagonal.
    let looped = [[0., 0., 1.], [4., 0., 1.], [1., 1., 0.2], [1., -1., 0.2]];
    let said = ribbon(&looped, "");
    assert!(said.len() == 1 && said[0].contains("itself in 3 places"), "{said:?}");
    assert_eq!(ribbon(&looped, "cloth.c.self_collision=false"), [""; 0]);
}
