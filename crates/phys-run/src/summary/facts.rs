//! What a run has reached, as JSON and as text.

use phys_scene::{FORMAT, Scene};
use phys_world::{Measurements, Wrench, glam::DVec3};
use serde_json::{Map, Value, json};

use super::{
    account::Account,
    outcome::{StopReason, Summary},
    sharing::Sharing,
};
use crate::{
    condition::removed_mass,
    output::loads,
    totals::{Joules, Totals, Work},
};

/// The text report lists no more forces, solvers or warnings than this.
const LISTED: usize = 8;

const LABEL_WIDTH: usize = 13;

pub(crate) struct Facts<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) totals: &'a Totals,
    pub(crate) overrides: &'a [String],
    pub(crate) warnings: &'a [String],
    pub(crate) last: Measurements,
    pub(crate) stop_reason: StopReason,
    pub(crate) stopped: Option<String>,
    pub(crate) account: Account,
    pub(crate) sharing: Option<Sharing>,
}

impl From<Facts<'_>> for Summary {
    fn from(facts: Facts<'_>) -> Self {
        Self {
            json: facts.json(),
            text: facts.text(),
            stop_reason: facts.stop_reason,
            stopped: facts.stopped,
        }
    }
}

impl Facts<'_> {
    fn json(&self) -> Value {
        let (mut all, mut account) = (self.results(), self.account.json());
        all.as_object_mut()
            .zip(account.as_object_mut())
            .into_iter()
            .for_each(|(all, more)| all.append(more));
        all
    }

    fn results(&self) -> Value {
        let Self { totals, last, .. } = self;
        let loads = loads::of_last_step(self.scene);
        let of_each_wall = |part: fn(&Wrench) -> DVec3| -> Map<_, _> {
            loads
                .iter()
                .map(|(&name, load)| (name.to_owned(), json!(part(load).to_array())))
                .collect()
        };
        let emitters = self.scene.emitters().map(|(name, emission)| {
            (name.to_owned(), json!({ "emitted": emission.emitted, "behind": emission.behind }))
        });
        let sinks = self.scene.sinks().map(|(name, removal)| {
            (name.to_owned(), json!({ "removed": removal.removed, "removed_mass": removal.mass }))
        });
        json!({
            "format": FORMAT,
            "model": self.scene.model(),
            "warnings": self.warnings,
            "overrides": self.overrides,
            "stop_reason": self.stop_reason.name(),
            "time": self.scene.time(),
            "steps": self.scene.physics.steps(),
            "finished": self.scene.is_finished(),
            "substeps": totals.substeps,
            "substep": self.substep(),
            "substeps_set_by": totals.requests.set_by(),
            "substeps_asked": totals.requests,
            "bodies": last.bodies,
            "emitted": self.scene.physics.emitters().map(|emission| emission.emitted).sum::<u64>(),
            "removed": self.scene.physics.sinks().map(|removal| removal.removed).sum::<u64>(),
            "removed_mass": removed_mass(self.scene),
            "emitters": emitters.collect::<Map<_, _>>(),
            "sinks": sinks.collect::<Map<_, _>>(),
            "points": last.points,
            "contacts": last.contacts,
            "impacts": totals.impacts,
            "damped_impacts": totals.damped_impacts,
            "contact_passes": mean(totals.contact_passes, self.scene.physics.steps()),
            "unconverged_steps": totals.unconverged_steps,
            "solver_iterations": self.of_each_solver(|effort| mean(effort.iterations, effort.solves)),
            "newton_iterations": self.of_each_solver(|effort| mean(effort.solves, self.scene.physics.steps())),
            "cut_steps": totals.cut_steps,
            "energy": Joules::from(last.energy),
            "initial_energy": totals.initial_energy,
            "momentum": last.momentum.to_array(),
            "angular_momentum": last.angular_momentum.to_array(),
            "max_overlap": last.max_overlap,
            "force": of_each_wall(|load| load.force),
            "torque": of_each_wall(|load| load.torque),
            "state_hash": format!("{:016x}", last.state_hash),
            "threads": rayon::current_num_threads(),
            "ranks": self.scene.physics.comm().count(),
            "sharing": self.sharing,
            "simd": phys_world::simd(),
        })
    }

    fn text(&self) -> String {
        let Self { totals, last, .. } = self;
        let mut lines = vec![format!(
            "time         {:.6} s (steps: {}, substeps: {} of {:.3e} s)",
            self.scene.time(),
            self.scene.physics.steps(),
            totals.substeps,
            self.substep()
        )];
        lines.extend(totals.requests.lines(LABEL_WIDTH));
        lines.extend([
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
        ]);
        if self.stop_reason == StopReason::Until {
            lines.extend(self.stopped.as_ref().map(|stopped| format!("until        {stopped}")));
        }
        lines.extend(self.scene.emitters().take(LISTED).map(|(name, emission)| {
            format!("emitted      {} by {name} ({} behind)", emission.emitted, emission.behind)
        }));
        lines.extend(self.scene.sinks().take(LISTED).map(|(name, removal)| {
            format!("removed      {} by {name} ({:.6e} kg)", removal.removed, removal.mass)
        }));
        let forces = loads::of_last_step(self.scene);
        lines.extend(forces.iter().take(LISTED).map(
            |(name, Wrench { force: DVec3 { x, y, z }, .. })| {
                format!("force        [{x:.3e}, {y:.3e}, {z:.3e}] N on {name}")
            },
        ));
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
        if totals.unconverged_steps > 0 {
            lines.push(format!(
                "unconverged  {} steps (resting contact ran out of passes)",
                totals.unconverged_steps
            ));
        }
        if totals.cut_steps > 0 {
            lines.push(format!(
                "cut steps    {} (the implicit solver did not converge at first)",
                totals.cut_steps
            ));
        }
        lines.extend(
            self.warnings.iter().take(LISTED).map(|warning| format!("warning      {warning}")),
        );
        if self.warnings.len() > LISTED {
            lines.push(format!(
                "warning      and {} more: see --json",
                self.warnings.len() - LISTED
            ));
        }
        lines.push(format!("state hash   {:016x}\n", last.state_hash));

        lines.extend(self.sharing.as_ref().map(Sharing::text));
        lines.extend(self.account.lines());
        lines.join("\n")
    }

    fn of_each_solver(&self, figure: impl Fn(&Work) -> f64) -> Map<String, Value> {
        self.totals
            .efforts
            .iter()
            .map(|(name, effort)| (name.clone(), json!(figure(effort))))
            .collect()
    }

    /// The shortest, in seconds.
    fn substep(&self) -> f64 {
        self.scene.dt / f64::from(self.totals.substeps.max(1))
    }
}

fn mean(total: u64, count: u64) -> f64 {
    total as f64 / count.max(1) as f64
}
