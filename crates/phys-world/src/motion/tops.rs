//! The rotation of dynamic boxes and capsules, whose inertia turns with them.

use glam::{DQuat, DVec3};
use phys_core::{
    Rotor,
    integrate::{Scratch, Stage, State},
};
use rayon::prelude::*;

use super::coupled::Freedom;
use crate::{
    Motion,
    storage::{CHUNK, Roster, Tables},
};

struct Top {
    index: usize,
    /// Its velocity is the angular momentum.
    state: State<Rotor>,
    scratch: Scratch<Rotor>,
    spin: DVec3,
}

#[derive(Default)]
pub(super) struct Tops(Vec<Top>);

impl Tops {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn load(&mut self, roster: &Roster, tables: &Tables) {
        let rows = roster
            .bodies
            .par_iter()
            .with_min_len(CHUNK)
            .map(|member| tables.row(member))
            .enumerate();
        let solids =
            rows.filter(|(_, row)| row.motion == Motion::Dynamic && row.shape.as_solid().is_some());
        self.0.par_extend(solids.map(|(index, row)| {
            let state = State { position: row.rotor(), velocity: DVec3::ZERO };
            Top { index, state, scratch: Scratch::new(&state), spin: row.spin }
        }));
    }

    /// Runs `stage` on the tops, and `others` on the rest of `angular`.
    pub(super) fn apply(
        &mut self,
        stage: Stage,
        h: f64,
        angular: &mut Freedom<DQuat>,
        others: impl FnOnce(&mut Freedom<DQuat>),
    ) {
        self.0.par_iter_mut().with_min_len(CHUNK / 4).for_each(
            |Top { index, state, scratch, spin }| {
                // Contact may have had a say since the last substep.
                if stage.time() == 0.0 {
                    state.position.orientation = angular.positions[*index];
                    state.velocity = state.position.momentum(angular.velocities[*index]);
                }
                stage.apply(state, scratch, &angular.loads[*index], h);
                *spin = state.position.spin(state.velocity);
            },
        );
        others(angular);
        for top in &self.0 {
            (angular.positions[top.index], angular.velocities[top.index]) =
                (top.state.position.orientation, top.spin);
        }
    }
}
