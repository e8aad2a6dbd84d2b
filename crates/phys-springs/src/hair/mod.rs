//! Hair: strands of point masses, rooted on a sphere.
//!
//! Eight strands make a *batch*, with one in each lane. A batch runs all the substeps of a step while
//! it is in cache, so strands meet colliders but not each other.

mod batch;
mod comb;
mod recoil;
mod step;
mod style;

use glam::{DQuat, DVec3};
use phys_core::{InvalidValue, check};
use phys_lanes::LANES;

use self::style::Helix;
pub use self::style::{Curl, HairStyle};
use crate::Totals;

/// A new strand copies the nearest of this many old ones.
const MODELS: usize = 512;

/// How quickly limp hair starts out bending down from the scalp, per segment.
const DROOP: f64 = 1.5;

type Rows<T> = [[T; LANES]; 3];

/// One point of each strand of a batch.
#[derive(Clone, Copy, Debug, Default)]
struct Knot {
    position: Rows<f64>,
    velocity: Rows<f32>,
}

/// Where the strands of a batch grow and which way they set off: unit vectors in the head's frame.
#[derive(Clone, Copy, Debug, Default)]
struct Roots {
    normals: Rows<f32>,
    headings: Rows<f32>,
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
}

impl Hair {
    /// Grows hair on a sphere. With bending it starts in its rest shape; without, it hangs down y.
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

    /// Its energy and momentum. The roots have no mass.
    pub fn totals(&self) -> Totals {
        let (mut totals, mass, HairStyle { segments, bending, .. }) =
            (Totals::default(), self.style.point_mass(), self.style);
        for strand in 0..self.style.strands {
            let at = |index: usize| self.point(strand, index).0;
            (1..=segments)
                .map(|index| self.point(strand, index))
                .for_each(|(position, velocity)| totals.add_point(mass, position, velocity));
            if bending > 0.0 {
                let heading = self.head.1 * column(&self.roots[strand / LANES].headings, strand);
                let kinks = (1..segments).map(|i| {
                    (at(i - 1) - 2.0 * at(i) + at(i + 1)).length() - self.helix.kink * self.length
                });
                let spans = (3..=segments)
                    .filter(|_| self.style.curl.is_some())
                    .map(|i| at(i).distance(at(i - 3)) - self.helix.span * self.length);
                let squares = 2.0 * (at(1) - at(0) - heading * self.length).length_squared()
                    + kinks.chain(spans).map(|strain| strain * strain).sum::<f64>();
                totals.elastic_energy += 0.5 * self.joint_stiffness() * squares;
            }
        }
        totals
    }

    fn joint_stiffness(&self) -> f64 {
        self.style.bending / (self.length * self.length * self.length)
    }

    fn points(&self) -> impl ExactSizeIterator<Item = (DVec3, DVec3)> {
        let count = self.style.segments + 1;
        (0..self.style.strands * count).map(move |index| self.point(index / count, index % count))
    }

    #[inline]
    pub(crate) fn point(&self, strand: usize, index: usize) -> (DVec3, DVec3) {
        let knot = &self.knots[strand / LANES * (self.style.segments + 1) + index];
        (column(&knot.position, strand), column(&knot.velocity, strand))
    }

    pub(crate) fn set_point(
        &mut self,
        strand: usize,
        index: usize,
        position: DVec3,
        velocity: DVec3,
    ) {
        let knot = &mut self.knots[strand / LANES * (self.style.segments + 1) + index];
        for axis in 0..3 {
            (knot.position[axis][strand % LANES], knot.velocity[axis][strand % LANES]) =
                (position[axis], velocity[axis] as f32);
        }
    }

    /// Makes room for the style's strands, and finds their roots.
    fn plant(&mut self) {
        let batches = self.style.strands.div_ceil(LANES);
        self.knots.resize(batches * (self.style.segments + 1), Knot::default());
        self.roots.resize(batches, Roots::default());
        for strand in 0..batches * LANES {
            let (normal, roots) = (self.style.root(strand), &mut self.roots[strand / LANES]);
            let heading = self.helix.direction(normal, strand, 0);
            for axis in 0..3 {
                (roots.normals[axis][strand % LANES], roots.headings[axis][strand % LANES]) =
                    (normal[axis] as f32, heading[axis] as f32);
            }
        }
    }

    fn root(&self, strand: usize) -> DVec3 {
        let (centre, orientation, radius) = self.head;
        centre + orientation * self.style.root(strand) * (radius + 0.5 * self.style.thickness)
    }

    fn grow(&mut self, strand: usize) {
        let ((centre, orientation, _), normal) = (self.head, self.style.root(strand));
        let (mut point, mut direction) = (self.root(strand), orientation * normal);
        let least = point.distance(centre);
        for index in 0..=self.style.segments {
            self.set_point(strand, index, point, DVec3::ZERO);
            if self.style.bending > 0.0 {
                direction = orientation * self.helix.direction(normal, strand, index);
            } else {
                // On top of the head it is combed the way that the crown leans, and parted.
                let (lean, offset) = (
                    (orientation * self.style.crown).with_y(0.0).normalize_or_zero(),
                    point - centre,
                );
                let parting = lean.cross(DVec3::Y) * offset.dot(lean.cross(DVec3::Y)).signum();
                let comb = (lean + parting)
                    * (2.0 * offset.y / least).clamp(0.0, 1.0)
                    * (-offset.dot(lean) / least + 0.5).clamp(0.0, 1.5);
                direction = (direction + (DVec3::NEG_Y + comb) * DROOP).normalize_or(DVec3::X);
                // The steepest way down that ends outside the head.
                let (outwards, distance) = (point - centre).normalize_and_length();
                let rise = (least * least - distance * distance - self.length * self.length)
                    / (2.0 * distance * self.length);
                if direction.dot(outwards) < rise {
                    let across = direction
                        .reject_from_normalized(outwards)
                        .normalize_or(outwards.any_orthonormal_vector());
                    direction = outwards * rise + across * (1.0 - rise * rise).max(0.0).sqrt();
                }
            }
            point += direction * self.length;
        }
    }
}

#[inline]
fn column<T: Copy + Into<f64>>(rows: &Rows<T>, strand: usize) -> DVec3 {
    DVec3::from_array(rows.each_ref().map(|row| row[strand % LANES].into()))
}
