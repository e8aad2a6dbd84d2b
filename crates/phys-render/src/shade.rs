//! Gives each pixel its colour, in linear light.

use phys_world::{
    Form, Plane,
    glam::{DQuat, DVec3},
};

use crate::{
    Camera, Framing,
    camera::View,
    face,
    hair::{self, Shade},
    raster::{Hit, draw, pass},
    stage::{Body, Facet, Stage},
};

const SKY: DVec3 = DVec3::new(0.86, 0.89, 0.93);
const WALL: DVec3 = DVec3::new(0.66, 0.67, 0.69);
const MESH: DVec3 = DVec3::new(0.36, 0.46, 0.33);
const SPRING: DVec3 = DVec3::splat(0.08);
const ROPE: DVec3 = DVec3::new(0.5, 0.3, 0.1);
const FIXED: DVec3 = DVec3::splat(0.3);

/// Bodies run through these from the first id to the last, which shows how they mix.
const RAMP: [DVec3; 4] = [
    DVec3::new(0.02, 0.12, 0.55),
    DVec3::new(0.02, 0.5, 0.5),
    DVec3::new(0.95, 0.62, 0.06),
    DVec3::new(0.8, 0.1, 0.05),
];

/// Cloth and jelly take these in turn.
const DYES: [DVec3; 5] = [
    DVec3::new(0.72, 0.06, 0.07),
    DVec3::new(0.1, 0.5, 0.12),
    DVec3::new(0.95, 0.55, 0.04),
    DVec3::new(0.06, 0.25, 0.7),
    DVec3::new(0.45, 0.1, 0.55),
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
    facets: Vec<Hit>,
    ropes: Vec<Hit>,
    hairs: Vec<Hit>,
    shade: Shade,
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
        let mut shadows = vec![Hit::NONE; sun.size[0] * sun.size[1]];
        for layer in
            [draw(&stage.bodies, &sun), draw(&stage.facets, &sun), draw(&stage.ropes, &sun)]
        {
            shadows
                .iter_mut()
                .zip(layer)
                .for_each(|(shadow, hit)| shadow.depth = shadow.depth.min(hit.depth));
        }
        Self {
            stage,
            view,
            bodies: draw(&stage.bodies, &view),
            triangles: draw(&stage.triangles, &view),
            lines: draw(&stage.lines, &view),
            facets: draw(&stage.facets, &view),
            ropes: draw(&stage.ropes, &view),
            hairs: draw(&stage.hairs, &view),
            shade: Shade::new(&stage.hairs, &sun),
            sun,
            shadows,
            tile: 10_f64.powf((camera.distance / 15.0).log10().round()),
        }
    }

    pub(crate) fn colour(&self, x: usize, y: usize) -> DVec3 {
        let (pixel, ray) = (y * self.view.size[0] + x, self.view.ray(x, y));
        let layers =
            [&self.bodies, &self.lines, &self.facets, &self.ropes, &self.hairs, &self.triangles];
        let [body, line, facet, rope, hair, triangle] =
            layers.map(|layer| layer.get(pixel).copied().unwrap_or(Hit::NONE));
        let body_depth = [body, line, facet, rope, hair]
            .into_iter()
            .fold(f64::INFINITY, |least, hit| least.min(hit.depth));
        let wall = self.nearest_wall(ray).filter(|&(depth, _)| depth < body_depth);
        let behind = || match wall {
            Some((depth, plane)) => self.wall(plane, depth, ray),
            None if body_depth == f64::INFINITY => SKY,
            None if body_depth == body.depth => self.body(body, ray),
            None if body_depth == facet.depth => self.facet(facet, ray),
            None if body_depth == rope.depth => self.rope(rope, ray),
            None if body_depth == hair.depth => self.hair(hair, ray),
            None => SPRING,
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
        self.gloss(
            if body.is_head {
                face::paint(body.orientation.conjugate() * normal)
            } else {
                paint * patch
            },
            point,
            normal,
            ray,
        )
    }

    fn facet(&self, hit: Hit, ray: DVec3) -> DVec3 {
        let (Facet { corners, normals, owner }, point) =
            (&self.stage.facets[hit.item as usize], self.view.eye + ray * hit.depth);
        let opposite = |corner: usize| {
            (corners[(corner + 1) % 3] - point).cross(corners[(corner + 2) % 3] - point).length()
        };
        let normal = (0..3)
            .map(|corner| normals[corner] * opposite(corner))
            .sum::<DVec3>()
            .normalize_or_zero();
        let side = -(corners[1] - corners[0]).cross(corners[2] - corners[0]).dot(ray).signum();
        // Cloth scatters more light at a glancing angle, which shows its folds.
        let sheen = 0.12 * (1.0 - normal.dot(ray.normalize()).abs()).powi(3);
        self.gloss(DYES[owner % DYES.len()] + sheen, point, normal * side, ray)
    }

    fn rope(&self, hit: Hit, ray: DVec3) -> DVec3 {
        let ([from, to], point) =
            (self.stage.ropes[hit.item as usize].ends, self.view.eye + ray * hit.depth);
        self.light(
            ROPE,
            point,
            (point - from.lerp(to, pass([from, to], &self.view, ray).0)).normalize_or_zero(),
        )
    }

    fn hair(&self, hit: Hit, ray: DVec3) -> DVec3 {
        let (strand, point) =
            (&self.stage.hairs[hit.item as usize], self.view.eye + ray * hit.depth);
        let tangent = strand.tangents[0]
            .lerp(strand.tangents[1], pass(strand.ends, &self.view, ray).0)
            .normalize_or_zero();
        let to_sun = (self.sun.eye - point).normalize();
        hair::colour(tangent, strand.tone, [to_sun, -ray.normalize()], self.sunlight(point, to_sun))
    }

    fn gloss(&self, paint: DVec3, point: DVec3, normal: DVec3, ray: DVec3) -> DVec3 {
        let halfway = ((self.sun.eye - point).normalize() - ray.normalize()).normalize_or_zero();
        self.light(paint + 0.35 * normal.dot(halfway).max(0.0).powi(48), point, normal)
    }

    fn light(&self, paint: DVec3, point: DVec3, normal: DVec3) -> DVec3 {
        let facing =
            normal.dot((self.sun.eye - self.view.eye.midpoint(point)).normalize_or_zero()).max(0.0);
        let sky = AMBIENT * (0.8 + 0.35 * normal.y);
        paint * (sky + (0.2 + 0.8 * self.sunlight(point, normal)) * facing * (1.1 - AMBIENT))
    }

    /// The share of the sun that a point sees.
    fn sunlight(&self, point: DVec3, normal: DVec3) -> f64 {
        let lift = SHADOW_LIFT * point.distance(self.sun.eye) / self.sun.focal_length;
        let ((pixel, depth), side) = (self.sun.project(point + normal * lift), self.sun.size[0]);
        let is_mapped = pixel.min_element() >= 0.0 && pixel.max_element() < side as f64;
        let shadow = self.shadows.get(if is_mapped {
            pixel.y as usize * side + pixel.x as usize
        } else {
            usize::MAX
        });
        if shadow.is_some_and(|shadow| shadow.depth < depth) {
            0.0
        } else {
            self.shade.light(point)
        }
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
