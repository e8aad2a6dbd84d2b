//! Why something makes no solid shape.

use phys_core::InvalidValue;

/// Why points, parts or triangles do not make a solid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ShapeError {
    /// The points of a hull enclose nothing.
    #[error("the hull is flat: its points lie in one plane, so it has no volume")]
    Flat,
    /// A number or a count is out of range, or a mesh is not closed.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
}
