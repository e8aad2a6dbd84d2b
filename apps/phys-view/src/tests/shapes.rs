//! Cylinders, hulls, parts and solids.

use std::f64::consts::PI;

use egui::vec2;
use phys_world::glam::{DVec3, Vec3};

use super::rig::{LEFT, RIGHT, Rig};
use crate::handle::Handle;

const SPACE: &str = "gravity = [0, 0, 0]";

/// The centre of each shape but the cylinder, in its own frame.
const CENTRE: DVec3 = DVec3::new(40.0, 0.0, 0.0);

const CYLINDER: &str = "cylinder = { radius = 1, length = 2 }";
const HULL: &str = "hull = [[41, 1, 1], [41, -1, -1], [39, 1, -1], [39, -1, 1]]";
const PARTS: &str =
    "parts = [{ sphere = 0.5, position = [39, 0, 0] }, { sphere = 0.5, position = [41, 0, 0] }]";
const SOLID: &str = "solid = { vertices = [[41, 1, 1], [41, -1, -1], [39, 1, -1], [39, -1, 1]], triangles = [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]] }";

fn place_of(rig: &Rig, own: DVec3) -> DVec3 {
    let (position, orientation) = rig.pose("thing");
    position + orientation * own
}

fn handle_at(rig: &Rig, point: DVec3) -> Option<Handle> {
    let camera = &rig.viewer.camera;
    let pick = rig.viewer.report.picture.pick(camera, camera.project(point).unwrap().0);
    pick.map(|(pick, _)| pick.handle)
}

#[test]
fn the_mouse_finds_each_shape_but_not_the_room_round_it() {
    for (form, centre, on, off) in [
        (CYLINDER, DVec3::ZERO, [0.6, 0.0, 0.6], [0.85, 0.0, 0.85]),
        (HULL, CENTRE, [0.5, 0.5, 0.5], [1.3, 0.0, 0.0]),
        (SOLID, CENTRE, [0.5, 0.5, 0.5], [1.3, 0.0, 0.0]),
        (PARTS, CENTRE, [1.0, 0.0, 0.0], [0.0, 0.0, 0.0]),
    ] {
        let view = format!("[view]\neye = {}", centre + DVec3::Y * 30.0);
        let rig = Rig::new(&format!("{SPACE}\n[body.thing]\n{form}\n{view}"));
        assert!(rig.viewer.camera.target.distance(centre) < 1e-9, "{form}");
        let found = [on, off].map(|own| handle_at(&rig, centre + DVec3::from(own)));
        assert_eq!(found, [Some(Handle::Body(rig.body("thing"))), None], "{form}");
    }
}

#[test]
fn a_body_far_from_its_origin_follows_the_mouse_and_turns_about_its_centre() {
    for (form, motion) in
        [(HULL, "dynamic"), (SOLID, "kinematic"), (PARTS, "dynamic"), (PARTS, "fixed")]
    {
        let mut rig = Rig::new(&format!("{SPACE}\n[body.thing]\n{form}\nmotion = '{motion}'"));
        let (held, shift) = (CENTRE + DVec3::X * 0.8, vec2(-50.0, 30.0));
        let from = rig.pixel_of(held);
        let camera = rig.viewer.camera;
        let place = camera.project(held).unwrap().0;
        let (_, depth) = rig.viewer.report.picture.pick(&camera, place).unwrap();
        let touched = camera.eye() + camera.ray(place) * depth;
        rig.drag(LEFT, from, from + shift);
        assert!(
            rig.pixel_of(place_of(&rig, touched)).distance(from + shift) < 1.0,
            "{form} {motion}"
        );

        let centre = place_of(&rig, CENTRE);
        rig.pull(RIGHT, from + shift, from + shift);
        for _ in 0..3 {
            rig.point_at(from + shift + vec2(100.0, 0.0));
            assert!(place_of(&rig, CENTRE).distance(centre) < 1e-3, "{form} {motion}");
        }
        assert!(rig.pose("thing").1.to_scaled_axis().length() > 0.3, "{form} {motion}");
    }
}

#[test]
fn bodies_that_are_alike_are_instances_of_one_shape() {
    let rig = Rig::new(&format!(
        "{SPACE}\n[lattice.rocks]\n{HULL}\ncounts = [3, 2, 2]\nspacing = 4
        [body.cairn]\nparts = [{{ {HULL} }}, {{ {CYLINDER} }}]\nposition = [0, 20, 0]"
    ));
    let picture = &rig.viewer.report.picture;
    let counts: Vec<_> = picture.polyhedra.values().map(|own| own.bodies.instances.len()).collect();
    assert_eq!((counts, picture.cylinders.instances.len()), (vec![13], 1));
}

#[test]
fn the_edges_of_a_cut_go_round_its_area() {
    // Half way up, the tetrahedron is a square with its corners at the middles of four edges.
    for (form, area) in [(HULL, 2.0), (SOLID, 2.0), (CYLINDER, PI)] {
        let rig =
            Rig::new(&format!("{SPACE}\n[body.thing]\n{form}\n[view]\nslice.normal = [0, 1, 0]"));
        let edges = rig.viewer.report.picture.sections.iter();
        let swept: f32 = edges.map(|edge| Vec3::from(edge.start).cross(edge.end.into()).y).sum();
        assert!((0.5 * f64::from(swept.abs()) / area - 1.0).abs() < 0.005, "{form}: {swept}");
    }
}
