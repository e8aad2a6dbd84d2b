//! When a body that turns first strikes other shapes: continuous collision detection (CCD) by
//! conservative advancement.

use glam::{DQuat, DVec3};
use phys_core::tolerance;

use crate::{Contact, Flight, Manifold, Piece, Placed, Primitive, impact::time_to_close};

/// Points within this share of the thickness are followed one by one. No other can arrive within
/// one advance.
const NEAR: f64 = 0.1;

/// The most that the pieces and the body turn in one advance, in radians. The bounds on closing
/// speeds hold in the pieces' frame, and only while it turns little.
const PIECE_TURN: f64 = 0.05;
const BODY_TURN: f64 = 0.5;

/// Past this many advances the rest of the search gets coarser, so that it ends.
const MAX_ADVANCES: u32 = 4096;
const MAX_RETREATS: u32 = 6;

/// A contact, at some moment of an [`Encounter`].
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    /// From the start of the search.
    pub time: f64,
    /// The unit normal, towards the body.
    pub normal: DVec3,
    /// The gap.
    pub gap: f64,
    /// How fast the gap closes.
    pub closing: f64,
}

/// Where a shape lies in the frame that its flight carries.
#[derive(Clone, Copy, Debug)]
struct Pose {
    offset: DVec3,
    rotation: DQuat,
}

/// How the centre of the body's shape moves about the centre of its flight.
#[derive(Clone, Copy, Default)]
struct Orbit {
    velocity: DVec3,
    /// Bounds, for the whole flight.
    top_speed: f64,
    top_acceleration: f64,
}

/// Moving pieces for a body to meet. Keep it from one search to the next, for its memory.
#[derive(Clone, Debug, Default)]
pub struct Encounter {
    flights: Vec<Flight>,
    /// Each in the frame of the flight of this index.
    pieces: Vec<(Piece, usize)>,
    /// Both as they were at the last look.
    moved: Vec<Flight>,
    placed: Vec<Piece>,
    manifold: Manifold,
    thinnest: Option<f64>,
    /// That of the body's shape. `None` is the identity.
    pose: Option<Pose>,
}

impl Encounter {
    /// Removes every piece, and puts the body's shape back on the centre of its flight.
    #[inline]
    pub fn clear(&mut self) {
        self.flights.clear();
        self.pieces.clear();
        self.placed.clear();
        self.thinnest = None;
        self.pose = None;
    }

    /// Places the body's shape in the frame that its flight carries, until the next [`Self::clear`].
    ///
    /// A flight follows a centre of mass and principal axes, which need not be the shape's own.
    /// `rotation` is a unit quaternion.
    #[inline]
    pub fn set_shape_pose(&mut self, offset: DVec3, rotation: DQuat) {
        let is_centred = offset == DVec3::ZERO && rotation == DQuat::IDENTITY;
        self.pose = (!is_centred).then_some(Pose { offset, rotation });
    }

    /// Adds pieces that `flight` carries, each given in its frame. Pieces count from 0.
    #[inline]
    pub fn add(&mut self, flight: Flight, pieces: impl IntoIterator<Item = Piece>) {
        self.pieces.extend(pieces.into_iter().map(|piece| (piece, self.flights.len())));
        self.flights.push(flight);
    }

    /// Adds a sphere, a box or a capsule whose centre follows `flight`.
    #[inline]
    pub fn add_primitive(&mut self, flight: Flight, shape: &Primitive) {
        self.add_placed(flight, &shape.at(DVec3::ZERO, DQuat::IDENTITY));
    }

    /// Adds a sphere, a box or a capsule that is `placed` in the frame that `flight` carries.
    #[inline]
    pub fn add_placed(&mut self, flight: Flight, placed: &Placed) {
        self.thinnest = Some(self.thickness(&placed.shape));
        self.add(flight, [Piece::Primitive(*placed)]);
    }

