//! How a run ended.

use serde_json::Value;

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// It reached the scene's duration.
    Duration,
    /// It took the steps that it was given.
    Steps,
    /// It met a condition.
    Until,
    /// Its wall time was nearly up.
    Wall,
    /// Its listener gave this signal.
    Signal(u8),
    /// A step or a write failed. Only `summary.json` has this, since the run then returns an error.
    Error,
}

impl StopReason {
    /// As `stop_reason` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Duration => "duration",
            Self::Steps => "steps",
            Self::Until => "until",
            Self::Wall => "wall",
            Self::Signal(_) => "signal",
            Self::Error => "error",
        }
    }
}

/// The report at the end of a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Why it stopped.
    pub stop_reason: StopReason,
    /// If it was cut short: a sentence that says where, and how to go on.
    pub stopped: Option<String>,
    /// For programs: what `phys-sim run --json` prints.
    pub json: Value,
    /// For people: what `phys-sim run` prints.
    pub text: String,
}
