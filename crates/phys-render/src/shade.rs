//! Gives each pixel its colour, in linear light.

use phys_world::{
    Form, Plane,
    glam::{DQuat, DVec3},
};

use crate::{
    Camera, Framing,
    camera::View,
    raster::{Hit, draw},
    stage::{Body, Stage},
};

const SKY: DVec3 = DVec3::new(0.86, 0.89, 0.93);
const WALL: DVec3 = DVec3::new(0.66, 0.67, 0.69);
const MESH: DVec3 = DVec3::new(0.36, 0.46, 0.33);
const SPRING: DVec3 = DVec3::splat(0.08);
const FIXED: DVec3 = DVec3::splat(0.3);

/// Bodies run through these from the first id to the last, which shows how they mix.
const RAMP: [DVec3; 4] = [
    DVec3::new(0.02, 0.12, 0.55),
    DVec3::new(0.02, 0.5, 0.5),
    DVec3::new(0.95, 0.62, 0.06),
    DVec3::new(0.8, 0.1, 0.05),
];

/// A box has dark edges this share of its thickness wide, which part it from its neighbours.
const RIM: f64 = 0.06;

/// A point on a box is moved this far in, where its normal is that of a face.
const INSIDE: f64 = 1.0 - 1e-9;

const AMBIENT: f64 = 0.42;
const MESH_OPACITY: f64 = 0.3;

/// In pixels of the shadow map: how far a surface is lifted to keep it out of its own shadow.
const SHADOW_LIFT: f64 = 2.0;

pub(crate) struct Shader<'a> {
    stage: &'a Stage,
    view: View,
    bodies: Vec<Hit>,
    triangles: Vec<Hit>,
    lines: Vec<Hit>,
    sun: View,
    shadows: Vec<Hit>,
    /// The side of a square on a plane.
    tile: f64,
}

impl<'a> Shader<'a> {
    pub(crate) fn new(stage: &'a Stage, camera: &Camera, size: [usize; 2]) -> Self {
        let mut framing = Framing::default();
        framing.include_stage(stage);
        let orientation = DQuat::from_rotation_y(-0.35) * DQuat::from_rotation_x(-0.95);
        let sun = View::new(
            &framing.fit(Camera { orientation, field_of_view: 0.1, ..*camera }, 1.0),
            [size[1].max(size[0] * 3 / 4); 2],
        );
        let view = View::new(camera, size);
        Self {
            stage,
            view,
            bodies: draw(&stage.bodies, &view),
            triangles: draw(&stage.triangles, &view),
            lines: draw(&stage.lines, &view),
            sun,
            shadows: draw(&stage.bodies, &sun),
            tile: 10_f64.powf((camera.distance / 15.0).log10().round()),
        }
    }

    pub(crate) fn colour(&self, x: usize, y: usize) -> DVec3 {
        let (pixel, ray) = (y * self.view.size[0] + x, self.view.ray(x, y));
        let (body, triangle, line) = (self.bodies[pixel], self.triangles[pixel], self.lines[pixel]);
        let body_depth = body.depth.min(line.depth);
        let wall = self.nearest_wall(ray).filter(|&(depth, _)| depth < body_depth);
        let behind = || match wall {
            Some((depth, plane)) => self.wall(plane, depth, ray),
            None if line.depth < body.depth => SPRING,
            None if body.depth.is_finite() => self.body(body, ray),
            None => SKY,
        };
        match wall {
            _ if triangle.depth >= wall.map_or(body_depth, |(depth, _)| depth) => behind(),
            None if body_depth.is_finite() => {
                behind().lerp(self.triangle(triangle, ray), MESH_OPACITY)
            }
            _ => self.triangle(triangle, ray),
        }
    }

