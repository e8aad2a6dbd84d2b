//! Random shapes, each with its twin in parry.

use parry3d_f64::{
    math::{Pose, Rotation, Vector},
    shape::SharedShape,
};
use phys_collide::{
    Compound, Hull, Part, Piece, Placed, PlacedSolid, Plane, Primitive, SolidShape, Triangle,
    glam::{DQuat, DVec3},
};

use crate::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Sphere,
    Cuboid,
    Capsule,
    Cylinder,
    Hull,
    Compound,
    Triangle,
    Plane,
}

impl Kind {
    pub(crate) const BODIES: [Self; 3] = [Self::Sphere, Self::Cuboid, Self::Capsule];
    pub(crate) const ALL: [Self; 5] =
        [Self::Sphere, Self::Cuboid, Self::Capsule, Self::Triangle, Self::Plane];
    pub(crate) const SOLIDS: [Self; 6] =
        [Self::Sphere, Self::Cuboid, Self::Capsule, Self::Cylinder, Self::Hull, Self::Compound];

    /// Each kind of thing that a body meets, with each kind of body.
    pub(crate) fn pairs() -> impl Iterator<Item = [Self; 2]> {
        let others = Self::SOLIDS.into_iter().chain([Self::Triangle, Self::Plane]);
        others.flat_map(|other| Self::SOLIDS.map(|body| [other, body]))
    }
}

pub(crate) struct Twin {
    /// In its own frame.
    pub(crate) piece: Piece,
    pub(crate) primitive: Primitive,
    /// `None` for a triangle or a plane. A hull or a compound has no true `piece` or `primitive`.
    pub(crate) solid: Option<SolidShape>,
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
            Kind::Cylinder => {
                (Primitive::cylinder(radius, half.y * 2.0), SharedShape::cylinder(half.y, radius))
            }
            Kind::Hull | Kind::Compound => {
                return Self::of_points_or_parts(kind, random, half_width);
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
        let solid = matches!(piece, Piece::Primitive(_)).then(|| primitive.into());
        Self { piece, primitive, solid, peer, position: random.point(half_width), orientation }
    }

    fn of_points_or_parts(kind: Kind, random: &mut Random, half_width: f64) -> Self {
        let (solid, peer) = if kind == Kind::Hull {
            let (count, centre, half) =
                (random.between(5.0, 40.0) as usize, random.point(0.5), random.point(0.3) + 0.5);
            let points: Vec<_> = (0..count).map(|_| centre + random.point(1.0) * half).collect();
            let peer =
                SharedShape::convex_hull(&points.iter().copied().map(convert).collect::<Vec<_>>());
            (Hull::new(&points).unwrap().into(), peer.unwrap())
        } else {
            let twins = [(); 3]
                .map(|()| Self::new(Kind::SOLIDS[random.between(0.0, 4.99) as usize], random, 0.6));
            let parts = twins
                .iter()
                .map(|own| Part::new(own.shape().clone()).at(own.position, own.orientation));
            let peers = twins.iter().map(|own| (own.pose(), own.peer.clone()));
            (Compound::new(parts).unwrap().into(), SharedShape::compound(peers.collect()))
        };
        Self { solid: Some(solid), peer, ..Self::new(Kind::Sphere, random, half_width) }
    }

    pub(crate) fn shape(&self) -> &SolidShape {
        self.solid.as_ref().unwrap()
    }

    pub(crate) fn placed_solid(&self) -> Option<PlacedSolid<'_>> {
        self.solid.as_ref().map(|solid| solid.at(self.position, self.orientation))
    }

    /// Parry's convex shapes for it, where it stands.
    pub(crate) fn peer_parts(&self, pose: Pose) -> Vec<(Pose, SharedShape)> {
        match self.peer.as_compound() {
            Some(compound) => {
                compound.shapes().iter().map(|(own, shape)| (pose * own, shape.clone())).collect()
            }
            None => vec![(pose, self.peer.clone())],
        }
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
    let mut least = (f64::INFINITY, DVec3::ZERO);
    for (pose, shape) in first.0.peer_parts(first.1) {
        for (other_pose, other) in second.0.peer_parts(second.1) {
            let found = parry3d_f64::query::contact(&pose, &*shape, &other_pose, &*other, 1e3);
            // Parry has no answer for shapes that touch exactly.
            let own = found.unwrap().map_or((0.0, DVec3::ZERO), |contact| {
                (contact.dist, DVec3::from_array(contact.normal1.to_array()))
            });
            least = if own.0 < least.0 { own } else { least };
        }
    }
    least
}
