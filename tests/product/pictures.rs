//! Pictures, against where perspective puts things.

use std::f64::consts::PI;

use phys_comm::Communicator;
use phys_render::{
    Camera, Colouring, Extremes, Framing, Image, Legend, Rgb, Scale, Series, Shot, ramp, render,
};
use phys_scene::{Checkpoint, Scene};
use phys_world::{
    Cast, Orientation, Position, Shape,
    glam::{DVec2, DVec3},
    hecs::World,
};

use crate::{
    run::{BALL_ON_FLOOR, G, hash, near, near_vector, refusal, run, source},
    threads::on_ranks,
};

const SIZE: [u32; 2] = [480, 270];
const STILL: &str = "simulation.duration=0";

/// A U of area 5 in x and y, drawn out by 2 along z.
const TROUGH: &str = "parts = [{ box = [3, 1, 2], position = [1.5, 0.5, 1] }, { box = [1, 2, 2], position = [0.5, 1, 1] }, { box = [1, 2, 2], position = [2.5, 1, 1] }]";

/// [`TROUGH`], as a closed mesh.
fn solid_trough() -> String {
    let outline = [[0, 0], [3, 0], [3, 2], [2, 2], [2, 1], [1, 1], [1, 2], [0, 2]];
    let vertices = [0, 2].map(|z| outline.map(|[x, y]| [x, y, z])).concat();
    let end = [[0, 1, 4], [1, 2, 3], [1, 3, 4], [0, 4, 5], [0, 5, 6], [0, 6, 7]];
    let ends = end.into_iter().flat_map(|[a, b, c]| [[c, b, a], [a + 8, b + 8, c + 8]]);
    let sides =
        (0..8).map(|a| (a, (a + 1) % 8)).flat_map(|(a, b)| [[a, b, b + 8], [a, b + 8, a + 8]]);
    let triangles: Vec<_> = ends.chain(sides).collect();
    format!("solid = {{ vertices = {vertices:?}, triangles = {triangles:?} }}")
}

/// How many of their bytes differ by more than `tolerance`.
fn unlike_bytes(first: &Image, second: &Image, tolerance: u8) -> usize {
    first.rgb().iter().zip(second.rgb()).filter(|(a, b)| a.abs_diff(**b) > tolerance).count()
}

fn shoot(scene: &mut Scene) -> Shot {
    Series::default().shoot(scene).unwrap().unwrap()
}

/// The start of a scene.
fn shot_of(scene: &str, changes: &str) -> Shot {
    shoot(&mut source(scene, &format!("{STILL}; {changes}")).build().unwrap())
}

/// The colour of the pixel in which `point` appears.
fn pixel_at(shot: &Shot, point: DVec3) -> Rgb {
    let (image, place) = (shot.draw(SIZE).unwrap(), shot.camera(SIZE).project(point).unwrap().0);
    let [width, height] = SIZE.map(f64::from);
    let (x, y) = (0.5 * width + place.x * height, (0.5 - place.y) * height);
    image.rgb().as_chunks().0[y as usize * SIZE[0] as usize + x as usize]
}

fn scale_of(legend: Option<&Legend>) -> &Scale {
    match legend {
        Some(Legend::Scale(scale)) => scale,
        other => panic!("{other:?} is no scale"),
    }
}

/// The value that the legend gives for a colour, which is right to one part in 255 of its range.
fn value_of(colour: Rgb, legend: Option<&Legend>) -> f64 {
    let gap = |level: &u8| {
        let channels = ramp(f64::from(*level) / 255.0).into_iter().zip(colour);
        channels.map(|(own, seen)| u32::from(own.abs_diff(seen))).sum::<u32>()
    };
    let ([low, high], level) = (scale_of(legend).range, (0..=255).min_by_key(gap).unwrap());
    assert!(gap(&level) <= 2, "{colour:?} is not on the ramp");
    low + (high - low) * f64::from(level) / 255.0
}

