//! When a body that turns first strikes other shapes: continuous collision detection (CCD) by
//! conservative advancement.

mod advance;

use std::borrow::Cow;

use glam::{DQuat, DVec3};
use phys_core::tolerance;

use crate::{
    Contact, Flight, Manifold, Piece, PlacedSolid, Primitive, SolidShape, contact::deepest,
    impact::time_to_close,
};

/// Points within this share of the thickness are followed one by one. No other can arrive within
/// one advance.
const NEAR: f64 = 0.1;

/// Past this many advances the rest of the search gets coarser, so that it ends.
const MAX_ADVANCES: u32 = 4096;
const MAX_RETREATS: u32 = 6;
const MAX_BISECTIONS: u32 = 16;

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

impl Pose {
    /// `None` is the identity.
    #[inline]
    fn new(offset: DVec3, rotation: DQuat) -> Option<Self> {
        (offset != DVec3::ZERO || rotation != DQuat::IDENTITY).then_some(Self { offset, rotation })
    }
}

/// `shape`, where `flight` has it at time zero.
#[inline]
fn place<'a>(shape: &'a SolidShape, pose: Option<Pose>, flight: &Flight) -> PlacedSolid<'a> {
    let (position, orientation) = (flight.path.position, flight.rotor.orientation);
    match pose {
        None => shape.at(position, orientation),
        Some(Pose { offset, rotation }) => {
            shape.at(position + orientation * offset, orientation * rotation)
        }
    }
}

/// A solid for the body to meet.
#[derive(Clone, Debug, Default)]
struct Other {
    shape: SolidShape,
    pose: Option<Pose>,
    flight: usize,
}

