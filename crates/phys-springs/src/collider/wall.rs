//! A primitive or a plane that does not give way, against points that lie side by side in lanes.

use glam::{DMat3, DVec3};
use phys_collide::{Form, Primitive};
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
    /// Its radius, half of its length, and its axes.
    Cylinder(f64, f64, DMat3),
}

pub(crate) struct Wall<'a> {
    collider: &'a ColliderState<'a>,
    terms: &'a Terms,
    outline: Outline,
    moves: bool,
}

impl<'a> Wall<'a> {
    /// `collider` is a primitive, or planes.
    pub(crate) fn new(collider: &'a ColliderState, part: u32, terms: &'a Terms) -> Self {
        let axes = DMat3::from_quat(collider.orientation);
        let shape = collider.source.primitive();
        let outline = match shape.map(Primitive::form).zip(shape) {
            Some((Form::Sphere { radius }, _)) => Outline::Sphere(radius),
            Some((Form::Capsule { radius, length }, _)) => {
                Outline::Rounded(DVec3::Y * (0.5 * length), radius, axes)
            }
            Some((Form::Cylinder { radius, length }, _)) => {
                Outline::Cylinder(radius, 0.5 * length, axes)
            }
            Some((_, cuboid)) => Outline::Rounded(0.5 * cuboid.size(), 0.0, axes),
            None => {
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
                let mut nearest = Nearest::new(zero);
                for axis in 0..3 {
                    nearest.add_slab(lever, axes.col(axis), half[axis]);
                }
                let (normal, distance) = nearest.proximity();
                (normal, distance - zero.filled(rounding))
            }
            Outline::Cylinder(radius, half, axes) => {
                let radial = lever.across(Vector::spread(axes.y_axis, zero));
                let (square, least) = (radial.dot(radial), zero.filled(LEAST_SQUARE));
                let (length, any) = (square.root(), Vector::spread(axes.x_axis, zero));
                let outwards = Vector::if_below(square, least, any, radial * (one / length));
                let mut nearest = Nearest::new(zero);
                nearest.add_slab(lever, axes.y_axis, half);
                nearest.add(outwards, length - zero.filled(radius));
                nearest.proximity()
            }
        }
    }
}

/// The nearest spot of a solid whose faces meet at right angles.
struct Nearest<R> {
    /// The offset from the solid, if the point is outside it.
    outside: Vector<R>,
    /// The normal of the face that it is highest above, and that height.
    face: Vector<R>,
    height: R,
}

impl<R: Double> Nearest<R> {
    #[inline(always)]
    fn new(zero: R) -> Self {
        Self {
            outside: Vector([zero; 3]),
            face: Vector([zero; 3]),
            height: zero.filled(f64::NEG_INFINITY),
        }
    }

    /// Adds a face that the point is `above`.
    #[inline(always)]
    fn add(&mut self, outwards: Vector<R>, above: R) {
        self.outside = self.outside + outwards * above.at_least(above.filled(0.0));
        self.face = Vector::if_below(self.height, above, outwards, self.face);
        self.height = self.height.at_least(above);
    }

    /// Adds the nearer of the two faces that lie `half` along `axis` from the centre.
    #[inline(always)]
    fn add_slab(&mut self, lever: Vector<R>, axis: DVec3, half: f64) {
        let axis = Vector::spread(axis, self.height);
        let along = lever.dot(axis);
        self.add(axis * along.filled(1.0).signed_as(along), along.magnitude() - along.filled(half));
    }

    #[inline(always)]
    fn proximity(self) -> (Vector<R>, R) {
        let Self { outside, face, height } = self;
        let (square, least) = (outside.dot(outside), height.filled(LEAST_SQUARE));
        let length = square.root();
        (
            Vector::if_below(square, least, face, outside * (height.filled(1.0) / length)),
            square.if_below(least, height, length),
        )
    }
}

#[cfg(test)]
mod tests {
    use glam::DQuat;
    use phys_collide::{Flight, Plane, Surface};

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
            Collider::solid(Primitive::cylinder(0.55, 1.2).unwrap(), flight),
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
