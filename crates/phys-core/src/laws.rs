//! What happens when two bodies meet.

use glam::{DMat3, DVec3};

/// The default acceleration of free fall, in m/s².
pub const GRAVITY: f64 = 9.81;

/// The normal between spheres whose centres coincide. Any fixed direction conserves momentum.
pub const COINCIDENT_NORMAL: DVec3 = DVec3::Y;

/// The impulse along the normal that turns `closing_speed` into `restitution` times that speed
/// apart: `(1 + e) v / (1/m₁ + 1/m₂)`.
///
/// It is zero for bodies that are parting, or that both have infinite mass.
#[inline]
pub fn normal_impulse(closing_speed: f64, inverse_mass_sum: f64, restitution: f64) -> f64 {
    if closing_speed <= 0.0 || inverse_mass_sum <= 0.0 {
        return 0.0;
    }
    (1.0 + restitution) * closing_speed / inverse_mass_sum
}

/// The speed along `normal` that a unit impulse along it gives the point at `lever` from a body's
/// centre of mass: `1/m + (r × n)·I⁻¹(r × n)`.
///
/// Off centre, the sum of this over both bodies is the inverse mass for [`normal_impulse`].
#[inline]
pub fn inverse_mass_at(
    lever: DVec3,
    normal: DVec3,
    inverse_mass: f64,
    inverse_inertia: &DMat3,
) -> f64 {
    let arm = lever.cross(normal);
    inverse_mass + arm.dot(*inverse_inertia * arm)
}

/// Coulomb's law: the impulse that stops `slip`, or as much of it as `friction` times
/// `normal_impulse` allows.
///
/// `inverse_mass_sum` is the slip that a unit impulse along the surface causes, spin included.
#[inline]
pub fn friction_impulse(
    slip: DVec3,
    inverse_mass_sum: f64,
    friction: f64,
    normal_impulse: f64,
) -> DVec3 {
    if inverse_mass_sum <= 0.0 {
        return DVec3::ZERO;
    }
    let (sticking, limit) = (-slip / inverse_mass_sum, friction * normal_impulse);
    if sticking.length_squared() <= limit * limit {
        return sticking;
    }
    sticking * (limit / sticking.length())
}

/// The moves that part two overlapping spheres and leave their centre of mass in place.
///
/// `offset` runs from the first centre to the second. Each sphere moves in proportion to its
/// inverse mass.
pub fn separation(offset: DVec3, radius_sum: f64, inverse_masses: [f64; 2]) -> [DVec3; 2] {
    let overlap = radius_sum - offset.length();
    let inverse_mass_sum = inverse_masses[0] + inverse_masses[1];
    if overlap <= 0.0 || inverse_mass_sum <= 0.0 {
        return [DVec3::ZERO; 2];
    }
    let push = offset.normalize_or(COINCIDENT_NORMAL) * (overlap / inverse_mass_sum);
    [-push * inverse_masses[0], push * inverse_masses[1]]
}

/// The square of a point's distance from each of the three axes: a unit mass's moments of inertia.
#[inline]
pub fn arms_squared(point: DVec3) -> DVec3 {
    let DVec3 { x, y, z } = point * point;
    DVec3::new(y + z, z + x, x + y)
}