/// Moving pieces for a body to meet. Keep it from one search to the next, for its memory.
#[derive(Clone, Debug, Default)]
pub struct Encounter {
    flights: Vec<Flight>,
    /// Each in the frame of the flight of this index.
    pieces: Vec<(Piece, usize)>,
    /// Only the first `solid_count` are in use. The rest keep their shapes, since threads that all
    /// cloned one shape would contend for its count of references.
    solids: Vec<Other>,
    solid_count: usize,
    /// The flights and the pieces as they were at the last look.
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
        self.moved.clear();
        self.solid_count = 0;
        self.thinnest = None;
        self.pose = None;
    }

    /// Places the body's shape in the frame that its flight carries, until the next [`Self::clear`].
    ///
    /// A flight follows a centre of mass and principal axes, which need not be the shape's own.
    /// `rotation` is a unit quaternion.
    #[inline]
    pub fn set_shape_pose(&mut self, offset: DVec3, rotation: DQuat) {
        self.pose = Pose::new(offset, rotation);
    }

    /// Adds pieces that `flight` carries, each given in its frame. Pieces count from 0.
    #[inline]
    pub fn add(&mut self, flight: Flight, pieces: impl IntoIterator<Item = Piece>) {
        self.pieces.extend(pieces.into_iter().map(|piece| (piece, self.flights.len())));
        self.flights.push(flight);
    }

    /// Adds a piece that is a primitive, whose centre follows `flight`.
    #[inline]
    pub fn add_primitive(&mut self, flight: Flight, shape: &Primitive) {
        self.thinnest = Some(self.thickness(shape.inner_radius()));
        self.add(flight, [Piece::Primitive(shape.at(DVec3::ZERO, DQuat::IDENTITY))]);
    }

    /// Adds a solid of any shape, with its pose in the frame that `flight` carries. The indices of solids
    /// follow those of all the pieces.
    #[inline]
    pub fn add_solid(
        &mut self,
        flight: Flight,
        shape: &SolidShape,
        offset: DVec3,
        rotation: DQuat,
    ) {
        self.thinnest = Some(self.thickness(shape.inner_radius()));
        self.solid_count += 1;
        self.solids.resize_with(self.solids.len().max(self.solid_count), Other::default);
        let own = &mut self.solids[self.solid_count - 1];
        if !own.shape.is_clone_of(shape) {
            own.shape = shape.clone();
        }
        (own.pose, own.flight) = (Pose::new(offset, rotation), self.flights.len());
        self.flights.push(flight);
    }

    /// The first time, up to `duration`, at which `shape` on `flight` touches a piece while moving
    /// into it. [`Self::contacts`] then has the points that touch, and some that nearly do.
    ///
    /// `shape` is a reference to a [`Primitive`] or to a [`SolidShape`].
    pub fn time_of_impact<'a>(
        &mut self,
        shape: impl Into<Cow<'a, SolidShape>>,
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
    pub fn look<'a>(&mut self, shape: impl Into<Cow<'a, SolidShape>>, flight: &Flight, slop: f64) {
        self.manifold.horizon = 0.0;
        self.look_at(&shape.into(), flight, 0.0, slop);
    }

    /// The flight that carries the piece of a [contact](Self::contacts), from the time of that.
    /// One that is no piece's stands still.
    #[inline]
    pub fn flight_of(&self, piece: usize) -> &Flight {
        let flight =
            self.pieces.get(piece).map(|own| own.1).or_else(|| Some(self.solid(piece)?.flight));
        flight.and_then(|flight| self.moved.get(flight)).unwrap_or(&Flight::STILL)
    }

    #[inline]
    fn solid(&self, piece: usize) -> Option<&Other> {
        self.solids[..self.solid_count].get(piece.checked_sub(self.pieces.len())?)
    }

    /// [`Self::time_of_impact`], for the touches that `is_impact` accepts. `slop` is as in
    /// [`Manifold::find_sliding`].
    ///
    /// Far from a piece it advances by the least time that the gap could close in. Near one it
    /// follows each point of the manifold by Newton's method.
    pub fn first_impact<'a>(
        &mut self,
        shape: impl Into<Cow<'a, SolidShape>>,
        flight: &Flight,
        duration: f64,
        slop: f64,
        is_impact: impl Fn(&Touch) -> bool,
    ) -> Option<f64> {
        let shape = &*shape.into();
        self.set_horizon(shape, flight, duration);
        let closed = tolerance::SOLID_IMPACT_GAP * self.thickness(shape.inner_radius())
            + f64::EPSILON * flight.path.position.abs().element_sum();
        let (mut time, mut last_clear, mut retreats) = (0.0, 0.0, 0);
        // How many more times it may halve an advance that it made with no point to follow.
        let mut bisections = 0;
        for advances_left in (1..=MAX_ADVANCES).rev() {
            let (now, placed) = self.look_at(shape, flight, time, slop);
            let mut advance = self.safe_advance(&now, &placed, duration - time);
            let mut late: Option<f64> = None;
            let sunk =
                deepest(self.manifold.contacts()).filter(|own| (-slop..0.0).contains(&own.gap));
            for contact in self.manifold.contacts() {
                let (normal, other) = (contact.normal, self.flight_of(contact.piece));
                let gap = contact.gap - sunk.map_or(0.0, |sunk| level_across_seam(sunk, contact));
                let velocity = now.velocity_at(contact.point + normal * contact.gap)
                    - other.velocity_at(contact.point);
                let closing = -velocity.dot(normal);
                let mut pull = (now.path.acceleration - other.path.acceleration).dot(normal);
                let centre =
                    placed.part(contact.parts[1] as usize).unwrap_or(placed).bounds().centre;
                if centre != now.path.position {
                    pull += now.centripetal(centre).dot(normal);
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
                if late > 0.0 && time - late <= last_clear && bisections > 0 {
                    (time, bisections) = (last_clear.midpoint(time), bisections - 1);
                    continue;
                }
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
            bisections = if self.manifold.contacts().is_empty() { MAX_BISECTIONS } else { 0 };
            (last_clear, time) = (time, (time + advance.max(hurried)).min(duration));
        }
        None
    }

    /// That of the thinnest shape, given the body's.
    #[inline]
    fn thickness(&self, own: f64) -> f64 {
        own.min(self.thinnest.unwrap_or(f64::INFINITY))
    }

    /// Has the manifold look at the parts of compounds that are about as near as the body travels, or
    /// a bullet would cross a large one in thousands of advances.
    #[inline]
    fn set_horizon(&mut self, shape: &SolidShape, flight: &Flight, duration: f64) {
        let others = self.solids[..self.solid_count].iter().map(|own| &own.shape);
        let compounds = others.chain([shape]).filter(|own| matches!(own, SolidShape::Compound(_)));
        self.manifold.horizon =
            compounds.map(|own| own.bounds().radius).reduce(f64::max).map_or(0.0, |radius| {
                let speeds = self
                    .flights
                    .iter()
                    .map(|other| other.path.velocity.distance(flight.path.velocity));
                (speeds.fold(0.0, f64::max) * duration).min(radius)
            });
    }

    fn look_at<'a>(
        &mut self,
        shape: &'a SolidShape,
        flight: &Flight,
        time: f64,
        slop: f64,
    ) -> (Flight, PlacedSolid<'a>) {
        let moves = |flight: &Flight| {
            [flight.path.velocity, flight.path.acceleration, flight.momentum] != [DVec3::ZERO; 3]
        };
        if self.moved.len() != self.flights.len()
            || self.moved.is_empty()
            || self.flights.iter().any(moves)
        {
            self.moved.clear();
            self.moved.extend(self.flights.iter().map(|flight| flight.at(time)));
            self.placed.clear();
            self.placed.extend(self.pieces.iter().map(|(piece, flight)| {
                piece.at(self.moved[*flight].path.position, self.moved[*flight].rotor.orientation)
            }));
        }
        let (now, near) = (flight.at(time), NEAR * self.thickness(shape.inner_radius()));
        let placed = place(shape, self.pose, &now);
        let solids = self.solids[..self.solid_count].iter();
        let solids = solids.map(|own| place(&own.shape, own.pose, &self.moved[own.flight]));
        self.manifold.find_solid(&self.placed, solids, &placed, near, slop);
        (now, placed)
    }
}

/// The gap at which `contact` strikes. On the next piece of a flat floor it is that of the point which has `sunk` into it.
/// Otherwise a body that topples would strike each seam in turn, and roll over them as over a hump.
#[inline]
fn level_across_seam(sunk: &Contact, contact: &Contact) -> f64 {
    let is_other_piece = (sunk.piece, sunk.parts) != (contact.piece, contact.parts);
    if is_other_piece && sunk.normal.distance(contact.normal) < tolerance::SEAM_SLOPE {
        sunk.gap
    } else {
        0.0
    }
}
