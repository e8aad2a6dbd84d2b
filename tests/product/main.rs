//! Whole scenes against formulas and conservation laws.

mod blows;
mod checkpoints;
mod cloth;
mod coupling;
mod crowds;
mod exact;
mod friction;
mod hair;
mod impacts;
mod implicit;
mod jelly;
mod kinematic;
mod meshes;
mod pictures;
mod plain_hair;
mod queries;
mod resting;
mod rods;
mod ropes;
mod run;
mod solids;
mod springs;
mod stacks;
