//! When a body that turns first strikes other shapes.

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
}

impl Encounter {
    /// Removes every piece.
    #[inline]
    pub fn clear(&mut self) {
        self.flights.clear();
        self.pieces.clear();
        self.placed.clear();
        self.thinnest = None;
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
        self.thinnest = Some(shape.inner_radius().min(self.thinnest.unwrap_or(f64::INFINITY)));
        self.add(flight, [Piece::Primitive(shape.at(DVec3::ZERO, DQuat::IDENTITY))]);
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

    /// Finds the contacts at time zero.
    #[doc(hidden)]
    pub fn look(&mut self, shape: &Primitive, flight: &Flight, slop: f64) {
        self.look_at(shape, flight, 0.0, slop);
    }

    /// The flight of a piece, from the time of the last look.
    #[doc(hidden)]
    #[inline]
    pub fn flight_of(&self, piece: usize) -> &Flight {
        &self.moved[self.pieces[piece].1]
    }

    /// [`Self::time_of_impact`], for the touches that `is_impact` accepts.
    ///
    /// Far from a piece it advances by the least time that the gap could close in. Near one it
    /// follows each point of the manifold by Newton's method.
    #[doc(hidden)]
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
                let pull = (now.path.acceleration - other.path.acceleration).dot(normal);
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
        let placed = shape.at(now.path.position, now.rotor.orientation);
        self.manifold.find_sliding(&self.placed, &placed, NEAR * self.thickness(shape), slop);
        (now, placed)
    }

    /// A time in which no point that is not in the manifold can reach a piece. It is infinite if
    /// that holds for all of `limit`.
    fn safe_advance(&self, now: &Flight, placed: &Placed, limit: f64) -> f64 {
        let (near, core, spin) =
            (NEAR * self.thickness(&placed.shape), placed.shape.core, now.spin());
        let is_bare = self.manifold.contacts().is_empty();
        let mut advance = f64::INFINITY;
        for (piece, separation) in self.manifold.separations.iter().enumerate() {
            let (other, normal) = (self.flight_of(piece), separation.normal);
            let frame_spin = other.spin();
            let (turning, relative_spin) = (frame_spin.length(), spin - frame_spin);
            let velocity = now.path.velocity - other.velocity_at(now.path.position);
            let acceleration = now.path.acceleration - other.path.acceleration;
            // A capsule's spin about its own axis moves nothing.
            let by_axis =
                (0..3).map(|axis| core[axis] * relative_spin.cross(placed.axes.col(axis)).length());
            let swing = (core.length() * relative_spin.cross(normal).length()).min(by_axis.sum());
            let offset = now.path.position.distance(other.path.position);
            let whirl = turning * (2.0 * (velocity.length() + swing) + turning * offset);
            let (parting, pull) = (velocity.dot(normal), acceleration.dot(normal));

            let mut bounds = [
                time_to_close(separation.gap.max(near), parting - swing, pull - whirl, limit),
                (turning * limit > PIECE_TURN).then(|| PIECE_TURN / turning),
                (swing > 0.0 && spin.length() * limit > BODY_TURN)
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
