//! The state of all the bodies as one system, a column for each quantity.

use glam::{DQuat, DVec3};
use phys_collide::Periodic;
use phys_contact::{GrainSolver, Outcome, Solver};
use phys_core::check::is_bounded;
use phys_core::integrate::{Coordinates, Scratch, Stage, State};
use phys_springs::{Bodies, Network, Rates};
use rayon::prelude::*;

use super::tops::Tops;
use crate::{
    Motion, Settings, StepError,
    error::network_fault,
    storage::{
        CHUNK, Roster, Row, Tables,
        store::{Ending, Endings, Turn},
    },
};

/// Translation or rotation, for every body.
pub(super) struct Freedom<P: Coordinates> {
    pub(super) positions: Vec<P>,
    pub(super) velocities: Vec<DVec3>,
    /// Inverse mass or greatest inverse moment of inertia. Zero unless the body is dynamic.
    pub(super) mobilities: Vec<f64>,
    /// Force or torque, apart from gravity and drag.
    pub(super) loads: Vec<DVec3>,
    scratch: Vec<Scratch<P>>,
}

impl<P: Coordinates> Default for Freedom<P> {
    fn default() -> Self {
        Self {
            positions: Vec::new(),
            velocities: Vec::new(),
            mobilities: Vec::new(),
            loads: Vec::new(),
            scratch: Vec::new(),
        }
    }
}

impl<P: Coordinates<Velocity = DVec3> + Copy + Default + Send + Sync> Freedom<P> {
    fn load(&mut self, count: usize, read: impl Fn(usize) -> (P, DVec3, f64) + Sync) {
        self.positions.resize(count, P::default());
        self.velocities.resize(count, DVec3::ZERO);
        self.mobilities.resize(count, 0.0);
        self.loads.resize(count, DVec3::ZERO);

        let rows =
            (&mut self.positions, &mut self.velocities, &mut self.mobilities).into_par_iter();
        rows.enumerate()
            .with_min_len(CHUNK)
            .for_each(|(index, row)| (*row.0, *row.1, *row.2) = read(index));
    }

    /// Verlet's half kicks and its drift, for loads that no velocity changes. Between substeps
    /// the velocities then stay at the half step, and need no scratch. Leaves the loads at zero.
    pub(super) fn leapfrog(&mut self, kicks: usize, drift: Option<f64>, h: f64, field: DVec3) {
        let rows = (&mut self.positions, &mut self.velocities, &mut self.loads, &self.mobilities)
            .into_par_iter();
        rows.with_min_len(CHUNK).for_each(|(position, stored, load, &mobility)| {
            let acceleration = if mobility > 0.0 { *load * mobility + field } else { DVec3::ZERO };
            let velocity =
                (0..kicks).fold(*stored, |velocity, _| velocity + acceleration * (0.5 * h));
            if let Some(duration) = drift {
                position.drift(&velocity, duration);
            }
            (*stored, *load) = (velocity, DVec3::ZERO);
        });
    }

    /// `field` gives a dynamic body's acceleration, apart from its load.
    fn apply(&mut self, stage: Stage, h: f64, field: impl Fn(DVec3) -> DVec3 + Sync) {
        self.scratch.resize(self.positions.len(), Scratch::new(&State::default()));
        let rows = (
            &mut self.positions,
            &mut self.velocities,
            &mut self.scratch,
            &self.loads,
            &self.mobilities,
        )
            .into_par_iter();
        rows.with_min_len(CHUNK).for_each(|(position, velocity, scratch, &load, &mobility)| {
            let mut state = State { position: *position, velocity: *velocity };
            let acceleration =
                if mobility > 0.0 { load * mobility + field(state.velocity) } else { DVec3::ZERO };
            stage.apply(&mut state, scratch, &acceleration, h);
            (*position, *velocity) = (state.position, state.velocity);
        });
    }
}

#[derive(Default)]
pub(crate) struct Coupled {
    pub(super) linear: Freedom<DVec3>,
    pub(super) angular: Freedom<DQuat>,
    /// The force that contact last gave each body. Empty if there is no contact.
    pub(super) supports: Vec<DVec3>,
    /// Whether anything but contact can change a spin. If not, rotation needs no integrator.
    pub(crate) turns: bool,
    tops: Tops,
}