fn radius_in_pixels(shot: &Shot) -> f64 {
    (covered(&shot.draw(SIZE).unwrap(), &shot.camera(SIZE)).len() as f64 / PI).sqrt()
}

/// The columns and rows of the pixels that differ from an empty picture.
fn covered(image: &Image, camera: &Camera) -> Vec<(usize, usize)> {
    let (width, height) = image.size();
    let sky = render(&World::new(), camera, width, height).unwrap();
    let pixels = image.rgb().chunks(3).zip(sky.rgb().chunks(3)).enumerate();
    pixels
        .filter(|(_, (pixel, sky))| pixel != sky)
        .map(|(index, _)| (index % width as usize, index / width as usize))
        .collect()
}

#[test]
fn a_sphere_covers_the_disc_that_perspective_gives_it() {
    let world = run("body.ball.sphere = 1", "simulation.duration=0").scene.world;
    let camera = Camera::new(DVec3::ZERO, 5.0);
    let radius = 150.0 * 0.2_f64.asin().tan() / (0.5 * camera.field_of_view).tan();
    let area = covered(&render(&world, &camera, 400, 300).unwrap(), &camera).len() as f64;
    near((area / PI).sqrt(), radius, 0.6);
}

#[test]
fn the_camera_frames_a_scene_of_any_size_and_place() {
    for (scale, far) in [(1e-3, 0.0), (1.0, 1e6), (1e4, 0.0)] {
        let row = format!(
            "lattice.row = {{ sphere = {scale}, counts = [9, 2, 1], spacing = {}, origin = [{far}, 0, 0] }}",
            3.0 * scale
        );
        let world = run(&row, "simulation.duration=0").scene.world;
        let mut framing = Framing::default();
        framing.include(&world);
        let camera = framing.camera(2.0);
        let pixels = covered(&render(&world, &camera, 200, 100).unwrap(), &camera);
        assert!(pixels.iter().all(|&(x, y)| (1..199).contains(&x) && (1..99).contains(&y)));
        assert!(pixels.iter().any(|&(x, _)| x < 50) && pixels.iter().any(|&(x, _)| x > 150));
    }
}

#[test]
fn bodies_of_each_shape_cover_the_pixels_whose_rays_hit_them() {
    let convex = [
        "box = [1, 2, 0.5]",
        "capsule = { radius = 0.4, length = 1.5 }",
        "cylinder = { radius = 0.6, length = 1.5 }",
        "hull = [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], [1.5, 0, 0.3]]",
        "parts = [{ sphere = 0.5, position = [1, 0, 0] }, { hull = [[0, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0]], position = [-0.5, 0, 0], rotation = { axis = [0, 1, 0], angle_degrees = 40 } }, { cylinder = { radius = 0.2, length = 2 }, rotation = { axis = [0, 0, 1], angle_degrees = 70 } }]",
    ];
    // The pieces of a solid need not fit it exactly, so the rays go to the same trough made of boxes.
    let trough = solid_trough();
    for (form, twin) in convex.map(|form| (form, form)).into_iter().chain([(&*trough, TROUGH)]) {
        for degrees in [0, 35, 67, 90] {
            let turn = format!("rotation = {{ axis = [1, 0.1, -0.4], angle_degrees = {degrees} }}");
            let [world, twin] = [form, twin]
                .map(|form| run(&format!("body.thing = {{ {form}, {turn} }}"), STILL).scene.world);
            let mut query = twin.query::<(&Shape, &Position, &Orientation)>();
            let (shape, position, orientation) = query.iter().next().unwrap();
            let shape = shape.solid_shape().unwrap();
            let solid = shape.at(position.0, orientation.0);
            let camera = Camera::new(solid.bounds().centre + DVec3::X * 0.3, 6.0);
            let is_hit = |&(x, y): &(usize, usize)| {
                [[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]].iter().any(
                    |[right, down]| {
                        let place =
                            DVec2::new(x as f64 + right - 50.0, 50.0 - y as f64 - down) / 100.0;
                        let ray = Cast::ray(camera.eye(), camera.ray(place)).unwrap();
                        ray.hit_solid(&solid).is_some()
                    },
                )
            };
            let pixels = covered(&render(&world, &camera, 100, 100).unwrap(), &camera);
            let hits = (0..10_000).map(|index| (index % 100, index / 100)).filter(is_hit).count();
            let wrong = pixels.iter().filter(|pixel| !is_hit(pixel)).count();
            assert!(hits > 400 && wrong <= 2 && hits.abs_diff(pixels.len()) <= 2, "{form} {turn}");
        }
    }
}

