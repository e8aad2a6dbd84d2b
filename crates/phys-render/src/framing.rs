//! Finds a camera that shows what moves.

use glam::DVec3;
use phys_scene::{Scene, View};
use phys_world::hecs::World;

use crate::{Camera, bounds::Bounds, stage::Stage};

const MARGIN: f64 = 1.08;

/// Something that does not move is framed if the frame then stays within this many sizes of what does.
const COMPARABLE: f64 = 2.5;

/// The empty top of a container is worth less than that.
const HEADROOM: f64 = 1.25;

/// The box that a picture should show. It only grows, which keeps a film's camera calm.
#[derive(Clone, Copy, Debug, Default)]
pub struct Framing {
    bounds: Option<Bounds>,
}

impl Framing {
    /// Starts from a box, as [`Self::bounds`] gave it.
    pub fn around((min, max): (DVec3, DVec3)) -> Self {
        Self { bounds: Some(Bounds::of([min, max])).filter(|bounds| !bounds.is_empty()) }
    }

    /// Grows to hold what moves in `world`, but for a few strays. If it held nothing, it also takes
    /// the fixed things of a comparable size, or all of them if nothing moves.
    pub fn include(&mut self, world: &World) {
        self.include_stage(&Stage::of(world, None), DVec3::Y);
    }

    /// [`Self::include`], with the boxes of the scene's emitters, and its own way up.
    pub fn include_scene(&mut self, scene: &Scene) {
        self.include_stage(&Stage::of(&scene.world, None).with_emitters(scene), scene.up());
    }

    pub(crate) fn include_stage(&mut self, stage: &Stage, up: DVec3) {
        let bodies: Vec<_> = stage.moving_bodies().collect();
        let links = Bounds::of(stage.links.iter().flatten().copied());
        let moving = [stage.soft_bounds, stage.driven_bounds, links]
            .into_iter()
            .fold(Bounds::of_bulk(&bodies), Bounds::join);
        // Scenery that came into the frame in the middle of a film would make the camera jump.
        let bounds = match self.bounds {
            Some(bounds) => bounds.join(moving),
            None => with_scenery(moving, stage, up),
        };
        self.bounds = Some(bounds).filter(|bounds| !bounds.is_empty());
    }

    /// The nearest camera that sees all of the box, in a picture `aspect` times as wide as high.
    pub fn camera(&self, aspect: f64) -> Camera {
        self.camera_for(&View::default(), DVec3::Y, aspect)
    }

    /// [`Self::camera`], but for what `view` chooses. The unit vector `up` is up.
    pub fn camera_for(&self, view: &View, up: DVec3, aspect: f64) -> Camera {
        let bounds = self.shown();
        let mut camera = Camera::upright(view.target.unwrap_or(bounds.middle()), 0.0, up);
        camera.field_of_view = view.field_of_view.unwrap_or(camera.field_of_view);
        if let Some(slice) = view.slice {
            camera = camera.seen_from(slice.normal());
        }
        let camera = fit(camera, bounds, aspect);
        let Some(eye) = view.eye else { return camera };
        match (eye - camera.target).try_normalize() {
            Some(back) => {
                Camera { distance: eye.distance(camera.target), ..camera.seen_from(back) }
            }
            // From the very middle, any way is as good as another.
            None => Camera { target: camera.target + (eye - camera.eye()), ..camera },
        }
    }

    /// The lowest and the highest corner.
    pub fn bounds(&self) -> (DVec3, DVec3) {
        (self.shown().min, self.shown().max)
    }

    /// [`Self::bounds`], unless it has held nothing.
    pub(crate) fn held(&self) -> Option<(DVec3, DVec3)> {
        self.bounds.map(|_| self.bounds())
    }

    fn shown(&self) -> Bounds {
        self.bounds.unwrap_or(Bounds::about(DVec3::ZERO, DVec3::ONE))
    }
}

/// Moves `camera` along its line of sight, to the nearest place from which it sees all of `bounds`.
fn fit(camera: Camera, bounds: Bounds, aspect: f64) -> Camera {
    let slope = 0.5 * camera.height() / MARGIN;
    let needed = bounds.corners().map(|corner| {
        let seen = camera.orientation.conjugate() * (corner - camera.target);
        seen.z + (seen.x.abs() / aspect).max(seen.y.abs()) / slope
    });
    let distance = needed.into_iter().fold(0.0, f64::max);
    // A lone point has no size to fit.
    Camera { distance: if distance > 0.0 { distance } else { 1.0 }, ..camera }
}

fn with_scenery(moving: Bounds, stage: &Stage, up: DVec3) -> Bounds {
    let mut fixed: Vec<_> =
        stage.fixed_meshes.iter().copied().chain([stage.fixed_bounds()]).collect();
    fixed.retain(|bounds| !bounds.is_empty());
    fixed.sort_by(|a, b| a.diagonal().total_cmp(&b.diagonal()));
    if moving.is_empty() {
        return fixed
            .into_iter()
            .chain(stage.containers.iter().copied())
            .fold(moving, Bounds::join);
    }

    let mut frame = moving;
    let mut take = |part: Bounds, sizes: f64| {
        let fits = frame.join(part).diagonal() <= sizes * moving.diagonal();
        if fits {
            frame = frame.join(part);
        }
        fits
    };
    let middle = moving.middle();
    // Of what is too large, the nearest point still shows where things will land.
    let nearest = |part: Bounds| Bounds::of([middle.max(part.min).min(part.max)]);
    for &container in &stage.containers {
        let _ = take(container, HEADROOM) || take(floor(container, up), COMPARABLE);
    }
    for part in fixed {
        let _ = take(part, COMPARABLE) || take(nearest(part), COMPARABLE);
    }
    for wall in
        stage.walls.iter().filter(|wall| wall.corners.is_none() || wall.normal.dot(up) > 0.5)
    {
        take(Bounds::of([middle - wall.normal * wall.normal.dot(middle - wall.point)]), COMPARABLE);
    }
    frame
}

/// The face of a box that is most nearly its lowest.
fn floor(mut bounds: Bounds, up: DVec3) -> Bounds {
    let axis = up.abs().max_position();
    let level = if up[axis] > 0.0 { bounds.min[axis] } else { bounds.max[axis] };
    (bounds.min[axis], bounds.max[axis]) = (level, level);
    bounds
}
