//! Tables of bodies, as people and programs save them.

use phys_scene::{Scene, Source, probe};

pub(crate) const PLAIN: &str = "x,y,z,vx,radius\n1.5,2,-3,0.25,0.5\n4,1e-3,6,0,0.125\n";

/// UTF-8 with and without a mark, UTF-16 both ways round, and Latin-1.
pub(crate) fn encodings(text: &str) -> [Vec<u8>; 5] {
    let marked = format!("\u{feff}{text}");
    [
        text.into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        text.chars().map(|letter| letter as u8).collect(),
    ]
}

fn bodies(scene: &Scene) -> String {
    let mut table = Vec::new();
    scene.write_bodies(&mut table).unwrap();
    String::from_utf8(table).unwrap()
}

/// The bodies of `table`, as `final.csv` would list them.
fn import(table: impl AsRef<[u8]>, keys: &str) -> Result<String, String> {
    let text = format!("simulation.duration = 1\n[import.bed]\nfile = 'bed.csv'\n{keys}");
    probe::scene(&text, table.as_ref())
        .map(|scene| bodies(&scene))
        .map_err(|error| error.to_string())
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let expected = import(PLAIN, "").unwrap();
    assert!(expected.contains("\n0,bed,1.5,2.0,-3.0,0.25,") && expected.lines().count() == 3);
    let semicolons = PLAIN.replace(',', ";").replace('.', ",");
    let texts = [
        PLAIN.to_uppercase(),
        PLAIN.replace(',', "\t"),
        PLAIN.replace(',', "   "),
        PLAIN.replace(',', " | "),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace('\n', ",,\n,,,,,,\n\n"),
        PLAIN.replace("x,y,z,vx", "x (m),y [m],z,vx (m/s)"),
        format!("# {}# the end", PLAIN.replace(',', " ")),
        format!(
            "sep=;\r\nBed at 20 °C, with x, y and z;;;;\r\n\r\n{}",
            semicolons.replace('\n', "\r\n")
        ),
        format!("# x y z\n{PLAIN}#7,8,9,0,1"),
        "\"x\" \"y\" \"z\" \"vx\" \"radius\"\n\"1\" 1.5 2 -3 0.25 0.5\n\"2\" 4 0.001 6 0 0.125"
            .to_owned(),
        // pandas with a space, R in its other styles, and a line break in a name.
        " x y z vx radius\n0 1.5 2 -3 0.25 0.5\n7 4 0.001 6 0 0.125\n".to_owned(),
        " x y z vx radius mass\n0 1.5 2 -3 0.25 0.5 \n1 4 0.001 6 0 0.125 \n".to_owned(),
        "x y z mass vx radius\n1.5 2 -3  0.25 0.5\n4 0.001 6  0 0.125\n".to_owned(),
        " x y z vx radius\n1.5  2 -3 0.25 0.5\n4  0.001 6 0 0.125\n".to_owned(),
        "name,x,y,z,vx,radius\n1,a,1.5,2,-3,0.25,0.5\n2,b,4,0.001,6,0,0.125\n".to_owned(),
        " x y z vx radius\n 1.5 2 -3 0.25 0.5\n4 0.001 6 0 0.125\n".to_owned(),
        " x y z vx radius\n1.5 2 -3 0.25 0.5 \n4 0.001 6 0 0.125 \n".to_owned(),
        "x y z vx radius\n1 1.5 2 -3 0.25 0.5\n2 4 0.001 6 0 0.125\n".to_owned(),
        "x\ty\tz\tvx\tradius\nbig\t1.5\t2\t-3\t0.25\t0.5\nsmall\t4\t0.001\t6\t0\t0.125\n"
            .to_owned(),
        "\"x\",\"y\",\"z\",\"vx\",\"radius\"\n\"a b\",1.5,2,-3,0.25,0.5\n\"9\",4,0.001,6,0,0.125"
            .to_owned(),
        PLAIN.replace("x,y,z,vx", "\"x\n(m)\",y,z,\"vx\r\n[m/s]\""),
        ",radius,vx,z,y,x\n0,0.5,0.25,-3,2,1.5\n1,0.125,0,6,0.001,4".to_owned(),
        "\"x\",\"y\",\"z\",\"vx\",\"radius\"\n\"1,5\",2,-3,\"0,25\",\"0,5\"\n4,1D-3,6,0,\"0,125\""
            .to_owned(),
    ];
    for text in texts {
        for bytes in encodings(&text) {
            assert_eq!(import(bytes, "").as_ref(), Ok(&expected), "{text}");
        }
    }
}