#[test]
fn a_box_looks_the_same_as_a_hull_or_a_part_far_from_its_origin() {
    // A quarter turn about z takes x to y.
    let far = "position = [0, -48, 0], rotation = { axis = [0, 0, 1], angle_degrees = 90 }";
    let corners: Vec<_> = (0..8).map(|bits| [49 + (bits & 2), (bits & 1) * 3, bits / 4]).collect();
    let twins = [
        format!("hull = {corners:?}, {far}"),
        format!("parts = [{{ box = [2, 3, 1], position = [50, 1.5, 0.5] }}], {far}"),
    ];
    let slice = "view.eye=[3, 6, 8]; view.slice={ point = [0, 0, 0.6], normal = [0, 0, 1] }";
    for view in ["", "view.colour_by=height", "view.colour_by=radius", slice] {
        let picture = |form: &str| {
            let scene = format!("plane.floor.normal = [0, 1, 0]\nbody.thing = {{ {form} }}");
            shot_of(&scene, view).draw(SIZE).unwrap()
        };
        let plain = picture("box = [3, 2, 1], position = [-1.5, 2, 0.5]");
        for twin in &twins {
            let unlike = unlike_bytes(&plain, &picture(twin), 12);
            // The pixels along an edge are smoothed in another way.
            assert!(unlike < 300, "{unlike} with {twin} and {view}");
        }
    }
}

#[test]
fn the_cut_of_a_solid_has_the_area_of_its_mesh_and_none_in_its_hollow() {
    let scene = format!("body.trough = {{ {} }}", solid_trough());
    // The second slice lies in the trough's near end.
    for z in [0.7, 2.0] {
        let view = format!(
            "view = {{ eye = [1.5, 1, 15], target = [1.5, 1, 0], colour_by = 'name', slice = {{ point = [0, 0, {z}], normal = [0, 0, 1] }} }}"
        );
        let shot = shot_of(&format!("{scene}\n{view}"), "");
        let Some(Legend::Names(names)) = shot.legend() else { panic!("it has no names") };
        let image = shot.draw(SIZE).unwrap();
        let rows = image.rgb().as_chunks().0.chunks(SIZE[0] as usize);
        let cut = rows.flat_map(|row| &row[..360]).filter(|&&pixel| pixel == names[0].1).count();
        let pixel =
            (15.0 - z) * 2.0 * (0.5 * shot.camera(SIZE).field_of_view).tan() / f64::from(SIZE[1]);
        // The outline is 12 m long, and darkens the pixels within one of it.
        near(cut as f64 * pixel * pixel, 5.0 - 12.0 * pixel, 0.1);
        assert_ne!(pixel_at(&shot, DVec3::new(1.5, 1.5, z)), names[0].1);
    }
}

#[test]
fn a_cylinder_is_round_and_shows_how_far_it_has_rolled() {
    let wheel = "body.wheel.cylinder = { radius = 1, length = 2 }";
    let view = "view.eye=[0, 9, 0]; view.target=[0, 0, 0]";
    let cut = format!("{view}; view.slice={{ point = [0, -0.5, 0], normal = [0, 1, 0] }}");
    for (view, distance) in [(view, 8.0), (&cut, 9.5)] {
        let shot = shot_of(wheel, view);
        let focal_length = 0.5 * f64::from(SIZE[1]) / (0.5 * shot.camera(SIZE).field_of_view).tan();
        near(radius_in_pixels(&shot), focal_length / distance, 0.6);
    }
    let [start, quarter, half] = [0, 90, 180].map(|degrees| {
        let turn = format!("body.wheel.rotation={{ axis = [0, 1, 0], angle_degrees = {degrees} }}");
        shot_of(wheel, &turn).draw(SIZE).unwrap()
    });
    assert!(unlike_bytes(&start, &quarter, 5) > 10_000 && unlike_bytes(&start, &half, 5) < 20);
}

