//! Sunlight, and the shadows in it.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use crate::{
    Camera,
    bounds::Bounds,
    hair,
    lens::Lens,
    raster::{BAND_ROWS, Band, Kind, Layer},
    stage::Stage,
};

/// In radians: the sun is this far to the left of the camera, and this far above the horizon.
const AZIMUTH: f64 = 0.8;
const ELEVATION: f64 = 0.95;

/// In sizes of the scene. From this far off, its rays are as good as parallel.
const DISTANCE: f64 = 100.0;

/// The map is this much wider than what casts the shadows, so that their edges lie within it.
const MARGIN: f64 = 1.15;

/// The side of a texel of the shadow map, in the camera's samples at its target.
const TEXEL: f64 = 1.5;

/// The least side of the map, in texels.
const LEAST_SIDE: f64 = 16.0;

/// In texels: how far a surface is lifted to keep it out of its own shadow.
const LIFT: f64 = 1.6;

/// What is outside the picture by up to this share of its size still casts a shadow into it.
const OFFSTAGE: f64 = 0.5;

pub(crate) struct Sun {
    /// The unit vector towards it.
    pub(crate) direction: DVec3,
    lens: Lens,
    /// The depth of the nearest thing that casts a shadow, row by row.
    depths: Vec<f32>,
    /// In metres.
    lift: f64,
    hair: hair::Shade,
}

impl Sun {
    /// Lights what `camera` sees through `seen`.
    pub(crate) fn new(stage: &Stage, camera: &Camera, seen: &Lens) -> Self {
        let casters = casters(stage, camera, seen);
        let sun = aim(camera, casters);
        let width = sun.height() * sun.distance;
        // What is nearer than the target needs finer texels, unless it is right at the eye.
        let depth = Some(seen.local(casters.middle()).z).filter(|depth| (0.1..1.0).contains(depth));
        let depth = depth.unwrap_or(1.0);
        let side = width / (TEXEL * seen.spacing * seen.unit * depth);
        let side = side.min(seen.size[0].max(seen.size[1]) as f64).max(LEAST_SIDE) as usize;
        let lens = Lens::new(&sun, [side; 2]);

        let layer = Layer::new(stage, &lens, &[Kind::Body, Kind::Facet, Kind::Rope]);
        let mut depths = vec![0.0; side * side];
        let bands = depths.par_chunks_mut(side * BAND_ROWS).enumerate();
        bands.for_each_init(Band::default, |band, (number, depths)| {
            band.clear(&lens, number);
            layer.draw(band);
            for (row, depths) in depths.chunks_mut(side).enumerate() {
                depths.copy_from_slice(band.depths(row));
            }
        });
        Self {
            direction: sun.orientation * DVec3::Z,
            lens,
            depths,
            lift: LIFT * width / side as f64,
            hair: hair::Shade::new(&stage.hairs, &lens),
        }
    }

    /// The share of the sun that a point of a surface sees. It is blended from four texels, which
    /// smooths the edge of a shadow.
    #[inline]
    pub(crate) fn share(&self, point: DVec3, normal: DVec3) -> f64 {
        let (local, side) = (self.lens.local(point + normal * self.lift), self.lens.size[0]);
        let place = self.lens.place(local) - 0.5;
        let is_mapped = place.min_element() >= 0.0 && place.max_element() < (side - 1) as f64;
        if !is_mapped {
            return 1.0;
        }
        let [column, row] = [place.x as u32, place.y as u32];
        let (across, down) = (place.x - f64::from(column), place.y - f64::from(row));
        let lit_in = |row: u32| {
            let texels = &self.depths[row as usize * side + column as usize..][..2];
            let [left, right] = [texels[0], texels[1]].map(|depth| depth >= local.z as f32);
            f64::from(left) * (1.0 - across) + f64::from(right) * across
        };
        let lit = lit_in(row) * (1.0 - down) + lit_in(row + 1) * down;
        if lit > 0.0 { lit * self.hair.light(point) } else { 0.0 }
    }
}

/// The sun as a camera that just sees all of `casters`.
fn aim(camera: &Camera, casters: Bounds) -> Camera {
    let mut sun = camera.turned(camera.yaw() - AZIMUTH, -ELEVATION);
    sun.target = casters.middle();
    sun.distance = DISTANCE * casters.diagonal().max(camera.distance);
    let seen = casters.corners().map(|corner| sun.orientation.conjugate() * (corner - sun.target));
    let reach = Bounds::of(seen).max.truncate().max_element();
    sun.field_of_view = 2.0 * (MARGIN * reach / sun.distance).atan();
    sun
}

/// The box that the shadow map covers. To keep shadows sharp, it leaves out strays, what is far out
/// of the picture, and the far parts of fixed bodies. Meshes and walls cast no shadows.
fn casters(stage: &Stage, camera: &Camera, seen: &Lens) -> Bounds {
    let corner = seen.slope(DVec2::ZERO).abs();
    let widest = corner * (1.0 + 2.0 * OFFSTAGE);
    let is_near = |bounds: &Bounds| {
        let (centre, reach) = (seen.local(bounds.middle()), 0.5 * bounds.diagonal() / seen.unit);
        (centre.truncate().abs() - reach).cmple(widest * (centre.z + reach)).all()
    };
    let moving: Vec<_> = stage.moving_bodies().filter(is_near).collect();
    let about_target = Bounds::about(camera.target, DVec3::splat(corner.length() * seen.unit));
    let softs = Some(stage.soft_bounds).filter(is_near).unwrap_or_default();
    let fixed = stage.fixed_bounds().overlap(about_target);
    let casters = Bounds::of_bulk(&moving).join(softs).join(fixed);
    if casters.is_empty() { about_target } else { casters }
}
