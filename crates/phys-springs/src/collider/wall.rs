//! A solid or a plane that does not give way, against points that lie side by side in lanes.

use glam::{DMat3, DVec3};
use phys_collide::{Form, Geometry};
use phys_core::tolerance::LEAST_SQUARE;
use phys_lanes::{Double, Vector};

use super::{ColliderState, Terms, contact::push_and_lift};
use crate::fabric::columns::Window;

#[derive(Clone, Copy)]
enum Outline {
    /// Its normal, and the height of the collider's origin above it.
    Plane(DVec3, f64),
    Sphere(f64),
    /// The points within a distance of a box: the half sizes, that distance, and the box's axes.
    Rounded(DVec3, f64, DMat3),
}

pub(crate) struct Wall<'a> {
    collider: &'a ColliderState<'a>,
    terms: &'a Terms,
    outline: Outline,
    moves: bool,
}

impl<'a> Wall<'a> {
    /// `collider` is not a mesh.
    pub(crate) fn new(collider: &'a ColliderState, part: u32, terms: &'a Terms) -> Self {
        let axes = DMat3::from_quat(collider.orientation);
        let outline = match &collider.source.geometry {
            Geometry::Solid(shape) => match shape.primitive().copied().unwrap_or_default().form() {
                Form::Sphere { radius } => Outline::Sphere(radius),
                Form::Capsule { radius, length } => {
                    Outline::Rounded(DVec3::Y * (0.5 * length), radius, axes)
                }
                _ => Outline::Rounded(0.5 * shape.size(), 0.0, axes),
            },
            Geometry::Surface(_) => {
                let proximity = collider.proximity(part, collider.position);
                Outline::Plane(proximity.normal, proximity.distance)
            }
        };
        Self {
            collider,
            terms,
            outline,
            moves: [collider.shift, collider.turn] != [DVec3::ZERO; 2],
        }
    }

    /// The normal and the distance of the points from `place` on, which are as many as `lanes`.
    #[inline(always)]
    pub(crate) fn look<R: Double>(
        &self,
        window: &Window,
        place: usize,
        lanes: R,
    ) -> (Vector<R>, R) {
        self.proximity(
            window.others.read(place, lanes) - Vector::spread(self.collider.position, lanes),
        )
    }

    /// Corrects the points from `place` on, and adds their mass times their push to `sums`, with its moment.
    #[inline(always)]
    pub(crate) fn meet<R: Double>(
        &self,
        window: &mut Window,
        place: usize,
        (normal, distance): (Vector<R>, R),
        sums: &mut [Vector<R>; 2],
    ) {
        let lanes = sums[0].0[0];
        let (start, end, zero) = (
            window.others.read(place, lanes),
            window.positions.read(place, lanes),
            lanes.filled(0.0),
        );
        let (lever, mut motion) =
            (start - Vector::spread(self.collider.position, lanes), end - start);
        if self.moves {
            motion = motion
                - Vector::spread(self.collider.shift, lanes)
                - Vector::spread(self.collider.turn, lanes).cross(lever);
        }
        let inverse_mass = lanes.read(window.inverse_masses, place);
        let distance = zero.if_below(inverse_mass, distance, zero.filled(f64::INFINITY));
        let [push, lift] = push_and_lift(normal, distance, motion, self.terms);
        window.positions.write(place, end + push + lift);
        window.others.write(place, start + lift);
        let impulse = push * zero.if_below(inverse_mass, zero.filled(1.0) / inverse_mass, zero);
        *sums = [sums[0] + impulse, sums[1] + lever.fused_cross(impulse)];
    }

    #[inline(always)]
    fn proximity<R: Double>(&self, lever: Vector<R>) -> (Vector<R>, R) {
        let (zero, one) = (lever.0[0].filled(0.0), lever.0[0].filled(1.0));
        match self.outline {
            Outline::Plane(normal, height) => (
                Vector::spread(normal, zero),
                lever.dot(Vector::spread(normal, zero)) + zero.filled(height),
            ),
            Outline::Sphere(radius) => {
                let (square, least) = (lever.fused_dot(lever), zero.filled(LEAST_SQUARE));
                let length = square.root();
                (
                    Vector::if_below(
                        square,
                        least,
                        Vector::spread(DVec3::Y, zero),
                        lever * (one / length),
                    ),
                    length - zero.filled(radius),
                )
            }
            Outline::Rounded(half, rounding, axes) => {
                // The offset from the box if the point is outside it, and otherwise the nearest face.
                let (mut outside, mut face, mut height) =
                    (Vector([zero; 3]), Vector([zero; 3]), zero.filled(f64::NEG_INFINITY));
                for axis in 0..3 {
                    let along = lever.dot(Vector::spread(axes.col(axis), zero));
                    let (outwards, above) = (
                        Vector::spread(axes.col(axis), zero) * one.signed_as(along),
                        along.magnitude() - zero.filled(half[axis]),
                    );
                    outside = outside + outwards * above.at_least(zero);
                    (face, height) =
                        (Vector::if_below(height, above, outwards, face), height.at_least(above));
                }
                let (square, least) = (outside.dot(outside), zero.filled(LEAST_SQUARE));
                let length = square.root();
                (
                    Vector::if_below(square, least, face, outside * (one / length)),
                    square.if_below(least, height, length) - zero.filled(rounding),
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::DQuat;
    use phys_collide::{Flight, Plane, Primitive, Surface};

    use super::*;
    use crate::Collider;

    #[test]
    fn the_lanes_agree_with_the_shared_geometry_inside_and_outside() {
        let turn = DQuat::from_scaled_axis(DVec3::new(0.3, -1.1, 0.7));
        let flight = Flight::still(DVec3::new(1.0, 2.0, 3.0), turn);
        let plane = Plane::new(DVec3::X * 0.1, DVec3::ONE).unwrap();
        let colliders = [
            Collider::solid(Primitive::sphere(0.6).unwrap(), flight),
            Collider::solid(Primitive::capsule(0.4, 1.0).unwrap(), flight),
            Collider::solid(Primitive::cuboid(DVec3::new(1.0, 1.5, 0.7)).unwrap(), flight),
            Collider::surface(Surface::from_planes([plane]), flight),
        ];
        let terms = Terms::default();
        for collider in colliders.iter().map(ColliderState::new) {
            let wall = Wall::new(&collider, 0, &terms);
            for index in 0..1000 {
                let cell = [index % 10, index / 10 % 10, index / 100].map(f64::from);
                let lever = DVec3::from(cell) * 0.2 - 0.9;
                let (normal, distance) = wall.proximity::<f64>(lever.into());
                let expected = collider.proximity(0, collider.position + lever);
                assert!((distance - expected.distance).abs() < 1e-12);
                assert!(DVec3::from(normal).abs_diff_eq(expected.normal, 1e-9));
            }
        }
    }
}