#[test]
fn a_body_that_is_smaller_than_a_pixel_still_shows() {
    for form in ["cylinder = { radius = 1, length = 1 }", TROUGH, &solid_trough()] {
        let world = run(&format!("body.speck = {{ {form} }}"), STILL).scene.world;
        let camera = Camera::new(DVec3::ZERO, 1e5);
        let pixels = covered(&render(&world, &camera, 100, 100).unwrap(), &camera);
        assert!((1..=4).contains(&pixels.len()), "{form}");
    }
}

#[test]
fn scenery_is_framed_only_if_it_is_of_a_comparable_size() {
    let balls = "lattice.balls = { sphere = 0.5, counts = [4, 2, 4], spacing = 1, origin = [0.5, 0.5, 0.5] }";
    let frame = |scene: &str| {
        let mut framing = Framing::default();
        framing.include_scene(&run(scene, STILL).scene);
        framing.bounds()
    };
    let tank = |top| format!("container.tank = {{ min = [0, 0, 0], max = [4, {top}, 4] }}");
    let floor = |radius| {
        format!("mesh.floor.revolve = {{ profile = [[0, 0], [{radius}, 0]], segments = 4 }}")
    };
    let spout = "emitter.spout = { sphere = 0.5, min = [1, 7, 1], max = [3, 8, 3], rate = 1 }";
    let stray = "body.stray = { sphere = 0.5, position = [0, -90, 0] }";
    let cases = [
        (format!("{balls}\n{}", tank(80)), [0.0, 0.0, 0.0], [4.0, 2.0, 4.0]),
        (format!("{balls}\n{}", tank(3)), [0.0, 0.0, 0.0], [4.0, 3.0, 4.0]),
        (format!("{balls}\n{}", floor(500)), [0.0, 0.0, 0.0], [4.0, 2.0, 4.0]),
        (format!("{balls}\n{}", floor(4)), [-4.0, 0.0, -4.0], [4.0, 2.0, 4.0]),
        (format!("{balls}\n{stray}"), [0.0, 0.0, 0.0], [4.0, 2.0, 4.0]),
        (format!("{spout}\n{}", tank(80)), [0.0, 0.0, 0.0], [4.0, 8.5, 4.0]),
        (tank(80), [0.0, 0.0, 0.0], [4.0, 80.0, 4.0]),
    ];
    for (scene, min, max) in cases {
        let bounds = frame(&scene);
        assert!(
            bounds.0.distance(min.into()) + bounds.1.distance(max.into()) < 1e-9,
            "{scene}: {bounds:?}"
        );
    }
}

#[test]
fn a_scene_that_is_turned_with_its_gravity_gives_the_same_picture() {
    let picture = |place: &str, changes: &str| {
        let scene = format!(
            "body.big.sphere = 1
            body.small = {{ sphere = 0.5, position = {place} }}
            view.colour_by = 'height'
            view.target = [0, 0, 0]"
        );
        shot_of(&scene, changes).draw(SIZE).unwrap()
    };
    let plain = picture("[1, 2, 0.5]", "");
    for turned in [
        picture("[1, -0.5, 2]", "simulation.gravity=[0, 0, -3]"),
        picture("[1, -0.5, 2]", "view.up=[0, 0, 7]"),
        picture("[1, 2, 0.5]", "simulation.gravity=[0, 0, 0]"),
    ] {
        assert!(unlike_bytes(&plain, &turned, 2) < 20);
    }
}

