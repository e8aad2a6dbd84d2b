//! The volume integrals of a solid, from which its mass properties follow.

use glam::{DMat3, DVec3};
use phys_core::{InvalidValue, MassProperties, check};

use super::outline::Outline;

/// The integrals of 1, `x` and `x xᵀ` over a solid, with `x` taken from `origin`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moments {
    /// It should lie near the solid, or rounding spoils the inertia.
    pub(super) origin: DVec3,
    pub(super) volume: f64,
    pub(super) first: DVec3,
    pub(super) second: DMat3,
}

impl Moments {
    /// Of nothing.
    pub(super) fn about(origin: DVec3) -> Self {
        Self { origin, volume: 0.0, first: DVec3::ZERO, second: DMat3::ZERO }
    }

    /// Of what closed triangles enclose: the sum of the signed tetrahedra from the origin to each.
    pub(super) fn within(Outline { vertices, triangles }: &Outline) -> Self {
        let (min, max) = phys_core::bounds(vertices.iter().copied());
        let mut sum = Self::about(min.midpoint(max));
        for triangle in triangles {
            let [a, b, c] = triangle.map(|index| vertices[index as usize] - sum.origin);
            let (volume, all) = (a.dot(b.cross(c)) / 6.0, a + b + c);
            sum.volume += volume;
            sum.first += all * (volume / 4.0);
            sum.second += (outer(a) + outer(b) + outer(c) + outer(all)) * (volume / 20.0);
        }
        sum
    }

    /// Adds a body, whose mass counts as volume.
    pub(super) fn add(&mut self, mass: f64, centre: DVec3, inertia: DMat3) {
        let lever = centre - self.origin;
        self.volume += mass;
        self.first += lever * mass;
        self.second += DMat3::IDENTITY * (0.5 * trace(inertia)) - inertia + outer(lever) * mass;
    }

    /// Adds a thin rod, whose mass counts as volume.
    pub(super) fn add_rod(&mut self, mass: f64, [from, to]: [DVec3; 2]) {
        let lever = from.midpoint(to) - self.origin;
        self.volume += mass;
        self.first += lever * mass;
        self.second += (outer(lever) + outer(to - from) / 12.0) * mass;
    }

    /// Adds `other`, times `factor`.
    pub(super) fn add_scaled(&mut self, other: &Self, factor: f64) {
        let shift = other.origin - self.origin;
        let mixed = product(shift, other.first);
        self.volume += other.volume * factor;
        self.first += (other.first + shift * other.volume) * factor;
        self.second +=
            (other.second + mixed + mixed.transpose() + outer(shift) * other.volume) * factor;
    }

    /// The integral of `x xᵀ`, with `x` taken from the centroid.
    pub(super) fn spread(&self) -> DMat3 {
        self.second - outer(self.first) / self.volume
    }

    pub(super) fn centroid(&self) -> DVec3 {
        self.origin + self.first / self.volume
    }

    /// The inertia tensor about the centroid, at a density of one.
    pub(super) fn inertia(&self) -> DMat3 {
        let second = self.spread();
        DMat3::IDENTITY * trace(second) - second
    }

    pub(super) fn mass_properties(&self, density: f64) -> Result<MassProperties, InvalidValue> {
        let density = check::positive("density", density)?;
        MassProperties::new(self.volume * density, self.centroid(), self.inertia() * density)
    }
}

/// The eigenvectors of a symmetric `tensor` that has no negative eigenvalue, as columns.
pub(super) fn principal_axes(tensor: DMat3) -> DMat3 {
    let definite = tensor / trace(tensor) + DMat3::IDENTITY;
    MassProperties::new(1.0, DVec3::ZERO, definite)
        .map_or(DMat3::IDENTITY, |body| DMat3::from_quat(body.principal_axes().1))
}

/// `vector vectorᵀ`.
pub(super) fn outer(vector: DVec3) -> DMat3 {
    product(vector, vector)
}

fn product(column: DVec3, row: DVec3) -> DMat3 {
    DMat3::from_cols(column * row.x, column * row.y, column * row.z)
}

fn trace(matrix: DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}