impl Coupled {
    pub(crate) fn load(&mut self, roster: &Roster, tables: &Tables) {
        let members = &roster.bodies;
        self.supports.clear();
        let if_dynamic =
            |row: &Row, mobility: f64| if row.motion == Motion::Dynamic { mobility } else { 0.0 };
        self.linear.load(members.len(), |index| {
            let row = tables.row(&members[index]);
            (row.position, row.velocities().0, if_dynamic(&row, 1.0 / row.mass))
        });
        self.angular.load(members.len(), |index| {
            let row = tables.row(&members[index]);
            (
                row.unit_orientation(),
                row.velocities().1,
                if_dynamic(&row, row.rotor().inverse_moments.max_element()),
            )
        });
        self.tops.clear();
        if self.turns {
            self.tops.load(roster, tables);
        }
    }

    pub(crate) fn bodies(&self) -> Bodies<'_> {
        Bodies::new(&self.linear.positions, &self.linear.velocities)
            .with_rotation(&self.angular.positions, &self.angular.velocities)
    }

    pub(crate) fn rates(
        &self,
        network: &Network,
        roster: &Roster,
        tables: &Tables,
    ) -> Result<Rates, StepError> {
        network
            .rates(&self.bodies(), |index| {
                let turns = network.turns_bodies() && self.linear.mobilities[index] > 0.0;
                let angular =
                    turns.then(|| tables.row(&roster.bodies[index]).rotor().inverse_moments);
                (self.linear.mobilities[index], angular.unwrap_or_default())
            })
            .map_err(network_fault)
    }

    /// Runs `stage` with the loads as they stand.
    pub(super) fn apply(&mut self, stage: Stage, h: f64, settings: &Settings) {
        self.linear.apply(stage, h, |velocity| settings.field(velocity));
        if self.turns {
            self.tops
                .apply(stage, h, &mut self.angular, |rest| rest.apply(stage, h, |_| DVec3::ZERO));
        }
    }

    /// The least index whose state the next step would refuse.
    pub(crate) fn first_unbounded(&self) -> Option<usize> {
        let rows = (&self.linear.positions, &self.linear.velocities, &self.angular.velocities)
            .into_par_iter()
            .with_min_len(CHUNK);
        rows.position_first(|(&position, &velocity, &spin)| {
            !(is_bounded(position) & is_bounded(velocity) & is_bounded(spin))
        })
    }
}

/// The end of a step.
pub(crate) struct Moved<'a> {
    pub(crate) system: &'a Coupled,
    /// Whichever of these ran has the last word.
    pub(crate) solver: Option<&'a Solver>,
    pub(crate) grains: Option<&'a GrainSolver>,
    pub(crate) periodic: Periodic,
}

impl Endings for Moved<'_> {
    #[inline(always)]
    fn prefetch(&self, index: usize) {
        if let Some(solver) = self.solver {
            solver.prefetch(index);
        }
    }

    #[inline(always)]
    fn ending(&self, index: usize) -> Ending {
        let Coupled { linear, angular, turns, .. } = self.system;
        let solved = match (self.solver, self.grains) {
            (Some(solver), _) => solver.outcome(index),
            (_, Some(grains)) => grains.outcome(index),
            _ => None,
        };
        let (position, velocity, spin, mean_spin) = match solved {
            Some(Outcome { position, velocity, spin, mean_spin, .. }) => {
                (position, velocity, spin, mean_spin)
            }
            None => (
                self.periodic.wrap(linear.positions[index]),
                linear.velocities[index],
                angular.velocities[index],
                angular.velocities[index],
            ),
        };
        let turn = match solved.and_then(|outcome| outcome.orientation) {
            Some(orientation) => Turn::To(orientation),
            None if *turns => Turn::To(angular.positions[index]),
            None => Turn::By(mean_spin),
        };
        Ending { position, velocity, spin, turn }
    }
}