#[test]
fn each_key_of_the_camera_works_alone() {
    let camera =
        |changes| shot_of("body.ball = { sphere = 1, position = [5, 0, 0] }", changes).camera(SIZE);
    let ball = DVec3::X * 5.0;
    let from_eye = camera("view.eye=[8, 5, 8]");
    near_vector(from_eye.eye(), DVec3::new(8.0, 5.0, 8.0), 1e-12);
    near_vector(from_eye.target, ball, 1e-12);
    near((from_eye.orientation * DVec3::X).y, 0.0, 1e-12);

    let aside = camera("view.target=[0, 3, 0]");
    assert!(aside.target == DVec3::Y * 3.0 && aside.project(ball).unwrap().0.abs().y < 0.5);

    let from_above = camera("view.eye=[5, 9, 0]; view.field_of_view_degrees=90");
    near(
        (from_above.project(ball + DVec3::X * 9.0).unwrap().0 - DVec2::X * 0.5).length(),
        0.0,
        1e-12,
    );
    near_vector(camera("view.eye=[5, 0, 0]").eye(), ball, 1e-12);

    for normal in [DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y] {
        let change = format!("view.slice.normal={normal}");
        let facing = shot_of("body.ball.sphere = 1", &change).camera(SIZE);
        near_vector(facing.eye().normalize(), normal, 1e-12);
    }
}

#[test]
fn a_bad_view_is_refused_by_its_key() {
    for (changes, complaint) in [
        ("view.eye=[1, 2, 3]; view.target=[1, 2, 3]", "eye is at the target"),
        ("view.eye=[nan, 0, 0]", "eye must be finite"),
        ("view.target=[0, inf, 0]", "target must be finite"),
        ("view.up=[0, 0, 0]", "up must be"),
        ("view.size=[0, 720]", "size must be from 1 to the limit of 4096"),
        ("view.size=[5000, 720]", "size must be"),
        ("view.field_of_view_degrees=180", "field_of_view_degrees must be"),
        ("view.colour_by=sped", "did you mean \"speed\""),
        ("view.color_by=speed", "did you mean \"colour_by\""),
        ("view.slice.normal=[0, 0, 0]", "normal must be"),
        ("view.slice.point=[0, 0, 0]", "normal is missing"),
    ] {
        let refusal = refusal("cradle", changes);
        assert!(refusal.contains(complaint), "{refusal}");
    }
}

#[test]
fn a_slice_leaves_the_circle_that_it_cuts_from_a_sphere() {
    let view = "view.eye=[0, 0, 9]; view.target=[0, 0, 0]; view.slice={ point = [0, 0, -0.6], normal = [0, 0, 1] }";
    let hidden = "mesh.pane = { revolve = { profile = [[0, 0], [3, 0]], segments = 8 }, position = [0, 0, 3], rotation = { axis = [1, 0, 0], angle_degrees = 90 } }
        cloth.sheet = { origin = [-2, -2, 2], u = [4, 0, 0], v = [0, 4, 0], points = [4, 4], mass = 1 }
        body.crate = { box = [1, 1, 1], position = [2, 0, 0] }";
    let shot = shot_of(&format!("body.ball.sphere = 1\n{hidden}"), view);
    let focal_length = 0.5 * f64::from(SIZE[1]) / (0.5 * shot.camera(SIZE).field_of_view).tan();
    near(radius_in_pixels(&shot), focal_length * 0.8 / 9.6, 0.6);
}

