//! The critical time step: how short a substep must be for the springs between particles.

use std::f64::consts::PI;

use phys_comm::Communicator;
use phys_core::{InvalidValue, check};
use phys_tasks::prelude::*;
use smallvec::SmallVec;

use super::{
    law::GrainLaw,
    pairings::{damping_ratio, reduced_young, shear_modulus},
};
use crate::{Body, Material, Scenery};

/// The share of the Rayleigh time that suits a pile at rest.
const RAYLEIGH_SHARE: f64 = 0.15;

/// So many substeps follow the quickest impact, which gives its restitution to 0.003.
const PER_HERTZ_IMPACT: f64 = 25.0;
const PER_HOOKE_IMPACT: f64 = 60.0;

/// With fewer, a packed bed of linear springs is unstable.
const LEAST_PER_HOOKE_IMPACT: f64 = 3.0;

/// An impact lasts this times `(m*² / (R* E*² v))^(1/5)`.
const HERTZ_TIME: f64 = 2.868;

const CHUNK: usize = 1024;

/// The substeps that some particles can take, in seconds. Both are infinite if none is dynamic.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pace {
    /// The longest that is accurate, from the Rayleigh time and that of the quickest impact.
    pub advised: f64,
    /// A longer one is unstable.
    pub limit: f64,
    hardest: Encounter,
}

/// The hardest impact that a particle may have.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Encounter {
    /// The stiffest that it may meet.
    partner: Option<Material>,
    closing: f64,
    /// How many times faster the strongest dashpot acts than its spring.
    haste: f64,
}

/// For the particles of one material, the least of each.
#[derive(Clone, Copy)]
struct Least {
    mass: f64,
    mass_over_radius: f64,
    squared_mass_over_radius: f64,
    /// Minus the greatest squared speed. It is infinite only if nothing is of this material.
    haste: f64,
}

impl Least {
    const UNUSED: Self = Self::from_array([f64::INFINITY; 4]);

    const fn from_array(
        [mass, mass_over_radius, squared_mass_over_radius, haste]: [f64; 4],
    ) -> Self {
        Self { mass, mass_over_radius, squared_mass_over_radius, haste }
    }

    fn to_array(self) -> [f64; 4] {
        [self.mass, self.mass_over_radius, self.squared_mass_over_radius, self.haste]
    }

    #[inline]
    fn of(body: &Body) -> Self {
        let mass = body.mass;
        let rim = if body.is_solid {
            body.spin.length_squared() * body.radius * body.radius
        } else {
            0.0
        };
        Self::from_array([
            mass,
            mass / body.radius,
            mass * (mass / body.radius),
            -body.velocity.length_squared() - rim,
        ])
    }

    #[inline]
    fn include(&mut self, other: Self) {
        let (own, other) = (self.to_array(), other.to_array());
        *self = Self::from_array(
            [0, 1, 2, 3].map(|part| if other[part] < own[part] { other[part] } else { own[part] }),
        );
    }
}

impl GrainLaw {
    /// Refuses a stiffness that is out of range.
    pub fn check(&self) -> Result<(), InvalidValue> {
        match *self {
            Self::Hertz => Ok(()),
            Self::Hooke { stiffness } => {
                check::within("stiffness", stiffness, 1e-12..=1e18).map(drop)
            }
        }
    }

    /// The substeps for `bodies`, during a step in which they may speed up by `gain`.
    pub fn pace(
        &self,
        bodies: &[Body],
        scenery: &Scenery,
        gain: f64,
    ) -> Result<Pace, InvalidValue> {
        self.pace_among(
            &Communicator::default(),
            bodies.par_iter().copied().map(Some),
            scenery,
            gain,
        )
    }

