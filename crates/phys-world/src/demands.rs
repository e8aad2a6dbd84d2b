//! Who asks for the substeps of a step, and why.

use std::collections::BTreeMap;

use hecs::{Entity, World};
use phys_contact::{Bodies, Body, Collider, Pace, substeps_for};
use phys_core::Reason;
use phys_springs::{Deformable, Hair, Method as SoftMethod, SoftSolver};

use crate::{EmitterId, Physics, Rod, SoftId, Spring, solvers::Method};

/// What asks for substeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Asker {
    /// The settings.
    Settings,
    /// A body, a wall, a deformable or a head of hair.
    Entity(Entity),
    /// An emitter, for the grains that it will make.
    Emitter(EmitterId),
}

/// A request for substeps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Demand {
    /// Who asks.
    pub asker: Asker,
    /// The spring or the rod that makes a body ask.
    pub link: Option<Entity>,
    /// For how many.
    pub substeps: u32,
    /// Why.
    pub reason: Reason,
    /// Whether every body takes at least these, whether it is near the asker or not.
    pub is_for_all: bool,
}

impl Demand {
    pub(crate) fn new(asker: Asker, substeps: u32, reason: Reason) -> Self {
        Self { asker, link: None, substeps, reason, is_for_all: false }
    }

    pub(crate) fn for_all(asker: Asker, substeps: u32, reason: Reason) -> Self {
        Self { is_for_all: true, ..Self::new(asker, substeps, reason) }
    }
}

impl Physics {
    /// Who asked for the substeps of the last step, or of the last call to [`Self::substeps`]. Give the
    /// same `dt`, and call it before the world changes. A rank gives only its own grains.
    ///
    /// One typical body stands for all that need no more than it does.
    pub fn demands(&self, world: &World, dt: f64) -> Vec<Demand> {
        if let Some(substeps) = self.settings.substeps {
            return vec![Demand::for_all(Asker::Settings, substeps, Reason::Setting)];
        }
        let (solvers, method) = (&self.solvers, self.method());
        let mut demands: Vec<_> =
            solvers.base.map(|base| self.with_asker(base)).into_iter().collect();
        if method == Method::Rigid {
            let own = solvers.rigid.demands(&self.mirror.store, &solvers.needs, &solvers.course);
            demands.extend(own.into_iter().filter_map(|demand| {
                Some(Demand::new(self.asker(demand.asker)?, demand.substeps, demand.reason))
            }));
        } else {
            demands.extend(self.springs.substeps().filter_map(|(handle, longest)| {
                let (asker, substeps) = (self.body_asker(handle)?, substeps_for(dt, longest));
                (substeps > 1).then(|| Demand::for_all(asker, substeps, Reason::Spring))
            }));
        }
        demands.extend(solvers.pace.iter().flat_map(|pace| self.grain_demands(pace, dt)));
        name_links(world, &self.mirror.store, &mut demands);
        demands.extend(self.soft_demands(world, dt));
        demands
    }

    /// Where nothing needs more than one substep, any body that moves will do as the one that asks.
    fn with_asker(&self, mut base: Demand) -> Demand {
        let store = &self.mirror.store;
        if (base.asker, base.reason) == (Asker::Settings, Reason::None) {
            let mut handles = 0..self.mirror.entities.len() as u32;
            let first = handles
                .find(|&handle| store.view(handle).is_some_and(|view| view.body().is_dynamic()));
            base.asker = first.and_then(|handle| self.body_asker(handle)).unwrap_or(base.asker);
        }
        base
    }

    fn asker(&self, collider: Collider) -> Option<Asker> {
        self.mirror.identify(collider).map(|(_, entity)| Asker::Entity(entity))
    }

    pub(crate) fn body_asker(&self, handle: u32) -> Option<Asker> {
        self.asker(Collider::Body(handle as usize))
    }