#[test]
fn a_colour_reads_off_the_legend_as_its_quantity() {
    let balls = "body.slow = { sphere = 0.5, position = [0, 1, 0], velocity = [3, 0, 4] }
        body.fast = { sphere = 0.8, position = [2, 3, 0], velocity = [0, 12, 0] }
        view.slice.normal = [0, 0, 1]";
    for (by, title, values) in [
        ("speed", "speed (m/s)", [5.0, 12.0]),
        ("radius", "radius (m)", [0.5, 0.8]),
        ("height", "height (m)", [1.0, 3.0]),
    ] {
        let shot = shot_of(balls, &format!("view.colour_by={by}"));
        let Scale { range: [low, high], labels, .. } = scale_of(shot.legend());
        assert_eq!(scale_of(shot.legend()).title, title);
        near(labels[0].parse().unwrap(), *low, 1e-12);
        near(labels.last().unwrap().parse().unwrap(), *high, 1e-12);
        for (centre, value) in [DVec3::Y, DVec3::new(2.0, 3.0, 0.0)].into_iter().zip(values) {
            near(value_of(pixel_at(&shot, centre), shot.legend()), value, 0.01 * (high - low));
        }
        let image = shot.draw(SIZE).unwrap();
        let last_columns =
            image.rgb().as_chunks().0.chunks(SIZE[0] as usize).flat_map(|row| &row[360..]);
        assert!(
            [0.0, 0.5, 1.0].map(ramp).iter().all(|end| last_columns.clone().any(|own| own == end))
        );
    }
}

#[test]
fn names_have_a_swatch_each_until_there_are_too_many() {
    let names = |count: usize| {
        let balls = (0..count)
            .map(|at| format!("body.b{at} = {{ sphere = 0.4, position = [{at}, 1, 0] }}\n"));
        let scene = format!("plane.floor.normal = [0, 1, 0]\n{}", balls.collect::<String>());
        let shot = shot_of(&scene, "view.colour_by=name; view.slice.normal=[0, 0, 1]");
        let Some(Legend::Names(names)) = shot.legend().cloned() else { panic!("it has no names") };
        assert_eq!(("b1", pixel_at(&shot, DVec3::new(1.0, 1.0, 0.0))), (&*names[1].0, names[1].1));
        names
    };
    assert!(names(3).len() == 3 && names(3)[0].1 != names(3)[1].1);
    assert_eq!(names(20)[12].0, "8 more");
}

#[test]
fn the_points_of_a_deformable_have_their_own_colours() {
    let sheet = "cloth.sheet = { origin = [0, 0, 0], u = [1, 0, 0], v = [0, 2, 0], points = [3, 3], mass = 1 }";
    let mut scene = run(sheet, "simulation.duration=0; view.colour_by=height").scene;
    let colouring = Colouring::of(&mut scene, DVec3::Y, &mut Extremes::default()).unwrap().unwrap();
    let colours = colouring.points(scene.softs().next().unwrap().1);
    for index in 0..9 {
        near(value_of(colours(index), Some(colouring.legend())), (index / 3) as f64, 0.02);
    }
}

#[test]
fn the_load_on_a_stack_is_the_weight_above_and_below_even_from_a_checkpoint() {
    let stack =
        format!("{BALL_ON_FLOOR}\nbody.top = {{ sphere = 0.5, mass = 1, position = [0, 1.5, 0] }}");
    for model in ["impulse", "hertz", "hooke"] {
        let source = source(
            &stack,
            &format!(
                "simulation.duration=1; contact.model={model}; material.default.restitution=0.1"
            ),
        );
        let (mut scene, mut bytes) = (source.build().unwrap(), Vec::new());
        while !scene.is_finished() {
            scene.step().unwrap();
        }
        Checkpoint::write(&scene, &source, "", &mut bytes).unwrap();
        let mut checkpoint = Checkpoint::from_bytes(&bytes).unwrap();
        checkpoint.set(["view.colour_by=load", "view.slice.normal=[0, 0, 1]"]).unwrap();
        let shot = shoot(&mut checkpoint.scene);
        for (height, weights) in [(0.5, 3.0), (1.5, 1.0)] {
            near(value_of(pixel_at(&shot, DVec3::Y * height), shot.legend()), weights * G, 0.4);
        }
    }
}

