//! Any bytes, as the point cache of one triangle.

#![no_main]

use phys_scene::probe;

const SCENE: &str = "
    simulation.duration = 1
    body.ball = { sphere = 0.5, position = [0, 0.5, 0] }
    [mesh.m]
    vertices = [[0, 0, 0], [1, 0, 0], [0, 0, 1]]
    triangles = [[0, 1, 2]]
    cache = { file = 'm.pc2', fps = 60 }";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Poses between frames are made only by a step.
    if let Ok(mut scene) = probe::scene(SCENE, bytes) {
        drop(scene.step());
    }
});