    /// The first time, up to `duration`, at which `shape` on `flight` touches a piece while moving
    /// into it. [`Self::contacts`] then has the points that touch, and some that nearly do.
    pub fn time_of_impact(
        &mut self,
        shape: &Primitive,
        flight: &Flight,
        duration: f64,
    ) -> Option<f64> {
        self.first_impact(shape, flight, duration, 0.0, |touch| touch.closing > 0.0)
    }

    /// The contacts at the time that was last found.
    #[inline]
    pub fn contacts(&self) -> &[Contact] {
        self.manifold.contacts()
    }

    /// Finds the [contacts](Self::contacts) at time zero. `slop` is as in [`Manifold::find_sliding`].
    pub fn look(&mut self, shape: &Primitive, flight: &Flight, slop: f64) {
        self.look_at(shape, flight, 0.0, slop);
    }

    /// The flight that carries the piece of a [contact](Self::contacts), from the time of that.
    /// One that is no piece's stands still.
    #[inline]
    pub fn flight_of(&self, piece: usize) -> &Flight {
        let flight = self.pieces.get(piece).and_then(|(_, flight)| self.moved.get(*flight));
        flight.unwrap_or(&Flight::STILL)
    }

    /// [`Self::time_of_impact`], for the touches that `is_impact` accepts. `slop` is as in
    /// [`Manifold::find_sliding`].
    ///
    /// Far from a piece it advances by the least time that the gap could close in. Near one it
    /// follows each point of the manifold by Newton's method.
    pub fn first_impact(
        &mut self,
        shape: &Primitive,
        flight: &Flight,
        duration: f64,
        slop: f64,
        is_impact: impl Fn(&Touch) -> bool,
    ) -> Option<f64> {
        let closed = tolerance::SOLID_IMPACT_GAP * self.thickness(shape)
            + f64::EPSILON * flight.path.position.abs().element_sum();
        let (mut time, mut last_clear, mut retreats) = (0.0, 0.0, 0);
        for advances_left in (1..=MAX_ADVANCES).rev() {
            let (now, placed) = self.look_at(shape, flight, time, slop);
            let mut advance = self.safe_advance(&now, &placed, duration - time);
            let mut late: Option<f64> = None;
            for contact in self.manifold.contacts() {
                let (Contact { normal, gap, .. }, other) =
                    (*contact, self.flight_of(contact.piece));
                let velocity = now.velocity_at(contact.point + normal * gap)
                    - other.velocity_at(contact.point);
                let closing = -velocity.dot(normal);
                let mut pull = (now.path.acceleration - other.path.acceleration).dot(normal);
                if self.pose.is_some() {
                    pull += now.centripetal(placed.position).dot(normal);
                }
                if gap <= closed && is_impact(&Touch { time, normal, gap, closing }) {
                    let since = if gap < -closed { -gap / closing } else { 0.0 };
                    late = Some(late.map_or(since, |late| late.max(since)));
                } else if let Some(wait) =
                    time_to_close(gap.max(0.0), -closing, pull, advance.min(duration - time))
                {
                    let arrival = Touch {
                        time: time + wait,
                        normal,
                        gap: 0.0,
                        closing: closing - pull * wait,
                    };
                    advance = if is_impact(&arrival) { wait } else { advance };
                }
            }
            if let Some(late) = late {
                // Newton's method overshoots on a curved path.
                if late == 0.0 || retreats == MAX_RETREATS || time - late <= last_clear {
                    return Some(time);
                }
                (time, retreats) = (time - late, retreats + 1);
                continue;
            }
            let left = duration - time;
            if advance > left || left <= 0.0 {
                return None;
            }
            let hurried = if advances_left < MAX_ADVANCES / 2 {
                left / f64::from(advances_left)
            } else {
                0.0
            };
            (last_clear, time) = (time, (time + advance.max(hurried)).min(duration));
        }
        None
    }

    #[inline]
    fn thickness(&self, shape: &Primitive) -> f64 {
        shape.inner_radius().min(self.thinnest.unwrap_or(f64::INFINITY))
    }

