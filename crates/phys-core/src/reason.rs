//! Why something takes the substeps that it does.

use std::fmt;

/// What limits the length of a substep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Nothing: one substep serves.
    #[default]
    None,
    /// The user has set their number.
    Setting,
    /// Drag takes speed away quickly.
    Drag,
    /// Bodies must not cross much of a periodic cell in one.
    Period,
    /// A body must not sink far into what it rests on, compared with its thickness.
    Size,
    /// The typical body moves fast, compared with its thickness.
    Speed,
    /// A body or a wall turns fast.
    Spin,
    /// A heavy blow has thrown a body.
    Blow,
    /// Substeps end at each keyframe.
    Keyframes,
    /// A spring is stiff or strongly damped, for the mass that it holds.
    Spring,
    /// A rod is short, taut or swinging fast.
    Rod,
    /// An impact between grains lasts many substeps.
    Grains,
    /// A body shares its substeps with a deformable.
    NearDeformable,
    /// A deformable is stiff, and stepped explicitly.
    Explicit,
    /// A deformable is stiff, and stepped by relaxation.
    Stiffness,
    /// A deformable or hair must keep its length under its weight.
    Length,
    /// The same, under a load.
    Load,
    /// A closed cloth holds a stiff gas.
    Gas,
    /// The implicit solver, or hair, must follow a fast motion or contact.
    Contact,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::None => "nothing needs more",
            Self::Setting => "simulation.substeps sets them",
            Self::Drag => "the drag is strong",
            Self::Period => "bodies cross the periodic cell quickly",
            Self::Size => "it is small or thin, for the force that presses it",
            Self::Speed => "it moves fast for its size",
            Self::Spin => "it turns fast",
            Self::Blow => "a heavy blow has thrown it",
            Self::Keyframes => "it has keyframes inside a step",
            Self::Spring => "a spring is stiff or strongly damped, for the mass that it holds",
            Self::Rod => "a rod is short, taut or swinging fast",
            Self::Grains => "its grains are stiff, small or fast, so their impacts are brief",
            Self::NearDeformable => "it is near a deformable",
            Self::Explicit => "it is stiff for the mass of its points, and its solver is explicit",
            Self::Stiffness => "it is stiff for the mass of its points",
            Self::Length => "it must keep its length, and its points are close together",
            Self::Load => "it must keep its length under a heavy load",
            Self::Gas => "its gas is stiff for its mass",
            Self::Contact => "it moves fast against what it touches",
        })
    }
}