#[test]
fn a_view_outlasts_a_checkpoint_and_pictures_change_no_step() {
    for (name, changes) in [("dominoes", ""), ("chute", "lattice.grains.counts=[18, 3, 9]")] {
        let viewed = source(
            name,
            &format!(
                "{changes}; view.colour_by=load; view.slice.normal=[0, 0, 1]; view.size=[64, 48]"
            ),
        );
        let (mut plain, mut scene) =
            (source(name, changes).build().unwrap(), viewed.build().unwrap());
        for _ in 0..10 {
            assert_eq!(shoot(&mut scene).size(), [64, 48]);
            plain.step().and(scene.step()).unwrap();
        }
        assert_eq!(hash(&mut scene), hash(&mut plain));
        let mut bytes = Vec::new();
        Checkpoint::write(&scene, &viewed, "", &mut bytes).unwrap();
        assert_eq!(Checkpoint::from_bytes(&bytes).unwrap().scene.view, scene.view);
    }
}

#[test]
fn a_film_keeps_the_frame_and_the_scale_that_it_has_needed() {
    let thrown = "body.ball = { sphere = 0.5, velocity = [0, 9.81, 0] }";
    let mut scene = source(thrown, "simulation.duration=1; view.colour_by=speed").build().unwrap();
    let mut series = Series::default();
    while !scene.is_finished() {
        assert_eq!(
            scale_of(series.shoot(&mut scene).unwrap().unwrap().legend()).range,
            [0.0, 10.0]
        );
        scene.step().unwrap();
    }
    let at_the_top = series.shoot(&mut scene).unwrap().unwrap();
    near_vector(at_the_top.camera(SIZE).target, DVec3::Y * 0.25 * G, 1e-6);
}

#[test]
fn a_shadow_has_a_sharp_edge_on_a_floor_that_is_far_larger_than_the_picture() {
    for floor in [
        "mesh.floor.revolve = { profile = [[0, 0], [900, 0]], segments = 4 }",
        "body.floor = { box = [900, 1, 900], position = [100, -0.5, 100], motion = 'fixed' }",
    ] {
        let scene = format!("{floor}\nbody.ball = {{ sphere = 0.5, position = [0, 6, 0] }}");
        let shot = shot_of(
            &scene,
            "view.eye=[0, 5.4, 0]; view.target=[0, 0, 0]; view.field_of_view_degrees=100",
        );
        let image = shot.draw(SIZE).unwrap();
        let mut greens: Vec<_> = image.rgb().iter().skip(1).step_by(3).copied().collect();
        greens.sort_unstable();
        let (darkest, lit) = (greens[0], greens[greens.len() / 10]);
        let count = |limit: u8| greens.iter().filter(|&&green| green < limit).count() as f64;
        let [inner, outer] = [darkest + 4, lit - 4].map(|limit| (count(limit) / PI).sqrt());
        // The sun is 0.95 radians up, which stretches the ball's outline into an ellipse.
        let pixel = 2.0 * 5.4 * 50_f64.to_radians().tan() / f64::from(SIZE[1]);
        near(inner.midpoint(outer), 0.5 / 0.95_f64.sin().sqrt() / pixel, 1.0);
        assert!(outer - inner < 2.5, "{floor}: {inner} to {outer}");
    }
}

#[test]
fn the_leader_of_several_ranks_draws_what_a_plain_run_does() {
    let paddle = "body.paddle={ box = [0.01, 0.05, 0.03], position = [0.1, 0.03, 0.05], motion = 'kinematic' }";
    let chute = format!("lattice.grains.counts=[18, 4, 9]; contact.stiffness=2e3; {paddle}");
    for view in [
        "",
        "view.colour_by=load; view.slice={ point = [0, 0, 0.05], normal = [0, 0, 1] }",
        "view.colour_by=name",
    ] {
        let picture = |comm: &Communicator| {
            let mut scene = source("chute", &format!("{chute}; {view}")).build_among(comm).unwrap();
            (0..8).for_each(|_| _ = scene.step().unwrap());
            Series::default().shoot(&mut scene).unwrap().map(|shot| shot.draw(SIZE).unwrap())
        };
        let alone = picture(&Communicator::default());
        assert!(alone.is_some() && on_ranks(3, picture) == [alone, None, None], "{view}");
    }
}
