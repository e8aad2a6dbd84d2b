//! The report at the end of a run, for people and for programs.

mod account;
mod facts;
mod outcome;
mod sharing;

pub use self::{
    account::three_digits,
    outcome::{StopReason, Summary},
};
pub(crate) use self::{
    account::{Account, Wall},
    facts::Facts,
    sharing::Sharing,
};