    /// Planes are seen only from in front, and a container's only within its box.
    fn nearest_wall(&self, ray: DVec3) -> Option<(f64, &Plane)> {
        let eye = self.view.eye;
        let hits = self.stage.rooms.iter().flat_map(|room| {
            let facing = room.iter().filter(|plane| ray.dot(plane.normal()) < 0.0);
            let (depth, plane) = facing
                .map(|plane| (plane.proximity(eye).distance / -ray.dot(plane.normal()), plane))
                .min_by(|a, b| a.0.total_cmp(&b.0))?;
            let point = eye + ray * depth;
            let is_inside =
                |other: &Plane| other == plane || other.proximity(point).distance >= 0.0;
            let is_below_rim =
                room.len() == 1 || room.iter().any(|plane| point.y <= plane.point().y);
            (depth > 0.0 && is_below_rim && room.iter().all(is_inside)).then_some((depth, plane))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn wall(&self, plane: &Plane, depth: f64, ray: DVec3) -> DVec3 {
        let (point, (across, along)) =
            (self.view.eye + ray * depth, plane.normal().any_orthonormal_pair());
        let square =
            (point.dot(across) / self.tile).floor() + (point.dot(along) / self.tile).floor();
        // Far squares are smaller than a pixel, so they fade.
        let contrast = 0.08 / (1.0 + (depth / (60.0 * self.tile)).powi(4));
        self.light(WALL * (1.0 + contrast * (square.rem_euclid(2.0) - 0.5)), point, plane.normal())
    }

    fn triangle(&self, hit: Hit, ray: DVec3) -> DVec3 {
        let [a, b, c] = self.stage.triangles[hit.item as usize];
        let normal = (b - a).cross(c - a).normalize_or_zero();
        self.light(MESH, self.view.eye + ray * hit.depth, normal * -normal.dot(ray).signum())
    }

    fn body(&self, hit: Hit, ray: DVec3) -> DVec3 {
        let (body, point) =
            (&self.stage.bodies[hit.item as usize], self.view.eye + ray * hit.depth);
        let (normal, patch) = surface(body, point);
        let along = f64::from(hit.item) / (self.stage.bodies.len() - 1).max(1) as f64
            * (RAMP.len() - 1) as f64;
        let stop = (along as usize).min(RAMP.len() - 2);
        let paint = if body.is_dynamic {
            RAMP[stop].lerp(RAMP[stop + 1], along - stop as f64)
        } else {
            FIXED
        };
        let halfway = ((self.sun.eye - point).normalize() - ray.normalize()).normalize_or_zero();
        self.light(paint * patch + 0.35 * normal.dot(halfway).max(0.0).powi(48), point, normal)
    }

    fn light(&self, paint: DVec3, point: DVec3, normal: DVec3) -> DVec3 {
        let facing =
            normal.dot((self.sun.eye - self.view.eye.midpoint(point)).normalize_or_zero()).max(0.0);
        let sky = AMBIENT * (0.8 + 0.35 * normal.y);
        paint
            * (sky
                + if self.is_shadowed(point, normal) { 0.2 } else { 1.0 }
                    * facing
                    * (1.1 - AMBIENT))
    }

    fn is_shadowed(&self, point: DVec3, normal: DVec3) -> bool {
        let lift = SHADOW_LIFT * point.distance(self.sun.eye) / self.sun.focal_length;
        let (pixel, depth) = self.sun.project(point + normal * lift);
        let side = self.sun.size[0];
        pixel.min_element() >= 0.0
            && pixel.max_element() < side as f64
            && self.shadows[pixel.y as usize * side + pixel.x as usize].depth < depth
    }
}

/// The normal at `point`, and the shade of a pattern that shows how the body lies.
fn surface(body: &Body, point: DVec3) -> (DVec3, f64) {
    let local = body.orientation.conjugate() * (point - body.centre);
    let normal = body
        .solid
        .map_or(local.normalize_or_zero(), |solid| solid.proximity(local * INSIDE).normal);
    let is_dark = match body.solid.map(|solid| solid.form()) {
        Some(Form::Cuboid { size }) => {
            let near_face =
                (size * 0.5 - local.abs()).cmplt(DVec3::splat(RIM * size.min_element()));
            near_face.bitmask().count_ones() > 1
        }
        _ => local.element_product() <= 0.0,
    };
    (body.orientation * normal, if is_dark { 0.75 } else { 1.0 })
}