    /// The lightest grain of each material and each power of two of mass stands for its like.
    fn grain_demands(&self, pace: &Pace, dt: f64) -> Vec<Demand> {
        let mut lightest = BTreeMap::new();
        let mut meet = |asker, body: Body| {
            let class = (body.material.index(), libm::ilogb(body.mass()));
            if body.is_dynamic() {
                let known = lightest.entry(class).or_insert((asker, body));
                *known = if body.mass() < known.1.mass() { (asker, body) } else { *known };
            }
        };
        self.mirror.store.for_each_cost(|handle, _| {
            let own = self.body_asker(handle).zip(self.mirror.store.view(handle));
            own.into_iter().for_each(|(asker, view)| meet(asker, view.body()));
        });
        for (number, feed) in (0..).zip(&self.flow.feeds) {
            let coming = feed.rows().filter_map(|row| row.body().ok());
            coming.for_each(|body| meet(Asker::Emitter(EmitterId(number)), body));
        }

        let demand = |(asker, body): (_, Body)| {
            let advised = self.solvers.grains.law.advised_for(
                &body,
                self.materials().iter().nth(body.material.index())?.1,
                pace,
            );
            Some(Demand::for_all(asker, substeps_for(dt, advised), Reason::Grains))
        };
        lightest.into_values().filter_map(demand).collect()
    }

    fn soft_demands(&self, world: &World, dt: f64) -> Vec<Demand> {
        let (environment, met) = (self.settings.environment(), self.softs.solver.demands());
        let mut demands: Vec<_> = softs_in_order(world)
            .into_iter()
            .map(|entity| {
                let own = match (world.get::<&Deformable>(entity), world.get::<&Hair>(entity)) {
                    (Ok(body), _) => SoftSolver::demand(&body, &environment, dt).ok(),
                    (_, Ok(hair)) => hair.substeps(&environment, dt).ok().map(|substeps| {
                        let is_implicit = hair.style().method == SoftMethod::Implicit;
                        (substeps, if is_implicit { Reason::None } else { Reason::Length })
                    }),
                    _ => None,
                };
                let (substeps, reason) = own.unwrap_or_default();
                Demand::new(Asker::Entity(entity), substeps, reason)
            })
            .collect();
        // A load or a contact may have raised what it asks at rest.
        for raised in met {
            if let Some(demand) =
                demands.get_mut(raised.index).filter(|own| raised.substeps > own.substeps)
            {
                (demand.substeps, demand.reason) = (raised.substeps, raised.reason);
            }
        }
        demands
    }
}

/// As the solver numbers them: the deformables and then the hair, each in order of id.
pub fn softs_in_order(world: &World) -> Vec<Entity> {
    let mut query = world.query::<(Entity, &SoftId, Option<&Hair>)>();
    let mut softs: Vec<_> =
        query.iter().map(|(entity, &id, hair)| (hair.is_some(), id, entity)).collect();
    softs.sort_unstable();
    softs.into_iter().map(|soft| soft.2).collect()
}

/// Finds the quickest spring or the shortest rod of each body that asks for the sake of one.
fn name_links(world: &World, store: &Bodies, demands: &mut [Demand]) {
    let inverse_mass =
        |body: Entity| store.view(body.id()).map_or(0.0, |view| 1.0 / view.body().mass());
    let (mut springs, mut rods) =
        (world.query::<(Entity, &Spring)>(), world.query::<(Entity, &Rod)>());
    let springs = springs.iter().map(|(link, spring)| {
        let ((a, b), law) = (spring.bodies(), spring.law());
        let mobility = inverse_mass(a) + b.map_or(0.0, inverse_mass);
        let decay = 0.5 * law.damping() * mobility;
        (link, (a, b), decay + (decay * decay + law.stiffness() * mobility).sqrt())
    });
    name_strongest(springs, Reason::Spring, demands);
    name_strongest(
        rods.iter().map(|(link, own)| (link, own.bodies(), -own.length())),
        Reason::Rod,
        demands,
    );
}

fn name_strongest(
    links: impl Iterator<Item = (Entity, (Entity, Option<Entity>), f64)>,
    reason: Reason,
    demands: &mut [Demand],
) {
    let handle = |demand: &Demand| match demand.asker {
        Asker::Entity(body) if demand.reason == reason => Some(body.id() as usize),
        _ => None,
    };
    let Some(last) = demands.iter().filter_map(handle).max() else { return };
    let mut strongest = vec![(None, f64::NEG_INFINITY); last + 1];
    for (link, (a, b), strength) in links {
        for body in std::iter::once(a).chain(b) {
            if let Some(known) =
                strongest.get_mut(body.id() as usize).filter(|known| strength > known.1)
            {
                *known = (Some(link), strength);
            }
        }
    }
    for demand in demands {
        demand.link = handle(demand).map_or(demand.link, |handle| strongest[handle].0);
    }
}
