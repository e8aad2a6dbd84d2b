#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod bodies;
mod body;
mod colliders;
mod course;
mod dem;
mod error;
mod filter;
mod forces;
mod groups;
mod impact;
mod integrate;
mod islands;
mod material;
mod mesh_guard;
mod motion;
mod obstacle;
mod overlap;
mod pairs;
mod report;
mod rigid;
mod rod;
mod rules;
mod schedule;
mod scratch;
mod share;
mod slices;
mod solid;
mod solver;
mod solver_body;
mod state;
mod step;
mod timing;
mod wrench;

pub use bodies::{Bodies, BodyDef, BodyRef, Editor, Totals};
pub use body::Body;
pub use course::{Course, Twist};
pub use dem::{GrainContact, GrainHistory, GrainLaw, GrainSolver, Pace, Traffic};
pub use error::SolverError;
pub use filter::Filter;
pub use forces::{BodyStage, Coupling, Field, Forces, Stages, States};
pub use glam;
pub use groups::{Needs, substeps_for};
pub use material::{Material, MaterialId, Materials};
pub use motion::FreeMotion;
pub use obstacle::{Obstacle, Scenery};
pub use overlap::Overlaps;
pub use phys_collide;
pub use phys_core;
pub use report::{Collider, Counts, Impact, Outcome, Reaction, RestingContact};
pub use rigid::Solver;
pub use rod::Rod;
pub use rules::Rules;
pub use slices::UniformField;
pub use solid::Solid;
pub use state::SolverState;
pub use step::Step;
pub use timing::{MAX_SUBSTEPS, longest_substep};
pub use wrench::Wrench;

/// TUNING
#[allow(clippy::all)]
#[inline(always)]
pub(crate) fn tune(name: &str, default: f32) -> f32 {
    static ALL: std::sync::OnceLock<Vec<(String, f32)>> = std::sync::OnceLock::new();
    let all = ALL.get_or_init(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k.strip_prefix("T_")?.to_owned(), v.parse().ok()?)))
            .collect()
    });
    if all.is_empty() {
        return default;
    }
    all.iter().find(|e| e.0 == name).map_or(default, |e| e.1)
}
