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
        CHUNK, Roster, Row, Springs, Tables,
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

impl<P: Coordinates<Velocity = DVec3> + Copy + Default + PartialEq + Send + Sync> Freedom<P> {
    /// Tells whether every position is the one that it had.
    fn load(&mut self, count: usize, read: impl Fn(usize) -> (P, DVec3, f64) + Sync) -> bool {
        self.positions.resize(count, P::default());
        self.velocities.resize(count, DVec3::ZERO);
        self.mobilities.resize(count, 0.0);
        self.loads.resize(count, DVec3::ZERO);

        let rows =
            (&mut self.positions, &mut self.velocities, &mut self.mobilities).into_par_iter();
        let unmoved = rows.enumerate().with_min_len(CHUNK).map(|(index, row)| {
            let before = *row.0;
            (*row.0, *row.1, *row.2) = read(index);
            *row.0 == before
        });
        unmoved.reduce(|| true, |a, b| a & b)
    }

    /// Verlet's half kicks and its drift, for loads that no velocity changes. Between substeps
    /// the velocities then stay at the half step, and need no scratch. A drift clears the loads.
    pub(super) fn leapfrog(&mut self, closes: bool, opens: bool, h: f64, field: DVec3) {
        let chunks = (
            self.positions.par_chunks_mut(CHUNK),
            self.velocities.par_chunks_mut(CHUNK),
            self.loads.par_chunks_mut(CHUNK),
            self.mobilities.par_chunks(CHUNK),
        );
        chunks.into_par_iter().for_each(|(positions, velocities, loads, mobilities)| {
            let rows = positions.iter_mut().zip(velocities).zip(loads).zip(mobilities);
            for (((position, stored), load), &mobility) in rows {
                let acceleration =
                    if mobility > 0.0 { *load * mobility + field } else { DVec3::ZERO };
                let (kick, mut velocity) = (acceleration * (0.5 * h), *stored);
                if closes {
                    velocity += kick;
                }
                if opens {
                    velocity += kick;
                    position.drift(&velocity, h);
                    *load = DVec3::ZERO;
                }
                *stored = velocity;
            }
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
    /// Whether the loads are the springs' at these positions, as a leapfrog's last substep leaves them.
    pub(super) are_loads_current: bool,
    /// The [builds](Springs::builds) of those springs.
    builds: u64,
}

impl Coupled {
    pub(crate) fn load(&mut self, roster: &Roster, tables: &Tables, springs: &Springs) {
        let members = &roster.bodies;
        self.supports.clear();
        let if_dynamic =
            |row: &Row, mobility: f64| if row.motion == Motion::Dynamic { mobility } else { 0.0 };
        let is_unmoved = self.linear.load(members.len(), |index| {
            let row = tables.row_at(roster.place(index));
            (row.position, row.velocities().0, if_dynamic(&row, 1.0 / row.mass))
        });
        self.angular.load(members.len(), |index| {
            let row = tables.row_at(roster.place(index));
            (
                row.unit_orientation(),
                row.velocities().1,
                if_dynamic(&row, row.rotor().inverse_moments.max_element()),
            )
        });
        self.are_loads_current &= is_unmoved && self.builds == springs.builds();
        self.builds = springs.builds();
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
        let columns = [&self.linear.positions, &self.linear.velocities, &self.angular.velocities];
        let first_in = |column: &Vec<DVec3>| {
            column
                .par_chunks(CHUNK)
                .enumerate()
                .filter_map(|(chunk, values)| {
                    Some(chunk * CHUNK + values.iter().position(|&value| !is_bounded(value))?)
                })
                .min()
        };
        columns.into_iter().filter_map(first_in).min()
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
