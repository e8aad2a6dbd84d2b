//! OBJ and STL files, as exporters write them and as accidents leave them.

use phys_scene::{Source, probe};
use phys_world::{Cast, Shape, glam::DVec3};
use rand_pcg::{Pcg32, rand_core::Rng};

pub(crate) const TEXT_STL: &str = "solid vertex 1\n facet normal 0 0 0\n outer loop\n vertex 0 0 0\n vertex 2e0 0 0\n vertex 0 +3. 0\n endloop\n endfacet\nendsolid\n";

/// The triangles kept, the triangles dropped and the area.
fn read(name: &str, content: impl AsRef<[u8]>) -> Result<(usize, usize, f64), String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let path = folder.path().join("scene.toml");
    std::fs::write(&path, format!("simulation.duration = 1\nmesh.m.file = '{name}'")).unwrap();
    let scene = Source::open(path).unwrap().build().map_err(|error| error.to_string())?;
    let shape = scene.world.get::<&Shape>(scene.groups()[0].first).unwrap();
    let mesh = shape.surface().unwrap().mesh().unwrap();
    Ok((mesh.triangles().len(), mesh.dropped(), mesh.area()))
}

pub(crate) fn binary_stl() -> Vec<u8> {
    let numbers = [f32::NAN, f32::NAN, f32::NAN, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0, 0.0];
    [
        format!("{:80}", "solid, but binary").as_bytes(),
        &1_u32.to_le_bytes(),
        numbers.map(f32::to_le_bytes).as_flattened(),
        &[0, 0],
    ]
    .concat()
}

#[test]
fn one_triangle_reads_the_same_however_it_is_saved() {
    let texts = [
        TEXT_STL.to_owned(),
        TEXT_STL.to_uppercase(),
        TEXT_STL.replace('\n', "\r"),
        format!("\u{feff}{}", TEXT_STL.replace('\n', "\r\n")),
    ];
    for content in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([binary_stl(), [binary_stl(), vec![0; 512]].concat()])
    {
        assert_eq!(read("part.STL", content), Ok((1, 0, 3.0)));
    }
    assert_eq!(
        read(
            "part.obj",
            b"# caf\xE9\nv 0 0 0\nv 2 0 \\\n 0 # end\nv 0 3 0 1\nvn 0 0 1\nf -3//1 2/1/1 3"
        ),
        Ok((1, 0, 3.0))
    );
}

#[test]
fn a_concave_polygon_keeps_its_area_and_slivers_are_counted() {
    let ell = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6\nf 1 1 2\n";
    let (kept, dropped, area) = read("ell.obj", ell).unwrap();
    assert_eq!((kept + dropped, area), (5, 3.0));
    assert!(dropped >= 1);
}

#[test]
fn a_damaged_file_is_refused_by_name_and_cause() {
    let cases: [(&str, &[u8], &str); 13] = [
        ("cut.stl", &binary_stl()[..120], "cut short"),
        ("cut.stl", &TEXT_STL.as_bytes()[..TEXT_STL.len() - 9], "cut short"),
        ("page.stl", b"<html>", "solid"),
        ("empty.obj", b"", "no triangle"),
        ("lost.obj", b"v 0 0 0\nf 1 1 7", "line 2: the face names vertex 7"),
        ("zero.obj", b"v 0 0 0\nf 0 1 1", "line 2"),
        ("joined.obj", b"v 0 0 0\nv0.5 0 0", "line 2"),
        ("vast.stl", &[[0; 80].as_slice(), &[0xff; 4], &[1; 50]].concat(), "promises 4294967295"),
        ("latin.obj", b"v 0 0 0\nv\xA01 0 0", "save it as UTF-8"),
        ("unmarked.obj", b"v\0 \x000\0 \x000\0 \x000\0", "save it as UTF-8"),
        ("holed.obj", b"v 0 0 0\n\0\0\0 3 4", "line 2"),
        ("marked.obj", b"v 0 0 0\n\xEF\xBB\xBFv 1 0 0", "line 2"),
        ("model.ply", b"ply", "OBJ or STL"),
    ];
    for (name, content, cause) in cases {
        let error = read(name, content).unwrap_err();
        assert!(error.contains(name) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_triangle_counts_once_in_any_order_and_any_solid() {
    let twice = "v 0 0 0\nv 2 0 0\nv 0 3,0 0\nv 2 0 0\nf 1 2 3\nf 3 4 1\nf 2 3 1";
    assert_eq!(read("twice.obj", twice), Ok((1, 2, 3.0)));
    let solids = [TEXT_STL, TEXT_STL, &TEXT_STL.replace("2e0", "-4")].concat();
    assert_eq!(read("solids.stl", solids), Ok((2, 1, 9.0)));
}

#[test]
fn a_steep_quad_keeps_both_triangles() {
    let (kept, dropped, area) =
        read("quad.obj", "v 0 0 0\nv 1 0 0\nv 1 3 1\nv 0 0 1\nf 1 2 3 4").unwrap();
    let cuts = [10_f64.sqrt(), 0.5 * (1.0 + 19_f64.sqrt())];
    assert!((kept, dropped) == (2, 0) && cuts.iter().any(|cut| (cut - area).abs() < 1e-12));
}

#[test]
fn a_spike_or_a_slit_adds_no_area() {
    let spike = "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 5 3 0\nv 2 2 0\nv 0 2 0\n";
    let frame = "v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nv 1 1 0\nv 1 2 0\nv 2 2 0\nv 2 1 0\n";
    for (vertices, mut face, area) in
        [(spike, vec![1, 2, 3, 4, 3, 5, 6], 4.0), (frame, vec![1, 2, 3, 4, 1, 5, 6, 7, 8, 5], 8.0)]
    {
        for _ in 0..face.len() {
            face.rotate_left(1);
            let corners: String = face.iter().map(|corner| format!(" {corner}")).collect();
            let (kept, dropped, found) = read("face.obj", format!("{vertices}f{corners}")).unwrap();
            assert_eq!((kept + dropped, found), (face.len() - 2, area), "{corners}");
        }
    }
}

/// Seen from above, each is convex. So any surface that spans its rim stops all that falls inside.
#[test]
fn no_ray_passes_through_a_polygon_however_warped() {
    let mut random = Pcg32::new(5, 0);
    let rim = [(0, 1), (1, 0), (2, 0), (3, 1), (3, 2), (2, 3), (1, 3), (0, 2)];
    for _ in 0..300 {
        let mut height = || [0, 0, 0, 4, 9, -20][random.next_u32() as usize % 6];
        let vertices: String = rim.map(|(x, z)| format!("v {x} {} {z}\n", height())).concat();
        let text = format!("{vertices}f 1 2 3 4 5 6 7 8");
        let scene = probe::scene("simulation.duration = 1\nmesh.m.file = 'm.obj'", text.as_bytes())
            .unwrap();
        let shape = scene.world.get::<&Shape>(scene.groups()[0].first).unwrap();
        let surface = shape.surface().unwrap();
        assert_eq!(surface.mesh().unwrap().triangles().len(), 6, "{text}");
        for (x, z) in rim {
            let above = DVec3::new(x.into(), 50.0, z.into()).lerp(DVec3::new(1.4, 50.0, 1.7), 0.05);
            assert!(
                Cast::ray(above, DVec3::NEG_Y).unwrap().hit_surface(surface).is_some(),
                "{text}"
            );
        }
    }
}
