//! An emitter at work: how many bodies are due, and their making.

use glam::DVec3;
use phys_collide::{Ball, Primitive};
use phys_comm::Communicator;
use phys_core::{InvalidValue, check, tolerance};

use super::{check_corners, room::Room};
use crate::{Active, BodyId, Motion, Random, sync::Components, sync::Row};

/// An emitter gives up for this step after so many spots in a row have had no room.
const PATIENCE: u32 = 500;

/// The fewest and the most spots that are tried at once.
const SPOTS: [u64; 2] = [256, 1 << 16];

/// 2⁶⁴ over the golden ratio. Its multiples spread evenly, so every run of bodies is a fair mixture.
const GOLDEN_STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Debug)]
pub(crate) struct Feed {
    /// A body of each size.
    pub(crate) kinds: Vec<Components>,
    /// For each, its share by count with those of the kinds before it.
    pub(crate) shares: Vec<f64>,
    pub(crate) corners: [DVec3; 2],
    pub(crate) rate: f64,
    pub(crate) count: Option<u64>,
    pub(crate) random_velocity: DVec3,
    pub(crate) random_rotation: bool,
    pub(crate) seed: u64,
    pub(crate) active: Active,
    pub(crate) emitted: u64,
}

impl Feed {
    pub(crate) fn checked(self) -> Result<Self, InvalidValue> {
        check_corners(self.corners[0], self.corners[1])?;
        if self.rate != f64::INFINITY || self.count.is_none() {
            check::positive("rate", self.rate)?;
        }
        check::non_negative("random_velocity", self.random_velocity.min_element())?;
        check::bounded("random_velocity", self.random_velocity)?;
        if self.kinds.is_empty()
            || self.kinds.len() != self.shares.len()
            || self.rows().any(|row| row.shape.surface().is_some())
        {
            return Err(InvalidValue::new(
                "an emitter's body",
                "a solid shape",
                format_args!("a plane, a container, a mesh or nothing"),
            ));
        }
        Ok(self)
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.kinds.iter().map(Row::of)
    }

    /// How many should have been made by `time`.
    pub(crate) fn due(&self, time: f64) -> u64 {
        let elapsed = time.min(self.active.until) - self.active.from;
        let due = if elapsed > 0.0 {
            self.rate * elapsed * (1.0 + tolerance::CLOSING_NOISE)
        } else {
            0.0
        };
        (due as u64).min(self.count.unwrap_or(u64::MAX))
    }

    /// The shape of the largest kind, or the sphere about it if it is no primitive.
    pub(crate) fn largest(&self) -> Primitive {
        let around = |row: &Row| Primitive::checked_sphere(bounds(row).radius);
        let shapes = self.rows().map(|row| row.shape.primitive().unwrap_or_else(|| around(&row)));
        shapes.max_by(|a, b| a.outer_radius().total_cmp(&b.outer_radius())).unwrap_or_default()
    }

    /// A size is never passed over for want of room, which would favour the small ones.
    fn next_kind(&self) -> &Components {
        let draw = self.seed.wrapping_add(self.emitted.wrapping_mul(GOLDEN_STRIDE)) as f64
            / u64::MAX as f64;
        &self.kinds[self.shares.partition_point(|&share| share < draw).min(self.kinds.len() - 1)]
    }

    /// Makes up to `wanted` bodies, with ids from `first` on. Returns those that are this rank's.
    pub(crate) fn fill(
        &mut self,
        room: &mut Room,
        (first, wanted): (u32, u64),
        step: u64,
        comm: &Communicator,
    ) -> Vec<Components> {
        let ([min, max], mut bodies, mut failures) = (self.corners, Vec::new(), 0);
        let [mut places, mut motions] =
            [0, 1].map(|stream| Random::new(step, self.seed.wrapping_add(stream)));
        let mut made = 0;
        loop {
            let tries = (2 * (wanted - u64::from(made))).clamp(SPOTS[0], SPOTS[1]);
            let spots =
                (0..tries).map(|_| min.midpoint(max) + places.vector() * (0.5 * (max - min)));
            for (spot, clearance) in room.survey(spots.collect(), comm) {
                let kind = self.next_kind();
                let ball = bounds(&Row::of(kind));
                if room.take(spot, clearance, ball.radius) {
                    let mut body = kind.clone();
                    let (id, position, orientation, velocity, .., motion) = &mut body;
                    (*id, made) = (BodyId(first + made), made + 1);
                    velocity.0 += motions.vector() * self.random_velocity;
                    if self.random_rotation {
                        orientation.0 = motions.orientation();
                    }
                    position.0 = spot - orientation.0 * ball.centre;
                    if *motion != Motion::Dynamic || made as usize % comm.count() == comm.rank() {
                        bodies.push(body);
                    }
                    (self.emitted, failures) = (self.emitted + 1, 0);
                } else {
                    failures += 1;
                }
                if failures == PATIENCE || u64::from(made) == wanted {
                    return bodies;
                }
            }
        }
    }
}

/// In the body's own frame.
fn bounds(body: &Row) -> Ball {
    body.shape.solid_shape().map(|shape| shape.bounds()).unwrap_or_default()
}
