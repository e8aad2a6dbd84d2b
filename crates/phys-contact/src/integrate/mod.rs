//! Carries bodies through a collision step, between their `f64` state and their solver bodies.

mod begin;
mod kick;
mod lanes;
mod substep;

pub(crate) use self::{
    begin::{MARGIN, begin},
    kick::{Kick, kick},
    substep::{integrate, settle},
};
