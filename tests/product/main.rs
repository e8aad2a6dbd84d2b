//! Whole scenes against formulas and conservation laws.

mod blows;
mod crowds;
mod exact;
mod friction;
mod impacts;
mod kinematic;
mod meshes;
mod pictures;
mod queries;
mod resting;
mod rods;
mod run;
mod solids;
mod springs;
mod stacks;
