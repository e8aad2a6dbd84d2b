//! Bodies under springs and the user's forces. Every stage needs the whole system's forces.

use glam::{DQuat, DVec3};
use phys_contact::{Body, Current, Dynamics, Filter, Solid, Substep};
use phys_core::Integrator;
use phys_springs::{Bodies, Network, NetworkError};
use rayon::prelude::*;

use super::{Coupled, Sources};
use crate::{
    BodyState, ContactModel, Force, StepError, error::network_fault, soft::Exchange, storage::CHUNK,
};

pub(crate) struct Tied<'a> {
    system: &'a mut Coupled,
    sources: &'a Sources<'a>,
    network: Option<&'a Network>,
    forces: &'a [Box<dyn Force>],
    exchange: &'a Exchange,
    /// As [`Coupled::are_loads_current`], at the start of the step.
    had_loads: bool,
    fault: Option<NetworkError>,
}

impl<'a> Tied<'a> {
    pub(crate) fn new(
        system: &'a mut Coupled,
        sources: &'a Sources<'a>,
        network: Option<&'a Network>,
        forces: &'a [Box<dyn Force>],
        exchange: &'a Exchange,
    ) -> Self {
        let had_loads = std::mem::take(&mut system.are_loads_current);
        Self { system, sources, network, forces, exchange, had_loads, fault: None }
    }

    /// A whole step with no contact.
    pub(crate) fn run_freely(&mut self, dt: f64, substeps: u32) -> Result<(), StepError> {
        let _span = tracing::info_span!("forces").entered();
        let (settings, h) = (&self.sources.settings, dt / f64::from(substeps));
        let damped = settings.drag > 0.0 || self.network.is_some_and(Network::is_damped);
        if settings.integrator == Integrator::Verlet && !damped && !self.system.turns {
            // Verlet closes a substep at the positions that open the next, so one sum serves both.
            if !self.had_loads {
                self.start_loads(self.sources.time);
                self.add_springs();
            }
            for substep in 0..substeps {
                self.system.linear.leapfrog(substep > 0, true, h, settings.gravity);
                self.add_springs();
            }
            self.system.linear.leapfrog(true, false, h, settings.gravity);
            self.system.are_loads_current = true;
        } else {
            (0..substeps).for_each(|substep| self.run_substep(f64::from(substep) * h, h));
        }
        let diverged =
            self.system.first_unbounded().map(|index| self.sources.roster.bodies[index].id);
        diverged.map_or(Ok(()), |id| Err(StepError::Diverged { id }))
    }

    pub(crate) fn finish(self) -> Result<(), StepError> {
        self.fault.map_or(Ok(()), |fault| Err(network_fault(fault)))
    }

    fn run_substep(&mut self, start: f64, h: f64) {
        for &stage in self.sources.settings.integrator.stages() {
            self.start_loads(self.sources.time + (start + stage.time() * h));
            self.add_springs();
            self.system.apply(stage, h, &self.sources.settings);
        }
    }

    fn add_springs(&mut self) {
        let Coupled { linear, angular, .. } = &mut *self.system;
        let bodies = Bodies::new(&linear.positions, &linear.velocities)
            .with_rotation(&angular.positions, &angular.velocities);
        if let Some(Err(fault)) = self
            .network
            .map(|network| network.accumulate(&bodies, &mut linear.loads, &mut angular.loads))
        {
            self.fault = Some(fault);
        }
    }

    /// Sets the loads to the supports, and the user's pushes and forces.
    fn start_loads(&mut self, time: f64) {
        let (
            Coupled { linear, angular, supports, turns, .. },
            Sources { world, roster, tables, .. },
        ) = (&mut *self.system, self.sources);
        let support = |index: usize| supports.get(index).copied().unwrap_or_default();
        if !*turns {
            return linear
                .loads
                .par_iter_mut()
                .enumerate()
                .with_min_len(4 * CHUNK)
                .for_each(|(index, load)| *load = support(index));
        }
        let rows =
            (&roster.bodies, &mut linear.loads, &mut angular.loads).into_par_iter().enumerate();
        rows.with_min_len(CHUNK / 4).for_each(|(index, (member, force, torque))| {
            let mut wrench = tables.push(member);
            wrench += self.exchange.steady(member.id);
            if linear.mobilities[index] > 0.0 && !self.forces.is_empty() {
                let state = BodyState {
                    entity: member.entity,
                    id: member.id,
                    time,
                    position: linear.positions[index],
                    orientation: angular.positions[index],
                    velocity: linear.velocities[index],
                    angular_velocity: angular.velocities[index],
                    mass: tables.row(member).mass,
                };
                self.forces.iter().for_each(|force| wrench += force.wrench(&state, world));
            }
            (*force, *torque) = (wrench.force + support(index), wrench.torque);
        });
    }
}

impl Dynamics for Tied<'_> {
    fn count(&self) -> usize {
        self.sources.roster.bodies.len()
    }

    #[inline(always)]
    fn body(&self, index: usize) -> Body {
        let mut body = self.sources.body(index);
        // With no contact, the solver is there only for the rods.
        if self.sources.settings.contact == ContactModel::None {
            body.filter = Filter::new(0, 0);
        }
        body
    }

    #[inline]
    fn solid(&self, index: usize) -> Option<Solid> {
        self.sources.solid(index)
    }

    #[inline(always)]
    fn id(&self, index: usize) -> u32 {
        self.sources.roster.bodies[index].id.0
    }

    fn orientation(&self, index: usize) -> DQuat {
        self.sources.orientation(index)
    }

    fn prepare(&mut self, current: impl Fn(usize) -> Current + Sync, substep: Substep) {
        let Coupled { linear, angular, supports, .. } = &mut *self.system;
        supports.resize(linear.positions.len(), DVec3::ZERO);
        let rows = (
            &mut linear.positions,
            &mut linear.velocities,
            &mut angular.positions,
            &mut angular.velocities,
            supports,
            &linear.mobilities,
        )
            .into_par_iter();
        rows.enumerate().with_min_len(CHUNK).for_each(
            |(index, (position, velocity, turned, spin, force, &mobility))| {
                let Current { body, orientation, support, .. } = current(index);
                *turned = orientation.unwrap_or(*turned);
                (*position, *velocity, *spin) = (body.position, body.velocity, body.spin);
                *force = if mobility > 0.0 { support / mobility } else { DVec3::ZERO };
            },
        );
        self.run_substep(substep.start, substep.duration);
    }

    #[inline(always)]
    fn advance(&self, index: usize, body: &mut Body, support: DVec3, substep: Substep) {
        let Coupled { linear, angular, .. } = &*self.system;
        body.finish_flight(linear.positions[index], linear.velocities[index], support, substep);
        body.spin = angular.velocities[index];
    }

    #[inline]
    fn turn(&self, index: usize, _: &mut Body, solid: &mut Solid, _: Substep) -> bool {
        solid.set_orientation(self.system.angular.positions[index]);
        true
    }
}
