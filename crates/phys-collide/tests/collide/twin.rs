//! Random shapes, each with its twin in parry.

use parry3d_f64::{
    math::{Pose, Rotation, Vector},
    shape::SharedShape,
};
use phys_collide::{
    Piece, Placed, Plane, Primitive, Triangle,
    glam::{DQuat, DVec3},
};

use crate::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Sphere,
    Cuboid,
    Capsule,
    Triangle,
    Plane,
}

impl Kind {
    pub(crate) const BODIES: [Self; 3] = [Self::Sphere, Self::Cuboid, Self::Capsule];
    pub(crate) const ALL: [Self; 5] =
        [Self::Sphere, Self::Cuboid, Self::Capsule, Self::Triangle, Self::Plane];
}

pub(crate) struct Twin {
    /// In its own frame.
    pub(crate) piece: Piece,
    pub(crate) primitive: Primitive,
    pub(crate) peer: SharedShape,
    pub(crate) position: DVec3,
    pub(crate) orientation: DQuat,
}

pub(crate) fn convert(vector: DVec3) -> Vector {
    Vector::from_array(vector.to_array())
}

impl Twin {
    pub(crate) fn new(kind: Kind, random: &mut Random, half_width: f64) -> Self {
        let (radius, half) = (random.between(0.1, 0.6), random.point(0.4) + 0.5);
        let corners = [random.point(1.0), random.point(1.0), random.point(1.0)];
        let [a, b, c] = corners.map(convert);
        let (primitive, peer) = match kind {
            Kind::Sphere => (Primitive::sphere(radius), SharedShape::ball(radius)),
            Kind::Cuboid => {
                (Primitive::cuboid(half * 2.0), SharedShape::cuboid(half.x, half.y, half.z))
            }
            Kind::Capsule => {
                (Primitive::capsule(radius, half.y * 2.0), SharedShape::capsule_y(half.y, radius))
            }
            Kind::Triangle => (Primitive::sphere(radius), SharedShape::triangle(a, b, c)),
            Kind::Plane => (Primitive::sphere(radius), SharedShape::halfspace(Vector::Y)),
        };
        let primitive = primitive.unwrap();
        let piece = match kind {
            Kind::Triangle => Piece::Triangle(Triangle::new(corners).unwrap()),
            Kind::Plane => Piece::Plane(Plane::new(DVec3::ZERO, DVec3::Y).unwrap()),
            _ => Piece::Primitive(primitive.at(DVec3::ZERO, DQuat::IDENTITY)),
        };
        let orientation = DQuat::from_scaled_axis(random.point(3.0));
        Self { piece, primitive, peer, position: random.point(half_width), orientation }
    }

    pub(crate) fn pose(&self) -> Pose {
        pose(self.position, self.orientation)
    }

    pub(crate) fn placed(&self) -> Placed {
        self.primitive.at(self.position, self.orientation)
    }

    pub(crate) fn in_world(&self) -> Piece {
        self.piece.at(self.position, self.orientation)
    }
}

pub(crate) fn pose(position: DVec3, orientation: DQuat) -> Pose {
    Pose::from_parts(convert(position), Rotation::from_array(orientation.to_array()))
}

/// Parry's signed distance, and its normal from the first towards the second.
pub(crate) fn separation(first: (&Twin, Pose), second: (&Twin, Pose)) -> (f64, DVec3) {
    let found =
        parry3d_f64::query::contact(&first.1, &*first.0.peer, &second.1, &*second.0.peer, 1e3);
    // Parry has no answer for shapes that touch exactly.
    found.unwrap().map_or((0.0, DVec3::ZERO), |contact| {
        (contact.dist, DVec3::from_array(contact.normal1.to_array()))
    })
}
