//! Hair: strands of point masses, rooted on a sphere.
//!
//! Eight strands make a *batch*, with one in each lane. Strands meet colliders but not each other, so
//! batches depend on one another only through a body that gives way.

mod batch;
mod burden;
mod comb;
mod energy;
mod frame;
mod grow;
mod implicit;
mod nearby;
mod overlaps;
mod plan;
mod pull;
mod response;
mod setting;
mod step;
mod strands;
mod style;
mod substeps;
mod task;

use glam::{DQuat, DVec3};
use phys_core::{InvalidValue, check};
use phys_lanes::LANES;

pub use self::style::{Curl, HairStyle};
pub(crate) use self::{burden::Burden, pull::Pull, strands::Strands};
use self::{frame::FrameRows, style::Helix};

/// A new strand copies the nearest of this many old ones.
const MODELS: usize = 512;

type Rows<T> = [[T; LANES]; 3];

/// One point of each strand of a batch.
#[derive(Clone, Copy, Debug, Default)]
struct Knot {
    position: Rows<f64>,
    velocity: Rows<f32>,
}

/// Where the strands of a batch grow and how they set off, in the head's frame.
#[derive(Clone, Copy, Debug, Default)]
struct Roots {
    normals: Rows<f32>,
    /// Those of the first segments at rest.
    frames: FrameRows,
}

/// A head of hair.
#[derive(Clone, Debug)]
pub struct Hair {
    pub(crate) style: HairStyle,
    helix: Helix,
    /// The rest length of a segment now. It eases towards the style's.
    pub(crate) length: f64,
    /// The head as last seen.
    pub(crate) head: (DVec3, DQuat, f64),
    /// Whether it has yet to take a step.
    pub(crate) is_fresh: bool,
    /// Batch by batch, root first. Spare lanes hold the strands that would come next.
    knots: Vec<Knot>,
    roots: Vec<Roots>,
    /// Batch by batch, one for each segment. Straight hair has no twist, and needs none.
    pub(crate) frames: Vec<FrameRows>,
    /// The acceleration that has lately held a dynamic head up, as a floor does.
    pub(crate) support: DVec3,
    /// The time until its curls have [set](setting).
    pub(crate) setting_time: f64,
}

impl Hair {
    /// Grows hair on a sphere. Stiff hair starts in its rest shape. Limp hair, and straight hair with
    /// a parting, start hanging down y.
    pub fn new(
        style: HairStyle,
        centre: DVec3,
        orientation: DQuat,
        radius: f64,
    ) -> Result<Self, InvalidValue> {
        check::bounded("the head's centre", centre)?;
        check::positive("the length of the head's orientation", orientation.length())?;
        let head = (
            centre,
            orientation.normalize(),
            check::within("the head's radius", radius, check::RADIUS)?,
        );
        let mut hair = Self {
            style,
            helix: style.helix()?,
            length: style.segment_length,
            head,
            is_fresh: true,
            knots: Vec::new(),
            roots: Vec::new(),
            frames: Vec::new(),
            support: DVec3::ZERO,
            setting_time: 0.0,
        };
        hair.plant();
        (0..hair.roots.len() * LANES).for_each(|strand| hair.grow(strand));
        Ok(hair)
    }

    /// Its style.
    pub fn style(&self) -> &HairStyle {
        &self.style
    }

    /// Changes anything but the number of segments, without a jolt. Old strands stay as they are,
    /// new ones copy their neighbours, and a new length is grown into over some steps.
    pub fn restyle(&mut self, style: HairStyle) -> Result<(), InvalidValue> {
        let helix = style.helix()?;
        if style.segments != self.style.segments {
            return Err(InvalidValue::new(
                "segments",
                format!("still {}", self.style.segments),
                style.segments,
            ));
        }
        let known = self.roots.len() * LANES;
        let framed = if self.frames.is_empty() { 0 } else { known };
        (self.style, self.helix) = (style, helix);
        self.plant();
        let models: Vec<_> = (0..known.min(MODELS).min(self.roots.len() * LANES))
            .map(|strand| self.point(strand, 0).0)
            .collect();
        for strand in known..self.roots.len() * LANES {
            let root = self.root(strand);
            let distance = |&model: &usize| models[model].distance_squared(root);
            let model = (0..models.len())
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .unwrap_or_default();
            for index in 0..=style.segments {
                let (position, velocity) = self.point(model, index);
                self.set_point(strand, index, position + root - models[model], velocity);
            }
        }
        (framed..self.roots.len() * LANES).for_each(|strand| self.derive_frames(strand));
        Ok(())
    }

    /// Where each point is, in order of index.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = DVec3> {
        self.points().map(|point| point.0)
    }

    /// The velocity of each point, in order of index.
    pub fn velocities(&self) -> impl ExactSizeIterator<Item = DVec3> {
        self.points().map(|point| point.1)
    }

    /// Gives every point one velocity.
    pub fn set_velocity(&mut self, velocity: DVec3) -> Result<(), InvalidValue> {
        let rows =
            check::bounded("velocity", velocity)?.to_array().map(|part| [part as f32; LANES]);
        self.knots.iter_mut().for_each(|knot| knot.velocity = rows);
        Ok(())
    }

    fn points(&self) -> impl ExactSizeIterator<Item = (DVec3, DVec3)> {
        let count = self.style.segments + 1;
        (0..self.style.strands * count).map(move |index| self.point(index / count, index % count))
    }

    #[inline]
    pub(crate) fn point(&self, strand: usize, index: usize) -> (DVec3, DVec3) {
        self.knots[strand / LANES * (self.style.segments + 1) + index].point(strand)
    }

    pub(crate) fn set_point(
        &mut self,
        strand: usize,
        index: usize,
        position: DVec3,
        velocity: DVec3,
    ) {
        self.knots[strand / LANES * (self.style.segments + 1) + index]
            .set(strand, position, velocity);
    }

    /// The unit vector along the segment that ends at the point `index`.
    fn tangent(&self, strand: usize, index: usize) -> DVec3 {
        (self.point(strand, index).0 - self.point(strand, index - 1).0).normalize_or_zero()
    }
}

impl Knot {
    /// A strand's position and velocity.
    #[inline]
    fn point(&self, strand: usize) -> (DVec3, DVec3) {
        (column(&self.position, strand), column(&self.velocity, strand))
    }

    #[inline]
    fn set(&mut self, strand: usize, position: DVec3, velocity: DVec3) {
        (0..3).for_each(|axis| self.position[axis][strand % LANES] = position[axis]);
        set_column(&mut self.velocity, strand, velocity);
    }
}

#[inline]
fn column<T: Copy + Into<f64>>(rows: &Rows<T>, strand: usize) -> DVec3 {
    DVec3::from_array(rows.each_ref().map(|row| row[strand % LANES].into()))
}

#[inline]
fn set_column(rows: &mut Rows<f32>, strand: usize, vector: DVec3) {
    (0..3).for_each(|axis| rows[axis][strand % LANES] = vector[axis] as f32);
}
