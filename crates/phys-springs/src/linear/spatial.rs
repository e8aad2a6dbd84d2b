//! Matrices over a shift and a turn, such as the mass of a rigid body.

use std::ops::{Add, Mul};

use glam::{DMat3, DVec3};

/// Its blocks, by row and then by column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spatial(pub(crate) [[DMat3; 2]; 2]);

impl Spatial {
    pub(crate) const ZERO: Self = Self([[DMat3::ZERO; 2]; 2]);

    pub(crate) fn diagonal(linear: f64, angular: DMat3) -> Self {
        Self([[DMat3::IDENTITY * linear, DMat3::ZERO], [DMat3::ZERO, angular]])
    }

    fn from_fn(block: impl Fn(usize, usize) -> DMat3) -> Self {
        Self([0, 1].map(|row| [0, 1].map(|column| block(row, column))))
    }

    /// By the Schur complement of the first block.
    pub(crate) fn inverse(self) -> Self {
        let [[linear, upper], [lower, angular]] = self.0;
        let first = linear.inverse();
        let (upper, lower_share) = (first * upper, lower * first);
        let last = (angular - lower * upper).inverse();
        Self([[first + upper * last * lower_share, -upper * last], [-last * lower_share, last]])
    }
}

impl Add for Spatial {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::from_fn(|row, column| self.0[row][column] + other.0[row][column])
    }
}

impl Mul for Spatial {
    type Output = Self;

    fn mul(self, Self([upper, lower]): Self) -> Self {
        Self::from_fn(|row, column| self.0[row][0] * upper[column] + self.0[row][1] * lower[column])
    }
}

impl Mul<f64> for Spatial {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::from_fn(|row, column| self.0[row][column] * factor)
    }
}

impl Mul<[DVec3; 2]> for Spatial {
    type Output = [DVec3; 2];

    fn mul(self, [linear, angular]: [DVec3; 2]) -> [DVec3; 2] {
        self.0.map(|row| row[0] * linear + row[1] * angular)
    }
}
