//! A spring, and what it is tied to.

use glam::{DQuat, DVec3};

use crate::SpringLaw;

/// Where a spring is fastened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct End {
    pub(crate) body: Option<usize>,
    pub(crate) anchor: DVec3,
}

impl End {
    /// At the centre of the body of this index.
    pub fn centre(body: usize) -> Self {
        Self::anchored(body, DVec3::ZERO)
    }

    /// At `anchor`, in the frame of the body of this index. The spring then turns the body too.
    pub fn anchored(body: usize, anchor: DVec3) -> Self {
        Self { body: Some(body), anchor }
    }

    /// At a fixed `point` of the world.
    pub fn world(point: DVec3) -> Self {
        Self { body: None, anchor: point }
    }

    #[inline]
    pub(crate) fn has_lever(&self) -> bool {
        self.body.is_some() && self.anchor != DVec3::ZERO
    }

    #[inline]
    pub(crate) fn locate(&self, bodies: &Bodies) -> Located {
        let Some(body) = self.body else {
            return Located { position: self.anchor, velocity: DVec3::ZERO, lever: DVec3::ZERO };
        };
        let (position, velocity) = (bodies.positions[body], bodies.velocities[body]);
        if !self.has_lever() {
            return Located { position, velocity, lever: DVec3::ZERO };
        }
        let lever = bodies.orientations[body] * self.anchor;
        Located {
            position: position + lever,
            velocity: velocity + bodies.spins[body].cross(lever),
            lever,
        }
    }
}

/// An end, in the world's frame.
pub(crate) struct Located {
    pub(crate) position: DVec3,
    pub(crate) velocity: DVec3,
    /// From the body's centre.
    pub(crate) lever: DVec3,
}

/// One spring of a [`Network`](crate::Network).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub(crate) ends: [End; 2],
    pub(crate) law: SpringLaw,
}

impl Link {
    /// A spring between two ends.
    pub fn new(a: End, b: End, law: SpringLaw) -> Self {
        Self { ends: [a, b], law }
    }

    #[inline]
    pub(crate) fn length(&self, bodies: &Bodies) -> f64 {
        self.ends[0].locate(bodies).position.distance(self.ends[1].locate(bodies).position)
    }
}

/// The state of the bodies, by index.
#[derive(Clone, Copy, Debug)]
pub struct Bodies<'a> {
    pub(crate) positions: &'a [DVec3],
    pub(crate) velocities: &'a [DVec3],
    pub(crate) orientations: &'a [DQuat],
    pub(crate) spins: &'a [DVec3],
}

impl<'a> Bodies<'a> {
    /// Point masses, which serve while no spring is anchored off a centre.
    pub fn new(positions: &'a [DVec3], velocities: &'a [DVec3]) -> Self {
        Self { positions, velocities, orientations: &[], spins: &[] }
    }

    /// Adds each body's orientation, and its angular velocity about the world's axes.
    pub fn with_rotation(self, orientations: &'a [DQuat], spins: &'a [DVec3]) -> Self {
        Self { orientations, spins, ..self }
    }
}
