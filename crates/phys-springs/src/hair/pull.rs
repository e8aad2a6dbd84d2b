//! What hair does to a collider in one substep, and how that depends on the collider's motion.

use glam::{DMat3, DVec3};

/// The impulse on a collider is `impulse - added_mass * gains`, where `gains` are its velocity and
/// spin beyond those that the hair was stepped against.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pull {
    /// Linear, and angular about the collider's position at the start of the substep.
    pub(crate) impulse: [DVec3; 2],
    /// By row and then by column. It is symmetric and positive semidefinite, and is zero for a
    /// collider that is not dynamic.
    pub(crate) added_mass: [[DMat3; 2]; 2],
}

/// Hair that moves with a point of a collider. It takes `along` times that point's velocity in the
/// direction `normal`, and `across` times the rest, in masses of a point of hair.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Coupling {
    pub(super) lever: DVec3,
    pub(super) normal: DVec3,
    pub(super) along: f64,
    pub(super) across: f64,
}

impl Coupling {
    pub(super) fn response(&self, [velocity, spin]: [DVec3; 2]) -> DVec3 {
        let gain = velocity + spin.cross(self.lever);
        gain * self.across + self.normal * (gain.dot(self.normal) * (self.along - self.across))
    }
}

impl Pull {
    pub(super) const ZERO: Self =
        Self { impulse: [DVec3::ZERO; 2], added_mass: [[DMat3::ZERO; 2]; 2] };

    #[inline]
    pub(super) fn strike(&mut self, impulse: DVec3, lever: DVec3) {
        self.impulse[0] += impulse;
        self.impulse[1] += lever.cross(impulse);
    }

    pub(super) fn couple(&mut self, &Coupling { lever, normal, along, across }: &Coupling) {
        let (moment, extra) = (lever.cross(normal), along - across);
        let mixed = outer(moment * extra, normal) + skew(lever * across);
        let [[linear, upper], [lower, angular]] = &mut self.added_mass;
        *linear += outer(normal * extra, normal) + DMat3::IDENTITY * across;
        *upper += mixed.transpose();
        *lower += mixed;
        *angular += outer(moment * extra, moment) - outer(lever * across, lever)
            + DMat3::IDENTITY * (across * lever.length_squared());
    }

    /// Adds a pull that is in units of a point's `mass` and of the substep `h`.
    pub(super) fn add_scaled(&mut self, other: &Self, mass: f64, h: f64) {
        for row in 0..2 {
            self.impulse[row] += other.impulse[row] * (mass / h);
            for column in 0..2 {
                self.added_mass[row][column] += other.added_mass[row][column] * mass;
            }
        }
    }

    /// The impulse on a collider with these `gains`.
    pub(crate) fn impulse_with(&self, [velocity, spin]: [DVec3; 2]) -> [DVec3; 2] {
        [0, 1].map(|row| {
            self.impulse[row] - self.added_mass[row][0] * velocity - self.added_mass[row][1] * spin
        })
    }

    /// The gains of a body that feels nothing else.
    pub(super) fn gains_of(&self, mass: f64, inertia: DMat3) -> [DVec3; 2] {
        let [[linear, upper], [lower, angular]] = self.added_mass;
        let mobility = (linear + DMat3::IDENTITY * mass).inverse();
        let spin = (angular + inertia - lower * mobility * upper).inverse()
            * (self.impulse[1] - lower * (mobility * self.impulse[0]));
        [mobility * (self.impulse[0] - upper * spin), spin]
    }
}

/// `left` times the transpose of `right`.
#[inline]
pub(super) fn outer(left: DVec3, right: DVec3) -> DMat3 {
    DMat3::from_cols(left * right.x, left * right.y, left * right.z)
}

/// The matrix of the cross product with a vector on the left.
#[inline]
pub(super) fn skew(DVec3 { x, y, z }: DVec3) -> DMat3 {
    DMat3::from_cols_array(&[0.0, z, -y, -z, 0.0, x, y, -x, 0.0])
}