    /// [`Self::pace`] for the bodies of all ranks. Every rank must call it.
    pub(super) fn pace_among(
        &self,
        comm: &Communicator,
        bodies: impl IndexedParallelIterator<Item = Option<Body>>,
        scenery: &Scenery,
        gain: f64,
    ) -> Result<Pace, InvalidValue> {
        self.check()?;
        let mut census = take_census(bodies, scenery);
        if !comm.is_alone() {
            let mut rows: Vec<_> = census.iter().map(|least| least.to_array()).collect();
            comm.all_reduce_min(rows.as_flattened_mut());
            census = rows.into_iter().map(Least::from_array).collect();
        }
        let used =
            || scenery.materials.iter().zip(&census).filter(|(_, least)| least.haste.is_finite());
        let closing =
            2.0 * (used().map(|(_, least)| -least.haste).fold(0.0, f64::max).sqrt() + gain);

        let (mut advised, mut limit, mut restitution) = (f64::INFINITY, f64::INFINITY, 1.0_f64);
        for ((id, own), least) in used().filter(|(_, least)| least.mass.is_finite()) {
            if *self == Self::Hertz && own.young().is_infinite() {
                let requirement = "finite for the material of a dynamic body";
                return Err(InvalidValue::new("young", requirement, own.young()));
            }
            for ((other_id, other), _) in used() {
                let pace = self.pace_of(least, [own, other], closing);
                (advised, limit) = (advised.min(pace[0]), limit.min(pace[1]));
                restitution =
                    restitution.min(scenery.materials.between(id, other_id).restitution());
            }
        }
        let ratio = damping_ratio(restitution);
        let haste = (ratio + libm::hypot(ratio, 1.0)).sqrt();
        let stiffness = |material: &Material| reduced_young([*material; 2]);
        let partner =
            used().map(|((_, own), _)| own).max_by(|a, b| stiffness(a).total_cmp(&stiffness(b)));
        Ok(Pace { advised: advised / haste, limit, hardest: Encounter { partner, closing, haste } })
    }

    /// The substep that one of the particles of `pace` would be advised, if it were the lightest.
    pub fn advised_for(&self, body: &Body, own: Material, pace: &Pace) -> f64 {
        let Encounter { partner, closing, haste } = pace.hardest;
        self.pace_of(&Least::of(body), [own, partner.unwrap_or(own)], closing)[0] / haste
    }

    /// The advised substep and the limit, for a particle that meets its like, made of the second material.
    fn pace_of(&self, least: &Least, sides: [Material; 2], closing: f64) -> [f64; 2] {
        if let Self::Hooke { stiffness } = self {
            let impact = PI * (0.5 * least.mass / stiffness).sqrt();
            return [impact / PER_HOOKE_IMPACT, impact / LEAST_PER_HOOKE_IMPACT];
        }
        // π r √(ρ/G), over the speed of a Rayleigh wave as a share of a shear wave's.
        let rayleigh = (0.75 * PI * least.mass_over_radius / shear_modulus(&sides[0])).sqrt()
            / (0.1631 * sides[0].poisson() + 0.8766);
        let fifth_power =
            0.5 * least.squared_mass_over_radius / (reduced_young(sides).powi(2) * closing);
        let impact = HERTZ_TIME * libm::pow(fifth_power, 0.2);
        [(RAYLEIGH_SHARE * rayleigh).min(impact / PER_HERTZ_IMPACT), rayleigh]
    }
}

/// By material.
type Census = SmallVec<[Least; 4]>;

fn take_census(
    bodies: impl IndexedParallelIterator<Item = Option<Body>>,
    scenery: &Scenery,
) -> Census {
    let empty = || Census::from_elem(Least::UNUSED, scenery.materials.iter().len());
    let add = |mut census: Census, body: Body| {
        if let Some(least) = census.get_mut(body.material.index()) {
            least.include(Least::of(&body));
        }
        census
    };
    let census =
        bodies.with_min_len(CHUNK).flatten_iter().fold(empty, add).reduce_with(|mut all, more| {
            all.iter_mut().zip(more).for_each(|(least, other)| least.include(other));
            all
        });
    let walls = scenery.obstacles.iter().map(|obstacle| {
        let rim = obstacle
            .surface
            .mesh()
            .map_or(0.0, |mesh| mesh.bounds().0.abs().max(mesh.bounds().1.abs()).length());
        let speed = obstacle.velocity.length() + obstacle.spin.length() * rim;
        Body {
            material: obstacle.material,
            velocity: glam::DVec3::X * speed,
            radius: 1.0,
            ..Body::default()
        }
    });
    walls.fold(census.unwrap_or_else(empty), add)
}
