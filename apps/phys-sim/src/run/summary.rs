//! The report at the end of a run, for people and for programs.

use std::{collections::BTreeMap, time::Duration};

use phys_scene::{FORMAT, Scene};
use phys_world::{BodyId, Measurements, Motion, glam::DVec3};
use serde_json::{Map, Value, json};

use super::totals::{Joules, Totals, Work};
use crate::profile::Stage;

/// The text report lists no more forces or solvers than this.
const LISTED: usize = 8;

pub(super) struct Summary<'a> {
    pub(super) scene: &'a Scene,
    pub(super) totals: &'a Totals,
    pub(super) last: Measurements,
    pub(super) stages: Vec<Stage>,
}

impl Summary<'_> {
    pub(super) fn json(&self) -> Value {
        let Self { totals, last, .. } = self;
        let forces: Map<_, _> = self
            .forces()
            .into_iter()
            .map(|(name, force)| (name.to_owned(), json!(force.to_array())))
            .collect();
        let stages: Map<_, _> = self
            .stages
            .iter()
            .map(|stage| (stage.name.replace(' ', "_"), json!(self.mean_ms(stage.time))))
            .collect();
        json!({
            "format": FORMAT,
            "time": self.scene.time(),
            "steps": self.scene.physics.steps(),
            "finished": self.scene.is_finished(),
            "substeps": totals.substeps,
            "bodies": last.bodies,
            "points": last.points,
            "contacts": last.contacts,
            "impacts": totals.impacts,
            "damped_impacts": totals.damped_impacts,
            "solver_iterations": self.of_each_solver(|effort| mean(effort.iterations, effort.solves)),
            "newton_iterations": self.of_each_solver(|effort| mean(effort.solves, self.scene.physics.steps())),
            "cut_steps": totals.cut_steps,
            "energy": Joules::from(last.energy),
            "initial_energy": totals.initial_energy,
            "momentum": last.momentum.to_array(),
            "angular_momentum": last.angular_momentum.to_array(),
            "max_overlap": last.max_overlap,
            "force": forces,
            "state_hash": format!("{:016x}", last.state_hash),
            "threads": rayon::current_num_threads(),
            "simd": phys_world::simd(),
            "step_ms": self.mean_ms(totals.timed.1),
            "stages": stages,
        })
    }

    pub(super) fn text(&self) -> String {
        let Self { totals, last, .. } = self;
        let mut lines = vec![
            format!(
                "time         {:.6} s (steps: {}, substeps: {})",
                self.scene.time(),
                self.scene.physics.steps(),
                totals.substeps
            ),
            format!("bodies       {}", last.bodies)
                + &if last.points > 0 {
                    format!(" (and {} points of deformables)", last.points)
                } else {
                    String::new()
                },
            format!("contacts     {} (deepest overlap {:.2e} m)", last.contacts, last.max_overlap),
            format!(
                "impacts      {} ({} denied their bounce)",
                totals.impacts, totals.damped_impacts
            ),
            format!(
                "energy       {:.6e} J, from {:.6e} J (kinetic {:.3e} J)",
                last.energy.total(),
                totals.initial_energy.unwrap_or_default().total,
                last.energy.kinetic
            ),
        ];
        let forces = self.forces();
        lines.extend(forces.iter().take(LISTED).map(|(name, DVec3 { x, y, z })| {
            format!("force        [{x:.3e}, {y:.3e}, {z:.3e}] N on {name}")
        }));
        if forces.len() > LISTED {
            lines.push(format!("force        on {} more: see --json", forces.len() - LISTED));
        }
        lines.extend(totals.efforts.iter().take(LISTED).map(|(name, effort)| {
            format!(
                "implicit     {:.1} solves a step, of {:.1} iterations, for {name}",
                mean(effort.solves, self.scene.physics.steps()),
                mean(effort.iterations, effort.solves)
            )
        }));
        if totals.cut_steps > 0 {
            lines.push(format!(
                "cut steps    {} (the implicit solver did not converge at first)",
                totals.cut_steps
            ));
        }
        lines.push(format!("state hash   {:016x}\n", last.state_hash));

        lines.push(format!("{:<13}{:>10}{:>7}   per step", "stage", "ms/step", "share"));
        lines.extend(self.stages.iter().map(|stage| self.stage_row(stage)));
        let (threads, simd) = (rayon::current_num_threads(), phys_world::simd());
        lines.push(format!(
            "{:<13}{:>10.3}{:>7}   threads: {threads}, simd: {simd}",
            "step",
            self.mean_ms(totals.timed.1),
            ""
        ));
        lines.join("\n")
    }

    fn of_each_solver(&self, figure: impl Fn(&Work) -> f64) -> Map<String, Value> {
        self.totals
            .efforts
            .iter()
            .map(|(name, effort)| (name.clone(), json!(figure(effort))))
            .collect()
    }

    fn stage_row(&self, stage: &Stage) -> String {
        let share = 100.0 * stage.time.div_duration_f64(self.totals.timed.1);
        let count = stage.count.map_or(String::new(), |(what, total)| {
            format!("   {} {what}", total / self.totals.timed.0.max(1))
        });
        format!("{:<13}{:>10.3}{share:>6.0}%{count}", stage.name, self.mean_ms(stage.time))
    }

    fn mean_ms(&self, total: Duration) -> f64 {
        1e3 * total.as_secs_f64() / self.totals.timed.0.max(1) as f64
    }

    /// On each table of things that contact does not move, touched or not.
    fn forces(&self) -> BTreeMap<&str, DVec3> {
        let Scene { world, physics, .. } = self.scene;
        let immovable = self.scene.groups().iter().filter(|group| {
            world.get::<&Motion>(group.first).is_ok_and(|motion| *motion != Motion::Dynamic)
        });
        let mut forces: BTreeMap<_, _> =
            immovable.map(|group| (group.name.as_str(), DVec3::ZERO)).collect();
        for (entity, force) in physics.contact_forces() {
            if let Some(group) =
                world.get::<&BodyId>(entity).ok().and_then(|id| self.scene.group_of(*id))
            {
                *forces.entry(&group.name).or_default() += force;
            }
        }
        forces
    }
}

fn mean(total: u64, count: u64) -> f64 {
    total as f64 / count.max(1) as f64
}