    fn look_at(
        &mut self,
        shape: &Primitive,
        flight: &Flight,
        time: f64,
        slop: f64,
    ) -> (Flight, Placed) {
        let moves = |flight: &Flight| {
            [flight.path.velocity, flight.path.acceleration, flight.momentum] != [DVec3::ZERO; 3]
        };
        if self.placed.len() != self.pieces.len() || self.flights.iter().any(moves) {
            self.moved.clear();
            self.moved.extend(self.flights.iter().map(|flight| flight.at(time)));
            self.placed.clear();
            self.placed.extend(self.pieces.iter().map(|(piece, flight)| {
                piece.at(self.moved[*flight].path.position, self.moved[*flight].rotor.orientation)
            }));
        }
        let now = flight.at(time);
        let (position, orientation) = (now.path.position, now.rotor.orientation);
        let placed = match self.pose {
            None => shape.at(position, orientation),
            Some(Pose { offset, rotation }) => {
                shape.at(position + orientation * offset, orientation * rotation)
            }
        };
        self.manifold.find_sliding(&self.placed, &placed, NEAR * self.thickness(shape), slop);
        (now, placed)
    }

    /// A time in which no point that is not in the manifold can reach a piece. It is infinite if
    /// that holds for all of `limit`.
    fn safe_advance(&self, now: &Flight, placed: &Placed, limit: f64) -> f64 {
        let (near, core, spin) =
            (NEAR * self.thickness(&placed.shape), placed.shape.core, now.spin());
        let is_bare = self.manifold.contacts().is_empty();
        let orbit = self.pose.map_or(Orbit::default(), |pose| Orbit {
            velocity: spin.cross(placed.position - now.path.position),
            top_speed: pose.offset.length() * now.top_spin(),
            top_acceleration: pose.offset.length() * (now.top_spin().powi(2) + now.top_wobble()),
        });
        let mut advance = f64::INFINITY;
        for (piece, separation) in self.manifold.separations.iter().enumerate() {
            let (other, normal) = (self.flight_of(piece), separation.normal);
            let frame_spin = other.spin();
            let (turning, relative_spin) = (frame_spin.length(), spin - frame_spin);
            let velocity = now.path.velocity + orbit.velocity - other.velocity_at(placed.position);
            let acceleration = now.path.acceleration - other.path.acceleration;
            // A capsule's spin about its own axis moves nothing.
            let by_axis =
                (0..3).map(|axis| core[axis] * relative_spin.cross(placed.axes.col(axis)).length());
            let swing = (core.length() * relative_spin.cross(normal).length()).min(by_axis.sum());
            let offset = placed.position.distance(other.path.position);
            // In the piece's frame: the Coriolis and centrifugal terms, and then the orbit's own.
            let speed = velocity.length() + swing + BODY_TURN * orbit.top_speed;
            let mut whirl = turning * (2.0 * speed + turning * offset) + orbit.top_acceleration;
            if matches!(self.pieces[piece].0, Piece::Primitive(own) if own.position != DVec3::ZERO)
            {
                // The Euler term, of a frame that tumbles.
                whirl += other.top_wobble() * offset;
            }
            let (parting, pull) = (velocity.dot(normal), acceleration.dot(normal));

            let mut bounds = [
                time_to_close(separation.gap.max(near), parting - swing, pull - whirl, limit),
                (turning * limit > PIECE_TURN).then(|| PIECE_TURN / turning),
                (swing + orbit.top_speed > 0.0 && spin.length() * limit > BODY_TURN)
                    .then(|| BODY_TURN / spin.length()),
                None,
            ];
            if is_bare && separation.gap > tolerance::TOGETHER * near {
                bounds[3] = time_to_close(separation.gap, parting, pull, limit);
            }
            advance = bounds.into_iter().flatten().fold(advance, f64::min);
        }
        advance
    }
}
