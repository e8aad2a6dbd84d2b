//! Whole scenes against formulas and conservation laws.

mod crowds;
mod friction;
mod impacts;
mod meshes;
mod pictures;
mod resting;
mod run;
mod springs;
