//! Pictures, against where perspective puts things.

use phys_render::{Camera, Framing, Image, render};
use phys_world::{glam::DVec3, hecs::World};

use crate::run::{near, run};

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
    near((area / std::f64::consts::PI).sqrt(), radius, 0.6);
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
