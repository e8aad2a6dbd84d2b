//! The eye and the sun, as the shaders take them.

use bytemuck::{Pod, Zeroable};
use egui::Vec2;
use phys_render::Camera;
use phys_world::glam::DVec3;

use super::{BACKDROP, SHADOW_SIZE};
use crate::picture::Picture;

/// The eye sees nothing nearer than this share of the way to its target.
const NEAREST: f64 = 0.01;

/// The sun lights a ball round the target. Its radius is this share of the picture's diagonal.
const LIT_SHARE: f64 = 0.7;

/// In those radii. From this far off, its rays are as good as parallel.
const SUN_DISTANCE: f64 = 30.0;

/// In radians: the sun is above and to the left of the first view.
const SUN_YAW: f64 = -0.25;
const SUN_PITCH: f64 = -0.85;

/// `light.wgsl` has the same layout, and says what the fields mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Lens {
    eye: [f32; 3],
    pixel: f32,
    right: [f32; 3],
    depth_scale: f32,
    up: [f32; 3],
    depth_shift: f32,
    forward: [f32; 3],
    distance: f32,
    zoom: [f32; 2],
    padding: [f32; 2],
}

impl Lens {
    /// It sees depths from `near` to `far`, which may be infinite.
    fn new(camera: &Camera, anchor: DVec3, pixels: Vec2, [near, far]: [f64; 2]) -> Self {
        let axis = |axis: DVec3| (camera.orientation * axis).as_vec3().to_array();
        let (slope, scale) = ((0.5 * camera.field_of_view).tan() as f32, 1.0 / (1.0 - near / far));
        Self {
            eye: (camera.eye() - anchor).as_vec3().to_array(),
            pixel: 2.0 * slope / pixels.y,
            right: axis(DVec3::X),
            depth_scale: scale as f32,
            up: axis(DVec3::Y),
            depth_shift: (-near * scale) as f32,
            forward: axis(DVec3::NEG_Z),
            distance: camera.distance as f32,
            zoom: [pixels.y / (pixels.x * slope), 1.0 / slope],
            padding: [0.0; 2],
        }
    }
}

/// What one pass needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lenses {
    own: Lens,
    sun: Lens,
    backdrop: [f32; 3],
    /// The side of a tile on the walls.
    tile: f32,
    slice: [f32; 4],
    up: [f32; 3],
    padding: f32,
}

impl Lenses {
    /// For the sun's pass, and for the eye's.
    pub(super) fn of(camera: &Camera, picture: &Picture, pixels: Vec2) -> [Self; 2] {
        let anchor = picture.anchor;
        let height = 2.0 * (0.5 * camera.field_of_view).tan() * camera.distance;
        let radius = LIT_SHARE * height * f64::from(pixels.length() / pixels.y);
        let mut sun = camera.turned(SUN_YAW, SUN_PITCH);
        sun.distance = SUN_DISTANCE * radius;
        sun.field_of_view = 2.0 * SUN_DISTANCE.recip().atan();
        let depths = [0.5 * sun.distance, 1.5 * sun.distance];
        let sun = Lens::new(&sun, anchor, Vec2::splat(SHADOW_SIZE as f32), depths);
        let eye = Lens::new(camera, anchor, pixels, [NEAREST * camera.distance, f64::INFINITY]);
        let tile = (0.1 * height).log2().round().exp2() as f32;
        let slice = picture.slice.map_or([0.0; 4], |slice| {
            slice.normal().extend(-slice.proximity(anchor).distance).as_vec4().to_array()
        });
        let up = camera.up.as_vec3().to_array();
        [sun, eye].map(|own| Self { own, sun, backdrop: BACKDROP, tile, slice, up, padding: 0.0 })
    }
}
