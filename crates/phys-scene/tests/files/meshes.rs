//! OBJ and STL files, as exporters write them and as accidents leave them.

use phys_scene::Source;
use phys_world::Shape;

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
    let cases: [(&str, &[u8], &str); 9] = [
        ("cut.stl", &binary_stl()[..120], "cut short"),
        ("cut.stl", &TEXT_STL.as_bytes()[..TEXT_STL.len() - 9], "cut short"),
        ("page.stl", b"<html>", "solid"),
        ("empty.obj", b"", "no triangle"),
        ("lost.obj", b"v 0 0 0\nf 1 1 7", "line 2: the face names vertex 7"),
        ("zero.obj", b"v 0 0 0\nf 0 1 1", "line 2"),
        ("joined.obj", b"v 0 0 0\nv0.5 0 0", "line 2"),
        ("vast.stl", &[[0; 80].as_slice(), &[0xff; 4], &[1; 50]].concat(), "promises 4294967295"),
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
