//! Finds a camera that shows the whole scene.

use phys_world::{glam::DVec3, hecs::World};

use crate::{Camera, stage::Stage};

const MARGIN: f64 = 1.08;

/// The outermost bodies, up to this share at each end of each axis, may be strays.
const STRAY_SHARE: usize = 100;

/// A stray is left out of the picture once it is this many widths of the rest away.
const STRAY_WIDTHS: f64 = 2.0;

/// The box that a picture should show. It only grows, which keeps a film's camera calm.
#[derive(Clone, Copy, Debug, Default)]
pub struct Framing {
    bounds: Option<(DVec3, DVec3)>,
}

impl Framing {
    /// Starts from a box, as [`Self::bounds`] gave it.
    pub fn around((min, max): (DVec3, DVec3)) -> Self {
        let mut framing = Self::default();
        [min, max].into_iter().for_each(|corner| framing.hold(corner));
        framing
    }

    /// Grows to hold the bodies, springs, rods, deformables, meshes and containers of `world`, and its floor.
    pub fn include(&mut self, world: &World) {
        self.include_stage(&Stage::of(world));
    }

    pub(crate) fn include_stage(&mut self, stage: &Stage) {
        let (low, high) = bulk(stage);
        let in_bulk = |point: DVec3| point.cmpge(low).all() && point.cmple(high).all();
        for body in stage.bodies.iter().filter(|body| in_bulk(body.centre)) {
            let placed = body.solid.map(|solid| solid.at(body.centre, body.orientation));
            let reach = placed.map_or(DVec3::splat(body.radius), |placed| placed.half_extents());
            self.hold(body.centre - reach);
            self.hold(body.centre + reach);
        }
        stage.lines.iter().flatten().filter(|&&end| in_bulk(end)).for_each(|&end| self.hold(end));
        let strands = stage
            .ropes
            .iter()
            .chain(&stage.hairs)
            .map(|strand| strand.ends[1])
            .chain(stage.ropes.iter().map(|rope| rope.ends[0]));
        strands
            .chain(stage.facets.iter().flat_map(|facet| facet.corners))
            .for_each(|point| self.hold(point));
        stage.triangles.iter().flatten().for_each(|&corner| self.hold(corner));
        for room in stage.rooms.iter().filter(|room| room.len() > 1) {
            room.iter().for_each(|plane| self.hold(plane.point()));
        }
        let middle = self.middle();
        for room in stage.rooms.iter().filter(|room| room.len() == 1) {
            self.hold(middle - room[0].normal() * room[0].proximity(middle).distance);
        }
    }

    /// The nearest camera that sees all of the box, in a picture `aspect` times as wide as high.
    pub fn camera(&self, aspect: f64) -> Camera {
        self.fit(Camera::new(DVec3::ZERO, 0.0), aspect)
    }

    /// Moves `camera` without turning it.
    pub(crate) fn fit(&self, camera: Camera, aspect: f64) -> Camera {
        let (min, max) = self.bounds();
        let slope = (0.5 * camera.field_of_view).tan() / MARGIN;
        let needed = |corner: usize| {
            let signs =
                DVec3::from_array([1, 2, 4].map(|bit| if corner & bit == 0 { -0.5 } else { 0.5 }));
            let seen = camera.orientation.conjugate() * ((max - min) * signs);
            seen.z + (seen.x.abs() / aspect).max(seen.y.abs()) / slope
        };
        Camera {
            target: self.middle(),
            distance: (0..8).map(needed).fold(f64::MIN_POSITIVE, f64::max),
            ..camera
        }
    }

    /// The lowest and the highest corner.
    pub fn bounds(&self) -> (DVec3, DVec3) {
        self.bounds.unwrap_or((DVec3::NEG_ONE, DVec3::ONE))
    }

    fn middle(&self) -> DVec3 {
        self.bounds().0.midpoint(self.bounds().1)
    }

    fn hold(&mut self, point: DVec3) {
        if point.is_finite() {
            self.bounds = Some(
                self.bounds.map_or((point, point), |(min, max)| (min.min(point), max.max(point))),
            );
        }
    }
}

/// The region outside which a body is a stray.
fn bulk(stage: &Stage) -> (DVec3, DVec3) {
    let strays = stage.bodies.len() / STRAY_SHARE;
    if strays == 0 {
        return (DVec3::NEG_INFINITY, DVec3::INFINITY);
    }
    let (mut low, mut high) = (DVec3::ZERO, DVec3::ZERO);
    for axis in 0..3 {
        let mut values: Vec<_> = stage.bodies.iter().map(|body| body.centre[axis]).collect();
        low[axis] = *values.select_nth_unstable_by(strays, f64::total_cmp).1;
        high[axis] = *values.select_nth_unstable_by(strays, |a, b| b.total_cmp(a)).1;
    }
    let reach = STRAY_WIDTHS * (high - low).max_element();
    (low - reach, high + reach)
}
