//! A body as the DEM keeps it: whole by its index, and as a record for its neighbours to read.

use glam::{DVec3, Vec3};
use phys_collide::Geometry;
use phys_core::check::is_bounded;
use phys_lanes::Quad;

use super::cell::Cell;
use crate::{
    Body, Collider, Filter, MaterialId, SolidRef, body::SPIN_RESPONSE, colliders::ColliderRow,
};

/// What a body is to the solver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Sphere,
    /// Any other shape. Particles meet it as a wall, and it is here only to be moved.
    Solid,
    /// A copy of another rank's dynamic sphere.
    Ghost,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Particle {
    pub(super) position: DVec3,
    pub(super) velocity: DVec3,
    pub(super) spin: DVec3,
    /// How much less it has turned in this step than its present spin would give.
    pub(super) lag: Vec3,
    pub(super) radius: f64,
    pub(super) inverse_mass: f64,
    pub(super) id: u32,
    pub(super) filter: Filter,
    pub(super) material: MaterialId,
    pub(super) role: Role,
}

impl Particle {
    #[inline(always)]
    pub(super) fn new(id: u32, body: Body) -> Self {
        let Body { position, velocity, spin, radius, filter, material, .. } = body;
        let inverse_mass = body.inverse_mass();
        let role = if body.is_solid { Role::Solid } else { Role::Sphere };
        let lag = Vec3::ZERO;
        Self { position, velocity, spin, lag, radius, inverse_mass, id, filter, material, role }
    }

    /// The wall that the solid of this `index` is to the others.
    pub(super) fn collider(&self, index: usize, solid: &SolidRef) -> ColliderRow {
        let Self { velocity, spin, material, filter, .. } = *self;
        let (geometry, orientation) =
            (Geometry::Solid(solid.shape.as_ref().clone()), solid.orientation());
        let position = solid.placed(self.position).position();
        let shape = phys_collide::Collider { geometry, position, orientation, velocity, spin };
        ColliderRow { shape, owner: Collider::Body(index), material, filter, alias: None }
    }

    #[inline(always)]
    pub(super) fn inverse_inertia(&self) -> f64 {
        SPIN_RESPONSE * self.inverse_mass / (self.radius * self.radius)
    }

    #[inline(always)]
    pub(super) fn is_dynamic(&self) -> bool {
        self.inverse_mass > 0.0
    }

    #[inline(always)]
    pub(super) fn can_hit(&self, other: &Self) -> bool {
        // Every rank has what does not give way, and meets it with its own particles only.
        let is_owned_and_dynamic =
            |particle: &Self| particle.is_dynamic() & (particle.role == Role::Sphere);
        (is_owned_and_dynamic(self) | is_owned_and_dynamic(other))
            & self.filter.collides(other.filter)
            & (other.role != Role::Solid)
    }

    /// Whether the neighbours that were found for `other` are this one's.
    #[inline(always)]
    pub(super) fn stands_for(&self, other: &Self) -> bool {
        (self.id, self.filter, self.role, self.is_dynamic())
            == (other.id, other.filter, other.role, other.is_dynamic())
            && self.radius == other.radius
    }

    pub(super) fn is_bounded(&self) -> bool {
        is_bounded(self.position) & is_bounded(self.velocity) & is_bounded(self.spin)
    }

    /// Where it will be after `lead` seconds.
    #[inline(always)]
    pub(super) fn ahead(&self, lead: f64, cell: &Cell) -> DVec3 {
        cell.wrap((self.position + self.velocity * lead).into()).into()
    }
}

/// One cache line, with all that a contact needs to know of a particle in this substep.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Record {
    /// Its centre midway through the substep, and its radius.
    pub(super) place: [f64; 4],
    /// Its velocity and its inverse mass.
    pub(super) linear: Quad,
    /// Its spin and the index of its material.
    pub(super) angular: Quad,
}

impl Record {
    #[inline(always)]
    pub(super) fn new(particle: &Particle, centre: DVec3) -> Self {
        Self {
            place: centre.extend(particle.radius).to_array(),
            linear: Quad::new(particle.velocity.as_vec3(), particle.inverse_mass as f32),
            angular: Quad::new(particle.spin.as_vec3(), particle.material.index() as f32),
        }
    }

    #[inline(always)]
    pub(super) fn centre(&self) -> DVec3 {
        DVec3::from_slice(&self.place)
    }

    #[inline(always)]
    pub(super) fn radius(&self) -> f64 {
        self.place[3]
    }

    #[inline(always)]
    pub(super) fn material(&self) -> usize {
        self.angular.scalar() as usize
    }
}