#[test]
fn what_is_in_doubt_is_refused_with_its_line() {
    let cases = [
        ("x,y,z,radius\n1,5,2,3,0,5", "line 2", "semicolons"),
        ("x;y;z;radius\n0;0;0;1\n1.250;2;3;1", "line 3", "thousands"),
        ("x;y;z;radius\n0,5;2;3;1\n0.5;2;3;1", "line 3", "one decimal mark"),
        ("x,y,z,raduis\n1,2,3,1", "line 1", "radius"),
        ("x,y,z,X\n1,2,3,1", "line 1", "two columns"),
        ("x (mm),y,z,radius\n1,2,3,1", "line 1", "scale"),
        ("x,y,z,radius\n\n1,,3,1", "line 3", "empty"),
        ("x,y,z,radius\n1,2,3", "line 2", "3 cells"),
        ("x,y,z,radius\n#N/A,2,3,1", "line 2", "#N/A"),
        ("x,y,z,radius\n1,2,NaN,1", "line 2", "finite"),
        ("x,y,z,radius\n1,2,3,-1", "line 2", "radius"),
        ("x,y,z,radius\n1,2,3,\"1", "line 2", "quote"),
        ("1,2,3,1\nx,y,z,radius\n4,5,6,1", "line 1", "above"),
        ("1,2,3\nx,y,z,radius\n4,5,6,1", "line 1", "above"),
        ("id,x,y,z,radius\n#1,1,2,3,1", "line 2", "could be a comment"),
        ("name,x,y,z,radius\n#old,1,2,3,1", "line 2", "could be a comment"),
        ("name,x,y,z,radius\n# 1,1,2,3,1", "line 2", "could be a comment"),
        ("x y z\n0 0 0 0.5\n1 0 0 0.5", "line 2", "ignore = [\"\"]"),
        ("id,x,y,z\n1,10,0,5,0.3\n2,20,1,5,0.1", "line 2", "5 cells"),
        ("name,x,y,z\n\"big\",10,0,5,0.3\n\"small\",20,1,5,0.1", "line 2", "5 cells"),
        ("x y z\n1 0 5 0.2\n2 3 5 0.2", "line 2", "4 cells"),
        ("x,y,z,radius\n1,5,0,0,1\n2,5,0,0,1", "line 2", "semicolons"),
        ("name,x,y,z,radius\n# 1,0,#N/A,0,1", "line 2", "could be a comment"),
        ("x,y,z,radius\n1,5,2,3,1", "line 2", "semicolons"),
        ("id,x,y,z,radius\n1,1,2,3,1\nTotal,1,2,3,1", "line 3", "summary"),
        ("x,y,z,radius,shape,size_x,size_y\n1,2,3,0.1,capsule,1,2", "line 2", "twice its radius"),
        ("x,y,z\n1,2,3", "line 2", "no radius"),
        ("1,2,3\n4,5,6", "bed.csv", "names the columns"),
        ("x,y,z,radius\n", "bed.csv", "no rows"),
    ];
    for (table, place, cause) in cases {
        let error = import(table, "").unwrap_err();
        assert!(error.contains(place) && error.contains(cause), "{table}: {error}");
    }
    assert!(import(PLAIN, "ignore = ['x']").unwrap_err().contains("column x is needed"));
}

#[test]
fn the_scene_supplies_what_the_table_lacks() {
    let keys =
        "sphere = 0.5\nscale = 0.001\nposition = [0, 1, 0]\nignore = ['colour']\ndecimal = '.'";
    assert_eq!(
        import("x;y;z;colour\n125.000;500;0;red", keys),
        import("x,y,z,radius\n0.125,1.5,0,0.5", "")
    );
}

