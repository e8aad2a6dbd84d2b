//! One slice of a step.

#[derive(Clone, Copy, Debug)]
pub(super) struct Substep {
    /// How many came before it in the step.
    pub(super) number: u32,
    pub(super) h: f64,
    /// This and those after it, up to the end of the step or of the bodies' own substep.
    pub(super) left: u32,
    /// The share of the step that is left after it.
    pub(super) rest: f64,
}