#[test]
fn a_final_table_comes_back_to_the_bit() {
    let text = "simulation.duration = 1
        plane.floor.normal = [0, 1, 0]
        lattice.bed = { box = [0.3, 0.2, 0.1], counts = [2, 2, 2], spacing = 0.5, origin = [0, 0.3, 0], random_rotation = true }
        body.log = { capsule = { radius = 0.125, length = 0.5 }, position = [0.1, 1.5, 0], angular_velocity = [1, 2, 3] }
        body.ball = { sphere = 0.1, mass = 3, position = [0.5, 1.5, 0.1] }";
    let mut scene = Source::parse("mixed", text).unwrap().build().unwrap();
    (0..40).for_each(|_| _ = scene.step().unwrap());
    let unnamed = |table: &str| -> Vec<String> {
        table.lines().map(|row| row.splitn(3, ',').last().unwrap().to_owned()).collect()
    };
    let table = bodies(&scene);
    assert_eq!(unnamed(&import(&table, "").unwrap()), unnamed(&table));
}

#[test]
fn a_long_table_keeps_its_order_and_its_line_numbers() {
    // It is longer than the part that is held at once.
    let name = format!("\"two\n{}\"", "lines".repeat(60));
    let rows: String = (0..60_000).map(|row| format!("{row},0.5,0.25,0.125,{name}\n")).collect();
    let table = format!("x,y,z,radius,name\n{rows}");
    let read = import(&table, "").unwrap();
    assert!(
        read.lines()
            .skip(1)
            .map(|row| row.split(',').nth(2).unwrap().parse().ok())
            .eq((0..60_000).map(|x| Some(f64::from(x))))
    );
    for last in ["1,2,oops,1,", "1,2,\"3,5\",1,"] {
        assert!(import(format!("{table}{last}"), "").unwrap_err().contains("line 120002"));
    }
}

#[test]
fn the_scene_settles_what_a_row_starts_with() {
    let count = |table, keys| import(table, keys).unwrap().lines().count() - 1;
    let hashes = "name,x,y,z,radius\n# 1,0,5,0,1\nthree,4,5,0,1";
    assert_eq!([count(hashes, "comments = false"), count(hashes, "comments = true")], [2, 1]);
    assert_eq!(count("name,x,y,z,radius\n\"# 1\",0,5,0,1", ""), 1);
    assert_eq!(
        import("x y z radius\n5 1 2 3 1\n3 4 5 6 1", "ignore = ['']").unwrap(),
        import("x y z radius\n1 2 3 1\n4 5 6 1", "").unwrap()
    );
}

#[test]
fn other_bytes_than_utf_8_matter_only_in_what_is_read() {
    let table =
        b"Versuch f\xFCr Sand\nname,x,y,z,radius,note\ncaf\xE9,1,2,3,1,\xB5m\nsand,4,5,6,1,";
    for keys in ["", "names = ['sand', 'sand']"] {
        assert!(
            import(table, &format!("ignore = ['note']\n{keys}")).unwrap().contains(",4.0,5.0,6.0,")
        );
    }
    let unmarked: Vec<_> = PLAIN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (table, keys) in [
        (&table[..], "ignore = ['note']\nnames = ['sand', 'café']"),
        (b"x,y,z,Gr\xF6\xDFe\n1,2,3,4", "ignore = ['Größe']"),
        (b"x,y,z,radius\n1\xA0,2,3,4", ""),
        (&unmarked, ""),
    ] {
        let error = import(table, keys).unwrap_err();
        assert!(error.contains("save it as UTF-8"), "{error}");
    }
}

#[test]
fn a_long_table_is_cut_rightly_in_utf_16_and_after_a_stray_quote() {
    let row = format!("1,2,3,0.5,\"é\r\n{}\"\r\n", "lines\r\n".repeat(60));
    let table = format!("Run 4\r\nA 5\" pipe\r\nx,y,z,radius,name\r\n{}", row.repeat(45_000));
    for bytes in &encodings(&format!("{table}1,2,3,0.5,\"open"))[..2] {
        let error = import(bytes, "").unwrap_err();
        assert!(
            error.contains(&format!("line {}: a quote is never closed", 4 + 62 * 45_000)),
            "{error}"
        );
    }
}
